"""Tables of observed states, for synthesis and learning."""

import dataclasses
import re
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from threshnet.formats.source import FilePath, Source, quoted
from threshnet.formats.tables.numerals import is_number
from threshnet.formats.tables.parsing import read_table
from threshnet.formats.tables.state_grid import Grid
from threshnet.formats.tables.state_labels import is_state, state_value
from threshnet.formats.tables.state_layout import orientation, read_grid
from threshnet.formats.tables.state_order import StateOrder
from threshnet.formats.tables.table import Table, mostly
from threshnet.formats.tables.words import is_missing
from threshnet.network.state_parser import check_values
from threshnet.network.states import Coding
from threshnet.runtime.checks import one_of
from threshnet.runtime.values import ByValue

_MISSING = 3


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
    _order: StateOrder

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
        groups = self._order.groups(blank_rows)
        return [series for rows in groups for series in self._order.split_by_time(rows)]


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
    grid = _upright(read_table(Source(path, encoding, sheet), with_gaps=True), states_in, nodes)
    names, order = grid.names(), StateOrder.of(grid)
    states, coding = _states(grid)
    return StateTable(path, names, coding, states, order.labels, order.places, order)


def _upright(table: Table, states_in: str | None, nodes: Sequence[str]) -> Grid:
    """Return the table with a row for each state."""
    if table.width == 1 and re.fullmatch("[01?]{2,}", table.row(-1)[0]) and states_in != "columns":
        start = next(i for i, text in enumerate(table.texts) if mostly("01?".__contains__, text))
        texts = [" ".join(text) for text in table.texts[start:]]  # each is a state such as 0110
        return read_grid(table.with_rows(texts, slice(start, None), " "))
    grid = read_grid(table)
    if (axis := states_in or orientation(grid, nodes)) is None:
        raise ValueError(
            f"{grid.path} does not say whether each state is a row or a column, and that changes "
            "the answer. Use --states-in rows or --states-in columns (`states_in=` in Python), or "
            "head the first column 'state' or 'node'."
        )
    return grid if axis == "rows" else grid.transposed()


def _states(grid: Grid) -> tuple[NDArray[Any], Coding]:
    cells, describe = grid.values, grid.describe
    if "-" in cells.words and "-" in (found := cells.distinct()) and any(map(is_number, found)):
        raise ValueError(f"Among numbers, {describe(*cells.find('-'))}, may be off or missing.")
    values = cells.translate(_code, np.int8)
    missing = values == _MISSING
    # 1 suits either coding, so it stands in for the missing values while the others are checked.
    coding = check_values(values * ~missing + missing, describe)[1] or "binary"
    # Products of states would overflow in one byte.
    return np.where(missing, np.nan, values) if missing.any() else values.astype(np.int64), coding


def _code(cell: str) -> float:
    """One byte for each cell is enough, since all other values are refused alike."""
    return state_value(cell) if is_state(cell) else _MISSING if is_missing(cell) else 2
