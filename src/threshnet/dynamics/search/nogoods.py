"""Nogoods: values of a few nodes that occur together in no state of any cycle."""

from collections.abc import Iterator

import numpy as np

from threshnet.dynamics.search.unrolling import Path
from threshnet.runtime.arrays import Bits, Integers

_PARTICLES = 512
_FIRST_SAMPLES = 30
_SHUFFLES = 5  # the order of the assumptions decides how short a nogood the solver finds
_URGENCY = 0.15  # of a nogood, for each of its nodes that is still to come


class Nogoods:
    """A state, with bit i for node i, matches nogood k if `state & masks[k] == values[k]`."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.masks: list[int] = []
        self.values: list[int] = []
        self.rng = np.random.default_rng(0)

    def with_one_more(self, mask: int, value: int) -> "Nogoods":
        """A copy with a further nogood."""
        more = Nogoods(self.size)
        more.masks, more.values = [*self.masks, mask], [*self.values, value]
        return more

    def matrices(self, order: Integers) -> tuple[Bits, Bits]:
        """Masks and values, with a row for each nogood and the nodes in this order."""
        masks, values = (np.array(words, np.int64)[:, None] for words in (self.masks, self.values))
        return masks >> order & 1 == 1, values >> order & 1 == 1

    def order(self) -> Integers:
        """An order of the nodes in which the nogoods are complete early."""
        members = self.matrices(np.arange(self.size))[0].T.astype(np.float32)
        urgency = _URGENCY ** members.sum(axis=0)
        order: list[int] = []
        for _ in range(self.size):
            scores = members @ urgency
            scores[order] = -1
            order.append(int(scores.argmax()))
            urgency /= 1 - (1 - _URGENCY) * members[order[-1]]
        return np.array(order)

    def survey(self, order: Integers) -> tuple[Integers, float]:
        """Random states that match no nogood, and an estimate of how many there are.

        A population grows by one node at a time, and loses those that complete a nogood.
        """
        masks, values = np.array(self.masks, np.int64), np.array(self.values, np.int64)
        last = (self.matrices(order)[0] * np.arange(self.size)).max(axis=1)
        states, estimate = np.zeros(1, np.int64), 1.0
        for level, node in enumerate(order):
            grown, due = np.concatenate((states, states | 1 << node)), last == level
            grown = grown[~(grown & masks[due, None] == values[due, None]).any(axis=0)]
            if not len(grown):  # perhaps only the sample has died out
                return states, estimate
            estimate *= len(grown) / len(states)
            states = self.rng.permutation(grown)[:_PARTICLES]
        return states, estimate


def learn_nogoods(nogoods: Nogoods, samples: Integers, path: Path) -> Iterator[None]:
    """Add a nogood for each of some sampled states that cannot be the end of the path."""
    variables, nodes = path.nodes(path.length), np.arange(nogoods.size)
    first_node, clauses = int(variables[0]), []
    samples = samples[: _FIRST_SAMPLES + len(nogoods.masks) // 8]
    while len(samples):
        literals = np.where(samples[0] >> nodes & 1, variables, -variables)
        samples = samples[1:]
        if core := _minimal_core(path, literals, nogoods.rng):
            mirror = [-literal for literal in core]  # many networks are nearly self-dual
            for signed in [core, mirror] if path.attempt(mirror) is False else [core]:
                mask = sum(1 << abs(literal) - first_node for literal in signed)
                value = sum(1 << literal - first_node for literal in signed if literal > 0)
                nogoods.masks.append(mask)
                nogoods.values.append(value)
                samples = samples[samples & mask != value]
                clauses.append([-literal for literal in signed])
        yield
    # No state of a cycle matches a nogood, so they can be excluded from the whole path.
    path.require([path.step.shifted(np.array(c), -path.length).tolist() for c in clauses])


def _minimal_core(path: Path, literals: Integers, rng: np.random.Generator) -> list[int] | None:
    """Some of the literals that cannot hold together, with none to spare; None if all can."""
    cores = []
    for _ in range(_SHUFFLES):
        if path.attempt(rng.permutation(literals).tolist()) is not False:
            return None
        cores.append(path.get_core() or [])
    needed: list[int] = []
    doubted = min(cores, key=len)
    while doubted:
        literal = doubted.pop()
        if path.attempt(needed + doubted) is False:
            core = set(path.get_core() or [])
            doubted = [other for other in doubted if other in core]
        else:
            needed.append(literal)
    return needed
