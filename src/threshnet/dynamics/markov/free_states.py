"""All states of a network's free nodes, and the chances of their updates.

State number s has the k-th free node on if s has bit k.
"""

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.noise import Noise, chance_of
from threshnet.network import Network
from threshnet.network.integer_form import IntegerForm
from threshnet.network.real_form import RealForm
from threshnet.network.subcube import FREE, Subcube
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.bits import from_numbers
from threshnet.runtime.jit import kernel
from threshnet.runtime.work import Work

OTHER = 0
"""In place of a spin: the one that the node does not have."""

_WEIGHTS_A_TURN = 1 << 25


class FreeStates:
    """The states in which the held nodes have their values."""

    def __init__(self, net: Network) -> None:
        self.network, self.size, self.count = net, len(net.free), 1 << len(net.free)

    def bits(self, numbers: Integers) -> Bits:
        """The states of all nodes that have these numbers."""
        states = np.repeat(self._held_on[None], len(numbers), axis=0)
        states[:, self.network.free] = from_numbers(numbers, self.size)
        return states

    def numbers(self, states: Bits) -> Integers:
        """The number of each state of all nodes."""
        numbers: Integers = states[..., self.network.free] @ (1 << np.arange(self.size))
        return numbers

    def uniform(self, subcube: Subcube) -> Floats:
        """Equal chances for the states of a subcube."""
        chances = np.ones(1)
        for value in subcube.values[self.network.free].tolist():
            on = 0.5 if value == FREE else value
            chances = np.concatenate((chances * (1 - on), chances * on))
        return chances

    def activity(self, chances: Floats) -> Floats:
        """The chance that each of the network's nodes is on."""
        activity = self._held_on.astype(np.float64)
        for node in self.network.free[::-1].tolist():
            off, on = chances.reshape(2, -1)
            activity[node], chances = min(on.sum(), 1), off + on
        return activity

    def successors(self, form: IntegerForm, work: Work) -> Integers:
        """The number of the state that follows each state without noise."""
        turn, found = 1 + _WEIGHTS_A_TURN // (len(form.weights) + 8 * form.size), []
        for first in range(0, self.count, turn):
            work.check()
            states = self.bits(np.arange(first, min(first + turn, self.count)))
            found.append(self.numbers(form.step(states)))
        return np.concatenate(found)

    def couplings(self, form: IntegerForm | RealForm) -> NDArray[Any]:
        """A form's weights among the free nodes, as a square matrix."""
        free, matrix = self.network.free, np.zeros((self.size, self.size), form.weights.dtype)
        for row, node in zip(matrix, free.tolist(), strict=True):
            entries = slice(form.indptr[node], form.indptr[node + 1])
            row[free.searchsorted(form.sources[entries])] = form.weights[entries]
        return matrix

    def chances(self, bit: int, wanted: int, noise: Noise) -> Floats:
        """In each state, the chance that an update gives a free node the spin `wanted`."""
        node, net, chances = self.network.free[bit], self.network, np.empty(self.count)
        fields = sums(self._real[bit], net.real_form.bias[node])
        exact = sums(self._exact[bit], net.unbroken_form.bias[node])
        _fill(fields, exact, bit, wanted, *noise.rule(net), chances)
        return chances

    @functools.cached_property
    def _held_on(self) -> Bits:
        return self.network.bits(np.zeros(self.network.size, np.bool_))

    @functools.cached_property
    def _real(self) -> Floats:
        return self.couplings(self.network.real_form)

    @functools.cached_property
    def _exact(self) -> Integers:
        return self.couplings(self.network.unbroken_form)


def sums(weights: NDArray[Any], bias: Any) -> NDArray[Any]:
    """`weights @ spins + bias` in every state."""
    totals = np.empty(1 << len(weights), weights.dtype)
    totals[0] = bias
    for bit, weight in enumerate(weights):
        np.add(totals[: 1 << bit], weight, out=totals[1 << bit : 2 << bit])
        totals[: 1 << bit] -= weight
    return totals


@kernel(_nrt=False)
def _fill(
    fields: Floats,
    exact: Integers,
    bit: int,
    wanted: int,
    gain: float,
    ruled: int,
    tie_noise: float,
    chances: Floats,
) -> None:
    for state in range(len(chances)):
        spin, side = 2 * (state >> bit & 1) - 1, (exact[state] > 0) - (exact[state] < 0)
        after = -spin if wanted == OTHER else wanted
        chances[state] = chance_of(after, spin, fields[state], side, gain, ruled, tie_noise)
