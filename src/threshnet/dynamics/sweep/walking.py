"""Walking states in batches until they meet the memo, and counting where they end.

A walker is one word: a state in the low bits, and above it the number of swept states whose
successor that is. Each of those is counted one step deeper than the walker's state. The loops
are short and have next to no branch that depends on the data, so that their waits overlap.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros

from threshnet.dynamics.sweep.lanes import BUCKET, matches, pack_eight
from threshnet.dynamics.sweep.memo import (
    ATTRACTORS,
    LOCK,
    Memo,
    home,
    is_full,
    learn_fate,
    look_up,
    record_shortcuts,
    search,
)
from threshnet.dynamics.sweep.memo_sizing import padded
from threshnet.dynamics.sweep.stepping import Machine, folded, step_all, tag_shift
from threshnet.runtime.arrays import Integers
from threshnet.runtime.intrinsics import atomic_load, atomic_swap, prefetch, rarely
from threshnet.runtime.jit import inlined, kernel, signed

MOST_WALKERS = 4096  # in one batch
AHEAD = 48  # how many items ahead memory is asked for
_PATIENCE = 24  # steps past the memo's level, after which a walker is deferred
BACKLOG = 2 * MOST_WALKERS  # of deferred walkers, or of shortcuts
_DEFERRED, _SHORTCUTS = 0, 1  # the places in `Desk.lengths`


class Desk(NamedTuple):
    """One thread's totals and work in hand."""

    basins: Integers  # two for each attractor, used in turn, so that additions need not queue
    depths: Integers
    batch: Integers  # states on their way, each tagged with its walker's place among the walkers
    keys: Integers
    places: Integers  # where in the memo each is looked for
    found: Integers
    arrived: Integers  # those of the batch that were found
    at_level: Integers  # by walker: its state at the step from which the memo should know it
    deferred: Integers  # walkers that did not meet the memo
    shortcuts: Integers  # pairs of a state and its fate, on their way into the memo
    lengths: Integers  # of those two


def empty_desk() -> Desk:
    """A desk with no room for totals yet."""
    totals, scratch = np.empty((2, 0), np.int64), np.empty((6, MOST_WALKERS + AHEAD), np.int64)
    lists, lengths = np.empty((2, 2 * BACKLOG), np.int64), np.zeros(2, np.int64)
    return Desk._make((*totals, *scratch, *lists, lengths))


def fitted(desk: Desk, memo: Memo) -> Desk:
    """The desk, with room for all that a memo can hold."""
    desk.lengths[_SHORTCUTS] = 0  # their fates were packed for the memo before
    basins = padded(desk.basins, 2 * len(memo.leaders))
    depths = padded(desk.depths, (1 << memo.depth_bits) + memo.level + _PATIENCE)
    return Desk(basins, depths, *desk[2:])


@kernel(_nrt=False)
def pack(
    words: Integers, marks: Integers, count: int, marked: np.bool_, to: Integers, end: int
) -> int:
    """Append at `to[end]` those of `words[:count]` whose mark is (not) 0; return the new end."""
    for k in range(8):
        marks[np.uint64(count + k)] = not marked
    for start in range(0, count, 8):
        end = pack_eight(words, marks, start, marked, to, end)
    return end


@kernel(_nrt=False)
def walk(machine: Machine, memo: Memo, desk: Desk, walkers: Integers) -> None:
    """Count the walkers that meet the memo in time, and defer the others."""
    batch, shift, count = desk.batch, tag_shift(machine), len(walkers)
    state_mask, known = (1 << shift) - 1, atomic_load(memo.status, ATTRACTORS)
    for k in range(count):
        batch[k] = walkers[k] & state_mask | k << shift
    for steps in range(1, memo.level + _PATIENCE):
        step_all(machine, batch, count, signed(0))
        for k in range(count):
            batch[k] = folded(machine, batch[k])
            state = batch[k] & state_mask
            desk.keys[k], desk.places[k] = state + 1, home(memo.cells, state)
        hits = _look_up_batch(memo, desk, count)
        _count_arrivals(memo, desk, walkers, shift, hits, steps, known)
        count -= hits
        if not count:
            break
        for k in range(count if steps == memo.level else 0):
            desk.at_level[np.uint64(batch[k] >> shift)] = batch[k] & state_mask
    for k in range(count):
        _append(desk.deferred, desk.lengths, _DEFERRED, walkers[np.uint64(batch[k] >> shift)])


