"""Oja's rule with crosstalk, one sample at a time, with Sanger's term for further components."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from threshnet.learning.pca.samples import BLOCK_CELLS, Rows, dense
from threshnet.learning.pca.streams import Problem
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import positive_number
from threshnet.runtime.jit import kernel
from threshnet.runtime.memory import require_memory

Rate: TypeAlias = float | Callable[[int], float]

_DIVERGED = 1e30  # far beyond any equilibrium, but within the range of float32


@dataclass(frozen=True, eq=False)
class OnlineWeights:
    """Weights that learn sample by sample. An update returns a new object."""

    weights: Floats
    means: Floats  # the running means of x and of T x
    every: int  # the interval between records, or 0 for none
    records: tuple[Floats, ...]
    seen: int = 0

    @classmethod
    def starting_at(cls, weights: Floats, every: int) -> "OnlineWeights":
        return cls(weights, np.zeros((2, weights.shape[1])), every, (weights[None],))

    def after(self, rows: Rows, rate: Rate, problem: Problem) -> "OnlineWeights":
        """The weights after more rows, under the crosstalk and centring of `problem`."""
        weights, means, seen = self.weights.copy(), self.means.copy(), self.seen
        count, size = rows.shape
        due = (seen + count) // self.every - seen // self.every if self.every else 0
        require_memory(2 * due * weights.nbytes, f"A trajectory with record_every={self.every}")
        records, written = np.empty((due, *weights.shape)), 0
        step = max(1, BLOCK_CELLS // size)
        for start in range(0, count, step):
            inputs = np.array(dense(rows[start : start + step]), np.float64, order="C")
            mixed = problem.crosstalk.apply(inputs)
            rates = _rates(rate, seen, len(inputs))
            shares = problem.center / problem.weight(seen + 1.0 + np.arange(len(inputs)))
            written += _learn(
                weights, means, inputs, mixed, rates, shares, seen, self.every, records[written:]
            )
            seen += len(inputs)
            if not np.abs(weights).max() < _DIVERGED:
                safe = 1 / np.vecdot(inputs, inputs).max()
                raise ValueError(
                    f"The weights diverged within {seen} samples. Use a smaller `learning_rate` "
                    f"(try 1 / max |x|^2 = {safe:.2g}), or None, which needs no rate."
                )
        kept = (*self.records, records) if due else self.records
        return replace(self, weights=weights, means=means, records=kept, seen=seen)


def _rates(rate: Rate, seen: int, count: int) -> Floats:
    if not callable(rate):
        return np.full(count, positive_number("learning_rate", rate))
    rates = np.fromiter(map(rate, range(seen + 1, seen + count + 1)), np.float64, count)
    if (bad := np.flatnonzero(~np.isfinite(rates) | (rates < 0))).size:
        raise ValueError(
            f"`learning_rate` must be finite and not negative, got {rates[bad[0]]} for sample "
            f"{seen + 1 + bad[0]}."
        )
    return rates


@kernel(fastmath={"reassoc", "contract"})  # vectorised sums, without assuming finite values
def _learn(
    weights: Floats,
    means: Floats,
    inputs: Floats,
    mixed: Floats,
    rates: Floats,
    shares: Floats,
    seen: int,
    every: int,
    records: Floats,
) -> int:
    """Update in place, overwriting `inputs` and `mixed`. Return the number of records written.

    `shares` has each sample's share in the running mean, or 0 if the samples are not centred.
    """
    components, size = weights.shape
    written = 0
    for row in range(len(inputs)):
        x, residual, time = inputs[row], mixed[row], seen + row + 1
        share = shares[row]
        if share:
            unbiased = np.sqrt(1 - share)
            for i in range(size):
                plain, with_crosstalk = x[i] - means[0, i], residual[i] - means[1, i]
                means[0, i] += share * plain
                means[1, i] += share * with_crosstalk
                x[i], residual[i] = unbiased * plain, unbiased * with_crosstalk
        for k in range(components):
            w, output = weights[k], 0.0
            for i in range(size):
                output += w[i] * x[i]
            gain = rates[row] * output
            for i in range(size):
                residual[i] -= output * w[i]
                w[i] += gain * residual[i]
        if every and time % every == 0:
            for k in range(components):
                for i in range(size):
                    records[written, k, i] = weights[k, i]
            written += 1
    return written
