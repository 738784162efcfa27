"""The order in which constructions and searches are tried, and what they prove."""

import contextlib
import itertools
import math

import numpy as np
from scipy.sparse.csgraph import connected_components

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.components import links
from threshnet.synthesis.cores.fitter import Fitter
from threshnet.synthesis.cube import bits_for
from threshnet.synthesis.machines.circuits import circuit_for, one_gate_each
from threshnet.synthesis.machines.machine import Machine, in_binary
from threshnet.synthesis.machines.refitting import pruned
from threshnet.synthesis.machines.search import Layout
from threshnet.synthesis.machines.structure import constructed

_RANDOM_NODES = 0.4  # for each state. Random codes need more, by Cover's count of labellings.
_MOST_COMPARED = 32  # maps


def smallest(table: Integers, deadline: Deadline, *, one_state: bool) -> tuple[Machine, int]:
    """The smallest machine found for distinct maps, and a proved lower bound on all its nodes."""
    count, size = table.shape
    if size == 1:  # a network needs a node
        return Machine(np.array([[0, 1]]), in_binary(1), np.ones((1, 1), np.int8)), 1
    least, inputs, conflicting = bits_for(size), bits_for(count), _need_more_states(table)
    if one_state and conflicting:
        return _in_two_steps(table, deadline), least + inputs
    # If the elements fill the cube, each has one state. Only then does a layout omit no network.
    forced = size == 2**least
    layout, first = Layout.of(table, one_state=one_state), least + (forced and conflicting)
    best = _in_one_step(table, layout, first, deadline, one_state=one_state)
    found, refuted = layout.by_sat(range(first, best.size - inputs if best else size), deadline)
    if not (best := found or best):
        return _in_two_steps(table, deadline), least + inputs
    if count <= 3:  # with more maps, other values of the inputs might do better
        proofs = refuted if one_state else refuted & {least} if forced else set()
        first = max([first, *(nodes + 1 for nodes in proofs)])
    return best, first + inputs


def _in_one_step(
    table: Integers, layout: Layout, least: int, deadline: Deadline, *, one_state: bool
) -> Machine | None:
    """The better of a construction and random codes. There is always one unless `one_state`."""
    has_fallback, states = len(table) == 1 or not one_state, len(layout.elements)
    limit = states + bits_for(len(table)) + 1 if has_fallback else math.inf
    built = constructed(table, limit, Fitter(deadline.share(1 / 2)), one_state=one_state)
    found = [pruned(built.machine, table, least, Fitter(deadline))] if built else []
    if has_fallback and not (found and len(found[0].weights) <= max(least, _RANDOM_NODES * states)):
        found.append(pruned(layout.by_random_codes(deadline), table, least, Fitter(deadline)))
    return min(found, key=lambda machine: machine.size, default=None)


def _in_two_steps(table: Integers, deadline: Deadline) -> Machine:
    circuit = None
    if built := constructed(table, table.size, Fitter(deadline.share(1 / 2)), one_state=False):
        with contextlib.suppress(Undecided):
            values = built.machine.input_values
            circuit = circuit_for(table, built.code, values, table.size, Fitter(deadline))
    machine = (circuit or one_gate_each(table)).in_two_steps()
    return pruned(machine, table, bits_for(table.shape[1]), Fitter(deadline))


def _need_more_states(table: Integers) -> bool:
    """Whether it is proved that no network applies the maps in one step, with one state each.

    The inputs only shift a node's threshold. So of two maps f and g, one favours the node, and if
    that is g, the node is on at g(v) whenever it is on at f(v). If the arrows from f(v) to g(v)
    form a cycle, as they do for any two permutations, no node can tell its elements apart.
    """
    size = table.shape[1]
    return any(
        connected_components(links(size, one, other), connection="strong")[0] < size
        for one, other in itertools.combinations(table[:_MOST_COMPARED], 2)
    )
