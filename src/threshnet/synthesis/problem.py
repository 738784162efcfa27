"""Transitions and a wiring, cut into parts that can be solved one by one.

Weights are kept as one integer matrix over spins, with row = target. If there are thresholds,
its last column is the bias: the weight from a neuron that is always on.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from threshnet.runtime.arrays import Bits, Floats, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.solvers.rounding import round_together, small_integers, without_ties
from threshnet.solvers.separation import Conflict, Inequalities
from threshnet.solvers.splitting import Splitting
from threshnet.synthesis.transition_graph import Chart
from threshnet.synthesis.wiring import Wiring

# With fewer weights in a part, solving it alone is as quick, and gives smaller weights.
_WORTH_A_BATCH = 32
_TALLEST_BATCH = 60  # transitions for each weight; with more, few of them matter
_STAGES = (8, 32, 120)  # of the batch, in looks
_JOINT_LOOKS = 1500  # many, since the exact method for symmetric weights is dear


class Part(NamedTuple):
    """One neuron's inequalities, or those of all neurons if symmetry ties them together.

    Row r is about `neurons[r]` in `transitions[r]`, and column c is the weight from `sources[c]`
    to `targets[c]`.
    """

    system: Inequalities
    transitions: Integers
    neurons: Integers
    targets: Integers
    sources: Integers
    symmetric: bool

    def take(self, weights: Integers) -> Integers:
        """This part's entries of a matrix."""
        return weights[self.targets, self.sources]

    def put(self, weights: Integers, values: Integers) -> None:
        """Write this part's entries into a matrix."""
        weights[self.targets, self.sources] = values
        if self.symmetric:
            edges = slice(self.system.edges)
            weights[self.sources[edges], self.targets[edges]] = values[edges]


class Obstacle(NamedTuple):
    """A conflict, and the part in which it was found."""

    part: Part
    conflict: Conflict


