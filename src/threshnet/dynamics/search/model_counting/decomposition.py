"""An order in which to fix the nodes, so that the network soon falls into components.

Sets of nodes are Python integers here, with bit i for node i.
"""

from collections.abc import Generator, Iterator

import numpy as np

from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Integers

_WIDEST_BAG = 100  # past this, the order within a bag matters more than the decomposition


def node_levels(form: IntegerForm) -> Generator[None, None, Integers]:
    """How far each node is from the centre of a tree decomposition of a connected form.

    The nodes of a bag separate the rest, so the levels should be fixed from 0 upwards.
    """
    order, bags = yield from _eliminate_by_least_fill(_neighbours(form))
    places = np.full(form.node_count, len(order))
    places[order] = np.arange(len(order))
    bags.append(sum(1 << node for node in np.flatnonzero(places == len(order)).tolist()))
    # A bag's parent is the bag of its member that is eliminated next.
    adjacent: list[list[int]] = [[] for _ in bags]
    sizes = [1] * len(order) + [bags[-1].bit_count()]
    for bag, node in enumerate(order):
        parent = int(places[list(_members(bags[bag] ^ 1 << node))].min(initial=len(order)))
        sizes[parent] += sizes[bag]
        adjacent[bag].append(parent)
        adjacent[parent].append(bag)
    centre = next(bag for bag, size in enumerate(sizes) if 2 * size >= form.node_count)

    levels, seen, walk = np.zeros(form.node_count, np.int64), 0, [(centre, -1, 0)]
    for bag, previous, level in walk:
        new, seen = bags[bag] & ~seen, seen | bags[bag]
        levels[list(_members(new))] = level
        walk += [(other, bag, level + bool(new)) for other in adjacent[bag] if other != previous]
    return levels


def _neighbours(form: IntegerForm) -> list[int]:
    """For each node, the other nodes that occur in some rule together with it."""
    owners = np.concatenate((np.arange(form.node_count), form.gate_owners))
    from_nodes = form.sources < form.node_count
    edges = owners[form.targets[from_nodes]].tolist(), form.sources[from_nodes].tolist()
    rules, neighbours = [1 << node for node in range(form.node_count)], [0] * form.node_count
    for target, source in zip(*edges, strict=True):
        rules[target] |= 1 << source
    for target, source in zip(*edges, strict=True):
        neighbours[source] |= rules[target]
    return [(others | rules[node]) ^ 1 << node for node, others in enumerate(neighbours)]


def _eliminate_by_least_fill(
    neighbours: list[int],
) -> Generator[None, None, tuple[list[int], list[int]]]:
    """Remove one node after another and join its neighbours, always adding the fewest edges.

    Return the removed nodes, and for each its bag: the node and the neighbours that it had.
    """

    def cost(node: int) -> float:
        around, degree = neighbours[node], neighbours[node].bit_count()
        if degree >= _WIDEST_BAG:
            return np.inf
        missing = sum((around & ~neighbours[other]).bit_count() - 1 for other in _members(around))
        return missing + degree / _WIDEST_BAG

    costs, changed = np.empty(len(neighbours)), (1 << len(neighbours)) - 1
    order: list[int] = []
    bags: list[int] = []
    while True:
        for node in _members(changed):
            costs[node] = cost(node)
            yield
        node = int(costs.argmin())
        if costs[node] == np.inf:
            return order, bags
        costs[node], around, once, twice = np.inf, neighbours[node], 0, 0
        order.append(node)
        bags.append(around | 1 << node)
        for other in _members(around):
            if around & ~neighbours[other] != 1 << other:  # it gains an edge
                once, twice = once | neighbours[other], twice | once & neighbours[other]
            neighbours[other] = (neighbours[other] | around) & ~(1 << other | 1 << node)
        # Besides the neighbours, only a node next to both ends of a new edge changes its cost.
        changed = (around | twice) & ~(1 << node)


def _members(nodes: int) -> Iterator[int]:
    while nodes:
        lowest = nodes & -nodes
        yield lowest.bit_length() - 1
        nodes ^= lowest
