"""One update of a network's weights A under each rule.

The rows of x are inputs, those of y their targets, and those of `blurred` are T x. The increments
of all rows are taken at the same A and summed. A linear output is about sqrt(N) in size, so the
rules that use one divide the rate by N.
"""

from collections.abc import Callable

import numpy as np

from threshnet.learning.arrays import finite_array, is_symmetric, rounding
from threshnet.network import Network
from threshnet.runtime.arrays import Floats

_LARGEST_START = 1e9


def _clamped(A: Floats, x: Floats, y: Floats, blurred: Floats, rate: float) -> Floats:
    return np.asarray((1 - rate * len(x)) * A + rate * y.T @ blurred)


def _delta(A: Floats, x: Floats, y: Floats, blurred: Floats, rate: float) -> Floats:
    return np.asarray(A + rate / len(A) * (y.T - A @ x.T) @ blurred)


def _subspace(A: Floats, x: Floats, y: Floats, blurred: Floats, rate: float) -> Floats:
    """The hidden rows move as W += W x r', with r = rate (T x - A x), so A = W'W needs no W."""
    outputs = x @ A
    residuals = rate / len(A) * (blurred - outputs)
    half = (outputs.T + residuals.T @ (outputs @ x.T) / 2) @ residuals
    return np.asarray(A + (half + half.T))


def _oja(A: Floats, x: Floats, y: Floats, blurred: Floats, rate: float) -> Floats:
    outputs, step = A @ x.T, rate / len(A)
    return np.asarray(
        A * (1 - step * np.vecdot(outputs, outputs))[:, None] + step * outputs @ blurred
    )


RULES: dict[str, Callable[[Floats, Floats, Floats, Floats, float], Floats]] = {
    "clamped": _clamped,
    "delta": _delta,
    "subspace": _subspace,
    "oja": _oja,
}


def first_weights(network: Network, rule: str) -> Floats:
    """A network's weights as a dense matrix, if the rule can start from them."""
    weights = finite_array("weights", network.weights)
    if (largest := np.abs(weights).max()) > _LARGEST_START:
        raise ValueError(
            f"These weights reach {largest:.3g}, beside which the increments would be lost. Scale "
            "them down. If `recode` put integers in the place of real weights, let the original "
            "network learn, and recode the result."
        )
    if rule in ("subspace", "oja") and not weights.any():
        raise ValueError(f"The {rule} rule never leaves zero weights. Start from random ones.")
    noise = rounding(network.size) * 1e3  # learned weights are rounded to keep their ties
    if rule == "subspace" and not (
        is_symmetric(weights, noise)
        and np.linalg.eigvalsh(weights)[0] >= -noise * np.abs(weights).sum(axis=1).max()
    ):
        raise ValueError(
            "The subspace rule needs weights of the form W'W: symmetric and positive "
            "semidefinite. Start from `W.T @ W` for a small random W with a row for each pattern."
        )
    return weights
