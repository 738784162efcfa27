"""Recover the digits of a shift register from its table, however its elements are numbered."""

import numpy as np

from threshnet.runtime.arrays import Integers, Spins
from threshnet.synthesis.components import linked
from threshnet.synthesis.cube import digits_of, first_equal, serials
from threshnet.synthesis.machines.partitions import leaders


def recent_inputs(table: Integers) -> tuple[Spins, Spins]:
    """What each element tells of the latest maps, and codes for the maps that it is made of.

    If the elements' codes all differ, the machine is a set of registers without feedback, which may
    differ in length.
    """
    count, size = table.shape
    reached = np.broadcast_to(np.arange(count)[:, None], table.shape), table
    ages = []  # for each, the blocks of maps that an element still tells apart, and its own block
    while len(np.unique(reached[1])) == size:
        blocks = linked(count + size, reached[0], count + reached[1])
        if not blocks.any():
            break
        ages.append((blocks[:count], blocks[count:]))
        # The elements of one block lead to the same ones later, whichever map brought them.
        maps = leaders(blocks)[blocks[count:]]
        reached = (
            np.append(np.tile(maps, count), np.arange(count)),
            np.append(table, table[0, leaders(blocks[count:])[blocks[:count]]]),
        )
    inputs, codes = np.ones((count, 0), np.int8), [np.ones((size, 0), np.int8)]
    coarser = np.zeros(count, np.int64)
    for of_maps, of_elements in reversed(ages):
        # Number the blocks that the next age merges.
        digits = digits_of(serials(coarser[leaders(of_maps)])[of_maps])
        inputs, coarser = np.hstack([inputs, digits]), of_maps
        codes.append(inputs[leaders(of_maps)[of_elements]])
    return np.hstack(codes), inputs


def shifted_digits(table: Integers) -> Spins | None:
    """A code in which each map shifts the digits by one place and sets the newest, or None.

    The newest digit may depend on the others, so this finds registers with feedback.
    """
    size = table.shape[1]
    # Elements that differ only in their newest digit, then in their two newest, and so on.
    chain = [np.arange(size)]
    while chain[-1].any():
        partners = np.broadcast_to(table[0, leaders(chain[-1])[chain[-1]]], table.shape)
        chain.append(linked(size, table, partners))
        if 2 * (chain[-1].max() + 1) > chain[-2].max() + 1:
            return None
    if len(chain) < 3:
        return None
    digits = [chain[-2]]
    for _ in chain[2:]:
        digits.append(digits[-1][table[0]])
    # The symbols are numbered as the maps that write them, so that a digit can copy the inputs.
    symbols = np.arange(digits[0].max() + 1)
    numbers = np.argsort(np.argsort(leaders(np.append(digits[-1][table[:, 0]], symbols))))
    code = np.hstack([digits_of(numbers)[digit] for digit in digits])
    return code if all_differ(code) else None


def all_differ(codes: Spins) -> bool:
    """Whether no two rows are equal."""
    return bool((first_equal(codes) == np.arange(len(codes))).all())
