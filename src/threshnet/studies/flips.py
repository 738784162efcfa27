"""Robustness: whether the network returns to an attractor after one node is flipped."""

import functools
import math
from typing import Any

import numpy as np

from threshnet import dynamics
from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.exact_landscape import landscape_within
from threshnet.dynamics.simulation.simulator import Simulator
from threshnet.dynamics.simulation.tally import Tally
from threshnet.dynamics.state_sets import StateSets
from threshnet.network import Network
from threshnet.runtime.checks import one_of, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.progress import Progress, reporting
from threshnet.runtime.work import Work
from threshnet.studies.exact_fates import (
    ALWAYS_EXACT,
    METHODS,
    Method,
    deciding_node_count,
    exact_if_possible,
)
from threshnet.studies.flip_runs import FlipRuns
from threshnet.studies.robustness_result import Robustness

_REPEATS = 100
_MOST_DECIDING = 28  # nodes, for which `method="auto"` tries to solve for the asynchronous fates


def robustness(
    found: Network | AttractorResult,
    *,
    top: int | None = None,
    asynchronous: bool = False,
    method: Method = "auto",
    repeats: int | None = None,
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
    asynchronous
        Update one random node at a time, if `found` is a network.
    method
        For asynchronous updates, "exact" computes the chances to 1e-9, and "sample" makes random
        runs. "auto" is exact up to 20 free nodes, and for larger networks if that is quick.
    repeats
        How many asynchronous runs to make from each flip. Giving it asks for sampling. If the
        method "auto" turns to sampling, it makes 100.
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
    method, seed = one_of("method", method, METHODS), whole_number("seed", seed)
    runs = _REPEATS if repeats is None else whole_number("repeats", repeats, least=1)
    if not isinstance(found, AttractorResult):
        how: dict[str, Any] = {"timeout": timeout, "threads": threads, "progress": progress}
        found = (
            dynamics.landscape(found, asynchronous=True, **how)
            if asynchronous
            else landscape_within(found, math.inf, **how)
        )
    network, examined = found.network, _examined(found, top)
    random = isinstance(examined, StateSets)
    if asynchronous and not random:
        raise ValueError("These attractors are not asynchronous. Give the network in their place.")
    if method == "sample" and not random:
        raise ValueError("Only asynchronous flips can be sampled. Leave `method` at 'auto'.")

    if isinstance(examined, StateSets) and _is_exact(network, method, repeats):
        from threshnet.studies.exact_flips import exact_robustness

        with reporting(progress, "Flipping") as report:
            work = Work(deadline, thread_count(threads), report)
            quick = method == "auto" and len(network.free) > ALWAYS_EXACT
            solve = functools.partial(exact_robustness, found, examined, work, only_if_quick=quick)
            if exact := exact_if_possible(method, deadline, solve):
                work.done(1)
                return exact

    flips = FlipRuns(network, examined, runs if random else 1, deadline)
    simulator = Simulator(network.form, asynchronous=random, max_steps=max_steps)
    batches = flips.batches(simulator.runs_per_batch(flips.count), seed)
    tallies, done = [], 0
    with reporting(progress, "Flipping") as report:
        for ends in simulator.follow(batches, threads=threads, client=None):
            deadline.check()
            tallies.append(flips.record(ends))
            report(done := done + len(ends.periods), flips.count)
    outcome = flips.outcome(Tally.joined(tallies))
    complete = len(examined) == len(found.listing) and found.lists_every_attractor
    return Robustness(network, *outcome, complete, *((runs, seed) if random else (None, None)))


def _examined(found: AttractorResult, top: int | None) -> Cycles | StateSets:
    """The first attractors. They are sets of states just if the updates are asynchronous."""
    listing, network = found.listing, found.network
    count = len(listing) if top is None else min(whole_number("top", top, least=1), len(listing))
    if not count:
        raise ValueError(
            "Robustness needs an attractor to examine, and none was found. Give `sample` a larger "
            "`max_steps`, or `attractors` a longer `timeout`."
        )
    if not len(network.free):
        raise ValueError("Robustness needs a free node to flip, but every node is held.")
    require_memory(64 * count * network.size, "So many attractors (choose the `top` few)")
    examined = listing.take(np.arange(count))
    if isinstance(examined, Cycles) and getattr(found, "asynchronous", False):
        return StateSets(examined, {})
    return examined


def _is_exact(network: Network, method: Method, repeats: int | None) -> bool:
    if method == "auto":
        return repeats is None and deciding_node_count(network) <= _MOST_DECIDING
    return method == "exact"
