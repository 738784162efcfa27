"""The rule for columns that a reader does not use: each is harmless, or the read stops.

A column is harmless if its heading says that it holds evidence, references or notes, unless it
has the only signs in the table. Otherwise its cells decide. Numbers, signs and flags may change
the network, and so may any other word as long as nothing else says which edges inhibit.
"""

import itertools
import re
from collections.abc import Iterable

from threshnet.formats.source import OptionNeeded, quoted
from threshnet.formats.tables.numerals import value_of
from threshnet.formats.tables.signs import FLAGS, is_sign, is_value, sign_of
from threshnet.formats.tables.table import Table, mostly
from threshnet.formats.tables.words import is_missing, words_of

UNDIRECTED = frozenset(("undirected", "mutual", "bidirectional"))

_EVIDENCE = re.compile(
    "(note|comment|remark|description|annotation|ref|reference|citation|author|pmid|pubmed|doi|"
    "url|year|evidence|confidence|likelihood|curation|database|resource|id|suid|index|unnamed|"
    "organism|species|p|pval|pvalue|padj|fdr|color|selected)s?|sources"
)
_DYNAMICS = re.compile("(weight|strength|sign|effect|threshold|bias|direct|inhib|repress|activ).*")
_QUANTITY = re.compile("(weight|strength|effect|threshold|bias|score)s?")
_EDGE_KINDS = re.compile(
    r"(?i)directed|send|ej|nmj|(chem|elec|synap|neuromusc|gap)[a-z]*([ _]?(synapse|junction)s?)?"
)
_GRADES = re.compile("[A-E](;[A-E])*")
_PUBMED_IDS = re.compile(r"\d{5,}|\d+(;\d+)+")


def is_evidence(heading: str) -> bool:
    """Whether a heading says that its column has no bearing on the dynamics."""
    words = words_of(heading)
    return any(map(_EVIDENCE.fullmatch, words)) and not any(map(_DYNAMICS.fullmatch, words))


def is_quantity(heading: str) -> bool:
    """Whether a heading says that its column bears on the dynamics, whatever its cells are."""
    return any(map(_QUANTITY.fullmatch, words_of(heading)))


def entries(body: Table, column: int) -> list[str]:
    """Return the distinct cells of a column, without the missing ones."""
    return list(itertools.filterfalse(is_missing, body.cells([column]).words))


def are_edge_kinds(cells: list[str]) -> bool:
    """Whether cells say only what kind of link an edge is, such as a synapse's type."""
    return all(_EDGE_KINDS.fullmatch(cell) or cell.casefold() in UNDIRECTED for cell in cells)


def has_inhibitions(cells: list[str]) -> bool:
    """Whether cells are signs, of which some inhibit. A dash alone may stand for no entry."""
    return cells != ["-"] and mostly(is_sign, cells) and -1 in map(sign_of, cells)


def require_harmless(
    body: Table, header: list[str], columns: Iterable[int], advice: str, *, signs_known: bool = True
) -> None:
    """Raise, and name them, if any of these unused columns could change the network."""
    doubtful = [
        f"{quoted(header[column]) if header[column] else column + 1} (with {quoted(cells[0])})"
        for column in columns
        if not (signs_known and is_evidence(header[column]))
        and (cells := entries(body, column))
        and not _is_harmless(cells, header[column], signs_known)
    ]
    if doubtful:
        listed = f"column{'s' * (len(doubtful) > 1)} {', '.join(doubtful[:8])}"
        raise OptionNeeded(
            f"{body.path}: the {listed} would be left out, but could give signs, weights, "
            f"thresholds or directions. {advice}"
        )


def _is_harmless(cells: list[str], heading: str, signs_known: bool) -> bool:
    if is_evidence(heading):
        return not has_inhibitions(cells) and set(map(value_of, cells)) != {1, -1}
    if is_quantity(heading) or not UNDIRECTED.isdisjoint(map(str.casefold, cells)):
        return False
    # TRRUST's references have no heading, and DoRothEA's grade A is no activation.
    if signs_known and mostly((_GRADES if heading else _PUBMED_IDS).fullmatch, cells):
        return True
    could_be_values = mostly(lambda cell: is_value(cell) or cell.casefold() in FLAGS, cells)
    return are_edge_kinds(cells) or (signs_known and not could_be_values)
