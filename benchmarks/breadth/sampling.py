"""Sampling, beside loops in NumPy, SciPy and Numba."""

import numpy as np
from scipy import sparse

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.harness import command
from benchmarks.sampling import plain_loop


def batch_loop(net, states, max_steps=1000):
    """Step a batch of spins by matrix products, and drop each column once it repeats."""
    weights, ends = net.weights.astype(np.float64), []
    mark = states = np.array(states.T, np.float64, order="C")
    for step in range(1, max_steps + 1):
        drive = weights @ states
        states = np.sign(drive + 1e-9 * states)
        if (done := (states == mark).all(axis=0)).any():
            ends.append(states[:, done])
            states, mark = states[:, ~done], mark[:, ~done]
        if not states.size:
            break
        mark = mark if step & (step + 1) else states
    return ends


def hopfield(size, rng):
    patterns = rng.choice([-1, 1], (size // 20, size))
    return tn.Network(patterns.T @ patterns - len(patterns) * np.eye(size, dtype=int))


def sparse_symmetric(size, rng):
    half = sparse.csr_array(tn.studies.random_network(size, in_degree=2, seed=_seed(rng)).weights)
    return tn.Network(half + half.T)


def sparse_random(size, rng):
    net = tn.studies.random_network(size, in_degree=3, seed=_seed(rng))
    return net.replace(weights=sparse.csr_array(net.weights))


def chaotic(size, rng):
    return tn.studies.random_network(size, seed=_seed(rng))


def _seed(rng):
    return int(rng.integers(2**32))


def synchronous(build, runs, max_steps=1000):
    def prepare(size, rng):
        net = build(size, rng)
        return (
            lambda: tn.sample(net, runs, max_steps=max_steps).to_frame(),
            lambda: batch_loop(net, rng.choice([-1, 1], (runs, size)), max_steps),
        )

    return prepare


def asynchronous(build, runs):
    def prepare(size, rng):
        net = build(size, rng)
        plain_loop(net, 1, 0)()
        return lambda: tn.sample(net, runs, asynchronous=True).to_frame(), plain_loop(net, runs, 0)

    return prepare


def all_different(runs, rng):
    net = tn.Network(np.eye(40))
    return (
        lambda: tn.sample(net, runs).to_frame(),
        lambda: np.unique(np.hstack(batch_loop(net, rng.choice([-1, 1], (runs, 40)))), axis=1),
    )


def sample_command(runs, rng):
    return lambda: command("sample", "sclc-33", "--asynchronous", "--runs", runs), None


HOPFIELD, SPARSE = (100, 600, 1900), (1000, 10_000, 100_000)
CASES = [
    Case("sample, Hopfield", synchronous(hopfield, 200), HOPFIELD, "nodes", "NumPy"),
    Case("sample, sparse symmetric", synchronous(sparse_symmetric, 64), SPARSE, "nodes", "SciPy"),
    Case("sample, dense chaotic", synchronous(chaotic, 100, 100), (50, 200, 630), "nodes", "NumPy"),
    Case(
        "sample, in-degree 3",
        synchronous(sparse_random, 100, 100),
        (200, 2000, 20_000),
        "nodes",
        "SciPy",
    ),
    Case("sample, asynchronous Hopfield", asynchronous(hopfield, 50), HOPFIELD, "nodes", "Numba"),
    Case(
        "sample, asynchronous sparse",
        asynchronous(sparse_symmetric, 20),
        SPARSE,
        "nodes",
        "Numba",
    ),
    Case("sample, every end different", all_different, (1000, 30_000, 300_000), "runs", "NumPy"),
    Case("threshnet sample", sample_command, (1000, 200_000, 2_000_000), "runs"),
]
