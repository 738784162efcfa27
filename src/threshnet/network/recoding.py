"""The same dynamics in the other coding. With s = 2u - 1, W s > t means W u > (t + W 1) / 2.

Floating point may not hold the new thresholds exactly. They are accepted only if the dynamics are
proved to be the same. Otherwise the rows are replaced by integers, which loses their scale.
"""

import contextlib
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from threshnet.network.energy import rounding_of
from threshnet.network.integer_form import IntegerForm
from threshnet.network.states import Coding
from threshnet.network.stepping import Rows
from threshnet.network.weights import Numbers, Weights, WeightsLike, rows_of
from threshnet.network.whole_rows import whole_rows
from threshnet.runtime.jit import kernel

if TYPE_CHECKING:
    from threshnet.network.model import Network

_MOST_CASES = 2.0**27  # states of the rows' inputs that are tried one by one, in under a second
_MOST_MULTIPLES = 2**41  # larger integers come from rounding a row, and not from a unit in it
_WIDE = 2.0**32  # in a row that spans more, rounding a threshold can hide the smallest weight
_NEGLIGIBLE = 1e-6  # of the smallest weight


def recode(network: "Network", coding: Coding) -> "Network":
    """Convert a network without held nodes to the coding that it does not have."""
    exact = network._integer_form(None)
    for levels in _candidate_thresholds(network, coding):
        with contextlib.suppress(ValueError):  # the new thresholds may be out of range
            other = network.replace(thresholds=levels, coding=coding)
            if _same_signs(exact, other._integer_form(None)) and _same_fields(network, other):
                return other
    weights, levels = _integer_rows(coding, exact, dense=isinstance(network.weights, np.ndarray))
    return network.replace(weights=weights, thresholds=levels, coding=coding, has_scale=False)


def thresholds_for(coding: Coding, weights: Weights, thresholds: Numbers) -> Numbers:
    """The thresholds that the same weights need in `coding`, to within rounding."""
    with np.errstate(over="ignore", invalid="ignore"):
        totals = weights.astype(np.float64, copy=False).sum(axis=1)
        levels: Numbers = (
            (thresholds + totals) / 2 if coding == "binary" else 2 * thresholds - totals
        )
    whole = weights.dtype.kind == "i" and (np.abs(levels) < 2**53).all() and not (levels % 1).any()
    return levels.astype(np.int64) if whole else levels


def _candidate_thresholds(network: "Network", coding: Coding) -> Iterator[Numbers]:
    """The plain sums, and then sums that are counted in each row's unit where it has one."""
    yield (plain := thresholds_for(coding, network.weights, network.thresholds))
    from scipy.sparse import csr_array

    given = rows_of(network.weights, network.thresholds)
    whole = whole_rows(given, network.names)
    real, counts = (
        csr_array((values, given.sources, given.indptr), network.weights.shape)
        for values in (given.weights, whole.weights)
    )
    largest, most = (abs(rows).max(axis=1).toarray().ravel() for rows in (real, counts))
    counted = thresholds_for(coding, counts, whole.thresholds) / np.maximum(most, 1) * largest
    has_unit = (most < _MOST_MULTIPLES) & (np.abs(counted - plain) <= 8 * rounding_of(network))
    if ((levels := np.where(has_unit, counted, plain)) != plain).any():
        yield levels


def _same_signs(first: IntegerForm, second: IntegerForm) -> bool:
    """Whether two forms with unbroken ties surely give every field the same sign in every state."""
    same_lengths = np.array_equal(first.indptr, second.indptr)
    if not (same_lengths and np.array_equal(first.sources, second.sources)):
        return False
    differs = first.bias != second.bias
    if (unequal := first.weights != second.weights).any():
        differs[first.targets[unequal]] = True
    nodes = np.flatnonzero(differs)
    cases = np.exp2(np.diff(first.indptr)[nodes].clip(max=64)).sum()
    return not cases or (cases <= _MOST_CASES and _signs_agree(first.rows, second.rows, nodes))


@kernel
def _signs_agree(first: Rows, second: Rows, nodes: Numbers) -> bool:
    """Visit all states of each node's inputs in the order of a Gray code."""
    indptr, _, ours, our_bias = first
    _, _, theirs, their_bias = second
    for node in nodes:
        start, end = indptr[node], indptr[node + 1]
        one, other = our_bias[node], their_bias[node]
        for k in range(start, end):
            one, other = one - ours[k], other - theirs[k]
        for case in range(1 << end - start):
            if case:
                k = 0
                while not case >> k & 1:
                    k += 1
                change = -2 if case >> k + 1 & 1 else 2
                one, other = one + change * ours[start + k], other + change * theirs[start + k]
            if (one > 0) != (other > 0) or (one < 0) != (other < 0):
                return False
    return True


def _same_fields(first: "Network", second: "Network") -> bool:
    """Whether the rounding of the thresholds is negligible beside every weight of their rows."""
    weights = first.weights
    sizes = np.abs(weights if isinstance(weights, np.ndarray) else weights.data)
    if sizes.max(initial=0) / _WIDE <= sizes[sizes > 0].min(initial=2**62):
        return True
    spin, binary = (first, second) if first.coding == "spin" else (second, first)
    indptr, _, values, _ = rows_of(weights, first.thresholds)
    for node, row in enumerate(np.split(values.astype(np.float64), indptr[1:-1])):
        least = np.abs(row[row != 0]).min(initial=np.inf)
        if np.abs(row).max(initial=0) / _WIDE > least:
            error = math.fsum([*row, spin.thresholds[node], -2.0 * binary.thresholds[node]])
            if abs(error) > _NEGLIGIBLE * least:
                return False
    return True


def _integer_rows(
    coding: Coding, unbroken: IntegerForm, *, dense: bool
) -> tuple[WeightsLike, Numbers]:
    """Integer weights and thresholds in `coding`, for a form whose ties were left unbroken."""
    from scipy.sparse import csr_array

    rows = unbroken.weights, unbroken.sources, unbroken.indptr
    weights, levels = csr_array(rows, shape=(unbroken.size, unbroken.size)), -unbroken.bias
    if coding == "binary":
        weights, levels = 2 * weights, levels + weights.sum(axis=1)
    return (weights.toarray() if dense else weights), levels
