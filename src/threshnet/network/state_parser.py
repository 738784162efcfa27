"""The one parser of the states that users give: numbers, booleans, text or labelled tables."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from threshnet.network.names import Names, default_names, suggestion
from threshnet.network.states import OFF, Coding, from_text
from threshnet.runtime.arrays import Bits

Place: TypeAlias = Callable[[int], str]
"""Says where a row of a table is, for an error message."""

_CHARACTERS = {"+": 1, "-": -1, "1": True, "0": False}  # like booleans, digits suit either coding
_MISSING = ("?", "nan", "None", "<NA>")  # as `_cell` writes them
_ROW: Place = "row {}".format


class ParsedStates(NamedTuple):
    """Checked states.

    Attributes
    ----------
    bits
        True where a node is on, in the order of `names`: (N,) for one state, or (states, N).
    names
        The names that were given, or else the states' labels, or else x0, x1, ...
    coding
        "binary" for 0/1 and "spin" for -1/+1 or "+-". Booleans and text such as "110" count as
        binary. Numbers that are all 1 count as spins.
    missing
        True where a value is missing, or a single False if none is.
    """

    bits: Bits
    names: tuple[str, ...]
    coding: Coding
    missing: Bits | np.bool_ = np.False_


def parse_states(
    states: Any,
    names: Names | Iterable[object] | None = None,
    *,
    rename: bool = False,
    coding: Coding | None = None,
) -> ParsedStates:
    """Check one state or a table with a state in each row. See `parse_tables` for the options."""
    # Loops call `step` on small arrays, for which the general path would cost more than the step.
    if coding and isinstance(names, Names) and _is_plain(states, len(names.names)):
        on = states if states.dtype.kind == "b" else states == 1
        if on is states or np.count_nonzero(on | (states == OFF[coding])) == on.size:
            return ParsedStates(np.ascontiguousarray(on), names.names, coding)
    return parse_tables([states], names, rename=rename, coding=coding)[0]


def parse_tables(
    tables: Sequence[Any],
    names: Names | Iterable[object] | None = None,
    *,
    rename: bool = False,
    coding: Coding | None = None,
    boolean_coding: Coding = "binary",
    places: Sequence[Place] | None = None,
    missing: bool = False,
) -> list[ParsedStates]:
    """Check several tables of states, which must agree on their nodes and their coding.

    Parameters
    ----------
    tables
        Each is one state or has a state in each row. A state is numbers, booleans, text such as
        "110" or "++-", or a pandas Series. A table may be a DataFrame or a sparse matrix.
    names
        The nodes. The labels of a Series or DataFrame must be exactly these, in any order. There
        are two exceptions, in which states are read by position: pandas' default labels 0, 1, ...
        and labels that name no node when the nodes have only the default names x0, x1, ...
    rename
        Whether `names` also replace labels that name no node. Use it for a network yet to be built.
    coding
        If given, numbers in the other coding are refused. Booleans and text suit either coding.
    boolean_coding
        The coding that booleans and text of digits stand for.
    places
        For each table, a function that says where a row is.
    missing
        Whether values may be missing: NaN, None, `pd.NA`, masked, or "?" in text.
    """
    nodes = names if names is None or isinstance(names, Names) else Names(names)
    tables = list(map(_unwrapped, tables))
    order = _label_order(tables, nodes, rename)
    nodes = nodes or order
    parsed: list[tuple[Bits, Bits | np.bool_]] = []
    first_off: dict[Coding, str] = {}  # for each coding seen, the first cell that shows it
    has_booleans = False
    for table, place in zip(tables, places or [_ROW] * len(tables), strict=True):
        values = _values(table, order, len(nodes.names) if nodes else 0, place)
        nodes = nodes or default_names(values.shape[-1])
        values, gaps = _without_gaps(values) if missing else (values, np.False_)
        if values.dtype.kind == "b":
            parsed.append((np.ascontiguousarray(values), gaps))
            has_booleans = has_booleans or not gaps.all()
            continue
        describe = functools.partial(_describe, values, nodes.names, place)
        on, written = check_values(values, describe)
        parsed.append((np.ascontiguousarray(on), gaps))
        if written and written not in first_off:
            first_off[written] = describe(*divmod(int(on.argmin()), on.shape[-1]))
        if written and coding and written != coding and not _is_text(table):
            raise ValueError(
                f"With coding={coding!r} a node is {OFF[coding]} or 1, got {first_off[written]}. "
                "Booleans suit either coding: pass `states > 0`."
            )
    if len(first_off) > 1:
        raise _mixed(first_off["binary"], first_off["spin"])
    found = coding or next(iter(first_off), boolean_coding if has_booleans else "spin")
    return [ParsedStates(on, nodes.names if nodes else (), found, gaps) for on, gaps in parsed]


def check_values(
    values: NDArray[Any], describe: Callable[[int, int], str]
) -> tuple[Bits, Coding | None]:
    """Check that a table holds only 0 and 1, or only -1 and +1.

    Returns where it is 1, and its coding, which is None if every value is 1.
    `describe(row, column)` quotes a cell and says where it is, as in "'x' in line 3".
    """
    on = values == 1
    if not (offs := on.size - np.count_nonzero(on)):
        return on, None
    off = values.item(on.argmin())
    if off in (0, -1) and np.count_nonzero(values == off) == offs:
        return on, "spin" if off else "binary"

    def first(cells: Bits) -> str:
        return describe(*divmod(int(cells.argmax()), cells.shape[-1]))

    zero, minus = values == 0, values == -1
    if (other := ~(on | zero | minus)).any():
        raise ValueError(
            f"States hold 0 and 1, or -1 and +1. Got {first(other)}. To make states of "
            "measurements, use `binarize`. To fill in missing values, use `synthesize`."
        )
    raise _mixed(first(zero), first(minus))


def is_labelled(states: object) -> bool:
    """Whether it is a pandas Series or DataFrame."""
    return hasattr(states, "iloc")


def _is_plain(states: Any, width: int) -> bool:
    """Whether it is an array of numbers or booleans that has the right shape."""
    numeric = type(states) is np.ndarray and states.dtype.kind in "biuf"
    return numeric and 0 < states.ndim < 3 and states.shape[-1] == width


def _without_gaps(values: NDArray[Any]) -> tuple[NDArray[Any], Bits | np.bool_]:
    """The values with each missing one turned on, which suits either coding; and where they are."""
    if values.dtype.kind not in "fO":
        return values, np.False_
    if values.dtype.kind == "f":
        gaps = np.isnan(values)
        return np.where(gaps, 1, values), gaps
    gaps = np.isin(values.astype(str), _MISSING)
    cells = np.where(gaps, True, values)
    has_text = any(isinstance(cell, str) for cell in cells.flat)
    return cells if has_text else np.array(cells.tolist()), gaps


def _mixed(zero: str, minus: str) -> ValueError:
    return ValueError(f"States hold 0 and 1, or -1 and +1, and not a mix. Got {zero}, and {minus}.")


def _describe(
    values: NDArray[Any], names: tuple[str, ...], place: Place, row: int, column: int
) -> str:
    where = f" in {place(row)}" if values.ndim == 2 else ""
    return f"{values.item(row * len(names) + column)!r} for {names[column]}{where}"


def _unwrapped(table: Any) -> Any:
    """Turn a sparse matrix into an array, and other collections into a Series or a list."""
    if _is_masked(table):  # a list has None for each masked value
        return table.astype(float).filled(np.nan) if table.dtype.kind in "iuf" else table.tolist()
    if isinstance(table, np.ndarray):
        return table.tolist() if table.dtype.kind == "O" else table
    if is_labelled(table):
        column_of_texts = table.ndim == 1 and _is_text(table) and len(table.iloc[0]) > 1
        return table.tolist() if column_of_texts else table
    if hasattr(table, "toarray"):
        return table.toarray()
    if hasattr(table, "_asdict"):  # a named tuple, as `itertuples` gives
        import pandas as pd

        return pd.Series(table._asdict())
    table = list(table) if isinstance(table, Iterator | tuple) else table
    if not isinstance(table, list) or not table or isinstance(table[0], int | float):
        return table
    has_wrapped_rows = hasattr(table[0], "_asdict") or any(map(_is_masked, table))
    return list(map(_unwrapped, table)) if has_wrapped_rows else table


def _is_masked(table: Any) -> bool:
    return isinstance(table, np.ndarray) and hasattr(table, "mask") and bool(np.any(table.mask))


def _is_text(table: Any) -> bool:
    return isinstance(next(iter(table), None), str) and getattr(table, "ndim", 1) == 1


def _labelled_parts(table: Any) -> list[Any]:
    """The table itself if it is labelled, or else those of its rows that are."""
    if isinstance(table, list) and table and not isinstance(table[0], int | float):
        return list(filter(is_labelled, table))
    return [table] if is_labelled(table) else []


def _labels(part: Any) -> Names:
    return Names(part.keys())


def _is_default(labels: Names) -> bool:
    """Whether these are the labels 0, 1, ... that pandas gives to unlabelled data."""
    return all(label == str(position) for position, label in enumerate(labels.names))


def _label_order(tables: list[Any], nodes: Names | None, rename: bool) -> Names | None:
    """The labels that every labelled state must have, in the order of the nodes."""
    parts = [part for table in tables for part in _labelled_parts(table)]
    if not parts:
        return nodes
    first = next((labels for labels in map(_labels, parts) if not _is_default(labels)), None)
    if nodes is None:
        return first
    known = set(nodes.names)
    for part in parts:
        named_rows = part.ndim == 2 and len(part) == len(known) and part.index.dtype.kind == "O"
        if named_rows and set(part.index) == known != set(_labels(part).names):
            raise ValueError("Each state must be a row, but these rows are the nodes. Use `.T`.")
    replaceable = rename or nodes.names == default_names(len(known)).names
    return first if first and replaceable and _are_unrelated(first, nodes) else nodes


def _are_unrelated(labels: Names, nodes: Names) -> bool:
    """Whether no label names a node, not even a node elsewhere in another letter case."""
    positions = {name.casefold(): k for k, name in enumerate(nodes.names)}
    in_place = all(positions.get(label.casefold(), k) == k for k, label in enumerate(labels.names))
    return in_place and set(labels.names).isdisjoint(nodes.names)


def _in_order(part: Any, order: Names | None) -> NDArray[Any]:
    """The values of a Series or DataFrame, with its labels put in the given order."""
    labels, values = _labels(part), np.asarray(part)
    if order and set(labels.names) == set(order.names):
        return values[..., labels.indices(order.names)]
    if order is None or _is_default(labels):
        return values
    known, given = set(order.names), set(labels.names)
    missing = [name for name in order.names if name not in given]
    for label in labels.names:
        if label not in known:
            raise ValueError(
                f"The states have the label {label!r}, which is no node."
                f"{suggestion(label, missing)} To read them by position, pass `.to_numpy()`."
            )
    raise ValueError(f"The states have no value for the node {missing[0]!r}.")


def _values(table: Any, order: Names | None, width: int, place: Place) -> NDArray[Any]:
    """A table as an array of `width` columns, or of any one width if that is 0."""
    if _is_plain(table, width) and width:
        return np.asarray(table)
    if isinstance(table, str):
        return _rectangle([table], width, place).reshape(-1)
    if is_labelled(table):
        table = _in_order(table, order)
        if table.ndim == 1 and table.dtype.kind not in "biuf":
            return _rectangle([table], width, place).reshape(-1)
    elif _labelled_parts(table):
        table = [_in_order(row, order) if is_labelled(row) else row for row in table]
    try:
        values = np.asarray(table)
    except ValueError:  # the rows differ in length or in kind
        return _rectangle(table, width, place)
    if values.ndim not in (1, 2):
        got = f"the shape {values.shape}" if values.ndim else f"a {type(table).__name__}"
        advice = " Flatten images with `reshape(len(images), -1)`." if values.ndim else ""
        raise ValueError(f"Expected a state, or a state in each row, but got {got}.{advice}")
    if values.dtype.kind in "biuf":
        _check_width(values.shape[-1], width, place, 0)
        return values
    if values.ndim == 2 or _is_text(table):
        return _rectangle(table, width, place)
    return _rectangle([table], width, place).reshape(-1)


def _check_width(length: int, width: int, place: Place, row: int) -> None:
    if not length or length != (width or length):
        raise ValueError(
            f"Every state needs a value for each of {width or 'its'} nodes, but "
            f"{place(row)} has {length}."
        )


def _rectangle(rows: Any, width: int, place: Place) -> NDArray[Any]:
    """Rows that are text or hold objects, as numbers. Other cells become text, to be quoted."""
    for row, cells in enumerate(rows):
        _check_width(len(cells) if isinstance(cells, Sized) else 0, width, place, row)
        width = len(cells)
    if all(isinstance(row, str) for row in rows):
        with contextlib.suppress(ValueError):  # they are not all digits
            return from_text(rows).reshape(-1, width)
    cells = [[_cell(cell) for cell in row] for row in rows]
    has_text = any(isinstance(cell, str) for row in cells for cell in row)
    return np.array(cells, object if has_text else None)


def _cell(cell: object) -> object:
    if isinstance(cell, int | float | Real | np.bool_) and cell == cell:
        return cell
    return _CHARACTERS.get(str(cell), str(cell))
