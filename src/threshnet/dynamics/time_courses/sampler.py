"""Sampled time courses: many runs, taken forward a stretch of steps at a time.

Each call of the kernel is short, and all that it records is whole numbers. So neither the length
of the stretches nor the way in which the runs are shared out has any effect on the result.
"""

import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.sampling.random_starts import random_batches
from threshnet.dynamics.simulation.simulator import Batch
from threshnet.dynamics.time_courses.engines import engine_for
from threshnet.dynamics.time_courses.protocol import Protocol
from threshnet.dynamics.time_courses.updates import Records, Stretch
from threshnet.network.subcube import Subcube
from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.bits import to_words, word_count
from threshnet.runtime.cluster import slot_count
from threshnet.runtime.memory import require_memory
from threshnet.runtime.parallel import spread
from threshnet.runtime.values import ByValue
from threshnet.runtime.work import Work

if TYPE_CHECKING:
    from distributed import Client

_NANOSECONDS_PER_CALL = 10**8  # roughly, if every update is a flip; Ctrl-C has to wait for a call
_LEAST_NANOSECONDS = 2 * 10**6  # a shorter call is not worth a thread
_CLUSTER_FACTOR = 16  # a task on a cluster carries the network with it, so it should do more
_LEAST_STEPS = 4  # in a stretch, since a run takes up to a step's work to load
_RECORDS_PER_CALL = 1 << 19
_MOST_RUNS_PER_CALL = 1 << 14  # their counts fit 16 bits


@dataclass(frozen=True, eq=False)
class Observations(ByValue):
    """What all runs did.

    Attributes
    ----------
    counts
        For each time and node, in how many runs the node is on.
    distance_sums
        For each time and pattern, the sum over the runs of the number of nodes that differ from
        the pattern. A second such table has the sum of the squares.
    distances
        Those numbers for each run, if they were kept.
    last
        Each run's last state.
    """

    counts: NDArray[np.unsignedinteger[Any]]
    distance_sums: Integers
    distances: NDArray[np.int32] | None
    last: Words


def observe(
    protocol: Protocol, work: Work, *, client: "Client | None" = None, per_run: bool = False
) -> Observations:
    """Make the runs of a protocol. With `per_run`, keep each run's distances from the patterns."""
    runs, steps, (patterns, size) = protocol.runs, protocol.steps, protocol.patterns.shape
    count_type = np.min_scalar_type(runs)
    each_time = size * count_type.itemsize + patterns * (16 + 4 * runs * per_run)
    require_memory((steps + 1) * each_time, f"Recording {steps:,} steps of {size:,} nodes")
    counts, sums = np.zeros((steps + 1, size), count_type), np.zeros((2, steps + 1, patterns), int)
    distances = np.zeros((runs, steps + 1, patterns), np.int32) if per_run else None
    sampler, done = Sampler(protocol, work, client), 0
    states, streams = first_states(protocol)
    for first, last in sampler.stretches():
        known = int(first > 0)  # the stretch before has recorded the first time of this one
        times = slice(first + known, last + 1)
        for which, records in sampler.follow(states, streams, first, last):
            counts[times] += records.counts[known:].astype(count_type, copy=False)
            found = records.distances[:, known:]
            sums[0, times] += found.sum(axis=0, dtype=np.int64)
            sums[1, times] += np.einsum("ijk,ijk->jk", found, found, dtype=np.int64)
            if distances is not None:
                distances[which, times] = found
            done += len(found) * found.shape[1]
            work.done(done / (runs * (steps + 1)))
    return Observations(counts, sums, distances, states)


def first_states(protocol: Protocol) -> tuple[Words, Words]:
    """Each run's start, and the state of its random numbers. They are those of `sample`."""
    runs, starts = protocol.runs, protocol.starts
    require_memory(24 * runs * (word_count(starts.shape[1]) + 1), f"Keeping {runs:,} runs")
    (batch,) = random_batches(Subcube.from_values(starts[0]), runs, runs, protocol.seed)
    if len(starts) == 1:
        return batch.states, batch.streams.copy()
    return np.tile(to_words(starts == 1), (runs // len(starts), 1)), batch.streams.copy()


class Sampler:
    """Takes runs through the steps of a protocol, on threads or on a cluster."""

    def __init__(self, protocol: Protocol, work: Work, client: "Client | None" = None) -> None:
        work.check()
        self._protocol, self._work, self._client = protocol, work, client
        self._engine = engine_for(protocol)
        rules = [noise.rule(protocol.network) for noise in protocol.noises]
        self._gains, (self._ruled, *_), self._tie_noises = np.array(rules).T
        noisy = np.array(list(map(bool, protocol.noises)))[protocol.noise_of]
        self._quiet = protocol.steps - int(noisy[::-1].argmax()) if noisy.any() else 0
        self._scale = _CLUSTER_FACTOR if client else 1

    def stretches(self, longest: float = math.inf) -> Iterator[tuple[int, int]]:
        """The first and the last time of each stretch. Without steps, there is one for time 0."""
        steps, records = self._protocol.steps, sum(self._protocol.patterns.shape)
        cost = self._engine.together * self._engine.cost
        affordable = min(_NANOSECONDS_PER_CALL / cost, _RECORDS_PER_CALL / records)
        length = int(max(_LEAST_STEPS, min(longest, self._scale * affordable)))
        return ((first, min(first + length, steps)) for first in range(0, steps or 1, length))

    def follow(
        self, states: Words, streams: Words, first: int, last: int
    ) -> Iterator[tuple[slice, Records]]:
        """Take the states from time `first` to `last` in place. Yield the records of some runs."""
        noises, work = self._protocol.noise_of[first:last], self._work
        rules = self._gains[noises], self._tie_noises[noises], int(self._ruled)
        call = functools.partial(self._engine.advance, Stretch(first, *rules, self._quiet))
        each = self._runs_per_call(len(states), last - first + 1)
        batches = (
            Batch(run, states[run : run + each], streams[run : run + each])
            for run in range(0, len(states), each)
        )
        calls = spread(
            call, batches, threads=work.threads, client=self._client, deadline=work.deadline
        )
        for batch, (ends, records) in calls:
            work.check()
            batch.states[:] = ends
            yield slice(batch.first, batch.first + len(ends)), records

    def _runs_per_call(self, runs: int, times: int) -> int:
        cost, distances = times * self._engine.cost, times * len(self._protocol.patterns)
        workers = slot_count(self._client) if self._client else self._work.threads
        most = min(_NANOSECONDS_PER_CALL / cost, 4 * _RECORDS_PER_CALL / max(distances, 1))
        each = max(1, int(min(self._scale * most, _MOST_RUNS_PER_CALL)))
        # As many calls for each worker, so that none waits at the end of the stretch.
        calls = workers * math.ceil(runs / each / workers)
        each = min(each, math.ceil(max(runs / calls, _LEAST_NANOSECONDS / cost)))
        return each + -each % self._engine.together
