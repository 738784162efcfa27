"""Tables that are matrices, with or without labels."""

import re
from typing import Any

import numpy as np

from threshnet.formats.source import Source, quoted
from threshnet.formats.square_matrices import IF_EDGES, matrix_fields
from threshnet.formats.tables import edge_header
from threshnet.formats.tables.numerals import is_count, is_number, read_numbers
from threshnet.formats.tables.table import Table, mostly
from threshnet.formats.tables.words import (
    BIAS,
    REMARKS,
    THRESHOLD,
    is_summary_label,
    keyword,
    letters,
    require_names,
    summarises,
)
from threshnet.network.constructors import weights_from_positions
from threshnet.network.names import suggestion
from threshnet.network.weights import Numbers

_MANY_EDGES = 7  # rows of three numbers that nobody would mean as a matrix
_NO_NODE = "A matrix with labels need not be square, but this does not seem to be a node."
_IGNORE = "Remove it, or if it is a column use --columns ignore={} (`columns=` in Python)."


def is_matrix(table: Table, source: Source) -> bool:
    """Whether a table is a matrix, rather than an edge list."""
    if source.chosen.keys() - {"ignore"}:
        return False
    if found := edge_header.find_header(table, {}):  # unless its nodes are called pre and post
        labels = {letters(row[0]) for row in table.below(found[1]).sample()}
        return len(labels) > 1 and labels <= set(
            map(letters, found[0][len(found[0]) > len(labels) :])
        )
    sample = [row for row in table.sample() if len(row) == table.width]
    if (
        table.width != 3
        and sample
        and all(map(is_number, sample[0]))
        and not (is_count(sample[0]) and len(sample[0]) > 2)
    ):
        return True
    columns = list(zip(*(sample[1:] or sample), strict=True))
    if any(mostly(lambda cell: cell and not is_number(cell), column) for column in columns[1:3]):
        return False
    numbered = len(columns) == 3 and all(map(str.isdigit, columns[0] + columns[1]))
    many = len(table) >= _MANY_EDGES or (source.values is not None and len(table) != 3)
    return not (numbered and many and source.rows is None)


def read_matrix(table: Table, source: Source) -> dict[str, Any]:
    """Return the arguments of `Network` for a table that is a matrix."""
    top, start = table.heading(is_number)
    if _is_numeric_header(table, start):
        top, start = start, start + 1
    header, body = [] if top is None else table.row(top), table.below(start)
    header = header and body.with_row_names(header, lambda c: c in header or not is_number(c))
    width = max(body.width, len(header))
    position, down = _row_labels(body, header, width)
    header += [""] * (width - len(header))
    edge_header.require_columns(table, header, source.chosen)
    ignored = edge_header.positions(header, source.chosen.get("ignore", []))
    remarks = set(filter(_is_remark, set(header).difference(down)))
    ignored += [k for k, label in enumerate(header) if label in remarks]
    columns = [k for k in range(width) if k != position and k not in ignored]
    if not columns:
        raise body.error(0, f"expected a matrix of weights, got {body.quote(0)}.")
    least = max(columns[-1], position or 0) + 1
    body.require_width(width, least=least, advice=" Write 0 where there is no edge.")
    across = [] if top is None else [header[k] for k in columns]
    require_names(table.path, down, lambda k: f"line {body.lines[k]}")
    require_names(table.path, across, lambda k: f"line {table.lines[top]}, column {columns[k] + 1}")
    table.above(start if top is None else top).require_titles([*down, *across])

    corner = "" if position is None else header[position]
    if down and across and not _is_positional(down, across):
        across = _respelled(across, down)
        _check_unmatched(table.below(top or 0), body, columns, down, across)
        matrix, names = _aligned(body, read_numbers(body, columns, "weight"), down, across)
        return matrix_fields(source, matrix, names, corner)
    if len(columns) != len(body):
        raise body.error(
            min(len(columns), len(body) - 1),
            f"a matrix must be square or have labels on both axes, but this has {len(body)} rows "
            f"and {len(columns)} columns." + IF_EDGES * (width == 3),
        )
    names = across if is_count(down) and across and not is_count(across) else down or across
    return matrix_fields(source, read_numbers(body, columns, "weight"), names or None, corner)


def _is_remark(label: str) -> bool:
    return bool(REMARKS.fullmatch(keyword(label)))


