"""The weights as short integers, listed by source, from which a run keeps its fields up to date.

A run keeps a *sum* for each node: that of its rounded weights from the nodes that are on. Sums of
integers never drift, and the rounding error has a known bound. The few updates that the bound
leaves open are decided from the network's own rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.simulation.words import LANES
from threshnet.network.integer_form import IntegerForm
from threshnet.network.real_form import RealForm
from threshnet.runtime.allocation import empty_table
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.bits import word_count
from threshnet.runtime.jit import kernel
from threshnet.runtime.memory import require_memory

_SUM_ROUNDING = 2.0**-50  # for each term of a sum of floats, relative to their absolute sum


class Layout(NamedTuple):
    """Rounded weights.

    Attributes
    ----------
    bounds
        `bounds[i, on]` is (a, b) such that a * sum + b is at most node i's *stability*, which is
        its field if it is on, and minus its field if it is off.
    starts, weights
        The weights from node j begin at `weights[starts[j]]`.
    targets
        The node that each weight acts on, or None if every source has a weight for every node.
    sum_type
        An integer type that holds every sum.
    """

    bounds: Floats
    starts: Integers
    weights: NDArray[Any]
    targets: NDArray[np.uint32] | None
    sum_type: type[np.integer[Any]]

    @property
    def flip_cost(self) -> float:
        """Roughly the nanoseconds that it takes to flip every node."""
        return self.weights.nbytes / 40 if self.targets is None else 3.0 * len(self.weights)


def lay_out(exact: IntegerForm, real: RealForm | None) -> Layout:
    """Round the rows of the real form or, without noise, those of the integer form."""
    size = exact.node_count
    indptr, sources, given, bias = (real or exact).rows
    # A node with gates gets no weights and no bounds, so its updates are always left open.
    plain = np.diff(exact.gate_starts) == 0
    counts = np.diff(indptr[: size + 1]) * plain
    largest, spans = _measured(indptr, given, counts)
    # Where a row is made of small multiples of one unit, its integer form has those multiples.
    levels, level_spans = (
        _measured(exact.indptr, exact.weights, np.diff(exact.indptr)) if real else (largest, spans)
    )
    dense = word_count(size) <= 2 + counts.mean() / 4
    narrow = dense and levels.max() < 2**7 and (level_spans + counts).max() < 2**15
    weight_type, sum_type = (np.int8, np.int16) if narrow else (np.int16, np.int32)
    units = np.maximum(
        largest / np.where(levels, levels, np.inf).clip(max=np.iinfo(weight_type).max),
        spans / (np.iinfo(sum_type).max - counts),
    ).clip(np.finfo(float).tiny)

    if dense:
        stride = LANES * (word_count(size) | 1)  # at a power of two, a column fills one cache set
        require_memory(size * stride * weight_type().itemsize, "Laying out the weights")
        starts, targets = stride * np.arange(size + 1), None
    else:
        read = sources[: indptr[size]][np.repeat(plain, np.diff(indptr[: size + 1]))]
        starts = np.concatenate(([0], np.cumsum(np.bincount(read, minlength=size))))
        targets = np.empty(len(read), np.uint32)
    weights, totals, errors = empty_table(starts[-1], weight_type), np.zeros(size), np.zeros(size)
    _round(indptr, sources, given, counts, units, starts.copy(), weights, targets, totals, errors)

    offsets = bias[:size] - units * totals
    sizes = spans + np.where(np.isinf(offsets), 0, np.abs(offsets))  # held nodes have no error
    errors += _SUM_ROUNDING * (counts + 1) * sizes
    errors += real.rounding if real else np.where(plain, 0, np.inf)
    bounds = np.stack((-2 * units, -offsets - errors, 2 * units, offsets - errors), axis=1)
    return Layout(bounds.reshape(size, 2, 2), starts, weights, targets, sum_type)


def _measured(indptr: Integers, weights: NDArray[Any], counts: Integers) -> tuple[Floats, Floats]:
    """The largest size of a weight in each row, and the sum of the sizes."""
    largest, spans = np.zeros((2, len(counts)))
    _measure(indptr, weights, counts, largest, spans)
    return largest, spans


@kernel(_nrt=False)
def _measure(
    indptr: Integers, weights: NDArray[Any], counts: Integers, largest: Floats, spans: Floats
) -> None:
    for i in range(len(counts)):
        most = span = weights.dtype.type(0)
        for k in range(np.uint64(indptr[i]), np.uint64(indptr[i] + counts[i])):
            most, span = max(most, abs(weights[k])), span + abs(weights[k])
        largest[i], spans[i] = most, span


@kernel(_nrt=False)
def _round(
    indptr: Integers,
    sources: NDArray[np.int32],
    given: NDArray[Any],
    counts: Integers,
    units: Floats,
    places: Integers,
    weights: NDArray[Any],
    targets: NDArray[np.uint32] | None,
    totals: Floats,
    errors: Floats,
) -> None:
    """Write each weight as a multiple of its row's unit. Add up the multiples and their errors."""
    for i in range(len(counts)):
        unit, inverse, total, error = units[i], 1 / units[i], 0.0, 0.0
        for k in range(np.uint64(indptr[i]), np.uint64(indptr[i] + counts[i])):
            source, multiple = np.uint32(sources[k]), np.rint(given[k] * inverse)
            total, error = total + multiple, error + abs(given[k] - multiple * unit)
            if targets is None:
                weights[np.uint64(places[source] + i)] = multiple
            else:
                place = np.uint64(places[source])
                weights[place], targets[place] = multiple, i
                places[source] += 1
        totals[i], errors[i] = total, error
