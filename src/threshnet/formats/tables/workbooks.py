"""Excel workbooks, as rows of text."""

import contextlib
import itertools
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from threshnet.errors import TooLarge
from threshnet.formats.source import FilePath, check_archive, library_reading, located, quoted

_LARGEST_UNPACKED = 256 << 20
_MOST_CELLS = 5_000_000
_MOST_ROWS, _MOST_COLUMNS = 1 << 20, 1 << 14  # Excel's own limits


def read_sheet(path: FilePath, sheet: str | None) -> list[list[str]]:
    """Return the cells of the named sheet, or of the only sheet that has a table."""
    with _opened(path, data_only=True) as book:
        names = book.sheetnames
        shown = [page.title for page in book.worksheets if page.sheet_state == "visible"]
        wanted = shown if sheet is None else [name for name in names if name == sheet]
        sheets = {name: _texts(_rows(path, book[name])) for name in wanted}
    tables = [name for name, rows in sheets.items() if any(sum(map(bool, r)) > 1 for r in rows)]
    if len(tables) > 1 or not sheets:
        problem = "several tables" if sheet is None else f"no sheet {sheet!r}"
        raise ValueError(
            f"{path} has {problem}. Choose one of {', '.join(map(repr, tables or names))} "
            "with --sheet (`sheet=` in Python), or save it in a file of its own."
        )
    name = tables[0] if tables else wanted[0]
    _require_stored_values(path, name)
    return sheets[name]


def write_sheet(path: Path, rows: Iterable[Sequence[str | float]]) -> None:
    """Save one sheet, in which text is never a formula and numbers keep every digit."""
    listed = list(_within_limits("This workbook", rows))
    if len(listed[0]) > _MOST_COLUMNS:
        raise TooLarge(f"Excel opens at most {_MOST_COLUMNS:,} columns. Use a .csv file.")
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("network")
    for row in listed:
        sheet.append([_cell(sheet, value) for value in row])
    book.save(path)


def _cell(sheet: Any, value: str | float) -> object:
    if not isinstance(value, str) and len(str(value)) <= 16:
        return value
    cell = WriteOnlyCell(sheet, str(value))  # openpyxl would round a number to 16 digits
    cell.data_type = "s" if isinstance(value, str) else "n"
    return cell


@contextlib.contextmanager
def _opened(path: FilePath, *, data_only: bool) -> Iterator[Any]:
    with library_reading(path, "an .xlsx workbook"), Path(path).open("rb") as file:
        check_archive(path, largest=_LARGEST_UNPACKED, ratio=100)
        with contextlib.closing(openpyxl.load_workbook(file, True, data_only=data_only)) as book:
            yield book


def _rows(path: FilePath, sheet: Any, *, values_only: bool = True) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # the size that a file declares is often wrong
    return _within_limits(str(path), sheet.iter_rows(values_only=values_only))


def _texts(rows: Iterable[Sequence[object]]) -> list[list[str]]:
    return [["" if value is None else str(value) for value in row] for row in rows]


def _require_stored_values(path: FilePath, name: str) -> None:
    """Raise at a formula for which the workbook stores no value, lest it pass for an empty cell."""
    with library_reading(path, "an .xlsx workbook"), zipfile.ZipFile(path) as archive:
        parts = [part for part in archive.namelist() if part.endswith(".xml")]
        if not any(b"</f>" in data or b":f>" in data for data in map(archive.read, parts)):
            return
        # Programs that cannot calculate store nothing or 0, and ask Excel to calculate on loading.
        stale = any(b'fullCalcOnLoad="1"' in archive.read(part) for part in parts)
    with _opened(path, data_only=False) as written, _opened(path, data_only=True) as stored:
        cells = (
            itertools.chain.from_iterable(_rows(path, book[name], values_only=False))
            for book in (written, stored)
        )
        lacking = next(
            (
                cell
                for cell, result in zip(*cells, strict=True)
                if (cell.data_type, result.data_type) == ("f", "n")
                and (result.value is None or (stale and result.value == 0))
            ),
            None,
        )
    if lacking is not None:
        formula = quoted(str(getattr(lacking.value, "text", lacking.value)))
        raise located(
            path,
            lacking.row,
            f"the formula {formula} in cell {lacking.coordinate} has no stored value. Open the "
            "workbook in a spreadsheet program and save it, or type the values.",
        )


def _within_limits(subject: str, rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    cells = 0
    for count, row in enumerate(rows, 1):
        if (cells := cells + len(row)) > _MOST_CELLS or count > _MOST_ROWS:
            raise TooLarge(
                f"{subject} spans more than {_MOST_CELLS:,} cells or {_MOST_ROWS:,} rows, the "
                "limit for workbooks. Use CSV."
            )
        yield row
