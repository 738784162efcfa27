"""Rounding learned weights so that rounding error cannot decide a tie.

Hebbian weights often give a neuron an input of exactly 0. A `Network` compares exactly, so that
input must come out as 0 in floating point too. Each row takes the first of these forms that fits.

1. Small multiples of one unit. In the usual cases every row has this form.
2. An exact sum of integer rows with rounded coefficients, which ties wherever all of those rows
   tie. In a small network the integer rows are found from a list of every tie. In a large one they
   come from the patterns, which keeps every tie that is not a coincidence among the coefficients.
3. For a rule that is no product with the patterns, the row on a grid, where all its sums are exact.

In every form, a weight that differs from 0 by rounding error alone is exactly 0.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from threshnet.learning.arrays import EPSILON
from threshnet.learning.crosstalk import Crosstalk
from threshnet.learning.memories.patterns import Training
from threshnet.network import Network
from threshnet.network.recoding import thresholds_for
from threshnet.network.states import Coding
from threshnet.network.whole_rows import as_multiples
from threshnet.runtime.arrays import Bits, Floats
from threshnet.runtime.jit import kernel

Positions: TypeAlias = NDArray[np.intp]

_NOISE = 64 * EPSILON  # the error of a weight, relative to the terms that were summed for it
MOST_MULTIPLES = 2.0**20  # as many as a Network recognises
_MOST_CROSSTALK_MULTIPLES = 2.0**11  # more would cost the rounded coefficients too many digits
_MOST_TERMS = 4  # the most integer matrices into which T is split
_MOST_SEARCHED = 24  # the most neurons for which every tie is listed


def tie_safe_weights(coefficients: Floats, training: Training) -> Floats:
    """Compute `coefficients @ crosstalk.apply(inputs)`, and keep its ties and zeros.

    The weights of missing connections are set to 0.
    """
    inputs, crosstalk = training.pairs.inputs, training.crosstalk
    weights = training.connections.cut(coefficients @ crosstalk.apply(inputs))
    noise = _NOISE * np.abs(coefficients).sum(axis=1).max() * crosstalk.norm
    if len(inexact := _round_where_ties_are_known(weights, noise)):
        scales, parts = zip(*_integer_terms(crosstalk, inputs), strict=True)
        left = np.hstack([scale * coefficients[inexact] for scale in scales])
        rounded = _product_on_grid(left, np.vstack(parts))
        rounded[weights[inexact] == 0] = 0
        weights[inexact] = rounded
    return weights


def tie_safe_rows(rows: Floats, noise: float) -> Floats:
    """Round rows in place whose error is below `noise`. The last column may hold thresholds."""
    return onto_grid(rows, _round_where_ties_are_known(rows, noise))


def onto_grid(rows: Floats, chosen: Positions | Bits) -> Floats:
    """Round the chosen rows in place, so that the sums which binary coding needs are exact."""
    if (part := rows[chosen]).size:
        grid = _grid_for(np.abs(rows).sum(axis=1).max())
        rows[chosen] = np.rint(part / grid) * grid
    return rows


def _round_where_ties_are_known(rows: Floats, noise: float) -> Positions:
    """Round rows of small multiples, and all rows of a small network. Return the other rows."""
    inexact = np.flatnonzero(~snap_to_multiples(rows, noise))
    if len(rows) > _MOST_SEARCHED:
        return inexact
    for i in inexact:
        basis = _rows_that_tie_alike(rows[i], noise * len(rows))
        rows[i] = _product_on_grid(np.linalg.lstsq(basis.T, rows[i])[0][None], basis)[0]
    return inexact[:0]


def snap_to_multiples(rows: Floats, noise: float) -> Bits:
    """Round each row in place to multiples of one unit, if that moves it by less than `noise`.

    Return which rows were rounded. In every row, entries smaller than `noise` become 0.
    """
    snapped, units = _make_whole(rows, np.full(len(rows), noise))
    rows *= units[:, None]
    return snapped


def recoded(network: Network, coding: Coding) -> Network:
    """Recode a learned network of spins, and keep the scale of its weights.

    A threshold in the other coding needs the sum of a row. If that sum is inexact,
    `Network.recode` replaces the weights by integers. Rounding each row's unit makes it exact.
    """
    other = network.recode(coding)
    if other.has_scale:
        return other
    rows = np.column_stack([np.asarray(network.weights), network.thresholds])
    grid = _grid_for(np.abs(rows).sum(axis=1).max())
    whole, units = _make_whole(rows, 4 * EPSILON * np.abs(rows).max(axis=1))
    units[whole] = np.maximum(1, np.rint(units[whole] / grid)) * grid
    rows *= units[:, None]
    thresholds = thresholds_for(coding, rows[:, :-1], rows[:, -1])
    return network.replace(weights=rows[:, :-1], thresholds=thresholds, coding=coding)


@kernel
def _make_whole(rows: Floats, noises: Floats) -> tuple[Bits, Floats]:
    """Divide each row by its unit, in place. Return which rows have a unit, and the divisors."""
    whole, units = np.ones(len(rows), np.bool_), np.zeros(len(rows))
    for i, row in enumerate(rows):
        largest, peak = 0.0, 0
        for j in range(len(row)):
            row[j] = row[j] if abs(row[j]) > noises[i] else 0.0
            if abs(row[j]) > largest:
                largest, peak = abs(row[j]), j
        if largest:
            whole[i] = as_multiples(row, largest, noises[i] / largest, MOST_MULTIPLES)
            units[i] = largest / abs(row[peak])
    return whole, units


def _integer_terms(crosstalk: Crosstalk, inputs: Floats) -> list[tuple[float, Floats]]:
    """Split T x into a few pairs of a scale and integer rows. Failing that, return T x whole."""
    if crosstalk.error == 0:
        return [(1.0, inputs)]
    matrix = crosstalk.matrix
    values = np.unique(np.abs(matrix[matrix != 0]))
    multiples = values.copy()
    if as_multiples(multiples, values[-1], _NOISE, _MOST_CROSSTALK_MULTIPLES):
        unit = values[-1] / multiples[-1]
        return [(unit, inputs @ np.rint(matrix / unit).T)]
    if len(values) <= _MOST_TERMS:
        return [(size, inputs @ (np.sign(matrix) * (np.abs(matrix) == size)).T) for size in values]
    return [(1.0, inputs @ matrix.T)]


def _grid_for(reach: float) -> float:
    """The smallest power of two whose multiples, and their halves, add exactly up to `reach`."""
    return float(2 * EPSILON * 2.0 ** np.ceil(np.log2(reach)))


def _product_on_grid(left: Floats, right: Floats) -> Floats:
    """Multiply after rounding `left`, so that every sum is exact if `right` holds integers.

    The sums of the product's rows, which give the thresholds in binary coding, are exact too.
    """
    terms = np.abs(left) @ np.abs(right).max(axis=1)
    grid = _grid_for(max(np.abs(left @ right).sum(axis=1).max(), terms.max()))
    return np.asarray(np.rint(np.rint(left / grid) @ right) * grid)


def _rows_that_tie_alike(row: Floats, noise: float) -> Floats:
    """An integer basis of the rows with the same zeros and ties as `row`, to within `noise`."""
    from threshnet.solvers.exact import null_space

    halves = np.array_split(row, 2)
    states = [2 * (np.arange(2 ** len(h))[:, None] >> np.arange(len(h)) & 1) - 1.0 for h in halves]
    first, second = (spins @ half for spins, half in zip(states, halves, strict=True))
    # A tie is two half-states whose inputs cancel. One partner for each half spans all the ties.
    (a, b), (d, c) = _cancelling(first, second, noise), _cancelling(second, first, noise)
    ties = np.hstack([states[0][np.append(a, c)], states[1][np.append(b, d)]])
    gram = ties.T @ ties + np.diag(row == 0)
    vectors = null_space(gram.astype(np.int64)).tolist()
    return np.array([[entry // math.gcd(*vector) for entry in vector] for vector in vectors], float)


def _cancelling(these: Floats, those: Floats, noise: float) -> tuple[Positions, Positions]:
    """Pair each of `these` with the least of `those` that cancels it, and return the positions."""
    order = np.argsort(those)
    nearest = order[np.searchsorted(those[order], -these - noise).clip(max=len(those) - 1)]
    found = np.flatnonzero(np.abs(these + those[nearest]) <= noise)
    return found, nearest[found]
