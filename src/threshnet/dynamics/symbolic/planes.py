"""Vector operations on planes, in portable LLVM code. A plane has one bit for each of 512 lanes.

Planes lie end to end in flat arrays of words, and are addressed by their first word.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from threshnet.runtime.arrays import Words
from threshnet.runtime.bits import WORD_BITS
from threshnet.runtime.intrinsics import data_of, in_every_lane
from threshnet.runtime.jit import inlined, intrinsic

WORDS = 8  # in a plane
LANES = WORDS * WORD_BITS

_PLANE = ir.VectorType(ir.IntType(64), WORDS)
_HALVES = ir.VectorType(ir.IntType(32), 2 * WORDS)


class _Code:
    """While generating code: loads and stores of planes, named by the numbers of arguments."""

    def __init__(self, context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        self._context, self._types, self._arguments = context, signature.args, arguments
        self.builder = builder

    def load(self, array: int, index: int) -> Any:
        return self.builder.load(self._address(array, index), align=8)

    def store(self, array: int, index: int, plane: Any) -> None:
        self.builder.store(plane, self._address(array, index), align=8)

    def repeated(self, word: int) -> Any:
        return in_every_lane(self.builder, _PLANE, self._arguments[word])

    def select(self, condition: Any, chosen: Any, other: Any) -> Any:
        builder = self.builder
        return builder.xor(other, builder.and_(condition, builder.xor(chosen, other)))

    def _address(self, array: int, index: int) -> Any:
        first = data_of(self._context, self.builder, self._types[array], self._arguments[array])
        word = self.builder.gep(first, [self._arguments[index]])
        return self.builder.bitcast(word, _PLANE.as_pointer())


def _generator(write: Callable[[_Code], None]) -> Callable[..., None]:
    return lambda *how: write(_Code(*how))


@intrinsic
def select(typing: Any, planes: Any, to: Any, condition: Any, chosen: Any, other: Any) -> Any:
    """Set plane `to` to `chosen` in the lanes in which `condition` is set, and else to `other`."""

    def write(code: _Code) -> None:
        code.store(0, 1, code.select(code.load(0, 2), code.load(0, 3), code.load(0, 4)))

    return types.void(planes, *[types.int64] * 4), _generator(write)


@intrinsic
def copy(typing: Any, target: Any, to: Any, source: Any, start: Any) -> Any:
    """Copy the plane at `source[start]` to `target[to]`."""
    signature = types.void(target, types.int64, source, types.int64)
    return signature, _generator(lambda code: code.store(0, 1, code.load(2, 3)))


@intrinsic
def absorb(typing: Any, sums: Any, to: Any, words: Any, start: Any, salt: Any) -> Any:
    """One step of the hash NH for `WORDS` words: add the product of each word's salted halves."""

    def write(code: _Code) -> None:
        builder = code.builder
        halves = (builder.bitcast(plane, _HALVES) for plane in (code.load(2, 3), code.repeated(4)))
        salted = builder.bitcast(builder.add(*halves), _PLANE)
        low = builder.and_(salted, ir.Constant(_PLANE, [0xFFFFFFFF] * WORDS))
        high = builder.lshr(salted, ir.Constant(_PLANE, [32] * WORDS))
        code.store(0, 1, builder.add(code.load(0, 1), builder.mul(low, high)))

    return types.void(sums, types.int64, words, types.int64, types.uint64), _generator(write)


@intrinsic
def _exchange(typing: Any, square: Any, upper: Any, lower: Any, shift: Any, mask: Any) -> Any:
    """Exchange the bits of `lower` under `mask` with those of `upper` that are `shift` higher."""

    def write(code: _Code) -> None:
        first, second = code.load(0, 1), code.load(0, 2)
        distance, kept = code.repeated(3), code.repeated(4)
        code.store(0, 1, code.select(kept, first, code.builder.shl(second, distance)))
        code.store(0, 2, code.select(kept, code.builder.lshr(first, distance), second))

    return types.void(square, *[types.int64] * 3, types.uint64), _generator(write)


@inlined
def transpose(square: Words) -> None:
    """Turn 64 planes into one word for each lane, in which bit k is from plane k, or back."""
    side, mask = WORD_BITS // 2, np.uint64(0xFFFFFFFF)
    while side:
        for pair in range(WORD_BITS // 2):
            upper = WORDS * (pair + (pair & -side))
            _exchange(square, upper, upper + WORDS * side, side, mask)
        side >>= 1
        mask ^= mask << np.uint64(side)
