"""Where a network that learns while it runs gets its training pairs."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from threshnet.learning.arrays import EPSILON, finite_array, frozen
from threshnet.learning.memories.patterns import Pairs
from threshnet.learning.memories.ties import binary_thresholds, proved_binary, tie_safe_rows
from threshnet.network import Network
from threshnet.network.recoding import thresholds_for
from threshnet.network.states import Coding, States, from_bits
from threshnet.runtime.arrays import Bits, Floats
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory

_NOISE = 512 * EPSILON  # the rounding error that builds up in a weight over many updates


class Learner:
    """A network without its weights: the conventions, and the thresholds in spin coding."""

    def __init__(self, network: Network, self_weights: Bits) -> None:
        self._spin = spin = network if network.coding == "spin" else _recoded(network, "spin")
        self._dropped = None if self_weights.all() else ~self_weights
        self._blocks: list[slice | list[int]] = [
            free
            for block in spin.schedule or [spin.names]
            if (free := [spin.index(name) for name in block if name not in spin.held])
        ]
        if self._blocks == [list(range(spin.size))]:
            self._blocks = [slice(None)]
        self._thresholds = spin.thresholds.astype(np.float64)
        self._highest = float(np.abs(self._thresholds).max())
        # How far rounding can move a field, relative to the largest weight or threshold.
        precision = float(np.finfo(f"f{spin.thresholds.itemsize}").eps)
        self._doubt = (spin.size + 1) * (2 * _NOISE + 8 * precision + 4 * spin.size * EPSILON)

    def network(self, weights: Floats, coding: Coding) -> Network:
        """The network under these weights, with their rounding error removed."""
        noise = _NOISE * np.abs(weights).max()
        rounded = tie_safe_rows(self._in_effect(weights).copy(), noise, search=False)
        spin = self._spin.replace(weights=rounded)
        if coding == "binary" and not self._highest:
            return proved_binary(spin) or spin.replace(
                thresholds=binary_thresholds(rounded, 0), weights=rounded, coding=coding
            )
        return spin if coding == "spin" else _recoded(spin, coding)

    def run(self, weights: Floats, spins: Floats) -> Iterator[Floats]:
        """The states of `network(weights)` after `spins`. It is built only for a field near 0."""
        matrix, exact = self._in_effect(weights), None
        doubt = self._doubt * (float(np.abs(weights).max()) + self._highest)
        while True:
            after = spins.copy()
            for block in self._blocks:
                fields = matrix[block].dot(after) - self._thresholds[block]
                after[block] = np.sign(fields)
                if np.count_nonzero(np.abs(fields) <= doubt):
                    exact = exact or self.network(weights, "spin")
                    after = 2.0 * exact.form.step(spins[None] > 0)[0] - 1
                    break
            yield (spins := after)

    def _in_effect(self, weights: Floats) -> Floats:
        if self._dropped is None:
            return weights
        matrix = weights.copy()
        matrix[self._dropped, self._dropped] = 0
        return matrix


def _recoded(network: Network, coding: Coding) -> Network:
    """Recode by changing only the thresholds, because learning depends on the weights' scale."""
    thresholds = thresholds_for(coding, network.weights, network.thresholds)
    noise = 4 * EPSILON * np.abs(finite_array("weights", network.weights)).sum(axis=1)
    return network.replace(thresholds=thresholds * (abs(thresholds) > noise), coding=coding)


class Presentation:
    """A source of training pairs that presents the patterns in turn, `ratio` at a time."""

    def __init__(self, pairs: Pairs, ratio: int) -> None:
        self.ratio, self._pairs, self._first = ratio, pairs, 0
        self._batch = self._starting_at(0)

    def next_pairs(self, learner: Learner, weights: Floats) -> tuple[Floats, Floats]:
        """The next inputs and targets. They are the same arrays if they are the same patterns."""
        batch = self._batch
        if (first := (self._first + self.ratio) % len(self._pairs.inputs)) != self._first:
            self._first, self._batch = first, self._starting_at(first)
        return batch

    def _starting_at(self, first: int) -> tuple[Floats, Floats]:
        turns = (first + np.arange(self.ratio)) % len(self._pairs.inputs)
        # The rules read the targets as columns.
        return self._pairs.inputs[turns], np.asfortranarray(self._pairs.targets[turns])

    def states(self) -> None:
        return None


class Activity:
    """A source of training pairs that runs the network, and pairs each state with the next."""

    def __init__(
        self,
        network: Network,
        start: ArrayLike | None,
        seed: int,
        ratio: int,
        updates: int,
        deadline: Deadline,
    ) -> None:
        steps, size = updates * ratio, network.size
        require_memory(11 * steps * size, f"Recording {steps} states")
        random = np.random.default_rng(whole_number("seed", seed))
        first = network.bits(random.random(size) < 0.5 if start is None else start)
        if first.ndim != 1:
            raise ValueError(f"`start` must be one state, got shape {first.shape}.")
        self._spins = np.tile(2 * first.astype(np.int8) - 1, (steps + 1, 1))
        self.ratio, self._coding, self._time, self._deadline = ratio, network.coding, 0, deadline

    def next_pairs(self, learner: Learner, weights: Floats) -> tuple[Floats, Floats]:
        record = self._spins[self._time : self._time + self.ratio + 1]
        run = learner.run(weights, record[0].astype(np.float64))
        for step in range(1, len(record)):
            self._deadline.check()
            record[step] = next(run)
        self._time += self.ratio
        spins = record.astype(np.float64)
        return spins[:-1], spins[1:]

    def states(self) -> States:
        return frozen(from_bits(self._spins > 0, self._coding))
