"""Names for formats that cannot hold every name."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Sequence

from threshnet.formats.tables.table import as_seen

# What BoolNet and other readers of rules take for an operator or a constant, in any letter case.
_RESERVED = re.compile(
    "true|false|and|or|not|all|any|maj|sum(is|gt|lt)|time(is|gt|lt)|targets", re.IGNORECASE
)


def renamed(names: Sequence[str], clean: Callable[[str], str]) -> list[str]:
    """Distinct clean names. Those that are clean already stay as they are."""
    cleaned = list(map(clean, names))
    taken = {name for name, candidate in zip(names, cleaned, strict=True) if name == candidate}
    suffixes: dict[str, itertools.count[int]] = {}
    for position, (name, stem) in enumerate(zip(names, cleaned, strict=True)):
        if name != stem:
            while cleaned[position] in taken:
                cleaned[position] = f"{stem}_{next(suffixes.setdefault(stem, itertools.count(2)))}"
            taken.add(cleaned[position])
    return cleaned


def identifier(name: str) -> str:
    """A name as .bnet and SBML allow it.

    Examples
    --------
    >>> [identifier(name) for name in ("TGFβ", "miR-200a", "14-3-3", "Né", "not")]
    ['TGFbeta', 'miR_200a', '_14_3_3', 'Ne', 'not_']
    """
    letters = name if name.isascii() else "".join(map(_latin, unicodedata.normalize("NFKD", name)))
    text = re.sub("[^A-Za-z0-9_]+", "_", letters) or "_"
    return "_" * text[0].isdigit() + text + "_" * bool(_RESERVED.fullmatch(text))


def table_cell(name: str) -> str:
    """A name that is read back from a table as it was written."""
    text = as_seen(re.sub("[\0-\x1f\ud800-\udfff\ufffe\uffff]", "_", name))
    text = re.sub(r"""(?<![^,; "])'(?=[-=+@])""", "_", text.strip())
    return re.sub("^(?=#|```|sep=|$)", "_", text)


def _latin(character: str) -> str:
    words = unicodedata.name(character, "").split()
    if words[:1] == ["GREEK"]:
        return words[-1].lower() if "SMALL" in words else words[-1].title()
    return "" if unicodedata.combining(character) else character
