"""The cheapest set of relaxations that makes a problem solvable, by implicit hitting sets.

A relaxation is anything that can be allowed at a cost, such as using an edge or dropping a data
point. Each failure yields a conflict: a set of relaxations of which at least one is needed. The
cheapest set that meets all known conflicts is a lower bound, which in the end proves optimality.
"""

import contextlib
from collections.abc import Callable

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import OUT_OF_TIME, Deadline
from threshnet.solvers.cp_sat import Model

Oracle = Callable[[Bits], Integers | None]
"""Returns None if the chosen relaxations suffice, or else a conflict among the others."""


def cheapest(costs: Integers, oracle: Oracle, start: Bits, deadline: Deadline) -> tuple[Bits, bool]:
    """Improve on the sufficient set `start`, and say whether the result is proved the cheapest."""
    search = _Search(costs, oracle, start.copy())
    with contextlib.suppress(Undecided):
        search.prune(start.copy())
        while search.best.any():
            chosen = search.lower_bound(deadline)
            if costs @ chosen >= costs @ search.best:
                break
            search.prune(search.complete(chosen))
        return search.best, True
    return search.best, False


class _Search:
    def __init__(self, costs: Integers, oracle: Oracle, best: Bits) -> None:
        self.costs, self.oracle, self.best = costs, oracle, best
        self.conflicts: set[tuple[int, ...]] = set()
        self.counts = np.zeros(len(costs))  # how many conflicts each relaxation has been in

    def ask(self, chosen: Bits) -> Integers | None:
        """Call the oracle, and record the conflict or the new best set."""
        if (conflict := self.oracle(chosen)) is not None:
            self.conflicts.add(tuple(conflict.tolist()))
            self.counts[conflict] += 1
        elif self.costs @ chosen < self.costs @ self.best:
            self.best = chosen.copy()
        return conflict

    def complete(self, chosen: Bits) -> Bits:
        """Add the relaxations that are in the most conflicts for their cost, until they suffice."""
        while (conflict := self.ask(chosen)) is not None:
            chosen[conflict[np.argmax(self.counts[conflict] / self.costs[conflict])]] = True
        return chosen

    def prune(self, chosen: Bits) -> None:
        """Remove each relaxation that turns out not to be needed."""
        for item in sorted(np.flatnonzero(chosen), key=lambda k: self.counts[k] / self.costs[k]):
            chosen[item] = False
            chosen[item] = self.ask(chosen) is not None

    def lower_bound(self, deadline: Deadline) -> Bits:
        """The cheapest set that meets every conflict seen so far."""
        model = Model()
        taken = model.booleans(len(self.costs))
        for conflict in sorted(self.conflicts):
            model.require_any([taken[item] for item in conflict])
        model.minimize(taken, self.costs.tolist())
        values, proven = model.solve(taken, deadline)
        if not proven:
            raise Undecided(OUT_OF_TIME)
        return np.array(values, bool)
