"""Columns of numbers as the rows that JSON wants."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike


def plain(values: ArrayLike) -> Any:
    """Nested lists, with None in place of NaN."""
    array: Any = np.asarray(values)
    if array.dtype.kind == "f" and (missing := np.isnan(array)).any():
        array = array.astype(object)
        array[missing] = None
    return array.tolist()


def records(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """One dictionary for each row."""
    lists = (column if isinstance(column, list) else plain(column) for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]
