"""Following runs in batches until they meet the memo, and counting where they end.

A run is one word. Its low bits are a state, and its high bits are the number of swept states
that have this state as their successor. Those swept states are counted one step deeper than the
run's state. The loops are short and have almost no branches that depend on the data, so the CPU
can wait for several memory reads at once.

A look-up in a large memo costs more than a step. So runs take their first steps without one, for
as long as most of them would not be found.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numpy.typing import NDArray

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
from threshnet.dynamics.sweep.stepping import StepTables, folded, step_all, tag_shift
from threshnet.runtime.arrays import Integers
from threshnet.runtime.intrinsics import atomic_load, atomic_swap, prefetch, rarely
from threshnet.runtime.jit import inlined, kernel, signed

MOST_RUNS = 4096  # in one batch
AHEAD = 128  # how many items ahead memory is asked for; they must outlast a read from main memory
_NEAR_BYTES = 1 << 19  # such a table stays in a core's own cache, and needs no prefetching
_PATIENCE = 24  # steps past the memo's level, after which a run is deferred
_RETRACE_COST = 8  # of a run that reached a cycle unseen, in look-ups
BACKLOG = 2 * MOST_RUNS  # of deferred runs, or of shortcuts
_DEFERRED, _SHORTCUTS = 0, 1  # the places in `Workspace.lengths`


class Workspace(NamedTuple):
    """One thread's totals and working arrays."""

    basins: Integers  # two for each attractor, used in turn, so that additions need not queue
    depths: Integers
    batch: Integers  # states on their way, each tagged with its run's place among the runs
    keys: Integers  # the memo's key for each of those states
    places: Integers  # where in the memo each is looked for
    found: Integers  # a bit for each key's place in its bucket, or 0
    arrived: Integers  # the states of the batch that the memo knows
    at_level: Integers  # by run: its state at the step from which the memo should know it
    deferred: Integers  # runs that did not meet the memo
    shortcuts: Integers  # pairs of a state and its fate, on their way into the memo
    lengths: Integers  # of `deferred` and `shortcuts`
    unseen: Integers  # one number: the steps after which runs are not looked up at present


def empty_workspace() -> Workspace:
    """A workspace with no room for totals yet."""
    totals, scratch = np.empty((2, 0), np.int64), np.empty((6, MOST_RUNS + 8), np.int64)
    lists, lengths = np.empty((2, 2 * BACKLOG), np.int64), np.zeros(2, np.int64)
    return Workspace._make((*totals, *scratch, *lists, lengths, np.zeros(1, np.int64)))


def fitted(workspace: Workspace, memo: Memo) -> Workspace:
    """The workspace, with room for every attractor and depth that a memo can hold."""
    workspace.lengths[_SHORTCUTS] = 0  # their fates were packed for the previous memo
    basins = padded(workspace.basins, 2 * len(memo.representatives))
    depths = padded(workspace.depths, (1 << memo.depth_bits) + memo.level + _PATIENCE)
    return Workspace(basins, depths, *workspace[2:])


@kernel(_nrt=False)
def pack(
    words: Integers, marks: Integers, count: int, marked: np.bool_, to: Integers, end: int
) -> int:
    """Append some of `words[:count]` at `to[end]`, and return the new end.

    A word is taken if `marked` is true and its mark is not 0, or if both are false.
    """
    for k in range(8):
        marks[np.uint64(count + k)] = not marked
    for start in range(0, count, 8):
        end = pack_eight(words, marks, start, marked, to, end)
    return end


@inlined
def prefetch_first(table: NDArray[Any], places: Integers, count: int) -> int:
    """Ask for the first `AHEAD` of `count` places. Return how many are left to ask for."""
    if len(table) * table.itemsize <= _NEAR_BYTES:
        return 0
    for k in range(min(count, AHEAD)):
        prefetch(table, places[k])
    return count - AHEAD


@kernel(_nrt=False)
def walk(tables: StepTables, memo: Memo, workspace: Workspace, runs: Integers) -> None:
    """Count the runs that meet the memo in time, and defer the others."""
    batch, shift, count = workspace.batch, tag_shift(tables), len(runs)
    state_mask, known = (1 << shift) - 1, atomic_load(memo.status, ATTRACTORS)
    unseen = workspace.unseen[0]
    for k in range(count):
        batch[k] = runs[k] & state_mask | k << shift
    for steps in range(1, memo.level + _PATIENCE):
        step_all(tables, batch, count, signed(0))
        if steps <= unseen:
            continue
        for k in range(count):
            batch[k] = folded(tables, batch[k])
            state = batch[k] & state_mask
            workspace.keys[k], workspace.places[k] = state + 1, home(memo.cells, state)
        hits = _look_up_batch(memo, workspace, count)
        _count_arrivals(memo, workspace, runs, shift, hits, steps, known)
        if steps == unseen + 1:
            # Look later while few are found, and sooner if nearly all are or many need retracing.
            found = hits + _RETRACE_COST * _retrace(tables, memo, workspace, hits, steps)
            change = signed(2 * found < count) - signed(8 * found > 7 * count)
            workspace.unseen[0] = min(max(unseen + change, 0), memo.most_unseen)
        count -= hits
        if not count:
            break
        for k in range(count if steps == memo.level else 0):
            workspace.at_level[np.uint64(batch[k] >> shift)] = batch[k] & state_mask
    for k in range(count):
        _append(
            workspace.deferred, workspace.lengths, _DEFERRED, runs[np.uint64(batch[k] >> shift)]
        )


