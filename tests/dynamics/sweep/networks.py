"""Networks that are too large for the naive oracle, and an oracle in NumPy for them."""

import functools

import numpy as np

import threshnet as tn
from tests import oracle

KINDS = ["dense", "real", "self-dual", "symmetric", "sparse", "scheduled", "ring"]


def answer(land):
    """A landscape as `oracle.landscape` writes it."""
    basins = zip(oracle.cycle_texts(land), land.basins.tolist(), strict=True)
    return list(basins), land.transients.tolist()


def of_kind(kind, size):
    rng = np.random.default_rng([size, KINDS.index(kind)])
    weights, thresholds = rng.normal(size=(size, size)), rng.normal(size=size)
    if kind == "real":
        return tn.Network(weights, thresholds)
    weights, thresholds = np.round(1000 * weights), np.round(1000 * thresholds)
    if kind in ("self-dual", "symmetric"):
        return tn.Network(weights + weights.T * (kind == "symmetric"))
    if kind == "sparse":
        return tn.Network(np.sign(weights) * (rng.random(weights.shape) < 0.2), coding="binary")
    if kind == "ring":
        return tn.Network(np.roll(np.eye(size), 1, axis=0))
    blocks = np.array_split(rng.permutation(size), 3) if kind == "scheduled" else None
    return tn.Network(weights, thresholds, schedule=blocks)


def _full_cycle_weights(size):
    weights = np.array([[-1]])
    for n in range(1, size):
        last = np.append(np.full(n, -2), 2 * n - 1)
        weights = np.vstack([np.column_stack([2 * weights, -3 * weights.sum(axis=1)]), last])
    return weights


def full_cycle(size):
    """One cycle through all states."""
    return tn.Network(_full_cycle_weights(size))


def full_path(size):
    """The full cycle, cut so that the state with all neurons on stays."""
    weights = _full_cycle_weights(size)
    return tn.Network(weights, weights.sum(axis=1) - 1)


@functools.cache
def by_table(kind, size):
    """What `oracle.landscape` gives, from a table of successors in floating point."""
    net, numbers = of_kind(kind, size), np.arange(2**size)
    places, off = 1 << np.arange(size)[::-1], -1.0 * (net.coding == "spin")
    states = np.where(numbers[:, None] & places, 1.0, off)
    for block in net.schedule or [net.names]:
        rows = [net.names.index(name) for name in block]
        excess = states @ net.weights[rows].T - net.thresholds[rows]
        states[:, rows] = np.where(excess == 0, states[:, rows], np.where(excess > 0, 1.0, off))
    return from_successors((states > 0) @ places)


def from_successors(successor):
    """The same from the number of each state's successor, in which node 0 is the highest bit."""
    numbers, size = np.arange(len(successor)), len(successor).bit_length() - 1
    end, least = successor, numbers
    for _ in range(size):  # pointer doubling
        end, least = end[end], np.minimum(least, least[end])
    reached, transients = np.isin(numbers, end), []
    while sum(transients) < len(numbers):
        transients.append(int(reached.sum()) - sum(transients))
        reached = reached[successor]

    def cycle(state):
        texts = {}
        while state not in texts:
            texts[state], state = f"{state:0{size}b}", successor[state]
        return tuple(texts.values())

    leaders, basins = np.unique(least[end], return_counts=True)
    ranked = sorted(zip(-basins, leaders, strict=True))
    return [(cycle(leader), -basin) for basin, leader in ranked], transients
