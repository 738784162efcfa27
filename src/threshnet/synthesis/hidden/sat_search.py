"""The complete search: SAT chooses the hidden values and the network's outputs, state by state.

The solver knows nothing of weights. Each of its answers is handed to exact separation, and each
conflict or spurious cycle that turns up becomes a clause. So "unsatisfiable" is a proof.
"""

import functools
import itertools
from collections import defaultdict

import numpy as np

from threshnet.errors import Unrealizable
from threshnet.results import counted
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.rounding import without_ties
from threshnet.solvers.sat import Solver
from threshnet.solvers.separation import Conflict, unsigned
from threshnet.synthesis.cube import spins, spins_of
from threshnet.synthesis.hidden.spurious import spurious_cycles
from threshnet.synthesis.transition_graph import Chart, Solution

_MOST_CLAUSES = 200_000
_MOST_HIDDEN = 7
_MOST_NEURONS = 14
_SMALL_CUBE = 6  # up to here, the solver is told beforehand what threshold functions look like
_TRUE = 1


def within_reach(chart: Chart, count: int) -> bool:
    """Whether the clauses for so many hidden neurons are few enough to be worth a try."""
    size = chart.size + count
    if count > _MOST_HIDDEN or size > _MOST_NEURONS:
        return False
    return size * len(chart.sources) << count <= _MOST_CLAUSES


def place(
    chart: Chart,
    count: int,
    deadline: Deadline,
    *,
    owners: Integers | None = None,
    exact_core: bool = False,
) -> Solution:
    """A solution with `count` hidden neurons; or else `Unrealizable`, or `Undecided` in time.

    Rows of the chart with different `owners` must become different states. With `exact_core`, the
    network must have no other cycle.
    """
    with Solver() as solver:
        search = _Search(solver, chart, count)
        if owners is not None:
            search.keep_apart(owners)
        while solver.decide(deadline):
            true = set(solver.get_model())
            hidden = spins(np.isin(search.bits, list(true))[:, chart.size :])
            placed = chart.with_hidden(hidden)
            if (weights := search.weights(placed, true, deadline)) is None:
                continue
            cycles = spurious_cycles(weights, placed.states, deadline) if exact_core else []
            if not cycles:
                return Solution(hidden, weights)
            for cycle in cycles:
                search.forbid(cycle)
    raise Unrealizable(
        f"An exhaustive search proves that every network with {counted(count, 'hidden neuron')} "
        f"misses a transition{' or has a further cycle' * exact_core}. Allow more hidden neurons."
    )


