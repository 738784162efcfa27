"""Time limits."""

import math
import numbers
import time


class Deadline:
    """The moment `timeout` seconds from now, or never if that is None."""

    def __init__(self, timeout: float | None) -> None:
        if timeout is not None and not (isinstance(timeout, numbers.Real) and timeout >= 0):
            raise ValueError(f"`timeout` must be None or seconds, at least 0; got {timeout!r}.")
        self._end = math.inf if timeout is None else time.monotonic() + timeout

    @property
    def remaining(self) -> float:
        """Seconds left: never negative, and infinite without a limit."""
        return max(0.0, self._end - time.monotonic())

    @property
    def expired(self) -> bool:
        """Whether the time is up."""
        return self.remaining == 0
