"""Screens: ranking changes to a network by their effect on where it ends."""

import functools
import math
from collections.abc import Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from threshnet.dynamics.sampling.confidence import RISK
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.names import Node, as_nodes
from threshnet.runtime.checks import one_of, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import spread
from threshnet.runtime.progress import Progress, reporting
from threshnet.studies import perturbations
from threshnet.studies.comparison import Comparison
from threshnet.studies.exact_fates import (
    ALWAYS_EXACT,
    METHODS,
    Method,
    deciding_node_count,
    exact_if_possible,
)
from threshnet.studies.options import listed
from threshnet.studies.perturbations import KINDS, NODE_KINDS, Kind, Knockout, Perturbation
from threshnet.studies.screen_result import Screen
from threshnet.studies.sweeps import SIDE_BY_SIDE

if TYPE_CHECKING:
    from distributed import Client

# The most states that `method="auto"` affords in a whole screen: to sweep, to find the
# asynchronous fates of, and to find the shares of time in.
_CHEAP_STATES, _CHEAP_FATES, _CHEAP_OSCILLATIONS = 1 << 33, 1 << 28, 1 << 22
_CHEAP_SECONDS = 60  # of one core, for a whole screen of a network that is too large for that
_CHEAP_SECONDS_IF_DENSE = 2  # merging seldom succeeds then, and a failed attempt is time lost


def screen(
    net: Network,
    *,
    kinds: Kind | Iterable[Kind] = NODE_KINDS,
    nodes: Node | Iterable[Node] | None = None,
    double: bool = False,
    added_weights: float | Iterable[float] | None = None,
    markers: Node | Iterable[Node] | None = None,
    knockout: Knockout = "hold",
    asynchronous: bool = False,
    method: Literal["auto", "exact", "sample"] = "auto",
    runs: int = 10_000,
    seed: int = 0,
    max_steps: int | None = None,
    timeout: float | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
    progress: Progress = True,
) -> Screen:
    """Try each knock-out or other change of a network, and rank the changes by their effect.

    The effect is a distance from 0 to 1: the share of all starts whose outcome would have to change
    to turn the original network's outcomes into those of the perturbed network. This is also called
    the total variation. Attractors that look alike on the markers count as one outcome. An
    asynchronous run that keeps oscillating is shared among the markers' states, by the time that
    it spends in each.

    Parameters
    ----------
    net
        The network to perturb.
    kinds
        One or several of "knockout" and "overexpression" of a node, and "deletion", sign "flip"
        and "addition" of an edge. The last three need a network whose rules all have weights.
    nodes
        Perturb only these nodes, and the edges that touch them. The default is all free nodes.
    double
        Also try every pair of knock-outs and over-expressions.
    added_weights
        The weight or weights that are tried for each missing edge. The default is the median
        magnitude of the network's weights, once with each sign.
    markers
        The nodes on which outcomes are compared. The result gives the activity of each. By
        default, all nodes that are free in the perturbed network are compared.
    knockout
        Whether a knock-out should "hold" its node off or "remove" it. These differ in spin coding,
        where a repressor that is held off activates its targets.
    asynchronous
        Update one random node at a time.
    method
        "exact" counts every state, and "sample" follows random starts. "auto" is exact up to 20
        free nodes, and for larger networks if that is quick. The result says which it is.
    runs
        How many random starts to follow in each sampled network.
    seed
        The seed of the random numbers. All networks get the same starts.
    max_steps
        After how many steps a run counts as unsettled, with the same default as in `sample`. An
        unsettled run then goes on for a while, and is counted by its late-time average.
    timeout
        The most seconds to spend, or None for no limit.
    threads
        How many threads to use. The default is one for each core. The result does not depend on it.
    client
        A Dask client, whose workers then share the perturbations.
    progress
        Whether a long screen shows its progress on standard error, or a function of (done, total).

    Raises
    ------
    Undecided
        If time runs out.

    Examples
    --------
    >>> chain = Network.from_edges([("A", "B", 1), ("B", "C", 1), ("C", "D", 1)])
    >>> effects = screen(chain, kinds="knockout", markers="C")
    >>> dict(zip(effects.labels, effects.distances.tolist()))
    {'A off': 0.5, 'B off': 0.5, 'C off': 0.5, 'D off': 0.0}
    """
    checked_network(net)
    deadline = Deadline(timeout)
    wanted = {one_of("kinds", kind, KINDS) for kind in listed("kinds", kinds)}
    chosen, named = _positions(net, "nodes", nodes), _positions(net, "markers", markers)
    if held := [net.names[i] for i in chosen or () if net.names[i] in net.held]:
        raise ValueError(f"Node {held[0]!r} is held, so it cannot be among the `nodes` to perturb.")
    sites = perturbations.by_site(net, wanted, chosen, double=double, added_weights=added_weights)
    count = sum(map(len, sites))
    comparison = Comparison(
        net,
        markers=np.array(named or (), np.int64),
        knockout=one_of("knockout", knockout, ("hold", "remove")),
        exact=_tries_exact(net, one_of("method", method, METHODS), asynchronous, count),
        asynchronous=bool(asynchronous),
        runs=whole_number("runs", runs, least=1),
        seed=whole_number("seed", seed),
        max_steps=max_steps,
        threads=threads,
        deadline=deadline,
        # The rows are picked for their size, so all their intervals have to hold together.
        risk=RISK / (count + 1),
        most_oscillating=_most_oscillating(net, method, count),
        most_seconds=_most_seconds(net, method, count),
    )
    run = functools.partial(_run, sites=sites, client=client, progress=progress)
    if comparison.exact and (asynchronous or comparison.most_seconds < math.inf):
        exact = exact_if_possible(method, deadline, functools.partial(run, comparison))
        return exact or run(replace(comparison, exact=False))
    return run(comparison)


