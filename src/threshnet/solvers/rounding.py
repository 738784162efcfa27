"""Turn real weights into small integers that give the same outputs, checked in 64-bit integers.

Rounding and shrinking never reverse a weight's sign or change a zero, so they respect any wiring.
"""

from collections.abc import Callable

import numpy as np

from threshnet.runtime.arrays import Floats, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.runtime.jit import kernel

WEIGHT_SUM_LIMIT = 2.0**59  # of one row, so that a network's integer form has room for it
_GROWTH = 1.1
_SHRINKING_PASSES = 4  # further passes gain almost nothing


def nearest_integers(rows: Spins, weights: Floats) -> Integers | None:
    """The smallest rounded multiple w of `weights` with `rows @ w > 0`, or None."""
    whole, fields = np.empty(len(weights), np.int64), np.empty(len(rows), np.int64)
    return whole if _round(rows, weights, whole, fields) else None


def small_integers(rows: Spins, weights: Floats, *, biased: bool) -> Integers | None:
    """Like `nearest_integers`, but each weight is then moved towards zero where possible.

    If `biased`, the last weight is the bias, whose size does not matter.
    """
    whole, fields = np.empty(len(weights), np.int64), np.empty(len(rows), np.int64)
    if not _round(rows, weights, whole, fields):
        return None
    _shrink(rows, whole, fields, biased)
    return whole


def shrunk(rows: Spins, weights: Integers, *, biased: bool) -> Integers:
    """Move the weights of an integer solution of `rows @ w > 0` towards zero where possible."""
    whole = weights.copy()
    _shrink(rows, whole, rows @ whole, biased)
    return whole


def round_together(
    weights: Floats, suffices: Callable[[Integers], bool], deadline: Deadline
) -> Integers | None:
    """The smallest rounded multiple that `suffices`. One common scale keeps equal weights equal."""
    scale, largest = 0.6, np.abs(weights).max(initial=0) or 1.0
    while scale * len(weights) < WEIGHT_SUM_LIMIT:
        deadline.check()
        if suffices(whole := np.rint(weights * (scale / largest)).astype(np.int64)):
            return whole
        scale = max(scale * _GROWTH, scale + 0.25)
    return None


def without_ties(weights: Integers, *, biased: bool) -> Integers:
    """Give each row an odd sum. This removes all ties and changes no other output.

    A row with an even sum has even fields, so any one of its entries can move by one. A row of
    zeros without a bias is left alone, since the wiring may allow it no edge. The matrix may be
    sparse, if it stores its biases even where they are 0.
    """
    odd = weights.copy()
    even = np.flatnonzero((odd.sum(axis=1) % 2 == 0) & (biased | (abs(odd).sum(axis=1) > 0)))
    if len(even):
        columns = np.full(len(even), odd.shape[1] - 1) if biased else abs(odd[even]).argmax(axis=1)
        odd[even, columns] -= np.where(odd[even, columns] > 0, 1, -1)
    return odd


@kernel(interpretable=True)
def _round(rows: Spins, weights: Floats, whole: Integers, fields: Integers) -> bool:
    """Round ever larger multiples of `weights` into `whole`, until all `fields` are positive."""
    largest = total = 0.0
    for weight in weights:
        largest, total = max(largest, abs(weight)), total + abs(weight)
    scale, i = 0.6, 0
    while scale * total < WEIGHT_SUM_LIMIT * largest:
        for j in range(len(weights)):
            whole[j] = np.rint(weights[j] * (scale / largest))
        for _ in range(len(rows)):  # from the row that failed last, which is likely to fail again
            field = 0
            for j in range(len(whole)):
                field += rows[i, j] * whole[j]
            if field <= 0:
                break
            fields[i] = field
            i = i + 1 if i + 1 < len(rows) else 0
        else:
            return True
        scale = max(scale * _GROWTH, scale + 0.25)
    return False


@kernel(interpretable=True)
def _shrink(rows: Spins, whole: Integers, fields: Integers, biased: bool) -> None:
    """Move each weight towards zero by one, adjusting the bias, while all fields stay positive."""
    last, i = len(whole) - 1, 0
    for turn in range(_SHRINKING_PASSES * len(whole)):
        j = turn % len(whole)
        step = 1 if whole[j] > 0 else -1
        for attempt in range(0 if whole[j] == 0 else 3 if biased and j < last else 1):
            shift = attempt if attempt < 2 else -1
            for _ in range(len(rows)):
                if fields[i] + shift * rows[i, last] - step * rows[i, j] <= 0:
                    break
                i = i + 1 if i + 1 < len(rows) else 0
            else:
                for k in range(len(rows)):
                    fields[k] += shift * rows[k, last] - step * rows[k, j]
                whole[j] -= step
                whole[last] += shift
                break
