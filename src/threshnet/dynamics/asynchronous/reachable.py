"""The states that one state reaches, in a hash table. This suits few states of many nodes."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.asynchronous.walks import Run, all_nodes, flip, place
from threshnet.dynamics.simulation.words import ONE, mix
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Bits, Words
from threshnet.runtime.bits import from_words, to_words
from threshnet.runtime.clock import Deadline
from threshnet.runtime.intrinsics import prefetch
from threshnet.runtime.jit import inlined, kernel, signed
from threshnet.runtime.memory import require_memory

_WORK_A_TURN = 1 << 21


class Reachable:
    """A breadth-first search from one state, which gives up once it has over `most` states.

    Attributes
    ----------
    closed
        Whether it has every state that the start reaches.
    has_fixed_point
        Whether it ended early, because it reached a fixed point.
    count
        How many states it has.
    """

    def __init__(self, rules: Rules, start: Values, most: int, deadline: Deadline) -> None:
        self._rules, self._start = rules, to_words(start.view(np.bool_))
        width, slots = len(self._start), 1 << (3 * (most + rules.size) // 2).bit_length()
        require_memory(8 * width * (slots + most), f"Listing {most:,} states")
        # States are kept as their difference from the start. Zero is then free to mean "empty".
        self._table = np.zeros((slots, width), np.uint64)
        self._queue = np.zeros((most + rules.size + 1, width), np.uint64)
        run, nodes, done, self.count = Run.of(rules), all_nodes(rules), 0, 1
        place(rules, run, self._start)
        while 0 <= done < self.count <= most:
            deadline.check()
            done, self.count = _expand(
                rules, run, nodes, self._start, self._table, self._queue, done, self.count, most
            )
        self.closed, self.has_fixed_point = done == self.count, done < 0

    def states(self) -> Values:
        """The states, in the order in which they were found."""
        return from_words(self._queue[: self.count] ^ self._start, self._rules.size).view(np.int8)

    def first(self) -> Values:
        """The least state as a number, in which node k has bit k."""
        words = self._queue[: self.count] ^ self._start
        for column in reversed(range(words.shape[1])):
            words = words[words[:, column] == words[:, column].min()]
        return from_words(words[0], self._rules.size).view(np.int8)

    def subcube(self) -> Values:
        """The smallest subcube that holds the states."""
        changes = np.bitwise_or.reduce(self._queue[: self.count])
        start, varying = from_words(np.array((self._start, changes)), self._rules.size)
        return np.where(varying, FREE, start).astype(np.int8)

    def holds(self, states: Values) -> Bits:
        """For each of the given states, whether it was found."""
        changes = to_words(states.view(np.bool_)) ^ self._start
        found = np.empty(len(states), np.bool_)
        _look_up(self._table, changes, found)
        return found


@inlined
def _home(table: Words, state: Words) -> int:
    code = np.uint64(0)
    for word in state:
        code = mix(code ^ word)
    return int(np.int64(code & np.uint64(len(table) - 1)))


@inlined
def _find(table: Words, state: Words) -> tuple[int, bool]:
    """The slot that has a state or is free for it, and whether it has it. Zero is always there."""
    slot = _home(table, state)
    while True:
        used = different = np.uint64(0)
        for word in range(len(state)):
            used |= table[slot, word]
            different |= table[slot, word] ^ state[word]
        if not different or not used:
            return slot, not different
        slot = slot + 1 & len(table) - 1


@kernel(_nrt=False)
def _look_up(table: Words, states: Words, found: Bits) -> None:
    for number in range(len(states)):
        found[number] = _find(table, states[number])[1]


@kernel(_nrt=False)
def _expand(
    rules: Rules,
    run: Run,
    nodes: Words,
    start: Words,
    table: Words,
    queue: Words,
    done: int,
    count: int,
    most: int,
) -> tuple[int, int]:
    """Add the successors of the states from `done` on, for one turn.

    Return how many are done, or -1 at a fixed point, and how many there are.
    """
    width, stop = len(nodes), done + 1 + _WORK_A_TURN // len(rules.bias)
    while done < min(count, stop) and count <= most:
        for word in range(width):  # neighbours in the queue differ in few nodes
            apart = (run.state[word] ^ start[word] ^ queue[done, word]) & nodes[word]
            while apart:
                flip(rules, run, 64 * word + signed(trailing_zeros(apart)))
                apart &= apart - ONE
        end = count
        for word in range(width):
            unstable = (run.state[word] ^ run.wanted[word]) & nodes[word]
            while unstable:
                for other in range(width):
                    queue[end, other] = queue[done, other]
                queue[end, word] ^= unstable & ~(unstable - ONE)
                prefetch(table, width * _home(table, queue[end]))
                end, unstable = end + 1, unstable & unstable - ONE
        if end == count:
            return -1, count
        for successor in range(count, end):
            slot, known = _find(table, queue[successor])
            if not known:
                for word in range(width):
                    table[slot, word] = queue[count, word] = queue[successor, word]
                count += 1
        done += 1
    return done, count
