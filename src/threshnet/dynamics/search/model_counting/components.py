"""Splitting the open conditions into independent components, and caching their counts.

A component is an ascending list of rows. Each has an unset variable, an open condition or both.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.search.model_counting.propagation import HIGH, LOW, OPEN, SPIN, Wiring
from threshnet.dynamics.simulation.words import loop, mix
from threshnet.runtime.arrays import Integers


class Cache(NamedTuple):
    """A hash table from components to their counts. Whole keys are compared, not only hashes.

    An entry in `store` is the position of its count, followed by its key.
    """

    slots: NDArray[np.int32]  # the position of a key in `store`, or 0
    store: Integers
    first_lows: Integers  # each row's LOW while nothing is set
    ranges: Integers  # likewise its HIGH - LOW
    widths: Integers  # the bits that each of `ranges` takes


def empty_cache(table: Integers, words: int) -> Cache:
    """A cache with room for a power of two of `words`, for a table in which nothing is set."""
    ranges = table[:, HIGH] - table[:, LOW]
    widths = np.array([number.bit_length() or 1 for number in ranges.tolist()])
    # An entry takes more than four words, so the slots are never all taken.
    slots, store = np.zeros(words // 4, np.int32), np.empty(words, np.int64)
    return Cache(slots, store, table[:, LOW].copy(), ranges, widths)


@loop
def split(wiring: Wiring, table: Integers, rows: Integers, scratch: Integers, out: Integers) -> int:
    """Write the components among the rows, each after its length. Return the words written."""
    places, reached, end = scratch[0], scratch[1], 0
    for row in rows:
        places[row] = -1
    for first in rows:
        if places[first] >= 0 or (table[first, SPIN] and not table[first, OPEN]):
            continue
        places[first], reached[0], count, done = end, first, 1, 0
        while done < count:
            row, done = reached[done], done + 1
            if table[row, OPEN]:
                for k in range(wiring.input_starts[row], wiring.input_starts[row + 1]):
                    source = wiring.inputs[k, 0]
                    if places[source] < 0 and not table[source, SPIN]:
                        places[source], reached[count], count = end, source, count + 1
            if not table[row, SPIN]:
                for k in range(wiring.output_starts[row], wiring.output_starts[row + 1]):
                    target = wiring.outputs[k, 0]
                    if places[target] < 0 and table[target, OPEN]:
                        places[target], reached[count], count = end, target, count + 1
        out[end], end = 0, end + 1 + count
    for row in rows:
        place = places[row]
        if place >= 0:
            out[place] += 1
            out[place + out[place]] = row
    return end


@loop
def write_key(cache: Cache, table: Integers, rows: Integers, key: Integers) -> None:
    """Write all that a component's count depends on, starting with the length of the key."""
    # For each 32 rows: which they are, and two bits a row for its variable and its condition.
    last, group = 0, -1
    for row in rows:
        if row >> 5 != group:
            last, group = last + 2, row >> 5
            key[last - 1], key[last] = group, 0
        key[last] |= (2 * (table[row, SPIN] == 0) + table[row, OPEN]) << 2 * (row & 31)
    last, used = last + 1, 64
    key[last] = -1
    # That tells which open conditions have a variable that is set. For each of these, the rise
    # of its least field follows. The rise is even, so the row's own value fits in beside it.
    for row in rows:
        spin, low = table[row, SPIN], table[row, LOW]
        if table[row, OPEN] and (spin or table[row, HIGH] - low != cache.ranges[row]):
            if used + cache.widths[row] > 64:
                last, used = last + 1, 0
                key[last] = 0
            key[last] |= (low - cache.first_lows[row] + (spin > 0)) << used
            used += cache.widths[row]
    key[0] = last + 1


@loop
def slot_of(cache: Cache, key: int) -> int:
    """The slot that has an equal of the key at this position in the store, or else a free one."""
    slots, store, digest = cache.slots, cache.store, np.uint64(0)
    length = store[key]
    for k in range(length):
        digest = mix(digest ^ np.uint64(store[key + k]))
    slot = np.int64(digest) & len(slots) - 1
    while slots[slot]:
        alike = 0
        while alike < length and store[slots[slot] + alike] == store[key + alike]:
            alike += 1
        if alike == length:
            break
        slot = slot + 1 & len(slots) - 1
    return int(slot)
