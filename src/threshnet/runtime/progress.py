"""Progress of long runs."""

import contextlib
import datetime
import sys
from collections.abc import Callable, Iterator
from time import monotonic
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

Report: TypeAlias = Callable[[int, int], object]
"""A function that is called with the work done and the total work."""
Progress: TypeAlias = bool | Report | None
"""A `progress` option: True to show it on standard error, False or None not to, or a callback."""

_PATIENCE = 2.0  # seconds before anything is shown
_LOG_INTERVAL = 30.0  # seconds between lines where there is no terminal


def silent(done: int, total: int) -> None:
    """The report that shows nothing."""


@contextlib.contextmanager
def reporting(progress: Progress, label: str) -> Iterator[Report]:
    """Yield the callback that a `progress` option stands for."""
    if callable(progress):
        yield progress
    elif not progress:
        yield silent
    else:
        with contextlib.closing(_Display(label)) as display:
            yield display.update


class _Display:
    """A bar in a terminal or notebook, and an occasional line in a log."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._first: tuple[float, int] | None = None  # a resumed run does not start from 0
        self._due = monotonic() + _PATIENCE
        self._bar: Bar | None = None

    def update(self, done: int, total: int) -> None:
        now = monotonic()
        if self._first is None or done == self._first[1]:  # time spent compiling does not count
            self._first = now, done
        since, done_then = self._first
        if now < self._due or not done_then < done < total:
            return
        left = datetime.timedelta(
            seconds=round((now - since) * (total - done) / (done - done_then))
        )
        text = f"{self._label}: {done / total:.0%}, about {left} left"
        self._bar = self._bar or _start_bar()
        if self._bar:
            task = self._bar.task_ids[0]
            self._bar.update(task, description=text, completed=done / total, refresh=True)
            self._due = now + 0.2
        else:
            with contextlib.suppress(OSError):  # a closed log must not cost the run
                print(text, file=sys.stderr)
            self._due = now + _LOG_INTERVAL

    def close(self) -> None:
        if self._bar:
            self._bar.stop()


def _start_bar() -> "Bar | None":
    from rich import console, progress

    stderr = console.Console(stderr=True)
    if not (stderr.is_terminal or stderr.is_jupyter):
        return None
    columns = progress.BarColumn(), progress.TextColumn("{task.description}", markup=False)
    bar = progress.Progress(
        *columns, console=stderr, transient=True, auto_refresh=False, redirect_stdout=False
    )
    bar.add_task("", total=1)
    bar.start()
    return bar
