"""Explaining the wait while Numba compiles."""

import contextlib
import threading
import time
from collections.abc import Iterator

from threshnet.cli.output import note

_PATIENCE = 2.0  # seconds of compilation, in all, before the notice is shown
_NOTICE = (
    "Compiling for this machine. Later runs reuse the result, provided that the installation, "
    "your home or NUMBA_CACHE_DIR is writable."
)


@contextlib.contextmanager
def announcing_compilation() -> Iterator[None]:
    """Say once, on standard error, when compilation has taken long."""
    from numba.core import event

    class Watch(_Stopwatch, event.Listener):  # type: ignore[misc]
        pass

    with event.install_listener("numba:compile", Watch()):
        yield


class _Stopwatch:
    """Adds up the time of compilations. They may be nested, but never run side by side."""

    def __init__(self) -> None:
        self._depth = 0
        self._left = _PATIENCE
        self._said = False

    def on_start(self, event: object) -> None:
        self._depth += 1
        if self._depth == 1:
            self._started = time.monotonic()
            self._alarm = threading.Timer(self._left, self._announce)
            self._alarm.daemon = True
            self._alarm.start()

    def on_end(self, event: object) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._alarm.cancel()
            self._left -= time.monotonic() - self._started

    def _announce(self) -> None:
        if not self._said:
            self._said = True
            note(_NOTICE)