@dataclass(frozen=True, eq=False)
class Problem:
    """Each row of `inputs` is to give that row of `outputs`, where an output of 0 asks nothing."""

    inputs: Spins
    outputs: Spins
    wiring: Wiring

    @classmethod
    def of(cls, chart: Chart, wiring: Wiring | None = None) -> "Problem":
        """The transitions of a chart, by default with any edge allowed."""
        return cls(chart.inputs, chart.outputs, wiring or Wiring.complete(chart.outputs.shape[1]))

    @property
    def size(self) -> int:
        """The number of neurons."""
        return int(self.outputs.shape[1])

    @property
    def biased(self) -> bool:
        """Whether there are thresholds."""
        return bool(self.inputs.shape[1] > self.size)

    @functools.cached_property
    def directions(self) -> tuple[Bits, Bits]:
        """Whether each weight, the bias included, may be positive, and whether negative."""
        bias = np.ones((self.size, int(self.biased)), bool)
        return np.hstack([self.wiring.positive, bias]), np.hstack([self.wiring.negative, bias])

    @property
    def part_count(self) -> int:
        """How many parts there are."""
        return 1 if self.wiring.symmetric else self.size

    def parts(self) -> Iterator[Part]:
        """Each part in turn."""
        return map(self.part, range(self.part_count))

    def part(self, number: int) -> Part:
        """The part of this neuron, or the only part."""
        if self.wiring.symmetric:
            return self._joint_part()
        positive, negative = (may[number] for may in self.directions)
        sources, wanted = (positive | negative).nonzero()[0], self.outputs[:, number]
        rows = (self.inputs if len(sources) == len(positive) else self.inputs[:, sources]).copy()
        rows *= wanted[:, None]
        transitions = wanted.nonzero()[0]
        signs = (positive.view(np.int8) - negative.view(np.int8))[sources]
        rows = rows if len(transitions) == len(rows) else rows[transitions]
        system = Inequalities(rows, signs, int(self.biased))
        neurons, targets = np.full(len(transitions), number), np.full(len(sources), number)
        return Part(system, transitions, neurons, targets, sources, symmetric=False)

    def without(self, dropped: Bits) -> "Problem":
        """The same, with nothing asked of some outputs."""
        return replace(self, outputs=np.where(dropped, np.int8(0), self.outputs))

    def splitting(self) -> Splitting:
        """The floating-point iteration that works on all neurons at once."""
        directions = self.directions if self.wiring.restricted else None
        return Splitting(self.inputs, self.outputs, directions, symmetric=self.wiring.symmetric)

    def solve(self, deadline: Deadline) -> Integers | Obstacle:
        """Small integer weights, or the first part that has none."""
        for weights, solved in self.easy_parts(deadline):
            if obstacle := self._solve_parts(1, weights, solved, deadline):
                return obstacle
        return self._solve_parts(self.size, weights, solved, deadline) or self.tie_free(weights)

    def easy_parts(self, deadline: Deadline) -> Iterator[tuple[Integers, Bits]]:
        """Weights, and for each part whether they are confirmed to solve it, stage by stage.

        The batch cannot tell a hard part from an impossible one, so it pauses for a closer look.
        """
        weights = np.zeros((self.size, self.inputs.shape[1]), np.int64)
        solved = np.zeros(self.part_count, bool)
        unknowns = np.count_nonzero(np.logical_or(*self.directions)) // self.part_count
        if unknowns < _WORTH_A_BATCH or not 0 < len(self.inputs) <= _TALLEST_BATCH * unknowns:
            yield weights, solved
        elif self.wiring.symmetric:
            real = np.array(list(self.splitting().separate(_JOINT_LOOKS, deadline).values()))
            whole = round_together(self.inputs, self.outputs, real, deadline) if len(real) else None
            yield (weights, solved) if whole is None else (whole, ~solved)
        else:
            batch = self.splitting()
            for looks in _STAGES:
                for neuron, guess in batch.separate(looks, deadline).items():
                    deadline.check()
                    if not solved[neuron] and (row := self._rounded_row(neuron, guess)) is not None:
                        weights[neuron], solved[neuron] = row, True
                yield weights, solved

    def tie_free(self, weights: Integers) -> Integers:
        """Weights with no tie on any state, unless symmetry leaves nothing free to adjust."""
        fixed = self.wiring.symmetric and not self.biased
        return weights if fixed else without_ties(weights, biased=self.biased)

    def _solve_parts(
        self, count: int, weights: Integers, solved: Bits, deadline: Deadline
    ) -> Obstacle | None:
        """Solve the first few of the parts that are left, exactly and in place."""
        for number in np.flatnonzero(~solved)[:count].tolist():
            part = self.part(number)
            if isinstance(found := part.system.solve(deadline), Conflict):
                return Obstacle(part, found)
            part.put(weights, found)
            solved[number] = True
        return None

    def _rounded_row(self, neuron: int, real: Floats) -> Integers | None:
        wanted = self.outputs[:, neuron]
        rows = self.inputs * wanted[:, None]
        return small_integers(rows if wanted.all() else rows[wanted != 0], real, biased=self.biased)

    def _joint_part(self) -> Part:
        positive, negative = self.directions
        targets, sources = np.nonzero(np.triu(positive | negative))
        order = np.argsort(sources == self.size, kind="stable")  # the biases go last
        targets, sources = targets[order], sources[order]
        transitions, neurons = np.nonzero(self.outputs)
        require_memory(3 * len(neurons) * len(sources), "Deciding on symmetric weights exactly")
        rows = np.zeros((len(neurons), len(sources)), np.int8)
        for neuron in range(self.size):
            mine = np.flatnonzero(neurons == neuron)
            columns = np.flatnonzero((targets == neuron) | (sources == neuron))
            others = targets[columns] + sources[columns] - neuron
            wanted = self.outputs[transitions[mine], neuron, None]
            rows[np.ix_(mine, columns)] = self.inputs[np.ix_(transitions[mine], others)] * wanted
        signs = (positive.view(np.int8) - negative.view(np.int8))[targets, sources]
        system = Inequalities(rows, signs, self.size * self.biased)
        return Part(system, transitions, neurons, targets, sources, symmetric=True)