class _Search:
    """The clauses. A state is a number, whose bit k is neuron k; input neurons come last."""

    def __init__(self, solver: Solver, chart: Chart, count: int) -> None:
        self.solver, self.self_dual, self.top = solver, chart.self_dual, _TRUE
        self.size = chart.size + count
        self.width = chart.outputs.shape[1] + count
        self.outputs: dict[int, int] = {}  # the variable of neuron 0 after each state
        self.residents: dict[int, list[tuple[int, int]]] = defaultdict(list)  # (row, variable)
        self.breaks: list[list[tuple[int, int, int]]] = []  # (literal, neuron, state)
        solver.add_clause([_TRUE])
        hidden = np.array([self._fresh(count) for _ in chart.states], np.int64)
        self.bits = np.hstack([chart.states.astype(np.int64) * _TRUE, hidden])
        places = [self._places(row, state, count) for row, state in enumerate(chart.states)]
        letters = chart.outputs[:, chart.size :]
        for t, (source, target) in enumerate(zip(chart.sources, chart.targets, strict=True)):
            wanted = (self.bits[target] * chart.signs[t]).tolist()
            for state, there in places[source].items():
                for neuron, bit in enumerate(wanted):
                    on = self._on(neuron, state | _number(letters[t]) << self.size)
                    solver.append_formula([[-there, -bit, on], [-there, bit, -on]])
        self._order_hidden(hidden)
        for square in _parallelograms(self.width) if self.width <= _SMALL_CUBE else ():
            self._rule_out(square, (1, 1, -1, -1))

    def keep_apart(self, owners: Integers) -> None:
        """Let no two owners have the same state."""
        for residents in self.residents.values():
            claims: dict[int, int] = defaultdict(lambda: self._fresh(1)[0])
            for row, there in residents:
                self.solver.add_clause([-there, claims[owners[row]]])
            self.top = self.solver.add_at_most_one(list(claims.values()), self.top)

    def forbid(self, cycle: Spins) -> None:
        """Either some output on this cycle changes, or it becomes one of the wanted cycles."""
        states = [_number(state) for state in cycle]
        changes = [
            (-value * self._on(neuron, state), neuron, state)
            for state, after in zip(states, np.roll(cycle, -1, axis=0).tolist(), strict=True)
            for neuron, value in enumerate(after)
        ]
        residents = self.residents.get(self._canonical(states[0]), [])
        self.solver.add_clause(
            [change[0] for change in changes] + [there for _, there in residents]
        )
        self.breaks.append(changes)

    def weights(self, placed: Chart, true: set[int], deadline: Deadline) -> Integers | None:
        """Weights for the outputs that matter in this answer, or None after learning a conflict."""
        wanted = [_number(state[: self.width]) for state in placed.inputs]
        needed = [dict.fromkeys(wanted) for _ in range(self.size)]
        for changes in self.breaks:
            made = [(neuron, state) for literal, neuron, state in changes if literal in true]
            if made and not any(state in needed[neuron] for neuron, state in made):
                needed[made[0][0]][made[0][1]] = None
        weights, solved = np.eye(self.width, placed.inputs.shape[1], dtype=np.int64), True
        for neuron, states in enumerate(map(list, needed)):
            deadline.check()
            values = spins(np.array([self._on(neuron, state) in true for state in states]))
            rows = placed.with_bias(spins_of(np.array(states), self.width)) * values[:, None]
            found = unsigned(rows, biased=not self.self_dual).solve(deadline)
            if isinstance(found, Conflict):
                self._rule_out([states[k] for k in found.rows], values[found.rows].tolist())
                solved = False
            else:
                weights[neuron] = found
        return without_ties(weights, biased=not self.self_dual) if solved else None

    def _fresh(self, count: int) -> list[int]:
        self.top += count
        return list(range(self.top - count + 1, self.top + 1))

    def _canonical(self, state: int) -> int:
        return state ^ ((1 << self.width) - 1) if self.self_dual and not state & 1 else state

    def _on(self, neuron: int, state: int) -> int:
        """The literal that says that this neuron is on after this state."""
        if (key := self._canonical(state)) not in self.outputs:
            self.outputs[key] = self._fresh(self.size)[0]
        return (self.outputs[key] + neuron) * (1 if key == state else -1)

    def _places(self, row: int, visible: Spins, count: int) -> dict[int, int]:
        """For each state that a row may become, the variable that says that it does."""
        hidden, places = self.bits[row, len(visible) :].tolist(), {}
        for code, there in enumerate(self._fresh(2**count)):
            literals = [bit if code >> k & 1 else -bit for k, bit in enumerate(hidden)]
            self.solver.append_formula([[-there, literal] for literal in literals])
            self.solver.add_clause([there, *(-literal for literal in literals)])
            places[state := _number(visible) | code << len(visible)] = there
            self.residents[self._canonical(state)].append((row, there))
        self.solver.add_clause(list(places.values()))
        return places

    def _order_hidden(self, hidden: Integers) -> None:
        """Hidden neurons may be negated and swapped: let them start on, and sort them."""
        self.solver.append_formula([[bit] for bit in hidden[0].tolist()])
        for left, right in itertools.pairwise(hidden.T.tolist()):
            equal = [_TRUE, *self._fresh(len(left))]
            for (so_far, still), a, b in zip(itertools.pairwise(equal), left, right, strict=True):
                self.solver.append_formula(
                    [[-so_far, a, -b], [-so_far, a, still], [-so_far, -b, still]]
                )

    def _rule_out(self, states: list[int], values: list[int] | tuple[int, ...]) -> None:
        """No neuron has these values after these states, nor the opposite values."""
        for neuron in range(self.size):
            clause = [v * self._on(neuron, s) for s, v in zip(states, values, strict=True)]
            self.solver.append_formula([clause, [-literal for literal in clause]])


def _number(state: Spins) -> int:
    return sum(1 << k for k, value in enumerate(state.tolist()) if value > 0)


@functools.cache
def _parallelograms(width: int) -> list[list[int]]:
    """States with a + b = c + d. No threshold function is on at a and b, and off at c and d."""
    by_sum = defaultdict(list)
    for a, b in itertools.combinations(range(2**width), 2):
        by_sum[a & b, a | b].append((a, b))
    return [[*p, *q] for pairs in by_sum.values() for p, q in itertools.combinations(pairs, 2)]
