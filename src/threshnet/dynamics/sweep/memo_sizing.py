"""How large the memo is, and what happens when it is outgrown."""

import numpy as np

from threshnet.dynamics.sweep.memo import (
    ATTRACTORS,
    CELLS_PER_ENTRY,
    CORE,
    ENTRIES,
    LOCK,
    STATUS_LENGTH,
    WANTED_DEPTH,
    WANTED_ENTRIES,
    Memo,
    copy_entries,
)
from threshnet.dynamics.sweep.plan import Plan
from threshnet.runtime.allocation import empty_table
from threshnet.runtime.arrays import Integers
from threshnet.runtime.memory import available_memory, require_memory

# The number of entries, as powers of 2: the least, the most at the start, and the most that are
# taken without asking how much memory is free.
_FEWEST_BITS, _FIRST_BITS, _CHEAP_BITS = 11, 19, 23
_MOST_BYTES_PER_ENTRY = 8 * CELLS_PER_ENTRY


def first_memo(plan: Plan) -> Memo:
    """An empty memo of about the size that a dense network will need."""
    entries = 1 << min(max(plan.layout.swept - 4, _FEWEST_BITS), _FIRST_BITS)
    level = min(max(plan.layout.swept // 2 - 9, 2), 5)
    representatives, status = np.empty(256, np.int64), np.zeros(STATUS_LENGTH, np.int64)
    return _empty_memo(plan, entries, 9, level, representatives, status)


def larger_memo(plan: Plan, old: Memo, stop: Integers) -> Memo:
    """The replacement for a full memo, to which no thread writes any more."""
    status = old.status.copy()
    wanted, core = int(status[WANTED_ENTRIES]), int(status[CORE])
    had = len(old.cells) // CELLS_PER_ENTRY
    entries = max(had, 1 << (int(status[ENTRIES]) + wanted).bit_length())
    level, only_cycles = old.level, False
    if entries > max(had, 1 << _CHEAP_BITS):
        level += 1  # fewer distinct states are left after more steps
        if 3 * entries * _MOST_BYTES_PER_ENTRY > available_memory():
            # Only the cycles must be kept. Without the paths, the sweep is slower but goes on.
            entries = max(had, 1 << (core + wanted).bit_length())
            level, only_cycles = 2 * level, True
    depth_bits = max(old.depth_bits, int(status[WANTED_DEPTH]).bit_length())
    attractors = max(len(old.representatives), 4 * int(status[ATTRACTORS]))
    require_memory(
        entries * _MOST_BYTES_PER_ENTRY + 8 * (3 * attractors + (1 << depth_bits)),
        f"The core has outgrown memory. With {core:,} states found on cycles, and another "
        f"{wanted:,} to follow, going on",
    )
    status[[LOCK, WANTED_ENTRIES, WANTED_DEPTH]] = 0
    new = _empty_memo(
        plan, entries, depth_bits, level, padded(old.representatives, attractors), status
    )
    copy_entries(old, new, only_cycles, stop)
    return new


def padded(array: Integers, length: int) -> Integers:
    """The array, with zeros after it if it is shorter than `length`."""
    if len(array) >= length:
        return array
    longer = np.zeros(length, np.int64)
    longer[: len(array)] = array
    return longer


def _empty_memo(
    plan: Plan,
    entries: int,
    depth_bits: int,
    level: int,
    representatives: Integers,
    status: Integers,
) -> Memo:
    narrow = plan.narrow and len(representatives) << depth_bits <= 1 << 32
    cells = empty_table(CELLS_PER_ENTRY * entries, np.uint32 if narrow else np.int64)
    # With gates or a schedule, a step costs more than the look-up that it would save.
    cheap_steps = plan.tables.rules is None and len(plan.tables.passes) == 1
    most_unseen = 2 * level // 3 - 1 if cheap_steps else 0
    return Memo(cells, depth_bits, level, most_unseen, representatives, status)
