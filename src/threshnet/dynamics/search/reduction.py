"""Cutting a network down to the independent parts that decide its attractors."""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from threshnet.network.integer_form import IntegerForm
from threshnet.network.stepping import Rows
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.jit import inlined, kernel

Positions = NDArray[np.signedinteger]

_FEW_INPUTS = 10  # up to here a row is simplified by looking at all of its sums


@dataclass(frozen=True, eq=False)
class Part:
    """Some nodes, and the network that they make on their own."""

    nodes: Integers
    form: IntegerForm


@dataclass(frozen=True, eq=False)
class Reduction:
    """The attractors of a network correspond one to one to those of its parts side by side.

    Attributes
    ----------
    form
        The whole network without the weights that do not matter on its attractors.
    parts
        The connected groups of nodes that can influence a feedback loop, smallest first.
    on
        Which nodes are on in every state of every attractor.
    followers
        The nodes that are neither constant nor in a part. Each comes after those that it reads.
    """

    form: IntegerForm
    parts: list[Part]
    on: Bits
    followers: Integers


def reduce(form: IntegerForm, deadline: Deadline) -> Reduction:
    """Propagate constants, drop idle inputs and nodes that feed no loop, and split the rest."""
    deadline.check()
    weights, bias, targets = form.weights.copy(), form.bias.copy(), form.targets
    scratch, sums = np.zeros((4, form.size), np.int64), np.zeros(1 << _FEW_INPUTS, np.int64)
    _simplify((form.indptr, form.sources, weights, bias), *readers(form), targets, scratch, sums)
    live = np.flatnonzero(weights)
    indptr = live.searchsorted(form.indptr)
    simple = replace(
        form, indptr=indptr, sources=form.sources[live], weights=weights[live], bias=bias
    )

    reader_counts, peeled = np.bincount(simple.sources, minlength=form.size), scratch[0]
    peeled = peeled[: _peel(indptr, simple.sources, reader_counts, peeled)][::-1]
    constant = np.diff(indptr) == 0
    followers = peeled[~constant[peeled] & (peeled < form.node_count)]
    parts = _split(simple, reader_counts > 0, deadline)
    return Reduction(simple, parts, (constant & (bias > 0))[: form.node_count], followers)


def is_self_dual(form: IntegerForm) -> bool:
    """Whether negating a state negates its successor. After `reduce`, the bias shows that."""
    return not form.bias.any()


def readers(form: IntegerForm) -> tuple[Integers, Integers]:
    """The positions of the weights sorted by source, and where each source starts among them."""
    counts = np.bincount(form.sources, minlength=form.size)
    return np.argsort(form.sources, kind="stable"), np.concatenate(([0], np.cumsum(counts)))


@kernel(_nrt=False, interpretable=True)
def _simplify(
    rows: Rows,
    entries: Integers,
    starts: Integers,
    targets: Integers,
    scratch: Integers,
    sums: Integers,
) -> None:
    """Set the weights that do not matter to zero, and fold constants into their readers' bias."""
    indptr, _, weights, bias = rows
    stack, is_waiting, spans, input_counts = scratch[0], scratch[1], scratch[2], scratch[3]
    for row in range(len(bias)):
        stack[row], is_waiting[row], input_counts[row] = row, 1, indptr[row + 1] - indptr[row]
        for k in range(indptr[row], indptr[row + 1]):
            spans[row] += abs(weights[k])
    waiting = len(bias)
    while waiting:
        waiting -= 1
        row = stack[waiting]
        own = weights[indptr[row] : indptr[row + 1]]
        if abs(bias[row]) <= spans[row]:
            if input_counts[row] <= _FEW_INPUTS:
                bias[row], spans[row], input_counts[row] = _drop_idle_inputs(own, bias[row], sums)
            if abs(bias[row]) <= spans[row]:
                is_waiting[row] = 0
                continue
        bias[row] = 1 if bias[row] > 0 else -1
        for k in range(len(own)):
            own[k] = 0
        for k in entries[starts[row] : starts[row + 1]]:
            if weights[k]:
                reader = targets[k]
                bias[reader] += bias[row] * weights[k]
                spans[reader] -= abs(weights[k])
                input_counts[reader] -= 1
                weights[k] = 0
                if not is_waiting[reader]:
                    stack[waiting], is_waiting[reader] = reader, 1
                    waiting += 1


