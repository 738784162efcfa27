"""The cells of a large table, without a Python string for each.

Millions of cells have few distinct texts: the names of nodes, or 0 and 1. Each text is
interpreted once, and NumPy spreads the result over the cells.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.runtime.jit import kernel
from threshnet.runtime.memory import require_memory

Codes = NDArray[np.int32]
Bytes = NDArray[np.uint8]

_NEWLINE = 10


@dataclass(frozen=True, eq=False)
class Cells:
    """A rectangle of cells, each as the position of its text in `words`."""

    codes: Codes
    words: list[str]

    @classmethod
    def of(cls, rows: list[str], separator: str, columns: Sequence[int]) -> "Cells":
        """Cut some columns out of rows of text. Cells are stripped, and missing cells are empty."""
        text = "\n".join([*rows, ""])
        count = len(rows) * len(columns)
        require_memory(32 * count, f"A table of {count:,} cells")
        places = np.full(max(columns) + 1, -1)
        places[list(columns)] = np.arange(len(columns))
        codes = np.zeros((len(rows), len(columns)), np.int32)
        data = np.frombuffer(text.encode(), np.uint8)
        slots = np.zeros(2 << count.bit_length(), np.int32)
        listing, ends = np.empty(len(data) + 1, np.uint8), np.empty(count + 2, np.int32)
        size = _encode(data, ord(separator), places, codes, slots, listing, ends)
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

    def translate(self, meaning: Callable[[str], Any]) -> NDArray[Any]:
        """Replace each cell's text by its meaning, or by 0 if that is None."""
        meanings = map(meaning, self.words)
        return np.array([0 if found is None else found for found in meanings]).take(self.codes)


@kernel(interpretable=True)
def _encode(
    data: Bytes,
    separator: int,
    places: NDArray[np.int64],
    codes: Codes,
    slots: Codes,
    listing: Bytes,
    ends: Codes,
) -> int:
    """Fill `codes`, list the distinct texts a line each, and return that listing's length.

    Text k is `listing[ends[k]:ends[k + 1] - 1]`, and text 0 is empty. `slots` is a hash table.
    """
    listing[0], ends[0], ends[1], count = _NEWLINE, 0, 1, 1
    row = column = start = digest = 0
    for position in range(len(data)):
        byte = data[position]
        if byte != separator and byte != _NEWLINE:
            digest = (digest ^ byte) * 0x2545F4914F6CDD1D
            continue
        length = position - start
        if length and column < len(places) and places[column] >= 0:
            slot = (digest >> 32) & (len(slots) - 1)
            while slots[slot]:
                at, same = ends[slots[slot]], 0
                while same < length and listing[at + same] == data[start + same]:
                    same += 1
                if same == length and listing[at + length] == _NEWLINE:
                    break
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                for k in range(length):
                    listing[ends[count] + k] = data[start + k]
                listing[ends[count] + length] = _NEWLINE
                slots[slot], ends[count + 1] = count, ends[count] + length + 1
                count += 1
            codes[row, places[column]] = slots[slot]
        row, column = (row + 1, 0) if byte == _NEWLINE else (row, column + 1)
        start, digest = position + 1, 0
    return int(ends[count])
