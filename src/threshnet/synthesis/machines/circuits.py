"""Turn any code for the elements into a network, by writing each next bit as a sum of gates.

A bit whose next value is a threshold function needs one node. Any other bit gets a node for each of
several gates, and whatever reads the bit reads their sum. An element then has several states.
"""

from typing import NamedTuple

import numpy as np

from threshnet.runtime.arrays import Bits, Integers, Spins
from threshnet.runtime.memory import require_memory
from threshnet.synthesis.cores.fitter import Fitter
from threshnet.synthesis.cube import first_equal
from threshnet.synthesis.machines.machine import Machine, beside_inputs, in_binary

_Term = tuple[int, Integers]
"""A sign, and the row of a gate. The signs of the gates that are on add up to 0 or 1."""


class Circuit(NamedTuple):
    """Gates that compute the next code from the code and the inputs.

    Attributes
    ----------
    code
        Each element's bits.
    gates
        A row for each gate, over the bits, the inputs and the bias.
    sums
        A row for each bit, over the gates and the bias. Its field is the bit's next spin.
    """

    code: Spins
    input_values: Spins
    gates: Integers
    sums: Integers

    def in_one_step(self) -> Machine:
        """The machine whose nodes are the gates."""
        reading = self.gates[:, : len(self.sums)] @ self.sums
        weights = np.hstack([reading[:, :-1], self.gates[:, len(self.sums) :]])
        weights[:, -1] += reading[:, -1]
        # At the start, each bit's first gate carries the bit, and its other gates are off.
        starts = np.full((len(self.code), len(self.gates)), -1, np.int8)
        firsts = (self.sums != 0).argmax(axis=1)
        starts[:, firsts] = self.code * self.sums[np.arange(len(firsts)), firsts]
        return Machine(weights, self.input_values, starts)

    def in_two_steps(self) -> Machine:
        """A machine with one state for each element: the bits, with the gates and a clock off.

        The first step turns the clock on and sets the gates. The second sets the bits.
        """
        bits, count = len(self.sums), len(self.gates)
        clock = bits + count
        weights = np.zeros((clock + 1, clock + self.input_values.shape[1] + 2), np.int64)
        weights[:bits, bits:clock], weights[:bits, -1] = self.sums[:, :-1], self.sums[:, -1]
        weights[bits:clock, :bits] = self.gates[:, :bits]
        weights[bits:clock, clock + 1 :] = self.gates[:, bits:]
        weights[bits:clock, [clock, -1]] -= np.abs(self.gates).sum(axis=1, keepdims=True)
        weights[clock, clock] = -1
        starts = np.pad(self.code, ((0, 0), (0, count + 1)), constant_values=-1)
        return Machine(weights, self.input_values, starts, steps=2)


def circuit_for(
    table: Integers, code: Spins, input_values: Spins, limit: float, fitter: Fitter
) -> Circuit | None:
    """A circuit with fewer than `limit` gates, or None if none is found."""
    points = beside_inputs(code, input_values)
    bits: list[tuple[int, list[_Term]]] = []
    spare = limit - 1 - code.shape[1]  # gates beyond the first of each bit
    for after in code[table.ravel()].T:
        if spare < 0:
            return None
        if (row := fitter.row(points, after)) is not None:
            bits.append((1, [(1, row)]))
        elif found := _fewest_terms(points, after, spare + 1, fitter):
            bits.append(found)
            spare -= len(found[1]) - 1
        else:
            return None
    gates = np.array([row for _, terms in bits for _, row in terms])
    sums, first = np.zeros((len(bits), len(gates) + 1), np.int64), 0
    for total, (polarity, terms) in zip(sums, bits, strict=True):
        signs = [sign for sign, _ in terms]
        total[first : (first := first + len(terms))], total[-1] = signs, sum(signs) - 1
        total *= polarity
    return Circuit(code, input_values, gates, sums)


