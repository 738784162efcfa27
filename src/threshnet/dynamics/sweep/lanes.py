"""The vector operations of the sweep, which Numba does not form by itself.

They are written in portable LLVM code, which LLVM lowers to the instructions that the CPU has.
"""

import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from threshnet.runtime.intrinsics import Vector, data_of, has_feature, in_every_lane
from threshnet.runtime.jit import intrinsic

TABLE_ROWS = 256  # room for a digit of 8 bits
BUCKET = 8  # keys that are compared at once

_INT64 = ir.IntType(64)


def lane_count(digits: int) -> int:
    """The lanes in a row of the step tables."""
    return 32 if digits <= 4 else 64


def _load(builder: Any, vector: Any, start: Any, *byte_offsets: Any) -> Any:
    address = builder.bitcast(start, cgutils.voidptr_t)
    for offset in byte_offsets:
        address = builder.gep(address, [offset])
    return builder.load(builder.bitcast(address, vector.as_pointer()), align=32)


def _as_word(builder: Any, verdicts: Any) -> Any:
    return builder.zext(builder.bitcast(verdicts, ir.IntType(verdicts.type.count)), _INT64)


def _sum_of_rows(chosen: slice, *, masked: bool = True) -> Any:
    def define(typing: Any, rows: Any, offsets: Any, word: Any) -> Any:
        lanes = Vector(ir.VectorType(ir.IntType(16), lane_count(offsets.count)))
        row_bytes = 2 * lanes.vector.count

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            start = data_of(context, builder, rows, arguments[0])
            # Scaling the word once turns each digit into the offset of its row.
            scaled = builder.mul(arguments[2], _INT64(row_bytes))
            values = builder.shl(_INT64(1), builder.extract_value(arguments[1], 1))
            mask = builder.mul(builder.sub(values, _INT64(1)), _INT64(row_bytes))

            def row(digit: int) -> Any:
                shift = builder.extract_value(arguments[1], digit) if digit else _INT64(0)
                offset = builder.and_(builder.lshr(scaled, shift), mask) if masked else scaled
                table = _INT64(row_bytes * (1 + digit * TABLE_ROWS))
                return _load(builder, lanes.vector, start, offset, table)

            return functools.reduce(builder.add, map(row, range(offsets.count)[chosen]))

        return lanes(rows, offsets, types.int64), generate

    return intrinsic(define)


row = _sum_of_rows(slice(1), masked=False)
"""`row(rows, offsets, value)` is the row for a value of the lowest digit."""
low_share = _sum_of_rows(slice(1))
"""`low_share(rows, offsets, word)` is the row that the word's lowest digit picks."""
high_share = _sum_of_rows(slice(1, None))
"""`high_share(rows, offsets, word)` is the sum of the rows that its other digits pick."""


@intrinsic
def negative_lanes(typing: Any, low: Any, high: Any) -> Any:
    """A word with a bit for each lane in which `low + high` is negative."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        zero = ir.Constant(low.vector, None)
        return _as_word(builder, builder.icmp_signed("<", builder.add(*arguments), zero))

    return types.int64(low, high), generate


@intrinsic
def doubtful_lanes(typing: Any, low: Any, high: Any, rows: Any) -> Any:
    """A word with a bit for each lane in which `low + high`, unsigned, exceeds the first row."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        limits = _load(builder, low.vector, data_of(context, builder, rows, arguments[2]))
        return _as_word(builder, builder.icmp_unsigned(">", builder.add(*arguments[:2]), limits))

    return types.int64(low, high, rows), generate


@intrinsic
def matches(typing: Any, keys: Any, start: Any, key: Any) -> Any:
    """A word with a bit for each of the `BUCKET` keys from `start` on that equals `key`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.VectorType(ir.IntType(keys.dtype.bitwidth), BUCKET)
        first = builder.gep(data_of(context, builder, keys, arguments[0]), [arguments[1]])
        wanted = in_every_lane(builder, vector, builder.trunc(arguments[2], vector.element))
        return _as_word(builder, builder.icmp_unsigned("==", _load(builder, vector, first), wanted))

    return types.int64(keys, types.uint64, types.int64), generate


@intrinsic
def pack_eight(
    typing: Any, words: Any, marks: Any, start: Any, marked: Any, to: Any, end: Any
) -> Any:
    """Append some of the 8 `words` from `start` on at `to[end]`, and return the new end.

    A word is taken if `marked` is true and its mark is not 0, or if both are false. Up to 8 words
    are written, and those past the new end have no meaning.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, flags = ir.VectorType(_INT64, 8), ir.VectorType(ir.IntType(1), 8)

        def at(array: int, index: Any, kind: Any = vector) -> Any:
            first = data_of(context, builder, signature.args[array], arguments[array])
            return builder.bitcast(builder.gep(first, [index]), kind.as_pointer())

        values, marks = (builder.load(at(array, arguments[2]), align=8) for array in (0, 1))
        empty = builder.icmp_signed("==", marks, ir.Constant(vector, None))
        chosen = builder.xor(empty, in_every_lane(builder, flags, arguments[3]))
        end = arguments[5]
        # LLVM's `compress` is experimental, and gives wrong results on ARM with 128-bit SVE.
        if has_feature(context, "avx512f"):
            kind = ir.FunctionType(vector, [vector, flags, vector])
            name = "llvm.experimental.vector.compress.v8i64"
            compress = cgutils.get_or_insert_function(builder.module, kind, name)
            packed = builder.call(compress, [values, chosen, ir.Constant(vector, ir.Undefined)])
            builder.store(packed, at(4, end), align=8)
            return builder.add(end, builder.ctpop(_as_word(builder, chosen)))
        for lane in map(ir.IntType(32), range(8)):
            builder.store(builder.extract_element(values, lane), at(4, end, _INT64))
            end = builder.add(end, builder.zext(builder.extract_element(chosen, lane), _INT64))
        return end

    return types.int64(words, marks, types.int64, types.boolean, to, types.int64), generate
