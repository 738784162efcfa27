"""Turning the counts of the swept words into the landscape of all states."""

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.sweep.engine import BasinCounts
from threshnet.dynamics.sweep.plan import Plan
from threshnet.dynamics.sweep.stepping import StepTables, step
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Integers
from threshnet.runtime.bits import pack
from threshnet.runtime.jit import kernel
from threshnet.runtime.memory import require_memory

# The rows of the table of cycles. It is sorted by basin, and then by the least state as text.
_TEXT, _MINUS_BASIN, _START, _PERIOD = range(4)
_BYTES_PER_ATTRACTOR = 128


def assemble(
    form: IntegerForm, plan: Plan, counts: BasinCounts
) -> tuple[Cycles, Integers, Integers]:
    """Return the cycles, their basins and the transients, as a `Landscape` holds them.

    This adds the mirror images and the nodes that were not swept, and sorts the cycles.
    """
    nodes, swept, mirrored, _ = plan.layout
    most = len(counts.representatives) << mirrored
    require_memory(
        most * _BYTES_PER_ATTRACTOR, f"The core has outgrown memory. Sorting {most:,} cycles"
    )
    table = np.empty((4, most), np.int64)
    count, core_size = _trace(plan.tables, nodes, counts.representatives, counts.basins, table)
    table = table[:, np.lexsort(table[:2, :count])]

    held_on = form.bias[: form.node_count] > 0
    held_on[nodes] = False
    row = pack(held_on)
    require_memory(
        core_size * len(row), f"The core has outgrown memory. Listing {core_size:,} states"
    )
    packed, starts = row[None].repeat(core_size, axis=0), np.zeros(count + 1, np.int64)
    _write(plan.tables, nodes, table[_START].copy(), table[_PERIOD].copy(), packed, starts)

    unswept = len(nodes) - swept
    basins, transients = -table[_MINUS_BASIN] << unswept - mirrored, counts.depths << unswept
    # Every state was counted one step deeper than its successor, which is wrong for the core.
    transients[0], transients[1] = core_size, transients[1] - core_size
    transients = transients if transients[-1] else transients[:1]
    return Cycles(form.node_count, packed, starts), basins, transients


@kernel
def _trace(
    tables: StepTables,
    nodes: Integers,
    representatives: Integers,
    basins: Integers,
    table: Integers,
) -> tuple[int, int]:
    """Give each cycle a column of the table; return the number of cycles, and of their states."""
    in_text = np.empty(len(nodes), np.int64)
    for bit in range(len(nodes)):
        in_text[bit] = 1
        for other in nodes:
            in_text[bit] <<= other > nodes[bit]

    column = core_size = 0
    for k in range(len(representatives)):
        for twin in range(2 if tables.mirror else 1):
            first = state = representatives[k] ^ twin * tables.mirror
            least, period, own_mirror = 1 << 62, 0, False
            while not period or state != first:
                text = 0
                for bit in range(len(nodes)):
                    text |= in_text[bit] & -(state >> bit & 1)
                if text < least:
                    least, table[_START, column] = text, state
                own_mirror |= tables.mirror != 0 and state == first ^ tables.mirror
                state, period = step(tables, state), period + 1
            table[_TEXT, column], table[_PERIOD, column] = least, period
            table[_MINUS_BASIN, column] = -basins[k] << own_mirror
            column, core_size = column + 1, core_size + period
            if own_mirror:
                break
    return column, core_size


@kernel
def _write(
    tables: StepTables,
    nodes: Integers,
    firsts: Integers,
    periods: Integers,
    packed: NDArray[np.uint8],
    starts: Integers,
) -> None:
    """Write the states of each cycle into `packed`, and where each cycle starts into `starts`."""
    for k in range(len(firsts)):
        state, starts[k + 1] = firsts[k], starts[k] + periods[k]
        for row in range(starts[k], starts[k + 1]):
            for bit in range(len(nodes)):
                packed[row, nodes[bit] >> 3] |= (state >> bit & 1) << 7 - (nodes[bit] & 7)
            state = step(tables, state)
