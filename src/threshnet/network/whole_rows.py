"""Turning a neuron's real weights and threshold into the integers that their author meant.

Floating point breaks ties at random: 0.1 + 0.2 - 0.3 is not 0. So each row, its threshold
included, is read by the first of these rules that applies.

1. Whole weights are taken as they are, and never rounded.
2. Small multiples of one unit, to within a few ulps of the largest entry, become the multiples.
3. Short decimals lose their decimal point.
4. Anything else is scaled by a power of two and rounded, to 59 bits for the row's absolute sum.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.jit import kernel

_ULPS = 4
_ROUNDED_BITS = 59  # leaves room for the coding and the tie rule within 62 bits
_OUT_OF_RANGE = 2.0**62  # stands for anything larger, which is refused or never reached


class _Precision(NamedTuple):
    """How far to trust a floating-point type. The caps keep a chance match negligible."""

    epsilon: float
    most_multiples: float
    most_digits: float


_PRECISION_BY_BYTES = {
    4: _Precision(2.0**-23, 2.0**10, 1e5),
    8: _Precision(2.0**-52, 2.0**20, 1e12),
}


class WholeRows(NamedTuple):
    """Integer rows. Where `above` is set, the threshold lies a fraction above the one given."""

    weights: Integers
    thresholds: Integers
    above: NDArray[np.bool_]


def whole_rows(indptr: Integers, weights: NDArray[Any], thresholds: NDArray[Any]) -> WholeRows:
    """Convert the rows `weights[indptr[i]:indptr[i + 1]]`, of int64, float32 or float64."""
    above = np.zeros(len(thresholds), np.bool_)
    integer_weights = weights.dtype.kind == "i"
    if integer_weights and thresholds.dtype.kind == "i":
        return WholeRows(weights.copy(), thresholds.copy(), above)
    rows, levels = weights.astype(np.float64), thresholds.astype(np.float64)
    precisions = _PRECISION_BY_BYTES[weights.itemsize], _PRECISION_BY_BYTES[thresholds.itemsize]
    _make_whole(indptr, rows, levels, above, integer_weights, *precisions)
    whole = weights.copy() if integer_weights else rows.astype(np.int64)
    return WholeRows(whole, levels.astype(np.int64), above)


@kernel
def _make_whole(
    indptr: Integers,
    weights: Floats,
    thresholds: Floats,
    above: NDArray[np.bool_],
    integer_weights: bool,
    of_weights: _Precision,
    of_thresholds: _Precision,
) -> None:
    scratch = np.empty(len(thresholds) + 1)
    for i in range(len(thresholds)):
        start, count, threshold = indptr[i], indptr[i + 1] - indptr[i], thresholds[i]
        row, largest, least, whole = scratch[: count + 1], 0.0, math.inf, True
        for k in range(count):
            weight = row[k] = weights[start + k]
            largest = max(largest, abs(weight))
            least = min(least, abs(weight)) if weight else least
            whole &= weight == np.rint(weight)
        row[count] = threshold
        coarser = of_thresholds.epsilon > of_weights.epsilon and threshold != np.rint(threshold)
        epsilon, most_multiples, most_digits = of_thresholds if coarser else of_weights

        # Huge floats are all whole, so among those it means something only beside a small one.
        meant = largest * of_weights.epsilon <= 2 or least < of_weights.most_digits
        if integer_weights or (whole and meant):
            noise = _ULPS * epsilon * max(abs(threshold), min(largest, most_multiples))
            above[i] = abs(threshold - np.rint(threshold)) > min(noise, 1 / most_multiples)
            row[count] = np.floor(threshold) if above[i] else np.rint(threshold)
        else:
            largest = max(largest, abs(threshold))
            if not (
                as_multiples(row, largest, _ULPS * epsilon, most_multiples)
                or _as_decimals(row, largest, epsilon, most_digits)
            ):
                _round(row, largest)

        for k in range(count):
            weights[start + k] = min(max(row[k], -_OUT_OF_RANGE), _OUT_OF_RANGE)
        thresholds[i] = min(max(row[count], -_OUT_OF_RANGE), _OUT_OF_RANGE)


@kernel(inline="always")
def as_multiples(row: Floats, largest: float, tolerance: float, cap: float) -> bool:
    """Replace the entries by multiples of one unit, up to `cap`, if they all lie near some."""
    units = 1.0  # how many the largest entry holds
    for entry in row:
        multiple = abs(entry) / largest * units
        # The denominators of the continued fraction are the only candidates for a finer unit.
        finer, previous, rest = 1.0, 0.0, multiple - np.floor(multiple)
        while abs(multiple * finer - np.rint(multiple * finer)) > tolerance * units * finer:
            term = np.floor(1 / rest)
            finer, previous, rest = term * finer + previous, finer, 1 / rest - term
            if not units * finer <= cap:
                return False
        units *= finer
    for k in range(len(row)):
        row[k] = np.rint(row[k] / largest * units)
    return True


@kernel(inline="always")
def _as_decimals(row: Floats, largest: float, epsilon: float, cap: float) -> bool:
    scale = 10.0 ** min(np.floor(math.log10(cap / largest)), 300.0)
    for entry in row:
        if abs(entry * scale - np.rint(entry * scale)) > 2 * epsilon * abs(entry * scale):
            return False
    for k in range(len(row)):
        row[k] = np.rint(row[k] * scale)
    return True


@kernel(inline="always")
def _round(row: Floats, largest: float) -> None:
    total = 0.0
    for entry in row:
        total += abs(entry) / largest  # a plain sum could overflow
    mantissa, exponent = math.frexp(largest)
    shift = _ROUNDED_BITS - exponent - math.frexp(total * mantissa)[1]
    # In two halves, since the whole factor may lie outside the range of a float.
    first, second = math.ldexp(1.0, shift // 2), math.ldexp(1.0, shift - shift // 2)
    for k in range(len(row)):
        row[k] = np.rint(row[k] * first * second)
