"""Exact integer optimisation with CP-SAT, which stops at a deadline and on Ctrl-C."""

import concurrent.futures
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import polling

Variable: TypeAlias = Any
"""An integer or Boolean variable of a `Model`. The negation of a Boolean `b` is `~b`."""

_POLL = 0.05  # seconds between checks for Ctrl-C


class Outcome(NamedTuple):
    """The best values found, or None, and whether it is proved that there are no better ones."""

    values: list[int] | None
    proven: bool


class Model:
    """Integer variables with clauses, linear constraints and an optional cost."""

    def __init__(self) -> None:
        from ortools.sat.python import cp_model  # which takes half a second to import

        self._api, self._model = cp_model, cp_model.CpModel()

    def booleans(self, count: int) -> list[Variable]:
        """Add variables that are 0 or 1."""
        return [self._model.new_bool_var("") for _ in range(count)]

    def integer(self, least: int, most: int) -> Variable:
        """Add a variable that lies from `least` to `most`."""
        return self._model.new_int_var(least, most, "")

    def require_any(self, literals: Sequence[Variable]) -> None:
        """Require that at least one of these Booleans is true."""
        self._model.add_bool_or(literals)

    def require_at_least(
        self,
        variables: Sequence[Variable],
        factors: Sequence[int],
        bound: int,
        *,
        when: Sequence[Variable] = (),
    ) -> None:
        """Require `factors @ variables >= bound`, provided that all of `when` are true."""
        constraint = self._model.add(self._sum(variables, factors) >= bound)
        if when:
            constraint.only_enforce_if(when)

    def minimize(self, variables: Sequence[Variable], factors: Sequence[int]) -> None:
        """Make `factors @ variables` the cost."""
        self._model.minimize(self._sum(variables, factors))

    def solve(self, wanted: Sequence[Variable], deadline: Deadline) -> Outcome:
        """Search until the deadline, and return the values of the `wanted` variables."""
        solver = self._api.CpSolver()
        solver.parameters.max_time_in_seconds = deadline.remaining
        solver.parameters.num_workers = 1  # so that a problem always gets the same answer
        solver.parameters.linearization_level = 2
        solver.parameters.catch_sigint_signal = False  # it would take Ctrl-C for a time limit
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            running = pool.submit(solver.solve, self._model)
            try:
                for _ in polling([running], _POLL):
                    pass
            finally:
                for _ in polling([running], _POLL):  # a stop is lost if the search has not begun
                    solver.stop_search()
        status = running.result()
        if status in (self._api.OPTIMAL, self._api.FEASIBLE):
            return Outcome(list(map(solver.value, wanted)), status == self._api.OPTIMAL)
        return Outcome(None, status == self._api.INFEASIBLE)

    def _sum(self, variables: Sequence[Variable], factors: Sequence[int]) -> Any:
        return self._api.LinearExpr.weighted_sum(variables, factors)
