"""Streams of samples, summarised in blocks whose boundaries do not depend on the calls."""

import abc
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from threshnet.learning.arrays import rounding
from threshnet.learning.crosstalk import Crosstalk
from threshnet.learning.pca.samples import Rows, dense, stacked, sum_of_squares
from threshnet.runtime.arrays import Floats

BLOCK_ROWS = 1024
_LEAST_SCATTER = 1e-290  # below this, products of variances lose digits


@dataclass(frozen=True, eq=False)
class Problem:
    """The settings that stay fixed while a stream is read."""

    n_components: int
    crosstalk: Crosstalk
    center: bool
    dtype: np.dtype[Any]
    seed: int


@dataclass(frozen=True, eq=False)
class Summary(abc.ABC):
    """What is known of the scatter matrix S, the sum of x x'. An update makes a new summary."""

    problem: Problem
    seen: int
    mean: Floats
    trace: float

    @property
    @abc.abstractmethod
    def block_rows(self) -> int:
        """The number of rows in the next block."""

    @abc.abstractmethod
    def after(self, rows: Rows) -> Self:
        """The summary after one more block."""

    @abc.abstractmethod
    def factor(self, weights: Floats | None = None) -> Floats:
        """Rows F with F'F w = S w, for the leading components or else for the given `weights`."""

    @property
    def noise(self) -> float:
        """The size below which an eigenvalue of S is rounding error."""
        relative = rounding(2) + (8 * float(np.finfo(self.problem.dtype).eps)) ** 2
        return relative * self.trace + _LEAST_SCATTER

    def origin(self, rows: Rows) -> Floats:
        """The point to subtract from a block: the running mean, or at first the block's mean."""
        if self.seen or not self.problem.center:
            return self.mean
        block = dense(rows).astype(np.float64)
        return np.asarray(block[0] + (block - block[0]).mean(axis=0))  # exact for a constant


@dataclass(frozen=True, eq=False)
class Stream:
    """A summary of the complete blocks, and the rows of the incomplete block that follows."""

    summary: Summary
    waiting: tuple[Rows, ...] = ()
    waiting_rows: int = 0

    def after(self, rows: Rows) -> "Stream":
        """The stream after more rows."""
        summary, waiting, held = self.summary, self.waiting, self.waiting_rows
        start, count = 0, rows.shape[0]
        with np.errstate(over="ignore", invalid="ignore"):  # `sum_of_squares` reports these
            while (stop := start + summary.block_rows - held) <= count:
                summary = summary.after(stacked([*waiting, rows[start:stop]]))
                start, waiting, held = stop, (), 0
            if start < count:
                rest = rows[start:].astype(summary.problem.dtype)  # the caller may reuse its array
                sum_of_squares(rest)
                waiting = (*waiting, rest)
        return Stream(summary, waiting, held + count - start)

    def flushed(self) -> Summary:
        """The summary of every row so far."""
        return self.summary.after(stacked(self.waiting)) if self.waiting else self.summary
