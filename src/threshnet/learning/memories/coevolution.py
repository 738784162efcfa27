"""The coupled system: states that move fast, under weights that move slowly."""

import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.learning.arrays import EPSILON, finite_array
from threshnet.learning.crosstalk import Compensation, CrosstalkLike, as_crosstalk
from threshnet.learning.memories.patterns import Pairs, as_pairs
from threshnet.learning.memories.rules import RULES, first_weights
from threshnet.learning.memories.ties import grid_for, recoded, snap_to_multiples
from threshnet.learning.memories.training import Diagonal, Rule, zeroes_diagonal
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.recoding import thresholds_for
from threshnet.network.states import Coding, States, from_bits
from threshnet.results import Result
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import one_of, positive_number, whole_number
from threshnet.runtime.memory import require_memory

if TYPE_CHECKING:
    import pandas as pd

_RECORDS = 10  # by default, besides the start
_NOISE = 512 * EPSILON  # what rounding adds up to over the span of a slow rule's memory
_DIVERGED = 1e6  # times the size of the first weights, or of any limit


@dataclass(frozen=True, eq=False, repr=False)
class Coevolution(Result):
    """A network as it was while it learned.

    Attributes
    ----------
    updates : ndarray of int
        The number of weight updates at each record, from 0 to the last.
    networks : tuple of Network
        The network at each record. `landscape` and all else accept them.
    states : (steps + 1, N) ndarray or None
        Every state of a network that learned from its own activity.
    rule, rate, ratio
        As given to `coevolve`.
    """

    updates: NDArray[np.int64]
    networks: tuple[Network, ...]
    states: States | None
    rule: str
    rate: float
    ratio: int

    @property
    def network(self) -> Network:
        """The last of `networks`."""
        return self.networks[-1]

    def summary(self) -> str:
        source = "the patterns" if self.states is None else "its own states"
        return (
            f"{self.updates[-1]} updates by the {self.rule} rule at rate {self.rate:g}, each from "
            f"{self.ratio} of {source}\nRecords: {len(self.networks)}, of {self.network.describe()}"
        )

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        weights = [finite_array("weights", network.weights) for network in self.networks]
        norms = [np.linalg.norm(matrix) for matrix in weights]
        changes = [0.0, *(np.linalg.norm(b - a) for a, b in itertools.pairwise(weights))]
        return pd.DataFrame({"update": self.updates, "norm": norms, "change": changes})


