"""What `trap_spaces` returns."""

import functools
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.node_columns import with_node_columns
from threshnet.dynamics.search.known_cycles import Stop
from threshnet.dynamics.search.result import SearchResult
from threshnet.network import Network
from threshnet.network.subcube import FREE, Subcube
from threshnet.results import counted, network_fields, write_csv

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class TrapSpaces(SearchResult):
    """Minimal or maximal trap spaces, sorted as text. Each is proved to be one.

    Attributes
    ----------
    network
        The network that was analysed.
    which
        "minimal" or "maximal".
    values
        A row for each trap space, with 0 where a node is off, 1 where it is on and 2 where it is
        free. With very many trap spaces, this is quicker to use than `subcubes`.
    stopped
        Why trap spaces may be missing: "limit", "timeout", "interrupt" or "reach". It is None if
        the list is complete.
    """

    network: Network
    which: str
    values: NDArray[np.int8]
    stopped: Stop | None

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @functools.cached_property
    def subcubes(self) -> tuple[Subcube, ...]:
        """The trap spaces. As text, each has `?` for a free node."""
        return tuple(map(Subcube, _patterns(self.values)))

    def summary(self) -> str:
        """The network, the trap spaces in numbers, and whether those are all."""
        found = counted(len(self.values), self._sought())
        if fixed := int((self.values != FREE).all(axis=1).sum()):
            found += f", including {counted(fixed, 'fixed point')}"
        network = self.network.describe(updates="any kind of update")
        return f"{network}\nFound {found}.\n{self.verdict()}"

    def _sought(self) -> str:
        return f"{self.which} trap space"

    def to_frame(self) -> "pd.DataFrame":
        """A row for each trap space, with its `subcube` as text and its number of `free_nodes`."""
        return self._preview(len(self.values))

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Save `to_frame()` as CSV, with a column for each node that is empty where it is free.

        Parameters
        ----------
        path
            The file to write.
        """
        cells = np.array(["0", "1", ""], object)[self.values]
        write_csv(with_node_columns(self.to_frame(), self.network.names, cells), path)

    def _preview(self, rows: int) -> "pd.DataFrame":
        import pandas as pd

        top = self.values[:rows]
        patterns = pd.Series(_patterns(top), dtype=str)
        return pd.DataFrame({"subcube": patterns, "free_nodes": (top == FREE).sum(axis=1)})

    def _data(self) -> dict[str, Any]:
        return network_fields(self.network) | {
            "which": self.which,
            "complete": self.complete,
            "stopped": self.stopped,
            "subcubes": _patterns(self.values),
        }


def _patterns(values: NDArray[np.int8]) -> list[str]:
    """Each row as text."""
    text, size = Subcube.from_values(values.ravel()).pattern, values.shape[1]
    return [text[start : start + size] for start in range(0, len(text), size)]
