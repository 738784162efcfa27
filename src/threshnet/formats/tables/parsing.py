"""From a text file or a workbook to a `Table`, without its comments, margins and footnotes."""

import dataclasses
import itertools
import operator
import re

import numpy as np

from threshnet.formats import file_types
from threshnet.formats.source import FilePath, Source, check_text_size, located, quoted
from threshnet.formats.tables import separators
from threshnet.formats.tables.signs import FLAGS, is_value
from threshnet.formats.tables.table import Table
from threshnet.formats.tables.words import SPREADSHEET_ERRORS, as_seen, is_missing

_NOT_DATA = ("#", "```", "sep=")
_FORMULA_GUARD = re.compile(r"""'(?<![^,;\t\n\0 "]')(?=[-=+@])""")  # as `write_csv` adds it
_FOOTNOTE = re.compile(r"(?i)\W*(notes?|sources?|legend|abbreviations?):[\s\0]*\S+[\s\0]\S")
_MATRIX_MARKET = re.compile(r"(?i)% ?MatrixMarket\s+matrix")
_TIGHT_COMMENT = re.compile(r"\s*#[^\s#]")


def read_table(source: Source, *, with_gaps: bool = False) -> Table:
    """Read a text file, or a sheet of a workbook.

    Empty cells at the end of a row are dropped, unless the table may have gaps in its values.
    """
    path = source.path
    file_types.refuse_foreign(path)
    if file_types.by_suffix(path) is not file_types.WORKBOOK:
        if _MATRIX_MARKET.search(source.text, 0, 5000):
            raise ValueError(
                f"{path} is a Matrix Market file, and not a table. To read it as a network, give "
                "it a name that ends in .mtx."
            )
        return parse_table(path, source.text, with_gaps=with_gaps)
    from threshnet.formats.tables.workbooks import read_sheet

    rows = read_sheet(path, source.sheet)
    check_text_size(path, sum(sum(map(len, row)) for row in rows))  # cells can share one long text
    if with_gaps:  # a workbook does not store a row's last cells if they are empty
        width = max(map(len, rows), default=0)
        check_text_size(path, width * len(rows))
        rows = [row + [""] * (width - len(row)) for row in rows]
    text = "\n".join(separators.INTERNAL.join(row).replace("\n", " ") for row in rows)
    return parse_table(path, text, with_gaps=with_gaps)


def parse_table(path: FilePath, text: str, *, with_gaps: bool) -> Table:
    """Do as `read_table` does, for a text that was read already."""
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

    is_sif = file_types.by_suffix(path) is file_types.SIF
    split = separators.split_sif if is_sif else separators.split_table
    written, separator = split(path, texts, text)
    texts = list(map(str.rstrip, written, itertools.repeat(f" \t{separator}")))
    filled = np.frombuffer(bytes(map(bool, texts)), np.bool_)
    if not filled.any():
        raise ValueError(f"{path} is empty: it has no rows, apart from any comments.")
    lines, texts = np.flatnonzero(filled) + 1, list(filter(None, texts))
    blanks = lines - 1 - np.arange(len(lines)) - np.searchsorted(list(comments), lines)
    above = tuple(text.strip().strip("# ") for line, text in comments.items() if line < lines[0])
    table = Table(path, texts, lines, blanks, separator, above)
    if with_gaps:
        table = _with_empty_ends(table, list(itertools.compress(written, filled.tolist())))
    table = _without_footnotes(_without_margin(table))
    _refuse_doubtful_comments(table, comments)
    return table


def _refuse_doubtful_comments(table: Table, comments: dict[int, str]) -> None:
    """Raise at a line such as `#2,0,1`, which may be a comment or a row whose label is "#2".

    It is a comment if it has not the shape of a row, or if it is a known node's row with a # added.
    """
    tight = {line: text for line, text in comments.items() if _TIGHT_COMMENT.match(text)}
    if not tight:
        return
    sample = table.sample()
    shapes = set(map(_shape, sample[len(sample) // 2 :])) - {()}
    known = set(table.cells(range(table.width)).words)
    for line, text in tight.items():
        row = separators.loose_cells(text.strip()[1:], table.separator)
        is_only_row = len(table) == 1 and len(row) == table.width and any(_shape(row))
        # Where values may be missing, they fit any column.
        present = [cell for cell in row[1:] if not is_missing(cell)]
        has_gaps = len(present) < text.count(table.separator) == table.width - 1
        fits = _shape(row) in shapes or (present and all(map(is_value, present)) and has_gaps)
        if not (is_only_row or fits) or (row[0] in known and not row[0].isdigit()):
            continue
        # At the top, a header or a sentence may have that shape too.
        names = [cell for cell, value in zip(row[1:], _shape(row), strict=True) if not value]
        has_values = any(_shape(row)) and table.separator != " "
        if line > table.lines[0] or has_values or known.issuperset(names):
            raise located(
                table.path,
                line,
                f"{quoted('#' + row[0])} may start a comment or be a name. Put a space after the # "
                "of a comment, or remove the # from a name.",
            )


def _shape(row: list[str]) -> tuple[bool, ...]:
    """Tell which cells after the first hold values. A single letter may be a name."""
    words = (cell.casefold() for cell in row[1:])
    values = ((w, is_value(w) or w in FLAGS or is_missing(w)) for w in words)
    return tuple(found and not (len(w) == 1 and w.isalpha()) for w, found in values)


def _without_footnotes(table: Table) -> Table:
    """Drop last rows such as "Note: ...", if a blank line sets them apart."""
    end = len(table)
    while end and _FOOTNOTE.match(table.texts[end - 1]):
        end -= 1
    if not (end and table.is_set_apart(end - 1)):
        return table
    body = table.with_rows(table.texts[:end], slice(end))
    return dataclasses.replace(body, comments=table.comments)


def _with_empty_ends(table: Table, written: list[str]) -> Table:
    """Give rows back the empty cells that they end in, as far as any row has a cell there."""
    texts, separator = table.texts, table.separator
    if texts == written:
        return table
    whole = dataclasses.replace(table, texts=written)
    had = whole.widths
    changed = list(itertools.compress(range(len(texts)), map(operator.ne, texts, written)))
    kept = had.copy()
    kept[changed] = [texts[k].count(separator) + 1 for k in changed]
    later = had[len(had) // 2 :]
    last = kept[had <= later.max()].max()  # a title may be wider
    if later.min() == last + 1 and had[kept == last][0] == last:
        last += 1  # the header alone is shorter, as it is above R's row names
    texts = texts.copy()
    for k, lost in zip(changed, (np.minimum(had, last) - kept)[changed].tolist(), strict=True):
        texts[k] += separator * lost
    # The cells of `whole` are found already.
    return whole if texts == written else dataclasses.replace(table, texts=texts)


def _without_margin(table: Table) -> Table:
    """Drop the empty columns to the left of a table, in which only its title may stand."""
    texts, separator = table.texts, table.separator
    if not texts[-1].startswith(separator):
        return table
    trimmed = (row.rstrip(separator) for row in texts)
    rows = (row for row in trimmed if separator in row or is_value(row) or is_missing(row))
    margin = min(len(row) - len(row.lstrip(separator)) for row in rows)
    return dataclasses.replace(table, texts=[row.removeprefix(separator * margin) for row in texts])
