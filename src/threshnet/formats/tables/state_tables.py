"""Tables of observed states, for synthesis and learning."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from threshnet.formats.source import FilePath, Source, quoted
from threshnet.formats.tables import state_labels
from threshnet.formats.tables.numerals import is_number
from threshnet.formats.tables.series import read_moments, series_starts
from threshnet.formats.tables.state_grid import Grid, read_grid
from threshnet.formats.tables.state_labels import is_state, state_value
from threshnet.formats.tables.words import (
    is_missing,
    is_summary_label,
    keyword,
    likeness,
    require_names,
)
from threshnet.network.names import default_names
from threshnet.network.state_parser import check_values
from threshnet.network.states import Coding, from_bits
from threshnet.runtime.checks import one_of
from threshnet.runtime.values import ByValue


@dataclasses.dataclass(frozen=True, eq=False)
class StateTable(ByValue):
    """States that were read from a file, in its order. Two tables are equal if their contents are.

    Attributes
    ----------
    path
        The file.
    names
        The nodes' names, which are x0, x1, ... if the file does not name them.
    coding
        "spin" if the file has -1, and otherwise "binary".
    states
        An array in that coding, with a row for each state and a column for each node. It holds
        integers, or else floats with NaN for each missing value.
    labels
        What the file calls each state, or "".
    places
        Where each state is, as a message names it: "Ob_02 (line 3)" or "column 4".
    """

    path: FilePath = dataclasses.field(compare=False)
    names: tuple[str, ...]
    coding: Coding
    states: NDArray[Any]
    labels: tuple[str, ...]
    places: tuple[str, ...] = dataclasses.field(compare=False)
    _series: tuple[object, ...] | None  # for each state, what the file calls its series
    _times: tuple[str, ...]
    _gaps: tuple[int, ...]  # the states that follow a blank row
    _doubtful_gaps: tuple[int, ...]  # those at which nothing else says whether a series ends

    def require_complete(self) -> None:
        """Raise an error that names the first missing value, if there is one."""
        if self.states.dtype.kind == "f":
            row, node = np.argwhere(np.isnan(self.states))[0]
            raise ValueError(
                f"{self.path}: {self.places[row]} has no value for {quoted(self.names[node])}. "
                "Every value is needed here; only synthesis fills in missing ones."
            )

    def series(self, *, blank_rows: Literal["split", "ignore"] | None = None) -> list[list[int]]:
        """Return the positions in `states` of each time series.

        Columns such as "series", "condition" and "replicate" tell the series apart. A series
        also ends where the header is repeated or the time starts again.

        Parameters
        ----------
        blank_rows
            "split" if a blank row ends a series, or "ignore" if it means nothing. It is needed
            where the table has blank rows and nothing else to tell its series apart.
        """
        if blank_rows is not None:
            one_of("blank_rows", blank_rows, ("split", "ignore"))
        count, gaps = len(self.states), self._gaps if blank_rows == "split" else ()
        blocks = np.searchsorted(gaps, range(count), "right").tolist()
        groups: dict[object, list[int]] = {}
        for position, block in enumerate(blocks):
            groups.setdefault((block, self._series and self._series[position]), []).append(position)
        unsettled = self._doubtful_gaps and len(self._gaps) < count - 1
        if blank_rows is None and unsettled and read_moments(self._times) is None:
            raise ValueError(
                f"{self.path}: the blank before {self.places[self._doubtful_gaps[0]]} may start a "
                "new series or mean nothing. Say which with --blank-rows split or --blank-rows "
                "ignore. If it is a state whose values are all missing, write NA in its cells."
            )
        return [series for rows in groups.values() for series in self._split_by_time(rows)]

    def _split_by_time(self, rows: list[int]) -> list[list[int]]:
        moments = read_moments([self._times[row] for row in rows])
        starts, misplaced = series_starts(moments) if moments else ([], None)
        if misplaced is not None:
            raise ValueError(
                f"{self.path}: {self.places[rows[misplaced]]} is out of order. List each series "
                "from its first state to its last, and tell them apart in a column headed 'series'."
            )
        return [rows[start:end] for start, end in itertools.pairwise([0, *starts, len(rows)])]


def read_states(
    path: FilePath,
    *,
    states_in: Literal["rows", "columns"] | None = None,
    nodes: Sequence[str] = (),
    sheet: str | None = None,
    encoding: str | None = None,
) -> StateTable:
    """Read a table of 0/1 or -1/+1 states, as text or .xlsx.

    An empty cell, `NA` or `?` is a missing value, and is read as NaN.

    Parameters
    ----------
    path
        The file. It may have a title, node names, state labels, and a column headed "series".
    states_in
        Whether each state is a row or a column. It is needed where the labels do not say.
    nodes
        Names that are known to be nodes, such as a wiring's. They show which axis has the nodes.
    sheet
        The sheet of a workbook that has several tables.
    encoding
        The encoding of a text file, as for `read`.
    """
    if states_in is not None:
        one_of("states_in", states_in, ("rows", "columns"))
    grid = read_grid(Source(path, encoding, sheet), states_in, nodes)
    kept = [k for k in range(len(grid.column_places)) if k not in grid.label_columns]
    if not kept or not grid.row_places:
        raise ValueError(f"{path} has labels, but no states.")
    labels, times, series = _labels(grid)
    places = tuple(
        f"{text} ({place})" if text else place
        for text, place in zip(labels, grid.row_places, strict=True)
    )
    names = _names(grid, kept)
    if is_summary_label(labels[-1]) or keyword(names[-1]) in ("total", "grandtotal"):
        place = places[-1] if is_summary_label(labels[-1]) else grid.column_places[kept[-1]]
        raise ValueError(f"{path}: {place} seems to hold totals or means. Remove or rename it.")
    states, coding = _states(grid, kept)
    # A blank row inside a series may be a state without values, unless each state has a label.
    doubtful = tuple(
        k
        for k in grid.gaps
        if series is None
        or (series[k - 1] == series[k] and not any(grid.cells.codes[k, grid.label_columns]))
    )
    return StateTable(
        path, names, coding, states, labels, places, series, times, grid.gaps, doubtful
    )


def _labels(grid: Grid) -> tuple[tuple[str, ...], tuple[str, ...], tuple[object, ...] | None]:
    """Return each state's label, the text that may give its time, and what names its series."""
    column, nothing = grid.cells.column, ("",) * len(grid.row_places)
    headings = {k: keyword(grid.header[k]) if grid.header else "" for k in grid.label_columns}
    keys = state_labels.series_columns(headings, column)
    series: tuple[object, ...] | None = None
    if keys:
        series = tuple(
            zip(*(map(likeness, state_labels.filled_down(column(k))) for k in keys), strict=True)
        )
    elif grid.repeats:
        series = tuple(np.searchsorted(grid.repeats, range(len(nothing)), "right").tolist())

    def rank(k: int) -> tuple[bool, ...]:
        word = headings[k]
        return k in keys, not state_labels.is_time(word), not state_labels.STATE.fullmatch(word)

    others = [k for k in headings if not state_labels.SERIES.fullmatch(headings[k])]
    if not others:
        return nothing, nothing, series
    best = min(others, key=rank)  # times first, and names of series last
    labels = tuple(column(best))
    if best in keys:
        return labels, nothing, series
    recurs = series is None and len(set(labels)) < len(labels)
    if recurs and state_labels.is_time(headings[best]) and not read_moments(labels):
        # Times such as "early" and "late" are in the order in which they first appear.
        order: dict[str, int] = {}
        return labels, tuple(str(order.setdefault(label, len(order))) for label in labels), None
    return labels, labels, series


