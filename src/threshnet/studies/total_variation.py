"""The total variation between where two networks end, as seen on some marker nodes."""

import math
from typing import NamedTuple

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.sampling.confidence import RISK
from threshnet.dynamics.simulation.tally import distinct_states
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.bits import to_words
from threshnet.runtime.jit import kernel


class Fates(NamedTuple):
    """How many of `total` starts end in each cycle. `early` is None if these are all the starts."""

    cycles: Cycles
    counts: Integers
    total: int
    early: Integers | None = None

    @property
    def unsettled(self) -> float:
        """The share of starts that reached no cycle."""
        return 1 - int(self.counts.sum()) / self.total

    def mirrored(self) -> "Fates":
        """With every neuron reversed in every state."""
        return self._replace(cycles=self.cycles.mirrored())

    def activity(self, markers: Integers) -> Floats:
        """The share of time that each marker is on, over the starts that settled."""
        if not len(self.cycles):
            return np.full(len(markers), np.nan)
        on = self.cycles.node_values(markers)
        weights = np.repeat(self.counts / self.cycles.periods, self.cycles.periods)
        activity: Floats = (weights[:, None] * on).sum(axis=0) / self.counts.sum()
        return activity


def total_variation(
    before: Fates, after: Fates, markers: Bits, *, unsettled_is_a_fate: bool
) -> tuple[float, float, float]:
    """The distance, and a 95% low and high for it. Samples must be of the same starts.

    A run that is unsettled may be on its way to any attractor, and the interval allows for that,
    unless `unsettled_is_a_fate`.
    """
    patterns = np.split(_patterns(before.cycles, after.cycles, markers), [len(before.cycles)])
    size = max(labels.max(initial=0) for labels in patterns) + 2  # the last is for the unsettled

    def shares(side: int, counts: Integers, total: int) -> Floats:
        sums = np.bincount(patterns[side], counts, size)
        sums[-1] = total - counts.sum()
        return sums / max(total, 1)

    old, new = shares(0, before.counts, before.total), shares(1, after.counts, after.total)
    distance = min(float(np.abs(new - old).sum() / 2), 1.0)
    if before.early is None or after.early is None:
        return distance, distance, distance

    # The distance is the most that any set of patterns gains. The samples' own distance is at
    # least their estimate for the best set, which gives the high. It is biased upwards, so for
    # the low the early runs choose a set, and the late ones measure its gain.
    half, rest = before.total // 2, before.total - before.total // 2
    chosen = shares(1, after.early, half) > shares(0, before.early, half)
    old_late = shares(0, before.counts - before.early, rest)
    gains = shares(1, after.counts - after.early, rest) - old_late
    high = distance
    if not unsettled_is_a_fate:
        chosen[-1], gains[-1] = True, -old_late[-1]
        high += min(old[-1], new[-1])
    low = float(gains[chosen].sum()) - _margin(rest)
    return distance, min(max(low, 0.0), distance), min(high + _margin(before.total), 1.0)


def _margin(pairs: int) -> float:
    """Hoeffding's bound on how far a mean of numbers in [-1, 1] strays to one side."""
    return math.sqrt(2 * math.log(2 / RISK) / pairs)


def _patterns(first: Cycles, second: Cycles, markers: Bits) -> Integers:
    """Number the cycles of both, so that those which look alike on the markers share a number."""
    seen = np.concatenate((first.words(), second.words())) & to_words(markers)
    views, letters = distinct_states(seen)
    starts = np.concatenate((first.starts, second.starts[1:] + first.starts[-1]))
    roots, lengths = np.empty_like(letters), np.empty(len(starts) - 1, np.int64)
    _find_roots(letters, starts, roots, lengths)

    patterns: Integers = roots[starts[:-1]]
    moving = np.flatnonzero(lengths > 1)
    text, numbers = roots.tobytes(), dict[bytes, int]()
    spans = zip((8 * starts[moving]).tolist(), (8 * lengths[moving]).tolist(), strict=True)
    patterns[moving] = [
        numbers.setdefault(text[start : start + length], len(views) + len(numbers))
        for start, length in spans
    ]
    return patterns


@kernel
def _find_roots(letters: Integers, starts: Integers, roots: Integers, lengths: Integers) -> None:
    """Write at each cycle's start the least, shortest word that repeats to give it (Duval)."""
    for cycle in range(len(lengths)):
        word = letters[starts[cycle] : starts[cycle + 1]]
        period, candidate, least, length = len(word), 0, 0, 1
        while candidate < period:
            least, behind, ahead = candidate, candidate, candidate + 1
            while ahead < 2 * period and word[behind % period] <= word[ahead % period]:
                behind = least if word[behind % period] < word[ahead % period] else behind + 1
                ahead += 1
            length = ahead - behind
            candidate += ((behind - least) // length + 1) * length
        lengths[cycle] = length
        for k in range(length):
            roots[starts[cycle] + k] = word[(least + k) % period]
