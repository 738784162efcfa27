"""Screens: which change to a network changes most where it ends."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from threshnet import dynamics
from threshnet.dynamics.sweep.api import MAX_UNSAVED_BITS
from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.integer_form import IntegerForm
from threshnet.network.model import checked_network
from threshnet.network.names import Node, as_nodes
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.checks import one_of, whole_number
from threshnet.runtime.parallel import spread
from threshnet.runtime.progress import Progress, reporting
from threshnet.studies import perturbations
from threshnet.studies.options import listed
from threshnet.studies.perturbations import EDGE_KINDS, NODE_KINDS, Kind, Knockout, Perturbation
from threshnet.studies.screen_result import Screen
from threshnet.studies.sweeps import SIDE_BY_SIDE
from threshnet.studies.total_variation import Fates, total_variation

if TYPE_CHECKING:
    from distributed import Client

_ALWAYS_CHEAP = 20  # free neurons whose sweep costs no more than a sample
_CHEAP_STATES = 1 << 33  # in all the sweeps of a screen


def screen(
    net: Network,
    *,
    kinds: Kind | Iterable[Kind] = NODE_KINDS,
    nodes: Node | Iterable[Node] | None = None,
    double: bool = False,
    markers: Node | Iterable[Node] | None = None,
    knockout: Knockout = "hold",
    asynchronous: bool = False,
    method: Literal["auto", "exact", "sample"] = "auto",
    runs: int = 10_000,
    seed: int = 0,
    max_steps: int | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
    progress: Progress = True,
) -> Screen:
    """Perturb a network in every way, and rank the perturbations by their effect.

    The effect is the total variation between the basin fractions before and after, from 0 to 1.
    Attractors that look alike on the markers count as one.

    Parameters
    ----------
    net
        The network to perturb.
    kinds
        Of "knockout" and "overexpression" of a node, and "deletion" and "flip" of an edge.
    nodes
        Perturb only these nodes, and the edges that touch them.
    double
        Also try every pair of knock-outs and over-expressions.
    markers
        The nodes that are compared. By default, all that are free in the perturbed network.
    knockout
        "hold" the node off, or "remove" it. With spins, a repressor held off activates.
    asynchronous
        Update one random neuron at a time. This is always sampled.
    method
        "exact" sweeps every state, and "sample" follows random starts. "auto" is exact up to 20
        free neurons, or 2^33 states in all.
    runs, seed, max_steps
        For each network that is sampled; see `sample`.
    threads, client, progress
        As for `sample`. The result does not depend on them.

    Examples
    --------
    >>> chain = Network.from_edges([("A", "B", 1), ("B", "C", 1), ("C", "D", 1)])
    >>> effects = screen(chain, kinds="knockout", markers="C")
    >>> dict(zip(effects.labels, effects.distances.tolist()))
    {'A off': 0.5, 'B off': 0.5, 'C off': 0.5, 'D off': 0.0}
    """
    checked_network(net)
    wanted = {one_of("kinds", kind, NODE_KINDS + EDGE_KINDS) for kind in listed("kinds", kinds)}
    chosen, named = _positions(net, "nodes", nodes), _positions(net, "markers", markers)
    if held := [net.names[i] for i in chosen or () if net.names[i] in net.held]:
        raise ValueError(f"Node {held[0]!r} is held, so it cannot be among the `nodes` to perturb.")
    sites = perturbations.by_site(net, wanted, chosen, double=double)
    exact = _is_exact(method, asynchronous, len(net.free), sum(map(len, sites)))
    trial = _Trial(
        net,
        markers=np.array(named or (), np.int64),
        knockout=one_of("knockout", knockout, ("hold", "remove")),
        exact=exact,
        asynchronous=bool(asynchronous),
        runs=whole_number("runs", runs, least=1),
        seed=whole_number("seed", seed),
        max_steps=max_steps,
        threads=threads,
    )
    before = trial.fates(net, client)
    # Either whole networks are handed out, or each network's work is; never both.
    if client is not None or (exact and len(net.free) in SIDE_BY_SIDE):
        trial = replace(trial, threads=1)
    else:
        threads = 1
    rows, work = {}, functools.partial(trial.compare, before)
    with reporting(progress, "Screening") as report:
        for site, found in spread(work, sites, threads=threads, client=client):
            rows[site[0]] = found
            report(len(rows), len(sites))
    table = np.array([row for site in sites for row in rows[site[0]]])
    return trial.ranked(before, [tried for site in sites for tried in site], table)


@dataclass(frozen=True)
class _Trial:
    """How each perturbation is tried."""

    network: Network
    markers: Integers
    knockout: Knockout
    exact: bool
    asynchronous: bool
    runs: int
    seed: int
    max_steps: int | None
    threads: int | None

    def fates(self, net: Network, client: "Client | None" = None) -> Fates:
        if self.exact:
            land = dynamics.landscape(net, threads=self.threads, client=client, progress=False)
            return Fates(land.cycles, land.basins, 1 << len(net.free))
        seen = dynamics.sample(
            net,
            self.runs,
            seed=self.seed,  # the same starts for all, so that their luck cancels
            asynchronous=self.asynchronous,
            max_steps=self.max_steps,
            threads=self.threads,
            client=client,
            progress=False,
        )
        return Fates(seen.cycles, seen.hits, seen.runs, seen.early_hits)

    def compare(self, before: Fates, site: list[Perturbation]) -> list[tuple[float, ...]]:
        """For each: distance, low, high, the share unsettled, attractors, and markers' activity."""
        rows, mirrors = [], dict[str, Fates]()
        for perturbation in site:
            net = perturbations.apply(self.network, perturbation, self.knockout)
            if not self.exact:
                after = self.fates(net)
            elif net.form.fingerprint in mirrors:
                after = mirrors[net.form.fingerprint].mirrored()
            else:
                after = mirrors[_mirror_image(net.form).fingerprint] = self.fates(net)
            compared = np.zeros(net.size, np.bool_)
            compared[self.markers if len(self.markers) else net.free] = True
            effect = total_variation(before, after, compared, unsettled_is_a_fate=self.asynchronous)
            rows.append(
                (*effect, after.unsettled, len(after.cycles), *after.activity(self.markers))
            )
        return rows

    def ranked(self, before: Fates, tried: list[Perturbation], table: Floats) -> Screen:
        order = np.argsort(-table[:, 0].round(12), kind="stable")
        table = table[order]
        return Screen(
            self.network,
            perturbations=tuple(tried[row] for row in order),
            distances=table[:, 0],
            intervals=table[:, 1:3],
            unsettled=table[:, 3],
            attractor_counts=table[:, 4].astype(np.int64),
            markers=tuple(self.network.names[i] for i in self.markers) or None,
            activity=table[:, 5:],
            baseline_activity=before.activity(self.markers),
            baseline_unsettled=before.unsettled,
            baseline_attractors=len(before.cycles),
            knockout=self.knockout,
            asynchronous=self.asynchronous,
            runs=None if self.exact else self.runs,
            seed=None if self.exact else self.seed,
        )


def _mirror_image(form: IntegerForm) -> IntegerForm:
    """The form that does to reversed states what this one does to states.

    In a self-dual network, a knock-out and an over-expression are such a pair.
    """
    return replace(form, bias=-form.bias)


def _is_exact(method: str, asynchronous: bool, free: int, count: int) -> bool:
    if one_of("method", method, ("auto", "exact", "sample")) == "auto":
        return not asynchronous and (free <= _ALWAYS_CHEAP or count << free <= _CHEAP_STATES)
    if method == "exact" and asynchronous:
        raise ValueError("Asynchronous updates can only be sampled; leave `method` at 'auto'.")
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
