"""Following many starts to their attractors, in short calls of a kernel."""

import copy
import itertools
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from threshnet.dynamics.simulation.engines import engine_for
from threshnet.dynamics.simulation.words import BrentState
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.checks import whole_number
from threshnet.runtime.parallel import spread

if TYPE_CHECKING:
    from distributed import Client

_NANOSECONDS_PER_CALL = 10**8  # roughly; Ctrl-C has to wait for the calls under way
_CLUSTER_FACTOR = 16  # a task on a cluster carries the network with it, so it should do more
_TYPICAL_STEPS = 20
_MOST_RUNS_PER_BATCH = 1 << 14
_BATCHES_PER_ROUND = 1 << 10


class Batch(NamedTuple):
    """Consecutive runs, from number `first` on."""

    first: int
    states: Words
    streams: Words  # the state of each run's random numbers
    paused: tuple[Integers, BrentState] | None = None  # the periods so far, and the runs under way


class Ends(NamedTuple):
    """Where consecutive runs ended: the least state of each run's attractor, and its period.

    A run that did not settle has the period 0. If it was asynchronous, it has its last state.
    """

    first: int
    states: Words
    periods: Integers


class Simulator:
    """Follows runs of a network. A run's end depends only on its start and random numbers."""

    def __init__(
        self, form: IntegerForm, *, asynchronous: bool, max_steps: int | None, remote: bool = False
    ) -> None:
        if max_steps is None:
            max_steps = 1000 if asynchronous else max(1000, 10**6 // form.node_count)
        self.max_steps = min(whole_number("max_steps", max_steps, least=1), 2**62)
        self._engine = engine_for(form, asynchronous=asynchronous)
        time = _NANOSECONDS_PER_CALL * (_CLUSTER_FACTOR if remote else 1)
        self._budget = max(1, time // self._engine.cost)

    def runs_per_batch(self, runs: int) -> int:
        """How many of `runs` to put in a batch: an eighth, unless that is too long or too short."""
        together, affordable = self._engine.together, self._budget // _TYPICAL_STEPS
        groups = max(affordable // 16, -(-runs // (8 * together)))
        return together * max(1, min(groups, affordable, _MOST_RUNS_PER_BATCH // together))

    def follow(
        self, batches: Iterable[Batch], *, threads: int | None, client: "Client | None"
    ) -> Iterator[Ends]:
        """Yield the end of every run once, in no particular order."""
        fresh = iter(batches)
        paused: list[Batch] = []
        while True:
            waiting = itertools.chain(
                paused, itertools.islice(fresh, _BATCHES_PER_ROUND - len(paused))
            )
            paused, idle = [], True
            for _, (ends, rest) in spread(self._advance, waiting, threads=threads, client=client):
                paused, idle = paused + rest, False
                yield ends
            if idle:
                return

    def _advance(self, batch: Batch) -> tuple[Ends, list[Batch]]:
        """Return the ends and the unfinished runs. Copy first: a cluster may run a task twice."""
        states, streams = batch.states.copy(), batch.streams.copy()
        if batch.paused:
            periods, brent = copy.deepcopy(batch.paused)
        else:
            periods = np.zeros(len(states), np.int64)
            brent = BrentState(np.zeros(1, np.int64), *np.zeros((2, self._engine.width), np.uint64))
        done = self._engine.advance(streams, states, periods, brent, self.max_steps, self._budget)
        rest = Batch(batch.first + done, states[done:], streams[done:], (periods[done:], brent))
        return Ends(batch.first, states[:done], periods[:done]), [rest] * (done < len(states))
