"""Writing edge lists, matrices and thresholds, so that they are read back as they were."""

import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from threshnet.formats.file_types import TABLE, WORKBOOK
from threshnet.network import Network
from threshnet.network.weights import Numbers, as_dense, entries_of
from threshnet.results import as_spreadsheet_text
from threshnet.runtime.files import atomic_write

if TYPE_CHECKING:
    import pandas as pd

Row: TypeAlias = Sequence[Any]

_NEEDS_QUOTES = re.compile(r'[,;"]')


def write_edges(network: Network, names: list[str], path: Path) -> None:
    """Save source, target and weight."""
    sources, targets, weights = _edges(network)
    if not _mentions_in_order(sources, targets, network.size):
        # Listing every self-loop first, even of weight 0, keeps all the nodes and their order.
        others, nodes = sources != targets, np.arange(network.size)
        sources, targets = (np.append(nodes, ends[others]) for ends in (sources, targets))
        weights = np.append(network.weights.diagonal(), weights[others])
    labels = np.array(_labels(names, path), object)
    rows = zip(labels[sources].tolist(), labels[targets].tolist(), weights.tolist(), strict=True)
    _save(path, ("source", "target", "weight"), rows)


def write_matrix(network: Network, names: list[str], path: Path) -> None:
    """Save a labelled matrix, whose top left cell says that rows are targets."""
    labels = _labels(names, path)
    rows = zip(labels, as_dense(network.weights), strict=True)
    _save(path, (r"target\source", *labels), ((label, *row.tolist()) for label, row in rows))


def write_thresholds(network: Network, names: list[str], path: Path) -> None:
    """Save each node with its threshold."""
    rows = zip(_labels(names, path), network.thresholds.tolist(), strict=True)
    _save(path, ("node", "threshold"), rows)


def write_topo(network: Network, names: list[str], path: Path) -> None:
    """Save RACIPE's table, in which 1 is activation and 2 inhibition."""
    sources, targets, weights = _signed_edges(network, "A topo file")
    degrees = np.bincount(np.append(sources, targets), minlength=network.size)
    for alone in np.flatnonzero(degrees == 0)[:1]:
        name = network.names[alone]
        raise ValueError(f"A topo file cannot hold {name!r}, which has no edge. Use .json or .csv.")
    labels = np.array(names, object)
    rows = zip(labels[sources], labels[targets], np.where(weights > 0, 1, 2).tolist(), strict=True)
    _save(path, ("Source", "Target", "Type"), rows)


def write_sif(network: Network, names: list[str], path: Path) -> None:
    """Save `source sign target`, and then each node on its own if the nodes' order needs that.

    Cytoscape takes the separator from the first line, which therefore always has a tab.
    """
    sources, targets, weights = _signed_edges(network, "A .sif file")
    labels = np.array(names, object)
    alone = [] if _mentions_in_order(sources, targets, network.size) else names
    edges = zip(labels[sources], np.where(weights > 0, "+", "-"), labels[targets], strict=True)
    lines = [*map("\t".join, edges), *alone]
    lines[0] += "\t" * (not len(sources))
    path.write_text("\n".join(lines) + "\n", "utf-8", newline="\n")


def write_states(states: "pd.DataFrame", path: Path) -> None:
    """Save a frame of 0, 1 and NaN, whose index has the levels "series" and "label"."""
    if path.suffix.lower() not in (*TABLE.suffixes, ".xlsx"):
        raise ValueError(f"Cannot write {path}: states go in a .csv, .tsv, .txt or .xlsx file.")
    cells = np.array([0, 1, "NA"], object)[np.nan_to_num(states.to_numpy(), nan=2).astype(int)]
    labels = (_labels(list(pair), path) for pair in states.index)
    rows = ((*pair, *row.tolist()) for pair, row in zip(labels, cells, strict=True))
    with atomic_write(path) as draft:
        _save(draft, tuple(_labels([*map(str, states.index.names), *states.columns], path)), rows)


def _edges(network: Network) -> tuple[Numbers, Numbers, Numbers]:
    """Return sources, targets and weights, sorted to mention the nodes in turn if possible."""
    targets, sources, values = entries_of(network.weights)
    later = np.maximum(sources, targets)
    order = np.argsort(later * network.size + sources)
    return sources[order], targets[order], values[order]


def _signed_edges(network: Network, kind: str) -> tuple[Numbers, Numbers, Numbers]:
    sources, targets, weights = _edges(network)
    for edge in np.flatnonzero(np.abs(weights) != 1)[:1]:
        source, target = network.names[sources[edge]], network.names[targets[edge]]
        raise ValueError(
            f"{kind} holds only signs, but {source} -> {target} has the weight {weights[edge]}. "
            "Use .json or .csv."
        )
    return sources, targets, weights


def _mentions_in_order(sources: Numbers, targets: Numbers, size: int) -> bool:
    highest = np.maximum.accumulate(np.append(-1, np.column_stack((sources, targets))))
    return bool(highest[-1] == size - 1 and np.diff(highest).max() <= 1)


def _labels(names: list[str], path: Path) -> list[str]:
    """Turn names into cells that a spreadsheet shows as text."""
    suffix = path.suffix.lower()
    if suffix in WORKBOOK.suffixes:
        return names
    guarded = (str(as_spreadsheet_text(name)) for name in names)
    return [
        '"{}"'.format(cell.replace('"', '""'))
        if _NEEDS_QUOTES.search(cell) or len(cell.split()) > 1
        else cell
        for cell in guarded
    ]


def _save(path: Path, header: Row, rows: Iterable[Row]) -> None:
    suffix = path.suffix.lower()
    if suffix in WORKBOOK.suffixes:
        from threshnet.formats.tables.workbooks import write_sheet

        write_sheet(path, itertools.chain([header], rows))
        return
    line = ("," if suffix == ".csv" else "\t").join(["%s"] * len(header)) + "\n"
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(map(line.__mod__, itertools.chain([header], rows)))
