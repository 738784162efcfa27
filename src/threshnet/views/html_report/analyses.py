"""Choosing and running the analyses of a report, within a time limit."""

import contextlib
import time
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np

from threshnet import dynamics, studies
from threshnet.dynamics.exact_landscape import landscape_within
from threshnet.dynamics.state_sets import StateSets
from threshnet.errors import TooLarge, Undecided
from threshnet.network import Network
from threshnet.network.names import Node
from threshnet.runtime.compilation import compile_seconds
from threshnet.runtime.progress import Progress, reporting
from threshnet.studies.exact_fates import deciding_node_count
from threshnet.views.html_report.survey import Survey

if TYPE_CHECKING:
    from threshnet.dynamics import (
        AsynchronousLandscape,
        AsynchronousSearch,
        Landscape,
        Sample,
        Search,
        TrapSpaces,
    )
    from threshnet.studies import Derrida, Robustness, Screen

Found = TypeVar("Found")
Listed = TypeVar("Listed", "Search", "TrapSpaces")

_ALWAYS_SWEPT = 20  # free nodes; this takes milliseconds, whatever the network
_TRIAL_SWEPT = 26  # free nodes of the trial that predicts the time of a larger sweep
_MOST_SWEPT = 36
_MOST_DECIDING = 26  # nodes, for exact asynchronous chances; more would take gigabytes
_MOST_FLIPPED = 20  # nodes that may vary in an attractor; to list more states would take long
_MOST_LISTED, _MOST_TRAP_SPACES = 100_000, 1000
_MOST_SCREENED_EXACTLY = 26  # free nodes
_MOST_SCREENED = 150  # free nodes, unless markers are named
_SCREEN_RUNS = 2000
_SCREEN_STEPS = 100  # of an asynchronous run, a tenth of the usual; one that oscillates takes all
_FIRST_RUNS, _FIRST_STEPS = 10, 100
_EXAMINED = 12
_TRAJECTORY_STEPS = 100
_TOLERATED_EXCESS = 3  # predictions are rough, so work is tried unless it is this far over its time
# Work without a time limit is kept to about a second. It is counted in edges times states.
_FIRST_WORK, _LISTING_WORK, _DERRIDA_WORK = 2 * 10**7, 3 * 10**8, 10**9


