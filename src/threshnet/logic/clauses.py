"""One step of a network as clauses for a SAT solver.

A frame is a run of variables: one for each row of the form, and then helpers. Variable `i + 1` is
row i before the step, and `stride + i + 1` is the same row after it.
"""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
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
_CLAUSES_PER_BATCH = 1 << 13


class Condition(NamedTuple):
    """If `outcome` holds, the costs of the false literals in `supporting` stay within `slack`."""

    outcome: int
    supporting: list[int]
    costs: list[int]  # largest first
    slack: int

    def clauses(self, top: int) -> tuple[list[Clause], int]:
        """Clauses that follow from the condition, and the last variable after their helpers.

        The helpers come after `top`. Clauses with helpers may be too weak, since large costs are
        rounded down. A solution that breaks the condition then needs a `correction`.
        """
        outcome, supporting, costs, allowed = self
        sets = itertools.islice(minimal_sets(supporting, costs, allowed), _MOST_PRIME_CLAUSES + 1)
        if len(primes := [[-outcome, *some] for some in sets]) <= _MOST_PRIME_CLAUSES:
            return primes, top
        unit = allowed // _RESOLUTION + 1
        layers = diagram([cost // unit for cost in costs], allowed // unit, _RESOLUTION + 1)
        assert layers is not None
        # A helper for each vertex says that the later costs stay within the slack left there.
        clauses, vertices = [], [outcome]
        for layer, literal in zip(layers, supporting, strict=True):
            children = range(top + 1, top + 2 + int(layer.max()))
            top += len(children)
            for vertex, (spared, paid) in zip(vertices, layer.tolist(), strict=True):
                clauses.append([-vertex, children[spared]])
                if paid != spared:
                    clauses.append(
                        [-vertex, literal, *([] if paid == BROKEN else [children[paid]])]
                    )
            vertices = list(children)
        return clauses, top

    @property
    def is_rounded(self) -> bool:
        """Whether the costs are too large for a diagram to hold them exactly."""
        return self.slack >= _RESOLUTION

    def correction(self, holding: Iterable[bool]) -> Clause | None:
        """A clause against these values of the supporting literals, or None if they suffice."""
        against, left = [], self.slack
        for literal, cost, holds in zip(self.supporting, self.costs, holding, strict=True):
            if left >= 0 and not holds:
                against.append(literal)
                left -= cost
        return [*against, -self.outcome] if left < 0 else None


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
        shift = frames * self.stride
        return np.where(literals > 0, literals + shift, literals - shift)

    def corrections(self, path: Bits) -> list[Clause]:
        """Clauses against the first wrong update in each step of a sequence of all rows' values."""
        form, found = self._form, set()
        wrong = form.step(path[:-1]) != path[1:]
        for frame in np.flatnonzero(wrong.any(axis=1)):
            rows = np.flatnonzero(wrong[frame])
            row = int(rows[form.block_of[rows].argmin()])
            seen = np.where(form.block_of < form.block_of[row], path[frame + 1], path[frame])
            spin = 1 if path[frame + 1, row] else -1
            condition = self._condition(row, spin)
            holding = (seen[(abs(k) - 1) % _AFTER] == (k > 0) for k in condition.supporting)
            clause = condition.correction(holding)
            assert clause is not None
            found.add(tuple(clause))
        return [self._placed(np.array(clause)).tolist() for clause in found]

    def _placed(self, literals: Integers) -> Integers:
        placed = literals - np.sign(literals) * (_AFTER - self.stride)
        return np.where(np.abs(literals) > _AFTER, placed, literals)

    def _condition(self, row: int, spin: int) -> Condition:
        """What the inputs must satisfy if the row has `spin` after the step."""
        form = self._form
        sources, weights = form.row(row)
        variables = sources + 1 + _AFTER * (form.block_of[sources] < form.block_of[row])
        supporting, order = spin * np.sign(weights) * variables, np.argsort(-np.abs(weights))
        allowed = slack(weights, form.bias[row], spin)
        costs = abs(weights)[order].tolist()
        return Condition(spin * (_AFTER + row + 1), supporting[order].tolist(), costs, allowed)

    def _clauses(self, condition: Condition) -> list[Clause]:
        clauses, self.stride = condition.clauses(self.stride)
        return clauses
