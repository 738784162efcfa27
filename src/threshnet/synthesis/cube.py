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
