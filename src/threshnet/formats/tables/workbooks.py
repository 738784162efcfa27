"""Excel workbooks, as rows of text."""

import contextlib
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.worksheet.formula import ArrayFormula, DataTableFormula

from threshnet.errors import TooLarge
from threshnet.formats.source import FilePath, check_archive, library_reading, located, quoted

_ARRAY_FORMULAS = ArrayFormula, DataTableFormula
_LARGEST_UNPACKED = 256 << 20
_MOST_CELLS = 5_000_000
_MOST_ROWS = 1 << 20  # Excel's own limit


class _Formula(str):
    """The text of a cell that holds a formula, until its stored value is looked up."""

    __slots__ = ()


def read_sheet(path: FilePath, sheet: str | None) -> list[list[str]]:
    """Return the cells of the named sheet, or of the only sheet that has a table."""
    with _opened(path, data_only=False) as book:
        names = book.sheetnames
        shown = [page.title for page in book.worksheets if page.sheet_state == "visible"]
        wanted = shown if sheet is None else [name for name in names if name == sheet]
        sheets = {
            name: [list(map(_text, row)) for row in _rows(path, book[name])] for name in wanted
        }
    tables = [name for name, rows in sheets.items() if any(sum(map(bool, r)) > 1 for r in rows)]
    if len(tables) > 1 or not sheets:
        problem = "several tables" if sheet is None else f"no sheet {sheet!r}"
        raise ValueError(
            f"{path} has {problem}. Choose one of {', '.join(map(repr, tables or names))} "
            "with --sheet (`sheet=` in Python), or save it in a file of its own."
        )
    name = tables[0] if tables else wanted[0]
    if any(_Formula in map(type, row) for row in sheets[name]):
        _look_up_formulas(path, name, sheets[name])
    return sheets[name]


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


@contextlib.contextmanager
def _opened(path: FilePath, *, data_only: bool) -> Iterator[Any]:
    with library_reading(path, "an .xlsx workbook"), Path(path).open("rb") as file:
        check_archive(path, largest=_LARGEST_UNPACKED, ratio=100)
        with contextlib.closing(openpyxl.load_workbook(file, True, data_only=data_only)) as book:
            yield book


def _rows(path: FilePath, sheet: Any, *, values_only: bool = True) -> Iterator[Sequence[Any]]:
    sheet.reset_dimensions()  # the size that a file declares is often wrong
    return _within_limits(str(path), sheet.iter_rows(values_only=values_only))


def _text(value: object) -> str:
    text = "" if value is None else str(value)
    return _Formula(text) if text[:1] == "=" or isinstance(value, _ARRAY_FORMULAS) else text


def _look_up_formulas(path: FilePath, name: str, rows: list[list[str]]) -> None:
    """Replace each formula by the value that the workbook stores for it, which it must have."""
    with _opened(path, data_only=True) as book, zipfile.ZipFile(path) as archive:
        # Programs that cannot calculate store nothing or 0, and ask Excel to calculate on loading.
        stale = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
        stored = [
            (i, j, cell)
            for i, row in enumerate(_rows(path, book[name], values_only=False))
            for j, cell in enumerate(row)
            if isinstance(rows[i][j], _Formula)
        ]
    for i, j, cell in stored:
        if cell.data_type == "n" and (cell.value is None or (stale and cell.value == 0)):
            raise located(
                path,
                i + 1,
                f"the formula {quoted(rows[i][j])} in cell {cell.coordinate} has no stored value. "
                "Open the workbook in a spreadsheet program and save it, or type the values.",
            )
        rows[i][j] = "" if cell.value is None else str(cell.value)


def _within_limits(subject: str, rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    cells = 0
    for count, row in enumerate(rows, 1):
        if (cells := cells + len(row)) > _MOST_CELLS or count > _MOST_ROWS:
            raise TooLarge(
                f"{subject} spans more than {_MOST_CELLS:,} cells or {_MOST_ROWS:,} rows, the "
                "limit for workbooks. Use CSV."
            )
        yield row
