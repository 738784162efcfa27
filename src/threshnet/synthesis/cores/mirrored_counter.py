"""A self-dual counter in which many cycles share nodes, even those that are their own mirror image.

A reference node stands in for the bias, and all other values are relative to it. A cycle that is
its own mirror image must flip every node when it has gone half way. No threshold function can keep
a node's value at one time and flip it at another. So in that last state a detector is on, and
further detectors hold a copy of the selector, from which the next state is set.
"""

import numpy as np

from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.rounding import without_ties
from threshnet.synthesis.cores.counters import (
    counter_states,
    counter_weights,
    full_orbit,
    selected_counter,
    shared_counter,
)
from threshnet.synthesis.cores.fitter import Fitter
from threshnet.synthesis.cores.selectors import cascade
from threshnet.synthesis.cube import bits_for, spins, with_ones
from threshnet.synthesis.transition_graph import Solution


def mirrored_counter(
    lengths: list[int], halved: list[bool], limit: int, fitter: Fitter
) -> Solution | None:
    """A network that has these cycles and their mirror images, or None.

    A `halved` cycle is its own mirror image, and its length is that of its first half. No two of
    these may have one length. Only networks of fewer than `limit` nodes are looked for.
    """
    if not any(halved):
        orbit, plain = shared_counter(lengths, max(lengths), fitter)
        states, weights = selected_counter(orbit, lengths, plain)
        return Solution(with_ones(states), np.vstack([weights, np.eye(len(weights) + 1)[-1:] > 0]))
    flips, listed = np.array(halved), np.array(lengths)
    # A half of one state keeps its detectors on. They first turn on before the end of a cycle of 2.
    lone = flips & (listed == 1)
    orbit = full_orbit(width := bits_for(int((listed + lone).max())))
    starts = orbit[-(listed + lone)]
    leading = None if flips.all() else spins(flips)
    if not (selector := cascade(starts, limit - width - 2, fitter, leading=leading)):
        return None
    codes = selector.codes[flips]
    copied = _spanning(codes)
    base, detectors = counter_weights(width, selector), 1 + len(copied)
    counting, size = len(base), len(base) + detectors + 1
    weights = np.eye(size, dtype=np.int64)
    weights[:counting] = np.insert(base, [counting] * detectors, 0, axis=1)

    # The detectors turn on after the last state but one, each as its selector node does.
    trigger = np.zeros(size, np.int64)
    trigger[:width], trigger[width] = orbit[-2], leading is not None
    trigger[-1] = -np.abs(trigger).sum()
    enabled = np.vstack([weights[-1], weights[width + copied]])
    weights[counting:-1] = enabled + np.abs(enabled).sum(axis=1, keepdims=True) * trigger

    # The state to reset to, as a threshold function of the copies.
    copies = codes[:, copied]
    rows = [_reading(copies, start, detectors - 1) for start in starts[flips].T]
    rows += [_reading(copies, code, int((copied <= k).sum())) for k, code in enumerate(codes.T)]
    resets = np.vstack([*rows, _staying_on(copies[lone[flips]]), np.eye(detectors)[-1:] > 0])
    # A copy is 2 * (its detector is on) - (the first detector is on), which is 0 at other times.
    terms = np.column_stack([resets[:, -1] - resets[:, :-1].sum(axis=1), 2 * resets[:, :-1]])
    terms *= -np.abs(weights).sum(axis=1, keepdims=True)
    weights[:, counting:-1] += terms
    weights[:, -1] += terms.sum(axis=1)

    ends = np.cumsum(lengths)[flips] - 1
    states = counter_states(orbit, lengths, selector.codes)
    states[ends[lone[flips]], :width] = orbit[-2]
    detected = np.full((len(states), detectors), -1, np.int8)
    detected[ends] = np.roll(with_ones(copies), 1, axis=1)
    return Solution(with_ones(np.hstack([states, detected])), without_ties(weights, biased=False))


def _spanning(codes: Spins) -> Integers:
    """The columns that are no linear function of a constant and the earlier columns."""
    real = np.roll(with_ones(codes), 1, axis=1).astype(np.float64)
    ranks = [np.linalg.matrix_rank(real[:, : count + 1]) for count in range(real.shape[1])]
    return np.flatnonzero(np.diff(ranks))


def _reading(copies: Spins, values: Spins, count: int) -> Integers:
    """A row that gives these values from the first `count` copies."""
    row = Fitter(Deadline(None)).row(copies[:, :count], values)
    assert row is not None  # the copies span the selector
    return np.insert(row, [count] * (copies.shape[1] - count), 0)


def _staying_on(lone: Spins) -> Integers:
    """Rows that turn the detectors off, unless the copies are those of the `lone` cycle, if any."""
    count = lone.shape[1]
    rows = np.tile(-np.eye(count + 1, dtype=np.int64)[-1], (count + 1, 1))
    for copy in lone:
        rows[np.append(True, copy > 0)] = np.append(copy, 1 - count)
    return rows
