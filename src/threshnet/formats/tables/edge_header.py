"""Finding the header of an edge list, and the role that each heading gives its column."""

import itertools
import re
from collections.abc import Mapping

from threshnet.formats.source import OptionNeeded, quoted
from threshnet.formats.tables.numerals import is_number
from threshnet.formats.tables.separators import loose_cells
from threshnet.formats.tables.signs import is_sign
from threshnet.formats.tables.table import Table, mostly
from threshnet.formats.tables.words import keyword, letters

Chosen = Mapping[str, list[str]]
"""The user's `columns`: for each role, the headings or the numbers of its columns."""

_BEFORE, _AFTER = "(node|gene|neuron|bodyid)?", "(node|gene|neuron|root)?(name|id|symbol)?"
_PAIR = "(node|endnodes|gene|protein|neuron|entity)"
_SOURCE = "source|src|from?|regulator|tf|transcriptionfactor|upstream|parent|pre(synaptic)?"
_TARGET = "target|tgt|dst|to|regulated|downstream|child|post(synaptic)?"
_EDGE = "(edge|connection|interaction|synaptic)?"
_ROLES = {
    "source": f"{_BEFORE}({_SOURCE}){_AFTER}|{_PAIR}[1a]",
    "target": f"{_BEFORE}({_TARGET}){_AFTER}|{_PAIR}[2b]",
    "weight": f"{_EDGE}(weights?|strength|coupling|w)",
    "sign": f"{_EDGE}(signs?|effect|mode|mor|polarity|(modeof)?regulation)",
    "type": f"{_EDGE}(type|interaction|relation(ship)?|value)",
}
_ANY_ROLE = re.compile("|".join(f"(?P<{role}>{words})" for role, words in _ROLES.items()))
_TITLE_ROWS, _MOST_COLUMNS = 30, 100


def find_header(table: Table, chosen: Chosen) -> tuple[list[str], int] | None:
    """Return the header that names a source and a target, if any, and the first row below it."""
    for index in range(min(len(table), _TITLE_ROWS)):
        row = table.row(index)
        if _is_header(row, chosen) and not _is_edge(table, index) and not _is_prose(table, row):
            return table.below(index + 1).with_row_names(row), index + 1
    for comment in reversed(table.comments[-_TITLE_ROWS:]):  # NumPy puts a header there
        row = loose_cells(comment, table.separator)
        fits = len(row) == table.width and (table.separator in comment.replace(" ", ""))
        if _is_header(row, chosen) and (fits or (len(row) <= 6 and mostly(is_known, row))):
            return row, 0
    return None


def roles_of(header: list[str], chosen: Chosen) -> dict[str, list[int]]:
    """Return the columns of each role. The one unknown heading of three has the role left over."""
    roles = {role: positions(header, names) for role, names in chosen.items()}
    taken = {column for columns in roles.values() for column in columns}
    free = {k: _role(heading) for k, heading in enumerate(header) if k not in taken}
    for role in _ROLES:
        roles.setdefault(role, [k for k, found in free.items() if found == role])
    unknown = [k for k, role in free.items() if header[k] and role is None]
    if len(unknown) == 1 and len(list(filter(None, header))) == 3:
        roles[next((role for role in ("source", "target") if not roles[role]), "type")] += unknown
    return roles


def positions(header: list[str], names: list[str]) -> list[int]:
    """Return the columns that these names stand for, as headings or as numbers from 1."""
    found: list[int] = []
    for name in names:
        exact = [k for k, heading in enumerate(header) if heading == name]
        alike = [k for k, heading in enumerate(header) if letters(heading) == letters(name) != ""]
        counted = [k for k in range(len(header)) if str(k + 1) == name]
        found += (counted or exact or alike) if name.isdecimal() else (exact or alike)
    return found


def require_columns(table: Table, header: list[str], chosen: Chosen) -> None:
    """Raise if `columns` names a column that the table lacks, or gives one column two roles."""
    taken: set[int] = set()
    for name in (name for names in chosen.values() for name in names):
        if not (found := positions(header, [name])):
            known = f"Its headings are {', '.join(map(quoted, header))}."
            lacking = (
                f"No header was found among its {len(header)} columns. Name the source and the "
                "target too, or give the columns' numbers, counted from 1."
            )
            problem = f"{table.path} has no column {name!r}."
            raise OptionNeeded(f"{problem} {known if any(header) else lacking}")
        if taken.intersection(found):
            raise ValueError(f"{table.path}: the column {name!r} is given two roles.")
        taken.update(found)


def is_known(heading: str) -> bool:
    """Whether a heading says what its column is."""
    return _role(heading) is not None


def _role(heading: str) -> str | None:
    found = _ANY_ROLE.fullmatch(keyword(heading))
    return found.lastgroup if found else None


def _is_header(row: list[str], chosen: Chosen) -> bool:
    words = itertools.filterfalse(is_number, row)
    if len(row) > _MOST_COLUMNS or not (chosen or any(map(is_known, words))):
        return False
    # Numbers fit any row, so they cannot show that this one is a header.
    headings = {role: names for role, names in chosen.items() if not names[0].isdecimal()}
    return all(map(roles_of(row, headings).get, ("source", "target")))


def _is_edge(table: Table, index: int) -> bool:
    """Whether a row that looks like a header is an edge between nodes such as TF and target."""
    row = table.row(index)
    below = [table.row(k) for k in range(index + 1, min(len(table), index + _TITLE_ROWS))]
    for column, cell in enumerate(row[1:3], 1):
        if is_number(cell) or (is_sign(cell) and not cell.isalpha()):
            return True
        if is_sign(cell):  # a word such as "activation" may also head a column of numbers
            words = (c for other in below for c in other[column : column + 1] if c.isalpha())
            return any(map(is_sign, words)) or not below or any(row[0] in other for other in below)
    return False


def _is_prose(table: Table, row: list[str]) -> bool:
    """Whether a row is a title such as "Edges from regulator to target", split at its spaces."""
    if table.separator != " " or (len(row) <= 4 and all(map(is_known, row))):
        return False
    return len(row) != table.width
