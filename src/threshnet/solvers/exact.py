"""Linear algebra without rounding, on FLINT's integers and fractions."""

import math
import subprocess
import sys
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpz_mat
from numpy.typing import NDArray

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import OUT_OF_TIME, Deadline

_MOST_IN_PROCESS = 700  # equations, which take FLINT under a second
_SOLVER = """
import contextlib, sys, flint
n, *entries = memoryview(sys.stdin.buffer.read()).cast("q")
with contextlib.suppress(ZeroDivisionError):
    print(*flint.fmpz_mat(n, n, entries[n:]).solve(flint.fmpz_mat(n, 1, entries[:n])).entries())
"""


class Verdict(NamedTuple):
    """The two sides of Motzkin's alternative, as arrays of Python integers.

    `weights` is `rows[support].T @ multipliers`, and the multipliers are positive. Either it is
    zero, which proves that the inequalities conflict, or it points along their shortest solution.
    """

    weights: NDArray[Any]
    support: Integers
    multipliers: NDArray[Any]


def as_flint(matrix: NDArray[Any]) -> Any:
    """An integer array as a FLINT matrix."""
    return fmpz_mat(len(matrix), matrix.shape[1], matrix.ravel().tolist())


def from_flint(matrix: Any) -> NDArray[Any]:
    """A FLINT matrix as an array of Python integers."""
    entries = np.array([int(entry) for entry in matrix.entries()], dtype=object)
    return entries.reshape(matrix.nrows(), matrix.ncols())


def rank(matrix: NDArray[Any]) -> int:
    """The rank of an integer matrix."""
    return int(as_flint(matrix).rank())


def spans(matrix: NDArray[Any], columns: NDArray[Any]) -> NDArray[np.bool_]:
    """For each of `columns`, whether it is a combination of the matrix's columns."""
    reduced, _, count = as_flint(np.hstack([matrix, columns])).rref()
    inside, width = np.ones(columns.shape[1], bool), matrix.shape[1]
    for row in range(rank(matrix), count):
        inside &= [reduced[row, width + k] == 0 for k in range(len(inside))]
    return inside


def decide(rows: Spins, strict: int, hint: Integers, deadline: Deadline) -> Verdict:
    """Solve `rows @ w >= 0`, with at least 1 in the first `strict` rows, or refute it.

    This is Lawson and Hanson's non-negative least squares for `[rows, bounds].T @ t = (0, 1)`. It
    always ends, and takes a single step if `hint` is the right support.
    """
    extended = np.column_stack([rows, np.arange(len(rows)) < strict])
    support = hint
    while (point := _least_squares(extended[support], deadline)) is None or (point <= 0).any():
        deadline.check()
        support = support[:-1] if point is None else support[point > 0]
    while True:
        multipliers, denominator = _numerators(point)
        residual = _product(extended[support].T, multipliers)
        residual[-1] -= denominator
        if not residual.any() or (slack := _product(extended, residual)).min() >= 0:
            common = np.gcd.reduce(multipliers)
            return Verdict(residual[:-1] // common, support, multipliers // common)
        support, point = np.append(support, slack.argmin()), np.array([*point, fmpq(0)])
        support, point = _descend(extended, support, point, deadline)


def _descend(
    extended: Spins, support: Integers, point: NDArray[Any], deadline: Deadline
) -> tuple[Integers, NDArray[Any]]:
    """Move towards the least-squares solution, dropping each row whose multiplier reaches 0."""
    while True:
        deadline.check()
        goal = _least_squares(extended[support], deadline)
        assert goal is not None  # an entering row is independent of the others
        if not (blocking := goal <= 0).any():
            return support, goal
        point = point + (goal - point) * min(point[blocking] / (point - goal)[blocking])
        support, point = support[point > 0], point[point > 0]


def _least_squares(rows: Spins, deadline: Deadline) -> NDArray[Any] | None:
    """The combination of `rows` nearest to (0, ..., 0, 1), or None if they are dependent."""
    if not len(rows):
        return np.empty(0, object)
    real = rows.astype(np.float64)  # exact, since these sums stay far below 2**53
    gram, right = (real @ real.T).astype(np.int64), rows[:, -1:]
    if len(rows) > _MOST_IN_PROCESS:
        return _solve_apart(gram, right, deadline)
    try:
        return np.array(as_flint(gram).solve(as_flint(right)).entries(), dtype=object)
    except ZeroDivisionError:
        return None


def _solve_apart(matrix: Integers, right: Spins, deadline: Deadline) -> NDArray[Any] | None:
    """FLINT cannot be interrupted, so a long solve runs in a process that can be ended."""
    numbers = np.concatenate([[len(matrix)], right.ravel(), matrix.ravel()]).astype(np.int64)
    limit = None if math.isinf(deadline.remaining) else deadline.remaining
    program = [sys.executable, "-P", "-c", _SOLVER]
    try:
        done = subprocess.run(
            program, input=numbers.tobytes(), capture_output=True, timeout=limit, check=True
        )
    except subprocess.TimeoutExpired:
        raise Undecided(OUT_OF_TIME) from None
    fractions = [fmpq(text) for text in done.stdout.decode().split()]
    return np.array(fractions, dtype=object) if fractions else None


def _numerators(fractions: NDArray[Any]) -> tuple[NDArray[Any], int]:
    denominator = fmpq(1).q
    for fraction in fractions:
        denominator = denominator.lcm(fraction.q)
    return np.array([int((x * denominator).p) for x in fractions], object), int(denominator)


def _product(matrix: Spins, vector: NDArray[Any]) -> NDArray[Any]:
    return from_flint(as_flint(matrix) * as_flint(vector[:, None]))[:, 0]
