"""Searching over the number of neurons, with attempts that may succeed, fail or refute."""

import contextlib
from collections.abc import Callable
from typing import TypeAlias

from threshnet.errors import Undecided, Unrealizable
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.transition_graph import Solution

Attempt: TypeAlias = Callable[[int, Deadline], Solution | None]
"""Try so many hidden neurons for a while. It raises `Unrealizable` if they cannot suffice."""

_SHARE = 1 / 10  # of the time left, for one attempt
_FIRST_PATIENCE = 2.0


def fewest(
    attempt: Attempt, least: int, best: Solution, deadline: Deadline
) -> tuple[Solution, bool]:
    """Improve on `best` by bisection, and say whether it is proved that no fewer neurons do.

    A neuron more never hurts, so refuting one count refutes all below it.
    """
    failed = least - 1
    while best.hidden_count - failed > 1 and not deadline.expired:
        # Small counts are the cheap ones to try.
        count, found = min((failed + best.hidden_count) // 2, 2 * failed + 2), None
        try:
            found = attempt(count, deadline.share(_SHARE))
        except Unrealizable:
            least = count + 1
        except Undecided:
            pass
        best, failed = (best, count) if found is None else (found, failed)
    return best, best.hidden_count == least


def insist(attempt: Attempt, count: int, deadline: Deadline) -> Solution:
    """Repeat an attempt with ever more patience, until it succeeds or refutes, or time is up."""
    patience = _FIRST_PATIENCE
    while True:
        share = Deadline(min(patience, deadline.remaining))
        with contextlib.suppress(Undecided):
            if found := attempt(count, share):
                return found
        deadline.check()
        patience *= 2 if share.expired else 1
