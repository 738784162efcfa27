"""What a sample found, and how far to trust it."""

import functools
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.attractor import Attractor, Attractors
from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.sampling import measures
from threshnet.dynamics.sampling.confidence import RISK, lower_limit, percent_at_most, upper_limit
from threshnet.dynamics.state_sets import StateSet
from threshnet.network.states import States
from threshnet.results import Evidence, counted
from threshnet.runtime.arrays import Floats, Integers

ASYNCHRONOUS = "asynchronous updates"


@dataclass(frozen=True, eq=False, repr=False)
class SampledAttractor(Attractor):
    """An attractor that some runs reached.

    Attributes
    ----------
    hits, fraction
        How many runs ended here, and their share of all runs.
    interval
        A 95% (low, high) for the share of all starts that end here within `max_steps`.
    frustration
        The share of edges that a fixed point goes against; None for a cycle.
    energy
        None for a cycle, and for a network that has no energy function.
    """

    hits: int
    fraction: float
    interval: tuple[float, float]
    frustration: float | None
    energy: float | None


@dataclass(frozen=True, eq=False, repr=False)
class Sample(AttractorResult):
    """The attractors that random starts reached, most frequent first.

    Each is certainly an attractor. Their frequencies are estimates, and others may exist.

    Attributes
    ----------
    hits
        How many runs ended in each attractor.
    early_hits
        How many of those were in the first half of the runs.
    runs, seed, asynchronous, start, max_steps
        As in the call.
    """

    hits: Integers
    early_hits: Integers
    runs: int
    seed: int
    asynchronous: bool
    start: Mapping[str, bool]
    max_steps: int

    @property
    def evidence(self) -> Evidence:
        """It is always "estimate"."""
        return "estimate"

    @property
    def attractors(self) -> Attractors[SampledAttractor]:
        """The attractors, most frequent first, and then by least state."""
        return Attractors(self)

    @property
    def unsettled(self) -> int:
        """How many runs reached no attractor within `max_steps`."""
        return self.runs - int(self.hits.sum())

    @property
    def fractions(self) -> Floats:
        """Each attractor's share of all runs, the unsettled ones included."""
        return self.hits / self.runs

    @functools.cached_property
    def intervals(self) -> Floats:
        """A 95% (low, high) for each of `fractions`."""
        hits, places = np.unique(self.hits, return_inverse=True)
        # An attractor is listed only because a run hit it. Were that hit counted as evidence,
        # every one of a million rare attractors would have its lower limit too high.
        low = lower_limit(hits - 1, self.runs - 1, RISK / 2)
        return np.column_stack((low, upper_limit(hits, self.runs, RISK / 2)))[places]

    @functools.cached_property
    def unseen(self) -> float:
        """A 95% upper bound on the share of starts that do not end in a listed attractor."""
        # The later runs are independent trials of the list that the earlier ones made, and the
        # final list can only miss less than that.
        later = self.runs - self.runs // 2
        foreseen = (self.hits - self.early_hits)[self.early_hits > 0].sum()
        return float(upper_limit(later - foreseen, later, RISK))

    @functools.cached_property
    def frustrations(self) -> Floats:
        """The share of edges that each fixed point goes against; NaN for a cycle."""
        return measures.frustrations(self.network, self.cycles)

    @functools.cached_property
    def energies(self) -> Floats | None:
        """Each fixed point's energy and NaN for a cycle, or None if the network has no energy."""
        return measures.energies(self.network, self.cycles)

    def columns(self) -> dict[str, NDArray[Any]]:
        """Hits, fraction, the interval's low and high, frustration, and energy if defined."""
        low, high = self.intervals.T
        known = {"hits": self.hits, "fraction": self.fractions, "low": low, "high": high}
        energy = {} if self.energies is None else {"energy": self.energies}
        return known | {"frustration": self.frustrations} | energy

    def census(self) -> str:
        """What was reached, in words. Asynchronous runs say nothing of cycles."""
        if self.asynchronous:
            return counted(self.fixed_point_count, "fixed point")
        return super().census()

    def verdict(self) -> str:
        """How much may have been missed, in one sentence."""
        share = percent_at_most(self.unseen)
        return f"With 95% confidence, at most {share} of starts end elsewhere."

    def summary(self) -> str:
        """What was seen, and what may have been missed."""
        start = ", ".join(f"{name}={'on' if on else 'off'}" for name, on in self.start.items())
        lines = [
            f"Sampled, not exhaustive: {counted(self.runs, 'run')} (seed {self.seed}"
            f"{f'; starting with {start}' * bool(start)}) reached {self.census()}.",
            self.network.describe(updates=ASYNCHRONOUS if self.asynchronous else None),
            self.verdict(),
        ]
        if self.unsettled:
            lines.append(
                f"{counted(self.unsettled, 'run')} did not settle in "
                f"{counted(self.max_steps, 'step')}; with more, the frequencies may rise."
                + " Runs that oscillate never settle."
                * self.asynchronous
            )
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON."""
        document = super().to_dict()
        for cycle in np.flatnonzero(self.periods > 1):
            entry = document["attractors"][cycle]
            entry.update(dict.fromkeys(entry.keys() & {"frustration", "energy"}))
        return document

    def _totals(self) -> dict[str, Any]:
        names = "asynchronous", "runs", "seed", "start", "max_steps", "unsettled", "unseen"
        certainty = {"complete": False, "confidence": 1 - RISK}
        return certainty | {name: getattr(self, name) for name in names}

    def _attractor(self, number: int, states: States | StateSet) -> SampledAttractor:
        hits, (low, high) = int(self.hits[number]), self.intervals[number].tolist()
        frustration, energy = (
            None if values is None or math.isnan(values[number]) else float(values[number])
            for values in (self.frustrations, self.energies)
        )
        return SampledAttractor(
            self.network, states, hits, hits / self.runs, (low, high), frustration, energy
        )
