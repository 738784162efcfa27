"""A digest of everything that goes into a kernel's machine code.

It is taken from the objects in memory, which are what Numba compiles. The source files may have
been replaced since Python read them, so they are never consulted.
"""

import functools
import hashlib
import secrets
import sys
import weakref
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core.dispatcher import Dispatcher
from numba.core.extending import _Intrinsic
from numba.core.types import BaseTuple

# The versions stand for all the code of these packages.
_VERSIONS = sys.version, numba.__version__, llvmlite.__version__, np.__version__
_LIBRARIES = {*sys.stdlib_module_names, "numba", "llvmlite", "numpy"}

_first_digests: weakref.WeakKeyDictionary[Dispatcher, str] = weakref.WeakKeyDictionary()


def fingerprint(kernel: Dispatcher, signature: Any) -> str:
    """Digest a kernel's argument types, its code, and all constants and helpers that it names."""
    return _Digests().of((_VERSIONS, kernel, signature))


class _Digests:
    """Digests objects by their content, and each function or class only once."""

    def __init__(self) -> None:
        self._known: dict[Any, str] = {}

    def of(self, value: Any) -> str:
        if isinstance(value, Dispatcher | FunctionType | type):
            if value not in self._known:
                self._known[value] = value.__qualname__  # ends a recursion
                self._known[value] = self._of_definition(value)
            return self._known[value]
        if isinstance(value, _Intrinsic):
            return self.of(value._defn)
        if isinstance(value, staticmethod | classmethod):
            return self.of(value.__func__)
        if isinstance(value, property):
            return self.of(value.fget)
        if isinstance(value, functools.partial):
            return self.of((value.func, value.args, value.keywords))
        if isinstance(value, CodeType):
            arguments = value.co_argcount, value.co_kwonlyargcount, value.co_flags
            names = value.co_names, value.co_varnames, value.co_freevars, value.co_cellvars
            body = value.co_code, value.co_exceptiontable
            return _digest(repr((arguments, names, body)), self.of(value.co_consts))
        if isinstance(value, BaseTuple):  # the name of such a type leaves out its fields
            return self.of((getattr(value, "instance_class", tuple), *value.types))
        if isinstance(value, np.ndarray):
            return self.of((value.dtype, value.shape, value.strides, value.tobytes()))
        if isinstance(value, tuple | list):
            return _digest(self.of(type(value)), *map(self.of, value))
        if isinstance(value, set | frozenset):
            return _digest("set", *sorted(map(self.of, value)))
        if isinstance(value, dict):
            return self.of(list(value.items()))
        if isinstance(value, ModuleType):
            return value.__name__
        return _digest(self.of(type(value)), repr(value))

    def _of_definition(self, value: Any) -> str:
        name = f"{value.__module__}.{value.__qualname__}"
        if isinstance(value, Dispatcher):
            digest = self.of((value.py_func, value.targetoptions, value.locals))
            if _first_digests.setdefault(value, digest) != digest:
                # A module was reloaded, but machine code from before it may still be linked in.
                _first_digests[value] = secrets.token_hex()
            return _first_digests[value]
        if _is_library(value.__module__):
            return name
        if isinstance(value, FunctionType):
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            named = list(_named(value.__globals__, sorted(_names_in(value.__code__)), ()))
            defaults = value.__defaults__, value.__kwdefaults__
            return self.of((name, value.__code__, defaults, closure, named))
        if hasattr(value, "_fields"):  # Numba uses nothing else of a named tuple
            return self.of((name, value._fields, value._field_defaults))
        members = {
            key: member
            for key, member in vars(value).items()
            if callable(member) or not key.startswith(("__", "_abc"))  # Python's own bookkeeping
        }
        return self.of((name, value.__bases__, members))


def _digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def _is_library(module: str | None) -> bool:
    return (module or "builtins").partition(".")[0] in _LIBRARIES


def _names_in(code: CodeType) -> set[str]:
    """The global variables and attributes that some code mentions."""
    nested = (_names_in(item) for item in code.co_consts if isinstance(item, CodeType))
    return set(code.co_names).union(*nested)


def _named(
    namespace: dict[str, Any], names: list[str], within: tuple[ModuleType, ...]
) -> Iterator[tuple[str, Any]]:
    """What the names may refer to, directly or as `module.name`."""
    for name in filter(namespace.__contains__, names):
        value = namespace[name]
        yield name, value
        if isinstance(value, ModuleType) and not (_is_library(value.__name__) or value in within):
            yield from _named(vars(value), names, (*within, value))
