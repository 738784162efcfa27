"""From a summary of the samples to components, and to what they explain."""

from typing import NamedTuple

import numpy as np

from threshnet.learning.pca.streams import Summary
from threshnet.runtime.arrays import Floats


class Components(NamedTuple):
    """Weights, and their statistics under the summarised second moment."""

    weights: Floats
    mixing: Floats  # scores @ mixing is the best linear reconstruction
    variance: Floats
    ratio: Floats
    mean: Floats


def attracting_weights(summary: Summary) -> Floats:
    """The stable fixed point of Sanger's rule with crosstalk. What cannot be learned is left 0."""
    crosstalk, wanted, factor = summary.task.crosstalk, summary.task.wanted, summary.factor()
    blurred = crosstalk.apply(factor)
    solve = _symmetric_modes if crosstalk.symmetric else _deflated_modes
    outputs = solve(factor @ blurred.T, wanted, summary.noise * crosstalk.norm)
    # The rule rests where T C w_k is the sum over j <= k of (w_j.C w_k) w_j.
    weights = np.zeros((wanted, crosstalk.size))
    weights[: len(outputs)] = np.linalg.solve(np.tril(outputs @ outputs.T), outputs) @ blurred
    largest = np.take_along_axis(weights, np.abs(weights).argmax(axis=1)[:, None], axis=1)
    return np.asarray(weights * np.sign(largest))


def _symmetric_modes(reduced: Floats, wanted: int, noise: float) -> Floats:
    """The rows F w_k, for as many of the wanted components as there are."""
    values, vectors = np.linalg.eigh(reduced)
    chosen = np.flatnonzero(values > noise)[::-1][:wanted]
    return np.asarray(vectors.T[chosen] * np.sqrt(values[chosen, None]))


def _deflated_modes(reduced: Floats, wanted: int, noise: float) -> Floats:
    """The same for a non-symmetric T. Where a complex pair leads, the rule cycles."""
    outputs = np.zeros((0, len(reduced)))
    while len(outputs) < min(wanted, len(reduced)):
        values, vectors = np.linalg.eig(reduced - outputs.T @ outputs)
        top = values.real.argmax()
        if values[top].imag or values[top].real <= noise:
            break
        outputs = np.vstack([outputs, vectors[:, top].real * np.sqrt(values[top].real)])
    return outputs


def describe(weights: Floats, summary: Summary) -> Components:
    """Regress the inputs on the scores, which need not be uncorrelated."""
    factor = summary.factor(weights)
    scores = factor @ weights.T
    axes, triangle = np.linalg.qr(scores)
    # For a score that adds nothing, QR makes up an axis.
    loadings = (axes * (triangle.diagonal() != 0)).T @ factor
    explained = np.zeros(len(weights))
    explained[: len(loadings)] = np.vecdot(loadings, loadings)
    return Components(
        weights,
        mixing=np.linalg.pinv(triangle) @ loadings,
        variance=np.vecdot(scores.T, scores.T) / max(1, summary.seen - summary.task.center),
        ratio=explained / (summary.trace or 1),
        mean=summary.mean,
    )
