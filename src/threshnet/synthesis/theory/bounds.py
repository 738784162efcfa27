"""Bounds on the core (the states on attractors) of a self-dual network, from its weights' rank."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.runtime.checks import whole_number


def core_bound(n: int, rank: int) -> int:
    """The best bound known on the number of states on attractors, for weights of a given rank.

    The bound holds only for self-dual networks without ties. It is the number of open orthants that
    a subspace of this dimension can meet (Schläfli; Cover 1965).

    Parameters
    ----------
    n
        The number of nodes.
    rank
        The rank of the weight matrix, from 1 to `n`.

    Examples
    --------
    >>> core_bound(20, 3)
    382
    """
    n, rank = _checked(n, rank)
    total, binomial = 0, 1
    for k in range(rank):
        total, binomial = total + binomial, binomial * (n - 1 - k) // (k + 1)
    return 2 * total


def rank_bound(n: int, rank: int) -> int:
    """Accardi and Aiello's bound on the number of states on attractors.

    It equals `core_bound` for the ranks 1, n - 1 and n, and is larger for the others.

    Parameters
    ----------
    n
        The number of nodes.
    rank
        The rank of the weight matrix, from 1 to `n`.

    Examples
    --------
    >>> rank_bound(20, 3)
    786434
    """
    n, rank = _checked(n, rank)
    return (1 << n) - (1 << (n - rank + 1)) + 2


def refined_hypothesis(v: ArrayLike) -> bool:
    """Whether `refined_bound` applies to a matrix.

    No column may be zero. Any two columns must agree in sign in some row, and differ in another.

    Parameters
    ----------
    v
        The matrix that `refined_bound` would be given.
    """
    return _flaw(_signs(v)) is None


def refined_bound(v: ArrayLike) -> int:
    """The paper's refined bound on the core, with its factor corrected from 3/2 to 1.

    Parameters
    ----------
    v
        A matrix V of shape (K, N - K), for N nodes and rank K. After reordering the nodes, the
        weights' column space must be the set of all (-y V, y). `subspace_signs` finds V for a
        network. It must meet `refined_hypothesis`.

    Examples
    --------
    >>> refined_bound([[1, 1], [1, -1]])
    8
    """
    signs = _signs(v)
    if flaw := _flaw(signs):
        raise ValueError(f"The refined bound does not apply: {flaw}. Use `core_bound`.")
    rank, others = signs.shape
    zeros = np.count_nonzero(signs == 0, axis=0).tolist()
    return int(2 ** (rank + others) - 2**others * sum(2**count for count in zeros))


def _checked(n: int, rank: int) -> tuple[int, int]:
    n, rank = whole_number("n", n, least=1), whole_number("rank", rank, least=1)
    if rank > n:
        raise ValueError(f"The rank of {n} nodes' weights is at most {n}, got {rank}.")
    return n, rank


def _signs(v: ArrayLike) -> NDArray[Any]:
    matrix = np.asarray(v, dtype=np.float64)
    if matrix.ndim != 2 or not len(matrix) or not math.isfinite(np.abs(matrix).sum()):
        raise ValueError(f"`v` must be a finite matrix of K rows, got shape {matrix.shape}.")
    signs: NDArray[Any] = np.sign(matrix)
    return signs


def _flaw(signs: NDArray[Any]) -> str | None:
    for column in np.flatnonzero(~signs.any(axis=0)):
        return f"column {column} is zero"
    # Two columns fail if their products, where not zero, all have one sign.
    for a, b in np.argwhere(np.triu(np.abs(signs.T @ signs) == np.abs(signs.T) @ np.abs(signs), 1)):
        return f"columns {a} and {b} do not both agree and differ in sign"
    return None
