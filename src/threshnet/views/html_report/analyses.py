"""Finding out what can be found about any network in bounded time."""

import contextlib
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numba.core import event

from threshnet import dynamics, studies
from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.errors import TooLarge, Undecided
from threshnet.network import Network
from threshnet.network.names import Node
from threshnet.runtime.progress import Progress, Report, reporting
from threshnet.views.html_report.survey import Survey

if TYPE_CHECKING:
    from threshnet.dynamics import Landscape, Sample, Search
    from threshnet.studies import Derrida, Robustness, Screen

Found = TypeVar("Found")

_ALWAYS_SWEPT = 20  # free nodes; this takes milliseconds, whatever the network
_MOST_SWEPT = 36
_MOST_LISTED = 100_000
_MOST_SCREENED_EXACTLY = 26  # free nodes
_MOST_SCREENED = 150  # free nodes, unless markers are named
_SCREEN_RUNS = 2000
_FIRST_RUNS, _FIRST_STEPS = 10, 100
_EXAMINED = 12
_TRAJECTORY_STEPS = 100
# What cannot be stopped is kept to about a second or less, counted in edges times states.
_FIRST_WORK, _LISTING_WORK, _DERRIDA_WORK = 2 * 10**7, 3 * 10**8, 10**9


class Surveyor:
    """Shares `timeout` seconds out among the analyses. The arguments are those of `report`."""

    def __init__(
        self, network: Network, runs: int, seed: int, timeout: float, threads: int | None
    ) -> None:
        self.runs, self.seed, self.timeout = runs, seed, timeout
        self._network, self._threads = network, threads
        self._step_work = network.size + len(network.form.weights)
        self._compiling = event.TimingListener()
        self._end = self._now() + timeout

    def survey(
        self, *, asynchronous: bool, markers: Iterable[Node] | None, progress: Progress
    ) -> Survey:
        """Run them all, each chosen in the light of those before it."""
        network, free = self._network, len(self._network.free)
        with (
            event.install_listener("numba:compile", self._compiling),
            reporting(progress, "Analysing") as report,
        ):
            report(0, 5)
            sample = self._sample(asynchronous=False) if free > _ALWAYS_SWEPT else None
            shuffled = self._sample(asynchronous=True) if asynchronous else None
            report(1, 5)
            land = self._landscape(sample)
            search = None if land or not sample else self._search(self._listable(_period(sample)))
            report(2, 5)
            count = self._count() if search and not search.complete else None
            steady = self._search(count, 1) if count and count <= self._listable(1) else None
            steady = steady if steady and steady.complete else None
            report(3, 5)
            basis = shuffled or land or sample
            screen = self._screen(basis, markers) if free else None
            report(4, 5)
            flips = self._robustness(basis) if free and basis and len(basis.cycles) else None
        start = np.random.default_rng(self.seed).integers(2, size=network.size, dtype=np.bool_)
        orbit = dynamics.Orbit.of(network, start, max_steps=_TRAJECTORY_STEPS)
        derrida = self._derrida() if free > 1 else None
        sample = None if land else sample
        return Survey(
            network, land, search, sample, count, steady, shuffled, screen, flips, derrida, orbit
        )

    def _now(self) -> float:
        """A clock that stands still during compilation, so that a first report is no poorer."""
        return time.monotonic() - float(self._compiling.duration if self._compiling.done else 0)

    def _allowance(self, share: float = 1 / 3) -> float:
        """A share of the time that is left. The last analyses need leave less to others."""
        return share * max(0.0, self._end - self._now())

    def _patience(self, seconds: float) -> Report:
        """A `progress` callback that gives up once the work is clearly going to take too long."""
        end = self._now() + seconds
        first: tuple[float, int] | None = None  # the pace is taken from here, after any setting up

        def check(done: int, total: int) -> None:
            nonlocal first
            now = self._now()
            since, before = first = first or (now, done)
            paced = done > before and now - since > seconds / 10
            hopeless = paced and (now - since) * (total - before) / (done - before) > 2 * seconds
            if done < total and (now > end or hopeless):
                raise Undecided("Out of time.")

        return check

    def _try(
        self, seconds: float, analysis: Callable[..., Found], *arguments: Any, **options: Any
    ) -> Found | None:
        with contextlib.suppress(Undecided, TooLarge):
            patience = self._patience(seconds)
            return analysis(*arguments, threads=self._threads, progress=patience, **options)
        return None

    def _sample(self, *, asynchronous: bool) -> "Sample":
        """As many of the runs as there is time for. A few short ones are always made."""
        how: dict[str, Any] = {"seed": self.seed, "asynchronous": asynchronous}
        runs, end = min(self.runs, _FIRST_RUNS), self._now() + self._allowance()
        steps = int(np.clip(_FIRST_WORK // (runs * self._step_work), 1, _FIRST_STEPS))
        brief: dict[str, Any] = {"max_steps": steps, "threads": self._threads, "progress": False}
        seen = dynamics.sample(self._network, runs, **how, **brief)
        while (left := end - self._now()) > 0:
            more = self._try(left, dynamics.sample, self._network, runs, **how)
            seen = more or seen
            if not more or runs == self.runs:
                break
            runs = min(self.runs, 10 * runs)
        return seen

    def _landscape(self, sample: "Sample | None") -> "Landscape | None":
        if sample is None:
            return dynamics.landscape(self._network, threads=self._threads, progress=False)
        # If runs hardly ever meet, the core has millions of states and would fill the memory.
        crowded = sample.runs >= 1000 and len(sample.cycles) > 0.99 * sample.runs
        if crowded or len(self._network.free) > _MOST_SWEPT:
            return None
        return self._try(self._allowance(), dynamics.landscape, self._network)

    def _listable(self, period: float) -> int:
        """How many attractors of a period can be listed in about a second."""
        return int(np.clip(_LISTING_WORK / (period * self._step_work), 100, _MOST_LISTED))

    def _search(self, limit: int, max_period: int | None = None) -> "Search":
        return dynamics.attractors(
            self._network,
            max_period=max_period,
            limit=limit,
            timeout=self._allowance(),
            threads=self._threads,
            progress=False,
        )

    def _count(self) -> int | None:
        with contextlib.suppress(Undecided, TooLarge):
            seconds = self._allowance()
            return dynamics.count_fixed_points(
                self._network, timeout=seconds, threads=self._threads
            )
        return None

    def _screen(self, basis: Any, markers: Iterable[Node] | None) -> "Screen | None":
        if len(basis.cycles) > _MOST_LISTED:
            return None
        free, runs = len(self._network.free), min(self.runs, _SCREEN_RUNS)
        how: dict[str, Any] = {"method": "sample", "runs": runs, "seed": self.seed}
        if isinstance(basis, dynamics.Sample):
            # Without markers, a screen compares whole attractors, and so has to know them.
            vague = not markers and (basis.unseen > 0.1 or free > _MOST_SCREENED)
            slow = basis.runs < self.runs or 2 * basis.unsettled > basis.runs
            if vague or slow:
                return None
            how["asynchronous"] = basis.asynchronous
        elif free <= _MOST_SCREENED_EXACTLY:
            how["method"] = "exact"
        seconds = self._allowance(3 / 4)
        return self._try(seconds, studies.screen, self._network, markers=markers, **how)

    def _robustness(self, basis: AttractorResult) -> "Robustness | None":
        how = {"top": _EXAMINED, "seed": self.seed}
        return self._try(self._allowance(1), studies.robustness, basis, **how)

    def _derrida(self) -> "Derrida":
        work = self._step_work + 50 * self._network.size  # choosing the flips costs most
        pairs = int(np.clip(_DERRIDA_WORK // work, 20, 1000))
        return studies.derrida(self._network, pairs=pairs, seed=self.seed)


def _period(sample: "Sample") -> float:
    """A guess at the length of a typical attractor."""
    return float(sample.periods.mean()) if len(sample.cycles) else sample.max_steps
