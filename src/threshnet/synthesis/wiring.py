"""Which edges a network may have, and with which signs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.network import Network
from threshnet.network.names import Names
from threshnet.network.states import Bits
from threshnet.synthesis.cube import Floats

_SIGNS: dict[object, float] = {1: 1, -1: -1, "+": 1, "-": -1, "unknown": math.nan, None: math.nan}


@dataclass(frozen=True, eq=False)
class Wiring:
    """Whether each weight may be `positive` and whether `negative`, with row = target."""

    positive: Bits
    negative: Bits
    symmetric: bool = False
    self_loops: bool = True

    @classmethod
    def complete(cls, size: int) -> "Wiring":
        """The wiring that allows everything."""
        return cls(np.ones((size, size), bool), np.ones((size, size), bool))

    @property
    def restricted(self) -> bool:
        """Whether anything is ruled out."""
        return self.symmetric or not (self.positive.all() and self.negative.all())

    def with_hidden(self, count: int) -> "Wiring":
        """The same with more neurons, which may have any edge to and from all the others."""
        size = len(self.positive) + count
        positive = np.ones((size, size), bool) if self.self_loops else ~np.eye(size, dtype=bool)
        negative, old = positive.copy(), slice(size - count)
        positive[old, old], negative[old, old] = self.positive, self.negative
        return replace(self, positive=positive, negative=negative)


def read_wiring(
    wiring: Any, names: Sequence[str], *, self_loops: bool | None, symmetric: bool
) -> Wiring:
    """Check the user's wiring against the nodes of the states."""
    size = len(names)
    if wiring is None:
        positive, negative = np.ones((2, size, size), bool)
    else:
        signs = _signs(wiring, names)
        positive, negative = ~(signs <= 0), ~(signs >= 0)  # NaN, the unknown sign, allows both
    if self_loops is not None:
        changed = np.flatnonzero(~((positive | negative).diagonal() & self_loops))
        positive[changed, changed] = negative[changed, changed] = self_loops
    if symmetric:
        positive, negative = positive & positive.T, negative & negative.T
    return Wiring(positive, negative, symmetric, self_loops is not False)


def _signs(wiring: Any, names: Sequence[str]) -> Floats:
    """A matrix that is positive, negative, NaN for an unknown sign, or 0 for no edge."""
    if isinstance(wiring, Network):
        # To keep its state on a tie is to activate itself a little.
        keeps = {(name, name): 1 for name in wiring.names if wiring.tie == "keep"}
        wiring = keeps | {(a, b): np.sign(weight) for a, b, weight in wiring.edges()}
    if isinstance(wiring, Mapping):
        return _from_edges(wiring, Names(names))
    if hasattr(wiring, "columns"):
        raise ValueError(
            "A DataFrame does not say which axis is the source. Give the wiring as "
            "{(source, target): sign}."
        )
    given: NDArray[Any] = wiring.toarray() if hasattr(wiring, "toarray") else np.asarray(wiring)
    if given.shape != (len(names), len(names)) or given.dtype.kind not in "biuf":
        raise ValueError(
            f"The wiring of {len(names)} nodes is a square matrix of signs with row = target, "
            f"{{(source, target): sign}} or a Network. Got {given.dtype} of shape {given.shape}."
        )
    return np.where(given, np.nan, 0.0) if given.dtype == bool else given.astype(np.float64)


def _from_edges(edges: Mapping[Any, Any], names: Names) -> Floats:
    signs = np.zeros((len(names.names), len(names.names)))
    for edge, sign in edges.items():
        if not (isinstance(edge, tuple) and len(edge) == 2 and (sign in _SIGNS or sign != sign)):
            raise ValueError(
                f"A wiring maps (source, target) to 1, -1 or 'unknown'. Got {edge!r}: {sign!r}."
            )
        try:
            signs[names.index(edge[1]), names.index(edge[0])] = _SIGNS.get(sign, math.nan)
        except ValueError as error:
            raise ValueError(f"The wiring's edge {edge} does not fit the states. {error}") from None
    return signs
