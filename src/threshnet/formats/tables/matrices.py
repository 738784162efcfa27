"""Square matrices, with or without labels."""

import re
from typing import Any

import numpy as np

from threshnet.formats.source import Axis, FilePath, OptionNeeded, Source, Values, quoted
from threshnet.formats.tables import edge_columns
from threshnet.formats.tables.node_lists import with_thresholds
from threshnet.formats.tables.numerals import is_number, read_numbers, value_of
from threshnet.formats.tables.table import REMARKS, Table, keyword, mostly
from threshnet.network.names import suggestion
from threshnet.network.weights import Numbers

_SOURCES, _TARGETS = "(sources?|from|regulators?|pre)", "(targets?|to|post)"
# The rows are named first. A corner with arrows may mean otherwise, and so settles nothing.
_CORNERS: dict[Axis, re.Pattern[str]] = {
    "sources": re.compile(rf"(?i){_SOURCES}([\\/_ -]*{_TARGETS})?"),
    "targets": re.compile(rf"(?i){_TARGETS}([\\/_ -]*{_SOURCES})?"),
}
_IF_EDGES = " If these are edges, add the header 'source target weight'."
_MANY_EDGES = 7  # rows of three numbers that nobody would mean as a matrix


def is_matrix(table: Table, rows: Axis | None, values: Values | None) -> bool:
    """Whether a table is a matrix, rather than an edge list."""
    if layout := edge_columns.by_header(table):  # unless its nodes are called "pre" and "post"
        labels = {keyword(row[0]) for row in layout.body.sample()}
        return len(labels) > 1 and labels <= set(layout.headings)
    sample = [row for row in table.sample() if len(row) == table.width]
    if table.width != 3 and sample and all(map(is_number, sample[0])):
        return True
    columns = list(zip(*(sample[1:] or sample), strict=True))
    if any(mostly(lambda cell: cell and not is_number(cell), column) for column in columns[1:3]):
        return False
    numbered = len(columns) == 3 and all(map(str.isdigit, columns[0] + columns[1]))
    many = len(table) >= _MANY_EDGES or (values is not None and len(table) != 3)
    return not (numbered and many and rows is None)


def read_matrix(table: Table, source: Source) -> dict[str, Any]:
    """Return the arguments of `Network` for a table that is a matrix."""
    top, start = table.heading(is_number)
    if _is_numeric_header(table, start):
        top, start = start, start + 1
    header, body = [] if top is None else table.row(top), table.below(start)
    width = max(body.width, len(header))
    remarks = len(header) == width == len(body) + 2 and bool(REMARKS.fullmatch(keyword(header[-1])))
    body.require_width(width, least=width - remarks, advice=" Write 0 where there is no edge.")
    header, columns = header[: width - remarks], list(range(width - remarks))

    corner, names = "", header or None
    if found := _row_labels(body, header, len(columns)):
        position, names = found
        corner = header.pop(position) if len(header) == len(columns) else ""
        columns.pop(position)
        _require_distinct(body, names, "row")
    if top is not None:
        if len(header) != len(columns):
            raise table.error(top, f"{len(header)} labels stand above {len(columns)} columns.")
        _require_distinct(table, header, "column", top)
        if found:
            columns = [columns[k] for k in _column_order(table, top, header, body, found[1])]
    if len(columns) != len(body):
        raise body.error(
            min(len(columns), len(body) - 1),
            f"a matrix must be square, but this has {len(body)} rows and {len(columns)} columns."
            + _IF_EDGES * (width == 3),
        )
    matrix = read_numbers(body, columns, "weight")
    return matrix_fields(source, matrix, names, corner)


def matrix_fields(
    source: Source, matrix: Numbers, names: list[str] | None = None, corner: str = ""
) -> dict[str, Any]:
    """Return the arguments of `Network` for a square matrix, as it stands in its file."""
    weights = as_weights(
        source.path, oriented(source.path, matrix, source.rows, corner), source.values
    )
    return with_thresholds({"weights": weights, "names": names}, source)


