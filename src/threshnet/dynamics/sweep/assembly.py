"""From the tally of all swept words to the landscape of all states."""

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.basins import Landscape
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.sweep.engine import Tally
from threshnet.dynamics.sweep.plan import Plan
from threshnet.dynamics.sweep.stepping import Machine, step
from threshnet.network import Network
from threshnet.runtime.arrays import Integers
from threshnet.runtime.bits import pack
from threshnet.runtime.jit import kernel
from threshnet.runtime.memory import require_memory

_TEXT, _SMALLNESS, _START, _PERIOD = range(4)  # the first two are the keys of the order
_BYTES_AN_ATTRACTOR = 128


def assemble(net: Network, plan: Plan, tally: Tally) -> Landscape:
    """Unfold mirror images, restore the neurons that were not swept, and sort."""
    most = len(tally.leaders) << plan.mirrored
    require_memory(
        most * _BYTES_AN_ATTRACTOR, f"The core has outgrown memory. Sorting {most:,} cycles"
    )
    table = np.empty((4, most), np.int64)
    count, core_size = _trace(plan.machine, plan.neurons, tally.leaders, tally.counts, table)
    table = table[:, np.lexsort(table[:2, :count])]

    row = pack(net.bits(np.zeros(net.size, np.bool_)))
    require_memory(
        core_size * len(row), f"The core has outgrown memory. Listing {core_size:,} states"
    )
    packed, starts = row[None].repeat(core_size, axis=0), np.zeros(count + 1, np.int64)
    _write(plan.machine, plan.neurons, table[_START].copy(), table[_PERIOD].copy(), packed, starts)

    unswept = len(plan.neurons) - plan.swept
    basins, transients = -table[_SMALLNESS] << unswept - plan.mirrored, tally.depths << unswept
    # Every state was counted one step deeper than its successor, which is wrong for the core.
    transients[0], transients[1] = core_size, transients[1] - core_size
    transients = transients if transients[-1] else transients[:1]
    for array in packed, starts, basins, transients:
        array.flags.writeable = False
    return Landscape(net, Cycles(net.size, packed, starts), basins, transients)


@kernel
def _trace(
    machine: Machine, neurons: Integers, leaders: Integers, counts: Integers, table: Integers
) -> tuple[int, int]:
    """Give each cycle a column of the table; return the number of cycles, and of their states."""
    in_text = np.empty(len(neurons), np.int64)
    for bit in range(len(neurons)):
        in_text[bit] = 1
        for other in neurons:
            in_text[bit] <<= other > neurons[bit]

    column = core_size = 0
    for k in range(len(leaders)):
        for twin in range(2 if machine.mirror else 1):
            first = state = leaders[k] ^ twin * machine.mirror
            least, period, own_mirror = 1 << 62, 0, False
            while not period or state != first:
                text = 0
                for bit in range(len(neurons)):
                    text |= in_text[bit] & -(state >> bit & 1)
                if text < least:
                    least, table[_START, column] = text, state
                own_mirror |= machine.mirror != 0 and state == first ^ machine.mirror
                state, period = step(machine, state), period + 1
            table[_TEXT, column], table[_PERIOD, column] = least, period
            table[_SMALLNESS, column] = -counts[k] << own_mirror
            column, core_size = column + 1, core_size + period
            if own_mirror:
                break
    return column, core_size


@kernel
def _write(
    machine: Machine,
    neurons: Integers,
    firsts: Integers,
    periods: Integers,
    packed: NDArray[np.uint8],
    starts: Integers,
) -> None:
    for k in range(len(firsts)):
        state, starts[k + 1] = firsts[k], starts[k] + periods[k]
        for row in range(starts[k], starts[k + 1]):
            for bit in range(len(neurons)):
                packed[row, neurons[bit] >> 3] |= (state >> bit & 1) << 7 - (neurons[bit] & 7)
            state = step(machine, state)
