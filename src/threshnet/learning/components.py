"""From a sketch to components, and to what they explain."""

from typing import NamedTuple

import numpy as np

from threshnet.learning.arrays import Floats
from threshnet.learning.sketch import Sketch


class Unlearnable(ValueError, AttributeError):
    """The rows so far do not determine the components, so the fitted attributes do not exist."""


class Components(NamedTuple):
    """Weights, and their statistics under the sketched second moment."""

    weights: Floats
    mixing: Floats  # scores @ mixing is the best linear reconstruction
    variance: Floats
    ratio: Floats
    mean: Floats


def attracting_weights(sketch: Sketch) -> Floats:
    """The stable fixed point of Sanger's rule with crosstalk, for the sketched moment."""
    blurred = sketch.blur(sketch.factor)
    reduced = sketch.factor @ blurred.T
    solve = _symmetric_modes if sketch.crosstalk.symmetric else _deflated_modes
    outputs = solve(reduced, sketch.wanted, sketch.noise * sketch.crosstalk.norm)
    if len(outputs) < sketch.wanted:
        raise Unlearnable(
            f"n_components={sketch.wanted}, but only {len(outputs)} can be learned from the "
            f"{sketch.seen} sample(s) so far: the data have no further direction of variance, or "
            "the crosstalk leaves none with a real and positive eigenvalue. Ask for fewer "
            "components, or give more samples."
        )
    # The rule rests where T C w_k is the sum over j <= k of (w_j.C w_k) w_j.
    weights = np.linalg.solve(np.tril(outputs @ outputs.T), outputs) @ blurred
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


def describe(weights: Floats, sketch: Sketch) -> Components:
    """Regress the inputs on the scores, which need not be uncorrelated."""
    scores = sketch.factor @ weights.T
    axes, triangle = np.linalg.qr(scores)
    loadings = axes.T @ sketch.factor
    explained = np.zeros(len(weights))
    explained[: len(loadings)] = np.vecdot(loadings, loadings)
    return Components(
        weights,
        mixing=np.linalg.pinv(triangle) @ loadings,
        variance=np.vecdot(scores.T, scores.T) / max(1, sketch.mass - sketch.center),
        ratio=explained / (sketch.scatter or 1),
        mean=sketch.mean,
    )
