"""Linear separation with many weights and few of them in each row, by SciPy's solvers.

The answer is only a guess, which the caller confirms in integers.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, linprog, minimize

from threshnet.runtime.arrays import Floats, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.active_set import Guess
from threshnet.solvers.worker import in_subprocess

_MOST_IN_PROCESS = 3000  # rows, which HiGHS solves in about a second
_NEGLIGIBLE = 1e-7
_MOST_STEPS, _FLAT = 2000, 0.01


def sparse_guess(rows: "sparse.csr_array[Any]", signs: Spins, deadline: Deadline) -> Guess:
    """Small weights with `rows @ w >= 1` and `signs * w >= 0`, or rows that seem to conflict."""
    deadline.check()
    # Rows of few weights repeat often. Equal rows have equal products with a random vector.
    keys = rows @ np.random.default_rng(0).integers(2**63, size=len(signs))
    distinct = np.sort(np.unique(keys, return_index=True)[1])
    if len(distinct) > _MOST_IN_PROCESS:  # the linear program gives smaller weights, but slowly
        weights = _descend(rows[distinct], signs, deadline)
        if (margins := rows[distinct] @ weights).min() > _FLAT:
            return Guess(weights, distinct[:0])
        worst, count = distinct[np.argsort(margins, kind="stable")], _MOST_IN_PROCESS // 4
        while count < len(worst):  # a conflict is likely among the rows that fall shortest
            if (found := _by_linear_program(rows, worst[:count], signs, deadline)).weights is None:
                return found
            count *= 4
    return _by_linear_program(rows, distinct, signs, deadline)


def _by_linear_program(
    rows: "sparse.csr_array[Any]", chosen: Integers, signs: Spins, deadline: Deadline
) -> Guess:
    if len(chosen) > _MOST_IN_PROCESS:
        weights, support = in_subprocess(_solve, deadline, rows[chosen], signs)
    else:
        weights, support = _solve(rows[chosen], signs)
    return Guess(weights, chosen[support])


def _descend(rows: "sparse.csr_array[Any]", signs: Spins, deadline: Deadline) -> Floats:
    """Minimise the squared hinge loss, in time that grows only as fast as the rows."""
    real = rows.astype(np.float64)

    def loss(weights: Floats) -> tuple[float, Floats]:
        deadline.check()
        short = np.maximum(1 - real @ weights, 0)
        return short @ short / 2, -(short @ real)

    bounds = Bounds(np.where(signs > 0, 0, -np.inf), np.where(signs < 0, 0, np.inf))
    options: Any = {"maxiter": _MOST_STEPS, "gtol": _FLAT}
    start = np.zeros(len(signs))
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x


def _solve(rows: "sparse.csr_array[Any]", signs: Spins) -> Guess:
    count, real = rows.shape[0], rows.astype(np.float64)
    used = np.bincount(rows.indices, minlength=len(signs)) > 0
    up, down = np.flatnonzero(used & (signs >= 0)), np.flatnonzero(used & (signs <= 0))
    split: Any = sparse.hstack([real[:, up], -real[:, down]], format="csr")
    if (sizes := linprog(np.ones(split.shape[1]), -split, -np.ones(count)).x) is not None:
        weights, sizes = np.zeros(len(signs)), sizes.clip(0)
        weights[up] = sizes[: len(up)]
        weights[down] -= sizes[len(up) :]
        return Guess(weights, np.arange(0))
    # Motzkin's alternative. At a vertex, no row of the conflict can be spared.
    blend = linprog(np.zeros(count), split.T, np.zeros(split.shape[1]), np.ones((1, count)), [1]).x
    return Guess(None, np.arange(count) if blend is None else np.flatnonzero(blend > _NEGLIGIBLE))
