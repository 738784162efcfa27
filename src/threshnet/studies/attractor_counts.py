"""Where the starts of one network end, counted exactly or from random runs."""

import functools
from collections.abc import Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from threshnet.dynamics import Landscape
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.projection import joined
from threshnet.dynamics.sampling.confidence import lower_limit, upper_limit
from threshnet.dynamics.sampling.random_starts import random_batches
from threshnet.dynamics.simulation import late_time
from threshnet.dynamics.simulation.simulator import Batch, Ends, Simulator
from threshnet.dynamics.simulation.tally import distinct_states, unroll
from threshnet.dynamics.starts import start_subcube
from threshnet.dynamics.state_sets import StateSets
from threshnet.network import Network
from threshnet.runtime.arrays import Bits, Floats, Integers, Words
from threshnet.runtime.bits import from_words, pack, to_words
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.studies.exact_fates import long_run_states

if TYPE_CHECKING:
    from distributed import Client

# An asynchronous run ends after the first steps if it is then proved to end in a complex attractor
# whose hull has few free nodes. The time that it spends in each state is computed, not observed.
_FIRST_STEPS, _SMALL_HULL = 32, 8
_LATE_SHARE = 4  # an unsettled asynchronous run goes on for a quarter of `max_steps`


class AttractorCounts(NamedTuple):
    """How many of a network's starts have each outcome. Every start is counted.

    Attributes
    ----------
    cycles
        The outcomes: first the attractors, and then those of the runs that did not settle. A
        complex attractor has an outcome for each of its states.
    attractor_count
        How many attractors were reached.
    counts, total
        How many starts have each outcome, and how many starts there are.
    early
        The counts among the first half of the runs, or None if every state was counted.
    activity
        The share of time that each marker is on, averaged over all starts.
    unsettled
        The share of starts that reached no attractor.
    unsettled_activity
        The part of `activity` that comes from these starts.
    asynchronous
        Whether the updates were asynchronous. If so, an unsettled run is taken to oscillate, and
        its late-time average is its outcome. Otherwise it has not reached or not completed its
        cycle, so its outcome is only a guess, and intervals allow for any other.
    """

    cycles: Cycles
    attractor_count: int
    counts: Floats | Integers
    total: int
    activity: Floats
    early: Floats | None = None
    unsettled: float = 0.0
    unsettled_activity: Floats | float = 0.0
    asynchronous: bool = False

    @classmethod
    def of(cls, land: Landscape, markers: Integers) -> "AttractorCounts":
        """The exact counts of a landscape, as shares, since they may be too large for an array."""
        activity = land.fractions @ land.activity(markers) if len(markers) else np.zeros(0)
        return cls(land.cycles, len(land.cycles), land.fractions, 1, activity)

    def mirrored(self) -> "AttractorCounts":
        """The exact counts of the network that does the same with every node reversed."""
        return self._replace(cycles=self.cycles.mirrored(), activity=1 - self.activity)

    def activity_intervals(self, risk: float) -> Floats:
        """A (low, high) for each marker's activity, which is wrong with a chance of `risk`."""
        least = most = self.activity
        if self.early is None or not len(self.activity):
            return np.array([least, most]).T
        if not self.asynchronous:
            least = self.activity - self.unsettled_activity
            most = least + self.unsettled
        # A run's average lies between 0 and 1, so it varies no more than a coin of the same mean.
        fewest_on, most_on = np.clip([least, most], 0, 1) * self.total
        low = lower_limit(fewest_on, self.total, risk / 2)
        return np.column_stack((low, upper_limit(most_on, self.total, risk / 2)))


