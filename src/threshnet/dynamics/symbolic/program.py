"""Straight-line programs on planes, whose only operation selects between two values by a third."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.symbolic.planes import WORDS, select
from threshnet.runtime.allocation import empty_table
from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.jit import inlined, kernel

NEVER, ALWAYS = 0, 1
FIRST_ARGUMENT = 2


class Routine(NamedTuple):
    """A program that is ready to run. Planes are given by their first words."""

    operations: NDArray[np.int32]  # a row for each: the result's plane, and the three operands
    results: Integers
    plane_count: int

    def new_planes(self) -> Words:
        """Room for a run. The two constants come first, and then the arguments."""
        planes = empty_table(self.plane_count * WORDS, np.uint64)
        planes[ALWAYS * WORDS : FIRST_ARGUMENT * WORDS] = ~np.uint64(0)
        return planes


class Program:
    """A program that is being written. A value is a constant, an argument or an operation."""

    def __init__(self, argument_count: int) -> None:
        self.arguments = range(FIRST_ARGUMENT, FIRST_ARGUMENT + argument_count)
        self._operands: list[int] = []
        self._known: dict[tuple[int, int, int], int] = {}

    def __len__(self) -> int:
        return self.arguments.stop + len(self._operands) // 3

    def select(self, condition: int, chosen: int, other: int) -> int:
        """The value that is `chosen` where `condition` holds, and `other` elsewhere."""
        if condition == ALWAYS or chosen == other:
            return chosen
        if condition == NEVER:
            return other
        if chosen == ALWAYS and other == NEVER:
            return condition
        if (value := self._known.get(operands := (condition, chosen, other))) is None:
            value = self._known[operands] = len(self)
            self._operands += operands
        return value

    def both(self, first: int, second: int) -> int:
        """The conjunction of two values."""
        return self.select(first, second, NEVER)

    def either(self, first: int, second: int) -> int:
        """The disjunction of two values."""
        return self.select(first, ALWAYS, second)

    def negation(self, value: int) -> int:
        """The opposite of a value."""
        return self.select(value, NEVER, ALWAYS)

    def include(self, other: "Program", arguments: Sequence[int]) -> list[int]:
        """Append another program, and return what each of its values is called here."""
        first = len(self)
        values = [NEVER, ALWAYS, *arguments, *range(first, first + len(other._operands) // 3)]
        self._operands += [values[operand] for operand in other._operands]
        return values

    def routine(self, results: Sequence[int]) -> Routine:
        """Drop what the results do not need, and reuse planes so that they stay in the cache."""
        operands, wanted = np.array(self._operands, np.int32), np.array(results, np.int64)
        operations = np.empty((len(operands) // 3, 4), np.int32)
        places, unused = np.full(len(self), -1), np.empty(len(self), np.int64)
        first, count = _allocate(operands, wanted, operations, places, unused)
        return Routine(operations[first:], WORDS * places[wanted], count)


@inlined
def run(operations: NDArray[np.int32], planes: Words) -> None:
    """Carry out the operations of a routine."""
    for k in range(len(operations)):
        select(planes, operations[k, 0], operations[k, 1], operations[k, 2], operations[k, 3])


@kernel(_nrt=False)
def _allocate(
    operands: NDArray[np.int32],
    results: Integers,
    operations: NDArray[np.int32],
    places: Integers,
    unused: Integers,
) -> tuple[int, int]:
    """Fill `operations` from its end. Return the first row filled, and the number of planes.

    Going backwards, a value takes a plane where it is last read and frees it where it is written.
    """
    count = given = len(places) - len(operations)
    for value in range(given):
        places[value] = value
    for value in results:
        if places[value] < 0:
            places[value], count = count, count + 1
    row, spare = len(operations), 0
    for k in range(len(operations) - 1, -1, -1):
        if places[given + k] < 0:
            continue
        row -= 1
        operations[row, 0] = WORDS * places[given + k]
        unused[spare], spare = places[given + k], spare + 1
        for j in range(3):
            value = operands[3 * k + j]
            if places[value] < 0 and spare:
                places[value], spare = unused[spare - 1], spare - 1
            elif places[value] < 0:
                places[value], count = count, count + 1
            operations[row, 1 + j] = WORDS * places[value]
    return row, count
