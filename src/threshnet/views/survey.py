"""Finding out what can be found about any network in bounded time, and how certain it is."""

import contextlib
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from threshnet import dynamics, studies
from threshnet.dynamics.cycles import AttractorResult, counted
from threshnet.dynamics.sampling.confidence import percent
from threshnet.errors import TooLarge, Undecided
from threshnet.network import Network
from threshnet.network.names import Node
from threshnet.results import Result
from threshnet.runtime.clock import Deadline
from threshnet.runtime.progress import Progress, reporting

if TYPE_CHECKING:
    import pandas as pd

    from threshnet.dynamics import Landscape, Orbit, Sample, Search
    from threshnet.studies import Derrida, Robustness, Screen

Found = TypeVar("Found")

_ALWAYS_SWEPT = 20  # free nodes; this takes milliseconds, whatever the network
_MOST_SWEPT = 36
_MOST_LISTED = 100_000
_LISTING_WORK = 3 * 10**8  # edges times states
_MOST_SCREENED = 150  # free nodes, unless markers are named
_SCREEN_RUNS = 2000
_FIRST_RUNS, _FIRST_STEPS = 10, 100
_LONGEST_NUMBER = 10**100  # that is written out
_EXAMINED = 12
_TRAJECTORY_STEPS = 100
_DERRIDA_WORK = 10**9  # edges times pairs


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
        return {"nodes": list(self.network.names), **self.network.conventions(), "claims": claims}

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
    text = f"{runs} reached "
    text += counted(len(seen.cycles), "fixed point") if seen.asynchronous else seen.census()
    if seen.unsettled:
        text += f"; {seen.unsettled:,} did not settle in {counted(seen.max_steps, 'step')}"
    if seen.unseen > 0.99:
        return Claim("estimated", f"{text}. Nearly all other starts may end elsewhere.")
    bound = f"With 95% confidence, at most {percent(seen.unseen)} of starts end elsewhere."
    return Claim("estimated", f"{text}. {bound}")


