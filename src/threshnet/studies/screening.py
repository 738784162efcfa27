"""Screens: ranking changes to a network by their effect on where it ends."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from threshnet import dynamics
from threshnet.dynamics.sampling.confidence import RISK
from threshnet.dynamics.sweep.api import MAX_UNSAVED_BITS
from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.integer_form import IntegerForm
from threshnet.network.model import checked_network
from threshnet.network.names import Node, as_nodes
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.checks import one_of, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import spread
from threshnet.runtime.progress import Progress, reporting
from threshnet.studies import perturbations
from threshnet.studies.attractor_counts import AttractorCounts, sampled_counts
from threshnet.studies.options import listed
from threshnet.studies.perturbations import KINDS, NODE_KINDS, Kind, Knockout, Perturbation
from threshnet.studies.screen_result import Screen
from threshnet.studies.sweeps import SIDE_BY_SIDE
from threshnet.studies.total_variation import total_variation

if TYPE_CHECKING:
    from distributed import Client

_ALWAYS_CHEAP = 20  # up to this many free nodes, a sweep costs no more than a sample
_CHEAP_STATES = 1 << 33  # the most states that `method="auto"` sweeps in a whole screen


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
        Update one random node at a time. Such a screen is always sampled.
    method
        "exact" follows every state, and "sample" follows random starts. "auto" is exact up to 20
        free nodes, or up to 2^33 states in the whole screen.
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
    exact = _is_exact(method, asynchronous, len(net.free), count)
    comparison = _Comparison(
        net,
        markers=np.array(named or (), np.int64),
        knockout=one_of("knockout", knockout, ("hold", "remove")),
        exact=exact,
        asynchronous=bool(asynchronous),
        runs=whole_number("runs", runs, least=1),
        seed=whole_number("seed", seed),
        max_steps=max_steps,
        threads=threads,
        deadline=deadline,
        # The rows are picked for their size, so all their intervals have to hold together.
        risk=RISK / (count + 1),
    )
    before = comparison.counts(net, client)
    # The threads share either the networks or the work on each network, but never both.
    if client is not None or (exact and len(net.free) in SIDE_BY_SIDE):
        comparison = replace(comparison, threads=1)
    else:
        threads = 1
    effects, work = {}, functools.partial(comparison.effects, before)
    with reporting(progress, "Screening") as report:
        for site, found in spread(work, sites, threads=threads, client=client, deadline=deadline):
            effects[site[0]] = found
            report(len(effects), len(sites))
    return comparison.ranked(before, [row for site in sites for row in effects[site[0]]])


class _Effect(NamedTuple):
    """One row of a screen."""

    perturbation: Perturbation
    distance: float
    interval: tuple[float, float]
    unsettled: float
    attractor_count: int
    activity: Floats
    activity_intervals: Floats


@dataclass(frozen=True)
class _Comparison:
    """The settings with which each perturbed network is compared with the original."""

    network: Network
    markers: Integers
    knockout: Knockout
    exact: bool
    asynchronous: bool
    runs: int
    seed: int
    max_steps: int | None
    threads: int | None
    deadline: Deadline
    risk: float  # of one row's distance, and of one row's activities together

    def counts(self, net: Network, client: "Client | None" = None) -> AttractorCounts:
        self.deadline.check()
        if self.exact:
            timeout = self.deadline.remaining
            land = dynamics.landscape(
                net, timeout=timeout, threads=self.threads, client=client, progress=False
            )
            return AttractorCounts.of(land, self.markers)
        return sampled_counts(
            net,
            self.markers,
            runs=self.runs,
            seed=self.seed,  # with the same starts, much of the sampling error cancels
            asynchronous=self.asynchronous,
            max_steps=self.max_steps,
            threads=self.threads,
            client=client,
            deadline=self.deadline,
        )

    def effects(self, before: AttractorCounts, site: list[Perturbation]) -> list[_Effect]:
        rows, mirrors = [], dict[str, AttractorCounts]()
        for perturbation in site:
            net = perturbations.apply(self.network, perturbation, self.knockout)
            if not self.exact:
                after = self.counts(net)
            elif net.form.fingerprint in mirrors:
                after = mirrors[net.form.fingerprint].mirrored()
            else:
                after = mirrors[_mirror_image(net.form).fingerprint] = self.counts(net)
            compared = np.zeros(net.size, np.bool_)
            compared[self.markers if len(self.markers) else net.free] = True
            distance, low, high = total_variation(before, after, compared, self.risk)
            measures = after.unsettled, after.attractor_count, after.activity
            intervals = self._activity_intervals(after)
            rows.append(_Effect(perturbation, distance, (low, high), *measures, intervals))
        return rows

    def ranked(self, before: AttractorCounts, rows: list[_Effect]) -> Screen:
        rows = sorted(rows, key=lambda row: -round(row.distance, 12))
        return Screen(
            self.network,
            perturbations=tuple(row.perturbation for row in rows),
            distances=np.array([row.distance for row in rows]),
            intervals=np.array([row.interval for row in rows]),
            unsettled=np.array([row.unsettled for row in rows]),
            attractor_counts=np.array([row.attractor_count for row in rows]),
            markers=tuple(self.network.names[i] for i in self.markers) or None,
            activity=np.array([row.activity for row in rows]),
            activity_intervals=np.array([row.activity_intervals for row in rows]),
            baseline_activity=before.activity,
            baseline_activity_intervals=self._activity_intervals(before),
            baseline_unsettled=before.unsettled,
            baseline_attractors=before.attractor_count,
            knockout=self.knockout,
            asynchronous=self.asynchronous,
            runs=None if self.exact else self.runs,
            seed=None if self.exact else self.seed,
        )

    def _activity_intervals(self, counts: AttractorCounts) -> Floats:
        return counts.activity_intervals(self.risk / max(len(self.markers), 1))


def _mirror_image(form: IntegerForm) -> IntegerForm:
    """The form that has the same dynamics with every node reversed.

    In a self-dual network, a node's knock-out and its over-expression are mirror images, so one
    sweep serves for both.
    """
    return replace(form, bias=-form.bias)


def _is_exact(method: str, asynchronous: bool, free: int, count: int) -> bool:
    if one_of("method", method, ("auto", "exact", "sample")) == "auto":
        return not asynchronous and (free <= _ALWAYS_CHEAP or count << free <= _CHEAP_STATES)
    if method == "exact" and asynchronous:
        raise ValueError("Asynchronous updates can only be sampled. Leave `method` at 'auto'.")
    if method == "exact" and free > MAX_UNSAVED_BITS:
        raise TooLarge(
            f"An exact screen has at most {MAX_UNSAVED_BITS} free nodes, got {free:,}. Leave "
            "`method` at 'auto' to sample."
        )
    return method == "exact"


def _positions(net: Network, option: str, nodes: Node | Iterable[Node] | None) -> list[int] | None:
    if nodes is None:
        return None
    if positions := list(dict.fromkeys(map(net.index, as_nodes(nodes)))):
        return positions
    raise ValueError(f"`{option}` is empty. Name a node, or leave it out for all of them.")
