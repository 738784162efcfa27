"""From a table, and the table of thresholds beside it, to the arguments of `Network`."""

from typing import Any

from threshnet.formats import file_types
from threshnet.formats.source import Source
from threshnet.formats.tables import matrices
from threshnet.formats.tables.edge_lists import read_edges
from threshnet.formats.tables.node_lists import read_thresholds
from threshnet.formats.tables.table import Table, read_table
from threshnet.network.constructors import weights_from_positions
from threshnet.network.names import Names


def read_weights(source: Source) -> dict[str, Any]:
    """Read a matrix or an edge list, with the file of nodes and thresholds if there is one."""
    table = read_table(source)
    is_edge_list = file_types.by_suffix(source.path) in (file_types.TOPO, file_types.SIF)
    if is_edge_list or not matrices.is_matrix(table, source.rows, source.values):
        source.warn_unless(("encoding", "sheet", "values"), "an edge list")
        return _edge_fields(table, source)
    return matrices.read_matrix(table, source)


def _edge_fields(table: Table, source: Source) -> dict[str, Any]:
    edges = read_edges(table, source.values)
    names, sources, targets = edges.names, edges.sources, edges.targets
    fields: dict[str, Any] = {"coding": "spin"} if edges.topo else {}
    if source.thresholds is not None:
        nodes = Source(source.thresholds, source.encoding)
        names, fields["thresholds"] = read_thresholds(nodes, names, may_add_nodes=True)
        moved = Names(names).indices(edges.names)
        sources, targets = moved[sources], moved[targets]
    weights = weights_from_positions(sources, targets, edges.values, len(names))
    return fields | {"weights": weights, "names": names}
