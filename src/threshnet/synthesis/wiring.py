"""Which edges a network may have, and with which signs."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from threshnet.network import Network
from threshnet.network.model import may_tie
from threshnet.network.names import Names, default_names
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.memory import require_memory

_SIGNS: dict[object, float] = {1: 1, -1: -1, "+": 1, "-": -1, "unknown": np.nan, None: np.nan}
_NEVER_SPARSE = 64  # nodes
_BYTES_PER_EDGE = 100  # of a wiring, its weights and its network together


@dataclass(frozen=True, eq=False)
class Wiring:
    """The allowed edges, by target and then source, and whether each may activate or inhibit.

    `self_loops` is False if the user forbade them all. An edge that may do neither is ruled out.
    """

    size: int
    targets: Integers
    sources: Integers
    may_activate: Bits
    may_inhibit: Bits
    symmetric: bool = False
    self_loops: bool = True

    @classmethod
    def complete(cls, size: int) -> "Wiring":
        """The wiring that allows every edge with either sign."""
        require_memory(_BYTES_PER_EDGE * size**2, f"Allowing every edge among {size:,} nodes")
        targets, sources = np.indices((size, size)).reshape(2, -1)
        return cls(size, targets, sources, *np.ones((2, size * size), bool))

    @property
    def restricted(self) -> bool:
        """Whether any weights are ruled out."""
        unsigned = np.count_nonzero(self.may_activate & self.may_inhibit)
        return self.symmetric or bool(unsigned < self.size**2)

    @property
    def is_sparse(self) -> bool:
        """Whether it pays to work edge by edge, and not with square matrices."""
        return self.size > _NEVER_SPARSE and 8 * len(self.sources) < self.size**2

    @functools.cached_property
    def starts(self) -> Integers:
        """The first edge into each node, and then the number of edges."""
        return np.searchsorted(self.targets, np.arange(self.size + 1))

    @functools.cached_property
    def allowed(self) -> Bits:
        """Whether each edge may have a weight other than 0."""
        return self.may_activate | self.may_inhibit

    @functools.cached_property
    def twins(self) -> Integers:
        """For each edge, the edge that has the same weight: its reverse if symmetric, or itself."""
        edges = np.arange(len(self.sources))
        return np.argsort(self.sources, kind="stable") if self.symmetric else edges

    @property
    def loopless(self) -> Bits:
        """For each node, whether its self-loop is ruled out."""
        looped = self.targets[(self.targets == self.sources) & self.allowed]
        return ~np.isin(np.arange(self.size), looped)

    def edges_into(self, node: int) -> Integers:
        """The edges that end at a node."""
        return np.arange(self.starts[node], self.starts[node + 1])

    def shared(self, edges: Integers) -> Integers:
        """For each of these edges, the first edge that has the same weight."""
        return np.minimum(edges, self.twins[edges]) if self.symmetric else edges

    def only(self, chosen: Bits | Integers) -> "Wiring":
        """The wiring that has only the chosen edges."""
        return replace(
            self,
            targets=self.targets[chosen],
            sources=self.sources[chosen],
            may_activate=self.may_activate[chosen],
            may_inhibit=self.may_inhibit[chosen],
        )

    def forbidding(self, activation: Bits, inhibition: Bits) -> "Wiring":
        """Take one sign or both from the marked edges. All edges keep their numbers."""
        return replace(
            self,
            may_activate=self.may_activate & ~activation,
            may_inhibit=self.may_inhibit & ~inhibition,
        )

    def among(self, nodes: Integers) -> "Wiring":
        """The wiring of these nodes alone, numbered in the order given."""
        numbers = np.full(self.size, -1)
        numbers[nodes] = np.arange(len(nodes))
        targets, sources = numbers[self.targets], numbers[self.sources]
        renumbered = replace(self, size=len(nodes), targets=targets, sources=sources)
        return renumbered.only((targets >= 0) & (sources >= 0))._sorted()

    def with_self_loops(self) -> "Wiring":
        """Also allow a self-loop of either sign on each node that had none."""
        nodes = np.flatnonzero(self.loopless)
        return replace(self.only(self.allowed), self_loops=True)._with_edges(nodes, nodes)

    def with_hidden(self, count: int) -> "Wiring":
        """Add hidden nodes, which may have any edge to and from all other nodes."""
        if not count:
            return self
        hidden, others = np.indices((count, self.size + count)).reshape(2, -1)
        hidden += self.size
        into, out = (hidden != others) | self.self_loops, others < self.size
        return replace(self, size=self.size + count)._with_edges(
            np.append(hidden[into], others[out]), np.append(others[into], hidden[out])
        )

    def _with_edges(self, targets: Integers, sources: Integers) -> "Wiring":
        either = np.ones(len(targets), bool)
        return replace(
            self,
            targets=np.append(self.targets, targets),
            sources=np.append(self.sources, sources),
            may_activate=np.append(self.may_activate, either),
            may_inhibit=np.append(self.may_inhibit, either),
        )._sorted()

    def _sorted(self) -> "Wiring":
        return self.only(np.argsort(self.targets * self.size + self.sources, kind="stable"))


def checked_wiring(
    wiring: Any, names: Sequence[str], *, self_loops: bool | None, symmetric: bool
) -> Wiring:
    """Check the user's wiring against the nodes of the states."""
    size = len(names)
    if wiring is None:
        allowed = Wiring.complete(size)
    else:
        cells, signs = _signs(wiring, names)
        # NaN, the unknown sign, allows both.
        allowed = Wiring(size, *np.divmod(cells, size), ~(signs <= 0), ~(signs >= 0))._sorted()
        allowed = _mutual(allowed) if symmetric else allowed
    allowed = replace(allowed, symmetric=bool(symmetric))
    if self_loops is None:
        return allowed
    if self_loops:
        return allowed.with_self_loops()
    return replace(allowed.only(allowed.targets != allowed.sources), self_loops=False)


