"""Keeping rounding noise from deciding the ties of learned weights.

Hebbian weights tie often, and a `Network` compares exactly, so an input that should be 0 has to
come out as 0. Each row is given the first of these forms that fits.

1. Small multiples of one unit, as all rows are in the usual cases.
2. An exact sum of integer rows with rounded coefficients, which ties wherever all those rows do.
   In a small network they are found from a list of every tie. In a large one they are the blurred
   patterns, which keeps the ties that are not a coincidence among the coefficients.
"""

import math
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from threshnet.learning.arrays import EPSILON
from threshnet.learning.crosstalk import Crosstalk
from threshnet.network import Network
from threshnet.network.states import Coding
from threshnet.network.whole_rows import as_multiples
from threshnet.runtime.arrays import Floats
from threshnet.runtime.jit import kernel

Positions: TypeAlias = NDArray[np.intp]

_NOISE = 64 * EPSILON  # of a weight, relative to the terms that were summed for it
_MOST_MULTIPLES = 2.0**20  # as many as a Network recognises
_MOST_CROSSTALK_MULTIPLES = 2.0**11  # more would cost the rounded coefficients too many digits
_MOST_TERMS = 4
_MOST_SEARCHED = 24  # neurons


def tie_safe_weights(
    coefficients: Floats, inputs: Floats, crosstalk: Crosstalk, *, zero_diagonal: bool
) -> Floats:
    """`coefficients @ crosstalk.apply(inputs)`, for `inputs` of spins, with its ties intact."""
    weights = coefficients @ crosstalk.apply(inputs)
    noise = _NOISE * np.abs(coefficients).sum(axis=1).max() * crosstalk.norm
    if zero_diagonal:
        np.fill_diagonal(weights, 0)
    rough = np.flatnonzero(~snap_to_multiples(weights, noise))
    if len(weights) <= _MOST_SEARCHED:
        for i in rough:
            basis = _rows_that_tie_alike(weights[i], noise * len(weights))
            weights[i] = _product_on_grid(np.linalg.lstsq(basis.T, weights[i])[0][None], basis)[0]
    elif len(rough):
        scales, parts = zip(*_terms(crosstalk), strict=True)
        left = np.hstack([scale * coefficients[rough] for scale in scales])
        weights[rough] = _product_on_grid(left, np.vstack([inputs @ part.T for part in parts]))
        if zero_diagonal:
            np.fill_diagonal(weights, 0)
    return weights


def snap_to_multiples(rows: Floats, noise: float) -> NDArray[np.bool_]:
    """Make rows exact multiples of a unit, in place, where they are so to within `noise`.

    Returns which rows those are.
    """
    snapped, units = _make_whole(rows, np.full(len(rows), noise))
    rows *= units[:, None]
    return snapped


def recoded(network: Network, coding: Coding) -> Network:
    """`network.recode` for learned weights, which keep their scale.

    Where a row's total is too inexact to give a threshold, `recode` would put integers in the
    weights' place. With the units on a grid, every total is exact.
    """
    other = network.recode(coding)
    if other.weights.dtype == network.weights.dtype:
        return other
    rows = np.array(network.weights)
    grid = grid_for(np.abs(rows).sum(axis=1).max())
    whole, units = _make_whole(rows, 4 * EPSILON * np.abs(rows).max(axis=1))
    units[whole] = np.maximum(1, np.rint(units[whole] / grid)) * grid
    return network.replace(weights=rows * units[:, None]).recode(coding)


@kernel
def _make_whole(rows: Floats, noises: Floats) -> tuple[NDArray[np.bool_], Floats]:
    """Divide rows by their unit, in place. Return which have one, and the units, or else 1."""
    whole, units = np.ones(len(rows), np.bool_), np.zeros(len(rows))
    for i, row in enumerate(rows):
        largest, peak = 0.0, 0
        for j in range(len(row)):
            row[j] = row[j] if abs(row[j]) > noises[i] else 0.0
            if abs(row[j]) > largest:
                largest, peak = abs(row[j]), j
        if largest:
            whole[i] = as_multiples(row, largest, noises[i] / largest, _MOST_MULTIPLES)
            units[i] = largest / abs(row[peak])
    return whole, units


def _terms(crosstalk: Crosstalk) -> list[tuple[float, Floats]]:
    """T as a sum of few scaled integer matrices, or else as it is."""
    matrix = crosstalk.matrix
    values = np.unique(np.abs(matrix[matrix != 0]))
    multiples = values.copy()
    if as_multiples(multiples, values[-1], _NOISE, _MOST_CROSSTALK_MULTIPLES):
        unit = values[-1] / multiples[-1]
        return [(unit, np.rint(matrix / unit))]
    if len(values) <= _MOST_TERMS:
        return [(value, np.sign(matrix) * (np.abs(matrix) == value)) for value in values]
    return [(1.0, matrix)]


def grid_for(reach: float) -> float:
    """The finest power of two whose multiples add exactly, even halved, up to `reach`."""
    return float(2 * EPSILON * 2.0 ** np.ceil(np.log2(reach)))


def _product_on_grid(left: Floats, right: Floats) -> Floats:
    """The product, with `left` rounded so that no sum needs rounding if `right` is whole.

    That covers the rows' totals too, which give the thresholds in binary coding.
    """
    terms = np.abs(left) @ np.abs(right).max(axis=1)
    grid = grid_for(max(np.abs(left @ right).sum(axis=1).max(), terms.max()))
    return np.asarray(np.rint(np.rint(left / grid) @ right) * grid)


def _rows_that_tie_alike(row: Floats, noise: float) -> Floats:
    """An integer basis of the rows that share this one's zeros, and its ties to within `noise`."""
    from threshnet.solvers.exact import null_space

    halves = np.array_split(row, 2)
    states = [2 * (np.arange(2 ** len(h))[:, None] >> np.arange(len(h)) & 1) - 1.0 for h in halves]
    first, second = (spins @ half for spins, half in zip(states, halves, strict=True))
    # One partner for each half of a tie is enough to span them all.
    (a, b), (d, c) = _cancelling(first, second, noise), _cancelling(second, first, noise)
    ties = np.hstack([states[0][np.append(a, c)], states[1][np.append(b, d)]])
    gram = ties.T @ ties + np.diag(row == 0)
    vectors = null_space(gram.astype(np.int64)).tolist()
    return np.array([[entry // math.gcd(*vector) for entry in vector] for vector in vectors], float)


def _cancelling(these: Floats, those: Floats, noise: float) -> tuple[Positions, Positions]:
    """The positions of `these` that one of `those` cancels, and of the least that does."""
    order = np.argsort(those)
    nearest = order[np.searchsorted(those[order], -these - noise).clip(max=len(those) - 1)]
    found = np.flatnonzero(np.abs(these + those[nearest]) <= noise)
    return found, nearest[found]
