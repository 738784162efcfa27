"""Frustration and energy. They are about the weights as given, not about the integer form."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.cycles import Cycles
from threshnet.network import Network
from threshnet.network.states import OFF
from threshnet.runtime.arrays import Floats

_NEURONS_A_BATCH = 1 << 20
_ULPS = 4096  # a projection or an average is symmetric only to within its rounding


def frustrations(network: Network, cycles: Cycles) -> Floats:
    """The share of edges that each fixed point goes against; NaN for a cycle.

    An activation is frustrated if its two ends differ, and an inhibition if they agree.
    """
    weights: Any = network.weights
    signs = (weights > 0).astype(np.float64) - (weights < 0).astype(np.float64)
    edges = abs(signs).sum()
    agreement = _at_fixed_points(cycles, signs, np.zeros(network.size), off=-1)
    shares: Floats = (edges - agreement) / max(2 * edges, 1)
    return shares


def energies(network: Network, cycles: Cycles) -> Floats | None:
    """`-x W x / 2 + thresholds x` at each fixed point; NaN for a cycle.

    None unless the weights are symmetric and none on the diagonal is negative: only then does no
    update of one neuron raise it.
    """
    weights: Any = network.weights
    precision = np.finfo(weights.dtype).eps if weights.dtype.kind == "f" else 0
    tolerance = min(_ULPS * precision, 1e-6) * abs(weights).max()
    if abs(weights - weights.T).max() > tolerance or weights.diagonal().min() < -tolerance:
        return None
    return _at_fixed_points(
        cycles, weights * np.float64(-0.5), network.thresholds, OFF[network.coding]
    )


def _at_fixed_points(cycles: Cycles, matrix: Any, vector: NDArray[Any], off: int) -> Floats:
    """`x matrix x + vector x`, where a neuron that is off counts as `off`."""
    values, fixed = np.full(len(cycles), np.nan), np.flatnonzero(cycles.periods == 1)
    batch = max(64, _NEURONS_A_BATCH // cycles.size)
    for first in range(0, len(fixed), batch):
        chosen = fixed[first : first + batch]
        states = cycles.bits_at(cycles.starts[chosen]).T.copy() * (1.0 - off) + off
        values[chosen] = np.einsum("ij,ij->j", matrix @ states, states) + vector @ states
    return values
