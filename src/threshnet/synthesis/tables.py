"""Group the user's states into sequences, cycles and fixed points, and make a request of them."""

import functools
import itertools
import reprlib
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.network.state_parser import is_labelled, parse_tables
from threshnet.network.states import OFF, Coding
from threshnet.runtime.checks import one_of
from threshnet.synthesis.cube import spins
from threshnet.synthesis.request import Request, Series, place_among, request_from_series

_STEADY = "the fixed points"


class _Table(NamedTuple):
    """One table of states, or a `stack` of several tables of one shape, joined end to end."""

    title: str
    closed: bool
    rows: Any
    labels: Sequence[object] | None = None
    stack: int = 1

    def series(self, *, titled: bool) -> Series:
        """The table's series, of which each fixed point is one. Messages name it if `titled`."""
        copies = len(self.rows) if self.title == _STEADY else self.stack
        length = len(self.rows) // self.stack
        place = functools.partial(_place, self.title, self.labels, self.stack, length, titled)
        return Series(copies, len(self.rows) // copies, self.closed, place)


def _place(
    title: str, labels: Sequence[object] | None, stack: int, length: int, titled: bool, row: int
) -> str:
    """Say where a row is, in a table or in a stack of tables of this length."""
    number, row = divmod(row, length)
    label = row if labels is None else labels[row]
    words = label if isinstance(label, str) else f"row {label}"
    if stack > 1:
        return f"{words} of {title} {number}"
    return f"{words} of {title}" if titled else words


def read_request(
    sequences: Any = (),
    cycles: Any = (),
    fixed_points: Any = (),
    *,
    self_dual: bool,
    coding: Coding | None,
    names: Iterable[object] | None,
    missing: bool = False,
) -> Request:
    """Check the user's states. Transitions come in the order sequences, cycles, fixed points.

    If `missing` values are allowed, they become 0.
    """
    tables = _each("sequence", sequences) + _each("cycle", cycles)
    if len(steady := _listed("fixed_points", fixed_points)):
        tables.append(_table(_STEADY, True, [steady] if _depth(steady) == 1 else steady))
    if not tables:
        raise ValueError("There is nothing to realise: give a sequence, a cycle or a fixed point.")
    # Messages leave out the table where a row's own label is enough.
    labels = [label for table in tables for label in table.labels or [0]]
    titled = len(tables) > 1 and len(set(labels)) < len(labels)
    series = [table.series(titled=titled) for table in tables]

    rows, places = [table.rows for table in tables], [run.place for run in series]
    if _are_alike(rows):  # thousands of short arrays are checked much faster as one
        rows, places = [np.concatenate(rows)], [functools.partial(place_among, series)]
    booleans: Coding = "spin" if self_dual else "binary"
    parsed = parse_tables(rows, names, boolean_coding=booleans, places=places, missing=missing)
    coding = one_of("coding", coding or parsed[0].coding, OFF)
    if self_dual and coding == "binary":
        raise ValueError(
            "A self-dual network has spins, -1 and +1, not 0 and 1. To read 0 as -1, choose the "
            'coding "spin".'
        )
    states = np.concatenate([spins(table.bits) * ~table.missing for table in parsed])
    return request_from_series(states, series, parsed[0].names, coding, bool(self_dual))


def _are_alike(tables: list[Any]) -> bool:
    """Whether there are several tables, and all are arrays of one type and width."""
    arrays = len(tables) > 1 and set(map(type, tables)) == {np.ndarray}
    return arrays and len({(table.dtype, table.shape[1:]) for table in tables}) == 1


def _is_frame(table: object) -> bool:
    return hasattr(table, "columns")


def _listed(option: str, value: Any) -> Any:
    if not isinstance(value, Iterable) or (isinstance(value, np.ndarray) and not value.ndim):
        raise ValueError(
            f"`{option}` must be a list of states or of tables, got {reprlib.repr(value)}."
        )
    return _sized(value)


def _sized(value: Any) -> Any:
    """Turn an iterator or a sparse matrix into something that has a length and can be indexed."""
    if hasattr(value, "toarray"):
        return value.toarray()
    if is_labelled(value) or isinstance(value, np.ndarray | str) or not isinstance(value, Iterable):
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
    """The tables of the option `sequences` or `cycles`."""
    if isinstance(tables, Mapping) or hasattr(type(tables), "get_group"):
        named = tables.items() if isinstance(tables, Mapping) else tables
        return [_table(f"{kind} {name}", kind == "cycle", table) for name, table in named]
    tables = _listed(f"{kind}s", tables)
    # A bare table of cycles could be one cycle or several fixed points.
    if _is_frame(tables) or (kind == "sequence" and len(tables) and _depth(tables) == 2):
        tables = [tables]
    if len(tables) > 1 and (stack := _stacked(tables)) is not None:
        rows = stack.reshape(-1, stack.shape[2])
        return [_Table(kind, kind == "cycle", rows, stack=len(stack))]
    return [_table(f"{kind} {k}", kind == "cycle", table) for k, table in enumerate(tables)]


def _stacked(tables: Any) -> NDArray[Any] | None:
    """Numeric tables of one shape as one array, so that thousands are checked at once."""
    if not (isinstance(tables, np.ndarray) or set(map(type, tables)) <= {np.ndarray, list, tuple}):
        return None
    try:
        stack = np.asanyarray(tables)
    except ValueError:  # they differ in shape
        return None
    numeric = stack.ndim == 3 and stack.size and stack.dtype.kind in "biuf"
    if not numeric or isinstance(tables, np.ndarray):
        return stack if numeric else None
    rows = itertools.chain.from_iterable(t for t in tables if not isinstance(t, np.ndarray))
    # Labels and masks, which the rows would lose, are both found through `mask`.
    return None if any(hasattr(kind, "mask") for kind in set(map(type, rows))) else stack


def _table(title: str, closed: bool, table: Any) -> _Table:
    if isinstance(table, np.ndarray) and table.size and _depth(table) == 2:
        return _Table(title, closed, table)
    table = _sized(table)
    if isinstance(table, Sized) and not len(table):
        raise ValueError(f"There are no states in {title}.")
    if _depth(table) != 2:
        raise ValueError(
            f"Expected a table with a state in each row, but {title} is none. `sequences` and "
            "`cycles` are lists of such tables: for a single one, pass `[states]`."
        )
    if title != _STEADY and is_labelled(table) and _restarts(table.index):
        raise ValueError(
            f"The index of {title} starts again, as if it held several series. Split them with "
            "`states.groupby(level=0)`, or join them with `states.reset_index(drop=True)`."
        )
    return _Table(title, closed, table, _row_labels(table))


def _restarts(index: Any) -> bool:
    """Whether an index has several levels, of which the last has a label twice."""
    return bool(index.nlevels > 1 and index.get_level_values(-1).has_duplicates)


def _row_labels(table: Any) -> list[object] | None:
    """The index of a DataFrame, or the names of rows that were taken from one."""
    if is_labelled(table):
        return list(table.index)
    named = isinstance(table, list) and all(getattr(row, "name", None) is not None for row in table)
    return [row.name for row in table] if named else None
