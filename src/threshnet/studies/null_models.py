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

_SWEEPS = 30  # tries to move each edge
_TRIES_A_CALL = 1 << 16


def rewired(net: Network, *, seed: int = 0) -> Network:
    """Shuffle who acts on whom, and keep every node's in-degree and out-degree.

    Each node keeps its incoming weights and its threshold. Self-loops stay where they are.

    Examples
    --------
    >>> pairs = Network.from_edges([("A", "B", 1), ("C", "D", -1)])
    >>> sorted({tuple(rewired(pairs, seed=seed).edges()) for seed in range(20)})
    [(('A', 'B', 1), ('C', 'D', -1)), (('C', 'B', 1), ('A', 'D', -1))]
    """
    rng = np.random.default_rng(whole_number("seed", seed))
    targets, sources, values = entries_of(checked_network(net).weights)
    movable = targets != sources
    wiring = net.size, targets[movable], sources[movable]
    crowded = 2 * np.count_nonzero(movable) > net.size * (net.size - 1)
    sources[movable] = (_shuffled_by_gaps if crowded else _shuffled)(*wiring, rng)
    return _with_entries(net, targets, sources, values)


def reweighted(net: Network, *, law: Law = "uniform", seed: int = 0) -> Network:
    """Draw the magnitude of every weight afresh, and keep the wiring and its signs.

    The magnitudes are those of `law` (see `random_network`), scaled so that their expected value
    is the network's mean magnitude and its thresholds keep their meaning.
    """
    rng = np.random.default_rng(whole_number("seed", seed))
    targets, sources, values = entries_of(checked_network(net).weights)
    distribution = LAWS[one_of("law", law, LAWS)]
    scale = np.abs(values).sum(dtype=np.float64) / max(len(values), 1) / distribution.mean_magnitude
    magnitudes = scale * np.abs(distribution.draw(rng, len(values)))
    return _with_entries(net, targets, sources, np.copysign(magnitudes, values))


def _with_entries(
    net: Network, targets: Integers, sources: Integers, values: NDArray[Any]
) -> Network:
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
    for left in range(_SWEEPS * len(targets), 0, -_TRIES_A_CALL):
        picks = rng.integers(len(targets), size=(min(left, _TRIES_A_CALL), 3))
        _trade_sources(indptr, targets, sources, picks, rng.integers(2, 4, len(picks)))
    return sources


def _shuffled_by_gaps(
    size: int, targets: Integers, sources: Integers, rng: np.random.Generator
) -> Integers:
    """Likewise where most trades would fail, by shuffling the edges that are missing."""
    wired = np.eye(size, dtype=np.bool_)
    wired[targets, sources] = True
    rows, gaps = np.divmod(np.flatnonzero(~wired), size)
    wired = ~np.eye(size, dtype=np.bool_)
    wired[rows, _shuffled(size, rows, gaps, rng)] = False
    return (np.flatnonzero(wired) % size)[np.lexsort((rng.random(len(targets)), targets))]


@kernel
def _trade_sources(
    indptr: Integers, targets: Integers, sources: Integers, picks: Integers, sizes: Integers
) -> None:
    """Pass the sources round among two or three picked edges, unless that doubles an edge.

    Trades between two cannot reverse a triangle, so they would not reach every wiring. Each trade
    is as likely as the one that undoes it, so all wirings come to be equally likely.
    """
    for trade in range(len(picks)):
        edges, allowed = picks[trade, : sizes[trade]], True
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
