"""What a report found out about a network, and how certain each finding is."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.network import Network
from threshnet.results import Result, counted, network_fields

if TYPE_CHECKING:
    import pandas as pd

    from threshnet.dynamics import Landscape, Orbit, Sample, Search
    from threshnet.studies import Derrida, Robustness, Screen

_LONGEST_NUMBER = 10**100  # that is written out


class Claim(NamedTuple):
    """A finding, whose status is "proved", "estimated" or "unknown"."""

    status: str
    text: str


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Result):
    """The results behind a report. Each is None if it was not needed, or was out of reach.

    Attributes
    ----------
    network
        The network that was analysed.
    landscape
        The exact landscape.
    search, sample
        In its place: the attractors that a search found, and those that random starts reached.
    fixed_points, steady
        If that search is incomplete: the exact number of fixed points, and a complete list.
    asynchronous
        The asynchronous sample, if one was asked for.
    screen, robustness, derrida, orbit
        The further studies, and the trajectory from a random start.
    """

    network: Network
    landscape: "Landscape | None"
    search: "Search | None"
    sample: "Sample | None"
    fixed_points: int | None
    steady: "Search | None"
    asynchronous: "Sample | None"
    screen: "Screen | None"
    robustness: "Robustness | None"
    derrida: "Derrida | None"
    orbit: "Orbit"

    @property
    def found(self) -> AttractorResult:
        """The best list of attractors: the landscape, a complete search, or else the sample."""
        proved = self.search if self.search and self.search.complete else None
        sampled = self.sample if self.sample and len(self.sample.cycles) else None
        best = self.landscape or proved or sampled or self.search
        assert best is not None  # there is a search whenever there is no landscape
        return best

    def claims(self) -> list[Claim]:
        """What is known of the attractors, and how."""
        claims = _swept(self.landscape) if self.landscape else self._searched()
        if self.sample and not self.landscape:
            claims.append(_sampled(self.sample))
        return claims + ([_sampled(self.asynchronous)] if self.asynchronous else [])

    def summary(self) -> str:
        """The conventions, and each claim with its status."""
        claims = (f"{status.capitalize()}: {text}" for status, text in self.claims())
        return "\n".join([self.network.describe(), *claims])

    def to_frame(self) -> "pd.DataFrame":
        """The table of `found`."""
        return self.found.to_frame()

    def to_dict(self) -> dict[str, Any]:
        """The conventions and the claims as plain data, ready for JSON."""
        claims = [claim._asdict() for claim in self.claims()]
        return {**network_fields(self.network), "claims": claims}

    def _preview(self, rows: int) -> "pd.DataFrame":
        return self.found._preview(rows)

    def _searched(self) -> list[Claim]:
        if self.search and self.search.complete:
            return [Claim("proved", f"The attractors are exactly {self.search.census()}.")]
        lists = [each for each in (self.search, self.sample) if each]
        known = max(self.fixed_points or 0, *(each.fixed_point_count for each in lists))
        known += max(each.cycle_count for each in lists)
        floor = f" It has at least {known:,}." if 0 < known < _LONGEST_NUMBER else ""
        claims = [Claim("unknown", f"The full list of attractors was out of reach.{floor}")]
        if self.fixed_points is not None:
            claims.insert(0, _counted(self.fixed_points))
        return claims


def _swept(land: "Landscape") -> list[Claim]:
    census = f"The attractors are exactly {land.census()}."
    basins = (
        f"The largest basin holds {land.basins[0]:,} of all {counted(land.state_count, 'state')}. "
        f"No state takes more than {counted(land.longest_transient, 'step')} to settle."
    )
    return [Claim("proved", census), Claim("proved", basins)]


def _counted(fixed_points: int) -> Claim:
    if fixed_points < _LONGEST_NUMBER:
        return Claim("proved", f"The number of fixed points is exactly {fixed_points:,}.")
    power = math.log10(fixed_points)
    return Claim("proved", f"The exact count of fixed points is about 10^{power:.2f}.")


def _sampled(seen: "Sample") -> Claim:
    runs = counted(seen.runs, "asynchronous run" if seen.asynchronous else "run")
    runs += f" from random starts (seed {seen.seed})"
    if not len(seen.cycles):
        return Claim("estimated", f"{runs} reached no attractor in {seen.max_steps:,} steps.")
    text = f"{runs} reached {seen.census()}"
    if seen.unsettled:
        text += f"; {seen.unsettled:,} did not settle in {counted(seen.max_steps, 'step')}"
    if seen.unseen > 0.99:
        return Claim("estimated", f"{text}. Nearly all other starts may end elsewhere.")
    return Claim("estimated", f"{text}. {seen.verdict()}")
