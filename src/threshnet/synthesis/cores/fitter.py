"""Quick fits of one threshold function, for constructions that try many."""

import numpy as np

from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.separation import unsigned
from threshnet.synthesis.cube import first_equal, with_ones

_FREE_WORK = 2 * 10**7  # about a second
_FEW_STATES = 24
_WORK_PER_FIT = 5000  # besides one unit for each entry of the points


class Fitter:
    """Fits threshold functions, and raises `Undecided` once the time is up.

    The first second's worth of work does not look at the clock. A small construction therefore
    gives the same network on a slow machine, and while the kernels are still being compiled.
    """

    def __init__(self, deadline: Deadline) -> None:
        self._deadline, self.work = deadline, 0

    def spend(self, work: int) -> Deadline:
        """Count some work, and return the deadline that applies to it."""
        self.work += work
        deadline = self._deadline if self.work > _FREE_WORK else Deadline(None)
        deadline.check()
        return deadline

    def row(self, points: Spins, labels: Spins) -> Integers | None:
        """Weights and a bias whose field has the sign of each point's label, or None.

        A row is checked exactly. None is no proof, since it rests on floating point.
        """
        deadline, first = self.spend(_WORK_PER_FIT + points.size), first_equal(points)
        if (labels[first] != labels).any():
            return None
        distinct = first == np.arange(len(points))
        system = unsigned(with_ones(points[distinct]) * labels[distinct, None], biased=True)
        guess = system.guess(deadline).weights
        return None if guess is None else system.rounded(guess)


def search_time(states: int, share: Deadline) -> Deadline:
    """The time to search for the codes of some states. With many, a search seldom ends."""
    return share if states <= _FEW_STATES else share.share(1 / 6)
