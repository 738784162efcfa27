"""Stepping the nodes whose rules need gates, without giving the gates bits in the word.

Each such rule becomes a truth table, so its cost does not depend on the number of its gates. A rule
with too many inputs for a table runs its gates on 64 states at a time.
"""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from threshnet.network.integer_form import IntegerForm
from threshnet.network.stepping import Rows, step_lanes
from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.bits import WORD_BITS, from_numbers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.jit import inlined, kernel, signed

BATCH = 2048  # states that `apply_rules` takes at most

_MOST_TABULATED = 22  # inputs; the table then takes 512 KiB
_WEIGHTS_PER_CALL = 1 << 22  # the work of one kernel call, during which Ctrl-C has to wait
# The rows of `RuleTables.rules`. The first two are masks of bits in a word.
_OUTPUT, _INPUTS, _FIRST_ROW, _END_ROW, _TABLE = range(5)


class RuleTables(NamedTuple):
    """What a step of the rules needs. Each thread must have its own `copy`."""

    rules: Integers  # a column for each rule; its _TABLE is -1 if it has too many inputs
    truth: Integers  # the truth tables, 64 entries to a word; lower bits of the state vary faster
    places: NDArray[np.int32]  # [rule, byte, value] is that byte's share of the place in a table
    shifts: tuple[int, ...]  # of each byte of a state; kernels are compiled for their number
    rows: Rows  # those of the integer form
    order: Integers  # each rule's gates and then its node, from _FIRST_ROW up to _END_ROW
    counting: Integers  # 1, 2, 3, ...: as a schedule, this updates one row at a time
    nodes: Integers  # the node of each bit
    lanes: Words  # scratch space for `step_lanes`
    before: Integers  # scratch space for the states before a step

    def copy(self) -> "RuleTables":
        """The same tables with new scratch space."""
        return self._replace(lanes=self.lanes.copy(), before=self.before.copy())


def rule_inputs(form: IntegerForm) -> dict[int, Integers]:
    """For each node that reads a gate, the nodes that it reads directly or through its gates."""
    inputs = {}
    for node in np.unique(form.gate_owners).tolist():
        (own, _), gates = form.row(node), form.gates_of(node)
        if (own >= form.node_count).any():
            of_gates = form.sources[form.indptr[gates.start] : form.indptr[gates.stop]]
            sources = np.union1d(own, of_gates).astype(np.int64)
            inputs[node] = sources[sources < form.node_count]
    return inputs


def without_rules(form: IntegerForm) -> IntegerForm:
    """The form without its gates, in which every node that read a gate is always off."""
    if not form.gate_count:
        return form
    count, targets = form.node_count, form.targets
    plain = np.arange(form.size) < count
    plain[targets[form.sources >= count]] = False
    kept = plain[targets]
    indptr = targets[kept].searchsorted(np.arange(count + 1))
    _, block_of = np.unique(form.block_of[:count], return_inverse=True)
    bias = np.where(plain, form.bias, -1)[:count]
    return IntegerForm(indptr, form.sources[kept], form.weights[kept], bias, block_of)


