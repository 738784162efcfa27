"""The kernel that takes runs forward in time, and records them after every step.

An update draws a uniform number u, and flips the node if u is below the chance of a flip. By the
noise rule, that is so if the node's stability is below log((1 - u) / u) / gain. A table of this
logarithm and the bounds of the layout settle nearly every update with one comparison. The outcome
is always that of the rule itself, so a run depends only on its start and its random numbers.

Numba drops a branch on `argument is not None` when the argument is None. That is how one kernel
serves dense and sparse weights and both kinds of update, and compiles only what is used.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.noise import chance_of
from threshnet.dynamics.simulation.changes import add_lanes
from threshnet.dynamics.simulation.words import GAMMA, LANES, ONE, loop, mix, population
from threshnet.network.stepping import Bytes, Rows, Schedule, field_of, turns_on
from threshnet.runtime.allocation import empty_table
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.bits import word_count
from threshnet.runtime.intrinsics import prefetch, rarely
from threshnet.runtime.jit import inlined, signed

_CACHED_NODES = 1 << 13  # with more, a pick would wait for memory
_AHEAD = np.uint64(6)  # picks
_HALF = np.uint64(32)
_PICKS_AT_ONCE = 512
_TABLE_BITS = np.uint64(9)
_NEVER = 1000.0  # the logarithm for u = 0 and u = 1; any u that can be drawn gives far less
_EDGES = np.linspace(0, 1, 2 ** int(_TABLE_BITS) + 1)[1:-1]
_LOGITS = np.concatenate(([_NEVER], np.log((1 - _EDGES) / _EDGES), [-_NEVER]))

Targets = NDArray[np.uint32] | None
RealRows = tuple[Integers, NDArray[np.int32], Floats, Floats] | None
Rule = tuple[float, int, float]  # the last three arguments of `chance_of`


class Tables(NamedTuple):
    """A layout, and the integer form behind it. It leaves ties unbroken if the noise needs that."""

    bounds: Floats
    starts: Integers
    weights: NDArray[Any]
    exact: Rows
    gate_starts: Integers


class Stretch(NamedTuple):
    """Consecutive steps, of which the first starts at time `first`."""

    first: int
    gains: Floats
    tie_noises: Floats
    ruled: int
    quiet: int  # the time from which there is no more noise


class Scratch(NamedTuple):
    """The run under way."""

    sums: NDArray[Any]  # padded to whole words
    on: Bytes  # of nodes and gates
    slopes: Floats  # of the bounds for the nodes' present values
    offsets: Floats
    limits: Floats  # for the leading bits of u, a stability above which a node stays as it is
    nodes: NDArray[np.uint32]  # room for a list of all
    picks: Words  # the next few: the node in the upper half, and the leading bits of u below it

    @classmethod
    def of(cls, tables: Tables, sum_type: type[np.integer[Any]]) -> "Scratch":
        """Allocate the arrays."""
        size = len(tables.gate_starts) - 1
        return cls(
            sums=empty_table(LANES * word_count(size), sum_type),
            on=np.zeros(tables.gate_starts[-1], np.uint8),
            slopes=np.empty(size),
            offsets=np.empty(size),
            limits=np.empty(len(_LOGITS) - 1),
            nodes=np.empty(size, np.uint32),
            picks=np.empty(_PICKS_AT_ONCE, np.uint64),
        )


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
                _fill_limits(tabled := rule, scratch.limits)
            stream = streams[run] + GAMMA * np.uint64(time * size)  # each step draws `size` numbers
            if schedule is not None:
                moving = _follow_schedule(
                    tables, targets, real, schedule, rule, stream, state, scratch
                )
            else:
                moving = _pick_nodes(tables, targets, real, rule, stream, state, scratch)
                for node in range(0 if moving or time < stretch.quiet else size):
                    if _flips(tables, real, rule, np.uint64(node), ONE, GAMMA, scratch):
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
        _set(tables, source, on, scratch)
        scratch.nodes[count] = source
        count += on
    for k in range(count):
        _send(tables, targets, scratch.nodes[k], np.int64(1), scratch)


@inlined
def _set(tables: Tables, node: Any, on: Any, scratch: Scratch) -> None:
    scratch.on[node] = on
    scratch.slopes[node] = tables.bounds[node, 2] * (2 * signed(on) - 1)
    scratch.offsets[node] = tables.bounds[node, on]


@inlined
def _fill_limits(rule: Rule, limits: Floats) -> None:
    heat, floor = 1 / rule[0], _tie_floor(rule)
    for place in range(len(limits)):
        limits[place] = max(heat * _LOGITS[place], floor)


@inlined
def _tie_floor(rule: Rule) -> float:
    """The stability above which ties are no concern. A coin toss needs no special care."""
    return -np.inf if rule[2] == 0.5 else 0.0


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
            node, place = picks[k] >> _HALF, np.uint32(picks[k]) >> (_HALF - _TABLE_BITS)
            # All of u is seldom needed, and the compiler then leaves it uncomputed.
            number = mix(before + GAMMA * (k + ONE)) * size
            if _flips(tables, real, rule, node, place, number, scratch):
                _flip(tables, targets, node, state, scratch)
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
            place = number >> (np.uint64(64) - _TABLE_BITS)
            if _flips(tables, real, rule, node, place, number, scratch):
                scratch.nodes[count] = node
                count += ONE
        for k in range(count):
            _flip(tables, targets, np.uint64(scratch.nodes[k]), state, scratch)
            moved = True
        start = end
    return moved


@inlined
def _flips(
    tables: Tables, real: RealRows, rule: Rule, node: Any, place: Any, number: Any, scratch: Scratch
) -> bool:
    """Whether an update changes a node, given u's place in the table and its 64 bits."""
    least = scratch.slopes[node] * scratch.sums[node] + scratch.offsets[node]
    if not rarely(not least > scratch.limits[place]):
        return False
    heat, most = 1 / rule[0], least + tables.bounds[node, 3]
    untied = least > _tie_floor(rule) or most < 0
    if untied and most < heat * _LOGITS[place + ONE]:
        return True
    uniform = (np.int64(number >> np.uint64(12)) + 0.5) * 2.0**-52
    limit = heat * math.log((1 - uniform) / uniform)
    if untied and (least > limit or most < limit):
        return bool(most < limit)
    return _flips_exactly(tables, real, rule, np.int64(node), uniform, scratch.on)


@inlined
def _flips_exactly(
    tables: Tables, real: RealRows, rule: Rule, node: Any, uniform: float, on: Bytes
) -> bool:
    for gate in range(tables.gate_starts[node], tables.gate_starts[node + 1]):
        on[gate] = turns_on(tables.exact, gate, on)
    exact, spin = field_of(tables.exact, node, on), 2 * signed(on[node]) - 1
    if real is None:
        return bool(exact * spin < 0)
    side = (exact > 0) - (exact < 0)
    return uniform < chance_of(-spin, spin, field_of(real, node, on), side, *rule)


@inlined
def _flip(tables: Tables, targets: Targets, node: Any, state: Words, scratch: Scratch) -> None:
    state[node >> np.uint64(6)] ^= ONE << (node & np.uint64(63))
    _set(tables, node, scratch.on[node] ^ ONE, scratch)
    _send(tables, targets, np.uint32(node), 2 * np.int64(scratch.on[node]) - 1, scratch)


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
