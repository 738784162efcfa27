"""The hot loop: step blocks of states, merge equal successors, and start runs from them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.sweep.memo import ENTRIES, GOLDEN, WANTED_ENTRIES, Memo
from threshnet.dynamics.sweep.plan import Plan
from threshnet.dynamics.sweep.rules import BATCH
from threshnet.dynamics.sweep.stepping import StepTables, folded, step_range, tag_shift
from threshnet.dynamics.sweep.walking import (
    AHEAD,
    BACKLOG,
    MOST_RUNS,
    Workspace,
    pack,
    prefetch_first,
    settle,
    walk,
)
from threshnet.runtime.allocation import empty_table
from threshnet.runtime.arrays import Integers
from threshnet.runtime.intrinsics import atomic_add, atomic_load, prefetch, rarely
from threshnet.runtime.jit import inlined, kernel, signed

# The places in a sweep's `control` array, which its threads share.
STOP, END_BLOCK, NEXT_BLOCK = 0, 1, 16
CONTROL_LENGTH = 24
# The places in `SuccessorCache.cursor`.
_WORD, _BLOCK_END, _FLUSHED, _FEW_MISSES, _READY = range(5)

_CHUNK = min(MOST_RUNS // 2, BATCH)
_MOST_BITS = 20  # of the number of slots; a larger table does not fit in the CPU's cache
_FEWEST_COUNT_BITS, _MOST_COUNT_BITS = 7, 15  # a run has room for 15 beside 48 nodes


class SuccessorCache(NamedTuple):
    """One thread's direct-mapped cache of successors and their counts, and the thread's position.

    A state is scrambled by a multiplication that can be undone. The high bits of the result pick
    a slot, so the slot holds only the other bits and a count. A million slots fit in a CPU's cache.
    """

    slots: NDArray[Any]
    state_mask: int
    rest_bits: int
    count_bits: int
    scramble: int
    unscramble: int
    ready: Integers  # runs: the states that were evicted, with their counts
    cursor: Integers


def empty_cache(plan: Plan) -> SuccessorCache:
    """An empty successor cache of the size that suits a plan."""
    size = len(plan.layout.nodes)
    dtype, width = (np.uint16, 16) if plan.narrow else (np.uint32, 32)
    bits = max(min(plan.layout.swept - 2, _MOST_BITS), size - width + _FEWEST_COUNT_BITS, 0)
    slots, count_bits = empty_table(1 << bits, dtype), min(width - (size - bits), _MOST_COUNT_BITS)
    scramble = GOLDEN >> 64 - size | 1
    ready, cursor = np.empty(MOST_RUNS + 8, np.int64), np.zeros(_READY + 1, np.int64)
    unscramble = pow(scramble, -1, 1 << size)
    return SuccessorCache(
        slots, (1 << size) - 1, size - bits, count_bits, scramble, unscramble, ready, cursor
    )


@kernel(_nrt=False)
def sweep_blocks(
    tables: StepTables,
    memo: Memo,
    workspace: Workspace,
    cache: SuccessorCache,
    block_bits: int,
    control: Integers,
) -> bool:
    """Take blocks until none is left, and return True.

    Return False if the sweep was stopped, or if it has to wait for the memo. Another call then
    continues where this one ended.
    """
    cursor, chunk = cache.cursor, min(_CHUNK, 1 << block_bits)
    while not atomic_load(control, STOP):
        deferred = settle(tables, memo, workspace, control)
        if deferred > BACKLOG or atomic_load(memo.status, WANTED_ENTRIES):
            break
        if cursor[_READY]:
            # While the memo is small, most runs miss it, so few are tried at once.
            first = max(0, cursor[_READY] - 16 - memo.status[ENTRIES])
            walk(tables, memo, workspace, cache.ready[first : cursor[_READY]])
            cursor[_READY] = first
        elif cursor[_WORD] < cursor[_BLOCK_END]:
            while cursor[_READY] < _CHUNK and cursor[_WORD] < cursor[_BLOCK_END]:
                step_range(tables, cursor[_WORD], chunk, workspace.batch)
                _merge(tables, cache, workspace, chunk)
                cursor[_WORD] += chunk
        elif cursor[_FLUSHED] == len(cache.slots):
            return not deferred
        else:
            block = atomic_add(control, NEXT_BLOCK, 1)
            if block < control[END_BLOCK]:
                cursor[_WORD], cursor[_BLOCK_END] = block << block_bits, block + 1 << block_bits
                continue
            while cursor[_READY] < _CHUNK and cursor[_FLUSHED] < len(cache.slots):
                _flush(tables, cache, workspace)
    return False


@inlined
def _merge(tables: StepTables, cache: SuccessorCache, workspace: Workspace, count: int) -> None:
    """Put `batch[:count]` into the cache, and the evicted states into `ready`."""
    slots, batch, places = cache.slots, workspace.batch, workspace.places
    full, misses = np.uint64((1 << cache.count_bits) - 1), 0
    for k in range(count):
        scrambled = folded(tables, batch[k]) * cache.scramble & cache.state_mask
        places[k] = scrambled >> cache.rest_bits
        batch[k] = (scrambled & (1 << cache.rest_bits) - 1) << cache.count_bits
    if cache.cursor[_FEW_MISSES]:  # where misses are rare, a branch beats waiting for the slot
        for k in range(count):
            fresh, place = batch[k], np.uint64(places[k])
            if rarely(np.uint64(signed(slots[place]) - fresh) >= full):
                places[misses], batch[misses], slots[place] = place, slots[place], fresh
                misses += 1
            slots[place] += 1
        _make_ready(tables, cache, workspace, misses)
    else:
        residents, to_prefetch = workspace.found, prefetch_first(slots, places, count)
        for k in range(count):
            if k < to_prefetch:
                prefetch(slots, places[np.uint64(k + AHEAD)])
            fresh, place = batch[k], np.uint64(places[k])
            residents[k] = resident = signed(slots[place])
            slots[place] = (resident if np.uint64(resident - fresh) < full else fresh) + 1
        for k in range(count):  # apart from the loop above, this one runs in vectors
            same = np.uint64(residents[k] - batch[k]) < full
            batch[k], misses = 0 if same else residents[k], misses + (not same)
        _make_ready(tables, cache, workspace, count)
    cache.cursor[_FEW_MISSES] = 16 * misses < count


@inlined
def _flush(tables: StepTables, cache: SuccessorCache, workspace: Workspace) -> None:
    """Move the next part of the cache to `ready`."""
    start = cache.cursor[_FLUSHED]
    part = cache.slots[start : start + _CHUNK]
    for k in range(len(part)):
        workspace.batch[k], workspace.places[k] = part[k], start + k
    cache.cursor[_FLUSHED] += len(part)
    _make_ready(tables, cache, workspace, len(part))


@kernel(_nrt=False)
def _make_ready(
    tables: StepTables, cache: SuccessorCache, workspace: Workspace, count: int
) -> None:
    """Turn evicted slots into runs. `places` has their numbers, and `batch` their contents."""
    batch, places, shift = workspace.batch, workspace.places, tag_shift(tables)
    for k in range(count):
        scrambled = places[k] << cache.rest_bits | batch[k] >> cache.count_bits
        weight = batch[k] & (1 << cache.count_bits) - 1
        places[k] = scrambled * cache.unscramble & cache.state_mask | weight << shift
    end = cache.cursor[_READY]
    cache.cursor[_READY] = pack(places, batch, count, np.bool_(True), cache.ready, end)
