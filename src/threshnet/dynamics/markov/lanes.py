"""The numbers of 64 states as one value that kernels compute with.

They are vectors in portable LLVM code, which becomes whatever vector instructions the CPU has. A
mask is a word with a bit for each lane.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from threshnet.runtime.intrinsics import Vector, data_of, in_every_lane
from threshnet.runtime.jit import intrinsic

LANE_BITS = 6
LANES = 1 << LANE_BITS

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_BYTES = ir.VectorType(ir.IntType(8), LANES)
_ZEROS, _ONES = _VECTOR([0.0] * LANES), _VECTOR([1.0] * LANES)
_LANES = Vector(_VECTOR)


def _row(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table = signature.args[0]
    row = _VECTOR if table.dtype == types.float64 else _BYTES
    start = builder.bitcast(data_of(context, builder, table, arguments[0]), row.as_pointer())
    return builder.gep(start, [arguments[1]])


def _where(builder: Any, mask: Any, lanes: Any, otherwise: Any) -> Any:
    chosen = builder.bitcast(mask, ir.VectorType(ir.IntType(1), LANES))
    return builder.select(chosen, lanes, otherwise)


def _permuted(builder: Any, lanes: Any, flipped_bits: int) -> Any:
    order = ir.VectorType(ir.IntType(32), LANES)([lane ^ flipped_bits for lane in range(LANES)])
    return builder.shuffle_vector(lanes, lanes, order)


def _operation(signature: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Make an intrinsic of a function that takes a builder and three values."""

    def decorate(build: Callable[..., Any]) -> Callable[..., Any]:
        def define(typing: Any, first: Any, second: Any, third: Any) -> Any:
            return signature, lambda context, builder, _, arguments: build(builder, *arguments)

        return intrinsic(define)

    return decorate


@intrinsic
def filled(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return in_every_lane(builder, _VECTOR, arguments[0])

    return _LANES(types.float64), generate


@intrinsic
def load(typing: Any, table: Any, row: Any) -> Any:
    """`load(table, row)` is a row of 64 floats or bytes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = builder.load(_row(context, builder, signature, arguments), align=8)
        return lanes if lanes.type == _VECTOR else builder.uitofp(lanes, _VECTOR)

    return _LANES(table, types.int64), generate


@intrinsic
def store(typing: Any, table: Any, row: Any, lanes: Any) -> Any:
    """`store(table, row, lanes)` writes a row of 64 floats or bytes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = arguments[2]
        if table.dtype != types.float64:
            lanes = builder.fptoui(lanes, _BYTES)
        builder.store(lanes, _row(context, builder, signature, arguments), align=8)

    return types.void(table, types.int64, lanes), generate


@_operation(_LANES(_LANES, types.uint64, _LANES))
def add_where(builder: Any, total: Any, mask: Any, lanes: Any) -> Any:
    """Add the lanes that a mask chooses."""
    return _where(builder, mask, builder.fadd(total, lanes), total)


@_operation(_LANES(_LANES, types.uint64, _LANES))
def add_reversed(builder: Any, total: Any, mask: Any, lanes: Any) -> Any:
    """Add the lanes that a mask chooses, in reverse order."""
    return builder.fadd(total, _permuted(builder, _where(builder, mask, lanes, _ZEROS), LANES - 1))


@_operation(_LANES(_LANES, _LANES, _LANES))
def add_divided(builder: Any, total: Any, lanes: Any, divisors: Any) -> Any:
    """Add quotients. A divisor of 0 counts as 1."""
    safe = builder.select(builder.fcmp_ordered(">", divisors, _ONES), divisors, _ONES)
    return builder.fadd(total, builder.fdiv(lanes, safe))


@_operation(_LANES(_LANES, _LANES, _LANES))
def add_product(builder: Any, total: Any, first: Any, second: Any) -> Any:
    """Add the products of two sets of lanes."""
    return builder.fadd(total, builder.fmul(first, second))


@intrinsic
def flipped(typing: Any, lanes: Any, bit: Any) -> Any:
    """Swap the lanes whose numbers differ in one bit, if that is among their `LANE_BITS`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes, wanted = arguments
        result = cgutils.alloca_once_value(builder, lanes)
        for bit in range(LANE_BITS):
            with builder.if_then(builder.icmp_signed("==", wanted, wanted.type(bit))):
                builder.store(_permuted(builder, lanes, 1 << bit), result)
        return builder.load(result)

    return _LANES(lanes, types.int64), generate


@intrinsic
def add_flipped(typing: Any, total: Any, masks: Any, lanes: Any) -> Any:
    """For each bit k of a lane's number, add the lanes of `masks[k]` where that bit differs."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        total, words = arguments[0], data_of(context, builder, masks, arguments[1])
        for bit in range(LANE_BITS):
            mask = builder.load(builder.gep(words, [ir.IntType(64)(bit)]))
            chosen = _where(builder, mask, arguments[2], _ZEROS)
            total = builder.fadd(total, _permuted(builder, chosen, 1 << bit))
        return total

    return _LANES(total, masks, lanes), generate


@intrinsic
def zero_lanes(typing: Any, lanes: Any) -> Any:
    """The mask of the lanes that are 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.fcmp_ordered("==", arguments[0], _ZEROS), ir.IntType(LANES))

    return types.uint64(lanes), generate


@intrinsic
def weighted_norm(typing: Any, lanes: Any, weights: Any) -> Any:
    """The sum of the absolute values of the products, added in the same order on every CPU."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        absolute = cgutils.get_or_insert_function(builder.module, kind, f"llvm.fabs.v{LANES}f64")
        terms = builder.call(absolute, [builder.fmul(*arguments)])
        for bit in reversed(range(LANE_BITS)):
            terms = builder.fadd(terms, _permuted(builder, terms, 1 << bit))
        return builder.extract_element(terms, ir.IntType(32)(0))

    return types.float64(lanes, weights), generate
