"""The linear algebra of each kind of crosstalk. `Crosstalk` checks the arguments, and calls this.

Every method that takes `x` acts on its last axis.
"""

import abc
import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from threshnet.learning.arrays import frozen, is_symmetric, rounding
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import fraction, whole_number
from threshnet.runtime.memory import require_memory

Elementwise: TypeAlias = Callable[[Floats], NDArray[Any]]

_CACHED = 1 << 15  # numbers that stay in the processor's cache


class Matrix:
    """Crosstalk that was given as a matrix."""

    error = None

    def __init__(self, entries: Floats) -> None:
        self.entries, self.size = entries, len(entries)
        self.symmetric = is_symmetric(entries, rounding(self.size))

    def __repr__(self) -> str:
        return f"Crosstalk(<{self.size} x {self.size} matrix>)"

    def spectrum(self) -> NDArray[Any]:
        return (np.linalg.eigvalsh if self.symmetric else np.linalg.eigvals)(self.entries)

    def apply(self, x: Floats, entries: Floats | None = None) -> Floats:
        """T x, or the same with other numbers in place of `self.entries`."""
        return x @ (self.entries if entries is None else entries).T

    def solve(self, rows: Floats) -> Floats:
        return np.asarray(np.linalg.solve(self.entries, rows.T)).T

    def apply_sqrt(self, x: Floats, roots: Elementwise) -> NDArray[Any]:
        if self.symmetric:
            values, vectors = np.linalg.eigh(self.entries)
            return np.asarray((x @ vectors * roots(values)) @ vectors.T)
        from scipy.linalg import sqrtm

        root = sqrtm(self.entries)
        if not np.allclose(root @ root, self.entries, atol=1e-8 * np.linalg.norm(self.entries, 2)):
            raise ValueError(f"{self!r} is singular and defective, and has no principal root.")
        return np.asarray(x @ root.T)


class Structured(abc.ABC):
    """Crosstalk that keeps 1 - E and shares E among neighbours. Its spectrum has a closed form."""

    name: ClassVar[str]
    symmetric, neighbours = True, 2

    def __init__(self, n: int, error: float) -> None:
        self.size, self.error = whole_number("n", n, least=1), fraction("error", error)

    def __repr__(self) -> str:
        return f"Crosstalk.{self.name}({self.size}, {self.error!r})"

    @property
    def entries(self) -> Floats:
        """What a synapse keeps, and what it passes to each neighbour."""
        return np.array([1 - self.error, self.error / self.neighbours])

    def apply(self, x: Floats, entries: Floats | None = None) -> Floats:
        """T x, or the same with other numbers in place of `self.entries`."""
        given = 1 - self.error, self.error, self.neighbours
        kept, passed, parts = given if entries is None else (*entries.tolist(), 1)
        if not passed:
            return np.asarray(kept * x)
        mixed = self._sum_of_neighbours(x).ravel()
        own = x.ravel()
        for first in range(0, len(own), _CACHED):
            part = mixed[first : first + _CACHED]
            part /= parts
            part *= passed
            part += kept * own[first : first + _CACHED]
        return mixed.reshape(x.shape)

    def solve(self, rows: Floats) -> Floats:
        return self._filter(rows, 1 / self.spectrum())

    def apply_sqrt(self, x: Floats, roots: Elementwise) -> NDArray[Any]:
        return self._filter(x, roots(self.spectrum()))

    @abc.abstractmethod
    def spectrum(self) -> Floats:
        """The eigenvalues, in the order that `_filter` takes."""

    @abc.abstractmethod
    def critical_size(self) -> float:
        """See `Crosstalk.critical_size`."""

    @abc.abstractmethod
    def _sum_of_neighbours(self, x: Floats) -> Floats:
        """A new array."""

    def _filter(self, x: Floats, gains: NDArray[Any]) -> NDArray[Any]:
        """Scale each eigenvector's part. If all synapses are alike, these are the Fourier modes."""
        filtered = np.fft.ifft(np.fft.fft(x) * gains)
        return filtered if np.iscomplexobj(gains) else filtered.real.copy()

    def _cosine_spectrum(self, angles: Floats) -> Floats:
        return 1 - self.error + self.error * np.cos(angles)

    def _critical_period(self) -> float:
        """The largest whole p with 1 - E - E cos(pi / p) >= 0."""
        if self.error <= 0.5:
            return math.inf
        # Despite rounding, a singular T (as for E = 2/3 and n = 2) must count as semidefinite.
        return math.floor(math.pi / math.acos(1 / self.error - 1) * (1 + 1e-12))


