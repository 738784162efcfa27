"""The labels of a table's states, and the time series that they form."""

import dataclasses
import itertools
import operator
from typing import Literal

import numpy as np

from threshnet.formats.source import FilePath
from threshnet.formats.tables import state_labels
from threshnet.formats.tables.numerals import is_number, value_of
from threshnet.formats.tables.series import read_moments, series_starts
from threshnet.formats.tables.state_grid import Grid
from threshnet.formats.tables.table import mostly
from threshnet.formats.tables.words import is_summary_label, keyword, likeness
from threshnet.runtime.checks import one_of

BlankRows = Literal["split", "ignore"]


@dataclasses.dataclass(frozen=True)
class StateOrder:
    """For each state, its label, its place in the file, its time and its series."""

    path: FilePath = dataclasses.field(compare=False)
    places: tuple[str, ...] = dataclasses.field(compare=False)
    labels: tuple[str, ...]
    times: tuple[str, ...]  # the text that may give the time
    keys: tuple[tuple[str, ...], ...]  # what the file calls the series
    gaps: tuple[int, ...]  # the states that follow a blank row
    doubtful_gaps: tuple[int, ...]  # those at which nothing else says whether a series ends

    @classmethod
    def of(cls, grid: Grid) -> "StateOrder":
        """Read the grid's columns of labels."""
        labels, times, keys = _labels(grid)
        named = zip(labels, grid.row_places, strict=True)
        places = tuple(
            [f"{text} ({place})" if text else place for text, place in named]
            if any(labels)
            else grid.row_places
        )
        if is_summary_label(labels[-1]):
            raise grid.totals_error(places[-1])
        # A blank row inside a series may be a state without values, unless each state has a label.
        doubtful = tuple(
            k
            for k in grid.gaps
            if keys[k - 1] == keys[k]
            and not (keys[k] and any(grid.cells.codes[k, grid.label_columns]))
        )
        return cls(grid.path, places, labels, times, keys, grid.gaps, doubtful)

    def groups(self, blank_rows: BlankRows | None) -> list[list[int]]:
        """Return the positions of the states that belong together, whatever their times are."""
        if blank_rows is not None:
            one_of("blank_rows", blank_rows, ("split", "ignore"))
        count = len(self.labels)
        unsettled = self.doubtful_gaps and len(self.gaps) < count - 1
        if blank_rows is None and unsettled and read_moments(self.times) is None:
            raise ValueError(
                f"{self.path}: the blank before {self.places[self.doubtful_gaps[0]]} may start a "
                "new series or mean nothing. Say which with --blank-rows split or --blank-rows "
                "ignore. If it is a state whose values are all missing, write NA in its cells."
            )
        blocks = np.searchsorted(self.gaps * (blank_rows == "split"), range(count), "right")
        groups: dict[object, list[int]] = {}
        for position, key in enumerate(zip(blocks.tolist(), self.keys, strict=True)):
            groups.setdefault(key, []).append(position)
        return list(groups.values())

    def split_by_time(self, rows: list[int]) -> list[list[int]]:
        """Start a new series wherever the time starts again."""
        times = [self.times[row] for row in rows]
        moments = read_moments(times)
        if not moments and mostly(is_number, times):
            known = list(map(value_of, filter(is_number, times)))
            if any(map(operator.ge, known, known[1:])):
                place = next(self.places[row] for row in rows if not is_number(self.times[row]))
                raise ValueError(
                    f"{self.path}: {place} has no time, so the start of a series is in doubt."
                )
        starts, misplaced = series_starts(moments) if moments else ([], None)
        if misplaced is not None:
            raise ValueError(
                f"{self.path}: {self.places[rows[misplaced]]} is out of order. List each series "
                "from its first state to its last, and tell them apart in a column headed 'series'."
            )
        return [rows[start:end] for start, end in itertools.pairwise([0, *starts, len(rows)])]


def _labels(grid: Grid) -> tuple[tuple[str, ...], tuple[str, ...], tuple[tuple[str, ...], ...]]:
    """Return each state's label, the text that may give its time, and what names its series."""
    column, count = grid.cells.column, len(grid.row_places)
    headings = {k: keyword(grid.header[k]) if grid.header else "" for k in grid.label_columns}
    naming = state_labels.series_columns(headings, column)
    parts = [list(map(likeness, state_labels.filled_down(column(k)))) for k in naming]
    if grid.repeats and not naming:
        parts = [list(map(str, np.searchsorted(grid.repeats, range(count), "right") + 1))]
    keys, nothing = tuple(zip(*parts, strict=True)) or ((),) * count, ("",) * count

    def rank(k: int) -> tuple[bool, ...]:
        word = headings[k]
        return k in naming, not state_labels.is_time(word), not state_labels.STATE.fullmatch(word)

    others = [k for k in headings if not state_labels.SERIES.fullmatch(headings[k])]
    if not others:
        return nothing, nothing, keys
    best = min(others, key=rank)  # times first, and names of series last
    labels = tuple(column(best))
    if best in naming:
        return labels, nothing, keys
    recurs = not parts and len(set(labels)) < count and not mostly(is_number, labels)
    if recurs and state_labels.is_time(headings[best]) and not read_moments(labels):
        # Times such as "early" and "late" are in the order in which they first appear.
        order: dict[str, int] = {}
        return labels, tuple(str(order.setdefault(label, len(order))) for label in labels), keys
    return labels, labels, keys
