"""From a table to its edges: with weights or signs, or as a wiring whose signs may be open."""

import dataclasses
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from threshnet.formats import file_types
from threshnet.formats.repeats import advice_on, merge_repeats
from threshnet.formats.source import FilePath, OptionNeeded, Source, quoted
from threshnet.formats.tables import sif
from threshnet.formats.tables.edge_columns import NAME_THEM, EdgeColumns, find_columns, is_direction
from threshnet.formats.tables.edge_values import SPELL_SIGNS, has_topo_header, read_values
from threshnet.formats.tables.signs import FLAGS
from threshnet.formats.tables.spare_columns import UNDIRECTED, require_harmless
from threshnet.formats.tables.table import Table
from threshnet.formats.tables.words import keyword, likeness, spoiled_name
from threshnet.network.names import Names
from threshnet.network.weights import Numbers

Positions = NDArray[np.int64]

_FORWARD = ("directed", "forward", "->")


@dataclasses.dataclass(frozen=True, eq=False)
class Edges:
    """Distinct edges between positions in `names`.

    `topo` says that the file is a topo file, and `gates` lists the names that are AND gates.
    """

    names: list[str]
    sources: Positions
    targets: Positions
    values: Numbers
    topo: bool = False
    gates: tuple[str, ...] = ()

    def among(self, names: Sequence[str]) -> "Edges":
        """Return the same edges between positions in another list, which has all their names."""
        moved = Names(names).indices(self.names)
        sources, targets = moved[self.sources], moved[self.targets]
        return dataclasses.replace(self, names=list(names), sources=sources, targets=targets)


def read_edges(table: Table, source: Source, *, wiring: bool = False) -> Edges:
    """Read the edges, with the nodes in order of first mention.

    In a `wiring`, an edge of unknown sign is allowed, and its value is NaN.
    """
    kind = file_types.by_suffix(table.path)
    layout = find_columns(table, source.chosen, is_sif=kind is file_types.SIF)
    names, ends = _nodes(layout)
    layout.titles.require_titles(names)
    _warn_of_lookalikes(table.path, names)
    lone = (layout.body.widths == 1) & (kind is file_types.SIF)
    for index in np.flatnonzero((np.minimum(*ends.T) < 0) & ~lone)[:1].tolist():
        found = layout.body.quote(index)
        raise layout.body.error(index, f"an edge needs a source and a target, got {found}.")
    if lone.any():
        names, ends = _with_lone_nodes(layout.body, lone, names, ends)
        layout = dataclasses.replace(layout, body=layout.body.select(~lone))

    topo = kind is file_types.TOPO or has_topo_header(layout)
    values, unsigned = read_values(layout, source, topo=topo, wiring=wiring)
    _check_spare_columns(layout, source, values, unsigned, wiring=wiring)
    rows, values = _settled(layout, source, names, ends, values, unsigned, wiring=wiring)
    gates = tuple(filter(sif.is_gate, names)) if layout.weights is None and not topo else ()
    topo = kind is file_types.TOPO or (topo and source.values != "weights")
    return Edges(names, ends[rows, 0], ends[rows, 1], values, topo, gates)


def _with_lone_nodes(
    body: Table, lone: NDArray[np.bool_], names: list[str], ends: Positions
) -> tuple[list[str], Positions]:
    """Return a SIF file's names and its edges' ends. A full list of nodes sets their order."""
    order, ends = list(dict.fromkeys(ends[lone, 0].tolist())), ends[~lone]
    # Without edges or quotes, the "names" may be edges that were typed with spaces.
    if len(order) == len(names) and (len(ends) or body.separator != "\t"):
        return list(map(names.__getitem__, order)), np.argsort(order)[ends]
    sif.check_lone_names(body, lone, set(map(names.__getitem__, np.unique(ends).tolist())))
    return names, ends


def _nodes(layout: EdgeColumns) -> tuple[list[str], Positions]:
    """Return the names, and each row's source and target as positions among them, -1 if empty."""
    cells = layout.body.cells([*layout.sources, *layout.targets])
    codes = cells.codes
    if codes.shape[1] > 2:
        halves = np.split(codes, [len(layout.sources)], axis=1)
        filled = (half[np.arange(len(half)), (half > 0).argmax(axis=1)] for half in halves)
        codes = np.column_stack(list(filled))
    first_mention = np.full(len(cells.words), codes.size)
    np.minimum.at(first_mention, codes.ravel(), np.arange(codes.size))
    first_mention[0] = codes.size  # the first word is the empty one
    order = np.argsort(first_mention)[: np.count_nonzero(first_mention < codes.size)]
    names = list(map(cells.words.__getitem__, order.tolist()))
    if spoiled := spoiled_name(names):
        raise layout.body.error(cells.find(spoiled[0])[0], spoiled[1])
    positions = np.full(len(cells.words), -1)
    positions[order] = np.arange(len(order))
    return names, positions.take(codes)


