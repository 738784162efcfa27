"""The time limit that every search obeys."""

from threshnet.errors import Undecided
from threshnet.runtime.clock import Deadline

DEFAULT_TIMEOUT = 60.0
OUT_OF_TIME = "Time ran out with neither an answer nor a proof. Allow a longer timeout."


def check_time(deadline: Deadline) -> None:
    """Raise `Undecided` if the time is up."""
    if deadline.expired:
        raise Undecided(OUT_OF_TIME)
