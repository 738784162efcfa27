"""Putting the cycles of independent parts together into cycles of the whole network."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from threshnet.dynamics.search.known_cycles import KnownCycles, Stop, most_states
from threshnet.dynamics.search.reduction import Part, Reduction
from threshnet.dynamics.simulation.tally import unroll
from threshnet.runtime.arrays import Integers, Words
from threshnet.runtime.bits import from_words, to_words

_VALUES_PER_BATCH = 1 << 24  # states times nodes
_VALUES_PER_SECOND = 1 << 28  # about as many as can be written out


class Starts(NamedTuple):
    """For each cycle, its period and one of its states, in which the followers are still off."""

    words: Words
    periods: Integers


class _Pairing(NamedTuple):
    """Cycles of periods p and q make gcd(p, q) cycles of period lcm(p, q), one for each phase."""

    period: int
    lefts: Integers
    rights: Integers
    phases: int


def combine(
    reduction: Reduction, found: list[KnownCycles], max_period: float, limit: int, seconds: float
) -> tuple[Starts, Stop | None]:
    """Combine the cycles found in each part, shortest first, and say why any were left out."""
    shared = reduction.on.copy()  # what all starts have in common
    room = most_states(len(shared))
    timely = max(1, seconds * _VALUES_PER_SECOND / len(shared))
    bounds: dict[Stop, float] = {"limit": limit, "memory": room, "timeout": timely}
    tightest = min(bounds, key=bounds.__getitem__)
    most = int(bounds[tightest])
    starts = Starts(np.zeros_like(to_words(shared[None])), np.ones(1, np.int64))
    stop: Stop | None = None
    divisor = 1  # of every start's period
    alike: dict[KnownCycles, list[Part]] = {}
    for part, known in zip(reduction.parts, found, strict=True):
        alike.setdefault(known, []).append(part)
    kinds = [(parts, *known.ends()) for known, parts in alike.items()]
    # Only a part without fixed points can push a start past `max_period`, so those go first.
    for parts, least, periods in sorted(kinds, key=lambda kind: -kind[2].min()):
        shortest = periods.argmin()
        for done, part in enumerate(parts):
            crowded = len(starts.periods) > most
            if divisor % periods[shortest] == 0 and (crowded or periods.sum() == 1):
                # No more starts are needed, or to be had, and this cycle changes no period.
                nodes = [other.nodes for other in parts[done:]]
                shared[nodes] = from_words(least[shortest], len(part.nodes))
                break
            pairings = [p for p in _pairings(starts.periods, periods) if p.period <= max_period]
            listable = [pairing for pairing in pairings if pairing.period <= room]
            starts = _joined(starts, part, least, listable, most + 1)
            divisor = int(np.gcd.reduce(starts.periods))
            if len(starts.periods) > most or len(listable) < len(pairings):
                stop = tightest if len(starts.periods) > most else "memory"
    count = min(most, int(np.cumsum(starts.periods).searchsorted(room, "right")))
    if count < min(most, len(starts.periods)):
        stop = "memory"
    return Starts(starts.words[:count] | to_words(shared), starts.periods[:count]), stop


def _pairings(left: Integers, right: Integers) -> Iterator[_Pairing]:
    """One pairing for each pair of distinct periods, shortest first."""
    lefts, rights = (
        {int(p): np.flatnonzero(side == p) for p in np.unique(side)} for side in (left, right)
    )
    for period, p, q in sorted((math.lcm(p, q), p, q) for p in lefts for q in rights):
        yield _Pairing(period, lefts[p], rights[q], math.gcd(p, q))


def _joined(
    starts: Starts, part: Part, least: Words, pairings: list[_Pairing], most: int
) -> Starts:
    """At most `most` starts that include one more part."""
    words, periods = [starts.words[:0]], [starts.periods[:0]]
    for period, lefts, rights, phases in pairings:
        if not most:
            break
        count = min(most, len(lefts) * len(rights) * phases)
        right, left = np.divmod(np.arange(count), len(lefts))
        used = rights[: right[-1] // phases + 1]
        states = unroll(part.form, least[used], np.full(len(used), phases)).words()
        placed = _placed(states, part.nodes, starts.words.shape[1])
        words.append(starts.words[lefts[left]] | placed[right])
        periods.append(np.full(count, period))
        most -= count
    return Starts(np.concatenate(words), np.concatenate(periods))


def _placed(states: Words, nodes: Integers, width: int) -> Words:
    """Convert states of a part to states of the whole network, with all other nodes off."""
    words, columns = [], np.full(64 * width, len(nodes))  # one column past the part's is off
    columns[nodes] = np.arange(len(nodes))
    for batch in np.array_split(states, 1 + len(states) * 64 * width // _VALUES_PER_BATCH):
        words.append(to_words(from_words(batch, len(nodes) + 1).take(columns, axis=1)))
    return np.concatenate(words)
