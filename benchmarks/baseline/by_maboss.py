"""MaBoSS on a .bnet file. Reading is not timed."""

import time
from pathlib import Path

import cmaboss

from benchmarks.worker import Timed


def last_activity(path, runs):
    """Each node's activity after Gillespie runs with rates of 1, from any start to time 20."""
    rules = [line.split(",", 1) for line in Path(path).read_text().splitlines()[1:]]
    network = "".join(
        f"Node {name} {{ logic = {rule}; rate_up = @logic ? 1 : 0; rate_down = @logic ? 0 : 1; }}\n"
        for name, rule in rules
    )
    options = f"time_tick = 1; max_time = 20; sample_count = {runs}; thread_count = 1;"
    simulation = cmaboss.MaBoSSSim(network_str=network, config_str=options)
    began = time.process_time()
    result = simulation.run()
    seconds = time.process_time() - began
    activity, _, names = result.get_last_nodes_probtraj()[:3]
    return Timed(dict(zip(names, activity[-1].tolist(), strict=True)), seconds)
