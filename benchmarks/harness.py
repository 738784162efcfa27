"""What the benchmarks share: timing, tables, test networks, and the peers that run as programs."""

import functools
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import threshnet as tn
from benchmarks.worker import Timed, Worker, children_time

BASELINE = Path(__file__).parent / "baseline"
_scratch = tempfile.TemporaryDirectory(prefix="threshnet-benchmarks-")
SCRATCH = Path(_scratch.name)


def cpu_time():
    """The CPU seconds of this process and of its finished children."""
    return time.process_time() + children_time()


def best_run(work, *, repeats=3, budget=5.0, clock=time.perf_counter):
    """The quickest of some calls, as `Timed`; fewer calls if they have taken `budget` seconds.

    Work that returns `Timed` has timed itself.
    """
    times, end = [], time.perf_counter() + budget
    while not times or (len(times) < repeats and time.perf_counter() < end):
        answer = None  # so that the last answer is neither in memory nor freed on the clock
        start = clock()
        answer = work()
        answer = answer if isinstance(answer, Timed) else Timed(answer, clock() - start)
        times.append(answer.seconds)
    return answer._replace(seconds=min(times))


def best_time(work, **how):
    """The seconds of `best_run`."""
    return best_run(work, **how).seconds


def duration(seconds):
    """Three digits and a unit."""
    for unit, size in ("s", 1), ("ms", 1e-3):
        if seconds >= size:
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"
    return f"{float(f'{seconds * 1e6:.3g}'):g} µs"


def print_table(header, rows):
    """A Markdown table, each row as soon as it is known."""
    print("| " + " | ".join(header) + " |\n" + "| --- " * len(header) + "|", flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()


def command(*arguments):
    """Run `threshnet` in a process of its own, and return what it prints."""
    program = [sys.executable, "-m", "threshnet", *map(str, arguments)]
    return subprocess.run(program, check=True, capture_output=True, text=True, timeout=600).stdout


@functools.cache
def _peers():
    return Worker(os.environ.get("PEERS", sys.executable))


def elsewhere(function, *arguments, patience=3.0):
    """Call "module.function" of `baseline` in the Python that the variable PEERS names.

    The result is `Timed`, without imports. It has no answer if the peer needs more than `patience`
    seconds.
    """
    return _peers().call(f"baseline.{function}", *arguments, patience=patience)


def script(function, *arguments, patience=3.0):
    """Like `elsewhere`, but in a new process whose start and imports count, as a command's do."""
    worker = Worker(os.environ.get("PEERS", sys.executable))
    cpu, wall = cpu_time(), time.perf_counter()
    found = worker.call(f"baseline.{function}", *arguments, patience=patience)
    if found.finished:
        worker.close()
    return found._replace(seconds=min(cpu_time() - cpu, time.perf_counter() - wall))


def random_weights(rng, size, in_degree=None):
    """Weights `round(1000 * normal)`, on all inputs or on so many for each neuron."""
    weights = np.round(1000 * rng.normal(size=(size, size))).astype(np.int64)
    if in_degree:
        weights *= rng.permuted(np.tile(np.arange(size) < in_degree, (size, 1)), axis=1)
    return weights


def baseline_input(net: tn.Network):
    """A synchronous network with whole weights, as landscape.c and boolnet.R read it."""
    head = net.size, -(net.coding == "spin"), ("off", "on", "keep").index(net.tie)
    weights = net.weights.toarray() if hasattr(net.weights, "toarray") else net.weights
    return " ".join(str(int(number)) for number in (*head, *weights.flat, *net.thresholds))


@functools.cache
def _compiled_baseline():
    program = SCRATCH / "landscape"
    subprocess.run(
        ["cc", "-O3", "-march=native", BASELINE / "landscape.c", "-o", program], check=True
    )
    return program


def run_baseline(net):
    """The C baseline's answer, with the time of its search alone under "seconds"."""
    done = subprocess.run(
        [_compiled_baseline()],
        input=baseline_input(net),
        check=True,
        capture_output=True,
        text=True,
    )
    return json.loads(done.stdout)


def _run_r(name, *arguments, timeout):
    program = [os.environ.get("RSCRIPT", "Rscript"), BASELINE / name, *arguments]
    try:
        done = subprocess.run(program, check=True, capture_output=True, text=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        return None
    return json.loads(done.stdout)


def run_boolnet(net, method, timeout):
    """BoolNet's answer, or None after `timeout` seconds. The variable RSCRIPT may name R."""
    (path := SCRATCH / "boolnet.txt").write_text(baseline_input(net))
    return _run_r("boolnet.R", path, method, timeout=timeout)


def run_boolnet_on_rules(path, method, timeout):
    """The same for a .bnet file."""
    return _run_r("boolnet_rules.R", path, method, timeout=timeout)
