"""Running a kernel's own Python code, with the meaning that Numba gives it.

This is a thousand times slower than machine code, but starts at once. The function is rebuilt with
its constants, arrays and helpers replaced by ones that compute with `machine_integers`. Whatever
has no such replacement is left out, so that using it raises an error. After any error, every write
is taken back, and the caller can run the compiled kernel on the same arguments.

A few things are neither followed nor noticed, so an interpretable kernel must not do them. It must
not apply `~` to a boolean or to a number of fewer than 64 bits, or take powers of floats. Nor may
it rely on how Numba converts numbers of two types that meet in one variable, in a comparison, or
after a boolean. That shows only in integers that are negative or beyond 2^53.
"""

import dis
import functools
import itertools
import math
import threading
import time
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from threshnet.runtime.machine_integers import Signed, Unsigned, to_unsigned
from threshnet.runtime.parallel import check_interrupt

_ITEM_TYPES: dict[np.dtype[Any], Callable[[Any], Any]] = {
    **dict.fromkeys(map(np.dtype, np.typecodes["Integer"]), Signed),
    **dict.fromkeys(map(np.dtype, np.typecodes["UnsignedInteger"]), Unsigned),
    np.dtype(np.bool_): bool,
    np.dtype(np.float64): float,
}

_this_call = threading.local()  # `writes` to take back, and the `end` of its time
_is_time_to_look = itertools.cycle([False] * 4095 + [True]).__next__


class NeedsCompiling(Exception):
    """A kernel could not be interpreted, or not in time. Its arguments are as they were."""


def interpret(kernel: Dispatcher, arguments: tuple[Any, ...], seconds: float) -> Any:
    """Return what the compiled kernel would, or raise `NeedsCompiling` after so much CPU time."""
    writes = _this_call.writes = []
    _this_call.end = time.thread_time() + seconds
    try:
        return _exported(_rebuilt(kernel)(*map(_imported, arguments)))
    except Exception as error:
        for items, index, old in reversed(writes):
            items[index] = old
        raise NeedsCompiling from error
    finally:
        writes.clear()


def give_meaning(intrinsic: Any, meaning: Callable[..., Any]) -> None:
    """Say in ordinary Python what an intrinsic returns, so that its callers can be interpreted.

    The meaning must not write to its arguments, since that could not be taken back.
    """
    _MEANINGS[intrinsic] = lambda *arguments: _imported(meaning(*map(_exported, arguments)))


@functools.cache
def parts_of(kernel: Dispatcher) -> frozenset[Dispatcher]:
    """A kernel and all that it calls, directly or not."""
    called = [value for value in _named_by(kernel).values() if isinstance(value, Dispatcher)]
    return frozenset([kernel]).union(*map(parts_of, called))


def _look_up_from_work() -> None:
    check_interrupt()
    if time.thread_time() > _this_call.end:
        raise TimeoutError


class _Array:
    """An array whose items are machine integers, and whose writes can be taken back."""

    __slots__ = "_items", "_kind", "array"

    def __init__(self, array: NDArray[Any]) -> None:
        self.array, self._items, self._kind = array, array.data, _ITEM_TYPES[array.dtype]

    @property
    def shape(self) -> Any:
        return _imported(self.array.shape)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        if _is_time_to_look():
            _look_up_from_work()
        try:
            return self._kind(self._items[index]) if type(index) is not slice else self._part(index)
        except (NotImplementedError, TypeError):  # how a memoryview refuses a row or a column
            return self._part(index)

    def _part(self, index: Any) -> "_Array":
        return _Array(self.array[index])

    def __setitem__(self, index: Any, value: Any) -> None:
        if _is_time_to_look():
            _look_up_from_work()
        items = self._items
        _this_call.writes.append((items, index, items[index]))
        try:
            items[index] = value
        except (ValueError, TypeError):  # an array of integers refuses a float, or a large number
            items[index] = _CASTS[self.array.dtype.name](value)


