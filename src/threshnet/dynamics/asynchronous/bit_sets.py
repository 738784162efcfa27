"""Sets of states with one bit for each state, and their closure under asynchronous moves."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.asynchronous.blocks import (
    INNER_NODES,
    equal,
    intersection,
    load,
    store,
    symmetric_difference,
    union,
    with_predecessors,
    with_successors,
)
from threshnet.dynamics.asynchronous.move_tables import (
    ALL_STATES,
    NO_STATES,
    MoveTables,
    empty_blocks,
    mask_at,
    move_tables,
)
from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.errors import TooLarge
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.bits import from_numbers, from_words, to_words
from threshnet.runtime.clock import Deadline
from threshnet.runtime.jit import kernel
from threshnet.runtime.memory import require_memory

MOST_NODES = 34

_BLOCKS_A_TURN = 1 << 17
_WORDS_A_TURN = 1 << 22
# What is pending for a block: a neighbour has grown, or states were added from outside.
_NEIGHBOUR_GREW, _ADDED = 1, 2


class StateSpace:
    """All states of some rules. State number s has node k on if s has bit k.

    `sets` is how many sets will be kept at once. If they do not fit, `TooLarge` is raised. Long
    operations raise `Undecided` at the deadline.
    """

    def __init__(self, rules: Rules, deadline: Deadline, sets: int = 1) -> None:
        if rules.size > MOST_NODES:
            raise TooLarge(f"Sets of states reach {MOST_NODES} free nodes, not {rules.size:,}.")
        require_memory(sets << max(rules.size - 3, 0), f"Marking the states of {rules.size} nodes")
        self.size, self.deadline = rules.size, deadline
        self.blocks = 1 << max(rules.size - INNER_NODES, 0)
        self.tables = move_tables(rules, deadline)

    def states(self, numbers: Integers) -> Values:
        """The states that have these numbers."""
        return from_numbers(numbers, self.size).view(np.int8)

    def numbers(self, states: Values) -> Integers:
        """The number of each state."""
        return to_words(states.view(np.bool_))[:, 0].view(np.int64)


class Closure:
    """A set that grows by all that its states reach, or if not `forward`, by all that reach them.

    Add states, and then call `close`. That can be repeated. `words` has bit s % 64 of word s // 64
    for state s.
    """

    def __init__(self, space: StateSpace, *, forward: bool) -> None:
        self._space, self._forward = space, forward
        self.words = empty_blocks(space.blocks)
        self._pending = np.zeros(space.blocks, np.uint8)
        self._full_blocks = 0

    def add(self, numbers: Integers) -> None:
        """Add states by their numbers."""
        np.bitwise_or.at(self.words.view(np.int64), numbers >> 6, 1 << (numbers & 63))
        self._pending[numbers >> INNER_NODES] = _ADDED

    def add_all_but(self, other: "Closure") -> None:
        """Add every state that is not in another set."""
        self.words |= ~other.words
        self._pending[:] = _ADDED
        self._drop_padding()

    def add_fixed_points(self) -> None:
        """Add every fixed point."""
        space = self._space
        for start in range(0, space.blocks, _BLOCKS_A_TURN):
            space.deadline.check()
            stop = min(start + _BLOCKS_A_TURN, space.blocks)
            _add_fixed_points(space.tables, self.words, self._pending, start, stop)
        self._drop_padding()

    def close(self, report: Callable[[int, int], object] | None = None) -> None:
        """Grow the set until no move adds to it. `report` hears how many blocks are full."""
        space, position = self._space, 0
        while position >= 0:
            space.deadline.check()
            position, filled = _close(
                space.tables, self.words, self._pending, self._forward, position
            )
            self._full_blocks += filled
            if report and position >= 0:
                report(self._full_blocks, space.blocks)

    @property
    def count(self) -> int:
        """How many states the set has."""
        return sum(int(np.bitwise_count(words).sum()) for _, words in self._pieces())

    def holds(self, numbers: Integers) -> Bits:
        """For each of these numbers, whether its state is in the set."""
        found: Bits = self.words.view(np.int64)[numbers >> 6] >> (numbers & 63) & 1 == 1
        return found

    def numbers(self, most: int | None = None) -> Integers:
        """The numbers of the states in ascending order, or of the first `most` of them."""
        found: list[Integers] = []
        for start, words in self._pieces():
            places = words.nonzero()[0][:most]
            rows, bits = from_words(words[places, None], 64).nonzero()
            found.append((start + places[rows]) * 64 + bits)
            if most is not None and sum(map(len, found)) >= most:
                break
        return np.concatenate(found)[:most]

    def states(self) -> Values:
        """The states, in the order of their numbers."""
        return self._space.states(self.numbers())

    def first(self) -> Values:
        """The state with the least number."""
        first: Values = self._space.states(self.numbers(1))[0]
        return first

    def first_missing(self, start: int = 0) -> int | None:
        """The least number of a state that is not in the set. All below `start` must be in it."""
        for offset, words in self._pieces(start >> 6):
            place = int((words != ~np.uint64(0)).argmax())
            if gaps := int(~words[place]):
                number = (offset + place) * 64 + (gaps & -gaps).bit_length() - 1
                return number if number < 1 << self._space.size else None
        return None

    def subcube(self) -> Values:
        """The smallest subcube that holds the set, which must not be empty."""
        some, every, within_words = 0, -1, np.zeros(1, np.uint64)
        for start, words in self._pieces():
            places = start + words.nonzero()[0]
            some |= int(np.bitwise_or.reduce(places))
            every &= int(np.bitwise_and.reduce(places))
            within_words |= np.bitwise_or.reduce(words)
        bits = from_words(within_words, 64).nonzero()[0]
        numbers = some << 6 | np.bitwise_or.reduce(bits), every << 6 | np.bitwise_and.reduce(bits)
        ever_on, always_on = self._space.states(np.array(numbers))
        return np.where(ever_on == always_on, ever_on, FREE).astype(np.int8)

    def __le__(self, other: "Closure") -> bool:
        return not any(
            (words & ~other.words[start : start + len(words)]).any()
            for start, words in self._pieces()
        )

    def _drop_padding(self) -> None:
        if self._space.size < INNER_NODES:
            self.words &= to_words(np.arange(1 << INNER_NODES) < 1 << self._space.size)

    def _pieces(self, first: int = 0) -> Iterator[tuple[int, Words]]:
        for start in range(first, len(self.words), _WORDS_A_TURN):
            self._space.deadline.check()
            yield start, self.words[start : start + _WORDS_A_TURN]


@kernel(_nrt=False)
def _add_fixed_points(
    tables: MoveTables, words: Words, pending: NDArray[np.uint8], start: int, stop: int
) -> None:
    masks = tables.masks
    for number in range(start, stop):
        low = tables.low_levels[number & (1 << tables.low_bits) - 1]
        high = tables.high_levels[number >> tables.low_bits]
        unstable, everything = load(masks, NO_STATES), load(masks, ALL_STATES)
        for node in range(len(low) - 1, -1, -1):
            mask = load(masks, mask_at(tables, node, low[node] + high[node]))
            is_on = load(masks, number << INNER_NODES >> node & 1)
            unstable = union(unstable, symmetric_difference(mask, is_on))
            if equal(unstable, everything):
                break
        else:
            store(
                words,
                number,
                union(load(words, number), symmetric_difference(unstable, everything)),
            )
            pending[number] = _ADDED


@kernel
def _close(
    tables: MoveTables, words: Words, pending: NDArray[np.uint8], forward: bool, position: int
) -> tuple[int, int]:
    """Sweep up and down over the pending blocks for one turn, from `position` on.

    Return the position to go on from, or -1 if none is pending, and how many blocks were filled.
    """
    masks, count, size = tables.masks, len(pending), len(tables.highest)
    everything, inner_masks = load(masks, ALL_STATES), np.empty(INNER_NODES, np.int64)
    work = filled = idle = 0
    while idle < 2 * count:  # any run of that length passes every block
        if work >= 64 * _BLOCKS_A_TURN and not idle:
            return position, filled
        number = position if position < count else 2 * count - 1 - position
        position = position + 1 & 2 * count - 1
        reason = pending[np.uint64(number)]
        if not reason:
            idle += 1
            continue
        pending[np.uint64(number)], work, idle = 0, work + idle + 64, 0
        before = states = load(words, number)
        if not equal(states, everything):
            low = tables.low_levels[number & (1 << tables.low_bits) - 1]
            high = tables.high_levels[number >> tables.low_bits]
            for bit in range(size - INNER_NODES):
                neighbour = load(words, number ^ 1 << bit)
                if equal(union(states, neighbour), states):
                    continue
                node, is_on = np.uint64(INNER_NODES + bit), number >> bit & 1
                level = low[node] + high[node]
                if forward:  # the move starts in the neighbour, where the node has the other value
                    level, is_on = level + (1 - 2 * is_on) * tables.own_weights[node], 1 - is_on
                rule = load(masks, mask_at(tables, INNER_NODES + bit, level))
                unstable = symmetric_difference(rule, load(masks, is_on))
                states = union(states, intersection(neighbour, unstable))
            if equal(states, before) and not reason & _ADDED:
                continue
            for inner in range(0 if equal(states, everything) else INNER_NODES):
                inner_masks[inner] = mask_at(tables, inner, low[inner] + high[inner])
            while not equal(states, everything):
                before = states
                if forward:
                    states = with_successors(states, masks, inner_masks)
                else:
                    states = with_predecessors(states, masks, inner_masks)
                if equal(states, before):
                    break
            store(words, number, states)
            filled += equal(states, everything)
        elif not reason & _ADDED:
            continue
        for bit in range(size - INNER_NODES):
            pending[np.uint64(number ^ 1 << bit)] |= _NEIGHBOUR_GREW
    return -1, filled
