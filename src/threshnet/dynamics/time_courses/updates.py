"""The kernel that takes runs forward in time, and records them after every step.

Numba drops a branch on `argument is not None` when the argument is None. That is how one kernel
serves dense and sparse weights and both kinds of update, and compiles only what is used.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.simulation.sums import add_lanes, add_rows
from threshnet.dynamics.simulation.words import GAMMA, LANES, ONE, loop, mix, population
from threshnet.dynamics.time_courses.decisions import (
    TABLE_BITS,
    RealRows,
    Rule,
    Scratch,
    Tables,
    fill_limits,
    flips,
    flips_often,
    set_node,
)
from threshnet.network.stepping import Bytes, Schedule
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.intrinsics import prefetch
from threshnet.runtime.jit import inlined, signed

_CACHED_NODES = 1 << 13  # with more, a pick would wait for memory
_AHEAD = np.uint64(6)  # picks
_HALF = np.uint64(32)
_ROWS_AT_ONCE = 16  # of dense weights; the CPU reads ahead in only so many places

Targets = NDArray[np.uint32] | None


class Stretch(NamedTuple):
    """Consecutive steps, of which the first starts at time `first`."""

    first: int
    gains: Floats
    tie_noises: Floats
    ruled: int
    quiet: int  # the time from which there is no more noise


class Records(NamedTuple):
    """What the runs did at the start of a stretch and after each of its steps."""

    counts: NDArray[np.uint16]  # [time, node]: in how many runs the node is on
    distances: NDArray[np.int32]  # [run, time, pattern]: in how many nodes they differ
    arrivals: Integers  # for each run, the time at which it was found at rest, or -1


@loop
def advance(
    tables: Tables,
    targets: Targets,
    real: RealRows,
    schedule: Schedule | None,
    stretch: Stretch,
    patterns: Words,
    streams: Words,
    states: Words,
    scratch: Scratch,
    records: Records,
) -> None:
    """Take the states through a stretch, in place. Without a schedule, updates are asynchronous."""
    size, tabled = len(scratch.nodes), (np.nan, stretch.ruled, np.nan)
    for run in range(len(states)):
        state = states[run]
        _load(tables, targets, state, scratch)
        for step in range(len(stretch.gains) + 1):
            _record(state, scratch.on, patterns, records.counts[step], records.distances[run, step])
            if step == len(stretch.gains) or records.arrivals[run] >= 0:
                continue
            time = stretch.first + step
            rule = stretch.gains[step], stretch.ruled, stretch.tie_noises[step]
            if rule[0] != tabled[0] or rule[2] != tabled[2]:
                fill_limits(tabled := rule, scratch.limits)
            stream = streams[run] + GAMMA * np.uint64(time * size)  # each step draws `size` numbers
            if schedule is not None:
                moving = _follow_schedule(
                    tables, targets, real, schedule, rule, stream, state, scratch
                )
            else:
                moving = _pick_nodes(tables, targets, real, rule, stream, state, scratch)
                for node in range(0 if moving or time < stretch.quiet else size):
                    if flips(tables, real, rule, np.uint64(node), ONE, GAMMA, scratch):
                        moving = True
                        break
            if not moving and time >= stretch.quiet:
                records.arrivals[run] = time


@inlined
def _load(tables: Tables, targets: Targets, state: Words, scratch: Scratch) -> None:
    for node in range(len(scratch.sums)):
        scratch.sums[node] = 0
    count = np.uint64(0)
    for source in range(np.uint64(len(scratch.nodes))):
        on = state[source >> np.uint64(6)] >> (source & np.uint64(63)) & ONE
        set_node(tables, source, on, scratch)
        scratch.nodes[count], scratch.signs[count] = source, 1
        count += on
    _send_listed(tables, targets, signed(count), scratch)


@inlined
def _record(
    state: Words, on: Bytes, patterns: Words, counts: NDArray[Any], distances: NDArray[Any]
) -> None:
    for node in range(len(counts)):
        counts[node] += on[node]
    for pattern in range(len(patterns)):
        distance = 0
        for word in range(len(state)):
            distance += population(state[word] ^ patterns[pattern, word])
        distances[pattern] = distance


@inlined
def _pick_nodes(
    tables: Tables,
    targets: Targets,
    real: RealRows,
    rule: Rule,
    stream: Any,
    state: Words,
    scratch: Scratch,
) -> bool:
    """Make an asynchronous step, and return whether any node changed."""
    size, moved = np.uint64(np.uint32(len(scratch.nodes))), False
    picks = scratch.picks
    for first in range(np.uint64(0), size, np.uint64(len(picks))):
        count, before = min(np.uint64(len(picks)), size - first), stream + GAMMA * first
        # The whole part of `size` times a uniform number is the node, and the rest is u.
        # In a loop of its own, and in halves of a word, this becomes vector code.
        for k in range(count):
            number = mix(before + GAMMA * (k + ONE))
            picks[k] = (number >> _HALF) * size + (np.uint32(number) * size >> _HALF)
        for k in range(count):
            if targets is not None and size > _CACHED_NODES and k + _AHEAD + _AHEAD < count:
                soon, later = picks[k + _AHEAD], picks[k + _AHEAD + _AHEAD]
                _fetch(tables, targets, soon >> _HALF, later >> _HALF, scratch)
            node, place = picks[k] >> _HALF, np.uint32(picks[k]) >> (_HALF - TABLE_BITS)
            # All of u is seldom needed, and the compiler then leaves it uncomputed.
            number = mix(before + GAMMA * (k + ONE)) * size
            if flips(tables, real, rule, node, place, number, scratch):
                sign = _toggle(tables, node, state, scratch)
                _send(tables, targets, np.uint32(node), sign, scratch)
                moved = True
    return moved


@inlined
def _fetch(tables: Tables, targets: Targets, soon: Any, later: Any, scratch: Scratch) -> None:
    """Start to load what coming picks will need. Finding a node's edges takes a load of its own."""
    prefetch(tables.bounds, 4 * signed(later))
    prefetch(tables.starts, later)
    prefetch(scratch.sums, later)
    prefetch(scratch.on, later)
    prefetch(scratch.slopes, later)
    prefetch(scratch.offsets, later)
    prefetch(tables.weights, tables.starts[soon])
    prefetch(targets, tables.starts[soon])


