"""The complete search, in which a SAT solver chooses the unknown values and each state's successor.

The solver knows nothing of weights. Each of its answers is tested by exact linear separation, and
each conflict or spurious cycle that turns up becomes a clause. An unsatisfiable formula therefore
proves that there is no network.
"""

from collections.abc import Generator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from threshnet.errors import Unrealizable
from threshnet.results import counted
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.sat import Solver
from threshnet.solvers.separation import Conflict
from threshnet.synthesis.cube import first_equal, spins
from threshnet.synthesis.hidden.formula import Formula, number_of, states_of
from threshnet.synthesis.hidden.spurious import spurious_cycles, traps
from threshnet.synthesis.hidden.ties import tie_free
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.transition_graph import Solution, TransitionGraph
from threshnet.synthesis.wiring import Wiring

_MOST_CLAUSES = 200_000
_MOST_HIDDEN = 7
_MOST_NODES = 14  # unless most nodes have few inputs
_FEW_INPUTS = 10
_JITTER = 0.3


class Completion(NamedTuple):
    """The states of a graph with their missing and hidden values, and weights for all nodes."""

    states: Spins
    weights: Integers


def has_few_inputs(wiring: Wiring) -> bool:
    """Whether most nodes read few of the others, so that SAT solvers reach large networks."""
    few = np.diff(wiring.starts) <= min(_FEW_INPUTS, wiring.size / 2)
    return bool(4 * few.sum() > 3 * wiring.size)


def is_tractable(graph: TransitionGraph, count: int, wiring: Wiring | None = None) -> bool:
    """Whether the formula for `count` hidden nodes is small enough to be worth trying."""
    size = graph.size + count
    if count > _MOST_HIDDEN or (size > _MOST_NODES and not (wiring and has_few_inputs(wiring))):
        return False
    missing, wiring = graph.states[graph.sources] == 0, wiring or Wiring.complete(graph.size)
    unknown = np.zeros((size, len(missing)))  # among the inputs of each node, in each transition
    np.add.at(unknown, wiring.targets, missing.T[wiring.sources])
    unknown[graph.size :] = missing.sum(axis=1)
    return bool(np.exp2(unknown.clip(max=64) + count).sum() <= _MOST_CLAUSES)


def search_by_sat(
    graph: TransitionGraph, count: int, deadline: Deadline, *, classes: Integers | None = None
) -> Solution:
    """Find a solution with `count` hidden nodes, or raise `Unrealizable` or `Undecided`.

    Rows of the graph in different `classes` must become different states.
    """
    wiring = Wiring.complete(graph.outputs.shape[1])
    states, weights = next(filter(None, sat_steps(graph, wiring, count, deadline, classes=classes)))
    return Solution(states[:, graph.size :], weights)


def sat_steps(
    graph: TransitionGraph,
    wiring: Wiring,
    count: int,
    deadline: Deadline,
    *,
    classes: Integers | None = None,
    exact_core: bool = False,
) -> Generator[Completion | None, None, None]:
    """Yield None after each step of the search, and then the solution. No step reads the clock.

    With `exact_core`, all rows must become different states, and the network must have no other
    cycle. Raises `Unrealizable` if there is no solution.
    """
    unknown = graph.with_hidden(np.zeros((len(graph.states), count), np.int8))
    with Solver() as solver:
        solver.steady = True
        search = _Search(solver, unknown, count, wiring.with_hidden(count), deadline)
        if classes is not None:
            search.formula.keep_apart(classes)
        while (outcome := solver.attempt()) is not False:
            deadline.check()
            yield search.examined(set(solver.get_model()), exact_core) if outcome else None
    kinds = " symmetric" * wiring.symmetric + " network"
    kinds += " within the wiring" * replace(wiring, symmetric=False).restricted
    raise Unrealizable(
        f"An exhaustive search proves that every{kinds} with {counted(count, 'hidden node')} "
        f"misses a transition{' or has a further cycle' * exact_core}"
        f"{', whatever the missing values are' * (not graph.states.all())}. "
        "Allow more hidden nodes."
    )


