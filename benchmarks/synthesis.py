"""Synthesis beside HiGHS and scikit-learn, and the reach of global synthesis.

Run as `python -m benchmarks.synthesis [--seed N] [--neurons K]`. Every neuron is a problem of the
same kind, so the peers solve K of them, and their time is scaled up to all N.
"""

import argparse
import time
import warnings

import numpy as np
from scipy.optimize import linprog
from sklearn.linear_model import Perceptron
from sklearn.svm import LinearSVC

import threshnet as tn
from benchmarks.harness import best_time, duration, print_table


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


def reach(rng):
    for size, length in (16, 24), (24, 24):
        times, largest = [], 0
        for _ in range(10):
            cycle = rng.choice([-1, 1], (length, size))
            while not is_possible(cycle):
                cycle = rng.choice([-1, 1], (length, size))
            start = time.perf_counter()
            try:
                net = tn.synthesize_core([cycle], self_dual=True, timeout=30).network
            except tn.Undecided:
                continue
            times.append(time.perf_counter() - start)
            assert tn.landscape(net).core_size == 2 * length
            largest = max(largest, np.abs(net.weights).max())
        spread = (duration(np.median(times)), duration(max(times))) if times else ("", "")
        yield size, length, f"{len(times)} of 10", *spread, largest


def is_possible(cycle):
    try:
        tn.synthesize(cycles=[cycle], self_dual=True)
    except tn.Unrealizable:
        return False
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=None)
    parser.add_argument("--neurons", type=int, default=12)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    warnings.filterwarnings("ignore", module="sklearn")
    header = ["Data", "N", "Transitions", "threshnet", "Largest weight"]
    print_table([*header, "HiGHS", "LinearSVC", "Perceptron"], individual(rng, arguments.neurons))
    tn.synthesize_core([np.eye(12, dtype=int)])  # so that compiling is not timed
    print_table(["N", "Cycle", "Exact core", "Median", "Slowest", "Largest weight"], reach(rng))


if __name__ == "__main__":
    main()
