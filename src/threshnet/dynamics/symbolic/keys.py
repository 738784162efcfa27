"""Partial starts as rows of words, and the kernels that split them, key them and merge them.

A row has a key of two words, then the number of starts that it stands for, and then the values of
the variables. The last two take equally many words, lowest first. Variables without a value are 0.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from threshnet.dynamics.simulation.words import ONE, loop, mix
from threshnet.dynamics.symbolic.planes import LANES, WORDS, absorb, copy, transpose
from threshnet.dynamics.symbolic.program import ALWAYS, FIRST_ARGUMENT, NEVER, Program, run
from threshnet.runtime.allocation import empty_table
from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.bits import WORD_BITS, from_words, to_words, word_count
from threshnet.runtime.intrinsics import prefetch
from threshnet.runtime.jit import inlined, signed

KEY_WORDS = 2

_HASHES = 4  # two given descriptions agree in each with a chance of at most 2^-32
_NANOSECONDS_PER_CALL = 3e7
_AHEAD = 16  # rows by which loads from the hash table are started early


def new_rows(values: Bits, size: int) -> Words:
    """Rows without keys, in which the first of `size` variables have the given values."""
    width, words, count_bits = word_count(size + 1), to_words(values), size - values.shape[1]
    rows = np.zeros((len(values), KEY_WORDS + 2 * width), np.uint64)
    rows[:, KEY_WORDS + count_bits // WORD_BITS] = 1 << count_bits % WORD_BITS
    rows[:, KEY_WORDS + width : KEY_WORDS + width + words.shape[1]] = words
    return rows


def values_in(rows: Words, size: int) -> Bits:
    """The values of the `size` variables in each row."""
    return from_words(np.hsplit(rows[:, KEY_WORDS:], 2)[1], size)


def count_type(size: int) -> type:
    """The type of an array that can count the starts of `size` variables."""
    return np.int64 if size < WORD_BITS - 1 else object


def counts_in(rows: Words, size: int) -> NDArray[Any]:
    """How many starts of the `size` variables each row stands for."""
    lowest_words, *higher = np.hsplit(rows[:, KEY_WORDS:], 2)[0].T
    counts: NDArray[Any] = lowest_words.astype(count_type(size))
    for place, words in enumerate(higher, 1):
        counts += words.astype(object) << WORD_BITS * place
    return counts


class Keys:
    """Computes keys from some results of a program: those in `live`, and the `description`."""

    def __init__(self, program: Program, live: Sequence[int], description: Sequence[int]) -> None:
        results = [*live, *(value for value in dict.fromkeys(description) if value > ALWAYS)]
        results += [NEVER] * (-len(results) % WORD_BITS)
        self._routine, self._live_count = program.routine(results), len(live)
        shape = len(results) // WORD_BITS, _HASHES
        self._salts = np.random.default_rng(0).integers(1 << 64, size=shape, dtype=np.uint64)

    @property
    def nanoseconds(self) -> float:
        """Roughly what one key takes."""
        return 5 + (len(self._routine.operations) + 5 * len(self._routine.results)) / LANES

    @property
    def rows_per_call(self) -> int:
        """How many rows to give to `write`, so that Ctrl-C has no long wait."""
        return LANES * max(1, min(int(_NANOSECONDS_PER_CALL / self.nanoseconds), 1 << 16) // LANES)

    def write(self, rows: Words, assigned: Bits) -> Integers:
        """Give the rows their keys. Return for each the position of its first live variable."""
        firsts = np.full(len(rows), self._live_count)
        square, sums = empty_table(LANES, np.uint64), empty_table(_HASHES * LANES, np.uint64)
        operations, results, _ = self._routine
        scratch = self._routine.new_planes(), square, sums
        _write_keys(operations, results, self._salts, assigned, *scratch, rows, firsts)
        return firsts


def split(rows: Words, variable: int) -> Words:
    """Each row twice, with the variable off and on, and with half of its count."""
    halves = np.empty((2 * len(rows), rows.shape[1]), np.uint64)
    _split(rows, variable, halves)
    return halves


def grouped(rows: Words, labels: Integers, label_count: int) -> list[Words]:
    """The rows of each label, as views of one new array."""
    starts, ordered = np.zeros(label_count + 2, np.int64), np.empty_like(rows)
    _sort(rows, labels, starts, ordered)
    bounds = starts.tolist()
    return [ordered[bounds[label] : bounds[label + 1]] for label in range(label_count)]


def merged(pieces: list[Words]) -> Words:
    """One row for each key, with the counts added up."""
    rows = np.concatenate(pieces)
    table = np.zeros(2 << len(rows).bit_length(), np.uint32)
    return rows[: _merge(rows, table)].copy()


@inlined
def set_variable(planes: Words, variable: int, known: bool, values: Words, start: int) -> None:
    """Set the pair of a variable: to the plane at `values[start]` if it is `known`."""
    first = WORDS * (FIRST_ARGUMENT + 2 * variable)
    unknown = np.uint64(0) if known else ~np.uint64(0)
    for word in range(WORDS):
        planes[first + word] = values[start + word] | unknown
        planes[first + WORDS + word] = ~values[start + word] | unknown


@loop
def _write_keys(
    operations: NDArray[np.int32],
    results: Integers,
    salts: Words,
    assigned: Bits,
    planes: Words,
    square: Words,
    sums: Words,
    rows: Words,
    firsts: Integers,
) -> None:
    values = (rows.shape[1] + KEY_WORDS) // 2
    for first in range(0, len(rows), LANES):
        count = min(LANES, len(rows) - first)
        for variable in range(len(assigned)):
            if variable % WORD_BITS == 0:
                for lane in range(count):
                    square[lane] = rows[first + lane, values + variable // WORD_BITS]
                transpose(square)
            set_variable(planes, variable, assigned[variable], square, variable % WORD_BITS * WORDS)
        run(operations, planes)
        for k in range(len(sums)):
            sums[k] = 0
        for word in range(len(salts)):
            for bit in range(WORD_BITS):
                copy(square, WORDS * bit, planes, results[WORD_BITS * word + bit])
            transpose(square)
            for k in range(_HASHES):
                salt = salts[word, k]
                for lane in range(0, LANES, WORDS):
                    absorb(sums, k * LANES + lane, square, lane, salt)
            for lane in range(count if WORD_BITS * word < len(assigned) else 0):
                if square[lane]:
                    position = WORD_BITS * word + signed(trailing_zeros(square[lane]))
                    firsts[first + lane] = min(firsts[first + lane], position)
        for lane in range(count):
            for k in range(KEY_WORDS):
                one, other = sums[2 * k * LANES + lane], sums[(2 * k + 1) * LANES + lane]
                rows[first + lane, k] = mix(mix(one) ^ other)


@loop
def _split(rows: Words, variable: int, halves: Words) -> None:
    values = (rows.shape[1] + KEY_WORDS) // 2
    for row in range(len(rows)):
        carry = np.uint64(0)
        for k in range(values - 1, KEY_WORDS - 1, -1):
            halves[2 * row, k] = halves[2 * row + 1, k] = rows[row, k] >> ONE | carry
            carry = rows[row, k] << np.uint64(WORD_BITS - 1)
        for k in range(values, rows.shape[1]):
            halves[2 * row, k] = halves[2 * row + 1, k] = rows[row, k]
        bit = ONE << np.uint64(variable % WORD_BITS)
        halves[2 * row + 1, values + variable // WORD_BITS] |= bit


@loop
def _sort(rows: Words, labels: Integers, starts: Integers, ordered: Words) -> None:
    """A counting sort, after which label k has the rows from `starts[k]` to `starts[k + 1]`."""
    for label in labels:
        starts[label + 2] += 1
    for label in range(2, len(starts)):
        starts[label] += starts[label - 1]
    for row in range(len(rows)):
        place = starts[labels[row] + 1]
        starts[labels[row] + 1] = place + 1
        for k in range(rows.shape[1]):
            ordered[place, k] = rows[row, k]


@loop
def _merge(rows: Words, table: NDArray[np.uint32]) -> int:
    """Move the first row of each key to the front, add the others to it, and return how many."""
    values, mask, kept = (rows.shape[1] + KEY_WORDS) // 2, len(table) - 1, 0
    for row in range(len(rows)):
        prefetch(table, np.int64(rows[min(row + _AHEAD, len(rows) - 1), 0]) & mask)
        slot = np.int64(rows[row, 0]) & mask
        while True:
            other = np.int64(table[slot]) - 1
            if other < 0:
                for k in range(rows.shape[1]):
                    rows[kept, k] = rows[row, k]
                kept += 1
                table[slot] = kept
                break
            if rows[other, 0] == rows[row, 0] and rows[other, 1] == rows[row, 1]:
                carry = np.uint64(0)
                for k in range(KEY_WORDS, values):
                    term = rows[row, k] + carry
                    rows[other, k] += term
                    carry = np.uint64((term < carry) | (rows[other, k] < term))
                break
            slot = slot + 1 & mask
    return kept
