"""Stepping a state that is held in one word, a bit for each free node.

The word is cut into digits of up to 8 bits. Each digit picks a row from a table: a vector with one
16-bit lane for each node. The rows add up to each node's threshold minus its input, which is
negative if the node turns on. So the sign bits of the sum are the next state. Weights that are too
large for 16 bits are rounded, and the rare lane that ends within the rounding error of zero is
computed again exactly.

Nodes whose rules need gates come out as off, and `rules.apply_rules` then sets their bits. Numba
drops a branch on `rules is None` only if `rules` is an argument, which is why some helpers take it
separately. A network without gates therefore compiles none of that code.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from threshnet.dynamics.sweep.lanes import (
    doubtful_lanes,
    high_share,
    low_share,
    negative_lanes,
    row,
)
from threshnet.dynamics.sweep.rules import BATCH, RuleTables, apply_rules
from threshnet.runtime.arrays import Integers
from threshnet.runtime.intrinsics import rarely
from threshnet.runtime.jit import inlined, kernel, signed


class StepTables(NamedTuple):
    """What a step needs. Bit b turns on if `weights[b]`, summed over set bits, > `levels[b]`."""

    rows: NDArray[np.int16]  # row 0 has the rounding errors; then TABLE_ROWS for each digit
    offsets: tuple[int, ...]  # each digit's lowest bit; kernels are compiled for their number
    rounded: bool
    weights: Integers
    levels: Integers
    passes: Integers  # the bits of each block of the schedule
    mirror: int  # all bits if a state and its mirror image are to count as one, or else 0
    rules: RuleTables | None

    def for_thread(self) -> "StepTables":
        """Tables that one thread can use while other threads use theirs."""
        return self if self.rules is None else self._replace(rules=self.rules.copy())


@inlined
def tag_shift(tables: StepTables) -> int:
    """The lowest bit of a word that is free to hold something other than the state."""
    return len(tables.offsets) * tables.offsets[1]


@kernel(_nrt=False)
def _corrected(weights: Integers, levels: Integers, word: int, on: int, doubtful: int) -> int:
    while doubtful:
        lane, total = trailing_zeros(doubtful), 0
        for bit in range(len(levels)):
            total += weights[lane, bit] & -(word >> bit & 1)
        on ^= (total <= levels[lane]) << lane  # a lane in doubt is negative, so it was on
        doubtful &= doubtful - 1
    return on


@inlined
def _turn_on(tables: StepTables, word: int, low: Any, high: Any) -> int:
    on = negative_lanes(low, high)
    if tables.rounded:
        doubtful = doubtful_lanes(low, high, tables.rows)
        if rarely(doubtful != 0):
            return _corrected(tables.weights, tables.levels, word, on, doubtful)
    return int(on)


@inlined
def _update(tables: StepTables, word: int, block: int) -> int:
    """Update the bits of one block, and leave all others, such as a run's tag, alone."""
    low = low_share(tables.rows, tables.offsets, word)
    high = high_share(tables.rows, tables.offsets, word)
    return word ^ (word ^ _turn_on(tables, word, low, high)) & block


@inlined
def folded(tables: StepTables, word: int) -> int:
    """Of a state and its mirror image, the one that stands for both."""
    return word ^ tables.mirror if word & (tables.mirror + 1) >> 1 else word


@inlined
def step(tables: StepTables, word: int) -> int:
    """One whole pass of the schedule."""
    for block in tables.passes:
        word = _with_rules(tables.rules, block, word, _update(tables, word, block))
    return word


@inlined
def _with_rules(rules: RuleTables | None, block: int, before: int, after: int) -> int:
    if rules is None:
        return after
    rules.before[0], rules.before[1] = before, after
    apply_rules(rules, block, rules.before[1:2], np.bool_(False))
    return int(rules.before[1])


@kernel(_nrt=False)
def step_all(tables: StepTables, words: Integers, count: int, first_pass: int) -> None:
    """Step the first `count` words in place. Their steps overlap, unlike those of one word."""
    for number in range(first_pass, len(tables.passes)):
        _update_all(tables, tables.rules, words, count, tables.passes[number])


@inlined
def _update_all(
    tables: StepTables, rules: RuleTables | None, words: Integers, count: int, block: int
) -> None:
    if rules is None:
        for k in range(count):
            words[k] = _update(tables, words[k], block)
        return
    for start in range(0, count, BATCH):
        part = words[start : min(start + BATCH, count)]
        for k in range(len(part)):
            rules.before[k], part[k] = part[k], _update(tables, part[k], block)
        apply_rules(rules, block, part, np.bool_(False))


@kernel(_nrt=False)
def step_range(tables: StepTables, first: int, count: int, words: Integers) -> None:
    """Step the words from `first` on into `words`. Their `count` is a power of 2 up to `BATCH`."""
    stretch, block = min(count, 1 << tables.offsets[1]), tables.passes[0]
    for start in range(0, count, stretch):
        high, part = high_share(tables.rows, tables.offsets, first + start), words[start:]
        for k in range(stretch):
            part[k] = _turn_on(tables, first + start + k, row(tables.rows, tables.offsets, k), high)
    _apply_rules_to_range(tables.rules, block, first, words[:count])
    for k in range(count if len(tables.passes) > 1 else 0):
        words[k] = words[k] & block | first + k & ~block
    step_all(tables, words, count, signed(1))


@inlined
def _apply_rules_to_range(
    rules: RuleTables | None, block: int, first: int, after: Integers
) -> None:
    if rules is not None:
        for k in range(len(after)):
            rules.before[k] = first + k
        apply_rules(rules, block, after, np.bool_(True))
