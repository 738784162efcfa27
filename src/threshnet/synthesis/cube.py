"""Small operations on states that are written as spins."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.bits import first_equal_rows, from_numbers


def first_equal(states: Spins, *, self_dual: bool = False) -> Integers:
    """For each row, the first row that equals it or, if `self_dual`, equals its mirror image."""
    return first_equal_rows((states * states[:, :1] if self_dual else states) > 0)


def spins(bits: NDArray[Any]) -> Spins:
    """1 where an entry is true or 1, and -1 elsewhere."""
    return np.where(bits == 1, np.int8(1), np.int8(-1))


def numbered_states(numbers: Integers, width: int) -> Spins:
    """Each number as a state, in which node k has bit k."""
    return spins(from_numbers(numbers, width))


def bits_for(count: int) -> int:
    """The fewest nodes that have at least `count` different states."""
    return (count - 1).bit_length()


def with_ones(points: Spins) -> Spins:
    """Append the column that the bias multiplies."""
    return np.hstack([points, np.ones((len(points), 1), np.int8)])


def digits_of(numbers: Integers) -> Spins:
    """Each number as a state, of as few nodes as the largest needs."""
    return numbered_states(numbers, bits_for(int(numbers.max()) + 1))


def serials(groups: Integers) -> Integers:
    """For each item, the number of earlier items in its group."""
    order, numbers = np.argsort(groups, kind="stable"), np.empty(len(groups), np.int64)
    numbers[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return numbers
