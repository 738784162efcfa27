"""Instructions that kernels need and Numba lacks, in portable LLVM code."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

from threshnet.runtime.interpretation import give_meaning
from threshnet.runtime.jit import intrinsic


class Vector(types.Type):  # type: ignore[misc]
    """The Numba type of an LLVM vector, which lets a kernel keep one in a variable."""

    def __init__(self, vector: Any) -> None:
        self.vector = vector
        super().__init__(f"Vector({vector.count} x {vector.element})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, kind.vector)


def data_of(context: Any, builder: Any, array_type: Any, array: Any) -> Any:
    """While generating code: the pointer to an array's first item."""
    return context.make_array(array_type)(context, builder, array).data


def in_every_lane(builder: Any, vector: Any, value: Any) -> Any:
    """While generating code: a vector of the given type that is filled with one value."""
    lanes = ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)
    first = builder.insert_element(ir.Constant(vector, None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, lanes)


def has_feature(context: Any, name: str) -> bool:
    """While generating code: whether the target CPU has a feature, given by its name in LLVM."""
    _, _, features = context.codegen().magic_tuple()
    return f"+{name}" in features.split(",")


def _item(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.gep(data_of(context, builder, signature.args[0], arguments[0]), [arguments[1]])


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)` starts to load an item, counted through the flat array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_item(context, builder, signature, arguments), cgutils.voidptr_t)
        int32 = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, int32, int32, int32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, int32(0), int32(3), int32(1)])  # read, keep near, data

    return types.void(array, types.int64), generate


@intrinsic
def rarely(typing: Any, condition: Any) -> Any:
    """`if rarely(condition):` tells LLVM to optimise for the case that the condition is false."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bit = ir.IntType(1)
        kind = ir.FunctionType(bit, [bit, bit])
        expect = cgutils.get_or_insert_function(builder.module, kind, "llvm.expect.i1")
        return builder.call(expect, [arguments[0], bit(0)])

    return types.boolean(types.boolean), generate


give_meaning(rarely, bool)


@intrinsic
def atomic_load(typing: Any, array: Any, index: Any) -> Any:
    """`atomic_load(array, index)` reads an int64, and sees all that preceded its last write."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load_atomic(_item(context, builder, signature, arguments), "acquire", 8)

    return types.int64(array, types.int64), generate


def _atomic(operation: str) -> Any:
    def define(typing: Any, array: Any, index: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            item = _item(context, builder, signature, arguments)
            return builder.atomic_rmw(operation, item, arguments[2], "acq_rel")

        return types.int64(array, types.int64, types.int64), generate

    return intrinsic(define)


atomic_add = _atomic("add")
"""`atomic_add(array, index, value)` adds to an int64, and returns what it was."""
atomic_swap = _atomic("xchg")
"""`atomic_swap(array, index, value)` sets an int64, and returns what it was."""
