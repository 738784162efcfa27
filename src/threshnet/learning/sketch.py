"""Oja's rule by blocks, with a matrix gain in place of a learning rate.

The state is a sketch F of a few rows, with F'F close to the scatter matrix along the directions
that matter. Each block Z takes the Oja step W += M^-1 (G T' - M W), where G and M are the sums of
y x' and y y' over the outputs y = W x. That comes to projecting the stacked rows [F; Z] onto the
span of their outputs, and taking the rows of F T' as the next weights.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from threshnet.learning.arrays import Floats, rounding
from threshnet.learning.crosstalk import Crosstalk
from threshnet.learning.samples import BLOCK_CELLS, Rows, dense, stacked, sum_of_squares

_SPARE_ROWS = 10  # beyond the components asked for; they hold those that may yet overtake
_SCOUTS = 2  # random weights, new each block, that notice directions which the others cannot see
_FEWEST_ROWS, _MOST_ROWS = 512, 4096  # in a block, once the stream is long
_SURPRISE = 0.2  # of the weakest wanted component
_TOLERATED_OFFSET = 30  # squared mean over variance, up to which no copy is made to subtract it


@dataclass(frozen=True, eq=False)
class Sketch:
    """What is known of a stream after a whole number of blocks. An update makes a new sketch."""

    wanted: int
    crosstalk: Crosstalk
    center: bool
    dtype: np.dtype[Any]
    seed: int
    mean: Floats
    factor: Floats  # F, strongest row first
    weights: Floats  # W, in unit rows
    lacking: int  # rows to add before W holds enough directions of positive eigenvalue
    seen: int = 0
    mass: float = 0.0  # `seen`, less what has been forgotten
    scatter: float = 0.0  # the trace of the scatter matrix

    @classmethod
    def empty(
        cls, wanted: int, crosstalk: Crosstalk, center: bool, dtype: np.dtype[Any], seed: int
    ) -> "Sketch":
        mean, no_rows = np.zeros(crosstalk.size), np.zeros((0, crosstalk.size))
        lacking = wanted + _SPARE_ROWS
        return cls(wanted, crosstalk, center, dtype, seed, mean, no_rows, no_rows, lacking)

    @property
    def block_rows(self) -> int:
        """The size of the next block. It does not depend on how the stream is cut."""
        full = min(max(BLOCK_CELLS // self.crosstalk.size, _FEWEST_ROWS), _MOST_ROWS)
        return max(4 * self._width, min(full, self.seen // 2))

    @property
    def noise(self) -> float:
        """The size below which an eigenvalue of F F' is rounding error."""
        relative = rounding(2) + (8 * float(np.finfo(self.dtype).eps)) ** 2
        return relative * self.scatter

    def after(self, rows: Rows) -> "Sketch":
        """The sketch after one more block."""
        sketch = self._stepped(rows, self._probes(_SCOUTS))
        if sketch._surprises(self):
            # The stream has changed, as sorted data do, and the old weights missed too much of it.
            for scouts in self._width, _SCOUTS:
                sketch = self._stepped(rows, sketch._probes(scouts))
        return sketch

    def blur(self, rows: Floats) -> Floats:
        """T applied to each row, with no copy where there is no crosstalk."""
        return rows if self.crosstalk.error == 0 else self.crosstalk.apply(rows)

    @property
    def _width(self) -> int:
        return min(len(self.weights) + self.lacking, self.crosstalk.size)

    @property
    def _strengths(self) -> Floats:
        return np.asarray(np.vecdot(self.factor, self.factor))

    @property
    def _missed(self) -> float:
        """The scatter that lies outside F."""
        return max(0.0, self.scatter - float(self._strengths.sum()))

    @property
    def _freedom(self) -> float:
        """How many samples' worth of scatter lies outside F."""
        return max(1, self.mass - len(self.factor))

    def _surprises(self, before: "Sketch") -> bool:
        """Whether the last block left out more than usual, by enough to move a component."""
        if not before.seen:
            return True
        excess = self._missed - before._missed * self._freedom / before._freedom
        return bool(excess > self.noise + _SURPRISE * self._strengths[: self.wanted][-1:].sum())

    def _stepped(self, rows: Rows, probes: Floats) -> "Sketch":
        count = rows.shape[0]
        mean = dense(rows[:1])[0].astype(float) if self.center and not self.seen else self.mean
        block, lag = self._near_origin(rows, mean)
        squares = sum_of_squares(block)
        share = count / (self.seen + count)
        memory = (1 - share) ** self._forgetting()
        factor, drift = self._project(block, lag, probes, np.sqrt(memory))
        squares -= count * (lag @ (lag + 2 * drift) + share * drift @ drift)
        return replace(
            self,
            mean=mean + share * drift,
            factor=factor,
            seen=self.seen + count,
            mass=memory * self.mass + count,
            scatter=memory * self.scatter + max(0.0, squares),
        )._trimmed()

    def _near_origin(self, rows: Rows, mean: Floats) -> tuple[Rows, Floats]:
        """The block in floating point, and the part of `mean` that is still in it."""
        if not isinstance(rows, np.ndarray):
            block: Rows = rows.astype(np.float64)
            tolerated = _TOLERATED_OFFSET**4  # subtracting would fill the block in
        else:
            block, tolerated = np.ascontiguousarray(rows, self.dtype), _TOLERATED_OFFSET
        if mean @ mean * max(1, self.mass) <= tolerated * self.scatter:
            return block, mean
        origin = mean.astype(block.dtype)
        return dense(block) - origin, mean - origin

    def _forgetting(self) -> float:
        """The power of time by which to weight samples.

        A sketch lacks the variance outside its rows, so it overrates how well the past fixes a
        weak component, and steps too little. This power restores the best gain. It is 0 when
        the sketch misses nothing.
        """
        missing = self.crosstalk.size - len(self.factor)
        if len(self.factor) < self.wanted or missing <= 0:
            return 0.0
        ratio = min(self._missed / missing / self._strengths[self.wanted - 1], 1 / 2)
        return float(ratio / (1 - ratio))

    def _project(
        self, block: Rows, lag: Floats, probes: Floats, fade: float
    ) -> tuple[Floats, Floats]:
        """The next F, and the block's mean less the running mean. The old F counts `fade` times.

        Taking `shrink` of that difference from each row makes their scatter the exact increment.
        By linearity it is taken from the few outputs, and never from the block itself.
        """
        old, count = len(self.factor), block.shape[0]
        shrink = 1 - np.sqrt(self.seen / (self.seen + count))
        averager = np.full(count, self.center / count)
        outputs = np.empty((old + count, len(probes)))
        outputs[:old] = fade * (self.factor @ probes.T)
        raw = block @ probes.astype(block.dtype, copy=False).T
        np.subtract(raw, shrink * (averager @ raw) + (1 - shrink) * (probes @ lag), outputs[old:])
        # One more row in the same product gives the mean.
        mixtures = np.zeros((len(probes) + 1, old + count))
        np.matmul(_whitener(outputs), outputs.T, out=mixtures[:-1])
        mixtures[:, old:] -= shrink * (mixtures[:, old:] @ averager)[:, None]
        mixtures[-1, old:] = averager
        new = mixtures[:, old:].astype(block.dtype, copy=False)
        carried = np.column_stack([fade * mixtures[:, :old], -new.sum(axis=1, dtype=float)])
        sums = np.vstack([self.factor, lag]).T @ carried.T
        sums += block.T @ new.T
        return sums.T[:-1], sums.T[-1].copy()

    def _probes(self, scouts: int) -> Floats:
        """W, topped up with random rows."""
        shape = max(0, self._width - len(self.weights)) + scouts, self.crosstalk.size
        random = np.random.default_rng([self.seed, self.seen]).random(shape) - 0.5
        return np.vstack([self.weights, random])

    def _trimmed(self) -> "Sketch":
        """Turn F to the modes of F T F', keep the strongest, and take W from them.

        The step favours eigenvalues of large magnitude, so the negative ones that are met on the
        way get rows of their own. Otherwise they would crowd out the positive ones.
        """
        factor, crosstalk = self.factor, self.crosstalk
        if not crosstalk.positive_definite:  # then a mode of value 0 may still hold variance
            strengths, turn = np.linalg.eigh(factor @ factor.T)
            factor = turn.T[strengths > self.noise] @ factor
        reduced = self.blur(factor) @ factor.T
        if crosstalk.symmetric:
            values, turn = np.linalg.eigh(reduced)
        else:
            turn, values, _ = np.linalg.svd(reduced)
            values = np.copysign(values, np.vecdot(turn.T, turn.T @ reduced))
        order, positive = np.argsort(-np.abs(values)), values > self.noise * crosstalk.norm
        if crosstalk.positive_definite:
            order = order[positive[order]]
        enough = self.wanted + _SPARE_ROWS
        kept = order[: np.searchsorted(np.cumsum(positive[order]), enough) + 1]
        factor = turn.T[kept] @ factor
        weights = self.blur(factor)
        sizes = np.sqrt(np.vecdot(weights, weights))
        weights = weights / np.where(sizes, sizes, 1)[:, None]
        lacking = enough - int(positive[kept].sum())
        return replace(self, factor=factor, weights=weights, lacking=lacking)


