"""Trap spaces as the solutions of clauses.

Each row has two variables, which say that it is fixed at 0, and fixed at 1. A node may be fixed at
a value only if its rule gives that value whatever the free nodes do.
"""

from collections.abc import Generator, Iterator, Sequence

import numpy as np

from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.search.portfolio import Attempt
from threshnet.errors import TooLarge
from threshnet.logic.bdd import MOST_VARIABLES, ONE, ZERO, Bdd
from threshnet.logic.clauses import Condition
from threshnet.logic.diagrams import BROKEN, diagram
from threshnet.network.subcube import FREE
from threshnet.solvers.sat import Solver

_BDD_STEPS = 2_000_000
_MOST_VERTICES = 1 << 12  # in a layer of one gate's diagram
_CLAUSES_A_TURN = 256


def _fixed_at(row: int, value: int) -> int:
    """The variable which says that a row is fixed at a value."""
    return 2 * row + value + 1


class TrapSolver:
    """A SAT solver for the trap spaces of some rules. Call `encode` first.

    The methods are generators that yield None after every moment of work, so that the caller can
    look at the time. `TooLarge` means that a rule is too intricate to encode.
    """

    def __init__(self, rules: Rules) -> None:
        self._size, self._top, self._solver = rules.size, 2 * len(rules.bias), Solver()
        self._starts, self._gate_starts = rules.starts.tolist(), rules.gate_starts.tolist()
        self._sources, self._weights = rules.sources.tolist(), rules.weights.tolist()
        self._bias = rules.bias.tolist()
        self._rounded: list[Condition] = []

    def encode(self) -> Iterator[None]:
        """Add the clauses of all rules."""
        for node in range(self._size):
            self._solver.add_clause([-_fixed_at(node, 0), -_fixed_at(node, 1)])
            rows = [*range(self._gate_starts[node], self._gate_starts[node + 1]), node]
            if len(rows) > 1 and self._acts_both_ways(rows):
                yield from self._encode_whole_rule(rows)
                continue
            for row in rows:
                for value in 0, 1:
                    condition = self._condition(row, value)
                    clauses, top = condition.clauses(self._top)
                    self._solver.append_formula(clauses)
                    if top > self._top and condition.is_rounded:
                        self._rounded.append(condition)
                    self._top = top
                yield

    def avoid(self, spaces: Values) -> Iterator[None]:
        """Allow only trap spaces that have no state in common with the given subcubes."""
        for start in range(0, len(spaces), _CLAUSES_A_TURN):
            some = spaces[start : start + _CLAUSES_A_TURN]
            opposite = np.where(some == FREE, 0, 2 * np.arange(self._size) + 2 - some)
            for literals in opposite.tolist():
                self._solver.add_clause(list(filter(None, literals)))
            yield

    def fixing_any(self, values: Values) -> Attempt[Values]:
        """One trap space that fixes some node at its given value, as a row, or else no rows.

        A node without a value has -1. This calls `encode` itself, and gives up if that fails.
        """
        try:
            yield from self.encode()
        except TooLarge:
            return None
        given = enumerate(values.tolist())
        self._solver.add_clause([_fixed_at(node, value) for node, value in given if value >= 0])
        model = yield from self._solve(())
        return np.empty((0, self._size), np.int8) if model is None else _subcube(model)[None]

    def extremes(self, *, minimal: bool) -> Iterator[Values | None]:
        """Yield each minimal trap space, or each maximal one other than the whole space."""
        sign, variables = 1 if minimal else -1, range(1, 2 * self._size + 1)
        self._solver.set_phases([sign * variable for variable in range(1, self._top + 1)])
        if not minimal:
            self._solver.add_clause(list(variables))
        while (model := (yield from self._solve(()))) is not None:
            while model is not None:  # fix more nodes, or free more, for as long as that works
                best = model
                self._solver.add_clause([-literal for literal in best if sign * literal < 0])
                model = yield from self._solve([literal for literal in best if sign * literal > 0])
            yield (space := _subcube(best))
            if minimal:
                yield from self.avoid(space[None])

    def _solve(self, assumptions: Sequence[int]) -> Generator[None, None, list[int] | None]:
        """The literals of the nodes in a solution, or None if there is none."""
        while (outcome := self._solver.attempt(assumptions)) is not False:
            if outcome:
                model: list[int] = self._solver.get_model()
                corrections = [
                    condition.correction(model[k - 1] > 0 for k in condition.supporting)
                    for condition in self._rounded
                    if model[condition.outcome - 1] > 0
                ]
                if not any(corrections):
                    return model[: 2 * self._size]
                self._solver.append_formula(filter(None, corrections))
            yield
        return None

    def _entries(self, row: int) -> Iterator[tuple[int, int]]:
        """The sources of a row with their weights, the heaviest first."""
        span = slice(self._starts[row], self._starts[row + 1])
        return zip(self._sources[span], self._weights[span], strict=True)

    def _condition(self, row: int, value: int) -> Condition:
        """The inputs that are not fixed in a value's favour must be too weak to overturn it."""
        supporting, costs, slack = [], [], self._bias[row] - 1 if value else -self._bias[row]
        for source, weight in self._entries(row):
            wanted = (weight > 0) == value
            supporting.append(_fixed_at(source, wanted))
            costs.append(abs(weight))
            slack += abs(weight) * wanted
        return Condition(_fixed_at(row, value), supporting, costs, slack)

    def _acts_both_ways(self, rows: list[int]) -> bool:
        """Whether an input of a rule both activates and inhibits it.

        Only then can the rule be constant on a subcube on which its gates are not.
        """
        signs = {rows[-1]: {True}}
        for row in reversed(rows):
            for source, weight in self._entries(row):
                rising = {sign == (weight > 0) for sign in signs.get(row, ())}
                signs.setdefault(source, set()).update(rising)
        return any(len(found) > 1 for row, found in signs.items() if row < self._size)

    def _encode_whole_rule(self, rows: list[int]) -> Iterator[None]:
        """A helper for each function in the rule's BDD says that it is true on the subcube."""
        sources = (source for row in rows for source, _ in self._entries(row))
        inputs = [source for source in dict.fromkeys(sources) if source < self._size]
        if len(inputs) > MOST_VARIABLES:
            raise TooLarge(f"A decision diagram has at most {MOST_VARIABLES} variables.")
        bdd = Bdd(_BDD_STEPS)
        functions = {source: bdd.branch(k, ZERO, ONE) for k, source in enumerate(inputs)}
        for row in rows:
            literals = [functions[source] ^ (weight < 0) for source, weight in self._entries(row)]
            functions[row] = rule = _threshold_function(bdd, literals, self._condition(row, 1))
            yield
        helpers = {rule: _fixed_at(rows[-1], 1), rule ^ 1: _fixed_at(rows[-1], 0)}
        waiting = list(helpers)
        while waiting:
            function = waiting.pop()
            if function == ZERO:
                self._solver.add_clause([-helpers[function]])
            elif function != ONE:
                variable, *children = bdd.vertices[function]
                for value, child in enumerate(children):
                    if child not in helpers:
                        helpers[child] = self._top = self._top + 1
                        waiting.append(child)
                    excluded = _fixed_at(inputs[variable], 1 - value)
                    self._solver.add_clause([-helpers[function], excluded, helpers[child]])
            yield


def _threshold_function(bdd: Bdd, literals: list[int], condition: Condition) -> int:
    """The function that is true if the costs of the false literals stay within the slack."""
    _, _, costs, slack = condition
    if not 0 <= slack < sum(costs):
        return ZERO if slack < 0 else ONE
    if costs[0] == costs[-1]:
        return bdd.at_least(len(costs) - slack // costs[0], literals)
    if (layers := diagram(costs, slack, _MOST_VERTICES)) is None:
        raise TooLarge("The decision diagram of a rule has grown too large.")
    functions = [ONE]
    for layer, literal in zip(layers[::-1], literals[::-1], strict=True):
        functions = [
            bdd.either(
                bdd.both(literal, functions[spared]), ZERO if paid == BROKEN else functions[paid]
            )
            for spared, paid in layer.tolist()
        ]
    return functions[0]


def _subcube(model: list[int]) -> Values:
    pairs = zip(model[::2], model[1::2], strict=True)
    return np.array([0 if off > 0 else 1 if on > 0 else FREE for off, on in pairs], np.int8)
