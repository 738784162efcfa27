"""What `stationary` returns."""

import functools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.dynamics.markov.free_states import FreeStates
from threshnet.dynamics.markov.result import rounded_up
from threshnet.dynamics.noise import Noise
from threshnet.network import Network
from threshnet.network.states import States, from_bits, to_text
from threshnet.results import Evidence, Result, counted, network_fields, records
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import whole_number

if TYPE_CHECKING:
    import pandas as pd

_EXPORTED = 100  # of the likeliest states


@dataclass(frozen=True, eq=False, repr=False)
class Stationary(Result):
    """The share of time that a noisy network spends in each state, in the long run.

    Attributes
    ----------
    network
        The network that was analysed.
    chances
        The chance of every state of the free nodes. Entry s has the k-th free node on if the
        number s has bit k.
    temperature
        The temperature, in the units of the weights.
    tie_noise
        The chance that a node at an exact tie goes against the tie rule.
    asynchronous
        Whether one random node is updated at a time.
    error_bound
        The most by which the chance of any state or set of states can be wrong. It is at most 1e-8.
    method
        "Boltzmann" or "Peretto" if that formula applies, and otherwise "balance equations".
    """

    network: Network
    chances: Floats
    temperature: float
    tie_noise: float
    asynchronous: bool
    error_bound: float
    method: str

    @property
    def evidence(self) -> Evidence:
        """It is always "exact"."""
        return "exact"

    @property
    def activity(self) -> Floats:
        """The chance that each node is on."""
        return self._states.activity(self.chances)

    def probability(self, states: ArrayLike) -> Any:
        """Return the chance of a state, or an array of them for a batch of states.

        Parameters
        ----------
        states
            (N,) or (batch, N), in any form that `Network.step` takes. A state in which a held node
            has the other value has chance 0.
        """
        bits = self.network.replace(held=None).bits(states)
        possible = (bits == self.network.bits(bits)).all(axis=-1)
        chances = self.chances[self._states.numbers(bits)] * possible
        return chances if bits.ndim == 2 else float(chances)

    def likeliest(self, top: int = 10) -> tuple[States, Floats]:
        """Return the likeliest states, one in each row, and their chances.

        Parameters
        ----------
        top
            How many states to return.
        """
        numbers = np.argsort(-self.chances, kind="stable")[: whole_number("top", top, least=1)]
        return from_bits(self._states.bits(numbers), self.network.coding), self.chances[numbers]

    def summary(self) -> str:
        """The noise, the network's conventions, and the error bound."""
        noise = Noise(self.temperature, self.tie_noise).describe(self.network)
        updates = "asynchronous updates" if self.asynchronous else None
        return (
            f"Exact stationary distribution over {counted(len(self.chances), 'state')}: {noise}\n"
            f"{self.network.describe(updates=updates)}\n"
            f"No chance is wrong by more than {rounded_up(self.error_bound)}."
        )

    def to_frame(self) -> "pd.DataFrame":
        """One row for each node, with its `activity`."""
        import pandas as pd

        return pd.DataFrame({"node": self.network.names, "activity": self.activity})

    @functools.cached_property
    def _states(self) -> FreeStates:
        return FreeStates(self.network)

    def _data(self) -> dict[str, Any]:
        names = "asynchronous", "temperature", "tie_noise", "method", "error_bound", "activity"
        states, chances = self.likeliest(_EXPORTED)
        likeliest = records({"state": to_text(states), "probability": chances})
        own = {name: getattr(self, name) for name in names}
        return network_fields(self.network) | own | {"likeliest": likeliest}
