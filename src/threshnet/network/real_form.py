"""A network's weights at their given scale, for dynamics at a temperature.

The integer form cannot serve for those: it scales each row on its own, and folds the tie rule in.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from threshnet.network.states import OFF, Coding
from threshnet.network.weights import Numbers, Weights, entries_of
from threshnet.runtime.arrays import Floats, Integers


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
    """

    indptr: Integers
    sources: NDArray[np.int32]
    weights: Floats
    bias: Floats


def real_form(
    weights: Weights, thresholds: Numbers, coding: Coding, held: Mapping[int, bool]
) -> RealForm:
    """Rewrite the given weights over spins, and fold the held nodes into the bias."""
    size = len(thresholds)
    held_spins = np.zeros(size)
    held_spins[list(held)] = [1 if on else -1 for on in held.values()]
    # In either coding, a node's value is `middle + slope * spin`.
    middle, slope = (1 + OFF[coding]) / 2, (1 - OFF[coding]) / 2
    targets, sources, given = entries_of(weights)
    values = given.astype(np.float64)
    constant = np.bincount(targets, values * (middle + slope * held_spins[sources]), size)
    bias = np.where(held_spins, np.copysign(np.inf, held_spins), constant - thresholds)
    kept = (held_spins[targets] == 0) & (held_spins[sources] == 0)
    indptr = targets[kept].searchsorted(np.arange(size + 1))
    return RealForm(indptr, sources[kept].astype(np.int32), slope * values[kept], bias)
