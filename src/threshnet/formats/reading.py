"""From a file of any format to a `Network`."""

import os
from typing import Any

from threshnet.formats import file_types
from threshnet.formats.source import (
    Axis,
    Columns,
    FilePath,
    OptionNeeded,
    Repeated,
    Source,
    Unsigned,
    Values,
)
from threshnet.formats.stored import stored_network
from threshnet.network import Network
from threshnet.network.integer_form import Tie
from threshnet.network.model import Thresholds
from threshnet.network.states import OFF, Coding
from threshnet.runtime.checks import one_of
from threshnet.runtime.memory import without_collection

_CHOOSE_CODING = (
    "Use --coding binary if a node that is off counts as 0, as in the cell-cycle models, or "
    "--coding spin if it counts as -1, as in Hopfield and Ising models (`coding=` in Python)."
)


def read(
    path: FilePath,
    *,
    coding: Coding | None = None,
    tie: Tie | None = None,
    thresholds: FilePath | Thresholds | None = None,
    rows: Axis | None = None,
    values: Values | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    unsigned: Unsigned | None = None,
    repeated: Repeated | None = None,
    columns: Columns | None = None,
    **conventions: Any,
) -> Network:
    """Read a network from a file. The end of the file's name gives its format.

    The formats are edge lists and matrices, logical rules, GraphML, and threshnet's own .json and
    .npz. Nothing that changes the answer is guessed: the error says which option is needed. An
    option that you give takes the place of what the file states.

    Parameters
    ----------
    path
        The file. A table may be text or .xlsx, and a matrix also .npy, .mat or .mtx.
    coding
        "spin" if a node that is off counts as -1, or "binary" if it counts as 0. It is needed
        unless the format settles it. Topo files are spins.
    tie
        What a node does when its input equals its threshold: "keep", "on" or "off". The default
        is the file's rule, or else "keep".
    thresholds
        A file of nodes and their thresholds, or thresholds as `Network` takes them.
    rows
        Whether a matrix's rows are the "sources" or the "targets". It is needed unless the matrix
        is symmetric or its top left cell says which.
    values
        "signs" if 2 means inhibition, or "weights". It is needed where a 2 could be either.
    sheet
        The sheet of a workbook that has several tables, or the matrix in a .mat file.
    encoding
        The encoding of a text file and of its file of thresholds, such as "cp1253". By default
        UTF-8, UTF-16 with its byte order mark and Windows-1252 are read.
    unsigned
        "drop" leaves out the edges whose sign is unknown or dual. Their nodes stay.
    repeated
        "sum" adds the rows of a pair that is listed more than once. "drop" leaves out the pairs
        whose rows disagree.
    columns
        Which column of an edge list is the "source", "target", "weight" or "sign", as in
        `{"weight": "synapses"}`. Give a heading, or a number counted from 1. Once the weight or
        the sign is named, unknown columns are ignored. "ignore" lists columns to leave out.
    **conventions
        `schedule`, `held` or `names`, as for `Network`.
    """
    if coding is not None:
        one_of("coding", coding, OFF)
    nodes = thresholds if isinstance(thresholds, str | os.PathLike) else None
    kind = file_types.by_suffix(path)
    try:
        with without_collection():
            found = _parse(
                Source(path, encoding, sheet, rows, values, unsigned, repeated, columns, nodes)
            )
    except OptionNeeded as error:
        also = coding is None and kind is not file_types.TOPO
        reminder = f"\nThe coding is needed too. {_CHOOSE_CODING}" if also else ""
        raise ValueError(f"{error}{reminder}") from None

    if isinstance(found, Network):
        if thresholds is not None:
            raise ValueError(f"{path} holds logical rules, which have no thresholds to replace.")
        found, changes = found.recode(coding or found.coding), {"tie": tie} if tie else {}
        return found.replace(**changes, **conventions) if changes or conventions else found
    levels = thresholds if nodes is None else None
    given: dict[str, Any] = {"coding": coding, "tie": tie, "thresholds": levels}
    fields = found | {key: value for key, value in given.items() if value is not None}
    if "coding" not in fields:
        raise ValueError(f"{path} does not state its coding. {_CHOOSE_CODING}")
    try:
        network = (stored_network if kind.holds == "network" else Network)(**fields)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return network.replace(**conventions) if conventions else network


def _parse(source: Source) -> dict[str, Any] | Network:
    """Return the arguments of `Network`, or the network itself if the file holds rules."""
    file_types.refuse_foreign(source.path)
    kind = file_types.by_suffix(source.path)
    if kind.is_text:
        kind = file_types.by_opening(source.text, kind)
    source.warn_unless(kind.options, "whose format does not need it")
    reader = file_types.function(kind.reader)
    arguments = (source.path, source.text) if kind.is_text else (source.path,)
    found: dict[str, Any] | Network = (
        reader(source) if kind.holds == "weights" else reader(*arguments)
    )
    if isinstance(found, Network) or kind.holds == "weights" or source.thresholds is None:
        return found
    from threshnet.formats.tables.node_lists import with_thresholds

    return with_thresholds(found, source)
