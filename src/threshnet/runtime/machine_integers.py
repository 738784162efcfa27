"""Integers that compute in Python as they do in a compiled kernel.

Numba does all arithmetic in 64 bits, which wrap round. A result is unsigned only if both operands
are, except that a shift keeps the type of its left operand. Neither Python's integers nor NumPy's
behave so.
"""

import struct
from collections.abc import Callable
from typing import Any, TypeAlias

Operator: TypeAlias = Callable[..., Any]

_HALF, _MASK = 1 << 63, (1 << 64) - 1


class _Machine(int):
    """Most operators are added below."""

    __slots__ = ()

    def __truediv__(self, other: float) -> float:
        return float(self) / other

    def __pow__(self, exponent: int) -> int:  # type: ignore[override]
        if type(self) is not Signed or not 0 <= exponent < 64:
            raise OverflowError("Only small powers of signed numbers are followed.")
        return to_signed(int(self) ** int(exponent))


class Signed(_Machine):
    """An int64."""

    __slots__ = ()


class Unsigned(_Machine):
    """A uint64."""

    __slots__ = ()

    def view(self, kind: type[float]) -> float:
        """The float that has the same bits."""
        return kind(*struct.unpack("d", struct.pack("Q", self)))


def to_signed(value: int) -> Signed:
    """The int64 with the same lowest 64 bits."""
    return Signed(value if -_HALF <= value < _HALF else (int(value) + _HALF & _MASK) - _HALF)


def to_unsigned(value: int) -> Unsigned:
    """The uint64 with the same lowest 64 bits."""
    return Unsigned(_MASK.__and__(value))


def _arithmetic(operate: Operator) -> Operator:
    def method(self: int, other: Any) -> Any:
        value = operate(self, other)
        if type(self) is Unsigned and type(other) is Unsigned:
            return Unsigned(value & _MASK)
        if value is NotImplemented:  # the other is a float, which takes over
            return value
        return Signed(value) if -_HALF <= value < _HALF else to_signed(value)

    return method


def _division(operate: Operator) -> Operator:
    divide = _arithmetic(operate)

    def method(self: int, other: Any) -> Any:
        if type(self) is not type(other) and max(self, other) >= _HALF:
            raise OverflowError("Numba would first convert the operands to one type.")
        return divide(self, other)

    return method


def _shift(operate: Operator) -> Operator:
    def method(self: int, places: int) -> int:
        if places > 63:
            raise OverflowError("What such a shift gives depends on the CPU.")
        value = operate(self, places)
        return Unsigned(value & _MASK) if type(self) is Unsigned else to_signed(value)

    return method


def _unary(operate: Operator) -> Operator:
    return lambda self: (to_unsigned if type(self) is Unsigned else to_signed)(operate(self))


for _wrapped, _names in (
    (_arithmetic, "add radd sub rsub mul rmul and rand or ror xor rxor"),
    (_division, "floordiv rfloordiv mod rmod"),
    (_shift, "lshift rshift"),
    (_unary, "neg invert abs"),
):
    for _name in map("__{}__".format, _names.split()):
        setattr(_Machine, _name, _wrapped(getattr(int, _name)))
