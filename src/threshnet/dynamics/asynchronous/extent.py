"""The subcube, the size and the states of a complex attractor, from any one of its states."""

import contextlib
import functools
import math
from typing import NamedTuple

import numpy as np

from threshnet.dynamics.asynchronous.bit_sets import Closure, StateSpace
from threshnet.dynamics.asynchronous.products import combinations
from threshnet.dynamics.asynchronous.reachable import Reachable
from threshnet.dynamics.asynchronous.rules import Rules, Values, evaluate
from threshnet.dynamics.asynchronous.subcubes import hulls
from threshnet.dynamics.asynchronous.walks import walked
from threshnet.dynamics.asynchronous.wiring import parts_of
from threshnet.errors import TooLarge
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.jit import kernel

MOST_LISTED = 1 << 24
"""An attractor of up to so many states is always counted, if memory allows."""

_SMALL = 20  # nodes whose states are marked at once
_MARKED_PER_LISTED = 10  # in the time that one state is listed, 2 to this power are marked
_QUICKLY_LISTED = 1 << 13  # states
_NEVER = Deadline(None)


class _Part(NamedTuple):
    """What is known of the attractor of some nodes that read no others."""

    size: int
    subcube: Values
    least: Values


class Extent:
    """The attractor that a state is known to lie in. Everything is computed when asked for.

    A node that varies and is read by no other takes both values in every state of the others, so
    it doubles the size. What is left without such nodes falls into parts, whose sizes multiply.

    Attributes
    ----------
    hull
        The smallest trap space that holds the attractor.
    nodes
        The free nodes of the hull.
    rules
        The rules of those nodes within the hull.
    """

    def __init__(self, rules: Rules, member: Values, deadline: Deadline = _NEVER) -> None:
        self._deadline = deadline
        self.hull = hulls(rules, member)
        self.nodes = (self.hull == FREE).nonzero()[0]
        self.rules = rules.restricted(self.hull, self.nodes)
        self._start = member[self.nodes]
        self._measured: dict[int, _Part | None] = {}

    @functools.cached_property
    def subcube(self) -> Values | None:
        """The smallest subcube that holds the attractor, or None if that cannot be proved."""
        subcube = self.hull.copy()
        for number, nodes in enumerate(() if self._moving.all() else self._parts):
            if not self._moving[nodes].all():
                if (part := self._measure(number)) is None:
                    return None
                subcube[self.nodes[nodes]] = part.subcube
        return subcube

    @functools.cached_property
    def size(self) -> int | None:
        """The number of states, or None if they cannot be counted."""
        size = 1 << self.rules.size - sum(map(len, self._parts))
        for number in range(len(self._parts)):
            if (part := self._measure(number)) is None:
                return None
            size *= part.size
        return size

    def least_if_quick(self) -> Values | None:
        """The least state as text, or None if it might take more than a moment to find."""
        if any(len(nodes) > _SMALL for nodes in self._parts):
            return None
        least = self.hull.copy()
        least[self.nodes] = 0
        for number, nodes in enumerate(self._parts):
            if (part := self._measure(number)) is None:
                return None
            least[self.nodes[nodes]] = part.least
        return least

    def states(self) -> Values:
        """All states of `nodes`, in no particular order. Check first that `size` is small."""
        parts, choices = list(self._parts), []
        for nodes in parts:
            reached = self._reached(nodes)
            if reached is None:
                raise TooLarge("The attractor has too many states to list.")
            choices.append(reached.states())
        for node in np.setdiff1d(np.arange(self.rules.size), np.concatenate([[], *parts])):
            parts.append(np.array([node]))
            choices.append(np.array([[0], [1]], np.int8))
        return combinations(self._start, parts, choices, math.prod(map(len, choices)))

    @functools.cached_property
    def _moving(self) -> Bits:
        """The nodes that were seen to move."""
        size = self.rules.size
        moving, state = np.zeros(size, np.bool_), self._start[None]
        for moves in (16 * size,) if size <= _SMALL else (16 * size, 256 * size, 4096 * size):
            if not moving.all():
                state, moved = walked(self.rules, state, moves)
                moving |= moved[0]
        return moving

    @functools.cached_property
    def _parts(self) -> list[Integers]:
        # In descending order, so that a part's state with the least number is its least as text.
        parts = parts_of(self.rules, self._moving, self_loops=True)
        return [-np.sort(-nodes) for nodes in parts]

    def _measure(self, number: int) -> _Part | None:
        if number not in self._measured:
            reached = self._reached(self._parts[number])
            self._measured[number] = (
                None
                if reached is None
                else _Part(reached.count, reached.subcube(), reached.first())
            )
        return self._measured[number]

    def _reached(self, nodes: Integers) -> Closure | Reachable | None:
        """The states of one part, by whichever method is quicker, or None if they are too many."""
        rules, start = self.rules.restricted(self.rules.whole_space(), nodes), self._start[nodes]
        for most in (1 << 10, 1 << 13, 1 << 16, 1 << 20, MOST_LISTED):
            if rules.size <= _SMALL or rules.size - _MARKED_PER_LISTED < most.bit_length():
                with contextlib.suppress(TooLarge):
                    space = StateSpace(rules, self._deadline)
                    marked = Closure(space, forward=True)
                    marked.add(space.numbers(start[None]))
                    marked.close()
                    return marked
            if most > _QUICKLY_LISTED and _surely_more(rules, start, most):
                continue
            with contextlib.suppress(TooLarge):
                listed = Reachable(rules, start, most, self._deadline)
                if listed.closed:
                    return listed
        return None


def _surely_more(rules: Rules, member: Values, most: int) -> bool:
    """Whether a quick look shows that a state's attractor has more than `most` states."""
    values = np.zeros(len(rules.bias), np.int8)
    values[: rules.size] = walked(rules, member[None], 16 * rules.size)[0][0]
    return 1 << int(_independent_moves(rules, values, np.zeros(rules.size, np.bool_))) > most


@kernel(_nrt=False)
def _independent_moves(rules: Rules, values: Values, affected: Bits) -> int:
    """Count some nodes that can move and read no earlier one of them. Any subset can then move."""
    count = 0
    for node in range(len(affected)):
        if not affected[node] and evaluate(rules, node, values) != values[node]:
            count += 1
            for entry in range(rules.reader_starts[node], rules.reader_starts[node + 1]):
                affected[rules.owners[rules.readers[entry]]] = True
    return count
