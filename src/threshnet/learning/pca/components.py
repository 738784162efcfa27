"""Finding the components in a summary of the samples, and the variance that they explain."""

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
    """The stable fixed point of Sanger's rule with crosstalk. Undetermined components are 0."""
    crosstalk, n_components = summary.problem.crosstalk, summary.problem.n_components
    factor = summary.factor()
    mixed = crosstalk.apply(factor)
    solve = _symmetric_modes if crosstalk.symmetric else _deflated_modes
    outputs = solve(factor @ mixed.T, n_components, summary.noise * crosstalk.norm)
    # At the fixed point, T C w_k is the sum over j <= k of (w_j.C w_k) w_j.
    weights = np.zeros((n_components, crosstalk.size))
    weights[: len(outputs)] = np.linalg.solve(np.tril(outputs @ outputs.T), outputs) @ mixed
    largest = np.take_along_axis(weights, np.abs(weights).argmax(axis=1)[:, None], axis=1)
    return np.asarray(weights * np.sign(largest))


def _symmetric_modes(reduced: Floats, n_components: int, noise: float) -> Floats:
    """The rows F w_k for a symmetric T, for up to `n_components` components."""
    values, vectors = np.linalg.eigh(reduced)
    chosen = np.flatnonzero(values > noise)[::-1][:n_components]
    return np.asarray(vectors.T[chosen] * np.sqrt(values[chosen, None]))


def _deflated_modes(reduced: Floats, n_components: int, noise: float) -> Floats:
    """The rows F w_k for any T. They end at a complex eigenvalue, where the rule would cycle."""
    outputs = np.zeros((0, len(reduced)))
    while len(outputs) < min(n_components, len(reduced)):
        values, vectors = np.linalg.eig(reduced - outputs.T @ outputs)
        top = values.real.argmax()
        if values[top].imag or values[top].real <= noise:
            break
        outputs = np.vstack([outputs, vectors[:, top].real * np.sqrt(values[top].real)])
    return outputs


def with_statistics(weights: Floats, summary: Summary) -> Components:
    """Find what the weights explain by regressing the inputs on the scores, which may correlate."""
    factor = summary.factor(weights)
    scores = factor @ weights.T
    axes, triangle = np.linalg.qr(scores)
    # QR returns an arbitrary axis for a score that depends on the earlier ones, so drop that axis.
    loadings = (axes * (triangle.diagonal() != 0)).T @ factor
    explained = np.zeros(len(weights))
    explained[: len(loadings)] = np.vecdot(loadings, loadings)
    return Components(
        weights,
        mixing=np.linalg.pinv(triangle) @ loadings,
        variance=np.vecdot(scores.T, scores.T) / max(1, summary.seen - summary.problem.center),
        ratio=explained / (summary.trace or 1),
        mean=summary.mean,
    )