@dataclass(frozen=True)
class Surveyor:
    """Runs each analysis for at most about `timeout` seconds. The rest is as for `report`."""

    network: Network
    runs: int
    seed: int
    timeout: float
    threads: int | None

    def survey(
        self, *, asynchronous: bool, markers: Iterable[Node] | None, progress: Progress
    ) -> Survey:
        """Run them all, each chosen in the light of those before it."""
        network, free = self.network, len(self.network.free)
        with reporting(progress, "Analysing") as report:
            report(0, 5)
            sample = self._sample(asynchronous=False) if free > _ALWAYS_SWEPT else None
            report(1, 5)
            land = self._landscape(sample)
            search = None if land or not sample else self._search(self._listable(_period(sample)))
            report(2, 5)
            count = self._count() if search and not search.complete else None
            steady = self._search(count, 1) if count and count <= self._listable(1) else None
            steady = steady if steady and steady.complete else None
            shuffled = self._sample(asynchronous=True) if asynchronous else None
            report(3, 5)
            basis = shuffled or land or sample
            screen = self._screen(basis, markers) if free else None
            report(4, 5)
            flips = self._robustness(basis) if free and basis and len(basis.cycles) else None
        start = np.random.default_rng(self.seed).integers(2, size=network.size, dtype=np.bool_)
        orbit = dynamics.Orbit.of(network, start, max_steps=_TRAJECTORY_STEPS)
        pairs = np.clip(_DERRIDA_WORK // (len(network.form.weights) + 50 * network.size), 20, 1000)
        derrida = studies.derrida(network, pairs=int(pairs), seed=self.seed) if free > 1 else None
        sample = None if land else sample
        return Survey(
            network, land, search, sample, count, steady, shuffled, screen, flips, derrida, orbit
        )

    def _try(self, analysis: Callable[..., Found], *arguments: Any, **options: Any) -> Found | None:
        with contextlib.suppress(Undecided, TooLarge):
            patience = _Patience(self.timeout)
            return analysis(*arguments, threads=self.threads, progress=patience, **options)
        return None

    def _sample(self, *, asynchronous: bool) -> "Sample":
        """As many of the runs as there is time for. A few short ones are always made."""
        how: dict[str, Any] = {"seed": self.seed, "asynchronous": asynchronous}
        runs = min(self.runs, _FIRST_RUNS)
        seen = dynamics.sample(self.network, runs, max_steps=_FIRST_STEPS, threads=1, **how)
        halfway = Deadline(self.timeout / 2)
        while not halfway.expired:
            more = self._try(dynamics.sample, self.network, runs, **how)
            seen = more or seen
            if not more or runs == self.runs:
                break
            runs = min(self.runs, 10 * runs)
        return seen

    def _landscape(self, sample: "Sample | None") -> "Landscape | None":
        if sample is None:
            return dynamics.landscape(self.network, threads=self.threads, progress=False)
        # If runs hardly ever meet, the core has millions of states and would fill the memory.
        crowded = sample.runs >= 1000 and len(sample.cycles) > 0.99 * sample.runs
        if crowded or len(self.network.free) > _MOST_SWEPT:
            return None
        return self._try(dynamics.landscape, self.network)

    def _listable(self, period: float) -> int:
        """How many attractors of a period can be listed in about a second."""
        work = period * (self.network.size + len(self.network.form.weights))
        return int(np.clip(_LISTING_WORK / work, 100, _MOST_LISTED))

    def _search(self, limit: int, max_period: int | None = None) -> "Search":
        how: dict[str, Any] = {"timeout": self.timeout, "threads": self.threads}
        search = dynamics.attractors(self.network, max_period=max_period, limit=limit, **how)
        if search.stopped == "interrupt":
            raise KeyboardInterrupt
        return search

    def _count(self) -> int | None:
        with contextlib.suppress(Undecided, TooLarge):
            how: dict[str, Any] = {"timeout": self.timeout, "threads": self.threads}
            return dynamics.count_fixed_points(self.network, **how)
        return None

    def _screen(self, basis: Any, markers: Iterable[Node] | None) -> "Screen | None":
        how: dict[str, Any] = {"markers": markers, "seed": self.seed}
        if len(basis.cycles) > _MOST_LISTED:
            return None
        if isinstance(basis, dynamics.Landscape) and len(self.network.free) <= 26:
            return self._try(studies.screen, self.network, method="exact", **how)
        if isinstance(basis, dynamics.Sample):
            # Without markers, a screen compares whole attractors, and so has to know them.
            vague = basis.unseen > 0.1 or len(self.network.free) > _MOST_SCREENED
            if (
                basis.runs < self.runs
                or 2 * basis.unsettled > basis.runs
                or (vague and not markers)
            ):
                return None
            how["asynchronous"] = basis.asynchronous
        runs = min(self.runs, _SCREEN_RUNS)
        return self._try(studies.screen, self.network, method="sample", runs=runs, **how)

    def _robustness(self, basis: AttractorResult) -> "Robustness | None":
        return self._try(studies.robustness, basis, top=_EXAMINED, seed=self.seed)


def _period(sample: "Sample") -> float:
    """A guess at the length of a typical attractor."""
    return float(sample.periods.mean()) if len(sample.cycles) else sample.max_steps


class _Patience:
    """A `progress` callback that gives up once the work is clearly going to take too long.

    Its clock starts at the first call, so that compiling does not count.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._first: tuple[float, int] | None = None

    def __call__(self, done: int, total: int) -> None:
        since, before = self._first = self._first or (time.monotonic(), done)
        elapsed = time.monotonic() - since
        foreseen = elapsed * (total - before) / (done - before) if done > before else 0
        hopeless = elapsed > self._seconds / 10 and foreseen > 2 * self._seconds
        if done < total and (elapsed > self._seconds or hopeless):
            raise Undecided("Out of time.")