def _mutual(wiring: Wiring) -> Wiring:
    """The edges and signs that are allowed in both directions."""
    targets, sources, size = wiring.targets, wiring.sources, wiring.size
    paired = wiring.only(np.isin(sources * size + targets, targets * size + sources))
    reverse = replace(paired, symmetric=True).twins
    agreed = paired.forbidding(~paired.may_activate[reverse], ~paired.may_inhibit[reverse])
    return agreed.only(agreed.allowed)


def _signs(wiring: Any, names: Sequence[str]) -> tuple[Integers, Floats]:
    """Each edge as target * size + source, and its sign: positive, negative, or NaN if unknown."""
    if isinstance(wiring, Network):
        # A node that keeps its value on a tie acts as if it had a weak positive self-loop.
        keeps = wiring.tie == "keep" and may_tie(wiring)
        loops = {(name, name): 1 for name in wiring.names if keeps}
        wiring = loops | {(a, b): sign or "unknown" for a, b, sign in wiring.regulations()}
    if isinstance(wiring, Mapping):
        edges = [(*e, sign) if isinstance(e, tuple) else (e, sign) for e, sign in wiring.items()]
        return _from_edges(edges, names)
    if hasattr(wiring, "columns"):
        wiring = _frame_edges(wiring)
    elif isinstance(wiring, Iterator) or getattr(wiring, "dtype", None) == np.dtype(object):
        wiring = list(map(tuple, wiring))
    if _lists_edges(wiring):
        return _from_edges([(*e, None) if len(e) == 2 else tuple(e) for e in wiring], names)
    return _from_matrix(wiring if hasattr(wiring, "tocoo") else np.asarray(wiring), len(names))


def _frame_edges(frame: Any) -> list[tuple[Any, ...]]:
    """The rows of an edge list. Of a weight only the sign counts, and 0 means no edge."""
    if set(frame.columns) == {"source", "target", "weight"}:
        frame = frame[frame["weight"] != 0]
        frame = frame.assign(sign=np.sign(frame["weight"])).drop(columns="weight")
    if set(frame.columns) - {"sign"} != {"source", "target"}:
        raise ValueError(
            "As the wiring, a DataFrame has the columns source and target, and perhaps sign or "
            "weight. A matrix with labels does not say which axis is the source: pass "
            "`.to_numpy()`, with row = target."
        )
    columns = frame.reindex(columns=["source", "target", "sign"])
    return [(str(source), str(target), sign) for source, target, sign in columns.to_numpy(object)]


def _from_matrix(matrix: Any, size: int) -> tuple[Integers, Floats]:
    if matrix.shape != (size, size) or matrix.dtype.kind not in "biuf":
        raise ValueError(
            f"The wiring of {size} nodes is a square matrix of signs with row = target, "
            "{(source, target): sign}, a list of (source, target, sign) by name, or a Network. "
            f"Got {matrix.dtype} of shape {matrix.shape}. `tn.formats.read_wiring` reads a file."
        )
    if isinstance(matrix, np.ndarray):
        cells = np.flatnonzero(matrix != 0)
        values = matrix.flat[cells]
    else:
        entries = matrix.tocsr(copy=True)
        entries.sum_duplicates()
        entries.eliminate_zeros()
        entries = entries.tocoo()
        cells, values = entries.row.astype(np.int64) * size + entries.col, entries.data
    return cells, np.full(len(cells), np.nan) if matrix.dtype == bool else values.astype(np.float64)


def _lists_edges(wiring: Any) -> bool:
    """Whether this is a list of edges, which start with names, and not a matrix."""
    return isinstance(wiring, list | tuple | set) and all(
        isinstance(edge, list | tuple) and edge and isinstance(edge[0], str) for edge in wiring
    )


def _from_edges(edges: list[tuple[Any, ...]], names: Sequence[str]) -> tuple[Integers, Floats]:
    signs: dict[int, float] = {}
    nodes = Names(names)
    for edge in edges:
        if len(edge) != 3 or not (edge[2] in _SIGNS or edge[2] != edge[2]):
            raise ValueError(
                f"An edge has a source, a target and the sign 1, -1 or 'unknown'. Got {edge!r}."
            )
        source, target, sign = edge
        try:
            cell = nodes.index(target) * len(names) + nodes.index(source)
        except ValueError as error:
            unnamed = names == default_names(len(names)).names
            advice = (
                "The states name no nodes: give them a header, or `names=`."
                if unnamed
                else "If it was not measured, remove its edges or give it missing values."
            )
            raise ValueError(
                f"The wiring's edge {source} -> {target} does not fit the states. {error} {advice}"
            ) from None
        value = _SIGNS.get(sign, np.nan)
        if (known := signs.setdefault(cell, value)) is not value and known != value:
            raise ValueError(
                f"The wiring lists the edge {source} -> {target} with different signs. To allow "
                "both, list it once with the sign 'unknown'."
            )
    return np.fromiter(signs, np.int64), np.fromiter(signs.values(), np.float64)
