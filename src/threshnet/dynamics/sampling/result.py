"""What a sample found, and how far to trust it."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.attractor import Attractor, Attractors
from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.sampling.confidence import (
    RISK,
    percent_at_most,
    simultaneous_intervals,
    upper_limit,
)
from threshnet.dynamics.starts import start_subcube
from threshnet.dynamics.state_sets import StateSet, StateSets
from threshnet.network import Network, energy
from threshnet.network.states import States
from threshnet.results import Evidence, counted
from threshnet.runtime.arrays import Bits, Floats, Integers

ASYNCHRONOUS = "asynchronous updates"
_VALUES_PER_BATCH = 1 << 20  # states times nodes


@dataclass(frozen=True, eq=False, repr=False)
class SampledAttractor(Attractor):
    """An attractor that some runs reached.

    Attributes
    ----------
    hits
        How many runs ended in this attractor.
    fraction
        The hits as a share of all runs.
    interval
        A (low, high) for the share of all starts that end here within `max_steps`. With 95%
        confidence, the intervals of all attractors hold at once.
    frustration
        The share of the edges that a fixed point goes against. It is None for a cycle, and for a
        network whose rules have no weights.
    energy
        The energy of a fixed point. It is None for a cycle, and for a network without an energy.
    """

    hits: int
    fraction: float
    interval: tuple[float, float]
    frustration: float | None = None
    energy: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Sample(AttractorResult):
    """The attractors that random starts reached, most frequent first.

    Each is certainly an attractor. Their frequencies are estimates, and other attractors may exist.

    Attributes
    ----------
    hits
        How many runs ended in each attractor.
    early_hits
        How many of those runs were in the first half of all runs.
    runs
        The number of runs.
    seed
        The seed of the random numbers.
    asynchronous
        Whether one random node was updated at a time.
    start
        The nodes that had the same initial value in every run, as `{name: on}`.
    max_steps
        The number of steps after which a run counted as unsettled.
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
        """A (low, high) for each of `fractions`. With 95% confidence, all of them hold at once."""
        return simultaneous_intervals(self.hits, self.runs)

    @functools.cached_property
    def unseen(self) -> float:
        """A 95% upper bound on the share of starts that do not end in a listed attractor."""
        # The later runs are independent trials of the list that the earlier runs made. The final
        # list contains that list, so it cannot miss more.
        later = self.runs - self.runs // 2
        foreseen = (self.hits - self.early_hits)[self.early_hits > 0].sum()
        return float(upper_limit(later - foreseen, later, RISK))

    @functools.cached_property
    def frustrations(self) -> Floats:
        """The share of the edges that each fixed point goes against, and NaN for a cycle."""
        return self._at_fixed_points(energy.frustrations)

    @functools.cached_property
    def energies(self) -> Floats | None:
        """Each fixed point's energy and NaN for a cycle, or None if the network has no energy."""
        return self._at_fixed_points(energy.energies) if energy.has_energy(self.network) else None

    @functools.cached_property
    def transients(self) -> Integers | None:
        """Entry t is how many runs first reach an attractor after t steps.

        The starts are followed again when this is first asked for. If the updates are asynchronous,
        a step is N picks as in `simulate`, and the nodes are picked anew. It is None if some run
        does not settle, or if there is a complex attractor.
        """
        from threshnet.dynamics.sampling import transients

        if self.unsettled or self.complex_count:
            return None
        runs = self.network, start_subcube(self.network, self.start), self.runs, self.seed
        if self.asynchronous:
            return transients.asynchronous_transients(*runs)
        return transients.scheduled_transients(*runs, self.cycles)

    @property
    def mean_transient(self) -> float | None:
        """The steps to an attractor, averaged over the runs, if `transients` is known."""
        if self.transients is None:
            return None
        return float(self.transients @ np.arange(len(self.transients)) / self.runs)

    def columns(self) -> dict[str, NDArray[Any]]:
        """Hits, fraction, the interval's low and high and, if defined, frustration and energy."""
        low, high = self.intervals.T
        return {
            "hits": self.hits,
            "fraction": self.fractions,
            "low": low,
            "high": high,
        } | self._measures()

    def census(self) -> str:
        """What was reached, in words. Asynchronous runs say nothing of cycles."""
        if self.asynchronous and not self.complex_count:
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
                + " Some may oscillate in an attractor that could not be proved."
                * self.asynchronous
            )
        return "\n".join(lines)

    def _totals(self) -> dict[str, Any]:
        names = "asynchronous", "runs", "seed", "start", "max_steps", "unsettled", "unseen"
        certainty = {"complete": False, "confidence": 1 - RISK}
        return certainty | {name: getattr(self, name) for name in names}

    def _attractor(self, number: int, states: States | StateSet) -> SampledAttractor:
        hits, (low, high) = int(self.hits[number]), self.intervals[number].tolist()
        measures = {name: float(column[number]) for name, column in self._measures().items()}
        defined = {name: value for name, value in measures.items() if not math.isnan(value)}
        return SampledAttractor(
            self.network, states, hits, hits / self.runs, (low, high), **defined
        )

    def _measures(self) -> dict[str, Floats]:
        """The frustrations and the energies, as far as the network has them."""
        measures = {"frustration": self.frustrations} if self.network.has_weights else {}
        return measures if self.energies is None else measures | {"energy": self.energies}

    def _at_fixed_points(self, measure: Callable[[Network, Iterable[Bits]], Floats]) -> Floats:
        cycles = self.listing.members if isinstance(self.listing, StateSets) else self.listing
        values, fixed = np.full(len(self.hits), np.nan), self.periods == 1
        rows = cycles.starts[:-1][fixed]
        batch = max(64, _VALUES_PER_BATCH // cycles.size)
        batches = (cycles.bits_at(rows[k : k + batch]) for k in range(0, len(rows), batch))
        values[fixed] = measure(self.network, batches)
        return values
