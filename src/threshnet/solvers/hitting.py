"""The cheapest set of concessions that makes a problem solvable, by implicit hitting sets.

Each exact conflict names concessions of which one is needed. The cheapest set that meets all such
needs is a lower bound, so optimality is proved with no cap on the weights.
"""

import contextlib
from collections.abc import Callable

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline

Oracle = Callable[[Bits], Integers | None]
"""None if these concessions suffice; or else others, of which any sufficient set has one."""


def cheapest(costs: Integers, oracle: Oracle, start: Bits, deadline: Deadline) -> tuple[Bits, bool]:
    """Improve on `start`, which suffices, and say whether the result is proved the cheapest."""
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
        self.needs: set[tuple[int, ...]] = set()
        self.mentions = np.zeros(len(costs))

    def ask(self, chosen: Bits) -> Integers | None:
        """Consult the oracle, and remember what it says."""
        if (need := self.oracle(chosen)) is not None:
            self.needs.add(tuple(need.tolist()))
            self.mentions[need] += 1
        elif self.costs @ chosen < self.costs @ self.best:
            self.best = chosen.copy()
        return need

    def complete(self, chosen: Bits) -> Bits:
        """Add the concessions most often named until they suffice."""
        while (need := self.ask(chosen)) is not None:
            chosen[need[np.argmax(self.mentions[need] / self.costs[need])]] = True
        return chosen

    def prune(self, chosen: Bits) -> None:
        """Take back each concession that proves needless."""
        for item in sorted(np.flatnonzero(chosen), key=lambda k: self.mentions[k] / self.costs[k]):
            chosen[item] = False
            chosen[item] = self.ask(chosen) is not None

    def lower_bound(self, deadline: Deadline) -> Bits:
        """The cheapest set that meets every need seen so far."""
        from ortools.sat.python import cp_model

        from threshnet.solvers.cp_sat import solve

        model = cp_model.CpModel()
        taken = [model.new_bool_var("") for _ in self.costs]
        for need in sorted(self.needs):
            model.add_bool_or([taken[item] for item in need])
        model.minimize(cp_model.LinearExpr.weighted_sum(taken, self.costs.tolist()))
        values, proven = solve(model, taken, deadline)
        if not proven:
            raise Undecided
        return np.array(values, bool)
