"""The cells of a large table, without a Python string for each.

Millions of cells have few distinct texts: the names of nodes, or 0 and 1. Each text is
interpreted once, and NumPy spreads the result over the cells.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from threshnet.runtime.jit import kernel
from threshnet.runtime.memory import require_memory

Codes = NDArray[np.int32]
Bytes = NDArray[np.uint8]

_NEWLINE = 10
_FEW = 100  # texts
_FIRST_SLOTS = 1 << 16


class Bounds(NamedTuple):
    """Rows of text as bytes, and where their cells are.

    Cell k lies between the positions `marks[k]` and `marks[k + 1]` of `data`. Row r has the cells
    from `firsts[r]` up to `firsts[r + 1]`.
    """

    data: Bytes
    marks: Codes
    firsts: Codes

    @classmethod
    def of(cls, rows: list[str], separator: str) -> "Bounds":
        """Find every cell, in one pass."""
        data = np.frombuffer("\n".join(["", *rows, ""]).encode(), np.uint8)
        count = int(np.count_nonzero(data == ord(separator))) + len(rows) + 1
        bounds = cls(data, np.empty(count, np.int32), np.empty(len(rows) + 1, np.int32))
        _find_marks(data, ord(separator), bounds.marks, bounds.firsts)
        return bounds


@dataclass(frozen=True, eq=False)
class Cells:
    """A rectangle of cells, each as the position of its text in `words`. The first is empty."""

    codes: Codes
    words: list[str]

    @classmethod
    def of(cls, bounds: Bounds, columns: Sequence[int]) -> "Cells":
        """Cut out some columns. Cells are stripped, and those past a row's end are empty."""
        shape = len(bounds.firsts) - 1, len(columns)
        require_memory(32 * shape[0] * shape[1], f"A table of {shape[0] * shape[1]:,} cells")
        codes, listing = np.zeros(shape, np.int32), np.empty(len(bounds.data) + 1, np.uint8)
        size, room = 0, min(_FIRST_SLOTS, 8 << codes.size.bit_length())
        while not size:  # a small hash table stays in the cache, and is usually enough
            slots, ends = np.zeros(room, np.int32), np.empty(room // 2, np.int32)
            size = _encode(*bounds, np.array(columns, np.int64), codes, slots, listing, ends)
            room *= 8
        listed = listing[:size].tobytes().decode()
        words = listed.split("\n")[:-1]
        if " " in listed or "\t" in listed or not listed.isascii():
            merged: dict[str, int] = {}
            moved = [merged.setdefault(word.strip(), len(merged)) for word in words]
            return cls(np.array(moved, np.int32)[codes], list(merged))
        return cls(codes, words)

    def column(self, index: int) -> list[str]:
        """Return the texts in one column."""
        return list(map(self.words.__getitem__, self.codes[:, index].tolist()))

    def take(self, columns: Sequence[int]) -> "Cells":
        """Return some of the columns, in the order given."""
        if columns and list(columns) == list(range(columns[0], columns[-1] + 1)):
            return Cells(self.codes[:, columns[0] : columns[-1] + 1], self.words)  # without a copy
        return Cells(self.codes.take(columns, axis=1), self.words)

    def occurring(self) -> NDArray[np.bool_]:
        """Return whether each of the `words` is in some cell."""
        occurs = np.zeros(len(self.words), np.bool_)
        occurs[self.codes] = True
        return occurs

    def distinct(self) -> list[str]:
        """Return the texts that occur."""
        return list(itertools.compress(self.words, self.occurring().tolist()))

    def find(self, word: str) -> tuple[int, int]:
        """Return the row and column of the first cell that has this text."""
        row, column = np.unravel_index(
            np.argmax(self.codes == self.words.index(word)), self.codes.shape
        )
        return int(row), int(column)

    def translate(self, meaning: Callable[[str], Any], dtype: DTypeLike) -> NDArray[Any]:
        """Replace each cell's text by its meaning, or by 0 if that is None."""
        count = len(self.words)  # other columns may have many texts, which need no meaning
        used = np.flatnonzero(self.occurring()).tolist() if count > _FEW else list(range(count))
        meanings = np.zeros(count, dtype)
        meanings[used] = [meaning(self.words[k]) or 0 for k in used]
        return meanings[self.codes]  # `take` would first copy the codes to 64 bits


@kernel(interpretable=True)
def _find_marks(data: Bytes, separator: int, marks: Codes, firsts: Codes) -> None:
    """Fill the arrays of `Bounds`. It has no branches, since they could not be predicted."""
    cell = row = 0
    for position in range(len(data)):
        byte = data[position]
        marks[np.uint32(cell)], firsts[np.uint32(row)] = position, cell
        cell += (byte == separator) | (byte == _NEWLINE)
        row += byte == _NEWLINE


@kernel(interpretable=True)
def _encode(
    data: Bytes,
    marks: Codes,
    firsts: Codes,
    columns: NDArray[np.int64],
    codes: Codes,
    slots: Codes,
    listing: Bytes,
    ends: Codes,
) -> int:
    """Fill `codes`, list the distinct texts a line each, and return that listing's length.

    Text k is `listing[ends[k]:ends[k + 1] - 1]`, and text 0 is empty. `slots` is a hash table.
    If it has too little room, the result is 0. Unsigned positions spare Numba a test of the sign.
    """
    listing[0], ends[0], ends[1], count = _NEWLINE, 0, 1, 1
    known = np.zeros(256, np.int32)  # the codes of texts of one byte; a separator's stays 0
    for row in range(len(codes)):
        for place in range(len(columns)):
            cell = firsts[row] + columns[place]
            if cell >= firsts[row + 1]:
                continue
            start = marks[np.uint32(cell)] + 1
            length, digest = marks[np.uint32(cell + 1)] - start, 0
            code = known[data[np.uint32(start)]]
            if length <= (code > 0):
                codes[row, place] = code
                continue
            for k in range(length):
                digest = digest * 257 + data[np.uint32(start + k)]
            slot = (digest * 0x2545F4914F6CDD1D >> 32) & (len(slots) - 1)
            while slots[np.uint32(slot)]:
                at, same = ends[np.uint32(slots[np.uint32(slot)])], 0
                while (
                    same < length and listing[np.uint32(at + same)] == data[np.uint32(start + same)]
                ):
                    same += 1
                if same == length and listing[np.uint32(at + length)] == _NEWLINE:
                    break
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[np.uint32(slot)]:
                if count + 1 == len(ends):
                    return 0
                for k in range(length):
                    listing[ends[count] + k] = data[start + k]
                listing[ends[count] + length] = _NEWLINE
                slots[slot], ends[count + 1] = count, ends[count] + length + 1
                if length == 1:
                    known[data[start]] = count
                count += 1
            codes[row, place] = slots[np.uint32(slot)]
    return int(ends[count])
