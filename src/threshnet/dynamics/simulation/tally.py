"""Counting the ends of runs, and writing out the cycles that they stand for."""

from typing import NamedTuple

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.simulation.words import find_first_equals
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.bits import from_words, pack
from threshnet.runtime.memory import require_memory

_NEURONS_A_BATCH = 1 << 24


class Tally(NamedTuple):
    """Attractors by their least states, with one row of counts for each."""

    states: Words
    periods: Integers
    counts: Integers

    def merged(self) -> "Tally":
        """With the counts of equal states added up."""
        kept, labels = distinct_states(self.states)
        sums = [np.bincount(labels, column, len(kept)) for column in self.counts.T]
        return Tally(self.states[kept], self.periods[kept], np.array(sums, np.int64).T)

    @classmethod
    def joined(cls, tallies: list["Tally"]) -> "Tally":
        """Several as one."""
        size = sum(array.nbytes for tally in tallies for array in tally)
        require_memory(4 * size, "Counting so many different attractors (try fewer runs)")
        return cls(*map(np.concatenate, zip(*tallies, strict=True))).merged()


def distinct_states(states: Words) -> tuple[Integers, Integers]:
    """The rows in which a state first occurs, and for every row, which of those it equals."""
    firsts = np.empty(len(states), np.int64)
    find_first_equals(states, np.full(2 << len(states).bit_length(), -1), firsts)
    kept, labels = np.flatnonzero(firsts == np.arange(len(states))), np.empty_like(firsts)
    labels[kept] = np.arange(len(kept))
    return kept, labels[firsts]


def unroll(form: IntegerForm, least: Words, periods: Integers) -> Cycles:
    """The cycles that start at the given states, in that order."""
    starts, width = np.concatenate(([0], np.cumsum(periods))), -(-form.size // 8)
    require_memory(int(starts[-1]) * width, "Listing the attractors' states (try fewer runs)")
    packed = np.empty((starts[-1], width), np.uint8)
    batch = max(1, _NEURONS_A_BATCH // form.size)
    for first in range(0, len(periods), batch):
        going = np.arange(first, min(first + batch, len(periods)))
        states, step = from_words(least[going], form.size), 0
        # Many cycles go faster side by side, and the last few one at a time.
        while True:
            packed[starts[going] + step] = pack(states)
            longer, step = periods[going] > step + 1, step + 1
            going, states = going[longer], states[longer]
            if len(going) < 8:
                break
            states = form.step(states)
        for cycle, state in zip(going, states, strict=True):
            rest = form.orbit(state, periods[cycle] - step)
            packed[starts[cycle] + step : starts[cycle + 1]] = pack(rest)
    return Cycles(form.size, packed, starts)
