"""OjaPCA beside scikit-learn, the mean field of wide samples, and Hebb's rule beside NumPy.

The data are unit noise plus 10 spikes, of variance n/16 down to n/32, in random directions. The
error is the root mean square sine of the principal angles to the true subspace.
"""

import argparse
import functools
import tracemalloc

import numpy as np
from scipy.linalg import subspace_angles
from sklearn.decomposition import PCA, IncrementalPCA
from threadpoolctl import threadpool_limits

import threshnet as tn
from benchmarks.baseline.by_numpy import hebb, noisy, run
from benchmarks.harness import best_time, duration, print_table

COMPONENTS = 10
# Features: samples, the speed-up aimed at, and the batch sizes that IncrementalPCA may choose from.
SHAPES = {
    64: (100_000, 4, (320, 1000, 3000, 10_000)),
    784: (20_000, 10, (25, 50, 100, 200, 400, 10_000)),
    4096: (8000, 8, (12, 25, 50, 100, 200)),
}


def spiked(rng, samples, features):
    """The samples, and the true components."""
    axes = np.linalg.qr(rng.normal(size=(features, COMPONENTS))).Q.T
    spikes = np.sqrt(np.linspace(features / 16, features / 32, COMPONENTS))
    signal = rng.normal(size=(samples, COMPONENTS)) * spikes @ axes
    return signal + rng.normal(size=(samples, features)) + rng.normal(size=features), axes


def measure(estimator, X, axes):
    """The time to fit, and the error."""
    seconds = best_time(lambda: estimator.fit(X), budget=1.5)
    angles = subspace_angles(estimator.components_.T, axes.T)
    return seconds, np.sqrt(np.mean(np.sin(angles) ** 2))


def best_batch_size(X, sizes):
    """The size at which IncrementalPCA is fastest on the first rows."""

    def time_per_row(size):
        head = X[: max(1000, 2 * size)]
        fit = functools.partial(IncrementalPCA(COMPONENTS, batch_size=size).fit, head)
        return best_time(fit, budget=0.5) / len(head)

    return min(sizes, key=time_per_row)


def pca_rows(rng):
    for features, (samples, goal, sizes) in SHAPES.items():
        X, axes = spiked(rng, samples, features)
        size = best_batch_size(X, sizes)
        ours, our_error = measure(tn.OjaPCA(COMPONENTS), X, axes)
        peer, peer_error = measure(IncrementalPCA(COMPONENTS, batch_size=size), X, axes)
        batch, batch_error = measure(PCA(COMPONENTS), X, axes)
        yield (
            f"{samples} x {features}",
            duration(ours),
            f"{duration(peer)} ({size})",
            f"{peer / ours:.1f}x ({goal}x)",
            duration(batch),
            f"{our_error / batch_error:.3f}",
            f"{peer_error / batch_error:.3f}",
        )


def memory_rows(rng, count=600, size=6000):
    """`learn` leaves the integer form until the first step, so that step is timed too."""
    spins = rng.choice([-1, 1], (count, size))
    single = spins.astype(np.float32)
    tn.learn(spins[:7, :100]).step(spins[0, :100])  # compiles
    product = best_time(lambda: single.T @ single)
    for coding, patterns in {"spin": spins, "binary": spins > 0}.items():
        seconds = best_time(functools.partial(tn.learn, patterns))
        tracemalloc.start()
        network = tn.learn(patterns)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        first_step = best_time(functools.partial(network.step, patterns[0]), repeats=1)
        times = duration(seconds), duration(product), f"{seconds / product:.2f}x"
        work = f"{count} patterns of {size} nodes, {coding}"
        yield work, *times, f"{peak / size**2:.1f}", duration(first_step)


def recall_rows(rng, count=600, size=6000):
    """From patterns to the end of 30 steps. NumPy works in single precision, its fastest."""
    spins = rng.choice(np.float32([-1, 1]), (count, size))
    for cued in 1, 10, 100:

        def ours(cued=cued):
            return tn.learning.recall(tn.learn(spins), spins[:cued], cues=1)

        def peer(cued=cued):
            return run(hebb(spins), noisy(rng, spins[:cued]))

        seconds, others = (best_time(work, budget=1.5) for work in (ours, peer))
        work = f"{count} patterns of {size} nodes, {cued} cued"
        yield work, duration(seconds), duration(others), f"{others / seconds:.1f}x"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=1, help="of BLAS, for all alike")
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    with threadpool_limits(options.threads):
        times = "OjaPCA", "IncrementalPCA (best batch)", "Speed-up (goal)", "Batch PCA"
        errors = "OjaPCA's error over batch PCA's (goal 1.15)", "IncrementalPCA's"
        print_table(["Data", *times, *errors], pca_rows(rng))
        wide = rng.normal(size=(100, 100_000))
        seconds = best_time(lambda: tn.MeanField.from_samples(wide, 0.2).equilibria)
        job = "All equilibria from 100 samples of 100,000 inputs"
        print_table(["Work", "Time", "Goal"], [(job, duration(seconds), "about 1 s")])
        times = "learn", "NumPy's float32 product", "Ratio (goal 2x)"
        print_table(["Data", *times, "Bytes a weight (goal 12)", "First step"], memory_rows(rng))
        print_table(["Data", "learn and recall", "NumPy", "Speed-up"], recall_rows(rng))


if __name__ == "__main__":
    main()
