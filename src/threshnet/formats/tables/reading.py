"""From a table, and the table of thresholds beside it, to the arguments of `Network`."""

from pathlib import Path
from typing import Any

from threshnet.formats.source import TOPO_SUFFIXES, Axis, FilePath, Values, warn_if_given
from threshnet.formats.tables import matrices
from threshnet.formats.tables.edge_lists import read_edges
from threshnet.formats.tables.node_lists import read_thresholds
from threshnet.formats.tables.table import Table
from threshnet.network.constructors import weights_from_positions
from threshnet.network.names import Names, default_names


def table_fields(
    table: Table, rows: Axis | None, values: Values | None, nodes: FilePath | None
) -> dict[str, Any]:
    """Read a matrix or an edge list, with the file of nodes and thresholds if there is one."""
    is_edge_list = Path(table.path).suffix.lower() in (*TOPO_SUFFIXES, ".sif")
    if is_edge_list or not matrices.is_matrix(table, rows, values):
        warn_if_given(table.path, "an edge list", rows=rows)
        return _edge_fields(table, values, nodes)
    weights, names = matrices.read_matrix(table, rows)
    weights = matrices.as_weights(table.path, weights, values)
    return with_thresholds({"weights": weights, "names": names}, nodes)


def with_thresholds(fields: dict[str, Any], nodes: FilePath | None) -> dict[str, Any]:
    """Add the thresholds in a file to a network whose nodes are settled."""
    if nodes is None:
        return fields
    names = fields.get("names") or default_names(len(fields["weights"])).names
    return fields | {"thresholds": read_thresholds(nodes, names, may_add_nodes=False)[1]}


def _edge_fields(table: Table, values: Values | None, nodes: FilePath | None) -> dict[str, Any]:
    edges = read_edges(table, values)
    names, sources, targets = edges.names, edges.sources, edges.targets
    fields: dict[str, Any] = {"coding": "spin"} if edges.topo else {}
    if nodes is not None:
        names, fields["thresholds"] = read_thresholds(nodes, names, may_add_nodes=True)
        moved = Names(names).indices(edges.names)
        sources, targets = moved[sources], moved[targets]
    weights = weights_from_positions(sources, targets, edges.values, len(names))
    return fields | {"weights": weights, "names": names}
