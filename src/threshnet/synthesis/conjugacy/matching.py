"""Search for a mapping between two graphs, by singling out literals and refining the colours.

This is the method of McKay (1981). A symmetry of the second network shows that one choice must fail
as an earlier one did, so rings, copies and complete graphs do not make the search explode.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from threshnet.errors import TooLarge
from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.components import linked
from threshnet.synthesis.conjugacy.graphs import Graph, mixed

_WRONG_MAPPINGS = 4  # that a brief search may try


class Side(NamedTuple):
    """A graph, and the exact test of a mapping from its network to the second network."""

    graph: Graph
    holds: Callable[[Integers], bool]


class Matcher:
    """Finds mappings onto one network. A `brief` search raises `TooLarge` when it gets long."""

    def __init__(self, second: Side, deadline: Deadline, *, brief: bool) -> None:
        self._second, self._deadline = second, deadline
        self._choices_left = 10 * second.graph.literals + 100 if brief else np.inf
        self._wrong_left = _WRONG_MAPPINGS if brief else np.inf
        self._symmetries: list[Integers] = []
        self._random = np.random.default_rng(0)

    def find(self, first: Side) -> Integers | None:
        """A mapping that holds, or None if no isomorphism of the graphs is one."""
        sides = first, self._second
        own, other = (side.graph.refined(side.graph.colours, self._deadline) for side in sides)
        return self._search(first, own, other)

    def _search(self, first: Side, own: Words, other: Words) -> Integers | None:
        """A mapping that holds, among those that keep these colours."""
        stack = [iter([(own, other)])]
        while stack:
            if (pair := next(stack[-1], None)) is None:
                stack.pop()
            elif _census(pair[0]) == _census(pair[1]):
                mapping = self._likely_isomorphism(first.graph, *pair)
                if mapping is not None and first.holds(mapping):
                    return mapping
                self._wrong_left -= mapping is not None
                stack.append(self._choices(first.graph, *pair))
            if min(self._wrong_left, self._choices_left) < 0:
                raise TooLarge("These profiles leave too many mappings for a brief search.")
        return None

    def _likely_isomorphism(self, graph: Graph, own: Words, other: Words) -> Integers | None:
        """Pair the nodes of each colour in their order, and see if that keeps all edges."""
        count, ordered = graph.literals, []
        for colours in own[:count], other[:count]:
            lesser = np.arange(0, count, 2) + (colours[1::2] < colours[::2])
            lesser = lesser[np.argsort(colours[lesser], kind="stable")]
            ordered.append(np.append(lesser, lesser ^ 1))
        mapping, own, other = np.empty(count, np.int64), own.copy(), other.copy()
        mapping[ordered[0]] = ordered[1]
        own[:count] += mixed(mapping)
        other[:count] += mixed(np.arange(count))
        own, other = (
            graph.refined(own, self._deadline),
            self._second.graph.refined(other, self._deadline),
        )
        return mapping if _census(own) == _census(other) else None

    def _choices(self, graph: Graph, own: Words, other: Words) -> Iterator[tuple[Words, Words]]:
        """The colours after one literal is sent to each possible image, in turn.

        The search asks for another choice only if the last one has failed.
        """
        count = graph.literals
        colours, sizes = np.unique(own[:count], return_counts=True)
        if sizes.max() == 1:
            return
        colour = colours[np.where(sizes > 1, sizes, count + 1).argmin()]
        chosen = self._singled_out(graph, own, int((own == colour).argmax()))
        images = self._random.permutation(np.flatnonzero(other[:count] == colour))
        orbits, known, tried = np.arange(count), 0, []
        failed: dict[bytes, list[Words]] = {}
        while len(images):
            after = self._singled_out(self._second.graph, other, int(images[0]))
            tried.append(images[0])
            alike = failed.setdefault(_census(after), [])
            for earlier in alike:
                if (symmetry := self._search(self._second, earlier, after)) is not None:
                    self._symmetries.append(symmetry)
                    break
            else:
                yield chosen, after
                alike.append(after)
            new = np.array(self._symmetries[known:], np.int64).reshape(-1, count)
            if len(new := new[(other[new] == other[:count]).all(axis=1)]):
                orbits = linked(count, np.tile(orbits, len(new)), orbits[new])[orbits]
            known = len(self._symmetries)
            images = images[np.isin(orbits[images], orbits[tried], invert=True)]

    def _singled_out(self, graph: Graph, colours: Words, literal: int) -> Words:
        self._choices_left -= 1
        marked = colours + (np.arange(len(colours)) == literal).astype(np.uint64)
        return graph.refined(marked, self._deadline)


def _census(colours: Words) -> bytes:
    """The colours, whichever vertices have them."""
    return np.sort(colours).tobytes()