def oriented(path: FilePath, matrix: Numbers, rows: Axis | None, corner: str = "") -> Numbers:
    """The matrix with row = target. The top left cell may say what its rows are."""
    stated = next((axis for axis, form in _CORNERS.items() if form.fullmatch(corner)), None)
    if rows and stated and rows != stated:
        raise ValueError(f"{path} says with {corner!r} that its rows are {stated}, not {rows}.")
    if not (rows or stated or np.array_equal(matrix, matrix.T)):
        raise OptionNeeded(
            f"{path} is not symmetric, and does not say which axis is the source. Use --rows "
            "sources if the entry in row A, column B is the effect of A on B, or --rows targets "
            "if it is that of B on A (`rows=` in Python)." + _IF_EDGES * (len(matrix) == 3)
        )
    return matrix.T if (rows or stated) == "sources" else matrix


def as_weights(path: FilePath, matrix: Numbers, values: Values | None) -> Numbers:
    """A matrix holds weights, unless `values` says that it holds signs, with 2 for inhibition."""
    if values != "signs":
        return matrix
    for value in np.setdiff1d(matrix, (-1, 0, 1, 2))[:1]:
        raise ValueError(f"{path} has the unknown sign {value}. Use --values weights.")
    return np.where(matrix == 2, -1, matrix)


def _row_labels(body: Table, header: list[str], width: int) -> tuple[int, list[str]] | None:
    """Which column labels the rows, 0 or -1, and the labels."""
    first = _first_cells(body)
    counted = header[:1] == [""] or (
        width == len(body) + 1 and _same_labels(header[1 - width :], first)
    )
    if counted or mostly(lambda cell: not is_number(cell), first):
        return 0, first
    if width == len(body) + 1 and not is_number(body.row(0)[-1]):
        last = [body.row(index)[-1] for index in range(len(body))]
        return None if any(map(is_number, last)) else (-1, last)
    return None


def _first_cells(table: Table) -> list[str]:
    return [text.split(table.separator, 1)[0].strip() for text in table.texts]


def _is_numeric_header(table: Table, index: int) -> bool:
    """Whether a row that has numbers holds the labels of the rows below it."""
    row, size = table.row(index), len(table) - index - 1
    if not size or len(row) not in (size, size + 1):
        return False
    if not row[0]:
        return len(set(row)) == len(row)
    if table.widths[-1] == size + 1:
        has_corner = len(row) == size or not is_number(row[0])
        return has_corner and _same_labels(row[-size:], _first_cells(table.below(index + 1)))
    counts = list(map(value_of, row))  # pandas numbers the columns from 0
    return size > 1 and counts in (list(range(size)), list(range(1, size + 1)))


def _same_labels(across: list[str], down: list[str]) -> bool:
    return sorted(across) == sorted(down)


def _require_distinct(table: Table, labels: list[str], kind: str, row: int | None = None) -> None:
    seen: dict[str, int] = {}
    for position, label in enumerate(labels):
        index = position if row is None else row
        if not label:
            raise table.error(index, f"{kind} {position + 1} has no label.")
        if (first := seen.setdefault(label, position)) != position:
            where = f"on line {table.lines[first]}" if row is None else "further left"
            raise table.error(index, f"the {kind} {quoted(label)} is also {where}.")


def _as_r_keeps_it(label: str) -> str:
    """R changes a heading's marks, and puts an X or a V before one that starts with a digit."""
    return re.sub(r"^[vx](?=\d)", "", keyword(label))


def _column_order(
    table: Table, top: int, across: list[str], body: Table, down: list[str]
) -> list[int]:
    """The column of each row's node, by the strictest likeness under which all labels match."""
    for key in str, str.casefold, _as_r_keeps_it:
        positions = {key(label): position for position, label in enumerate(across)}
        if len(across) == len(down) == len(positions) and positions.keys() == set(map(key, down)):
            return [positions[key(label)] for label in down]
    shape = f"{len(down)} rows and {len(across)} columns"
    rule = "Rows and columns must have the same labels."
    rule = rule if len(down) == len(across) else f"A matrix must be square, but this has {shape}."
    only_across, only_down = set(across) - set(down), set(down) - set(across)
    for label in filter(only_across.__contains__, across):
        hint = suggestion(label, only_down)
        raise table.error(top, f"the column {quoted(label)} has no row. {rule}{hint}")
    label = next(filter(only_down.__contains__, down))
    raise body.error(down.index(label), f"the row {quoted(label)} has no column. {rule}")
