"""Edge lists: with weights or signs, as .topo and .sif too, and wirings with unknown signs."""

import dataclasses
import re
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from threshnet.formats.file_types import TOPO
from threshnet.formats.source import FilePath, Source, Values, quoted
from threshnet.formats.tables import edge_columns
from threshnet.formats.tables.edge_columns import EdgeColumns
from threshnet.formats.tables.edge_values import has_topo_header, read_values
from threshnet.formats.tables.table import SPREADSHEET_ERRORS, Table, likeness, read_table
from threshnet.network.weights import Numbers

_HEAD_THEM = (
    " With more columns, a header must name the 'source', 'target', and 'sign' or 'weight'."
)
_NO_NAME = re.compile(r"#.*|\d{4}-\d\d-\d\d 00:00:00")  # the latter is a workbook's date


@dataclasses.dataclass(frozen=True, eq=False)
class Edges:
    """Distinct edges between positions in `names`. `topo` says that the file is a topo file."""

    names: list[str]
    sources: NDArray[np.int64]
    targets: NDArray[np.int64]
    values: Numbers
    topo: bool


def read_wiring(
    path: FilePath,
    *,
    values: Values | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> dict[tuple[str, str], int | None]:
    """Read an edge list as `{(source, target): sign}`, for synthesis.

    A sign is 1 or -1, or None where the file has "u", "?", "unknown", nothing, or no such column.
    Of a weight only the sign counts, and a weight of 0 is no edge.
    """
    edges = read_edges(read_table(Source(path, encoding, sheet)), values, unknown_allowed=True)
    kept, names = edges.values != 0, np.array(edges.names, object)
    pairs = zip(names[edges.sources[kept]], names[edges.targets[kept]], strict=True)
    signs = map({1: 1, -1: -1}.get, np.sign(edges.values[kept]).tolist())
    return dict(zip(pairs, signs, strict=True))


def read_edges(table: Table, values: Values | None, *, unknown_allowed: bool = False) -> Edges:
    """The edges of a table, with the nodes in order of first mention. An unknown sign is NaN."""
    suffix = Path(table.path).suffix.lower()
    layout = edge_columns.by_header(table) or edge_columns.by_position(table, sif=suffix == ".sif")
    if not len(layout.body):
        raise ValueError(f"{table.path} has a header, but no edges.")
    layout.body.require_width(layout.width, least=1, advice="" if layout.headings else _HEAD_THEM)
    _refuse_undirected(layout)
    names, sources, targets = _nodes(layout)
    _warn_of_lookalikes(table.path, names)
    declared = layout.body.widths == 1 if suffix == ".sif" else np.zeros(len(sources), bool)
    for index in np.flatnonzero(((sources < 0) | (targets < 0)) & ~declared)[:1].tolist():
        found = layout.body.quote(index)
        raise layout.body.error(index, f"an edge needs a source and a target, got {found}.")

    if declared.any():
        layout = dataclasses.replace(layout, body=layout.body.select(~declared))
        sources, targets = sources[~declared], targets[~declared]
    topo = suffix in TOPO.suffixes or has_topo_header(layout)
    weights = read_values(layout, values, topo=topo, unknown_allowed=unknown_allowed)
    first = _first_mentions(layout.body, names, sources, targets, weights)
    topo = suffix in TOPO.suffixes or (topo and values != "weights")
    return Edges(names, sources[first], targets[first], weights[first], topo)


def _nodes(layout: EdgeColumns) -> tuple[list[str], NDArray[np.int64], NDArray[np.int64]]:
    """The names, and each row's source and target as a position among them, or -1 if empty."""
    cells = layout.body.cells([layout.source, layout.target])
    for word in filter(_NO_NAME.fullmatch, cells.words):
        raise layout.body.error(cells.find(word)[0], f"{quoted(word)} {_problem_with(word)}")
    first_mention = np.full(len(cells.words), cells.codes.size)
    np.minimum.at(first_mention, cells.codes.ravel(), np.arange(cells.codes.size))
    order = np.argsort(first_mention[1:]) + 1  # the first word is the empty one
    positions = np.full(len(cells.words), -1)
    positions[order] = np.arange(len(order))
    sources, targets = positions.take(cells.codes).T
    return list(map(cells.words.__getitem__, order.tolist())), sources, targets


def _problem_with(name: str) -> str:
    if name in SPREADSHEET_ERRORS:
        return "stands where a node should."
    if name.startswith("#"):
        return "cannot be a node, because lines that start with # are comments. Rename it."
    return "is a date, which spreadsheets make of names such as SEPT2. Type the name as text."


def _refuse_undirected(layout: EdgeColumns) -> None:
    """Gephi lists an undirected edge once, and says so in a column of its own."""
    columns = [k for k, heading in enumerate(layout.headings) if heading == "type"]
    if columns and layout.width > 3:
        kinds = layout.body.cells(columns)
        for word in kinds.words:
            if word.casefold() in ("undirected", "mutual"):
                message = f"this edge is {word}. List each of its two directions as an edge."
                raise layout.body.error(kinds.find(word)[0], message)


def _warn_of_lookalikes(path: FilePath, names: list[str]) -> None:
    """They stay apart, because models do have both a gene wg and its protein WG."""
    keys = list(map(likeness, names))
    if len(set(keys)) < len(keys):
        last = dict(zip(keys, names, strict=True))
        pair = next((n, last[key]) for n, key in zip(names, keys, strict=True) if last[key] != n)
        message = "{}: {!r} and {!r} are read as two nodes. If they are one, spell them alike."
        warnings.warn(message.format(path, *pair), stacklevel=6)


def _first_mentions(
    body: Table, names: list[str], sources: Numbers, targets: Numbers, weights: Numbers
) -> Numbers | slice:
    """The rows to keep. An edge may be repeated, but must then have the same value."""
    keys = targets * len(names) + sources
    if np.diff(np.sort(keys)).all():
        return slice(None)
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    earlier = weights[first][inverse]
    differs = (weights != earlier) & ~(np.isnan(weights) & np.isnan(earlier))
    for index in np.flatnonzero(differs)[:1].tolist():
        other = first[inverse[index]]
        raise body.error(
            index,
            f"the edge {names[sources[index]]} -> {names[targets[index]]} is {body.quote(index)} "
            f"here, but {body.quote(other)} on line {body.lines[other]}. Keep one of them.",
        )
    return np.sort(first)
