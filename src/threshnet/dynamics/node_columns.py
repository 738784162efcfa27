"""States in a table as one column for each node, which pandas and spreadsheets read correctly."""

from collections.abc import Sequence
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

    taken, columns = {*frame.columns, *names}, {}
    for name, column in zip(names, values.T, strict=True):
        heading = name
        if name in frame.columns:
            while heading in taken:
                heading = f"node:{heading}"
            taken.add(heading)
        whole = column.dtype.kind != "i" and ((column == 0) | (column == 1)).all()
        columns[heading] = column.astype("int8") if whole else column
    return pd.concat((frame, pd.DataFrame(columns, index=frame.index)), axis=1)
