"""Noisy runs of a sparse network on a schedule, 64 at a time. Bit b of a node's word is run b.

They draw the same numbers as in `updates`, and so they take the same course.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from threshnet.dynamics.markov.lanes import add_where, filled, store
from threshnet.dynamics.simulation.words import GAMMA, ONE, loop, mix, population
from threshnet.dynamics.time_courses.decisions import Rule, flips_by_rule, uniform_of
from threshnet.dynamics.time_courses.layout import SUM_ROUNDING
from threshnet.dynamics.time_courses.updates import Stretch
from threshnet.network.stepping import Bytes, Rows, Schedule
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.jit import inlined

_LOG_TWO = math.log(2)
_LOGIT_ERROR = 0.011  # twice that of `_rough_log`


class Tables(NamedTuple):
    """The rows of a real form with its `rounding`, and those of the integer form behind it."""

    real: tuple[Integers, NDArray[np.int32], Floats, Floats]
    rounding: Floats
    exact: Rows
    schedule: Schedule


class Scratch(NamedTuple):
    """Working arrays."""

    changes: Words  # for each place in the schedule
    fields: Floats  # of one node in each run
    on: Bytes  # one run's state, as far as one node reads it


@loop
def advance(
    tables: Tables,
    stretch: Stretch,
    streams: Words,
    words: Words,
    scratch: Scratch,
    counts: NDArray[np.uint16],
) -> None:
    """Take up to 64 runs through a stretch, in place, and add to `counts` where they are on."""
    order, ends = tables.schedule
    for step in range(len(stretch.gains) + 1):
        for node in range(len(words)):
            counts[step, node] += population(words[node])
        if step == len(stretch.gains):
            return
        rule = stretch.gains[step], stretch.ruled, stretch.tie_noises[step]
        start, drawn = 0, np.uint64((stretch.first + step) * len(words))
        for end in ends:
            for k in range(np.uint64(start), np.uint64(end)):
                node, ahead = order[k], GAMMA * (drawn + k + ONE)
                scratch.changes[k] = _flips(tables, rule, node, streams, ahead, words, scratch)
            for k in range(np.uint64(start), np.uint64(end)):
                words[np.uint64(order[k])] ^= scratch.changes[k]
            start = end


@inlined
def _flips(
    tables: Tables,
    rule: Rule,
    node: int,
    streams: Words,
    ahead: Any,
    words: Words,
    scratch: Scratch,
) -> Any:
    """The runs in which an update changes a node. The rule itself decides the close cases."""
    error = _find_fields(tables, node, words, scratch.fields)
    heat, own = 1 / rule[0], words[node]
    margin, tie_margin = error + heat * _LOGIT_ERROR, -1.0 if rule[2] == 0.5 else error
    flipping = doubtful = np.uint64(0)
    for run in range(np.uint64(len(streams))):
        field, uniform = scratch.fields[run], uniform_of(mix(streams[run] + ahead))
        stability = field if own >> run & ONE else -field
        gap = stability - heat * (_rough_log(1 - uniform) - _rough_log(uniform))
        flipping |= np.uint64(gap < 0) << run
        doubtful |= np.uint64((not abs(gap) > margin) | (abs(field) <= tie_margin)) << run
    flipping &= ~doubtful
    while doubtful:
        lane = trailing_zeros(doubtful)
        scratch.on[node] = own >> lane & ONE
        _copy_inputs(tables.real, node, words, lane, scratch.on)
        _copy_inputs(tables.exact, node, words, lane, scratch.on)
        uniform = uniform_of(mix(streams[lane] + ahead))
        flips = flips_by_rule(tables.exact, tables.real, rule, node, uniform, scratch.on)
        flipping |= np.uint64(flips) << lane
        doubtful &= doubtful - ONE
    return flipping


@inlined
def _find_fields(tables: Tables, node: int, words: Words, fields: Floats) -> Any:
    """Write a node's field in each run, and return the most by which it may be off."""
    indptr, sources, weights, bias = tables.real
    sums, resting, span = filled(0.0), bias[node], 0.0
    for k in range(np.uint64(indptr[node]), np.uint64(indptr[node + 1])):
        sums = add_where(sums, words[np.uint32(sources[k])], filled(2 * weights[k]))
        resting, span = resting - weights[k], span + 2 * abs(weights[k])
    store(fields, 0, add_where(sums, ~np.uint64(0), filled(resting)))
    span += 0.0 if math.isinf(bias[node]) else abs(bias[node])  # that of a held node is infinite
    return tables.rounding[node] + SUM_ROUNDING * (indptr[node + 1] - indptr[node] + 1) * span


@inlined
def _copy_inputs(rows: tuple[Any, ...], node: int, words: Words, lane: Any, on: Bytes) -> None:
    for k in range(rows[0][node], rows[0][node + 1]):
        on[rows[1][k]] = words[rows[1][k]] >> lane & ONE


@inlined
def _rough_log(number: float) -> float:
    """The logarithm plus a constant, to within 0.0053. Unlike `math.log`, this is vector code."""
    octaves = float(np.float64(number).view(np.int64)) * 2.0**-52
    part = octaves - np.floor(octaves)
    return float(_LOG_TWO * (octaves + 0.3466 * part * (1 - part)))
