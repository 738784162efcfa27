"""What `control` returns."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from threshnet.dynamics.node_columns import with_node_columns
from threshnet.dynamics.search.known_cycles import Stop
from threshnet.dynamics.search.result import SearchResult
from threshnet.network import Network
from threshnet.results import counted, network_fields, write_csv

if TYPE_CHECKING:
    import pandas as pd

Holds: TypeAlias = tuple[tuple[str, bool], ...]


@dataclass(frozen=True, eq=False, repr=False)
class Control(SearchResult):
    """The minimal sets of holds that make a target true in every state of all attractors.

    Attributes
    ----------
    network
        The network that was analysed, without these holds.
    target
        `{node: on}`.
    asynchronous
        Whether the attractors are those of asynchronous updates.
    max_size
        The largest number of holds that was tried.
    nodes
        The nodes that could be held, or None if they were not restricted.
    kinds
        "knockout" if nodes could be held off, and "overexpression" if they could be held on.
    stopped
        Why sets may be missing: "timeout", "interrupt", or "reach" if some are `undecided`. It is
        None if the list is complete.
    """

    network: Network
    target: dict[str, bool]
    asynchronous: bool
    max_size: int
    nodes: tuple[str, ...] | None
    kinds: tuple[str, ...]
    stopped: Stop | None
    _sets: tuple[Holds, ...]
    _undecided: tuple[Holds, ...]

    @property
    def sets(self) -> list[dict[str, bool]]:
        """The minimal control sets, smallest first, each as `{node: on}` for `Network.hold`.

        It is `[{}]` if the target is true without any hold, and `[]` if no set was found.
        """
        return list(map(dict, self._sets))

    @property
    def undecided(self) -> list[dict[str, bool]]:
        """The sets that no method could decide. The sets that include one were not tried."""
        return list(map(dict, self._undecided))

    def summary(self) -> str:
        """The network, the question, the number of sets, and whether those are all."""
        updates = "asynchronous updates" if self.asynchronous else None
        noun = "hold" if len(self.kinds) > 1 else self.kinds[0].replace("knockout", "knock-out")
        among = "" if self.nodes is None else f" among {counted(len(self.nodes), 'given node')}"
        found = (
            "The target is true in all attractors without any hold."
            if self._sets == ((),)
            else f"Found {counted(len(self._sets), 'minimal control set')} of up to "
            f"{counted(self.max_size, noun)}{among}."
        )
        target = f"Target: {_in_words(self.target.items())}"
        return "\n".join((self.network.describe(updates=updates), target, found, self.verdict()))

    def verdict(self) -> str:
        """What is proved, or why the list may be short, in one sentence."""
        if self.stopped == "reach":
            undecided = counted(len(self._undecided), "set")
            return f"Incomplete: {undecided} of holds could not be decided, so there may be more."
        return super().verdict()

    def _sought(self) -> str:
        return "such set"

    def columns(self) -> dict[str, list[Any]]:
        """The columns of `to_frame()`, as plain lists."""
        return {"size": list(map(len, self._sets)), "holds": list(map(_in_words, self._sets))}

    def to_frame(self) -> "pd.DataFrame":
        """A row for each set, with its `size`, and its `holds` as `--hold` takes them."""
        import pandas as pd

        return pd.DataFrame(self.columns()).astype({"size": int, "holds": str})

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Save `to_frame()` as CSV, with a column of 0, 1 or nothing for each node that is used.

        Parameters
        ----------
        path
            The file to write.
        """
        sets, used = self.sets, {name for holds in self._sets for name, _ in holds}
        names = [name for name in self.network.names if name in used]
        rows = [[str(int(holds[n])) if n in holds else "" for n in names] for holds in sets]
        cells = np.array(rows, object).reshape(len(sets), len(names))
        write_csv(with_node_columns(self.to_frame(), names, cells), path)

    def _data(self) -> dict[str, Any]:
        return network_fields(self.network) | {
            "target": self.target,
            "asynchronous": self.asynchronous,
            "max_size": self.max_size,
            "allowed_nodes": self.nodes,
            "kinds": self.kinds,
            "complete": self.complete,
            "stopped": self.stopped,
            "sets": self.sets,
            "undecided": self.undecided,
        }


def _in_words(holds: Iterable[tuple[str, bool]]) -> str:
    return ", ".join(f"{name}={'on' if on else 'off'}" for name, on in holds) or "(none)"
