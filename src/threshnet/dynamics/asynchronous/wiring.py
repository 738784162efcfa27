"""What the wiring alone tells: independent parts, unread nodes, and negative feedback loops."""

import numpy as np

from threshnet.dynamics.asynchronous.rules import Rules
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.jit import inlined, kernel

_SMALLEST_PART = 12  # nodes; smaller parts take less time together than one by one
_SELF_INHIBITION = 1 << 62  # the score of a node that must be chosen


def parts_of(rules: Rules, removable: Bits, *, self_loops: bool) -> list[Integers]:
    """Drop unread nodes, and split the others into groups that do not affect each other.

    A node is dropped if it is `removable` and only dropped nodes read it. With `self_loops` it may
    also read itself. The smallest groups come first.
    """
    labels = _label_parts(rules, removable, self_loops)
    kept = (labels >= 0).nonzero()[0]
    if len(kept) <= _SMALLEST_PART or labels.max() == kept[0]:
        return [kept] * bool(len(kept))
    sizes = np.bincount(labels[kept])
    kept = kept[np.lexsort((labels[kept], sizes[labels[kept]]))]
    parts, start, end = [], 0, 0
    for size in np.sort(sizes[sizes > 0]).tolist():
        if end > start and end + size - start > _SMALLEST_PART:
            parts.append(kept[start:end])
            start = end
        end += size
    return [*parts, kept[start:]]


def inputs_of(rules: Rules) -> Integers:
    """The nodes that only keep their values, the most widely read first."""
    lone = (np.diff(rules.starts[: rules.size + 1]) == 1).nonzero()[0]
    entries = rules.starts[lone]
    inputs = lone[(rules.sources[entries] == lone) & (rules.weights[entries] > 0)]
    ordered: Integers = inputs[np.argsort(-np.diff(rules.reader_starts)[inputs], kind="stable")]
    return ordered


def negative_feedback_set(rules: Rules, deadline: Deadline) -> Bits:
    """Choose few nodes so that every loop with an odd number of inhibitions has one of them."""
    chosen, order = np.zeros(len(rules.bias), np.bool_), []
    while (scores := _negative_loops(rules, chosen)[1]).any():
        deadline.check()
        if (forced := scores == _SELF_INHIBITION).any():
            chosen[: rules.size] |= forced
        else:
            order.append(scores.argmax())
            chosen[order[-1]] = True
    for node in order[-2::-1]:  # later choices may have made it needless
        deadline.check()
        chosen[node] = False
        chosen[node] = _negative_loops(rules, chosen)[1].any()
    return chosen[: rules.size]


def stages_of(rules: Rules) -> tuple[Integers, Integers]:
    """Sort the nodes into stages that read only themselves and earlier stages.

    Each stage is one strongly connected component, with nodes in no loop added to the component
    that follows them. Return the nodes in that order, and where each stage ends among them.
    """
    labels = _negative_loops(rules, np.zeros(len(rules.bias), np.bool_))[0]
    targets = np.repeat(np.arange(len(labels)), np.diff(rules.starts))
    has_loop = np.zeros(len(labels), np.bool_)
    has_loop[labels[targets][labels[targets] == labels[rules.sources]]] = True
    has_loop[labels.max()] = True
    ends = np.bincount(labels[: rules.size], minlength=len(labels)).cumsum()[has_loop]
    return labels[: rules.size].argsort(kind="stable"), ends