def _names(grid: Grid, kept: list[int]) -> tuple[str, ...]:
    if grid.header is None:
        return default_names(len(kept)).names
    names = [grid.header[column] for column in kept]
    require_names(grid.path, names, lambda k: grid.column_places[kept[k]])
    return tuple(names)


def _states(grid: Grid, kept: list[int]) -> tuple[NDArray[Any], Coding]:
    cells = grid.cells.take(kept)

    def describe(row: int, column: int) -> str:
        cell = cells.words[cells.codes[row, column]]
        where = f"{grid.path}, {grid.place(row, kept[column])}"
        return f"the cell at {where}, which is {quoted(cell) if cell else 'empty'}"

    distinct = cells.distinct()
    if "-" in distinct and any(map(is_number, distinct)):
        raise ValueError(f"Among numbers, {describe(*cells.find('-'))}, may be off or missing.")
    # One byte for each cell is enough, since all other values are refused alike.
    values = cells.translate(
        lambda cell: np.int8(state_value(cell) if is_state(cell) else 1 if is_missing(cell) else 2)
    )
    bits, coding = check_values(values, describe)
    states = from_bits(bits, coding or "binary")
    if any(map(is_missing, distinct)):
        return np.where(cells.translate(is_missing), np.nan, states), coding or "binary"
    return states, coding or "binary"
