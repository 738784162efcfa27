"""The layout of a table of states or of measurements: its header, and which way round it is."""

import dataclasses
import itertools
import re
from collections.abc import Sequence

import numpy as np

from threshnet.formats.tables import state_labels
from threshnet.formats.tables.gene_columns import is_annotation
from threshnet.formats.tables.numerals import is_count, is_number, value_of
from threshnet.formats.tables.state_grid import Grid
from threshnet.formats.tables.state_labels import (
    NODE,
    SERIES,
    STATE,
    are_numbers,
    are_states,
    is_text,
)
from threshnet.formats.tables.table import Table, mostly
from threshnet.formats.tables.words import REMARKS, is_missing, keyword

_SAMPLE = 100


def read_grid(table: Table, *, measured: bool = False, kept: str | None = None) -> Grid:
    """Find the header and the cells. If they are `measured`, they may be any numbers.

    Columns of remarks are dropped, except one with the heading `kept`.
    """
    top, start = table.heading(lambda cell: not is_text(cell))
    if start + 1 < len(table) and _is_numeric_header(table, top, start, measured):
        top, start = start, start + 1
    while top and _is_upper_header(table, top - 1):
        top, start = top - 1, top
    header, body = None if top is None else table.row(top), table.below(start)
    if top is None and table.width == 1 and body.row(0)[0].isalpha() and is_missing(body.texts[0]):
        raise body.error(0, f"{body.quote(0)} may be a name or a missing value. Add a header.")
    width = max(body.width, len(header or ()))
    heading = "" if top is None else table.texts[top]  # no row is empty
    repeated = np.frombuffer(bytes(map(heading.__eq__, body.texts)), np.bool_)
    if repeated.all():
        raise table.error(start, "expected states below the header.")
    notes = itertools.takewhile(REMARKS.fullmatch, map(keyword, reversed(header or ())))
    repeats = np.flatnonzero(repeated) - np.arange(repeated.sum())
    body = body.select(~repeated) if len(repeats) else body
    advice = " Write NA where a value is missing." * bool(body.widths.max() <= width)
    body.require_width(width, least=width - len(list(notes)), advice=advice)
    if header is not None and len(header) < width:
        header = _with_corner(header, body, measured)
    gaps = np.flatnonzero(np.diff(body.blanks)) + 1
    across = [f"column {k + 1}" for k in range(width)]
    down = [f"line {line}" for line in body.lines.tolist()]
    breaks = tuple(gaps.tolist()), tuple(repeats.tolist())
    grid = Grid(table.path, measured, header, body.cells(range(width)), down, across, *breaks)
    return _labels_first(_without_blank_columns(grid), kept)


def _without_blank_columns(grid: Grid) -> Grid:
    """Drop the columns that have neither a heading nor cells. They may set series apart."""
    if grid.header and all(grid.header):
        return grid
    filled = grid.cells.codes.any(axis=0)  # the code 0 is the empty cell
    if grid.header is None:
        for k in np.flatnonzero(~filled)[:1].tolist():
            raise ValueError(
                f"{grid.path}: {grid.column_places[k]} is empty. Remove it, or write NA in it if "
                "its values are missing."
            )
        return grid
    filled |= np.array(list(map(bool, grid.header)))
    spaced = frozenset(itertools.compress(grid.column_places[1:], ~filled))
    return dataclasses.replace(grid, spaced=spaced).with_columns(np.flatnonzero(filled).tolist())


def _is_numeric_header(table: Table, top: int | None, start: int, measured: bool) -> bool:
    """Whether a row of numbers counts the columns, as times or as pandas' default names do."""
    row = table.row(start)
    if top is not None and _names_series(table.cell(top, 0)):
        return False
    if any(words.fullmatch(keyword(row[0])) for words in (NODE, STATE, SERIES)):
        has_header = (
            top is not None and table.widths[top] == len(row) and not table.is_set_apart(top)
        )
        is_node = has_header or state_labels.may_be_gene(row[0])
        return not (is_node and (measured or are_states(row[1:])))
    if measured:  # a gene's values may rise too
        lacks_corner = len(row) == table.width - 1 and all(map(is_number, row))  # as R writes it
        return top is None and (not row[0] or is_annotation(row[0]) or lacks_corner)
    counts = [value_of(cell) for cell in row[is_text(row[0]) :]]
    rising = all(a < b for a, b in itertools.pairwise(counts))
    if not row[0] and are_states(row):  # unless it is a state whose first value is missing
        below = table.below(start + 1).above(3).column(0)
        rising &= not are_states(below) or (row[1] == "0" and below in (["0"], ["0", "1"]))
    return top is None and rising and (not row[0] or (len(counts) > 2 and counts[-1] > 1))