@kernel(interpretable=True)
def _label_parts(rules: Rules, removable: Bits, self_loops: bool) -> Integers:
    """For each node, the least node of its part, or -1 if it is dropped."""
    size = len(removable)
    labels, reads = np.empty(size, np.int64), np.empty(size, np.int64)
    dropped, count = np.empty(size, np.int64), 0
    for node in range(size):
        labels[node], reads[node] = node, 0
        for entry in range(rules.reader_starts[node], rules.reader_starts[node + 1]):
            reads[node] += not self_loops or rules.owners[rules.readers[entry]] != node
        if removable[node] and not reads[node]:
            dropped[count] = node
            count += 1
    while count:
        count -= 1
        node = dropped[count]
        labels[node], first, last = -1, rules.gate_starts[node], rules.gate_starts[node + 1]
        for place in range(first, last + 1):
            row = node if place == last else place
            for entry in range(rules.starts[row], rules.starts[row + 1]):
                source = np.int64(rules.sources[entry])
                if source < size and source != node:
                    reads[source] -= 1
                    if removable[source] and not reads[source]:
                        dropped[count] = source
                        count += 1

    for node in range(size):
        for entry in range(rules.reader_starts[node], rules.reader_starts[node + 1]):
            reader = rules.owners[rules.readers[entry]]
            if labels[reader] >= 0:
                first, last = _root(labels, node), _root(labels, reader)
                labels[max(first, last)] = min(first, last)
    for node in range(size):
        if labels[node] >= 0:
            labels[node] = labels[labels[node]]
    return labels


@inlined
def _root(parents: Integers, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel(interpretable=True)
def _negative_loops(rules: Rules, removed: Bits) -> tuple[Integers, Integers]:
    """Label each row with its strongly connected component, and score the nodes in negative ones.

    A component reads only those with lower labels (Tarjan's algorithm). It has a negative loop
    unless its rows can take two colours, which differ just across inhibitions. A node of such a
    component scores the product of its in-degree and out-degree there.
    """
    rows, size = len(removed), rules.gate_starts[0]
    labels, scores = np.empty(rows, np.int64), np.empty(size, np.int64)
    visits, lowest = np.empty(rows, np.int64), np.empty(rows, np.int64)
    cursors, colours = np.empty(rows, np.int64), np.empty(rows, np.int64)
    path, unlabelled = np.empty(rows, np.int64), np.empty(rows, np.int64)
    negative = np.empty(rows, np.int64)
    for row in range(rows):
        labels[row], visits[row], cursors[row], negative[row] = -1, -1, rules.starts[row], 0
    clock = waiting = label = 0
    for root in range(rows):
        depth = 1 if visits[root] < 0 and not removed[root] else 0
        if depth:
            path[0], colours[root] = root, 0
        while depth:
            row = path[depth - 1]
            if visits[row] < 0:
                visits[row], lowest[row], unlabelled[waiting] = clock, clock, row
                clock, waiting = clock + 1, waiting + 1
            if cursors[row] == rules.starts[row + 1]:
                depth -= 1
                if lowest[row] == visits[row]:
                    while labels[row] < 0:
                        waiting -= 1
                        labels[unlabelled[waiting]] = label
                    label += 1
                continue
            source = np.int64(rules.sources[cursors[row]])
            if visits[source] < 0 and not removed[source]:
                colours[source] = colours[row] ^ (rules.weights[cursors[row]] < 0)
                path[depth] = source
                depth += 1
                continue
            if not removed[source] and labels[source] < 0:
                lowest[row] = min(lowest[row], lowest[source])
            cursors[row] += 1

    inward, outward = visits, lowest
    for row in range(rows):
        inward[row] = outward[row] = 0
    for row in range(rows):
        for entry in range(rules.starts[row], rules.starts[row + 1]):
            source, inhibits = np.int64(rules.sources[entry]), rules.weights[entry] < 0
            if labels[source] == labels[row] >= 0:
                negative[labels[row]] |= colours[source] ^ colours[row] ^ inhibits
                if source == row and inhibits:
                    cursors[row] = -1
                elif source < size and source != rules.owners[row]:
                    inward[rules.owners[row]] += 1
                    outward[source] += 1
    for node in range(size):
        score = _SELF_INHIBITION if cursors[node] < 0 else 1 + inward[node] * outward[node]
        scores[node] = score if labels[node] >= 0 and negative[labels[node]] else 0
    return labels, scores
