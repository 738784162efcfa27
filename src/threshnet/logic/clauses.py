"""One step of a network as clauses.

A frame is a run of variables: the neurons, then helpers. Variable `i + 1` is neuron i before the
step, and `stride + i + 1` the same neuron after it.
"""

from collections.abc import Iterator

import numpy as np

from threshnet.logic.diagrams import BROKEN, diagram, slack
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Integers

Clause = list[int]

_FEW_INPUTS = 8  # up to here a rule is written as its prime implicates, which need no helpers
_RESOLUTION = 128  # the largest slack of a wider neuron; its weights are rounded down to fit
_AFTER = 1 << 40  # stands for the stride until that is known


class Step:
    """Clauses that every step satisfies.

    They also let through a few wrong steps of neurons whose weights were rounded, so a solution
    has to be checked, and `corrections` added.
    """

    def __init__(self, form: IntegerForm) -> None:
        self._form, self.stride = form, form.size
        self._by_length: dict[int, Integers] = {}
        clauses: list[Clause] = []
        for neuron in range(form.size):
            for spin in (-1, 1):
                clauses += self._rule(neuron, spin)
        self.add(clauses)

    def add(self, clauses: list[Clause]) -> None:
        """Make further clauses a part of every step."""
        for length in set(map(len, clauses)):
            new = self._placed(np.array([clause for clause in clauses if len(clause) == length]))
            self._by_length[length] = np.concatenate((self._by_length.get(length, new[:0]), new))

    def __len__(self) -> int:
        return sum(map(len, self._by_length.values()))

    def at(self, frame: int) -> Iterator[Clause]:
        """The clauses of the step that starts from a frame."""
        for clauses in self._by_length.values():
            yield from self.shifted(clauses, frame).tolist()

    def shifted(self, literals: Integers, frames: int | Integers) -> Integers:
        """The same literals so many frames later."""
        return np.where(
            literals > 0, literals + frames * self.stride, literals - frames * self.stride
        )

    def corrections(self, path: Bits) -> list[Clause]:
        """Clauses against the first wrong update in each step of a sequence of states."""
        form, found = self._form, set()
        wrong = form.step(path[:-1]) != path[1:]
        for frame in np.flatnonzero(wrong.any(axis=1)):
            neurons = np.flatnonzero(wrong[frame])
            neuron = int(neurons[form.block_of[neurons].argmin()])
            seen = np.where(form.block_of < form.block_of[neuron], path[frame + 1], path[frame])
            spin = 1 if path[frame + 1, neuron] else -1
            unless, costs, supporting, allowed = self._budget(neuron, spin)
            against = np.flatnonzero(seen[(np.abs(supporting) - 1) % _AFTER] != (supporting > 0))
            enough = np.cumsum(costs[against]).searchsorted(allowed, "right") + 1
            found.add((*supporting[against[:enough]], unless))
        return [self._placed(np.array(clause)).tolist() for clause in found]

    def _placed(self, literals: Integers) -> Integers:
        placed = literals - np.sign(literals) * (_AFTER - self.stride)
        return np.where(np.abs(literals) > _AFTER, placed, literals)

    def _budget(self, neuron: int, spin: int) -> tuple[int, Integers, Integers, int]:
        """The literal for not taking `spin`; costs, largest first; what spares them; slack."""
        form = self._form
        sources, weights = form.row(neuron)
        variables = sources + 1 + _AFTER * (form.block_of[sources] < form.block_of[neuron])
        supporting, order = spin * np.sign(weights) * variables, np.argsort(-np.abs(weights))
        allowed = slack(weights, form.bias[neuron], spin)
        return -spin * (_AFTER + neuron + 1), np.abs(weights)[order], supporting[order], allowed

    def _rule(self, neuron: int, spin: int) -> Iterator[Clause]:
        unless, costs, supporting, allowed = self._budget(neuron, spin)
        if len(costs) <= _FEW_INPUTS:
            return _overdrafts([unless], costs.tolist(), supporting.tolist(), allowed)
        unit = allowed // _RESOLUTION + 1
        layers = diagram((costs // unit).tolist(), allowed // unit, _RESOLUTION + 1)
        assert layers is not None
        return self._follow(-unless, layers, supporting.tolist())

    def _follow(self, root: int, layers: list[Integers], supporting: list[int]) -> Iterator[Clause]:
        """A helper for each node says that the later costs stay within what the node has left."""
        nodes = [root]
        for layer, literal in zip(layers, supporting, strict=True):
            children = range(self.stride + 1, self.stride + 2 + int(layer.max()))
            self.stride += len(children)
            for node, (spared, paid) in zip(nodes, layer.tolist(), strict=True):
                yield [-node, children[spared]]
                if paid != spared:
                    yield [-node, literal] if paid == BROKEN else [-node, literal, children[paid]]
            nodes = list(children)


def _overdrafts(
    start: Clause, costs: list[int], supporting: Clause, allowed: int
) -> Iterator[Clause]:
    """`start` with the supporting of each minimal set of costs that is more than allowed."""
    for k, cost in enumerate(costs):
        if cost > allowed:
            yield [*start, supporting[k]]
        elif sum(costs[k:]) > allowed:
            longer = [*start, supporting[k]]
            yield from _overdrafts(longer, costs[k + 1 :], supporting[k + 1 :], allowed - cost)
