"""To and from NetworkX graphs."""

from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np

from threshnet.network.constructors import weights_from_listing
from threshnet.network.conventions import CONVENTIONS
from threshnet.network.names import Names
from threshnet.network.weights import as_scalars, entries_of

if TYPE_CHECKING:
    from threshnet.network.model import Network


def graph_of(network: "Network") -> "nx.DiGraph[str]":
    """The graph of a network, with its thresholds and conventions as attributes."""
    graph: nx.DiGraph[str] = nx.DiGraph()
    graph.graph.update(network.conventions() | ({} if network.has_scale else {"has_scale": False}))
    levels = dict(zip(network.names, as_scalars(network.thresholds), strict=True))
    graph.add_nodes_from(network.names)
    nx.set_node_attributes(graph, levels, "threshold")
    targets, sources, values = entries_of(network.weights)
    names = np.array(network.names, object)
    for source, target, value in zip(
        names[sources], names[targets], as_scalars(values), strict=True
    ):
        graph.add_edge(source, target, weight=value)
    return graph


def arguments_of(graph: "nx.Graph[Any]", weight: str) -> dict[str, Any]:
    """The arguments of `Network` that a graph states. An undirected edge acts both ways."""
    # `graph.edges` would make a tuple for each edge, which keeps Python's collector busy.
    positions = {node: position for position, node in enumerate(graph)}
    senders, readers, attributes = list[Any](), list[Any](), list[Any]()
    for node, neighbours in graph.adjacency():
        if graph.is_multigraph():
            readers += (reader for reader, parallel in neighbours.items() for _ in parallel)
            attributes += (each for parallel in neighbours.values() for each in parallel.values())
        else:
            readers += neighbours
            attributes += neighbours.values()
        senders += [node] * (len(readers) - len(senders))
    values = [each.get(weight) for each in attributes]
    for place in (place for place, value in enumerate(values) if value is None):
        raise ValueError(
            f"The edge {senders[place]!r} -> {readers[place]!r} has no {weight!r}. Name the "
            "attribute that holds the weights with `weight=`."
        )
    sources, targets = (
        np.fromiter(map(positions.__getitem__, ends), np.int64) for ends in (senders, readers)
    )
    known = Names(graph)
    return {key: graph.graph[key] for key in (*CONVENTIONS, "has_scale") if key in graph.graph} | {
        "weights": weights_from_listing(sources, targets, values, known),
        "thresholds": [level for _, level in graph.nodes(data="threshold", default=0)],
        "names": known,
    }
