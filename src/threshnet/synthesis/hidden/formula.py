"""The clauses of the complete search: which unknown values and which outputs may go together.

A state is a number whose bit k is node k, and input nodes come last. A node has one variable for
each combination of the values that it may read, so a sparse wiring makes a small formula.
"""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from threshnet.runtime.arrays import Bits, Integers, Spins
from threshnet.solvers.sat import Solver
from threshnet.synthesis.cube import spins
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.transition_graph import TransitionGraph

_MOST_PRECOMPUTED = 6  # nodes up to which all conflicts of four states are added at the start
_TRUE = 1


class Formula:
    """Requires the transitions of a graph in which the value 0 is unknown.

    `bits` has a literal for each value of each state. The last `count` nodes are hidden. Only the
    wiring of `problem` is used.
    """

    def __init__(
        self, solver: Solver, graph: TransitionGraph, count: int, problem: Problem
    ) -> None:
        self.solver, self.self_dual, self.top = solver, graph.self_dual, _TRUE
        self.size, self.width = graph.size, problem.size
        positive, negative = (may[:, : self.width] for may in problem.directions)
        self.unsigned = positive & negative
        self._reads = [number_of(row) for row in positive | negative]
        self._activators = [number_of(row) for row in positive & ~negative]
        self._inhibitors = [number_of(row) for row in negative & ~positive]
        self._alike = bool(self.unsigned.all())  # whether all nodes can compute the same rules
        self._outputs: dict[tuple[int, int], int] = {}
        self._conjunctions: dict[tuple[int, ...], int] = {(): _TRUE}
        solver.add_clause([_TRUE])
        self.bits = graph.states.astype(np.int64) * _TRUE
        self.bits[graph.states == 0] = self._fresh(int(np.count_nonzero(graph.states == 0)))
        self._require_transitions(graph)
        self._order_hidden(self.bits[:, self.size - count :])
        if self._alike and self.width <= _MOST_PRECOMPUTED:
            for square in _parallelograms(self.width):
                self.rule_out([0] * 4, square, (1, 1, -1, -1))

    def on(self, node: int, state: int) -> int:
        """The literal that says that this node is on after this state."""
        read = state & self._reads[node]
        key = min(read, read ^ self._reads[node]) if self.self_dual else read
        if (node, key) not in self._outputs:
            self._outputs[node, key] = self._fresh(1)[0]
        return self._outputs[node, key] * (1 if key == read else -1)

    def keep_apart(self, classes: Integers) -> None:
        """Require that rows of different classes become neither equal nor mirror images."""
        everything = (1 << self.size) - 1
        takers: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
        for bits, kind in zip(self.bits, classes.tolist(), strict=True):
            for state, chosen in self._choices(bits):
                key = min(state, state ^ everything) if self.self_dual else state
                takers[key][kind].append(chosen)
        for by_class in takers.values():
            taken = self._fresh(len(by_class))
            for variable, choices in zip(taken, by_class.values(), strict=True):
                self.solver.append_formula([[-chosen, variable] for chosen in choices])
            self.top = self.solver.add_at_most_one(taken, self.top)

    def make_differ(self, row: int, other: int) -> None:
        """Require that two rows become different states."""
        pairs = zip(self.bits[row].tolist(), self.bits[other].tolist(), strict=True)
        self.solver.add_clause([self._all_of([s * a, -s * b]) for a, b in pairs for s in (1, -1)])

    def forbid(self, cycle: Spins, order: Integers) -> dict[int, tuple[int, int]]:
        """Require that a cycle of subcubes breaks, or that it holds a wanted state.

        Returns the literals that would break it, each with its node and state. They come in the
        `order` of the cycle's values.
        """
        changes: dict[int, tuple[int, int]] = {}
        lows, frees = [number_of(row > 0) for row in cycle], [number_of(row == 0) for row in cycle]
        for t, node in zip(*(k.tolist() for k in np.divmod(order, self.size)), strict=True):
            value, free = int(cycle[t, node]), frees[t - 1] & self._reads[node]
            # Among inputs of known sign, only the least favourable values need to be looked at.
            against = (self._inhibitors if value > 0 else self._activators)[node]
            for state in _subsets(free & ~(self._inhibitors[node] | self._activators[node])):
                corner = lows[t - 1] | free & against | state
                changes.setdefault(-value * self.on(node, corner), (node, corner))
        fixed = np.flatnonzero(cycle[0])
        matches = self.bits[:, fixed] * cycle[0, fixed]
        matches = np.vstack([matches, -matches]) if self.self_dual else matches
        possible = matches[(matches != -_TRUE).all(axis=1)].tolist()
        self.solver.add_clause([*changes, *map(self._all_of, possible)])
        return changes

    def rule_out(self, nodes: Sequence[int], states: Sequence[int], values: Sequence[int]) -> None:
        """Require that these nodes do not all take these values after these states."""
        shared = self._alike and len(set(nodes)) == 1
        for group in ([node] * len(nodes) for node in range(self.size)) if shared else [nodes]:
            clause = [-v * self.on(n, s) for n, s, v in zip(group, states, values, strict=True)]
            self.solver.add_clause(clause)
            if not any(self._activators[node] | self._inhibitors[node] for node in group):
                self.solver.add_clause([-literal for literal in clause])  # for opposite weights

    def _require_transitions(self, graph: TransitionGraph) -> None:
        readers = defaultdict(list)
        for node, reads in enumerate(self._reads[: self.size]):
            readers[reads].append(node)
        before = np.hstack([self.bits[graph.sources], graph.outputs[:, self.size :] * _TRUE])
        after = (self.bits[graph.targets] * graph.signs[:, None]).tolist()
        for reads, nodes in readers.items():
            read = states_of([reads], self.width)[0] > 0
            for bits, wanted in zip(np.where(read, before, -_TRUE), after, strict=True):
                for (state, chosen), node in itertools.product(self._choices(bits), nodes):
                    on, bit = self.on(node, state), wanted[node]
                    self.solver.append_formula([[-chosen, -bit, on], [-chosen, bit, -on]])

    def _choices(self, bits: Integers) -> list[tuple[int, int]]:
        """Each state that these literals may become, and the literal that is true if they do."""
        unknown, known = np.flatnonzero(np.abs(bits) != _TRUE).tolist(), number_of(bits == _TRUE)
        choices = [
            (known | on, self._all_of([int(bits[k]) * (1 if on >> k & 1 else -1) for k in unknown]))
            for on in _subsets(sum(1 << k for k in unknown))
        ]
        self.solver.add_clause([chosen for _, chosen in choices])
        return choices

    def _all_of(self, literals: list[int]) -> int:
        """A literal that is true exactly if all of these are."""
        key = tuple(literal for literal in literals if literal != _TRUE)
        if key not in self._conjunctions:
            self._conjunctions[key] = both = self._fresh(1)[0]
            self.solver.append_formula([[-both, literal] for literal in key])
            self.solver.add_clause([both, *(-literal for literal in key)])
        return self._conjunctions[key]

    def _fresh(self, count: int) -> list[int]:
        self.top += count
        return list(range(self.top - count + 1, self.top + 1))

    def _order_hidden(self, hidden: Integers) -> None:
        """Break the symmetries: each hidden node starts on, and the nodes are sorted."""
        self.solver.append_formula([[bit] for bit in hidden[0].tolist()])
        for left, right in itertools.pairwise(hidden.T.tolist()):
            equal = [_TRUE, *self._fresh(len(left))]
            for (so_far, still), a, b in zip(itertools.pairwise(equal), left, right, strict=True):
                self.solver.append_formula(
                    [[-so_far, a, -b], [-so_far, a, still], [-so_far, -b, still]]
                )


def number_of(on: Bits) -> int:
    """The number whose bit k is `on[k]`."""
    return int.from_bytes(np.packbits(on, bitorder="little").tobytes(), "little")


def states_of(numbers: Sequence[int], width: int) -> Spins:
    """Each number, of any size, as a state."""
    length = -(-width // 8)
    data = b"".join(number.to_bytes(length, "little") for number in numbers)
    packed = np.frombuffer(data, np.uint8).reshape(-1, length)
    return spins(np.unpackbits(packed, axis=1, count=width, bitorder="little"))


def _subsets(bits: int) -> Iterator[int]:
    """Every number that has only some of these bits."""
    subset = 0
    yield subset
    while subset := (subset - bits) & bits:
        yield subset


@functools.cache
def _parallelograms(width: int) -> list[list[int]]:
    """States with a + b = c + d. No threshold function is on at a and b, and off at c and d."""
    by_sum = defaultdict(list)
    for a, b in itertools.combinations(range(2**width), 2):
        by_sum[a & b, a | b].append((a, b))
    return [[*p, *q] for pairs in by_sum.values() for p, q in itertools.combinations(pairs, 2)]
