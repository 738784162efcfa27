"""Whether two networks make the same transitions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from threshnet.logic.rule_network import GatedNetwork, network_of
from threshnet.logic.step_comparison import step_disagreement
from threshnet.network import Network, to_text
from threshnet.network.model import checked_network
from threshnet.network.names import default_names
from threshnet.network.states import States, from_bits
from threshnet.results import Evidence, Result, network_fields
from threshnet.runtime.arrays import Bits
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.design import DEFAULT_TIMEOUT

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Equivalence(Result):
    """The comparison of two networks. It is true if they are proved to agree on every state.

    Attributes
    ----------
    first : Network
        The first network.
    second : Network
        The second network, with its nodes in the order of the first.
    state : array or None
        A state on which the networks differ, in the coding of the first, or None if there is none.
    """

    first: Network
    second: Network
    state: States | None

    def __bool__(self) -> bool:
        return self.state is None

    @property
    def evidence(self) -> Evidence:
        """Always "exact": there is either a proof or a state on which the networks differ."""
        return "exact"

    def summary(self) -> str:
        if self.state is None:
            finding = "Equivalent: the two networks send every state to the same state."
        else:
            state, one, other = to_text(self._rows(self.state))
            finding = (
                f"Not equivalent: the first sends {state} to {one}, and the second to {other}."
            )
        return f"{finding}\nFirst: {self.first.describe()}\nSecond: {self.second.describe()}"

    def to_frame(self) -> "pd.DataFrame":
        """Whether each node is on in the state and in its two successors; empty if equivalent."""
        import pandas as pd

        rows = (
            ()
            if self.state is None
            else zip(self.first.names, *self._rows(self.state), strict=True)
        )
        return pd.DataFrame(rows, columns=["node", "state", "first", "second"])

    def _data(self) -> dict[str, Any]:
        texts = [] if self.state is None else to_text(self._rows(self.state))
        return {
            "first": network_fields(self.first),
            "second": network_fields(self.second),
            "equivalent": bool(self),
            "state": texts[0] if texts else None,
            "successors": texts[1:],
        }

    def _rows(self, state: States) -> Bits:
        return np.array([state, self.first.step(state > 0), self.second.step(state > 0)]) > 0


def equivalent(
    first: Network, second: Network, *, timeout: float | None = DEFAULT_TIMEOUT
) -> Equivalence:
    """Prove that two networks send every state to the same state, or find one where they do not.

    Parameters
    ----------
    first, second
        Networks with the same nodes. They may have weights or logical rules, and may differ in
        coding, tie rule and schedule. Nodes are matched by name, or by position if one network has
        only the default names x0, x1, ...
    timeout
        The seconds after which it raises `Undecided`, or None for no limit.

    Examples
    --------
    >>> spin = Network([[0, 1], [-1, 0]])
    >>> bool(equivalent(spin, Network([[0, 5], [-5, 0]], [2, -2], coding="binary")))
    True
    >>> equivalent(spin, Network([[0, 1], [-1, 0]], 0, coding="binary", tie="off")).state.shape
    (2,)
    """
    deadline, second = Deadline(timeout), _aligned(checked_network(second), checked_network(first))
    found = step_disagreement(first.form, second.form, deadline)
    return Equivalence(first, second, None if found is None else from_bits(found, first.coding))


def _aligned(network: Network, model: Network) -> Network:
    """The network with its nodes in the order of `model`."""
    if network.size != model.size:
        raise ValueError(f"The networks must have one size, got {model.size} and {network.size}.")
    if set(network.names) != set(model.names):
        if default_names(model.size).names not in (network.names, model.names):
            odd = min(set(network.names) ^ set(model.names))
            raise ValueError(f"The networks must have the same nodes, but only one has {odd!r}.")
        return network
    if (order := [network.index(name) for name in model.names]) == list(range(model.size)):
        return network
    if isinstance(network, GatedNetwork):
        formulas = [network.formulas[k] for k in order]
        return network_of(model.names, formulas, **network.conventions())
    weights, thresholds = network.weights[order][:, order], network.thresholds[order]
    return Network(weights, thresholds, names=model.names, **network.conventions())
