"""Following flipped states to their attractors, one run at a time."""

from collections.abc import Iterator

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.simulation.simulator import Batch, Ends
from threshnet.dynamics.simulation.tally import Tally, distinct_states, unroll
from threshnet.dynamics.state_sets import StateSets
from threshnet.network import Network
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.bits import WORD_BITS, text_order, to_words
from threshnet.runtime.clock import Deadline


class FlipRuns:
    """Makes the flipped starts, and counts where they end.

    The runs are numbered by state, then by flipped node, and then by repeat. A complex attractor
    counts as one state, for which each run draws one of its states. If these are too many to list,
    its runs count as unsettled.
    """

    def __init__(
        self, network: Network, examined: Cycles | StateSets, repeats: int, deadline: Deadline
    ) -> None:
        self._network, self._free, self._repeats = network, network.free, repeats
        self._sets = examined.complex if isinstance(examined, StateSets) else {}
        cycles = examined.members if isinstance(examined, StateSets) else examined
        self._periods, self._states = cycles.periods, cycles.words()
        self._owners = np.repeat(np.arange(len(cycles)), cycles.periods)
        self._least = self._states[cycles.starts[:-1]]
        self._returns = np.zeros((len(cycles), cycles.size))
        self.count = len(self._states) * len(self._free) * repeats

        self._recogniser, self._timeout = None, deadline.timeout
        if isinstance(examined, StateSets):
            from threshnet.dynamics.markov.recognition import Recogniser

            self._recogniser = Recogniser(network, deadline)
        self._pools = {
            place: to_words(bits)
            for place, each in self._sets.items()
            if (bits := each.bits()) is not None
        }
        self._unlisted = [place for place in self._sets if place not in self._pools]
        if self._recogniser and self._sets:  # to name each set by the member that runs will give
            periods = np.ones(len(cycles), np.int64)
            periods[list(self._sets)] = 0
            self._least = self._recogniser.settle(Ends(0, self._least, periods)).states

    def batches(self, each: int, seed: int) -> Iterator[Batch]:
        """The starts of all runs."""
        generator, picks = np.random.PCG64(seed), np.random.default_rng([seed, 1])
        for first in range(0, self.count, each):
            rows, nodes = self._decode(first, min(each, self.count - first))
            states, (words, bits) = self._states[rows], np.divmod(nodes, WORD_BITS)
            for place in sorted(self._pools.keys() & range(rows[0], rows[-1] + 1)):
                states[rows == place] = picks.choice(self._pools[place], (rows == place).sum())
            states[np.arange(len(rows)), words] ^= np.uint64(1) << bits.astype(np.uint64)
            yield Batch(first, states, generator.random_raw(len(rows)))

    def record(self, ends: Ends) -> Tally:
        """Count equal moves. A move is the end state, then a word each for source and period."""
        rows, nodes = self._decode(ends.first, len(ends.periods))
        if self._recogniser and not ends.periods.all():
            ends = self._recogniser.settle(ends)
        if self._unlisted:
            ends.periods[np.isin(rows, self._unlisted)] = 0
        sources, settled = self._owners[rows], ends.periods > 0
        back = settled & (ends.states == self._least[sources]).all(axis=1)
        np.add.at(self._returns, (sources[back], nodes[back]), 1.0)
        tags = np.column_stack((sources, ends.periods)).astype(np.uint64)
        moves = np.hstack((ends.states * settled[:, None], tags))
        return Tally(moves, ends.periods, np.ones((len(rows), 1), np.int64)).merged()

    def outcome(
        self, moves: Tally
    ) -> tuple[Cycles | StateSets, Floats, Integers, Integers, Floats]:
        """The fields of `Robustness` from `listing` to `shares`."""
        sources = moves.states[:, -2].astype(np.int64)
        cycles, destinations = self._number(moves.states[:, :-2], moves.periods)
        tries = self._periods * self._repeats
        shares = moves.counts[:, 0] / (tries[sources] * len(self._free))
        by_node = np.full_like(self._returns, np.nan)
        by_node[:, self._free] = self._returns[:, self._free] / tries[:, None]
        order = np.lexsort((destinations, -shares, sources))
        listing: Cycles | StateSets = cycles
        if self._recogniser:
            reached = self._recogniser.listing(cycles)
            sets = reached.complex if isinstance(reached, StateSets) else {}
            listing = StateSets(cycles, {**sets, **self._sets}, self._timeout)
        return listing, by_node, sources[order], destinations[order], shares[order]

    def _decode(self, first: int, count: int) -> tuple[Integers, Integers]:
        rows, places = np.divmod(np.arange(first, first + count) // self._repeats, len(self._free))
        return rows, self._free[places]

    def _number(self, ends: Words, periods: Integers) -> tuple[Cycles, Integers]:
        """The examined attractors followed by new ones, and the position of each end in them."""
        order = text_order(ends)
        order = order[periods[order] > 0]
        states = np.concatenate((self._least, ends[order]))
        kept, labels = distinct_states(states)
        numbers = np.full(len(ends), -1)
        numbers[order] = labels[len(self._least) :]
        lengths = np.concatenate((self._periods, periods[order]))
        return unroll(self._network.form, states[kept], lengths[kept]), numbers
