"""The resources of one landscape by merging, and the refusal of what they cannot cover."""

import math
from dataclasses import dataclass

from threshnet.errors import TooLarge
from threshnet.runtime.clock import duration
from threshnet.runtime.memory import available_memory
from threshnet.runtime.work import Work

_DOUBT = 16  # the factor by which a forecast may be too high


@dataclass(eq=False)
class Budget(Work):
    """Work with an allowance.

    It is counted in the nanoseconds that a typical core would take. Whether an allowance
    suffices is therefore the same on every machine.
    """

    allowance: float = math.inf
    spent: float = 0.0

    def require(self, nanoseconds: float) -> None:
        """Raise if the time is up, or if the allowance does not cover some work."""
        self.check()
        if self.spent + nanoseconds > self.allowance:
            raise TooLarge("Merging partial starts would take longer than it is worth.")

    def spend(self, nanoseconds: float) -> None:
        """Like `require`, and count the work as spent."""
        self.require(nanoseconds)
        self.spent += nanoseconds

    def foresee(self, nanoseconds: float, size: float) -> None:
        """Refuse work of `size` bytes unless it might fit, given how rough a forecast is."""
        self.require(nanoseconds / _DOUBT)
        if size > _DOUBT * (room := available_memory()):
            raise TooLarge(
                f"Merging partial starts would take {duration(math.log2(nanoseconds / 1e9))} and "
                f"{size / 2**30:.2g} GiB of memory, and {room / 2**30:.3g} GiB is free."
            )
