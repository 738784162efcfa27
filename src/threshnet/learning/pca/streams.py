"""Streams of samples, summarised in blocks whose boundaries do not depend on the calls."""

import abc
import math
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from threshnet.learning.arrays import EPSILON, rounding
from threshnet.learning.crosstalk import Crosstalk
from threshnet.learning.pca.samples import Rows, dense, stacked, sum_of_squares
from threshnet.runtime.arrays import Floats

BLOCK_ROWS = 1024
_LEAST_PAST = 0.25  # with a smaller share of the weight, the running mean may be far from a block
_LEAST_SCATTER = 1e-290  # below this, products of variances lose digits


@dataclass(frozen=True, eq=False)
class Problem:
    """The settings that stay fixed while a stream is read."""

    n_components: int
    crosstalk: Crosstalk
    center: bool
    dtype: np.dtype[Any]
    seed: int
    forgetting: float  # the factor by which each sample shrinks the weight of all earlier ones

    def weight(self, count: Any) -> Any:
        """The total weight of so many samples in a row, the last of which has weight 1."""
        if self.forgetting == 1:
            return count
        rate = math.log(self.forgetting)
        return np.expm1(rate * count) / np.expm1(rate)

    def degrees_of_freedom(self, count: int) -> float:
        """The divisor that makes a variance unbiased, as in `numpy.cov` with `aweights`."""
        if self.center and count > 1:
            return float(2 * self.forgetting / (1 + self.forgetting) * self.weight(count - 1))
        return float(self.weight(count))


class Fading(NamedTuple):
    """How the rows of one more block are weighted against the samples before them."""

    decay: float  # the factor by which the block shrinks the earlier weights
    past: float  # their total after that
    weights: Floats
    roots: Floats | None  # of the weights, as a column, or None if all are 1
    total: float


@dataclass(frozen=True, eq=False)
class Summary(abc.ABC):
    """What is known of the scatter matrix S, the weighted sum of x x'.

    An update makes a new summary.
    """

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
        sums = math.sqrt(self.weight / BLOCK_ROWS)  # the errors of successive blocks add up
        relative = rounding(2) + EPSILON * sums + (8 * float(np.finfo(self.problem.dtype).eps)) ** 2
        return relative * self.trace + _LEAST_SCATTER

    @property
    def weight(self) -> float:
        """The total weight of the samples."""
        return float(self.problem.weight(self.seen))

    def fading(self, count: int) -> Fading:
        """The weights after `count` more rows."""
        factor = self.problem.forgetting
        weights = np.ones(count) if factor == 1 else factor ** np.arange(count - 1.0, -1, -1)
        roots = None if factor == 1 else np.sqrt(weights)[:, None]
        past = factor**count * self.weight
        return Fading(factor**count, past, weights, roots, past + float(weights.sum()))

    def origin(self, rows: Rows, fading: Fading) -> Floats:
        """The point to subtract from a block: the running mean, unless the block outweighs it."""
        if fading.past >= _LEAST_PAST * fading.total or not self.problem.center:
            return self.mean
        block, shares = dense(rows).astype(np.float64), fading.weights / fading.weights.sum()
        last = block[-1].copy()
        return np.asarray(last + shares @ np.subtract(block, last, out=block))  # exact if constant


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
