"""States and the transitions among them, written in spins. Every search reads this form."""

import functools
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np

from threshnet.runtime.arrays import Integers, Spins


@dataclass(frozen=True, eq=False)
class TransitionGraph:
    """Transition t goes from `states[sources[t]]` to `states[targets[t]]`.

    A value of 0 in `states` is missing.

    Attributes
    ----------
    self_dual
        Whether the network must have thresholds of zero.
    flips
        -1 for each transition that goes to the target's mirror image instead, and 1 for the others.
        This lets the cycles of a self-dual network list only one state of each mirror pair.
    input_values
        For each transition, the values of the input nodes. These nodes come after the others, and
        keep their values.
    """

    states: Spins
    sources: Integers
    targets: Integers
    self_dual: bool
    flips: Spins | None = field(default=None, kw_only=True)
    input_values: Spins | None = field(default=None, kw_only=True)

    @classmethod
    def of_cycles(
        cls, states: Spins, lengths: list[int], mirrored: list[bool], *, self_dual: bool
    ) -> "TransitionGraph":
        """Cycles whose states are listed end to end. A `mirrored` cycle lists its first half."""
        ends, flips = np.cumsum(lengths) - 1, np.ones(len(states), np.int8)
        sources, targets = np.arange(len(states)), np.arange(1, len(states) + 1)
        targets[ends] -= lengths
        flips[ends[mirrored]] = -1
        return cls(states, sources, targets, self_dual, flips=flips)

    @property
    def size(self) -> int:
        """The number of nodes, apart from input nodes."""
        return int(self.states.shape[1])

    @functools.cached_property
    def signs(self) -> Spins:
        """`flips`, or all ones if there are no flips."""
        return np.ones(len(self.sources), np.int8) if self.flips is None else self.flips

    @functools.cached_property
    def inputs(self) -> Spins:
        """The state before each transition, with the input nodes and the column for the bias."""
        return np.ascontiguousarray(
            self.with_bias(self._with_input_values(self.states[self.sources]))
        )

    @functools.cached_property
    def outputs(self) -> Spins:
        """The state after each transition."""
        return self._with_input_values(self.states[self.targets] * self.signs[:, None])

    def with_bias(self, states: Spins) -> Spins:
        """Append a column of ones for the bias, unless the network is self-dual."""
        return states if self.self_dual else np.hstack([states, np.ones((len(states), 1), np.int8)])

    def with_hidden(self, values: Spins) -> Self:
        """Add hidden nodes that take these values."""
        return replace(self, states=np.hstack([self.states, values]))

    def _with_input_values(self, states: Spins) -> Spins:
        return states if self.input_values is None else np.hstack([states, self.input_values])


class Solution(NamedTuple):
    """The hidden nodes' values in each state of a graph, and weights for all nodes."""

    hidden: Spins
    weights: Integers

    @property
    def hidden_count(self) -> int:
        """The number of hidden nodes."""
        return int(self.hidden.shape[1])

    def padded(self, graph: TransitionGraph, count: int) -> "Solution":
        """Add hidden nodes up to `count`. They copy the rule of node 0, and affect no node."""
        size, extra = self.weights.shape[0], count - self.hidden_count
        if not extra:
            return self
        rows, columns = (np.insert(np.arange(n), size, [0] * extra) for n in self.weights.shape)
        silent = np.insert(np.ones(self.weights.shape[1], np.int64), size, [0] * extra)
        weights = self.weights[rows][:, columns] * silent
        weights = weights.tocsr() if hasattr(weights, "tocsr") else weights
        return Solution(np.hstack([self.hidden, graph.states[:, [0] * extra]]), weights)
