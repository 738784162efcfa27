"""Laying a network out for the sweep: which neuron is which bit, and which states to visit."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.sweep.allocation import empty_table
from threshnet.dynamics.sweep.lanes import TABLE_ROWS, lane_count
from threshnet.dynamics.sweep.stepping import Machine
from threshnet.network import Network
from threshnet.runtime.arrays import Integers
from threshnet.runtime.jit import kernel

MAX_FREE_NEURONS = 48  # a walker's word holds its state and a count
_FEW_INPUTS = 8  # up to here a neuron's truth table says which inputs matter


@dataclass(frozen=True, eq=False)
class Plan:
    """The sweep visits the words below `2**swept`, each of which stands for equally many states.

    The least influential neurons are the lowest bits, so that neighbouring words tend to share a
    successor. The highest bits are those of neurons that nobody reads. They are not swept, and
    nor is the bit below them if the network is self-dual (`mirrored`).
    """

    machine: Machine
    neurons: Integers  # of each bit
    swept: int

    @property
    def mirrored(self) -> bool:
        """Whether a state and its negation count as one."""
        return self.machine.mirror != 0

    @property
    def narrow(self) -> bool:
        """Whether states are short enough for the compact merger and memo."""
        return len(self.neurons) <= 30

    @property
    def block_bits(self) -> int:
        """Threads take the words in blocks of 2 to this power. Large ones merge best."""
        return min(self.swept, max(14, min(self.swept - 4, 22)))

    @property
    def block_count(self) -> int:
        """The number of blocks."""
        return 1 << self.swept - self.block_bits

    @property
    def blocks_a_shard(self) -> int:
        """Shards are what is saved, or sent to a cluster: some seconds' work, if there is much."""
        return 1 << max(0, min(self.swept - 5, 28) - self.block_bits)

    @property
    def shard_count(self) -> int:
        """The number of shards."""
        return self.block_count // self.blocks_a_shard

    def shard(self, number: int) -> range:
        """The blocks of a shard."""
        return range(number * self.blocks_a_shard, (number + 1) * self.blocks_a_shard)


def plan_sweep(net: Network) -> Plan:
    """The plan for a network of at most `MAX_FREE_NEURONS` free neurons."""
    form, size = net.form, len(net.free)
    digits = 3 if size <= 24 else 4 if size <= 32 else 6
    width, lanes = max(1, -(-size // digits)), lane_count(digits)
    tables = empty_table((1 + digits * TABLE_ROWS) * lanes, np.int16)
    neurons, weights, levels = net.free.copy(), np.zeros((size, size), np.int64), net.free.copy()
    passes = np.zeros(len(net.schedule or [None]), np.int64)
    read, mirrored = _lay_out(*form.rows, form.block_of, neurons, weights, levels, passes)
    rounded = _fill_tables(weights, levels, digits, width, tables.reshape(-1, lanes))
    offsets = tuple(range(0, digits * width, width))
    mirror = (1 << size) - 1 if mirrored else 0
    machine = Machine(tables, offsets, rounded, weights, levels, passes, mirror)
    return Plan(machine, neurons, read - mirrored)


@kernel
def _lay_out(
    indptr: Integers,
    sources: NDArray[np.int32],
    values: Integers,
    bias: Integers,
    block_of: Integers,
    neurons: Integers,
    weights: Integers,
    levels: Integers,
    passes: Integers,
) -> tuple[int, bool]:
    """Sort `neurons` and fill what follows it. Return how many are read, and if it is self-dual."""
    influence, bit_of = np.empty(len(bias)), np.empty(len(bias), np.int64)
    for i in neurons:
        influence[i] = 0
    for i in neurons:
        row = values[indptr[i] : indptr[i + 1]]
        norm = 0.0
        for weight in row:
            norm += float(weight) ** 2
        for k in range(len(row)):
            source = sources[indptr[i] + k]
            if block_of[source] >= block_of[i]:  # otherwise it is overwritten before it is read
                wide = len(row) > _FEW_INPUTS
                influence[source] += abs(row[k]) / norm**0.5 / 2 if wide else _sway(row, bias[i], k)

    read, mirrored = 0, len(neurons) > 0
    for count in range(len(neurons)):
        i, place = neurons[count], count
        read += influence[i] > 0
        influence[i] = influence[i] if influence[i] else np.inf
        mirrored &= bias[i] == 0
        while place and influence[neurons[place - 1]] > influence[i]:
            neurons[place] = neurons[place - 1]
            place -= 1
        neurons[place] = i
    for bit in range(len(neurons)):
        bit_of[neurons[bit]] = bit
    for i in neurons:
        total = -bias[i]
        for k in range(indptr[i], indptr[i + 1]):
            weights[bit_of[i], bit_of[sources[k]]] = values[k]
            total += values[k]
        levels[bit_of[i]] = total >> 1
        passes[block_of[i]] |= 1 << bit_of[i]
    return read, mirrored


@kernel(inline="always")
def _sway(row: Integers, bias: int, k: int) -> float:
    """The share of a neuron's input patterns in which input k decides."""
    decisive = 0
    for pattern in range(1 << len(row)):
        others = bias
        for j in range(len(row)):
            others += (j != k) * row[j] * (2 * (pattern >> j & 1) - 1)
        decisive += abs(others) < abs(row[k])
    return decisive / (1 << len(row))


@kernel
def _fill_tables(
    weights: Integers, levels: Integers, digits: int, width: int, tables: NDArray[np.int16]
) -> bool:
    """Return whether any row had to be rounded."""
    rounded = False
    size, lanes = len(levels), tables.shape[1]
    shifts, column = np.empty(lanes, np.int64), np.empty(lanes, np.int64)
    for lane in range(lanes):
        lowest = highest = levels[lane] if lane < size else 0
        for bit in range(size if lane < size else 0):
            lowest -= max(weights[lane, bit], 0)
            highest -= min(weights[lane, bit], 0)
        shifts[lane] = 0
        while max(-lowest, highest) >> shifts[lane] >= 2**15 - digits:
            shifts[lane] += 1
        # Each digit's share is rounded down, so a sum from 1 - digits to -1 may really be >= 0.
        tables[0, lane] = -digits if shifts[lane] else -1
        rounded |= shifts[lane] > 0

    shares = np.empty((1 << width, lanes), np.int64)
    for digit in range(digits):
        for lane in range(lanes):
            shares[0, lane] = levels[lane] if digit == 0 and lane < size else 0
        for place in range(width):
            bit = digit * width + place
            for lane in range(lanes):
                column[lane] = weights[lane, bit] if max(lane, bit) < size else 0
            for value in range(1 << place):
                without, with_bit = shares[value], shares[value + (1 << place)]
                for lane in range(lanes):
                    with_bit[lane] = without[lane] - column[lane]
        for value in range(1 << width):
            share, row = shares[value], tables[1 + digit * TABLE_ROWS + value]
            for lane in range(lanes):
                row[lane] = share[lane] >> shifts[lane]  # a share may wrap round; the sum cannot
    return rounded
