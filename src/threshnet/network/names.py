"""Nodes by name: checking names, looking them up, and the options that refer to them."""

import collections
import difflib
import functools
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Node: TypeAlias = str | int
"""A node's name or position."""
Switch: TypeAlias = bool | int | str
"""True, 1 or "on"; or False, 0, -1 or "off"."""

_SWITCHES: dict[object, bool] = {1: True, "on": True, 0: False, -1: False, "off": False}


class Names:
    """The names of a network's nodes, in order."""

    def __init__(self, names: Iterable[object]) -> None:
        if isinstance(names, set | frozenset):
            raise ValueError("Names must come in the nodes' order, and a set has none.")
        self.names = tuple(map(str, names))
        self._positions = dict(zip(self.names, range(len(self.names)), strict=True))
        if len(self._positions) < len(self.names):
            repeated, _ = collections.Counter(self.names).most_common(1)[0]
            raise ValueError(f"Every node needs a name of its own, but {repeated!r} is repeated.")

    @classmethod
    def of(cls, names: Iterable[object]) -> "Names":
        """Check names, unless that was done before."""
        return names if isinstance(names, Names) else cls(names)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def index(self, node: Node) -> int:
        """The position of a node."""
        if isinstance(node, str):
            if node not in self._positions:
                raise self._unknown(node)
            return self._positions[node]
        whole = isinstance(node, int | np.integer) and not isinstance(node, bool)
        if whole and 0 <= node < len(self.names):
            return int(node)
        raise ValueError(
            f"A node is a name or a position from 0 to {len(self.names) - 1}, got {node!r}."
        )

    def unambiguous(self, node: Node) -> Node:
        """Return a node, unless it is a position that is also the name of another node."""
        if not isinstance(node, str) and self._positions.get(str(node), node) != node:
            raise ValueError(
                f"{node} may be a position or the node of that name. Give names as text: '{node}'."
            )
        return node

    def indices(self, names: Sequence[str]) -> NDArray[np.int64]:
        """The positions of many names."""
        try:
            return np.fromiter(map(self._positions.__getitem__, names), np.int64, len(names))
        except KeyError as error:
            raise self._unknown(error.args[0]) from None

    def _unknown(self, name: str) -> ValueError:
        return ValueError(f"There is no node {name!r}.{suggestion(name, self.names)}")

    def aligned(self, values: Any) -> Any:
        """List a mapping or labelled Series in the nodes' order, with 0 for those it omits."""
        if not hasattr(values, "items"):
            return values
        ordered = [0] * len(self.names)
        for node, value in values.items():
            ordered[self.index(self.unambiguous(node))] = value
        return np.array(ordered, getattr(values, "dtype", None))

    def switches(self, values: Mapping[Node, Switch]) -> dict[int, bool]:
        """Read `{node: on or off}` as `{position: bool}`, in the nodes' order."""
        if not hasattr(values, "items"):
            raise ValueError(f"Expected a mapping such as {{'A': 'on'}}, got {values!r}.")
        found: dict[int, bool] = {}
        for node, value in values.items():
            known = isinstance(value, str | numbers.Real | np.bool_) and value in _SWITCHES
            if not known:
                raise ValueError(
                    f"Node {node!r} can be on (True, 1, 'on') or off (False, 0, -1, 'off'), "
                    f"got {value!r}."
                )
            if found.setdefault(self.index(node), _SWITCHES[value]) != _SWITCHES[value]:
                raise ValueError(f"Node {node!r} is given as both on and off.")
        return dict(sorted(found.items()))

    def blocks(self, schedule: Iterable[Node | Iterable[Node]]) -> list[list[int]]:
        """Read a schedule as blocks of positions. A lone node is a block of its own."""
        if isinstance(schedule, str) or not isinstance(schedule, Iterable):
            raise ValueError(f"`schedule` must be None or a list of blocks, got {schedule!r}.")
        blocks = [sorted(map(self.index, as_nodes(block))) for block in schedule]
        uses = collections.Counter(position for block in blocks for position in block)
        for position, name in enumerate(self.names):
            if uses[position] != 1:
                raise ValueError(
                    f"A schedule lists every node once, but has {name!r} {uses[position]} times."
                )
        return [block for block in blocks if block]


@functools.lru_cache(maxsize=8)  # ensembles build networks by the hundred thousand
def default_names(size: int) -> Names:
    """The names x0, x1, ..."""
    return Names(f"x{position}" for position in range(size))


def as_nodes(nodes: Node | Iterable[Node]) -> list[Node]:
    """One node or several, as a list."""
    return [nodes] if isinstance(nodes, str) or not isinstance(nodes, Iterable) else list(nodes)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence, with a space before it, that offers the nearest of the known names."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    for nearest in difflib.get_close_matches(name.casefold(), by_folded, n=1, cutoff=0.4):
        return f" Did you mean {by_folded[nearest]!r}?"
    return ""


def listed(names: Sequence[str], most: int = 20) -> str:
    """The first names with commas between them, and how many more there are."""
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)
