"""Unrolling a network, and splitting what decides its attractor into independent parts."""

import operator
from collections.abc import Iterable
from typing import NamedTuple

from threshnet.dynamics.symbolic.budget import Budget
from threshnet.dynamics.symbolic.circuit import ON, Circuit, start_literal, updates_of
from threshnet.errors import TooLarge
from threshnet.network.integer_form import IntegerForm

TOO_INTRICATE = "The network has too many nodes or edges for merging partial starts."

_STEPS = 12  # that are unrolled after the constants have settled; more steps merge little more
_NANOSECONDS_PER_WEIGHT = 1000
_MOST_NODES = 5000  # every wire has a set of nodes, so their memory grows with the square
_MOST_UNROLLED = 1 << 20  # rows and weights, over all steps; this takes about a second


class Part(NamedTuple):
    """Some nodes whose future depends only on each other, and the start values that decide it.

    Attributes
    ----------
    outputs
        The nodes.
    variables
        The nodes whose start values matter. The first `input_count` of them are inputs of the
        network. Those are outputs too, and are all that two parts can share.
    """

    outputs: list[int]
    variables: list[int]
    input_count: int


class Unrolled(NamedTuple):
    """A network's first `steps` steps, after which the outputs of the parts decide the attractor.

    Attributes
    ----------
    last
        The literal of each node after those steps.
    following
        The literal of each node one step after any later state, which takes the start's place.
    """

    circuit: Circuit
    steps: int
    last: list[int]
    following: list[int]
    inputs: list[int]
    parts: list[Part]


def unrolled(form: IntegerForm, budget: Budget, least_steps: int = 0) -> Unrolled:
    """Unroll at least some steps, and as many as let most residuals forget their starts.

    That is until every start value has reached all that it can, and for some steps after the nodes
    that only the inputs control have settled.
    """
    work = form.size + len(form.weights)
    most_steps = _MOST_UNROLLED // work
    if most_steps < _STEPS or form.node_count > _MOST_NODES:
        raise TooLarge(TOO_INTRICATE)
    blocks, circuit = updates_of(form), Circuit(form.node_count)
    start = list(map(start_literal, range(form.node_count)))
    last = circuit.step(blocks, start)
    inputs = [node for node, literal in enumerate(last) if literal == start[node]]
    others = ~_as_bits(inputs)
    steps, settled, wanted = 1, len(inputs), max(least_steps, _STEPS)
    reached = [circuit.supports[literal >> 1] for literal in last]
    while steps < min(wanted, most_steps):
        budget.spend(_NANOSECONDS_PER_WEIGHT * work)
        last, steps, before = circuit.step(blocks, last), steps + 1, reached
        supports = [circuit.supports[literal >> 1] for literal in last]
        reached = list(map(operator.or_, before, supports))
        count = sum(not support & others for support in supports)
        wanted = max(wanted, steps + (_STEPS if count > settled else reached != before))
        settled = max(settled, count)

    later = [literal if literal <= ON else own for literal, own in zip(last, start, strict=True)]
    following = circuit.step(blocks, later)
    reads = {
        node: circuit.supports[following[node] >> 1]
        for node in range(form.node_count)
        if last[node] > ON
    }
    core = [node for node in _feeding_loops(reads) if others >> node & 1]
    ties = {node: 1 << node | reads[node] | circuit.supports[last[node] >> 1] for node in core}
    parts = []
    for group in _groups(ties, others):
        support = own_inputs = 0
        for node in group:
            support |= circuit.supports[last[node] >> 1] & others
            own_inputs |= ties[node] & ~others
        shared = members(own_inputs)
        parts.append(Part(shared + group, shared + members(support), len(shared)))
    return Unrolled(circuit, steps, last, following, inputs, parts)


def _feeding_loops(reads: dict[int, int]) -> list[int]:
    """The nodes that are left when those that no node reads are removed again and again."""
    readers = dict.fromkeys(reads, 0)
    for sources in reads.values():
        for source in members(sources):
            readers[source] += 1
    unread = [node for node, count in readers.items() if not count]
    while unread:
        for source in members(reads[unread.pop()]):
            readers[source] -= 1
            if not readers[source]:
                unread.append(source)
    return [node for node, count in readers.items() if count]


def _groups(ties: dict[int, int], counted: int) -> list[list[int]]:
    """Group the nodes so that no two groups are tied to the same one of the `counted` nodes."""
    groups: dict[int, list[int]] = {}
    for node, tied in ties.items():
        reach, members = tied & counted, [node]
        for other in [other for other in groups if other & reach]:
            reach, members = reach | other, groups.pop(other) + members
        groups[reach] = members
    return list(map(sorted, groups.values()))


def _as_bits(nodes: Iterable[int]) -> int:
    return sum(1 << node for node in nodes)


def members(bits: int) -> list[int]:
    """The nodes in a set that is given as the bits of an integer."""
    nodes = []
    while bits:
        nodes.append((bits & -bits).bit_length() - 1)
        bits &= bits - 1
    return nodes
