"""Synthesis beside HiGHS and scikit-learn, and the reach of exact cores.

Run as `python -m benchmarks.synthesis [--seed N] [--neurons K] [--tables ...]`. Every neuron is a
problem of the same kind, so the peers solve K of them, and their time is scaled up to all N.
`--tables cores` takes about a minute, and checks each design with `attractors`.
"""

import argparse
import contextlib
import time
import warnings

import numpy as np
from scipy.optimize import linprog
from sklearn.linear_model import Perceptron
from sklearn.svm import LinearSVC

import threshnet as tn
from benchmarks.harness import best_time, duration, print_table

TABLES = "transitions", "cores"


def random_steps(rng, size, count):
    """A random sequence that some self-dual network makes, as (sequences, before, after)."""
    while True:
        sequence = rng.choice([-1, 1], (count + 1, size))
        try:
            tn.synthesize([sequence], self_dual=True)
        except tn.Unrealizable:
            continue
        return [sequence], sequence[:-1], sequence[1:]


def planted_steps(rng, size, count):
    """Single steps of a random network, which may be far more than random data would allow."""
    before = rng.choice([-1, 1], (count, size))
    after = tn.Network(rng.normal(size=(size, size))).step(before)
    return np.stack([before, after], axis=1), before, after


def highs(before, wanted):
    rows = before * wanted[:, None]
    return linprog(np.zeros(rows.shape[1]), -rows, -np.ones(len(rows)), bounds=(None, None)).x


def perceptron(before, wanted):
    # The default tolerance often stops short of a solution, so allow more passes until one does.
    for options in {}, {"tol": None, "max_iter": 100}, {"tol": None, "max_iter": 1000}:
        start = time.perf_counter()
        weights = Perceptron(fit_intercept=False, **options).fit(before, wanted).coef_[0]
        if (before @ weights * wanted > 0).all():
            return time.perf_counter() - start
    return None


def linear_svc(before, wanted):
    for penalty in 1, 100, 10**4:
        start = time.perf_counter()
        weights = LinearSVC(C=penalty, fit_intercept=False).fit(before, wanted).coef_[0]
        if (before @ weights * wanted > 0).all():
            return time.perf_counter() - start
    return None


def scaled_time(peer, before, after, neurons):
    """The time for all neurons, counting only the setting that succeeded; None if one failed."""
    real = before.astype(np.float64)
    columns = [wanted for wanted in after.T if wanted.min() < wanted.max()][:neurons]
    times = [peer(real, wanted) for wanted in columns]
    return None if None in times else np.mean(times) * after.shape[1]


def beside(peer_time, ours):
    return "fails" if peer_time is None else f"{duration(peer_time)} ({peer_time / ours:.1f}x)"


def individual(rng, neurons):
    def timed_highs(before, wanted):
        return best_time(lambda: highs(before, wanted), repeats=1)

    jobs = [(random_steps, *shape) for shape in [(12, 12), (50, 75), (200, 100), (200, 300)]]
    jobs += [(random_steps, 200, 330), (random_steps, 1000, 1500)]
    jobs += [(planted_steps, 12, 2000), (planted_steps, 60, 1000)]
    for make, size, count in jobs:
        sequences, before, after = make(rng, size, count)
        net = tn.synthesize(sequences, self_dual=True).network
        ours = best_time(lambda given=sequences: tn.synthesize(given, self_dual=True), budget=2)
        peers = [
            scaled_time(peer, before, after, neurons if size < 1000 else 1)
            for peer in (timed_highs, linear_svc, perceptron)
        ]
        kind = make.__name__.split("_")[0]
        largest = np.abs(net.weights).max()
        yield kind, size, count, duration(ours), largest, *(beside(peer, ours) for peer in peers)


def core_requests(rng):
    """Each kind of request, how many to try, and a function that draws one."""

    def spins(count, size=100):
        return rng.choice([-1, 1], (count, size))

    def possible_cycle(count, size):
        while True:
            with contextlib.suppress(tn.Unrealizable):
                tn.synthesize(cycles=[cycle := spins(count, size)], self_dual=True)
                return {"cycles": [cycle], "self_dual": True}

    def with_gaps(states):
        return np.where(rng.random(states.shape) < 0.1, np.nan, states)

    def signed():
        return np.tile(rng.choice([-1, 1], 100), (100, 1))

    x = np.random.default_rng(0).choice([-1, 1], (50, 100))
    return [
        ("X[:40] (goal: weights under 1000)", 1, lambda: {"cycles": [x[:40]]}),
        ("X[:45] (goal: solved)", 1, lambda: {"cycles": [x[:45]]}),
        ("Self-dual cycle of 24", 10, lambda: possible_cycle(24, 16)),
        ("Self-dual cycle of 24", 10, lambda: possible_cycle(24, 24)),
        ("Cycle of 40", 5, lambda: {"cycles": [spins(40)]}),
        ("Cycle of 45", 5, lambda: {"cycles": [spins(45)]}),
        ("Cycle of 45", 3, lambda: {"cycles": [spins(45, 1000)]}),
        ("Cycle of 55", 3, lambda: {"cycles": [spins(55)]}),
        ("Cycles of 1 to 9", 3, lambda: {"cycles": [spins(count) for count in range(1, 10)]}),
        ("30 fixed points", 3, lambda: {"fixed_points": spins(30)}),
        ("Binary cycle of 45, 10% on", 3, lambda: {"cycles": [1 * (rng.random((45, 100)) < 0.1)]}),
        ("Cycle of 40, 10% missing", 3, lambda: {"cycles": [with_gaps(spins(40))]}),
        ("Cycle of 40, no self-loops", 3, lambda: {"cycles": [spins(40)], "self_loops": False}),
        ("Cycle of 20, a sign per source", 3, lambda: {"cycles": [spins(20)], "wiring": signed()}),
        ("6 fixed points, symmetric", 3, lambda: {"fixed_points": spins(6, 30), "symmetric": True}),
    ]


def has_exact_core(design, self_dual):
    """Whether a complete search of the whole network finds just the designed states."""
    found, states = tn.attractors(design.network, progress=False), np.vstack(design.states)
    wanted = np.vstack([states, -states]) if self_dual else states
    core = np.vstack([attractor.states for attractor in found.attractors])
    return found.complete and set(map(tuple, core)) == set(map(tuple, wanted))


def cores(rng):
    tn.synthesize_core(fixed_points=np.eye(20, dtype=int))  # so that compiling is not timed
    for title, tries, draw in core_requests(rng):
        times, largest, size = [], 0, ""
        for request in [draw() for _ in range(tries)]:
            start = time.perf_counter()
            with contextlib.suppress(tn.Undecided):
                design = tn.synthesize_core(**request, timeout=30)
                times.append(time.perf_counter() - start)
                assert has_exact_core(design, request.get("self_dual"))
                largest = max(largest, np.abs(design.network.weights).max())
                size = design.network.size
        spread = (duration(np.median(times)), duration(max(times))) if times else ("", "")
        yield title, size, f"{len(times)} of {tries}", *spread, largest


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=None)
    parser.add_argument("--neurons", type=int, default=12)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")
    if "transitions" in arguments.tables:
        header = ["Data", "N", "Transitions", "threshnet", "Largest weight"]
        rows = individual(np.random.default_rng(arguments.seed), arguments.neurons)
        print_table([*header, "HiGHS", "LinearSVC", "Perceptron"], rows)
    if "cores" in arguments.tables:
        header = ["Request", "N", "Exact core", "Median", "Slowest", "Largest weight"]
        print_table(header, cores(np.random.default_rng(arguments.seed)))


if __name__ == "__main__":
    main()