def _warn_of_lookalikes(path: FilePath, names: list[str]) -> None:
    """Warn, but keep such names apart, because models do have both a gene wg and its protein WG."""
    plain = "\n".join(names)
    is_plain = plain.isascii() and "." not in plain  # then one call does for all the names
    keys = plain.casefold().split("\n") if is_plain else list(map(likeness, names))
    if len(set(keys)) < len(keys):
        last = dict(zip(keys, names, strict=True))
        pair = next((n, last[key]) for n, key in zip(names, keys, strict=True) if last[key] != n)
        message = "{}: {!r} and {!r} are read as two nodes. If they are one, spell them alike."
        warnings.warn(message.format(path, *pair), stacklevel=6)


def _check_spare_columns(
    layout: EdgeColumns,
    source: Source,
    values: Numbers,
    unsigned: NDArray[np.bool_],
    *,
    wiring: bool,
) -> None:
    """Raise if an unused column could change the network, or if no column has the values."""
    body, header = layout.body, layout.header
    spare = [k for k in layout.spare if not is_direction(header[k])]
    left_out = unsigned & (bool(source.unsigned) or not wiring)
    for column in layout.spare:
        if column not in spare or keyword(header[column]).endswith("type"):
            _require_directed(layout, column, ~left_out, flagged=column not in spare)
    signed = bool(layout.signs or layout.flags)
    if not source.chosen.keys() & {"weight", "sign"}:
        # The only column of values may hold weights, whose signs are in another.
        are_signs = layout.weights is not None or bool(np.isin(values, (0, 1)).all())
        signs_known = (signed and are_signs) or bool((values < 0).any())
        require_harmless(body, header, spare, NAME_THEM, signs_known=signs_known)
    if not (signed or wiring or layout.weights is not None):
        raise body.error(
            0,
            f"expected a source, a target, and a sign or weight, got {body.quote(0)}. Add that "
            "column, or head it 'sign' or 'weight'.",
        )


def _require_directed(
    layout: EdgeColumns, column: int, kept: NDArray[np.bool_], *, flagged: bool
) -> None:
    """Raise at an edge that a column of directions, or Gephi's Type, marks as undirected."""

    def is_doubtful(cell: str) -> bool:
        word = cell.casefold()
        return not (FLAGS.get(word) or word in _FORWARD) if flagged else word in UNDIRECTED

    doubtful = layout.body.cells([column]).translate(is_doubtful, bool)[:, 0]
    for index in np.flatnonzero(doubtful & kept)[:1].tolist():
        heading = layout.header[column]
        raise layout.body.error(
            index,
            f"the column {quoted(heading)} has {quoted(layout.body.cell(index, column))}, but "
            "an edge runs from its source to its target. List an undirected edge in each of its "
            f"two directions, and then remove the column or use --columns ignore={heading}. If "
            f"the column holds signs, use --columns sign={heading}.",
        )


def _settled(
    layout: EdgeColumns,
    source: Source,
    names: list[str],
    ends: Positions,
    values: Numbers,
    unsigned: NDArray[np.bool_],
    *,
    wiring: bool,
) -> tuple[Positions, Numbers]:
    """Return the row and value of each edge, once unknown signs and repeats are dealt with."""
    body, problems = layout.body, []
    rows = np.flatnonzero(~unsigned)
    if wiring and not source.unsigned:
        rows, values = np.arange(len(body)), np.where(unsigned, np.nan, values)
    elif len(rows) < len(body) and not source.unsigned:
        index = int(unsigned.argmax())
        cell = body.cell(index, layout.signs[0]) if layout.signs else ""
        found = f"unknown sign {quoted(cell)}" if cell else f"{body.quote(index)} has no one sign"
        message = (
            f"{found}. The sign is unknown or dual in {len(body) - len(rows):,} of the "
            f"{len(body):,} rows. {SPELL_SIGNS} To leave such edges out, use --unsigned drop "
            "(`unsigned=` in Python)."
        )
        problems.append(body.error(index, message))
    merged = merge_repeats(source, (ends[:, 1] * len(names) + ends[:, 0])[rows], values[rows])
    for first, index in rows[merged.conflicts[:1]].tolist():
        edge = " -> ".join(map(names.__getitem__, ends[index]))
        other = body.quote(first) + f" on line {body.lines[first]}" * bool(body.lines[first])
        message = f"the edge {edge} is {body.quote(index)} here, but {other}."
        problems.append(body.error(index, f"{message} {advice_on(len(merged.conflicts))}"))
    if problems:
        raise OptionNeeded("\n".join(map(str, problems)))
    return rows[merged.rows], merged.values
