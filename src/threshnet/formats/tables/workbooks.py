"""Excel workbooks, as rows of text."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell

from threshnet.errors import TooLarge
from threshnet.formats.source import FilePath, check_archive, library_reading

_LARGEST_UNPACKED = 256 << 20
_MOST_CELLS = 5_000_000
_MOST_ROWS = 1 << 20  # Excel's own limit


def read_sheet(path: FilePath, sheet: str | None) -> list[list[str]]:
    """The cells of the named sheet, or of the only one that has a table."""
    with library_reading(path, "an .xlsx workbook"), Path(path).open("rb") as file:
        check_archive(path, largest=_LARGEST_UNPACKED, ratio=100)
        with contextlib.closing(openpyxl.load_workbook(file, True, data_only=True)) as book:
            names = book.sheetnames
            shown = [page.title for page in book.worksheets if page.sheet_state == "visible"]
            wanted = shown if sheet is None else [name for name in names if name == sheet]
            sheets = {name: _cells(path, book[name]) for name in wanted}
    tables = [name for name, rows in sheets.items() if any(sum(map(bool, r)) > 1 for r in rows)]
    if len(tables) > 1 or not sheets:
        problem = "several tables" if sheet is None else f"no sheet {sheet!r}"
        raise ValueError(
            f"{path} has {problem}. Choose one of {', '.join(map(repr, tables or names))} "
            "with --sheet (`sheet=` in Python), or save it in a file of its own."
        )
    return sheets[tables[0] if tables else wanted[0]]


def write_sheet(path: Path, rows: Iterable[Sequence[str | float]]) -> None:
    """Save one sheet, in which text is never a formula and numbers keep every digit."""
    listed = list(_within_limits("This workbook", rows))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("network")
    for row in listed:
        sheet.append([_cell(sheet, value) for value in row])
    book.save(path)


def _cell(sheet: Any, value: str | float) -> object:
    cell = WriteOnlyCell(sheet, str(value))  # openpyxl would round a number to 16 digits
    cell.data_type = "s" if isinstance(value, str) else "n"
    return cell


def _cells(path: FilePath, sheet: Any) -> list[list[str]]:
    sheet.reset_dimensions()  # the size that a file declares is often wrong
    rows = _within_limits(str(path), sheet.iter_rows(values_only=True))
    return [["" if value is None else str(value) for value in row] for row in rows]


def _within_limits(subject: str, rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    cells = 0
    for count, row in enumerate(rows, 1):
        if (cells := cells + len(row)) > _MOST_CELLS or count > _MOST_ROWS:
            raise TooLarge(
                f"{subject} spans more than {_MOST_CELLS:,} cells or {_MOST_ROWS:,} rows, the "
                "limit for workbooks. Use CSV."
            )
        yield row
