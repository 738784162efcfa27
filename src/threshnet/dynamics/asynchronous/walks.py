"""Random asynchronous walks that can be steered. A walk proves that one state reaches another.

A walk's random numbers depend on its start alone, so results do not depend on threads.
"""

import functools
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.simulation.words import ONE, mix, population
from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.bits import from_words, to_words, word_count
from threshnet.runtime.jit import inlined, kernel, signed

_STRIDE = np.uint64(0x9E3779B97F4A7C15)  # SplitMix64's
_MOST_WORK = 1 << 28


class Run(NamedTuple):
    """A state with the fields of all rows. The words have a bit for each row.

    Attributes
    ----------
    state, wanted
        The rows that are on, and the rows whose fields are above 0.
    fields
        Each row's bias plus its input.
    moved
        The nodes that have changed.
    stream
        The state of the random numbers.
    """

    state: Words
    wanted: Words
    fields: Integers
    moved: Words
    stream: Words

    @classmethod
    def of(cls, rules: Rules) -> "Run":
        """Room for one walk at a time."""
        state, wanted, moved = np.zeros((3, word_count(len(rules.bias))), np.uint64)
        return cls(
            state, wanted, np.empty(len(rules.bias), np.int64), moved, np.zeros(1, np.uint64)
        )


def walked(rules: Rules, states: Values, moves: int) -> tuple[Values, Bits]:
    """Where each state is after up to so many random moves, and which nodes moved on the way.

    No node has moved in the rows of the walks that ended in a fixed point.
    """
    words = to_words(states.view(np.bool_))
    moved = np.empty_like(words)
    moves = min(moves, _affordable_moves(rules))
    _walk_each(rules, Run.of(rules), words, moved, all_nodes(rules), moves)
    return from_words(words, rules.size).view(np.int8), from_words(moved, rules.size)


