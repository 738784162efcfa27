"""Blocks of 512 bits, one for each state of nine nodes, as values that kernels compute with.

They are vectors in portable LLVM code, which becomes whatever vector instructions the CPU has.
"""

from typing import Any

from llvmlite import ir
from numba import types

from threshnet.runtime.intrinsics import Vector, data_of
from threshnet.runtime.jit import intrinsic

INNER_NODES = 9
STATES_A_BLOCK = 1 << INNER_NODES
WORDS_A_BLOCK = STATES_A_BLOCK // 64

_VECTOR = ir.VectorType(ir.IntType(64), WORDS_A_BLOCK)
_BLOCK = Vector(_VECTOR)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    words = data_of(context, builder, signature.args[0], arguments[0])
    return builder.gep(builder.bitcast(words, _VECTOR.as_pointer()), [arguments[1]])


@intrinsic
def load(typing: Any, words: Any, number: Any) -> Any:
    """`load(words, number)` is a block of a flat array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _BLOCK(words, types.int64), generate


@intrinsic
def store(typing: Any, words: Any, number: Any, block: Any) -> Any:
    """`store(words, number, block)` writes a block into a flat array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)

    return types.void(words, types.int64, block), generate


def _bitwise(operation: str) -> Any:
    def define(typing: Any, first: Any, second: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return getattr(builder, operation)(*arguments)

        return _BLOCK(first, second), generate

    return intrinsic(define)


union, intersection, symmetric_difference = map(_bitwise, ("or_", "and_", "xor"))


@intrinsic
def equal(typing: Any, first: Any, second: Any) -> Any:
    """Whether two blocks hold the same states."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = builder.bitcast(builder.icmp_unsigned("!=", *arguments), ir.IntType(WORDS_A_BLOCK))
        return builder.not_(builder.icmp_unsigned("!=", lanes, lanes.type(0)))

    return types.boolean(first, second), generate


def _flipped(builder: Any, block: Any, node: int) -> Any:
    """While generating code: the states of a block, with one of the inner nodes changed."""
    if node >= 6:
        order = [word ^ 1 << node - 6 for word in range(WORDS_A_BLOCK)]
        lanes = ir.VectorType(ir.IntType(32), WORDS_A_BLOCK)(order)
        return builder.shuffle_vector(block, block, lanes)
    off = _VECTOR([sum(1 << bit for bit in range(64) if not bit >> node & 1)] * WORDS_A_BLOCK)
    distance = _VECTOR([1 << node] * WORDS_A_BLOCK)
    raised = builder.shl(builder.and_(block, off), distance)
    return builder.or_(raised, builder.and_(builder.lshr(block, distance), off))


def _inner_moves(*, forward: bool) -> Any:
    def define(typing: Any, block: Any, masks: Any, numbers: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            states = arguments[0]
            words, chosen = (
                data_of(context, builder, signature.args[k], arguments[k]) for k in (1, 2)
            )
            table = builder.bitcast(words, _VECTOR.as_pointer())
            for node in range(INNER_NODES):
                number = builder.load(builder.gep(chosen, [ir.IntType(64)(node)]))
                unstable = builder.load(builder.gep(table, [number]), align=8)
                if forward:
                    added = _flipped(builder, builder.and_(states, unstable), node)
                else:
                    added = builder.and_(_flipped(builder, states, node), unstable)
                states = builder.or_(states, added)
            return states

        return _BLOCK(block, masks, numbers), generate

    return intrinsic(define)


with_successors = _inner_moves(forward=True)
"""`with_successors(block, masks, numbers)` lets each inner node move once, in turn.

Inner node k is unstable in the states of block `numbers[k]` of `masks`.
"""
with_predecessors = _inner_moves(forward=False)
"""Like `with_successors`, against the direction of the moves."""
