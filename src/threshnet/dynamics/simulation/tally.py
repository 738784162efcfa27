"""Counting the ends of runs, and writing out the cycles that they stand for."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.simulation.words import find_first_equals
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.bits import from_words, pack
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory

_WEIGHTS_PER_BATCH = 1 << 24


class Tally(NamedTuple):
    """Attractors by their least states, each with its period and one row of counts."""

    states: Words
    periods: Integers
    counts: Integers

    def merged(self) -> "Tally":
        """The tally with the counts of equal states added up."""
        kept, labels = distinct_states(self.states)
        sums = [np.bincount(labels, column, len(kept)) for column in self.counts.T]
        return Tally(self.states[kept], self.periods[kept], np.array(sums, np.int64).T)

    @classmethod
    def joined(cls, tallies: list["Tally"]) -> "Tally":
        """Merge several tallies into one."""
        size = sum(array.nbytes for tally in tallies for array in tally)
        require_memory(4 * size, "Counting so many different attractors (try fewer runs)")
        return cls(*map(np.concatenate, zip(*tallies, strict=True))).merged()


def distinct_states(states: Words) -> tuple[Integers, Integers]:
    """The rows in which a state first occurs, and for every row the number of its state."""
    firsts = np.empty(len(states), np.int64)
    find_first_equals(states, np.full(2 << len(states).bit_length(), -1), firsts)
    kept, labels = np.flatnonzero(firsts == np.arange(len(states))), np.empty_like(firsts)
    labels[kept] = np.arange(len(kept))
    return kept, labels[firsts]


def unroll(
    form: IntegerForm, firsts: Words, periods: Integers, deadline: Deadline | None = None
) -> Cycles:
    """Write out the cycles that start at the given states. Only long work obeys the deadline."""
    starts, width = np.concatenate(([0], np.cumsum(periods))), -(-form.node_count // 8)
    require_memory(int(starts[-1]) * width, "Listing the attractors' states (try fewer runs)")
    packed, written = np.empty((starts[-1], width), np.uint8), 0
    batch = max(64, _WEIGHTS_PER_BATCH // (form.size + len(form.weights)))
    for rows, states in _states_on_cycles(form, firsts, starts, batch):
        if deadline and written > 2 * batch:
            deadline.check()
        packed[rows], written = pack(states), written + len(rows)
    return Cycles(form.node_count, packed, starts)


def _states_on_cycles(
    form: IntegerForm, firsts: Words, starts: Integers, batch: int
) -> Iterator[tuple[Integers, Bits]]:
    """Yield every state with its row among all cycles end to end, at most `batch` at a time."""
    for first in range(0, len(firsts), batch):
        cycles = np.arange(first, min(first + batch, len(firsts)))
        states, rows, ends = (
            from_words(firsts[cycles], form.node_count),
            starts[cycles],
            starts[cycles + 1],
        )
        # Many cycles go faster side by side, and the last few one at a time.
        while True:
            yield rows, states
            longer = rows + 1 < ends
            states, rows, ends = states[longer], rows[longer] + 1, ends[longer]
            if len(rows) < 8:
                break
            states = form.step(states)
        for state, start, end in zip(states, rows, ends, strict=True):
            stretch = state[None]
            for row in range(start, end, batch):
                stretch = form.orbit(stretch[-1], min(batch, end - row))
                yield row + np.arange(len(stretch)), stretch
