"""The plan of a sweep: its layout, the tables that step a word, and its blocks of words."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.sweep.lanes import TABLE_ROWS, lane_count
from threshnet.dynamics.sweep.layout import Layout, block_bits, choose_layout
from threshnet.dynamics.sweep.rules import rule_tables, without_rules
from threshnet.dynamics.sweep.stepping import StepTables
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.allocation import empty_table
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.jit import kernel

MAX_FREE_NODES = 48  # a run's word holds its state and a count


@dataclass(frozen=True, eq=False)
class Plan:
    """Everything that the sweep needs to know about a network."""

    layout: Layout
    tables: StepTables
    block_bits: int  # a block has 2 to this power words

    @property
    def narrow(self) -> bool:
        """Whether states are short enough for the compact successor cache and memo."""
        return len(self.layout.nodes) <= 30

    @property
    def block_count(self) -> int:
        """The number of blocks."""
        return 1 << self.layout.swept - self.block_bits

    @property
    def blocks_per_shard(self) -> int:
        """The number of blocks in a shard."""
        return 1 << self.layout.shard_bits - self.block_bits

    def shard(self, number: int) -> range:
        """The blocks of a shard."""
        return range(number * self.blocks_per_shard, (number + 1) * self.blocks_per_shard)


def plan_sweep(
    form: IntegerForm, layout: Layout | None = None, deadline: Deadline | None = None
) -> Plan:
    """Plan the sweep of at most `MAX_FREE_NODES` free nodes. By default, no node is held."""
    layout = layout or choose_layout(form)
    plain, size = without_rules(form), len(layout.nodes)
    # Fewer digits make a step shorter, as long as their tables stay in or near the fastest cache.
    digits = 3 if size <= 24 else 4 if size <= 32 else 5 if size <= 35 else 6
    width, lanes = max(1, -(-size // digits)), lane_count(digits)
    rows = empty_table((1 + digits * TABLE_ROWS) * lanes, np.int16)
    weights, levels = np.zeros((size, size), np.int64), np.empty(size, np.int64)
    passes = np.zeros(plain.block_of.max() + 1, np.int64)
    _order_by_bit(*plain.rows, plain.block_of, layout.nodes, weights, levels, passes)
    rounded = _fill_tables(weights, levels, digits, width, rows.reshape(-1, lanes))
    offsets = tuple(range(0, digits * width, width))
    mirror = (1 << size) - 1 if layout.mirrored else 0
    rules = rule_tables(form, layout.nodes, digits, deadline or Deadline(None))
    tables = StepTables(rows, offsets, rounded, weights, levels, passes, mirror, rules)
    return Plan(layout, tables, min(block_bits(layout.swept), layout.shard_bits))


@kernel
def _order_by_bit(
    indptr: Integers,
    sources: NDArray[np.int32],
    values: Integers,
    bias: Integers,
    block_of: Integers,
    nodes: Integers,
    weights: Integers,
    levels: Integers,
    passes: Integers,
) -> None:
    """Fill the last three arrays, which are those of `StepTables`."""
    bit_of = np.empty(len(bias), np.int64)
    for bit in range(len(nodes)):
        bit_of[nodes[bit]] = bit
    for i in nodes:
        total = -bias[i]
        for k in range(indptr[i], indptr[i + 1]):
            weights[bit_of[i], bit_of[sources[k]]] = values[k]
            total += values[k]
        levels[bit_of[i]] = total >> 1
        passes[block_of[i]] |= 1 << bit_of[i]


@kernel
def _fill_tables(
    weights: Integers, levels: Integers, digits: int, width: int, tables: NDArray[np.int16]
) -> bool:
    """Fill in the rows that digits pick. Return whether any node's weights had to be rounded."""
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