def _row_labels(body: Table, header: list[str], width: int) -> tuple[int | None, list[str]]:
    """Return the column that labels the rows, if any, and the labels."""
    first = body.column(0)
    if header[:1] == [""] or mostly(lambda cell: not is_number(cell), first):
        return 0, first
    if width == len(body) + 1 and sorted(header[1 - width :]) == sorted(first):
        return 0, first
    if width in (len(body) + 1, len(header)) and not is_number(body.row(0)[-1]):
        last = [body.row(index)[-1] for index in range(len(body))]
        if not any(map(is_number, last)) and not any(map(_is_remark, header[-1:])):
            return width - 1, last
    return None, []


def _is_numeric_header(table: Table, index: int) -> bool:
    """Whether a row that has numbers holds the labels of the rows below it."""
    row, size = table.row(index), len(table) - index - 1
    if not size:
        return False
    if not row[0] and len(row) > 1:
        return len(set(row)) == len(row)
    if len(row) not in (size, size + 1):
        return False
    if table.widths[-1] == size + 1:
        has_corner = len(row) == size or not is_number(row[0])
        return has_corner and sorted(row[-size:]) == sorted(table.below(index + 1).column(0))
    return size > 1 and is_count(row)


def _is_positional(down: list[str], across: list[str]) -> bool:
    """Whether one axis only counts, as R's row numbers or its V1, V2, ... do."""
    if is_count(across) and across[0].startswith("V") and all(map(str.isdecimal, down)):
        return True
    if len(down) < 2 or not (is_count(down) or is_count(across)):
        return False
    return set(map(_as_r_keeps_it, down)).isdisjoint(map(_as_r_keeps_it, across))


def _as_r_keeps_it(label: str) -> str:
    """R changes a heading's marks, and puts an X before one that starts with a digit."""
    return re.sub(r"^[vx](?=\d)", "", letters(label))


def _respelled(across: list[str], down: list[str]) -> list[str]:
    """Give each column the label of its row, where the two differ in letter case or by R's hand."""
    for key in str.casefold, _as_r_keeps_it:
        rows, columns = set(down) - set(across), set(across) - set(down)
        spellings = {key(label): label for label in rows}
        if len(spellings) == len(rows) and len(set(map(key, columns))) == len(columns):
            across = [spellings.get(key(a), a) if a in columns else a for a in across]
    return across


def _check_unmatched(
    header: Table, body: Table, columns: list[int], down: list[str], across: list[str]
) -> None:
    """Raise at a label on one axis alone that may be a typing error, or may not be a node."""
    only_across, only_down = set(across) - set(down), set(down) - set(across)
    for label in filter(only_across.__contains__, across):
        problem = f"the column {quoted(label)} has no row"
        if len(down) == len(across):
            rule = "A square matrix must have the same labels on both axes."
            raise header.error(0, f"{problem}. {rule}{suggestion(label, only_down)}")
        cell = body.cell(0, columns[across.index(label)])
        if _is_no_node(label) or (cell and not is_number(cell)):
            raise header.error(0, f"{problem}. {_NO_NODE} {_IGNORE.format(label)}")
    for label in filter(_is_no_node, filter(only_down.__contains__, down)):
        problem = f"the row {quoted(label)} has no column. {_NO_NODE}"
        raise body.error(down.index(label), f"{problem} Remove it.")


def _is_no_node(label: str) -> bool:
    word = keyword(label)
    may_be_gene = len(word) <= 3 and not label.islower()  # such as TH
    is_level = not may_be_gene and (THRESHOLD.fullmatch(word) or BIAS.fullmatch(word))
    return bool(is_level) or is_summary_label(label) or word in ("weight", "sign", "value")


def _aligned(
    body: Table, matrix: Numbers, down: list[str], across: list[str]
) -> tuple[Any, list[str]]:
    """Return the square matrix over all labels, in the longer axis's order, and those labels."""
    for labels, other, numbers in (down, across, matrix), (across, down, matrix.T):
        named = is_summary_label(labels[-1])
        if (named or labels[-1] not in other) and summarises(
            numbers[-1], numbers[:-1], named=named
        ):
            problem = f"{quoted(labels[-1])} holds the sums or means of the other weights."
            raise body.error(-1 if labels is down else 0, f"{problem} {_IGNORE.format(labels[-1])}")
    names = list(dict.fromkeys(down + across if len(down) >= len(across) else across + down))
    place = {name: position for position, name in enumerate(names)}
    rows, columns = (np.array([place[label] for label in axis]) for axis in (down, across))
    if len(down) == len(across):
        return (matrix if down == across else matrix[:, np.argsort(columns)]), names
    i, j = np.nonzero(matrix)
    return weights_from_positions(columns[j], rows[i], matrix[i, j], len(names)), names
