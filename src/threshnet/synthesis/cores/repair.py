"""Find small weights with exactly the wanted cycles, by breaking the spurious cycles one by one.

The search prefers weights near a matrix of rank one. That matrix barely affects the wanted states,
and sends most other states to one wanted state or its mirror image, so few spurious cycles remain.
A larger gain on the matrix leaves fewer cycles, at the price of larger weights.
"""

import itertools

import numpy as np

from threshnet.runtime.arrays import Floats, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.active_set import shortest_solution
from threshnet.solvers.rounding import nearest_integers, without_ties
from threshnet.synthesis.hidden.spurious import spurious_cycles
from threshnet.synthesis.transition_graph import TransitionGraph

_GAINS = (0.0, 2.0, 4.0, 8.0, 16.0)
_DAMPING = 7.0
_FIRST_ROUNDS = 6
_CANDIDATES = 8  # outputs that are tried for breaking one cycle
_JITTER = 0.3


def repaired(
    graph: TransitionGraph, passes: int, random: np.random.Generator, deadline: Deadline
) -> Integers | None:
    """Weights whose only cycles are the graph's, or None. The transitions must be possible."""
    # A node that can simply copy itself would make a fixed point of nearly every state.
    copying = (graph.inputs[:, : graph.size] * graph.outputs).mean(axis=0)
    damping = _DAMPING * copying[:, None] ** 3 * np.eye(graph.size, graph.inputs.shape[1])
    for repeat, gain in itertools.product(range(passes), _GAINS):
        rows = _Rows(graph, gain * _rank_one_term(graph, random) - damping, deadline)
        if not all(rows.solve(node, rows.required[node]) for node in range(graph.size)):
            continue
        for _ in range(_FIRST_ROUNDS << repeat):
            weights = without_ties(rows.weights, biased=not graph.self_dual)
            if not (cycles := spurious_cycles(weights, graph.states, deadline)):
                return weights
            for cycle in cycles:
                rows.break_cycle(cycle, random)
    return None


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


class _Rows:
    """For each node, the weights nearest to a `prior` that meet its inequalities so far."""

    def __init__(self, graph: TransitionGraph, prior: Floats, deadline: Deadline) -> None:
        self.graph, self.prior, self.deadline = graph, prior, deadline
        self.required = [graph.inputs * wanted[:, None] for wanted in graph.outputs.T]
        self.rows = list(self.required)
        self.weights = np.zeros(prior.shape, np.int64)

    def solve(self, node: int, rows: Spins) -> bool:
        """Make these rows the node's inequalities, if weights for them are found."""
        prior = self.prior[node]
        change = shortest_solution(rows, 1 - rows @ prior, self.deadline).weights
        if change is None or (whole := nearest_integers(rows, prior + change)) is None:
            return False
        self.rows[node], self.weights[node] = rows, whole
        return True

    def break_cycle(self, cycle: Spins, random: np.random.Generator) -> None:
        """Flip one output on this cycle, preferring outputs with a small margin."""
        inputs, outputs = self.graph.with_bias(cycle), np.roll(cycle, -1, axis=0)
        margins = inputs @ self.weights.T * outputs / np.linalg.norm(self.weights, axis=1).clip(1)
        if margins.min() < 0:  # it was broken along with another cycle, such as its mirror image
            return
        order = np.argsort(margins + _JITTER * random.random(margins.shape), axis=None)
        flips = [divmod(int(k), self.graph.size) for k in order[:_CANDIDATES]]
        # If no flip is possible, try again without the node's earlier flips.
        for known, (t, node) in itertools.product((self.rows, self.required), flips):
            if self.solve(node, np.vstack([known[node], -outputs[t, node] * inputs[t]])):
                return
