"""The result of `robustness`."""

import functools
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.node_columns import with_node_columns
from threshnet.dynamics.sampling.confidence import RISK, lower_limit, upper_limit
from threshnet.dynamics.sampling.result import ASYNCHRONOUS
from threshnet.dynamics.state_sets import StateSets
from threshnet.network import Network
from threshnet.results import Evidence, Result, counted, network_fields, records, write_csv
from threshnet.runtime.arrays import Floats, Integers

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Robustness(Result):
    """Where the network goes after one node of an attractor is flipped.

    All states of an attractor, and all free nodes, are equally likely to be flipped.

    Attributes
    ----------
    network
        The network that was analysed.
    listing
        The attractors that were examined, in the order given, and then others that flips reached.
    by_neuron
        The chance of returning, with a row for each attractor examined and a column for each
        flipped node. It is NaN for a held node.
    sources, destinations, shares
        The share `shares[k]` of the flips of attractor `sources[k]` ends in attractor
        `destinations[k]`. Both are positions in `listing`, and -1 means that the runs did not
        settle. They are sorted by source, and then with the largest share first.
    complete
        Whether the attractors examined are proved to be all that the network has.
    repeats, seed
        The number of asynchronous runs from each flip, and their seed. Both are None if
        nothing was sampled.
    """

    network: Network
    listing: Cycles | StateSets
    by_neuron: Floats
    sources: Integers
    destinations: Integers
    shares: Floats
    complete: bool
    repeats: int | None
    seed: int | None

    @property
    def asynchronous(self) -> bool:
        """Whether one random node was updated at a time."""
        return isinstance(self.listing, StateSets)

    @property
    def cycles(self) -> Cycles:
        """The states of `listing`. A complex attractor is given by just one of its states."""
        return self.listing.members if isinstance(self.listing, StateSets) else self.listing

    @property
    def evidence(self) -> Evidence:
        """It is "estimate" if the flips were sampled.

        Otherwise it is "exact" if every attractor was examined and every flip settled, and
        "partial" if not.
        """
        if self.repeats is not None:
            return "estimate"
        return "exact" if self.complete and not self.unsettled.any() else "partial"

    @property
    def survival(self) -> Floats:
        """For each attractor, the chance that the network returns to any of its states."""
        return self._total(self.destinations == self.sources)

    @property
    def unsettled(self) -> Floats:
        """The share of each attractor's flips that did not settle."""
        return self._total(self.destinations < 0)

    @functools.cached_property
    def intervals(self) -> Floats:
        """A (low, high) for each `survival`, which allows that unsettled runs may still return.

        If the flips were sampled, all intervals hold together with 95% confidence. Otherwise they
        are certain.
        """
        least, most = self.survival, self.survival + self.unsettled
        if self.repeats is None:
            return np.column_stack((least, most))
        # Readers pick out the most and the least robust attractor, so the risk is shared.
        runs, risk = self.repeats * len(self.network.free), RISK / (2 * len(least))
        low = lower_limit(np.rint(least * runs), runs, risk)
        return np.column_stack((low, upper_limit(np.rint(most * runs), runs, risk)))

    def summary(self) -> str:
        """What was examined, how, and the range of survival."""
        how = "Every flip of every state was followed."
        if self.asynchronous:
            how = "Exact: the chances were computed for every flip of every state."
        if self.repeats is not None:
            how = f"Sampled: {counted(self.repeats, 'run')} from each flip (seed {self.seed})."
        if self.unsettled.any():
            how += (
                " Some runs did not settle. They do not count as returns, but the intervals allow "
            )
            how += "that they may."
        which = "all that there are" if self.complete else "there may be others"
        least, most = f"{self.survival.min():.1%}", f"{self.survival.max():.1%}"
        chance = least if least == most else f"from {least} to {most}"
        return (
            f"{counted(len(self.by_neuron), 'attractor')} examined ({which}). The chance of "
            f"surviving one flip is {chance}.\n"
            f"{self.network.describe(updates=ASYNCHRONOUS if self.asynchronous else None)}\n{how}"
        )

    def to_frame(self) -> "pd.DataFrame":
        """One row for each attractor examined.

        Its `method` is "exact", "sampled", or "lower bound" if some flips did not settle.
        """
        import pandas as pd

        return pd.DataFrame(self._columns() | {"states": self._examined().joined_texts()})

    def to_csv(self, path: str | os.PathLike[str]) -> None:
        """Save `to_frame()` as CSV, followed by each node's share of time on in the attractor.

        Parameters
        ----------
        path
            The file to write.
        """
        activity = self._examined().activity(np.arange(self.network.size))
        write_csv(with_node_columns(self.to_frame(), self.network.names, activity), path)

    def transitions(self) -> "pd.DataFrame":
        """One row for each source and destination, with the destination's states."""
        import pandas as pd

        texts = [*self.listing.joined_texts(), "unsettled"]
        return pd.DataFrame(self._moves() | {"states": [texts[i] for i in self.destinations]})

    def _data(self) -> dict[str, Any]:
        return {
            **network_fields(self.network),
            "complete": self.complete,
            "asynchronous": self.asynchronous,
            "repeats": self.repeats,
            "seed": self.seed,
            "states": self.listing.texts(),
            "attractors": records(self._columns() | {"by_neuron": self.by_neuron}),
            "transitions": records(self._moves()),
        }

    def _examined(self) -> Cycles | StateSets:
        return self.listing.take(np.arange(len(self.by_neuron)))

    def _total(self, chosen: Any) -> Floats:
        return np.bincount(self.sources, self.shares * chosen).astype(np.float64).clip(0, 1)

    def _columns(self) -> dict[str, Any]:
        return {
            "attractor": np.arange(len(self.by_neuron)),
            "period": self._examined().periods,
            "survival": self.survival,
            "low": self.intervals[:, 0],
            "high": self.intervals[:, 1],
            "unsettled": self.unsettled,
            "method": self._methods(),
        }

    def _moves(self) -> dict[str, Any]:
        return {
            "source": self.sources,
            "destination": self.destinations,
            "share": self.shares,
            "method": self._methods()[self.sources],
        }

    def _methods(self) -> NDArray[np.str_]:
        if self.repeats is not None:
            return np.full(len(self.by_neuron), "sampled")
        return np.where(self.unsettled > 0, "lower bound", "exact")