class AnalysisRunner:
    """Shares `timeout` seconds among the analyses. The arguments are those of `report`."""

    def __init__(
        self, network: Network, runs: int, seed: int, timeout: float, threads: int | None
    ) -> None:
        self.runs, self.seed, self.timeout = runs, seed, timeout
        self._network, self._threads = network, threads
        self._step_work = network.size + len(network.form.weights)
        self._end = self._now() + timeout
        self._last_duration = 0.0  # of the last analysis that `_attempt` finished
        self._seconds_per_fates = 0.0
        self._seconds_per_run: dict[bool, float] = {}  # by whether the runs are asynchronous

    def survey(
        self, *, asynchronous: bool, markers: Iterable[Node] | None, progress: Progress
    ) -> Survey:
        """Run the analyses. The results of the earlier ones decide which later ones are tried."""
        network, free = self._network, len(self._network.free)
        with reporting(progress, "Analysing") as report:
            report(0, 6)
            sample = self._sample(asynchronous=False) if free > _ALWAYS_SWEPT else None
            random = self._sample(asynchronous=True) if asynchronous else None
            report(1, 6)
            fates = self._fates(random) if random else None
            sets = self._asynchronous_search() if random and not fates else None
            report(2, 6)
            land = self._landscape(sample)
            search = None if land or not sample else self._search(self._listable(_period(sample)))
            report(3, 6)
            count = self._count() if search and not search.complete else None
            steady = self._search(count, 1) if count and count <= self._listable(1) else None
            steady = steady if steady and steady.complete else None
            traps = self._trap_spaces("minimal"), self._trap_spaces("maximal")
            report(4, 6)
            screen = self._exact_screen(fates, markers) if free and fates else None
            basis = random or land or sample
            screen = screen or (self._screen(basis, markers) if free and basis else None)
            report(5, 6)
            best = fates or basis
            flips = self._robustness(best) if free and best and len(best.attractors) else None
        start = np.random.default_rng(self.seed).integers(2, size=network.size, dtype=np.bool_)
        orbit = dynamics.Orbit.of(network, start, max_steps=_TRAJECTORY_STEPS)
        derrida = self._derrida() if free > 1 else None
        sample = None if land else sample
        own = land, search, sample, count, steady
        return Survey(network, *own, random, screen, flips, derrida, orbit, fates, sets, *traps)

    def _now(self) -> float:
        """A clock that stops during compilation, so that the first report finds as much."""
        return time.monotonic() - compile_seconds()

    def _share(self, fraction: float = 1 / 3) -> float:
        """A fraction of the seconds that are left."""
        return fraction * max(0.0, self._end - self._now())

    def _attempt(
        self,
        seconds: float,
        expected: float,
        analysis: Callable[..., Found],
        *arguments: Any,
        **options: Any,
    ) -> Found | None:
        """Run an analysis, or return None if it takes more than `seconds`, or is expected to."""
        end = self._now() + seconds
        options |= {"threads": self._threads, "progress": False}
        while 0 < _TOLERATED_EXCESS * (left := end - (start := self._now())) > expected:
            compiled = compile_seconds()
            with contextlib.suppress(Undecided, TooLarge):
                found = analysis(*arguments, timeout=left, **options)
                self._last_duration = self._now() - start
                return found
            if compile_seconds() == compiled:  # otherwise compiling used its time, so try again
                break
        return None

    def _partial_list(
        self, seconds: float, search: Callable[..., Listed], **options: Any
    ) -> Listed:
        """Run a search that keeps what it has found when its time runs out."""
        end = self._now() + seconds
        options |= {"threads": self._threads, "progress": False}
        while True:
            compiled = compile_seconds()
            found = search(self._network, timeout=max(0.0, end - self._now()), **options)
            if found.stopped != "timeout" or compile_seconds() == compiled:
                return found

    def _sample(self, *, asynchronous: bool) -> "Sample":
        """Make as many of the runs as there is time for, and at least a few short ones."""
        how: dict[str, Any] = {"seed": self.seed, "asynchronous": asynchronous}
        runs, end, pace = min(self.runs, _FIRST_RUNS), self._now() + self._share(), 0.0
        steps = int(np.clip(_FIRST_WORK // (runs * self._step_work), 1, _FIRST_STEPS))
        brief: dict[str, Any] = {"max_steps": steps, "threads": self._threads, "progress": False}
        seen = dynamics.sample(self._network, runs, **how, **brief)
        while more := self._attempt(
            end - self._now(), pace * runs, dynamics.sample, self._network, runs, **how
        ):
            # Up to 64 runs take as long as one, so the first few say little about the pace.
            seen, pace = more, self._last_duration / max(runs, 64)
            if runs == self.runs:
                break
            runs = min(self.runs, 10 * runs)
        self._seconds_per_run[asynchronous] = pace
        return seen

    def _landscape(self, sample: "Sample | None") -> "Landscape | None":
        network = self._network
        if sample is None:
            return dynamics.landscape(network, threads=self._threads, progress=False)
        if _has_too_many(sample):
            return None
        swept = self._sweep() if len(network.free) <= _MOST_SWEPT else None
        seconds = self._share(1 / 5)
        return swept or self._attempt(seconds, 0, landscape_within, network, seconds)

    def _sweep(self) -> "Landscape | None":
        """The landscape with its transients, if a trial shows that there is time for it."""
        network = self._network
        expected, extra = 0.0, network.free[_TRIAL_SWEPT:].tolist()
        if len(extra) > 2:
            smaller = network.hold({network.names[node]: False for node in extra})
            if not self._attempt(self._share(), 0, dynamics.landscape, smaller):
                return None
            expected = self._last_duration * 2 ** len(extra)
        return self._attempt(self._share(), expected, dynamics.landscape, network)

    def _fates(self, sample: "Sample") -> "AsynchronousLandscape | None":
        if _has_too_many(sample) or deciding_node_count(self._network) > _MOST_DECIDING:
            return None
        fates = self._attempt(
            self._share(), 0, dynamics.landscape, self._network, asynchronous=True
        )
        self._seconds_per_fates = self._last_duration
        return cast("AsynchronousLandscape | None", fates)

    def _asynchronous_search(self) -> "AsynchronousSearch":
        how: dict[str, Any] = {"asynchronous": True, "limit": self._listable(1)}
        found = self._partial_list(self._share(1 / 2), dynamics.attractors, **how)
        return cast("AsynchronousSearch", found)

    def _trap_spaces(self, which: str) -> "TrapSpaces":
        how: dict[str, Any] = {"which": which, "limit": _MOST_TRAP_SPACES}
        return self._partial_list(self._share(1 / 10), dynamics.trap_spaces, **how)

    def _listable(self, period: float) -> int:
        """How many attractors of a period can be listed in about a second."""
        return int(np.clip(_LISTING_WORK / (period * self._step_work), 100, _MOST_LISTED))

    def _search(self, limit: int, max_period: int | None = None) -> "Search":
        how: dict[str, Any] = {"max_period": max_period, "limit": limit}
        return self._partial_list(self._share(), dynamics.attractors, **how)

    def _count(self) -> int | None:
        with contextlib.suppress(Undecided, TooLarge):
            seconds = self._share()
            return dynamics.count_fixed_points(
                self._network, timeout=seconds, threads=self._threads
            )
        return None

    def _exact_screen(
        self, fates: "AsynchronousLandscape", markers: Iterable[Node] | None
    ) -> "Screen | None":
        if len(fates.attractors) > _MOST_LISTED:
            return None
        expected = len(self._network.free) * self._seconds_per_fates
        how: dict[str, Any] = {"markers": markers, "asynchronous": True, "method": "exact"}
        return self._attempt(self._share(1 / 2), expected, studies.screen, self._network, **how)

    def _screen(
        self, basis: "Landscape | Sample", markers: Iterable[Node] | None
    ) -> "Screen | None":
        if len(basis.attractors) > _MOST_LISTED:
            return None
        free, runs = len(self._network.free), min(self.runs, _SCREEN_RUNS)
        how: dict[str, Any] = {"method": "sample", "runs": runs, "seed": self.seed}
        asynchronous = isinstance(basis, dynamics.Sample) and basis.asynchronous
        if isinstance(basis, dynamics.Sample):
            # Without markers, a screen compares whole states, so it must have seen most outcomes.
            # Those of oscillating runs are few enough only in a small network.
            missed = basis.unseen - (free <= _ALWAYS_SWEPT) * basis.unsettled / basis.runs
            vague = not markers and (missed > 0.1 or free > _MOST_SCREENED)
            # Unsettled runs on a schedule widen each interval by their share.
            unsettled = not asynchronous and 2 * basis.unsettled > basis.runs
            if vague or unsettled or basis.runs < self.runs:
                return None
        elif free <= _MOST_SCREENED_EXACTLY:
            how["method"] = "exact"
        elif basis.transients is None:  # it was found by merging, so an exact screen may be quick
            exact = how | {"method": "auto", "markers": markers}
            if found := self._attempt(self._share(), 0, studies.screen, self._network, **exact):
                return found
        expected = 2 * free * runs * self._seconds_per_run.get(asynchronous, 0)
        how |= {"markers": markers, "asynchronous": asynchronous}
        if asynchronous:
            how["max_steps"], expected = _SCREEN_STEPS, expected / 10
        return self._attempt(self._share(3 / 4), expected, studies.screen, self._network, **how)

    def _robustness(
        self, basis: "AsynchronousLandscape | Landscape | Sample"
    ) -> "Robustness | None":
        examined = basis.listing.take(np.arange(min(_EXAMINED, len(basis.listing))))
        if isinstance(examined, StateSets) and any(
            len(found.extent.nodes) > _MOST_FLIPPED for found in examined.complex.values()
        ):
            return None
        asynchronous = getattr(basis, "asynchronous", False)
        flips = len(self._network.free) * (len(examined) if asynchronous else examined.sizes.sum())
        expected = flips * self._seconds_per_run.get(asynchronous, 0)
        how: dict[str, Any] = {"top": _EXAMINED, "seed": self.seed}
        if asynchronous:  # exact chances may take longer than runs, which then get the other half
            if found := self._attempt(self._share(1 / 2), 0, studies.robustness, basis, **how):
                return found
            how["method"] = "sample"
        return self._attempt(self._share(1), expected, studies.robustness, basis, **how)

    def _derrida(self) -> "Derrida":
        work = self._step_work + 50 * self._network.size  # choosing the flips costs most
        pairs = int(np.clip(_DERRIDA_WORK // work, 20, 1000))
        return studies.derrida(self._network, pairs=pairs, seed=self.seed)


def _has_too_many(sample: "Sample") -> bool:
    """If hardly any two runs end alike, the attractors are too many to keep in memory."""
    return sample.runs >= 1000 and len(sample.attractors) > 0.99 * sample.runs


def _period(sample: "Sample") -> float:
    """A guess at the length of a typical attractor."""
    return float(sample.sizes.mean()) if len(sample.attractors) else sample.max_steps
