"""A network's weights at their given scale, for dynamics at a temperature.

The integer form cannot serve for those: it scales each row on its own, and folds the tie rule in.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from threshnet.network.states import OFF, Coding
from threshnet.network.weights import Numbers, Weights, rows_of
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.jit import kernel

_ULPS = 16  # for each entry of a row; more than `whole_rows` puts down to rounding


@dataclass(frozen=True, eq=False)
class RealForm:
    """Rows of floats over spins s = -1 or +1: node i has the field `row_i . s + bias[i]`.

    The field is the node's input minus its threshold, in the network's own coding. No tie rule
    is folded in. A held node has an empty row and an infinite bias, and no row reads it.

    Attributes
    ----------
    indptr, sources, weights
        The rows, compressed: row i has `weights[indptr[i]:indptr[i + 1]]`, on the nodes in the
        same slice of `sources`.
    bias
        One number for each node.
    rounding
        For each node, the most by which its field may be off because the given numbers are
        floats. Only a field that is this close to 0 can be an exact tie.
    """

    indptr: Integers
    sources: NDArray[np.int32]
    weights: Floats
    bias: Floats
    rounding: Floats

    @property
    def rows(self) -> tuple[Integers, NDArray[np.int32], Floats, Floats]:
        """`indptr`, `sources`, `weights` and `bias`, as kernels take them."""
        return self.indptr, self.sources, self.weights, self.bias


def real_form(
    weights: Weights, thresholds: Numbers, coding: Coding, held: Mapping[int, bool]
) -> RealForm:
    """Rewrite the given weights over spins, and fold the held nodes into the bias."""
    size, given = len(thresholds), rows_of(weights, thresholds)
    held_spins = np.zeros(size)
    held_spins[list(held)] = [1 if on else -1 for on in held.values()]
    sources, values = given.sources.copy(), given.weights.astype(np.float64)
    indptr, scales = np.zeros(size + 1, np.int64), np.zeros(size)
    bias = -thresholds.astype(np.float64)
    _fold(given.indptr, OFF[coding], held_spins, indptr, sources, values, bias, scales)
    epsilon = np.finfo(f"f{min(given.weights.itemsize, thresholds.itemsize)}").eps
    used = slice(indptr[-1])
    return RealForm(indptr, sources[used], values[used], bias, _ULPS * float(epsilon) * scales)


@kernel(_nrt=False, interpretable=True)
def _fold(
    given_indptr: Integers,
    off: int,
    held_spins: Floats,
    indptr: Integers,
    sources: NDArray[np.int32],
    weights: Floats,
    bias: Floats,
    scales: Floats,
) -> None:
    """Rewrite the rows in place. A row's scale is its length times its largest entry."""
    middle, slope = (1 + off) / 2, (1 - off) / 2  # a node's value is `middle + slope * spin`
    end = np.uint64(0)
    for i in range(len(bias)):
        if held_spins[i]:
            bias[i] = held_spins[i] * np.inf
        else:
            constant, largest = 0.0, abs(bias[i])
            for k in range(np.uint64(given_indptr[i]), np.uint64(given_indptr[i + 1])):
                source, weight = np.uint32(sources[k]), weights[k]
                constant += weight * (middle + slope * held_spins[source])
                largest = max(largest, abs(weight))
                sources[end], weights[end] = source, slope * weight
                end += np.uint64((weight != 0) & (held_spins[source] == 0))
            bias[i] += constant
            scales[i] = largest * (given_indptr[i + 1] - given_indptr[i] + 1)
        indptr[i + 1] = end
