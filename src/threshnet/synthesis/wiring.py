"""Which edges a network may have, and with which signs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.network import Network
from threshnet.network.model import may_tie
from threshnet.network.names import Names, default_names
from threshnet.runtime.arrays import Bits, Floats

_SIGNS: dict[object, float] = {1: 1, -1: -1, "+": 1, "-": -1, "unknown": math.nan, None: math.nan}


@dataclass(frozen=True, eq=False)
class Wiring:
    """Whether each weight may be `positive`, and whether it may be `negative`. Row = target."""

    positive: Bits
    negative: Bits
    symmetric: bool = False
    self_loops: bool = True

    @classmethod
    def complete(cls, size: int) -> "Wiring":
        """The wiring that allows every edge with either sign."""
        return cls(np.ones((size, size), bool), np.ones((size, size), bool))

    @property
    def restricted(self) -> bool:
        """Whether any weights are ruled out."""
        return self.symmetric or not (self.positive.all() and self.negative.all())

    @property
    def loopless(self) -> Bits:
        """For each node, whether its self-loop is ruled out."""
        return ~(self.positive.diagonal() | self.negative.diagonal())

    def with_self_loops(self) -> "Wiring":
        """Also allow a self-loop of either sign on each node that had none."""
        added = np.diag(self.loopless)
        return Wiring(self.positive | added, self.negative | added, self.symmetric)

    def with_hidden(self, count: int) -> "Wiring":
        """Add hidden nodes, which may have any edge to and from all other nodes."""
        size = len(self.positive) + count
        positive = np.ones((size, size), bool) if self.self_loops else ~np.eye(size, dtype=bool)
        negative, old = positive.copy(), slice(size - count)
        positive[old, old], negative[old, old] = self.positive, self.negative
        return replace(self, positive=positive, negative=negative)


def checked_wiring(
    wiring: Any, names: Sequence[str], *, self_loops: bool | None, symmetric: bool
) -> Wiring:
    """Check the user's wiring against the nodes of the states."""
    size = len(names)
    if wiring is None:
        positive, negative = np.ones((2, size, size), bool)
    else:
        signs = _signs(wiring, names)
        positive, negative = ~(signs <= 0), ~(signs >= 0)  # NaN, the unknown sign, allows both
    if symmetric:
        positive, negative = positive & positive.T, negative & negative.T
    allowed = Wiring(positive, negative, bool(symmetric))
    if self_loops is None:
        return allowed
    if self_loops:
        return allowed.with_self_loops()
    others = ~np.eye(size, dtype=bool)
    return Wiring(positive & others, negative & others, allowed.symmetric, self_loops=False)


def _signs(wiring: Any, names: Sequence[str]) -> Floats:
    """The wiring as a matrix: positive, negative, NaN for an unknown sign, or 0 for no edge."""
    if isinstance(wiring, Network):
        # A node that keeps its value on a tie acts as if it had a weak positive self-loop.
        keeps = wiring.tie == "keep" and may_tie(wiring)
        loops = {(name, name): 1 for name in wiring.names if keeps}
        wiring = loops | {(a, b): sign or "unknown" for a, b, sign in wiring.regulations()}
    if isinstance(wiring, Mapping):
        edges = [(*e, sign) if isinstance(e, tuple) else (e, sign) for e, sign in wiring.items()]
        return _from_edges(edges, names)
    if _lists_edges(wiring):
        return _from_edges([(*e, None) if len(e) == 2 else tuple(e) for e in wiring], names)
    if hasattr(wiring, "columns"):
        raise ValueError(
            "A DataFrame does not say which axis is the source. Give the wiring as "
            "{(source, target): sign}."
        )
    given: NDArray[Any] = wiring.toarray() if hasattr(wiring, "toarray") else np.asarray(wiring)
    if given.shape != (len(names), len(names)) or given.dtype.kind not in "biuf":
        raise ValueError(
            f"The wiring of {len(names)} nodes is a square matrix of signs with row = target, "
            "{(source, target): sign}, a list of (source, target, sign) by name, or a Network. "
            f"Got {given.dtype} of shape {given.shape}."
        )
    return np.where(given, np.nan, 0.0) if given.dtype == bool else given.astype(np.float64)


def _lists_edges(wiring: Any) -> bool:
    """Whether this is a list of edges, which start with names, and not a matrix."""
    return isinstance(wiring, list | tuple | set) and all(
        isinstance(edge, list | tuple) and edge and isinstance(edge[0], str) for edge in wiring
    )


def _from_edges(edges: list[tuple[Any, ...]], names: Sequence[str]) -> Floats:
    signs, nodes = np.zeros((len(names), len(names))), Names(names)
    for edge in edges:
        if len(edge) != 3 or not (edge[2] in _SIGNS or edge[2] != edge[2]):
            raise ValueError(
                f"An edge has a source, a target and the sign 1, -1 or 'unknown'. Got {edge!r}."
            )
        source, target, sign = edge
        try:
            cell = nodes.index(target), nodes.index(source)
        except ValueError as error:
            unnamed = names == default_names(len(names)).names
            advice = " The states name no nodes: give them a header, or `names=`." * unnamed
            raise ValueError(
                f"The wiring's edge {source} -> {target} does not fit the states. {error}{advice}"
            ) from None
        value = _SIGNS.get(sign, math.nan)
        if signs[cell] and not np.array_equal(signs[cell], value, equal_nan=True):
            raise ValueError(
                f"The wiring lists the edge {source} -> {target} with different signs. To allow "
                "both, list it once with the sign 'unknown'."
            )
        signs[cell] = value
    return signs
