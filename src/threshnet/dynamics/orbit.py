"""One trajectory as a result: the states from a start up to and around an attractor."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.dynamics.node_columns import with_node_columns
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.states import States, to_text
from threshnet.results import Evidence, Result, counted, network_fields

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Orbit(Result):
    """The states that a network visits from one start.

    Attributes
    ----------
    network
        The network that was run.
    states
        The states in the order visited, one in each row. No state is repeated.
    transient
        The step at which the attractor is first reached, or None if no state has repeated.
    """

    network: Network
    states: States
    transient: int | None

    @classmethod
    def of(cls, network: Network, start: ArrayLike, *, max_steps: int | None = None) -> "Orbit":
        """Run a network from one state until a state repeats.

        Parameters
        ----------
        network
            The network to run.
        start
            The first state.
        max_steps
            Stop after this many steps, even if no state has repeated. The default is no limit.
        """
        states = checked_network(network).trajectory(start, max_steps=max_steps)
        repeats = np.flatnonzero((states == network.step(states[-1])).all(axis=1))
        return cls(network, states, int(repeats[0]) if len(repeats) else None)

    @property
    def evidence(self) -> Evidence:
        """It is "exact" if the run reached an attractor, and "partial" if it was stopped before."""
        return "partial" if self.transient is None else "exact"

    @property
    def period(self) -> int | None:
        """The period of the attractor, or None if the run did not reach one."""
        return None if self.transient is None else len(self.states) - self.transient

    def summary(self) -> str:
        """The network's conventions, and where the run ended."""
        if self.transient is None:
            ending = f"No state has repeated in {counted(len(self.states) - 1, 'step')}."
        else:
            kind = "a fixed point" if self.period == 1 else f"a cycle of period {self.period:,}"
            ending = f"Reaches {kind} after {counted(self.transient, 'step')}."
        return f"{self.network.describe()}\n{ending}"

    def to_frame(self) -> "pd.DataFrame":
        """One row for each step, and one column for each node."""
        import pandas as pd

        steps = pd.DataFrame({"step": np.arange(len(self.states))})
        return with_node_columns(steps, self.network.names, self.states)

    def _data(self) -> dict[str, Any]:
        found = {"transient": self.transient, "period": self.period, "states": to_text(self.states)}
        return {**network_fields(self.network), **found}
