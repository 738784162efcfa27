"""Sampling: runs from random starts."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from threshnet.dynamics.sampling.result import Sample
from threshnet.dynamics.simulation.simulator import Batch, Ends, Simulator
from threshnet.dynamics.simulation.tally import Tally, distinct_states, unroll
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.names import Switch
from threshnet.runtime.bits import text_order, to_words
from threshnet.runtime.checks import whole_number
from threshnet.runtime.progress import Progress, reporting

if TYPE_CHECKING:
    from distributed import Client


def sample(
    net: Network,
    runs: int = 10_000,
    *,
    seed: int = 0,
    asynchronous: bool = False,
    start: Mapping[Any, Switch] | None = None,
    max_steps: int | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
    progress: Progress = True,
) -> Sample:
    """Estimate how often each attractor is reached, by following random starts.

    Parameters
    ----------
    net
        Of any size.
    runs
        How many starts to follow.
    seed
        One seed gives one result, whatever `threads` and `client` are.
    asynchronous
        Update one random neuron at a time, in place of the network's schedule. Such runs settle
        only in fixed points.
    start
        `{node: on or off}` for nodes that start alike in every run, and are then free to change.
    max_steps
        When to give a run up as unsettled. A cycle is sure to be noticed within three times its
        period or its transient, whichever is longer. An asynchronous step is N changes. The
        default is 1000, or for updates that are not asynchronous 10^6 / N if that is more.
    threads, client
        How many threads to use, by default one a core; or a Dask client.
    progress
        Whether a long run shows it on standard error; or a function of the runs done and in all.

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
    runs, seed = whole_number("runs", runs, least=1), whole_number("seed", seed)
    given = _checked_start(checked_network(net), start)
    simulator = Simulator(
        net.form, asynchronous=asynchronous, max_steps=max_steps, remote=client is not None
    )
    fixed = given | net.switches(net.held)
    batches = _batches(net.size, fixed, runs, simulator.runs_per_batch(runs), seed)
    tallies, done = [], 0
    with reporting(progress, "Sampling") as report:
        for ends in simulator.follow(batches, threads=threads, client=client):
            tallies.append(_count(ends, runs // 2))
            if len(tallies) & 63 == 0 and _outweighs_first(tallies):
                tallies = [Tally.joined(tallies)]
            report(done := done + len(ends.periods), runs)
    found = Tally.joined(tallies)
    order = text_order(found.states)
    order = order[np.argsort(-found.counts[order, 0], kind="stable")]
    hits, early_hits = found.counts[order].T
    return Sample(
        net,
        unroll(net.form, found.states[order], found.periods[order]),
        hits=hits,
        early_hits=early_hits,
        runs=runs,
        seed=seed,
        asynchronous=bool(asynchronous),
        start={net.names[position]: on for position, on in given.items()},
        max_steps=simulator.max_steps,
    )


def _checked_start(net: Network, start: Mapping[Any, Switch] | None) -> dict[int, bool]:
    given = {} if start is None else net.switches(start)
    for position, on in given.items():
        if net.held.get(name := net.names[position], on) != on:
            wanted, held = ("on", "off") if on else ("off", "on")
            raise ValueError(f"Node {name!r} cannot start {wanted}, since it is held {held}.")
    return given


def _batches(size: int, fixed: dict[int, bool], runs: int, each: int, seed: int) -> Iterator[Batch]:
    """The starts. Run r takes the r-th stretch of one random sequence, however they are cut."""
    masks = np.array([[True], [False]]).repeat(size, axis=1)
    masks[0, list(fixed)], masks[1, list(fixed)] = False, list(fixed.values())
    (free, on), generator = to_words(masks), np.random.PCG64(seed)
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
    """Merging only then keeps both the time and the memory linear."""
    return sum(len(tally.periods) for tally in tallies) >= 2 * len(tallies[0].periods)
