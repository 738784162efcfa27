"""Turning a node's real weights and threshold into the integers that their author meant.

Floating point breaks ties at random: 0.1 + 0.2 - 0.3 is not 0. So each row, its threshold
included, is read by the first of these rules that applies.

1. Whole weights are taken as they are, and never rounded.
2. Small multiples of one unit, to within a few ulps of the largest entry, become the multiples.
3. Short decimals lose their decimal point.
4. Anything else is scaled by a power of two and rounded, to 59 bits for the row's absolute sum.

No entry but zero ever becomes zero. Entries that dwarf the others, such as a veto, are first made
smaller if that changes no outcome. A row whose entries are still too far apart is refused.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.network.weights import GivenRows
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.jit import inlined, kernel

_ULPS = 4
_ROUNDED_BITS = 59  # leaves room for the coding and the tie rule within 62 bits
_DWARFED = 2.0**-44  # beside the largest entry, rounding would leave this one too few digits
_OUT_OF_RANGE = 2.0**62  # stands for anything larger, which is refused or never reached
_RUN = 32  # entries that are tested together, in vector code
_SIZE_BITS = np.uint64(2**63 - 1)  # of a float: all but the sign


class RangeTooWide(ValueError):
    """A row's smallest entry would be lost beside its largest."""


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


def whole_rows(given: GivenRows, names: Sequence[str], first: int = 0) -> WholeRows:
    """Convert rows of int64, float32 or float64. An error names them from `names[first]` on."""
    indptr, _, weights, thresholds = given
    above = np.zeros(len(thresholds), np.bool_)
    integer_weights = weights.dtype.kind == "i"
    if integer_weights and thresholds.dtype.kind == "i":
        return WholeRows(weights.copy(), thresholds.copy(), above)
    rows, levels = weights.astype(np.float64, copy=False).view(), thresholds.astype(np.float64)
    rows.flags.writeable = False  # always, so that the kernel is compiled once
    whole = np.empty(len(rows), np.int64)
    precisions = _PRECISION_BY_BYTES[weights.itemsize], _PRECISION_BY_BYTES[thresholds.itemsize]
    misfit = _make_whole(indptr, rows, whole, levels, above, integer_weights, *precisions)
    if misfit >= 0:
        sizes = np.abs([*weights[indptr[misfit] : indptr[misfit + 1]], thresholds[misfit]])
        raise RangeTooWide(
            f"The weights and threshold of {names[first + misfit]!r} range from "
            f"{sizes[sizes > 0].min():.3g} to {sizes.max():.3g} in size, which 62-bit integers "
            "cannot hold. If the smallest are rounding noise or negligible, set them to 0, as in "
            "`weights[abs(weights) < 1e-12] = 0`. Otherwise make the largest smaller."
        )
    return WholeRows(weights.copy() if integer_weights else whole, levels.astype(np.int64), above)


@kernel(interpretable=True)
def _make_whole(
    indptr: Integers,
    weights: Floats,
    integers: Integers,
    thresholds: Floats,
    above: NDArray[np.bool_],
    integer_weights: bool,
    of_weights: _Precision,
    of_thresholds: _Precision,
) -> int:
    """Fill `integers`, round the thresholds, and return the first row that is too wide, or -1."""
    longest = 0
    for i in range(len(thresholds)):
        longest = max(longest, indptr[i + 1] - indptr[i])
    scratch, spare = np.empty(longest + 1), np.empty(longest + 1)
    for i in range(len(thresholds)):
        given, threshold = weights[indptr[i] : indptr[i + 1]], thresholds[i]
        count, whole = len(given), True
        row, converted = scratch[: count + 1], integers[indptr[i] : indptr[i + 1]]
        for k in range(count):
            row[k] = given[k]
            whole &= given[k] == np.rint(given[k])
        least, largest = size_range(row[:count])
        row[count] = threshold
        coarser = of_thresholds.epsilon > of_weights.epsilon and threshold != np.rint(threshold)
        epsilon, most_multiples, most_digits = of_thresholds if coarser else of_weights

        # Huge floats are all whole, so among those it means something only beside a small one.
        meant = largest * of_weights.epsilon <= 2 or least < of_weights.most_digits
        if integer_weights or (whole and meant):
            noise = _ULPS * epsilon * max(abs(threshold), min(largest, most_multiples))
            above[i] = abs(threshold - np.rint(threshold)) > min(noise, 1 / most_multiples)
            above[i] |= 0 < abs(threshold) < 0.5
            row[count] = np.floor(threshold) if above[i] else np.rint(threshold)
        elif abs(threshold) / (2 * count) > largest:  # no input comes near the threshold
            for k in range(count):
                row[k] = 0.0
            row[count] = math.copysign(1.0, threshold)
        else:
            largest, tolerance = max(largest, abs(threshold)), _ULPS * epsilon
            least = min(least, abs(threshold)) if threshold else least
            if least / largest < 1 / _OUT_OF_RANGE:
                return i
            if least / largest <= max(tolerance, _DWARFED):
                largest = _shrink_large(row, spare[: count + 1], largest, tolerance, most_multiples)
            if not (
                (
                    least / largest > tolerance
                    and as_multiples(row, largest, tolerance, most_multiples)
                )
                or _as_decimals(row, largest, epsilon, most_digits)
                or _round(row, largest)
            ):
                return i

        for k in range(count):
            converted[k] = min(max(row[k], -_OUT_OF_RANGE), _OUT_OF_RANGE)
        thresholds[i] = min(max(row[count], -_OUT_OF_RANGE), _OUT_OF_RANGE)
    return -1


