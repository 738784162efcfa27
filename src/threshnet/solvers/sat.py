"""A SAT solver that obeys a deadline and Ctrl-C."""

import time
from collections.abc import Sequence

import pysolvers  # type: ignore[import-not-found]
from pysat.card import CardEnc
from pysat.solvers import Cadical195

from threshnet.runtime.clock import Deadline

_SLICE = 0.05  # seconds between checks of the deadline and for Ctrl-C
_LEAST_BUDGET = 250  # conflicts
_OUTCOMES = {1: True, -1: False, 0: None}


class Solver(Cadical195):  # type: ignore[misc]
    """CaDiCaL as python-sat offers it, with `decide` and `attempt` in place of `solve`.

    CaDiCaL holds the GIL and cannot be interrupted, so it runs on one budget of conflicts after
    another. It keeps what it has learned in between.
    """

    _budget = _LEAST_BUDGET
    steady = False  # if True, the budget ignores the clock, so that answers are repeatable

    def add_at_most_one(self, literals: list[int], top: int) -> int:
        """Let at most one literal be true, using variables above `top`. Returns the new top."""
        encoding = CardEnc.atmost(literals, 1, top_id=top)
        self.append_formula(encoding.clauses)
        return max(top, int(encoding.nv))

    def decide(self, deadline: Deadline, assumptions: Sequence[int] = ()) -> bool:
        """Whether the clauses can be satisfied. Raises `Undecided` once the time is up."""
        while True:
            deadline.check()
            if (outcome := self.attempt(assumptions)) is not None:
                return outcome

    def attempt(self, assumptions: Sequence[int] = ()) -> bool | None:
        """Whether the clauses can be satisfied, or None if a moment is not enough to tell."""
        start = time.monotonic()
        self.conf_budget(self._budget)
        # The 0 keeps out python-sat's signal handler, which `solve_limited` would install. That
        # jumps out of the solver, and leaves Ctrl-C blocked for the rest of the process.
        outcome = _OUTCOMES[pysolvers.cadical195_solve_lim(self.cadical, assumptions, 0)]
        self.status, self.prev_assumps = outcome, assumptions
        if outcome is None and not self.steady:
            quick = time.monotonic() - start < _SLICE
            self._budget = 2 * self._budget if quick else max(_LEAST_BUDGET, self._budget // 2)
        return outcome
