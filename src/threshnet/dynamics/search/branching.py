"""Fixed points by branch and bound, many branches at a time.

A branch gives spins to the first nodes, and each of these must then agree with its field. That is
a linear inequality, and so is any sum of them with non-negative factors. A branch ends when the
open nodes cannot satisfy one such sum, which happens long before they fail a single inequality.
"""

import contextlib
import functools
import threading
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from threshnet.dynamics.search.reduction import is_self_dual
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.parallel import spread, thread_count

Singles = NDArray[np.float32]

MOST_ROWS = 1000
_LEVELS_KEPT = 80  # each holds a part of the dense matrix
_NUMBERS_PER_BATCH = 1 << 17  # so that a batch stays in the processor's cache
_BATCHES_PER_TURN = 32
_SUMS = 2  # of inequalities, tried on each branch
_RATE = 1.5  # of the gradient steps that improve the guesses
_BLAS_LOCK = threading.Lock()
_blas = functools.cache(ThreadpoolController)


class _Branches(NamedTuple):
    """A column for each branch."""

    spins: Singles  # of the first nodes
    guesses: Singles  # for the others: the best values between -1 and 1 found so far


class _Level(NamedTuple):
    """The nodes that are set and whose fields have just changed or still may."""

    rows: Integers
    given: Singles  # their weights from the nodes that are set
    bias: Singles
    open: Singles  # their weights from the others
    reach: Singles


def fixed_points(form: IntegerForm, threads: int | None) -> Iterator[Bits]:
    """Yield every fixed point once, in batches. It yields often, so most batches are empty."""
    node_count, form = form.node_count, form.expanded
    tree, workers = _Tree(form), thread_count(threads)
    roots = [[1]] if is_self_dual(form) else [[1, -1]]
    spins = np.array(roots, np.float32)
    stack = [_Branches(spins, np.zeros((form.size - 1, spins.size), np.float32))]
    while stack:
        stacks = [[stack.pop()] for _ in range(min(len(stack), 2 * workers))]
        with _one_blas_thread():
            leaves = [found for _, found in spread(tree.descend, stacks, threads=workers)]
        stack += sorted((b for rest in stacks for b in rest), key=lambda b: len(b.spins))
        states = np.concatenate(leaves)
        states = states[(form.step(states) == states).all(axis=1), :node_count]
        yield np.concatenate((states, ~states)) if is_self_dual(form) else states


@contextlib.contextmanager
def _one_blas_thread() -> Iterator[None]:
    """BLAS threads slow such small products down. The setting is global, hence the lock."""
    with _BLAS_LOCK, _blas().limit(limits=1, user_api="blas"):
        yield


class _Tree:
    """Prunes in floating point, with a margin. Its leaves include all fixed points."""

    def __init__(self, form: IntegerForm) -> None:
        weights = form.dense().astype(np.float64)
        norms = np.linalg.norm(weights, axis=1)
        weights /= norms[:, None]
        order = _tight_order(weights)
        self._places, self._size = np.argsort(order), form.size
        self._weights = weights[np.ix_(order, order)].astype(np.float32)
        self._bias = (form.bias / norms)[order, None].astype(np.float32)
        # Several times the rounding error of any sum below, in whatever order it is added up.
        self._margin = np.float32(2.0**-20 * (form.size + 4) * np.abs(weights).sum(axis=1).max())
        self._level = functools.lru_cache(_LEVELS_KEPT)(self._lay_out)

    def descend(self, stack: list[_Branches]) -> Bits:
        """Work on a stack of branches for a moment, and return the leaves that are reached."""
        leaves = [np.empty((0, self._size), np.bool_)]
        for _ in range(_BATCHES_PER_TURN):
            if not stack:
                break
            spins, guesses = self._prune(stack.pop())
            if not len(guesses):
                leaves.append((spins[self._places] > 0).T)
            elif spins.size:
                stack += self._children(spins, guesses)
        return np.concatenate(leaves)

    def _lay_out(self, depth: int) -> _Level:
        rows = np.flatnonzero(self._weights[:depth, depth - 1 :].any(axis=1))
        rows = np.union1d(rows, [depth - 1])
        given, open_ = self._weights[rows, :depth], self._weights[rows, depth:]
        reach = np.abs(open_).sum(axis=1, keepdims=True)
        return _Level(rows, given, self._bias[rows], open_, reach)

    def _prune(self, branches: _Branches) -> _Branches:
        spins, guesses = branches
        level = self._level(len(spins))
        own = spins[level.rows]
        leads = own * (level.given @ spins + level.bias) + self._margin
        viable = (leads >= -level.reach).all(axis=0)
        for _ in range(_SUMS):
            # Weigh each inequality by how far the guesses miss it, and then improve the guesses.
            misses = level.open @ guesses
            misses *= own
            misses += leads
            np.minimum(misses, 0, out=misses)
            needed = np.einsum("ij,ij->j", misses, leads)
            misses *= own
            slopes = level.open.T @ misses
            viable &= np.abs(slopes).sum(axis=0) >= needed
            slopes *= -_RATE
            slopes += guesses
            guesses = slopes.clip(-1, 1, out=slopes)
        kept = np.flatnonzero(viable)
        return _Branches(spins.take(kept, axis=1), guesses.take(kept, axis=1))

    def _children(self, spins: Singles, guesses: Singles) -> list[_Branches]:
        depth, count = spins.shape
        both = np.empty((depth + 1, 2, count), np.float32)
        both[:depth], both[depth] = spins[:, None], [[1], [-1]]
        if 2 * count * self._size > _NUMBERS_PER_BATCH:
            return [_Branches(both[:, side], guesses[1:]) for side in range(2)]
        return [_Branches(both.reshape(depth + 1, -1), np.tile(guesses[1:], 2))]


def _tight_order(weights: NDArray[np.float64]) -> Integers:
    """An order in which each node is the one most strongly tied to those before it."""
    squares = weights**2
    ties = squares + squares.T
    pull, order = squares.diagonal() + 1e-3 * squares.sum(axis=0), []
    for _ in range(len(weights)):
        order.append(int(pull.argmax()))
        pull += ties[order[-1]]
        pull[order[-1]] = -np.inf
    return np.array(order)
