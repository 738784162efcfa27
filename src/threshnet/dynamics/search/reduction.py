"""Cutting a network down to the independent parts that decide its attractors."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline

Positions = NDArray[np.signedinteger]

_FEW_INPUTS = 10  # up to here a row is simplified by looking at all of its sums


@dataclass(frozen=True, eq=False)
class Part:
    """Some neurons, and the network that they make on their own."""

    neurons: Integers
    form: IntegerForm


@dataclass(frozen=True, eq=False)
class Reduction:
    """The attractors of a network correspond one to one to those of its parts side by side.

    Every other neuron is constant on all attractors (`on` says which are on), or else follows
    from the parts' last few states.
    """

    parts: list[Part]
    on: Bits


def reduce(form: IntegerForm, deadline: Deadline) -> Reduction:
    """Propagate constants, drop inputs that never decide and neurons that lead nowhere, split."""
    weights, bias = form.weights.copy(), form.bias.copy()
    spins = _simplify(form, weights, bias, deadline)
    live = weights != 0
    simple = _form(form.targets[live], form.sources[live], weights[live], bias, form.block_of)
    return Reduction(_split(simple, _peel(simple)), spins > 0)


def is_self_dual(form: IntegerForm) -> bool:
    """Whether negating a state negates its successor. `reduce` makes that show in the bias."""
    return not form.bias.any()


def readers(form: IntegerForm) -> tuple[Integers, Integers]:
    """The positions of the weights sorted by source, and where each source's start among them."""
    counts = np.bincount(form.sources, minlength=form.size)
    return np.argsort(form.sources, kind="stable"), np.concatenate(([0], np.cumsum(counts)))


def _simplify(form: IntegerForm, weights: Integers, bias: Integers, deadline: Deadline) -> Integers:
    """Zero the weights that do not matter. Return the spins of constant neurons, 0 for others."""
    entries, starts = readers(form)
    targets, spins = form.targets, np.zeros(form.size, np.int64)
    waiting = set(range(form.size))
    while waiting:
        deadline.check()
        neuron = waiting.pop()
        row = weights[form.indptr[neuron] : form.indptr[neuron + 1]]
        if np.count_nonzero(row) <= _FEW_INPUTS:
            live = row.nonzero()[0]
            row[live], bias[neuron] = _simplest(row[live].tolist(), int(bias[neuron]))
        if abs(bias[neuron]) > np.abs(row).sum():
            row[:], spins[neuron] = 0, np.sign(bias[neuron])
            column = entries[starts[neuron] : starts[neuron + 1]]
            column = column[weights[column] != 0]
            bias[targets[column]] += spins[neuron] * weights[column]
            weights[column] = 0
            waiting.update(targets[column].tolist())
    return spins


def _simplest(weights: list[int], bias: int) -> tuple[list[int], int]:
    """The same function without idle inputs, and with a bias of 0 if it is self-dual."""
    order = sorted(range(len(weights)), key=lambda k: -abs(weights[k]))
    sums = [{0}]  # of the largest so many inputs
    for k in order:
        sums.append({total + sign * weights[k] for total in sums[-1] for sign in (-1, 1)})
    # An input that matters makes every larger one matter.
    while order and min(abs(total + bias) for total in sums[-2]) > abs(weights[order[-1]]):
        sums.pop()
        idle = order.pop()
        weights[idle], bias = 0, bias + weights[idle]
    if bias and min(map(abs, sums[-1])) > abs(bias):
        # Every sum is at least 2 from zero, so 1 more or less changes no sign, and keeps it odd.
        weights[order[0]] += bias % 2 * (1 if weights[order[0]] > 0 else -1)
        bias = 0
    return weights, bias


def _peel(form: IntegerForm) -> Bits:
    """Which neurons can influence a feedback loop."""
    read_by = np.bincount(form.sources, minlength=form.size)
    kept = np.ones(form.size, np.bool_)
    unread = np.flatnonzero(read_by == 0)
    while len(unread):
        kept[unread] = False
        sources = np.concatenate([form.row(neuron)[0] for neuron in unread.tolist()])
        np.subtract.at(read_by, sources, 1)
        unread = np.unique(sources[read_by[sources] == 0])
    return kept


def _split(form: IntegerForm, kept: Bits) -> list[Part]:
    """The connected parts among the kept neurons, smallest first."""
    targets = form.targets
    entries = np.flatnonzero(kept[targets])
    labels = _component_labels(form.size, targets[entries], form.sources[entries])
    # Every kept neuron has an input, so grouping the weights groups the neurons.
    entries = entries[np.argsort(labels[targets[entries]], kind="stable")]
    cuts, parts = np.flatnonzero(np.diff(labels[targets[entries]])) + 1, []
    for group in np.split(entries, cuts) if len(entries) else ():
        neurons = np.unique(targets[group])
        rows, sources = (
            neurons.searchsorted(targets[group]),
            neurons.searchsorted(form.sources[group]),
        )
        blocks = np.unique(form.block_of[neurons], return_inverse=True)[1]
        parts.append(
            Part(neurons, _form(rows, sources, form.weights[group], form.bias[neurons], blocks))
        )
    return sorted(parts, key=lambda part: part.form.size)


def _component_labels(size: int, heads: Positions, tails: Positions) -> Integers:
    """For each node, the least one that it is connected to. SciPy takes longer to import."""
    labels = np.arange(size)
    while (apart := labels[heads] != labels[tails]).any():
        heads, tails = labels[heads[apart]], labels[tails[apart]]
        np.minimum.at(labels, np.maximum(heads, tails), np.minimum(heads, tails))
        while (labels != labels[labels]).any():
            labels = labels[labels]
    return labels


def _form(
    targets: Integers, sources: Integers, weights: Integers, bias: Integers, block_of: Integers
) -> IntegerForm:
    indptr = targets.searchsorted(np.arange(len(bias) + 1))
    return IntegerForm(indptr, sources.astype(np.int32), weights, bias, block_of)
