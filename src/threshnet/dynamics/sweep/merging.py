"""The hot loop: step blocks of states, merge equal successors, and send the rest walking."""

from typing import NamedTuple

import numpy as np

from threshnet.dynamics.sweep.memo import ENTRIES, WANTED_ENTRIES, Memo, scatter
from threshnet.dynamics.sweep.walking import AHEAD, BACKLOG, MOST_WALKERS, Desk, pack, settle, walk
from threshnet.dynamics.sweep.words import Integers, Machine, folded, step_range, tag_shift
from threshnet.runtime.intrinsics import atomic_add, atomic_load, prefetch, rarely
from threshnet.runtime.jit import inlined, kernel

# The places in a run's `control` array, which its threads share.
STOP, END_BLOCK, NEXT_BLOCK = 0, 1, 16
CONTROL_LENGTH = 24
# The places in `Merger.cursor`.
_WORD, _BLOCK_END, _MERGED, _TO_FLUSH, _CALM, _READY = range(6)

_CHUNK = MOST_WALKERS // 2


class Merger(NamedTuple):
    """One thread's direct-mapped cache of walkers, and how far it has got."""

    slots: Integers
    ready: Integers  # the walkers that were evicted
    cursor: Integers


def empty_merger(bits: int) -> Merger:
    """A merger of 2^bits slots."""
    ready, cursor = np.empty(MOST_WALKERS + 8, np.int64), np.zeros(_READY + 1, np.int64)
    return Merger(np.zeros(1 << bits, np.int64), ready, cursor)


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
        elif cursor[_TO_FLUSH]:
            while cursor[_READY] < _CHUNK and cursor[_TO_FLUSH]:
                _flush(merger, desk)
        elif cursor[_WORD] < cursor[_BLOCK_END]:
            while cursor[_READY] < _CHUNK and cursor[_WORD] < cursor[_BLOCK_END]:
                step_range(machine, cursor[_WORD], chunk, desk.batch)
                _merge(machine, merger, desk, chunk)
                cursor[_WORD] += chunk
        else:
            room = (cursor[_MERGED] + (1 << block_bits)) >> 63 - tag_shift(machine) == 0
            block = atomic_add(control, NEXT_BLOCK, 1) if room else control[END_BLOCK]
            if block < control[END_BLOCK]:
                cursor[_WORD], cursor[_BLOCK_END] = block << block_bits, block + 1 << block_bits
                cursor[_MERGED] += 1 << block_bits
            elif cursor[_MERGED]:  # the end has come, or a count could overflow
                cursor[_TO_FLUSH], cursor[_MERGED] = len(merger.slots), 0
            else:
                return not deferred
    return False


@kernel(_nrt=False)
def _merge(machine: Machine, merger: Merger, desk: Desk, count: int) -> None:
    """Put `batch[:count]` into the merger, and what that evicts into `ready`."""
    slots, batch, places, one = merger.slots, desk.batch, desk.places, 1 << tag_shift(machine)
    for k in range(count):
        batch[k] = folded(machine, batch[k])
        places[k] = scatter(batch[k], len(slots))
    end, misses = merger.cursor[_READY], 0
    if merger.cursor[_CALM]:  # where misses are rare, a branch beats waiting for the slot
        for k in range(count):
            state, place = batch[k], np.uint64(places[k])
            if rarely(slots[place] & one - 1 != state):
                merger.ready[end] = slots[place]
                end, misses = end + (slots[place] != 0), misses + 1
                slots[place] = state
            slots[place] += one
        merger.cursor[_READY] = end
    else:
        for k in range(count):
            prefetch(slots, places[k + AHEAD])
            state, place = batch[k], np.uint64(places[k])
            resident = slots[place]
            same = resident & one - 1 == state
            slots[place] = (resident if same else state) + one
            batch[k], misses = 0 if same else resident, misses + (not same)
        _make_ready(merger, batch, count)
    merger.cursor[_CALM] = 16 * misses < count


@kernel(_nrt=False)
def _flush(merger: Merger, desk: Desk) -> None:
    """Move the next part of the merger to `ready`."""
    end = merger.cursor[_TO_FLUSH]
    merger.cursor[_TO_FLUSH] = start = max(0, end - _CHUNK)
    part = merger.slots[start:end]
    for k in range(len(part)):
        desk.batch[k], part[k] = part[k], 0
    _make_ready(merger, desk.batch, len(part))


@inlined
def _make_ready(merger: Merger, walkers: Integers, count: int) -> None:
    end = merger.cursor[_READY]
    merger.cursor[_READY] = pack(walkers, walkers, count, np.bool_(True), merger.ready, end)
