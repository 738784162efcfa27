"""Putting the cycles of the parts together into cycles of the whole network."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.cycles import Cycles, Integers
from threshnet.dynamics.sampling.tally import text_order, unroll
from threshnet.dynamics.sampling.walker import Piece
from threshnet.dynamics.sampling.words import Words, to_words
from threshnet.dynamics.search.catalogue import Stop, most_states, patient_walker
from threshnet.dynamics.search.reduction import Reduction
from threshnet.network.integer_form import IntegerForm
from threshnet.network.states import Bits

_NEURONS_A_BATCH = 1 << 24


class _Starts(NamedTuple):
    """One state of each cycle of the parts joined so far, shortest cycles first."""

    words: Words
    periods: Integers


class _Pairing(NamedTuple):
    """Cycles of periods p and q make gcd(p, q) cycles of period lcm(p, q), one for each phase."""

    period: int
    lefts: Integers
    rights: Integers
    phases: int


def combine(
    form: IntegerForm, reduction: Reduction, factors: list[Cycles], max_period: float, limit: int
) -> tuple[Cycles, Stop | None]:
    """The cycles that the parts' cycles make, and why some were left out, if any were."""
    room = most_states(form.size)
    most = min(limit, room)
    starts = _Starts(to_words(np.zeros((1, form.size), np.bool_)), np.ones(1, np.int64))
    shared = reduction.on.copy()  # what all starts have in common
    stop: Stop | None = None
    for part, cycles in zip(reduction.parts, factors, strict=True):
        shortest, crowded = int(cycles.periods.argmin()), len(starts.periods) > most
        if cycles.periods[shortest] == 1 and (crowded or len(cycles) == 1):
            shared[part.neurons] = cycles.bits(shortest)[0]
            continue
        pairings = [p for p in _pairings(starts.periods, cycles.periods) if p.period <= max_period]
        listable = [pairing for pairing in pairings if pairing.period <= room]
        starts = _joined(starts, cycles, part.neurons, listable, most + 1)
        if len(starts.periods) > most or len(listable) < len(pairings):
            stop = "limit" if len(starts.periods) > limit else "memory"
    count = min(most, int(np.cumsum(starts.periods).searchsorted(room, "right")))
    if count < min(most, len(starts.periods)):
        stop = "memory"
    return _complete(form, starts.words[:count] | to_words(shared[None])), stop


def _joined(
    starts: _Starts, cycles: Cycles, neurons: Integers, pairings: list[_Pairing], most: int
) -> _Starts:
    """The starts with one more part, at most so many."""
    words, periods = [starts.words[:0]], [starts.periods[:0]]
    for period, lefts, rights, phases in pairings:
        if not most:
            break
        count = min(most, len(lefts) * len(rights) * phases)
        right, left = np.divmod(np.arange(count), len(lefts))
        rows = cycles.starts[rights[np.arange(right[-1] + 1) // phases]]
        rows += np.arange(len(rows)) % phases
        placed = _placed(cycles.packed[rows], neurons, starts.words.shape[1])
        words.append(starts.words[lefts[left]] | placed[right])
        periods.append(np.full(count, period))
        most -= count
    return _Starts(np.concatenate(words), np.concatenate(periods))


def _pairings(left: Integers, right: Integers) -> Iterator[_Pairing]:
    """One for each pair of distinct periods, shortest first."""
    lefts, rights = (
        {int(p): np.flatnonzero(side == p) for p in np.unique(side)} for side in (left, right)
    )
    for period, p, q in sorted((int(np.lcm(p, q)), p, q) for p in lefts for q in rights):
        yield _Pairing(period, lefts[p], rights[q], p * q // period)


def _placed(packed: NDArray[np.uint8], neurons: Integers, width: int) -> Words:
    """States of a part as states of the whole network, with all other neurons off."""

    def spread_out(some: NDArray[np.uint8]) -> Bits:
        states = np.zeros((len(some), 64 * width), np.bool_)
        states[:, neurons] = np.unpackbits(some, axis=1, count=len(neurons))
        return states

    batches = np.array_split(packed, 1 + len(packed) * 64 * width // _NEURONS_A_BATCH)
    return np.concatenate([to_words(spread_out(batch)) for batch in batches])


def _complete(form: IntegerForm, starts: Words) -> Cycles:
    """The cycles of the whole network, on which the neurons outside the parts have caught up."""
    walker = patient_walker(form)
    each, streams = walker.runs_a_piece(len(starts)), np.zeros(len(starts), np.uint64)
    pieces = (
        Piece(k, starts[k : k + each], streams[k : k + each]) for k in range(0, len(starts), each)
    )
    least, periods = np.empty_like(starts), np.empty(len(starts), np.int64)
    for ends in walker.follow(pieces, threads=1, client=None):
        rows = slice(ends.first, ends.first + len(ends.periods))
        least[rows], periods[rows] = ends.states, ends.periods
    order = text_order(least)
    return unroll(form, least[order], periods[order])
