"""What the simulation kernels share. They keep states as the words of `runtime.bits`."""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.cpython.unsafe.numbers import trailing_zeros

from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.bits import WORD_BITS
from threshnet.runtime.interpretation import give_meaning
from threshnet.runtime.jit import inlined, intrinsic, kernel

LANES = WORD_BITS
ONE = np.uint64(1)
GAMMA = np.uint64(0x9E3779B97F4A7C15)
"""What SplitMix64 adds to its state for each random number."""

# No kernel here allocates, and counting references to the arrays would cost more than the work.
loop = kernel(_nrt=False)


class BrentState(NamedTuple):
    """What a run that is paused needs in order to go on, besides its state.

    Cycles are found by Brent's method: a run is marked after 0, 1, 3, 7, ... steps, and has gone
    round once when it is back at the mark.
    """

    steps: Integers  # one number
    mark: Words
    least: Words  # the least state since the mark


@inlined
def last_mark(steps: int) -> int:
    """After how many steps a run was last marked."""
    marked = 0
    while 2 * marked + 1 <= steps:
        marked = 2 * marked + 1
    return marked


@inlined
def compare(first: Words, second: Words) -> int:
    """-1, 0 or +1 as the first state comes before the second as text, equals it, or follows."""
    for word in range(len(first)):
        differences = first[word] ^ second[word]
        if differences:
            return 1 if first[word] >> trailing_zeros(differences) & ONE else -1
    return 0


@loop
def mix(word: Any) -> Any:
    """The scrambler of SplitMix64."""
    word = (word ^ word >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ word >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return word ^ word >> np.uint64(31)


@loop
def find_first_equals(states: Words, table: Integers, firsts: Integers) -> None:
    """Note for each row the first that equals it. `table` is a power of two of -1s, with room."""
    for row in range(len(states)):
        digest = np.uint64(0)
        for word in states[row]:
            digest = mix(digest ^ word)
        slot = np.int64(digest) & (len(table) - 1)
        while table[slot] >= 0 and compare(states[table[slot]], states[row]):
            slot = (slot + 1) & (len(table) - 1)
        if table[slot] < 0:
            table[slot] = row
        firsts[row] = table[slot]


@intrinsic
def population(typing: Any, word: Any) -> Any:
    """How many bits are set."""
    return types.int64(types.uint64), lambda _, builder, __, words: builder.ctpop(words[0])


give_meaning(population, lambda word: (word % 2**WORD_BITS).bit_count())
