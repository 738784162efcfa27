"""Adding dense weights to the sums of 64 nodes at once, in portable vector code."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from threshnet.dynamics.simulation.words import LANES
from threshnet.runtime.intrinsics import data_of, in_every_lane
from threshnet.runtime.jit import intrinsic


@intrinsic
def add_lanes(typing: Any, sums: Any, weights: Any, word: Any, sign: Any) -> Any:
    """Add `sign` times one word's worth of weights to the sums; return which are positive."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, source = (
            _lanes(
                builder, data_of(context, builder, signature.args[k], arguments[k]), arguments[2]
            )
            for k in (0, 1)
        )
        after = _added(builder, builder.load(target, align=1), source, arguments[3])
        builder.store(after, target, align=1)
        positive = builder.icmp_signed(">", after, ir.Constant(after.type, None))
        return builder.bitcast(positive, ir.IntType(LANES))

    return types.uint64(sums, weights, types.int64, types.int64), generate


@intrinsic
def add_rows(
    typing: Any, sums: Any, matrix: Any, width: Any, word: Any, rows: Any, signs: Any
) -> Any:
    """The same for some rows of this width, each with its sign. The sums stay in registers."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        sums, matrix, rows, signs = (
            context.make_array(signature.args[k])(context, builder, arguments[k])
            for k in (0, 1, 4, 5)
        )
        target = _lanes(builder, sums.data, arguments[3])
        total = cgutils.alloca_once_value(builder, builder.load(target, align=1))
        with cgutils.for_range(builder, rows.nitems) as loop:
            row, sign = (builder.load(builder.gep(a.data, [loop.index])) for a in (rows, signs))
            start = builder.mul(builder.zext(row, arguments[2].type), arguments[2])
            source = _lanes(builder, builder.gep(matrix.data, [start]), arguments[3])
            builder.store(_added(builder, builder.load(total), source, sign), total)
        builder.store(builder.load(total), target, align=1)

    return types.void(sums, matrix, types.int64, types.int64, rows, signs), generate


def _lanes(builder: Any, data: Any, word: Any) -> Any:
    """A pointer to one word's worth of the numbers that start at `data`."""
    vector = ir.VectorType(data.type.pointee, LANES)
    return builder.gep(builder.bitcast(data, vector.as_pointer()), [word])


def _added(builder: Any, before: Any, source: Any, sign: Any) -> Any:
    change = builder.load(source, align=1)
    if change.type != before.type:
        change = builder.sext(change, before.type)
    factors = in_every_lane(builder, before.type, builder.trunc(sign, before.type.element))
    return builder.add(before, builder.mul(change, factors))
