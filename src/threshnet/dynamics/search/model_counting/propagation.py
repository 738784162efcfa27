"""What follows for a fixed point once some of its values are known.

Each row is a variable and a condition, which says that the variable agrees with its field. A
condition is *open* until it holds whatever the unset variables are.
"""

from typing import NamedTuple

import numpy as np

from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Integers
from threshnet.runtime.jit import inlined, kernel

# The columns of a table with the state of each row.
SPIN = 0  # -1 or +1; 0 while it is unset
OPEN = 1
LOW, HIGH = 2, 3  # the least and the greatest field that is still possible, without the self-loop
READERS = 4  # how many other rows with open conditions read an unset variable
COLUMNS = 5

_DROPPED = 2  # in place of a spin


class Wiring(NamedTuple):
    """The weights by target and by source, with the self-loops apart."""

    input_starts: Integers
    inputs: Integers  # a source and its weight in each row
    output_starts: Integers
    outputs: Integers  # a target and its weight in each row
    self_loops: Integers


def lay_out(form: IntegerForm, places: Integers) -> tuple[Wiring, Integers]:
    """The wiring, and the table of rows with nothing set. Row i moves to `places[i]`."""
    size, loops = form.size, form.targets == form.sources
    targets, sources = places[form.targets], places[form.sources]
    self_loops, spans, bias = np.zeros((3, size), np.int64)
    self_loops[targets[loops]], bias[places] = form.weights[loops], form.bias
    targets, sources, weights = targets[~loops], sources[~loops], form.weights[~loops]
    np.add.at(spans, targets, np.abs(weights))

    def grouped(keys: Integers, others: Integers) -> tuple[Integers, Integers]:
        order = np.argsort(keys, kind="stable")
        starts = keys[order].searchsorted(np.arange(size + 1))
        return starts, np.column_stack((others, weights))[order]

    table = np.zeros((size, COLUMNS), np.int64)
    table[:, OPEN], table[:, READERS] = 1, np.bincount(sources, minlength=size)
    table[:, LOW], table[:, HIGH] = bias - spans, bias + spans
    return Wiring(*grouped(targets, sources), *grouped(sources, targets), self_loops), table


@kernel(_nrt=False)
def propagate(wiring: Wiring, table: Integers, queue: Integers) -> bool:
    """Examine the queued rows until nothing more follows. Return False at a contradiction."""
    consistent = True
    while queue[-1] != len(table):
        row = queue[-1]
        queue[-1], queue[row] = queue[row], -1
        if not (consistent and table[row, OPEN]):
            continue
        spin, loop = table[row, SPIN], wiring.self_loops[row]
        # By how much the field can still favour each value, at best and at worst.
        best_on, best_off = loop + table[row, HIGH], loop - table[row, LOW]
        worst_on, worst_off = loop + table[row, LOW], loop - table[row, HIGH]
        if not spin:
            if best_on < 0 or best_off < 0:
                assign(wiring, table, queue, row, -1 if best_on < 0 else 1)
            elif worst_on > 0 and worst_off > 0:
                _close(wiring, table, queue, row)
            elif not loop and not table[row, READERS]:
                # Whatever its inputs are, exactly one value agrees, and nothing else needs it.
                table[row, SPIN] = _DROPPED
                _close(wiring, table, queue, row)
        elif (worst_on if spin > 0 else worst_off) > 0:
            _close(wiring, table, queue, row)
        elif (margin := best_on if spin > 0 else best_off) < 0:
            consistent = False
        else:
            for k in range(wiring.input_starts[row], wiring.input_starts[row + 1]):
                source, weight = wiring.inputs[k, 0], wiring.inputs[k, 1]
                if 2 * abs(weight) > margin and not table[source, SPIN]:
                    assign(wiring, table, queue, source, spin if weight > 0 else -spin)
    return consistent


def full_queue(size: int) -> Integers:
    """A queue that holds every row.

    A queue is a linked list. Entry i is the row after row i, `size` after the last row, and -1
    if row i is not queued. One more entry holds the first row.
    """
    return np.roll(np.arange(size + 1), -1)


@kernel(_nrt=False)
def assign(wiring: Wiring, table: Integers, queue: Integers, row: int, spin: int) -> None:
    """Set a variable, and queue the conditions that it takes part in."""
    table[row, SPIN] = spin
    _enqueue(queue, row)
    for k in range(wiring.output_starts[row], wiring.output_starts[row + 1]):
        target, change = wiring.outputs[k, 0], 2 * spin * wiring.outputs[k, 1]
        if table[target, OPEN]:
            table[target, LOW if change > 0 else HIGH] += change
            _enqueue(queue, target)


@inlined
def branching_variable(table: Integers, rows: Integers, levels: Integers) -> int:
    """Among the unset variables of the lowest level, the one in the most open conditions, or -1."""
    best, best_rank = -1, (0, 0)
    for row in rows:
        rank = -levels[row], table[row, READERS] + table[row, OPEN]
        if not table[row, SPIN] and (best < 0 or rank >= best_rank):
            best, best_rank = row, rank
    return best


@inlined
def _close(wiring: Wiring, table: Integers, queue: Integers, row: int) -> None:
    table[row, OPEN] = 0
    for k in range(wiring.input_starts[row], wiring.input_starts[row + 1]):
        source = wiring.inputs[k, 0]
        if not table[source, SPIN]:
            table[source, READERS] -= 1
            if not table[source, READERS]:
                _enqueue(queue, source)


@inlined
def _enqueue(queue: Integers, row: int) -> None:
    if queue[row] < 0:
        queue[row], queue[-1] = queue[-1], row
