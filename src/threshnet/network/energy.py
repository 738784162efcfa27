"""Frustration and energy, which depend on the weights as given and not on the integer form.

The functions take the states a batch at a time, so that millions of states need little memory.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.network.model import Network
from threshnet.network.states import OFF
from threshnet.runtime.arrays import Bits, Floats

_ULPS = 4096  # a projection or an average is symmetric only to within its rounding


def frustrations(network: Network, batches: Iterable[Bits]) -> Floats:
    """The share of the edges that each state goes against.

    An activation is frustrated if its two ends differ, and an inhibition if they agree.
    """
    network.require_weights("Frustration")
    weights: Any = network.weights
    signs = (weights > 0).astype(np.float64) - (weights < 0).astype(np.float64)
    edges = abs(signs).sum()
    agreement = _quadratic_form(batches, signs, np.zeros(network.size), off=-1)
    shares: Floats = (edges - agreement) / max(2 * edges, 1)
    return shares


def energies(network: Network, batches: Iterable[Bits]) -> Floats:
    """`-x W x / 2 + thresholds x` for each state x, in the network's coding."""
    network.require_weights("Energy")
    halves = network.weights * np.float64(-0.5)
    return _quadratic_form(batches, halves, network.thresholds, OFF[network.coding])


def has_energy(network: Network) -> bool:
    """Whether no update of one node can raise the energy.

    That holds if the weights are symmetric and no self-loop is negative.
    """
    if not network.has_weights:
        return False
    weights: Any = network.weights
    precision = np.finfo(weights.dtype).eps if weights.dtype.kind == "f" else 0
    tolerance = min(_ULPS * precision, 1e-6) * abs(weights).max()
    symmetric = abs(weights - weights.T).max() <= tolerance
    return bool(symmetric and weights.diagonal().min() >= -tolerance)


def _quadratic_form(batches: Iterable[Bits], matrix: Any, vector: NDArray[Any], off: int) -> Floats:
    """`x matrix x + vector x` for each state x, in which a node that is off counts as `off`."""
    values = [np.empty(0)]
    for batch in batches:
        states = batch.T.copy() * (1.0 - off) + off
        values.append(np.einsum("ij,ij->j", matrix @ states, states) + vector @ states)
    return np.concatenate(values)
