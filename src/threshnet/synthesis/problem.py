"""Transitions and a wiring, split into parts that can be solved one by one.

Weights are kept as one integer matrix over spins, with row = target. If there are thresholds, the
last column is the bias, which is the weight from a node that is always on.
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
from threshnet.synthesis.transition_graph import TransitionGraph
from threshnet.synthesis.wiring import Wiring

# With fewer weights in a part, solving it alone is as quick, and gives smaller weights.
_FEWEST_FOR_BATCH = 32
_MOST_ROWS_FOR_BATCH = 60  # for each weight; with more, the active-set method is quicker
_STAGES = (8, 32, 120)  # the number of checks in each stage of the batch method
_SYMMETRIC_CHECKS = 1500  # many, since the exact method for symmetric weights is slow


class Part(NamedTuple):
    """The inequalities of one node, or of all nodes together if the weights are symmetric.

    Row r is the condition on `nodes[r]` in `transitions[r]`. Column c is the weight from
    `sources[c]` to `targets[c]`.
    """

    system: Inequalities
    transitions: Integers
    nodes: Integers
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


class InfeasiblePart(NamedTuple):
    """A part that has no solution, and the conflict that proves it."""

    part: Part
    conflict: Conflict


@dataclass(frozen=True, eq=False)
class Problem:
    """Each row of `inputs` must give the same row of `outputs`. An output of 0 may be anything."""

    inputs: Spins
    outputs: Spins
    wiring: Wiring

    @classmethod
    def of(cls, graph: TransitionGraph, wiring: Wiring | None = None) -> "Problem":
        """The transitions of a graph, by default with any edge allowed."""
        return cls(graph.inputs, graph.outputs, wiring or Wiring.complete(graph.outputs.shape[1]))

    @property
    def size(self) -> int:
        """The number of nodes."""
        return int(self.outputs.shape[1])

    @property
    def biased(self) -> bool:
        """Whether there are thresholds."""
        return bool(self.inputs.shape[1] > self.size)

    @functools.cached_property
    def directions(self) -> tuple[Bits, Bits]:
        """Whether each weight and bias may be positive, and whether it may be negative."""
        bias = np.ones((self.size, int(self.biased)), bool)
        return np.hstack([self.wiring.positive, bias]), np.hstack([self.wiring.negative, bias])

    @property
    def part_count(self) -> int:
        """The number of parts."""
        return 1 if self.wiring.symmetric else self.size

    def parts(self) -> Iterator[Part]:
        """Each part in turn."""
        return map(self.part, range(self.part_count))

    def part(self, number: int) -> Part:
        """The part of the node with this number, or the only part if weights are symmetric."""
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
        nodes, targets = np.full(len(transitions), number), np.full(len(sources), number)
        return Part(system, transitions, nodes, targets, sources, symmetric=False)

    def without(self, dropped: Bits) -> "Problem":
        """The problem in which the `dropped` outputs may be anything."""
        return replace(self, outputs=np.where(dropped, np.int8(0), self.outputs))

    def splitting(self) -> Splitting:
        """The floating-point iteration that works on all nodes at once."""
        directions = self.directions if self.wiring.restricted else None
        return Splitting(self.inputs, self.outputs, directions, symmetric=self.wiring.symmetric)

    def solve(self, deadline: Deadline) -> Integers | InfeasiblePart:
        """Small integer weights, or the first part that has none."""
        for weights, solved in self.solve_in_batch(deadline):
            if infeasible := self._solve_parts(1, weights, solved, deadline):
                return infeasible
        return self._solve_parts(self.size, weights, solved, deadline) or self.tie_free(weights)

    def solve_in_batch(self, deadline: Deadline) -> Iterator[tuple[Integers, Bits]]:
        """Work on all parts at once. Yield the weights and which parts they provably solve.

        The batch method cannot tell a hard part from an impossible one. It therefore yields after
        each stage, so that the caller can try a remaining part exactly.
        """
        weights = np.zeros((self.size, self.inputs.shape[1]), np.int64)
        solved = np.zeros(self.part_count, bool)
        unknowns = np.count_nonzero(np.logical_or(*self.directions)) // self.part_count
        if (
            unknowns < _FEWEST_FOR_BATCH
            or not 0 < len(self.inputs) <= _MOST_ROWS_FOR_BATCH * unknowns
        ):
            yield weights, solved
        elif self.wiring.symmetric:
            real = np.array(list(self.splitting().separate(_SYMMETRIC_CHECKS, deadline).values()))
            whole = round_together(self.inputs, self.outputs, real, deadline) if len(real) else None
            yield (weights, solved) if whole is None else (whole, ~solved)
        else:
            batch = self.splitting()
            for checks in _STAGES:
                for node, guess in batch.separate(checks, deadline).items():
                    deadline.check()
                    if not solved[node] and (row := self._rounded_row(node, guess)) is not None:
                        weights[node], solved[node] = row, True
                yield weights, solved

    def tie_free(self, weights: Integers) -> Integers:
        """Remove the ties on all states. Symmetric weights without a bias cannot be adjusted."""
        fixed = self.wiring.symmetric and not self.biased
        return weights if fixed else without_ties(weights, biased=self.biased)

    def _solve_parts(
        self, count: int, weights: Integers, solved: Bits, deadline: Deadline
    ) -> InfeasiblePart | None:
        """Solve the first `count` unsolved parts exactly, and update both arrays."""
        for number in np.flatnonzero(~solved)[:count].tolist():
            part = self.part(number)
            if isinstance(found := part.system.solve(deadline), Conflict):
                return InfeasiblePart(part, found)
            part.put(weights, found)
            solved[number] = True
        return None

    def _rounded_row(self, node: int, real: Floats) -> Integers | None:
        wanted = self.outputs[:, node]
        rows = self.inputs * wanted[:, None]
        return small_integers(rows if wanted.all() else rows[wanted != 0], real, biased=self.biased)

    def _joint_part(self) -> Part:
        positive, negative = self.directions
        targets, sources = np.nonzero(np.triu(positive | negative))
        order = np.argsort(sources == self.size, kind="stable")  # the biases go last
        targets, sources = targets[order], sources[order]
        transitions, nodes = np.nonzero(self.outputs)
        require_memory(3 * len(nodes) * len(sources), "Deciding on symmetric weights exactly")
        rows = np.zeros((len(nodes), len(sources)), np.int8)
        for node in range(self.size):
            mine = np.flatnonzero(nodes == node)
            columns = np.flatnonzero((targets == node) | (sources == node))
            others = targets[columns] + sources[columns] - node
            wanted = self.outputs[transitions[mine], node, None]
            rows[np.ix_(mine, columns)] = self.inputs[np.ix_(transitions[mine], others)] * wanted
        signs = (positive.view(np.int8) - negative.view(np.int8))[targets, sources]
        system = Inequalities(rows, signs, self.size * self.biased)
        return Part(system, transitions, nodes, targets, sources, symmetric=True)
