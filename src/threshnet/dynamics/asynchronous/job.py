"""The limits and the findings of one search for asynchronous attractors."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from threshnet.dynamics.asynchronous.rules import Values
from threshnet.dynamics.search.known_cycles import Stop
from threshnet.errors import Undecided
from threshnet.runtime.clock import Deadline
from threshnet.runtime.compilation import Patience
from threshnet.runtime.work import Work

PATIENCE = 60.0
"""Seconds that a step whose cost cannot be foreseen may take, if the user set no timeout."""


class Found(NamedTuple):
    """Attractors of some rules. Each is proved to be one, and none is there twice.

    Attributes
    ----------
    fixed
        Fixed points, one in each row.
    complex
        One state of each complex attractor.
    all_fixed
        Whether the listing of fixed points ran to its end, or to the limit.
    """

    fixed: Values
    complex: Values
    all_fixed: bool

    @classmethod
    def nothing(cls, size: int) -> "Found":
        """What a search of `size` nodes has before it starts."""
        return cls(np.empty((0, size), np.int8), np.empty((0, size), np.int8), all_fixed=False)


@dataclass(eq=False)
class Job(Work):
    """What all steps of a search share.

    Attributes
    ----------
    most
        How many fixed points to list at most, and likewise how many complex attractors.
    only_fixed
        Whether to look for fixed points alone.
    stopped
        Why the search may have missed an attractor, other than by `most`.
    halted
        Whether all further work is to be skipped.
    methods
        The names of the methods that were used.
    solved
        The attractors of rules that were met before, by `Rules.key`.
    """

    most: int = 0
    only_fixed: bool = False
    stopped: Stop | None = None
    halted: bool = False
    methods: set[str] = field(default_factory=set)
    solved: dict[tuple[bytes, ...], Found] = field(default_factory=dict)

    def step_deadline(self) -> Deadline:
        """The deadline for a step that might never end."""
        return Patience(PATIENCE) if self.deadline.remaining == np.inf else self.deadline

    def check(self) -> None:
        """Raise `Undecided` if the search is halted, or if the time is up."""
        if self.halted:
            raise Undecided("The search has stopped.")
        super().check()

    @contextlib.contextmanager
    def stoppable(self) -> Iterator[None]:
        """End the block and halt the search at a deadline or on Ctrl-C, keeping what was found."""
        try:
            yield
        except KeyboardInterrupt:
            self.stopped, self.halted = "interrupt", True
        except Undecided:
            if not self.halted:
                self.stopped, self.halted = "timeout" if self.deadline.expired else "reach", True
