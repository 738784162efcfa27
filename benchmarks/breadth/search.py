"""The complete search and exact counts, beside the obvious NumPy code."""

import numpy as np
from scipy import sparse

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.harness import SCRATCH, command, random_weights


def every_state(size):
    """All spin states, some thousands at a time."""
    for start in range(0, 1 << size, 1 << 12):
        numbers = np.arange(start, min(start + (1 << 12), 1 << size))
        yield (numbers[:, None] >> np.arange(size) & 1) * np.float32(2) - 1


def numpy_cyclic_states(weights):
    """Tabulate the map, and square it until only its cycles are left in its image."""
    size, matrix = len(weights), weights.T.astype(np.float32)
    table = np.concatenate([(s @ matrix > 0) @ (1 << np.arange(size)) for s in every_state(size)])
    for _ in range(size):
        table = table[table]
    return np.unique(table)


def numpy_fixed_points(weights):
    matrix = weights.T.astype(np.float32)
    return [s[(s * (s @ matrix) >= 0).all(axis=1)] for s in every_state(len(weights))]


def majority_ring(size):
    itself = sparse.eye_array(size, dtype=int, format="csr")
    return tn.Network(sum(itself[np.roll(np.arange(size), shift)] for shift in (-1, 0, 1)))


def all_attractors(size, rng):
    weights = random_weights(rng, size)
    net = tn.Network(weights, tie="off")
    return lambda: tn.attractors(net), lambda: numpy_cyclic_states(weights)


def dense_fixed_points(size, rng):
    weights = random_weights(rng, size)
    net = tn.Network(weights + weights.T)
    return lambda: tn.attractors(net, max_period=1), lambda: numpy_fixed_points(net.weights)


def many_attractors(limit, rng):
    net = majority_ring(60)
    return lambda: tn.attractors(net, limit=limit), None


def dense_count(size, rng):
    net = tn.Network(random_weights(rng, size))
    return lambda: tn.count_fixed_points(net), lambda: numpy_fixed_points(net.weights)


def ring_count(size, rng):
    net = majority_ring(size)
    return lambda: tn.count_fixed_points(net), None


def chain(size, rng):
    """Each node copies the one before it, and the first itself."""
    entries = np.ones(size, int), np.arange(-1, size - 1).clip(0), np.arange(size + 1)
    net = tn.Network(sparse.csr_array(entries, shape=(size, size)))
    return lambda: tn.attractors(net), None


def attractors_command(limit, rng):
    tn.write(majority_ring(60), path := SCRATCH / "majority.json")
    return lambda: command("attractors", path, "--limit", limit, "--json"), None


CASES = [
    Case("attractors, dense", all_attractors, (10, 20, 23), "nodes", "NumPy"),
    Case("attractors, fixed points", dense_fixed_points, (10, 24, 30), "nodes", "NumPy"),
    Case("attractors, up to the limit", many_attractors, (100, 20_000, 200_000), "attractors"),
    Case("attractors, chain", chain, (20, 4000, 40_000), "nodes"),
    Case("count_fixed_points, dense", dense_count, (10, 24, 30), "nodes", "NumPy"),
    Case("count_fixed_points, ring", ring_count, (20, 300, 3000), "nodes"),
    Case("threshnet attractors", attractors_command, (10, 10_000, 100_000), "attractors"),
]