def _is_upper_header(table: Table, index: int) -> bool:
    """Whether a row above the header is no title, but puts the columns into series."""
    row, (corner, *labels) = table.row(index), table.row(index + 1)
    fits = any(row[2:]) and len(row) <= table.width
    if table.is_set_apart(index) or not fits or table.separator == " ":
        return False
    if _names_series(row[0]) and STATE.fullmatch(keyword(corner)):
        return True
    are_groups = len(set(row[1:]) - {""}) > 1 and (not row[0] or len(set(row)) < len(row))
    states_across = NODE.fullmatch(keyword(corner)) or _counts(labels, STATE)
    if are_groups and states_across and len(set(labels)) == len(labels):
        message = "seems to put the columns into series. Start it with 'series', and the next line"
        raise table.error(index, f"{table.quote(index)} {message} with 'time'.")
    return False


def _names_series(heading: str) -> bool:
    return bool(SERIES.fullmatch(keyword(heading))) or keyword(heading) == "condition"


def _with_corner(header: list[str], body: Table, measured: bool) -> list[str]:
    """Add the heading that is lacking above a first or a last column of labels."""
    are_values = are_numbers if measured else are_states
    last = [row[-1] for row in body.sample()]
    completed = body.with_row_names(header, lambda cell: not are_values([cell]))
    if len(header) + 1 == body.width:
        if not any(last) and (completed == header or state_labels.is_label(header[0])):
            return [*header, ""]  # only the rows end in a separator
        if completed != header and any(last):
            return completed
        if not are_values(last):
            return [*header, ""]
    raise body.error(0, f"expected {len(header)} cells, as in the header, but got {body.width}.")


def _labels_first(grid: Grid, kept: str | None) -> Grid:
    """Drop the columns of remarks, and move labels from the last column to the first."""
    headings = list(map(keyword, grid.header or [""] * len(grid.column_places)))
    are_values = are_numbers if grid.measured else are_states
    order = [
        k
        for k, heading in enumerate(headings)
        if not (k and REMARKS.fullmatch(heading))
        or (grid.header and grid.header[k] == kept)
        or (are_values(cells := grid.cells.column(k)) and not all(map(is_missing, cells)))
    ]
    if headings[1:] and not headings[0] and state_labels.LISTS_NODES.fullmatch(headings[1]):
        order = order[is_count(grid.cells.column(0)) :]  # the row numbers of pandas or R
    last = [] if grid.labelled else grid.cells.column(order[-1])
    named = len(set(last)) == len(last) > 2 and all(map(is_text, last)) and not are_states(last)
    if named:
        order.insert(0, order.pop())
    return grid.with_columns(order)


def orientation(grid: Grid, nodes: Sequence[str]) -> str | None:
    """Return where the labels say that the states are: "rows" or "columns", if they do."""
    across = grid.header[int(grid.labelled) :] if grid.header else []
    down = grid.cells.column(0) if grid.labelled else []
    corner = keyword(grid.header[0]) if grid.header and grid.labelled else ""
    numbered_across, numbered_down = (
        all(map(is_number, axis[:_SAMPLE])) for axis in (across, down)
    )
    repeats_across, repeats_down = (len(set(axis)) < len(axis) for axis in (across, down))
    state, series = STATE.fullmatch(corner), _names_series(corner)
    known = set(nodes).__contains__
    if mostly(known, across) != mostly(known, down):
        return "rows" if mostly(known, across) else "columns"
    by_rows = (
        (state and not numbered_across and not (series and repeats_across))
        or (series and (repeats_down or _names_states(across)))
        or (numbered_down and not numbered_across and not NODE.fullmatch(corner))
        or any(
            state_labels.is_time(keyword(across[k - 1])) for k in grid.label_columns if k and down
        )
        or _counts(down, STATE)
        or _counts(across, NODE, "x")
    )
    by_columns = (
        NODE.fullmatch(corner)
        or (state and numbered_across and not numbered_down)
        or (series and (repeats_across or _names_states(down)))
        or _counts(across, STATE)
        or _counts(down, NODE, "x")
    )
    # R numbers its rows and heads its columns V1, V2, ..., whatever they hold.
    unnamed = numbered_down and is_count(across)
    if bool(by_rows) != bool(by_columns) and not (unnamed and not corner and not numbered_across):
        return "rows" if by_rows else "columns"
    is_symmetric = not across and not down and np.array_equal(grid.cells.codes, grid.cells.codes.T)
    return "rows" if is_symmetric else None


def _names_states(labels: list[str]) -> bool:
    """Whether the first of these labels is a heading for the labels of states."""
    return bool(labels) and state_labels.names_no_gene(labels[0])


def _counts(labels: list[str], words: re.Pattern[str], letter: str | None = None) -> bool:
    """Whether the first labels are one of these words with a number, such as t1, t2, t3."""
    stems = (
        re.sub(r"\d+", "", keyword(label)) if re.search(r"\d", label) else None
        for label in labels[:_SAMPLE]
    )
    first = next(stems, None)
    fits = first is not None and (first == letter or words.fullmatch(first))
    return bool(fits) and all(stem == first for stem in stems)
