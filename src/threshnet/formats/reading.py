"""From a file of any format to a `Network`."""

import dataclasses
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from threshnet.formats import bnet, documents, matrices
from threshnet.formats.edge_lists import TOPO_SUFFIXES, Edges, read_edges
from threshnet.formats.edge_values import Values
from threshnet.formats.matrices import Axis
from threshnet.formats.node_lists import read_thresholds
from threshnet.formats.source import FilePath, OptionNeeded, read_text
from threshnet.formats.table import WORKBOOK_SUFFIXES, Table, parse_table, read_table
from threshnet.network import Network
from threshnet.network.constructors import weights_from_positions
from threshnet.network.integer_form import Tie
from threshnet.network.model import Thresholds
from threshnet.network.names import Names, default_names
from threshnet.network.states import OFF, Coding
from threshnet.runtime.checks import one_of

_CHOOSE_CODING = (
    "Use --coding binary if a node that is off counts as 0, as in the cell-cycle models, or "
    "--coding spin if it counts as -1, as in Hopfield and Ising models (`coding=` in Python)."
)
_OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")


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
    try:
        found = _parse(path, rows, values, sheet)
    except OptionNeeded as error:
        also = coding is None and Path(path).suffix.lower() not in TOPO_SUFFIXES
        reminder = f"\nThe coding is needed too. {_CHOOSE_CODING}" if also else ""
        raise ValueError(f"{error}{reminder}") from None

    if isinstance(found, Network):
        if thresholds is not None:
            raise ValueError(f"{path} holds logical rules, which have no thresholds to replace.")
        return found.recode(coding or found.coding).replace(tie=tie or found.tie, **conventions)
    fields = _with_thresholds(found, thresholds)
    fields |= {key: value for key, value in (("coding", coding), ("tie", tie)) if value is not None}
    if "coding" not in fields:
        raise ValueError(f"{path} does not state its coding. {_CHOOSE_CODING}")
    try:
        network = Network(**fields)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return network.replace(**conventions) if conventions else network


def _parse(
    path: FilePath, rows: Axis | None, values: Values | None, sheet: str | None
) -> dict[str, Any] | Edges | Network:
    suffix = Path(path).suffix.lower()
    if suffix in _OTHER_SPREADSHEETS:
        raise ValueError(f"{path} is in a spreadsheet format that is not read. Save it as .xlsx.")
    if suffix in (".npy", ".npz"):
        from threshnet.formats import arrays

        return arrays.read_npy(path, rows) if suffix == ".npy" else arrays.read_npz(path)
    if suffix in WORKBOOK_SUFFIXES:
        return _from_table(read_table(path, sheet=sheet), rows, values)

    text = read_text(path)
    start = text[:1000].lstrip()
    if suffix == ".json" or re.match(r'{\s*"', start):
        return documents.parse_document(path, text)
    if suffix in (".sbml", ".xml") or start.startswith(("<?xml", "<sbml")):
        from threshnet.formats.sbml_reading import parse_sbml

        return parse_sbml(path, text)
    if suffix == ".bnet" or bnet.HEADER.search(text[:10_000]):
        return bnet.parse_bnet(path, text)
    return _from_table(parse_table(path, text), rows, values)


def _from_table(table: Table, rows: Axis | None, values: Values | None) -> dict[str, Any] | Edges:
    is_edge_list = Path(table.path).suffix.lower() in (*TOPO_SUFFIXES, ".sif")
    if is_edge_list or not matrices.is_matrix(table, rows, values):
        return read_edges(table, values)
    weights, names = matrices.read_matrix(table, rows)
    if values == "signs":
        for value in np.setdiff1d(weights, (-1, 0, 1, 2))[:1]:
            raise ValueError(f"{table.path} has the unknown sign {value}. Use --values weights.")
        weights = np.where(weights == 2, -1, weights)
    return {"weights": weights, "names": names}


def _with_thresholds(found: dict[str, Any] | Edges, thresholds: object) -> dict[str, Any]:
    """The arguments of `Network`, with the thresholds that the caller gave."""
    if isinstance(thresholds, str | os.PathLike):
        if isinstance(found, Edges):
            names, thresholds = read_thresholds(thresholds, found.names, may_add_nodes=True)
            moved = Names(names).indices(found.names)
            sources, targets = moved[found.sources], moved[found.targets]
            found = dataclasses.replace(found, names=names, sources=sources, targets=targets)
        else:
            known = found.get("names") or default_names(len(found["weights"])).names
            _, thresholds = read_thresholds(thresholds, known, may_add_nodes=False)
    if isinstance(found, Edges):
        weights = weights_from_positions(
            found.sources, found.targets, found.values, len(found.names)
        )
        found = {"weights": weights, "names": found.names} | (
            {"coding": "spin"} if found.topo else {}
        )
    return found if thresholds is None else found | {"thresholds": thresholds}
