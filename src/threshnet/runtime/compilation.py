"""Compiling kernels so that Ctrl-C acts at once.

Numba's compiler is a bad place for a `KeyboardInterrupt`: it arrives only when LLVM returns, and is
lost if it arrives in one of LLVM's callbacks. Other threads do not get it at all. So a kernel is
compiled in a thread of its own, while the caller waits. If the caller is interrupted, the compiler
stops before its next pass.
"""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from threshnet.runtime.clock import Deadline
from threshnet.runtime.first_runs import charged, uncompiled_seconds
from threshnet.runtime.memory import without_collection
from threshnet.runtime.parallel import check_interrupt, polling, thread_pool

_POLL = 0.05  # seconds


class _StopIfInterrupted(event.Listener):  # type: ignore[misc]
    def on_start(self, event: object) -> None:
        check_interrupt()

    def on_end(self, event: object) -> None:
        pass


class _CompileTimer(event.Listener):  # type: ignore[misc]
    """Adds up the time spent compiling. Compilations nest, but never run side by side."""

    def __init__(self) -> None:
        self._depth = 0
        self.times: tuple[float, float | None] = 0.0, None  # finished ones, and the current start

    def on_start(self, event: object) -> None:
        self._depth += 1
        if self._depth == 1:
            self.times = self.times[0], time.monotonic()

    def on_end(self, event: object) -> None:
        self._depth -= 1
        if not self._depth:
            self.times = self.seconds, None

    @property
    def seconds(self) -> float:
        finished, start = self.times
        return finished if start is None else finished + time.monotonic() - start


event.register("numba:run_pass", _StopIfInterrupted())
event.register("numba:compile", _timer := _CompileTimer())


def compile_seconds() -> float:
    """How long this process has so far compiled, or worked slowly so as not to compile."""
    return _timer.seconds + uncompiled_seconds()


@contextlib.contextmanager
def after_compiling_for(seconds: float, action: Callable[[], object]) -> Iterator[None]:
    """Call `action` from another thread, once, if the block compiles for so long in all."""
    done, limit = threading.Event(), _timer.seconds + seconds

    def watch() -> None:
        while (left := limit - _timer.seconds) > 0:
            if done.wait(max(left, _POLL)):
                return
        action()

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()


class Patience(Deadline):
    """A limit that the user did not set. Compiling does not count, so a first call gets as far."""

    def _now(self) -> float:
        return super()._now() - compile_seconds()


def compile_interruptibly(compile_for: Callable[..., Any], module: str, *arguments: Any) -> Any:
    """Return `compile_for(*arguments)`, which compiles or loads a kernel of the named module."""
    importing = getattr(getattr(sys.modules.get(module), "__spec__", None), "_initializing", False)
    if importing or global_compiler_lock.is_locked():  # another thread would wait for this one
        return _compile(compile_for, *arguments)
    with contextlib.ExitStack() as cleanup:
        try:
            pool = cleanup.enter_context(thread_pool(1, wait=False))
            compiling = pool.submit(_compile, compile_for, *arguments)
        except RuntimeError:  # no thread can start, for example because Python is exiting
            return _compile(compile_for, *arguments)
        for _ in polling([compiling], _POLL):
            check_interrupt()
    return compiling.result()


def _compile(compile_for: Callable[..., Any], *arguments: Any) -> Any:
    with global_compiler_lock, charged(uncompiled=False), without_collection():
        return compile_for(*arguments)
