"""What was asked for: series of states, checked and laid out as transitions."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.network.names import Names, default_names
from threshnet.network.states import OFF, Coding, States, from_bits
from threshnet.runtime.checks import one_of
from threshnet.synthesis.active_set import Integers, Spins
from threshnet.synthesis.chart import Chart, spins

_CHARACTERS = {"+": 1, "-": -1, "1": 1, "0": 0}


class Series(NamedTuple):
    """A sequence or a cycle, as a run of `Request.states`, and how messages refer to it."""

    title: str
    labels: Sequence[object]
    closed: bool

    def place(self, row: int) -> str:
        """A row, in words."""
        label = self.labels[row]
        words = label if isinstance(label, str) else f"row {label}"
        return f"{words} of {self.title}" if self.title else words


@dataclass(frozen=True, eq=False)
class Request(Chart):
    """A chart with the user's words for it."""

    series: tuple[Series, ...]
    names: tuple[str, ...]
    coding: Coding

    @functools.cached_property
    def starts(self) -> Integers:
        """The first row of each series, and then the number of rows."""
        return np.cumsum([0, *(len(series.labels) for series in self.series)])

    def place(self, row: int) -> str:
        """Where a state was given, in words."""
        number = int(np.searchsorted(self.starts, row, side="right")) - 1
        return self.series[number].place(row - int(self.starts[number]))

    def describe(self, transition: int) -> str:
        """A transition, in words."""
        source, target = int(self.sources[transition]), int(self.targets[transition])
        after = "itself" if source == target else self.place(target)
        return f"{self.place(source)} -> {after}"

    def with_hidden(self, values: Spins) -> "Request":
        """The same with more neurons, called h0, h1, ..., that take these values."""
        count = values.shape[1]
        fresh = (f"h{k}" for k in range(count + len(self.names)) if f"h{k}" not in self.names)
        names = self.names + tuple(fresh)[:count]
        return replace(self, states=np.hstack([self.states, values]), names=names)

    def as_given(self) -> tuple[States, ...]:
        """Each series in the user's coding."""
        return tuple(np.split(from_bits(self.states > 0, self.coding), self.starts[1:-1]))


def laid_out(
    states: Spins, series: Sequence[Series], names: Sequence[str], coding: Coding, self_dual: bool
) -> Request:
    """The request in which each state leads to the next of its series."""
    lengths = np.array([len(run.labels) for run in series])
    ends = np.cumsum(lengths) - 1
    following = np.arange(1, len(states) + 1)
    following[ends] = np.where([run.closed for run in series], ends + 1 - lengths, -1)
    sources = np.flatnonzero(following >= 0)
    links = sources, following[sources]
    return Request(states, *links, self_dual, tuple(series), tuple(names), coding)


def read_request(
    sequences: Any = (),
    cycles: Any = (),
    fixed_points: Any = (),
    *,
    self_dual: bool,
    coding: Coding | None,
    names: Iterable[object] | None,
) -> Request:
    """Check the user's states. Transitions come in the order sequences, cycles, fixed points."""
    given = _each("sequence", sequences) + _each("cycle", cycles)
    if len(steady := _listed("fixed_points", fixed_points)):
        given.append(("the fixed points", [steady] if _depth(steady) == 1 else steady))
    if not given:
        raise ValueError("There is nothing to realise: give a sequence, a cycle or a fixed point.")
    if names is None:
        names = next((table.columns for _, table in given if _is_named(table)), None)
    known = None if names is None else Names(names).names

    tables: list[NDArray[Any]] = []
    series: list[Series] = []
    rows = [list(table.index) if _is_frame(table) else range(len(table)) for _, table in given]
    titled = len(given) > 1 and len(set().union(*rows)) < sum(map(len, rows))
    for (title, table), labels in zip(given, rows, strict=True):
        run = Series(title * titled, labels, not title.startswith("sequence"))
        values = _by_name(table, known, title) if _is_frame(table) else table
        width = len(known) if known else tables[0].shape[1] if tables else None
        tables.append(_rectangle(values, run, width))
        single = (run._replace(labels=[label]) for label in labels)
        series.extend(single if title == "the fixed points" else [run])

    states = spins(np.vstack(tables))
    known = known or default_names(states.shape[1]).names
    request = laid_out(states, series, known, "spin", self_dual)
    return replace(request, coding=_coding(tables, request, coding))


