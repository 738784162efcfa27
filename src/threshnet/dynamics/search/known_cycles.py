"""The cycles of one part that are known so far, and finding more of them by simulation."""

import functools
import itertools
from collections.abc import Generator, Iterable
from typing import Literal, TypeAlias

import numpy as np

from threshnet.dynamics.search.portfolio import Attempt
from threshnet.dynamics.search.reduction import is_self_dual
from threshnet.dynamics.simulation.simulator import Batch, Simulator
from threshnet.dynamics.simulation.tally import distinct_states
from threshnet.errors import Undecided
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.bits import from_words, hash_keys, to_words, word_count

Stop: TypeAlias = Literal["limit", "timeout", "interrupt", "memory", "reach"]
Ends: TypeAlias = tuple[Words, Integers]
"""Cycles, by their least states and periods."""

_MOST_BYTES = 1 << 30
_BYTES_OF_INDEX = 24  # what a state may take in arrays besides its own
_FIRST_RUNS = 64
_BRIEF_STEPS = 1000  # steps after which a random run is abandoned
_FLIPS = 6  # nodes in which a start differs from a known cycle
_WEIGHTS_PER_ROUND = 1 << 24  # runs times weights; a round takes some hundredths of a second


def most_states(size: int) -> int:
    """How many states of `size` nodes a result may list."""
    return _MOST_BYTES // (8 * word_count(size) + _BYTES_OF_INDEX)


def stop_reason(error: BaseException) -> Stop:
    """Why a search stopped, given the `Undecided` or `KeyboardInterrupt` that stopped it."""
    return "timeout" if isinstance(error, Undecided) else "interrupt"


class Full(Exception):
    """There are more cycles than were asked for, or than fit."""

    def __init__(self, reason: Stop) -> None:
        self.reason = reason


class KnownCycles:
    """The distinct cycles of at most `max_period` states. More than `limit` raise `Full`."""

    def __init__(self, form: IntegerForm, max_period: float, limit: float) -> None:
        self.form, self.max_period, self._limit = form, max_period, limit
        self.proof: str | None = None  # the method that showed that none is missing
        self._periods: dict[bytes, int] = {}  # by least state, in the order of discovery
        self._room = most_states(form.node_count)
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
        """Simulate until a new cycle takes over `patience` runs to find. This proves nothing."""
        # No clock decides anything here, so a search that ends at its limit here is repeatable.
        runs, credit = _FIRST_RUNS, patience
        most = max(_FIRST_RUNS, _WEIGHTS_PER_ROUND // (self.form.size + len(self.form.weights)))
        while credit > 0:
            before = len(self)
            yield from self._follow(self._brief_simulator, self._starts(runs))
            credit = min(credit + (len(self) - before) * patience - runs, max(patience, runs))
            runs = min(2 * runs, most)
        return None

    def _starts(self, runs: int) -> Bits:
        """Random states. Most are next to the newest cycles, where rare ones tend to lie."""
        size = self.form.node_count
        words = self._rng.integers(0, 2**64, (runs, word_count(size)), np.uint64)
        near = np.arange(runs * 3 // 4 if self else 0)
        if self:
            newest = self._least(itertools.islice(reversed(self._periods), len(near)))
            words[near] = newest[near % len(newest)]
        states = from_words(words, size)
        states[near[:, None], self._rng.integers(size, size=(len(near), _FLIPS))] ^= True
        return states

    def _least(self, keys: Iterable[bytes]) -> Words:
        return np.frombuffer(b"".join(keys), np.uint64).reshape(
            -1, word_count(self.form.node_count)
        )

    @functools.cached_property
    def _brief_simulator(self) -> Simulator:
        return Simulator(self.form, asynchronous=False, max_steps=_BRIEF_STEPS)

    @functools.cached_property
    def _unlimited_simulator(self) -> Simulator:
        return Simulator(self.form, asynchronous=False, max_steps=2**62)

    def _follow(self, simulator: Simulator, states: Bits) -> Generator[None, None, Ends]:
        least, periods = yield from _ends(simulator, states)
        if is_self_dual(self.form) and len(periods):
            # Proofs skip one of two mirror images, so both must be recorded before any pause.
            twins = yield from _ends(
                self._unlimited_simulator, ~from_words(least, self.form.node_count)
            )
            least, periods = np.concatenate((least, twins[0])), np.concatenate((periods, twins[1]))
        kept = distinct_states(least)[0]
        self.record(least[kept], periods[kept])
        return least[kept], periods[kept]


def _ends(simulator: Simulator, states: Bits) -> Generator[None, None, Ends]:
    """The distinct cycles that the states reach within the simulator's steps."""
    least, periods = [], []
    batch = Batch(0, to_words(states), np.zeros(len(states), np.uint64))
    for _, words, lengths in simulator.follow([batch], threads=1, client=None):
        least.append(words[lengths > 0])
        periods.append(lengths[lengths > 0])
        yield
    kept = distinct_states(words := np.concatenate(least))[0]
    return words[kept], np.concatenate(periods)[kept]
