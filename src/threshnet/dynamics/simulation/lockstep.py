"""Runs that follow a schedule, 64 at a time: bit b of `lanes[i]` is node i in run b."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from threshnet.dynamics.simulation.words import LANES, ONE, BrentState, last_mark, loop
from threshnet.network.stepping import Rows, Schedule, step_lanes
from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.jit import signed

_NONE = np.uint64(0)


@loop
def advance(
    rows: Rows,
    schedule: Schedule,
    node_count: int,
    with_gates: Words,
    before: Words,
    fresh: Words,
    states: Words,
    periods: Integers,
    brent: BrentState,
    max_steps: int,
    budget: int,
) -> int:
    """Finish runs until `budget` steps are spent, and return how many are finished.

    A state becomes the least of its attractor, and its period stays 0 if it reached none.
    """
    steps, lanes = brent.steps[0], with_gates[: len(brent.mark)]
    for first in range(0, len(states), LANES):
        group, going = states[first : first + LANES], _NONE
        for lane in range(len(group)):
            going |= np.uint64(periods[first + lane] == 0) << np.uint64(lane)
        _to_lanes(group, lanes)
        while going and steps < max_steps:
            if budget <= 0:
                _from_lanes(lanes, group)
                brent.steps[0] = steps
                return first
            _remember(lanes, before, brent, going, not steps & (steps + 1))
            step_lanes(rows, schedule, with_gates, fresh)
            for gate in range(node_count, len(lanes)):  # gates are no part of a state
                lanes[gate] = _NONE
            fixed, closed = _recognise(lanes, before, brent, going)
            going &= ~closed
            while closed:
                lane = signed(trailing_zeros(closed))
                is_fixed = fixed >> np.uint64(lane) & ONE
                periods[first + lane] = 1 if is_fixed else steps + 1 - last_mark(steps)
                closed &= closed - ONE
            steps, budget = steps + 1, budget - 1
        _from_lanes(brent.least, group)
        steps = 0
    return len(states)


@loop
def _remember(lanes: Words, before: Words, brent: BrentState, going: Any, marking: bool) -> None:
    """Keep the states from before a step. If `marking`, they also become the mark."""
    for i in range(len(lanes)):
        before[i] = lanes[i]
    for i in range(len(lanes) if marking else 0):
        brent.mark[i] = lanes[i]
        brent.least[i] ^= (brent.least[i] ^ lanes[i]) & going


@loop
def _recognise(lanes: Words, before: Words, brent: BrentState, going: Any) -> tuple[Any, Any]:
    """Update the least states. Return the runs now at a fixed point, and all that have closed."""
    moved = away = _NONE
    for i in range(len(lanes)):
        moved |= lanes[i] ^ before[i]
        away |= lanes[i] ^ brent.mark[i]
    fixed = lower = going & ~moved
    alike = going & moved & away
    for i in range(len(lanes)):
        if not alike:
            break
        lower |= alike & brent.least[i] & ~lanes[i]
        alike &= ~(brent.least[i] ^ lanes[i])
    for i in range(len(lanes)):
        brent.least[i] ^= (brent.least[i] ^ lanes[i]) & lower
    return fixed, going & ~(moved & away)


@loop
def _to_lanes(group: Words, lanes: Words) -> None:
    for word in range(group.shape[1]):
        square = lanes[word * LANES : (word + 1) * LANES]
        for lane in range(len(group)):
            square[lane] = group[lane, word]
        _transpose(square)


@loop
def _from_lanes(lanes: Words, group: Words) -> None:
    """The inverse of `_to_lanes`, which overwrites `lanes`."""
    for word in range(group.shape[1]):
        square = lanes[word * LANES : (word + 1) * LANES]
        _transpose(square)
        for lane in range(len(group)):
            group[lane, word] = square[lane]


@loop
def _transpose(square: Words) -> None:
    """Transpose the bits of 64 words, by swapping ever smaller corners."""
    half = np.uint64(len(square) // 2)  # LLVM would take a second to unroll a constant, for no gain
    side, mask = half, np.uint64(0xFFFFFFFF)
    while side:
        for pair in range(half):
            upper = pair + (pair & ~(side - ONE))
            swapped = (square[upper] >> side ^ square[upper + side]) & mask
            square[upper] ^= swapped << side
            square[upper + side] ^= swapped
        side >>= ONE
        mask ^= mask << side