def _whitener(columns: Floats) -> Floats:
    """The matrix that makes columns orthonormal, and fades those that depend on the others."""
    gram = columns.T @ columns
    sizes = np.sqrt(np.diag(gram))
    sizes[sizes == 0] = 1
    ridged = gram / np.outer(sizes, sizes) + rounding(len(columns)) * np.eye(len(gram))
    return np.asarray(np.linalg.inv(np.linalg.cholesky(ridged)) / sizes)


@dataclass(frozen=True, eq=False)
class Stream:
    """A sketch, and the rows that wait for their block to fill."""

    sketch: Sketch
    waiting: tuple[Rows, ...] = ()
    waiting_rows: int = 0

    def after(self, rows: Rows) -> "Stream":
        """The stream after more rows."""
        sketch, waiting, held = self.sketch, self.waiting, self.waiting_rows
        start, count = 0, rows.shape[0]
        with np.errstate(over="ignore", invalid="ignore"):  # `sum_of_squares` reports these
            while (stop := start + sketch.block_rows - held) <= count:
                sketch = sketch.after(stacked([*waiting, rows[start:stop]]))
                start, waiting, held = stop, (), 0
            if start < count:
                rest = rows[start:].astype(sketch.dtype)  # a copy: the caller may reuse its array
                sum_of_squares(rest)
                waiting = (*waiting, rest)
        return Stream(sketch, waiting, held + count - start)

    def flushed(self) -> Sketch:
        """The sketch of every row so far."""
        return self.sketch.after(stacked(self.waiting)) if self.waiting else self.sketch
