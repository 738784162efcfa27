"""Each gene's two levels of expression, and whether they are more than noise."""

import numpy as np
import pandas as pd
import sklearn
from numpy.typing import NDArray
from sklearn.tree import DecisionTreeRegressor

Floats = NDArray[np.float64]

TWO_LEVELS = "two levels"
# For so many values from one normal distribution, the share of their variance that the best split
# explains is higher than this in 5% of cases. These come from simulation; the limit is 2 / pi.
_BY_CHANCE = {
    np.inf: 2 / np.pi,
    1000: 0.655,
    300: 0.671,
    100: 0.700,
    50: 0.729,
    30: 0.760,
    20: 0.791,
    15: 0.818,
    12: 0.842,
    10: 0.864,
    8: 0.893,
    6: 0.935,
    5: 0.961,
    4: 0.986,
    3: 0.9993,
    2: 1.0,
}
# The square root of a Poisson count has a standard deviation of about 1/2, whatever its mean.
_COUNTING_NOISE = 2.0
_ROUNDING = 1e-12  # values that differ by less than this share of their size are equal


def find_levels(
    values: Floats, *, doubt: float, min_explained: float | None, min_change: float, counted: bool
) -> pd.DataFrame:
    """Return the table of `thresholds` for an array with a row for each gene.

    `counted` says that the values are log2(1 + count).
    """
    sizes = np.count_nonzero(~np.isnan(values), axis=1)
    low, high, explained = two_means(values, sizes)
    change, middle = high - low, low / 2 + high / 2
    if min_explained is None:
        at = np.array(list(_BY_CHANCE)) ** -0.5
        by_chance = np.interp(np.maximum(sizes, 1) ** -0.5, at, list(_BY_CHANCE.values()))
        too_few, one_level = sizes < 3, explained <= by_chance
    else:
        too_few, one_level = sizes < 2, explained < min_explained
    small = change <= min_change
    if counted:
        small |= np.sqrt(2**high - 1) - np.sqrt(2**low - 1) < _COUNTING_NOISE
    reasons = {
        "too few values": too_few,
        "constant": np.isnan(change),
        "one level": one_level,
        "small change": small,
    }
    verdict = np.select(list(reasons.values()), list(reasons), TWO_LEVELS)
    threshold, margin = np.where(verdict == TWO_LEVELS, middle, np.nan), doubt * change / 2
    columns = {"verdict": verdict, "threshold": threshold}
    columns |= {"off_below": threshold - margin, "on_above": threshold + margin}
    return pd.DataFrame(columns | {"low": low, "high": high, "explained": explained})


def two_means(values: Floats, sizes: NDArray[np.int64]) -> tuple[Floats, Floats, Floats]:
    """Return each row's two means and the share of its variance between them, or NaN if constant.

    A regression tree of depth 1 tries every cut of the sorted values for the least sum of squares,
    which is the optimum of two-means. `KMeans` is slower, and may stop at a worse cut.
    """
    ordered = np.sort(values, axis=1)  # NaN comes last
    least, most = ordered[:, 0], np.fmax.reduce(ordered, axis=1)
    span = most - least
    varies = np.flatnonzero(span > _ROUNDING * np.maximum(abs(least), abs(most)))
    # The tree would lose small differences between large values, and takes its input as float32.
    scaled = (ordered[varies] - least[varies, None]) / span[varies, None]
    ranks = np.arange(values.shape[1], dtype=np.float32)[:, None]
    stump = DecisionTreeRegressor(max_depth=1, random_state=np.random.RandomState(0))
    cuts = np.empty((len(varies), 1))
    with sklearn.config_context(skip_parameter_validation=True):
        for k, size in enumerate(sizes[varies].tolist()):
            cuts[k] = stump.fit(ranks[:size], scaled[k, :size], check_input=False).tree_.threshold[
                0
            ]
    is_low = cuts > ranks.T
    is_high = ~is_low & ~np.isnan(scaled)
    low, high = (ordered[varies].mean(axis=1, where=part) for part in (is_low, is_high))
    share = is_low.sum(axis=1) / sizes[varies]
    between = share * (1 - share) * ((high - low) / span[varies]) ** 2
    found = np.full((3, len(values)), np.nan)
    found[:, varies] = (
        low,
        high,
        np.minimum(1, between / scaled.var(axis=1, where=is_low | is_high)),
    )
    return found[0], found[1], found[2]
