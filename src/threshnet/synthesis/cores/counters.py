"""Small networks whose cycles have given lengths, by construction."""

import collections

import numpy as np

from threshnet.runtime.arrays import Integers, Spins
from threshnet.solvers.rounding import without_ties
from threshnet.synthesis.cores.fitter import Fitter
from threshnet.synthesis.cores.selectors import Selector, cascade, one_for_each_kind
from threshnet.synthesis.cube import bits_for, with_ones
from threshnet.synthesis.transition_graph import Solution


def full_cycle(size: int) -> Integers:
    """Self-dual weights that make one cycle through all states.

    Each field is 1 or -1 when all nodes agree, and at least 3 in absolute value otherwise. A small
    change can therefore give the state of all ones any successor without altering anything else.
    """
    weights = np.full((1, 1), -1)[:size, :size]
    for n in range(1, size):
        last = np.append(np.full(n, -2), 2 * n - 1)
        weights = np.vstack([np.column_stack([2 * weights, -3 * weights.sum(axis=1)]), last])
    return weights


def mirror_cycle(half: int) -> Solution:
    """A self-dual network whose only cycle is its own mirror image, and that cycle's first half."""
    weights = full_cycle(1 + bits_for(half))
    states = full_orbit(len(weights))[-half:]
    weights[:, 0] -= states[0] + weights.sum(axis=1)
    return Solution(states, weights)


def counter_size(lengths: list[int]) -> int:
    """The number of nodes of `counter`."""
    copies = collections.Counter(lengths)
    return bits_for(max(copies)) + len(copies) - 1 + bits_for(max(copies.values()))


def counter(lengths: list[int]) -> Solution:
    """A network with thresholds that has exactly these cycle lengths, and the cycles' states.

    Its first nodes run through a full cycle that is cut short. The other nodes are a selector,
    which settles by itself, and says at which length the cycle is cut.
    """
    orbit = full_orbit(bits_for(max(lengths)))
    return selected_counter(orbit, lengths, one_for_each_kind(orbit[-np.array(lengths)]))


def shared_counter(lengths: list[int], reach: int, fitter: Fitter) -> tuple[Spins, Selector]:
    """A full cycle of at least `reach` states, and a small selector that cuts it to the lengths."""
    orbit = full_orbit(bits_for(reach))
    starts, copies = orbit[-np.array(lengths)], collections.Counter(lengths)
    plain = len(copies) - 1 + bits_for(max(copies.values()))
    return orbit, cascade(starts, plain, fitter) or one_for_each_kind(starts)


def selected_counter(orbit: Spins, lengths: list[int], selector: Selector) -> Solution:
    """The counter whose selector reads out the state that follows all ones, in each cycle."""
    return Solution(
        counter_states(orbit, lengths, selector.codes), counter_weights(orbit.shape[1], selector)
    )


def counter_weights(width: int, selector: Selector) -> Integers:
    """The weights of a full cycle of `width` nodes, and then those of its selector."""
    full, fields = full_cycle(width), with_ones(selector.codes) @ selector.readout.T
    # Without the readout, the fields are 0 at all ones, and at least twice the scale elsewhere.
    scale = np.abs(fields).max(axis=0)[:, None] // 2 + 1
    counting = np.hstack([scale * full, selector.readout])
    counting[:, -1] -= counting[:, :width].sum(axis=1)
    selecting = np.pad(selector.weights, ((0, 0), (width, 0)))
    return without_ties(np.vstack([counting, selecting]), biased=True)


def counter_states(orbit: Spins, lengths: list[int], codes: Spins) -> Spins:
    """For each length, so many of the orbit's last states, beside the selector's code."""
    phases = np.arange(sum(lengths)) - np.repeat(np.cumsum(lengths), lengths)
    return np.hstack([orbit[phases], np.repeat(codes, lengths, axis=0)])


def full_orbit(size: int) -> Spins:
    """The states of `full_cycle` in order. The last is all ones."""
    orbit = np.ones((1, 0), np.int8)
    for _ in range(size):
        orbit = np.vstack([-with_ones(orbit), with_ones(orbit)])
    return orbit