def sampled_counts(
    net: Network,
    markers: Integers,
    *,
    runs: int,
    seed: int,
    asynchronous: bool,
    max_steps: int | None,
    threads: int | None,
    client: "Client | None",
    deadline: Deadline,
) -> AttractorCounts:
    """Follow the runs that `sample` would, and then observe those that did not settle."""
    simulator = Simulator(
        net.form, asynchronous=asynchronous, max_steps=max_steps, remote=client is not None
    )
    require_memory(runs * (48 + net.size // 4), "Keeping the ends of so many runs")
    (starts,), recogniser = random_batches(start_subcube(net, {}), runs, runs, seed), None
    follow = functools.partial(_follow, threads=threads, client=client, deadline=deadline)
    if asynchronous and simulator.max_steps > _FIRST_STEPS:
        brief = Simulator(
            net.form, asynchronous=True, max_steps=_FIRST_STEPS, remote=client is not None
        )
        _, ends, periods = follow(brief, starts)
        if not periods.all():
            from threshnet.dynamics.markov.recognition import Recogniser

            recogniser = Recogniser(net, deadline, _SMALL_HULL)
            _, ends, periods = recogniser.settle(Ends(0, ends, periods))
        if len(rest := np.flatnonzero(periods == 0)):  # they start again, and make the same moves
            again = Batch(0, starts.states[rest], starts.streams[rest])
            _, ends[rest], periods[rest] = follow(simulator, again)
    else:
        _, ends, periods = follow(simulator, starts)

    settled, unsettled = np.flatnonzero(periods), np.flatnonzero(periods == 0)
    kept, counts, early = _tally(ends[settled], settled < runs // 2)
    cycles = unroll(net.form, ends[settled[kept]], periods[settled[kept]], deadline)
    if recogniser and isinstance(listing := recogniser.listing(cycles), StateSets):
        cycles, owners, times = long_run_states(net, listing, net.free, _SMALL_HULL, deadline)
        counts, early = counts[owners] * times, early[owners] * times
    activity, late_activity = counts @ cycles.activity(markers), np.zeros(len(markers))
    if len(unsettled):
        require_memory(len(unsettled) * (1500 + 16 * net.size), "Observing so many unsettled runs")
        states, is_early = from_words(ends[unsettled], net.size), unsettled < runs // 2
        if asynchronous:
            steps = simulator.max_steps // _LATE_SHARE
            observed = late_time.asynchronous_observations(
                net.form, states, steps=steps, seed=seed, threads=threads, deadline=deadline
            )
        else:
            observed = late_time.scheduled_observations(net.form, states, deadline)
        history, late_activity = _record(observed, markers)
        count = _count_by_state if asynchronous else _count_by_range
        late, late_counts, late_early = count(history, is_early, net.size)
        cycles = joined(cycles, late)
        counts, early = np.append(counts, late_counts), np.append(early, late_early)
    return AttractorCounts(
        cycles,
        attractor_count=len(kept),
        counts=counts,
        total=runs,
        activity=(activity + late_activity) / runs,
        early=early,
        unsettled=len(unsettled) / runs,
        unsettled_activity=late_activity / runs,
        asynchronous=asynchronous,
    )


def _follow(
    simulator: Simulator,
    starts: Batch,
    *,
    threads: int | None,
    client: "Client | None",
    deadline: Deadline,
) -> Ends:
    """The ends of all runs, in the order of their starts."""
    runs = len(starts.states)
    each, ends = simulator.runs_per_batch(runs), starts.states.copy()
    batches = (
        Batch(first, starts.states[first : first + each], starts.streams[first : first + each])
        for first in range(0, runs, each)
    )
    periods = np.empty(runs, np.int64)
    for part in simulator.follow(batches, threads=threads, client=client):
        deadline.check()
        rows = slice(part.first, part.first + len(part.periods))
        ends[rows], periods[rows] = part.states, part.periods
    return Ends(0, ends, periods)


def _tally(states: Words, is_early: Bits) -> tuple[Integers, Floats, Floats]:
    """The first row of each distinct state, how often it occurs, and how often in early rows."""
    kept, labels = distinct_states(states)
    counts, early = (np.bincount(some, minlength=len(kept)) for some in (labels, labels[is_early]))
    return kept, counts.astype(np.float64), early.astype(np.float64)


def _record(observed: Iterable[Bits], markers: Integers) -> tuple[Words, Floats]:
    """The states as (observations, runs, words), and each marker's activity summed over runs."""
    history, times_on = [], np.zeros(len(markers))
    for states in observed:
        history.append(to_words(states))
        times_on += states[:, markers].sum(axis=0)
    return np.array(history), times_on / len(history)


def _count_by_state(history: Words, is_early: Bits, size: int) -> tuple[Cycles, Floats, Floats]:
    """Share each run among the states in which it was observed."""
    states = np.concatenate(history)
    kept, counts, early = _tally(states, np.tile(is_early, len(history)))
    outcomes = Cycles(size, pack(from_words(states[kept], size)), np.arange(len(kept) + 1))
    return outcomes, counts / len(history), early / len(history)


def _count_by_range(history: Words, is_early: Bits, size: int) -> tuple[Cycles, Floats, Floats]:
    """Count each run by which nodes stayed on, stayed off or changed.

    The outcome is written as a cycle of two states, in which the nodes that changed are all off
    and then all on. On markers that did not change, it therefore looks like a fixed point.
    """
    ranges = np.hstack((np.bitwise_and.reduce(history), np.bitwise_or.reduce(history)))
    kept, counts, early = _tally(ranges, is_early)
    states = from_words(ranges[kept].reshape(2 * len(kept), -1), size)
    return Cycles(size, pack(states), 2 * np.arange(len(kept) + 1)), counts, early
