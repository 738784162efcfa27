"""GraphML, which NetworkX parses. The edges' attributes are read as an edge list's columns."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

import networkx as nx

from threshnet.formats.renaming import distinct_labels
from threshnet.formats.source import FilePath, Source, library_reading
from threshnet.formats.tables.edge_columns import NAME_THEM
from threshnet.formats.tables.edge_lists import read_edges
from threshnet.formats.tables.numerals import read_numbers
from threshnet.formats.tables.reading import edge_fields
from threshnet.formats.tables.spare_columns import require_harmless
from threshnet.formats.tables.table import Table
from threshnet.formats.tables.words import THRESHOLD, as_seen, keyword
from threshnet.network import Network

if TYPE_CHECKING:
    Graph = nx.Graph[str]

_NAMES = ("name", "label", "Label")
_DRAWING = ("x", "y", "z", "r", "g", "b", "size", "width", "height")  # from Gephi and yEd


def read_graphml(source: Source) -> dict[str, Any] | Network:
    """Return the arguments of `Network`, with any thresholds, coding and tie rule in the file."""
    graph = parse_graph(source)
    table, ignored = edge_table(source.path, graph), source.chosen.get("ignore", [])
    of_edges = source.chosen | {"ignore": [key for key in ignored if key in table.row(0)]}
    edges = read_edges(table, dataclasses.replace(source, columns=of_edges)).among(list(graph))
    fields: dict[str, Any] = {
        key: graph.graph[key] for key in ("coding", "tie") if key in graph.graph
    }
    for key in graph.graph.keys() & {"schedule", "held"}:
        raise ValueError(f"{source.path} has the attribute {key!r}, which only a .json file holds.")
    if (levels := _thresholds(source, graph)) is not None:
        fields["thresholds"] = levels
    found = edge_fields(edges, source)
    return fields | found if isinstance(found, dict) else found


def parse_graph(source: Source) -> "Graph":
    """Parse the file. Nodes go by their names, or by their ids if those are missing or shared."""
    if "<!ENTITY" in source.text:
        raise ValueError(f"{source.path} defines XML entities, which are not read.")
    if len(re.findall(r"<graph[\s>]", source.text)) > 1:
        raise ValueError(f"{source.path} has several graphs, or nested ones. Save a flat graph.")
    with library_reading(source.path, "a GraphML file"):
        # With a new key each, parallel edges that share an id cannot overwrite one another.
        options: dict[str, Any] = {"edge_key_type": lambda _: object(), "force_multigraph": True}
        graph: Graph = nx.parse_graphml(source.text.lstrip(), **options)
    ids = {node: _cell(node) for node in graph}
    if len(set(ids.values()) - {""}) < len(graph):
        raise ValueError(f"{source.path}: the ids of its nodes must be visible and different.")
    choices = ({ids[node]: _cell(graph.nodes[node].get(key)) for node in graph} for key in _NAMES)
    labels = distinct_labels(max(choices, key=lambda names: len(set(names.values()) - {""})))
    names = {node: labels[ids[node]] for node in graph}
    return graph if list(names.values()) == list(graph) else nx.relabel_nodes(graph, names)


def edge_table(path: FilePath, graph: "Graph") -> Table:
    """List the edges with their attributes. An undirected edge is listed in both directions."""
    if not graph.number_of_edges():
        raise ValueError(f"{path} has no edges.")
    edges = list(graph.edges(data=True))
    if not graph.is_directed():
        edges += [(target, source, data) for source, target, data in edges if source != target]
    default = graph.graph["edge_default"]
    keys = _keys(
        [default, *(data for _, _, data in edges)], besides=("source", "target", *_DRAWING)
    )
    rows = ([*ends, *map(_cell, map((default | data).get, keys))] for *ends, data in edges)
    return Table.of_rows(path, [["source", "target", *map(_cell, keys)], *rows])


def _thresholds(source: Source, graph: "Graph") -> Any:
    """Return the nodes' thresholds, if they have any. Their other attributes must be harmless."""
    nodes = [graph.graph["node_default"] | data for _, data in graph.nodes(data=True)]
    keys = _keys(
        nodes, besides=(*_NAMES, "shared name", *_DRAWING, *source.chosen.get("ignore", []))
    )
    levels = [k for k, key in enumerate(keys) if THRESHOLD.fullmatch(keyword(key))][:1]
    gaps = [0 if k in levels else "" for k in range(len(keys))]
    table = Table.of_rows(source.path, ([*map(_cell, map(node.get, keys, gaps))] for node in nodes))
    if not source.chosen.keys() & {"weight", "sign"}:
        require_harmless(table, keys, (k for k in range(len(keys)) if k not in levels), NAME_THEM)
    return read_numbers(table, levels, "threshold")[:, 0] if levels else None


def _keys(records: Iterable[Mapping[str, Any]], besides: tuple[str, ...]) -> list[str]:
    return list({key: None for record in records for key in record if key not in besides})


def _cell(value: object) -> str:
    return "" if value is None else " ".join(as_seen(str(value)).split())
