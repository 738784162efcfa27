"""Tables that say in which of a block's 512 states a node is unstable.

State number s has node k on if s has bit k, so the first nine nodes vary within a block. The other
nodes, the outer ones, add up to a level for each node, and the level picks a mask of states. A
threshold rule needs at most 513 masks, however many inputs it has. A rule with gates has a mask
for each combination of its outer inputs.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.asynchronous.blocks import (
    INNER_NODES,
    STATES_A_BLOCK,
    WORDS_A_BLOCK,
    load,
    store,
    symmetric_difference,
)
from threshnet.dynamics.asynchronous.rules import Rules, evaluate
from threshnet.errors import TooLarge
from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.bits import from_numbers, to_words
from threshnet.runtime.clock import Deadline
from threshnet.runtime.intrinsics import rarely
from threshnet.runtime.jit import inlined, kernel

NO_STATES, ALL_STATES = 0, 1  # the first two masks

_MOST_BUCKETS = 2048
_MOST_WORK = 1 << 32  # weights to visit for the truth tables of the rules with gates
_WORK_A_TURN = 1 << 24
_NEVER = np.iinfo(np.int64).max
_INNER_STATES = from_numbers(np.arange(STATES_A_BLOCK), INNER_NODES)
_INNER_NODE_IS_ON = to_words(_INNER_STATES.T)


class MoveTables(NamedTuple):
    """The masks of all nodes, and how to find the one for a block.

    Attributes
    ----------
    masks
        Blocks end to end. For an inner node a mask has the states in which the node is unstable,
        and for an outer node those in which its rule is on.
    bounds
        For each mask, the least level at which the node's next mask applies instead.
    low_levels, high_levels
        The two parts of each node's level, for the low and the high bits of a block's number.
    low_bits
        How many bits are low.
    own_weights
        What an outer node adds to its own level.
    highest, shifts, first_masks
        A level from 0 to `highest[node]`, shifted right, picks the mask in `first_masks[node]`
        from which to search on.
    """

    masks: Words
    bounds: Integers
    low_levels: Integers
    high_levels: Integers
    low_bits: int
    own_weights: Integers
    highest: Integers
    shifts: Integers
    first_masks: NDArray[np.uint32]


def empty_blocks(count: int) -> Words:
    """Blocks of zeros that each fill one line of the CPU's cache."""
    words = np.zeros((count + 1) * WORDS_A_BLOCK, np.uint64)
    start = -words.__array_interface__["data"][0] // 8 % WORDS_A_BLOCK
    return words[start : start + count * WORDS_A_BLOCK]


def move_tables(rules: Rules, deadline: Deadline) -> MoveTables:
    """Build the tables. Nodes that never move fill a block if there are fewer than nine."""
    size, outer = max(rules.size, INNER_NODES), max(rules.size - INNER_NODES, 0)
    gated = _gated_inputs(rules)
    counts = {node: 1 << int((inputs >= INNER_NODES).sum()) for node, inputs in gated.items()}
    room = 2 + (STATES_A_BLOCK + 1) * (rules.size - len(gated)) + sum(counts.values())
    buckets = max(min(16 << outer, _MOST_BUCKETS), max(counts.values(), default=0))
    low_bits = outer // 2
    own_weights, highest, shifts = np.zeros((3, size), np.int64)
    tables = MoveTables(
        empty_blocks(room),
        np.full(room, _NEVER),
        np.zeros((1 << low_bits, size), np.int64),
        np.zeros((1 << outer - low_bits, size), np.int64),
        low_bits,
        own_weights,
        highest,
        shifts,
        np.zeros((size, buckets), np.uint32),
    )
    masks, weights = tables.masks.reshape(-1, WORDS_A_BLOCK), np.zeros((size, size), np.int64)
    masks[ALL_STATES], used = ~np.uint64(0), 2
    for node, inputs in gated.items():
        inner, count = inputs[inputs < INNER_NODES], counts[node]
        truth = _truth_table(rules, node, inputs, deadline).reshape(count, -1)
        columns = _INNER_STATES[:, inner] @ (1 << np.arange(len(inner)))
        masks[used : used + count] = to_words(truth[:, columns])
        if node < INNER_NODES:
            masks[used : used + count] ^= _INNER_NODE_IS_ON[node]
        weights[node, inputs[len(inner) :]] = 1 << np.arange(len(inputs) - len(inner))
        tables.highest[node], tables.first_masks[node, :count] = count - 1, used + np.arange(count)
        used += count
    _fill(rules, tables, weights, used, _INNER_NODE_IS_ON)
    return tables


@inlined
def mask_at(tables: MoveTables, node: int, level: int) -> int:
    """The number of a node's mask for a level."""
    at = np.uint64(node)
    level = min(max(level, 0), tables.highest[at])
    number = np.uint64(tables.first_masks[at, np.uint64(level >> tables.shifts[at])])
    number += np.uint64(tables.bounds[number] <= level)
    while rarely(tables.bounds[number] <= level):
        number += np.uint64(1)
    return int(np.int64(number))


