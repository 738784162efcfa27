"""The equilibria of the mean field, and their stability."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from threshnet.learning.arrays import frozen, rounding
from threshnet.learning.crosstalk import Crosstalk
from threshnet.learning.oja.modes import Modes, Moment, merge_close
from threshnet.results import Evidence, Result
from threshnet.runtime.arrays import Floats
from threshnet.runtime.memory import require_memory
from threshnet.runtime.values import ByValue

if TYPE_CHECKING:
    import pandas as pd

# With an indefinite C, TC can be defective, and rounding splits a double eigenvalue by sqrt(eps).
_DEFECTIVE_NOISE = 1e-7
_LISTED = 10  # the most families in a summary


@dataclass(frozen=True, eq=False, repr=False)
class Family(ByValue):
    """The equilibria w outside ker C that belong to one eigenvalue mu of TC.

    They are the points `c @ basis` for which `sum(signs * c**2)` is 1, or is 0 if mu is 0.

    Attributes
    ----------
    mu : float
        The eigenvalue, which equals w.Cw at each of these equilibria.
    basis : (multiplicity, n) ndarray
        Eigenvectors of TC as rows, with u.Cv = 0 for any two. Each row's first non-zero entry is
        positive.
    signs : (multiplicity,) ndarray
        The signs in the formula above, in descending order. They are all 1 unless C is indefinite.
    """

    mu: float
    basis: Floats
    signs: Floats
    _spectrum: NDArray[Any]

    def __repr__(self) -> str:
        return f"mu = {self.mu:.6g}: {self.shape}, {self.stability}"

    @property
    def multiplicity(self) -> int:
        """The dimension of the eigenspace in which the family lies."""
        return len(self.basis)

    @property
    def weights(self) -> Floats:
        """One equilibrium of the family. Its negative is an equilibrium too."""
        if self.mu:
            return np.asarray(self.basis[0])
        null = self.basis[self.signs == 0]
        return np.asarray(null[0] if len(null) else self.basis[0] + self.basis[-1])

    @property
    def shape(self) -> str:
        """The family's shape: "points" or "ellipsoid".

        With an indefinite C it can also be "hyperboloid", "cylinder" or "cone".
        """
        if not self.mu:
            return "cone"
        if not self.signs.all():
            return "cylinder"
        if self.signs[-1] < 0:
            return "hyperboloid"
        return "points" if self.multiplicity == 1 else "ellipsoid"

    @property
    def jacobian_eigenvalues(self) -> NDArray[Any]:
        """The Jacobian's eigenvalues in descending order. The whole family shares them."""
        rates = self._spectrum - self.mu
        rates[np.abs(rates).argmin()] = -2 * self.mu
        return np.sort(rates)[::-1]

    @property
    def stability(self) -> str:
        """One of "attracting", "attracting_set", "saddle", "repelling" and "marginal"."""
        return _stability(self.jacobian_eigenvalues, self.multiplicity - 1)


@dataclass(frozen=True, eq=False, repr=False)
class Kernel(ByValue):
    """The kernel of C: the weights that give no output for any input. All are equilibria.

    It always contains w = 0.

    Attributes
    ----------
    jacobian_eigenvalues : ndarray
        The eigenvalues of the Jacobian on ker C, which are those of TC, in descending order.
    """

    jacobian_eigenvalues: NDArray[Any]
    _moment: Moment

    def __repr__(self) -> str:
        return f"ker C: dimension {self.dimension}, {self.stability}"

    @property
    def dimension(self) -> int:
        """The number of inputs minus the rank of C."""
        return self._moment.size - len(self._moment.values)

    @property
    def basis(self) -> Floats:
        """Orthonormal rows that span the kernel."""
        require_memory(16 * self._moment.size**2, "A basis of ker C")
        complete = np.linalg.qr(self._moment.factor.T, mode="complete").Q
        return np.asarray(complete.T[len(self._moment.values) :])

    @property
    def stability(self) -> str:
        """One of "attracting", "attracting_set", "saddle", "repelling" and "marginal"."""
        return _stability(self.jacobian_eigenvalues, self.dimension)


def _stability(rates: NDArray[Any], dimension: int) -> str:
    """Classify a set of equilibria by the Jacobian's eigenvalues. Along the set they are 0."""
    growing, decaying = np.sum(rates.real > 0), np.sum(rates.real < 0)
    if growing:
        return "saddle" if decaying else "repelling"
    if not decaying or decaying + dimension < len(rates):
        return "marginal"
    return "attracting_set" if dimension else "attracting"


