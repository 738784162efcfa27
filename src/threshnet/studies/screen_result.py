"""The result of `screen`: a table of perturbations, ranked by their effect."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from threshnet.dynamics.sampling.confidence import percent_at_most
from threshnet.dynamics.sampling.result import ASYNCHRONOUS
from threshnet.network import Network
from threshnet.results import Evidence, Result, counted, network_fields, records
from threshnet.runtime.arrays import Floats, Integers
from threshnet.studies import perturbations
from threshnet.studies.perturbations import Knockout, Perturbation

if TYPE_CHECKING:
    import pandas as pd

_FEW_MARKERS = 4


@dataclass(frozen=True, eq=False, repr=False)
class Screen(Result):
    """The perturbations of a network, with the largest effect first.

    The arrays have one row for each perturbation. In a sampled screen, the intervals of all
    distances hold together with 95% confidence, and so do the intervals of all activities. In an
    exact screen, both ends of an interval equal its value.

    Attributes
    ----------
    network
        The network before any perturbation.
    perturbations
        The changes that make up each row. `labels` gives them in words.
    distances
        The effect of each perturbation on the markers, from 0 (none) to 1 (no outcome in common).
    intervals
        A (low, high) for each distance.
    unsettled, baseline_unsettled
        The share of runs that reached no attractor, with each perturbation and without any. These
        runs are counted by their late-time average.
    attractor_counts, baseline_attractors
        How many attractors were found, with each perturbation and without any. A sampled
        asynchronous screen counts fixed points only.
    markers
        The names of the markers, or None if none were named.
    activity, baseline_activity
        The long-run share of time that each marker is on, averaged over all starts, with each
        perturbation and without any.
    activity_intervals, baseline_activity_intervals
        A (low, high) for each of these shares, along the last axis.
    knockout
        Whether a knock-out was to "hold" its node off or to "remove" it.
    asynchronous
        Whether one random node was updated at a time.
    runs, seed
        The number of runs in each network, and their seed. Both are None if the screen is exact.
    """

    network: Network
    perturbations: tuple[Perturbation, ...]
    distances: Floats
    intervals: Floats
    unsettled: Floats
    attractor_counts: Integers
    markers: tuple[str, ...] | None
    activity: Floats
    activity_intervals: Floats
    baseline_activity: Floats
    baseline_activity_intervals: Floats
    baseline_unsettled: float
    baseline_attractors: int
    knockout: Knockout
    asynchronous: bool
    runs: int | None
    seed: int | None

    @property
    def evidence(self) -> Evidence:
        """It is "exact" if every state was followed, and otherwise "estimate"."""
        return "exact" if self.exact else "estimate"

    @property
    def exact(self) -> bool:
        """Whether every state was followed."""
        return self.runs is None

    @functools.cached_property
    def labels(self) -> list[str]:
        """Each perturbation in words, such as "A off + B on" or "A -> B deleted"."""
        names = self.network.names
        return [perturbations.label(names, tried, self.knockout) for tried in self.perturbations]

    @property
    def kinds(self) -> list[str]:
        """The kind of each perturbation. The two kinds of a pair are joined by " + "."""
        return [" + ".join(change.kind for change in tried) for tried in self.perturbations]

    def perturbed(self, row: int) -> Network:
        """Return the perturbed network for one row of the table.

        A removed node keeps its place. It is held off and has no effect on other nodes.

        Parameters
        ----------
        row
            The position of the perturbation in the table.
        """
        return perturbations.apply(self.network, self.perturbations[row], self.knockout)

    def summary(self) -> str:
        """What was tried, by which method, and which perturbation had the largest effect."""
        over = ", ".join(self.markers or ["the nodes left free"])
        how = "Exact: every state was counted."
        if self.asynchronous:
            how = "Exact: the chances were computed from every state."
        if self.runs is not None:
            how = f"Sampled: {counted(self.runs, 'run')} each (seed {self.seed}). "
            how += "The 95% intervals hold for all rows together."
        if any("knockout" in kind for kind in self.kinds):
            does = "holds its node off" if self.knockout == "hold" else "removes its node"
            how += f" A knock-out {does}."
        span = "" if self.exact else " ({:.3f} to {:.3f})".format(*self.intervals[0])
        lines = [
            f"{counted(len(self.distances), 'perturbation')}, ranked by the total variation of "
            f"the outcomes over {over}.",
            self.network.describe(updates=ASYNCHRONOUS if self.asynchronous else None),
            how,
            f"Largest: {self.labels[0]}, {self.distances[0]:.3f}{span}.",
        ]
        if most := max(self.baseline_unsettled, *self.unsettled):
            lines.append(
                f"Up to {percent_at_most(most)} of a network's runs did not settle. "
                "They are counted by their late-time average"
                + ("." if self.asynchronous else ", and the intervals allow for any outcome.")
            )
        many = self.runs and max(self.baseline_attractors, *self.attractor_counts) > self.runs / 20
        if (many or most) and not 0 < len(self.markers or ()) <= _FEW_MARKERS:
            lines.append(
                "With many outcomes and few runs, distances over many nodes tend to be too large. "
                "Go by the intervals, or name a few markers."
            )
        return "\n".join(lines)

    def to_frame(self) -> "pd.DataFrame":
        """One row for each perturbation.

        For a marker X, the column `on:X` is its activity, and `low:X` and `high:X` are the ends of
        that activity's interval.
        """
        import pandas as pd

        columns = self._columns()
        for place, name in enumerate(self.markers or ()):
            low, high = self.activity_intervals[:, place].T
            columns[f"on:{name}"] = self.activity[:, place]
            columns |= {f"low:{name}": low, f"high:{name}": high}
        return pd.DataFrame(columns | self._methods())

    def _data(self) -> dict[str, Any]:
        activity = {"activity": self.activity, "activity_intervals": self.activity_intervals}
        return {
            **network_fields(self.network),
            **self._methods(),
            "asynchronous": self.asynchronous,
            "runs": self.runs,
            "seed": self.seed,
            "markers": self.markers,
            "baseline": {
                "attractors": self.baseline_attractors,
                "unsettled": self.baseline_unsettled,
                "activity": self.baseline_activity,
                "activity_intervals": self.baseline_activity_intervals,
            },
            "perturbations": records(self._columns() | activity),
        }

    def _columns(self) -> dict[str, Any]:
        return {
            "perturbation": self.labels,
            "kind": self.kinds,
            "distance": self.distances,
            "low": self.intervals[:, 0],
            "high": self.intervals[:, 1],
            "attractors": self.attractor_counts,
            "unsettled": self.unsettled,
        }

    def _methods(self) -> dict[str, str]:
        in_order = "scheduled" if self.network.schedule else "synchronous"
        return {
            "method": "exact" if self.exact else "sampled",
            "updates": "asynchronous" if self.asynchronous else in_order,
            "knockout": self.knockout,
        }
