"""A network that learns while it runs: its states change quickly, and its weights slowly."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.learning.arrays import finite_array, frozen
from threshnet.learning.crosstalk import Compensation, CrosstalkLike, as_crosstalk
from threshnet.learning.memories.patterns import as_pairs
from threshnet.learning.memories.rules import Diagonal, find_rule, require_connections
from threshnet.learning.memories.sources import Activity, Learner, Presentation
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.states import States, to_text
from threshnet.results import Evidence, Result, network_fields, records
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import one_of, positive_number, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory

if TYPE_CHECKING:
    import pandas as pd

_RECORDS = 10  # the default number of records after the start
_LARGEST_START = 1e9  # beside larger weights, the updates would be lost in rounding
_DIVERGED = 1e6  # relative to the initial weights, or to the largest limit that a rule can have


@dataclass(frozen=True, eq=False, repr=False)
class Coevolution(Result):
    """The record of a network while it learned.

    Attributes
    ----------
    updates : ndarray of int
        The number of weight updates that had been made at each record. The first is 0.
    networks : tuple of Network
        The network at each record. These are ordinary networks, so any analysis accepts them.
    states : (steps + 1, N) ndarray or None
        Every state that the network visited, or None if it learned from given patterns.
    rule : str
        The name of the learning rule.
    rate : float
        The learning rate.
    ratio : int
        The number of steps for each weight update.
    """

    updates: NDArray[np.int64]
    networks: tuple[Network, ...]
    states: States | None
    rule: str
    rate: float
    ratio: int

    @property
    def network(self) -> Network:
        """The network after the last update."""
        return self.networks[-1]

    @property
    def evidence(self) -> Evidence:
        return "exact"

    def summary(self) -> str:
        source = "the patterns" if self.states is None else "its own states"
        return (
            f"{self.updates[-1]} updates by the {self.rule} rule at rate {self.rate:g}, each from "
            f"{self.ratio} of {source}\nRecords: {len(self.networks)}, of {self.network.describe()}"
        )

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._columns())

    def _data(self) -> dict[str, Any]:
        return network_fields(self.network) | {
            "rule": self.rule,
            "rate": self.rate,
            "ratio": self.ratio,
            "records": records(self._columns()),
            "states": None if self.states is None else to_text(self.states),
            "weights": finite_array("weights", self.network.weights),
            "thresholds": self.network.thresholds,
        }

    def _columns(self) -> dict[str, Any]:
        weights = [finite_array("weights", network.weights) for network in self.networks]
        norms = [np.linalg.norm(matrix) for matrix in weights]
        changes = [0.0, *(np.linalg.norm(b - a) for a, b in itertools.pairwise(weights))]
        return {"update": self.updates, "norm": norms, "change": changes}


def coevolve(
    network: Network,
    updates: int,
    *,
    patterns: ArrayLike | None = None,
    targets: ArrayLike | None = None,
    start: ArrayLike | None = None,
    rule: str = "clamped",
    rate: float = 0.01,
    ratio: int | None = None,
    crosstalk: CrosstalkLike = 0.0,
    compensate: Compensation = False,
    diagonal: Diagonal = "auto",
    record_every: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
) -> Coevolution:
    """Let a network learn step by step, from given patterns or from its own activity.

    The weights stay fixed for `ratio` steps. Then they change by `rate` times the mean of the
    increments from those steps, so they relax over about `ratio / rate` steps. The rule reads
    states as spins. The thresholds in spin coding and the network's conventions do not change.

    Parameters
    ----------
    network : Network
        The network before learning. The scale of its weights matters: the rules lead to weights
        of about 1, so larger ones take longer to be forgotten. Every node needs weights, so a
        network with logic rules that are not threshold functions is refused.
    updates : int
        The number of weight updates.
    patterns : (P, N) array_like, DataFrame, list of str or None
        Patterns to present in turn. With None, the network runs freely. Each of its states is
        then an input, and the next state is the target.
    targets : (P, N) array_like, DataFrame, list of str or None
        The state that should follow each pattern. By default it is the pattern itself.
    start : state or None
        The first state of a network that runs freely. By default it is random.
    rule : {"clamped", "delta", "subspace", "oja"}
        A rule of `learn`, or "oja" to give each neuron Oja's plain rule, under which the weights
        collapse to rank one. The subspace rule must start from positive semidefinite weights.
    rate : float
        The learning rate, usually at most 1. Every rule but the clamped one divides it by N.
    ratio : int or None
        The number of steps for each update. By default it is the number of patterns, or 1 for a
        network that runs freely.
    crosstalk : Crosstalk, matrix or float
        The crosstalk T. A number is the error rate of a chain.
    compensate : bool, Crosstalk, matrix or float
        True undoes the crosstalk exactly. Pass an estimate of the crosstalk to undo that instead.
    diagonal : {"auto", "keep", "zero"}
        What becomes of the self-weights, as in `learn`. For a network that runs freely, "auto"
        keeps them. A zeroed self-weight still learns, but has no effect on the neuron's state.
    record_every : int or None
        The number of updates between records. By default there are about ten records.
    seed : int
        The seed for the random first state.
    timeout : float or None
        The seconds after which to raise `Undecided`. None sets no limit.
    """
    deadline, size = Deadline(timeout), checked_network(network).size
    network.require_scale("Learning")
    updates, rate = whole_number("updates", updates), positive_number("rate", rate)
    every = _interval("record_every", record_every, default=max(1, updates // _RECORDS))
    chosen = find_rule(rule)
    if chosen.update is None:
        raise ValueError(f"The {rule} rule has no step-by-step form, so use `learn`.")
    mixing = as_crosstalk(crosstalk, size).compensated(compensate)
    if patterns is None and targets is None:
        ratio = _interval("ratio", ratio, default=1)
        source: Presentation | Activity = Activity(network, start, seed, ratio, updates, deadline)
        kept = np.full(size, one_of("diagonal", diagonal, ("auto", "keep", "zero")) != "zero")
    elif patterns is not None and start is None:
        pairs = as_pairs(patterns, targets, network.names)
        source = Presentation(pairs, _interval("ratio", ratio, default=len(pairs.inputs)))
        chosen.check_targets(pairs)
        kept = chosen.self_weights(pairs, diagonal)
    else:
        raise ValueError(
            "`targets` goes with `patterns`, and `start` is only for a network that runs freely."
        )
    require_memory(24 * size**2 * (2 + updates // every), "Recording these networks")

    weights = _initial_weights(network)
    chosen.check_start(weights)
    bound = _DIVERGED * max(1, mixing.norm, np.abs(weights).max())
    recorded, learner = {0: network}, Learner(network, kept)
    shown = mixed = np.empty(0)
    for update in range(1, updates + 1):
        deadline.check()
        x, y = source.next_pairs(learner, weights)
        if x is not shown:
            shown, mixed = x, x if mixing.error == 0 else mixing.apply(x)
        weights = chosen.update(weights, x, y, mixed, rate / source.ratio)
        if not (np.vdot(weights, weights) < bound**2 or np.abs(weights).max() < bound):
            raise ValueError(
                f"The weights diverged at update {update}. Use a rate below {rate:g} or, if the "
                "crosstalk is above its critical error, compensate it."
            )
        if update % every == 0 or update == updates:
            recorded[update] = learner.network(weights, network.coding)
    if updates and patterns is not None:
        require_connections(
            recorded[updates].weights, "Make fewer updates, or show fewer patterns."
        )
    counts, networks = frozen(np.array([*recorded])), tuple(recorded.values())
    return Coevolution(counts, networks, source.states(), rule, rate, source.ratio)


def _interval(name: str, value: int | None, *, default: int) -> int:
    return default if value is None else whole_number(name, value, least=1)


def _initial_weights(network: Network) -> Floats:
    weights = finite_array("weights", network.weights)
    if (largest := np.abs(weights).max()) > _LARGEST_START:
        raise ValueError(
            f"The weights reach {largest:.3g}, so the updates would be lost in rounding. Scale the "
            "weights down."
        )
    return weights