@inlined
def size_range(row: Floats) -> tuple[float, float]:
    """The least size but 0, which is infinite if there is none, and the largest size."""
    # Sizes are ordered like their bits, and only a search among integers becomes vector code.
    one, most = np.uint64(1), np.uint64(0)
    below = np.float64(np.inf).view(np.uint64) - one
    for k in range(len(row)):
        bits = np.float64(row[k]).view(np.uint64) & _SIZE_BITS
        below, most = min(below, bits - one), max(most, bits)
    return np.uint64(below + one).view(np.float64), np.uint64(most).view(np.float64)


@inlined
def _shrink_large(
    row: Floats, large: Floats, largest: float, tolerance: float, cap: float
) -> float:
    """Bring the large entries closer to the small ones, and return the new largest size.

    If the large entries are multiples of a unit that outweighs all small entries together, the
    small ones decide only where the large ones cancel. Any such unit gives the same outcomes.
    """
    total = heaviest = most = 0.0
    for k in range(len(row)):
        large[k] = row[k] if abs(row[k]) >= largest / cap else 0.0
        total, heaviest = total + abs(row[k] - large[k]), max(heaviest, abs(row[k] - large[k]))
    if not as_multiples(large, largest, tolerance, cap):
        return largest
    for multiple in large:
        most = max(most, abs(multiple))
    unit = heaviest * np.ceil(2 * total / heaviest)  # stays a multiple of the small entries' unit
    if unit * most >= largest:
        return largest
    for k in range(len(row)):
        row[k] = large[k] * unit if large[k] else row[k]
    return float(unit * most)


@kernel(_nrt=False)
def as_multiples(row: Floats, largest: float, tolerance: float, cap: float) -> bool:
    """Replace the entries by multiples of one unit, up to `cap`, if they all lie near some."""
    units = 1.0  # how many the largest entry holds
    for first in range(0, len(row), _RUN):
        run, misfits = row[first : first + _RUN], 0
        for k in range(len(run)):
            multiple = abs(run[k]) / largest * units
            misfits += abs(multiple - np.rint(multiple)) > tolerance * units
        for k in range(len(run) if misfits else 0):
            multiple = abs(run[k]) / largest * units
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


@inlined
def _as_decimals(row: Floats, largest: float, epsilon: float, cap: float) -> bool:
    scale = 10.0 ** min(np.floor(math.log10(cap / largest)), 300.0)
    for entry in row:
        if abs(entry * scale - np.rint(entry * scale)) > 2 * epsilon * abs(entry * scale):
            return False
    for k in range(len(row)):
        row[k] = np.rint(row[k] * scale)
    return True


@inlined
def _round(row: Floats, largest: float) -> bool:
    """Scale and round the entries, and return False if one has vanished."""
    total = 0.0
    for entry in row:
        total += abs(entry) / largest  # a plain sum could overflow
    mantissa, exponent = math.frexp(largest)
    shift = _ROUNDED_BITS - exponent - math.frexp(total * mantissa)[1]
    # In two halves, since the whole factor may lie outside the range of a float.
    first, second = math.ldexp(1.0, shift // 2), math.ldexp(1.0, shift - shift // 2)
    vanished = 0
    for k in range(len(row)):
        rounded = np.rint(row[k] * first * second)
        vanished += (row[k] != 0) & (rounded == 0)
        row[k] = rounded
    return not vanished
