"""Reading a wiring: the edges that a synthesized network may have."""

import numpy as np

from threshnet.formats import file_types
from threshnet.formats.source import Columns, FilePath, Repeated, Source, Unsigned, Values
from threshnet.formats.tables.edge_lists import read_edges
from threshnet.formats.tables.parsing import read_table


def read_wiring(
    path: FilePath,
    *,
    values: Values | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    unsigned: Unsigned | None = None,
    repeated: Repeated | None = None,
    columns: Columns | None = None,
) -> dict[tuple[str, str], int | None]:
    """Read an edge list or a GraphML file as `{(source, target): sign}`, for synthesis.

    A sign is 1 or -1. It is None if the file gives it as unknown or dual, or has no signs. Only
    the sign of a weight counts, and a weight of 0 means that there is no edge.

    Parameters
    ----------
    path
        The file.
    values
        "signs" if 2 means inhibition, or "weights". It is needed where a 2 could be either.
    sheet
        The sheet of a workbook that has several tables.
    encoding
        The encoding of a text file, as for `read`.
    unsigned
        "drop" leaves out the edges of unknown or dual sign. By default they are kept.
    repeated
        "sum" adds the rows of a pair that is listed more than once. "drop" leaves out the pairs
        whose rows disagree.
    columns
        The headings of the columns that are not recognised, as for `read`.
    """
    source = Source(path, encoding, sheet, None, values, unsigned, repeated, columns)
    kind = file_types.by_suffix(path)
    if kind.is_text and file_types.by_opening(source.text, kind) is file_types.GRAPHML:
        from threshnet.formats.graphml import edge_table, parse_graph

        table = edge_table(path, parse_graph(source))
    else:
        table = read_table(source)
    edges = read_edges(table, source, wiring=True)
    for gate in edges.gates[:1]:
        raise ValueError(f"{path}: {gate!r} is an AND gate, but a wiring has only nodes and edges.")
    kept, names = edges.values != 0, np.array(edges.names, object)
    pairs = zip(
        names[edges.sources[kept]].tolist(), names[edges.targets[kept]].tolist(), strict=True
    )
    signs = map({1: 1, -1: -1}.get, np.sign(edges.values[kept]).tolist())
    return dict(zip(pairs, signs, strict=True))