def rule_tables(
    form: IntegerForm, nodes: Integers, byte_count: int, deadline: Deadline
) -> RuleTables | None:
    """The tables for words whose bits are the given nodes, or None if no node reads a gate."""
    inputs = rule_inputs(form) if form.gate_count else {}
    if not inputs:
        return None
    rules = np.empty((5, len(inputs)), np.int64)
    places = np.zeros((len(inputs), byte_count, 256), np.int32)
    order: list[int] = []
    bit_of, length = np.zeros(form.node_count, np.int64), 0
    bit_of[nodes] = range(len(nodes))
    bits_of_bytes = from_numbers(np.arange(256), 8).T.astype(np.int32)
    for rule, (node, sources) in enumerate(inputs.items()):
        bits, first_row, table = np.sort(bit_of[sources]), len(order), -1
        order += [*form.gates_of(node), node]
        if len(bits) <= _MOST_TABULATED:
            table, length = length, length + _table_length(len(bits))
            worth = np.zeros(8 * byte_count, np.int32)
            worth[bits] = 1 << np.arange(len(bits))
            places[rule] = worth.reshape(-1, 8) @ bits_of_bytes
        rules[:, rule] = 1 << bit_of[node], (1 << bits).sum(), first_row, len(order), table
    tables = RuleTables(
        rules,
        np.empty(length, np.int64),
        places,
        tuple(range(0, 8 * byte_count, 8)),
        form.rows,
        np.array(order, np.int64),
        np.arange(1, form.size + 1),
        nodes,
        np.zeros((2, form.size), np.uint64),
        np.empty(BATCH, np.int64),
    )
    stride = max(1, _WEIGHTS_PER_CALL // (len(form.weights) + WORD_BITS))
    for rule, sources in enumerate(inputs.values()):
        state, end = 0, _table_length(len(sources)) if rules[_TABLE, rule] >= 0 else 0
        for start in range(0, end, stride):
            deadline.check()
            state = _tabulate(tables, rule, state, start, min(start + stride, end))
    return tables


def _table_length(input_count: int) -> int:
    return max(1, (1 << input_count) // WORD_BITS)


@kernel(_nrt=False)
def _tabulate(tables: RuleTables, rule: int, state: int, start: int, end: int) -> int:
    """Fill some words of a rule's table, from `state` on. Return the state that comes next."""
    inputs, states = tables.rules[_INPUTS, rule], tables.before[:WORD_BITS]
    for word in range(start, end):
        for k in range(WORD_BITS):
            states[k], state = state, state - inputs & inputs  # count in the input bits alone
        tables.truth[tables.rules[_TABLE, rule] + word] = _run_gates(tables, rule, states)
    return state


@kernel(_nrt=False)
def _run_gates(tables: RuleTables, rule: int, states: Integers) -> int:
    """A word whose bit k is the rule's value in `states[k]`, for at most 64 states."""
    values, inputs = tables.lanes[0], tables.rules[_INPUTS, rule]
    while inputs:
        bit, lanes = trailing_zeros(inputs), 0
        for k in range(len(states)):
            lanes |= (states[k] >> bit & 1) << k
        values[tables.nodes[bit]] = lanes
        inputs &= inputs - 1
    order = tables.order[tables.rules[_FIRST_ROW, rule] : tables.rules[_END_ROW, rule]]
    step_lanes(tables.rows, (order, tables.counting[: len(order)]), values, tables.lanes[1])
    return signed(values[order[-1]])


@inlined
def _entries_from(tables: RuleTables, rule: int, state: int) -> int:
    """A word of a rule's truth table, shifted so that the entry of `state` is its lowest bit."""
    place = 0
    for byte in range(len(tables.shifts)):
        place += tables.places[np.uint64(rule), byte, state >> 8 * byte & 255]
    table = tables.rules[_TABLE, np.uint64(rule)]
    return int(tables.truth[np.uint64(table + (place >> 6))] >> (place & 63))


@kernel(_nrt=False)
def apply_rules(tables: RuleTables, block: int, after: Integers, consecutive: np.bool_) -> None:
    """Set the bits in `block` that rules turn on, in the successors of `tables.before`.

    Those bits of `after` must be 0. `consecutive` promises that the states count upwards from a
    multiple of their number, which is a power of 2.
    """
    before = tables.before[: len(after)]
    for rule in range(tables.rules.shape[1]):
        output = tables.rules[_OUTPUT, rule] & block
        if not output:
            continue
        if tables.rules[_TABLE, rule] < 0:
            for start in range(0, len(after), WORD_BITS):
                values = _run_gates(tables, rule, before[start : start + WORD_BITS])
                part = after[start : start + WORD_BITS]
                for k in range(len(part)):
                    part[k] |= output & -(values >> k & 1)
        elif consecutive:
            # 64 neighbours differ in their lowest 6 bits, so their entries are in one word.
            low_places = tables.places[rule, 0]
            for start in range(0, len(after), WORD_BITS):
                entries = _entries_from(tables, rule, before[start])
                part = after[start : start + WORD_BITS]
                for k in range(len(part)):
                    part[k] |= output & -(entries >> low_places[k] & 1)
        else:
            for k in range(len(after)):
                after[k] |= output & -(_entries_from(tables, rule, before[k]) & 1)
