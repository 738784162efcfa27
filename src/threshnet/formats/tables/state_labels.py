"""Which columns of a table of states hold labels, and which of those tell series apart.

A heading alone never makes a column of 0s and 1s a label, because genes have names such as STEP,
IDS and Ob. The exceptions are a few words that name no gene, such as "time" and "series".
"""

import functools
import itertools
import re
from collections.abc import Callable

from threshnet.formats.source import FilePath, quoted
from threshnet.formats.tables.gene_columns import is_annotation
from threshnet.formats.tables.numerals import is_number, value_of
from threshnet.formats.tables.table import mostly
from threshnet.formats.tables.words import is_missing, keyword

_SUFFIX = "s?(points?|steps?|name|id|h|hrs?|hours?|min|minutes?|sec|seconds?|days?)?"
_TIME = re.compile(f"t|tp|(time|step|second|minute|hour|day){_SUFFIX}")
_DESCRIPTION = re.compile(f"(state|pattern|attractor|phase|stage|phenotype){_SUFFIX}")
_CONDITION = re.compile(f"condition{_SUFFIX}")
_GROUP = (
    "treatment|genotype|strain|mutant|group|cell(line)?|batch|trial|subject|patient|donor|animal|"
    "mouse|rep"
)
_NAMING = re.compile("(label|name|class)s?")
_NO_GENE = re.compile(
    "time.*|(series|trajectory|sequence|replicate|experiment|condition|sample|label|name|index|"
    "unnamed0)(s|name|id)?"
)
LISTS_NODES = re.compile("(node|gene)(s|name|id)?")
_WORDS = {"on": 1, "off": 0, "true": 1, "false": 0, "+": 1, "-": -1}

NODE = re.compile("(node|gene|neuron|protein|species|unit|pixel|variable|tf)(s|name|id)?")
SERIES = re.compile("(series|trajectory|sequence|replicate|experiment|run|cycle)(name|id)?")
STATE = re.compile(
    f"{_TIME.pattern}|{_DESCRIPTION.pattern}|(sample|obs?|observation|condition|celltype){_SUFFIX}"
)
_LABEL = re.compile(
    f"{STATE.pattern}|{SERIES.pattern}|{_NAMING.pattern}|{_GROUP}|(id|index|unnamed0)s?"
)

Column = Callable[[int], list[str]]
"""Gives the cells of a column."""


def state_value(cell: str) -> float:
    """Return the number that a cell stands for, or NaN."""
    return _WORDS.get(cell.casefold(), value_of(cell))


def is_state(cell: str) -> bool:
    """Whether a cell can be a node's value."""
    return state_value(cell) in (1, 0, -1)


def is_text(cell: str) -> bool:
    """Whether a cell is neither a number nor a word for on or off."""
    return not is_number(cell) and cell.casefold() not in _WORDS


def are_states(cells: list[str]) -> bool:
    """Whether a column has nothing but states and missing values."""
    return all(is_missing(cell) or is_state(cell) for cell in cells)


def are_numbers(cells: list[str]) -> bool:
    """Whether a column has nothing but numbers and missing values."""
    return all(is_number(cell) or is_missing(cell) for cell in cells)


def may_be_gene(heading: str) -> bool:
    """Whether a heading is written like a gene's name: in capitals, or short but not t."""
    word = keyword(heading)
    if heading == "t" or _NO_GENE.fullmatch(word) or (NODE.fullmatch(word) and word != "tf"):
        return False
    return heading.isupper() or len(word) <= 3


def is_label(heading: str) -> bool:
    """Whether a heading is a word for what labels a row, such as "time" or "gene"."""
    return bool(_LABEL.fullmatch(keyword(heading)) or NODE.fullmatch(keyword(heading)))


def names_no_gene(heading: str) -> bool:
    """Whether a heading is one such as "time" or "replicate", which no gene has as its name."""
    word = keyword(heading)
    return bool(_NO_GENE.fullmatch(word) and _LABEL.fullmatch(word))


def beside_numbers(
    path: FilePath, header: list[str] | None, column: Column, *, turned: bool
) -> list[int]:
    """In a table of measurements, return the columns that hold labels.

    Times are numbers too, so a heading such as "step" counts only in the first or last columns.
    If the file has them as rows, and so was `turned`, it counts only in the first.
    """
    header = header or [""]
    first = header[0]
    names_rows = not first or is_annotation(first) or LISTS_NODES.fullmatch(keyword(first))
    found = {0} if names_rows or _mostly_text(column(0)) else set()
    candidates = [k for k, heading in enumerate(header) if _LABEL.fullmatch(keyword(heading))]
    found.update(k for k in candidates if names_no_gene(header[k]) or _mostly_text(column(k)))
    for end in range(len(header)), reversed(range(0 if turned else len(header))):
        for k in itertools.takewhile({*found, *candidates}.__contains__, end):
            if k not in found and may_be_gene(header[k]):
                raise ValueError(
                    f"{path}: {quoted(header[k])} may be a gene or label the samples. Call it "
                    "'time' or 'series', or move the gene in between others."
                )
            found.add(k)
    return sorted(found)


