"""Partitions of the elements, and the split of a set of maps into two factors.

A partition gives each element the number of its block. It is a congruence if every map sends
blocks into blocks, so that the maps also act on the blocks. If two congruences together tell all
elements apart, two smaller machines can run side by side (Hartmanis and Stearns, 1966).
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from threshnet.runtime.arrays import Integers
from threshnet.synthesis.components import linked
from threshnet.synthesis.cores.fitter import Fitter
from threshnet.synthesis.cube import bits_for
from threshnet.synthesis.machines.machine import distinct_maps

_PAIR_WORK = 2 * 10**5  # entries of the table that are visited for single pairs of elements
_MOST_MAPS = 8  # that are compared with each other
_MOST_CONGRUENCES = 16  # for which a complement is sought
_WORK_PER_ENTRY = 20


def leaders(blocks: Integers) -> Integers:
    """The first element of each block."""
    return np.unique(blocks, return_index=True)[1]


def quotient(table: Integers, blocks: Integers) -> Integers:
    """How the maps act on the blocks of a congruence."""
    return blocks[table[:, leaders(blocks)]]


def factors(table: Integers, likely: Integers, fitter: Fitter) -> tuple[Integers, Integers] | None:
    """Two congruences that tell all elements apart with few blocks, or None if none are found.

    `likely` gives each element a partner that some factor may not tell it from.
    """
    size, found = table.shape[1], {}
    for firsts, seconds in itertools.chain([(np.arange(size), likely)], _seeds(table)):
        fitter.spend(_WORK_PER_ENTRY * table.size)
        if 1 <= (blocks := _congruence(table, firsts, seconds)).max() < size - 1:
            found[blocks.tobytes()] = blocks

    def shape(blocks: Integers) -> tuple[int, int]:
        """The numbers of blocks, and of maps that differ on them."""
        return int(blocks.max()) + 1, len(distinct_maps(quotient(table, blocks))[0])

    pool = sorted(found.values(), key=shape)

    def complement(given: Integers, grown: Integers) -> Integers:
        """Merge congruences into `grown` for as long as it tells apart what `given` does not."""
        for other in pool:
            fitter.spend(_WORK_PER_ENTRY * size)
            if _tell_apart(given, other) and _tell_apart(given, joined := _join(grown, other)):
                grown = joined
        return grown

    splits = []
    for first in list(found.values())[:_MOST_CONGRUENCES]:
        second = complement(first, np.arange(size))
        if 2 * (second.max() + 1) <= size >= 2 * ((first := complement(second, first)).max() + 1):
            counts, maps = zip(shape(first), shape(second), strict=True)
            cost = math.prod(counts), sum(maps), sum(map(bits_for, counts))
            splits.append((cost, first, second))
    best = min(splits, key=lambda split: split[0], default=None)
    return None if best is None or best[0][0] > 2 * size else best[1:]


def _seeds(table: Integers) -> Iterator[tuple[Integers, Integers]]:
    """Lists of pairs of elements that some factor may not tell apart."""
    elements, maps = np.arange(table.shape[1]), table[:_MOST_MAPS]
    # What one map changes, what two maps do differently, and what a map merges.
    yield from itertools.combinations([elements, *maps], 2)
    yield table, np.broadcast_to(table[0], table.shape)
    for images in maps:
        firsts, blocks = np.unique(images, return_index=True, return_inverse=True)[1:]
        yield elements, firsts[blocks]
    for other in np.random.default_rng(0).permutation(elements)[: _PAIR_WORK // table.size, None]:
        yield elements[:1], other


def _congruence(table: Integers, firsts: Integers, seconds: Integers) -> Integers:
    """The finest congruence in which each first element shares a block with its second."""
    images, parents = table.T.tolist(), list(range(table.shape[1]))

    def root(element: int) -> int:
        while (parent := parents[element]) != element:
            parents[element] = element = parents[parent]
        return element

    waiting = list(zip(firsts.ravel().tolist(), seconds.ravel().tolist(), strict=True))
    while waiting:
        first, second = waiting.pop()
        if (one := root(first)) != (other := root(second)):
            parents[max(one, other)] = min(one, other)
            waiting += zip(images[first], images[second], strict=True)
    return np.unique(list(map(root, range(len(parents)))), return_inverse=True)[1]


def _join(first: Integers, second: Integers) -> Integers:
    """The finest partition whose blocks contain those of both."""
    partners = np.array([leaders(first)[first], leaders(second)[second]])
    return linked(len(first), partners, np.tile(np.arange(len(first)), 2))


def _tell_apart(first: Integers, second: Integers) -> bool:
    return len(np.unique(first * len(first) + second)) == len(first)
