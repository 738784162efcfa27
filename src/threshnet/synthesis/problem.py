"""Transitions and a wiring, split into parts that can be solved one by one.

Weights are integers over spins. As a *matrix* they have row = target and, if there are thresholds,
a last column for the bias, which is the weight from a node that is always on. As *entries* they are
one vector, with the wiring's edges and then the biases.
"""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from threshnet.runtime.arrays import Bits, Floats, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.solvers.rounding import round_together, small_integers, without_ties
from threshnet.solvers.separation import Conflict, Inequalities
from threshnet.solvers.splitting import Splitting
from threshnet.synthesis.transition_graph import TransitionGraph
from threshnet.synthesis.wiring import Wiring

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Matrix: TypeAlias = Any
"""An array of int64, which is a SciPy CSR array if the problem `is_large_and_sparse`."""

_ALWAYS_DENSE = 1000  # nodes
# With fewer weights in a part, solving it alone is as quick, and gives smaller weights.
_FEWEST_FOR_BATCH = 32
_MOST_ROWS_FOR_BATCH = 60  # for each weight; with more, the active-set method is quicker
_STAGES = (8, 32, 120)  # the number of checks in each stage of the batch method
_SYMMETRIC_STAGES = (40, 1460)  # many, since the exact method for symmetric weights is slow


