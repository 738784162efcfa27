"""Add nodes in layers that read only earlier nodes. Such followers add no attractor."""

from typing import NamedTuple

import numpy as np

from threshnet.errors import TooLarge
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.rounding import WEIGHT_SUM_LIMIT, without_ties
from threshnet.synthesis.problem import Problem

_PATIENT_SHARE = 1 / 4


class Followers(NamedTuple):
    """The nodes of each layer, and a matrix of weights in which only their rows are filled in."""

    layers: list[Integers]
    weights: Integers

    @property
    def others(self) -> Integers:
        """The nodes that are in no layer."""
        return np.setdiff1d(np.arange(len(self.weights)), np.concatenate([[], *self.layers]))

    def joined(self, inner: Integers, *, symmetric: bool) -> Integers:
        """All weights, given tie-free ones among the other nodes.

        Symmetric edges also lead back from a layer. The earlier weights are then multiplied until
        those edges are too weak to change any output.
        """
        size, width = self.weights.shape
        weights, nodes = np.zeros((size, width), np.int64), self.others
        weights[np.ix_(nodes, np.append(nodes, np.arange(size, width)))] = inner
        for layer in self.layers:
            rows = self.weights[layer]
            if symmetric:
                factor = 1 + int(np.abs(rows[:, :size]).sum(axis=0).max(initial=0))
                if factor * (1 + int(np.abs(weights).sum(axis=1).max())) >= WEIGHT_SUM_LIMIT:
                    raise TooLarge("Weights exist, but those found do not fit in 64-bit integers.")
                weights *= factor
                weights[:, layer] = rows[:, :size].T
            weights[layer] = rows
        return weights


def followers_of(problem: Problem, leaders: Integers, deadline: Deadline) -> Followers:
    """Place as many of the other nodes as possible in layers after the `leaders`.

    A node that would need large weights waits, since more inputs allow smaller weights. With
    symmetric weights no node waits, since every layer makes the weights larger.
    """
    placed: Bits = np.arange(problem.inputs.shape[1]) >= problem.size  # the bias, if there is one
    placed[leaders] = True
    layers: list[Integers] = []
    weights, bound = np.zeros((problem.size, len(placed)), np.int64), 0.0
    while True:
        waiting = np.flatnonzero(~placed).tolist()
        nodes = np.array([n for n in waiting if _fit(problem, n, placed, weights, deadline)], int)
        if not len(nodes):
            return Followers(layers, without_ties(weights, biased=problem.biased))
        largest = np.abs(weights[nodes, : problem.size]).max(axis=1)
        bound = max(bound, np.quantile(largest, 1 if problem.wiring.symmetric else _PATIENT_SHARE))
        layers.append(nodes[largest <= bound])
        placed[layers[-1]] = True


def _fit(problem: Problem, node: int, placed: Bits, weights: Integers, deadline: Deadline) -> bool:
    """Give a node weights from the `placed` nodes alone, if some are found."""
    part = problem.node_part(node)
    sources = problem.sources[part.entries]
    system = part.system.only_columns(columns := np.flatnonzero(placed[sources]))
    real = system.guess(deadline).weights
    if real is None or (whole := system.rounded(real)) is None:
        return False
    weights[node, sources[columns]] = whole
    return True
