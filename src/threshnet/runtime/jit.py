"""The one way in which a function becomes a Numba kernel."""

import contextlib
import functools
import pickle
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

import numba.extending
import numpy as np
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])

signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""A kernel's cast to int64. On a constant argument, it spares the callee a second compilation."""

# A cache that an older version wrote may name modules and classes that are gone.
_BAD_CACHE = OSError, EOFError, pickle.UnpicklingError, ImportError, AttributeError


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's disk cache, made to notice changes to callees and to survive a full or bad disk."""

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        files = _files_called_from(self._py_func, {})
        return *super()._index_key(signature, codegen), tuple(sorted(files.items()))

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except _BAD_CACHE:
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(*_BAD_CACHE):
            super().save_overload(signature, compiled)


def _files_called_from(function: Any, found: dict[str, int]) -> dict[str, int]:
    """Add the checksum of a function's module, and of those whose kernels that module imports."""
    if function.__module__ not in found:
        found[function.__module__] = zlib.crc32(Path(function.__code__.co_filename).read_bytes())
        for value in list(function.__globals__.values()):
            if type(value).__module__.startswith("numba.core") and hasattr(value, "__wrapped__"):
                _files_called_from(value.__wrapped__, found)
    return found


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile on first call, release the GIL, and cache on disk wherever that is possible.

    `options` go to `numba.njit`. Import other files' kernels by name (`from ... import`), so
    that the cache notices when they change.
    """
    if function is None:
        return functools.partial(kernel, **options)
    # NumPy's error model spares every division a test for zero.
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    with contextlib.suppress(RuntimeError):  # neither the installation nor home is writable
        compiled._cache = _Cache(function)
    return compiled


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`, for a function that generates LLVM code and only kernels can call."""
    compiled: Callable[..., Any] = numba.extending.intrinsic(definition)
    return compiled


def inlined(function: Function) -> Function:
    """A part of other kernels, merged into its callers. It cannot allocate, or run from Python."""
    # Without reference counts, arrays that pass through it cost nothing.
    compiled: Function = numba.njit(
        function, error_model="numpy", forceinline=True, _nrt=False, no_cpython_wrapper=True
    )
    return compiled
