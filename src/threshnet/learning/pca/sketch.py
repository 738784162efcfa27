"""Oja's rule by blocks, with a matrix gain in place of a learning rate.

The sketch is a few rows F, for which F'F is close to the scatter matrix along the leading
directions. Each block Z takes the Oja step W += M^-1 (G T' - M W), where G and M are the sums of
y x' and y y' over the outputs y = W x. This is the same as projecting the stacked rows [F; Z] onto
the span of their outputs, and taking the rows of F T' as the next weights. The rows of W are called
probes, because the data are seen only through them.

The scatter that F has missed is assumed to be equal in every other direction. If it were assumed
to be 0, the earlier data would seem to determine a weak component better than they do, and the
steps would be too short.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from threshnet.learning.arrays import rounding
from threshnet.learning.pca.centring import CentredBlock
from threshnet.learning.pca.samples import Rows
from threshnet.learning.pca.streams import BLOCK_ROWS, Problem, Summary
from threshnet.runtime.arrays import Floats

_SPARE_ROWS = 10  # for components that may yet overtake those that were asked for
_RANDOM_PROBES = 2  # drawn anew for each block, to detect directions that the other probes miss
# Both of these are shares of the scatter along the weakest component that was asked for.
_EXCESS_MISSED = 0.5  # a block that misses this much more than usual is read again
_NEGLIGIBLE = 0.05  # a smaller background does not change a step


@dataclass(frozen=True, eq=False)
class Sketch(Summary):
    """The scatter matrix along a few directions, which each block updates."""

    rows: Floats  # F, in descending order of scatter
    probed: Floats  # the probes that gave F, along which no scatter is missed
    missing_rows: int  # how many more modes of positive eigenvalue F needs
    least_scatter: float = 0.0  # the sum over blocks of the least scatter along any probe

    @classmethod
    def empty(cls, problem: Problem) -> "Sketch":
        mean, no_rows = np.zeros(problem.crosstalk.size), np.zeros((0, problem.crosstalk.size))
        return cls(problem, 0, mean, 0.0, no_rows, no_rows, problem.n_components + _SPARE_ROWS)

    @property
    def block_rows(self) -> int:
        # The probes change fast while the past has little weight.
        past = self.weight if self.problem.forgetting == 1 else self.weight / 2
        return max(4 * self._width, min(int(past), BLOCK_ROWS))

    def after(self, rows: Rows) -> "Sketch":
        block = CentredBlock(rows, self)
        sketch = self._stepped(block, self._probes(_RANDOM_PROBES))
        if sketch._missed_too_much(self):
            # The distribution has changed, as it does in sorted data, so the probes must catch up.
            for extra in self._width, _RANDOM_PROBES:
                sketch = self._stepped(block, sketch._probes(extra))
        return sketch

    def factor(self, weights: Floats | None = None) -> Floats:
        if weights is None or not self._background:
            return self.rows
        # Whitening in this order leaves the part of `weights` that is orthogonal to the probes.
        both = np.vstack([self.probed, weights])
        fresh = _whitener(both.T)[len(self.probed) :] * np.sqrt(self._background)
        return np.vstack([self.rows, fresh @ both])

    @property
    def _width(self) -> int:
        return min(len(self.rows) + self.missing_rows, len(self.mean))

    @cached_property
    def _row_scatter(self) -> Floats:
        return np.asarray(np.vecdot(self.rows, self.rows))

    @property
    def _weakest(self) -> float:
        """The scatter along the weakest component that was asked for."""
        return float(self._row_scatter[: self.problem.n_components][-1:].sum())

    @property
    def _missed(self) -> float:
        """The scatter that lies outside F."""
        return max(0.0, self.trace - float(self._row_scatter.sum()))

    @property
    def _background(self) -> float:
        """The scatter to assume in each direction outside F.

        All the missed scatter may lie in directions that T suppresses. Spreading it evenly would
        then create false modes, so it is limited to the least scatter that the probes have found.
        """
        unseen = len(self.mean) - len(self.rows)
        if self.missing_rows or not unseen:
            return 0.0
        return min(self._missed / unseen, self.least_scatter)

    @property
    def _degrees_of_freedom(self) -> float:
        """The effective number of samples in the scatter outside F."""
        return max(1, self.weight - len(self.rows))

    def _missed_too_much(self, before: "Sketch") -> bool:
        """Whether the last block left out more than usual, by enough to move a component."""
        if not before.seen:
            return True
        usual = before._missed * self._degrees_of_freedom / before._degrees_of_freedom
        return self._missed - usual > self.noise + _EXCESS_MISSED * self._weakest

    def _probes(self, extra: int) -> Floats:
        """The probes W, divided by the data's scale and followed by random rows."""
        shape = self._width - len(self.rows) + extra, len(self.mean)
        random = np.random.default_rng([self.problem.seed, self.seen]).random(shape) - 0.5
        return np.vstack([self._mixed(self.rows) / np.sqrt(self.trace), random])

    def _mixed(self, rows: Floats) -> Floats:
        crosstalk = self.problem.crosstalk
        return rows if crosstalk.error == 0 else crosstalk.apply(rows)

    def _stepped(self, block: CentredBlock, probes: Floats) -> "Sketch":
        past = self.factor(probes) if self._background > _NEGLIGIBLE * self._weakest else self.rows
        past, decay = past * np.sqrt(block.fading.decay), block.fading.decay
        earlier, outputs = past @ probes.T, block.times(probes)
        whitener = _whitener(np.vstack([earlier, outputs]))
        sums, mean, trace = block.combined(whitener @ outputs.T)
        factor = sums + whitener @ earlier.T @ past
        lengths = np.vecdot(probes, probes)
        spreads = np.vecdot(outputs.T, outputs.T)[lengths > 0] / lengths[lengths > 0]
        grown = replace(
            self,
            seen=self.seen + block.count,
            mean=mean,
            trace=decay * self.trace + trace,
            least_scatter=decay * self.least_scatter + spreads.min(),
        )
        rotation, missing_rows = grown._strongest_modes(factor)
        return replace(
            grown,
            rows=rotation @ factor,
            probed=rotation @ whitener @ probes,
            missing_rows=missing_rows,
        )

    def _strongest_modes(self, factor: Floats) -> tuple[Floats, int]:
        """The matrix that rotates F to its strongest modes under T, and how many rows are missing.

        The step favours eigenvalues of large magnitude, so large negative eigenvalues get rows of
        their own. Otherwise they would displace the positive ones.
        """
        crosstalk, basis = self.problem.crosstalk, np.eye(len(factor))
        if not crosstalk.positive_definite:  # then a mode of value 0 may still hold variance
            scatter, basis = np.linalg.eigh(factor @ factor.T)
            basis = basis[:, scatter > self.noise]
        reduced = basis.T @ (self._mixed(factor) @ factor.T) @ basis
        if crosstalk.symmetric:
            values, rotation = np.linalg.eigh(reduced)
        else:
            rotation, values, _ = np.linalg.svd(reduced)
            values = np.copysign(values, np.vecdot(rotation.T, rotation.T @ reduced))
        order, positive = np.argsort(-np.abs(values)), values > self.noise * crosstalk.norm
        if crosstalk.positive_definite:
            order = order[positive[order]]
        enough = self.problem.n_components + _SPARE_ROWS
        kept = order[: np.searchsorted(np.cumsum(positive[order]), enough) + 1]
        return (basis @ rotation).T[kept], enough - int(positive[kept].sum())


def _whitener(columns: Floats) -> Floats:
    """The matrix that makes columns orthonormal in turn, and shrinks dependent ones towards 0."""
    gram = columns.T @ columns
    sizes = np.sqrt(np.diag(gram))
    sizes[sizes == 0] = 1
    ridged = gram / np.outer(sizes, sizes) + rounding(sum(columns.shape)) * np.eye(len(gram))
    return np.asarray(np.linalg.inv(np.linalg.cholesky(ridged)) / sizes)
