"""From a square matrix as a file holds it, dense or sparse, to the arguments of `Network`."""

import re
from typing import Any

import numpy as np

from threshnet.formats.file_types import TABLE, WORKBOOK, by_suffix
from threshnet.formats.source import Axis, FilePath, OptionNeeded, Source
from threshnet.formats.tables.node_lists import with_thresholds
from threshnet.network.weights import as_numbers

BYTES_A_WEIGHT = 40  # as read, in the network, and in its integer form
IF_EDGES = " If these are edges, add the header 'source target weight'."

_SOURCES, _TARGETS = "(sources?|from|regulators?|pre)", "(targets?|to|post)"
# The rows are named first. A corner with arrows may mean otherwise, and so settles nothing.
_CORNERS: dict[Axis, re.Pattern[str]] = {
    "sources": re.compile(rf"(?i){_SOURCES}([\\/_ -]*{_TARGETS})?"),
    "targets": re.compile(rf"(?i){_TARGETS}([\\/_ -]*{_SOURCES})?"),
}


def square_numbers(path: FilePath, matrix: Any) -> Any:
    """Check that an array from a library's reader is a square of real, finite numbers."""
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise ValueError(f"{path}: a matrix must be square, but this has the shape {matrix.shape}.")
    try:
        if isinstance(matrix, np.ndarray):
            ready = matrix.dtype == float and np.isfinite(matrix).all()  # `Network` copies it
            return matrix if ready else as_numbers(matrix, "weights")
        matrix = matrix.tocsr()
        matrix.data = as_numbers(matrix.data, "weights")
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return matrix


def matrix_fields(
    source: Source, matrix: Any, names: list[str] | None = None, corner: str = ""
) -> dict[str, Any]:
    """Return the arguments of `Network`. `corner` is the top left cell of a labelled table."""
    weights = _oriented(source, matrix, corner)
    if source.values == "signs":
        weights = weights.copy()
        entries = weights if isinstance(weights, np.ndarray) else weights.data
        for value in np.setdiff1d(entries, (-1, 0, 1, 2))[:1]:
            raise ValueError(f"{source.path} has {value}, but signs are 1, and -1 or 2.")
        entries[entries == 2] = -1
    return with_thresholds({"weights": weights, "names": names}, source)


def _oriented(source: Source, matrix: Any, corner: str) -> Any:
    """Return the matrix with row = target. The top left cell may say what its rows are."""
    path, rows = source.path, source.rows
    stated = next((axis for axis, form in _CORNERS.items() if form.fullmatch(corner)), None)
    if rows and stated and rows != stated:
        raise ValueError(f"{path} says with {corner!r} that its rows are {stated}, not {rows}.")
    if not (rows or stated) and (matrix != matrix.T).sum():
        raise OptionNeeded(
            f"{path} is not symmetric, and does not say which axis is the source. Use --rows "
            "sources if the entry in row A, column B is the effect of A on B, or --rows targets "
            "if it is that of B on A (`rows=` in Python)."
            + IF_EDGES
            * (matrix.shape[0] == 3 and by_suffix(path) in (TABLE, WORKBOOK))
        )
    return matrix.T if (rows or stated) == "sources" else matrix
