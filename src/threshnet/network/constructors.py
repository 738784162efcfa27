"""Weights from labelled sources: edge lists and DataFrames."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from threshnet.network.names import Names
from threshnet.network.weights import Numbers, WeightsLike, as_numbers
from threshnet.runtime.checks import one_of

if TYPE_CHECKING:
    import pandas as pd

Edge = tuple[str, str, float]
"""Source, target and weight."""

_ALWAYS_DENSE = 256  # nodes; an array is handier than a sparse matrix while it is this small


def weights_from_edges(
    edges: Iterable[Edge], names: Iterable[object] | None
) -> tuple[WeightsLike, tuple[str, ...]]:
    """The weights, and the names: as given, or else in order of first mention."""
    listed = list(edges)
    mentions = [str(name) for edge in listed for name in edge[:2]]
    known = Names(dict.fromkeys(mentions) if names is None else names)
    sources, targets = known.indices(mentions).reshape(-1, 2).T
    return weights_from_listing(sources, targets, [w for _, _, w in listed], known), known.names


def weights_from_listing(
    sources: Numbers, targets: Numbers, weights: list[Any], known: Names
) -> WeightsLike:
    """A matrix of edges that may be listed more than once, but only with the same weight."""
    values, size = as_numbers(weights or np.zeros(0, np.int64), "weights"), len(known.names)
    _, firsts, which = np.unique(targets * size + sources, return_index=True, return_inverse=True)
    earlier = values[firsts[which]]
    for clash in np.flatnonzero(values != earlier)[:1].tolist():
        source, target = known.names[sources[clash]], known.names[targets[clash]]
        raise ValueError(
            f"The edge {source!r} -> {target!r} is given as both {earlier[clash]} and "
            f"{weights[clash]}."
        )
    return weights_from_positions(sources[firsts], targets[firsts], values[firsts], size)


def weights_from_positions(
    sources: Numbers, targets: Numbers, values: Numbers, size: int
) -> WeightsLike:
    """A matrix of distinct edges: sparse if it is large and mostly empty."""
    if size <= _ALWAYS_DENSE or 4 * len(values) > size * size:
        matrix = np.zeros((size, size), values.dtype)
        matrix[targets, sources] = values
        return matrix

    from scipy.sparse import coo_array

    return coo_array((values, (targets, sources)), shape=(size, size))


def weights_from_frame(
    frame: "pd.DataFrame", rows: Literal["sources", "targets"]
) -> tuple[WeightsLike, tuple[str, ...]]:
    """The weights with the columns put in the rows' order, and the rows' labels."""
    one_of("rows", rows, ("sources", "targets"))
    down, across = Names(frame.index), Names(frame.columns)
    if unmatched := set(down.names) ^ set(across.names):
        raise ValueError(
            f"Rows and columns must have the same labels, but only one has {min(unmatched)!r}."
        )
    matrix = frame.to_numpy()[:, across.indices(down.names)]
    return (matrix if rows == "targets" else matrix.T), down.names
