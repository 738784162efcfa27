"""One update of all states at once, as a matrix that is never written out.

Row s, column t has the chance of going from state s to state t. `matrix @ values` thus gives
expectations, and `matrix.T @ chances` carries chances forward.
"""

import copy
import functools
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.markov.elimination import plus_product
from threshnet.dynamics.markov.free_states import OTHER, FreeStates
from threshnet.dynamics.markov.lanes import (
    LANES,
    add_product,
    add_where,
    filled,
    flipped,
    load,
    store,
)
from threshnet.dynamics.noise import Noise
from threshnet.network import Network
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.intrinsics import prefetch
from threshnet.runtime.jit import kernel
from threshnet.runtime.memory import require_memory
from threshnet.runtime.parallel import spread
from threshnet.runtime.work import Work

MOST_NODES = 20
"""The most free nodes whose states are followed."""
MOST_TOGETHER = 16
"""The most free nodes that noise updates all at once. A schedule of smaller blocks allows more."""

_STATES_A_TURN = 1 << 16
_NONE = np.zeros(0)
_AHEAD, _LANES_A_LINE = 2, 8  # rows to prefetch ahead, and floats in a line of the cache


def excess(net: Network, *, asynchronous: bool, noisy: bool) -> str | None:
    """Why the chances of a network's states cannot be followed, or None if they can."""
    free = len(net.free)
    if free > MOST_NODES:
        return f"Exact chances reach {MOST_NODES} free nodes, and the network has {free:,}."
    if noisy and not asynchronous and free:
        largest = max(map(len, _blocks_of(net)))
        if free + largest > 2 * MOST_TOGETHER:
            return (
                f"With noise, exact chances reach {MOST_TOGETHER} free nodes that update at once, "
                f"and the network updates {largest} of {free} at once."
            )
    return None


class _Matrix:
    """What the two kinds of update share."""

    _forward = False

    @property
    def T(self) -> Self:
        """The transpose, which shares the tables."""
        transpose = copy.copy(self)
        transpose._forward = not self._forward
        return transpose