def common_successor(rules: Rules, first: Values, second: Values, rounds: int) -> Values | None:
    """A state that both states reach, or None if steering them together fails for some rounds."""
    pair = to_words(np.array((first, second), np.bool_))
    masks, rounds = np.empty_like(pair), min(rounds, 1 + _affordable_moves(rules) // rules.size)
    if _meet(rules, Run.of(rules), Run.of(rules), pair, masks, all_nodes(rules), rounds):
        return from_words(pair[0], rules.size).view(np.int8)
    return None


def _affordable_moves(rules: Rules) -> int:
    """The most moves for one walk, which is too short to need interrupting."""
    return _MOST_WORK // (16 + len(rules.bias) // 64 + len(rules.sources) // rules.size)


def all_nodes(rules: Rules) -> Words:
    """The words in which the bit of every node is set. Do not write to them."""
    return _ones(rules.size)


@functools.lru_cache
def _ones(size: int) -> Words:
    return to_words(np.ones(size, np.bool_))


@inlined
def draw(run: Run, count: int) -> int:
    """A random number below `count`."""
    run.stream[0] += _STRIDE
    return int(np.int64((mix(run.stream[0]) >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)))


@inlined
def seed(run: Run, state: Words) -> None:
    """Start the random numbers from a state."""
    run.stream[0] = 0
    for word in state:
        run.stream[0] = mix(run.stream[0] ^ word)


@kernel(_nrt=False)
def place(rules: Rules, run: Run, state: Words) -> None:
    """Start the run from a state of the nodes."""
    size, rows = rules.gate_starts[0], len(rules.bias)
    for word in range(len(run.state)):
        run.state[word] = state[word] if word < len(state) else np.uint64(0)
        run.wanted[word] = run.moved[word] = 0
    for position in range(rows):  # the gates first
        row = position + size if position + size < rows else position + size - rows
        field = rules.bias[row]
        for entry in range(np.uint64(rules.starts[row]), np.uint64(rules.starts[row + 1])):
            source = np.uint64(rules.sources[entry])
            on = run.state[source >> np.uint64(6)] >> (source & np.uint64(63)) & ONE
            field += rules.weights[entry] * np.int64(on)
        bit = np.uint64(field > 0) << np.uint64(row & 63)
        run.fields[row] = field
        run.wanted[row >> 6] |= bit
        if row >= size:
            run.state[row >> 6] |= bit


@inlined
def flip(rules: Rules, run: Run, node: int) -> None:
    """Change a node, and then every gate that has to follow."""
    state, wanted, fields = run.state, run.wanted, run.fields
    size, row = np.uint64(rules.gate_starts[0]), np.uint64(node)
    six, last_bit = np.uint64(6), np.uint64(63)
    word = size >> six
    while True:
        state[row >> six] ^= ONE << (row & last_bit)
        sign = 2 * np.int64(state[row >> six] >> (row & last_bit) & ONE) - 1
        first, last = rules.reader_starts[row], rules.reader_starts[row + ONE]
        for entry in range(np.uint64(first), np.uint64(last)):
            reader = np.uint64(rules.readers[entry])
            before = fields[reader]
            fields[reader] = after = before + sign * rules.reader_weights[entry]
            wanted[reader >> six] ^= np.uint64((before > 0) != (after > 0)) << (reader & last_bit)
        if size == np.uint64(len(fields)):
            return
        # A gate is read only by later gates and by nodes, so one pass in order settles them all.
        while True:
            if word == np.uint64(len(state)):
                return
            lagging = state[word] ^ wanted[word]
            if word == size >> six:
                lagging = lagging >> (size & last_bit) << (size & last_bit)
            if lagging:
                row = word << six | np.uint64(trailing_zeros(lagging))
                break
            word += ONE


@kernel(_nrt=False)
def walk(rules: Rules, run: Run, may_rise: Words, may_fall: Words, moves: int) -> int:
    """Make random moves among those that the masks allow. Return how many, at most `moves`."""
    state, wanted, words = run.state, run.wanted, len(may_rise)
    for made in range(moves):
        # The first node that can move from a random place on. No move is left out that way.
        start = draw(run, rules.gate_starts[0])
        word, ahead, node = start >> 6, ~np.uint64(0) << np.uint64(start & 63), -1
        for _ in range(words + 1):
            at = np.uint64(word)
            rising, falling = wanted[at] & ~state[at], state[at] & ~wanted[at]
            movable = (rising & may_rise[at] | falling & may_fall[at]) & ahead
            if movable:
                node = 64 * word + signed(trailing_zeros(movable))
                break
            word, ahead = word + 1 if word + 1 < words else 0, ~np.uint64(0)
        if node < 0:
            return made
        run.moved[np.uint64(word)] |= ONE << np.uint64(node & 63)
        flip(rules, run, node)
    return moves


@kernel(_nrt=False, interpretable=True)
def _walk_each(
    rules: Rules, run: Run, states: Words, moved: Words, nodes: Words, moves: int
) -> None:
    for number in range(len(states)):
        place(rules, run, states[number])
        seed(run, states[number])
        stuck = walk(rules, run, nodes, nodes, moves) < moves
        for word in range(len(nodes)):
            states[number, word] = run.state[word] & nodes[word]
            moved[number, word] = np.uint64(0) if stuck else run.moved[word]


@kernel(_nrt=False, interpretable=True)
def _meet(
    rules: Rules,
    first: Run,
    second: Run,
    pair: Words,
    masks: Words,
    nodes: Words,
    rounds: int,
) -> bool:
    """Steer the two states of `pair` towards each other. If they meet, `pair[0]` is where.

    In each round one run makes random moves, the other follows, and then each comes closer in
    turn. A round that leaves them further apart is mostly taken back, as in simulated annealing.
    """
    size = best = distance = rules.gate_starts[0]
    taken_back = True
    for turn in range(4 * rounds):
        mover, other = (second, first) if (turn + turn // 4) % 2 else (first, second)
        if turn % 4 == 0:
            for side in range(2 if taken_back else 0):
                place(rules, second if side else first, pair[side])
            if not turn:
                seed(first, pair[0])
                seed(second, pair[1])
            walk(rules, mover, nodes, nodes, 1 + draw(mover, 8 if draw(mover, 4) else size))
            continue
        for word in range(len(nodes)):
            masks[0, word] = other.state[word] & nodes[word]
            masks[1, word] = ~other.state[word] & nodes[word]
        walk(rules, mover, masks[0], masks[1], size)
        distance = 0
        for word in range(len(nodes)):
            distance += population((mover.state[word] ^ other.state[word]) & nodes[word])
        if turn % 4 == 3 or not distance:
            taken_back = distance > best and draw(mover, (1 + distance - best) ** 2) > 0
            if not taken_back:
                best = distance
                for word in range(len(nodes)):
                    pair[0, word] = first.state[word] & nodes[word]
                    pair[1, word] = second.state[word] & nodes[word]
            if not distance:
                return True
    return False
