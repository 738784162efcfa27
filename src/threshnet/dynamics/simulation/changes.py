"""Runs that pay only for what changes: asynchronous ones, and those of large dense networks.

A run keeps each node's excess, which is positive if its next update turns it on. A node that
changes adds its outgoing weights to the excesses, or takes them away. Gates take no time:
they are brought up to date after every change.

Numba drops a branch on `argument is not None` when the argument is None. That is how one loop
serves dense and sparse weights, and both kinds of update, and compiles only what is used.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from threshnet.dynamics.simulation.sums import add_lanes, add_rows
from threshnet.dynamics.simulation.words import (
    GAMMA,
    LANES,
    ONE,
    BrentState,
    compare,
    last_mark,
    loop,
    mix,
    population,
)
from threshnet.network.stepping import Rows, Schedule
from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.intrinsics import rarely
from threshnet.runtime.jit import inlined, signed

Dense = NDArray[Any]  # a row for each source, padded to whole words
Sparse = tuple[Integers, NDArray[np.uint32], Integers]  # indptr by source, targets, weights
Gates = tuple[Integers, Integers]  # an integer form's `gate_owners` and `gate_starts`
# For dense weights that are rounded: the exact rows, and for each node how many values of its
# excess, from 0 downwards, leave it open whether the node turns on.
Rounding = tuple[Rows, Words]


class Scratch(NamedTuple):
    """Working arrays."""

    excess: NDArray[Any]
    wanted: Words  # where the excess is positive; for dense weights only
    unstable: Integers  # the nodes that an update would change
    places: Integers  # where each node is in `unstable`, or -1
    signs: Integers  # on a schedule, +1 for each of `unstable` that turns on, or else -1
    gates_on: Bits  # for each row that is a gate, its value


@loop
def advance(
    dense: Dense | None,
    sparse: Sparse | None,
    gates: Gates | None,
    rounding: Rounding | None,
    resting: NDArray[Any],
    schedule: Schedule | None,
    streams: Words | None,
    scratch: Scratch,
    states: Words,
    periods: Integers,
    brent: BrentState,
    max_steps: int,
    budget: int,
) -> int:
    """Finish runs until `budget` steps are spent, and return how many are finished.

    Updates follow the `schedule`, or are asynchronous, with one of `streams` for each run. A state
    becomes the least of its attractor, and its period stays 0 if it reached none.
    """
    steps = brent.steps[0]
    for run in range(len(states)):
        state = states[run]
        _load(dense, sparse, resting, state, scratch)
        if gates is not None and sparse is not None:
            for gate in range(len(scratch.places), len(resting)):
                scratch.gates_on[gate] = False
            _settle(sparse, len(scratch.places), len(resting), scratch)
        while not periods[run] and steps < max_steps:
            if budget <= 0:
                brent.steps[0] = steps
                return run
            if schedule is not None:
                periods[run] = _step_in_order(
                    dense, sparse, rounding, schedule, state, steps, brent, scratch
                )
            if streams is not None:
                if dense is not None:
                    periods[run] = _update_async_dense(dense, state, streams[run:], scratch)
                if sparse is not None:
                    periods[run] = _update_async_sparse(
                        sparse, gates, state, streams[run:], scratch
                    )
            steps, budget = steps + 1, budget - 1
        steps = 0
    return len(states)


@loop
def _load(
    dense: Dense | None,
    sparse: Sparse | None,
    resting: NDArray[Any],
    state: Words,
    scratch: Scratch,
) -> None:
    """Work out the excesses in `state`, from those when every node is off."""
    for node in range(len(resting)):
        scratch.excess[node] = resting[node]
    for word in range(len(state)):
        if dense is not None:
            scratch.wanted[word] = add_lanes(scratch.excess, dense[0], word, 0)
    for word in range(len(state)):
        on = state[word]
        while on:
            _send(dense, sparse, word * LANES + signed(trailing_zeros(on)), 1, scratch)
            on &= on - ONE


@loop
def _send(
    dense: Dense | None, sparse: Sparse | None, source: int, sign: int, scratch: Scratch
) -> None:
    """Tell the targets of `source` that it has turned on (+1) or off (-1)."""
    if dense is not None:
        for word in range(len(scratch.wanted)):
            scratch.wanted[word] = add_lanes(scratch.excess, dense[np.uint64(source)], word, sign)
    if sparse is not None:
        indptr, targets, weights = sparse
        for k in range(np.uint64(indptr[source]), np.uint64(indptr[source + 1])):
            scratch.excess[targets[k]] += sign * weights[k]


@loop
def _step_in_order(
    dense: Dense | None,
    sparse: Sparse | None,
    rounding: Rounding | None,
    schedule: Schedule,
    state: Words,
    steps: int,
    brent: BrentState,
    scratch: Scratch,
) -> int:
    """Make one pass of the schedule. Return the period if that closes a cycle, or else 0."""
    if not steps & (steps + 1):
        for word in range(len(state)):
            brent.mark[word] = brent.least[word] = state[word]
    order, ends = schedule
    start = changes = 0
    for end in ends:
        count = 0
        for k in range(np.uint64(start), np.uint64(end)):
            node = scratch.unstable[np.uint64(count)] = order[k]
            excess = np.int64(scratch.excess[np.uint64(node)])
            if rounding is not None and rarely(np.uint64(-excess) < rounding[1][np.uint64(node)]):
                excess = _exact_field(rounding[0], node, state)
            count += (excess > 0) != _is_on(state, node)
        for k in range(np.uint64(count)):
            scratch.signs[k] = _toggle(state, scratch.unstable[k])
            if sparse is not None:
                _send(None, sparse, scratch.unstable[k], scratch.signs[k], scratch)
        if dense is not None:
            changed = scratch.unstable[:count]
            for word in range(len(state) if count else 0):
                add_rows(scratch.excess, dense, dense.shape[1], word, changed, scratch.signs)
        start, changes = end, changes + count
    if not changes:
        return 1
    if compare(state, brent.mark):
        for word in range(len(state) if compare(state, brent.least) < 0 else 0):
            brent.least[word] = state[word]
        return 0
    for word in range(len(state)):
        state[word] = brent.least[word]
    return steps + 1 - last_mark(steps)


@loop
def _exact_field(rows: Rows, node: int, state: Words) -> Any:
    indptr, sources, weights, bias = rows
    field = bias[node]
    for k in range(indptr[node], indptr[node + 1]):
        field += weights[k] * (2 * _is_on(state, np.int64(sources[k])) - 1)
    return field


# Picking a stable node changes nothing. So picking among the unstable nodes alone reaches each
# fixed point with the same probability as picking among all nodes.


@loop
def _update_async_dense(dense: Dense, state: Words, stream: Words, scratch: Scratch) -> bool:
    """Make as many changes as there are nodes, or return True at a fixed point."""
    for _ in range(len(scratch.places)):
        count = 0
        for word in range(len(state)):
            count += population(state[word] ^ scratch.wanted[word])
        if not count:
            return True
        node = _select(state, scratch.wanted, _draw(stream, count))
        _send(dense, None, node, _toggle(state, node), scratch)
    return False


@loop
def _update_async_sparse(
    sparse: Sparse, gates: Gates | None, state: Words, stream: Words, scratch: Scratch
) -> bool:
    """Like `_update_async_dense`, with the unstable nodes in a list."""
    indptr, targets, _ = sparse
    count = 0
    for node in range(len(scratch.places)):
        unstable = _is_unstable(state, node, scratch)
        scratch.unstable[count], scratch.places[node] = node, count if unstable else -1
        count += unstable
    for _change in range(len(scratch.places)):
        if not count:
            return True
        node = scratch.unstable[_draw(stream, count)]
        _send(None, sparse, node, _toggle(state, node), scratch)
        count = _enlist(state, node, count, scratch)
        for target in targets[indptr[node] : indptr[node + 1]]:
            reader = np.int64(target)
            if gates is not None and reader >= len(scratch.places):
                owners, starts = gates
                gate, reader = reader, owners[reader - len(scratch.places)]
                if (scratch.excess[gate] > 0) == scratch.gates_on[gate]:
                    continue
                _settle(sparse, gate, starts[reader + 1], scratch)
            count = _enlist(state, reader, count, scratch)
    return False


@loop
def _settle(sparse: Sparse, first: Any, end: int, scratch: Scratch) -> None:
    """Bring a range of gates up to date. No gate reads a later one, so one pass is enough."""
    for gate in range(first, end):
        on = scratch.excess[gate] > 0
        if on != scratch.gates_on[gate]:
            scratch.gates_on[gate] = on
            _send(None, sparse, gate, 2 * on - 1, scratch)


@loop
def _enlist(state: Words, node: Any, count: int, scratch: Scratch) -> int:
    """Put a node on the list of unstable nodes, or take it off. Return the new length."""
    place = scratch.places[np.uint64(node)]
    if _is_unstable(state, node, scratch) == (place >= 0):
        return count
    if place < 0:
        scratch.unstable[count], scratch.places[node] = node, count
        return count + 1
    last = scratch.unstable[place] = scratch.unstable[count - 1]
    scratch.places[last], scratch.places[node] = place, -1
    return count - 1


@loop
def _is_unstable(state: Words, node: int, scratch: Scratch) -> bool:
    return bool((scratch.excess[np.uint64(node)] > 0) != _is_on(state, node))


@inlined
def _is_on(state: Words, node: Any) -> bool:
    return bool(state[np.uint64(node >> 6)] >> np.uint64(node & 63) & ONE)


@loop
def _toggle(state: Words, node: int) -> int:
    """Change a node, and return +1 if it is now on, or else -1."""
    word, bit = np.uint64(node >> 6), np.uint64(node & 63)
    state[word] ^= ONE << bit
    return int(2 * np.int64(state[word] >> bit & ONE) - 1)


@loop
def _draw(stream: Words, count: int) -> int:
    """A random number below `count`, by SplitMix64."""
    stream[0] += GAMMA
    return int(np.int64(np.int64(mix(stream[0]) >> np.uint64(11)) * 2.0**-53 * count))


@loop
def _select(state: Words, wanted: Words, rank: int) -> Any:
    """The unstable node that has `rank` others before it."""
    for word in range(len(state)):
        unstable = state[word] ^ wanted[word]
        if rank < population(unstable):
            for _ in range(rank):
                unstable &= unstable - ONE
            return word * LANES + signed(trailing_zeros(unstable))
        rank -= population(unstable)
    return -1
