"""What a report found out about a network, and how certain each finding is."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.sampling.result import ASYNCHRONOUS
from threshnet.network import Network
from threshnet.network.names import Node
from threshnet.results import Evidence, Result, counted, network_fields
from threshnet.views.tables import percent

if TYPE_CHECKING:
    import pandas as pd

    from threshnet.dynamics import (
        AsynchronousLandscape,
        AsynchronousSearch,
        Landscape,
        Orbit,
        Sample,
        Search,
        TrapSpaces,
    )
    from threshnet.studies import Derrida, Robustness, Screen

_LARGEST_WRITTEN = 10**100  # a larger number is given as a power of ten


class Claim(NamedTuple):
    """A finding, whose status is "proved", "estimated" or "unknown"."""

    status: str
    text: str


@dataclass(frozen=True, eq=False, repr=False)
class Survey(Result):
    """The results behind a report. Each is None if it was not needed, or would take too long.

    Attributes
    ----------
    network
        The network that was analysed.
    landscape
        The exact landscape.
    search, sample
        Without a landscape, the attractors that a search found, and those that random starts
        reached.
    fixed_points, steady
        If the search is incomplete, the exact number of fixed points, and a complete list of them.
    asynchronous
        The asynchronous sample, if one was asked for.
    screen, robustness, derrida
        The screen of knock-outs and over-expressions, the effect of flipping one node, and the
        Derrida curve.
    orbit
        The trajectory from one random start.
    fates, asynchronous_search
        If asynchronous updates were asked for, the exact chance of each attractor, or else the
        attractors that a search found.
    minimal_trap_spaces, maximal_trap_spaces
        The trap spaces that were found in the time allowed, up to a thousand of each kind.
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
    fates: "AsynchronousLandscape | None"
    asynchronous_search: "AsynchronousSearch | None"
    minimal_trap_spaces: "TrapSpaces"
    maximal_trap_spaces: "TrapSpaces"

    @property
    def evidence(self) -> Evidence:
        """The certainty of the weakest of `claims()`.

        It is "partial" if one is unknown, "estimate" if one is estimated, and otherwise "exact".
        """
        statuses = {claim.status for claim in self.claims()}
        if "unknown" in statuses:
            return "partial"
        return "estimate" if "estimated" in statuses else "exact"

    @property
    def found(self) -> AttractorResult:
        """The best list of attractors: the landscape, a complete search, or else the sample."""
        proved = self.search if self.search and self.search.complete else None
        sampled = self.sample if self.sample and len(self.sample.attractors) else None
        best = self.landscape or proved or sampled or self.search
        assert best is not None  # there is a search whenever there is no landscape
        return best

    def phenotype_sources(self) -> list[AttractorResult]:
        """The best lists of attractors under the updates that were asked for.

        That is the exact landscape, or else a complete search and a sample, as far as there are.
        """
        exact: AttractorResult | None
        exact, search, sample = self.landscape, self.search, self.sample
        if self.asynchronous:
            exact, search, sample = self.fates, self.asynchronous_search, self.asynchronous
        lists = [exact] if exact else [search if search and search.complete else None, sample]
        return [each for each in lists if each]

    def phenotypes(
        self, markers: Node | Iterable[Node], *, by_inputs: bool = True
    ) -> "pd.DataFrame":
        """The table of phenotypes of the first of `phenotype_sources()`.

        Parameters
        ----------
        markers
            The names or positions of the nodes that tell phenotypes apart.
        by_inputs
            Whether each combination of the inputs' values has rows of its own. False pools them.
        """
        return self.phenotype_sources()[0].phenotypes(markers, by_inputs=by_inputs)

    def claims(self) -> list[Claim]:
        """What is known of the attractors, under which updates, and how certain it is."""
        claims = _swept(self.landscape) if self.landscape else self._searched()
        if self.sample and not self.landscape:
            claims.append(_sampled(self.sample))
        if self.fates:
            claims += _fated(self.fates)
        elif self.asynchronous and self.asynchronous_search:
            claims += [_asynchronous(self.asynchronous_search), _sampled(self.asynchronous)]
        return claims

    def summary(self) -> str:
        """The conventions, and each claim with its status."""
        claims = (f"{status.capitalize()}: {text}" for status, text in self.claims())
        return "\n".join([self.network.describe(), *claims])

    def to_frame(self) -> "pd.DataFrame":
        """The table of `found`."""
        return self.found.to_frame()

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Save the table of `found` as CSV.

        Parameters
        ----------
        path
            The file to write.
        """
        self.found.to_csv(path)

    def _data(self) -> dict[str, Any]:
        claims = [claim._asdict() for claim in self.claims()]
        return {**network_fields(self.network), "claims": claims}

    def _preview(self, rows: int) -> "pd.DataFrame":
        return self.found._preview(rows)

    def _searched(self) -> list[Claim]:
        if self.search and self.search.complete:
            return [_complete(self.search)]
        lists = [each for each in (self.search, self.sample) if each]
        known = max(self.fixed_points or 0, *(each.fixed_point_count for each in lists))
        known += max(each.cycle_count for each in lists)
        floor = f" It has at least {known:,}." if 0 < known < _LARGEST_WRITTEN else ""
        text = f"The full list of attractors under {updates_of(self.network)} was out of reach."
        claims = [Claim("unknown", text + floor)]
        if self.fixed_points is not None:
            claims.insert(0, _counted(self.fixed_points))
        return claims


def updates_of(network: Network) -> str:
    """The network's own kind of update, in words."""
    return "the scheduled updates" if network.schedule else "synchronous updates"


