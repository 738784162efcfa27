"""The one way in which a function becomes a Numba kernel."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba
from numba.core.caching import FunctionCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _OptionalCache(FunctionCache):  # type: ignore[misc]
    """A cache that costs time, and not the result, when the disk is full."""

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with contextlib.suppress(OSError):
            super().save_overload(signature, compiled)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile on first call, release the GIL, and cache on disk wherever that is possible.

    `options` go to `numba.njit`. The cache notices changes to a kernel's own file only, so a
    kernel and all that it calls belong in one file.
    """
    if function is None:
        return functools.partial(kernel, **options)
    # NumPy's error model spares every division a test for zero.
    compiled = numba.njit(function, nogil=True, error_model="numpy", **options)
    with contextlib.suppress(RuntimeError):  # neither the installation nor home is writable
        compiled._cache = _OptionalCache(function)
    return compiled
