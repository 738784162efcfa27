"""Search over the number of hidden nodes, with attempts that may prove a number too low."""

import contextlib
from collections.abc import Callable
from typing import TypeAlias

from threshnet.errors import TooLarge, Undecided, Unrealizable
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.transition_graph import Solution

Attempt: TypeAlias = Callable[[int, Deadline], Solution | None]
"""Tries a number of hidden nodes. Returns None on failure, and raises `Unrealizable` on a proof."""

_SHARE = 1 / 10  # of the time left, for one attempt
_FIRST_SECONDS = 2.0


def fewest(
    attempt: Attempt, least: int, best: Solution, deadline: Deadline, *, failed: int = -1
) -> tuple[Solution, bool]:
    """Improve on `best` by bisection, and say whether it is proved that no fewer nodes suffice.

    An extra node never hurts, so a proof for one number covers all smaller numbers. Numbers
    up to `failed` are not tried.
    """
    failed = max(failed, least - 1)
    while best.hidden_count - failed > 1 and not deadline.expired:
        # Small counts are the cheap ones to try.
        count, found = min((failed + best.hidden_count) // 2, 2 * failed + 2), None
        try:
            found = attempt(count, deadline.share(_SHARE))
        except Unrealizable:
            least = count + 1
        except (TooLarge, Undecided):
            pass
        best, failed = (best, count) if found is None else (found, failed)
    return best, best.hidden_count == least


def retry(attempt: Attempt, count: int, deadline: Deadline) -> Solution:
    """Repeat an attempt with growing time limits, until it succeeds or raises, or time is up."""
    seconds = _FIRST_SECONDS
    while True:
        share = Deadline(min(seconds, deadline.remaining))
        with contextlib.suppress(Undecided):
            if found := attempt(count, share):
                return found
        deadline.check()
        seconds *= 2 if share.expired else 1
