"""One step of a network as clauses for a SAT solver.

A frame is a run of variables: one for each row of the form, and then helpers. Variable `i + 1` is
row i before the step, and `stride + i + 1` is the same row after it.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from threshnet.logic.diagrams import BROKEN, diagram, slack
from threshnet.logic.implicants import minimal_sets
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline

Clause = list[int]

_MOST_PRIME_CLAUSES = 70  # enough for any row of 8 inputs; past it, a diagram takes fewer clauses
_RESOLUTION = 128  # the largest slack in a diagram; the weights are rounded down to fit
_AFTER = 1 << 40  # stands for the stride until that is known
_CLAUSES_PER_BATCH = 1 << 16


class _Condition(NamedTuple):
    """If `outcome` holds, the costs of the false literals in `supporting` stay within `slack`."""

    outcome: int
    supporting: Integers
    costs: Integers  # largest first
    slack: int


class Step:
    """Clauses that every step satisfies.

    The clauses also allow a few wrong steps of rows whose weights were rounded. So a solution has
    to be checked, and its `corrections` added.
    """

    def __init__(self, form: IntegerForm, deadline: Deadline) -> None:
        self._form, self.stride = form.expanded, form.size
        self._by_length: dict[int, list[Integers]] = defaultdict(list)
        conditions = (self._condition(row, spin) for row in range(form.size) for spin in (-1, 1))
        clauses = itertools.chain.from_iterable(map(self._clauses, conditions))
        while batch := list(itertools.islice(clauses, _CLAUSES_PER_BATCH)):
            deadline.check()
            self.add(batch)

    def add(self, clauses: list[Clause]) -> None:
        """Make further clauses a part of every step."""
        for length, group in itertools.groupby(sorted(clauses, key=len), len):
            self._by_length[length].append(np.array(list(group)))

    def __len__(self) -> int:
        return sum(len(array) for arrays in self._by_length.values() for array in arrays)

    def at(self, frame: int) -> Iterator[Integers]:
        """The clauses of the step that starts from a frame, as arrays with a row for each."""
        for arrays in self._by_length.values():
            yield self.shifted(self._placed(np.concatenate(arrays)), frame)

    def shifted(self, literals: Integers, frames: int | Integers) -> Integers:
        """The same literals a number of frames later."""
        moved: Integers = literals + np.sign(literals) * frames * self.stride
        return moved

    def corrections(self, path: Bits) -> list[Clause]:
        """Clauses against the first wrong update in each step of a sequence of all rows' values."""
        form, found = self._form, set()
        wrong = form.step(path[:-1]) != path[1:]
        for frame in np.flatnonzero(wrong.any(axis=1)):
            rows = np.flatnonzero(wrong[frame])
            row = int(rows[form.block_of[rows].argmin()])
            seen = np.where(form.block_of < form.block_of[row], path[frame + 1], path[frame])
            spin = 1 if path[frame + 1, row] else -1
            outcome, supporting, costs, allowed = self._condition(row, spin)
            against = np.flatnonzero(seen[(np.abs(supporting) - 1) % _AFTER] != (supporting > 0))
            enough = np.cumsum(costs[against]).searchsorted(allowed, "right") + 1
            found.add((*supporting[against[:enough]], -outcome))
        return [self._placed(np.array(clause)).tolist() for clause in found]

    def _placed(self, literals: Integers) -> Integers:
        placed = literals - np.sign(literals) * (_AFTER - self.stride)
        return np.where(np.abs(literals) > _AFTER, placed, literals)

    def _condition(self, row: int, spin: int) -> _Condition:
        """What the inputs must satisfy if the row has `spin` after the step."""
        form = self._form
        sources, weights = form.row(row)
        variables = sources + 1 + _AFTER * (form.block_of[sources] < form.block_of[row])
        supporting, order = spin * np.sign(weights) * variables, np.argsort(-np.abs(weights))
        allowed = slack(weights, form.bias[row], spin)
        return _Condition(
            spin * (_AFTER + row + 1), supporting[order], abs(weights)[order], allowed
        )

    def _clauses(self, condition: _Condition) -> Iterator[Clause]:
        outcome, supporting, costs, allowed = condition
        sets = minimal_sets(supporting.tolist(), costs.tolist(), allowed)
        primes = [[-outcome, *some] for some in itertools.islice(sets, _MOST_PRIME_CLAUSES + 1)]
        if len(primes) <= _MOST_PRIME_CLAUSES:
            return iter(primes)
        unit = allowed // _RESOLUTION + 1
        layers = diagram((costs // unit).tolist(), allowed // unit, _RESOLUTION + 1)
        assert layers is not None
        return self._diagram_clauses(outcome, layers, supporting.tolist())

    def _diagram_clauses(
        self, root: int, layers: list[Integers], supporting: list[int]
    ) -> Iterator[Clause]:
        """A helper for each vertex says that the later costs stay within the slack left there."""
        vertices = [root]
        for layer, literal in zip(layers, supporting, strict=True):
            children = range(self.stride + 1, self.stride + 2 + int(layer.max()))
            self.stride += len(children)
            for vertex, (spared, paid) in zip(vertices, layer.tolist(), strict=True):
                yield [-vertex, children[spared]]
                if paid != spared:
                    yield [-vertex, literal, *([] if paid == BROKEN else [children[paid]])]
            vertices = list(children)
