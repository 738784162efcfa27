"""Putting the cycles of the parts together into cycles of the whole network."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.search.known_cycles import (
    KnownCycles,
    Stop,
    most_states,
    unlimited_simulator,
    walk,
)
from threshnet.dynamics.search.reduction import Part, Reduction
from threshnet.dynamics.simulation.simulator import Simulator
from threshnet.dynamics.simulation.tally import unroll
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.bits import Packed, from_words, text_order, to_words, unpack
from threshnet.runtime.clock import Deadline

_NEURONS_A_BATCH = 1 << 24
_NEURONS_A_SECOND = 1 << 30  # about as many as can be written out


class Starts(NamedTuple):
    """A state for each cycle, which leads to that cycle, and the cycle's period."""

    words: Words
    periods: Integers


class _Pairing(NamedTuple):
    """Cycles of periods p and q make gcd(p, q) cycles of period lcm(p, q), one for each phase."""

    period: int
    lefts: Integers
    rights: Integers
    phases: int


def combine(
    reduction: Reduction,
    found: list[KnownCycles],
    max_period: float,
    limit: int,
    seconds: float,
) -> tuple[Starts, Stop | None]:
    """Starts for the cycles that the parts' make, shortest first, and why any were left out."""
    shared = reduction.on.copy()  # what all starts have in common
    room = most_states(len(shared))
    timely = max(1, seconds * _NEURONS_A_SECOND / len(shared))
    bounds: dict[Stop, float] = {"limit": limit, "memory": room, "timeout": timely}
    tightest = min(bounds, key=bounds.__getitem__)
    most = int(bounds[tightest])
    starts = Starts(np.zeros_like(to_words(shared[None])), np.ones(1, np.int64))
    stop: Stop | None = None
    divisor = 1  # of every start's period
    parts = [(part, *c.ends()) for part, c in zip(reduction.parts, found, strict=True)]
    # Only a part without fixed points can push a start past `max_period`, so those go first.
    for part, least, periods in sorted(parts, key=lambda entry: -entry[2].min()):
        shortest, crowded = periods.argmin(), len(starts.periods) > most
        if divisor % periods[shortest] == 0 and (crowded or periods.sum() == 1):
            # No more starts are needed, or to be had, and this cycle changes no period.
            shared[part.neurons] = from_words(least[[shortest]], part.form.size)[0]
            continue
        pairings = [p for p in _pairings(starts.periods, periods) if p.period <= max_period]
        listable = [pairing for pairing in pairings if pairing.period <= room]
        starts = _joined(starts, part, least, listable, most + 1)
        divisor = int(np.gcd.reduce(starts.periods))
        if len(starts.periods) > most or len(listable) < len(pairings):
            stop = tightest if len(starts.periods) > most else "memory"
    count = min(most, int(np.cumsum(starts.periods).searchsorted(room, "right")))
    if count < min(most, len(starts.periods)):
        stop = "memory"
    return Starts(starts.words[:count] | to_words(shared[None]), starts.periods[:count]), stop


def write_out(form: IntegerForm, starts: Starts, deadline: Deadline) -> tuple[Cycles, Stop | None]:
    """The cycles by least state, or those of them that there is time for."""
    simulator = unlimited_simulator(form)
    done: list[tuple[Words, Cycles]] = []
    batches = np.cumsum(starts.periods) * form.size // _NEURONS_A_BATCH
    cuts = np.flatnonzero(np.diff(batches)) + 1
    stop: Stop | None = None
    try:
        for words in np.split(starts.words, cuts) if len(batches) else ():
            if done and deadline.expired:
                stop = "timeout"
                break
            done.append(_go_round(form, simulator, words))
    except KeyboardInterrupt:
        stop = "interrupt"
    if not done:
        return Cycles.of(form.size, []), stop
    packed = np.concatenate([cycles.packed for _, cycles in done])
    bounds = np.cumsum(np.concatenate([[0], *(cycles.periods for _, cycles in done)]))
    order = text_order(np.concatenate([words for words, _ in done]))
    return Cycles(form.size, packed, bounds).take(order), stop


def _go_round(form: IntegerForm, simulator: Simulator, starts: Words) -> tuple[Words, Cycles]:
    """The least states and the cycles, once the neurons outside the parts have caught up."""
    least, periods = map(np.concatenate, zip(*walk(simulator, starts), strict=True))
    return least, unroll(form, least, periods)


def _pairings(left: Integers, right: Integers) -> Iterator[_Pairing]:
    """One for each pair of distinct periods, shortest first."""
    lefts, rights = (
        {int(p): np.flatnonzero(side == p) for p in np.unique(side)} for side in (left, right)
    )
    for period, p, q in sorted((math.lcm(p, q), p, q) for p in lefts for q in rights):
        yield _Pairing(period, lefts[p], rights[q], math.gcd(p, q))


def _joined(
    starts: Starts, part: Part, least: Words, pairings: list[_Pairing], most: int
) -> Starts:
    """The starts with one more part, at most so many."""
    words, periods = [starts.words[:0]], [starts.periods[:0]]
    for period, lefts, rights, phases in pairings:
        if not most:
            break
        count = min(most, len(lefts) * len(rights) * phases)
        right, left = np.divmod(np.arange(count), len(lefts))
        used = rights[: right[-1] // phases + 1]
        states = unroll(part.form, least[used], np.full(len(used), phases)).packed
        placed = _placed(states, part.neurons, starts.words.shape[1])
        words.append(starts.words[lefts[left]] | placed[right])
        periods.append(np.full(count, period))
        most -= count
    return Starts(np.concatenate(words), np.concatenate(periods))


def _placed(packed: Packed, neurons: Integers, width: int) -> Words:
    """States of a part as states of the whole network, with all other neurons off."""
    words = []
    for batch in np.array_split(packed, 1 + len(packed) * 64 * width // _NEURONS_A_BATCH):
        states = np.zeros((len(batch), 64 * width), np.bool_)
        states[:, neurons] = unpack(batch, len(neurons))
        words.append(to_words(states))
    return np.concatenate(words)
