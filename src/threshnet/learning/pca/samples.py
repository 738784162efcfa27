"""Reading dense, memory-mapped or sparse samples, one block at a time."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from threshnet.runtime.arrays import Floats

Rows: TypeAlias = "NDArray[Any] | sparse.csr_array[Any, tuple[int, int]]"
"""Samples of any numeric type, one in each row."""

BLOCK_CELLS = 1 << 18  # a block of this many numbers stays in the processor's cache
_LARGEST_SQUARES = 1e290  # leaves room to sum over any stream
# Above these ratios of squared mean to variance, cancellation would cost too many digits.
_DENSE_OFFSET, _SPARSE_OFFSET = 30.0, 1e6


def as_table(X: Any) -> Any:
    """Turn a single sample into a table of one row. A pandas Series keeps its labels."""
    if hasattr(X, "iloc") and X.ndim == 1:
        return X.to_frame().T
    values = np.asarray(X) if isinstance(X, list | tuple) else X
    return values[None] if isinstance(values, np.ndarray) and values.ndim == 1 else values


def as_rows(X: Any) -> Rows:
    """Return a plain array, or a sparse array without duplicate entries."""
    if isinstance(X, np.ndarray):
        return np.asarray(X)
    matrix: sparse.csr_array[Any, tuple[int, int]] = sparse.csr_array(X)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def float_type(rows: Rows) -> np.dtype[Any]:
    """The type to compute in: float32 for float32, and otherwise float64."""
    return np.dtype(np.float32 if rows.dtype == np.float32 else np.float64)


def dense(rows: Rows) -> NDArray[Any]:
    return rows if isinstance(rows, np.ndarray) else rows.toarray()


def stacked(parts: Sequence[Rows]) -> Rows:
    """Join blocks. The result is sparse if they all are."""
    if len(parts) == 1:
        return parts[0]
    if any(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate([dense(part) for part in parts])
    return sparse.vstack([sparse.csr_array(part) for part in parts], format="csr")


def blocks(rows: Rows) -> Iterator[tuple[slice, Rows]]:
    """Cut rows into blocks of bounded size, and yield each with its slice of the rows."""
    count, size = rows.shape
    cells = size if isinstance(rows, np.ndarray) else 1 + rows.nnz // count
    step = max(1, BLOCK_CELLS // cells)
    for start in range(0, count, step):
        place = slice(start, min(count, start + step))
        yield place, rows[place]


def cancels(mean: Floats, variance: float, rows: Rows) -> bool:
    """Whether the mean must be subtracted from a copy of the rows, and not from their products."""
    tolerated = _DENSE_OFFSET if isinstance(rows, np.ndarray) else _SPARSE_OFFSET
    return not np.vdot(mean, mean) <= tolerated * variance


def sum_of_squares(rows: Rows, scales: Floats | None = None) -> float:
    """Sum the squares of floating-point rows, after scaling each if there is a column of `scales`.

    Refuse NaN, infinity and values that overflow.
    """
    values = rows.ravel() if isinstance(rows, np.ndarray) else rows.data
    total = float(np.vdot(values, values))
    if values.dtype == np.float32 and not 1e-20 < total < 1e30:
        return sum_of_squares(rows.astype(np.float64), scales)
    if not total < _LARGEST_SQUARES:
        if np.isfinite(values).all():
            raise ValueError(
                f"X reaches {np.abs(values).max():.3g}, so its variance overflows a float. "
                "Scale it down."
            )
        kind = "NaN" if np.isnan(values).any() else "infinity"
        raise ValueError(f"X must be finite, but it contains {kind}. Drop or fill in those rows.")
    if scales is None:
        return total
    each = np.vecdot(rows, rows) if isinstance(rows, np.ndarray) else rows.power(2).sum(axis=1)
    return float(each @ scales.ravel() ** 2)
