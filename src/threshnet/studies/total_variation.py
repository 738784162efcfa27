"""The total variation between the outcomes of two networks, as seen on some marker nodes."""

import math

import numpy as np

from threshnet.dynamics.projection import joined, pattern_numbers
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.studies.attractor_counts import AttractorCounts


def total_variation(
    before: AttractorCounts, after: AttractorCounts, markers: Bits, risk: float
) -> tuple[float, float, float]:
    """The distance, and a low and a high that miss the true distance with a chance of `risk`.

    Sampled counts must have equally many runs.
    """
    patterns = pattern_numbers(joined(before.cycles, after.cycles), markers)
    old, new = np.split(patterns, [len(before.cycles)])
    unknown = patterns.max() + 1  # a further pattern, for the runs whose outcome is a guess

    def shares(numbers: Integers, counts: Floats | Integers, total: int) -> Floats:
        return np.bincount(numbers, counts, unknown + 1) / max(total, 1)

    def distance_of(first: Floats, second: Floats) -> float:
        return min(float(np.abs(second - first).sum() / 2), 1.0)

    runs = before.total
    distance = distance_of(shares(old, before.counts, runs), shares(new, after.counts, after.total))
    if before.early is None or after.early is None:
        return distance, distance, distance
    if not before.asynchronous:
        old[before.attractor_count :] = new[after.attractor_count :] = unknown

    # The distance is the most that any set of patterns gains. The samples' own distance is at
    # least their estimate for the best set, which gives the high. The unknown runs of the two
    # networks may all end differently.
    old_all, new_all = shares(old, before.counts, runs), shares(new, after.counts, runs)
    high = distance_of(old_all, new_all) + min(old_all[unknown], new_all[unknown])

    # The samples' own distance tends to be too large. For the low, the early runs therefore choose
    # a set, and the late runs measure its gain. The unknown runs count against that gain.
    half, rest = runs // 2, runs - runs // 2
    chosen = shares(new, after.early, half) > shares(old, before.early, half)
    chosen[unknown] = False
    old_late = shares(old, before.counts - before.early, rest)
    gains = shares(new, after.counts - after.early, rest) - old_late
    low = float(gains[chosen].sum() - old_late[unknown]) - _margin(rest, risk)
    return distance, min(max(low, 0.0), distance), min(high + _margin(runs, risk), 1.0)


def _margin(pairs: int, risk: float) -> float:
    """How far a mean of numbers in [-1, 1] strays to one side with a chance of `risk` / 2.

    This is Hoeffding's bound, which holds for any number of pairs.
    """
    return math.sqrt(2 * math.log(2 / risk) / pairs)
