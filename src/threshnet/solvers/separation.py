"""Find integers w with `rows @ w > 0`, or prove that there are none.

All of synthesis comes down to this problem of linear separation. Floating point finds a candidate,
and exact arithmetic confirms it or takes over.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.errors import TooLarge
from threshnet.runtime.arrays import Floats, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.active_set import Guess, shortest_solution
from threshnet.solvers.rounding import shrunk, small_integers

if TYPE_CHECKING:
    from threshnet.solvers.exact import ExactSolution


class Conflict(NamedTuple):
    """Rows that cannot all hold, and the positive Python integers that prove it.

    With these multipliers the rows add up to zero. In a column whose weight has a required sign,
    the sum may also have the opposite sign.
    """

    rows: Integers
    multipliers: NDArray[Any]


@dataclass(frozen=True, eq=False)
class Inequalities:
    """The system `rows @ w > 0` and `signs * w >= 0`. Its last `biases` columns are no edges."""

    rows: Spins
    signs: Spins
    biases: int

    @property
    def edges(self) -> int:
        """The number of columns that stand for edges."""
        return len(self.signs) - self.biases

    def only_rows(self, chosen: NDArray[Any]) -> "Inequalities":
        """The system that has only the chosen rows."""
        return replace(self, rows=self.rows[chosen])

    def only_columns(self, chosen: Integers) -> "Inequalities":
        """The system that has only the chosen columns, which must include all biases."""
        return replace(self, rows=self.rows.take(chosen, axis=1), signs=self.signs[chosen])

    def solve(self, deadline: Deadline) -> Integers | Conflict:
        """Small integer weights, or a conflict. It has at most one row more than columns."""
        if not len(self.rows):
            return np.zeros(len(self.signs), np.int64)
        guess = self.guess(deadline)
        if guess.weights is not None and (whole := self.rounded(guess.weights)) is not None:
            return whole
        exact = self.decide(guess, deadline)
        if not exact.weights.any():
            examples = np.flatnonzero(exact.support < len(self.rows))
            examples = examples[np.argsort(exact.support[examples])]
            multipliers = exact.multipliers[examples]
            return Conflict(exact.support[examples], multipliers // np.gcd.reduce(multipliers))
        whole = self.rounded((exact.weights / np.abs(exact.weights).max()).astype(np.float64))
        if whole is None:
            raise TooLarge("Weights exist, but those found do not fit in 64-bit integers.")
        return whole

    def guess(self, deadline: Deadline, near: Floats | None = None) -> Guess:
        """The solution of widest margin, in floating point and unconfirmed.

        Given weights to stay `near`, it is the nearest solution that has a margin of 1.
        """
        rows = self._with_sign_rows()
        bounds = (np.arange(len(rows)) < len(self.rows)).astype(np.float64)
        if near is None:
            return shortest_solution(rows, bounds, deadline)
        change, support = shortest_solution(rows, bounds - rows @ near, deadline)
        return Guess(None if change is None else near + change, support)

    def decide(self, guess: Guess, deadline: Deadline) -> "ExactSolution":
        """The exact solution of widest margin, or an exact conflict."""
        from threshnet.solvers.exact import decide

        return decide(self._with_sign_rows(), len(self.rows), guess.support, deadline)

    def rounded(self, weights: Floats) -> Integers | None:
        """A small integer solution near the direction of `weights`, or None."""
        return small_integers(self.rows, self.signed(weights), biased=self.biases == 1)

    def rounded_closely(self, weights: Floats, kept: float) -> Integers | None:
        """Small integers that have the share `kept` of the margin of `weights`, or None."""
        if not len(self.rows):
            return np.zeros(len(weights), np.int64)
        direction = self.signed(weights) / np.abs(weights).max()
        goal = kept * (self.rows @ direction).min() / np.linalg.norm(direction)
        for bits in range(40):
            whole: Integers = np.rint(direction * 2**bits).astype(np.int64)
            if (self.rows @ whole).min() > max(0.0, goal * np.linalg.norm(whole)):
                return whole
        return None

    def signed(self, weights: Floats) -> Floats:
        """The weights, with 0 wherever rounding errors have left the wrong sign."""
        return np.where(self.signs * weights < 0, 0.0, weights)

    def shrunk(self, weights: Integers) -> Integers:
        """A solution in which no edge has a larger absolute weight than in the given one."""
        return shrunk(self.rows, weights, biased=self.biases == 1)

    def _with_sign_rows(self) -> Spins:
        if not len(signed := np.flatnonzero(self.signs)):
            return np.ascontiguousarray(self.rows)
        rows = np.zeros((len(self.rows) + len(signed), len(self.signs)), np.int8)
        rows[: len(self.rows)] = self.rows
        rows[len(self.rows) + np.arange(len(signed)), signed] = self.signs[signed]
        return rows


def unsigned(rows: Spins, *, biased: bool) -> Inequalities:
    """Inequalities on weights of any sign."""
    return Inequalities(rows, np.zeros(rows.shape[1], np.int8), int(biased))
