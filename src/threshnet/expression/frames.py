"""Checking the expression tables that users give, and turning them one way round."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from threshnet.formats.tables.gene_columns import annotations, names_genes, refuse_statistics
from threshnet.formats.tables.state_labels import is_time, names_no_gene
from threshnet.formats.tables.words import keyword
from threshnet.network.names import Names, default_names
from threshnet.runtime.checks import one_of


def frames_of(expression: Any, genes_in: str | None) -> tuple[list[pd.DataFrame], bool]:
    """Return frames of floats with the same genes as columns, and whether several were given."""
    if genes_in is not None:
        one_of("genes_in", genes_in, ("rows", "columns"))
    given = list(expression.values()) if isinstance(expression, Mapping) else expression
    several = isinstance(given, list | tuple) and len(given) > 0 and np.ndim(given[0]) == 2
    frames = [_upright(table, genes_in) for table in (given if several else [expression])]
    return with_same_genes(frames), several


def with_same_genes(frames: list[pd.DataFrame]) -> list[pd.DataFrame]:
    """Put the genes of every frame in the order of the first."""
    genes = frames[0].columns
    for number, frame in enumerate(frames[1:], 2):
        for gene in genes.symmetric_difference(frame.columns)[:1]:
            raise ValueError(f"Only one of the tables 1 and {number} has the gene {gene!r}.")
    return [frame[genes] for frame in frames]


def _upright(table: Any, genes_in: str | None) -> pd.DataFrame:
    if np.ndim(table) != 2 or 0 in np.shape(table):
        raise ValueError(
            f"Expected a table of genes and samples, or a list of such tables; got {table!r:.60}."
        )
    frame = pd.DataFrame(table.toarray() if hasattr(table, "toarray") else table)
    for column, (label, kind) in enumerate(frame.dtypes.items()):
        if kind.kind not in "biuf":
            _require_numbers(label, frame.iloc[:, column])
    values = frame.to_numpy(float, na_value=np.nan)
    frame = pd.DataFrame(values, frame.index, frame.columns)
    if (genes_in or _genes_in(frame)) == "rows":
        _require_samples(list(map(str, frame.columns)))
        frame = frame.T
    if frame.columns.nlevels > 1:
        raise ValueError("The genes have several levels of labels. Keep one, with `droplevel`.")
    unnamed = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    names = (default_names(frame.shape[1]) if unnamed else Names(frame.columns)).names
    times = [name for name in names[:1] if is_time(keyword(name)) and not name.isupper()]
    for label in (*times, *filter(names_no_gene, names)):
        raise ValueError(
            f"{label!r} seems to label the samples, but would be taken for a gene. Drop it or move "
            "it to the labels, as with `set_index`."
        )
    for row, gene in np.argwhere(np.isinf(frame.to_numpy()))[:1]:
        raise ValueError(
            f"{names[gene]!r} is infinite in the sample {frame.index[row]}. If that is the "
            "logarithm of 0, give the values as measured, with `log=True`."
        )
    return frame.set_axis(list(names), axis=1)


def _require_samples(headings: list[str]) -> None:
    refuse_statistics(headings)
    for heading in itertools.compress(headings, annotations(headings)):
        raise ValueError(
            f"{heading!r} seems to describe the genes, but would be taken for a sample. Drop it."
        )


def _require_numbers(label: object, column: "pd.Series[Any]") -> None:
    is_text = pd.to_numeric(column.astype(object), errors="coerce").isna() & column.notna()
    for cell in column[is_text].head(1):
        raise ValueError(
            f"The column {label!r} has {cell!r}, which is no number. If it holds labels, drop it "
            f"or make it the index with `set_index({label!r})`."
        )


def _genes_in(frame: pd.DataFrame) -> str:
    """Return the axis of the genes, if the names of the axes say which it is."""
    down, across = ([keyword(str(name)) for name in axis.names] for axis in frame.axes)
    rows = any(map(names_genes, down)) or any(map(is_time, across))
    columns = any(map(names_genes, across)) or any(map(is_time, down))
    if rows == columns:
        raise ValueError(
            "Say whether each gene is a row or a column: genes_in='rows' or genes_in='columns'."
        )
    return "rows" if rows else "columns"
