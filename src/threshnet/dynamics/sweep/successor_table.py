"""The landscape of a small network from a table of all successors, in NumPy alone.

The sweep is about twenty times faster, but a new installation must first compile it. A state's
number has the first free node in its highest bit, so numbers sort as the states' text does.
"""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.cycles import Cycles
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.bits import from_numbers, pack
from threshnet.runtime.clock import Deadline

MAX_TABULATED_NODES = 22

_COLUMN_BITS = 12  # states form a matrix, so that most partial sums are a row or a column
_ROWS_AT_ONCE = 64


def tabulated_basins(
    form: IntegerForm, free: Integers, deadline: Deadline
) -> tuple[Cycles, Integers, Integers]:
    """Return the cycles, their basins and the transients, as a `Landscape` holds them."""
    table = _successors(form, free, deadline)
    # Most states have no predecessor, so the work goes on with the others and their counts.
    counts = np.bincount(table, minlength=len(table))
    reached, successor = _restricted(table, counts > 0)
    counts = counts[reached]

    on_cycle = _on_cycles(successor, deadline)
    entries, depths = _first_arrivals(successor, on_cycle, deadline)
    core, onward = _restricted(successor, on_cycle)
    is_least = _least_of_cycles(onward, deadline)
    leasts, steps_left = _first_arrivals(onward, is_least, deadline)
    cycle_of = (is_least.cumsum() - 1)[leasts]

    # Floats count exactly up to 2^53.
    basins = np.bincount(cycle_of[(on_cycle.cumsum() - 1)[entries]], counts).astype(np.int64)
    transients = np.bincount(depths + 1, counts).astype(np.int64)
    # Every state was counted one step deeper than its successor, which is wrong for the core.
    transients[0], transients[1] = len(core), transients[1] - len(core)

    periods = np.bincount(cycle_of)
    starts = np.concatenate(([0], periods.cumsum()))
    numbers = np.empty(len(core), np.int64)
    numbers[starts[cycle_of] + -steps_left % periods[cycle_of]] = reached[core]
    states = np.tile(form.bias[: form.node_count] > 0, (len(core), 1))  # for the held nodes
    states[:, free[::-1]] = from_numbers(numbers, len(free))
    order = np.argsort(-basins, kind="stable")
    cycles = Cycles(form.node_count, pack(states), starts).take(order)
    return cycles, basins[order], np.trim_zeros(transients, "b")


def _successors(form: IntegerForm, free: Integers, deadline: Deadline) -> NDArray[np.int32]:
    nodes, column_bits = free[::-1].tolist(), min(len(free), _COLUMN_BITS)
    table = np.empty((1 << len(nodes) - column_bits, 1 << column_bits), np.int32)
    order, ends = form.schedule
    for start in range(0, len(table), _ROWS_AT_ONCE):
        part = table[start : start + _ROWS_AT_ONCE]
        low, high = np.arange(part.shape[1])[None], np.arange(start, start + len(part))[:, None]
        bits = [low >> bit & 1 == 1 for bit in range(column_bits)]
        bits += [high >> bit & 1 == 1 for bit in range(len(nodes) - column_bits)]
        values = dict(zip(nodes, bits, strict=True))
        for block in np.split(order, ends[:-1]):
            deadline.check()
            values |= {row: _turns_on(form, row, values) for row in block.tolist()}
        terms = ((1 << bit, values[node]) for bit, node in enumerate(nodes))
        part[:] = sum(_sums_by_shape(terms, np.dtype(np.int32)))
    return table.ravel()


def _turns_on(form: IntegerForm, row: int, values: dict[int, Bits]) -> Bits:
    sources, weights = (array.tolist() for array in form.row(row))
    level = sum(weights) - int(form.bias[row]) >> 1
    dtype = np.min_scalar_type(-1 - abs(level) - sum(map(abs, weights)))  # narrow ones are faster
    *smaller, largest = _sums_by_shape(zip(weights, map(values.get, sources), strict=True), dtype)
    on: Bits = largest > level - sum(smaller)
    return on


def _sums_by_shape(terms: Iterable[tuple[int, Any]], dtype: np.dtype[Any]) -> list[NDArray[Any]]:
    """Add up `weight * on` for each shape of `on` apart. The smallest sums come first."""
    sums = {(1, 1): np.zeros((1, 1), dtype)}
    for weight, on in terms:
        term = on.view(np.int8) * dtype.type(weight)
        term += sums.get(on.shape, 0)
        sums[on.shape] = term
    return sorted(sums.values(), key=np.size)


def _restricted(successor: NDArray[Any], kept: Bits) -> tuple[Integers, NDArray[np.int32]]:
    """The kept states, which no step leaves, and their successors by position among them."""
    (states,) = kept.nonzero()
    positions = np.empty(len(kept), np.int32)
    positions[states] = np.arange(len(states))
    return states, positions[successor[states]]


def _on_cycles(jump: NDArray[Any], deadline: Deadline) -> Bits:
    """Double the length of a jump until no fewer states are landed on."""
    count = len(jump)
    while True:
        deadline.check()
        landed = np.zeros(len(jump), np.bool_)
        landed[jump] = True
        if count == (count := int(np.count_nonzero(landed))):
            return landed
        jump = jump[jump]


def _least_of_cycles(jump: NDArray[Any], deadline: Deadline) -> Bits:
    """Which states of a permutation are the least of their cycles."""
    least = own = np.arange(len(jump), dtype=jump.dtype)
    while ((ahead := least[jump]) < least).any():
        deadline.check()
        least, jump = np.minimum(least, ahead), jump[jump]
    is_least: Bits = least == own
    return is_least


def _first_arrivals(
    successor: NDArray[Any], targets: Bits, deadline: Deadline
) -> tuple[NDArray[Any], NDArray[Any]]:
    """For each state, the first of the targets that its run meets, and after how many steps."""
    jump = np.where(targets, np.arange(len(targets), dtype=successor.dtype), successor)
    steps = (~targets).astype(successor.dtype)
    while (further := steps[jump]).any():
        deadline.check()
        steps, jump = steps + further, jump[jump]
    return jump, steps
