"""Time dwave-samplers or MaBoSS, and print the CPU seconds and a result to compare, as JSON.

Usage: `noise_peers.py dwave FILE.npz TEMPERATURE STEPS` or `noise_peers.py maboss FILE.bnet RUNS`.
"""

import json
import sys
import time
from pathlib import Path

import numpy as np


def dwave(path, temperature, steps):
    """Gibbs sweeps in random order. Only the sampling is timed, without building the model."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    weights, start = np.load(path).values()
    model = dimod.BinaryQuadraticModel(np.zeros(len(start)), -np.triu(weights, 1), 0, "SPIN")

    def timed(sweeps):
        began = time.process_time()
        found = SimulatedAnnealingSampler().sample(
            model,
            beta_schedule_type="custom",
            beta_schedule=np.full(sweeps, 1 / float(temperature)),
            initial_states=(start[None].astype(np.int8), range(len(start))),
            randomize_order=True,
            proposal_acceptance_criteria="Gibbs",
            seed=1,
        )
        return time.process_time() - began, found.first.energy / len(start)

    (setup, _), (seconds, energy) = timed(1), timed(int(steps) + 1)
    return seconds - setup, energy


def maboss(path, runs):
    """Gillespie runs with rates of 1, from a uniform start to time 20."""
    import cmaboss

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
    return seconds, dict(zip(names, activity[-1].tolist(), strict=True))


if __name__ == "__main__":
    print(json.dumps({"dwave": dwave, "maboss": maboss}[sys.argv[1]](*sys.argv[2:])))