def _is_frame(table: object) -> bool:
    return hasattr(table, "columns")


def _is_named(table: Any) -> bool:
    return _is_frame(table) and list(table.columns) != list(range(table.shape[1]))


def _listed(option: str, value: Any) -> Any:
    if not isinstance(value, Iterable) or (isinstance(value, np.ndarray) and not value.ndim):
        raise ValueError(f"`{option}` must be a list of states or of tables, got {value!r}.")
    return value if _is_frame(value) or isinstance(value, np.ndarray | str) else list(value)


def _depth(value: Any) -> int:
    """1 for a state, 2 for a table of states, 3 for a list of tables."""
    if isinstance(value, str) or _is_frame(value):
        return 1 if isinstance(value, str) else 2
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value.ndim
    return 1 + _depth(next(iter(value), 0)) if isinstance(value, Iterable) else 0


def _each(kind: str, tables: Any) -> list[tuple[str, Any]]:
    """Title and table for each sequence or cycle."""
    tables = _listed(f"{kind}s", tables)
    # A bare table of cycles could be one cycle or several fixed points.
    if _is_frame(tables) or (kind == "sequence" and len(tables) and _depth(tables) == 2):
        tables = [tables]
    found = [(f"{kind} {number}", table) for number, table in enumerate(tables)]
    for title, table in found:
        if _depth(table) != 2:
            raise ValueError(
                f"`{kind}s` is a list of tables with a state in each row, but {title} is no such "
                f"table. For a single {kind}, pass `[states]`."
            )
    return found


def _by_name(frame: Any, names: tuple[str, ...] | None, title: str) -> NDArray[Any]:
    if not _is_named(frame):
        return np.asarray(frame)
    columns = Names(frame.columns)
    if odd := set(names or ()) ^ set(columns.names):
        raise ValueError(
            f"All tables must have the same nodes, but {title} differs in {min(odd)!r}."
        )
    values: NDArray[Any] = frame.to_numpy()[:, [columns.index(name) for name in names or ()]]
    return values


def _rectangle(table: Any, series: Series, width: int | None) -> NDArray[Any]:
    """A table as a two-dimensional array, with its values not yet checked."""
    if not (isinstance(table, np.ndarray) and table.ndim == 2):
        table = [[_CHARACTERS.get(c, c) for c in r] if isinstance(r, str) else r for r in table]
    for row, state in enumerate(table[:1] if isinstance(table, np.ndarray) else table):
        count = len(state) if isinstance(state, Sequence | np.ndarray) else np.size(state)
        if count != (width := width or count) or not count:
            raise ValueError(
                f"Every state needs a value for each of {width or 'its'} nodes, but "
                f"{series.place(row)} has {count}."
            )
    if not len(table):
        raise ValueError(f"There are no states in {series.title or 'the table'}.")
    values = np.array(table, dtype=object if _has_text(table) else None)
    if values.ndim != 2:
        raise ValueError(f"A table of states has two axes, got shape {values.shape}.")
    return values


def _has_text(table: Any) -> bool:
    return np.asarray(table).dtype.kind in "US"


def _coding(tables: list[NDArray[Any]], request: Request, wanted: Coding | None) -> Coding:
    """Check the values, and settle the network's coding."""
    values = np.vstack(tables)

    def first(mask: NDArray[np.bool_]) -> str:
        row, node = np.argwhere(mask)[0]
        return f"{values[row].tolist()[node]!r} for {request.names[node]} in {request.place(row)}"

    zero, minus = values == 0, values == -1
    if (bad := ~(zero | minus | (values == 1))).any():
        raise ValueError(f"States hold 0 and 1, or -1 and +1. Got {first(bad)}.")
    if zero.any() and minus.any():
        raise ValueError(
            f"States hold 0 and 1, or -1 and +1, and not a mix. Got {first(zero)}, "
            f"and {first(minus)}."
        )
    binary = zero.any() and not (request.self_dual and values.dtype == bool)
    coding = one_of("coding", wanted or ("binary" if binary else "spin"), OFF)
    if request.self_dual and coding == "binary":
        raise ValueError(
            "A self-dual network has spins, -1 and +1, not 0 and 1. To read 0 as -1, choose the "
            'coding "spin".'
        )
    return coding
