"""The memo: all cycles found so far, and the states on the most used paths into them.

The memo gives the fate of each of these states, which is its attractor and its depth. It is a hash
table that threads read without a lock while one thread adds to it. This is safe because each word
in it is written once, and because a reader trusts only the entries of attractors that were
complete when its batch began.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros
from numpy.typing import NDArray

from threshnet.dynamics.sweep.lanes import BUCKET, matches
from threshnet.dynamics.sweep.stepping import StepTables, folded, step
from threshnet.runtime.arrays import Integers
from threshnet.runtime.intrinsics import atomic_add, atomic_load, prefetch, rarely
from threshnet.runtime.jit import inlined, kernel, signed

# The places in `Memo.status`. What every batch reads is two cache lines from what is written.
ATTRACTORS = 0
LOCK, ENTRIES, CORE, WANTED_ENTRIES, WANTED_DEPTH = 16, 17, 18, 19, 20
STATUS_LENGTH = 24

GOLDEN = 0x9E3779B97F4A7C15  # 2^64 over the golden ratio, for Fibonacci hashing
CELLS_PER_ENTRY = 4  # a key and a fate, in a table that is at most half full


class Memo(NamedTuple):
    """A key is a state + 1, and a fate is `attractor << depth_bits | depth`.

    Attractors count from 1, so that 0 means "nothing" in both.
    """

    cells: NDArray[Any]  # each bucket has BUCKET keys and then their fates, in 32 bits if they fit
    depth_bits: int
    level: int  # it aims to hold the states that runs reach after this many steps
    most_unseen: int  # steps that runs may take without a look-up; always fewer than `level`
    representatives: Integers  # the least word of each attractor
    status: Integers


@inlined
def home(cells: NDArray[Any], state: int) -> np.uint64:
    """The bucket in which the search for a state begins."""
    hashed = np.uint64(state) * np.uint64(GOLDEN)
    return hashed >> np.uint64(leading_zeros(len(cells)) + 1) & ~np.uint64(2 * BUCKET - 1)


@inlined
def is_full(cells: NDArray[Any], bucket: np.uint64) -> bool:
    """Whether keys that belong in a bucket may have spilled into the next."""
    return bool(cells[bucket + np.uint64(BUCKET - 1)] != 0)


@inlined
def search(cells: NDArray[Any], state: int, bucket: np.uint64) -> tuple[np.uint64, int]:
    """Search from `bucket` on. Return the state's bucket, and a bit for its place there or 0."""
    found = matches(cells, bucket, state + 1)
    while rarely(is_full(cells, bucket)) and not found:
        bucket = bucket + np.uint64(2 * BUCKET) & np.uint64(len(cells) - 1)
        found = matches(cells, bucket, state + 1)
    return bucket, found


@inlined
def look_up(cells: NDArray[Any], state: int) -> int:
    """A state's fate, or 0 if the memo does not have the state."""
    bucket, found = search(cells, state, home(cells, state))
    place = bucket + np.uint64(BUCKET + trailing_zeros(found | 1 << BUCKET - 1))
    return signed(cells[place]) & -signed(found != 0)


@inlined
def _record(cells: NDArray[Any], state: int, fate: int) -> None:
    bucket = home(cells, state)
    while is_full(cells, bucket):
        bucket = bucket + np.uint64(2 * BUCKET) & np.uint64(len(cells) - 1)
    place = bucket + np.uint64(trailing_zeros(matches(cells, bucket, 0)))
    cells[place + np.uint64(BUCKET)], cells[place] = fate, state + 1


@kernel(_nrt=False)
def learn_fate(tables: StepTables, memo: Memo, start: int, stop: Integers) -> int:
    """Follow a state to its attractor, record the path, and return the state's fate.

    The caller holds the lock. The result is 0 if `stop[0]` was set, or if the memo lacks room. In
    the second case, the memo's status says how much room is wanted.
    """
    cells, status = memo.cells, memo.status
    capacity = len(cells) // CELLS_PER_ENTRY
    state, steps, mark, marked_at = start, 0, -1, 0
    fate = look_up(cells, state)
    while not fate:
        if state == mark:  # Brent's method has found a new cycle
            if not _record_cycle(tables, memo, state, steps - marked_at, stop):
                return 0
            state, steps = start, 0  # again, to see where the path joins it
        elif steps > 4 * capacity or atomic_load(stop, 0):
            status[WANTED_ENTRIES] = capacity
            return 0
        else:
            if steps >= 2 * marked_at:
                mark, marked_at = state, steps
            state, steps = folded(tables, step(tables, state)), steps + 1
        fate = look_up(cells, state)

    depth = (fate & (1 << memo.depth_bits) - 1) + steps
    if status[ENTRIES] + steps > capacity or depth >> memo.depth_bits:
        status[WANTED_DEPTH], status[WANTED_ENTRIES] = depth, steps
        return 0
    status[ENTRIES] += steps
    state = start
    for taken in range(steps):
        _record(cells, state, fate + steps - taken)
        state = folded(tables, step(tables, state))
        if atomic_load(stop, 0):
            return 0
    return fate + steps


@kernel(_nrt=False)
def _record_cycle(tables: StepTables, memo: Memo, state: int, period: int, stop: Integers) -> bool:
    status, attractor = memo.status, memo.status[ATTRACTORS] + 1
    capacity = len(memo.cells) // CELLS_PER_ENTRY
    if status[ENTRIES] + period > capacity or attractor == len(memo.representatives):
        status[WANTED_ENTRIES] = period
        return False
    least = state
    for _ in range(period):
        _record(memo.cells, state, attractor << memo.depth_bits)
        state = folded(tables, step(tables, state))
        least = min(least, state)
        if atomic_load(stop, 0):
            return False
    memo.representatives[attractor] = least
    status[ENTRIES] += period
    status[CORE] += period
    atomic_add(status, ATTRACTORS, 1)
    return True


@kernel(_nrt=False)
def record_shortcuts(memo: Memo, pairs: Integers) -> bool:
    """Record pairs of a state and its fate, if there is room. The caller holds the lock."""
    cells, status = memo.cells, memo.status
    if status[ENTRIES] + len(pairs) // 2 > len(cells) // CELLS_PER_ENTRY:
        status[WANTED_ENTRIES] = len(pairs)
        return False
    for k in range(0, len(pairs), 2):
        prefetch(cells, signed(home(cells, pairs[k])))
    for k in range(0, len(pairs), 2):
        if not look_up(cells, pairs[k]):
            _record(cells, pairs[k], pairs[k + 1])
            status[ENTRIES] += 1
    return True


@kernel(_nrt=False)
def copy_entries(old: Memo, new: Memo, only_cycles: bool, stop: Integers) -> None:
    """Fill an empty memo from another."""
    new.status[ENTRIES] = 0
    for bucket in range(0, len(old.cells), 2 * BUCKET):
        for place in range(bucket, bucket + BUCKET):
            fate = signed(old.cells[place + BUCKET])
            attractor, depth = fate >> old.depth_bits, fate & (1 << old.depth_bits) - 1
            if fate and not (only_cycles and depth):
                _record(
                    new.cells, signed(old.cells[place]) - 1, attractor << new.depth_bits | depth
                )
                new.status[ENTRIES] += 1
        if atomic_load(stop, 0):
            return