@inlined
def _look_up_batch(memo: Memo, workspace: Workspace, count: int) -> int:
    """Move the states that the memo knows to `arrived`, with `places` pointing at their fates."""
    cells, places, found = memo.cells, workspace.places, workspace.found
    to_prefetch = prefetch_first(cells, places, count)
    for k in range(count):
        if k < to_prefetch:
            prefetch(cells, places[np.uint64(k + AHEAD)])
        bucket = np.uint64(places[k])
        found[k] = matches(cells, bucket, workspace.keys[k])
        if rarely(is_full(cells, bucket)):
            places[k], found[k] = search(cells, workspace.keys[k] - 1, bucket)
        if cells.itemsize == 8:  # the fates are then in a cache line of their own
            prefetch(cells, places[k] + BUCKET * (found[k] != 0))
    for k in range(count):
        places[k] += BUCKET + 63 - leading_zeros(found[k])
    for k in range(8):
        found[np.uint64(count + k)] = 0
    hits = left = signed(0)
    for start in range(0, count, 8):
        pack_eight(places, found, start, True, places, hits)
        hits = pack_eight(workspace.batch, found, start, True, workspace.arrived, hits)
        left = pack_eight(workspace.batch, found, start, False, workspace.batch, left)
    return int(hits)


@inlined
def _count_arrivals(
    memo: Memo,
    workspace: Workspace,
    runs: Integers,
    shift: int,
    count: int,
    steps: int,
    known: int,
) -> None:
    """Add the runs in `arrived` to the totals. The first `known` attractors are complete."""
    fates, counted, depth_mask = workspace.places, workspace.keys, (1 << memo.depth_bits) - 1
    for k in range(count):
        fates[k] = memo.cells[np.uint64(fates[k])]
        counted[k] = runs[np.uint64(workspace.arrived[k] >> shift)]

    lowest, highest = 1 << 62, 0
    for k in range(count):
        lowest, highest = min(lowest, fates[k]), max(highest, fates[k])
    for k in range(0 if lowest and highest >> memo.depth_bits <= known else count):
        # A run may have gone round a cycle while that was being written.
        if not 0 < fates[k] >> memo.depth_bits <= known:
            _append(workspace.deferred, workspace.lengths, _DEFERRED, counted[k])
            fates[k] = counted[k] = 0

    for k in range(count):
        workspace.basins[np.uint64(2 * (fates[k] >> memo.depth_bits) + (k & 1))] += (
            counted[k] >> shift
        )
        workspace.depths[np.uint64((fates[k] & depth_mask) + steps + 1)] += counted[k] >> shift

    late = steps - memo.level
    for k in range(count if late > 0 else 0):
        fits = (fates[k] & depth_mask) + late <= depth_mask
        if fates[k] and fits and workspace.lengths[_SHORTCUTS] < 2 * BACKLOG:
            state = workspace.at_level[np.uint64(workspace.arrived[k] >> shift)]
            _append(workspace.shortcuts, workspace.lengths, _SHORTCUTS, state)
            _append(workspace.shortcuts, workspace.lengths, _SHORTCUTS, fates[k] + late)


@inlined
def _retrace(tables: StepTables, memo: Memo, workspace: Workspace, count: int, taken: int) -> int:
    """Correct the depths of the arrivals that their first look-up found on a cycle.

    Each has been counted one too deep for every earlier state of its run that is on the cycle too.
    Return how many they are.
    """
    fates, counted, shift = workspace.places, workspace.keys, tag_shift(tables)
    depth_mask = (1 << memo.depth_bits) - 1
    for k in range(count):
        workspace.found[k] = fates[k] & depth_mask
    count = pack(counted, workspace.found, count, np.bool_(False), counted, signed(0))
    for steps in range(taken):
        if steps:
            step_all(tables, counted, count, signed(0))
        moved = 0
        for k in range(count):
            fate = look_up(memo.cells, folded(tables, counted[k] & (1 << shift) - 1))
            moved += counted[k] >> shift & -signed((fate != 0) & (fate & depth_mask == 0))
        workspace.depths[steps + 1] += moved
        workspace.depths[steps + 2] -= moved
    return count


@inlined
def _append(items: Integers, lengths: Integers, which: int, item: int) -> None:
    items[np.uint64(lengths[which])] = item
    lengths[which] += 1


@inlined
def settle(tables: StepTables, memo: Memo, workspace: Workspace, stop: Integers) -> int:
    """Add shortcuts to the memo and count the deferred runs, if the memo's lock is free.

    Return how many runs are still deferred. If the memo runs out of room, the lock stays taken.
    """
    lengths, shift = workspace.lengths, tag_shift(tables)
    if lengths[_DEFERRED] + lengths[_SHORTCUTS] and not atomic_swap(memo.status, LOCK, 1):
        recorded = record_shortcuts(memo, workspace.shortcuts[: lengths[_SHORTCUTS]])
        lengths[_SHORTCUTS] = 0
        while recorded and lengths[_DEFERRED]:
            run = workspace.deferred[lengths[_DEFERRED] - 1]
            fate = learn_fate(tables, memo, run & (1 << shift) - 1, stop)
            recorded = fate != 0
            if recorded:
                workspace.basins[2 * (fate >> memo.depth_bits)] += run >> shift
                workspace.depths[(fate & (1 << memo.depth_bits) - 1) + 1] += run >> shift
                lengths[_DEFERRED] -= 1
        atomic_swap(memo.status, LOCK, not recorded)
    return int(lengths[_DEFERRED])
