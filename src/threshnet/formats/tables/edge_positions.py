"""The layout of an edge list that has no header."""

import re

from threshnet.formats.tables import sif
from threshnet.formats.tables.numerals import is_count, is_number
from threshnet.formats.tables.signs import is_sign, is_value
from threshnet.formats.tables.table import Table, mostly

_ACCESSION = re.compile(r"[A-Z]{3,}\d{5,}")  # such as RegulonDB's ECK120011345


def by_position(table: Table, is_sif: bool) -> tuple[Table, Table, dict[str, list[int]]]:
    """Return the title rows, the rows of edges, and the columns of each role.

    The columns are source, target and value, or else the sign stands in the middle.
    """
    if is_sif:
        return table.above(0), sif.one_target_a_row(table), _roles(0, 2, 1)
    top, first = table.row(0), 0
    if len(table) > 1 and is_count(top[not top[0] :]) and not all(map(is_number, table.row(1))):
        start = 1  # R's V1, V2, V3 or pandas' 0, 1, 2, perhaps beside row numbers
        first = int(not table.below(1).with_row_names(top)[0])
    else:
        start = _title_rows(table)
    body = table.below(start)
    if body.width < first + 2:
        raise body.error(0, f"an edge needs a source and a target, got {body.quote(0)}.")
    rows = [row[first:] for row in body.sample() if len(row) == body.width]
    columns = list(zip(*rows, strict=True))
    order: tuple[int, ...] = (0, 1, 2)[: max(2, len(columns))]
    if len(columns) == 2 and mostly(lambda cell: is_sign(cell) and not cell.isalpha(), columns[1]):
        raise body.error(-1, f"{body.quote(-1)} has a sign, but lacks a source or a target.")
    if len(columns) == 3:
        _, middle, last = columns
        symbols = mostly(("+", "-", "-1", "+1").__contains__, middle) and not {*last} & {"+", "-"}
        if symbols or sum(map(is_value, middle)) > sum(map(is_value, last)):
            order = 0, 2, 1
    elif len(columns) > 4 and all(mostly(_ACCESSION.fullmatch, columns[k]) for k in (0, 2)):
        return table.above(start), body, _roles(1, 3, 4) | {"ignore": [0, 2]}
    return table.above(start), body, _roles(*(first + k for k in order))


def _roles(source: int, target: int, *sign: int) -> dict[str, list[int]]:
    return {"source": [source], "target": [target], "sign": [*sign], "weight": [], "type": []}


def _title_rows(table: Table) -> int:
    """Count the rows at the top that cannot be edges, not even mistyped ones."""
    rows = table.sample()
    start = next(
        (k for k, row in enumerate(rows) if len(row) > 2 and any(map(is_value, row[1:3]))), 0
    )
    names = {cell for row in rows[start:] for cell in row if not is_number(cell)}
    for index, row in enumerate(rows[:start]):
        set_apart = any(map(table.is_set_apart, range(index, start)))
        has_node = bool(names.intersection(row))
        if len(row) in (3, table.width) and (has_node or table.separator != " "):
            return index
        if (len(row) == 2 and has_node) or (not set_apart and (len(row) in (2, 3) or has_node)):
            return index
    return start
