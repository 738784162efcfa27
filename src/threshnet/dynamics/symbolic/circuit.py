"""Steps of a network as a circuit, which is simplified while it is built.

Wire 0 is always off, wire 1 + i is the start value of node i, and the gates follow. Literal 2w is
wire w, and `^ 1` negates a literal.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from threshnet.dynamics.symbolic.gates import AND, Sum, Table, inputs_of
from threshnet.network.integer_form import IntegerForm

OFF, ON = 0, 1

_WIDEST_ROW = 6  # with more inputs, adding up the weights is cheaper than a truth table
_WIDEST_RULE = 8  # with more inputs, a rule is taken gate by gate


class Gate(NamedTuple):
    """A function of some literals."""

    function: Table | Sum
    literals: tuple[int, ...]


class Update(NamedTuple):
    """How one row of a form gets its value: by a truth table, or else by its weights and bias."""

    row: int
    sources: list[int]
    table: Table | None
    weights: list[int]
    bias: int


class _Factors(NamedTuple):
    """A function as some inputs that can each decide it, and a function of the other inputs.

    Inputs are numbered from 1, so that they have literals like wires.
    """

    deciding: list[tuple[int, int]]  # a literal, and the function's value if the literal is on
    rest: Table
    inputs: list[int]  # of the rest


def start_literal(node: int) -> int:
    """The literal of a node's start value."""
    return 2 + 2 * node


def updates_of(form: IntegerForm) -> list[list[Update]]:
    """The updates of one step, block by block. A narrow rule is one update, gates and all."""
    blocks: list[list[Update]] = [[] for _ in range(form.block_of.max() + 1)]
    for node in range(form.node_count):
        rows = [*form.gates_of(node), node]
        read = {source for row in rows for source in form.row(row)[0].tolist()}
        sources = sorted(read.difference(rows[:-1]))
        if len(sources) <= (_WIDEST_RULE if len(rows) > 1 else _WIDEST_ROW):
            table = _table_of_rows(form, rows, sources)
            blocks[form.block_of[node]].append(Update(node, sources, table, [], 0))
            continue
        for row in rows:
            own, weights = form.row(row)
            update = Update(row, own.tolist(), None, weights.tolist(), int(form.bias[row]))
            blocks[form.block_of[row]].append(update)
    return blocks


def _table_of_rows(form: IntegerForm, rows: list[int], sources: list[int]) -> Table:
    """The truth table of the last row, which may read the rows before it."""
    values = dict(zip(sources, inputs_of(len(sources)).T, strict=True))
    for row in rows:
        field = np.full(1 << len(sources), form.bias[row])
        for source, weight in zip(*(array.tolist() for array in form.row(row)), strict=True):
            field += np.where(values[source], weight, -weight)
        values[row] = field > 0
    return bytes(values[rows[-1]])


