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

from threshnet.learning.arrays import EPSILON, FEW_NEURONS, strips
from threshnet.learning.crosstalk import Crosstalk
from threshnet.learning.memories.patterns import Training
from threshnet.network import Network
from threshnet.network.whole_rows import as_multiples, size_range
from threshnet.runtime.arrays import Floats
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
    mixed = crosstalk.apply(inputs)
    weights = coefficients @ mixed
    reaches = _absolute_sums(weights)
    noise = _NOISE * np.abs(coefficients).sum(axis=1).max() * crosstalk.norm
    if not len(inexact := _round_where_ties_are_known(training.connections.cut(weights), noise)):
        return weights
    terms, reach = integer_terms(crosstalk, inputs), reaches[inexact].max()
    if terms or len(weights) <= FEW_NEURONS or np.array_equal(mixed, np.rint(mixed)):
        scales, parts = zip(*(terms or [(1.0, mixed)]), strict=True)
        left = np.hstack([scale * coefficients[inexact] for scale in scales])
        _set_to_product(weights, inexact, left, np.vstack(parts), reach)
    else:  # without integer rows, a second product would keep no tie
        _onto_grid(weights, inexact, _grid_for(reach))
    return weights


def tie_safe_rows(rows: Floats, noise: float, *, search: bool = True) -> Floats:
    """Round rows in place whose error is below `noise`. The last column may hold thresholds.

    Without `search`, a small network is treated like a large one.
    """
    if len(inexact := _round_where_ties_are_known(rows, noise, search=search)):
        grid = _grid_for(_absolute_sums(rows).max())  # one for all, which keeps any symmetry
        _onto_grid(rows, inexact, grid)
    return rows


def _round_where_ties_are_known(rows: Floats, noise: float, *, search: bool = True) -> Positions:
    """Round rows of small multiples, and all rows of a small network. Return the other rows."""
    inexact = np.flatnonzero(_snap(rows, noise, 0.0) == 0)
    if len(rows) > _MOST_SEARCHED or not search:
        return inexact
    for row in inexact[:, None]:
        basis = _rows_that_tie_alike(rows[row[0]], noise * len(rows))
        left = np.linalg.lstsq(basis.T, rows[row].T)[0].T
        _set_to_product(rows, row, left, basis, 0.0)
    return inexact[:0]


def proved_binary(spin: Network) -> Network | None:
    """A small network in binary coding, if the same weights are proved to act alike there."""
    other = spin.recode("binary") if spin.size <= FEW_NEURONS else None
    return other if other and other.has_scale else None


def binary_thresholds(weights: Floats, thresholds: Floats | int) -> Floats:
    """The thresholds under which rounded weights for spins keep their dynamics in binary coding.

    They need the sum of each row. If that is more units than a `Network` recognises, the row's unit
    is rounded to make the sum exact, which changes `weights` in place.
    """
    levels = np.full(len(weights), thresholds, np.float64)
    for strip in strips(len(weights)):
        rows = np.column_stack([weights[strip], levels[strip]])
        levels[strip] = rows.sum(axis=1) / 2
        units = _snap(rows, 0.0, 4 * EPSILON)
        if len(found := np.flatnonzero(units)) and (reach := _absolute_sums(rows).max()):
            multiples, units = np.rint(rows[found] / units[found, None]), units[found]
            totals, grid = multiples.sum(axis=1), _grid_for(reach)
            many = np.maximum(np.abs(totals), 2 * np.abs(multiples).max(axis=1)) > MOST_MULTIPLES
            units[many] = np.maximum(1, np.rint(units[many] / grid)) * grid
            weights[strip][found[many]] = multiples[many, :-1] * units[many, None]
            levels[strip][found] = totals * units / 2
    return levels


