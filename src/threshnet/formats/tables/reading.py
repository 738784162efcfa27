"""From a table, and the table of thresholds beside it, to the arguments of `Network`."""

from typing import Any

from threshnet.formats import file_types
from threshnet.formats.source import Source
from threshnet.formats.tables import matrices
from threshnet.formats.tables.edge_lists import Edges, read_edges
from threshnet.formats.tables.node_lists import read_thresholds
from threshnet.formats.tables.parsing import read_table
from threshnet.network import Network
from threshnet.network.constructors import weights_from_positions


def read_weights(source: Source) -> dict[str, Any] | Network:
    """Read a matrix or an edge list, with the file of nodes and thresholds if there is one."""
    table = read_table(source)
    is_edge_list = file_types.by_suffix(source.path) in (file_types.TOPO, file_types.SIF)
    if is_edge_list or not matrices.is_matrix(table, source):
        source.warn_unless(("encoding", "sheet", *file_types.EDGE_OPTIONS), "an edge list")
        return edge_fields(read_edges(table, source), source)
    source.warn_unless(("encoding", "sheet", "rows", "values", "columns"), "a matrix")
    return matrices.read_matrix(table, source)


def edge_fields(edges: Edges, source: Source) -> dict[str, Any] | Network:
    """Return the arguments of `Network` for a file's edges, or the network if it has AND gates."""
    if edges.gates:
        from threshnet.formats.tables.cellnopt import network_with_gates

        return network_with_gates(source.path, edges)
    fields: dict[str, Any] = {"coding": "spin"} if edges.topo else {}
    if source.thresholds is not None:
        names, fields["thresholds"] = read_thresholds(source, edges.names, may_add_nodes=True)
        edges = edges.among(names)
    weights = weights_from_positions(edges.sources, edges.targets, edges.values, len(edges.names))
    return fields | {"weights": weights, "names": edges.names}
