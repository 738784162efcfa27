"""Remove the ties of a network on all states, within its wiring."""

import numpy as np

from threshnet.runtime.arrays import Integers
from threshnet.solvers.rounding import without_ties
from threshnet.synthesis.problem import Problem


def tie_free(problem: Problem, entries: Integers) -> Integers:
    """A dense matrix that has no tie on any state, and otherwise acts like these entries.

    Symmetric weights without a bias cannot be mended row by row. They are multiplied, and small
    weights are added that give the rows with ties an odd sum. The other rows keep their outputs.
    """
    weights = np.zeros((problem.size, problem.inputs.shape[1]), np.int64)
    weights[problem.targets, problem.sources] = entries
    if problem.biased or not problem.wiring.symmetric:
        return without_ties(weights, biased=problem.biased)
    positive, negative = problem.directions
    divisors = np.gcd.reduce(weights, axis=1).clip(1)
    tied = weights.sum(axis=1) // divisors % 2 == 0
    while tied.any():
        added = np.zeros_like(weights)
        for node in np.flatnonzero(tied).tolist():
            if not (even := added.sum(axis=1) % 2 == 0)[node]:
                continue
            # A self-loop mends this node alone, and an edge to another such node mends both.
            merit = 2 * (np.arange(len(weights)) == node) + (tied & even) + 1
            other = int((merit * (positive[node] | negative[node])).argmax())
            added[node, other] += 1 if positive[node, other] else -1
            added[other, node] = added[node, other]
        weights = (1 + np.abs(added).sum(axis=1).max()) * weights + added
        tied &= added.sum(axis=1) % 2 == 0
    return weights
