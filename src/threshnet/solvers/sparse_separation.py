"""Linear separation with many weights and few of them in each row, by the LP solver HiGHS.

Its answer is only a guess, which the caller confirms in integers.
"""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.optimize import linprog

from threshnet.runtime.arrays import Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.active_set import Guess
from threshnet.solvers.worker import in_subprocess

_MOST_IN_PROCESS = 10_000  # rows, which HiGHS solves in about a second
_NEGLIGIBLE = 1e-7


def sparse_guess(rows: "sparse.csr_array[Any]", signs: Spins, deadline: Deadline) -> Guess:
    """Small weights with `rows @ w >= 1` and `signs * w >= 0`, or rows that seem to conflict."""
    deadline.check()
    # Rows of few weights repeat often. Equal rows have equal products with a random vector.
    keys = rows @ np.random.default_rng(0).integers(2**63, size=len(signs))
    distinct = np.sort(np.unique(keys, return_index=True)[1])
    if len(distinct) > _MOST_IN_PROCESS:
        weights, support = in_subprocess(_solve, deadline, rows[distinct], signs)
    else:
        weights, support = _solve(rows[distinct], signs)
    return Guess(weights, distinct[support])


def _solve(rows: "sparse.csr_array[Any]", signs: Spins) -> Guess:
    count, real = rows.shape[0], rows.astype(np.float64)
    up, down = np.flatnonzero(signs >= 0), np.flatnonzero(signs <= 0)
    split: Any = sparse.hstack([real[:, up], -real[:, down]], format="csr")
    if (sizes := linprog(np.ones(split.shape[1]), -split, -np.ones(count)).x) is not None:
        weights, sizes = np.zeros(len(signs)), sizes.clip(0)
        weights[up] = sizes[: len(up)]
        weights[down] -= sizes[len(up) :]
        return Guess(weights, np.arange(0))
    # Motzkin's alternative. At a vertex, no row of the conflict can be spared.
    blend = linprog(np.zeros(count), split.T, np.zeros(split.shape[1]), np.ones((1, count)), [1]).x
    return Guess(None, np.arange(count) if blend is None else np.flatnonzero(blend > _NEGLIGIBLE))
