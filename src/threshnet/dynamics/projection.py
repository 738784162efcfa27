"""Comparing cycles on some of their nodes only."""

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.simulation.tally import distinct_states
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.bits import pack, packed_to_words
from threshnet.runtime.jit import kernel


def pattern_numbers(cycles: Cycles, nodes: Bits) -> Integers:
    """Number the cycles so that those which look alike on the chosen nodes share a number.

    Two cycles look alike if the chosen nodes go through the same sequence in both, in any phase.
    A cycle in which these nodes do not change looks like a fixed point.
    """
    states, labels = distinct_states(packed_to_words(cycles.packed & pack(nodes)))
    starts = cycles.starts
    units, lengths = np.empty_like(labels), np.empty(len(cycles), np.int64)
    _find_repeating_units(labels, starts, units, lengths)

    patterns: Integers = units[starts[:-1]]
    changing = np.flatnonzero(lengths > 1)
    text, numbers = units.tobytes(), dict[bytes, int]()
    spans = zip((8 * starts[changing]).tolist(), (8 * lengths[changing]).tolist(), strict=True)
    patterns[changing] = [
        numbers.setdefault(text[start : start + length], len(states) + len(numbers))
        for start, length in spans
    ]
    return patterns


def joined(first: Cycles, second: Cycles) -> Cycles:
    """The cycles of `first`, followed by those of `second`."""
    starts = np.concatenate((first.starts, second.starts[1:] + first.starts[-1]))
    return Cycles(first.size, np.concatenate((first.packed, second.packed)), starts)


@kernel(interpretable=True)
def _find_repeating_units(
    labels: Integers, starts: Integers, units: Integers, lengths: Integers
) -> None:
    """Write at each cycle's start the shortest sequence that repeats to give the cycle.

    Of that sequence's rotations the least is taken, which Duval's algorithm finds in linear time.
    """
    for cycle in range(len(lengths)):
        word = labels[starts[cycle] : starts[cycle + 1]]
        period, candidate, least, length = len(word), 0, 0, 1
        while candidate < period:
            least, behind, ahead = candidate, candidate, candidate + 1
            while ahead < 2 * period and word[behind % period] <= word[ahead % period]:
                behind = least if word[behind % period] < word[ahead % period] else behind + 1
                ahead += 1
            length = ahead - behind
            candidate += ((behind - least) // length + 1) * length
        lengths[cycle] = length
        for k in range(length):
            units[starts[cycle] + k] = word[(least + k) % period]
