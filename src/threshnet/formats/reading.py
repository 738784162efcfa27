"""From a file of any format to a `Network`."""

import os
import re
from pathlib import Path
from typing import Any

from threshnet.formats import json_format
from threshnet.formats.source import (
    TOPO_SUFFIXES,
    WORKBOOK_SUFFIXES,
    Axis,
    FilePath,
    OptionNeeded,
    Values,
    read_text,
    warn_if_given,
)
from threshnet.network import Network
from threshnet.network.integer_form import Tie
from threshnet.network.model import Thresholds
from threshnet.network.states import OFF, Coding
from threshnet.runtime.checks import one_of

_CHOOSE_CODING = (
    "Use --coding binary if a node that is off counts as 0, as in the cell-cycle models, or "
    "--coding spin if it counts as -1, as in Hopfield and Ising models (`coding=` in Python)."
)
_OPENINGS = {
    ".json": r'\A\s*{\s*"',
    ".xml": r"\A\s*<\?xml",
    ".sbml": r"\A\s*<sbml",
    ".bnet": r"(?im)^[ \t]*targets *, *(factors|functions)\b",
}
# Formats that are not read, with the way out. Some would otherwise pass for tables.
_FOREIGN = {
    (".xls", ".ods", ".numbers"): "Save it as .xlsx.",
    (".mtx", ".mat"): "Load it with scipy.io and pass the matrix to Network, or save it as CSV.",
    (".graphml", ".gml", ".gexf", ".dot"): "Load it with NetworkX, for Network.from_graph.",
    (".gz", ".bz2", ".xz", ".zip"): "Unpack it first.",
}


def read(
    path: FilePath,
    *,
    coding: Coding | None = None,
    tie: Tie | None = None,
    thresholds: FilePath | Thresholds | None = None,
    rows: Axis | None = None,
    values: Values | None = None,
    sheet: str | None = None,
    **conventions: Any,
) -> Network:
    """Read a network from an edge list, a matrix, our JSON or .npz, a .bnet or an SBML-qual file.

    What changes the answer is never guessed: the error says which option is needed. An option
    that is given takes the place of what the file states.

    Parameters
    ----------
    path
        The file. Tables may be text or .xlsx, and a bare matrix .npy.
    coding
        "spin" or "binary". Needed unless the format settles it; topo files are spins.
    tie
        "keep", "on" or "off". By default the file's, or else "keep".
    thresholds
        A file of nodes and their thresholds, or anything that `Network` takes.
    rows
        Whether a matrix's rows are the "sources" or the "targets". Needed unless it is symmetric
        or its top left cell says so.
    values
        "signs" if 2 means inhibition, or "weights". Needed where it could be either.
    sheet
        The sheet of a workbook that has several tables.
    **conventions
        `schedule`, `held` or `names`, as for `Network`.
    """
    choices = {"coding": OFF, "rows": ("sources", "targets"), "values": ("signs", "weights")}
    for (name, allowed), value in zip(choices.items(), (coding, rows, values), strict=True):
        if value is not None:
            one_of(name, value, allowed)
    nodes = thresholds if isinstance(thresholds, str | os.PathLike) else None
    try:
        found = _parse(path, rows, values, sheet, nodes)
    except OptionNeeded as error:
        also = coding is None and Path(path).suffix.lower() not in TOPO_SUFFIXES
        reminder = f"\nThe coding is needed too. {_CHOOSE_CODING}" if also else ""
        raise ValueError(f"{error}{reminder}") from None

    if isinstance(found, Network):
        if thresholds is not None:
            raise ValueError(f"{path} holds logical rules, which have no thresholds to replace.")
        return found.recode(coding or found.coding).replace(tie=tie or found.tie, **conventions)
    levels = thresholds if nodes is None else None
    given: dict[str, Any] = {"coding": coding, "tie": tie, "thresholds": levels}
    fields = found | {key: value for key, value in given.items() if value is not None}
    if "coding" not in fields:
        raise ValueError(f"{path} does not state its coding. {_CHOOSE_CODING}")
    try:
        network = Network(**fields)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return network.replace(**conventions) if conventions else network


def _parse(
    path: FilePath,
    rows: Axis | None,
    values: Values | None,
    sheet: str | None,
    nodes: FilePath | None,
) -> dict[str, Any] | Network:
    """The arguments of `Network`, or for rules the network. Each reader loads when it is needed."""
    suffix = Path(path).suffix.lower()
    for suffixes, advice in _FOREIGN.items():
        if suffix in suffixes:
            raise ValueError(f"{path} is in a format that is not read. {advice}")
    text = "" if suffix in (".npy", ".npz", *WORKBOOK_SUFFIXES) else read_text(path)
    kind = suffix if suffix in (".npy", ".npz", *_OPENINGS) else _kind_of(text)
    if kind not in (None, ".npy"):
        warn_if_given(path, "which leaves nothing open", rows=rows, values=values)
    if suffix not in WORKBOOK_SUFFIXES:
        warn_if_given(path, "which is no workbook", sheet=sheet)
    if kind == ".bnet":
        from threshnet.formats.rules.bnet import parse_bnet

        return parse_bnet(path, text)
    if kind in (".sbml", ".xml"):
        from threshnet.formats.rules.sbml_reading import parse_sbml

        return parse_sbml(path, text)
    if kind == ".json" and nodes is None:
        return json_format.parse_document(path, text)

    from threshnet.formats import arrays
    from threshnet.formats.tables import reading as table_reading
    from threshnet.formats.tables import table

    if kind == ".json":
        fields = json_format.parse_document(path, text)
    elif kind is not None:
        fields = arrays.read_npy(path, rows, values) if kind == ".npy" else arrays.read_npz(path)
    else:
        cells = table.parse_table(path, text) if text else table.read_table(path, sheet=sheet)
        return table_reading.table_fields(cells, rows, values, nodes)
    return table_reading.with_thresholds(fields, nodes)


def _kind_of(text: str) -> str | None:
    """The format of a file whose name does not give it away; None for a table."""
    return next((kind for kind, start in _OPENINGS.items() if re.search(start, text[:5000])), None)