class Flips(_Matrix):
    """The chances that a picked node changes, summed over the nodes. The diagonal is 0.

    Attributes
    ----------
    leaving
        The sums of the rows.
    """

    def __init__(self, states: FreeStates, noise: Noise, work: Work) -> None:
        table = _flip_table(states, noise, work)
        self._work, self._table = work, _in_whole_rows(table)
        self.leaving: Floats = table.sum(axis=0, dtype=np.float64)

    def __matmul__(self, vector: Floats) -> Floats:
        return self._gathered(vector, _NONE, _NONE)

    def relaxed(self, vector: Floats, sources: Floats, factors: Floats) -> Floats:
        """Like `(self @ vector + sources) * factors`, with new values in use as soon as known.

        This is the method of Gauss and Seidel, within turns that do not depend on the threads.
        """
        return self._gathered(vector, _in_whole_rows(sources), _in_whole_rows(factors))

    def _gathered(self, vector: Floats, sources: Floats, factors: Floats) -> Floats:
        vector, work = _in_whole_rows(vector), self._work
        arrays = vector, sources, factors, (product := np.empty(len(vector)))
        turn = min(_STATES_A_TURN, len(vector)) // LANES
        gather = functools.partial(_gather, self._table, self._forward, *arrays, turn)
        starts = range(0, len(vector) // LANES, turn)
        for _ in spread(gather, starts, threads=work.threads, deadline=work.deadline):
            pass
        return product[: len(self.leaving)]

    def toarray(self) -> Floats:
        """The matrix written out."""
        numbers = np.arange(len(self.leaving))
        matrix = np.zeros((len(numbers), len(numbers)))
        for bit, chances in enumerate(self._table):
            matrix[numbers, numbers ^ 1 << bit] = chances[numbers]
        return matrix


def _in_whole_rows(numbers: NDArray[Any]) -> NDArray[Any]:
    """Numbers for each state, in one piece and padded with zeros if the states are few."""
    if (count := numbers.shape[-1]) >= LANES:
        return np.ascontiguousarray(numbers)
    padded = np.zeros((*numbers.shape[:-1], LANES), numbers.dtype)
    padded[..., :count] = numbers
    return padded


def _flip_table(states: FreeStates, noise: Noise, work: Work) -> NDArray[Any]:
    """For each free node and each state, the chance that the node changes if it is picked."""
    if not noise:
        changes = states.successors(states.network.replace(schedule=None).form, work)
        changes ^= np.arange(states.count)
        rows = [(changes >> bit & 1).astype(np.uint8) for bit in range(states.size)]
        return np.array(rows, np.uint8).reshape(states.size, states.count)
    require_memory(8 * (states.size + 8) * states.count, "Following the chances of all states")
    table = np.empty((states.size, states.count))
    for bit, row in enumerate(table):
        work.check()
        row[:] = states.chances(bit, OTHER, noise)
    return table


@kernel(_nrt=False)
def _gather(
    table: NDArray[Any],
    forward: bool,
    vector: Floats,
    sources: Floats,
    factors: Floats,
    product: Floats,
    turn: int,
    first: int,
) -> None:
    """Write `turn` rows of the product, from row `first` on. With `sources`, relax."""
    rows = len(vector) // LANES
    for row in range(first, first + turn):
        total = filled(0.0)
        for bit in range(len(table)):
            flip = (1 << bit) // LANES
            other = row ^ flip
            # The CPU itself does not read ahead in so many places.
            ahead = bit * rows + (((row + _AHEAD) & (rows - 1)) ^ (flip * forward))
            for lane in range(0, LANES, _LANES_A_LINE):
                prefetch(table, LANES * ahead + lane)
            chances = load(table, bit * rows + (other if forward else row))
            is_new = len(sources) > 0 and first <= other < row
            values = flipped(load(product if is_new else vector, other), bit)
            total = add_product(total, flipped(chances, bit) if forward else chances, values)
        if len(sources):
            total = add_where(total, ~np.uint64(0), load(sources, row))
            total = add_product(filled(0.0), total, load(factors, row))
        store(product, row, total)


class Pass(_Matrix):
    """A noisy pass of the schedule, in which the nodes of each block draw independently."""

    def __init__(self, states: FreeStates, noise: Noise, work: Work) -> None:
        blocks, self._count = _blocks_of(states.network), states.count
        widths = sum(3 << (len(bits) + 1) // 2 for bits in blocks)
        require_memory(8 * widths * states.count, "Following the chances of all states")
        self._blocks = [_Block(states, bits, noise, work) for bits in blocks]
        self._work = work

    def __matmul__(self, vector: Floats) -> Floats:
        for block in self._blocks if self._forward else reversed(self._blocks):
            self._work.check()
            before, vector = vector[block.numbers], np.empty(len(vector))
            vector[block.numbers] = (block.carry if self._forward else block.expect)(before)
        return vector

    def toarray(self) -> Floats:
        """The matrix written out."""
        matrix = np.eye(self._count)
        for block in self._blocks:
            for numbers, high, low in zip(block.numbers, block.high, block.low, strict=True):
                self._work.check()
                chances = (high[:, :, None] * low[:, None]).reshape(len(numbers), -1)
                if block is self._blocks[0]:
                    matrix[np.ix_(numbers, numbers)] = chances
                else:
                    before = matrix[:, numbers]
                    matrix[:, numbers] = plus_product(0 * before, before, chances, self._work)
        return matrix


class _Block:
    """The update of one block. A new state's chance is the product of those of its two halves.

    Attributes
    ----------
    numbers
        The states, with a row for each state of the other nodes, and a column for the block's own.
    low, high
        For each of those, the chances of the new states of the block's first and second half.
    """

    def __init__(self, states: FreeStates, bits: list[int], noise: Noise, work: Work) -> None:
        others = [bit for bit in range(states.size) if bit not in bits]
        self.numbers: Integers = _numbers_on(others)[:, None] + _numbers_on(bits)
        halves = bits[: len(bits) // 2], bits[len(bits) // 2 :]
        self.low, self.high = (self._joint_chances(states, half, noise, work) for half in halves)

    def carry(self, chances: Floats) -> Floats:
        """The chances after the update, arranged as `numbers`."""
        after: Floats = self.high.mT @ (self.low * chances[:, :, None])
        return after.reshape(chances.shape)

    def expect(self, values: Floats) -> Floats:
        """The expectations of values after the update, arranged as `numbers`."""
        by_low = self.high @ values.reshape(len(values), self.high.shape[2], -1)
        expected: Floats = np.einsum("ijk,ijk->ij", by_low, self.low)
        return expected

    def _joint_chances(
        self, states: FreeStates, bits: list[int], noise: Noise, work: Work
    ) -> Floats:
        joint = np.ones((*self.numbers.shape, 1 << len(bits)))
        for place, bit in enumerate(bits):
            work.check()
            off, on = (states.chances(bit, spin, noise)[self.numbers, None] for spin in (-1, 1))
            np.multiply(joint[..., : 1 << place], on, out=joint[..., 1 << place : 2 << place])
            joint[..., : 1 << place] *= off
        return joint


def _blocks_of(net: Network) -> list[list[int]]:
    """The bits of the free nodes of each block, in the order of the schedule."""
    block_of = net.form.block_of[net.free]
    return [(block_of == block).nonzero()[0].tolist() for block in np.unique(block_of)]


def _numbers_on(bits: list[int]) -> Integers:
    """All numbers that have only these bits."""
    numbers = np.zeros(1, np.int64)
    for bit in bits:
        numbers = np.concatenate((numbers, numbers + (1 << bit)))
    return numbers