@kernel
def _snap(rows: Floats, noise: float, relative_noise: float) -> Floats:
    """Round each row in place to multiples of one unit, if that moves it by no more than noise.

    Return the units, with 0 for the other rows. In every row, entries within `noise` of 0 become 0.
    """
    units = np.ones(len(rows))
    for i in range(len(rows)):
        row = rows[i]
        for j in range(len(row)):
            row[j] = row[j] if abs(row[j]) > noise else 0.0
        _, largest = size_range(row)
        if not largest:
            continue
        if as_multiples(row, largest, noise / largest + relative_noise, MOST_MULTIPLES):
            _, most = size_range(row)
            units[i] = largest / most
            for j in range(len(row)):
                row[j] *= largest / most
        else:
            units[i] = 0.0
    return units


@kernel(fastmath={"reassoc"})  # in any order, so that it becomes vector code
def _absolute_sums(rows: Floats) -> Floats:
    sums = np.empty(len(rows))
    for i in range(len(rows)):
        row, total = rows[i], 0.0
        for j in range(len(row)):
            total += abs(row[j])
        sums[i] = total
    return sums


def integer_terms(crosstalk: Crosstalk, inputs: Floats) -> list[tuple[float, Floats]]:
    """Split T x into a few pairs of a scale and integer rows. The list is empty if that fails."""
    kind = crosstalk._kind
    if crosstalk.error == 0:
        return [(1.0, inputs)]
    if crosstalk.error is None and _is_irregular(crosstalk):
        return []
    entries = kind.entries
    values = np.unique(np.abs(entries[entries != 0])) if entries.any() else np.ones(1)
    multiples = values.copy()
    if as_multiples(multiples, values[-1], _NOISE, _MOST_CROSSTALK_MULTIPLES):
        unit = values[-1] / multiples[-1]
        return [(unit, kind.apply(inputs, np.rint(entries / unit)))]
    if len(values) <= _MOST_TERMS:
        signs = np.sign(entries)
        return [(size, kind.apply(inputs, signs * (np.abs(entries) == size))) for size in values]
    return []


def _is_irregular(crosstalk: Crosstalk) -> bool:
    """Whether the first column alone rules out integer terms, which spares reading all of T."""
    column = crosstalk.apply(np.eye(1, crosstalk.size))
    values = np.unique(np.abs(column[column != 0]))
    return len(values) > _MOST_TERMS and not as_multiples(
        values, values[-1], _NOISE * crosstalk.norm / values[-1], _MOST_CROSSTALK_MULTIPLES
    )


def _grid_for(reach: float) -> float:
    """The smallest power of two whose multiples, and their halves, add exactly up to `reach`."""
    return float(2 * EPSILON * 2.0 ** np.ceil(np.log2(reach)))


def _set_to_product(
    rows: Floats, chosen: Positions, left: Floats, right: Floats, reach: float
) -> None:
    """Redo rows as `left @ right` with `left` rounded, so sums are exact if `right` is whole.

    The sums of the new rows, which give the thresholds in binary coding, are exact too. `reach`
    is their largest absolute sum, which a small network finds here.
    """
    if len(rows) <= FEW_NEURONS:
        reach = np.abs(left @ right).sum(axis=1).max()
    grid = _grid_for(max(reach, (np.abs(left) @ np.abs(right).max(axis=1)).max()))
    rounded = np.rint(left / grid) * grid
    for strip in strips(len(chosen)):
        _set_on_grid(rows, chosen[strip], rounded[strip] @ right, grid)


@kernel(_nrt=False)
def _onto_grid(rows: Floats, chosen: Positions, grid: float) -> None:
    for i in chosen:
        row = rows[i]
        for j in range(len(row)):
            row[j] = np.rint(row[j] / grid) * grid


@kernel(_nrt=False)
def _set_on_grid(rows: Floats, chosen: Positions, values: Floats, grid: float) -> None:
    """Overwrite the chosen rows with rounded values, but keep their zeros."""
    for k in range(len(chosen)):
        row, new = rows[chosen[k]], values[k]
        for j in range(len(row)):
            row[j] = np.rint(new[j] * (1 / grid)) * grid if row[j] else 0.0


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
