"""Linear algebra without rounding, on FLINT's integers and fractions."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from flint import fmpq, fmpz_mat
from numpy.typing import NDArray

from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.worker import Answer, in_subprocess

# FLINT cannot be interrupted, so larger problems are solved in a process that can be ended.
_MOST_IN_PROCESS = 700  # equations, which FLINT solves in under a second
_MOST_REDUCED_IN_TIME = 200  # rows, which FLINT reduces in under a second


class ExactSolution(NamedTuple):
    """A solution of linear inequalities or a proof that there is none, in Python integers.

    `weights` equals `rows[support].T @ multipliers`, and the multipliers are positive. If `weights`
    is zero, the inequalities conflict (Motzkin's theorem). Otherwise it is a multiple of their
    shortest solution.
    """

    weights: NDArray[Any]
    support: Integers
    multipliers: NDArray[Any]


def rank(matrix: NDArray[Any], deadline: Deadline) -> int:
    """The rank of an integer matrix."""
    return _reduce(_rank, deadline, matrix)


def row_basis(matrix: NDArray[Any], deadline: Deadline) -> tuple[NDArray[Any], int]:
    """The non-zero rows of the reduced echelon form, as numerators and their one denominator."""
    return _reduce(_row_basis, deadline, matrix)


def spans(matrix: NDArray[Any], columns: NDArray[Any], deadline: Deadline) -> NDArray[np.bool_]:
    """For each of `columns`, whether it is a combination of the matrix's columns."""
    return _reduce(_spans, deadline, matrix, columns)


def null_space(matrix: NDArray[Any]) -> NDArray[Any]:
    """Rows of Python integers that are a basis of the vectors v with `matrix @ v == 0`."""
    columns, count = _as_flint(matrix).nullspace()
    return _from_flint(columns).T[:count]


def decide(rows: Spins, strict: int, hint: Integers, deadline: Deadline) -> ExactSolution:
    """Solve `rows @ w >= 0`, with at least 1 in the first `strict` rows, or prove it impossible.

    This is Lawson and Hanson's non-negative least squares for `[rows, bounds].T @ t = (0, 1)`. It
    always ends, and it takes a single step if `hint` lists the rows of the right support.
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
            return ExactSolution(residual[:-1] // common, support, multipliers // common)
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
        return in_subprocess(_solve, deadline, gram, right)
    return _solve(gram, right)


def _reduce(function: Callable[..., Answer], deadline: Deadline, *matrices: NDArray[Any]) -> Answer:
    """Call a function that does Gaussian elimination, in a subprocess if it may take long."""
    deadline.check()
    most = _MOST_IN_PROCESS if math.isinf(deadline.remaining) else _MOST_REDUCED_IN_TIME
    if len(matrices[0]) > most:
        return in_subprocess(function, deadline, *matrices)
    return function(*matrices)


def _solve(matrix: Integers, right: Spins) -> NDArray[Any] | None:
    try:
        return np.array(_as_flint(matrix).solve(_as_flint(right)).entries(), dtype=object)
    except ZeroDivisionError:
        return None


def _rank(matrix: NDArray[Any]) -> int:
    return int(_as_flint(matrix).rank())


def _row_basis(matrix: NDArray[Any]) -> tuple[NDArray[Any], int]:
    reduced, denominator, count = _as_flint(matrix).rref()
    return _from_flint(reduced)[:count], int(denominator)


def _spans(matrix: NDArray[Any], columns: NDArray[Any]) -> NDArray[np.bool_]:
    reduced, _, count = _as_flint(np.hstack([matrix, columns])).rref()
    inside, width = np.ones(columns.shape[1], bool), matrix.shape[1]
    for row in range(_rank(matrix), count):
        inside &= [reduced[row, width + k] == 0 for k in range(len(inside))]
    return inside


def _numerators(fractions: NDArray[Any]) -> tuple[NDArray[Any], int]:
    """The numerators over the least common denominator, and that denominator."""
    denominator = fmpq(1).q
    for fraction in fractions:
        denominator = denominator.lcm(fraction.q)
    return np.array([int((x * denominator).p) for x in fractions], object), int(denominator)


def _product(matrix: Spins, vector: NDArray[Any]) -> NDArray[Any]:
    return _from_flint(_as_flint(matrix) * _as_flint(vector[:, None]))[:, 0]


def _as_flint(matrix: NDArray[Any]) -> Any:
    return fmpz_mat(len(matrix), matrix.shape[1], matrix.ravel().tolist())


def _from_flint(matrix: Any) -> NDArray[Any]:
    entries = np.array([int(entry) for entry in matrix.entries()], dtype=object)
    return entries.reshape(matrix.nrows(), matrix.ncols())
