"""Exact confidence limits for a share, after Clopper and Pearson."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

RISK = 0.05
"""The chance that an interval or a bound is wrong, at most."""


def lower_limit(hits: ArrayLike, trials: ArrayLike, risk: float) -> NDArray[np.float64]:
    """A limit that lies above the true share with a chance of at most `risk`."""
    from scipy.special import betaincinv

    hits = np.asarray(hits)
    return np.where(hits > 0, betaincinv(hits, np.asarray(trials) - hits + 1, risk), 0.0)


def upper_limit(hits: ArrayLike, trials: ArrayLike, risk: float) -> NDArray[np.float64]:
    """A limit that lies below the true share with a chance of at most `risk`."""
    return 1 - lower_limit(np.subtract(trials, hits), trials, risk)


def percent_at_most(share: float) -> str:
    """An upper bound as text, rounded up to two digits so that it stays a bound.

    Examples
    --------
    >>> percent_at_most(0.000591), percent_at_most(1.0)
    ('0.06%', '100%')
    """
    places = 1 - int(np.floor(np.log10(100 * share)))
    rounded = min(np.ceil(100 * share * 10.0**places) / 10.0**places, 100)
    return f"{np.format_float_positional(rounded, precision=max(places, 0), trim='-')}%"
