"""Checking the weights and thresholds that a user gives, and listing them row by row."""

import contextlib
import itertools
import numbers
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.runtime.memory import require_memory

if TYPE_CHECKING:
    from scipy.sparse import csr_array, sparray, spmatrix

Numbers: TypeAlias = NDArray[Any]
"""An array of int64, float32 or float64."""
Weights: TypeAlias = "Numbers | csr_array[Any]"
WeightsLike: TypeAlias = "ArrayLike | sparray[Any] | spmatrix[Any]"

_STRIP = 1 << 15  # weights


class GivenRows(NamedTuple):
    """Weights in compressed rows, with ascending sources; zeros may be among them."""

    indptr: NDArray[np.int64]
    sources: NDArray[np.int32]
    weights: Numbers
    thresholds: Numbers

    def strips(self) -> Iterator[tuple[int, "GivenRows"]]:
        """Yield the position of a row and a few rows from there, whose copies stay in the cache."""
        indptr, sources, weights, thresholds = self
        if len(weights) <= _STRIP:
            yield 0, self
            return
        cuts = indptr.searchsorted(np.arange(_STRIP, len(weights), _STRIP)).tolist()
        for first, last in itertools.pairwise(sorted({0, *cuts, len(thresholds)})):
            part = slice(indptr[first], indptr[last])
            starts = indptr[first : last + 1] - indptr[first]
            yield first, GivenRows(starts, sources[part], weights[part], thresholds[first:last])


def checked_weights(weights: WeightsLike) -> Weights:
    """A read-only copy: a square array, or a CSR array if `weights` is sparse."""
    if hasattr(weights, "columns") or hasattr(weights, "adj"):
        raise ValueError(
            "A DataFrame or graph has labels to align, and may have its sources on either axis. "
            "Use Network.from_frame(frame, rows=...) or Network.from_graph(graph)."
        )
    matrix: Any = weights if hasattr(weights, "tocsr") else as_numbers(weights, "weights")
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise ValueError(f"`weights` must be a square matrix, not empty; got shape {matrix.shape}.")
    if isinstance(matrix, np.ndarray):
        return matrix

    from scipy.sparse import csr_array

    entries = matrix.tocoo()
    numbers = as_numbers(entries.data, "weights")  # widened first: repeated entries are added up
    sparse = csr_array((numbers, (entries.row, entries.col)), shape=matrix.shape)
    sparse.sum_duplicates()
    sparse.eliminate_zeros()
    for part in sparse.data, sparse.indices, sparse.indptr:
        part.flags.writeable = False
    return sparse


def checked_thresholds(thresholds: ArrayLike, size: int) -> Numbers:
    """A read-only copy, with one threshold for each node."""
    levels = as_numbers(thresholds, "thresholds")
    if levels.shape not in ((), (size,)):
        raise ValueError(f"`thresholds` must be one number or {size}, got shape {levels.shape}.")
    if not levels.ndim:
        levels = levels.repeat(size)
        levels.flags.writeable = False
    return levels


def as_numbers(values: object, name: str) -> Numbers:
    """A finite, read-only copy. float32 stays, since it says how precise the numbers are."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise ValueError(f"The rows of `{name}` differ in length.") from None
    if not isinstance(values, np.ndarray) and array.dtype == float and array.size:
        # NumPy reads a list as floats if it has integers on both sides of 2^63.
        array = np.asarray(values, object) if np.abs(array).max() >= 2.0**63 else array
    if array.dtype == object and all(isinstance(value, numbers.Number) for value in array.flat):
        whole = all(isinstance(value, numbers.Integral) for value in array.flat)
        with contextlib.suppress(TypeError, OverflowError):
            array = array.astype(np.int64 if whole else np.float64)

    kind = array.dtype.kind
    if kind in "bi" or (kind == "u" and array.max(initial=0) < 2**63):
        array = array.astype(np.int64, order="C")
    elif kind == "f":
        array = array.astype(np.float32 if array.itemsize <= 4 else np.float64, order="C")
        if not np.isfinite(array).all():
            place = np.argwhere(~np.isfinite(array))[0].tolist()
            raise ValueError(f"`{name}` must be finite, got {array[tuple(place)]} at {place}.")
    else:
        raise ValueError(
            f"`{name}` must hold real numbers, with integers below 2^63; got dtype {array.dtype}."
        )
    array.flags.writeable = False
    return array


def as_scalars(array: Numbers) -> list[Any]:
    """Python numbers; but float32 stays, since its precision decides what counts as a tie."""
    return list(array) if array.dtype == np.float32 else list(array.tolist())


def rows_of(weights: Weights, thresholds: Numbers) -> GivenRows:
    """List checked weights row by row."""
    if isinstance(weights, np.ndarray):
        size = len(weights)
        sources = np.arange(size, dtype=np.int32)[None].repeat(size, axis=0).ravel()
        return GivenRows(np.arange(0, size * size + 1, size), sources, weights.ravel(), thresholds)
    indptr, sources = weights.indptr.astype(np.int64), weights.indices.astype(np.int32)
    return GivenRows(indptr, sources, weights.data, thresholds)


def entries_of(weights: Weights) -> tuple[NDArray[np.int64], NDArray[np.int64], Numbers]:
    """The target, source and value of each non-zero among checked weights, row by row."""
    if isinstance(weights, np.ndarray):
        targets, sources = weights.nonzero()
        return targets, sources, weights[targets, sources]
    targets = np.arange(weights.shape[0]).repeat(np.diff(weights.indptr))
    return targets, weights.indices.astype(np.int64), weights.data


def as_dense(weights: Weights) -> Numbers:
    """Checked weights as an array."""
    if isinstance(weights, np.ndarray):
        return weights
    size = weights.shape[0]
    require_memory(16 * size**2, f"A full matrix of {size:,} nodes")
    return weights.toarray()
