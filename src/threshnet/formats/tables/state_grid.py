"""The layout of a table of states: its header, its labels, and which way round it is."""

import dataclasses
import itertools
import re
from collections.abc import Sequence

import numpy as np

from threshnet.formats.source import FilePath, Source
from threshnet.formats.tables.cells import Cells
from threshnet.formats.tables.numerals import is_number, value_of
from threshnet.formats.tables.table import REMARKS, Table, keyword, mostly, read_table
from threshnet.network.names import default_names

_WORDS = {"on": 1, "off": 0, "true": 1, "false": 0, "+": 1, "-": -1}
_NODE = re.compile(r"(node|gene|neuron|protein|species|unit|pixel|variable|tf)(s|name|id)?")
_STATE = re.compile(
    r"t|tp|(time|step|state|sample|pattern|obs?|observation|attractor|phase|stage|condition|"
    r"celltype|phenotype|second|minute|hour|day)s?"
    r"(points?|steps?|name|id|h|hrs?|hours?|min|minutes?|sec|seconds?|days?)?"
)
_SERIES = re.compile(r"(series|trajectory|sequence|replicate|experiment|run|cycle)(name|id)?")
_LABEL = re.compile(r"(label|name|id|index|class|unnamed0)s?")
_ALSO_GENES = ("t", "run", "cycle", "id")


@dataclasses.dataclass(frozen=True)
class Grid:
    """A rectangle of cells under an optional header, and where each lies in its file."""

    path: FilePath
    header: list[str] | None
    cells: Cells
    row_places: list[str]
    column_places: list[str]
    gaps: tuple[int, ...] = ()  # rows that follow a blank line
    repeats: tuple[int, ...] = ()  # rows that follow a repeat of the header

    def place(self, row: int, column: int) -> str:
        """Where a cell is: its line, and then its column."""
        return ", ".join(sorted((self.row_places[row], self.column_places[column]), reverse=True))

    @property
    def labelled(self) -> bool:
        """Whether the first column holds labels."""
        if self.header and not self.header[0]:  # unless it is a node that lacks its name
            cells = self.cells.column(0)
            return len(set(cells)) == len(cells) or None in map(state_value, cells)
        if self.header and _NODE.fullmatch(keyword(self.header[0])):
            return True
        return _is_label_column(self, 0) or mostly(_is_text, self.cells.column(0))


def state_value(cell: str) -> int | None:
    """1, 0 or -1 for a cell that holds a node's state."""
    value = _WORDS.get(cell.casefold(), value_of(cell))
    return int(value) if value in (1, 0, -1) else None


def read_grid(source: Source, states_in: str | None, nodes: Sequence[str]) -> Grid:
    """A table of states, turned so that each state is a row."""
    table = read_table(source)
    if table.width == 1 and re.fullmatch("[01]{2,}", table.row(-1)[0]) and states_in != "columns":
        return _grid(_spelled_out(table))
    table.refuse_total()
    grid = _labels_first(_grid(table))
    return grid if (states_in or _orientation(grid, nodes)) == "rows" else _transposed(grid)


def label_columns(grid: Grid) -> tuple[int | None, int | None, list[int]]:
    """The columns with the states' labels and with their series, and others that are no nodes."""
    found = [k for k in range(len(grid.column_places)) if _is_label_column(grid, k)]
    found = sorted({0, *found}) if grid.labelled else found
    headings = {k: keyword(grid.header[k]) if grid.header else "" for k in found}
    series = next((k for k in found if _SERIES.fullmatch(headings[k])), None)
    others = sorted(set(found) - {series}, key=lambda k: (not _STATE.fullmatch(headings[k]), k))
    return (others[0] if others else None), series, others[1:]


def _is_text(cell: str) -> bool:
    return not is_number(cell) and cell.casefold() not in _WORDS


def _is_label_column(grid: Grid, column: int) -> bool:
    heading = keyword(written := grid.header[column] if grid.header else "")
    if not any(words.fullmatch(heading) for words in (_STATE, _SERIES, _LABEL)):
        return False
    may_be_gene = heading in _ALSO_GENES and written != "t"  # the gene is T
    if not may_be_gene or None in map(state_value, grid.cells.column(column)):
        return True
    if _SERIES.fullmatch(heading):
        raise ValueError(
            f"{grid.path}: {heading!r} in {grid.column_places[column]} may be a node or tell "
            "series apart. Call it 'series', or give the node a longer name."
        )
    return False


def _spelled_out(table: Table) -> Table:
    """A table with a state such as 0110 on each line, as one with a cell for each node."""
    start = next(i for i, text in enumerate(table.texts) if text.strip()[0] in "01")
    texts = [" ".join(text) for text in table.texts[start:]]
    return table.with_rows(texts, slice(start, None), " ")


