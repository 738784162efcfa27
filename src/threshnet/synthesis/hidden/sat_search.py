"""The complete search, in which a SAT solver chooses the hidden values and each state's successor.

The solver knows nothing of weights. Each of its answers is tested by exact linear separation, and
each conflict or spurious cycle that turns up becomes a clause. An unsatisfiable formula therefore
proves that there is no network.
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
from threshnet.synthesis.cube import numbered_states, spins
from threshnet.synthesis.hidden.spurious import spurious_cycles
from threshnet.synthesis.transition_graph import Solution, TransitionGraph

_MOST_CLAUSES = 200_000
_MOST_HIDDEN = 7
_MOST_NODES = 14
_MOST_PRECOMPUTED = 6  # nodes up to which all conflicts of four states are added at the start
_TRUE = 1


def is_tractable(graph: TransitionGraph, count: int) -> bool:
    """Whether the formula for `count` hidden nodes is small enough to be worth trying."""
    size = graph.size + count
    if count > _MOST_HIDDEN or size > _MOST_NODES:
        return False
    return size * len(graph.sources) << count <= _MOST_CLAUSES


def search_by_sat(
    graph: TransitionGraph,
    count: int,
    deadline: Deadline,
    *,
    classes: Integers | None = None,
    exact_core: bool = False,
) -> Solution:
    """Find a solution with `count` hidden nodes, or raise `Unrealizable` or `Undecided`.

    Rows of the graph in different `classes` must become different states. With `exact_core`, the
    network must have no other cycle.
    """
    with Solver() as solver:
        search = _Search(solver, graph, count)
        if classes is not None:
            search.keep_apart(classes)
        while solver.decide(deadline):
            true = set(solver.get_model())
            hidden = spins(np.isin(search.bits, list(true))[:, graph.size :])
            extended = graph.with_hidden(hidden)
            if (weights := search.weights(extended, true, deadline)) is None:
                continue
            cycles = spurious_cycles(weights, extended.states, deadline) if exact_core else []
            if not cycles:
                return Solution(hidden, weights)
            for cycle in cycles:
                search.forbid(cycle)
    raise Unrealizable(
        f"An exhaustive search proves that every network with {counted(count, 'hidden node')} "
        f"misses a transition{' or has a further cycle' * exact_core}. Allow more hidden nodes."
    )


class _Search:
    """The formula. A state is a number whose bit k is node k, and input nodes come last."""

    def __init__(self, solver: Solver, graph: TransitionGraph, count: int) -> None:
        self.solver, self.self_dual, self.top = solver, graph.self_dual, _TRUE
        self.size = graph.size + count
        self.width = graph.outputs.shape[1] + count
        self.outputs: dict[int, int] = {}  # for each state, the variable of node 0's next value
        self.candidates: dict[int, list[tuple[int, int]]] = defaultdict(list)  # (row, variable)
        self.cycle_changes: list[list[tuple[int, int, int]]] = []  # (literal, node, state)
        solver.add_clause([_TRUE])
        hidden = np.array([self._fresh(count) for _ in graph.states], np.int64)
        self.bits = np.hstack([graph.states.astype(np.int64) * _TRUE, hidden])
        choices = [self._choices(row, state, count) for row, state in enumerate(graph.states)]
        input_values = graph.outputs[:, graph.size :]
        for t, (source, target) in enumerate(zip(graph.sources, graph.targets, strict=True)):
            wanted = (self.bits[target] * graph.signs[t]).tolist()
            for state, chosen in choices[source].items():
                for node, bit in enumerate(wanted):
                    on = self._on(node, state | _number(input_values[t]) << self.size)
                    solver.append_formula([[-chosen, -bit, on], [-chosen, bit, -on]])
        self._order_hidden(hidden)
        for square in _parallelograms(self.width) if self.width <= _MOST_PRECOMPUTED else ():
            self._rule_out(square, (1, 1, -1, -1))

    def keep_apart(self, classes: Integers) -> None:
        """Require that rows of different classes become different states."""
        for candidates in self.candidates.values():
            taken_by: dict[int, int] = defaultdict(lambda: self._fresh(1)[0])
            for row, chosen in candidates:
                self.solver.add_clause([-chosen, taken_by[classes[row]]])
            self.top = self.solver.add_at_most_one(list(taken_by.values()), self.top)

    def forbid(self, cycle: Spins) -> None:
        """Require that some output on this cycle changes, or that it becomes a wanted cycle."""
        states = [_number(state) for state in cycle]
        changes = [
            (-value * self._on(node, state), node, state)
            for state, after in zip(states, np.roll(cycle, -1, axis=0).tolist(), strict=True)
            for node, value in enumerate(after)
        ]
        candidates = self.candidates.get(self._canonical(states[0]), [])
        self.solver.add_clause(
            [change[0] for change in changes] + [chosen for _, chosen in candidates]
        )
        self.cycle_changes.append(changes)

    def weights(
        self, extended: TransitionGraph, true: set[int], deadline: Deadline
    ) -> Integers | None:
        """Weights for the solver's answer. If there are none, add the conflicts as clauses."""
        wanted = [_number(state[: self.width]) for state in extended.inputs]
        needed = [dict.fromkeys(wanted) for _ in range(self.size)]
        for changes in self.cycle_changes:
            made = [(node, state) for literal, node, state in changes if literal in true]
            if made and not any(state in needed[node] for node, state in made):
                needed[made[0][0]][made[0][1]] = None
        weights, solved = np.eye(self.width, extended.inputs.shape[1], dtype=np.int64), True
        for node, states in enumerate(map(list, needed)):
            deadline.check()
            values = spins(np.array([self._on(node, state) in true for state in states]))
            rows = (
                extended.with_bias(numbered_states(np.array(states), self.width)) * values[:, None]
            )
            found = unsigned(rows, biased=not self.self_dual).solve(deadline)
            if isinstance(found, Conflict):
                self._rule_out([states[k] for k in found.rows], values[found.rows].tolist())
                solved = False
            else:
                weights[node] = found
        return without_ties(weights, biased=not self.self_dual) if solved else None

    def _fresh(self, count: int) -> list[int]:
        self.top += count
        return list(range(self.top - count + 1, self.top + 1))

    def _canonical(self, state: int) -> int:
        return state ^ ((1 << self.width) - 1) if self.self_dual and not state & 1 else state

    def _on(self, node: int, state: int) -> int:
        """The literal that says that this node is on after this state."""
        if (key := self._canonical(state)) not in self.outputs:
            self.outputs[key] = self._fresh(self.size)[0]
        return (self.outputs[key] + node) * (1 if key == state else -1)

    def _choices(self, row: int, visible: Spins, count: int) -> dict[int, int]:
        """For each state that a row may become, the variable that is true if it does."""
        hidden, choices = self.bits[row, len(visible) :].tolist(), {}
        for code, chosen in enumerate(self._fresh(2**count)):
            literals = [bit if code >> k & 1 else -bit for k, bit in enumerate(hidden)]
            self.solver.append_formula([[-chosen, literal] for literal in literals])
            self.solver.add_clause([chosen, *(-literal for literal in literals)])
            choices[state := _number(visible) | code << len(visible)] = chosen
            self.candidates[self._canonical(state)].append((row, chosen))
        self.solver.add_clause(list(choices.values()))
        return choices

    def _order_hidden(self, hidden: Integers) -> None:
        """Break the symmetries: each hidden node starts on, and the nodes are sorted."""
        self.solver.append_formula([[bit] for bit in hidden[0].tolist()])
        for left, right in itertools.pairwise(hidden.T.tolist()):
            equal = [_TRUE, *self._fresh(len(left))]
            for (so_far, still), a, b in zip(itertools.pairwise(equal), left, right, strict=True):
                self.solver.append_formula(
                    [[-so_far, a, -b], [-so_far, a, still], [-so_far, -b, still]]
                )

    def _rule_out(self, states: list[int], values: list[int] | tuple[int, ...]) -> None:
        """Require that no node takes these values after these states, nor their opposites."""
        for node in range(self.size):
            clause = [v * self._on(node, s) for s, v in zip(states, values, strict=True)]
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
