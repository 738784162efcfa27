"""What the words in a table mean: headings, labels and the names of nodes."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable

import numpy as np

from threshnet.formats import file_types
from threshnet.formats.source import FilePath, quoted
from threshnet.network.weights import Numbers

SPREADSHEET_ERRORS = ("#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!")
REMARKS = re.compile(file_types.REMARKS)
THRESHOLD = re.compile("(activation)?(thresholds?|thresh|thr|theta|th|θ)")
BIAS = re.compile("bias(es)?|basal.*|(external)?field")
NUMBER = re.compile(r"[-+\u2212\u2013]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+\u2212]?\d{1,4})?")

_MISSING = ("", "?", "NA", "<NA>", "N/A", "#N/A", "NaN", "-NaN", "NULL", "None")
is_missing = frozenset(
    "".join(cased)
    for word in _MISSING
    for cased in itertools.product(*zip(word.lower(), word.upper(), strict=True))
).__contains__
"""Whether a cell is empty, or says in any letter case that it has no value."""

_SUMMARY = re.compile(
    "(row|col|column|grand|sub)?(total|sum|mean|average|avg|median|min|max|m(in|ax)imum|count|"
    "sd|std|stdev|(in|out)?degree|summe|mittelwert|gesamt|somme|moyenne)"
    "(threshold|value|weight|input)?s?"
)
_DATE = re.compile(r"(\d{4}-\d\d-\d\d )?\d\d:\d\d:\d\d")  # as a workbook's date or time reads
_ASIDE = re.compile(r"^\d+\)|(?<=\S)\s*[(\[].*[)\]]$")  # RegulonDB's "1)", or a unit
_NOT_LETTERS = re.compile(r"[\W_]+")
_INVISIBLE = re.compile("[\xad\u200b\u200e\u200f\u2060\ufeff]")  # pasted from pages and PDFs
_DASHES = re.compile("[\u2010-\u2015\u2212]")


def as_seen(text: str) -> str:
    """Remove the differences that nobody can see, such as how an accent is stored."""
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\xa0", " ")


def letters(cell: str) -> str:
    """Return a cell's letters and digits, in lower case."""
    return cell.casefold() if cell.isalnum() else _NOT_LETTERS.sub("", cell.casefold())


def keyword(heading: str) -> str:
    """Return the letters of a heading without its unit, such as "weight" for "Weight (a.u.)"."""
    return heading.casefold() if heading.isalnum() else letters(_ASIDE.sub("", heading[:200]))


def words_of(heading: str) -> list[str]:
    """Split a heading such as "is_directed" or "confidenceLevel" into words in lower case."""
    return [word.lower() for word in re.findall("[A-Z]{2,}s?(?![a-z])|[A-Za-z][a-z]*", heading)]


def likeness(name: str) -> str:
    """Return what two spellings of one name share, such as "Zeb1" and "ZEB1."."""
    plain = name if name.isascii() else _DASHES.sub("-", unicodedata.normalize("NFKC", name))
    return plain.casefold().rstrip(".")


def is_summary_label(label: str) -> bool:
    """Whether a label is that of a total, a mean or the like. MAX is a gene."""
    return label != "MAX" and bool(_SUMMARY.fullmatch(keyword(label)))


def summarises(last: Numbers, others: Numbers, *, named: bool = False) -> bool:
    """Whether a row of numbers is the sum or the mean of other rows.

    Unless its label says so too, the match must be one that small whole numbers seldom give.
    """
    if len(others) < (2 if named else 4) or not last.any():
        return False
    with np.errstate(all="ignore"):
        total = others.sum(axis=0, dtype=float)
        is_sum, is_mean = (np.allclose(last, row, 1e-3, 0) for row in (total, total / len(others)))
    return (is_sum or is_mean) and (named or not np.isin(last, others).all())


def spoiled_name(names: Iterable[str]) -> tuple[str, str] | None:
    """Find a name that a spreadsheet has replaced, and return it with a message."""
    for name in [name for name in names if "#" in name or ":" in name]:
        if name in SPREADSHEET_ERRORS:
            return name, f"{quoted(name)} stands where a node should."
        if _DATE.fullmatch(name):
            return name, (
                f"{quoted(name)} is a date, which spreadsheets make of names such as SEPT2. "
                "Type the name as text."
            )
    return None


def require_names(path: FilePath, labels: list[str], place: Callable[[int], str]) -> None:
    """Raise unless each label can name a node of its own. `place` says where a label stands."""
    if spoiled := spoiled_name(labels):
        raise ValueError(f"{path}, {place(labels.index(spoiled[0]))}: {spoiled[1]}")
    if "" in labels:
        raise ValueError(f"{path}: the node in {place(labels.index(''))} has no name.")
    seen: dict[str, int] = {}
    for position, label in enumerate(labels if len(set(labels)) < len(labels) else ()):
        if (first := seen.setdefault(label, position)) != position:
            problem = f"the node {quoted(label)} is in {place(first)} and in {place(position)}"
            raise ValueError(f"{path}, {place(position)}: {problem}.")