@inlined
def _follow_schedule(
    tables: Tables,
    targets: Targets,
    real: RealRows,
    schedule: Schedule,
    rule: Rule,
    stream: Any,
    state: Words,
    scratch: Scratch,
) -> bool:
    """Make one pass of the schedule, and return whether any node changed."""
    order, ends = schedule
    start, moved = 0, False
    for end in ends:
        count = np.uint64(0)
        for k in range(np.uint64(start), np.uint64(end)):
            stream += GAMMA
            node, number = np.uint64(order[k]), mix(stream)
            place = number >> (np.uint64(64) - TABLE_BITS)
            scratch.nodes[count] = node
            count += np.uint64(flips_often(tables, real, rule, node, place, number, scratch))
        for k in range(count):
            scratch.signs[k] = _toggle(tables, np.uint64(scratch.nodes[k]), state, scratch)
            moved = True
        _send_listed(tables, targets, signed(count), scratch)
        start = end
    return moved


@inlined
def _toggle(tables: Tables, node: Any, state: Words, scratch: Scratch) -> int:
    """Change a node, and return +1 if it is now on, or else -1."""
    state[node >> np.uint64(6)] ^= ONE << (node & np.uint64(63))
    set_node(tables, node, scratch.on[node] ^ ONE, scratch)
    return 2 * signed(scratch.on[node]) - 1


@inlined
def _send_listed(tables: Tables, targets: Targets, count: int, scratch: Scratch) -> None:
    """Do `_send` for the first `count` of the scratch's nodes, with their signs."""
    if targets is None:
        for first in range(0, count, _ROWS_AT_ONCE):
            some = slice(first, min(first + _ROWS_AT_ONCE, count))
            nodes, signs = scratch.nodes[some], scratch.signs[some]
            for word in range(len(scratch.sums) // LANES):
                add_rows(scratch.sums, tables.weights, tables.starts[1], word, nodes, signs)
    else:
        for k in range(np.uint64(count)):
            _send(tables, targets, scratch.nodes[k], scratch.signs[k], scratch)


@inlined
def _send(tables: Tables, targets: Targets, source: Any, sign: Any, scratch: Scratch) -> None:
    """Tell the targets of `source` that it has turned on (+1) or off (-1)."""
    start = tables.starts[source]
    if targets is None:
        row = tables.weights[start:]
        for word in range(len(scratch.sums) // LANES):
            add_lanes(scratch.sums, row, word, sign)
    else:
        for k in range(np.uint64(start), np.uint64(tables.starts[np.uint64(source) + ONE])):
            scratch.sums[targets[k]] += sign * tables.weights[k]
