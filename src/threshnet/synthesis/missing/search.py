"""The complete search for missing values with which a network makes the transitions.

A SAT solver proposes values, exact linear separation tests them node by node, and each conflict
becomes a clause. An unsatisfiable formula therefore proves that no filling works.
"""

import functools
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from threshnet.errors import Undecided, Unrealizable
from threshnet.results import counted
from threshnet.runtime.arrays import Bits, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.separation import Conflict
from threshnet.synthesis.conflicts import unrealizable
from threshnet.synthesis.cube import first_equal, spins
from threshnet.synthesis.missing.clauses import MOST_TABULATED, Clauses
from threshnet.synthesis.missing.guesses import guesses
from threshnet.synthesis.problem import InfeasiblePart, Matrix, Part, Problem
from threshnet.synthesis.request import Request
from threshnet.synthesis.wiring import Wiring

# Work counts the multiplications spent on nodes that have no truth table. For those the search may
# never end, and a limit on work, unlike one on time, gives the same answer on every machine.
BRIEF_WORK = 3e9  # a few seconds
_WORK_PER_ROUND = 3e7  # after which one conflict is enough
_WORK_PER_CALL = 2e5
_COST_OF_A_PROOF = 4


class Filling(NamedTuple):
    """Complete states, and weights that make their transitions."""

    states: Spins
    weights: Matrix