def _gated_inputs(rules: Rules) -> dict[int, Integers]:
    """The nodes that each rule with gates reads, in ascending order."""
    if len(rules.bias) == rules.size:
        return {}
    reads = np.zeros((rules.size, len(rules.bias)), np.bool_)
    reads[np.repeat(rules.owners, np.diff(rules.starts)), rules.sources] = True
    nodes = np.diff(rules.gate_starts).nonzero()[0].tolist()
    gated = {node: reads[node, : rules.size].nonzero()[0] for node in nodes}
    if sum(_cost(rules, node) << len(inputs) for node, inputs in gated.items()) > _MOST_WORK:
        raise TooLarge("Some rules with gates have too many inputs to tabulate them.")
    return gated


def _cost(rules: Rules, node: int) -> int:
    """About how long it takes to evaluate a rule with gates once."""
    return int(
        32 + rules.starts[rules.gate_starts[node + 1]] - rules.starts[rules.gate_starts[node]]
    )


def _truth_table(rules: Rules, node: int, inputs: Integers, deadline: Deadline) -> Bits:
    truth, step = np.empty(1 << len(inputs), np.bool_), 1 + _WORK_A_TURN // _cost(rules, node)
    for start in range(0, len(truth), step):
        deadline.check()
        _tabulate(rules, node, inputs, start, truth[start : start + step])
    return truth


@kernel(interpretable=True)
def _tabulate(rules: Rules, node: int, inputs: Integers, start: int, truth: Bits) -> None:
    values = np.empty(len(rules.bias), np.int8)
    for place in range(len(truth)):
        for bit, source in enumerate(inputs):
            values[source] = start + place >> bit & 1
        truth[place] = evaluate(rules, node, values)


@kernel
def _fill(rules: Rules, tables: MoveTables, weights: Integers, used: int, is_on: Words) -> None:
    """Add the masks of the threshold rules from mask `used` on, and the levels of all rules."""
    size, masks = len(weights), tables.masks
    sums, states = np.empty(2 * STATES_A_BLOCK, np.int64), np.empty(2 * STATES_A_BLOCK, np.int64)
    for node in range(rules.gate_starts[0]):
        if rules.gate_starts[node] < rules.gate_starts[node + 1]:
            continue
        for entry in range(rules.starts[node], rules.starts[node + 1]):
            weights[node, rules.sources[entry]] = rules.weights[entry]
        _sort_inner_sums(weights[node], sums, states)

        # Level 1 is the least at which a state is on. Each further mask adds some states.
        tables.low_levels[0, node] = rules.bias[node] + sums[0]
        first = used
        for word in range(WORDS_A_BLOCK if node < INNER_NODES else 0):
            masks[WORDS_A_BLOCK * used + word] = is_on[node, word]
        for place in range(STATES_A_BLOCK):
            if not place or sums[place] != sums[place - 1]:
                tables.bounds[used] = sums[0] - sums[place] + 1
                used += 1
            state = states[place]
            masks[WORDS_A_BLOCK * used + (state >> 6)] |= np.uint64(1) << np.uint64(state & 63)
        tables.highest[node], mask, used = tables.bounds[used - 1], load(masks, first), used + 1
        for number in range(first + 1, used):
            mask = symmetric_difference(mask, load(masks, number))
            store(masks, number, mask)

        shift = 0
        while tables.highest[node] >> shift >= tables.first_masks.shape[1]:
            shift += 1
        tables.shifts[node] = shift
        buckets = tables.first_masks[node]
        for number in range(first, used - 1):  # count where each mask ends, and then add up
            bucket = (tables.bounds[number] - 1 >> shift) + 1
            if bucket < len(buckets):
                buckets[bucket] += 1
        for bucket in range((tables.highest[node] >> shift) + 1):
            first += buckets[bucket]
            buckets[bucket] = first

    for source in range(INNER_NODES, size):
        tables.own_weights[source], bit = weights[source, source], source - INNER_NODES
        levels = tables.low_levels if bit < tables.low_bits else tables.high_levels
        half = 1 << (bit if bit < tables.low_bits else bit - tables.low_bits)
        for number in range(half):
            for node in range(size):
                levels[half + number, node] = levels[number, node] + weights[node, source]


@inlined
def _sort_inner_sums(weights: Integers, sums: Integers, states: Integers) -> None:
    """Put the inner nodes' input in all 512 states, largest first, at the start of `sums`."""
    old, new, total = STATES_A_BLOCK, 0, 0  # the two halves swap nine times
    sums[old] = states[old] = 0
    for node in range(INNER_NODES):
        # Merge the states with the node off and on. The second half mirrors the first.
        weight, count, off, on = weights[node], 1 << node, np.uint64(old), np.uint64(old)
        total += weight
        for place in range(count):
            take_on = sums[on] + weight > sums[off]
            value = sums[on] + weight if take_on else sums[off]
            state = states[on] | count if take_on else states[off]
            front, back = np.uint64(new + place), np.uint64(new + 2 * count - 1 - place)
            sums[front], states[front] = value, state
            sums[back], states[back] = total - value, state ^ 2 * count - 1
            off, on = off + np.uint64(not take_on), on + np.uint64(take_on)
        old, new = new, old
