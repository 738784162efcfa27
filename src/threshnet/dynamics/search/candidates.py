"""Listing the states that match none of many nogoods.

The first nodes, the outer ones, are searched as a tree. The last `INNER` are not: all their
values are tried at once, one to each bit of a few words.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.bits import to_words
from threshnet.runtime.jit import kernel

INNER = 9
_LANES = 1 << INNER
_WORDS = _LANES // 64
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class NogoodIndex(NamedTuple):
    """Nogoods, sorted by the level of their last outer node."""

    masks: Integers  # over the levels, with the first as the highest bit, like a position
    values: Integers
    ends: Integers  # how many nogoods are complete at each level
    spared: Integers  # for each nogood, the lanes that do not match its inner part
    bits: Integers  # of each level's node in a state
    lanes: Integers  # the inner nodes' bits in a state, for each lane

    @classmethod
    def of(cls, masks: Bits, values: Bits, bits: Integers) -> "NogoodIndex":
        """From a row for each nogood, and the bit in a state that each column stands for."""
        outer = len(bits) - INNER
        levels = (masks[:, :outer] * np.arange(outer)).max(axis=1)
        order = np.argsort(levels, kind="stable")
        masks, values = masks[order], values[order]
        places, inner, lanes = 1 << np.arange(outer)[::-1], 1 << np.arange(INNER), np.arange(_LANES)
        spared = lanes & (masks[:, outer:] @ inner)[:, None] != (values[:, outer:] @ inner)[:, None]
        return cls(
            masks[:, :outer] @ places,
            values[:, :outer] @ places,
            levels[order].searchsorted(np.arange(outer), "right"),
            to_words(spared).view(np.int64),
            1 << bits[:outer],
            (lanes[:, None] & inner > 0) @ (1 << bits[outer:]),
        )


@kernel
def list_survivors(
    index: NogoodIndex, position: int, stop: int, lists: Integers, out: Integers
) -> tuple[int, int]:
    """List survivors until `out` is full. Return the position to go on from, and their number.

    A position is the values of the outer nodes. `lists` is room for the nogoods that still
    match at each level.
    """
    masks, values, ends, spared, bits, lanes = index
    outer = len(bits)
    alive = np.empty((outer + 1, _WORDS), np.int64)
    lengths, states = np.empty(outer + 1, np.int64), np.empty(outer + 1, np.int64)
    for word in range(_WORDS):
        alive[0, word] = -1
    for k in range(len(masks)):
        lists[0, k] = k
    lengths[0], states[0], level, count = len(masks), 0, 0, 0

    while position < stop and count + _LANES <= len(out):
        shift, end, length = outer - 1 - level, ends[level], lengths[level]
        for word in range(_WORDS):
            alive[level + 1, word] = alive[level, word]
        kept = due = np.uint64(0)
        for k in range(length):
            nogood = np.uint64(lists[level, k])
            lists[level + 1, kept] = nogood
            matches = ((values[nogood] ^ position) & masks[nogood]) >> shift == 0
            kept += np.uint64(matches)
        # Those that are complete stand first. They strike out lanes, and leave the list.
        while due < kept and lists[level + 1, due] < end:
            complete = np.uint64(lists[level + 1, due])
            for word in range(_WORDS):
                alive[level + 1, word] &= spared[complete, word]
            due += np.uint64(1)
        for k in range(due, kept):
            lists[level + 1, k - due] = lists[level + 1, k]
        lengths[level + 1] = kept - due
        states[level + 1] = state = states[level] | bits[level] * (position >> shift & 1)

        any_alive = 0
        for word in range(_WORDS):
            any_alive |= alive[level + 1, word]
        if any_alive and shift:
            level += 1
            continue
        for word in range(_WORDS if any_alive else 0):
            rest = alive[outer, word]
            while rest:
                out[np.uint64(count)] = state | lanes[np.uint64(64 * word + trailing_zeros(rest))]
                count, rest = count + 1, rest & rest - 1
        position = (position >> shift) + 1 << shift
        level = outer - 1 - trailing_zeros(position)
    return position, count


@kernel
def drop_seen(words: Integers, count: int, tag: int, seen: Integers) -> int:
    """Keep those of the first `count` words that a forgetful table has not seen under this tag."""
    shift, kept = np.uint64(64 - trailing_zeros(len(seen))), np.uint64(0)
    for k in range(count):
        words[kept] = word = words[k]
        slot = np.uint64(word | tag) * _SCRAMBLE >> shift
        kept += np.uint64(seen[slot] != word | tag)
        seen[slot] = word | tag
    return int(kept)
