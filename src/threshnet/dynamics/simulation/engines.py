"""Choosing a kernel for a network, and laying its weights out for it."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from threshnet.dynamics.simulation import changes, lockstep
from threshnet.dynamics.simulation.words import LANES
from threshnet.network.integer_form import IntegerForm
from threshnet.network.stepping import Rows, Schedule, round_rows
from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.bits import word_count
from threshnet.runtime.memory import require_memory

_LEAST_KEPT = 0.9  # of the weights; if more are rounded to 0, too many sums may be left open


class InLockstep(NamedTuple):
    """The arguments of `lockstep.advance`. `cost` is roughly in nanoseconds a step."""

    rows: Rows
    schedule: Schedule
    node_count: int
    width: int  # of the words that hold the runs under way
    cost: int
    together: int = LANES

    def advance(self, streams: Words, *runs: Any) -> int:
        """Finish some runs, and return how many."""
        scratch = np.zeros((3, max(self.width, len(self.schedule[0]))), np.uint64)
        return lockstep.advance(self.rows, self.schedule, self.node_count, *scratch, *runs)


class ByChanges(NamedTuple):
    """The arguments of `changes.advance`. `cost` is roughly in nanoseconds a step."""

    dense: changes.Dense | None
    sparse: changes.Sparse | None
    schedule: Schedule | None
    gates: changes.Gates | None
    resting: NDArray[Any]
    node_count: int
    width: int
    cost: int
    rounding: changes.Rounding | None = None
    together: int = 1

    def advance(self, streams: Words, *runs: Any) -> int:
        """Finish some runs, and return how many."""
        wanted = np.empty(self.width, np.uint64)
        unstable, places, signs = np.empty((3, self.node_count), np.int64)
        gates_on = np.empty(len(self.resting), np.bool_)
        scratch = changes.Scratch(
            np.empty_like(self.resting), wanted, unstable, places, signs, gates_on
        )
        weights = self.dense, self.sparse, self.gates, self.rounding, self.resting
        draws = streams if self.schedule is None else None
        return changes.advance(*weights, self.schedule, draws, scratch, *runs)


def engine_for(form: IntegerForm, *, asynchronous: bool) -> InLockstep | ByChanges:
    """The faster engine. It depends on the network alone, since a seed must give one result."""
    size, nodes, degree = form.size, form.node_count, len(form.weights) / form.size
    words = word_count(nodes)
    if not asynchronous and (form.gate_count or degree <= 48 + 6 * words):
        cost = int(size * (8 + 3 * degree))
        return InLockstep(form.rows, form.schedule, nodes, LANES * words, cost)
    order = None if asynchronous else form.schedule
    if form.gate_count or words > 2 + degree:
        gates = (form.gate_owners, form.gate_starts) if form.gate_count else None
        cost, resting = int(size * (16 + 8 * degree)), _resting_excess(form)
        return ByChanges(None, _sparse_layout(form), order, gates, resting, nodes, words, cost)
    rounded = None if asynchronous else _rounded_layout(form)
    dense, resting, rounding = rounded or (*_dense_layout(form), None)
    cost = size * (8 + words * dense.itemsize)
    return ByChanges(dense, None, order, None, resting, nodes, words, cost, rounding)


def _resting_excess(form: IntegerForm) -> Integers:
    """Half of each field, rounded up, when every row is off."""
    sums = np.concatenate(([0], np.cumsum(form.weights)))  # may wrap round; differences do not
    return (form.bias - np.diff(sums[form.indptr]) + 1) // 2


def _dense_layout(form: IntegerForm) -> tuple[changes.Dense, NDArray[Any]]:
    """The weights by source and the excesses, padded, in the narrowest types that hold them."""
    magnitudes = np.abs(form.weights)
    spans = np.diff(np.concatenate(([0], np.cumsum(magnitudes)))[form.indptr]) + np.abs(form.bias)
    narrow = magnitudes.max(initial=0) < 2**15 and spans.max() < 2**31
    weight = np.int16 if narrow else np.int64
    excess = np.int32 if narrow and spans.max() >= 2**15 else weight
    dense, resting = _padded_zeros(form.size, weight, excess)
    dense[form.sources, form.targets], resting[: form.size] = form.weights, _resting_excess(form)
    return dense, resting


def _rounded_layout(
    form: IntegerForm,
) -> tuple[changes.Dense, NDArray[Any], changes.Rounding] | None:
    """The same with wide weights rounded to 16 bits, unless none is wide or too many vanish."""
    if max(form.weights.max(initial=0), -form.weights.min(initial=0)) < 2**15:
        return None
    dense, resting = _padded_zeros(form.size, np.int16, np.int32)
    low, high = limits = np.empty((2, form.size), np.int64)
    round_rows(form.rows, 2**15 - 1, 2**29, dense.T, limits)
    if np.count_nonzero(dense) < _LEAST_KEPT * len(form.weights):
        return None
    resting[: form.size] = -high
    return dense, resting, (form.rows, (high - low).view(np.uint64))


def _padded_zeros(
    size: int, weight: DTypeLike, excess: DTypeLike
) -> tuple[changes.Dense, NDArray[Any]]:
    width = LANES * word_count(size)
    require_memory(size * width * np.dtype(weight).itemsize, "Laying out the weights")
    return np.zeros((size, width), weight), np.zeros(width, excess)


def _sparse_layout(form: IntegerForm) -> changes.Sparse:
    order = np.argsort(form.sources, kind="stable")
    indptr = np.concatenate(([0], np.cumsum(np.bincount(form.sources, minlength=form.size))))
    return indptr, form.targets[order].astype(np.uint32), form.weights[order]
