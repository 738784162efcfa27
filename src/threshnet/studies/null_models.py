"""Random networks that resemble a given one."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.weights import entries_of
from threshnet.runtime.arrays import Integers
from threshnet.runtime.checks import one_of, whole_number
from threshnet.runtime.jit import kernel
from threshnet.studies.random_networks import LAWS, Law

_TRIES_PER_EDGE = 30
_TRIES_PER_CALL = 1 << 16


def rewired(net: Network, *, seed: int = 0) -> Network:
    """Shuffle the sources of the edges, and keep every node's in-degree and out-degree.

    Each node keeps its incoming weights and its threshold. Self-loops stay where they are.

    Parameters
    ----------
    net
        A network of any size, whose rules all have weights.
    seed
        The seed of the random numbers.

    Examples
    --------
    >>> pairs = Network.from_edges([("A", "B", 1), ("C", "D", -1)])
    >>> sorted({tuple(rewired(pairs, seed=seed).edges()) for seed in range(20)})
    [(('A', 'B', 1), ('C', 'D', -1)), (('C', 'B', 1), ('A', 'D', -1))]
    """
    rng = np.random.default_rng(whole_number("seed", seed))
    checked_network(net).require_weights("Rewiring")
    targets, sources, values = entries_of(net.weights)
    movable = targets != sources
    wiring = net.size, targets[movable], sources[movable]
    dense = 2 * np.count_nonzero(movable) > net.size * (net.size - 1)
    sources[movable] = (_shuffled_by_complement if dense else _shuffled)(*wiring, rng)
    return with_entries(net, targets, sources, values)


def reweighted(net: Network, *, law: Law = "uniform", seed: int = 0) -> Network:
    """Draw the magnitude of every weight at random, and keep the wiring and its signs.

    The magnitudes are scaled so that their expected value is the network's mean magnitude. The
    thresholds therefore keep their meaning.

    Parameters
    ----------
    net
        A network of any size, whose rules all have weights.
    law
        The distribution whose absolute values give the magnitudes: "uniform", "gaussian" or "sign".
    seed
        The seed of the random numbers.
    """
    rng = np.random.default_rng(whole_number("seed", seed))
    checked_network(net).require_weights("Reweighting")
    targets, sources, values = entries_of(net.weights)
    distribution = LAWS[one_of("law", law, LAWS)]
    scale = np.abs(values).sum(dtype=np.float64) / max(len(values), 1) / distribution.mean_magnitude
    magnitudes = scale * np.abs(distribution.draw(rng, len(values)))
    return with_entries(net, targets, sources, np.copysign(magnitudes, values))


def sign_shuffled(net: Network, *, seed: int = 0) -> Network:
    """Shuffle the signs among the edges, and keep the wiring and every magnitude.

    The numbers of activations and of inhibitions stay the same. Self-loops keep their signs.

    Parameters
    ----------
    net
        A network of any size, whose rules all have weights.
    seed
        The seed of the random numbers.

    Examples
    --------
    >>> pairs = Network.from_edges([("A", "B", 1), ("C", "D", -2)])
    >>> sorted({tuple(sign_shuffled(pairs, seed=seed).edges()) for seed in range(20)})
    [(('A', 'B', -1), ('C', 'D', 2)), (('A', 'B', 1), ('C', 'D', -2))]
    """
    rng = np.random.default_rng(whole_number("seed", seed))
    checked_network(net).require_weights("Shuffling signs")
    targets, sources, values = entries_of(net.weights)
    negative, movable = values < 0, targets != sources
    negative[movable] = rng.permutation(negative[movable])
    return with_entries(net, targets, sources, np.where(negative, -abs(values), abs(values)))


def with_entries(
    net: Network, targets: Integers, sources: Integers, values: NDArray[Any]
) -> Network:
    """The network with these edges in place of its own. Sparse weights stay sparse."""
    shape = net.size, net.size
    if isinstance(net.weights, np.ndarray):
        weights = np.zeros(shape, values.dtype)
        weights[targets, sources] = values
        return net.replace(weights=weights)

    from scipy.sparse import coo_array

    return net.replace(weights=coo_array((values, (targets, sources)), shape=shape))


def _shuffled(
    size: int, targets: Integers, sources: Integers, rng: np.random.Generator
) -> Integers:
    """New sources for edges that are sorted by target."""
    indptr, sources = np.searchsorted(targets, np.arange(size + 1)), sources.copy()
    for left in range(_TRIES_PER_EDGE * len(targets), 0, -_TRIES_PER_CALL):
        picks = rng.integers(len(targets), size=(min(left, _TRIES_PER_CALL), 3))
        _swap_sources(indptr, targets, sources, picks, rng.integers(2, 4, len(picks)))
    return sources


def _shuffled_by_complement(
    size: int, targets: Integers, sources: Integers, rng: np.random.Generator
) -> Integers:
    """New sources in a dense network. Most swaps would fail, so shuffle the missing edges."""
    wired = np.eye(size, dtype=np.bool_)
    wired[targets, sources] = True
    rows, missing = np.divmod(np.flatnonzero(~wired), size)
    wired = ~np.eye(size, dtype=np.bool_)
    wired[rows, _shuffled(size, rows, missing, rng)] = False
    return (np.flatnonzero(wired) % size)[np.lexsort((rng.random(len(targets)), targets))]


@kernel
def _swap_sources(
    indptr: Integers, targets: Integers, sources: Integers, picks: Integers, sizes: Integers
) -> None:
    """Rotate the sources of two or three picked edges, unless that would repeat an edge.

    Swaps of two edges cannot reverse a triangle, so they alone would not reach every wiring. Each
    swap is as likely as the one that undoes it, so all wirings become equally likely.
    """
    for swap in range(len(picks)):
        edges, allowed = picks[swap, : sizes[swap]], True
        for k in range(len(edges)):
            target, source = targets[edges[k - 1]], sources[edges[k]]
            allowed &= source != target
            for other in range(indptr[target], indptr[target + 1] if allowed else 0):
                allowed &= sources[other] != source
        if allowed:
            first = sources[edges[0]]
            for k in range(1, len(edges)):
                sources[edges[k - 1]] = sources[edges[k]]
            sources[edges[-1]] = first