@inlined
def _look_up_batch(memo: Memo, desk: Desk, count: int) -> int:
    """Move the states that the memo knows to `arrived`, with `places` pointing at their fates."""
    cells, places, found = memo.cells, desk.places, desk.found
    for k in range(min(count, AHEAD)):
        prefetch(cells, places[k])
    for k in range(count):
        prefetch(cells, places[k + AHEAD])
        bucket = np.uint64(places[k])
        found[k] = matches(cells, bucket, desk.keys[k])
        if rarely(is_full(cells, bucket)):
            places[k], found[k] = search(cells, desk.keys[k] - 1, bucket)
    for k in range(count):
        places[k] += BUCKET + 63 - leading_zeros(found[k])
    for k in range(8):
        found[np.uint64(count + k)] = 0
    hits = left = signed(0)
    for start in range(0, count, 8):
        pack_eight(places, found, start, True, places, hits)
        hits = pack_eight(desk.batch, found, start, True, desk.arrived, hits)
        left = pack_eight(desk.batch, found, start, False, desk.batch, left)
    return int(hits)


@inlined
def _count_arrivals(
    memo: Memo, desk: Desk, walkers: Integers, shift: int, count: int, steps: int, known: int
) -> None:
    fates, counted, depth_mask = desk.places, desk.keys, (1 << memo.depth_bits) - 1
    for k in range(count):
        fates[k] = memo.cells[np.uint64(fates[k])]
        counted[k] = walkers[np.uint64(desk.arrived[k] >> shift)]

    lowest, highest = 1 << 62, 0
    for k in range(count):
        lowest, highest = min(lowest, fates[k]), max(highest, fates[k])
    for k in range(0 if lowest and highest >> memo.depth_bits <= known else count):
        # A walker may have gone round a cycle while that was being written.
        if not 0 < fates[k] >> memo.depth_bits <= known:
            _append(desk.deferred, desk.lengths, _DEFERRED, counted[k])
            fates[k] = counted[k] = 0

    for k in range(count):
        desk.basins[np.uint64(2 * (fates[k] >> memo.depth_bits) + (k & 1))] += counted[k] >> shift
        desk.depths[np.uint64((fates[k] & depth_mask) + steps + 1)] += counted[k] >> shift

    if steps == 1:  # first states are not looked up, so those that reached a cycle may be on it
        for k in range(count):
            desk.found[k] = fates[k] & depth_mask
        moved = 0
        for k in range(pack(counted, desk.found, count, np.bool_(False), counted, signed(0))):
            fate = look_up(memo.cells, counted[k] & (1 << shift) - 1)
            moved += counted[k] >> shift & -signed((fate != 0) & (fate & depth_mask == 0))
        desk.depths[1] += moved
        desk.depths[2] -= moved

    late = steps - memo.level
    for k in range(count if late > 0 else 0):
        fits = (fates[k] & depth_mask) + late <= depth_mask
        if fates[k] and fits and desk.lengths[_SHORTCUTS] < 2 * BACKLOG:
            state = desk.at_level[np.uint64(desk.arrived[k] >> shift)]
            _append(desk.shortcuts, desk.lengths, _SHORTCUTS, state)
            _append(desk.shortcuts, desk.lengths, _SHORTCUTS, fates[k] + late)


@inlined
def _append(items: Integers, lengths: Integers, which: int, item: int) -> None:
    items[np.uint64(lengths[which])] = item
    lengths[which] += 1


@inlined
def settle(machine: Machine, memo: Memo, desk: Desk, stop: Integers) -> int:
    """Teach the memo, and count the deferred walkers, unless another thread has its lock.

    Returns how many are still deferred. If the memo runs out of room, the lock stays taken.
    """
    lengths, shift = desk.lengths, tag_shift(machine)
    if lengths[_DEFERRED] + lengths[_SHORTCUTS] and not atomic_swap(memo.status, LOCK, 1):
        recorded = record_shortcuts(memo, desk.shortcuts[: lengths[_SHORTCUTS]])
        lengths[_SHORTCUTS] = 0
        while recorded and lengths[_DEFERRED]:
            walker = desk.deferred[lengths[_DEFERRED] - 1]
            fate = learn_fate(machine, memo, walker & (1 << shift) - 1, stop)
            recorded = fate != 0
            if recorded:
                desk.basins[2 * (fate >> memo.depth_bits)] += walker >> shift
                desk.depths[(fate & (1 << memo.depth_bits) - 1) + 1] += walker >> shift
                lengths[_DEFERRED] -= 1
        atomic_swap(memo.status, LOCK, not recorded)
    return int(lengths[_DEFERRED])