def _run(
    comparison: Comparison,
    sites: list[list[Perturbation]],
    client: "Client | None",
    progress: Progress,
) -> Screen:
    net, threads, deadline = comparison.network, comparison.threads, comparison.deadline
    # Some perturbed networks will be harder, and it is better to give up now than on one of those.
    before = replace(comparison, most_seconds=comparison.most_seconds / 4).counts(net, client)
    # The threads share either the networks or the work on each network, but never both.
    if client is not None or (comparison.exact and len(net.free) in SIDE_BY_SIDE):
        comparison = replace(comparison, threads=1)
    else:
        threads = 1
    effects, work = {}, functools.partial(comparison.effects, before)
    with reporting(progress, "Screening") as report:
        for site, found in spread(work, sites, threads=threads, client=client, deadline=deadline):
            effects[site[0]] = found
            report(len(effects), len(sites))
    return comparison.ranked(before, [row for site in sites for row in effects[site[0]]])


def _tries_exact(net: Network, method: Method, asynchronous: bool, count: int) -> bool:
    if method == "auto" and asynchronous and len(net.free) > ALWAYS_EXACT:
        return count << deciding_node_count(net) <= _CHEAP_FATES
    return method != "sample"


def _most_seconds(net: Network, method: Method, count: int) -> float:
    """How much work one landscape may take before a screen on a schedule turns to sampling."""
    free = len(net.free)
    if method == "exact" or free <= ALWAYS_EXACT or count << free <= _CHEAP_STATES:
        return math.inf
    from threshnet.dynamics.search.strategy import is_sparse

    return (_CHEAP_SECONDS if is_sparse(net.form) else _CHEAP_SECONDS_IF_DENSE) / count


def _most_oscillating(net: Network, method: Method, count: int) -> int:
    """How many nodes may vary in one attractor before an asynchronous screen turns to sampling."""
    if method == "exact" or len(net.free) <= ALWAYS_EXACT:
        return net.size
    return (_CHEAP_OSCILLATIONS // count).bit_length() - 1


def _positions(net: Network, option: str, nodes: Node | Iterable[Node] | None) -> list[int] | None:
    if nodes is None:
        return None
    if positions := list(dict.fromkeys(map(net.index, as_nodes(nodes)))):
        return positions
    raise ValueError(f"`{option}` is empty. Name a node, or leave it out for all of them.")
