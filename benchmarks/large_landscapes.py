"""Exact basins past 2^N: the recorded cases, fresh random networks, and published logic models.

A unit is the time that the C baseline takes for a dense network of 26 nodes in the same run. Our
times are warm and on all cores. Each limit is passed as `timeout`, except for the recorded cases.

The archive is a zip file or a folder of the models that
logic_inputs.json lists, each named by its number.
"""

import argparse
import contextlib
import json
import math
import resource
import shutil
import statistics
import time
import warnings
from pathlib import Path

import numpy as np

import threshnet as tn
from benchmarks.harness import SCRATCH, duration, print_table, random_weights, run_baseline
from tests.dynamics.symbolic.networks import CASES, as_recorded, case_network, sparse

GOAL = 15  # units
FEWEST_NODES = 39
FRESH = {
    "spin, in-degree 2, N = 100": lambda seed: sparse(100, 2, seed),
    "binary, in-degree 3, N = 60": lambda seed: sparse(60, 3, seed, coding="binary", tie="off"),
}


def timed(net, timeout):
    """The landscape and its seconds, or None and infinity."""
    start = time.perf_counter()
    with contextlib.suppress(tn.TooLarge, tn.Undecided):
        land = tn.landscape(net, progress=False, timeout=timeout)
        seconds = time.perf_counter() - start
        assert sum(land.basins.tolist()) == land.state_count
        return land, seconds
    return None, math.inf


def row(work, goal, times, unit):
    solved = [seconds for seconds in times if seconds < math.inf]
    figures = (f"{kind(solved or [math.nan]) / unit:.2g}" for kind in (statistics.median, max, sum))
    return work, goal, f"{len(solved)} of {len(times)}", *figures


def recorded_times():
    for case in CASES.values():
        land, seconds = timed(case_network(case), None)
        assert as_recorded(land).items() <= case.items(), case["name"]
        yield seconds


def models(archive):
    """Each large model with its inputs free, and with them held."""
    if archive.is_file():
        shutil.unpack_archive(archive, archive := SCRATCH / "models")
    listed = json.loads(Path(__file__).with_name("logic_inputs.json").read_text())["on"]
    for number, on in listed.items():
        with warnings.catch_warnings(action="ignore"):
            net = tn.read(next(archive.rglob(f"{number}.*")))
        yield net, net.hold({name: name in on for name in net.inputs})


def rows(options, unit):
    times = list(recorded_times())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    yield row(
        f"The recorded cases ({peak:.2f} GiB)", f"all, in {GOAL} units and 2 GiB", times, unit
    )
    for kind, draw in FRESH.items():
        times = [timed(draw(options.seed + k), GOAL * unit)[1] for k in range(10)]
        yield row(kind, f"9 of 10, in {GOAL} units each", times, unit)
    pairs = list(models(options.archive)) if options.archive else []
    for sizes, fits in ("39 to 100", lambda n: n <= 100), ("over 100", lambda n: n > 100):
        for inputs, which in ("held", 1), ("free", 0):
            has_goal = fits(FEWEST_NODES) and inputs == "held"
            limit = GOAL if has_goal else options.units
            nets = [pair[which] for pair in pairs if fits(pair[0].size)]
            times = [timed(net, limit * unit)[1] for net in nets]
            goal = f"{'9 in 10' if has_goal else 'none'}, in {limit:g} units each"
            yield row(f"Models of {sizes} nodes, inputs {inputs}", goal, times, unit)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path, nargs="?")
    parser.add_argument("--seed", type=int, default=1000, help="of the first fresh network")
    parser.add_argument("--units", type=float, default=1.5, help="for a model without a goal")
    options, rng = parser.parse_args(), np.random.default_rng(26)
    unit = run_baseline(tn.Network(random_weights(rng, 26), random_weights(rng, 26)[0]))["seconds"]
    print(f"A unit is {duration(unit)}.\n")
    for size in 30, 50:  # compile both methods
        timed(sparse(size, 2, 0), None)
    header = "Work", "Goal", "Solved", "Median units", "Most units", "Units together"
    print_table(header, rows(options, unit))


if __name__ == "__main__":
    main()
