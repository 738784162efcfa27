"""What all results share: a summary, a table, and ways to show and save them."""

import abc
import html
import os
from typing import TYPE_CHECKING, Any

from threshnet.runtime.files import atomic_write

if TYPE_CHECKING:
    import pandas as pd

    from threshnet.network import Network

_NOTEBOOK_ROWS = 20
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Result(abc.ABC):
    """The base of every result. Declare one as `@dataclass(frozen=True, eq=False, repr=False)`."""

    @abc.abstractmethod
    def summary(self) -> str:
        """A few lines on what was found, under which conventions, and how certain it is."""

    @abc.abstractmethod
    def to_frame(self) -> "pd.DataFrame":
        """The result as a tidy table."""

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Save `to_frame()` as CSV that a spreadsheet can open safely."""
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
    return f"{count:,} {noun}{'s' * (count != 1)}"


def network_fields(network: "Network") -> dict[str, Any]:
    """The nodes and conventions with which a result's plain data start."""
    return {"nodes": list(network.names), **network.conventions()}


def as_spreadsheet_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(_FORMULA_STARTS) else cell


def write_csv(frame: "pd.DataFrame", path: str | os.PathLike[str]) -> None:
    """Save a table without its index, so that a spreadsheet shows its text as text."""
    safe = frame.copy(deep=False)
    for position, dtype in enumerate(frame.dtypes):
        if dtype.kind == "O":
            cells = frame.iloc[:, position].astype(object)
            safe.isetitem(position, [as_spreadsheet_text(cell) for cell in cells])
    header = [str(as_spreadsheet_text(name)) for name in frame.columns]
    with atomic_write(path) as draft:
        # Excel reads UTF-8 only after a byte order mark.
        safe.to_csv(draft, index=False, header=header, encoding="utf-8-sig")
