"""Names for formats that cannot hold every name."""

import collections
import itertools
import re
import unicodedata
from collections.abc import Callable, Sequence

from threshnet.formats.tables.sif import is_gate, looks_like_edge
from threshnet.formats.tables.words import as_seen

# What BoolNet and other readers of rules take for an operator or a constant, in any letter case.
_RESERVED = re.compile(
    "true|false|and|or|not|all|any|maj|sum(is|gt|lt)|time(is|gt|lt)|targets", re.IGNORECASE
)
_NOT_IN_TOPO = re.compile(r'[\s"]|[,;]$|^(?=[-=+@])')


def renamed(names: Sequence[str], clean: Callable[[str], str]) -> list[str]:
    """Return distinct names that a format can hold. A name that `clean` keeps is not changed."""
    cleaned = list(map(clean, names))
    taken = {name for name, candidate in zip(names, cleaned, strict=True) if name == candidate}
    suffixes: dict[str, itertools.count[int]] = {}
    for position, (name, stem) in enumerate(zip(names, cleaned, strict=True)):
        if name != stem:
            while cleaned[position] in taken:
                cleaned[position] = f"{stem}_{next(suffixes.setdefault(stem, itertools.count(2)))}"
            taken.add(cleaned[position])
    return cleaned


def distinct_labels(labels: dict[str, str]) -> dict[str, str]:
    """Return a name for each id: its label, unless that is empty or another node would share it."""
    names = {key: label or key for key, label in labels.items()}
    while True:
        uses = collections.Counter(names.values())
        shared = {key: key for key, name in names.items() if uses[name] > 1}
        if not shared:
            return names
        names |= shared


def identifier(name: str) -> str:
    """Return a name as .bnet and SBML allow it.

    Examples
    --------
    >>> [identifier(name) for name in ("TGFβ", "miR-200a", "14-3-3", "Né", "not")]
    ['TGFbeta', 'miR_200a', '_14_3_3', 'Ne', 'not_']
    """
    if name.isascii() and name.isidentifier() and not _RESERVED.fullmatch(name):
        return name
    letters = name if name.isascii() else "".join(map(_latin, unicodedata.normalize("NFKD", name)))
    text = re.sub("[^A-Za-z0-9_]+", "_", letters) or "_"
    return "_" * text[0].isdigit() + text + "_" * bool(_RESERVED.fullmatch(text))


def table_cell(name: str) -> str:
    """Return a name that is read back from a table as it was written."""
    if name.isascii() and name.isalnum():
        return name
    text = as_seen(re.sub("[\0-\x1f\ud800-\udfff\ufffe\uffff]", "_", name))
    text = re.sub(r"""(?<![^,; "])'(?=[-=+@])""", "_", text.strip())
    return re.sub("^(?=#|```|sep=|$)", "_", text)


def sif_name(name: str) -> str:
    """Return a name that a SIF file holds without quotes, which Cytoscape would take as letters.

    Examples
    --------
    >>> [sif_name(name) for name in ("Cyclin A", "Cln1,2", "=A1", "and1")]
    ['Cyclin A', 'Cln1,2', '_=A1', 'and1_']
    """
    text = re.sub('^(?=[-=+@"])', "_", table_cell(name))
    text = "_".join(text.split()) if looks_like_edge(text) else text
    return text + "_" * bool(is_gate(text))


def topo_name(name: str) -> str:
    """Return a name that a topo file holds. RACIPE splits lines at spaces, and knows no quotes."""
    return _NOT_IN_TOPO.sub("_", table_cell(name))


def _latin(character: str) -> str:
    words = unicodedata.name(character, "").split()
    if words[:1] == ["GREEK"]:
        return words[-1].lower() if "SMALL" in words else words[-1].title()
    return "" if unicodedata.combining(character) else character
