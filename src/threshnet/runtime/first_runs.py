"""Sparing a new installation the wait for the compiler.

Compiling takes seconds, while a small job takes less than that even without machine code. So an
installation starts with an allowance of time. While some is left, small jobs run uncompiled. All
such work and all compiling are charged to it, in a file beside the cached kernels. Once it is
spent, every kernel is compiled when it is first called. Doing without the compiler therefore costs
at most about the allowance, once. Compiling counts only from the next process on, or else a job
that needs one kernel would lose the allowance halfway, and wait for all the others too.
"""

import collections
import contextlib
import functools
import os
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher

from threshnet.runtime.interpretation import NeedsCompiling, interpret, parts_of

ALWAYS_COMPILE = "THRESHNET_ALWAYS_COMPILE"
"""The environment variable that, unless it is empty, leaves no allowance."""

_ALLOWANCE = 3.0  # seconds of CPU time
_BYTES_A_SECOND = 1000  # the file's length is the account, so processes need no lock to add to it
_COMPILED_A_SECOND = 6000  # bytes of Python's bytecode, on a typical core


class _Account:
    """The seconds that earlier processes and this one have charged."""

    def __init__(self) -> None:
        self.earlier = 0.0  # charged by earlier processes
        self.uncompiled = 0.0  # this process's work without the compiled code
        self.by_kernel = collections.defaultdict[Dispatcher, float](float)
        self._file = Path(os.devnull)
        with contextlib.suppress(RuntimeError, OSError):  # no folder is writable, or no file yet
            self._file = Path(FunctionCache(seconds_left).cache_path, "first-runs.spent")
            self.earlier = self._file.stat().st_size / _BYTES_A_SECOND
        self._spent = self.earlier

    def charge(self, seconds: float) -> None:
        before, self._spent = self._spent, self._spent + seconds
        count = int((before + seconds) * _BYTES_A_SECOND) - int(before * _BYTES_A_SECOND)
        if count and before < _ALLOWANCE:
            with contextlib.suppress(OSError), self._file.open("ab") as file:
                file.write(bytes(count))


_account = functools.cache(_Account)


def seconds_left() -> float:
    """What is left of the allowance. While there is any, a job should avoid the compiler."""
    if os.environ.get(ALWAYS_COMPILE):
        return 0.0
    return max(0.0, _ALLOWANCE - _account().earlier - _account().uncompiled)


def uncompiled_seconds() -> float:
    """How long this process has worked without the compiled code."""
    return _account().uncompiled


@contextlib.contextmanager
def charged(*, uncompiled: bool) -> Iterator[None]:
    """Charge this thread's work in the block, which compiles or else stands in for a kernel."""
    start = time.thread_time()
    try:
        yield
    finally:
        seconds = time.thread_time() - start
        _account().charge(seconds)
        _account().uncompiled += seconds * uncompiled


def interpreted_at_first(
    kernel: Dispatcher, compile_for: Callable[..., Any], *arguments: Any
) -> Any:
    """The function to call with some arguments, for which a kernel is not compiled yet.

    The kernel is interpreted until that has taken about as long as compiling it would.
    """
    if not seconds_left():
        return compile_for(*arguments)
    used = _account().by_kernel
    seconds = min(seconds_left(), _seconds_to_compile(kernel) - used[kernel])
    if seconds <= 0:
        return compile_for(*arguments)

    def call(*arguments: Any) -> Any:
        start = time.thread_time()
        try:
            with charged(uncompiled=True):
                outcome = interpret(kernel, arguments, seconds)
        except NeedsCompiling:
            used[kernel] = float("inf")
        else:
            used[kernel] += time.thread_time() - start
            return outcome
        return kernel(*arguments)

    return call


@functools.cache
def _seconds_to_compile(kernel: Dispatcher) -> float:
    return sum(len(part.py_func.__code__.co_code) for part in parts_of(kernel)) / _COMPILED_A_SECOND
