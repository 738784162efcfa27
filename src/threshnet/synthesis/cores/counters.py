"""Small networks whose cycles have given lengths, by construction."""

import collections

import numpy as np

from threshnet.runtime.arrays import Integers, Spins
from threshnet.synthesis.cube import bits_for, numbered_states, spins
from threshnet.synthesis.design import network_of
from threshnet.synthesis.transition_graph import Solution


def full_cycle(size: int) -> Integers:
    """Self-dual weights that make one cycle through all states.

    Each field is 1 or -1 when all nodes agree, and at least 3 in absolute value otherwise. A small
    change can therefore give the state of all ones any successor without altering anything else.
    """
    weights = np.full((1, 1), -1)[:size, :size]
    for n in range(1, size):
        last = np.append(np.full(n, -2), 2 * n - 1)
        weights = np.vstack([np.column_stack([2 * weights, -3 * weights.sum(axis=1)]), last])
    return weights


def mirror_cycle(half: int) -> Solution:
    """A self-dual network whose only cycle is its own mirror image, and that cycle's first half."""
    weights = full_cycle(1 + bits_for(half))
    states = _ending_at_ones(weights)[-half:]
    weights[:, 0] -= states[0] + weights.sum(axis=1)
    return Solution(states, weights)


def counter_size(lengths: list[int]) -> int:
    """The number of nodes of `counter`."""
    copies = collections.Counter(lengths)
    return bits_for(max(copies)) + len(copies) - 1 + bits_for(max(copies.values()))


def counter(lengths: list[int]) -> Solution:
    """A network with thresholds that has exactly these cycle lengths, and the cycles' states.

    It has three groups of nodes. The first runs through a full cycle that is cut short. Selector
    nodes say at which length it is cut. The last group holds a binary number that tells cycles of
    one length apart. The selectors and the number settle by themselves.
    """
    copies = collections.Counter(lengths)
    kinds, counts = list(copies), np.array(list(copies.values()))
    size, digits = counter_size(lengths), bits_for(int(counts.max()))
    width = size - digits - len(kinds) + 1
    cycle, selectors, number = slice(width), slice(width, size - digits), slice(size - digits, size)
    weights = np.zeros((size, size + 1), np.int64)

    def add_by_kind(rows: slice, biases: Integers) -> None:
        """Add `biases[k]` to some nodes while length k is selected. Length 0 has no selector."""
        weights[rows, selectors] += (halves := (biases[1:] - biases[0]).T // 2)
        weights[rows, -1] += biases[0] + halves.sum(axis=1)

    weights[cycle, cycle] = full = full_cycle(width)
    orbit = _ending_at_ones(full)
    add_by_kind(cycle, orbit[[-length for length in kinds]] - full.sum(axis=1))
    # A selector stays on only while it is alone.
    weights[selectors, selectors] = 2 * np.eye(len(kinds) - 1, dtype=np.int64) - 1
    weights[selectors, -1] = 2 - len(kinds)
    # A digit stays on only while the number is below the count of its kind.
    weights[number, number] = 2**digits * np.eye(digits, dtype=np.int64) - 2 ** np.arange(digits)
    add_by_kind(number, np.repeat(2 * counts[:, None] - 2 ** (digits + 1), digits, axis=1))

    position = {length: k for k, length in enumerate(kinds)}
    seen: dict[int, int] = collections.defaultdict(lambda: -1)
    serials = []
    for length in lengths:
        seen[length] += 1
        serials.append(seen[length])
    chosen = np.array([position[length] for length in lengths])[:, None] == np.arange(1, len(kinds))
    settled = np.repeat(
        np.hstack([spins(chosen), numbered_states(np.array(serials), digits)]), lengths, 0
    )
    phases = np.arange(sum(lengths)) - np.repeat(np.cumsum(lengths), lengths)
    return Solution(np.hstack([orbit[phases], settled]), weights)


def _ending_at_ones(full: Integers) -> Spins:
    """The states of a full cycle, of which the last is all ones."""
    if not len(full):
        return np.ones((1, 0), np.int8)
    return spins(network_of(full).form.orbit(np.ones(len(full), bool), 2 ** len(full)))
