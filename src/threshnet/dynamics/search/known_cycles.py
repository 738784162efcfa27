"""The cycles of one part that are known so far, and finding more of them by simulation."""

import functools
import itertools
import time
from collections.abc import Generator, Iterable, Iterator
from typing import Literal, TypeAlias

import numpy as np

from threshnet.dynamics.search.portfolio import Attempt
from threshnet.dynamics.search.reduction import is_self_dual
from threshnet.dynamics.simulation.simulator import Batch, Simulator
from threshnet.dynamics.simulation.tally import distinct_states
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.bits import from_words, hash_keys, to_words, word_count

Stop: TypeAlias = Literal["limit", "timeout", "interrupt", "memory", "reach"]
Ends: TypeAlias = tuple[Words, Integers]
"""Cycles, by their least states and periods."""

_MOST_BYTES = 1 << 30
_BYTES_OF_INDEX = 24  # what a state may take in arrays besides its own
_FIRST_RUNS = 64
_BRIEF = 1000  # steps after which a random run is abandoned
_FLIPS = 6
_MOMENT = 0.05  # seconds


def most_states(size: int) -> int:
    """How many states of so many neurons a result may list."""
    return _MOST_BYTES // (8 * word_count(size) + _BYTES_OF_INDEX)


def unlimited_simulator(form: IntegerForm) -> Simulator:
    """One that follows every run to its end."""
    return Simulator(form, asynchronous=False, max_steps=2**62)


def walk(simulator: Simulator, starts: Words) -> Iterator[Ends]:
    """Where the starts end, a moment's work at a time. A run that is abandoned has period 0."""
    batch = Batch(0, starts, np.zeros(len(starts), np.uint64))
    for ends in simulator.follow([batch], threads=1, client=None):
        yield ends.states, ends.periods


class Full(Exception):
    """There are more cycles than were asked for, or than fit."""

    def __init__(self, reason: Stop) -> None:
        self.reason = reason


class KnownCycles:
    """Distinct cycles of at most `max_period` states. It raises `Full` once past `limit`."""

    def __init__(self, form: IntegerForm, max_period: float, limit: float) -> None:
        self.form, self.max_period, self._limit = form, max_period, limit
        self.proof: str | None = None  # the method that showed that none is missing
        self._periods: dict[bytes, int] = {}  # by least state, in the order of discovery
        self._room = most_states(form.size)
        self._rng = np.random.default_rng(0)

    def __len__(self) -> int:
        return len(self._periods)

    def ends(self, start: int = 0, stop: int | None = None) -> Ends:
        """The cycles, or a slice of them in the order of discovery."""
        periods = np.fromiter(itertools.islice(self._periods.values(), start, stop), np.int64)
        return self._least(itertools.islice(self._periods, start, stop)), periods

    def record(self, least: Words, periods: Integers) -> None:
        """Add cycles, given by their least states."""
        wanted = periods <= self.max_period
        keys = hash_keys(least[wanted])
        pairs = zip(keys, periods[wanted].tolist(), strict=True)
        new = {key: period for key, period in pairs if key not in self._periods}
        fitting = int(np.cumsum(list(new.values())).searchsorted(self._room, "right"))
        self._periods.update(itertools.islice(new.items(), fitting))
        self._room -= sum(new.values())
        if len(self._periods) > self._limit:
            raise Full("limit")
        if self._room < 0:
            raise Full("memory")

    def record_fixed_points(self, states: Bits) -> None:
        """Add states that are known to be fixed points."""
        self.record(to_words(states), np.ones(len(states), np.int64))

    def follow(self, states: Bits) -> Generator[None, None, Ends]:
        """Add the cycles that the states lead to. Return them all, however long they are."""
        return (yield from self._follow(self._unlimited_simulator, states))

    def explore(self, patience: int) -> Attempt[str]:
        """Simulate while a new cycle takes under `patience` runs. This proves nothing."""
        runs, credit = _FIRST_RUNS, patience
        while credit > 0:
            before, start = len(self), time.monotonic()
            yield from self._follow(self._brief_simulator, self._starts(runs))
            credit = min(credit + (len(self) - before) * patience - runs, max(patience, runs))
            runs *= 2 if time.monotonic() - start < _MOMENT else 1
        return None

    def _starts(self, runs: int) -> Bits:
        """Random states. Most are next to the newest cycles, where rare ones tend to lie."""
        size = self.form.size
        words = self._rng.integers(0, 2**64, (runs, word_count(size)), np.uint64)
        near = np.arange(runs * 3 // 4 if self else 0)
        if self:
            newest = self._least(itertools.islice(reversed(self._periods), len(near)))
            words[near] = newest[near % len(newest)]
        states = from_words(words, size)
        states[near[:, None], self._rng.integers(size, size=(len(near), _FLIPS))] ^= True
        return states

    def _least(self, keys: Iterable[bytes]) -> Words:
        return np.frombuffer(b"".join(keys), np.uint64).reshape(-1, word_count(self.form.size))

    @functools.cached_property
    def _brief_simulator(self) -> Simulator:
        return Simulator(self.form, asynchronous=False, max_steps=_BRIEF)

    @functools.cached_property
    def _unlimited_simulator(self) -> Simulator:
        return unlimited_simulator(self.form)

    def _follow(self, simulator: Simulator, states: Bits) -> Generator[None, None, Ends]:
        least, periods = yield from _ends(simulator, states)
        if is_self_dual(self.form) and len(periods):
            # Proofs skip one of two mirror twins, so a pause must never come between them.
            twins = yield from _ends(self._unlimited_simulator, ~from_words(least, self.form.size))
            least, periods = np.concatenate((least, twins[0])), np.concatenate((periods, twins[1]))
        kept = distinct_states(least)[0]
        self.record(least[kept], periods[kept])
        return least[kept], periods[kept]


def _ends(simulator: Simulator, states: Bits) -> Generator[None, None, Ends]:
    """The distinct cycles that the states reach within the simulator's steps."""
    least, periods = [], []
    for words, lengths in walk(simulator, to_words(states)):
        least.append(words[lengths > 0])
        periods.append(lengths[lengths > 0])
        yield
    kept = distinct_states(words := np.concatenate(least))[0]
    return words[kept], np.concatenate(periods)[kept]
