"""The layout of an edge list: its header, and which column is which."""

import dataclasses
import re

import numpy as np

from threshnet.formats.tables.numerals import is_number
from threshnet.formats.tables.separators import INTERNAL
from threshnet.formats.tables.signs import is_sign
from threshnet.formats.tables.table import Table, keyword, mostly

_KIND, _PAIR = "(node|gene|name|id|symbol|genesymbol|neuron)?", "(node|gene|protein|neuron|entity)"
_SOURCE = "source|src|from?|regulator|tf|transcriptionfactor|upstream|parent|pre(synaptic)?"
_TARGET = "target|tgt|dst|to|regulated|downstream|child|post(synaptic)?"
_ROLES = {
    "source": re.compile(f"({_SOURCE}){_KIND}|{_PAIR}[1a]"),
    "target": re.compile(f"({_TARGET}){_KIND}|{_PAIR}[2b]"),
    "weight": re.compile("(edge)?(weights?|strength|coupling|w)"),
    "sign": re.compile("(edge)?(signs?|effect|mode|mor|polarity|regulation)"),
    "type": re.compile("(edge)?(type|interaction(type)?|relation(ship)?|value)"),
}
_TITLE_ROWS, _MOST_COLUMNS = 30, 60


@dataclasses.dataclass(frozen=True)
class EdgeColumns:
    """The rows of an edge list below any header, and the positions of its columns.

    `signs` is a column of signs or of numbers that may be either, and `weights` one that is
    headed as weights. `headings` are the header's keywords, or empty.
    """

    body: Table
    width: int
    source: int
    target: int
    signs: int | None = None
    weights: int | None = None
    headings: tuple[str, ...] = ()


def by_header(table: Table) -> EdgeColumns | None:
    """The layout that a header gives, if there is one that names a source and a target."""
    commented = [
        re.split(r"\s*[,;\t]\s*|\s+", comment) for comment in table.comments[-_TITLE_ROWS:]
    ]
    candidates = [row for row in commented if _is_header(row, table.width, spaced=True)][-1:] or [
        []
    ]
    candidates += map(table.row, range(min(len(table), _TITLE_ROWS)))
    found = [
        (start, row)
        for start, row in enumerate(candidates)
        if _is_header(row, table.width, spaced=not start or table.separator == " ")
    ]
    if not found:
        return None
    start, header = next((pair for pair in found if pair[0]), found[0])
    body = table.below(start)
    if body.width == len(header) + 1 and _is_numbered(body):  # R's row names have no heading
        header = ["", *header]
    nodes = {cell for row in body.sample() for cell in row if not is_number(cell)}
    for index, row in enumerate(candidates[1:start]):
        if len(row) == len(header) and any(map(is_value, row)) and nodes.intersection(row):
            raise table.error(index, f"the edge {table.quote(index)} stands above the header.")
    headings = tuple(map(keyword, header))
    roles = _roles(headings)
    for role in "source", "target", "weight", "sign":
        if len(roles[role]) > 1:
            twins = " and ".join(repr(header[column]) for column in roles[role])
            raise table.error(max(0, start - 1), f"{twins} both name the {role}. Keep one.")
    ends = roles["source"][0], roles["target"][0]
    return EdgeColumns(body, len(header), *ends, *_value_columns(body, headings, roles), headings)


def by_position(table: Table, *, sif: bool = False) -> EdgeColumns:
    """The layout without a header: source, target and value, or the sign in the middle."""
    body = table.below(_title_rows(table, sif))
    if sif:
        return EdgeColumns(_one_target_a_row(body), 3, 0, 2, 1)
    if body.width == 2:
        return EdgeColumns(body, 2, 0, 1)
    rows = [row for row in body.sample() if len(row) == 3]
    middle, last = ([row[column] for row in rows] for column in (1, 2))
    symbols = mostly(("+", "-", "-1", "+1").__contains__, middle) and not set(last) & {"+", "-"}
    if symbols or sum(map(is_value, middle)) > sum(map(is_value, last)):
        return EdgeColumns(body, 3, 0, 2, 1)
    return EdgeColumns(body, 3, 0, 1, 2)


