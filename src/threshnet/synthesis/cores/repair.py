"""An exact core with small weights: lean towards a funnel, then break each spurious cycle.

A funnel is a direction that the wanted states barely see, and that sends every state that does
see it to one wanted state or its mirror image. A spurious cycle must then stay in a thin slab,
so few remain. A steeper funnel leaves fewer, at the price of larger weights.
"""

import itertools

import numpy as np

from threshnet.runtime.arrays import Floats, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.active_set import shortest_solution
from threshnet.solvers.rounding import nearest_integers, without_ties
from threshnet.synthesis.hidden.spurious import spurious_cycles
from threshnet.synthesis.transition_graph import Chart

_SLOPES = (0.0, 2.0, 4.0, 8.0, 16.0)
_DAMPING = 7.0
_FIRST_ROUNDS = 6
_CANDIDATES = 8  # outputs that are tried for breaking one cycle
_JITTER = 0.3


def repaired(
    chart: Chart, sweeps: int, random: np.random.Generator, deadline: Deadline
) -> Integers | None:
    """Weights whose only cycles are the chart's, which must be possible transitions."""
    # A neuron that can simply copy itself would make a fixed point of nearly every state.
    copying = (chart.inputs[:, : chart.size] * chart.outputs).mean(axis=0)
    damping = _DAMPING * copying[:, None] ** 3 * np.eye(chart.size, chart.inputs.shape[1])
    for sweep, slope in itertools.product(range(sweeps), _SLOPES):
        rows = _Rows(chart, slope * _funnel(chart, random) - damping, deadline)
        if not all(rows.solve(neuron, rows.asked[neuron]) for neuron in range(chart.size)):
            continue
        for _ in range(_FIRST_ROUNDS << sweep):
            weights = without_ties(rows.weights, biased=not chart.self_dual)
            if not (cycles := spurious_cycles(weights, chart.states, deadline)):
                return weights
            for cycle in cycles:
                rows.break_cycle(cycle, random)
    return None


def _funnel(chart: Chart, random: np.random.Generator) -> Floats:
    """A matrix of rank one that sends to the successor of a random state, which it favours."""
    anchor = random.integers(len(chart.inputs))
    others = np.delete(chart.inputs, anchor, axis=0).astype(np.float64)
    width = others.shape[1]
    pull = chart.inputs[anchor] + random.normal(size=width)
    normal = np.linalg.solve(others.T @ others + 1e-3 * np.eye(width), pull)
    normal *= np.copysign(1 / np.linalg.norm(normal), normal @ chart.inputs[anchor])
    return np.outer(chart.outputs[anchor], normal)


class _Rows:
    """For each neuron, the weights nearest to a `prior` that meet its inequalities so far."""

    def __init__(self, chart: Chart, prior: Floats, deadline: Deadline) -> None:
        self.chart, self.prior, self.deadline = chart, prior, deadline
        self.asked = [chart.inputs * wanted[:, None] for wanted in chart.outputs.T]
        self.rows = list(self.asked)
        self.weights = np.zeros(prior.shape, np.int64)

    def solve(self, neuron: int, rows: Spins) -> bool:
        """Adopt these inequalities, if weights for them are found."""
        prior = self.prior[neuron]
        change = shortest_solution(rows, 1 - rows @ prior, self.deadline).weights
        if change is None or (whole := nearest_integers(rows, prior + change)) is None:
            return False
        self.rows[neuron], self.weights[neuron] = rows, whole
        return True

    def break_cycle(self, cycle: Spins, random: np.random.Generator) -> None:
        """Flip the output on this cycle that is about the nearest to flipping."""
        inputs, outputs = self.chart.with_bias(cycle), np.roll(cycle, -1, axis=0)
        margins = inputs @ self.weights.T * outputs / np.linalg.norm(self.weights, axis=1).clip(1)
        if margins.min() < 0:  # it went with another cycle, such as its mirror image
            return
        order = np.argsort(margins + _JITTER * random.random(margins.shape), axis=None)
        flips = [divmod(int(k), self.chart.size) for k in order[:_CANDIDATES]]
        # Failing all else, a neuron forgets the flips that it made earlier.
        for known, (t, neuron) in itertools.product((self.rows, self.asked), flips):
            if self.solve(neuron, np.vstack([known[neuron], -outputs[t, neuron] * inputs[t]])):
                return