class Circuit:
    """Gates over the start values of some nodes. Equal gates are one wire.

    Attributes
    ----------
    gates
        The gate of each wire that has one.
    supports
        For each wire, the nodes on whose start values it may depend, as the bits of an integer.
    """

    def __init__(self, node_count: int) -> None:
        self.gates: dict[int, Gate] = {}
        self.supports = [0, *(1 << node for node in range(node_count))]
        self._wires: dict[Gate, int] = {}

    def step(self, blocks: list[list[Update]], state: Sequence[int]) -> list[int]:
        """The literals of the nodes one step after they were those of `state`."""
        literals = dict(enumerate(state))
        for block in blocks:
            literals |= {
                update.row: self._updated(update, [literals[k] for k in update.sources])
                for update in block
            }
        return [literals[node] for node in range(len(state))]

    def wires_under(self, literals: Sequence[int]) -> list[int]:
        """The wires of the gates that some literals need, each after those that it reads."""
        seen, waiting = set(), list(literals)
        while waiting:
            if (wire := waiting.pop() >> 1) not in seen and wire in self.gates:
                seen.add(wire)
                waiting += self.gates[wire].literals
        return sorted(seen)

    def _updated(self, update: Update, literals: list[int]) -> int:
        if update.table is None:
            return self._threshold(update.weights, update.bias, literals)
        return self._looked_up(update.table, literals)

    def _threshold(self, weights: list[int], bias: int, literals: list[int]) -> int:
        """The literal that is on if the weighted sum of the spins, with the bias, is positive."""
        by_wire: dict[int, int] = {}
        for weight, literal in zip(weights, literals, strict=True):
            by_wire[literal >> 1] = by_wire.get(literal >> 1, 0) + (1 - 2 * (literal & 1)) * weight
        bias -= by_wire.pop(0, 0)
        terms = sorted((abs(w), 2 * wire + (w < 0)) for wire, w in by_wire.items() if w)
        total = sum(weight for weight, _ in terms)
        level, deciding = (total - bias) // 2 + 1, []
        while 0 < level <= total and terms[-1][0] >= min(level, total - level + 1):
            weight, literal = terms.pop()
            deciding.append((literal, ON) if weight >= level else (literal ^ 1, OFF))
            total, level = total - weight, level if weight >= level else level - weight
        if not 0 < level <= total:
            return self._chained(deciding, ON if level <= 0 else OFF)
        sizes, inputs = zip(*terms, strict=True)
        if len(terms) > _WIDEST_ROW:
            return self._chained(deciding, self._gate(Sum(sizes, level), inputs))
        return self._chained(deciding, self._looked_up(_table_of_sum(Sum(sizes, level)), inputs))

    def _looked_up(self, table: Table, literals: Sequence[int]) -> int:
        # Only constants and repeats among the inputs bear on how the function simplifies.
        distinct, places, pattern = [OFF], {0: 0}, []
        for literal in literals:
            if (place := places.setdefault(literal >> 1, len(distinct))) == len(distinct):
                distinct.append(literal)
            pattern.append(2 * place + (literal ^ distinct[place]))
        deciding, rest, inputs = _factors(table, tuple(pattern))
        last = self._gate(rest, tuple(distinct[k] for k in inputs)) if inputs else rest[0]
        return self._chained([(distinct[k >> 1] ^ k & 1, value) for k, value in deciding], last)

    def _chained(self, deciding: list[tuple[int, int]], otherwise: int) -> int:
        """The value that goes with the first literal that is on, or `otherwise` if none is."""
        for literal, value in reversed(deciding):
            otherwise = self._both(literal ^ 1, otherwise ^ value) ^ value
        return otherwise

    def _both(self, first: int, second: int) -> int:
        first, second = min(first, second), max(first, second)
        if first <= ON or first >> 1 == second >> 1:
            return second if first in (ON, second) else OFF
        return self._gate(AND, (first, second))

    def _gate(self, function: Table | Sum, literals: tuple[int, ...]) -> int:
        wire = self._wires.setdefault(gate := Gate(function, literals), len(self.supports))
        if wire == len(self.supports):
            support = 0
            for literal in literals:
                support |= self.supports[literal >> 1]
            self.gates[wire] = gate
            self.supports.append(support)
        return 2 * wire


@functools.lru_cache(maxsize=1024)
def _table_of_sum(gate: Sum) -> Table:
    return bytes(inputs_of(len(gate.weights)) @ np.array(gate.weights) >= gate.level)


@functools.lru_cache(maxsize=4096)
def _factors(table: Table, pattern: tuple[int, ...]) -> _Factors:
    """Simplify a table whose inputs are the literals of `pattern`."""
    inputs = list(range(1, max(pattern, default=0) // 2 + 1))
    doubled, positions = np.arange(1 << len(inputs)) << 1, np.zeros(1 << len(inputs), np.int64)
    for k, literal in enumerate(pattern):
        positions |= ((doubled >> (literal >> 1) ^ literal) & 1) << k
    truth, deciding, k = np.frombuffer(table, np.uint8)[positions], [], 0
    while k < len(inputs):
        halves = [truth.reshape(-1, 2, 1 << k)[:, value].tobytes() for value in (0, 1)]
        decides = [len(set(half)) == 1 for half in halves]
        if halves[0] != halves[1] and not any(decides):
            k += 1
            continue
        if halves[0] != halves[1]:
            deciding.append((2 * inputs[k] + decides[0], halves[not decides[0]][0]))
        truth = np.frombuffer(halves[decides[0]], np.uint8)
        del inputs[k]
        k = 0
    return _Factors(deciding, truth.tobytes(), inputs)
