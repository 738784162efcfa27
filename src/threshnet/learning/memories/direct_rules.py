"""The rules that give their weights directly, and not as the limit of small Hebbian updates."""

from typing import TYPE_CHECKING

import numpy as np

from threshnet.errors import Unrealizable
from threshnet.learning.arrays import EPSILON, FEW_NEURONS
from threshnet.learning.memories.patterns import Learned, NoMemory, Training, in_exact_type
from threshnet.learning.memories.ties import tie_safe_rows
from threshnet.runtime.arrays import Bits, Floats, Spins
from threshnet.runtime.jit import kernel

if TYPE_CHECKING:
    from threshnet.solvers.exact import ExactSolution

_NOISE = 64 * EPSILON  # the error of a sum, relative to its terms
_SOLVER_NOISE = 1e-12  # the error of a weight in a row of length 1
_STORKEY_BLOCK = 64  # patterns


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
    rows = np.empty((size, size + 1))
    spins = in_exact_type(x)
    _set_centred(rows, spins.T @ spins, shifts, unit)
    weights = training.connections.cut(rows[:, :-1])
    rows[:, -1] = bias * (weights.sum(axis=1) - 1)
    tie_safe_rows(rows, _NOISE * max(count * unit, rows.max(), -rows.min()))
    return Learned(rows[:, :-1], rows[:, -1])


@kernel(_nrt=False)
def _set_centred(rows: Floats, sums: Floats, shifts: Floats, unit: float) -> None:
    for i in range(len(sums)):
        row, products, own = rows[i], sums[i], shifts[i]
        for j in range(len(sums)):
            row[j] = (products[j] - (own + shifts[j])) * unit


def storkey(training: Training) -> Learned:
    """For each pattern in turn, W_ij += (s_i s_j - s_i g_ji - g_ij s_j) / N (Storkey, 1997).

    Here g_ij is the input of neuron i from all neurons but i and j. With h = W s it is
    h_i - W_ij s_j, so the increment is (u s' + s u' + W + W') / N for u = s / 2 - h.
    """
    if training.connections.self_weights.any():
        raise ValueError('The storkey rule has no self-weights, so `diagonal` cannot be "keep".')
    count, size = training.pairs.inputs.shape
    x, weights = training.pairs.inputs, np.zeros((size, size))
    missing = training.connections.missing
    with np.errstate(over="ignore", invalid="ignore"):
        if missing is None and size > FEW_NEURONS:
            for first in range(0, count, _STORKEY_BLOCK):
                training.deadline.check()
                _add_block(weights, x[first : first + _STORKEY_BLOCK])
        else:
            missing = np.zeros((size, size), np.bool_) if missing is None else missing
            symmetric = np.array_equal(missing, missing.T)
            for s in x:
                training.deadline.check()
                mirror = None if symmetric else weights.T.copy()
                _add_pattern(weights, mirror, s, s / 2 - weights @ s, missing)
    if not (largest := max(weights.max(), -weights.min())) < 1 / EPSILON:
        raise NoMemory(
            f"The storkey rule diverges with {count} patterns in {size} neurons. Store fewer."
        )
    return Learned(tie_safe_rows(weights, _NOISE * largest))


@kernel(_nrt=False)
def _add_pattern(
    weights: Floats, mirror: Floats | None, s: Floats, u: Floats, missing: Bits
) -> None:
    """One step of Storkey's rule, in place. `mirror` is W', or None if W is symmetric."""
    for i in range(len(s)):
        row, absent, own_u, own_s = weights[i], missing[i], u[i], s[i]
        for j in range(len(s)):
            back = row[j] if mirror is None else mirror[i, j]
            grown = row[j] + ((own_u * s[j] + row[j]) / len(s) + (u[j] * own_s + back) / len(s))
            row[j] = 0.0 if absent[j] else grown
        row[i] = 0.0


def _add_block(weights: Floats, x: Floats) -> None:
    """Several steps of Storkey's rule, in place, if no connection is missing.

    Each pattern multiplies symmetric weights by 1 + 2 / N and adds a term of rank 2. So the inputs
    under the new weights follow from the earlier u and s, and the weights need only one update.
    """
    size = len(weights)
    growth = np.expm1(np.arange(len(x) + 1) * np.log1p(2 / size))  # after k patterns, less 1
    u, overlaps, own = x / 2 - (1 + growth[:-1, None]) * (x @ weights), x @ x.T, np.zeros(size)
    shares = (1 + growth[-2::-1]) / size  # the last k are those of the last k patterns
    for k in range(1, len(x)):
        own = (1 + 2 / size) * own + 2 / size * u[k - 1] * x[k - 1]  # the diagonal, which is cut
        recent, s = shares[-k:], x[k]
        u[k] -= (recent * overlaps[k, :k]) @ u[:k] + (recent * (u[:k] @ s)) @ x[:k] - own * s
    half = np.dot(u.T * shares, x)
    weights *= 1 + growth[-1]
    weights += half + half.T
    np.fill_diagonal(weights, 0)


def max_stability(training: Training) -> Learned:
    """Each row has length 1, and the largest least margin (Gardner; Krauth and Mezard, 1987)."""
    x, y = (table.astype(np.int8) for table in (training.pairs.inputs, training.pairs.targets))
    weights = np.zeros((x.shape[1], x.shape[1]))
    for neuron, row in enumerate(weights):
        sources = training.connections.sources(neuron)
        widest = _widest_margin(x.take(sources, axis=1) * y[:, neuron, None], neuron, training)
        row[sources] = widest / np.sqrt(widest.dot(widest))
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
