"""CellNOpt's reading of an edge list: nodes such as and1 are AND gates, and edges combine by OR."""

from threshnet.formats.source import FilePath
from threshnet.formats.tables.edge_lists import Edges
from threshnet.logic.formulas import Expression, all_of, any_of, negation
from threshnet.logic.rules import network_from_rules
from threshnet.network import Network


def network_with_gates(path: FilePath, edges: Edges) -> Network:
    """Build the network in which each node is the OR of its incoming edges and gates.

    An edge with the sign -1 negates its source. A node without incoming edges is an input.
    """
    gates = set(edges.gates)
    incoming: dict[str, list[tuple[str, bool]]] = {name: [] for name in edges.names}
    for i, j, value in zip(edges.sources, edges.targets, edges.values.tolist(), strict=True):
        source, target = edges.names[i], edges.names[j]
        if abs(value) != 1 or {source, target} <= gates:
            raise ValueError(
                f"{path} has AND gates, so each edge must have the sign 1 or -1 and a node at one "
                f"end at least. Check {source} -> {target}."
            )
        incoming[target].append((source, value > 0))
    acting = {edges.names[i] for i in edges.sources.tolist()}
    for gate in edges.gates:
        if not incoming[gate] or gate not in acting:
            raise ValueError(
                f"{path}: the AND gate {gate!r} needs both sources and a target. If it is an "
                "ordinary node, give it another name."
            )

    def effects(target: str) -> list[Expression]:
        values = [
            (all_of(effects(name)) if name in gates else name, on) for name, on in incoming[target]
        ]
        return [value if on else negation(value) for value, on in values]

    nodes = [name for name in edges.names if name not in gates]
    return network_from_rules({n: any_of(effects(n)) for n in nodes if incoming[n]}, nodes)