@dataclass(frozen=True, eq=False, repr=False)
class Equilibria(Result, Sequence[Family]):
    """All equilibria of a mean field. It can be indexed like its tuple of `families`.

    Attributes
    ----------
    families : tuple of Family
        The equilibria outside ker C, in descending order of mu.
    kernel : Kernel
        The equilibria in ker C.
    """

    families: tuple[Family, ...]
    kernel: Kernel

    def __len__(self) -> int:
        return len(self.families)

    @overload
    def __getitem__(self, index: int) -> Family: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Family]: ...
    def __getitem__(self, index: int | slice) -> Family | Sequence[Family]:
        return self.families[index]

    @property
    def evidence(self) -> Evidence:
        return "exact"

    def summary(self) -> str:
        lines = [repr(family) for family in self[:_LISTED]]
        if len(self) > _LISTED:
            lines.append(f"and {len(self) - _LISTED} more families")
        lines = lines or ["Nothing is learned: every equilibrium lies in ker C."]
        return "\n".join([*lines, repr(self.kernel)])

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        rows = [(f.mu, f.shape, f.multiplicity, f.stability) for f in self]
        rows.append((0.0, "kernel", self.kernel.dimension, self.kernel.stability))
        return pd.DataFrame(rows, columns=["mu", "shape", "multiplicity", "stability"])

    def _data(self) -> dict[str, Any]:
        keys = "mu", "shape", "multiplicity", "stability", "weights", "basis", "signs"
        # JSON has no complex numbers, which an indefinite C can give.
        eigenvalues = self.kernel.jacobian_eigenvalues
        return {
            "families": [{key: getattr(family, key) for key in keys} for family in self],
            "kernel": {"dimension": self.kernel.dimension, "stability": self.kernel.stability},
            "eigenvalues": {"real": eigenvalues.real, "imaginary": eigenvalues.imag},
        }


def of_modes(moment: Moment, modes: Modes) -> Equilibria:
    """The equilibria for a positive semidefinite C."""
    spectrum = _with_kernel(modes.mu, moment)
    mu = modes.mu[modes.mu > 0]  # descending, so each family is a run of rows
    rows = _oriented(modes.right[: len(mu)] / np.sqrt(mu)[:, None])
    signs, starts = frozen(np.ones(len(mu))), np.flatnonzero(np.diff(mu, prepend=np.inf)).tolist()
    families = (
        Family(mu.item(first), rows[first:last], signs[first:last], spectrum)
        for first, last in itertools.pairwise([*starts, len(mu)])
    )
    return Equilibria(tuple(families), Kernel(spectrum, moment))


def of_indefinite(moment: Moment, crosstalk: Crosstalk) -> Equilibria:
    """The equilibria for a symmetric C with negative eigenvalues.

    With C = L J L' for a diagonal J of signs, z = L'w is an eigenvector of K J, and z.Jz = mu.
    """
    signs, mixed = np.sign(moment.values), crosstalk.apply(moment.factor)
    reduced = mixed @ moment.factor.T * signs
    tolerance = _DEFECTIVE_NOISE * np.linalg.norm(reduced, 2)
    tolerance += rounding(moment.size) * crosstalk.norm * moment.norm
    values, vectors = np.linalg.eig(reduced)
    order = np.argsort(-values.real)
    rates = merge_close(values.real[order], tolerance)
    imaginary = np.where(np.abs(values.imag) > tolerance, values.imag, 0)[order]
    spectrum = _with_kernel(rates + 1j * imaginary if imaginary.any() else rates, moment)
    families = []
    for mu in np.unique(rates[imaginary == 0])[::-1]:
        space = vectors.T[order[(rates == mu) & (imaginary == 0)]].real
        if not mu:  # z in ker KJ is not enough: w itself must lie in ker TC
            space = _null_rows(mixed.T * signs, tolerance / np.sqrt(moment.norm))
        elif len(space) > 1:
            space = _null_rows(reduced - mu * np.eye(len(reduced)), tolerance)
        z, quadric = _principal_form(space, signs * (np.sign(mu) or 1))
        if mu and (quadric > 0).any():
            basis = z * signs @ mixed / np.sqrt(abs(mu))
            families.append(_family(mu, basis, quadric, spectrum))
        elif not mu and abs(quadric.sum()) < len(quadric):  # the form is not definite
            basis = z / np.abs(moment.values) @ moment.factor
            families.append(_family(mu, basis, quadric, spectrum))
    return Equilibria(tuple(families), Kernel(spectrum, moment))


def _null_rows(matrix: Floats, tolerance: float) -> Floats:
    _, singular_values, rows = np.linalg.svd(matrix, full_matrices=False)
    return np.asarray(rows[singular_values <= tolerance])


def _principal_form(space: Floats, signs: Floats) -> tuple[Floats, Floats]:
    """A basis of `space` in which the form sum(signs z^2) is diagonal with entries 1, 0 and -1."""
    values, vectors = np.linalg.eigh(space * signs @ space.T)
    values = np.where(np.abs(values) > _DEFECTIVE_NOISE, values, 0)
    rows = vectors.T @ space / np.sqrt(np.where(values, np.abs(values), 1))[:, None]
    return rows[::-1], np.sign(values)[::-1]


def _with_kernel(values: NDArray[Any], moment: Moment) -> NDArray[Any]:
    return frozen(np.sort(np.append(values, np.zeros(moment.size - len(values))))[::-1])


def _family(mu: float, basis: Floats, signs: Floats, spectrum: NDArray[Any]) -> Family:
    return Family(float(mu), _oriented(basis), frozen(signs), spectrum)


def _oriented(rows: Floats) -> Floats:
    """The rows, read-only, with the first entry of each that is not 0 made positive."""
    sizes = np.abs(rows)
    firsts = np.argmax(sizes > 1e-9 * sizes.max(axis=1, keepdims=True), axis=1)
    signs: Floats = np.sign(rows[np.arange(len(rows)), firsts])
    return frozen(rows * signs[:, None])
