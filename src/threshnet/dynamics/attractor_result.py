"""What all results that list attractors have in common."""

import abc
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.attractor import Attractor, Attractors
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.node_columns import with_node_columns
from threshnet.dynamics.state_sets import StateSet, StateSets
from threshnet.network import Network
from threshnet.network.names import Node, as_nodes
from threshnet.network.states import States
from threshnet.results import Result, counted, network_fields, records, write_csv
from threshnet.runtime.arrays import Floats

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class AttractorResult(Result):
    """The base of every result that lists attractors.

    Attributes
    ----------
    network
        The network that was analysed.
    listing
        The attractors' states in flat arrays, in the order of `attractors`.
    """

    network: Network
    listing: Cycles | StateSets

    @property
    def attractors(self) -> Attractors[Any]:
        """The attractors, as a sequence that is cheap even if there are millions."""
        return Attractors(self)

    @abc.abstractmethod
    def columns(self) -> dict[str, NDArray[Any]]:
        """What is known of the attractors besides their states: one array for each quantity."""

    @property
    def cycles(self) -> Cycles:
        """The states of all attractors in flat arrays. Complex attractors raise a `ValueError`."""
        if isinstance(self.listing, Cycles):
            return self.listing
        if self.listing.complex:
            raise ValueError(
                "This needs fixed points or cycles, but the result has "
                f"{counted(self.complex_count, 'complex attractor')}."
            )
        return self.listing.members

    @property
    def periods(self) -> NDArray[Any]:
        """The period of each attractor, as one array. It has None for a complex attractor."""
        return self.listing.periods

    @property
    def sizes(self) -> NDArray[Any]:
        """The number of states in each attractor, as one array. It has None for an unknown size."""
        return self.listing.sizes

    @property
    def fixed_point_count(self) -> int:
        """How many of the attractors are fixed points."""
        return len(self.listing) - self.cycle_count - self.complex_count

    @property
    def cycle_count(self) -> int:
        """How many of the attractors are cycles with a period above 1."""
        return int(np.count_nonzero(self.periods > 1)) if isinstance(self.listing, Cycles) else 0

    @property
    def complex_count(self) -> int:
        """How many of the attractors are complex, which takes asynchronous updates."""
        return 0 if isinstance(self.listing, Cycles) else len(self.listing.complex)

    @property
    def lists_every_attractor(self) -> bool:
        """Whether it is proved that the network has no other attractor, of any period."""
        whole = getattr(self, "complete", True) and getattr(self, "max_period", None) is None
        return self.evidence == "exact" and whole

    def activity(self, nodes: Node | Iterable[Node] | None = None) -> Floats:
        """The long-run share of time that nodes are on, with one row for each attractor.

        It is NaN where it cannot be computed. If the call that gave this result had a `timeout`,
        the complex attractors get that much time again, and what is not found by then is NaN too.

        Parameters
        ----------
        nodes
            The names or positions of the nodes, one for each column. The default is all nodes.
        """
        if nodes is None:
            return self.listing.activity(np.arange(self.network.size))
        return self.listing.activity(
            np.array([*map(self.network.index, as_nodes(nodes))], np.int64)
        )

    def phenotypes(
        self, markers: Node | Iterable[Node], *, by_inputs: bool = True
    ) -> "pd.DataFrame":
        """Group the attractors by what the markers do in them, with the largest group first.

        Each input and marker has a column, which says "on", "off" or "oscillating", or "unknown"
        where that is not proved. `attractors` counts the group's attractors. If the result has
        shares, `fraction` is their sum, and so is `basin` or `hits`. A sample adds `low` and
        `high`, which hold for all rows together with 95% confidence, and a last row for runs that
        are "unsettled". The column `evidence` is "exact" only if every attractor of the network is
        in its proper row. Otherwise it is "partial" or "estimate", and the counts may be too low.

        Parameters
        ----------
        markers
            The names or positions of the nodes that tell phenotypes apart.
        by_inputs
            Whether each combination of the inputs' values has rows of its own. False pools them.

        Examples
        --------
        >>> from threshnet import landscape
        >>> clock = Network.from_rules({"A": "S & !A"})
        >>> landscape(clock).phenotypes("A")
             S            A  attractors  basin  fraction evidence
        0  off          off           1      2       0.5    exact
        1   on  oscillating           1      2       0.5    exact
        """
        from threshnet.dynamics.phenotypes import phenotype_table

        return phenotype_table(self, markers, by_inputs)

    def census(self) -> str:
        """How many attractors of each kind there are, in words."""
        fixed = counted(self.fixed_point_count, "fixed point")
        if isinstance(self.listing, Cycles):
            return f"{fixed} and {counted(self.cycle_count, 'cycle')}"
        return f"{fixed} and {counted(self.complex_count, 'complex attractor')}"

    def to_frame(self) -> "pd.DataFrame":
        """One row for each attractor. `states` has its states as text, with spaces between them."""
        return self._preview(len(self.listing))

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Save `to_frame()` as CSV, followed by a column for each node with its `activity`.

        Parameters
        ----------
        path
            The file to write.
        """
        write_csv(with_node_columns(self.to_frame(), self.network.names, self.activity()), path)

    def to_dict(self) -> dict[str, Any]:
        """The result and its `evidence` as plain data, which is valid JSON."""
        # The entries are plain already, and to convert millions a second time would be slow.
        return self.overview() | {"attractors": self.entries(0, len(self.listing))}

    def overview(self) -> dict[str, Any]:
        """The entries of `to_dict` other than the list of attractors."""
        return super().to_dict()

    def entries(self, start: int, stop: int) -> list[dict[str, Any]]:
        """A part of the list of attractors in `to_dict`.

        Parameters
        ----------
        start, stop
            The position of the first attractor, and the position after the last.
        """
        part, columns = self._part(start, stop)
        return records(columns | {"states": part.texts()})

    def _attractor(self, number: int, states: States | StateSet) -> Attractor:
        """Build one of `attractors`. A result that knows more about them overrides this."""
        return Attractor(self.network, states)

    @abc.abstractmethod
    def _totals(self) -> dict[str, Any]:
        """The entries of `overview` that are particular to this kind of result."""

    def _data(self) -> dict[str, Any]:
        counts = {"fixed_points": self.fixed_point_count, "cycles": self.cycle_count}
        if isinstance(self.listing, StateSets):
            counts["complex_attractors"] = self.complex_count
        return network_fields(self.network) | counts | self._totals()

    def _stretch(self, start: int, stop: int) -> Cycles | StateSets:
        """Some consecutive attractors, measured within the `timeout` of the call, to show them."""
        part = self.listing.take(np.arange(start, min(stop, len(self.listing))))
        return part.measured() if isinstance(part, StateSets) else part

    def _part(self, start: int, stop: int) -> tuple[Cycles | StateSets, dict[str, NDArray[Any]]]:
        """Some consecutive attractors, and all columns about them except their states."""
        part = self._stretch(start, stop)
        columns = {name: column[start:stop] for name, column in self.columns().items()}
        return part, part.descriptions() | columns

    def _preview(self, rows: int) -> "pd.DataFrame":
        import pandas as pd

        part, columns = self._part(0, rows)
        numbers = np.arange(len(part))
        return pd.DataFrame({"attractor": numbers, **columns, "states": part.joined_texts()})
