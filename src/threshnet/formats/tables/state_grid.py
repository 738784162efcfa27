"""A table of states or of measurements, as a rectangle of cells with labels."""

import dataclasses
import functools

import numpy as np

from threshnet.formats.source import FilePath, quoted
from threshnet.formats.tables import state_labels
from threshnet.formats.tables.cells import Cells
from threshnet.formats.tables.words import keyword, require_names
from threshnet.network.names import default_names


@dataclasses.dataclass(frozen=True)
class Grid:
    """A rectangle of cells under an optional header, and where each cell lies in its file."""

    path: FilePath
    measured: bool  # whether the values are any numbers, rather than on and off
    header: list[str] | None
    cells: Cells
    row_places: list[str]
    column_places: list[str]
    gaps: tuple[int, ...] = ()  # rows that follow a blank line
    repeats: tuple[int, ...] = ()  # rows that follow a repeat of the header
    spaced: frozenset[str] = frozenset()  # the places of columns that follow a blank one
    turned: bool = False  # whether the file has these columns as rows

    @functools.cached_property
    def label_columns(self) -> list[int]:
        """The columns that hold labels rather than a node's values."""
        table = self.path, self.header, self.cells.column
        if self.measured:
            return state_labels.beside_numbers(*table, turned=self.turned)
        return state_labels.beside_states(*table)

    @property
    def labelled(self) -> bool:
        """Whether the first column holds labels."""
        return 0 in self.label_columns

    @functools.cached_property
    def node_columns(self) -> list[int]:
        """The other columns."""
        return sorted(set(range(len(self.column_places))).difference(self.label_columns))

    @functools.cached_property
    def values(self) -> Cells:
        """The cells of the nodes' columns."""
        return self.cells.take(self.node_columns) if self.label_columns else self.cells

    def describe(self, row: int, node: int) -> str:
        """Quote one of the `values`, and say where it is: its line, and then its column."""
        cell = self.values.words[self.values.codes[row, node]]
        places = self.row_places[row], self.column_places[self.node_columns[node]]
        where = ", ".join(sorted(places, reverse=True))
        return f"the cell at {self.path}, {where}, which is {quoted(cell) if cell else 'empty'}"

    def names(self) -> tuple[str, ...]:
        """Return the nodes' names."""
        kept = self.node_columns
        if not kept or not self.row_places:
            raise ValueError(f"{self.path} has labels, but no states.")
        if self.header is None:
            return default_names(len(kept)).names
        names = [self.header[column] for column in kept]
        require_names(self.path, names, lambda k: self.column_places[kept[k]])
        if keyword(names[-1]) in ("total", "grandtotal"):
            raise self.totals_error(self.column_places[kept[-1]])
        return tuple(names)

    def totals_error(self, place: str) -> ValueError:
        """Return the error for a row or column that sums up the others."""
        return ValueError(
            f"{self.path}: {place} seems to hold totals or means. Remove or rename it."
        )

    def with_columns(self, order: list[int]) -> "Grid":
        """Return some of the columns, in the order given."""
        if order == list(range(len(self.column_places))):
            return self
        return dataclasses.replace(
            self,
            header=self.header and [self.header[k] for k in order],
            cells=self.cells.take(order),
            column_places=[self.column_places[k] for k in order],
        )

    def with_nodes(self, columns: list[int]) -> "Grid":
        """Return the labels and some of the nodes' columns, which stay nodes wherever they move."""
        kept = self.with_columns([*self.label_columns, *columns])
        vars(kept)["label_columns"] = list(range(len(self.label_columns)))
        return kept

    def transposed(self) -> "Grid":
        """Return the grid with its rows as columns."""
        skip = int(self.labelled)
        codes, words, across = self.cells.codes.T[skip:], self.cells.words, self.row_places
        header = self.cells.column(0) if skip else None
        if self.header:  # it holds the states' labels, whatever they look like
            labels = self.header[skip:]
            added = np.arange(len(labels), dtype=np.int32) + len(words)
            codes = np.column_stack((added * np.array(list(map(bool, labels))), codes))
            words = words + labels
            is_series = skip and state_labels.SERIES.fullmatch(keyword(self.header[0]))
            names = header or default_names(len(across)).names
            header, across = ["series" if is_series else "index", *names], ["the header", *across]
        down = self.column_places[skip:]
        gaps = tuple(k for k, place in enumerate(down) if k and place in self.spaced)
        cells = Cells(codes, words)
        return Grid(self.path, self.measured, header, cells, down, across, gaps, turned=True)
