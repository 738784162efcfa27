"""Likely values for the missing ones, from logistic regression and a mean-field update in turn.

A missing value is held as its mean, between -1 and 1. It is drawn towards the value that its
node's weights predict, and towards the value that best explains the next state.
"""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from threshnet.runtime.arrays import Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.descent import Descent
from threshnet.solvers.splitting import Singles
from threshnet.synthesis.cube import spins
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.transition_graph import TransitionGraph
from threshnet.synthesis.wiring import Wiring

_RIDGES = 0.1 / 3.0 ** np.arange(10)  # a falling penalty makes the means ever more certain
_ENOUGH_IF_SPARSE = 3  # ridges; the SAT solver finishes these problems quickly
_UPDATES, _STEPS = 8, 10  # of the means for each ridge, and of the weights for each update


def guesses(graph: TransitionGraph, wiring: Wiring, deadline: Deadline) -> Iterator[Spins]:
    """Ever better complete states."""
    problem, gaps = Problem.of(graph, wiring), graph.states == 0
    means, size = graph.states.astype(np.float32), graph.size
    unseen = gaps.all(axis=0)  # such a node would stay at 0, where nothing draws it either way
    means[:, unseen] = np.random.default_rng(0).uniform(-1, 1, (len(means), unseen.sum()))
    inputs, directions = problem.inputs.astype(np.float32), problem.directions
    inputs[:, :size] = means[graph.sources]
    descent = Descent(inputs, symmetric=wiring.symmetric)
    weights = np.zeros((size, inputs.shape[1]), np.float32)
    if (graph.sources == graph.targets).all():  # a self-loop would only confirm any guess
        directions = directions[0] & ~np.eye(*weights.shape, dtype=bool), directions[1]
    ridges = _RIDGES[: _ENOUGH_IF_SPARSE if wiring.is_sparse else None].tolist()
    for ridge, update in itertools.product(ridges, range(1, _UPDATES + 1)):
        inputs[:, :size], outputs = means[graph.sources], means[graph.targets]

        pull = functools.partial(_pull, outputs.T)
        weights = descent.improved(weights, pull, ridge, directions, _STEPS, deadline)
        evidence, edges = np.zeros_like(means), weights[:, :size]
        evidence[graph.targets] = fields = inputs @ weights.T
        predicted = np.tanh(fields)
        # The second term takes out the part that the present mean has in the predictions.
        evidence[graph.sources] += (outputs - predicted) @ edges
        evidence[graph.sources] += (1 - predicted**2) @ edges**2 * inputs[:, :size]
        means[gaps] = (means[gaps] + np.tanh(evidence[gaps])) / 2
        if update == _UPDATES:
            yield spins(means >= 0)


def _pull(outputs: Singles, fields: Singles) -> Singles:
    return outputs - np.tanh(fields)
