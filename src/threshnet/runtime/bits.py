"""Packing states into bits, in the two layouts that the engines use.

*Packed* states are bytes with node 0 in the highest bit of the first byte, so they sort as their
text does. Results store this layout. *Words* have node i in bit i % 64 of word i // 64, which is
what kernels index. In both layouts the last axis holds one state, and the spare bits are 0.
"""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from threshnet.runtime.arrays import Bits, Integers, Words

Packed: TypeAlias = NDArray[np.uint8]

WORD_BITS = 64

_REVERSED_BYTES = np.packbits(np.unpackbits(np.arange(256, dtype=np.uint8)), bitorder="little")


def pack(states: Bits) -> Packed:
    """Pack states into bytes that sort as their text does."""
    return np.packbits(states, axis=-1)


def unpack(packed: Packed, size: int) -> Bits:
    """The inverse of `pack`, for states of `size` nodes."""
    return np.unpackbits(packed, axis=-1, count=size).view(np.bool_)


def word_count(size: int) -> int:
    """How many words a state of `size` nodes takes."""
    return -(-size // WORD_BITS)


def to_words(states: Bits) -> Words:
    """Pack states into 64-bit words."""
    # NumPy packs one long row many times faster than many short ones.
    *batch, size = states.shape
    padded = np.zeros((*batch, WORD_BITS * word_count(size)), np.bool_)
    padded[..., :size] = states
    return np.packbits(padded, bitorder="little").view("<u8").reshape(*batch, word_count(size))


def from_words(words: Words, size: int) -> Bits:
    """The inverse of `to_words`, for states of `size` nodes."""
    return np.unpackbits(_bytes_of(words), axis=-1, count=size, bitorder="little").view(np.bool_)


def packed_to_words(packed: Packed) -> Words:
    """Convert packed states to words without unpacking them."""
    return _in_whole_words(_REVERSED_BYTES[packed]).view("<u8")


def words_to_packed(words: Words, size: int) -> Packed:
    """The inverse of `packed_to_words`, for states of `size` nodes."""
    return _REVERSED_BYTES[_bytes_of(words)[..., : -(-size // 8)]]


def from_numbers(numbers: Integers, size: int) -> Bits:
    """Each number as a state of up to 64 nodes, in which node i has bit i."""
    return from_words(numbers.astype("<u8")[..., None], size)


def from_integer(number: int, size: int) -> Bits:
    """The lowest `size` bits of a Python integer of any length, lowest first."""
    return from_words(np.frombuffer(number.to_bytes(8 * word_count(size), "little"), "<u8"), size)


def hash_keys(states: Packed | Words) -> list[bytes]:
    """One dictionary key for each row."""
    keys: list[bytes] = _as_records(states).tolist()
    return keys


def sort_keys(packed: Packed) -> NDArray[Any]:
    """One key for each row, in the order of the states' text. The keys are numbers if they fit."""
    if packed.shape[1] > 8:
        return _as_records(packed)
    return _in_whole_words(packed).view(">u8").ravel().astype(np.uint64)


def text_order(words: Words) -> Integers:
    """The order that sorts states as their text."""
    return np.lexsort(_REVERSED_BYTES[_bytes_of(words)].view(">u8").T[::-1])


def first_equal_rows(states: Bits) -> Integers:
    """For each state, the number of the first row that equals it."""
    if not states.size:
        return np.zeros(len(states), np.int64)
    keys = hash_keys(pack(states))
    first = dict(zip(reversed(keys), reversed(range(len(keys))), strict=True))
    return np.fromiter(map(first.__getitem__, keys), np.int64, len(keys))


def _bytes_of(states: Packed | Words) -> NDArray[np.uint8]:
    return np.ascontiguousarray(states).view(np.uint8)


def _as_records(states: Packed | Words) -> NDArray[np.void]:
    rows = _bytes_of(states)
    return rows.view(f"V{rows.shape[1]}").ravel()


def _in_whole_words(packed: Packed) -> Packed:
    *batch, width = packed.shape
    padded = np.zeros((*batch, 8 * word_count(8 * width)), np.uint8)
    padded[..., :width] = packed
    return padded
