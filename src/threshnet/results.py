"""What all results share: how certain they are, a summary, a table, and plain data."""

import abc
import html
import math
import os
from collections.abc import Mapping
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np

from threshnet.runtime.files import atomic_write
from threshnet.runtime.values import ByValue

if TYPE_CHECKING:
    import pandas as pd

    from threshnet.network import Network

Evidence: TypeAlias = Literal["exact", "estimate", "partial"]

_NOTEBOOK_ROWS = 20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Result(ByValue, abc.ABC):
    """The base of every result. Declare one as `@dataclass(frozen=True, eq=False, repr=False)`."""

    @property
    @abc.abstractmethod
    def evidence(self) -> Evidence:
        """How certain the result is.

        It is "exact" if it was counted, proved or constructed, "estimate" if it was sampled, and
        "partial" if the work stopped early.
        """

    @abc.abstractmethod
    def summary(self) -> str:
        """A few lines on what was found, under which conventions, and how certain it is."""

    @abc.abstractmethod
    def to_frame(self) -> "pd.DataFrame":
        """The result as a tidy table."""

    def to_dict(self) -> dict[str, Any]:
        """The result and its `evidence` as plain data, which is valid JSON."""
        data: dict[str, Any] = plain(self._data())
        return data | {"evidence": self.evidence}

    @abc.abstractmethod
    def _data(self) -> dict[str, Any]:
        """The entries of `to_dict` besides `evidence`. They may hold arrays and NaN."""

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Save `to_frame()` as CSV that a spreadsheet can open safely.

        Parameters
        ----------
        path
            The file to write.
        """
        write_csv(self.to_frame(), path)

    def __repr__(self) -> str:
        return self.summary()

    def _preview(self, rows: int) -> "pd.DataFrame":
        """The top of the table. Results that can be huge build no more than that."""
        return self.to_frame().head(rows)

    def _repr_html_(self) -> str:
        top = self._preview(_NOTEBOOK_ROWS + 1)
        table = top.head(_NOTEBOOK_ROWS).to_html(index=False, max_cols=80)
        more = "<p>More rows are in <code>to_frame()</code>.</p>" * (len(top) > _NOTEBOOK_ROWS)
        # Without these classes, notebooks typeset whatever stands between two dollar signs.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<pre>{html.escape(self.summary())}</pre>{table}{more}</div>"
        )


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 cycle", "2,000 cycles"."""
    # As a Decimal, because Python refuses to print an int of over 4,300 digits.
    return f"{Decimal(int(count)):,} {noun}{'s' * (count != 1)}"


def network_fields(network: "Network") -> dict[str, Any]:
    """The nodes and conventions with which a result's plain data start."""
    return {"nodes": list(network.names), "inputs": list(network.inputs), **network.conventions()}


def plain(value: Any) -> Any:
    """Convert to the types of JSON. NaN and infinity, which JSON lacks, become None."""
    if isinstance(value, np.ndarray | np.generic):
        if value.dtype.kind == "f":
            numbers = np.asarray(value, float).astype(object)
            numbers[~np.isfinite(value)] = None
            return numbers.tolist()
        return plain(value.tolist()) if value.dtype.kind == "O" else value.tolist()
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def records(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Turn columns into one plain dictionary for each row."""
    lists = (column if isinstance(column, list) else plain(column) for column in columns.values())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def as_spreadsheet_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def write_csv(frame: "pd.DataFrame", path: str | os.PathLike[str]) -> None:
    """Save a table without its index, so that a spreadsheet shows its text as text."""
    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            # As objects, or whole numbers beside a None would be rounded to floats.
            cells = [as_spreadsheet_text(cell) for cell in frame.iloc[:, position].astype(object)]
            safe.isetitem(position, np.fromiter(cells, object))
    header = [str(as_spreadsheet_text(name)) for name in frame.columns]
    with atomic_write(path) as draft:
        # Excel reads UTF-8 only after a byte order mark.
        safe.to_csv(draft, index=False, header=header, encoding="utf-8-sig")
