"""The table of nodes and thresholds that goes beside an edge list or a matrix."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from threshnet.formats.source import Source, quoted
from threshnet.formats.tables.numerals import is_number, read_numbers
from threshnet.formats.tables.separators import INTERNAL
from threshnet.formats.tables.table import Table, keyword, likeness, mostly, read_table
from threshnet.network.names import default_names, suggestion
from threshnet.network.weights import Numbers

_NAME = re.compile("(node|gene|neuron|protein|name|id|label)(s|name|id)?")
_THRESHOLD = re.compile("(activation)?(thresholds?|thresh|thr|theta|th|θ)")
_BIAS = re.compile("bias(es)?|basal.*|(external)?field")


def with_thresholds(fields: dict[str, Any], source: Source) -> dict[str, Any]:
    """Add the thresholds in the source's second file, if any, to the arguments of `Network`."""
    if source.thresholds is None:
        return fields
    names = fields.get("names") or default_names(fields["weights"].shape[0]).names
    nodes = Source(source.thresholds, source.encoding)
    return fields | {"thresholds": read_thresholds(nodes, names, may_add_nodes=False)[1]}


def read_thresholds(
    source: Source, names: Sequence[str], *, may_add_nodes: bool
) -> tuple[list[str], Numbers]:
    """The nodes, and the threshold of each; 0 for those that the file leaves out.

    With `may_add_nodes`, a file that lists all of `names` sets their order and may add others.
    """
    body, name_column, level_column = _layout(_upright(read_table(source), names))
    body.refuse_total()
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
    known, folded = set(names), set(map(likeness, names))
    complete = may_add_nodes and known <= listed.keys()
    for name, index in listed.items():
        if name not in known and (not complete or likeness(name) in folded):
            raise body.error(index, f"there is no node {quoted(name)}.{suggestion(name, names)}")
    order = list(listed if complete else names)
    return order, np.append(levels, 0)[[listed.get(name, -1) for name in order]]


def _upright(table: Table, names: Sequence[str]) -> Table:
    """Turn a row of thresholds, with any row of names above it, into columns."""
    if len(table) > 2 or any(map(is_number, names)):
        return table
    rows = table.sample()
    labelled = len(rows) == 1 or (len(rows[0]) == len(rows[1]) and set(rows[0]) & set(names))
    if not (labelled and all(map(is_number, rows[-1]))):
        return table
    texts = list(map(INTERNAL.join, zip(*rows, strict=True)))
    return table.with_rows(texts, np.full(len(texts), -1), INTERNAL)


def _layout(table: Table) -> tuple[Table, int | None, int]:
    """The rows below the header, the column of names if any, and that of thresholds."""
    rows = table.sample()
    if len(rows) > 1 and len(rows[0]) == 2 and not rows[0][0] and rows[0][1] in ("0", "x"):
        table.require_width(2, least=1)
        return table.below(1), 0, 1  # a named vector, as pandas and R head it
    entries = (len(row) == table.width and any(map(is_number, row)) for row in rows)
    start = next((index for index, is_entry in enumerate(entries) if is_entry), len(rows))
    for index in reversed(range(start)):
        if len(rows[index]) >= table.width and (columns := _named_columns(table, index)):
            if index + 1 == len(table):
                raise table.error(index, "expected nodes and their thresholds below the header.")
            table.below(index + 1).require_width(len(rows[index]), least=1)
            return table.below(index + 1), *columns

    # A row above the first entry is a title, unless it could be a mistyped entry.
    doubtful = (k for k in range(start) if not any(map(table.is_set_apart, range(k, start))))
    start = next((index for index in doubtful if len(rows[index]) <= 2), start % len(rows))
    body = table.below(start)
    body.require_width(min(2, body.width), least=1)
    if body.width == 1:
        return body, None, 0
    level_first = not mostly(is_number, (row[-1] for row in body.sample()))
    return (body, 1, 0) if level_first and is_number(body.row(0)[0]) else (body, 0, 1)


def _named_columns(table: Table, index: int) -> tuple[int | None, int] | None:
    """The columns of names and of thresholds, if this row is a header."""
    headings = list(map(keyword, table.row(index)))
    levels = [k for k, heading in enumerate(headings) if _THRESHOLD.fullmatch(heading)]
    named = [k for k, heading in enumerate(headings) if _NAME.fullmatch(heading)]
    named.sort(key=lambda k: headings[k] == "id")  # beside names, ids only count the rows
    if not levels and any(map(_BIAS.fullmatch, headings)):
        raise table.error(index, "a bias is minus a threshold. Give a column 'threshold'.")
    if not levels and not (named and len(headings) == 2):
        return None
    if table.separator == " " and len(headings) != table.width:  # the words of a title
        return None
    level = levels[0] if levels else 1 - named[0]
    return next((k for k in (*named, 0, 1) if level != k < len(headings)), None), level
