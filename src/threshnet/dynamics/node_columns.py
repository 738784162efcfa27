"""States in a table as one column for each node, which pandas and spreadsheets read correctly."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd


def with_node_columns(
    frame: "pd.DataFrame", names: Sequence[str], values: NDArray[Any]
) -> "pd.DataFrame":
    """Return the table with a further column for each node, headed by the node's name.

    `values` has a row for each row of `frame`. The columns of `frame` keep their headings, so the
    column of a node that is called "basin" may become "node:basin".
    """
    import pandas as pd

    columns = {}
    for heading, column in zip(node_headings(names, frame.columns), values.T, strict=True):
        whole = column.dtype.kind != "i" and ((column == 0) | (column == 1)).all()
        columns[heading] = column.astype("int8") if whole else column
    return pd.concat((frame, pd.DataFrame(columns, index=frame.index)), axis=1)


def node_headings(names: Sequence[str], others: Collection[str]) -> list[str]:
    """A heading for each node that differs from the other headings of its table."""
    taken, headings = {*others, *names}, []
    for name in names:
        heading = name
        if name in others:
            while heading in taken:
                heading = f"node:{heading}"
            taken.add(heading)
        headings.append(heading)
    return headings
