"""Exact confidence limits for a share, after Clopper and Pearson."""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from threshnet.runtime.arrays import Floats, Integers

RISK = 0.05
"""The chance that an interval or a bound is wrong, at most."""

_TOLERANCE = 1e-6  # relative, in solving for a limit


def lower_limit(hits: ArrayLike, trials: ArrayLike, risk: float | Floats) -> Floats:
    """A limit that lies above the true share with a chance of at most `risk`."""
    from scipy.special import betaincinv

    hits = np.asarray(hits)
    return np.where(hits > 0, betaincinv(hits, np.asarray(trials) - hits + 1, risk), 0.0)


def upper_limit(hits: ArrayLike, trials: ArrayLike, risk: float | Floats) -> Floats:
    """A limit that lies below the true share with a chance of at most `risk`."""
    return 1 - lower_limit(np.subtract(trials, hits), trials, risk)


def simultaneous_intervals(hits: Integers, runs: int) -> Floats:
    """A (low, high) for the share of each of some outcomes that exclude one another.

    With a chance of 95%, all the intervals hold at once. So it does no harm to pick outcomes for
    their hits, as in showing the most frequent ones or only those that were seen.

    An outcome whose true share is p gets the risk `RISK * p`. These risks add up to at most
    `RISK`, however many outcomes there are.
    """
    distinct, places = np.unique(hits, return_inverse=True)
    low, high = np.zeros(len(distinct)), _at_own_risk(upper_limit, distinct, runs)
    # One hit has a chance of at least p, so it rules out no small share.
    low[distinct > 1] = _at_own_risk(lower_limit, distinct[distinct > 1], runs)
    return np.column_stack((low, high))[places]


def _at_own_risk(limit: Callable[..., Floats], hits: Integers, runs: int) -> Floats:
    """Solve `p = limit(hits, runs, RISK * p / 2)`. Each round at least halves the error."""
    shares, pending = np.maximum(hits, 1) / runs, np.arange(len(hits))
    while len(pending):
        before = shares[pending]
        shares[pending] = limit(hits[pending], runs, RISK * before / 2)
        pending = pending[np.abs(shares[pending] - before) > _TOLERANCE * before]
    return shares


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
