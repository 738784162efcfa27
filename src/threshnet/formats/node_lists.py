"""The table of nodes and thresholds that goes beside an edge list or a matrix."""

import re
from collections.abc import Sequence

import numpy as np

from threshnet.formats.numerals import is_number, read_numbers
from threshnet.formats.source import FilePath, quoted
from threshnet.formats.table import Table, keyword, mostly, read_table
from threshnet.network.names import suggestion
from threshnet.network.weights import Numbers

_NAME = re.compile("(node|gene|neuron|protein|name|id|label)(s|name|id)?")
_THRESHOLD = re.compile("(activation)?(thresholds?|thresh|thr|theta|th|θ)")


def read_thresholds(
    path: FilePath, names: Sequence[str], *, may_add_nodes: bool
) -> tuple[list[str], Numbers]:
    """The nodes, and the threshold of each; 0 for those that the file leaves out.

    With `may_add_nodes`, a file that lists all of `names` sets their order and may add others.
    """
    body, name_column, level_column = _layout(read_table(path))
    levels = read_numbers(body, [level_column], "threshold")[:, 0]
    if name_column is None:
        if may_add_nodes or len(levels) != len(names):
            raise body.error(0, f"expected a node and its threshold, got {body.quote(0)}.")
        return list(names), levels

    listed: dict[str, int] = {}
    for index, row in enumerate(map(body.row, range(len(body)))):
        name = row[name_column] if name_column < len(row) else ""
        if not name:
            raise body.error(index, f"{body.quote(index)} names no node.")
        if levels[first := listed.setdefault(name, index)] != levels[index]:
            raise body.error(
                index,
                f"{quoted(name)} has the threshold {levels[index]} here, but {levels[first]} on "
                f"line {body.lines[first]}. Keep one of them.",
            )
    known, folded = set(names), set(map(str.casefold, names))
    complete = may_add_nodes and known <= listed.keys()
    for name, index in listed.items():
        if name not in known and (not complete or name.casefold() in folded):
            raise body.error(index, f"there is no node {quoted(name)}.{suggestion(name, names)}")
    order = list(listed if complete else names)
    return order, np.append(levels, 0)[[listed.get(name, -1) for name in order]]


def _layout(table: Table) -> tuple[Table, int | None, int]:
    """The rows below the header, the column of names if any, and that of thresholds."""
    rows = table.sample()
    for index, headings in enumerate([list(map(keyword, row)) for row in rows]):
        levels = [k for k, heading in enumerate(headings) if _THRESHOLD.fullmatch(heading)]
        if "bias" in headings and not any(map(is_number, rows[index])) and not levels:
            raise table.error(index, "a bias is minus a threshold. Give a column 'threshold'.")
        heads = len(headings) == table.width and not any(map(is_number, rows[index]))
        named = [k for k, heading in enumerate(headings) if _NAME.fullmatch(heading)]
        last = index + 1 < len(rows) and any(map(is_number, rows[index + 1]))
        if heads and (levels or (named and table.width == 2)) and last:
            level = levels[0] if levels else 1 - named[0]
            body = table.below(index + 1)
            body.require_width(len(headings), least=1)
            return (
                body,
                next((k for k in (*named, 0, 1) if level != k < len(headings)), None),
                level,
            )

    start = next((k for k, row in enumerate(rows) if _is_entry(row, table.width)), 0)
    for index in range(start):
        if len(rows[index]) <= 2 and not any(map(table.is_set_apart, range(index, start))):
            start = index  # a mistyped entry, or a header in words that are not known
            break
    body = table.below(start)
    body.require_width(min(2, body.width), least=1)
    if body.width == 1:
        return body, None, 0
    level_first = not mostly(is_number, (row[-1] for row in body.sample()))
    return (body, 1, 0) if level_first and is_number(body.row(0)[0]) else (body, 0, 1)


def _is_entry(row: list[str], width: int) -> bool:
    return len(row) == width and any(map(is_number, row))