class _Search:
    """Tests the solver's answers, and turns their faults into clauses."""

    def __init__(
        self, solver: Solver, graph: TransitionGraph, count: int, wiring: Wiring, deadline: Deadline
    ) -> None:
        self.graph, self.wiring, self.deadline = graph, wiring, deadline
        self.formula = Formula(solver, graph, count, problem := Problem.of(graph, wiring))
        self.problem, self.random = problem, np.random.default_rng(0)
        self.breaks: list[dict[int, tuple[int, int]]] = []  # for each spurious cycle
        holds_input = (problem.targets == problem.sources) & (problem.targets >= graph.size)
        self.entries = holds_input.astype(np.int64)
        self.solved: dict[int, dict[int, int]] = {}  # the demands that each node's weights meet

    def examined(self, true: set[int], exact_core: bool) -> Completion | None:
        """The solution that the true literals describe, or None if they describe none."""
        bits = self.formula.bits
        states = spins(np.reshape([bit in true for bit in bits.ravel().tolist()], bits.shape))
        first = first_equal(states)
        for row in np.flatnonzero(first != np.arange(len(first)))[:exact_core]:
            self.formula.make_differ(row, first[row])
            return None
        if (weights := self._weights(self._demands(states, true))) is None:
            return None
        if not exact_core or not (cycles := spurious_cycles(weights, states, self.deadline)):
            return Completion(states, weights)
        if has_few_inputs(self.wiring):
            cycles = traps(cycles, weights, self.formula.unsigned, states, self.random)
        for cycle in cycles:
            self._forbid(cycle, weights)
        return None

    def _demands(self, states: Spins, true: set[int]) -> list[dict[int, int]]:
        """For each node, the true literals that its weights must follow, each with its state.

        They are those of the wanted transitions, and one that breaks each spurious cycle.
        """
        inputs = replace(self.graph, states=states).inputs[:, : self.wiring.size]
        wanted, demands = [number_of(state > 0) for state in inputs], []
        for node in range(self.graph.size):
            literals = ((self.formula.on(node, state), state) for state in wanted)
            demands.append({on if on in true else -on: state for on, state in literals})
        demanded = set().union(*demands)
        for changes in self.breaks:
            if demanded.isdisjoint(changes) and (
                made := next(filter(true.__contains__, changes), 0)
            ):
                node, demands[node][made] = changes[made]
                demanded.add(made)
        return demands

    def _weights(self, demands: list[dict[int, int]]) -> Integers | None:
        """Weights that meet the demands. If there are none, add the conflicts as clauses."""
        symmetric = self.wiring.symmetric
        nodes = [n for n, mine in enumerate(demands) if symmetric or mine != self.solved.get(n)]
        rows = {
            state: row
            for row, state in enumerate({s: 0 for n in nodes for s in demands[n].values()})
        }
        states, outputs = list(rows), np.zeros((len(rows), self.wiring.size), np.int8)
        for node in nodes:
            for literal, state in demands[node].items():
                outputs[rows[state], node] = 1 if literal == self.formula.on(node, state) else -1
        inputs = self.graph.with_bias(states_of(states, self.wiring.size))
        problem, feasible = Problem(inputs, outputs, self.wiring), True
        for number in [0] if symmetric else nodes:
            self.deadline.check()
            part = problem.part(number)
            if isinstance(found := part.system.solve(self.deadline), Conflict):
                which, where = part.transitions[found.rows], part.nodes[found.rows]
                values = outputs[which, where].tolist()
                self.formula.rule_out(where.tolist(), [states[k] for k in which], values)
                feasible = False
            else:
                part.put(self.entries, found)
                self.solved[number] = demands[number]
        return tie_free(self.problem, self.entries) if feasible else None

    def _forbid(self, cycle: Spins, weights: Integers) -> None:
        """Add the clause for a spurious cycle. Outputs with a small margin are flipped first."""
        fields = self.graph.with_bias(np.roll(cycle, 1, axis=0)) @ weights.T
        margins = np.abs(fields) / np.linalg.norm(weights, axis=1).clip(1)
        order = np.argsort(margins + _JITTER * self.random.random(margins.shape), axis=None)
        self.breaks.append(self.formula.forbid(cycle, order[cycle.flat[order] != 0]))