@inlined
def _drop_idle_inputs(weights: Integers, bias: int, sums: Integers) -> tuple[int, int, int]:
    """Keep the function, but give it no idle input, and a bias of 0 if it is self-dual.

    Return its bias, the absolute sum of its weights, and the number of its inputs.
    """
    while True:
        # An input that matters makes every larger one matter, so only the least needs a test.
        least, span, count, sums[0] = -1, 0, 0, 0
        for k in range(len(weights)):
            if weights[k] and (least < 0 or abs(weights[k]) <= abs(weights[least])):
                least = k
        if least < 0:
            return bias, 0, 0
        for k in range(len(weights)):
            if weights[k] and k != least:
                for subset in range(1 << count):
                    sums[subset + (1 << count)] = sums[subset] - weights[k]
                    sums[subset] += weights[k]
                span, count = span + abs(weights[k]), count + 1
        small, matters, self_dual = abs(weights[least]), False, True
        for total in sums[: 1 << count]:
            matters |= abs(total + bias) < small
            self_dual &= abs(abs(total) - small) > abs(bias)
        if not matters:
            weights[least], bias = 0, bias + weights[least]
        elif self_dual and bias:
            # Every sum is at least 2 from zero, so 1 more or less changes no sign but its parity.
            weights[least] += bias % 2 * (1 if weights[least] > 0 else -1)
            return 0, span + abs(weights[least]), count + 1
        else:
            return bias, span + small, count + 1


@kernel(_nrt=False, interpretable=True)
def _peel(
    indptr: Integers, sources: NDArray[np.int32], reader_counts: Integers, peeled: Integers
) -> int:
    """Remove unread rows until none is left. List them in that order, and return how many."""
    count = done = 0
    for row in range(len(reader_counts)):
        if not reader_counts[row]:
            peeled[count], count = row, count + 1
    while done < count:
        for source in sources[indptr[peeled[done]] : indptr[peeled[done] + 1]]:
            reader_counts[source] -= 1
            if not reader_counts[source]:
                peeled[count], count = source, count + 1
        done += 1
    return count


def _split(form: IntegerForm, kept: Bits, deadline: Deadline) -> list[Part]:
    """The connected parts among the kept rows, smallest first."""
    targets = form.targets
    entries, rows = np.flatnonzero(kept[targets]), np.flatnonzero(kept)
    labels = _component_labels(form.size, targets[entries], form.sources[entries])
    # Sort the rows and their weights by part, so that each part is a slice of them.
    rows = rows[np.argsort(labels[rows], kind="stable")]
    entries = entries[np.argsort(labels[targets[entries]], kind="stable")]
    places = np.empty(form.size, np.int32)
    places[rows] = np.arange(len(rows))
    sources, weights = places[form.sources[entries]], form.weights[entries]
    indptr = np.concatenate(([0], np.cumsum(np.diff(form.indptr)[rows])))
    bounds, parts = np.flatnonzero(np.diff(labels[rows], prepend=-1, append=-1)).tolist(), []
    for start, end in itertools.pairwise(bounds):
        deadline.check()
        own, span = rows[start:end], slice(indptr[start], indptr[end])
        blocks, node_count = form.block_of[own], own.searchsorted(form.node_count)
        part = IntegerForm(
            indptr[start : end + 1] - span.start,
            sources[span] - start,
            weights[span],
            form.bias[own],
            np.unique(blocks).searchsorted(blocks),
            own.searchsorted(form.gate_owners[own[node_count:] - form.node_count]),
        )
        parts.append(Part(own[:node_count], part))
    return sorted(parts, key=lambda part: len(part.nodes))


def _component_labels(size: int, heads: Positions, tails: Positions) -> Integers:
    """For each row, the least one that it is connected to. SciPy takes longer to import."""
    labels = np.arange(size)
    while (apart := labels[heads] != labels[tails]).any():
        heads, tails = labels[heads[apart]], labels[tails[apart]]
        np.minimum.at(labels, np.maximum(heads, tails), np.minimum(heads, tails))
        while (labels != labels[labels]).any():
            labels = labels[labels]
    return labels
