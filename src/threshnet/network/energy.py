"""Fields, frustration and energy, which depend on the weights as given and not on the integer form.

Frustrations and energies are found a batch at a time, so millions of states need little memory.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from threshnet.network.states import OFF
from threshnet.network.stepping import Bytes, Rows, Spins, field_of
from threshnet.network.weights import rows_of
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.jit import kernel

if TYPE_CHECKING:
    from threshnet.network.model import Network

_ULPS = 4096  # a projection or an average is symmetric only to within its rounding


def fields(network: "Network", bits: Bits, rounding: Floats) -> Floats:
    """`W x - thresholds` for each row x of `bits`, with the sign that the dynamics give it."""
    values = _product(network.weights, _columns(bits, OFF[network.coding]))
    margins, close = 8 * network.size * rounding, np.empty(network.size, np.bool_)
    _subtract(network.thresholds.astype(np.float64), margins, values, close)
    # In floating point 0.1 + 0.2 - 0.3 is not 0, so the integer form decides the close cases.
    if close.any():
        form = (network.replace(held=None) if network.held else network).unbroken_form
        _take_exact_signs(form.rows, bits.view(np.uint8), close.nonzero()[0], margins, values)
    return values.T


def rounding_of(network: "Network") -> Floats:
    """For each node, how far its field moves if all its numbers change in their last digit."""
    weights: Any = network.weights
    precision = max(_precision(weights), _precision(network.thresholds), 2.0**-52)
    errors: Floats = abs(weights * np.float64(precision)).sum(axis=1)
    return errors + np.abs(network.thresholds * np.float64(precision))


@kernel(_nrt=False)
def _subtract(thresholds: Floats, margins: Floats, values: Floats, close: Bits) -> None:
    """Take each node's threshold from its row, and note whether a result is within its margin."""
    for node in range(len(values)):
        row, threshold, margin, count = values[node], thresholds[node], margins[node], 0
        for number in range(len(row)):
            row[number] -= threshold
            count += abs(row[number]) <= margin
        close[node] = count > 0


@kernel(_nrt=False)
def _take_exact_signs(
    rows: Rows, states: Bytes, nodes: Integers, margins: Floats, values: Floats
) -> None:
    for node in nodes:
        for number in range(len(states)):
            if abs(values[node, number]) <= margins[node]:
                side = np.sign(field_of(rows, node, states[number]))
                values[node, number] = side * abs(values[node, number])


def frustrations(network: "Network", batches: Iterable[Bits]) -> Floats:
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


def energies(network: "Network", batches: Iterable[Bits]) -> Floats:
    """`-x W x / 2 + thresholds x` for each state x, in the network's coding."""
    network.require_scale("Energy")
    halves = network.weights * np.float64(-0.5)
    return _quadratic_form(batches, halves, network.thresholds, OFF[network.coding])


def has_energy(network: "Network") -> bool:
    """Whether no update of one node can raise the energy.

    That holds if the weights are symmetric and no self-loop is negative.
    """
    if not (network.has_weights and network.has_scale):
        return False
    weights: Any = network.weights
    tolerance = min(_ULPS * _precision(weights), 1e-6) * abs(weights).max()
    symmetric = abs(weights - weights.T).max() <= tolerance
    return bool(symmetric and weights.diagonal().min() >= -tolerance)


def _precision(numbers: Any) -> float:
    return float(np.finfo(numbers.dtype).eps) if numbers.dtype.kind == "f" else 0.0


def _quadratic_form(batches: Iterable[Bits], matrix: Any, vector: NDArray[Any], off: int) -> Floats:
    """`x matrix x + vector x` for each state x, in which a node that is off counts as `off`."""
    values = [np.empty(0)]
    for batch in batches:
        states = _columns(batch, off)
        factors = _product(matrix, states)
        if vector.any():
            factors += vector[:, None]
        values.append(np.einsum("ij,ij->j", factors, states))
    return np.concatenate(values)


def _columns(bits: Bits, off: int) -> Spins:
    """The states as columns of small numbers."""
    states: Spins = bits.T.astype(np.int8, order="C")
    return states + states - 1 if off else states


def _product(matrix: Any, states: Spins) -> Floats:
    """`matrix @ states` in float64. SciPy would first convert the states, which takes longer."""
    if isinstance(matrix, np.ndarray):
        return matrix.astype(np.float64, copy=False) @ states.astype(np.float64)
    indptr, sources, weights, _ = rows_of(matrix, np.empty(0))
    _multiply(
        indptr, sources, weights.astype(np.float64), states, product := np.empty(states.shape)
    )
    return product


@kernel(_nrt=False)
def _multiply(
    indptr: Integers, sources: NDArray[np.int32], weights: Floats, states: Spins, product: Floats
) -> None:
    for node in range(len(product)):
        row = product[node]
        for number in range(len(row)):
            row[number] = 0
        for k in range(indptr[node], indptr[node + 1]):
            weight, values = weights[k], states[sources[k]]
            for number in range(len(row)):
                row[number] += weight * values[number]