def _complete(found: AttractorResult) -> Claim:
    updates = ASYNCHRONOUS if getattr(found, "asynchronous", False) else updates_of(found.network)
    return Claim("proved", f"The attractors are exactly {found.census()}, under {updates}.")


def _swept(land: "Landscape") -> list[Claim]:
    basins = (
        f"Under {updates_of(land.network)}, the largest basin holds {land.basins[0]:,} of all "
        f"{counted(land.state_count, 'state')}."
    )
    if land.longest_transient is not None:
        basins += f" No state takes more than {counted(land.longest_transient, 'step')} to settle."
    return [_complete(land), Claim("proved", basins)]


def _fated(fates: "AsynchronousLandscape") -> list[Claim]:
    likeliest = f"Under {ASYNCHRONOUS}, the likeliest attractor has a chance of "
    return [_complete(fates), Claim("proved", f"{likeliest}{percent(fates.fractions[0])}.")]


def _asynchronous(found: "AsynchronousSearch") -> Claim:
    count = found.fixed_point_count
    if found.all_complex_listed and count is not None and count < _LARGEST_WRITTEN:
        return _complete(found)
    known = counted(found.complex_count, "complex attractor")
    if found.all_complex_listed:
        return Claim("proved", f"There are exactly {known}, under {ASYNCHRONOUS}.")
    text = f"The full list of attractors under {ASYNCHRONOUS} was out of reach."
    return Claim("unknown", text + f" It has at least {known}." * bool(found.complex_count))


def _counted(fixed_points: int) -> Claim:
    if fixed_points < _LARGEST_WRITTEN:
        text = f"The number of fixed points is exactly {fixed_points:,}"
    else:
        text = f"The exact count of fixed points is about 10^{math.log10(fixed_points):.2f}"
    return Claim("proved", f"{text}, under any updates.")


def _sampled(seen: "Sample") -> Claim:
    kind = "scheduled" if seen.network.schedule else "synchronous"
    runs = counted(seen.runs, f"{'asynchronous' if seen.asynchronous else kind} run")
    runs += f" from random starts (seed {seen.seed})"
    if not len(seen.attractors):
        goal = "proved attractor" if seen.asynchronous else "attractor"
        return Claim("estimated", f"{runs} reached no {goal} in {seen.max_steps:,} steps.")
    text = f"{runs} reached {seen.census()}"
    if seen.unsettled:
        text += f"; {seen.unsettled:,} did not settle in {counted(seen.max_steps, 'step')}"
    if seen.unseen > 0.99:
        return Claim("estimated", f"{text}. Nearly all other starts may end elsewhere.")
    return Claim("estimated", f"{text}. {seen.verdict()}")
