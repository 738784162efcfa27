"""Products with a centred block that is never formed, so that sparse rows stay sparse."""

import numpy as np

from threshnet.learning.pca.samples import Rows, dense, sum_of_squares
from threshnet.learning.pca.streams import Summary
from threshnet.runtime.arrays import Floats

# The squared mean over the variance, up to which no copy is made to subtract the mean.
_DENSE_OFFSET, _SPARSE_OFFSET = 30.0, 1e6


class CentredBlock:
    """The rows Z for which Z'Z is just what a block adds to the scatter matrix.

    Call the block's mean less the running mean its drift. Z is the block less the running mean
    and a part of the drift. By linearity both are taken from the few products instead.
    """

    def __init__(self, rows: Rows, before: Summary) -> None:
        self.count, self.origin = rows.shape[0], before.origin(rows)
        self.share = self.count / (before.seen + self.count)
        self._drift_part = 1 - np.sqrt(1 - self.share)
        self._averager = np.full(self.count, before.task.center / self.count)
        if isinstance(rows, np.ndarray):
            rows, tolerated = np.ascontiguousarray(rows, before.task.dtype), _DENSE_OFFSET
        else:
            rows, tolerated = rows.astype(np.float64), _SPARSE_OFFSET
        self._lag = self.origin  # what has yet to be subtracted
        if self.origin @ self.origin * max(1, before.seen) > tolerated * before.trace:
            rounded = self.origin.astype(rows.dtype)
            rows, self._lag = dense(rows) - rounded, self.origin - rounded
        self._rows, self._squares = rows, sum_of_squares(rows)

    def times(self, weights: Floats) -> Floats:
        """Z W'."""
        raw = self._rows @ weights.astype(self._rows.dtype, copy=False).T
        lag = weights @ self._lag
        return np.asarray(raw - (lag + self._drift_part * (self._averager @ raw - lag)))

    def combined(self, mixtures: Floats) -> tuple[Floats, Floats]:
        """`mixtures @ Z`, and the drift, which costs one more row in the same product."""
        shifted = mixtures - self._drift_part * (mixtures @ self._averager)[:, None]
        left = np.vstack([shifted, self._averager]).astype(self._rows.dtype, copy=False)
        sums = (self._rows.T @ left.T).T - np.outer(left.sum(axis=1, dtype=float), self._lag)
        return sums[:-1], sums[-1]

    def scatter(self, drift: Floats) -> float:
        """The trace of Z'Z."""
        offset = self._lag @ (self._lag + 2 * drift) + self.share * drift @ drift
        return max(0.0, self._squares - self.count * float(offset))
