"""Following many starts to their attractors, in short batches of work."""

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

_NANOSECONDS_A_CALL = 10**8  # roughly; Ctrl-C has to wait for the calls under way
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
    """Where consecutive runs ended: each attractor's least state, and its period or else 0."""

    first: int
    states: Words
    periods: Integers


class Simulator:
    """A network, laid out for runs. Each run's end depends on its start and stream alone."""

    def __init__(
        self, form: IntegerForm, *, asynchronous: bool, max_steps: int | None, remote: bool = False
    ) -> None:
        if max_steps is None:
            max_steps = 1000 if asynchronous else max(1000, 10**6 // form.size)
        self.max_steps = min(whole_number("max_steps", max_steps, least=1), 2**62)
        self._engine = engine_for(form, asynchronous=asynchronous)
        time = _NANOSECONDS_A_CALL * (_CLUSTER_FACTOR if remote else 1)
        self._budget = max(1, time // self._engine.cost)

    def runs_per_batch(self, runs: int) -> int:
        """How many of `runs` to put in a batch: an eighth, unless that is long or trivial."""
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
        """Work on a copy, since a cluster may run a task twice. Return what is left as well."""
        states, streams = batch.states.copy(), batch.streams.copy()
        if batch.paused:
            periods, brent = copy.deepcopy(batch.paused)
        else:
            periods = np.zeros(len(states), np.int64)
            brent = BrentState(np.zeros(1, np.int64), *np.zeros((2, self._engine.width), np.uint64))
        done = self._engine.advance(streams, states, periods, brent, self.max_steps, self._budget)
        rest = Batch(batch.first + done, states[done:], streams[done:], (periods[done:], brent))
        return Ends(batch.first, states[:done], periods[:done]), [rest] * (done < len(states))
