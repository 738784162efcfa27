"""Choose a construction: a counter for one map, a circuit over a fitting code, or a product."""

import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Integers, Spins
from threshnet.synthesis.cores.fitter import Fitter
from threshnet.synthesis.cube import bits_for, digits_of, first_equal
from threshnet.synthesis.machines.circuits import circuit_for
from threshnet.synthesis.machines.machine import Machine, distinct_maps, in_binary, side_by_side
from threshnet.synthesis.machines.partitions import factors, quotient
from threshnet.synthesis.machines.paths import addresses, counter_for, paths_of
from threshnet.synthesis.machines.registers import all_differ, recent_inputs, shifted_digits

_MOST_TO_PAIR = 4  # maps, up to which each pair is tried as a register
_MAPS_TO_FOLLOW = 2  # that lend their paths to a code


class Construction(NamedTuple):
    """A machine, and the code of the elements from which it was built."""

    machine: Machine
    code: Spins


def constructed(
    table: Integers, limit: float, fitter: Fitter, *, one_state: bool
) -> Construction | None:
    """The smallest construction found for distinct maps, if it has fewer than `limit` nodes."""
    best, least = None, bits_for(table.shape[1]) + bits_for(len(table))

    def offer(machine: Machine | None, code: Spins | None = None) -> None:
        nonlocal best, limit
        if machine and machine.size < limit:
            best = Construction(machine, machine.starts if code is None else code)
            limit = machine.size

    def offer_code(code: Spins, input_values: Spins) -> None:
        most = min(limit - input_values.shape[1], code.shape[1] + 1 if one_state else math.inf)
        if circuit := circuit_for(table, code, input_values, most, fitter):
            offer(circuit.in_one_step(), code)

    with contextlib.suppress(Undecided):
        if len(table) == 1:
            if not ((paths := paths_of(table[0])).overlap and one_state):
                offer(counter_for(paths, fitter))
            if paths.overlap:
                offer(addresses(table[0], limit, fitter))
        elif all(map(all_differ, register := recent_inputs(table))):
            offer_code(*register)
        if limit > least and (product := _product(table, limit, fitter, one_state=one_state)):
            offer(*product)
        for code in _codes(table, fitter) if limit > least and len(table) > 1 else ():
            for numbers in _numberings(table, code):
                if limit <= least:
                    return best
                offer_code(code, digits_of(numbers))
    return best


def _product(
    table: Integers, limit: float, fitter: Fitter, *, one_state: bool
) -> Construction | None:
    parts, codes = [], []
    for blocks in factors(table, first_equal(recent_inputs(table)[0]), fitter) or ():
        maps, numbers = distinct_maps(quotient(table, blocks))
        if not (found := constructed(maps, limit, fitter, one_state=one_state)):
            return None
        machine = found.machine._replace(input_values=found.machine.input_values[numbers])
        parts.append((machine, blocks))
        codes.append(found.code[blocks])
    return Construction(side_by_side(parts), np.hstack(codes)) if parts else None


def _moving(table: Integers) -> Integers:
    """The maps that are neither constant nor the identity. Those two suit any code."""
    plain = (table == table[:, :1]).all(axis=1) | (table == np.arange(table.shape[1])).all(axis=1)
    return np.flatnonzero(~plain)


def _codes(table: Integers, fitter: Fitter) -> Iterator[Spins]:
    """Codes for the elements in which the maps may be simple."""
    moving = table[_moving(table)]
    groups = [moving] * (len(moving) > 1)
    if 2 < len(moving) <= _MOST_TO_PAIR:
        groups += map(np.array, itertools.combinations(moving, 2))
    yield from (code for code in map(shifted_digits, groups) if code is not None)
    covers = sorted(map(paths_of, moving), key=lambda paths: len(paths.periods))
    for paths in covers[:_MAPS_TO_FOLLOW]:
        yield counter_for(paths, fitter).starts
        # In binary, the powers of the map add a constant.
        yield np.hstack([digits_of(paths.left - 1), digits_of(paths.numbers)])
    yield in_binary(table.shape[1])


def _numberings(table: Integers, code: Spins) -> list[Integers]:
    """Numbers for the inputs of the maps. With up to three maps, they make no difference."""
    given = np.arange(len(table))
    if len(table) <= 4:  # what counts is which maps have opposite inputs
        return [given, *np.array([[0, 1, 3, 2], [0, 3, 2, 1]])[: 2 * (len(table) == 4)]]
    # By where they send the least code: the inputs then spell a new digit, or a number to add.
    images = code[table[:, np.lexsort(code.T)[0]]]
    order = np.lexsort([*images.T, ~np.isin(given, _moving(table))])
    return [given, np.argsort(order), np.argsort(np.lexsort(images.T))]
