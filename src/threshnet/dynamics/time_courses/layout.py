"""The weights as short integers, listed by source, from which a run keeps its fields up to date.

A run keeps a *sum* for each node: that of its rounded weights from the other nodes that are on.
Sums of integers never drift, and the rounding error has a known bound. The few updates that it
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

SUM_ROUNDING = 2.0**-50  # for each term of a sum of floats, relative to their absolute sum


class Layout(NamedTuple):
    """Rounded weights.

    Attributes
    ----------
    bounds
        A row (off, on, slope, width) for each node. If the node is on, its *stability* is its
        field, which is at least `on + slope * sum`. Otherwise the stability is minus the field,
        and at least `off - slope * sum`. It exceeds that bound by no more than `width`.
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
    largest, spans = levels, level_spans = _measured(real or exact, counts)
    if real:  # if a row is made of small multiples of one unit, its integer form has such multiples
        levels, level_spans = _measured(exact, np.diff(exact.indptr))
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
    weights, by_row = empty_table(starts[-1], weight_type), np.zeros((3, size))
    _round(indptr, sources, given, counts, units, starts.copy(), weights, targets, by_row)

    totals, errors, loops = by_row
    offsets = bias[:size] - units * totals
    sizes = spans + np.abs(loops) + np.abs(np.where(np.isinf(offsets), 0, offsets))  # inf is held
    errors += SUM_ROUNDING * (counts + 1) * sizes
    errors += real.rounding if real else np.where(plain, 0, np.inf)
    slack = loops - errors  # a self-loop adds its weight to the stability, whatever the state
    bounds = np.stack((slack - offsets, slack + offsets, 2 * units, 2 * errors), axis=1)
    return Layout(bounds, starts, weights, targets, sum_type)


def _measured(form: IntegerForm | RealForm, counts: Integers) -> tuple[Floats, Floats]:
    """The largest size of a weight in each row and the sum of the sizes, without self-loops."""
    largest, spans = np.zeros((2, len(counts)))
    _measure(form.indptr, form.sources, form.weights, counts, largest, spans)
    return largest, spans


@kernel(_nrt=False, fastmath={"reassoc", "nnan", "nsz"})
def _measure(
    indptr: Integers,
    sources: NDArray[np.int32],
    weights: NDArray[Any],
    counts: Integers,
    largest: Floats,
    spans: Floats,
) -> None:
    for i in range(len(counts)):
        most = span = weights.dtype.type(0)
        for k in range(np.uint64(indptr[i]), np.uint64(indptr[i] + counts[i])):
            size = abs(weights[k]) * (sources[k] != i)
            most, span = max(most, size), span + size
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
    by_row: Floats,
) -> None:
    """Write each weight as a multiple of its row's unit, and a self-loop as 0.

    `by_row` gets the sum of each row's multiples, the sum of their errors, and its self-loop.
    """
    for i in range(len(counts)):
        unit, inverse, total, error = units[i], 1 / units[i], 0.0, 0.0
        for k in range(np.uint64(indptr[i]), np.uint64(indptr[i] + counts[i])):
            source, weight = np.uint32(sources[k]), float(given[k])
            if source == i:
                by_row[2, i], weight = weight, 0.0
            multiple = np.rint(weight * inverse)
            total, error = total + multiple, error + abs(weight - multiple * unit)
            if targets is None:
                weights[np.uint64(places[source] + i)] = multiple
            else:
                place = np.uint64(places[source])
                weights[place], targets[place] = multiple, i
                places[source] += 1
        by_row[0, i], by_row[1, i] = total, error
