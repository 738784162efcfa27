"""A table as rows of text with their line numbers, whatever file it came from."""

import collections
import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.formats.source import FilePath, quoted
from threshnet.formats.tables import separators, signs
from threshnet.formats.tables.cells import Bounds, Cells
from threshnet.formats.tables.words import is_missing

_TITLE_ROWS = 8
_SAMPLE = 200  # rows that are looked at to learn a table's layout


@dataclasses.dataclass(frozen=True, eq=False)
class Table:
    """The rows of a file that hold anything, kept as text until their cells are asked for.

    Attributes
    ----------
    path
        The file, for messages.
    texts
        Each row, without quotes.
    lines
        The line of the file that each row is on, or 0 if the file is not made of lines.
    blanks
        How many blank lines there are above each row.
    separator
        The character between cells; a space if the file has any white space there.
    comments
        The comments above the first row, where NumPy and others put a header.
    """

    path: FilePath
    texts: list[str]
    lines: NDArray[np.int64]
    blanks: NDArray[np.int64]
    separator: str
    comments: tuple[str, ...] = ()

    @classmethod
    def of_rows(cls, path: FilePath, rows: Iterable[Sequence[str]]) -> "Table":
        """Make a table of cells that come from no lines of text."""
        texts = [separators.INTERNAL.join(row) for row in rows]
        nowhere = np.zeros(len(texts), np.int64)
        return cls(path, texts, nowhere, nowhere, separators.INTERNAL)

    def __len__(self) -> int:
        return len(self.texts)

    def row(self, index: int) -> list[str]:
        """Return the cells of one row."""
        return list(map(str.strip, self.texts[index].split(self.separator)))

    def cell(self, index: int, column: int) -> str:
        """Return one cell, which is empty if its row ends before it."""
        return "".join(self.row(index)[column : column + 1])

    def column(self, column: int) -> list[str]:
        """Return the cells of one column."""
        return self.cells([column]).column(0)

    def sample(self) -> list[list[str]]:
        """Return the cells of the first rows."""
        return list(map(self.row, range(min(len(self), max(8, _SAMPLE * 3 // self.width)))))

    @functools.cached_property
    def _bounds(self) -> Bounds:
        return Bounds.of(self.texts, self.separator)

    @functools.cached_property
    def widths(self) -> NDArray[np.int32]:
        """The number of cells in each row."""
        return np.diff(self._bounds.firsts)

    @functools.cached_property
    def width(self) -> int:
        """The most common number of cells in a row, or the larger of two equally common ones."""
        return _usual(self.widths[len(self) // 3 :])

    def above(self, count: int) -> "Table":
        """Return the table's first rows."""
        count = max(0, count)
        return self.with_rows(self.texts[:count], slice(count))

    def below(self, count: int) -> "Table":
        """Return the table without its first rows."""
        rest = self.with_rows(self.texts[count:], slice(count, None))
        bounds = self._bounds._replace(firsts=self._bounds.firsts[min(count, len(self)) :])
        vars(rest).update(_bounds=bounds, width=_usual(self.widths[count:]))
        return rest

    def select(self, chosen: NDArray[np.bool_]) -> "Table":
        """Return the table with only some of its rows."""
        return self.with_rows(list(itertools.compress(self.texts, chosen.tolist())), chosen)

    def with_rows(self, texts: list[str], origins: Any, separator: str | None = None) -> "Table":
        """Return a table of other texts, with the line numbers of the rows that `origins` picks."""
        places = self.lines[origins], self.blanks[origins]
        return Table(self.path, texts, *places, separator or self.separator)

    def cells(self, columns: Sequence[int]) -> Cells:
        """Return some columns of every row."""
        return Cells.of(self._bounds, columns)

    def require_width(self, width: int, *, least: int, advice: str = "") -> None:
        """Raise at the first row that has more than `width` cells, or fewer than `least`."""
        ragged = (self.widths > width) | (self.widths < least)
        for index in np.flatnonzero(ragged)[:1].tolist():
            found = int(self.widths[index])
            commas = found > width and self.separator == ","
            raise self.error(
                index,
                f"expected {width} cells, but {self.quote(index)} has {found}."
                + " With decimal commas, separate the cells by semicolons or tabs." * commas
                + advice,
            )

    def heading(self, is_value: Callable[[str], object]) -> tuple[int | None, int]:
        """In a grid of values, find the row of column labels, if any, and the first row of values.

        The rows above these are titles. A header that consists of values is not seen here.
        """
        start = next((i for i in range(len(self)) if self._is_data(i, is_value)), None)
        if start is None:
            last = min(len(self), _SAMPLE) - 1
            raise self.error(last, f"expected numbers, got {self.quote(last)}.")
        top = start  # the rows just above may have too few values to show that they are data
        while top and len(row := self.row(top - 1)) == self.width:
            if self._has_names(row, is_value) or not (any(row[1:]) or is_missing(row[0])):
                break
            top -= 1
        least = min(self.width, max(2, self.width - 1))
        for index in (k for k in reversed(range(top)) if self.widths[k] >= least):
            row = self.row(index)
            if len(row) > self.width and (self.is_set_apart(index) or self.separator == " "):
                break
            if self._has_names(row, is_value):
                return index, index + 1
        first, *rest = self.row(top)
        if top < start and len(rest) == 1 and not any(map(is_value, (first, *rest))):
            return (None, top) if is_missing(first) else (top, top + 1)  # a node may be called NA
        return None, top

    def with_row_names(
        self, header: list[str], is_label: Callable[[str], object] = lambda cell: False
    ) -> list[str]:
        """Add the empty heading that R's write.table leaves out above this table's first column.

        That column has row numbers, or cells that `is_label` tells from the table's own.
        """
        if self.width != len(header) + 1:
            return header
        first, second = zip(*((*row, "")[:2] for row in self.sample()), strict=True)
        numbers = all(map(str.isdecimal, first)) and len(set(first)) == len(first)
        counted = first == tuple(map(str, range(1, len(first) + 1)))
        numbered = counted or (numbers and not all(map(str.isdecimal, second)))
        named = any(map(is_label, first))
        # A decimal comma adds a cell too.
        return ["", *header] if named or (numbered and self.separator != ",") else header

    def require_titles(self, names: Iterable[str]) -> None:
        """Raise if a row of this table, which stands above a header, is data and not a title."""
        known = set(names) if len(self) else set()
        for index, row in enumerate(map(self.row, range(len(self)))):
            data = [cell for cell in row if cell in known or signs.is_value(cell)]
            if len(data) >= max(2, len(row) / 2) and not known.isdisjoint(data):
                raise self.error(
                    index,
                    f"{self.quote(index)} stands above the header or the first row, and would be "
                    "left out. Give each table a file of its own, and start a remark with #.",
                )

    def is_set_apart(self, index: int) -> bool:
        """Whether a blank line follows a row."""
        return index + 1 < len(self) and bool(self.blanks[index + 1] > self.blanks[index])

    def quote(self, index: int) -> str:
        """Return a row in quotes, for a message."""
        return quoted(self.texts[index].replace(separators.INTERNAL, ","))

    def error(self, index: int, message: str, kind: type[ValueError] = ValueError) -> ValueError:
        """Return an error that names a row's line."""
        line = self.lines[index]
        return kind(f"{self.path}, line {line}: {message}" if line else f"{self.path}: {message}")

    def _has_names(self, row: list[str], is_value: Callable[[str], object]) -> bool:
        """Whether a row has more than a label, values and missing values."""
        if len(row) == 2 < self.width and row[1].isalpha():  # too short for a row of values
            return True
        return not all(is_value(cell) or is_missing(cell) for cell in row[1:] or row)

    def _is_data(self, index: int, is_value: Callable[[str], object]) -> bool:
        row = self.row(index)
        values = list(map(bool, map(is_value, row)))
        if len(row) == self.width and sum(values) > 1:
            return True
        if len(row) != self.width:  # ragged, rather than a title with a number in it
            return all(values) or (sum(values) > 1 and 2 * sum(values) > len(row))
        # "Figure 2" is a title if a header follows. Two cells might be a labelled 0 or 1.
        if sum(values) == 1 and (len(row) > 2 or not {"0", "1", "-1"} & set(row)):
            later = map(self.row, range(index + 1, min(index + _TITLE_ROWS, len(self) - 1)))
            wide = (r for r in later if len(r) >= max(2, self.width - 1))
            if any(self._has_names(r, is_value) and not any(map(is_value, r)) for r in wide):
                return False
        return any(values)


def mostly(test: Callable[[str], object], cells: Iterable[str]) -> bool:
    """Whether more than half of the first cells pass a test."""
    counts = collections.Counter(itertools.islice(cells, _SAMPLE))
    return 2 * sum(count for cell, count in counts.items() if test(cell)) > counts.total()


def _usual(widths: NDArray[np.int32]) -> int:
    counts = collections.Counter(widths[:_SAMPLE].tolist())
    return int(max(counts, key=lambda width: (counts[width], width), default=1))
