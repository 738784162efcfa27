"""Products with a centred block, computed without forming it so that sparse rows stay sparse."""

import numpy as np

from threshnet.learning.pca.samples import Rows, dense, sum_of_squares
from threshnet.learning.pca.streams import Summary
from threshnet.runtime.arrays import Floats

# Above these ratios of squared mean to variance, cancellation would cost too many digits, so the
# mean is subtracted from a copy of the rows.
_DENSE_OFFSET, _SPARSE_OFFSET = 30.0, 1e6


class CentredBlock:
    """The rows Z for which Z'Z is exactly what a block adds to the scatter matrix.

    The drift is the block's mean minus the running mean. Z is the block minus the running mean and
    a part of the drift. Both are subtracted from the products, which are much smaller than Z.
    """

    def __init__(self, rows: Rows, before: Summary) -> None:
        self.count, self.origin = rows.shape[0], before.origin(rows)
        self.share = self.count / (before.seen + self.count)
        self._drift_part = 1 - np.sqrt(1 - self.share)
        self._averager = np.full(self.count, before.problem.center / self.count)
        if isinstance(rows, np.ndarray):
            rows, tolerated = np.ascontiguousarray(rows, before.problem.dtype), _DENSE_OFFSET
        else:
            rows, tolerated = rows.astype(np.float64), _SPARSE_OFFSET
        self._offset = self.origin  # the part of the mean that is still in the rows
        if self.origin @ self.origin * max(1, before.seen) > tolerated * before.trace:
            rounded = self.origin.astype(rows.dtype)
            rows, self._offset = dense(rows) - rounded, self.origin - rounded
        self._rows, self._squares = rows, sum_of_squares(rows)

    def times(self, weights: Floats) -> Floats:
        """Compute Z W'."""
        raw = self._rows @ weights.astype(self._rows.dtype, copy=False).T
        offset = weights @ self._offset
        return np.asarray(raw - (offset + self._drift_part * (self._averager @ raw - offset)))

    def combined(self, mixtures: Floats) -> tuple[Floats, Floats]:
        """Compute `mixtures @ Z` and the drift, which costs one more row in the same product."""
        shifted = mixtures - self._drift_part * (mixtures @ self._averager)[:, None]
        left = np.vstack([shifted, self._averager]).astype(self._rows.dtype, copy=False)
        sums = (self._rows.T @ left.T).T - np.outer(left.sum(axis=1, dtype=float), self._offset)
        return sums[:-1], sums[-1]

    def scatter(self, drift: Floats) -> float:
        """The trace of Z'Z."""
        excess = self._offset @ (self._offset + 2 * drift) + self.share * drift @ drift
        return max(0.0, self._squares - self.count * float(excess))
