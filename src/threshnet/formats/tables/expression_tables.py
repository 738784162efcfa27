"""Tables of measured expression, as the frames that `binarize` takes."""

from collections.abc import Sequence
from pathlib import PurePath

import pandas as pd

from threshnet.formats.source import Source
from threshnet.formats.tables.numerals import measurements
from threshnet.formats.tables.parsing import read_table
from threshnet.formats.tables.state_grid import Grid
from threshnet.formats.tables.state_labels import LISTS_NODES, SERIES, is_annotation, is_time
from threshnet.formats.tables.state_layout import orientation, read_grid
from threshnet.formats.tables.state_order import BlankRows, StateOrder
from threshnet.formats.tables.words import keyword


def read_expression(
    sources: Sequence[Source], genes_in: str | None, blank_rows: BlankRows | None
) -> list[pd.DataFrame]:
    """Return a frame for each file, with a column for each gene and a row for each sample.

    The index has the levels "series" and "label", which `read_states` reads as it would the files.
    """
    frames, taken = [], set[str]()
    for source in sources:
        grid = _upright(read_grid(read_table(source, with_gaps=True), measured=True), genes_in)
        genes, order = grid.names(), StateOrder.of(grid)
        series, stem = [""] * len(order.labels), [PurePath(source.path).stem] * (len(sources) > 1)
        for rows in order.groups(blank_rows):
            name = " ".join([*stem, *order.keys[rows[0]]]).strip()
            while not name or name.casefold() in taken:  # a reader would join the two series
                name = f"{name} series {len(taken) + 1}".strip()
            taken.add(name.casefold())
            for row in rows:
                series[row] = name
        labels = order.times if any(order.times) else map(str, range(1, len(series) + 1))
        index = pd.MultiIndex.from_arrays([series, list(labels)], names=["series", "label"])
        frames.append(pd.DataFrame(measurements(grid.values, grid.describe), index, list(genes)))
    return frames


def _upright(grid: Grid, genes_in: str | None) -> Grid:
    """Return the table with a column for each gene."""
    if grid.header is None:
        raise ValueError(
            f"{grid.path} has no header. Add a first line that names the genes, or the samples "
            "after a first cell 'gene'."
        )
    corner = keyword(grid.header[0])
    # A first cell such as "sample" is common with the samples along either axis.
    timed = any(is_time(keyword(grid.header[k])) for k in grid.label_columns)
    telling = timed or LISTS_NODES.fullmatch(corner) or SERIES.fullmatch(corner)
    if genes_in is None and telling:
        genes_in = {"rows": "columns", "columns": "rows"}.get(orientation(grid, ()) or "")
    if genes_in is None:
        raise ValueError(
            f"{grid.path} does not say whether each gene is a row or a column. Use --genes-in rows "
            "or --genes-in columns, or head the first column 'gene' or 'time'."
        )
    if genes_in == "columns":
        return grid
    if not grid.labelled:
        raise ValueError(f"{grid.path} names no genes. Put them in a first column, headed 'gene'.")
    located = any(
        keyword(heading).startswith("chr") for heading in filter(is_annotation, grid.header)
    )
    samples = [
        k
        for k, heading in enumerate(grid.header[1:], 1)
        if not (is_annotation(heading) or (located and keyword(heading) in ("start", "end")))
    ]
    return grid.with_columns([0, *samples]).transposed()
