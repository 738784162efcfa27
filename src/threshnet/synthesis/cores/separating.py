"""Quick fits of one threshold function, for constructions that try many."""

import numpy as np

from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.separation import unsigned
from threshnet.synthesis.cube import first_equal


def with_ones(points: Spins) -> Spins:
    """Append the column that the bias multiplies."""
    return np.hstack([points, np.ones((len(points), 1), np.int8)])


def separating_row(points: Spins, labels: Spins) -> Integers | None:
    """Weights and a bias whose field has the sign of each point's label, or None.

    A row is checked exactly. None is no proof, since it rests on floating point.
    """
    first = first_equal(points)
    if (labels[first] != labels).any():
        return None
    distinct = first == np.arange(len(points))
    system = unsigned(with_ones(points[distinct]) * labels[distinct, None], biased=True)
    guess = system.guess(Deadline(None)).weights
    return None if guess is None else system.rounded(guess)
