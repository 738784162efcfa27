"""The eigenvectors of TC, in terms of which the mean field is solved.

Factor C = L L'. Then z = L'w obeys Oja's equation with the symmetric matrix K = L'TL in place of
C, whatever the signs of T's eigenvalues. The flow is therefore a sum over the eigenvectors of K,
which are called modes here.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from threshnet.learning.arrays import finite_array, is_symmetric, length, rounding, square_matrix
from threshnet.learning.crosstalk import Crosstalk
from threshnet.runtime.arrays import Floats
from threshnet.runtime.values import ByValue

_LARGEST = 1e300


@dataclass(frozen=True, eq=False)
class Moment(ByValue):
    """The second moment C, stored as the sum of sign(value) f f' over the rows f of `factor`."""

    values: Floats  # the non-zero eigenvalues, descending
    factor: Floats  # their eigenvectors, each of length sqrt|value|

    @classmethod
    def of_matrix(cls, C: ArrayLike) -> "Moment":
        matrix = square_matrix("C", C)
        single = getattr(C, "dtype", None) == np.float32
        noise = 8 * 2.0**-23 if single else rounding(len(matrix))
        if not is_symmetric(matrix, noise):
            i, j = divmod(int(np.abs(matrix - matrix.T).argmax()), len(matrix))
            raise ValueError(
                f"`C` must be symmetric, but C[{i}, {j}] = {matrix[i, j]} and C[{j}, {i}] = "
                f"{matrix[j, i]}. Pass (C + C.T) / 2, or for samples use MeanField.from_samples."
            )
        values, vectors = _significant(matrix, noise)
        return cls(values, np.sqrt(np.abs(values))[:, None] * vectors)

    @classmethod
    def of_samples(cls, X: ArrayLike, center: bool) -> "Moment":
        samples = finite_array("X", X)
        if samples.ndim != 2 or not samples.size:
            raise ValueError(f"`X` must have a row for each sample, got shape {samples.shape}.")
        count, size = samples.shape
        with np.errstate(over="ignore", invalid="ignore"):
            if center:
                samples = samples - samples[0]  # leaves a constant input at exactly 0
                samples -= samples.mean(axis=0)
            gram = (samples.T @ samples if count > size else samples @ samples.T) / count
        if count > size and np.isfinite(gram).all():
            return cls.of_matrix(gram)
        values, vectors = _significant(gram, rounding(max(count, size)))
        return cls(values, vectors / np.sqrt(count) @ samples)

    @property
    def size(self) -> int:
        return int(self.factor.shape[1])

    @property
    def norm(self) -> float:
        return float(np.abs(self.values).max(initial=0))

    @property
    def positive_semidefinite(self) -> bool:
        return bool((self.values > 0).all())

    def apply(self, w: Floats) -> Floats:
        """C w, for one vector or for each row."""
        return np.asarray((w @ self.factor.T * np.sign(self.values)) @ self.factor)

    def principal_axes(self) -> Floats:
        """Orthonormal rows that span the eigenspace of the largest eigenvalue."""
        top = self.values >= self.norm * (1 - rounding(self.size))
        return np.asarray(self.factor[top] / np.sqrt(self.values[top, None]))


def _significant(matrix: Floats, noise: float) -> tuple[Floats, Floats]:
    """The eigenvalues above rounding error in descending order, and their vectors as rows."""
    if not np.abs(matrix).max() < _LARGEST / len(matrix):
        raise ValueError("The second moment overflows a float. Scale the inputs down.")
    values, vectors = np.linalg.eigh(matrix)
    kept = np.flatnonzero(np.abs(values) > noise * np.abs(values).max())[::-1]
    return values[kept], vectors.T[kept]


def merge_close(values: Floats, tolerance: float) -> Floats:
    """Make descending values equal where they lie within `tolerance` of each other or of 0."""
    values = np.where(np.abs(values) <= tolerance, 0.0, values)
    group = np.cumsum(np.diff(values, prepend=values[:1]) < -tolerance)
    return np.asarray((np.bincount(group, values) / np.bincount(group))[group])


class ActiveModes(NamedTuple):
    """The modes in which initial weights have a component, one for each distinct eigenvalue."""

    mu: Floats  # descending
    amplitudes: Floats  # positive
    directions: Floats  # one in each row


class Modes:
    """The modes, and their eigenvalues `mu` in descending order, for a positive semidefinite C."""

    def __init__(self, moment: Moment, crosstalk: Crosstalk) -> None:
        self._moment, self._crosstalk = moment, crosstalk
        self._mixed_factor = crosstalk.apply(moment.factor)
        self._noise = rounding(moment.size)
        values, vectors = np.linalg.eigh(self._mixed_factor @ moment.factor.T)
        # If rounding split a repeated eigenvalue, the limit would be an arbitrary one of its modes.
        self.mu = merge_close(values[::-1], self._noise * crosstalk.norm * moment.norm)
        self._vectors = vectors.T[::-1].copy()

    @cached_property
    def right(self) -> Floats:
        """The right eigenvectors T L q of TC, as rows."""
        return np.asarray(self._vectors @ self._mixed_factor)

    def top(self) -> Floats:
        """The rows of `right` for the largest eigenvalue alone."""
        return np.asarray(self._vectors[self.mu == self.mu[0]] @ self._mixed_factor)

    def active_in(self, start: Floats) -> ActiveModes:
        shares = self._vectors @ (self._moment.factor @ start)
        floor = self._noise * np.sqrt(self._moment.norm)
        active = np.flatnonzero(np.abs(shares) > floor * length(start))
        _, firsts, group = np.unique(-self.mu[active], return_index=True, return_inverse=True)
        mu, shares = self.mu[active[firsts]], shares[active]
        amplitudes = np.hypot.reduceat(np.abs(shares), firsts)
        mixtures = np.add.reduceat(
            (shares / amplitudes[group])[:, None] * self._vectors[active], firsts
        )
        directions = mixtures @ self._mixed_factor
        for neutral in np.flatnonzero(mu == 0):
            # Any rounding error that remained in this direction would grow like sqrt(t).
            negligible = length(directions[neutral]) <= floor * self._crosstalk.norm
            if negligible or self._crosstalk.positive_semidefinite:
                directions[neutral] = 0
        return ActiveModes(mu, amplitudes, directions)
