"""A SAT solver that obeys a deadline and Ctrl-C."""

import time
from collections.abc import Sequence

import pysolvers
from pysat.solvers import Cadical195

from threshnet.errors import Undecided
from threshnet.runtime.clock import Deadline

_SLICE = 0.2  # seconds between looks at the clock and the keyboard
_FIRST_BUDGET = 500  # conflicts
_SATISFIABLE, _UNSATISFIABLE = 1, -1


class Solver(Cadical195):  # type: ignore[misc]
    """CaDiCaL as python-sat offers it, with `decide` to be called in place of `solve`."""

    _budget = _FIRST_BUDGET

    def decide(self, deadline: Deadline, assumptions: Sequence[int] = ()) -> bool:
        """Whether the clauses can be satisfied. Raises `Undecided` once the time is up.

        CaDiCaL holds the GIL and cannot be interrupted, so it runs on one budget of conflicts
        after another. It keeps what it has learned in between.
        """
        while not deadline.expired:
            start = time.monotonic()
            self.conf_budget(self._budget)
            # The 0 keeps out python-sat's signal handler, which `solve_limited` would install.
            # That jumps out of the solver, and leaves Ctrl-C blocked for the rest of the process.
            outcome = pysolvers.cadical195_solve_lim(self.cadical, assumptions, 0)
            if outcome in (_SATISFIABLE, _UNSATISFIABLE):
                self.status, self.prev_assumps = outcome == _SATISFIABLE, assumptions
                return bool(self.status)
            quick = time.monotonic() - start < _SLICE
            self._budget = 2 * self._budget if quick else max(_FIRST_BUDGET, self._budget // 2)
        raise Undecided("Time ran out before the SAT solver had decided.")
