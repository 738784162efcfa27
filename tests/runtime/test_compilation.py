"""Ctrl-C while a kernel is compiled."""

import importlib
import signal
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from numba import types
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from threshnet.runtime import clock, compilation
from threshnet.runtime.jit import intrinsic, kernel
from threshnet.runtime.parallel import spread


class Stall:
    """Presses Ctrl-C in the midst of a compilation, which then goes on only when it is told to."""

    def __init__(self):
        self.pressed, self.go_on, self.gave_up = False, threading.Event(), False

    def happen(self):
        if not self.pressed:
            self.pressed = True
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            self.gave_up = not self.go_on.wait(20)


def in_threads(function):
    return lambda x: max(value for _, value in spread(function, [x, x, x], threads=2))


@pytest.mark.parametrize("nesting", [0, 1, 2])
def test_an_interrupt_does_not_wait_for_the_compiler_and_leaves_the_kernel_usable(nesting):
    stall = Stall()

    @intrinsic
    def slow_to_compile(typing, x):
        stall.happen()
        return types.int64(types.int64), lambda context, builder, signature, values: values[0]

    call = compiled = kernel(eval("lambda x: slow_to_compile(x) + 1", locals()))  # never cached
    for _ in range(nesting):
        call = in_threads(call)
    with pytest.raises(KeyboardInterrupt):
        call(1)
    stall.go_on.set()
    with global_compiler_lock:
        assert not stall.gave_up
        assert not compiled.signatures  # so that the process could have ended at once
    assert call(1) == 2


def test_a_first_call_while_python_exits():
    program = "import atexit; from threshnet.runtime.jit import kernel\n"
    program += "atexit.register(lambda: print(kernel(lambda: 7)()))"
    assert subprocess.check_output([sys.executable, "-c", program]) == b"7\n"


def test_a_module_can_call_its_kernel_while_it_is_imported(tmp_path, monkeypatch):
    source = "from threshnet.runtime.jit import kernel\nvalue = kernel(lambda: 7)()\n"
    (tmp_path / "eager.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    for _ in "compiled", "cached":
        assert importlib.import_module("eager").value == 7
        del sys.modules["eager"]


def test_compiling_uses_up_a_timeout_but_not_patience(monkeypatch):
    now = [0.0]
    for module in clock, compilation:
        monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: now[0]))
    timeout, patience = clock.Deadline(60), compilation.Patience(60)
    with event.trigger_event("numba:compile", {"dispatcher": None}):
        now[0] += 100
        assert patience.remaining == pytest.approx(60)
    now[0] += 10
    assert (timeout.remaining, patience.remaining) == pytest.approx((0, 50))
