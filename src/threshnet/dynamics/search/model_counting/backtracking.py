"""Listing fixed points by backtracking, which is quick where they are plentiful."""

from collections.abc import Iterator

import numpy as np

from threshnet.dynamics.search.model_counting.propagation import (
    COLUMNS,
    SPIN,
    Wiring,
    assign,
    branching_variable,
    full_queue,
    lay_out,
    propagate,
)
from threshnet.dynamics.simulation.words import loop
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.jit import signed

MOST_CELLS = 1 << 22  # nodes times rows; the table of rows is copied for each branch

_WEIGHTS_PER_CALL = 1 << 22


def starts_of_fixed_points(form: IntegerForm) -> Iterator[Bits]:
    """Yield one state that leads to each fixed point, in batches, which may be empty.

    The state differs from the fixed point only in nodes that simply follow the others.
    """
    rows, queue = np.arange(form.size), full_queue(form.size)
    wiring, table = lay_out(form, rows)
    tables = np.empty((form.node_count + 1, *table.shape), np.int64)
    waiting = int(propagate(wiring, table, queue))
    tables[0] = table
    levels = (rows >= form.node_count).astype(np.int64)  # no gate is branched on
    tries = 1 + _WEIGHTS_PER_CALL // (form.size + len(form.weights))
    while waiting:
        states = np.empty((tries, form.node_count), np.bool_)
        waiting, found = _backtrack(wiring, tables, waiting, queue, rows, levels, states)
        yield states[:found]


@loop
def _backtrack(
    wiring: Wiring,
    tables: Integers,
    waiting: int,
    queue: Integers,
    rows: Integers,
    levels: Integers,
    states: Bits,
) -> tuple[int, int]:
    """Work on a stack of tables, one try for each row of `states`.

    Return how many tables are still waiting, and how many states were found.
    """
    found = 0
    for _ in range(len(states)):
        if not waiting:
            break
        waiting -= 1
        table = tables[waiting]
        variable = branching_variable(table, rows, levels)
        if variable < 0:
            for node in range(states.shape[1]):
                states[found, node] = table[node, SPIN] == 1
            found += 1
            continue
        for row in rows:
            for column in range(COLUMNS):
                tables[waiting + 1, row, column] = table[row, column]
        assign(wiring, table, queue, variable, signed(1))
        if propagate(wiring, table, queue):
            waiting += 1
        else:  # the copy takes the place of the contradiction
            for row in rows:
                for column in range(COLUMNS):
                    table[row, column] = tables[waiting + 1, row, column]
        assign(wiring, tables[waiting], queue, variable, signed(-1))
        waiting += propagate(wiring, tables[waiting], queue)
    return waiting, found
