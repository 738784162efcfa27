"""Patterns as users give them, and as the rules need them: rows of spins."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from threshnet.learning.arrays import finite_array
from threshnet.network.names import Names
from threshnet.network.states import Coding, from_text
from threshnet.runtime.arrays import Floats


class Pairs(NamedTuple):
    """Inputs and their targets as spins, and how they were written."""

    inputs: Floats
    targets: Floats
    coding: Coding
    names: tuple[str, ...] | None

    @property
    def associative(self) -> bool:
        """Whether each pattern is its own target."""
        return bool(np.array_equal(self.inputs, self.targets))


def as_pairs(
    inputs: ArrayLike, targets: ArrayLike | None = None, names: tuple[str, ...] | None = None
) -> Pairs:
    """Check patterns of 0/1 or -1/+1. The columns of DataFrames are matched to `names`."""
    columns = getattr(inputs, "columns", None)
    names = names or (None if columns is None else Names(columns).names)
    x = _table("inputs", inputs, names)
    y = x if targets is None else _table("targets", targets, names)
    if x.shape != y.shape:
        raise ValueError(f"`targets` must have the shape of `inputs`, {x.shape}, got {y.shape}.")
    binary = not (x.all() and y.all())
    if binary and min(x.min(), y.min()) < 0:
        raise ValueError("Patterns hold 0 and 1, or -1 and +1, but these have both 0 and -1.")
    return Pairs(2.0 * (x > 0) - 1, 2.0 * (y > 0) - 1, "binary" if binary else "spin", names)


def _is_text(patterns: Any) -> bool:
    """Whether it is a string or strings, which NumPy would read as decimal numbers."""
    listed = isinstance(patterns, Collection) and getattr(patterns, "ndim", 1) == 1
    return listed and all(isinstance(row, str) for row in patterns)


def _table(name: str, patterns: Any, names: tuple[str, ...] | None) -> Floats:
    if names and hasattr(patterns, "columns"):
        columns = Names(patterns.columns)
        if odd := set(names) ^ set(columns.names):
            raise ValueError(f"The columns of the patterns must be the nodes, unlike {min(odd)!r}.")
        patterns = patterns.iloc[:, [columns.index(node) for node in names]]
    elif _is_text(patterns):
        patterns = from_text(patterns)
    table = np.atleast_2d(finite_array(name, patterns))
    if table.ndim != 2 or not table.size:
        raise ValueError(
            f"`{name}` must have a row for each pattern, got shape {table.shape}. "
            "Flatten images with `reshape(len(images), -1)`."
        )
    if names and table.shape[1] != len(names):
        raise ValueError(f"There are {len(names)} nodes, but the patterns have {table.shape[1]}.")
    if (bad := (np.abs(table) != 1) & (table != 0)).any():
        row, column = np.argwhere(bad)[0]
        raise ValueError(
            f"Patterns hold 0 and 1, or -1 and +1, got {table[row, column]:g} at "
            f"[{row}, {column}]. Binarise them first, as in `patterns > level`."
        )
    return table
