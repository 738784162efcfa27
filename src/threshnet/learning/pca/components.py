"""Finding the components in a summary of the samples, and the variance that they explain."""

from typing import Any, NamedTuple

import numpy as np
import scipy.linalg
from numpy.typing import NDArray

from threshnet.learning.pca.samples import Rows, blocks, cancels, float_type, sum_of_squares
from threshnet.learning.pca.streams import Summary
from threshnet.runtime.arrays import Floats

_NEGLIGIBLE = 1e4  # times the noise of one eigenvalue, for the sum of all that are left
_SCORE_SLACK = 1e5  # a score loses half as many digits to a large mean as a variance does
_FEW_OF_MANY = 8  # with so many eigenvectors for each that is wanted, finding only those is faster


class Components(NamedTuple):
    """Weights, and their statistics under the summarised second moment."""

    weights: Floats
    mixing: Floats  # scores @ mixing is the best linear reconstruction
    variance: Floats
    ratio: Floats
    mean: Floats
    total_variance: float

    def scores(self, rows: Rows, *, whiten: bool) -> NDArray[Any]:
        """The scores of the rows. Whitened, they are 0 for a component without variance."""
        dtype, weights = float_type(rows), self.weights
        if whiten:
            weights = weights / np.sqrt(np.where(self.variance, self.variance, np.inf))[:, None]
        # Sparse rows stay sparse, and have enough digits in double precision.
        working = dtype if isinstance(rows, np.ndarray) else np.dtype(np.float64)
        slack = _SCORE_SLACK if dtype == np.float64 else 1
        shifts = isinstance(rows, np.ndarray) and cancels(
            self.mean, slack * self.total_variance, rows
        )
        origin = (self.mean * shifts).astype(working)
        offset, columns = weights @ (self.mean - origin), np.ascontiguousarray(weights.T, working)
        scores = np.empty((rows.shape[0], len(weights)), dtype)
        for place, block in blocks(rows):
            shifted = block - origin if shifts else block.astype(working, copy=False)
            with np.errstate(invalid="ignore", over="ignore"):
                scores[place] = shifted @ columns - offset
            if not np.isfinite(scores[place]).all():
                sum_of_squares(shifted)  # names the cause
                raise ValueError(f"The scores of X overflow {dtype}. Scale it down.")
        return scores

    def reconstruction(self, scores: NDArray[Any], *, whiten: bool) -> NDArray[Any]:
        """The rows that have these scores."""
        mixing = self.mixing * np.sqrt(self.variance)[:, None] if whiten else self.mixing
        # A column of ones adds the mean within the product, which saves a pass over the rows.
        padded = np.ones((len(scores), len(mixing) + 1), scores.dtype)
        padded[:, :-1] = scores
        return np.asarray(padded @ np.vstack([mixing, self.mean], dtype=scores.dtype))


def attracting_components(summary: Summary) -> Components:
    """The stable fixed point of Sanger's rule with crosstalk."""
    crosstalk, n_components = summary.problem.crosstalk, summary.problem.n_components
    factor = summary.factor()
    mixed = crosstalk.apply(factor)
    solve = _symmetric_modes if crosstalk.symmetric else _deflated_modes
    outputs = solve(factor @ mixed.T, n_components, summary.noise * crosstalk.norm)
    # At the fixed point, T C w_k is the sum over j <= k of (w_j.C w_k) w_j.
    weights = np.zeros((n_components, crosstalk.size))
    weights[: len(outputs)] = np.linalg.solve(np.tril(outputs @ outputs.T), outputs) @ mixed
    weights = _completed(weights, len(outputs), summary)
    largest = np.take_along_axis(weights, np.abs(weights).argmax(axis=1)[:, None], axis=1)
    return _with_statistics(weights * np.sign(largest), summary)


def online_components(weights: Floats, summary: Summary) -> Components:
    """The components for weights that were learned sample by sample."""
    return _with_statistics(_completed(weights, len(summary.factor()), summary), summary)


def _completed(weights: Floats, learned: int, summary: Summary) -> Floats:
    """Make the rows after the first `learned` orthonormal, and orthogonal to all the samples.

    They are left as they are if the samples vary in more than `learned` directions.
    """
    if learned >= len(weights):
        return weights
    factor = summary.factor()
    span = np.linalg.qr(factor @ weights[:learned].T).Q.T @ factor
    if np.vdot(factor, factor) - np.vdot(span, span) > _NEGLIGIBLE * summary.noise:
        return weights
    # Householder's method gives an orthonormal column even for one that is 0.
    axes, triangle = np.linalg.qr(np.vstack([span, weights[learned:]]).T)
    rows = (axes * np.where(triangle.diagonal() < 0, -1, 1)).T
    return np.vstack([weights[:learned], rows[learned:] + 0.0])


def _symmetric_modes(reduced: Floats, n_components: int, noise: float) -> Floats:
    """The rows F w_k for a symmetric T, for up to `n_components` components."""
    if len(reduced) > _FEW_OF_MANY * n_components:
        wanted = len(reduced) - n_components, len(reduced) - 1
        values, vectors = scipy.linalg.eigh(reduced, subset_by_index=wanted, check_finite=False)
    else:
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


def _with_statistics(weights: Floats, summary: Summary) -> Components:
    """Find what the weights explain by regressing the inputs on the scores, which may correlate."""
    factor = summary.factor(weights)
    scores = factor @ weights.T
    silent = np.vecdot(scores.T, scores.T) <= summary.noise * np.vecdot(weights, weights)
    scores[:, silent] = 0
    axes, triangle = np.linalg.qr(scores)
    # QR returns an arbitrary axis for a score that depends on the earlier ones, so drop that axis.
    loadings = (axes * (triangle.diagonal() != 0)).T @ factor
    explained = np.zeros(len(weights))
    explained[: len(loadings)] = np.vecdot(loadings, loadings)
    mixing = np.linalg.pinv(triangle) @ loadings
    if silent.any():  # such a score stands for its own axis, less what that adds to the others
        mixing[silent] = weights[silent] - weights[silent] @ weights[~silent].T @ mixing[~silent]
    freedom = summary.problem.degrees_of_freedom(summary.seen)
    return Components(
        weights,
        mixing,
        variance=np.vecdot(scores.T, scores.T) / freedom,
        ratio=explained / (summary.trace or 1),
        mean=summary.mean,
        total_variance=summary.trace / freedom,
    )
