"""Counting fixed points by eliminating one node after another.

All that the eliminated nodes leave behind is where each half-read rule stands in its decision
diagram. Assignments that agree on that are merged, and only their number is kept.
"""

from collections.abc import Generator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.search.portfolio import Attempt
from threshnet.dynamics.search.reduction import readers
from threshnet.logic.diagrams import BROKEN, diagram, slack
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Integers

Moves = dict[tuple[int, int], Integers]
"""For each rule that a node is in: the vertex that each vertex leads to if it is off, and if on."""

_MOST_VERTICES = 1 << 17  # in a layer of one diagram
_MOST_CELLS = 1 << 24  # in the table of assignments


def eliminate(form: IntegerForm) -> Attempt[int]:
    """The number of fixed points, unless the wiring is too tangled."""
    order = yield from _narrow_order(form)
    places, unread = np.argsort(order), {}
    moves: list[Moves] = [{} for _ in order]
    for node in order:
        for spin in (-1, 1):
            if (layers := _rule(form, node, spin, places)) is None:
                return None
            for member, layer in layers.items():
                moves[member][node, spin] = layer
            unread[node, spin] = len(layers)
        yield

    rules: list[tuple[int, int]] = []
    table, counts = np.zeros((0, 1), np.int32), np.ones(1, object)
    for node in order:
        opened = [rule for rule in moves[node] if rule not in rules]
        rules += opened
        if len(rules) * len(counts) > _MOST_CELLS:
            return None
        table = np.tile(np.pad(table, ((0, len(opened)), (0, 0))), 2)
        for rule, layer in moves[node].items():
            vertices = table[rules.index(rule)]
            vertices[:] = layer[vertices[: len(counts)]].T.ravel()
            unread[rule] -= 1
        possible = (table != BROKEN).all(axis=0)
        if not possible.any():
            return 0
        table = table[[unread[rule] > 0 for rule in rules]].compress(possible, axis=1)
        rules = [rule for rule in rules if unread[rule]]
        table, counts = _merged(table, np.tile(counts, 2)[possible])
        yield
    return int(counts[0])


def _rule(form: IntegerForm, node: int, spin: int, places: Integers) -> dict[int, Integers] | None:
    """The layers, by node, of "if this node has `spin`, its field keeps it so"."""
    sources, weights = form.row(node)
    others, own = sources != node, int(weights[sources == node].sum())
    total = int(np.abs(weights[others]).sum())
    allowed = slack(weights[others], int(form.bias[node]) + spin * own, spin)
    if allowed >= total:
        return {}
    # The cost of having the spin leaves just the slack; without it, everything is affordable.
    costs = dict(zip(sources[others].tolist(), (spin * weights[others]).tolist(), strict=True))
    costs[node] = -spin * (total - max(allowed, -1))
    members = sorted(costs, key=lambda member: places[member])
    layers = diagram([abs(costs[member]) for member in members], total, _MOST_VERTICES)
    if layers is None:
        return None
    # A positive cost is paid when its node is off.
    pairs = zip(members, layers, strict=True)
    return {member: layer[:, ::-1] if costs[member] > 0 else layer for member, layer in pairs}


def _merged(table: NDArray[Any], counts: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    """The distinct columns, each with the sum of its counts."""
    keys, bound = np.zeros(len(counts), np.int64), 1
    for vertices, width in zip(table, (table.max(axis=1) + 1).tolist(), strict=True):
        if bound * width >= 2**63:
            keys, bound = np.unique(keys, return_inverse=True)[1], len(keys)
        keys, bound = keys * width + vertices, bound * width
    order = keys.argsort()
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return table.take(order[starts], axis=1), np.add.reduceat(counts[order], starts)


def _narrow_order(form: IntegerForm) -> Generator[None, None, list[int]]:
    """An order that keeps few rules half read: start few, and finish those that are nearly done."""
    entries, starts = readers(form)
    targets = form.targets[entries].tolist()
    members, rules = [], []
    for node in range(form.size):
        members.append({node, *form.row(node)[0].tolist()})
        rules.append({node, *targets[starts[node] : starts[node + 1]]})
        yield
    worth = [-1.0] * form.size  # of reading one more member of each rule
    scores, order = -np.array([len(some) for some in rules], float), []
    for _ in range(form.size):
        order.append(node := int(scores.argmax()))
        scores[node] = -np.inf
        for rule in rules[node]:
            members[rule].remove(node)
            before, worth[rule] = worth[rule], 1 / max(1, len(members[rule]))
            scores[list(members[rule])] += worth[rule] - before
        yield
    return order
