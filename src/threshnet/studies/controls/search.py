"""The search for minimal control sets, by size.

A set that fails has a refutation, and each control that includes the set has one of the removers
of that refutation. So every minimal control is reached from the empty set by adding one remover
at a time.
"""

import functools
import operator
from collections.abc import Collection, Iterator

from threshnet.dynamics.asynchronous.job import Job
from threshnet.errors import Undecided
from threshnet.studies.controls.judge import Judge
from threshnet.studies.controls.refutations import Refutation, as_subcube


class ControlSearch:
    """Finds the minimal controls among the subsets of `allowed`. Sets of holds are integers.

    Attributes
    ----------
    controls
        The sets that are proved to be minimal controls.
    undecided
        The sets that could not be decided. No set that includes one can be proved minimal.
    """

    def __init__(self, judge: Judge, allowed: int, job: Job) -> None:
        self._judge, self._allowed, self._job = judge, allowed, job
        self.controls, self.undecided = set[int](), set[int]()
        self._removers: dict[int, set[int]] = {}  # of the known refutations, by what they need

    def run(self, max_size: int) -> None:
        """Try sets of up to `max_size` holds. At the deadline this raises `Undecided`."""
        sets = {0}
        while sets:
            larger: set[int] = set()
            for done, holds in enumerate(sorted(sets)):
                self._job.check()
                self._job.report(done, len(sets))
                room = max_size - holds.bit_count()
                if (options := self._removers_for(holds)) and room:
                    # The last hold must remove all refutations. Before that, one is dealt with.
                    removers = (
                        functools.reduce(operator.and_, options)
                        if room == 1
                        else min(options, key=int.bit_count)
                    )
                    larger.update(holds | hold for hold in _members(removers & ~_opposite(holds)))
            sets = larger

    def _removers_for(self, holds: int) -> list[int]:
        """The removers of each known refutation to a set. There are none if it is not to grow."""
        if _subsets(holds, self.controls) or _subsets(holds, self.undecided):
            return []
        if known := self._known_refutations(holds):
            return known
        rules = self._judge.rules
        held = as_subcube(holds, rules.size)
        try:
            counterexamples = self._judge.counterexamples(held)
        except Undecided:
            self._job.check()
            self.undecided.add(holds)
            return []
        if not counterexamples:
            self.controls.add(holds)
        for found in counterexamples:
            needs, removers = Refutation.of(rules, held, found)
            self._removers.setdefault(needs, set()).add(removers & self._allowed)
        return self._known_refutations(holds)

    def _known_refutations(self, holds: int) -> list[int]:
        return [
            removers
            for needs in _subsets(holds, self._removers)
            for removers in self._removers[needs]
            if not removers & holds
        ]


def _members(holds: int) -> Iterator[int]:
    """Each hold as a set of its own."""
    while holds:
        yield (lowest := holds & -holds)
        holds ^= lowest


def _opposite(holds: int) -> int:
    """The same nodes at their other values."""
    return sum(hold << 1 if hold.bit_length() % 2 else hold >> 1 for hold in _members(holds))


def _subsets(holds: int, among: Collection[int]) -> list[int]:
    """The sets of a collection that lie within a set."""
    if len(among) <= 1 << holds.bit_count():
        return [other for other in among if not other & ~holds]
    subsets = [0]
    for hold in _members(holds):
        subsets += [subset | hold for subset in subsets]
    return [subset for subset in subsets if subset in among]
