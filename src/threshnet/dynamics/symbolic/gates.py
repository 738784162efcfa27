"""The kinds of gate in a circuit, and programs that evaluate them on partly known inputs.

A partly known value is a pair: whether it can be on, and whether it can be off.
"""

import functools
from typing import NamedTuple, TypeAlias

import numpy as np

from threshnet.dynamics.symbolic.program import ALWAYS, NEVER, Program
from threshnet.logic.bdd import ONE, ZERO, Bdd
from threshnet.runtime.arrays import Bits
from threshnet.runtime.bits import first_equal_rows, from_numbers

Pair: TypeAlias = tuple[int, int]
Table: TypeAlias = bytes
"""A truth table. Input k is bit k of the position."""

AND: Table = bytes([0, 0, 0, 1])

_BDD_BUDGET = 1 << 30  # tables are too narrow to reach it


class Sum(NamedTuple):
    """A gate that is on if the positive weights of the inputs that are on add up to `level`."""

    weights: tuple[int, ...]
    level: int


class Evaluation(NamedTuple):
    """A program whose arguments are the pairs of a gate's inputs, with its results.

    Attributes
    ----------
    output
        The pair of the gate's own value.
    sensitive
        For each input, whether the gate may still depend on it.
    marks
        With the unknown inputs on which the gate depends, these tell which function is left of it.
        A self-dual gate has them in pairs, which change places in the mirror image.
    """

    program: Program
    output: Pair
    sensitive: list[int]
    marks: list[int]


def is_self_dual(function: Table | Sum) -> bool:
    """Whether reversing all inputs reverses the output."""
    if isinstance(function, Sum):
        return 2 * function.level == sum(function.weights) + 1
    return all(a != b for a, b in zip(function, reversed(function), strict=True))


@functools.lru_cache(maxsize=1024)
def evaluation(function: Table | Sum) -> Evaluation:
    """How to evaluate a gate."""
    return _of_sum(function) if isinstance(function, Sum) else _of_table(function)


def _of_table(table: Table) -> Evaluation:
    """Every answer is exact, and takes about one operation for each vertex of a BDD."""
    size = len(table).bit_length() - 1
    program, bdd, truth = Program(2 * size), Bdd(_BDD_BUDGET), np.frombuffer(table, np.bool_)
    can_be_on, can_be_off = program.arguments[::2], program.arguments[1::2]

    def diagram(values: Bits) -> int:
        functions = [ONE if value else ZERO for value in values.tolist()]
        for k in reversed(range(size)):
            half = len(functions) // 2
            functions = [bdd.branch(k, functions[j], functions[half + j]) for j in range(half)]
        return functions[0]

    @functools.cache
    def possible(function: int) -> int:
        if function in (ZERO, ONE):
            return ALWAYS if function == ONE else NEVER
        k, low, high = bdd.vertices[function]
        if_off, if_on, common = possible(low), possible(high), bdd.both(low, high)
        if common == low:
            return program.select(can_be_on[k], if_on, if_off)
        if common == high:
            return program.select(can_be_off[k], if_off, if_on)
        unless_on = program.both(can_be_off[k], if_off)
        return program.select(can_be_on[k], program.either(if_on, unless_on), if_off)

    @functools.cache
    def value_at(function: int, point: int) -> int:
        """The value if the unknown inputs are filled in from the bits of `point`."""
        if function in (ZERO, ONE):
            return ALWAYS if function == ONE else NEVER
        k, low, high = bdd.vertices[function]
        if_off, if_on = value_at(low, point), value_at(high, point)
        if point >> k & 1:
            return program.select(can_be_on[k], if_on, if_off)
        return program.select(can_be_off[k], if_off, if_on)

    whole, positions = diagram(truth), np.arange(len(table))
    sensitive = [possible(diagram(truth ^ truth[positions ^ 1 << k])) for k in range(size)]
    marks, paired = [], is_self_dual(table)
    for point in _telling_points(truth, size, paired):
        marks.append(value_at(whole, point))
        if paired:
            marks.append(value_at(whole ^ 1, point ^ len(table) - 1))
    return Evaluation(program, (possible(whole), possible(whole ^ 1)), sensitive, marks)


def _telling_points(truth: Bits, size: int, paired: bool) -> list[int]:
    """A few positions at which any two restrictions that depend on the same inputs differ.

    If `paired`, each position is used together with its mirror image.
    """
    positions, left = np.arange(len(truth)), truth[None]
    for k in range(size):
        left = np.concatenate((left, left[:, positions & ~(1 << k)], left[:, positions | 1 << k]))
        left = left[np.unique(first_equal_rows(left))]
    left = left[left.any(axis=1) & ~left.all(axis=1)]
    kinds = sum((left != left[:, positions ^ 1 << k]).any(axis=1) << k for k in range(size))
    answers, points = left + 2 * (paired & left[:, ::-1]), list[int]()
    while True:
        _, kinds, counts = np.unique(kinds, return_inverse=True, return_counts=True)
        alike = counts[kinds] > 1
        if not alike.any():
            return points
        refined = 4 * kinds[alike, None] + (answers := answers[alike])
        # The best position leaves the fewest pairs that are not told apart.
        cells = (refined + 4 * len(counts) * positions).ravel()
        sizes = np.bincount(cells, minlength=4 * len(counts) * len(truth))
        points.append(int((sizes.reshape(len(truth), -1) ** 2).sum(axis=1).argmin()))
        kinds = refined[:, points[-1]]


def inputs_of(size: int) -> Bits:
    """The values of the inputs at each position of a truth table."""
    return from_numbers(np.arange(1 << size), size) if size else np.zeros((1, 0), np.bool_)


def _of_sum(gate: Sum) -> Evaluation:
    """The function that is left is named by the sums that the inputs can still reach."""
    program = Program(2 * len(gate.weights))
    most_on, most_off = (_added(program, gate.weights, program.arguments[k::2]) for k in (0, 1))
    can_be_on = _at_least(program, most_on, gate.level)
    can_be_off = _at_least(program, most_off, sum(gate.weights) - gate.level + 1)
    sensitive = [program.both(can_be_on, can_be_off)] * len(gate.weights)
    pairs = [digit for pair in zip(most_on, most_off, strict=True) for digit in pair]
    marks = pairs if is_self_dual(gate) else most_on
    return Evaluation(program, (can_be_on, can_be_off), sensitive, marks)


def _added(program: Program, weights: tuple[int, ...], values: range) -> list[int]:
    """The binary digits of a weighted sum, lowest first."""
    digits: list[int] = []
    carries: list[int] = []
    for place in range(sum(weights).bit_length()):
        terms = [value for value, w in zip(values, weights, strict=True) if w >> place & 1]
        terms, carries = [NEVER, *terms, *carries], []
        while len(terms) > 2:
            a, b, c = terms.pop(), terms.pop(), terms.pop()
            differ = program.select(a, program.negation(b), b)
            terms.append(program.select(differ, program.negation(c), c))
            carries.append(program.select(differ, c, a))
        digits.append(terms[-1])
    return digits


def _at_least(program: Program, digits: list[int], level: int) -> int:
    reached = ALWAYS
    for place, digit in enumerate(digits):
        reached = (program.both if level >> place & 1 else program.either)(digit, reached)
    return reached
