"""The rules that give their weights directly, and not as the limit of small Hebbian updates."""

from typing import TYPE_CHECKING

import numpy as np

from threshnet.errors import Unrealizable
from threshnet.learning.arrays import EPSILON
from threshnet.learning.memories.patterns import Learned, NoMemory, Training
from threshnet.learning.memories.ties import tie_safe_rows
from threshnet.runtime.arrays import Floats, Spins

if TYPE_CHECKING:
    from threshnet.solvers.exact import ExactSolution

_NOISE = 64 * EPSILON  # the error of a sum, relative to its terms
_SOLVER_NOISE = 1e-12  # the error of a weight in a row of length 1


def covariance(training: Training) -> Learned:
    """W = sum (s - b)(s - b)' / (N (1 - b^2)) and thresholds b (W 1 - 1), for the mean spin b."""
    x = training.pairs.inputs
    (count, size), bias = x.shape, x.mean()
    if abs(bias) == 1:
        raise NoMemory(
            "The covariance rule needs both active and inactive neurons, but every neuron is "
            f"{'on' if bias > 0 else 'off'} in every pattern."
        )
    # Multiplied out, the sums over the patterns are whole numbers, and so have no rounding error.
    shifts = bias * (x.sum(axis=0) - count * bias / 2)
    unit = 1 / (size * (1 - bias) * (1 + bias))
    weights = training.connections.cut(unit * (x.T @ x - np.add.outer(shifts, shifts)))
    rows = np.column_stack([weights, bias * (weights.sum(axis=1) - 1)])
    tie_safe_rows(rows, _NOISE * max(count * unit, np.abs(rows).max()))
    return Learned(rows[:, :-1], rows[:, -1])


def storkey(training: Training) -> Learned:
    """For each pattern in turn, W_ij += (s_i s_j - s_i g_ji - g_ij s_j) / N (Storkey, 1997).

    Here g_ij is the input of neuron i from all neurons but i and j. With h = W s it is
    h_i - W_ij s_j, so the increment is (u s' + s u' + W + W') / N for u = s / 2 - h.
    """
    if training.connections.self_weights.any():
        raise ValueError('The storkey rule has no self-weights, so `diagonal` cannot be "keep".')
    count, size = training.pairs.inputs.shape
    weights = np.zeros((size, size))
    with np.errstate(over="ignore", invalid="ignore"):
        for spins in training.pairs.inputs:
            training.deadline.check()
            half = np.outer(spins / 2 - weights @ spins, spins)
            half += weights
            half /= size
            weights += half + half.T
            training.connections.cut(weights)
    if not (largest := np.abs(weights).max()) < 1 / EPSILON:
        raise NoMemory(
            f"The storkey rule diverges with {count} patterns in {size} neurons. Store fewer."
        )
    return Learned(tie_safe_rows(weights, _NOISE * largest))


def max_stability(training: Training) -> Learned:
    """Each row has length 1, and the largest least margin (Gardner; Krauth and Mezard, 1987)."""
    x, y = (table.astype(np.int8) for table in (training.pairs.inputs, training.pairs.targets))
    weights = np.zeros((x.shape[1], x.shape[1]))
    for neuron, row in enumerate(weights):
        sources = training.connections.sources(neuron)
        widest = _widest_margin(x[:, sources] * y[:, [neuron]], neuron, training)
        row[sources] = widest / np.linalg.norm(widest)
    return Learned(tie_safe_rows(weights, _SOLVER_NOISE))


def _widest_margin(rows: Spins, neuron: int, training: Training) -> Floats:
    """A multiple of the shortest w with `rows @ w >= 1`. Only exact arithmetic may rule one out."""
    from threshnet.solvers.separation import unsigned

    system = unsigned(rows, biased=False)
    guess = system.guess(training.deadline)
    if guess.weights is not None and (rows @ guess.weights).min() > 0.5:
        return guess.weights
    exact = system.decide(guess, training.deadline)
    if not exact.weights.any():
        raise _unrealizable(exact, neuron, training)
    return np.asarray(exact.weights / np.abs(exact.weights).max(), np.float64)


def _unrealizable(proof: "ExactSolution", neuron: int, training: Training) -> Unrealizable:
    certificate = np.zeros(len(training.pairs.inputs), object)
    certificate[proof.support] = proof.multipliers
    return Unrealizable(
        f"No weights give {training.pairs.names[neuron]!r} the right sign of input in all the "
        f"patterns: {len(proof.support)} of them conflict. Store fewer patterns, or give the "
        "neurons more connections.",
        neuron=neuron,
        certificate=certificate.tolist(),
    )
