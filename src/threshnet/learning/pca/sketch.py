"""Oja's rule by blocks, with a matrix gain in place of a learning rate.

The state is a few rows F, with F'F close to the scatter matrix along the directions that matter.
Each block Z takes the Oja step W += M^-1 (G T' - M W), where G and M are the sums of y x' and y y'
over the outputs y = W x. That comes to projecting the stacked rows [F; Z] onto the span of their
outputs, and taking the rows of F T' as the next weights.

The scatter that F has missed is taken to be the same in every other direction. Were it taken to
be 0, the past would seem to fix a weak component better than it does, and the steps would be
too short.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from threshnet.learning.arrays import rounding
from threshnet.learning.pca.centring import CentredBlock
from threshnet.learning.pca.samples import Rows
from threshnet.learning.pca.streams import BLOCK_ROWS, Summary, Task
from threshnet.runtime.arrays import Floats

_SPARE_ROWS = 10  # beyond the components asked for; they hold those that may yet overtake
_SCOUTS = 2  # random weights, new each block, that notice directions which the others cannot see
# As shares of the weakest wanted component: how much more than usual a block may miss before it is
# read again, and the background that is too faint to change a step.
_SURPRISE, _FAINT = 0.5, 0.05


@dataclass(frozen=True, eq=False)
class Sketch(Summary):
    """The scatter matrix along a few directions, which move with each block."""

    rows: Floats  # F, strongest first
    probed: Floats  # the weights through which F was seen: nothing is missed along them
    lacking: int  # rows to add before F holds enough modes of positive eigenvalue
    floor: float = 0.0  # the sum over blocks of the least scatter along any probe

    @classmethod
    def empty(cls, task: Task) -> "Sketch":
        mean, no_rows = np.zeros(task.crosstalk.size), np.zeros((0, task.crosstalk.size))
        return cls(task, 0, mean, 0.0, no_rows, no_rows, task.wanted + _SPARE_ROWS)

    @property
    def block_rows(self) -> int:
        return max(4 * self._width, min(self.seen, BLOCK_ROWS))  # early weights soon go stale

    def after(self, rows: Rows) -> "Sketch":
        block = CentredBlock(rows, self)
        sketch = self._stepped(block, self._probes(_SCOUTS))
        if sketch._surprises(self):
            # The stream has changed, as sorted data do, and the old weights missed too much of it.
            for scouts in self._width, _SCOUTS:
                sketch = self._stepped(block, sketch._probes(scouts))
        return sketch

    def factor(self, weights: Floats | None = None) -> Floats:
        if weights is None or not self._background:
            return self.rows
        # Whitening in this order leaves, for `weights`, what is orthogonal to the probed ones.
        both = np.vstack([self.probed, weights])
        fresh = _whitener(both.T)[len(self.probed) :] * np.sqrt(self._background)
        return np.vstack([self.rows, fresh @ both])

    @property
    def _width(self) -> int:
        return min(len(self.rows) + self.lacking, len(self.mean))

    @cached_property
    def _strengths(self) -> Floats:
        return np.asarray(np.vecdot(self.rows, self.rows))

    @property
    def _weakest(self) -> float:
        """The scatter along the last of the wanted components."""
        return float(self._strengths[: self.task.wanted][-1:].sum())

    @property
    def _missed(self) -> float:
        """The scatter that lies outside F."""
        return max(0.0, self.trace - float(self._strengths.sum()))

    @property
    def _background(self) -> float:
        """The scatter to assume in each direction outside F.

        What is missed may all lie where T hides it. Spread evenly, it would then make up modes,
        so it is held to what the probes have met.
        """
        unseen = len(self.mean) - len(self.rows)
        return 0.0 if self.lacking or not unseen else min(self._missed / unseen, self.floor)

    @property
    def _freedom(self) -> int:
        """How many samples' worth of scatter lies outside F."""
        return max(1, self.seen - len(self.rows))

    def _surprises(self, before: "Sketch") -> bool:
        """Whether the last block left out more than usual, by enough to move a component."""
        if not before.seen:
            return True
        excess = self._missed - before._missed * self._freedom / before._freedom
        return excess > self.noise + _SURPRISE * self._weakest

    def _probes(self, scouts: int) -> Floats:
        """W, freed of the data's scale and topped up with random rows."""
        shape = self._width - len(self.rows) + scouts, len(self.mean)
        random = np.random.default_rng([self.task.seed, self.seen]).random(shape) - 0.5
        return np.vstack([self._blurred(self.rows) / np.sqrt(self.trace), random])

    def _blurred(self, rows: Floats) -> Floats:
        crosstalk = self.task.crosstalk
        return rows if crosstalk.error == 0 else crosstalk.apply(rows)

    def _stepped(self, block: CentredBlock, probes: Floats) -> "Sketch":
        past = self.factor(probes) if self._background > _FAINT * self._weakest else self.rows
        earlier, outputs = past @ probes.T, block.times(probes)
        whitener = _whitener(np.vstack([earlier, outputs]))
        sums, drift = block.combined(whitener @ outputs.T)
        factor = sums + whitener @ earlier.T @ past
        lengths = np.vecdot(probes, probes)
        spreads = np.vecdot(outputs.T, outputs.T)[lengths > 0] / lengths[lengths > 0]
        grown = replace(
            self,
            seen=self.seen + block.count,
            mean=block.origin + block.share * drift,
            trace=self.trace + block.scatter(drift),
            floor=self.floor + spreads.min(),
        )
        turn, lacking = grown._strongest_modes(factor)
        return replace(grown, rows=turn @ factor, probed=turn @ whitener @ probes, lacking=lacking)

    def _strongest_modes(self, factor: Floats) -> tuple[Floats, int]:
        """The matrix that turns F to its strongest modes under T, and how many are lacking.

        The step favours eigenvalues of large magnitude, so the negative ones that are met on the
        way get rows of their own. Otherwise they would crowd out the positive ones.
        """
        crosstalk, basis = self.task.crosstalk, np.eye(len(factor))
        if not crosstalk.positive_definite:  # then a mode of value 0 may still hold variance
            strengths, basis = np.linalg.eigh(factor @ factor.T)
            basis = basis[:, strengths > self.noise]
        reduced = basis.T @ (self._blurred(factor) @ factor.T) @ basis
        if crosstalk.symmetric:
            values, turn = np.linalg.eigh(reduced)
        else:
            turn, values, _ = np.linalg.svd(reduced)
            values = np.copysign(values, np.vecdot(turn.T, turn.T @ reduced))
        order, positive = np.argsort(-np.abs(values)), values > self.noise * crosstalk.norm
        if crosstalk.positive_definite:
            order = order[positive[order]]
        enough = self.task.wanted + _SPARE_ROWS
        kept = order[: np.searchsorted(np.cumsum(positive[order]), enough) + 1]
        return (basis @ turn).T[kept], enough - int(positive[kept].sum())


def _whitener(columns: Floats) -> Floats:
    """The matrix that makes columns orthonormal in turn, and fades those that depend on others."""
    gram = columns.T @ columns
    sizes = np.sqrt(np.diag(gram))
    sizes[sizes == 0] = 1
    ridged = gram / np.outer(sizes, sizes) + rounding(sum(columns.shape)) * np.eye(len(gram))
    return np.asarray(np.linalg.inv(np.linalg.cholesky(ridged)) / sizes)
