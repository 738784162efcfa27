"""What is particular to Cytoscape's SIF: lone nodes, several targets on a line, and AND gates."""

import re

import numpy as np
from numpy.typing import NDArray

from threshnet.formats.source import quoted
from threshnet.formats.tables.separators import INTERNAL
from threshnet.formats.tables.signs import is_value
from threshnet.formats.tables.table import Table

is_gate = re.compile(r"(?i)and\d+").fullmatch
"""Whether a name is one that CellNOpt gives to an AND gate."""


def one_target_a_row(table: Table) -> Table:
    """Give each target on a line a row of its own."""
    if np.isin(table.widths, (1, 3)).all():
        return table
    texts: list[str] = []
    counts = []
    for index, row in enumerate(map(table.row, range(len(table)))):
        source, *rest = row if len(row) <= 3 else filter(None, row)
        if len(rest) == 1:
            raise table.error(index, f"expected 'source sign target', got {table.quote(index)}.")
        edges = [[source, rest[0], target] for target in rest[1:]] or [[source]]
        texts += map(INTERNAL.join, edges)
        counts.append(len(edges))
    return table.with_rows(texts, np.arange(len(table)).repeat(counts), INTERNAL)


def looks_like_edge(name: str) -> bool:
    """Whether a name such as "A + B" has a sign for its second word, and more words after it."""
    words = name.split()
    return len(words) > 2 and is_value(words[1])


def check_lone_names(body: Table, lone: NDArray[np.bool_], linked: set[str]) -> None:
    """Raise at a lone name that is probably a title, or an edge typed with spaces among tabs."""
    for index in np.flatnonzero(lone).tolist():
        name = body.row(index)[0]
        if name in linked or len(words := name.split()) < 2:
            continue
        is_numeral = words[1].isalnum() and len(words[1]) < 3  # "MHC I complex", "type 2 cell"
        if looks_like_edge(name) and (not is_numeral or linked.intersection(words)):
            raise body.error(
                index,
                f"{quoted(name)} looks like an edge, but is one name, because a SIF file that has "
                "tabs is split at tabs alone. Put tabs between source, sign and target.",
            )
        if index == 0 and body.is_set_apart(index):
            raise body.error(
                index,
                f"{quoted(name)} may be a title or a node. Start a title with #, or remove the "
                "blank line below a node.",
            )
