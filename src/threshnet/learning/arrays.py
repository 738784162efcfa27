"""Checks and conventions for the real arrays that learning reads and returns."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.runtime.arrays import Floats

Array = TypeVar("Array", bound=NDArray[Any])

EPSILON = 2.0**-52
FEW_NEURONS = 128
"""Up to this size the arithmetic must not change, not even in its order, because the checkpoint of
a sweep is tied to the last bit of each learned weight."""

_STRIP = 256  # rows


def finite_array(name: str, values: object) -> Floats:
    """Return `values` as dense float64, refusing anything that is not a finite real number."""
    toarray = getattr(values, "toarray", None)
    try:
        given = np.asarray(toarray() if toarray else values)
        if values is None or given.dtype.kind == "c":
            raise TypeError("it is None" if values is None else "it is complex")
        array = given.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"`{name}` must be an array of real numbers: {error}.") from None
    if not (finite := np.isfinite(array)).all():
        where = np.argwhere(~finite)[0].tolist()
        raise ValueError(
            f"`{name}` must be finite, got {array[tuple(where)]} at {where}. "
            "Drop or fill in such values."
        )
    return array


def square_matrix(name: str, values: ArrayLike) -> Floats:
    """Return `values` as a finite square matrix."""
    matrix = finite_array(name, values)
    if matrix.ndim != 2 or not 0 < len(matrix) == matrix.shape[1]:
        raise ValueError(f"`{name}` must be a square matrix, got shape {matrix.shape}.")
    return matrix


def rounding(size: int) -> float:
    """The relative error to expect of an eigenvalue or a dot product in `size` dimensions."""
    return 8 * size * EPSILON


def is_symmetric(matrix: Floats, tolerance: float) -> bool:
    """Whether a matrix equals its transpose, to within `tolerance` times its largest entry."""
    return bool(np.abs(matrix - matrix.T).max() <= tolerance * np.abs(matrix).max())


def length(vector: Floats) -> float:
    """The Euclidean norm, without the overflow and underflow of plain squares."""
    largest = float(np.abs(vector).max(initial=0))
    return largest * float(np.linalg.norm(vector / largest)) if largest else 0.0


def strips(count: int) -> list[slice]:
    """Cut the rows of a large matrix into strips, so that no step needs a copy of all of them."""
    return [slice(first, min(count, first + _STRIP)) for first in range(0, count, _STRIP)]


def frozen(array: Array) -> Array:
    """Make an array read-only, so that it can be cached and shared."""
    array.flags.writeable = False
    return array
