"""The same dynamics in the other coding. With s = 2u - 1, W s > t means W u > (t + W 1) / 2."""

import numpy as np

from threshnet.network.integer_form import IntegerForm
from threshnet.network.states import Coding
from threshnet.network.weights import Numbers, Weights, WeightsLike


def thresholds_for(coding: Coding, weights: Weights, thresholds: Numbers) -> Numbers:
    """The thresholds that the same weights need in `coding`, to within rounding."""
    with np.errstate(over="ignore", invalid="ignore"):
        totals = weights.astype(np.float64).sum(axis=1)
        levels: Numbers = (
            (thresholds + totals) / 2 if coding == "binary" else 2 * thresholds - totals
        )
    whole = weights.dtype.kind == "i" and (np.abs(levels) < 2**53).all() and not (levels % 1).any()
    return levels.astype(np.int64) if whole else levels


def exact_rows_for(
    coding: Coding, unbroken: IntegerForm, *, dense: bool
) -> tuple[WeightsLike, Numbers]:
    """Integer weights and thresholds in `coding`, for a form whose ties were left unbroken."""
    from scipy.sparse import csr_array

    rows = unbroken.weights, unbroken.sources, unbroken.indptr
    weights, levels = csr_array(rows, shape=(unbroken.size, unbroken.size)), -unbroken.bias
    if coding == "binary":
        weights, levels = 2 * weights, levels + weights.sum(axis=1)
    return (weights.toarray() if dense else weights), levels
