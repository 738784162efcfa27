"""Columns of numbers as the rows that JSON wants."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def plain(values: ArrayLike) -> Any:
    """Nested lists, with None in place of NaN."""
    array = np.asarray(values)
    return (np.where(np.isnan(array), None, array) if array.dtype.kind == "f" else array).tolist()  # type: ignore[call-overload]


def records(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """One dictionary for each row."""
    lists = (column if isinstance(column, list) else plain(column) for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]
