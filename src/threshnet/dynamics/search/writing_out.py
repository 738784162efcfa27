"""Writing out the cycles of the whole network, given one state of each in the parts.

The nodes outside the parts are computed all the way round a cycle, one node after another.
Simulating until they catch up would take as many steps as their longest chain has nodes.
"""

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.search.known_cycles import Stop, stop_reason
from threshnet.dynamics.search.products import Starts
from threshnet.dynamics.search.reduction import Reduction
from threshnet.dynamics.simulation.tally import unroll
from threshnet.dynamics.simulation.words import ONE, compare
from threshnet.errors import Undecided
from threshnet.network.stepping import Rows
from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.bits import text_order, words_to_packed
from threshnet.runtime.clock import Deadline
from threshnet.runtime.jit import kernel

_WEIGHTS_PER_BATCH = 1 << 24  # how many are added up between two looks at the clock


def write_out(
    reduction: Reduction, starts: Starts, deadline: Deadline
) -> tuple[Cycles, Stop | None]:
    """The cycles in the order of their least states, or as many as there is time for."""
    form, done = reduction.form, list[Cycles]()
    batches = np.cumsum(starts.periods) * (form.size + len(form.weights)) // _WEIGHTS_PER_BATCH
    cuts = np.flatnonzero(np.diff(batches)) + 1
    stop: Stop | None = None
    try:
        for batch in np.split(np.arange(len(batches)), cuts) if len(batches) else ():
            if done:  # the first batch is brief, and should not be lost to a compilation
                deadline.check()
            partial = unroll(form, starts.words[batch], starts.periods[batch], deadline)
            done.append(_with_followers(reduction, partial, deadline))
    except (Undecided, KeyboardInterrupt) as error:
        stop = stop_reason(error)
    if not done:
        return Cycles.of(len(reduction.on), []), stop
    packed = np.concatenate([cycles.packed for cycles in done])
    bounds = np.cumsum(np.concatenate([[0], *(cycles.periods for cycles in done)]))
    joined = Cycles(len(reduction.on), packed, bounds)
    return joined.take(text_order(joined.least_words())), stop


def _with_followers(reduction: Reduction, cycles: Cycles, deadline: Deadline) -> Cycles:
    """Correct the followers in every state, and turn each cycle to start at its least state."""
    form, words, turns = reduction.form, cycles.words(), np.zeros(len(cycles), np.int64)
    before = np.arange(len(words)) - 1
    before[cycles.starts[:-1]] = cycles.starts[1:] - 1
    calls = 1 + len(words) * len(form.weights) // _WEIGHTS_PER_BATCH
    gates_on = np.zeros(form.size, np.bool_)
    for call, nodes in enumerate(np.array_split(reduction.followers, calls)):
        if call > 1:
            deadline.check()
        _compute_nodes(form.rows, form.block_of, form.gate_starts, nodes, before, words, gates_on)
    _find_least(words, cycles.starts, turns)
    corrected = Cycles(cycles.size, words_to_packed(words, cycles.size), cycles.starts)
    return corrected.take(np.arange(len(cycles)), turns) if turns.any() else corrected


@kernel(_nrt=False, interpretable=True)
def _compute_nodes(
    rows: Rows,
    block_of: Integers,
    gate_starts: Integers,
    nodes: Integers,
    before: Integers,
    states: Words,
    gates_on: Bits,
) -> None:
    """Set the nodes in every state. `before` gives the row of each state's predecessor."""
    indptr, sources, weights, bias = rows
    for node in nodes:
        bit, end = np.uint64(node & 63), gate_starts[node + 1]
        for state in range(len(states)):
            field = 0
            for gate in range(gate_starts[node], end + 1):
                row = gate if gate < end else node  # the node's own row comes after its gates
                field = bias[row]
                for k in range(indptr[row], indptr[row + 1]):
                    source = sources[k]
                    if source >= gate_starts[0]:
                        on = gates_on[source]
                    else:
                        seen = state if block_of[source] < block_of[row] else before[state]
                        on = states[seen, source >> 6] >> np.uint64(source & 63) & ONE != 0
                    field += weights[k] * (2 * on - 1)
                gates_on[row] = field > 0
            word = states[state, node >> 6]
            states[state, node >> 6] = word & ~(ONE << bit) | np.uint64(field > 0) << bit


@kernel(_nrt=False, interpretable=True)
def _find_least(states: Words, starts: Integers, turns: Integers) -> None:
    """Note how many steps into each cycle its least state lies."""
    for cycle in range(len(turns)):
        for turn in range(1, starts[cycle + 1] - starts[cycle]):
            if compare(states[starts[cycle] + turn], states[starts[cycle] + turns[cycle]]) < 0:
                turns[cycle] = turn
