"""Binary decision diagrams (BDDs), which hold a wide rule exactly without a truth table."""

import collections
from collections.abc import Callable

from threshnet.errors import TooLarge
from threshnet.logic.formulas import Expression, Formula, all_of, any_of, negation

MOST_VARIABLES = 200  # the operations recurse once for each
ZERO, ONE = 0, 1
_FEW_OPERANDS = 16


class Bdd:
    """Functions of the variables 0, 1, ..., tested in that order. Equal functions are one number.

    Function 2k is vertex k, and `^ 1` negates a function. The work is limited to `budget` steps,
    after which an operation raises `TooLarge`.
    """

    def __init__(self, budget: int) -> None:
        self.budget = budget
        # For each function: its first variable, and what is left if that is off, or on.
        self.vertices = [(MOST_VARIABLES, ZERO, ZERO), (MOST_VARIABLES, ONE, ONE)]
        self._numbers: dict[tuple[int, int, int], int] = {}
        self._conjunctions: dict[int, int] = {}

    @property
    def steps(self) -> int:
        """The work that was done so far."""
        return len(self._conjunctions)

    def branch(self, variable: int, low: int, high: int) -> int:
        """The function that is `high` if the variable is on, and `low` if it is off."""
        if low == high:
            return low
        if (found := self._numbers.get(vertex := (variable, low, high))) is None:
            found, opposite = len(self.vertices), (variable, low ^ 1, high ^ 1)
            self.vertices += vertex, opposite
            self._numbers[vertex], self._numbers[opposite] = found, found + 1
        return found

    def both(self, first: int, second: int) -> int:
        """The conjunction of two functions."""
        if first > second:
            first, second = second, first
        if first <= ONE or first >> 1 == second >> 1:
            return second if first in (ONE, second) else ZERO
        if (found := self._conjunctions.get(key := first << 32 | second)) is None:
            if len(self._conjunctions) > self.budget:
                raise TooLarge("The decision diagram of a rule has grown too large.")
            variable, low, high = self.vertices[first]
            other, other_low, other_high = self.vertices[second]
            if variable < other:
                other_low = other_high = second
            elif other < variable:
                variable, low, high = other, first, first
            low, high = self.both(low, other_low), self.both(high, other_high)
            found = self._conjunctions[key] = self.branch(variable, low, high)
        return found

    def either(self, first: int, second: int) -> int:
        """The disjunction of two functions."""
        return self.both(first ^ 1, second ^ 1) ^ 1

    def at_least(self, level: int, functions: list[int]) -> int:
        """The function that is true where `level` or more of the given ones are."""
        functions = sorted(functions, key=self.vertices.__getitem__, reverse=True)
        if functions and level in (1, len(functions)):
            join = self.either if level == 1 else self.both
            while len(functions) > 1:  # in pairs, so that few operations are on large diagrams
                odd = functions[-1:] * (len(functions) % 2)
                functions = [*map(join, functions[::2], functions[1::2]), *odd]
            return functions[0]
        reached = [ONE] + [ZERO] * level
        for function, times in collections.Counter(functions).items():
            for count in range(level, 0, -1):
                reached[count] = self.either(
                    reached[count], self.both(function, reached[max(0, count - times)])
                )
        return reached[level]

    def of(self, formula: Formula, share: Callable[[int], int]) -> int:
        """The function of a formula, whose name k is variable k.

        A piece of the formula with n names in its text may take `share(n)` steps. The pieces are
        finished one by one, so a formula that has no small diagram fails early.
        """
        if len(formula.names) > MOST_VARIABLES:
            raise TooLarge(f"A decision diagram has at most {MOST_VARIABLES} variables.")
        budget = self.budget

        def term(level: int, operands: list[tuple[int, int]]) -> tuple[int, int]:
            """Each value is a function and the length of its text."""
            if len(operands) > _FEW_OPERANDS and level in (1, len(operands)):
                operands.sort(key=lambda operand: self.vertices[operand[0]], reverse=True)
                middle = 1 << (len(operands) - 1).bit_length() - 1
                halves = operands[:middle], operands[middle:]
                return term(min(level, 2), [term(min(level, len(half)), half) for half in halves])
            length = min(sum([length for _, length in operands]), budget)
            self.budget = min(budget, self.steps + share(length))
            return self.at_least(level, [function for function, _ in operands]), length

        variables = [(self.branch(k, ZERO, ONE), 1) for k in range(len(formula.names))]
        function, _ = formula.evaluate(variables, lambda value: (value[0] ^ 1, value[1]), term)
        self.budget = budget
        return function

    def signs(self, function: int) -> dict[int, int]:
        """For each variable that matters: 1 if it only activates, -1 if it only inhibits, or 0."""
        signs: dict[int, int] = {}
        seen, waiting = {ZERO, ONE}, [function]
        while waiting:
            if (function := waiting.pop()) not in seen:
                seen.add(function)
                variable, low, high = self.vertices[function]
                waiting += low, high
                if signs.get(variable) != 0:
                    common = self.both(low, high)
                    sign = (common == low) - (common == high)
                    signs[variable] = sign if signs.get(variable, sign) == sign else 0
        return signs

    def cover(self, function: int, names: tuple[str, ...]) -> Expression:
        """An irredundant "or" of "and"s, with the variables factored out in their order.

        The method is Minato and Morreale's. For a function in which every variable has one sign,
        the terms are exactly the prime implicants.
        """
        vertices, both, either = self.vertices, self.both, self.either
        known: dict[tuple[int, int], tuple[Expression, int]] = {}

        def between(lower: int, upper: int) -> tuple[Expression, int]:
            """A cover of at least `lower` and at most `upper`, and the function that it is."""
            if lower == ZERO or upper == ONE:
                return (False, ZERO) if lower == ZERO else (True, ONE)
            if (lower, upper) not in known:
                variable = min(vertices[lower][0], vertices[upper][0])
                (lower_off, lower_on), (upper_off, upper_on) = (
                    vertices[f][1:] if vertices[f][0] == variable else (f, f)
                    for f in (lower, upper)
                )
                if_off, off = between(both(lower_off, upper_on ^ 1), upper_off)
                if_on, on = between(both(lower_on, upper_off ^ 1), upper_on)
                left = either(both(lower_off, off ^ 1), both(lower_on, on ^ 1))
                always, rest = between(left, both(upper_off, upper_on))
                name = names[variable]
                cases = (name, if_on), (negation(name), if_off)
                terms = [c[0] if c[1] is True else all_of(c) for c in cases if c[1] is not False]
                terms += [always] * (always is not False)
                known[lower, upper] = (
                    terms[0] if len(terms) == 1 else any_of(terms),
                    self.branch(variable, either(off, rest), either(on, rest)),
                )
            return known[lower, upper]

        return between(function, function)[0]
