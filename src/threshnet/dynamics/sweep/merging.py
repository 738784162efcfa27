"""The hot loop: step blocks of states, merge equal successors, and send the rest walking."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.sweep.allocation import empty_table
from threshnet.dynamics.sweep.memo import ENTRIES, GOLDEN, WANTED_ENTRIES, Memo
from threshnet.dynamics.sweep.plan import Plan
from threshnet.dynamics.sweep.stepping import Machine, folded, step_range, tag_shift
from threshnet.dynamics.sweep.walking import AHEAD, BACKLOG, MOST_WALKERS, Desk, pack, settle, walk
from threshnet.runtime.arrays import Integers
from threshnet.runtime.intrinsics import atomic_add, atomic_load, prefetch, rarely
from threshnet.runtime.jit import inlined, kernel, signed

# The places in a run's `control` array, which its threads share.
STOP, END_BLOCK, NEXT_BLOCK = 0, 1, 16
CONTROL_LENGTH = 24
# The places in `Merger.cursor`.
_WORD, _BLOCK_END, _FLUSHED, _CALM, _READY = range(5)

_CHUNK = MOST_WALKERS // 2
_MOST_BITS = 20  # of the number of slots; more leave the CPU's cache
_FEWEST_COUNT_BITS, _MOST_COUNT_BITS = 7, 15  # a walker has room for 15 beside 48 neurons


class Merger(NamedTuple):
    """One thread's direct-mapped cache of successors and their counts, and how far it has got.

    A state is scrambled by a multiplication that can be undone. The high bits of the result pick
    a slot, which need hold only the rest and a count. So millions fit in the CPU's cache.
    """

    slots: NDArray[Any]
    state_mask: int
    rest_bits: int
    count_bits: int
    scramble: int
    unscramble: int
    ready: Integers  # walkers: the states that were evicted, with their counts
    cursor: Integers


def empty_merger(plan: Plan) -> Merger:
    """A merger of the size that suits a plan."""
    size = len(plan.neurons)
    dtype, width = (np.uint16, 16) if plan.narrow else (np.uint32, 32)
    bits = max(min(plan.swept - 2, _MOST_BITS), size - width + _FEWEST_COUNT_BITS, 0)
    slots, count_bits = empty_table(1 << bits, dtype), min(width - (size - bits), _MOST_COUNT_BITS)
    scramble = GOLDEN >> 64 - size | 1
    ready, cursor = np.empty(MOST_WALKERS + 8, np.int64), np.zeros(_READY + 1, np.int64)
    unscramble = pow(scramble, -1, 1 << size)
    return Merger(
        slots, (1 << size) - 1, size - bits, count_bits, scramble, unscramble, ready, cursor
    )


@kernel(_nrt=False)
def sweep_blocks(
    machine: Machine, memo: Memo, desk: Desk, merger: Merger, block_bits: int, control: Integers
) -> bool:
    """Take blocks until none is left, and return True.

    Returns False if it was stopped, or has to wait for the memo. It can then be called again.
    """
    cursor, chunk = merger.cursor, min(_CHUNK, 1 << block_bits)
    while not atomic_load(control, STOP):
        deferred = settle(machine, memo, desk, control)
        if deferred > BACKLOG or atomic_load(memo.status, WANTED_ENTRIES):
            break
        if cursor[_READY]:
            # While the memo knows little, most walks are in vain, so few are tried at once.
            first = max(0, cursor[_READY] - 16 - memo.status[ENTRIES])
            walk(machine, memo, desk, merger.ready[first : cursor[_READY]])
            cursor[_READY] = first
        elif cursor[_WORD] < cursor[_BLOCK_END]:
            while cursor[_READY] < _CHUNK and cursor[_WORD] < cursor[_BLOCK_END]:
                step_range(machine, cursor[_WORD], chunk, desk.batch)
                _merge(machine, merger, desk, chunk)
                cursor[_WORD] += chunk
        elif cursor[_FLUSHED] == len(merger.slots):
            return not deferred
        else:
            block = atomic_add(control, NEXT_BLOCK, 1)
            if block < control[END_BLOCK]:
                cursor[_WORD], cursor[_BLOCK_END] = block << block_bits, block + 1 << block_bits
                continue
            while cursor[_READY] < _CHUNK and cursor[_FLUSHED] < len(merger.slots):
                _flush(machine, merger, desk)
    return False


@inlined
def _merge(machine: Machine, merger: Merger, desk: Desk, count: int) -> None:
    """Put `batch[:count]` into the merger, and what that evicts into `ready`."""
    slots, batch, places = merger.slots, desk.batch, desk.places
    full, misses = np.uint64((1 << merger.count_bits) - 1), 0
    for k in range(count):
        scrambled = folded(machine, batch[k]) * merger.scramble & merger.state_mask
        places[k] = scrambled >> merger.rest_bits
        batch[k] = (scrambled & (1 << merger.rest_bits) - 1) << merger.count_bits
    if merger.cursor[_CALM]:  # where misses are rare, a branch beats waiting for the slot
        for k in range(count):
            fresh, place = batch[k], np.uint64(places[k])
            if rarely(np.uint64(signed(slots[place]) - fresh) >= full):
                places[misses], batch[misses], slots[place] = place, slots[place], fresh
                misses += 1
            slots[place] += 1
        _make_ready(machine, merger, desk, misses)
    else:
        for k in range(count):
            prefetch(slots, places[k + AHEAD])
            fresh, place = batch[k], np.uint64(places[k])
            resident = signed(slots[place])
            same = np.uint64(resident - fresh) < full
            slots[place] = (resident if same else fresh) + 1
            batch[k], misses = 0 if same else resident, misses + (not same)
        _make_ready(machine, merger, desk, count)
    merger.cursor[_CALM] = 16 * misses < count


@inlined
def _flush(machine: Machine, merger: Merger, desk: Desk) -> None:
    """Move the next part of the merger to `ready`."""
    start = merger.cursor[_FLUSHED]
    part = merger.slots[start : start + _CHUNK]
    for k in range(len(part)):
        desk.batch[k], desk.places[k] = part[k], start + k
    merger.cursor[_FLUSHED] += len(part)
    _make_ready(machine, merger, desk, len(part))


@kernel(_nrt=False)
def _make_ready(machine: Machine, merger: Merger, desk: Desk, count: int) -> None:
    """Make walkers of what the slots `places[:count]` held, which is in `batch`."""
    batch, places, shift = desk.batch, desk.places, tag_shift(machine)
    for k in range(count):
        scrambled = places[k] << merger.rest_bits | batch[k] >> merger.count_bits
        weight = batch[k] & (1 << merger.count_bits) - 1
        places[k] = scrambled * merger.unscramble & merger.state_mask | weight << shift
    end = merger.cursor[_READY]
    merger.cursor[_READY] = pack(places, batch, count, np.bool_(True), merger.ready, end)
