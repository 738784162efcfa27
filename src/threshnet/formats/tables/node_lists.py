"""The table of nodes and thresholds that goes beside an edge list or a matrix."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from threshnet.formats.source import Source, quoted
from threshnet.formats.tables.numerals import is_count, is_number, read_numbers
from threshnet.formats.tables.parsing import read_table
from threshnet.formats.tables.separators import INTERNAL
from threshnet.formats.tables.spare_columns import require_harmless
from threshnet.formats.tables.table import Table, mostly
from threshnet.formats.tables.words import (
    BIAS,
    THRESHOLD,
    is_summary_label,
    keyword,
    likeness,
    spoiled_name,
    summarises,
)
from threshnet.network.names import default_names, suggestion
from threshnet.network.weights import Numbers

_NAME = re.compile("(node|gene|neuron|protein|name|id|label)(s|name|id)?")
_VALUE = re.compile("(value|val|level|x|v2|0)s?")
_HEADERS_OF_R_AND_PANDAS = (["", "0"], ["", "x"], ["x"], ["V1", "V2"])


def with_thresholds(fields: dict[str, Any], source: Source) -> dict[str, Any]:
    """Add the thresholds in the source's second file, if any, to the arguments of `Network`."""
    if source.thresholds is None:
        return fields
    names = fields.get("names") or default_names(fields["weights"].shape[0]).names
    return fields | {"thresholds": read_thresholds(source, names, may_add_nodes=False)[1]}


def read_thresholds(
    source: Source, names: Sequence[str], *, may_add_nodes: bool
) -> tuple[list[str], Numbers]:
    """Read the source's file of thresholds: the nodes, and their thresholds or else 0.

    With `may_add_nodes`, a file that lists all of `names` sets their order and may add others.
    """
    table = _upright(read_table(Source(source.thresholds or "", source.encoding)), names)
    body, name_column, level_column = _layout(table, names)
    table.above(len(table) - len(body)).require_titles(set(names) - {"node", "threshold"})
    levels = read_numbers(body, [level_column], "threshold")[:, 0]
    if name_column is None:
        if may_add_nodes or len(levels) != len(names):
            raise body.error(0, f"expected a node and its threshold, got {body.quote(0)}.")
        return list(names), levels

    listed: dict[str, int] = {}
    for index, name in enumerate(body.column(name_column)):
        if not name:
            raise body.error(index, f"{body.quote(index)} names no node.")
        if levels[first := listed.setdefault(name, index)] != levels[index]:
            raise body.error(
                index,
                f"{quoted(name)} has the threshold {levels[index]} here, but {levels[first]} on "
                f"line {body.lines[first]}. Keep one of them.",
            )
    if spoiled := spoiled_name(listed):
        raise body.error(listed[spoiled[0]], spoiled[1])
    known, folded = set(names), set(map(likeness, names))
    complete = may_add_nodes and known <= listed.keys()
    for name, index in listed.items():
        is_last = index == len(body) - 1
        if name not in known and (
            is_summary_label(name) or (is_last and summarises(levels[-1], levels[:-1]))
        ):
            raise body.error(
                index,
                f"{body.quote(index)} seems to be a row of totals or means. Remove it. If it is a "
                "node, give it an edge, which may have the weight 0.",
            )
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


def _layout(table: Table, names: Sequence[str]) -> tuple[Table, int | None, int]:
    """Return the rows below the header, the column of names if any, and that of thresholds."""
    rows = table.sample()
    if len(rows) > 1 and rows[0] in _HEADERS_OF_R_AND_PANDAS:
        body = table.below(1)
        header = body.with_row_names(rows[0], lambda cell: not is_number(cell))
        body.require_width(width := max(2, len(header)), least=1)
        if header[-1] == "V2":
            return body, width - 2, width - 1
        counted = is_count(first := body.column(0)) and set(names).isdisjoint(first)
        return body, None if body.width == 1 or counted else 0, body.width - 1
    entries = (len(row) == table.width and any(map(is_number, row)) for row in rows)
    start = next((index for index, is_entry in enumerate(entries) if is_entry), len(rows))
    for index in reversed(range(start)):
        body = table.below(index + 1)
        header = body.with_row_names(rows[index])
        if len(header) >= table.width and (columns := _named_columns(table, index, header)):
            if not len(body):
                raise table.error(index, "expected nodes and their thresholds below the header.")
            body.require_width(len(header), least=1)
            return body, *columns

    # A row above the first entry is a title, unless it could be a mistyped entry.
    doubtful = (k for k in range(start) if not any(map(table.is_set_apart, range(k, start))))
    start = next((index for index in doubtful if len(rows[index]) <= 2), start % len(rows))
    body = table.below(start)
    body.require_width(min(2, body.width), least=1)
    if body.width == 1:
        return body, None, 0
    level_first = not mostly(is_number, (row[-1] for row in body.sample()))
    return (body, 1, 0) if level_first and is_number(body.row(0)[0]) else (body, 0, 1)


def _named_columns(table: Table, index: int, header: list[str]) -> tuple[int | None, int] | None:
    """Return the columns of names and of thresholds, if this row is a header."""
    headings = list(map(keyword, header))
    levels = [k for k, heading in enumerate(headings) if THRESHOLD.fullmatch(heading)]
    named = [k for k, heading in enumerate(headings) if _NAME.fullmatch(heading)]
    named.sort(key=lambda k: headings[k] == "id")  # beside names, ids only count the rows
    if not levels and any(map(BIAS.fullmatch, headings)):
        raise table.error(index, "a bias is minus a threshold. Give a column 'threshold'.")
    filled = [k for k, heading in enumerate(headings) if heading and k not in named]
    if not levels and not (len(filled) == 1 and (named or not headings[0]) and len(headings) <= 3):
        return None
    if table.separator == " " and len(headings) != table.width:  # the words of a title
        return None
    level = levels[0] if levels else filled[0]
    if not levels and not _VALUE.fullmatch(headings[level]):
        problem = f"the column {quoted(header[level])} may not hold thresholds."
        raise table.error(index, f"{problem} If it does, head it 'threshold'.")
    name = next((k for k in (*named, 0, 1) if level != k < len(headings)), None)
    spare = [k for k, word in enumerate(headings) if k not in (name, level, *named) and (k or word)]
    advice = "Keep only the nodes and their thresholds in this file."
    require_harmless(table.below(index + 1), header, spare, advice)
    return name, level
