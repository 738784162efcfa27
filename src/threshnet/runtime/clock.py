"""Time limits, and estimates of time."""

import math
import time

from threshnet.errors import Undecided
from threshnet.runtime.checks import real_number

OUT_OF_TIME = "Time ran out before there was an answer. Allow a longer `timeout`."


class Deadline:
    """The moment `timeout` seconds from now, or never if that is None."""

    def __init__(self, timeout: float | None) -> None:
        seconds = math.inf if timeout is None else real_number(timeout)
        if not seconds >= 0:
            raise ValueError(f"`timeout` must be None or seconds, at least 0; got {timeout!r}.")
        self.timeout = None if timeout is None else seconds
        self._end = self._now() + seconds

    @property
    def remaining(self) -> float:
        """Seconds left: never negative, and infinite without a limit."""
        return max(0.0, self._end - self._now())

    @property
    def expired(self) -> bool:
        """Whether the time is up."""
        return self.remaining == 0

    def check(self) -> None:
        """Raise `Undecided` if the time is up."""
        if self.expired:
            raise Undecided(OUT_OF_TIME)

    def share(self, fraction: float) -> "Deadline":
        """An earlier deadline, which uses the given fraction of the time that is left."""
        return Deadline(self.remaining * fraction)

    def _now(self) -> float:
        return time.monotonic()

    def __reduce__(self) -> tuple[type["Deadline"], tuple[float]]:
        # Each machine of a cluster has its own clock, so send the time that is left.
        return Deadline, (self.remaining,)


def duration(log_seconds: float) -> str:
    """An estimate in words, from the binary logarithm of seconds, which cannot overflow."""
    units = {"years": 365 * 86400, "hours": 3600, "minutes": 60, "seconds": 1}
    unit = next((unit for unit in units if log_seconds > math.log2(2 * units[unit])), "seconds")
    log = log_seconds * math.log10(2) - math.log10(units[unit])
    amount = f"10^{log:.0f}" if log > 4 else f"{float(f'{10**log:.2g}'):,g}"
    return f"an estimated {amount} {unit}"
