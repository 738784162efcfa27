"""Binarising expression by two-means, which leaves doubtful values missing."""

import math
import warnings
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from threshnet.expression.frames import frames_of
from threshnet.expression.levels import TWO_LEVELS, find_levels
from threshnet.network.names import listed
from threshnet.runtime.checks import fraction

_LARGEST_LOGARITHM = 50


def binarize(
    expression: Any,
    *,
    genes_in: Literal["rows", "columns"] | None = None,
    log: bool | None = None,
    doubt: float = 0.3,
    min_explained: float | None = None,
    min_change: float | None = None,
) -> Any:
    """Turn measured expression into states for `synthesize`: 1, 0, or NaN where in doubt.

    Two-means finds each gene's low and high level, and the threshold lies midway. A gene without
    two clear levels is left missing throughout, with a warning. `expression.thresholds` shows
    what was decided for each gene.

    Parameters
    ----------
    expression
        A DataFrame or an array of numbers, with NaN where a value is missing. A list or a
        dictionary of such tables is several series, which share one threshold for each gene.
    genes_in
        Whether the genes are the "rows" or the "columns". It is needed unless an axis has a name
        such as "gene" or "time".
    log
        Whether to take log2(1 + value) first, as counts, TPM and intensities need. It must be
        given if no value is negative and some are above 50.
    doubt
        The share of the distance between a gene's two levels, midway between them, in which a
        value is left missing.
    min_explained
        The least share of a gene's variance that its two levels must explain. The default is the
        share that normal noise around one level exceeds in 5% of cases. 0 accepts any gene that
        varies.
    min_change
        The two levels must differ by more than this. With `log` the default is 1, which is
        twofold, and whole counts must also differ by more than counting noise. Otherwise it is 0.

    Returns
    -------
    DataFrame
        A row for each sample and a column for each gene. For a list or a dictionary of tables,
        it is a list or a dictionary of such frames.

    Examples
    --------
    >>> binarize([[0.1, 2.1, 0.0, 1.9, 0.2, 2.0]], genes_in="rows")["x0"].tolist()
    [0.0, 1.0, 0.0, 1.0, 0.0, 1.0]
    """
    tables, several = frames_of(expression, genes_in)
    found = binarized(tables, log, doubt, min_explained, min_change)
    if notice := found.notice():
        warnings.warn(f"{notice} `tn.expression.thresholds` says why.", stacklevel=2)
    if isinstance(expression, Mapping):
        return dict(zip(expression, found.states, strict=True))
    return found.states if several else found.states[0]


def thresholds(
    expression: Any,
    *,
    genes_in: Literal["rows", "columns"] | None = None,
    log: bool | None = None,
    doubt: float = 0.3,
    min_explained: float | None = None,
    min_change: float | None = None,
) -> pd.DataFrame:
    """Show how `binarize` judges each gene, given the same arguments.

    Parameters
    ----------
    expression
        A DataFrame or an array of numbers, with NaN where a value is missing. A list or a
        dictionary of such tables is several series, which share one threshold for each gene.
    genes_in
        Whether the genes are the "rows" or the "columns". It is needed unless an axis has a name
        such as "gene" or "time".
    log
        Whether to take log2(1 + value) first, as counts, TPM and intensities need. It must be
        given if no value is negative and some are above 50.
    doubt
        The share of the distance between a gene's two levels, midway between them, in which a
        value is left missing.
    min_explained
        The least share of a gene's variance that its two levels must explain. The default is the
        share that normal noise around one level exceeds in 5% of cases. 0 accepts any gene that
        varies.
    min_change
        The two levels must differ by more than this. With `log` the default is 1, which is
        twofold, and whole counts must also differ by more than counting noise. Otherwise it is 0.

    Returns
    -------
    DataFrame
        A row for each gene. `verdict` is "two levels", or says why the gene is left missing.
        Values from `off_below` to `on_above`, around the `threshold`, are doubtful. `low` and
        `high` are the two levels, and `explained` is their share of the variance. Values are in
        the table's own units, even with `log`.
    """
    return binarized(
        frames_of(expression, genes_in)[0], log, doubt, min_explained, min_change
    ).genes


class Binarized(NamedTuple):
    """The states of each table, and the thresholds that they share."""

    states: list[pd.DataFrame]
    genes: pd.DataFrame

    def notice(self) -> str:
        """Name the genes that are missing throughout, if there are any."""
        left = self.genes.index[self.genes["verdict"] != TWO_LEVELS].tolist()
        counted = f"No two levels were found in {len(left):,} of {len(self.genes):,} genes"
        return f"{counted}, whose values are left missing: {listed(left)}." if left else ""


def binarized(
    tables: list[pd.DataFrame],
    log: bool | None,
    doubt: float,
    min_explained: float | None,
    min_change: float | None,
) -> Binarized:
    """Binarise frames of floats that have the same genes as their columns."""
    fraction("doubt", doubt)
    fraction("min_explained", min_explained or 0)
    if not 0 <= (min_change or 0) < math.inf:
        raise ValueError(f"min_change must be a number from 0 up, got {min_change!r}.")
    names = tables[0].columns
    measured = np.concatenate([table.to_numpy().T for table in tables], axis=1)
    _check_scale(measured, names, log)
    values = np.log1p(measured) / math.log(2) if log else measured
    whole = bool(log) and np.array_equal(measured, np.rint(measured), equal_nan=True)
    genes = find_levels(
        values,
        doubt=doubt,
        min_explained=min_explained,
        min_change=bool(log) if min_change is None else min_change,
        counted=whole and min_change is None,
    ).set_axis(names.rename("gene"))
    off, on = genes["off_below"].to_numpy() > values.T, genes["on_above"].to_numpy() < values.T
    parts = np.split(np.where(on | off, on, np.nan), np.cumsum(list(map(len, tables)))[:-1])
    if log:
        levels = genes.columns.difference(["verdict", "explained"])
        genes[levels] = np.expm1(genes[levels] * math.log(2))
    pairs = zip(parts, tables, strict=True)
    return Binarized([pd.DataFrame(part, table.index, names) for part, table in pairs], genes)


def _check_scale(values: Any, names: "pd.Index[str]", log: bool | None) -> None:
    negative, large = (values < 0).any(axis=1), (values > _LARGEST_LOGARITHM).any(axis=1)
    if log and negative.any():
        raise ValueError(
            f"{names[negative.argmax()]!r} has a negative value, so this table needs no logarithm."
        )
    if log is None and large.any() and not negative.any():
        gene = large.argmax()
        raise ValueError(
            f"{names[gene]!r} reaches {np.nanmax(values[gene]):g}, so these may be counts or "
            "intensities, whose largest values would decide the thresholds. Use --log to take "
            "logarithms first, or --no-log (`log=True` or `log=False` in Python)."
        )
