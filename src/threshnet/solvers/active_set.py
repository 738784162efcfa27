"""The shortest vector that satisfies linear inequalities, in floating point.

This is the dual active-set method of Goldfarb and Idnani (1983), for the identity Hessian. Unlike
SciPy's solvers, it works in short slices, so a deadline or Ctrl-C can stop it. Its answer is only a
guess, which `separation` confirms in integers.
"""

import math
from typing import NamedTuple

import numpy as np

from threshnet.runtime.arrays import Floats, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.runtime.jit import kernel
from threshnet.runtime.memory import require_memory

_RUNNING, _FEASIBLE, _INFEASIBLE = 0, 1, 2
_WORK_PER_CALL = 10**8  # multiplications: some tens of milliseconds
_STEPS_PER_DIMENSION = 50  # reached only if rounding errors make the method cycle
_ROWS_PER_DIMENSION = 24
_VIOLATED = 1e-9
_DEPENDENT = 1e-20


class Guess(NamedTuple):
    """A solution, or None if there seems to be none, and the active or conflicting rows."""

    weights: Floats | None
    support: Integers


def shortest_solution(rows: Spins, bounds: Floats, deadline: Deadline) -> Guess:
    """Minimise the length of w subject to `rows @ w >= bounds`."""
    count, width = rows.shape
    capacity = min(count, width) + 1
    require_memory(8 * capacity * (capacity + width), f"Solving for {width} weights at once")
    weights, multipliers, active = np.zeros(width), np.zeros(capacity), np.zeros(capacity, np.int64)
    basis, triangle = np.empty((capacity, width)), np.empty((capacity, capacity))
    steps = 1 + min(
        _WORK_PER_CALL // (1 + (count + 4 * capacity) * width), _STEPS_PER_DIMENSION * capacity
    )
    size = 0
    for _ in range(1 + _STEPS_PER_DIMENSION * capacity // steps):
        deadline.check()
        status, size = _advance(
            rows, bounds, weights, multipliers, active, basis, triangle, size, steps
        )
        if status == _FEASIBLE:
            return Guess(weights, active[:size])
        if status == _INFEASIBLE:
            return Guess(None, active[: size + 1][multipliers[: size + 1] > _VIOLATED])
    return Guess(None, active[:size])


@kernel
def _advance(
    rows: Spins,
    bounds: Floats,
    weights: Floats,
    multipliers: Floats,
    active: Integers,
    basis: Floats,
    triangle: Floats,
    size: int,
    steps: int,
) -> tuple[int, int]:
    """Add a strongly violated row to the active set, up to `steps` times.

    The first `size` entries of `active` are the rows that hold with equality, and `multipliers` are
    their Lagrange multipliers. The active rows equal `triangle @ basis`, where `basis` is
    orthonormal. If the rows conflict, `multipliers` is left holding the combination that shows it.
    """
    rates, entering = np.empty(len(multipliers)), len(rows) - 1
    for _ in range(steps):
        entering, shortfall = _most_violated(rows, bounds, weights, entering)
        if entering < 0:
            return _FEASIBLE, size
        multiplier = 0.0
        while True:
            length = _split_off(rows[entering], basis, triangle, size, rates)
            full = shortfall / length if length > _DEPENDENT and size < len(weights) else math.inf
            step, leaving = full, -1
            for k in range(size):
                if rates[k] > _VIOLATED and multipliers[k] < step * rates[k]:
                    step, leaving = multipliers[k] / rates[k], k
            active[size] = entering
            if step == math.inf:
                for k in range(size):
                    multipliers[k] = -rates[k]
                multipliers[size] = 1.0
                return _INFEASIBLE, size
            if full < math.inf:
                _add_multiple(weights, step * math.sqrt(length), basis[size])
                shortfall -= step * length
            for k in range(size):
                multipliers[k] -= step * rates[k]
            multiplier += step
            if leaving < 0:
                break
            _drop(leaving, multipliers, active, basis, triangle, size)
            size -= 1
        multipliers[size] = multiplier
        size += 1
    return _RUNNING, size


@kernel(fastmath={"reassoc", "contract"})
def _most_violated(rows: Spins, bounds: Floats, weights: Floats, i: int) -> tuple[int, float]:
    """The most violated of a sample of rows after row i, or -1 if every row holds."""
    count, sample = len(rows), _ROWS_PER_DIMENSION * (len(weights) + 8)
    stride = 1 if count <= sample else int(0.618 * count)  # spreads a sample over sorted rows
    while math.gcd(stride, count) > 1:
        stride += 1
    worst, shortfall = -1, _VIOLATED
    for seen in range(count):
        if seen >= sample and worst >= 0:
            break
        i = i + stride if i + stride < count else i + stride - count
        missing = bounds[i]
        for j in range(len(weights)):
            missing -= rows[i, j] * weights[j]
        if missing > shortfall:
            worst, shortfall = i, missing
    return worst, shortfall


@kernel(fastmath={"reassoc", "contract"})
def _split_off(row: Spins, basis: Floats, triangle: Floats, size: int, rates: Floats) -> float:
    """Write `row` as `rates` times the active rows plus an orthogonal remainder.

    Returns the remainder's squared length. Its direction is left in `basis[size]`, and the row's
    coordinates in `triangle[size]`.
    """
    rest, coordinates = basis[size], triangle[size]
    for j in range(len(rest)):
        rest[j] = row[j]
    coordinates[:] = 0.0
    for _ in range(2):  # the second pass of Gram-Schmidt removes the errors of the first
        for k in range(size):
            overlap = 0.0
            for j in range(len(rest)):
                overlap += basis[k, j] * rest[j]
            _add_multiple(rest, -overlap, basis[k])
            coordinates[k] += overlap
    length = 0.0
    for j in range(len(rest)):
        length += rest[j] * rest[j]
    coordinates[size] = math.sqrt(length)
    for j in range(len(rest)):
        rest[j] /= coordinates[size]
    for k in range(size):
        rates[k] = coordinates[k]
    for k in range(size - 1, -1, -1):
        rates[k] /= triangle[k, k]
        _add_multiple(rates[:k], -rates[k], triangle[k])
    return length


@kernel
def _drop(
    leaving: int, multipliers: Floats, active: Integers, basis: Floats, triangle: Floats, size: int
) -> None:
    """Remove an active row, and rotate the basis until `triangle` is triangular again."""
    for k in range(leaving, size - 1):
        multipliers[k], active[k] = multipliers[k + 1], active[k + 1]
        for j in range(k + 2):
            triangle[k, j] = triangle[k + 1, j]
    for k in range(leaving, size - 1):
        radius = math.hypot(triangle[k, k], triangle[k, k + 1])
        cos, sin = triangle[k, k] / radius, triangle[k, k + 1] / radius
        for i in range(k, size - 1):
            a, b = triangle[i, k], triangle[i, k + 1]
            triangle[i, k], triangle[i, k + 1] = cos * a + sin * b, cos * b - sin * a
        upper, lower = basis[k], basis[k + 1]
        for j in range(len(upper)):
            upper[j], lower[j] = cos * upper[j] + sin * lower[j], cos * lower[j] - sin * upper[j]


@kernel(fastmath={"contract"})
def _add_multiple(total: Floats, factor: float, vector: Floats) -> None:
    for j in range(len(total)):
        total[j] += factor * vector[j]
