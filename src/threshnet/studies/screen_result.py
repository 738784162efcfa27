"""The ranked table of a screen."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from threshnet.dynamics.sampling.confidence import percent_at_most
from threshnet.dynamics.sampling.result import ASYNCHRONOUS
from threshnet.network import Network
from threshnet.results import Result, counted, network_fields, plain, records
from threshnet.runtime.arrays import Floats, Integers
from threshnet.studies import perturbations
from threshnet.studies.perturbations import Knockout, Perturbation

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Screen(Result):
    """Perturbations of a network, largest effect first.

    Attributes
    ----------
    network
        The network before any perturbation.
    distances
        The total variation of the basin fractions over the markers.
    intervals
        A 95% (low, high) for each distance. Both equal it where it is exact.
    unsettled, baseline_unsettled
        The share of runs that reached no attractor, with each perturbation and without any.
    attractor_counts, baseline_attractors
        How many attractors were found, likewise.
    markers
        The nodes that were named as markers, if any were.
    activity, baseline_activity
        The share of time that each of those is on, averaged over the starts that settled.
    knockout, asynchronous
        As in the call.
    runs, seed
        Of each sample; None if the screen is exact.
    """

    network: Network
    perturbations: tuple[Perturbation, ...]
    distances: Floats
    intervals: Floats
    unsettled: Floats
    attractor_counts: Integers
    markers: tuple[str, ...] | None
    activity: Floats
    baseline_activity: Floats
    baseline_unsettled: float
    baseline_attractors: int
    knockout: Knockout
    asynchronous: bool
    runs: int | None
    seed: int | None

    @property
    def exact(self) -> bool:
        """Whether every state was swept."""
        return self.runs is None

    @functools.cached_property
    def labels(self) -> list[str]:
        """Each perturbation in words, such as "A off + B on" or "A -> B deleted"."""
        names = self.network.names
        return [perturbations.label(names, tried, self.knockout) for tried in self.perturbations]

    @property
    def kinds(self) -> list[str]:
        """Each perturbation's kind; those of a pair are joined by " + "."""
        return [" + ".join(change.kind for change in tried) for tried in self.perturbations]

    def perturbed(self, row: int) -> Network:
        """The network of one row. A node that was removed is still listed, held off and unheard."""
        return perturbations.apply(self.network, self.perturbations[row], self.knockout)

    def summary(self) -> str:
        """What was tried, how, and what had the largest effect."""
        over = ", ".join(self.markers or ["the nodes left free"])
        how = "Exact: every state was swept."
        if self.runs is not None:
            how = f"Sampled: {counted(self.runs, 'run')} each (seed {self.seed}), 95% intervals."
        if any("knockout" in kind for kind in self.kinds):
            does = "holds its node off" if self.knockout == "hold" else "removes its node"
            how += f" A knock-out {does}."
        span = "" if self.exact else " ({:.3f} to {:.3f})".format(*self.intervals[0])
        lines = [
            f"{counted(len(self.distances), 'perturbation')}, ranked by the total variation of "
            f"the basin fractions over {over}.",
            self.network.describe(updates=ASYNCHRONOUS if self.asynchronous else None),
            how,
            f"Largest: {self.labels[0]}, {self.distances[0]:.3f}{span}.",
        ]
        if most := max(self.baseline_unsettled, *self.unsettled):
            lines.append(
                f"Up to {percent_at_most(most)} of a network's runs did not settle. "
                "Distances count that as one outcome"
                + ("." if self.asynchronous else ", so go by the intervals.")
            )
        if self.runs and max(self.baseline_attractors, *self.attractor_counts) > self.runs / 20:
            lines.append(
                "Attractors are many for so few runs, which inflates distances over many nodes. "
                "Go by the intervals, or name a few markers."
            )
        return "\n".join(lines)

    def to_frame(self) -> "pd.DataFrame":
        """One row a perturbation. `on:X` is the activity of the marker X."""
        import pandas as pd

        activity = zip(self.markers or (), self.activity.T, strict=True)
        columns = self._columns() | {f"on:{name}": values for name, values in activity}
        return pd.DataFrame(columns | self._methods())

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON."""
        return {
            **network_fields(self.network),
            **self._methods(),
            "asynchronous": self.asynchronous,
            "runs": self.runs,
            "seed": self.seed,
            "markers": self.markers and list(self.markers),
            "baseline": {
                "attractors": self.baseline_attractors,
                "unsettled": self.baseline_unsettled,
                "activity": plain(self.baseline_activity),
            },
            "perturbations": records(self._columns() | {"activity": self.activity}),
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
