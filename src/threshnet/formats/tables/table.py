"""The one reader of tables: text or a workbook in, rows of cells with line numbers out."""

import collections
import dataclasses
import functools
import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.formats import file_types
from threshnet.formats.source import FilePath, Source, check_text_size, located, quoted
from threshnet.formats.tables import separators
from threshnet.formats.tables.cells import Cells

SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!")
REMARKS = re.compile("(note|comment|remark|description|reference)s?")
_NOT_DATA = ("#", "```", "sep=")
_FORMULA_GUARD = re.compile(r"""'(?<![^,;\t\n\0 "]')(?=[-=+@])""")  # as `write_csv` adds it
_FOOTNOTE = re.compile(r"(?i)\W*(notes?|sources?|legend|abbreviations?): *\S+ \S")
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")  # pasted from pages and PDFs
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_MISSING = {"", "?", "na", "n/a", "nan", "null", "none", "#n/a"}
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
        Each row, without quotes or empty cells at its end.
    lines
        The line of the file that each row is on.
    blanks
        How many blank lines there are above each row.
    separator
        The character between cells; a space if the file has any white space there.
    comments
        Those above the first row, where NumPy and others put a header.
    """

    path: FilePath
    texts: list[str]
    lines: NDArray[np.int64]
    blanks: NDArray[np.int64]
    separator: str
    comments: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.texts)

    def row(self, index: int) -> list[str]:
        """The cells of one row."""
        return list(map(str.strip, self.texts[index].split(self.separator)))

    def sample(self) -> list[list[str]]:
        """The cells of the first rows."""
        return list(map(self.row, range(min(len(self), max(8, _SAMPLE * 3 // self.width)))))

    @functools.cached_property
    def widths(self) -> NDArray[np.int64]:
        """The number of cells in each row."""
        counts = map(str.count, self.texts, itertools.repeat(self.separator))
        return np.fromiter(counts, np.int64, len(self)) + 1

    @functools.cached_property
    def width(self) -> int:
        """The usual number of cells in a row; the larger where two are equally usual."""
        return _usual(self.widths[len(self) // 3 :])

    def below(self, count: int) -> "Table":
        """The table without its first rows."""
        rest = self.with_rows(self.texts[count:], slice(count, None))
        vars(rest).update(widths=self.widths[count:], width=_usual(self.widths[count:]))
        return rest

    def select(self, chosen: NDArray[np.bool_]) -> "Table":
        """The table with only some of its rows."""
        texts = list(itertools.compress(self.texts, chosen))
        return self.with_rows(texts, chosen)

    def with_rows(self, texts: list[str], origins: Any, separator: str | None = None) -> "Table":
        """A table of other texts, which come from the rows that `origins` indexes."""
        places = self.lines[origins], self.blanks[origins]
        return Table(self.path, texts, *places, separator or self.separator)

    def cells(self, columns: Sequence[int]) -> Cells:
        """Some columns of every row."""
        return Cells.of(self.texts, self.separator, columns)

    def require_width(self, width: int, *, least: int | None = None, advice: str = "") -> None:
        """Raise at the first row that has more than `width` cells, or fewer than `least`."""
        ragged = (self.widths > width) | (self.widths < (width if least is None else least))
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
        """For a grid of values: the row of column labels, if any, and the first row of values.

        What stands above them is a title. A header that consists of values is not seen here.
        """
        start = next(
            (i for i in range(min(len(self), _SAMPLE)) if self._is_data(i, is_value)), None
        )
        if start is None:
            last = min(len(self), _SAMPLE) - 1
            raise self.error(last, f"expected numbers, got {self.quote(last)}.")
        for index in reversed(range(start)):
            if self.widths[index] >= min(self.width, max(2, self.width - 1)):
                if self.widths[index] > self.width and self.is_set_apart(index):
                    break
                if self.separator == " " and self.widths[index] > self.width:
                    break
                return index, index + 1
        return None, start

    def refuse_total(self) -> None:
        """Raise if the last row is a spreadsheet's sum, which could pass for data."""
        if keyword(self.row(-1)[0]) in ("total", "grandtotal"):
            raise self.error(-1, f"{self.quote(-1)} is a row of totals. Remove it.")

    def is_set_apart(self, index: int) -> bool:
        """Whether a blank line follows a row."""
        return index + 1 < len(self) and bool(self.blanks[index + 1] > self.blanks[index])

    def quote(self, index: int) -> str:
        """A row as a message shows it."""
        return quoted(self.texts[index].replace(separators.INTERNAL, ","))

    def error(self, index: int, message: str) -> ValueError:
        """An error at a row."""
        return located(self.path, self.lines[index], message)

    def _is_data(self, index: int, is_value: Callable[[str], object]) -> bool:
        row = self.row(index)
        values = [bool(is_value(cell)) for cell in row]
        if len(row) != self.width:  # ragged, rather than a title with a number in it
            return all(values) or (sum(values) > 1 and 2 * sum(values) > len(row))
        missing = [cell.casefold() in _MISSING for cell in row]
        all_missing = all(missing[1:]) and sum(missing) > 1 and (len(row) > 2 or bool(row[0]))
        # "Figure 2" is a title if a header follows. Two cells might be a labelled 0 or 1.
        if sum(values) == 1 and (len(row) > 2 or not {"0", "1", "-1"} & set(row)):
            later = map(self.row, range(index + 1, min(index + _TITLE_ROWS, len(self) - 1)))
            if any(len(r) >= max(2, self.width - 1) and not any(map(is_value, r)) for r in later):
                return False
        return any(values) or all_missing


