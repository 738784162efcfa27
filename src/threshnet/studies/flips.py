"""Robustness: whether the network returns to an attractor after one node is flipped."""

from collections.abc import Iterator

import numpy as np

from threshnet import dynamics
from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.sampling.result import Sample
from threshnet.dynamics.simulation.simulator import Batch, Ends, Simulator
from threshnet.dynamics.simulation.tally import Tally, distinct_states, unroll
from threshnet.dynamics.state_sets import StateSets
from threshnet.network import Network
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.bits import WORD_BITS, text_order
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.runtime.progress import Progress, reporting
from threshnet.studies.robustness_result import Robustness


def robustness(
    found: Network | AttractorResult,
    *,
    top: int | None = None,
    repeats: int = 100,
    seed: int = 0,
    max_steps: int | None = None,
    timeout: float | None = None,
    threads: int | None = None,
    progress: Progress = True,
) -> Robustness:
    """Flip each free node in each state of each attractor, and see where the network goes.

    Parameters
    ----------
    found
        The result of `landscape`, `attractors` or `sample`. For a network, its landscape is
        computed first. If the result is asynchronous, the updates here are asynchronous too.
    top
        Examine only this many attractors, starting with the first. The default is all of them.
    repeats
        How many asynchronous runs to make from each flip.
    seed
        The seed of the asynchronous runs.
    max_steps
        After how many steps a run counts as unsettled, with the same default as in `sample`.
    timeout
        The most seconds to spend, or None for no limit.
    threads
        How many threads to use. The default is one for each core.
    progress
        Whether a long call shows its progress on standard error, or a function of (done, total).

    Raises
    ------
    Undecided
        If time runs out.

    Examples
    --------
    >>> majority = Network(np.ones((3, 3)))
    >>> robustness(majority).survival
    array([1., 1.])
    """
    deadline = Deadline(timeout)
    if not isinstance(found, AttractorResult):
        found = dynamics.landscape(found, timeout=timeout, threads=threads, progress=progress)
    network = found.network
    if isinstance(found, Sample) and isinstance(found.listing, StateSets):  # its fixed points
        cycles = found.listing.members.take(np.flatnonzero(found.periods == 1))
    else:
        cycles = found.cycles
    random = (
        found.asynchronous if isinstance(found, Sample) else isinstance(found.listing, StateSets)
    )
    count = len(cycles) if top is None else whole_number("top", top, least=1)
    examined = cycles.take(np.arange(min(count, len(cycles))))
    if not len(examined):
        raise ValueError(
            "Robustness needs a fixed point or a cycle, and none was found. Give `sample` a larger "
            "`max_steps`, or `attractors` a longer `timeout`."
        )
    if not len(network.free):
        raise ValueError("Robustness needs a free node to flip, but every node is held.")
    repeats, seed = whole_number("repeats", repeats, least=1), whole_number("seed", seed)
    require_memory(64 * len(examined) * network.size, "So many attractors (choose the `top` few)")

    flips = _Flips(examined, network.free, repeats if random else 1)
    simulator = Simulator(network.form, asynchronous=random, max_steps=max_steps)
    batches = flips.batches(simulator.runs_per_batch(flips.runs), seed)
    tallies, done = [], 0
    with reporting(progress, "Flipping") as report:
        for ends in simulator.follow(batches, threads=threads, client=None):
            deadline.check()
            tallies.append(flips.record(ends))
            report(done := done + len(ends.periods), flips.runs)
    outcome = flips.outcome(network, Tally.joined(tallies))
    complete = len(examined) == len(cycles) and _is_complete(found)
    return Robustness(network, *outcome, complete, *((repeats, seed) if random else (None, None)))


def _is_complete(found: AttractorResult) -> bool:
    if isinstance(found, dynamics.Search):
        return found.complete and found.max_period is None
    return isinstance(found, dynamics.Landscape)


class _Flips:
    """Makes the flipped starts, and counts where they end.

    The runs are numbered by state, then by flipped node, and then by repeat.
    """

    def __init__(self, cycles: Cycles, free: Integers, repeats: int) -> None:
        self._cycles, self._free, self._repeats = cycles, free, repeats
        self._states = cycles.words()
        self._owners = np.repeat(np.arange(len(cycles)), cycles.periods)
        self._least = self._states[cycles.starts[:-1]]
        self._returns = np.zeros((len(cycles), cycles.size))
        self.runs = len(self._states) * len(free) * repeats

    def batches(self, each: int, seed: int) -> Iterator[Batch]:
        generator = np.random.PCG64(seed)
        for first in range(0, self.runs, each):
            rows, nodes = self._decode(first, min(each, self.runs - first))
            states, (words, bits) = self._states[rows], np.divmod(nodes, WORD_BITS)
            states[np.arange(len(rows)), words] ^= np.uint64(1) << bits.astype(np.uint64)
            yield Batch(first, states, generator.random_raw(len(rows)))

    def record(self, ends: Ends) -> Tally:
        """Count equal moves. A move is the end state, then a word each for source and period."""
        rows, nodes = self._decode(ends.first, len(ends.periods))
        sources, settled = self._owners[rows], ends.periods > 0
        back = settled & (ends.states == self._least[sources]).all(axis=1)
        np.add.at(self._returns, (sources[back], nodes[back]), 1.0)
        tags = np.column_stack((sources, ends.periods)).astype(np.uint64)
        moves = np.hstack((ends.states * settled[:, None], tags))
        return Tally(moves, ends.periods, np.ones((len(rows), 1), np.int64)).merged()

    def outcome(
        self, network: Network, moves: Tally
    ) -> tuple[Cycles, Floats, Integers, Integers, Floats]:
        """The fields of `Robustness` from `cycles` to `shares`."""
        sources = moves.states[:, -2].astype(np.int64)
        cycles, destinations = self._number(network, moves.states[:, :-2], moves.periods)
        tries = self._cycles.periods * self._repeats
        shares = moves.counts[:, 0] / (tries[sources] * len(self._free))
        by_node = np.full_like(self._returns, np.nan)
        by_node[:, self._free] = self._returns[:, self._free] / tries[:, None]
        order = np.lexsort((destinations, -shares, sources))
        return cycles, by_node, sources[order], destinations[order], shares[order]

    def _decode(self, first: int, count: int) -> tuple[Integers, Integers]:
        rows, places = np.divmod(np.arange(first, first + count) // self._repeats, len(self._free))
        return rows, self._free[places]

    def _number(self, network: Network, ends: Words, periods: Integers) -> tuple[Cycles, Integers]:
        """The examined attractors followed by new ones, and the position of each end in them."""
        order = text_order(ends)
        order = order[periods[order] > 0]
        states = np.concatenate((self._least, ends[order]))
        kept, labels = distinct_states(states)
        numbers = np.full(len(ends), -1)
        numbers[order] = labels[len(self._least) :]
        lengths = np.concatenate((self._cycles.periods, periods[order]))
        return unroll(network.form, states[kept], lengths[kept]), numbers
