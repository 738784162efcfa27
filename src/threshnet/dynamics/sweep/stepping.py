"""Stepping a state that is held in one word, a bit for each free neuron.

The word is cut into digits. Each digit picks from a table a vector of 16-bit lanes: its share of
every neuron's shortfall, which is negative if the neuron turns on. The sign bits of the vectors'
sum are the next state. Rows too wide for 16 bits are rounded, and the rare lane that ends within
the rounding error of zero is redone exactly.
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
from threshnet.runtime.arrays import Integers
from threshnet.runtime.intrinsics import rarely
from threshnet.runtime.jit import inlined, kernel, signed


class Machine(NamedTuple):
    """What a step needs. Bit b turns on if `weights[b]`, summed over set bits, > `levels[b]`."""

    tables: NDArray[np.int16]  # row 0: where doubt begins; then TABLE_ROWS for each digit
    offsets: tuple[int, ...]  # each digit's lowest bit; kernels are compiled for their number
    rounded: bool
    weights: Integers
    levels: Integers
    passes: Integers  # the bits of each block of the schedule
    mirror: int  # all bits if a state and its negation are to count as one, or else 0


@inlined
def tag_shift(machine: Machine) -> int:
    """The lowest bit of a word that is free to hold something other than the state."""
    return len(machine.offsets) * machine.offsets[1]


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
def _turn_on(machine: Machine, word: int, low: Any, high: Any) -> int:
    on = negative_lanes(low, high)
    if machine.rounded:
        doubtful = doubtful_lanes(low, high, machine.tables)
        if rarely(doubtful != 0):
            return _corrected(machine.weights, machine.levels, word, on, doubtful)
    return int(on)


@inlined
def _update(machine: Machine, word: int, block: int) -> int:
    """Update the bits of one block, and leave all others, such as a walker's tag, alone."""
    low = low_share(machine.tables, machine.offsets, word)
    high = high_share(machine.tables, machine.offsets, word)
    return word ^ (word ^ _turn_on(machine, word, low, high)) & block


@inlined
def folded(machine: Machine, word: int) -> int:
    """Of a state and its negation, the one that stands for both."""
    return word ^ machine.mirror if word & (machine.mirror + 1) >> 1 else word


@inlined
def step(machine: Machine, word: int) -> int:
    """One whole pass of the schedule."""
    for block in machine.passes:
        word = _update(machine, word, block)
    return word


@kernel(_nrt=False)
def step_all(machine: Machine, words: Integers, count: int, first_pass: int) -> None:
    """Step the first `count` words in place. Their steps overlap, unlike those of one word."""
    for number in range(first_pass, len(machine.passes)):
        block = machine.passes[number]
        for k in range(count):
            words[k] = _update(machine, words[k], block)


@kernel(_nrt=False)
def step_range(machine: Machine, first: int, count: int, words: Integers) -> None:
    """Step `count` words from `first` on, a power of two of them, into `words`."""
    run, block = min(count, 1 << machine.offsets[1]), machine.passes[0]
    for start in range(0, count, run):
        high, part = high_share(machine.tables, machine.offsets, first + start), words[start:]
        for k in range(run):
            part[k] = _turn_on(
                machine, first + start + k, row(machine.tables, machine.offsets, k), high
            )
    for k in range(count if len(machine.passes) > 1 else 0):
        words[k] = words[k] & block | first + k & ~block
    step_all(machine, words, count, signed(1))
