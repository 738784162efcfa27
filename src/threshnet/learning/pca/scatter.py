"""The whole scatter matrix: exact, and for few features cheaper than a sketch of it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg.lapack import dpstrf

from threshnet.learning.pca.samples import Rows, dense, sum_of_squares
from threshnet.learning.pca.streams import BLOCK_ROWS, Summary, Task
from threshnet.runtime.arrays import Floats

_FEW_FEATURES = 256
_FEATURES_PER_COMPONENT = 6  # with fewer, a sketch would save neither time nor memory


@dataclass(frozen=True, eq=False)
class Scatter(Summary):
    """The sum of x x' over the rows so far, about their mean if the task is to centre."""

    matrix: Floats

    @staticmethod
    def suits(task: Task) -> bool:
        return task.crosstalk.size <= max(_FEW_FEATURES, _FEATURES_PER_COMPONENT * task.wanted)

    @classmethod
    def empty(cls, task: Task) -> "Scatter":
        size = task.crosstalk.size
        return cls(task, 0, np.zeros(size), 0.0, np.zeros((size, size)))

    @property
    def block_rows(self) -> int:
        return BLOCK_ROWS

    def after(self, rows: Rows) -> "Scatter":
        values = np.ascontiguousarray(dense(rows), self.task.dtype)
        sum_of_squares(values)
        origin, count = self.origin(values), len(values)
        block, seen = values - origin, self.seen + count
        shift = np.full(count, self.task.center / seen) @ block
        matrix = self.matrix + block.T @ block - seen * np.outer(shift, shift)
        return Scatter(self.task, seen, origin + shift, float(matrix.trace()), matrix)

    def factor(self, weights: Floats | None = None) -> Floats:
        return self._cholesky

    @cached_property
    def _cholesky(self) -> Floats:
        """With pivoting, which stops at the matrix's rank."""
        triangle, order, rank, _ = dpstrf(self.matrix, tol=self.noise)
        return np.asarray(np.triu(triangle[:rank])[:, np.argsort(order)])