def _imported(value: Any) -> Any:
    """An argument or a constant, as interpreted code sees it."""
    if isinstance(value, np.ndarray):
        return _Array(value)
    if isinstance(value, np.generic):
        return _ITEM_TYPES[value.dtype](value)
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_imported, value))
    if type(value) is int:
        return Unsigned(np.uint64(value)) if value >= 1 << 63 else Signed(np.int64(value))
    if value is None or isinstance(value, bool | float | str | slice):
        return value
    raise TypeError(f"An interpreted kernel cannot use {value!r}.")


def _exported(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple.__new__(type(value), map(_exported, value))
    if isinstance(value, Signed | Unsigned):
        return int(value)
    return value.array if isinstance(value, _Array) else value


def _named_by(kernel: Dispatcher) -> dict[str, Any]:
    function = kernel.py_func
    loads = [step for step in dis.get_instructions(function) if step.opname == "LOAD_GLOBAL"]
    names = {step.argval for step in loads} & function.__globals__.keys()
    return {name: function.__globals__[name] for name in names}


@functools.cache
def _rebuilt(kernel: Dispatcher) -> Callable[..., Any]:
    if kernel.targetoptions.get("fastmath"):
        raise TypeError("The compiler may round differently.")
    code = kernel.py_func.__code__
    namespace = {name: _translated(value) for name, value in _named_by(kernel).items()}
    code = code.replace(co_consts=_imported(code.co_consts))
    return FunctionType(code, {**namespace, "__builtins__": _BUILTINS})


def _translated(value: Any) -> Any:
    if isinstance(value, Dispatcher):
        return _rebuilt(value)
    if isinstance(value, type) and issubclass(value, tuple | Exception):
        return value
    return (
        _MEANINGS[value] if callable(value) or isinstance(value, ModuleType) else _imported(value)
    )


class _Float(float):
    """`np.float64`, for the kernels that look at a float's bits."""

    dtype = np.dtype(np.float64)

    def view(self, kind: Any) -> Any:
        return _imported(np.float64(self).view(kind.dtype))


class _Cast:
    """One of NumPy's types of integers: a cast, and the `dtype` of new arrays."""

    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.dtype, self._kind = dtype, _ITEM_TYPES[dtype]
        limits = np.iinfo(dtype)
        self._least, self._greatest = limits.min, limits.max

    def __call__(self, value: Any) -> Any:
        if self._least <= value <= self._greatest:
            return self._kind(value)
        return self._kind(np.uint64(to_unsigned(value)).astype(self.dtype))


def _range(*limits: int) -> Iterator[int]:
    unsigned = all(type(limit) is Unsigned for limit in limits)
    return map(Unsigned if unsigned else Signed, range(*limits))


def _trailing_zeros(word: int) -> int:
    bits = int(word)
    return type(word)((bits & -bits).bit_length() - 1 if bits else 64)


_CASTS = {dtype.name: _Cast(dtype) for dtype in _ITEM_TYPES if dtype.kind in "iu"}
_BUILTINS = {
    **{function.__name__: function for function in (abs, bool, float, max, min, slice)},
    "divmod": lambda number, divisor: (number // divisor, number % divisor),
    "enumerate": lambda items: zip(map(Signed, itertools.count()), items, strict=False),
    "int": lambda value: value if isinstance(value, Unsigned) else _CASTS["int64"](value),
    "len": lambda items: Signed(len(items)),
    "range": _range,
}
_MEANINGS: dict[Any, Any] = {
    np: SimpleNamespace(
        **_CASTS,
        bool_=bool,
        float64=_Float,
        inf=math.inf,
        rint=lambda number: float(np.rint(number)),
        floor=lambda number: float(np.floor(number)),
        empty=lambda shape, dtype=float: _Array(np.empty(shape, dtype)),
        zeros=lambda shape, dtype=float: _Array(np.zeros(shape, dtype)),
    ),
    math: SimpleNamespace(copysign=math.copysign, frexp=lambda x: _imported(math.frexp(x))),
    np.int64: _CASTS["int64"],
    trailing_zeros: _trailing_zeros,
}
