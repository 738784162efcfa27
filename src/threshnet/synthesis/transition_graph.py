"""States and the transitions among them, in spins: what every search reads."""

import functools
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from threshnet.runtime.arrays import Integers, Spins


@dataclass(frozen=True, eq=False)
class Chart:
    """Transition t goes from `states[sources[t]]` to `states[targets[t]]`.

    Attributes
    ----------
    flips
        -1 for each transition that goes to the target's mirror image instead, or else 1. With
        these, a self-dual network's cycles need list only one state of each mirror pair.
    letters
        For each transition, the values of input neurons, which follow the others and stay as
        they are.
    """

    states: Spins
    sources: Integers
    targets: Integers
    self_dual: bool
    flips: Spins | None = field(default=None, kw_only=True)
    letters: Spins | None = field(default=None, kw_only=True)

    @classmethod
    def of_cycles(
        cls, states: Spins, lengths: list[int], mirrored: list[bool], *, self_dual: bool
    ) -> "Chart":
        """Cycles laid end to end. A `mirrored` one is listed half way round."""
        ends, flips = np.cumsum(lengths) - 1, np.ones(len(states), np.int8)
        sources, targets = np.arange(len(states)), np.arange(1, len(states) + 1)
        targets[ends] -= lengths
        flips[ends[mirrored]] = -1
        return cls(states, sources, targets, self_dual, flips=flips)

    @property
    def size(self) -> int:
        """The number of neurons, apart from input neurons."""
        return int(self.states.shape[1])

    @functools.cached_property
    def signs(self) -> Spins:
        """`flips`, even if there are none."""
        return np.ones(len(self.sources), np.int8) if self.flips is None else self.flips

    @functools.cached_property
    def inputs(self) -> Spins:
        """The state before each transition, as the weights see it."""
        return np.ascontiguousarray(self.with_bias(self._lettered(self.states[self.sources])))

    @functools.cached_property
    def outputs(self) -> Spins:
        """The state after each transition."""
        return self._lettered(self.states[self.targets] * self.signs[:, None])

    def with_bias(self, states: Spins) -> Spins:
        """States with a last column of ones, if there are thresholds."""
        return states if self.self_dual else np.hstack([states, np.ones((len(states), 1), np.int8)])

    def with_hidden(self, values: Spins) -> Self:
        """The same with more neurons, which take these values."""
        return replace(self, states=np.hstack([self.states, values]))

    def _lettered(self, states: Spins) -> Spins:
        return states if self.letters is None else np.hstack([states, self.letters])


class Solution(NamedTuple):
    """The hidden neurons' values in each state of a chart, and weights for all neurons."""

    hidden: Spins
    weights: Integers

    @property
    def hidden_count(self) -> int:
        """The number of hidden neurons."""
        return int(self.hidden.shape[1])

    def padded(self, chart: Chart, count: int) -> "Solution":
        """The same dynamics with `count` hidden neurons: the new ones do as neuron 0 does."""
        size, extra = len(self.weights), count - self.hidden_count
        rows = np.vstack([self.weights, self.weights[[0] * extra]])
        weights = np.insert(rows, [size] * extra, 0, axis=1) if extra else rows
        return Solution(np.hstack([self.hidden, chart.states[:, [0] * extra]]), weights)
