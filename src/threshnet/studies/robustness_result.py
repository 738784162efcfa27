"""Where attractors went after one flip."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.sampling.confidence import RISK, lower_limit, upper_limit
from threshnet.dynamics.sampling.result import ASYNCHRONOUS
from threshnet.network import Network
from threshnet.results import Result, counted, network_fields, records
from threshnet.runtime.arrays import Floats, Integers

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Robustness(Result):
    """Where attractors go after one flip, over all their states and free neurons.

    Attributes
    ----------
    network
        The network that was analysed.
    cycles
        The attractors that were examined, in the order given, and then others that flips reached.
    by_neuron
        (examined, N): the chance of coming back after a flip of each neuron; NaN if it is held.
    sources, destinations, shares
        The share of each attractor's flips that end in each of `cycles`, or in -1 if they did not
        settle. By source, and then largest first.
    complete
        Whether the attractors examined are proved to be all that the network has.
    repeats, seed
        Of the asynchronous runs from each flip; None if the updates are not random.
    """

    network: Network
    cycles: Cycles
    by_neuron: Floats
    sources: Integers
    destinations: Integers
    shares: Floats
    complete: bool
    repeats: int | None
    seed: int | None

    @property
    def survival(self) -> Floats:
        """The chance that each attractor comes back, in any phase."""
        return self._total(self.destinations == self.sources)

    @property
    def unsettled(self) -> Floats:
        """The share of each attractor's flips that did not settle."""
        return self._total(self.destinations < 0)

    @functools.cached_property
    def intervals(self) -> Floats:
        """(low, high) for `survival`: at 95% if it is sampled, and otherwise certain."""
        if self.repeats is None:
            return np.column_stack((self.survival, self.survival + self.unsettled))
        runs = self.repeats * len(self.network.free)
        hits = np.rint(self.survival * runs)
        return np.column_stack(
            [limit(hits, runs, RISK / 2) for limit in (lower_limit, upper_limit)]
        )

    def summary(self) -> str:
        """What was examined, how, and the range of survival."""
        how = "Every flip of every state was followed."
        if self.repeats is not None:
            how = f"Sampled: {counted(self.repeats, 'run')} from each flip (seed {self.seed})."
        if self.unsettled.any():
            how += " Some did not settle, and do not count as survivals."
        which = "all that there are" if self.complete else "there may be others"
        return (
            f"{counted(len(self.by_neuron), 'attractor')} examined ({which}). The chance of "
            f"surviving one flip is from {self.survival.min():.1%} to {self.survival.max():.1%}.\n"
            f"{self.network.describe(updates=ASYNCHRONOUS if self.repeats else None)}\n{how}"
        )

    def to_frame(self) -> "pd.DataFrame":
        """One row for each attractor examined.

        Its `method` is "exact", "sampled", or "lower bound" if some flips did not settle.
        """
        import pandas as pd

        states = [" ".join(cycle) for cycle in self.cycles.texts()[: len(self.by_neuron)]]
        return pd.DataFrame(self._columns() | {"states": states})

    def transitions(self) -> "pd.DataFrame":
        """One row for each source and destination, with the destination's states."""
        import pandas as pd

        texts = [*map(" ".join, self.cycles.texts()), "unsettled"]
        return pd.DataFrame(self._moves() | {"states": [texts[i] for i in self.destinations]})

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON."""
        return {
            **network_fields(self.network),
            "complete": self.complete,
            "asynchronous": self.repeats is not None,
            "repeats": self.repeats,
            "seed": self.seed,
            "states": self.cycles.texts(),
            "attractors": records(self._columns() | {"by_neuron": self.by_neuron}),
            "transitions": records(self._moves()),
        }

    def _total(self, chosen: Any) -> Floats:
        return np.bincount(self.sources, self.shares * chosen).astype(np.float64)

    def _columns(self) -> dict[str, Any]:
        return {
            "attractor": np.arange(len(self.by_neuron)),
            "period": self.cycles.periods[: len(self.by_neuron)],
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
