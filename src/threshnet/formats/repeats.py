"""Pairs of nodes that a file lists more than once."""

import collections
import decimal
from typing import NamedTuple

import numpy as np

from threshnet.formats.source import Source
from threshnet.network.weights import Numbers


class Merged(NamedTuple):
    """The first row of each pair that is kept, and the pair's value.

    `conflicts` has a row for each pair whose rows disagree, unless `repeated` has settled them:
    the position of the pair's first row, and that of the first row which differs from it.
    """

    rows: Numbers
    values: Numbers
    conflicts: Numbers


def merge_repeats(source: Source, pairs: Numbers, values: Numbers) -> Merged:
    """Merge the rows that have the same number in `pairs`, as `source.repeated` says."""
    settled = np.zeros((0, 2), np.int64)
    if np.diff(np.sort(pairs)).all():
        return Merged(np.arange(len(pairs)), values, settled)
    _, first, inverse = np.unique(pairs, return_index=True, return_inverse=True)
    leaders, rows = first[inverse], np.sort(first)
    if source.repeated == "sum":
        return Merged(rows, _sums(source, leaders, values)[rows], settled)
    earlier = values[leaders]
    differing = np.flatnonzero((values != earlier) & ~(np.isnan(values) & np.isnan(earlier)))
    if source.repeated == "drop":
        rows = rows[np.isin(rows, leaders[differing], invert=True)]
        return Merged(rows, values[rows], settled)
    differing = np.sort(differing[np.unique(leaders[differing], return_index=True)[1]])
    return Merged(rows, values[rows], np.column_stack((leaders[differing], differing)))


def advice_on(conflicts: int) -> str:
    """Count the pairs whose rows disagree, and name the option that settles them."""
    return (
        f"{conflicts:,} {'pair is' if conflicts == 1 else 'pairs are'} listed with different "
        "values. Use --repeated sum to add each pair's rows, or --repeated drop to leave such "
        "pairs out (`repeated=` in Python)."
    )


def _sums(source: Source, leaders: Numbers, values: Numbers) -> Numbers:
    """Put each pair's sum in its first row. Decimals add as written, so 0.1 + 0.2 - 0.3 is 0."""
    repeated = np.flatnonzero(np.bincount(leaders)[leaders] > 1)
    whole = values.dtype.kind != "f"
    totals: dict[int, decimal.Decimal] = collections.defaultdict(decimal.Decimal)
    for leader, value in zip(leaders[repeated].tolist(), values[repeated].tolist(), strict=True):
        totals[leader] += decimal.Decimal(repr(value))
    if whole and any(abs(total) >= 2**63 for total in totals.values()):
        raise ValueError(f"{source.path}: the sum of a repeated pair's weights is past 2^63.")
    sums = values.copy()
    sums[list(totals)] = list(map(int if whole else float, totals.values()))
    return sums