def read_table(source: Source) -> Table:
    """Read a text file, or a sheet of a workbook."""
    path = source.path
    file_types.refuse_foreign(path)
    if file_types.by_suffix(path) is not file_types.WORKBOOK:
        return parse_table(path, source.text)
    from threshnet.formats.tables.workbooks import read_sheet

    rows = read_sheet(path, source.sheet)
    check_text_size(path, sum(sum(map(len, row)) for row in rows))  # cells can share one long text
    text = "\n".join(separators.INTERNAL.join(row).replace("\n", " ") for row in rows)
    return parse_table(path, text)


def parse_table(path: FilePath, text: str) -> Table:
    """Cut text into rows, whatever its separator, quotes, comments and blank rows."""
    text = as_seen(text)
    if "'" in text:
        text = _FORMULA_GUARD.sub("", text)
    texts = text.split("\n")
    skipped = []
    if "#" in text or "`" in text or "sep=" in text[:1000]:
        skipped = [i for i, line in enumerate(texts) if line.lstrip().startswith(_NOT_DATA)]
    comments = {i + 1: texts[i] for i in skipped if not texts[i].startswith(SPREADSHEET_ERRORS)}
    for line in comments:
        texts[line - 1] = ""

    texts, separator = separators.normalised(path, texts, text)
    filled = np.fromiter(map(bool, texts), np.bool_, len(texts))
    if not filled.any():
        raise ValueError(f"{path} is empty: it has no rows, apart from any comments.")
    lines, texts = np.flatnonzero(filled) + 1, list(filter(None, texts))
    texts = _without_margin(texts, separator)
    blanks = lines - 1 - np.arange(len(lines)) - np.searchsorted(list(comments), lines)
    above = tuple(text.strip().strip("# ") for line, text in comments.items() if line < lines[0])
    return _without_footnotes(Table(path, texts, lines, blanks, separator, above))


def as_seen(text: str) -> str:
    """Text without the differences that nobody can see, such as how an accent is stored."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\xa0", " ")


def keyword(cell: str) -> str:
    """A heading without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]+", "", cell.casefold())


def likeness(name: str) -> str:
    """What is the same in names that are probably one, such as "Zeb1" and "ZEB1."."""
    plain = name if name.isascii() else _DASHES.sub("-", unicodedata.normalize("NFKC", name))
    return plain.casefold().rstrip(".")


def mostly(test: Callable[[str], object], cells: Iterable[str]) -> bool:
    """Whether more than half of the first cells pass a test."""
    passed = [bool(test(cell)) for cell in itertools.islice(cells, _SAMPLE)]
    return 2 * sum(passed) > len(passed)


def _usual(widths: NDArray[np.int64]) -> int:
    counts = collections.Counter(widths[:_SAMPLE].tolist())
    return int(max(counts, key=lambda width: (counts[width], width), default=1))


def _without_footnotes(table: Table) -> Table:
    """Drop last rows such as "Note: ...", if a blank line sets them apart."""
    end = len(table)
    while end and _FOOTNOTE.match(table.texts[end - 1]):
        end -= 1
    if not (end and table.is_set_apart(end - 1)):
        return table
    body = table.with_rows(table.texts[:end], slice(end))
    return dataclasses.replace(body, comments=table.comments)


def _without_margin(texts: list[str], separator: str) -> list[str]:
    """Drop the empty columns to the left of a table, in which only its title may stand."""
    if not texts[-1].startswith(separator):
        return texts
    margin = min(len(row) - len(row.lstrip(separator)) for row in texts if separator in row)
    return [row.removeprefix(separator * margin) for row in texts]
