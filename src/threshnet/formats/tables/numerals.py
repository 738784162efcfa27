"""Numbers as people and spreadsheets write them."""

import contextlib
import itertools
import math
import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from threshnet.formats.source import quoted
from threshnet.formats.tables.cells import Cells
from threshnet.formats.tables.table import Table
from threshnet.formats.tables.words import NUMBER, is_missing
from threshnet.network.weights import Numbers

is_number = NUMBER.fullmatch
_PLAIN = str.maketrans({"\u2212": "-", "\u2013": "-", ",": "."})
_GROUPED = re.compile(r"\D?[1-9]\d{0,2}[.,]\d{3}")  # a thousand, or one?
_AMBIGUOUS = (
    "may have a decimal mark or a thousands separator. Write decimals with a point, and no "
    "separators"
)
_EXACT = 2.0**53
_SAMPLE = 200  # cells
_REPETITIVE = 20  # cells for each distinct text


def value_of(cell: str) -> float:
    """Return the number in a cell, or NaN."""
    return float(cell.translate(_PLAIN)) if is_number(cell) else math.nan


def is_count(labels: Sequence[str]) -> bool:
    """Whether labels only count from 0 or 1, as pandas' 0, 1, 2 and R's V1, V2, V3 do."""
    size, counts = len(labels), [value_of(label.removeprefix("V")) for label in labels[:1]]
    if counts not in ([0], [1]):
        return False
    first = int(counts[0])
    return [value_of(label.removeprefix("V")) for label in labels] == [*range(first, first + size)]


def read_numbers(table: Table, columns: Sequence[int], what: str) -> Numbers:
    """Read some columns, as integers if all are whole. A message calls each number `what`."""
    values = None
    rows = map(table.row, range(0, len(table), 1 + len(table) * len(columns) // _SAMPLE))
    sample = [row[k] for row in rows for k in columns if k < len(row)]
    if len(set(sample)) * _REPETITIVE > len(sample):  # or else few texts need parsing
        with contextlib.suppress(ValueError):
            values = np.loadtxt(
                table.texts, delimiter=table.separator, usecols=columns, comments=None, ndmin=2
            )
    if values is None or not np.abs(values).max() < _EXACT:
        values = _read_by_text(table, columns, what)
    whole = values.dtype == float and np.abs(values).max() < _EXACT
    return values.astype(np.int64) if whole and (values == np.rint(values)).all() else values


def measurements(cells: Cells, describe: Callable[[int, int], str]) -> NDArray[np.float64]:
    """Return the cells as numbers, with NaN for missing values. `describe` says where one is."""
    occurs = cells.occurring()
    words = list(itertools.compress(cells.words, occurs.tolist()))
    try:  # much faster, and enough for most files
        values = np.array(["nan" if is_missing(word) else word for word in words], float)
        doubtful = _with_thousands_point(words)
    except ValueError:
        values, doubtful = np.array(list(map(value_of, words))), _doubtful(words)
    if doubtful:
        raise ValueError(f"The number in {describe(*cells.find(doubtful))}, {_AMBIGUOUS}.")
    unusual = np.flatnonzero(~np.isfinite(values)).tolist()
    for word in itertools.filterfalse(is_missing, map(words.__getitem__, unusual)):
        raise ValueError(f"Expected a finite number or NA in {describe(*cells.find(word))}.")
    meanings = np.zeros(len(occurs))
    meanings[occurs] = values
    return meanings[cells.codes]


def _read_by_text(table: Table, columns: Sequence[int], what: str) -> Numbers:
    cells = table.cells(columns)

    def refuse(cell: str, problem: str) -> ValueError:
        index, place = cells.find(cell)
        shown = quoted(cell) if cell else "an empty cell"
        return table.error(index, f"column {columns[place] + 1} has {shown}, {problem}.")

    values = {cell: value_of(cell) for cell in cells.distinct()}
    for cell, value in values.items():
        if not math.isfinite(value):
            hint = "" if cell else "; write 0 where you mean 0"
            raise refuse(cell, f"but a {what} must be a finite number{hint}")
    if doubtful := _doubtful(list(values)):
        raise refuse(doubtful, f"which {_AMBIGUOUS}")

    exact = {c: int(c.translate(_PLAIN)) for c, v in values.items() if _is_long_integer(c, v)}
    values |= exact
    whole = bool(exact) and all(value % 1 == 0 and abs(value) < 2**63 for value in values.values())
    for cell, number in exact.items():
        if abs(number) >= 2**63:
            raise refuse(cell, f"but a whole {what} must be below 2^63")
        if not whole and number != float(number):
            raise refuse(cell, "which cannot be kept exactly beside numbers with decimals")
    return cells.translate(values.get, np.int64 if whole else float)


def _is_long_integer(cell: str, value: float) -> bool:
    return abs(value) >= _EXACT and cell[1:].isdigit()


def _with_thousands_point(cells: list[str]) -> str | None:
    """Find a count such as 8.500. A program that writes 8.5 so would write 12 as 12.000."""
    if not all(_GROUPED.fullmatch(cell) for cell in cells if "." in cell):
        return None
    padded = (cell for cell in cells if "." in cell and cell.endswith("0"))
    return next(padded, None) if any(cell.isdecimal() and int(cell) for cell in cells) else None


def _doubtful(cells: list[str]) -> str | None:
    """Find a cell such as 1,234 where the other cells do not show what its mark means."""
    with_comma, with_point = ([cell for cell in cells if mark in cell] for mark in ",.")
    if not with_comma:
        return None
    if with_point or all(map(_GROUPED.fullmatch, with_comma)):
        return next(filter(_GROUPED.fullmatch, with_comma + with_point), None)
    return None