def coevolve(
    network: Network,
    updates: int,
    *,
    patterns: ArrayLike | None = None,
    targets: ArrayLike | None = None,
    start: ArrayLike | None = None,
    rule: Rule | Literal["oja"] = "clamped",
    rate: float = 0.01,
    ratio: int | None = None,
    crosstalk: CrosstalkLike = 0.0,
    compensate: Compensation = False,
    diagonal: Diagonal = "auto",
    record_every: int | None = None,
    seed: int = 0,
) -> Coevolution:
    """Let a network learn, from patterns that are presented in turn or else from its own activity.

    The weights stand still for `ratio` steps, and then move by `rate` times the mean of those
    steps' increments. So they relax over about `ratio / rate` steps. Learning reads the states
    as spins, and leaves the spin thresholds and the conventions as they are.

    Parameters
    ----------
    network : Network
        Where learning starts. The weights' scale matters: the rules lead to weights of about 1.
    updates : int
    patterns, targets : (P, N) array_like or None
        As for `learn`. Without them each state is an input, and the next is its target.
    start : state or None
        The first state of its own activity; by default a random one.
    rule : {"clamped", "delta", "subspace", "oja"}
        A rule of `learn`, or the paper's plain rule for each row, which collapses the weights to
        rank one. The subspace rule moves W'W, so it starts from positive semidefinite weights.
    rate : float
        The rule's eta, which is divided by N for all but the clamped rule. Up to 1 is usual.
    ratio : int or None
        Steps for each update: by default 1, or one pass through the patterns.
    crosstalk, compensate, diagonal
        As for `learn`. "auto" keeps the diagonal under the network's own activity. A zeroed
        diagonal still learns, but does not act.
    record_every : int or None
        Updates between records. By default there are about ten.
    seed : int
    """
    updates, rate = whole_number("updates", updates), positive_number("rate", rate)
    every = _interval("record_every", record_every, default=max(1, updates // _RECORDS))
    change = RULES[one_of("rule", rule, RULES)]
    blur = as_crosstalk(crosstalk, checked_network(network).size).compensated(compensate)
    if patterns is None and targets is None:
        source: _Source = _Activity(network, start, seed, ratio, updates)
        zeroed = zeroes_diagonal(diagonal, rule, associative=True) and diagonal != "auto"
    elif patterns is not None and start is None:
        source = _Presentation(pairs := as_pairs(patterns, targets, network.names), ratio)
        zeroed = zeroes_diagonal(diagonal, rule, pairs.associative)
    else:
        raise ValueError("`targets` goes with `patterns`, and `start` goes without them.")
    require_memory(24 * network.size**2 * (2 + updates // every), "Recording these networks")

    spin = _same_weights_in("spin", network)
    weights = first_weights(spin, rule)
    bound = _DIVERGED * max(1, blur.norm, np.abs(weights).max())
    recorded = {0: network}
    for update in range(1, updates + 1):
        x, y = source.next_pairs(functools.partial(_acting, spin, weights, zeroed))
        weights = change(weights, x, y, blur.apply(x), rate / source.ratio)
        if not np.abs(weights).max() < bound:
            raise ValueError(
                f"The weights diverged at update {update}. Use a rate below {rate:g} or, if the "
                "crosstalk is above its critical error, compensate it."
            )
        if update % every == 0 or update == updates:
            recorded[update] = _same_weights_in(network.coding, _acting(spin, weights, zeroed))
    networks = tuple(recorded.values())
    return Coevolution(np.array([*recorded]), networks, source.states(), rule, rate, source.ratio)


def _interval(name: str, value: int | None, *, default: int) -> int:
    return default if value is None else whole_number(name, value, least=1)


def _same_weights_in(coding: Coding, network: Network) -> Network:
    """Change the thresholds alone. Unlike the dynamics, learning depends on the weights' scale."""
    if coding == network.coding or (coding == "binary" and not network.thresholds.any()):
        return recoded(network, coding)
    thresholds = thresholds_for(coding, network.weights, network.thresholds)
    return network.replace(thresholds=thresholds, coding=coding)


def _acting(spin: Network, weights: Floats, zeroed: bool) -> Network:
    """The network under the weights as they now stand."""
    acting = weights.copy()
    if zeroed:
        np.fill_diagonal(acting, 0)
    rough = ~snap_to_multiples(acting, _NOISE * np.abs(weights).max())
    if rough.any():  # on a grid they carry over to binary coding as they are
        grid = grid_for(np.abs(acting).sum(axis=1).max())
        acting[rough] = np.rint(acting[rough] / grid) * grid
    return spin.replace(weights=acting)


class _Presentation:
    """Patterns shown in turn, whatever the network does."""

    def __init__(self, pairs: Pairs, ratio: int | None) -> None:
        self.ratio = _interval("ratio", ratio, default=len(pairs.inputs))
        self._pairs, self._shown = pairs, 0

    def next_pairs(self, network: Callable[[], Network]) -> tuple[Floats, Floats]:
        turns = (self._shown + np.arange(self.ratio)) % len(self._pairs.inputs)
        self._shown += self.ratio
        return self._pairs.inputs[turns], self._pairs.targets[turns]

    def states(self) -> None:
        return None


class _Activity:
    """The network's own states, each with its successor."""

    def __init__(
        self, network: Network, start: ArrayLike | None, seed: int, ratio: int | None, updates: int
    ) -> None:
        self.ratio = _interval("ratio", ratio, default=1)
        steps, size = updates * self.ratio, network.size
        require_memory(11 * steps * size, f"Recording {steps} states")
        random = np.random.default_rng(whole_number("seed", seed))
        first = network.bits(random.random(size) < 0.5 if start is None else start)
        if first.ndim != 1:
            raise ValueError(f"`start` must be one state, got shape {first.shape}.")
        self._bits = np.tile(first, (steps + 1, 1))
        self._coding, self._time = network.coding, 0

    def next_pairs(self, network: Callable[[], Network]) -> tuple[Floats, Floats]:
        form, run = network().form, self._bits[self._time : self._time + self.ratio + 1]
        for step in range(self.ratio):
            run[step + 1] = form.step(run[step : step + 1], 1)
        self._time += self.ratio
        spins = 2.0 * run - 1
        return spins[:-1], spins[1:]

    def states(self) -> States:
        return from_bits(self._bits, self._coding)


_Source: TypeAlias = _Presentation | _Activity
