"""Sampling: runs from random starts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from threshnet.dynamics.sampling.result import Sample
from threshnet.dynamics.simulation.simulator import Batch, Ends, Simulator
from threshnet.dynamics.simulation.tally import Tally, distinct_states, unroll
from threshnet.dynamics.starts import Start, given_values, start_subcube
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.subcube import Subcube
from threshnet.runtime.bits import text_order, to_words
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.progress import Progress, reporting

if TYPE_CHECKING:
    from distributed import Client


def sample(
    net: Network,
    runs: int = 10_000,
    *,
    seed: int = 0,
    asynchronous: bool = False,
    start: Start = None,
    max_steps: int | None = None,
    timeout: float | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
    progress: Progress = True,
) -> Sample:
    """Estimate how often each attractor is reached, by following random starts.

    Parameters
    ----------
    net
        The network, which may have any size.
    runs
        How many starts to follow. Each free node starts on or off with equal chance.
    seed
        The seed of the random numbers. One seed gives one result, on any threads or cluster.
    asynchronous
        Update one random node at a time, in place of the network's schedule. A run that ends in a
        complex attractor counts as settled if that can be proved.
    start
        Set the initial value of some nodes in every run, as `{node: on or off}`, a `Subcube` or
        a whole state. The nodes can change afterwards. To fix their values, use `Network.hold`.
    max_steps
        The number of steps after which a run counts as unsettled. A cycle is sure to be noticed
        within three times its period or its transient, whichever is longer. An asynchronous step
        is N changes. The default is 1000, or 10^6 / N if that is more and the updates are not
        asynchronous.
    timeout
        The seconds after which to give up. The default is no limit.
    threads
        The number of threads. The default is one for each core.
    client
        A Dask client, whose workers then follow the runs.
    progress
        True shows long runs on standard error, and False shows nothing. A function is called
        with the runs done and the total.

    Raises
    ------
    Undecided
        If the time runs out. The runs that finish first would be a biased sample.

    Examples
    --------
    >>> toggle = Network([[0, -1], [-1, 0]], names=["A", "B"])
    >>> seen = sample(toggle, 1000, asynchronous=True, start={"A": "on"})
    >>> seen.attractors[0].active
    [['A']]
    >>> low, high = seen.attractors[0].interval
    >>> low < 0.75 < high
    True
    """
    deadline = Deadline(timeout)
    runs, seed = whole_number("runs", runs, least=1), whole_number("seed", seed)
    given = given_values(checked_network(net), start)
    simulator = Simulator(
        net.form, asynchronous=asynchronous, max_steps=max_steps, remote=client is not None
    )
    starts = start_subcube(net, given)
    batches = random_batches(starts, runs, simulator.runs_per_batch(runs), seed)
    tallies, done, recogniser = [], 0, None
    with reporting(progress, "Sampling") as report:
        for reached in simulator.follow(batches, threads=threads, client=client):
            deadline.check()
            ends = reached
            if asynchronous and not ends.periods.all():
                from threshnet.dynamics.markov.recognition import Recogniser

                recogniser = recogniser or Recogniser(net, deadline)
                ends = recogniser.settle(ends)
            tallies.append(_count(ends, runs // 2))
            if len(tallies) & 63 == 0 and _outweighs_first(tallies):
                tallies = [Tally.joined(tallies)]
            report(done := done + len(ends.periods), runs)
    found = Tally.joined(tallies)
    order = text_order(found.states)
    order = order[np.argsort(-found.counts[order, 0], kind="stable")]
    hits, early_hits = found.counts[order].T
    cycles = unroll(net.form, found.states[order], found.periods[order], deadline)
    return Sample(
        net,
        recogniser.listing(cycles) if recogniser else cycles,
        hits=hits,
        early_hits=early_hits,
        runs=runs,
        seed=seed,
        asynchronous=bool(asynchronous),
        start=given,
        max_steps=simulator.max_steps,
    )


def random_batches(starts: Subcube, runs: int, each: int, seed: int) -> Iterator[Batch]:
    """Random states of a subcube, in batches of `each` runs.

    Run r takes the r-th stretch of one random sequence, so the size of the batches has no effect.
    """
    free, on, generator = to_words(starts.free), to_words(starts.values == 1), np.random.PCG64(seed)
    for first in range(0, runs, each):
        words = generator.random_raw((min(each, runs - first), len(free) + 1))
        yield Batch(first, words[:, 1:] & free | on, words[:, 0])


def _count(ends: Ends, half: int) -> Tally:
    """Each attractor's hits, and those among the runs numbered below `half`."""
    settled = np.flatnonzero(ends.periods)
    kept, labels = distinct_states(ends.states.take(settled, axis=0))
    early = labels[: np.searchsorted(settled, half - ends.first)]
    counts = [np.bincount(part, minlength=len(kept)) for part in (labels, early)]
    return Tally(ends.states[settled[kept]], ends.periods[settled[kept]], np.array(counts).T)


def _outweighs_first(tallies: list[Tally]) -> bool:
    """Whether the new tallies outweigh the merged one. Merging only then takes linear time."""
    return sum(len(tally.periods) for tally in tallies) >= 2 * len(tallies[0].periods)
