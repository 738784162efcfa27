"""The exhaustive landscape beside the C baseline, and on request BoolNet and boolforge.

Our times are warm, on all cores, and include building the network. The baseline's are of its
search alone. Each row has the median ratio over fresh seeds, and the answers are compared.
"""

import argparse
import functools
import itertools
import resource
import statistics
import time

import numpy as np

import threshnet as tn
from benchmarks.harness import (
    best_time,
    command,
    duration,
    print_table,
    random_weights,
    run_baseline,
    run_boolnet,
)
from tests.dynamics.sweep.networks import full_cycle

GOALS = [
    ("dense with thresholds", 16, 2),
    ("dense with thresholds", 20, 8),
    ("dense with thresholds", 26, 25),
    ("dense with thresholds", 28, 20),
    ("dense self-dual", 26, 40),
    ("dense self-dual", 28, 40),
    ("dense symmetric", 26, 30),
    ("dense symmetric", 28, 30),
    ("in-degree 3 with thresholds", 26, 15),
    ("EMT", 26, 20),
]


def draw(kind, size, seed):
    if kind == "EMT":
        return tn.model("emt-26")
    rng = np.random.default_rng([seed, size])
    weights = random_weights(rng, size, 3 if "in-degree" in kind else None)
    if "symmetric" in kind:
        weights = np.triu(weights, 1) + np.triu(weights, 1).T
    return tn.Network(weights, random_weights(rng, size)[0] if "thresholds" in kind else 0)


def our_time(net, threads=None):
    def work():
        tn.landscape(tn.Network(net.weights, net.thresholds), threads=threads, progress=False)

    work()
    return best_time(work, repeats=3)


def baseline_time(net):
    runs = [run_baseline(net) for _ in range(3 if net.size <= 20 else 1)]
    land, theirs = tn.landscape(net), runs[0]
    assert sorted((a["period"], a["basin"]) for a in theirs["attractors"]) == sorted(
        zip(land.periods.tolist(), land.basins.tolist(), strict=True)
    )
    assert theirs["total_transient"] == land.transients @ np.arange(len(land.transients))
    return min(run["seconds"] for run in runs)


def against_baseline(seeds, goals):
    for kind, size, goal in goals:
        nets = [draw(kind, size, seed) for seed in seeds]
        runs = [(baseline_time(net), our_time(net), our_time(net, 1)) for net in nets]
        theirs, ours, _ = map(statistics.median, zip(*runs, strict=True))
        ratios = sorted(baseline / all_cores for baseline, all_cores, _ in runs)
        ratio = f"{statistics.median(ratios):.1f}x ({ratios[0]:.1f} to {ratios[-1]:.1f})"
        alone = statistics.median(baseline / one for baseline, _, one in runs)
        yield kind, size, duration(theirs), duration(ours), ratio, f"{goal}x", f"{alone:.1f}x"


def state_cost(net):
    """The CPU time of all threads in one whole sweep, in nanoseconds for each state."""
    tn.landscape(tn.Network(np.zeros_like(net.weights), 1), progress=False)  # compiles the kernels
    start = time.process_time()
    tn.landscape(net, progress=False)
    return (time.process_time() - start) / 2**net.size * 1e9


def growth(seeds, largest):
    usual = statistics.median(state_cost(draw("dense with thresholds", 28, seed)) for seed in seeds)
    yield 28, f"{usual:.1f} ns", "", ""
    cost = state_cost(draw("dense with thresholds", largest, seeds[0]))
    yield largest, f"{cost:.1f} ns", f"{cost / usual:.2f}x", peak(resource.RUSAGE_SELF)


def other_jobs(seed, largest):
    whole = draw("dense with thresholds", 26, seed)
    real = whole.replace(weights=whole.weights + np.random.default_rng(seed).random((26, 26)))
    yield "dense N = 26, whole weights", duration(our_time(whole)), ""
    yield "the same with real weights", duration(our_time(real)), ""
    yield "identity, N = 22", duration(our_time(tn.Network(np.eye(22)))), ""
    yield "one cycle of 2^22 states", duration(our_time(full_cycle(22))), ""
    command("landscape", "sclc-33")
    seconds = best_time(functools.partial(command, "landscape", "sclc-33"), repeats=1)
    yield "`threshnet landscape sclc-33`", duration(seconds), peak(resource.RUSAGE_CHILDREN)
    for size in range(32, largest + 1, 2):
        net = draw("dense with thresholds", size, seed)
        seconds = best_time(functools.partial(tn.landscape, net, progress=False), repeats=1)
        yield f"dense with thresholds, N = {size}", duration(seconds), peak(resource.RUSAGE_SELF)


def peak(whose):
    return f"{resource.getrusage(whose).ru_maxrss / 2**20:.2f} GiB"


def boolforge_time(net):
    import boolforge

    inputs = [np.flatnonzero(row).tolist() for row in net.weights]
    rules = [
        (np.array(list(itertools.product([-1, 1], repeat=len(j)))) @ row[j] > level).astype(int)
        for row, level, j in zip(net.weights, net.thresholds, inputs, strict=True)
    ]
    # A network keeps its answer, so one compiles the search and another is timed.
    first, second = (boolforge.BooleanNetwork(rules, inputs) for _ in range(2))
    first.get_attractors_synchronous_exact()
    return best_time(second.get_attractors_synchronous_exact, repeats=1)


def against_peers(seed):
    for kind, size in ("dense with thresholds", 18), ("in-degree 3 with thresholds", 24):
        net = draw(kind, size, seed).replace(tie="off")
        boolnet = run_boolnet(net, "exhaustive", None)
        assert sorted(a["basin"] for a in boolnet["attractors"]) == sorted(tn.landscape(net).basins)
        ours, peers = our_time(net), (boolnet["search_wall"], boolforge_time(net))
        yield kind, size, duration(ours), *(f"{duration(t)} ({t / ours:,.0f}x)" for t in peers)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["baseline", "dense", "large", "peers"])
    parser.add_argument("--seed", type=int, default=100)
    parser.add_argument("--networks", type=int, default=3, help="for each median")
    parser.add_argument("--largest", type=int, help="N; 34 for `dense` and 32 for `large`")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.networks)
    header = "Network", "N", "C baseline", "threshnet", "Ratio (range)", "Goal", "One thread"
    if options.part == "baseline":
        print_table(header, against_baseline(seeds, GOALS))
    elif options.part == "dense":
        goals = [goal for goal in GOALS if "dense with" in goal[0] and goal[1] in (20, 26)]
        print_table(header, against_baseline(seeds, goals))
        header = "N", "CPU time for a state", "Over N = 28 (goal at N = 34: 1.5x)", "Peak memory"
        print_table(header, growth(seeds, options.largest or 34))
    elif options.part == "large":
        jobs = other_jobs(options.seed, options.largest or 32)
        print_table(("Job", "Time", "Peak memory"), jobs)
    else:
        header = "Network", "N", "threshnet", "BoolNet", "boolforge"
        print_table(header, against_peers(options.seed))


if __name__ == "__main__":
    main()
