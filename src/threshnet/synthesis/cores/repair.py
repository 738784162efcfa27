"""Find small weights with exactly the wanted cycles, by breaking the spurious cycles one by one.

The search prefers weights near a matrix of rank one. That matrix barely affects the wanted states,
and sends most other states to one wanted state or its mirror image, so few spurious cycles remain.
A larger gain on the matrix leaves fewer cycles, at the price of larger weights.
"""

import itertools
import math
from dataclasses import replace

import numpy as np

from threshnet.runtime.arrays import Floats, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.rounding import nearest_integers
from threshnet.synthesis.hidden.spurious import spurious_cycles
from threshnet.synthesis.hidden.ties import tie_free
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.transition_graph import TransitionGraph
from threshnet.synthesis.wiring import Wiring

_QUICK_SWEEP = 26  # nodes; with more, it pays to leave as few cycles as possible from the start
_GAINS, _HIGH_GAINS = (0, 4, 16, 32, 64, 128), (64, 128, 128)
_DAMPING = 7.0
_CANDIDATES = 32  # outputs that are tried for breaking one cycle
_JITTER = 0.3
_GROWTH = 4  # of the largest weight; a flip that needs more is hardly possible


def repaired(
    graph: TransitionGraph,
    wiring: Wiring,
    rounds: int,
    random: np.random.Generator,
    deadline: Deadline,
) -> Integers | None:
    """Weights whose only cycles are the graph's, or None after `rounds` repairs at each gain."""
    problem = Problem.of(graph, wiring)
    # A node that can simply copy itself would make a fixed point of nearly every state.
    damping = copying(problem)[:, None] ** 3 * np.eye(graph.size, graph.inputs.shape[1])
    for gain in _GAINS if graph.size <= _QUICK_SWEEP else _HIGH_GAINS:
        prior = gain * _rank_one_term(graph, random) - (_DAMPING + gain / 2) * damping
        fit = _Fit(problem, prior, deadline)
        if not all(itertools.starmap(fit.solve, enumerate(fit.required))):
            continue
        fit.limit = _GROWTH * (1 + np.abs(fit.entries).max())
        for _ in range(rounds):
            weights = tie_free(problem, fit.entries)
            if not (cycles := spurious_cycles(weights, graph.states, deadline)):
                return weights
            broken = [fit.break_cycle(graph.with_bias(cycle), random) for cycle in cycles]
            if not any(broken):
                break
    return None


def copying(problem: Problem) -> Floats:
    """For each node, the mean product of its value and its next value."""
    return np.asarray((problem.inputs[:, : problem.size] * problem.outputs).mean(axis=0))


def _rank_one_term(graph: TransitionGraph, random: np.random.Generator) -> Floats:
    """A matrix of rank one that points to a random state's successor.

    Its row vector overlaps that state, and is nearly orthogonal to the other wanted states.
    """
    chosen = random.integers(len(graph.inputs))
    others = np.delete(graph.inputs, chosen, axis=0).astype(np.float64)
    width = others.shape[1]
    direction = graph.inputs[chosen] + random.normal(size=width)
    normal = np.linalg.solve(others.T @ others + 1e-3 * np.eye(width), direction)
    normal *= np.copysign(1 / np.linalg.norm(normal), normal @ graph.inputs[chosen])
    return np.outer(graph.outputs[chosen], normal)


class _Fit:
    """For each part of a problem, the weights nearest to a `prior` that meet its inequalities."""

    def __init__(self, problem: Problem, prior: Floats, deadline: Deadline) -> None:
        self.problem, self.deadline, self.parts = problem, deadline, list(problem.parts())
        self.prior = prior[problem.targets, problem.sources]
        self.required = [part.system.rows for part in self.parts]
        self.rows, self.limit = list(self.required), math.inf
        self.entries, self.columns = np.zeros((2, len(self.prior)), np.int64)
        for part in self.parts:
            part.put(self.columns, np.arange(len(part.entries)))

    def solve(self, number: int, rows: Spins) -> bool:
        """Make these rows a part's inequalities, if weights for them are found."""
        part = self.parts[number]
        system = replace(part.system, rows=rows)
        prior = (self.prior[part.entries] + self.prior[part.twins]) / 2
        real = system.guess(self.deadline, near=prior).weights
        if real is None or (whole := nearest_integers(rows, system.signed(real))) is None:
            return False
        if np.abs(whole).max() > self.limit:
            return False
        self.rows[number] = rows
        part.put(self.entries, whole)
        return True

    def break_cycle(self, inputs: Spins, random: np.random.Generator) -> bool:
        """Flip one output on the cycle of these inputs, preferring outputs with a small margin."""
        problem, weights = self.problem, self.problem.matrix(self.entries)
        outputs = np.roll(inputs[:, : problem.size], -1, axis=0)
        margins = inputs @ weights.T * outputs / np.linalg.norm(weights, axis=1).clip(1)
        if margins.min() < 0:  # it was broken along with another cycle, such as its mirror image
            return True
        order = np.argsort(margins + _JITTER * random.random(margins.shape), axis=None)
        flips = [divmod(int(k), problem.size) for k in order[:_CANDIDATES]]
        # If no flip is possible, try again without the part's earlier flips.
        for known, (t, node) in itertools.product((self.rows, self.required), flips):
            number, mine = node % len(self.parts), problem.targets == node
            row = np.zeros(known[number].shape[1], np.int8)
            row[self.columns[mine]] = -outputs[t, node] * inputs[t, problem.sources[mine]]
            if self.solve(number, np.vstack([known[number], row])):
                return True
        return False
