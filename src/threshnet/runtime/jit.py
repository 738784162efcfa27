"""The one way in which a function becomes a Numba kernel."""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba.extending
import numpy as np

from threshnet.runtime.compilation import compile_interruptibly
from threshnet.runtime.first_runs import interpreted_at_first
from threshnet.runtime.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]
"""A kernel's cast to int64. Use it on a constant argument, or the callee is compiled twice."""


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, *, interpretable: bool = False, **options: Any) -> Any:
    """Compile on first call, release the GIL, and cache on disk wherever that is possible.

    `options` go to `numba.njit`. The cache notices a change to anything that the kernel reaches
    by name. It cannot see what is registered with `numba.extending.overload`, so do not use that.

    A new installation runs an `interpretable` kernel as Python while its jobs are small. Such a
    kernel must keep to the rules in `interpretation`, and no other thread may read what it writes.
    """
    if function is None:
        return functools.partial(kernel, interpretable=interpretable, **options)
    # With NumPy's error model, a division does not test for zero.
    compiled = numba.njit(
        function, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options
    )
    if numba.config.DISABLE_JIT:
        return compiled
    compiled._compile_for_args = functools.partial(
        compile_interruptibly, compiled._compile_for_args, function.__module__
    )
    if interpretable:
        compiled._compile_for_args = functools.partial(
            interpreted_at_first, compiled, compiled._compile_for_args
        )
    with contextlib.suppress(RuntimeError, OSError):  # no folder is writable, or the source is gone
        compiled._cache = KernelCache(compiled)
    return compiled


def intrinsic(definition: Callable[..., Any]) -> Callable[..., Any]:
    """Numba's `intrinsic`, for a function that generates LLVM code and only kernels can call."""
    compiled: Callable[..., Any] = numba.extending.intrinsic(definition)
    return compiled


def inlined(function: Function) -> Function:
    """A part of other kernels, merged into its callers. It cannot allocate, or run from Python."""
    # Without reference counts, arrays that pass through it cost nothing.
    compiled: Function = numba.njit(
        function,
        error_model="numpy",
        forceinline=True,
        _nrt=False,
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
    )
    return compiled