def beside_states(path: FilePath, header: list[str] | None, column: Column) -> list[int]:
    """In a table of states, return the columns that hold labels."""
    column = functools.cache(column)
    found = [0] if _first_has_labels(header, column(0)) else []
    headings = dict(enumerate(map(keyword, header or ())))
    candidates = [k for k, word in headings.items() if _LABEL.fullmatch(word)]
    # Plain cases come first, since the others depend on whether the states have labels already.
    candidates.sort(key=lambda k: (may_be_gene((header or [])[k]), are_states(column(k))))
    for k in candidates:
        labelled = any(not SERIES.fullmatch(headings[other]) for other in found)
        if k not in found and _has_labels(
            path, (header or [])[k], column(k), k == len(found), labelled
        ):
            found.append(k)
    return sorted(found)


def series_columns(headings: dict[int, str], column: Column) -> list[int]:
    """Of the columns of labels, given with their keywords, return those that name a series."""
    timed = any(map(is_time, headings.values()))

    def names_series(k: int) -> bool:
        word, cells = headings[k], filled_down(column(k))
        if SERIES.fullmatch(word):
            return True
        describes = is_time(word) or _DESCRIPTION.fullmatch(word) or _NAMING.fullmatch(word)
        if describes or len(set(cells)) == len(cells):
            return False
        in_blocks = any(itertools.starmap(str.__eq__, itertools.pairwise(cells)))
        if all(map(is_number, cells)) and not _CONDITION.fullmatch(word):  # it may count the rows
            return timed and in_blocks
        return timed or in_blocks or bool(_CONDITION.fullmatch(word))

    return list(filter(names_series, headings))


def is_time(word: str) -> bool:
    """Whether a heading's keyword says that its column holds times."""
    return bool(_TIME.fullmatch(word))


def filled_down(cells: list[str]) -> list[str]:
    """Repeat each label in the empty cells below it, which merged cells leave."""
    last = ""
    return [last := cell or last for cell in cells]


def _mostly_text(cells: list[str]) -> bool:
    """A gene with one mistyped value must not pass for labels."""
    return mostly(lambda cell: not is_number(cell), itertools.filterfalse(is_missing, cells))


def _first_has_labels(header: list[str] | None, cells: list[str]) -> bool:
    if header and LISTS_NODES.fullmatch(keyword(header[0])) and not any(map(is_number, cells)):
        return True  # even if the nodes have names such as ON
    if header and (not header[0] or NODE.fullmatch(keyword(header[0]))):
        counts = _could_count(cells) and not (header[0] and may_be_gene(header[0]))
        return counts or not are_states(cells)
    return mostly(lambda cell: is_text(cell) and not is_missing(cell), cells)


def _could_count(cells: list[str]) -> bool:
    """Whether 0s and 1s could number the states of one series, or of several."""
    return len(cells) == 1 or cells == ["0", "1"] * (len(cells) // 2)


def _has_labels(
    path: FilePath, heading: str, cells: list[str], first: bool, labelled: bool
) -> bool:
    """Whether a column with a heading such as "step" holds labels."""
    word, gene_like = keyword(heading), may_be_gene(heading)
    if heading == "t" or _NO_GENE.fullmatch(word):
        return True
    present = list(itertools.filterfalse(is_missing, cells))
    if not present:
        return not gene_like
    if not are_states(cells):  # a gene with one mistyped value must not vanish either
        is_gene = (
            gene_like and labelled and len(set(cells)) < len(cells) and mostly(is_state, present)
        )
        return not is_gene or bool(SERIES.fullmatch(word))
    if SERIES.fullmatch(word):
        raise ValueError(
            f"{path}: {quoted(heading)} may be a node or tell series apart. Call it 'series', or "
            "give the node a longer name."
        )
    counts = not labelled and _could_count(cells)
    if counts and gene_like and first and len(cells) > 1:
        raise ValueError(
            f"{path}: {quoted(heading)} may be a node or count the states. Call it 'time', or put "
            "a column 'time' before it."
        )
    return counts and not gene_like
