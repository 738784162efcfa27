"""Tables of observed states, for synthesis and learning."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from threshnet.formats.source import FilePath, Source, quoted
from threshnet.formats.tables.numerals import is_number
from threshnet.formats.tables.state_grid import Grid, label_columns, read_grid, state_value
from threshnet.formats.tables.table import likeness
from threshnet.network.names import default_names
from threshnet.network.states import Coding, States
from threshnet.runtime.checks import one_of

_COUNTER = re.compile(r"(\D*)(\d+(?:\.\d+)?)(\D*)")


@dataclass(frozen=True, eq=False)
class StateTable:
    """States that were read from a file, in its order.

    Attributes
    ----------
    path
        The file.
    names
        The nodes; x0, x1, ... if the file does not name them.
    coding
        "spin" if the file has -1, and otherwise "binary".
    states
        (states, nodes), in that coding.
    labels
        What the file calls each state, or "".
    places
        Where each state is, as a message names it: "Ob_02 (line 3)" or "column 4".
    """

    path: FilePath
    names: tuple[str, ...]
    coding: Coding
    states: States
    labels: tuple[str, ...]
    places: tuple[str, ...]
    _series: tuple[str, ...] | None
    _gaps: tuple[int, ...]

    def series(self, *, blank_rows: Literal["split", "ignore"] | None = None) -> list[list[int]]:
        """The positions in `states` of each series.

        A column headed "series" tells them apart. Otherwise one ends where the header is
        repeated or the labels start to count again. A blank row may end one or mean nothing, so
        where nothing else settles that, `blank_rows` must.
        """
        if blank_rows is not None:
            one_of("blank_rows", blank_rows, ("split", "ignore"))
        if self._series is not None:
            groups: dict[str, list[int]] = {}
            for position, name in enumerate(self._series):
                groups.setdefault(name, []).append(position)
            return list(groups.values())
        restarts = self._restarts()
        if blank_rows is None and restarts is None and 0 < len(self._gaps) < len(self.states) - 1:
            raise ValueError(
                f"{self.path}: the blank row above {self.places[self._gaps[0]]} may start a new "
                "series or mean nothing. Say which with --blank-rows split or --blank-rows ignore."
            )
        gaps = self._gaps if blank_rows == "split" else ()
        cuts = sorted({0, *gaps, *(restarts or ()), len(self.states)})
        return [list(range(start, end)) for start, end in itertools.pairwise(cuts)]

    def _restarts(self) -> list[int] | None:
        """Where the labels start to count again, or None if they do not count."""
        found = [match for label in self.labels if (match := _COUNTER.fullmatch(label))]
        if len(found) < len(self.labels):
            return None
        stems, counts = [match.group(1, 3) for match in found], [float(m[2]) for m in found]
        if len(set(stems)) == len(stems) > 1:
            return None
        restarts = [k for k in range(1, len(counts)) if counts[k] <= counts[k - 1]]
        for start, end in itertools.pairwise([0, *restarts, len(counts)]):
            # Labels that were sorted as text, t1, t10, t2, fall back but not to the beginning.
            if restarts and (end - start == 1 or counts[start] > max(1, counts[0])):
                raise ValueError(
                    f"{self.path}: {self.places[start]} is out of order. List each series from "
                    "its first state to its last, or add a column headed 'series'."
                )
        return restarts


def read_states(
    path: FilePath,
    *,
    states_in: Literal["rows", "columns"] | None = None,
    nodes: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> StateTable:
    """Read a table of 0/1 or -1/+1 states, as text or .xlsx.

    Parameters
    ----------
    path
        The file. It may have a title, node names, state labels, and a column headed "series".
    states_in
        Whether each state is a row or a column. It is needed where the labels do not say.
    nodes
        Names that are known to be nodes, such as a wiring's, to recognise their axis by.
    sheet
        The sheet of a workbook that has several tables.
    encoding
        The encoding of a text file, as for `read`.
    """
    if states_in is not None:
        one_of("states_in", states_in, ("rows", "columns"))
    grid = read_grid(Source(path, encoding, sheet), states_in, nodes)
    label, series, others = label_columns(grid)
    kept = [k for k in range(len(grid.column_places)) if k not in (label, series, *others)]
    if not kept or not grid.row_places:
        raise ValueError(f"{path} has labels, but no states.")
    labels = ("",) * len(grid.row_places) if label is None else tuple(grid.cells.column(label))
    places = tuple(
        f"{text} ({place})" if text else place
        for text, place in zip(labels, grid.row_places, strict=True)
    )
    states = _states(grid, kept)
    coding: Coding = "spin" if (states < 0).any() else "binary"
    groups = _series_names(grid, series)
    return StateTable(path, _names(grid, kept), coding, states, labels, places, groups, grid.gaps)


def _names(grid: Grid, kept: list[int]) -> tuple[str, ...]:
    if grid.header is None:
        return default_names(len(kept)).names
    seen: dict[str, int] = {}
    for column in kept:
        name, place = grid.header[column], grid.column_places[column]
        if not name:
            raise ValueError(f"{grid.path}: the node in {place} has no name.")
        if seen.setdefault(name, column) != column:
            first = grid.column_places[seen[name]]
            raise ValueError(f"{grid.path}: the node {quoted(name)} is in {first} and in {place}.")
    return tuple(seen)


def _states(grid: Grid, kept: list[int]) -> States:
    cells = grid.cells.take(kept)

    def place(cell: str) -> str:
        row, column = cells.find(cell)
        return grid.place(row, kept[column])

    values = {cell: state_value(cell) for cell in cells.distinct()}
    for cell, value in values.items():
        if value is None:
            raise ValueError(
                f"{grid.path}, {place(cell)}: a state has 0 and 1, or -1 and +1, but this is "
                f"{quoted(cell) if cell else 'empty'}."
            )
    if "-" in values and any(map(is_number, values)):
        raise ValueError(f"{grid.path}, {place('-')}: among numbers, '-' may be off or missing.")
    zero, minus = (next((c for c, v in values.items() if v == off), None) for off in (0, -1))
    if zero and minus:
        raise ValueError(
            f"{grid.path} mixes 0/1 with -1/+1: it has {zero!r} at {place(zero)} and {minus!r} at "
            f"{place(minus)}. Write off in one way."
        )
    return cells.translate(values)


def _series_names(grid: Grid, column: int | None) -> tuple[str, ...] | None:
    if column is None:
        blocks = np.searchsorted(grid.repeats, range(len(grid.row_places)), side="right")
        return tuple(map(str, blocks)) if grid.repeats else None
    # A name that stands on the first state alone, as in merged cells, goes on to the next name.
    return tuple(
        itertools.accumulate(map(likeness, grid.cells.column(column)), lambda a, b: b or a)
    )
