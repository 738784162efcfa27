"""Keeping the whole scatter matrix, which is exact, and cheaper than a sketch for few features."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpstrf

from threshnet.learning.pca.samples import Rows, dense, sum_of_squares
from threshnet.learning.pca.streams import BLOCK_ROWS, Problem, Summary
from threshnet.runtime.arrays import Floats

_FEW_FEATURES = 256
_FEATURES_PER_COMPONENT = 6  # with fewer, a sketch would save neither time nor memory


@dataclass(frozen=True, eq=False)
class Scatter(Summary):
    """The weighted sum of x x' over the rows, taken about their mean if the data are centred."""

    matrix: Floats

    @staticmethod
    def suits(problem: Problem) -> bool:
        most = max(_FEW_FEATURES, _FEATURES_PER_COMPONENT * problem.n_components)
        return problem.crosstalk.size <= most

    @classmethod
    def empty(cls, problem: Problem) -> "Scatter":
        size = problem.crosstalk.size
        return cls(problem, 0, np.zeros(size), 0.0, np.zeros((size, size)))

    @property
    def block_rows(self) -> int:
        return BLOCK_ROWS

    def after(self, rows: Rows) -> "Scatter":
        values = np.ascontiguousarray(dense(rows), self.problem.dtype)
        sum_of_squares(values)
        fading = self.fading(len(values))
        origin = self.origin(values, fading)
        block, earlier = values - origin, self.mean - origin
        shift = (
            (fading.weights @ block + fading.past * earlier) * self.problem.center / fading.total
        )
        if fading.roots is not None:
            block *= fading.roots
        matrix = block.T @ block
        matrix -= np.outer(shift, fading.total * shift)
        matrix += self.matrix if fading.decay == 1 else fading.decay * self.matrix
        if fading.past and earlier.any():
            matrix += np.outer(earlier, fading.past * earlier)
        seen = self.seen + len(values)
        return Scatter(self.problem, seen, origin + shift, float(matrix.trace()), matrix)

    def factor(self, weights: Floats | None = None) -> Floats:
        return self._cholesky

    @cached_property
    def _cholesky(self) -> Floats:
        """The Cholesky factor with pivoting, which has as many rows as the matrix has rank."""
        triangle, order, rank, _ = dpstrf(self.matrix, tol=self.noise)
        return np.asarray(np.triu(triangle[:rank])[:, np.argsort(order)])