class Chain(Structured):
    name = "chain"

    def spectrum(self) -> Floats:
        angles = np.arange(1, self.size + 1) * np.pi / (self.size + 1)
        return self._cosine_spectrum(angles) if self.size > 1 else np.array([1 - self.error])

    def critical_size(self) -> float:
        return self._critical_period() - 1

    def solve(self, rows: Floats) -> Floats:
        from scipy.linalg import solve_banded

        bands = np.outer([self.error / 2, 1 - self.error, self.error / 2], np.ones(self.size))
        return np.asarray(solve_banded((1, 1), bands, rows.T, check_finite=False)).T

    def _sum_of_neighbours(self, x: Floats) -> Floats:
        if self.size == 1:
            return np.zeros_like(x)
        sums = np.empty_like(x)
        np.add(x[..., 2:], x[..., :-2], out=sums[..., 1:-1])
        sums[..., 0], sums[..., -1] = x[..., 1], x[..., -2]
        return sums

    def _filter(self, x: Floats, gains: NDArray[Any]) -> NDArray[Any]:
        from scipy.fft import dst

        return np.asarray(dst(dst(x, type=1, norm="ortho") * gains, type=1, norm="ortho"))


class Ring(Structured):
    name = "ring"

    def spectrum(self) -> Floats:
        return self._cosine_spectrum(2 * np.pi * np.fft.fftfreq(self.size))

    def critical_size(self) -> float:
        period = self._critical_period()
        return period - 1 if period % 2 == 0 else period

    def _sum_of_neighbours(self, x: Floats) -> Floats:
        return np.roll(x, 1, axis=-1) + np.roll(x, -1, axis=-1)


class OntoAll(Structured):
    name = "onto_all"

    def __init__(self, n: int, error: float) -> None:
        super().__init__(whole_number("n", n, least=2), error)
        self.neighbours = self.size - 1

    def spectrum(self) -> Floats:
        return np.append(1.0, np.full(self.size - 1, 1 - self.error * self.size / (self.size - 1)))

    def critical_size(self) -> float:
        return max(2, math.ceil((1 - 1e-12) / (1 - self.error))) if self.error < 1 else math.inf

    def _sum_of_neighbours(self, x: Floats) -> Floats:
        return np.asarray(x.sum(axis=-1, keepdims=True) - x)


class Quotient(Matrix):
    """T T1^-1 for two of one kind. They share their eigenvectors, so no matrix is needed."""

    def __init__(self, actual: Structured, estimate: Structured) -> None:
        self._actual, self._estimate = actual, estimate
        self.size, self.symmetric = actual.size, True

    @cached_property
    def entries(self) -> Floats:  # type: ignore[override]
        require_memory(32 * self.size**2, f"A matrix for {self!r}")
        return frozen(self.apply(np.eye(self.size)))

    def spectrum(self) -> Floats:
        return self._actual.spectrum() / self._estimate.spectrum()

    def apply(self, x: Floats, entries: Floats | None = None) -> Floats:
        if entries is not None:
            return super().apply(x, entries)
        return self._actual.apply(self._estimate.solve(x.reshape(-1, self.size))).reshape(x.shape)

    def solve(self, rows: Floats) -> Floats:
        return self._estimate.apply(self._actual.solve(rows))

    def apply_sqrt(self, x: Floats, roots: Elementwise) -> NDArray[Any]:
        return self._actual._filter(x, roots(self.spectrum()))
