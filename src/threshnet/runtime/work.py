"""What a long computation may use, and whom it tells of its progress."""

import dataclasses
import math
from dataclasses import KW_ONLY, dataclass

from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import check_interrupt
from threshnet.runtime.progress import Report, silent

_TICKS = 1 << 20  # that progress is counted in


@dataclass(eq=False)
class Work:
    """The user's options, and the stretch of the progress bar that belongs to a computation."""

    deadline: Deadline = dataclasses.field(default_factory=lambda: Deadline(None))
    threads: int = 1
    report: Report = silent
    _: KW_ONLY
    start: float = 0.0
    length: float = 1.0

    def check(self) -> None:
        """Raise `Undecided` if the time is up, and let Ctrl-C through to a worker thread."""
        self.deadline.check()
        check_interrupt()

    def part(self, number: int, count: int) -> "Work":
        """The work of one of so many equal parts."""
        length = self.length / count
        return dataclasses.replace(self, start=self.start + number * length, length=length)

    def done(self, share: float) -> None:
        """Report that a share of the computation is done."""
        self.report(round(_TICKS * (self.start + share * self.length)), _TICKS)

    def converged(self, error: float, tolerance: float) -> None:
        """Report the progress of an error that falls from 1 to `tolerance` at a steady rate."""
        self.done(math.log(min(max(error, tolerance), 1)) / math.log(tolerance))
