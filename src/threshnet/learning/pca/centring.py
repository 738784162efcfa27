"""Products with a centred block, computed without forming it so that sparse rows stay sparse."""

import numpy as np

from threshnet.learning.pca.samples import Rows, cancels, dense, sum_of_squares
from threshnet.learning.pca.streams import Summary
from threshnet.runtime.arrays import Floats


class CentredBlock:
    """The rows Z for which Z'Z is exactly what a block adds to the scatter matrix.

    The drift is the block's mean minus the running mean. Z is the block minus the running mean and
    a part of the drift, with each row scaled by the root of its weight. Both are subtracted from
    the products, which are much smaller than Z.
    """

    def __init__(self, rows: Rows, before: Summary) -> None:
        self.count = rows.shape[0]
        self.fading = fading = before.fading(self.count)
        origin = before.origin(rows, fading)
        self._mean = before.mean if fading.past else origin
        self._weight = fading.total - fading.past
        self._share = self._weight / fading.total
        self._drift_part = 1 - np.sqrt(fading.past / fading.total)
        self._averager = fading.weights * (before.problem.center / self._weight)
        if isinstance(rows, np.ndarray):
            rows = np.ascontiguousarray(rows, before.problem.dtype)
        else:
            rows = rows.astype(np.float64)
        self._offset = self._mean  # the part of the mean that is still in the rows
        if origin is not before.mean or cancels(origin, before.trace / (before.weight or 1), rows):
            rounded = origin.astype(rows.dtype)
            rows, self._offset = dense(rows) - rounded, self._mean - rounded
        self._rows, self._squares = rows, sum_of_squares(rows, fading.roots)

    def times(self, weights: Floats) -> Floats:
        """Compute Z W'."""
        raw = self._rows @ weights.astype(self._rows.dtype, copy=False).T
        products: Floats = raw - self._centre(weights @ self._offset, self._averager @ raw)
        return products if self.fading.roots is None else products * self.fading.roots

    def combined(self, mixtures: Floats) -> tuple[Floats, Floats, float]:
        """Compute `mixtures @ Z`, the new running mean, and the trace of Z'Z.

        The last two need the block's mean, which costs one more row in the same product.
        """
        if self.fading.roots is not None:
            mixtures = mixtures * self.fading.roots.T
        left = np.vstack([mixtures, self._averager]).astype(self._rows.dtype, copy=False)
        sums, totals = (self._rows.T @ left.T).T, left.sum(axis=1, dtype=np.float64)
        own = sums[-1] / (totals[-1] or 1)
        centre = self._centre(self._offset, own)
        trace = self._squares + self._weight * float(centre @ (centre - 2 * own))
        mean = self._mean + self._share * (own - self._offset)
        return sums[:-1] - np.outer(totals[:-1], centre), mean, max(0.0, trace)

    def _centre(self, running: Floats, own: Floats) -> Floats:
        """What Z subtracts from the rows, given the running mean and the block's own."""
        return np.asarray(running * (1 - self._drift_part) + own * self._drift_part)
