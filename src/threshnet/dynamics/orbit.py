"""One trajectory as a result: the way to an attractor, and the attractor."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.states import States, to_text
from threshnet.results import Result, counted, network_fields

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
        (steps + 1, N), each state once.
    transient
        The step at which the attractor is first reached, or None if no state has repeated.
    """

    network: Network
    states: States
    transient: int | None

    @classmethod
    def of(cls, network: Network, start: ArrayLike, *, max_steps: int | None = None) -> "Orbit":
        """Follow `start` until it repeats, or for `max_steps` steps."""
        states = checked_network(network).trajectory(start, max_steps=max_steps)
        repeats = np.flatnonzero((states == network.step(states[-1])).all(axis=1))
        return cls(network, states, int(repeats[0]) if len(repeats) else None)

    @property
    def period(self) -> int | None:
        """The length of the attractor, if one was reached."""
        return None if self.transient is None else len(self.states) - self.transient

    def summary(self) -> str:
        if self.transient is None:
            ending = f"No state has repeated in {counted(len(self.states) - 1, 'step')}."
        else:
            kind = "a fixed point" if self.period == 1 else f"a cycle of period {self.period:,}"
            ending = f"Reaches {kind} after {counted(self.transient, 'step')}."
        return f"{self.network.describe()}\n{ending}"

    def to_frame(self) -> "pd.DataFrame":
        """One row a step, and one column a node."""
        import pandas as pd

        frame = pd.DataFrame(self.states, columns=list(self.network.names))
        frame.insert(0, "step", np.arange(len(frame)), allow_duplicates=True)
        return frame

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON."""
        found = {"transient": self.transient, "period": self.period, "states": to_text(self.states)}
        return {**network_fields(self.network), **found}