def one_gate_each(table: Integers) -> Circuit:
    """A circuit with a gate for each map and element, which can only be run in two steps."""
    require_memory(32 * table.size**2, f"A network with {table.size} nodes")
    code, input_values = in_binary(table.shape[1]), in_binary(len(table))
    points, after = beside_inputs(code, input_values), code[table.ravel()].T > 0
    gates = np.column_stack([points, np.full(len(points), 1 - points.shape[1])])
    return Circuit(code, input_values, gates, np.column_stack([after, after.sum(axis=1) - 1]))


class _Piece(NamedTuple):
    """A subcube, with 0 for its free columns, and terms that give the labels within it."""

    cube: Spins
    terms: list[_Term]
    constant: int  # the label of all points in it, or 0 if they differ


def _fewest_terms(
    points: Spins, labels: Spins, most: float, fitter: Fitter
) -> tuple[int, list[_Term]] | None:
    """Terms that add up to 1 just where the label is the returned spin, or None if over `most`."""
    pieces: list[_Piece] = []
    waiting, used = [(np.zeros(points.shape[1], np.int8), np.arange(len(points)))], 0
    while waiting:
        cube, inside = waiting.pop()
        if terms := _parity_terms(points[inside], labels[inside], fitter):
            pieces.append(_Piece(cube, terms, 0))
            used += len(terms)
            continue
        column, rows = _best_split(points[inside], labels[inside], fitter)
        for value, row in zip((1, -1), rows, strict=True):
            half, smaller = inside[points[inside, column] == value], cube.copy()
            smaller[column] = value
            if row is None:
                waiting.append((smaller, half))
            else:
                pieces.append(_Piece(smaller, [(1, row)], int(labels[half].mean())))
                used += not pieces[-1].constant
        if used + len(waiting) > most:
            return None
    # Pieces in which the label is constant need a gate for only one of the two values.
    polarity = -1 if sum(piece.constant for piece in pieces) > 0 else 1
    terms = [
        (sign, _within(piece.cube, row))
        for piece in pieces
        if piece.constant != -polarity
        for sign, row in (piece.terms if polarity > 0 else _negated(piece.terms))
    ]
    return (polarity, terms) if len(terms) <= most else None


def _best_split(points: Spins, labels: Spins, fitter: Fitter) -> tuple[int, list[Integers | None]]:
    """The column that leaves the most halves that are threshold functions, and the halves' rows."""
    splits = []
    # The inputs come last and are tried first, since each map often is simple by itself.
    for column in np.flatnonzero((points != points[0]).any(axis=0))[::-1].tolist():
        halves = [points[:, column] == value for value in (1, -1)]
        rows = [fitter.row(points[half], labels[half]) for half in halves]
        solved = [half for half, row in zip(halves, rows, strict=True) if row is not None]
        constant = sum(abs(labels[half].mean()) == 1 for half in solved)
        splits.append(((sum(half.sum() for half in solved), constant), column, rows))
        if len(solved) == 2:
            break
    return max(splits, key=lambda split: split[0])[1:]


def _parity_terms(points: Spins, labels: Spins, fitter: Fitter) -> list[_Term]:
    """If the label is the parity of three or more columns, a gate for each count of them."""
    fitter.spend(points.size * points.shape[1])
    read: Bits = np.ones(points.shape[1], bool)
    for column in range(len(read)):
        read[column] = False
        read[column] = (labels[first_equal(points[:, read])] != labels).any()
    count, agreement = int(read.sum()), labels * points[:, read].prod(axis=1)
    if count < 3 or len(points) < 2**count or (agreement != agreement[0]).any():
        return []
    signs = read.astype(np.int64)
    signs[read.argmax()] = -agreement[0] * (-1) ** count  # so that an odd count means "on"
    return [((-1) ** k, np.append(signs, count - 1 - 2 * k)) for k in range(count)]


def _negated(terms: list[_Term]) -> list[_Term]:
    """Terms for the opposite labels."""
    (_, first), *others = terms
    return [(1, -first), *((-sign, row) for sign, row in others)]


def _within(cube: Spins, row: Integers) -> Integers:
    """A row that agrees with this one inside the subcube, and is off outside it."""
    outside = np.append(cube, -np.count_nonzero(cube)).astype(np.int64)
    return row + int(np.abs(row).sum()) * outside