def is_value(cell: str) -> bool:
    """Whether a cell holds a number or a sign."""
    return bool(is_number(cell)) or is_sign(cell)


def is_known(heading: str) -> bool:
    """Whether a heading's keyword says what its column is."""
    return any(words.fullmatch(heading) for words in _ROLES.values())


def _roles(headings: tuple[str, ...]) -> dict[str, list[int]]:
    """The columns that have each role. The one unknown heading of three has the one left over."""
    roles = {
        role: [column for column, heading in enumerate(headings) if words.fullmatch(heading)]
        for role, words in _ROLES.items()
    }
    unknown = [k for k, heading in enumerate(headings) if heading and not is_known(heading)]
    if len(unknown) == 1 and len(list(filter(None, headings))) == 3:
        roles[next((role for role in ("source", "target") if not roles[role]), "type")] += unknown
    return roles


def _value_columns(
    body: Table, headings: tuple[str, ...], roles: dict[str, list[int]]
) -> tuple[int | None, int | None]:
    """The columns of signs and of weights. A "type" may be neither, such as Gephi's "Directed"."""
    signs = roles["sign"] + [column for column in roles["type"] if _has_values(body, column)]
    weights = roles["weight"]
    if len(signs) > 1 and not weights:
        weights = [column for column in signs if headings[column] == "value"]
        signs = [column for column in signs if column not in weights]
    signs = signs if signs or weights else roles["type"]
    return next(iter(signs), None), next(iter(weights), None)


def _is_header(row: list[str], width: int, *, spaced: bool) -> bool:
    if len(row) > _MOST_COLUMNS:
        return False
    headings = tuple(map(keyword, row))
    if not all(map(_roles(headings).get, ("source", "target"))):
        return False
    if any(map(is_value, row)) and len(row) == 3:  # an edge between nodes called TF and target
        return False
    # Split at its spaces, a title such as "Edges from regulator to target" is no header.
    return not spaced or len(row) == width or (len(row) <= 4 and all(map(is_known, headings)))


def _is_numbered(body: Table) -> bool:
    counted = all(row[0] == str(number) for number, row in enumerate(body.sample(), 1))
    return counted and body.separator != ","  # where a decimal comma also adds a cell


def _has_values(body: Table, column: int) -> bool:
    return any(len(row) > column and is_value(row[column]) for row in body.sample())


def _title_rows(table: Table, sif: bool) -> int:
    """How many rows at the top cannot be edges, not even mistyped ones."""
    rows = table.sample()
    start = next(
        (k for k, row in enumerate(rows) if len(row) > 2 and any(map(is_value, row[1:3]))), 0
    )
    if sif and start == 1 and len(rows[0]) == 1 and " " in rows[0][0]:
        return start
    names = {cell for row in rows[start:] for cell in row if not is_value(cell)}
    for index, row in enumerate(rows[:start]):
        set_apart = any(map(table.is_set_apart, range(index, start)))
        has_node = bool(names.intersection(row))
        if len(row) == 3 and (has_node or table.separator != " "):
            return index
        if not set_apart and (len(row) in ((1, 3) if sif else (2, 3)) or has_node):
            return index
    return start


def _one_target_a_row(table: Table) -> Table:
    """SIF may list several targets on a line, or a node on its own."""
    if np.isin(table.widths, (1, 3)).all():
        return table
    texts: list[str] = []
    counts = []
    for index, (source, *rest) in enumerate(map(table.row, range(len(table)))):
        if len(rest) == 1:
            raise table.error(index, f"expected 'source sign target', got {table.quote(index)}.")
        edges = [[source, rest[0], target] for target in rest[1:]] or [[source]]
        texts += map(INTERNAL.join, edges)
        counts.append(len(edges))
    return table.with_rows(texts, np.arange(len(table)).repeat(counts), INTERNAL)
