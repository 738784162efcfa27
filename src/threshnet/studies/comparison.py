"""Comparing the outcomes of perturbed networks with those of the original."""

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from threshnet import dynamics
from threshnet.dynamics.exact_landscape import landscape_within
from threshnet.dynamics.state_sets import StateSets
from threshnet.network import Network
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.clock import Deadline
from threshnet.studies import perturbations
from threshnet.studies.attractor_counts import AttractorCounts, sampled_counts
from threshnet.studies.exact_fates import long_run_states
from threshnet.studies.perturbations import Knockout, Perturbation
from threshnet.studies.screen_result import Screen
from threshnet.studies.total_variation import total_variation

if TYPE_CHECKING:
    from distributed import Client


class Effect(NamedTuple):
    """One row of a screen."""

    perturbation: Perturbation
    distance: float
    interval: tuple[float, float]
    unsettled: float
    attractor_count: int
    activity: Floats
    activity_intervals: Floats


@dataclass(frozen=True)
class Comparison:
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
    most_oscillating: int  # nodes of one attractor, in an exact asynchronous screen
    most_seconds: float  # of work on one landscape, in an exact screen on a schedule

    def counts(self, net: Network, client: "Client | None" = None) -> AttractorCounts:
        self.deadline.check()
        timeout = self.deadline.remaining
        if self.exact and self.asynchronous:
            fates = dynamics.landscape(
                net, asynchronous=True, timeout=timeout, threads=self.threads, progress=False
            )
            assert isinstance(fates.listing, StateSets)
            limits = self._compared(net), self.most_oscillating, self.deadline
            states, owners, times = long_run_states(net, fates.listing, *limits)
            chances = fates.fractions[owners] * times
            # As a ratio, the activity of a marker that is always on is exactly 1.
            sums = [
                np.bincount(states.node_values(i[None])[:, 0], chances, 2) for i in self.markers
            ]
            activity = np.array([on / (off + on) for off, on in sums])
            return AttractorCounts(states, len(fates.listing), chances, 1, activity)
        if self.exact:
            how: dict[str, Any] = {"timeout": timeout, "threads": self.threads, "progress": False}
            if client is not None and self.most_seconds == math.inf:
                land = dynamics.landscape(net, client=client, **how)
            else:
                land = landscape_within(net, self.most_seconds, **how)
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

    def effects(self, before: AttractorCounts, site: list[Perturbation]) -> list[Effect]:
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
            compared[self._compared(net)] = True
            distance, low, high = total_variation(before, after, compared, self.risk)
            measures = after.unsettled, after.attractor_count, after.activity
            intervals = self._activity_intervals(after)
            rows.append(Effect(perturbation, distance, (low, high), *measures, intervals))
        return rows

    def ranked(self, before: AttractorCounts, rows: list[Effect]) -> Screen:
        # Rounding errors must not decide the order of equal effects.
        digits = 7 if self.asynchronous else 12
        rows = sorted(rows, key=lambda row: -round(row.distance, digits))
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

    def _compared(self, net: Network) -> Integers:
        return self.markers if len(self.markers) else net.free

    def _activity_intervals(self, counts: AttractorCounts) -> Floats:
        return counts.activity_intervals(self.risk / max(len(self.markers), 1))


def _mirror_image(form: IntegerForm) -> IntegerForm:
    """The form that has the same dynamics with every node reversed.

    In a self-dual network, a node's knock-out and its over-expression are mirror images, so one
    sweep serves for both.
    """
    return replace(form, bias=-form.bias)
