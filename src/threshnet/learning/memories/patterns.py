"""What a learning rule is given, and what it gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.learning.arrays import FEW_NEURONS, rounding, strips
from threshnet.learning.crosstalk import Crosstalk
from threshnet.learning.memories.connections import Connections
from threshnet.network.names import Names, default_names
from threshnet.network.state_parser import parse_tables
from threshnet.network.states import Coding
from threshnet.runtime.arrays import Floats
from threshnet.runtime.clock import Deadline

_WELL_CONDITIONED = 16


class Span(NamedTuple):
    """The singular value decomposition `left * values @ axes`, without the values that are 0."""

    left: Floats
    values: Floats
    axes: Floats


@dataclass(frozen=True, eq=False)
class Pairs:
    """Input patterns and their targets as rows of spins, with the user's coding and names."""

    inputs: Floats
    targets: Floats
    coding: Coding
    names: tuple[str, ...]

    @cached_property
    def associative(self) -> bool:
        """Whether each pattern is its own target."""
        return self.inputs is self.targets or bool(np.array_equal(self.inputs, self.targets))

    @cached_property
    def span(self) -> Span:
        """The inputs in terms of orthonormal axes that span them."""
        x, (count, size) = self.inputs, self.inputs.shape
        # X'X is three times faster, but squares the condition number.
        if size > max(FEW_NEURONS, 2 * count):
            squares, left = np.linalg.eigh(x @ x.T)
            if squares[-1] < squares[0] * _WELL_CONDITIONED:
                left, values = left[:, ::-1].copy(), np.sqrt(squares[::-1])
                return Span(left, values, (left / values).T @ x)
        left, values, axes = np.linalg.svd(x, full_matrices=False)
        rank = np.sum(values > rounding(max(count, size)) * values[0])
        return Span(left[:, :rank], values[:rank], axes[:rank])


class Training(NamedTuple):
    """The patterns to store, and the conditions under which they are learned."""

    pairs: Pairs
    crosstalk: Crosstalk
    connections: Connections
    deadline: Deadline


class Learned(NamedTuple):
    """Weights and thresholds for spins.

    If `denominator` is not 0, the thresholds are 0 and each weight is a whole number divided by it.
    """

    weights: Floats
    thresholds: Floats | int = 0
    denominator: float = 0


def in_exact_type(x: Floats) -> NDArray[Any]:
    """Whole numbers in single precision if their columns' products with spins are exact in it."""
    return x.astype(np.float32 if len(x) * max(x.max(), -x.min()) <= 2**24 else np.float64)


def whole_products(y: Floats, x: Floats, denominator: float, deadline: Deadline) -> Floats:
    """`y.T @ x / denominator` for spins y and whole numbers x."""
    size, symmetric = x.shape[1], y is x
    right = in_exact_type(x)
    left: NDArray[Any] = right if symmetric else y.astype(right.dtype)
    means = np.empty((size, size))
    for rows in strips(size):
        deadline.check()
        columns = slice(rows.start if symmetric else 0, None)
        sums = left[:, rows].T @ right[:, columns]
        np.divide(sums, denominator, out=means[rows, columns], dtype=np.float64)
        if symmetric:
            mirrored = sums[:, len(sums) :].T
            np.divide(mirrored, denominator, out=means[rows.stop :, rows], dtype=np.float64)
    return means


class NoMemory(ValueError):
    """The rule cannot make a memory of these patterns."""


def known_names(names: tuple[str, ...]) -> Names:
    """`Names(names)`. Checking the default ones again would cost more than a small job itself."""
    return default if names == (default := default_names(len(names))).names else Names(names)


def as_pairs(
    inputs: ArrayLike,
    targets: ArrayLike | None,
    names: Names | Iterable[object] | None,
    *,
    rename: bool = False,
) -> Pairs:
    """Parse patterns and their targets. `names` and `rename` are those of `parse_tables`."""
    tables = parse_tables([inputs] if targets is None else [inputs, targets], names, rename=rename)
    spins = [2.0 * np.atleast_2d(table.bits) - 1 for table in tables]
    x, y = spins[0], spins[-1]
    if not len(x):
        raise ValueError("There are no patterns. Give a table with a row for each pattern.")
    if x.shape != y.shape:
        raise ValueError(f"`targets` must have the shape of `inputs`, {x.shape}, got {y.shape}.")
    return Pairs(x, y, tables[0].coding, tables[0].names)