class Part(NamedTuple):
    """The inequalities of one node, or of all nodes together if the weights are symmetric.

    Row r is the condition on `nodes[r]` in `transitions[r]`. Column c is the weight in
    `entries[c]`, and also that in `twins[c]`.
    """

    system: Inequalities
    transitions: Integers
    nodes: Integers
    entries: Integers
    twins: Integers

    def put(self, entries: Integers | Bits, values: Integers | Bits) -> None:
        """Write a value for each column into a vector of entries."""
        entries[self.entries] = entries[self.twins] = values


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

    @property
    def is_large_and_sparse(self) -> bool:
        """Whether no square array is to be made."""
        return self.size > _ALWAYS_DENSE and self.wiring.is_sparse

    @property
    def entry_count(self) -> int:
        """The number of edges and biases."""
        return len(self.wiring.sources) + self.size * self.biased

    @functools.cached_property
    def targets(self) -> Integers:
        """The row of the matrix for each entry."""
        return np.append(self.wiring.targets, np.arange(self.size * self.biased))

    @functools.cached_property
    def sources(self) -> Integers:
        """The column of the matrix for each entry."""
        return np.append(self.wiring.sources, np.full(self.size * self.biased, self.size))

    @functools.cached_property
    def signs(self) -> Spins:
        """The sign that each entry must have, or 0 if it may have either."""
        signs = self.wiring.may_activate.view(np.int8) - self.wiring.may_inhibit.view(np.int8)
        return np.append(signs, np.zeros(self.size * self.biased, np.int8))

    @property
    def directions(self) -> tuple[Bits, Bits]:
        """Whether each weight of the matrix may be positive, and whether it may be negative."""
        require_memory(40 * self.size**2, f"Fitting {self.size:,} nodes together")
        wiring, allowed = self.wiring, np.zeros((2, self.size, self.inputs.shape[1]), bool)
        allowed[:, wiring.targets, wiring.sources] = wiring.may_activate, wiring.may_inhibit
        allowed[:, :, self.size :] = True
        return allowed[0], allowed[1]

    def matrix(self, entries: Integers | Floats) -> Matrix:
        """Entries as a matrix."""
        if self.is_large_and_sparse:
            from scipy.sparse import csr_array

            shape = self.size, self.inputs.shape[1]
            return csr_array((entries, (self.targets, self.sources)), shape=shape)
        if len(self.wiring.sources) == (count := self.size**2):
            edges, biases = entries[:count], entries[count:]
            return np.hstack([edges.reshape(self.size, -1), biases.reshape(self.size, -1)])
        weights = np.zeros((self.size, self.inputs.shape[1]), entries.dtype)
        weights[self.targets, self.sources] = entries
        return weights

    def entries(self, weights: Matrix) -> Integers:
        """A matrix as entries."""
        if not len(self.targets):  # SciPy would not return an array
            return np.zeros(0, np.int64)
        return np.asarray(weights[self.targets, self.sources])

    def fields(self, entries: Integers) -> Integers | Floats:
        """The exact input of each node in each transition."""
        # Floating point multiplies much faster, and holds such sums of integers exactly.
        exact_as_floats = np.abs(entries).max(initial=0) < 2**52 // self.inputs.shape[1]
        weights = self.matrix(entries.astype(np.float64) if exact_as_floats else entries)
        fields: Integers | Floats = (weights @ self.inputs.T).T
        return fields

    def missed_by(self, entries: Integers) -> Bits:
        """For each transition and node, whether the weights give a tie or the wrong output."""
        return np.less(self.fields(entries) * self.outputs, np.abs(self.outputs))

    @property
    def part_count(self) -> int:
        """The number of parts."""
        return 1 if self.wiring.symmetric else self.size

    def parts(self) -> Iterator[Part]:
        """Each part in turn."""
        return map(self.part, range(self.part_count))

    def part(self, number: int) -> Part:
        """The part of the node with this number, or the only part if weights are symmetric."""
        if not self.wiring.symmetric:
            return self.node_part(number)
        rows, transitions, nodes, entries = self._joint_rows()
        require_memory(3 * len(nodes) * len(entries), "Deciding on symmetric weights exactly")
        biases = int(np.count_nonzero(self.sources[entries] == self.size))
        system = Inequalities(rows.toarray(), self.signs[entries], biases)
        return Part(system, transitions, nodes, entries, self._twins[entries])

    def node_part(self, node: int) -> Part:
        """The inequalities of one node, without regard to symmetry."""
        wiring, wanted = self.wiring, self.outputs[:, node]
        start, stop = wiring.starts[node : node + 2].tolist()
        entries = wiring.allowed[start:stop].nonzero()[0] + start
        if self.biased:
            entries = np.concatenate([entries, [len(wiring.sources) + node]])
        whole = len(entries) == self.inputs.shape[1]
        rows = self.inputs.copy() if whole else self.inputs.take(self.sources[entries], axis=1)
        rows *= wanted[:, None]
        transitions = wanted.nonzero()[0]
        rows = rows if len(transitions) == len(rows) else rows[transitions]
        system = Inequalities(rows, self.signs[entries], int(self.biased))
        return Part(system, transitions, np.full(len(transitions), node), entries, entries)

    def without(self, dropped: Bits) -> "Problem":
        """The problem in which the `dropped` outputs may be anything."""
        return replace(self, outputs=np.where(dropped, np.int8(0), self.outputs))

    def splitting(self) -> Splitting:
        """The floating-point iteration that works on all nodes at once."""
        directions = self.directions if self.wiring.restricted else None
        return Splitting(self.inputs, self.outputs, directions, symmetric=self.wiring.symmetric)

    def solve(self, deadline: Deadline) -> Matrix | InfeasiblePart:
        """A matrix of small integer weights, or the first part that has none."""
        solve = self._solve_symmetric if self.wiring.symmetric else self._solve_each
        entries = solve(deadline)
        if isinstance(entries, InfeasiblePart):
            return entries
        return self.tie_free(self.matrix(entries))

    def solve_in_batch(self, deadline: Deadline) -> Iterator[tuple[Integers, Bits]]:
        """Work on all nodes at once. Yield the entries and which nodes they provably solve.

        The batch method cannot tell a hard node from an impossible one. It therefore yields after
        each stage, so that the caller can try a remaining node exactly.
        """
        entries, solved = np.zeros(self.entry_count, np.int64), np.zeros(self.size, bool)
        if self.is_large_and_sparse or not self._suits_batch():
            yield entries, solved
            return
        batch, starts = self.splitting(), self.wiring.starts
        for checks in _STAGES:
            for node, guess in batch.separate(checks, deadline).items():
                deadline.check()
                if not solved[node] and (row := self._rounded_row(node, guess)) is not None:
                    edges, bias = slice(starts[node], starts[node + 1]), starts[-1] + node
                    entries[edges], solved[node] = row.take(self.wiring.sources[edges]), True
                    entries[bias : bias + self.biased] = row[self.size :]
            yield entries, solved

    def tie_free(self, weights: Matrix) -> Matrix:
        """Remove the ties on all states. Symmetric weights without a bias cannot be adjusted."""
        fixed = self.wiring.symmetric and not self.biased
        return weights if fixed else without_ties(weights, biased=self.biased)

    def _suits_batch(self) -> bool:
        unknowns = self.entry_count // self.part_count
        few_rows = 0 < len(self.inputs) <= _MOST_ROWS_FOR_BATCH * unknowns
        return few_rows and unknowns >= _FEWEST_FOR_BATCH

    def _solve_each(self, deadline: Deadline) -> Integers | InfeasiblePart:
        for entries, solved in self.solve_in_batch(deadline):
            if infeasible := self._solve_nodes(1, entries, solved, deadline):
                return infeasible
        return self._solve_nodes(self.size, entries, solved, deadline) or entries

    def _solve_nodes(
        self, count: int, entries: Integers, solved: Bits, deadline: Deadline
    ) -> InfeasiblePart | None:
        """Solve the first `count` unsolved nodes exactly, and update both arrays."""
        for node in np.flatnonzero(~solved)[:count].tolist():
            part = self.node_part(node)
            if isinstance(found := part.system.solve(deadline), Conflict):
                return InfeasiblePart(part, found)
            entries[part.entries], solved[node] = found, True
        return None

    def _rounded_row(self, node: int, real: Floats) -> Integers | None:
        wanted = self.outputs[:, node]
        rows = self.inputs * wanted[:, None]
        return small_integers(rows if wanted.all() else rows[wanted != 0], real, biased=self.biased)

    def _solve_symmetric(self, deadline: Deadline) -> Integers | InfeasiblePart:
        if self.wiring.is_sparse:
            return self._lone_conflict(deadline) or self._solve_sparse_symmetric(deadline)
        if self._suits_batch():
            batch = self.splitting()
            for stage, checks in enumerate(_SYMMETRIC_STAGES):
                if stage and (infeasible := self._lone_conflict(deadline)):
                    return infeasible
                if rows := list(batch.separate(checks, deadline).values()):
                    real = np.array(rows)[self.targets, self.sources]
                    if (whole := round_together(real, self._solved_by, deadline)) is not None:
                        return whole
                    break
        return self._solve_jointly(deadline)

    def _lone_conflict(self, deadline: Deadline) -> InfeasiblePart | None:
        """A node that fails even without symmetry, which is the quickest and plainest proof."""
        found = replace(self, wiring=replace(self.wiring, symmetric=False))._solve_each(deadline)
        return found if isinstance(found, InfeasiblePart) else None

    def _solve_sparse_symmetric(self, deadline: Deadline) -> Integers | InfeasiblePart:
        from threshnet.solvers.sparse_separation import sparse_guess

        rows, transitions, nodes, columns = self._joint_rows()
        guess = sparse_guess(rows, self.signs[columns], deadline)
        if guess.weights is None:
            blameless = np.ones(self.outputs.shape, bool)
            blameless[transitions[guess.support], nodes[guess.support]] = False
            if isinstance(found := self.without(blameless)._solve_jointly(deadline), tuple):
                return found
        else:
            real = np.zeros(self.entry_count)
            real[columns] = real[self._twins[columns]] = guess.weights
            if (whole := round_together(real, self._solved_by, deadline)) is not None:
                return whole
        return self._solve_jointly(deadline)

    def _solve_jointly(self, deadline: Deadline) -> Integers | InfeasiblePart:
        part, entries = self.part(0), np.zeros(self.entry_count, np.int64)
        if isinstance(found := part.system.solve(deadline), Conflict):
            return InfeasiblePart(part, found)
        part.put(entries, found)
        return entries

    def _solved_by(self, entries: Integers) -> bool:
        return not self.missed_by(entries).any()

    @functools.cached_property
    def _twins(self) -> Integers:
        return np.append(self.wiring.twins, np.arange(len(self.wiring.twins), self.entry_count))

    def _joint_rows(self) -> tuple["csr_array[np.int8]", Integers, Integers, Integers]:
        """All inequalities over the shared weights; their transitions, nodes and entries."""
        from scipy.sparse import csr_array

        parts = [self.node_part(node) for node in range(self.size)]
        cells = sum(part.system.rows.size for part in parts)
        require_memory(32 * cells, "Deciding on symmetric weights exactly")
        shared = np.minimum(self._twins, np.arange(len(self._twins)))
        used = [shared[part.entries] for part in parts if len(part.nodes)]
        entries = np.unique(np.concatenate([shared[:0], *used]))
        columns = [np.tile(entries.searchsorted(shared[p.entries]), len(p.nodes)) for p in parts]
        nodes = np.concatenate([part.nodes for part in parts])
        widths = np.array([len(part.entries) for part in parts])[nodes]
        values = np.concatenate([part.system.rows.ravel() for part in parts])
        layout = values, np.concatenate(columns), np.append(0, np.cumsum(widths))
        rows = csr_array(layout, shape=(len(nodes), len(entries)))
        return rows, np.concatenate([part.transitions for part in parts]), nodes, entries
