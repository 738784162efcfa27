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

BASELINE = Path(__file__).parent / "baseline"
_scratch = tempfile.TemporaryDirectory(prefix="threshnet-benchmarks-")
SCRATCH = Path(_scratch.name)


def best_time(work, *, repeats=3, budget=5.0):
    """The least wall time of some calls; fewer if they have taken `budget` seconds."""
    times = []
    while len(times) < repeats and sum(times) < budget:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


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
    return subprocess.run(program, check=True, capture_output=True, text=True).stdout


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


def run_boolnet(net, method, timeout):
    """BoolNet's answer, or None after `timeout` seconds. The variable RSCRIPT may name R."""
    (path := SCRATCH / "boolnet.txt").write_text(baseline_input(net))
    program = [os.environ.get("RSCRIPT", "Rscript"), BASELINE / "boolnet.R", path, method]
    try:
        done = subprocess.run(program, check=True, capture_output=True, text=True, timeout=timeout)
    except subprocess.TimeoutExpired:
        return None
    return json.loads(done.stdout)
