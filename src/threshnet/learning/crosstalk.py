"""The crosstalk matrix T, which says which synapses each Hebbian increment reaches."""

import numbers
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.learning.arrays import FEW_NEURONS, finite_array, frozen, rounding, square_matrix
from threshnet.learning.crosstalk_kinds import Chain, Matrix, OntoAll, Quotient, Ring, Structured
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import fraction
from threshnet.runtime.memory import require_memory
from threshnet.runtime.values import ByValue


class Crosstalk(ByValue):
    """Synaptic crosstalk: an increment meant for synapse j reaches synapse i with weight T[i, j].

    `chain`, `ring` and `onto_all` make the usual kinds from an error rate. They are applied in O(n)
    time, and form a matrix only when asked for one. Two objects are equal if they have the same
    kind, size and error rate, or were given equal matrices.

    Parameters
    ----------
    matrix : (n, n) array_like
        Any real matrix T.

    Attributes
    ----------
    size : int
        The number of synapses, n.
    symmetric : bool
        Whether T equals its transpose, to within rounding error.
    error : float or None
        The share E of each increment that misses its synapse, or None if T was given as a matrix.

    Examples
    --------
    >>> crosstalk = Crosstalk.chain(3, 0.25)
    >>> crosstalk.apply([0, 8, 0])
    array([1., 6., 1.])
    >>> round(crosstalk.critical_error, 4)
    0.5858
    """

    def __init__(self, matrix: ArrayLike) -> None:
        self._become(Matrix(frozen(square_matrix("crosstalk", matrix).copy())))

    def _become(self, kind: Matrix | Structured) -> "Crosstalk":
        self._kind, self.size, self.symmetric = kind, kind.size, kind.symmetric
        self.error: float | None = kind.error
        return self

    @staticmethod
    def chain(n: int, error: float) -> "Crosstalk":
        """Botelho and Jamison's model: E/2 goes to each neighbour, and is lost at the two ends.

        Parameters
        ----------
        n : int
            The number of synapses.
        error : float
            The error rate E, from 0 to 1: the share of each increment that misses its synapse.
        """
        return _of_kind(Chain(n, error))

    @staticmethod
    def ring(n: int, error: float) -> "Crosstalk":
        """A chain whose two ends are neighbours, so that nothing is lost.

        Parameters
        ----------
        n : int
            The number of synapses.
        error : float
            The error rate E, from 0 to 1: the share of each increment that misses its synapse.
        """
        return _of_kind(Ring(n, error))

    @staticmethod
    def onto_all(n: int, error: float) -> "Crosstalk":
        """Radulescu, Cox and Adams's model: all other synapses share E equally. Their Q is 1 - E.

        Parameters
        ----------
        n : int
            The number of synapses.
        error : float
            The error rate E, from 0 to 1: the share of each increment that misses its synapse.
        """
        return _of_kind(OntoAll(n, error))

    def __repr__(self) -> str:
        return repr(self._kind)

    def _compared(self) -> tuple[object, ...]:
        return (self.matrix,) if self.error is None else (type(self._kind), self.size, self.error)

    @property
    def matrix(self) -> Floats:
        """T as an (n, n) array."""
        return self._kind.entries if self.error is None else self._kind.apply(self._identity())

    @cached_property
    def eigenvalues(self) -> NDArray[Any]:
        """The eigenvalues of T in descending order. Complex ones are ordered by real part."""
        return frozen(np.sort(self._kind.spectrum())[::-1])

    @cached_property
    def norm(self) -> float:
        """The spectral norm: the largest factor by which T stretches a vector."""
        if self.symmetric:
            return float(np.abs(self.eigenvalues).max())
        return float(np.linalg.norm(self.matrix, 2))

    @property
    def inertia(self) -> tuple[int, int, int]:
        """How many eigenvalues have a positive, a zero and a negative real part."""
        signs = np.sign(self._denoised(self.eigenvalues.real))
        return int(np.sum(signs > 0)), int(np.sum(signs == 0)), int(np.sum(signs < 0))

    @property
    def positive_definite(self) -> bool:
        """Whether x.Tx > 0 for every x but 0."""
        return self._least_quadratic_form > 0

    @property
    def positive_semidefinite(self) -> bool:
        """Whether x.Tx >= 0 for every x."""
        return self._least_quadratic_form >= 0

    @property
    def critical_error(self) -> float:
        """The largest error rate at which a T of this kind and size is positive semidefinite."""
        # T = Id + E (T(1) - Id), so each eigenvalue is linear in E.
        return 1 / (1 - min(0.0, float(self.with_error(1).eigenvalues[-1])))

    @property
    def critical_size(self) -> float:
        """The size at which a T of this kind and error rate stops being positive semidefinite.

        For a chain or a ring it is the largest size that is positive semidefinite, or infinity if E
        <= 1/2. For E > 1/2, no ring of even size is. For `onto_all` it is the smallest size above 1
        that is positive semidefinite.
        """
        return self._structured().critical_size()

    def with_error(self, error: float) -> "Crosstalk":
        """Return the same kind of crosstalk at another error rate.

        Parameters
        ----------
        error : float
            The new error rate, from 0 to 1.
        """
        return _of_kind(type(self._structured())(self.size, error))

    def apply(self, x: ArrayLike) -> Floats:
        """Compute T x.

        Parameters
        ----------
        x : (..., n) array_like
            One vector, or a vector in each row.
        """
        return self._kind.apply(self._rows(x))

    def solve(self, x: ArrayLike) -> Floats:
        """Compute T^-1 x.

        Parameters
        ----------
        x : (..., n) array_like
            One vector, or a vector in each row.
        """
        self.require_invertible()
        rows = self._rows(x)
        return self._kind.solve(rows.reshape(-1, self.size)).reshape(rows.shape)

    def inverse(self) -> Floats:
        """Return T^-1 as a matrix. `solve` applies the inverse without forming it."""
        return self.solve(self._identity()).T

    def sqrt(self) -> NDArray[Any]:
        """Return the principal square root of T as a matrix."""
        return self.apply_sqrt(self._identity()).T

    def apply_sqrt(self, x: ArrayLike) -> NDArray[Any]:
        """Compute sqrt(T) x, which is complex if T has a negative eigenvalue.

        Parameters
        ----------
        x : (..., n) array_like
            One vector, or a vector in each row.
        """
        return self._kind.apply_sqrt(self._rows(x), self._roots)

    def compensated(self, estimate: "Compensation" = True) -> "Crosstalk":
        """Return the crosstalk T T1^-1 that remains when the Hebbian term is fed T1^-1 x.

        Parameters
        ----------
        estimate : bool, Crosstalk, matrix or float
            The estimate T1. True means T itself, and False means no compensation. A number is an
            error rate for this kind of crosstalk, or for a chain if T was given as a matrix.
        """
        if isinstance(estimate, int | np.bool_) and estimate in (False, True):
            if not estimate:
                return self
            self.require_invertible()
            return Crosstalk.chain(self.size, 0)
        if self.error is not None and isinstance(estimate, numbers.Real):
            estimate = self.with_error(fraction("compensate", estimate))
        other = as_crosstalk(estimate, self.size, name="compensate")
        alike = self.error is not None and type(other._kind) is type(self._kind)
        if alike and self.size > FEW_NEURONS:
            other.require_invertible()
            return _of_kind(Quotient(self._structured(), other._structured()))
        return Crosstalk(self.apply(other.inverse().T).T)

    def require_invertible(self) -> None:
        """Raise a `ValueError` if T is singular."""
        if not self._invertible:
            raise ValueError(
                f"{self!r} is singular, so it has no inverse and cannot be compensated. Change "
                "the error rate, or go without `compensate`."
            )

    @cached_property
    def _least_quadratic_form(self) -> float:
        symmetric_part = self if self.symmetric else Crosstalk((self.matrix + self.matrix.T) / 2)
        return float(self._denoised(symmetric_part.eigenvalues[-1:])[0])

    @cached_property
    def _invertible(self) -> bool:
        values = self.eigenvalues if self.symmetric else np.linalg.svdvals(self.matrix)
        return bool(self._denoised(values).all())

    def _roots(self, eigenvalues: Floats) -> NDArray[Any]:
        return np.asarray(np.emath.sqrt(self._denoised(eigenvalues)))

    def _denoised(self, eigenvalues: Floats) -> Floats:
        # Unlike an eigensolver's, the error of a closed form does not grow with the size.
        noise = rounding(self.size if self.error is None else 1) * self.norm
        return np.where(np.abs(eigenvalues) <= noise, 0.0, eigenvalues)

    def _rows(self, x: ArrayLike) -> Floats:
        rows = finite_array("x", x)
        if rows.shape[-1:] != (self.size,):
            raise ValueError(
                f"{self!r} acts on rows of {self.size} numbers, got shape {rows.shape}."
            )
        return rows

    def _identity(self) -> Floats:
        require_memory(32 * self.size**2, f"A matrix for {self!r}")
        return np.eye(self.size)

    def _structured(self) -> Structured:
        if isinstance(self._kind, Matrix):
            raise ValueError(
                "A matrix has no error rate to vary. Use Crosstalk.chain, .ring or .onto_all."
            )
        return self._kind


def _of_kind(kind: Matrix | Structured) -> Crosstalk:
    return object.__new__(Crosstalk)._become(kind)


CrosstalkLike: TypeAlias = Crosstalk | ArrayLike
"""A `Crosstalk`, a matrix, or a number E for the chain."""
Compensation: TypeAlias = bool | CrosstalkLike
"""True to undo the crosstalk exactly, or an estimate of the crosstalk to undo instead."""


def as_crosstalk(value: CrosstalkLike, size: int, *, name: str = "crosstalk") -> Crosstalk:
    """Check an argument, and return it as a `Crosstalk` for `size` inputs."""
    if not isinstance(value, Crosstalk):
        array = np.asarray(value) if np.isscalar(value) else finite_array(name, value)
        if not array.ndim:
            return Crosstalk.chain(size, fraction(name, array.item()))
        value = Crosstalk(array)
    if value.size != size:
        raise ValueError(f"`{name}` is for {value.size} inputs, but there are {size}.")
    return value