class Fillings:
    """A search among the fillings of a request, which remembers what it learns.

    Only the `required` outputs count; by default all do. If `lenient`, the solver chooses which.

    Attributes
    ----------
    latest
        The filling that was found last.
    guess
        The best guess so far, which need not work.
    work
        The work done so far.
    """

    latest: Filling

    def __init__(
        self,
        request: Request,
        wiring: Wiring,
        *,
        required: Bits | None = None,
        lenient: bool = False,
    ) -> None:
        self.request, self.wiring, self.gaps = request, wiring, request.states == 0
        self._required = np.ones(request.outputs.shape, bool) if required is None else required
        self._lenient, self._guessed, self.work = lenient, False, 0.0
        self.guess = np.where(self.gaps, spins(request.states.sum(axis=0) > 0), request.states)
        self._layout = Problem.of(request, wiring)
        self._entries = np.zeros(len(self._layout.sources), np.int64)  # the latest for each node

    @functools.cached_property
    def clauses(self) -> Clauses:
        """The formula."""
        return Clauses(self.request, self.wiring, None if self._lenient else self._required)

    @functools.cached_property
    def loose_ends(self) -> Bits:
        """The missing values that no node reads, so that they can be whatever the weights give.

        Without thresholds there are none, since the weights might give a tie.
        """
        request = self.request
        read = np.zeros(self.gaps.shape, bool)
        read[np.ix_(request.sources, np.unique(self.wiring.sources))] = True
        read[request.rows_where(lambda series: series.closed)] = True
        loose = np.zeros(self.gaps.shape, bool)
        loose[request.targets] = (self.gaps & ~read)[request.targets] & (not request.self_dual)
        return loose

    def find(self, deadline: Deadline, *, most_work: float = math.inf) -> Filling:
        """A filling that works. Raises `Unrealizable` or `Undecided`."""
        if not self._guessed:
            self._guessed = True
            if self._guess_works(deadline):
                return self.latest
            self._refuse_known_conflicts(deadline)
        if self.attempt([], deadline, most_work) is None:
            return self.latest
        within = " within the wiring" * self.wiring.restricted
        cyclic = self.gaps[self.request.distinct_rows].any()
        raise Unrealizable(
            f"An exhaustive search proves that no network{within} makes these transitions, "
            f"whatever is filled in for the {counted(int(self.gaps.sum()), 'missing value')}"
            f"{', unless cycles repeat a state' * bool(cyclic)}."
        )

    def exclude(self, states: Spins) -> None:
        """Never find this filling again."""
        self.clauses.add_clause((-self.clauses.values * states)[self.gaps].tolist())

    def start_from(self, filling: Filling) -> None:
        """Take a filling as the latest, and search near it."""
        self.latest, self._entries = filling, self._layout.entries(filling.weights)
        self.prefer(filling.states)

    def prefer(self, states: Spins) -> None:
        """Try these values first."""
        self.clauses.prefer((self.clauses.values * states)[self.gaps])

    def attempt(
        self,
        assumed: Sequence[int],
        deadline: Deadline,
        most_work: float = math.inf,
        *,
        sparing: bool = False,
    ) -> list[int] | None:
        """Find a filling in which the assumed literals hold, or return some that cannot all hold.

        If `sparing`, the weights also obey the bans that the solver chose by itself.
        """
        clauses, limit = self.clauses, self.work + most_work
        while clauses.decide(deadline, assumed):
            true = clauses.truth()
            asked = np.zeros_like(true)
            asked[list(assumed)] = True
            states = spins(true[clauses.values])
            if repeats := self._repeats(states):
                for pair in repeats:
                    clauses.keep_apart(*pair)
                continue
            loose = self.loose_ends & ~asked[clauses.values * states]
            problem = self.problem(states, loose).without(~true[clauses.required])
            bans = clauses.banned(true if sparing else asked)
            problem = replace(problem, wiring=self.wiring.forbidding(*bans))
            if not (conflicts := self._conflicts(problem, deadline)):
                self.start_from(self.completed(states, problem.matrix(self._entries), loose))
                return None
            for conflict in conflicts:
                clauses.learn(problem, conflict)
            if self.work > limit:
                raise Undecided("No values were found for the missing ones, and no proof.")
        return clauses.core()

    def problem(self, states: Spins, loose: Bits | None = None) -> Problem:
        """The transitions of complete states, without the outputs that are loose ends."""
        request = replace(self.request, states=states)
        ignored = (self.loose_ends if loose is None else loose)[request.targets] | ~self._required
        return Problem.of(request, self.wiring).without(ignored)

    def completed(self, states: Spins, weights: Matrix, loose: Bits | None = None) -> Filling:
        """Give the loose ends the values that the weights lead to."""
        problem, loose = self.problem(states), self.loose_ends if loose is None else loose
        weights, predicted = problem.tie_free(weights), states.copy()
        predicted[self.request.targets] = spins(problem.fields(problem.entries(weights)) > 0)
        return Filling(np.where(loose, predicted, states), weights)

    def _guess_works(self, deadline: Deadline) -> bool:
        tried = self.guess[:0]
        better = guesses(self.request, self.wiring, deadline)
        for guess in [] if self._layout.is_large_and_sparse else better:
            self.guess = guess
            if np.array_equal(self.guess, tried) or self._repeats(self.guess):
                continue
            tried = self.guess
            if not isinstance(weights := self.problem(tried).solve(deadline), InfeasiblePart):
                self.start_from(self.completed(tried, weights))
                return True
        self.prefer(self.guess)
        return False

    def _refuse_known_conflicts(self, deadline: Deadline) -> None:
        """Solve the outputs whose inputs are all known. A conflict there holds for any filling."""
        layout = self._layout
        edges = (layout.sources < layout.size).astype(np.int64)
        unknown = replace(layout, inputs=(layout.inputs == 0).view(np.int8)).fields(edges) > 0
        if isinstance(found := layout.without(unknown).solve(deadline), InfeasiblePart):
            raise unrealizable(self.request, self.wiring, found)
        self._entries = layout.entries(found)

    def _repeats(self, states: Spins) -> list[tuple[int, int]]:
        """Pairs of equal states that must differ."""
        rows = self.request.distinct_rows
        first = rows[first_equal(states[rows])]
        return list(zip(first[first != rows].tolist(), rows[first != rows].tolist(), strict=True))

    def _conflicts(self, problem: Problem, deadline: Deadline) -> list[InfeasiblePart]:
        """Mend the weights of each node that fails, and return the conflicts that prevent it."""
        wiring, entries, start = problem.wiring, self._entries, self.work
        failing = np.asarray(problem.missed_by(entries).any(axis=0))
        edges = entries[: len(wiring.sources)]
        banned = np.where(edges > 0, ~wiring.may_activate, (edges < 0) & ~wiring.may_inhibit)
        failing[wiring.targets[banned]] = True
        conflicts: list[InfeasiblePart] = []
        for node in np.flatnonzero(failing).tolist():
            part, edges_in = problem.node_part(node), wiring.edges_into(node)
            if len(edges_in) > MOST_TABULATED:
                part = self._best_known_conflict(part, wiring.sources[edges_in], deadline)
            if isinstance(found := part.system.solve(deadline), Conflict):
                conflicts.append(InfeasiblePart(part, found))
            elif not wiring.symmetric:
                entries[edges_in] = 0
                part.put(entries, found)
            if conflicts and self.work > start + _WORK_PER_ROUND:
                break
        if conflicts or not (wiring.symmetric and failing.any()):
            return conflicts
        self.work += _WORK_PER_CALL * wiring.size + problem.outputs.size * len(entries) * 10
        if isinstance(joint := problem.solve(deadline), InfeasiblePart):
            return [joint]
        self._entries = problem.entries(joint)
        return []

    def _best_known_conflict(self, part: Part, sources: Integers, deadline: Deadline) -> Part:
        """Narrow a node's rows to those with few missing inputs, if these seem to conflict.

        Their conflict rules out more fillings. This also counts the work of solving the part.
        """
        rows, columns = part.system.rows.shape
        self.work += (work := _WORK_PER_CALL + rows * columns * min(rows, columns))
        if part.system.guess(deadline).weights is not None:
            return part
        self.work += _COST_OF_A_PROOF * work
        gaps = self.gaps[np.ix_(self.request.sources[part.transitions], sources)].sum(axis=1)
        for most in np.unique(gaps)[:-1].tolist():
            known = gaps <= most
            if (system := part.system.only_rows(known)).guess(deadline).weights is None:
                return part._replace(
                    system=system, transitions=part.transitions[known], nodes=part.nodes[known]
                )
        return part
