"""Find the unwanted cycles of a network, and the few nodes that keep each one going."""

from typing import TYPE_CHECKING

import numpy as np

from threshnet import dynamics
from threshnet.dynamics.cycles import Cycles
from threshnet.errors import Undecided
from threshnet.runtime.arrays import Bits, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.cube import spins
from threshnet.synthesis.design import network_of

if TYPE_CHECKING:
    from threshnet.dynamics.search.result import Search

_AT_ONCE = 64
_QUICK_SWEEP = 18  # nodes up to which visiting every state is as quick as sampling
_RUNS, _MOST_STEPS = 64, 4096
_MOST_LISTED = 2000  # cycles besides the wanted ones
_MOST_TRAPS = 6
_MOST_OPEN = 4  # free inputs of unknown sign; each one doubles a node's share of a clause


def spurious_cycles(weights: Integers, wanted: Spins, deadline: Deadline) -> list[Spins]:
    """Some cycles that contain no `wanted` state. An empty list proves that there are none.

    In a self-dual network, the mirror images of the states are wanted too.
    """

    def unwanted(cycles: Cycles) -> list[Spins]:
        numbers = np.setdiff1d(np.arange(len(cycles)), cycles.find(allowed))
        shortest = numbers[np.argsort(cycles.periods[numbers], kind="stable")[:_AT_ONCE]]
        return [spins(cycles.bits(number)) for number in shortest.tolist()]

    def listed(max_period: int | None) -> "Search":
        limit, seconds = len(allowed) + _MOST_LISTED, deadline.remaining
        return dynamics.attractors(
            network, max_period=max_period, limit=limit, timeout=seconds, progress=False
        )

    network, allowed = network_of(weights), _with_mirror_images(wanted, weights) > 0
    if network.size <= _QUICK_SWEEP:
        return unwanted(
            dynamics.landscape(network, progress=False, timeout=deadline.remaining).cycles
        )
    sample = dynamics.sample(
        network, _RUNS, max_steps=_MOST_STEPS, timeout=deadline.remaining, threads=1, progress=False
    )
    cycles = unwanted(sample.cycles)
    # Where there is one fixed point, there are often many whose basins are too small to sample.
    if (sample.cycles.periods == 1).any() and (steady := listed(1)).complete:
        cycles = unwanted(steady.cycles) + [cycle for cycle in cycles if len(cycle) > 1]
    if cycles:
        return cycles
    search = listed(None)
    if not (cycles := unwanted(search.cycles)) and not search.complete:
        deadline.check()
        raise Undecided("The search for further attractors could not be completed.")
    return cycles


def traps(
    cycles: list[Spins],
    weights: Integers,
    unsigned: Bits,
    wanted: Spins,
    random: np.random.Generator,
) -> list[Spins]:
    """Some of the spurious cycles, with as many values as possible freed and marked with 0.

    Each row is then a subcube that leads into the next one, and that holds no `wanted` state. Any
    network that does the same on these subcubes has a spurious cycle, whatever its free nodes do.
    `unsigned` marks the allowed edges that may have either sign.
    """
    found: list[Spins] = []
    for cycle in cycles:
        known = any((trap * cycle[0] >= 0).all(axis=1).any() for trap in found)
        if not known and len(found) < _MOST_TRAPS:
            found.append(_widened(cycle, weights, unsigned, wanted, random))
    return found


def _widened(
    cycle: Spins, weights: Integers, unsigned: Bits, wanted: Spins, random: np.random.Generator
) -> Spins:
    """Try to free each node in turn, along with all values that then become uncertain."""
    from scipy.sparse import csr_array

    size = len(weights)
    edges, biases = csr_array(weights[:, :size]), weights[:, size:].sum(axis=1, keepdims=True)
    strengths, open_edges = abs(edges), csr_array(unsigned[:, :size].astype(np.int64))
    allowed, before = _with_mirror_images(wanted, weights), np.arange(len(cycle)) - 1
    values = cycle.T.astype(np.int64)
    for node in random.permutation(size).tolist():
        tried = values.copy()
        lost = np.zeros(values.shape, bool)
        lost[node] = values[node] != 0
        while lost.any():
            tried[lost] = 0
            if (allowed @ tried[:, 0] == np.count_nonzero(tried[:, 0])).any():
                break
            inputs = tried[:, before]
            free = 1 - np.abs(inputs)
            unsure = (edges @ inputs + biases) * tried <= strengths @ free
            lost = (unsure | (open_edges @ free > _MOST_OPEN)) & (tried != 0)
        else:
            values = tried
    return values.T.astype(np.int8)


def _with_mirror_images(states: Spins, weights: Integers) -> Spins:
    self_dual = weights.shape[1] == len(weights)
    return np.vstack([states, -states]) if self_dual else states
