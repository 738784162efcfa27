"""The one table of file formats: their suffixes, their readers and their writers."""

import dataclasses
import os
import pkgutil
import re
from pathlib import PurePath
from typing import Any, Literal


@dataclasses.dataclass(frozen=True)
class FileType:
    """A file format. Its reader and writer are named, so that they load only when needed.

    Attributes
    ----------
    suffixes
        How the names of such files end.
    holds
        "network" if the file holds any network exactly, "rules" if it holds logical rules, and
        "weights" if the coding and the thresholds must be given beside it.
    reader
        "module:function" within `threshnet.formats`. The function returns a `Network` or the
        arguments of one. A reader of weights takes a `Source`. Any other reader takes the path
        and, if the format is text, the text.
    writer
        The same for writing, or None. A writer of weights takes the network, the names to write
        and the path. Any other takes the network and the path, and returns the names if it
        changed any.
    naming
        For a writer of weights, the function that makes a name fit the format. It is None if the
        format has no names.
    opening
        A pattern that identifies the format near the start of a text, whatever the file's name.
    options
        The options of `read` that apply to this format but not to every format.
    """

    suffixes: tuple[str, ...]
    holds: Literal["network", "rules", "weights"]
    reader: str
    writer: str | None = None
    naming: str | None = None
    opening: str | None = None
    options: tuple[str, ...] = ("encoding",)

    @property
    def is_text(self) -> bool:
        """Whether files of this format are text."""
        return "encoding" in self.options


EDGE_OPTIONS = ("values", "unsigned", "repeated", "columns")
TABLE = FileType(
    (".csv", ".tsv", ".txt"),
    "weights",
    "tables.reading:read_weights",
    "tables.writing:write_edges",
    "renaming:table_cell",
    options=("encoding", "rows", *EDGE_OPTIONS),
)
WORKBOOK = dataclasses.replace(
    TABLE, suffixes=(".xlsx", ".xlsm"), options=("sheet", "rows", *EDGE_OPTIONS)
)
TOPO = dataclasses.replace(
    TABLE,
    suffixes=(".topo", ".tpo"),
    writer="tables.writing:write_topo",
    naming="renaming:topo_name",
)
SIF = dataclasses.replace(
    TABLE, suffixes=(".sif",), writer="tables.writing:write_sif", naming="renaming:sif_name"
)
NPY = FileType(
    (".npy",), "weights", "arrays:read_npy", "arrays:write_npy", options=("rows", "values")
)
REMARKS = "(?:note|comment|remark|description|reference|evidence)s?"
RULES_HEADER = (
    r'[ \t]*+"?(?:target|node|gene|variable)s?"? *(?P<separator>[,;\t])[ \t]*+'
    r'"?(?:factor|function|rule|formula|expression)s?"?(?:\W+probabilities"?)?'
    rf'(?P<remarks>(?:[ ,;\t]++"?{REMARKS}"?)*)'
    r"[ ,;\t]*+$"
)
_NAME = r"\w[\w./:+-]*+"
_OPERATOR = r"[&|!]|\b(and|or|not)[ (]"
# A line that only rules have, or else nothing but assignments, or nothing but `node, rule`.
_RULES = (
    rf"(?im)^{RULES_HEADER}|^[ \t]*+((\d+ *: *)?{_NAME} *\* *=|\$\w+ *:)"
    rf"|\A(?=[^=]*=)([ \t]*+([^=,;<{{\n]++=.*+|{_NAME} *+\Z)?(\n|\Z))*+\Z"
    rf"|\A(?=(?s:.*?)({_OPERATOR}))([ \t]*+({_NAME} *+(,(\(.*\)|[^,\n])*+|\Z))?(\n|\Z))*+\Z"
)
GRAPHML = FileType(
    (".graphml",),
    "weights",
    "graphml:read_graphml",
    opening=r"(?s)\A\s*(?=<).*<graphml\b",
    options=("encoding", *EDGE_OPTIONS),
)
FILE_TYPES = (
    FileType(
        (".json",),
        "network",
        "json_format:parse_document",
        "json_format:write_document",
        opening=r'\A\s*{\s*"',
    ),
    FileType((".npz",), "network", "arrays:read_npz", "arrays:write_npz", options=()),
    FileType(
        (".bnet",),
        "rules",
        "rules.text_reading:parse_rules",
        "rules.bnet_writing:write_bnet",
        opening=_RULES,
    ),
    FileType((".aeon", ".booleannet"), "rules", "rules.text_reading:parse_rules"),
    FileType(
        (".sbml", ".xml"),
        "rules",
        "rules.sbml_reading:parse_sbml",
        "rules.sbml_writing:write_sbml",
        opening=r"(?s)\A\s*(?=<).*<sbml\b",
    ),
    TABLE,
    WORKBOOK,
    TOPO,
    SIF,
    NPY,
    GRAPHML,
    FileType((".mat",), "weights", "scipy_files:read_matlab", options=("sheet", "rows", "values")),
    FileType(
        (".mtx",),
        "weights",
        "scipy_files:read_matrix_market",
        options=("encoding", "rows", "values", "repeated"),
    ),
)
WRITTEN = tuple(
    suffix
    for kind in FILE_TYPES
    for suffix in kind.suffixes
    if kind.writer and suffix != ".xlsm"  # Excel refuses that suffix on a workbook without macros
)

# Formats that are not read, with the way out. Some would otherwise pass for tables.
_FOREIGN = {
    (".xls", ".ods", ".numbers"): "Save it as .xlsx.",
    (".gml", ".gexf", ".dot"): "Save it as GraphML, or load it for Network.from_graph.",
    (".gz", ".bz2", ".xz", ".zip"): "Unpack it first.",
}
_OPENING_LENGTH, _WITH_COMMENTS = 5000, 200_000  # characters
_COMMENT = re.compile("#.*")


def function(name: str) -> Any:
    """Import a reader, writer or naming function that the table names."""
    return pkgutil.resolve_name(f"{__package__}.{name}")


def by_suffix(path: str | os.PathLike[str]) -> FileType:
    """Return the format that a file's name gives. An unknown suffix means a text table."""
    suffix = PurePath(path).suffix.lower()
    return next((kind for kind in FILE_TYPES if suffix in kind.suffixes), TABLE)


def by_opening(text: str, named: FileType) -> FileType:
    """Return the format that a text's first lines identify, or else the one that its name gives."""
    if named in (TOPO, SIF):  # a lone name such as a=b would pass for a rule
        return named
    start = _COMMENT.sub("", text[:_WITH_COMMENTS])[:_OPENING_LENGTH]
    kinds = (kind for kind in (named, *FILE_TYPES) if kind.opening)
    return next((kind for kind in kinds if re.search(kind.opening or "", start)), named)


def refuse_foreign(path: str | os.PathLike[str]) -> None:
    """Raise if a file's suffix is that of a format which is not read."""
    for suffixes, advice in _FOREIGN.items():
        if PurePath(path).suffix.lower() in suffixes:
            raise ValueError(f"{path} is in a format that is not read. {advice}")
