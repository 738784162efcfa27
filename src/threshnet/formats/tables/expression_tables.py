"""Tables of measured expression, as the frames that `binarize` takes."""

import dataclasses
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import PurePath

import pandas as pd

from threshnet.formats import file_types
from threshnet.formats.source import Source, quoted
from threshnet.formats.tables.gene_columns import annotations, names_genes, refuse_statistics
from threshnet.formats.tables.numerals import is_number, measurements
from threshnet.formats.tables.parsing import parse_table, read_table
from threshnet.formats.tables.state_grid import Grid
from threshnet.formats.tables.state_labels import SERIES, is_time
from threshnet.formats.tables.state_layout import orientation, read_grid
from threshnet.formats.tables.state_order import BlankRows, StateOrder
from threshnet.formats.tables.table import Table, mostly
from threshnet.formats.tables.words import is_missing, keyword
from threshnet.network.names import suggestion

_GEO_MARK = re.compile(r"!(series_matrix|dataset|sample)_table_(begin|end)\b.*")
_GCT_SIZES = re.compile(r"#1\.2\s*\n\d+\s+\d+.*")
_HAS_LETTERS = re.compile(r"[^\W\d_]").search


@dataclasses.dataclass(frozen=True)
class GeneChoice:
    """Where a table's genes are, and which of them to read.

    `names_from` is the heading of the column that names them, if that is not the first. `pick`
    chooses among the names that a table has.
    """

    genes_in: str | None = None
    names_from: str | None = None
    pick: Callable[[Collection[str]], list[str]] | None = None


def read_expression(
    sources: Sequence[Source], choice: GeneChoice, blank_rows: BlankRows | None
) -> list[pd.DataFrame]:
    """Return a frame for each file, with a column for each gene and a row for each sample.

    The index has the levels "series" and "label", which `read_states` reads as it would the files.
    """
    frames, taken = [], set[str]()
    for source in sources:
        grid = _upright(read_grid(_table(source), measured=True, kept=choice.names_from), choice)
        grid = _picked(grid, choice.pick) if choice.pick else grid
        genes, order = _genes(grid), StateOrder.of(grid)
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


def _table(source: Source) -> Table:
    """Read the table, without what GEO's files and GCT files have around it."""
    file_types.refuse_foreign(source.path)
    if file_types.by_suffix(source.path) is file_types.WORKBOOK:
        return read_table(source, with_gaps=True)
    text = source.text
    start, end = sizes.end() if (sizes := _GCT_SIZES.match(text)) else 0, len(text)
    if marks := list(_GEO_MARK.finditer(text)):
        if [mark[2] for mark in marks] != ["begin", "end"]:
            raise ValueError(
                f"{source.path} must have one table, between GEO's lines that end in table_begin "
                "and table_end. Use a complete series matrix file."
            )
        start, end = marks[0].end(), marks[1].start()
        if "\n" not in text[start:end].strip():
            raise ValueError(
                f"{source.path} has no values. For sequencing data, GEO keeps them in the "
                "supplementary files of the series."
            )
    lines_above = "\n" * text.count("\n", 0, start)
    return parse_table(source.path, lines_above + text[start:end], with_gaps=True)


def _upright(grid: Grid, choice: GeneChoice) -> Grid:
    """Return the table with a column for each gene."""
    if grid.header is None:
        raise ValueError(
            f"{grid.path} has no header. Add a first line that names the genes, or the samples "
            "after a first cell 'gene'."
        )
    if (choice.genes_in or ("rows" if choice.names_from else _genes_in(grid))) == "columns":
        if choice.names_from:
            raise ValueError("--names-from is for tables with a row for each gene.")
        return grid
    header, naming = grid.header, 0
    if choice.names_from:
        if choice.names_from not in header:
            hint = suggestion(choice.names_from, header)
            raise ValueError(f"{grid.path} has no column {choice.names_from!r}.{hint}")
        naming = header.index(choice.names_from)
    elif not grid.labelled:
        raise ValueError(f"{grid.path} names no genes. Put them in a first column, headed 'gene'.")
    samples = [
        k
        for k, describes in enumerate(annotations(header))
        if k not in (0, naming) and not describes and not _is_text(grid, k)
    ]
    if naming and not grid.labelled:
        samples.insert(0, 0)
    refuse_statistics([header[k] for k in samples])
    grid = grid.with_columns([naming, *samples])
    if choice.names_from:
        grid = dataclasses.replace(grid, header=["gene", *(header[k] for k in samples)])
    return grid.transposed()


def _genes_in(grid: Grid) -> str:
    header = grid.header or [""]
    if names_genes(header[0]):
        return "rows"
    # A first cell such as "sample" is common with the samples along either axis.
    timed = any(is_time(keyword(header[k])) for k in grid.label_columns)
    if (timed or SERIES.fullmatch(keyword(header[0]))) and (states_in := orientation(grid, ())):
        return "columns" if states_in == "rows" else "rows"
    raise ValueError(
        f"{grid.path} does not say whether each gene is a row or a column. Use --genes-in rows "
        "or --genes-in columns, or head the first column 'gene' or 'time'."
    )


def _is_text(grid: Grid, column: int) -> bool:
    """Whether a column has words and no number, so that it is no sample."""
    cells = map(grid.cells.words.__getitem__, grid.cells.codes[:, column])
    if any(map(is_number, cells)):
        return False
    return mostly(_HAS_LETTERS, (c for c in grid.cells.column(column) if not is_missing(c)))


def _picked(grid: Grid, pick: Callable[[Collection[str]], list[str]]) -> Grid:
    """Keep some genes. The names and values of the others are then not checked."""
    columns: dict[str, list[int]] = {}
    for k in grid.node_columns:
        columns.setdefault((grid.header or [])[k], []).append(k)
    wanted = pick(columns)
    for gene in (gene for gene in wanted if gene not in columns):
        raise ValueError(f"{grid.path} has no gene {quoted(gene)}.{suggestion(gene, columns)}")
    return grid.with_nodes([k for gene in wanted for k in columns[gene]])


def _genes(grid: Grid) -> tuple[str, ...]:
    try:
        return grid.names()
    except ValueError as error:
        advice = " Each gene must be there once. To leave others out, choose genes with --genes."
        raise ValueError(f"{error}{advice * bool(grid.node_columns)}") from None
