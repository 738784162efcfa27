"""Tables as plain text, the same in a terminal, a pipe and a log."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

    from threshnet.dynamics import Attractor, TrapSpaces

# Control codes other than the line feed, and codes that change the direction of text.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_NUMERIC = re.compile(r"[-+<>]?[\d.,]+(e[-+]?\d+)?%?|")
_STATES_SHOWN = 12  # of one cycle
_NAMES_SHOWN = 40  # of one state
_WIDEST_STATE = 100


def printable(text: str) -> str:
    r"""Write control characters as escapes, so that a terminal shows them and ignores them.

    Examples
    --------
    >>> print(printable("\x1b[2Jname"))
    \x1b[2Jname
    """
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def text_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Lay out cells in columns, with numbers to the right. No line is wrapped.

    Parameters
    ----------
    header
        The heading of each column.
    rows
        The cells of each row. They may be anything that prints.

    Examples
    --------
    >>> print(text_table(["node", "inputs"], [["Cln3", 1], ["Sic1", 12]]))
    node  inputs
    Cln3       1
    Sic1      12
    """
    from rich.cells import cell_len

    columns = []
    for column in zip(header, *rows, strict=True):
        cells = [printable(str(cell)).replace("\n", r"\n") for cell in column]
        width = max(map(cell_len, cells))
        gaps = [" " * (width - cell_len(cell)) for cell in cells]
        right = column[0] not in ("state", "subcube") and all(map(_NUMERIC.fullmatch, cells[1:]))
        pairs = zip(gaps, cells, strict=True) if right else zip(cells, gaps, strict=True)
        columns.append(list(map("".join, pairs)))
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns, strict=True))


def attractor_table(
    attractors: Sequence[Any],
    names: Sequence[str],
    columns: Mapping[str, Callable[[Any], object]] | None = None,
    *,
    top: int = 20,
) -> str:
    """Return a table of attractors as text, with a line for each state and the nodes on in it.

    Parameters
    ----------
    attractors
        The `attractors` of a result. They are numbered from 0.
    names
        The names of the network's nodes.
    columns
        Further columns. Each heading maps to a function that gives an attractor's cell.
    top
        The most attractors to show.
    """
    from threshnet.dynamics.attractor import Attractors

    columns = columns or {}
    rows: list[list[object]] = []
    shown = attractors.first(top) if isinstance(attractors, Attractors) else attractors[:top]
    for position, attractor in enumerate(shown):
        lead = [position, period_text(attractor), *(cell(attractor) for cell in columns.values())]
        for cells in attractor_lines(attractor, names, _STATES_SHOWN):
            rows.append([*lead, *cells])
            lead = [""] * len(lead)
    table = text_table(["#", "period", *columns, "state", "on"], rows) if rows else ""
    return table + rows_left_out(len(attractors) - top)


def period_text(attractor: "Attractor") -> str:
    """An attractor's period. A complex attractor has none, so its size stands instead."""
    if attractor.period is not None:
        return str(attractor.period)
    return "complex" if attractor.size is None else f"complex ({attractor.size:,} states)"


def attractor_lines(
    attractor: "Attractor", names: Sequence[str], most: int
) -> list[tuple[str, str]]:
    """The cells of `state_cells` for up to `most` states, and a line on those that are left out.

    A complex attractor with more states is given by its subcube, with ? for the nodes that vary.
    """
    size = attractor.size
    is_short = size is not None and size <= most
    if (attractor.period or is_short) and (states := attractor.states) is not None:
        rest = [("...", f"and {len(states) - most:,} more states")] * (len(states) > most)
        return state_cells(states[:most], names) + rest
    if attractor.subcube is not None:
        return [pattern_cells(str(attractor.subcube), names)]
    return [*state_cells([attractor.state], names), ("...", "and other states")]


def pattern_cells(pattern: str, names: Sequence[str]) -> tuple[str, str]:
    """Like `state_cells`, for text with ? where a node oscillates and * where it is unknown."""
    text, listed = _cells(pattern, names)
    for digit, word in ("?", "oscillating"), ("*", "unknown"):
        if digit in pattern:
            listed += f"; {word}: {_cells(pattern, names, digit)[1]}"
    return text, listed


def trap_space_table(found: "TrapSpaces", *, top: int = 20) -> str:
    """The first trap spaces as text, each with the nodes that it fixes on and off."""
    names = found.network.names
    rows = [[k, *trap_space_cells(values, names)] for k, values in enumerate(found.values[:top])]
    table = text_table(["#", "free", "subcube", "on", "off"], rows) if rows else ""
    return table + rows_left_out(len(found.values) - len(rows))


def trap_space_cells(values: Any, names: Sequence[str]) -> tuple[int, str, str, str]:
    """A trap space's number of free nodes, its text, and the nodes that it fixes on and off."""
    from threshnet.network.subcube import Subcube

    pattern = Subcube.from_values(values).pattern
    return pattern.count("?"), *_cells(pattern, names), _cells(pattern, names, "0")[1]


def phenotype_cells(table: "pd.DataFrame", top: int) -> list[tuple[str, list[str]]]:
    """The first rows of a table of phenotypes, as a heading and the text of each column."""
    from threshnet.dynamics.phenotypes import node_columns_of

    shown = table.head(top)
    cells = [(name, shown[name].tolist()) for name in node_columns_of(table)]
    counted = "attractors" if (shown["evidence"] == "exact").all() else "attractors found"
    for name, heading in ("attractors", counted), ("basin", "basin"), ("hits", "hits"):
        if name in shown:
            cells.append((heading, [f"{count:,}" for count in shown[name]]))
    if "fraction" in shown:
        cells.append(("share", [*map(percent, shown["fraction"])]))
    if "low" in shown:
        ends = zip(shown["low"], shown["high"], strict=True)
        cells.append(("95% interval", [" to ".join(map(percent, pair)) for pair in ends]))
    return cells


def phenotype_certainty(table: "pd.DataFrame") -> str:
    """How certain a table of phenotypes is, in a sentence."""
    if "low" in table:
        return "Estimated from random runs, with 95% intervals; there may be others."
    if len(table) and table["evidence"].iloc[0] == "exact":
        return "Exact: every attractor is counted."
    return "Incomplete: some attractors may be missing or unplaced, so the counts may be too low."


def rows_left_out(count: int) -> str:
    """The line under a table that was cut short, if it was."""
    return f"\n... and {count:,} more; --top, --csv and --json give them." if count > 0 else ""


def state_cells(states: "ArrayLike", names: Sequence[str]) -> list[tuple[str, str]]:
    """Each state as text, and as the names of the nodes that are on. Long ones are cut short."""
    from threshnet.network.states import to_text

    return [_cells(text, names) for text in to_text(states)]


def _cells(text: str, names: Sequence[str], value: str = "1") -> tuple[str, str]:
    on = [name for name, digit in zip(names, text, strict=True) if digit == value]
    listed = ", ".join(on[:_NAMES_SHOWN]) or "(none)"
    if len(on) > _NAMES_SHOWN:
        listed += f" and {len(on) - _NAMES_SHOWN:,} more"
    return text if len(text) <= _WIDEST_STATE else f"{text[:20]}...", listed


def percent(fraction: float) -> str:
    """A share as a percentage, which is never rounded to 0% or 100%.

    Examples
    --------
    >>> percent(1764 / 2048), percent(2**-20), percent(1 - 2**-20), percent(1)
    ('86.13%', '<0.01%', '>99.99%', '100.00%')
    """
    if 0 < fraction < 0.0001:
        return "<0.01%"
    return ">99.99%" if 0.9999 < fraction < 1 else f"{fraction:.2%}"