def _grid(table: Table) -> Grid:
    top, start = table.heading(lambda cell: not _is_text(cell))
    corner = None if top is None else keyword(table.row(top)[0])
    counting = start + 1 < len(table) and _is_numeric_header(table.row(start), corner is None)
    if counting and not _SERIES.fullmatch(corner or ""):
        top, start = start, start + 1
    header, body = None if top is None else table.row(top), table.below(start)
    width = max(body.width, len(header or ()))
    repeated = np.array([top is not None and text == table.texts[top] for text in body.texts])
    if repeated.all():
        raise table.error(start, "expected states below the header.")
    notes = itertools.takewhile(REMARKS.fullmatch, map(keyword, reversed(header or ())))
    repeats = np.flatnonzero(repeated) - np.arange(repeated.sum())
    body = body.select(~repeated) if len(repeats) else body
    body.require_width(width, least=width - len(list(notes)))
    if header is not None and len(header) < width:
        header = _with_corner(header, body)
    gaps = np.flatnonzero(np.diff(body.blanks)) + 1
    across = [f"column {k + 1}" for k in range(width)]
    down = [f"line {line}" for line in body.lines.tolist()]
    breaks = tuple(gaps.tolist()), tuple(repeats.tolist())
    return Grid(table.path, header, body.cells(range(width)), down, across, *breaks)


def _with_corner(header: list[str], body: Table) -> list[str]:
    """R, for one, gives the column of labels no heading."""
    for end, completed in (0, ["", *header]), (-1, [*header, ""]):
        ends = (state_value(row[end]) for row in body.sample())
        if len(completed) == body.width and None in ends:
            return completed
    raise body.error(0, f"expected {len(header)} cells, as in the header, but got {body.width}.")


def _labels_first(grid: Grid) -> Grid:
    """The grid without columns of remarks, and with labels moved from the end to the front."""
    headings = list(map(keyword, grid.header or [""] * len(grid.column_places)))
    order = [k for k, heading in enumerate(headings) if not k or not REMARKS.fullmatch(heading)]
    last = grid.cells.column(order[-1])
    if not grid.labelled and len(set(last)) == len(last) > 2 and all(map(_is_text, last)):
        order.insert(0, order.pop())
    if order == list(range(len(headings))):
        return grid
    return dataclasses.replace(
        grid,
        header=grid.header and [grid.header[k] for k in order],
        cells=grid.cells.take(order),
        column_places=[grid.column_places[k] for k in order],
    )


def _is_numeric_header(row: list[str], first: bool) -> bool:
    """Whether a row of numbers counts the columns, as times or as pandas' default names do."""
    corner = keyword(row[0])
    if any(words.fullmatch(corner) for words in (_NODE, _STATE, _SERIES)):
        return corner not in _ALSO_GENES or None in map(state_value, row[1:])
    counts = [value_of(cell) for cell in row[_is_text(row[0]) :]]
    rising = all(a < b for a, b in itertools.pairwise(counts))
    return first and rising and (not row[0] or (len(counts) > 2 and counts[-1] > 1))


def _transposed(grid: Grid) -> Grid:
    skip = int(grid.labelled)
    codes, words, across = grid.cells.codes.T[skip:], grid.cells.words, grid.row_places
    header = grid.cells.column(0) if skip else None
    if grid.header:  # it holds the states' labels, whatever they look like
        known = {word: code for code, word in enumerate(words)}
        labels = [known.setdefault(label, len(known)) for label in grid.header[skip:]]
        codes, words = np.column_stack((np.array(labels, np.int32), codes)), list(known)
        corner = "series" if skip and _SERIES.fullmatch(keyword(grid.header[0])) else "label"
        header = [corner, *(header or default_names(len(across)).names)]
        across = ["the header", *across]
    return Grid(grid.path, header, Cells(codes, words), grid.column_places[skip:], across)


def _orientation(grid: Grid, nodes: Sequence[str]) -> str:
    """Where the labels say that the states are."""
    across = grid.header[int(grid.labelled) :] if grid.header else []
    down = grid.cells.column(0) if grid.labelled else []
    corner = keyword(grid.header[0]) if grid.header and grid.labelled else ""
    numbered_across, numbered_down = (all(map(is_number, axis)) for axis in (across, down))
    state, series = _STATE.fullmatch(corner), _SERIES.fullmatch(corner)
    known = set(nodes).__contains__
    if mostly(known, across) != mostly(known, down):
        return "rows" if mostly(known, across) else "columns"
    by_rows = (
        (state and not numbered_across)
        or (series and len(set(down)) < len(down))
        or (numbered_down and not numbered_across and not _NODE.fullmatch(corner))
        or _counts(down, _STATE)
        or _counts(across, _NODE, "x")
    )
    by_columns = (
        _NODE.fullmatch(corner)
        or (state and numbered_across and not numbered_down)
        or (series and len(set(across)) < len(across))
        or _counts(across, _STATE)
        or _counts(down, _NODE, "x")
    )
    if bool(by_rows) != bool(by_columns):
        return "rows" if by_rows else "columns"
    if not across and not down and np.array_equal(grid.cells.codes, grid.cells.codes.T):
        return "rows"
    raise ValueError(
        f"{grid.path} does not say whether each state is a row or a column, and that changes the "
        "answer. Use --states-in rows or --states-in columns (`states_in=` in Python), or head "
        "the first column 'state' or 'node'."
    )


def _counts(labels: list[str], words: re.Pattern[str], letter: str | None = None) -> bool:
    """Whether all labels are one of these words with a number, such as t1, t2, t3."""
    stems = {re.sub(r"\d+", "", keyword(label)) for label in labels}
    numbered = all(re.search(r"\d", label) for label in labels)
    return numbered and len(stems) == 1 and bool(letter in stems or words.fullmatch(min(stems)))
