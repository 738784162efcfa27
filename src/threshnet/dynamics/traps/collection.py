"""The trap spaces of one search that are proved so far."""

from collections.abc import Iterable

import numpy as np

from threshnet.dynamics.asynchronous.job import Job
from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.search.portfolio import Attempt
from threshnet.errors import TooLarge
from threshnet.network.subcube import FREE


class Collection:
    """Distinct trap spaces of some rules, of which `job.most` are wanted.

    Attributes
    ----------
    fixed
        The fixed points. They can be millions, so they are set as one array.
    patience
        When to give up. Without a timeout, each new trap space puts that off.
    """

    def __init__(self, rules: Rules, job: Job) -> None:
        self._job, self._others = job, dict[bytes, None]()
        self.fixed: Values = np.empty((0, rules.size), np.int8)
        self.patience = job.step_deadline()

    @property
    def is_full(self) -> bool:
        """Whether no more are wanted."""
        most = self._job.most
        return len(self.fixed) + len(self._others) >= most and len(self.spaces()) >= most

    def add(self, space: Values) -> None:
        """Add a trap space, unless it was added before."""
        self._others[space.tobytes()] = None
        self.patience = self._job.step_deadline()
        self._job.report(len(self.fixed) + len(self._others), self._job.most)

    def add_all(self, steps: Iterable[Values | None]) -> Attempt[bool]:
        """Add the trap spaces that a solver yields between its moments of work."""
        try:
            for space in steps:
                if space is not None:
                    self.add(space)
                    if self.is_full:
                        break
                self.patience.check()
                yield
        except TooLarge:
            return None
        return True

    def spaces(self) -> Values:
        """All of them, one in each row."""
        others = np.frombuffer(b"".join(self._others), np.int8).reshape(-1, self.fixed.shape[1])
        single = (others != FREE).all(axis=1)
        if len(self.fixed) and single.any():  # two methods may have found the same fixed point
            known = set(map(bytes, self.fixed))
            others = others[[bytes(space) not in known for space in others]]
        return np.concatenate((self.fixed, others))
