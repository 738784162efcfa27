"""What `simulate` returns."""

import collections
import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.dynamics.markov.free_states import FreeStates
from threshnet.dynamics.sampling.confidence import RISK, lower_limit, upper_limit
from threshnet.dynamics.sampling.result import ASYNCHRONOUS
from threshnet.dynamics.time_courses.protocol import Protocol
from threshnet.dynamics.time_courses.sampler import Observations, observe
from threshnet.network import Network
from threshnet.network.names import Node, as_nodes
from threshnet.network.states import States, from_bits
from threshnet.network.subcube import FREE, Subcube
from threshnet.results import Evidence, Result, counted, network_fields
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.bits import from_words, hash_keys, to_words
from threshnet.runtime.memory import require_memory
from threshnet.runtime.parallel import thread_count
from threshnet.runtime.work import Work

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class TimeCourse(Result):
    """The chance that each node is on, at the start and after each step.

    Attributes
    ----------
    protocol
        What was simulated: the starts, the kind of update, and the noise of each step.
    exact
        Whether the chances are exact, and not estimated from runs.
    source
        What the properties are computed from. It holds the records of the runs, or else the exact
        activity and the last chances of all states.
    """

    protocol: Protocol
    exact: bool
    source: Observations | tuple[Floats, Floats]

    @property
    def evidence(self) -> Evidence:
        """It is "exact" or "estimate"."""
        return "exact" if self.exact else "estimate"

    @property
    def network(self) -> Network:
        """The network that was simulated."""
        return self.protocol.network

    @property
    def steps(self) -> int:
        """The number of steps. The tables have one more row, for the start."""
        return self.protocol.steps

    @property
    def runs(self) -> int:
        """The number of runs, which is a multiple of the number of cues."""
        return self.protocol.runs

    @property
    def temperatures(self) -> Floats:
        """The temperature of each step."""
        return self._by_step("temperature")

    @functools.cached_property
    def activity(self) -> Floats:
        """The chance that each node is on, as (steps + 1, N)."""
        if not isinstance(self.source, Observations):
            return self.source[0]
        require_memory(8 * self.source.counts.size, "The table of activities")
        return self.source.counts / self.runs

    @functools.cached_property
    def intervals(self) -> Floats:
        """A 95% (low, high) for each activity on its own, as (steps + 1, N, 2).

        A value that is exact, or known in advance, has an interval of no width.
        """
        return self._intervals_at(np.arange(self.network.size))

    def intervals_of(self, nodes: Node | Iterable[Node]) -> Floats:
        """Return the `intervals` of some nodes, without the memory for those of all.

        Parameters
        ----------
        nodes
            Their names or positions.
        """
        return self._intervals_at(np.fromiter(map(self.network.index, as_nodes(nodes)), np.int64))

    def _intervals_at(self, nodes: Integers) -> Floats:
        require_memory(40 * (self.steps + 1) * len(nodes), "The table of intervals")
        if self.exact:
            return self.activity[:, nodes, None].repeat(2, axis=2)
        counts = self._observations.counts.take(nodes, axis=1)
        hits = np.flatnonzero(np.bincount(counts.ravel().astype(np.int64)))
        limits = np.zeros((hits.max(initial=0) + 1, 2))
        limits[hits, 0] = lower_limit(hits, self.runs, RISK / 2)
        limits[hits, 1] = upper_limit(hits, self.runs, RISK / 2)
        intervals: Floats = limits[counts]
        known = np.empty(counts.shape, np.bool_)
        known[0], known[1:] = (
            self.protocol.starts[0, nodes] != FREE,
            ~np.isin(nodes, self.network.free),
        )
        intervals[known] = counts[known, None] / self.runs
        return intervals

    @functools.cached_property
    def overlaps(self) -> Floats:
        """The mean overlap with each of the `patterns`, as (steps + 1, P)."""
        if isinstance(self.source, Observations):
            return self._as_overlaps(self.source.distance_sums[0] / self.runs)
        overlaps: Floats = (2 * self.activity - 1) @ (2.0 * self.protocol.patterns.T - 1)
        return overlaps / self.network.size

    @functools.cached_property
    def overlap_errors(self) -> Floats:
        """The standard error of each of `overlaps`. It is 0 if exact, and NaN after one run."""
        if self.exact or self.runs == 1:
            return np.full(self.overlaps.shape, 0 if self.exact else np.nan, np.float64)
        mean, mean_square = self._observations.distance_sums / self.runs
        errors: Floats = np.sqrt((mean_square - mean**2).clip(0) / (self.runs - 1))
        return 2 * errors / self.network.size

    @functools.cached_property
    def run_overlaps(self) -> Floats | None:
        """Each run's overlaps, as (runs, steps + 1, P). It is None without `per_run=True`."""
        distances = self.source.distances if isinstance(self.source, Observations) else None
        return None if distances is None else self._as_overlaps(distances)

    @functools.cached_property
    def last_states(self) -> States:
        """Each run's last state, as (runs, N). Run r started from cue r modulo the number of cues.

        If the course was found without runs, they are made when this is first asked for.
        """
        net = self.network
        return from_bits(from_words(self._observations.last, net.size), net.coding)

    def probability(self, states: ArrayLike) -> Any:
        """Return the chance of a state after the last step, or an array of them for a batch.

        If the course is an estimate, then so is this: it is the share of the runs that ended there.

        Parameters
        ----------
        states
            (N,) or (batch, N), in any form that `Network.step` takes.
        """
        net = self.network
        bits = (net.replace(held=None) if net.held else net).bits(states)
        rows = bits.reshape(-1, net.size)
        if isinstance(self.source, Observations):
            ends = collections.Counter(hash_keys(self.source.last))
            chances = np.array([ends[key] for key in hash_keys(to_words(rows))]) / self.runs
        else:
            chances = self.source[1][FreeStates(net).numbers(rows)]
            chances *= (rows == net.bits(rows)).all(axis=1)
        return chances if bits.ndim == 2 else float(chances[0])

    def verdict(self) -> str:
        """How the course was found, in one sentence."""
        course = f"time course of {counted(self.steps, 'step')} from {self._start_in_words()}"
        if self.exact:
            return f"Exact {course}."
        return f"Sampled {course}: {counted(self.runs, 'run')} (seed {self.protocol.seed})."

    def summary(self) -> str:
        """How the course was found, the network's conventions, and the noise."""
        updates = ASYNCHRONOUS if self.protocol.asynchronous else None
        lines = self.verdict(), self.network.describe(updates=updates), self.describe_noise()
        return "\n".join(lines)

    def describe_noise(self) -> str:
        """The temperature and what happened at ties, in one sentence."""
        noises = self.protocol.noises
        if not self.protocol.noisy:
            return "There is no noise."
        hottest = max(noises, key=lambda noise: noise.temperature).describe(self.network)
        if len(noises) == 1:
            return f"Noise: {hottest}."
        first, last = self.temperatures[[0, -1]]
        return f"The temperature goes from {first:g} to {last:g}. Noise at its peak: {hottest}."

    def to_frame(self) -> "pd.DataFrame":
        """One row for each step and node, with its `activity` and, if sampled, `low` and `high`."""
        return self._activity_frame(self.steps + 1)

    def overlap_frame(self) -> "pd.DataFrame":
        """One row for each step and pattern, with its `overlap` and, if sampled, its error."""
        columns = {"overlap": self.overlaps}
        if not self.exact:
            columns["standard_error"] = self.overlap_errors
        return _tidy("pattern", np.arange(len(self.protocol.patterns)), columns)

    def _preview(self, rows: int) -> "pd.DataFrame":
        return self._activity_frame(-(-rows // self.network.size)).head(rows)

    def _activity_frame(self, times: int) -> "pd.DataFrame":
        columns = {"activity": self.activity[:times]}
        if not self.exact:
            columns |= {"low": self.intervals[:times, :, 0], "high": self.intervals[:times, :, 1]}
        return _tidy("node", np.array(self.network.names, object), columns)

    def _data(self) -> dict[str, Any]:
        data = network_fields(self.network) | {
            "asynchronous": self.protocol.asynchronous,
            "steps": self.steps,
            "starts": [str(Subcube.from_values(row)) for row in self.protocol.starts],
            "temperatures": self.temperatures,
            "tie_noises": self._by_step("tie_noise"),
            "activity": self.activity,
        }
        if not self.exact:
            data |= {"runs": self.runs, "seed": self.protocol.seed, "confidence": 1 - RISK}
            data["intervals"] = self.intervals
        if len(self.protocol.patterns):
            data |= {"overlaps": self.overlaps, "overlap_errors": self.overlap_errors}
        return data

    @property
    def _observations(self) -> Observations:
        if isinstance(self.source, Observations):
            return self.source
        return observe(self.protocol, Work(threads=thread_count(None)))

    def _by_step(self, name: str) -> Floats:
        values = np.array([getattr(noise, name) for noise in self.protocol.noises])
        return values[self.protocol.noise_of]

    def _as_overlaps(self, distances: NDArray[Any]) -> Floats:
        overlaps: Floats = (self.network.size - 2.0 * distances) / self.network.size
        return overlaps

    def _start_in_words(self) -> str:
        starts = self.protocol.starts
        if len(starts) > 1:
            return counted(len(starts), "cue")
        if not (unknown := int((starts == FREE).sum())):
            return "one state"
        given = len(self.network.free) - unknown
        return "a uniform start" + f" with {counted(given, 'node')} given" * bool(given)


def _tidy(heading: str, labels: NDArray[Any], columns: dict[str, Floats]) -> "pd.DataFrame":
    """A row for each cell of tables that have a row for each step and a column for each label."""
    import pandas as pd

    times = len(next(iter(columns.values())))
    keys = {"step": np.repeat(np.arange(times), len(labels)), heading: np.tile(labels, times)}
    return pd.DataFrame(keys | {name: table.ravel() for name, table in columns.items()})
