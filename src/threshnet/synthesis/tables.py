"""The user's tables of states, checked and turned into a request."""

import contextlib
import functools
from collections.abc import Iterable, Sequence, Sized
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.network.names import Names, default_names
from threshnet.network.states import OFF, Coding
from threshnet.runtime.arrays import Bits
from threshnet.runtime.checks import one_of
from threshnet.synthesis.cube import spins
from threshnet.synthesis.request import Request, Series, laid_out

_CHARACTERS = {"+": 1, "-": -1, "1": True, "0": False}  # like booleans, digits suit either coding
_STEADY = "the fixed points"


class _Table(NamedTuple):
    """One table, or a `stack` of several of one shape, end to end and titled by their kind."""

    title: str
    closed: bool
    rows: Any
    labels: Sequence[object] | None = None
    columns: Sequence[object] | None = None
    stack: int = 1

    def series(self, *, titled: bool) -> Series:
        """The layout, in which each fixed point is a cycle of its own."""
        copies = len(self.rows) if self.title == _STEADY else self.stack
        place = functools.partial(self.place, titled=titled)
        return Series(copies, len(self.rows) // copies, self.closed, place)

    def place(self, row: int, *, titled: bool) -> str:
        """A row, in words."""
        number, row = divmod(row, len(self.rows) // self.stack)
        label = row if self.labels is None else self.labels[row]
        words = label if isinstance(label, str) else f"row {label}"
        if self.stack > 1:
            return f"{words} of {self.title} {number}"
        return f"{words} of {self.title}" if titled else words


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
    tables = _each("sequence", sequences) + _each("cycle", cycles)
    if len(steady := _listed("fixed_points", fixed_points)):
        tables.append(_table(_STEADY, True, [steady] if _depth(steady) == 1 else steady))
    if not tables:
        raise ValueError("There is nothing to realise: give a sequence, a cycle or a fixed point.")
    if names is None:
        names = next((table.columns for table in tables if table.columns), None)
    known = None if names is None else Names(names).names
    # Messages leave out the table where a row's own label is enough.
    labels = [label for table in tables for label in table.labels or [0]]
    titled = len(tables) > 1 and len(set(labels)) < len(labels)
    series = [table.series(titled=titled) for table in tables]

    arrays: list[NDArray[Any]] = []
    for table, run in zip(tables, series, strict=True):
        rows = _by_name(table, known) if table.columns and known else table.rows
        arrays.append(_rectangle(rows, run, arrays[0].shape[1] if arrays else len(known or ())))
    values = np.concatenate(arrays)
    known = known or default_names(values.shape[1]).names
    request = laid_out(spins(values), series, known, "spin", bool(self_dual))
    return replace(request, coding=_coding(values, request, coding))


def _is_frame(table: object) -> bool:
    return hasattr(table, "columns")


def _is_labelled(state: object) -> bool:
    """Whether it is a pandas Series, such as one row of a DataFrame."""
    return hasattr(state, "to_frame")


def _listed(option: str, value: Any) -> Any:
    if not isinstance(value, Iterable) or (isinstance(value, np.ndarray) and not value.ndim):
        raise ValueError(f"`{option}` must be a list of states or of tables, got {value!r}.")
    return _sized(value)


def _sized(value: Any) -> Any:
    """A list in place of an iterator. Whatever has labels or is no collection stays as it is."""
    labelled = _is_frame(value) or _is_labelled(value)
    if labelled or isinstance(value, np.ndarray | str) or not isinstance(value, Iterable):
        return value
    return list(value)


def _depth(value: Any) -> int:
    """1 for a state, 2 for a table of states, 3 for a list of tables."""
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return value.ndim
    if isinstance(value, str) or _is_frame(value):
        return 1 if isinstance(value, str) else 2
    return 1 + _depth(next(iter(value), 0)) if isinstance(value, Iterable) else 0


def _each(kind: str, tables: Any) -> list[_Table]:
    tables = _listed(f"{kind}s", tables)
    # A bare table of cycles could be one cycle or several fixed points.
    if _is_frame(tables) or (kind == "sequence" and len(tables) and _depth(tables) == 2):
        tables = [tables]
    if len(tables) > 1 and (stack := _stacked(tables)) is not None:
        rows = stack.reshape(-1, stack.shape[2])
        return [_Table(kind, kind == "cycle", rows, stack=len(stack))]
    return [_table(f"{kind} {k}", kind == "cycle", table) for k, table in enumerate(tables)]


def _stacked(tables: Any) -> NDArray[Any] | None:
    """Numeric tables of one shape as one array, which spares thousands of them a look each."""
    if not (isinstance(tables, np.ndarray) or set(map(type, tables)) <= {np.ndarray, list, tuple}):
        return None
    try:
        stack = np.asarray(tables)
    except ValueError:  # they differ in shape
        return None
    numeric = stack.ndim == 3 and stack.size and stack.dtype.kind in "biuf"
    return stack if numeric and not _is_labelled(next(iter(tables))[0]) else None


def _table(title: str, closed: bool, table: Any) -> _Table:
    table = _sized(table)
    if isinstance(table, list) and table and all(map(_is_labelled, table)):
        import pandas as pd

        table = pd.DataFrame(table)
    if _is_frame(table) and len(table):
        named = list(table.columns) != list(range(table.shape[1]))
        columns = list(table.columns) if named else None
        return _Table(title, closed, table.to_numpy(), list(table.index), columns)
    if isinstance(table, Sized) and not len(table):
        raise ValueError(f"There are no states in {title}.")
    if _depth(table) != 2:
        raise ValueError(
            f"Expected a table with a state in each row, but {title} is none. `sequences` and "
            "`cycles` are lists of such tables: for a single one, pass `[states]`."
        )
    return _Table(title, closed, table)


def _by_name(table: _Table, names: tuple[str, ...]) -> Any:
    columns = Names(table.columns or ())
    if odd := set(names) ^ set(columns.names):
        raise ValueError(f"The nodes of {table.title} differ from the others in {min(odd)!r}.")
    return table.rows[:, [columns.index(name) for name in names]]


def _rectangle(rows: Any, series: Series, width: int) -> NDArray[Any]:
    """Rows of one width, which is that of the first if it is 0. The values are not yet checked."""
    numeric = isinstance(rows, np.ndarray) and rows.dtype.kind in "biuf"
    if not numeric:
        rows = [[_CHARACTERS.get(c, c) for c in r] if isinstance(r, str) else r for r in rows]
    lengths = rows.shape[1:] if numeric else [len(r) if isinstance(r, Sized) else 0 for r in rows]
    for row, length in enumerate(lengths):
        if length != (width := width or length) or not length:
            raise ValueError(
                f"Every state needs a value for each of {width or 'its'} nodes, but "
                f"{series.place(row)} has {length}."
            )
    return np.asarray(rows) if numeric else _as_array(rows)


def _as_array(states: list[Any]) -> NDArray[Any]:
    """As numbers if possible; or else with the odd cells as text, for a message to quote."""
    with contextlib.suppress(ValueError):
        values = np.array([list(state) for state in states])
        if values.dtype.kind in "biuf" and values.ndim == 2:
            return values
    return np.array(
        [[c if isinstance(c, Real | np.bool_) else str(c) for c in r] for r in states], object
    )


def _coding(values: NDArray[Any], request: Request, wanted: Coding | None) -> Coding:
    """Check the values, and settle the network's coding."""

    def first(mask: Bits) -> str:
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
    binary = not request.self_dual if values.dtype == bool else zero.any()
    coding = one_of("coding", wanted or ("binary" if binary else "spin"), OFF)
    if request.self_dual and coding == "binary":
        raise ValueError(
            "A self-dual network has spins, -1 and +1, not 0 and 1. To read 0 as -1, choose the "
            'coding "spin".'
        )
    return coding
