"""Boolean formulas. Nothing here recurses, since published rules nest thousands of brackets.

Readers build an `Expression`, a tree, from names, `True`, `False` and the functions below.
`Formula.of` brings it into one flat form, in which every operation is "at least k of these".
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias, TypeVar

Expression: TypeAlias = str | bool | tuple[int, Sequence[Any]]
"""A node's name, a constant, or an operation and its operands."""
Term: TypeAlias = tuple[int, tuple[int, ...]]
"""A level and some literals. It is true if at least so many of the literals are."""
Value = TypeVar("Value")

# Operations from 0 up are levels: "at least so many".
AND, OR, NOT = -1, -2, -3
TRUE, FALSE = -1, -2  # as literals, which `^ 1` negates


def all_of(operands: Sequence[Expression]) -> Expression:
    """True if every operand is."""
    return AND, operands


def any_of(operands: Sequence[Expression]) -> Expression:
    """True if some operand is."""
    return OR, operands


def negation(operand: Expression) -> Expression:
    """True if the operand is false."""
    return NOT, (operand,)


def at_least(level: int, operands: Sequence[Expression]) -> Expression:
    """True if `level` or more of the operands are. One that is repeated counts each time."""
    return max(level, 0), operands


def exactly(count: int, operands: Sequence[Expression]) -> Expression:
    """True if `count` of the operands are, and no more."""
    return all_of([at_least(count, operands), negation(at_least(count + 1, operands))])


def parity(operands: Sequence[Expression]) -> Expression:
    """True if an odd number of the operands are."""
    if len(operands) < 2:
        return any_of(operands)
    # In halves: each half is written twice, so a chain would double the text at every link.
    left, right = parity(operands[: len(operands) // 2]), parity(operands[len(operands) // 2 :])
    return any_of([all_of([left, negation(right)]), all_of([negation(left), right])])


class Formula(NamedTuple):
    """A formula without constants, repeated parts or needless brackets.

    Literal 2k is part k, and literal 2k + 1 is its negation. The last two fields do not depend
    on the names, so rules of the same shape share all work on them.

    Attributes
    ----------
    names
        The nodes that it reads, in the order of first mention.
    parts
        None for the next of the names, or else a term over earlier parts.
    output
        The literal that is the formula's value, or `TRUE` or `FALSE`.
    """

    names: tuple[str, ...]
    parts: tuple[Term | None, ...]
    output: int

    @classmethod
    def of(cls, expression: Expression, mentioned: dict[str, None] | None = None) -> "Formula":
        """Flatten an expression, and add all its names to `mentioned`, even the needless ones."""
        builder = _Builder()
        formula = builder.build(expression)
        if mentioned is not None:
            mentioned.update(dict.fromkeys(formula.names))
        return cls.of(formula.expression()) if builder.simplified else formula

    def evaluate(
        self,
        variables: Sequence[Value],
        negate: Callable[[Value], Value],
        count: Callable[[int, list[Value]], Value],
    ) -> Value:
        """Work through the formula with values of any kind, one for each name.

        `count(level, operands)` gives the value of a term. Constants are terms without operands.
        """
        if self.output < 0:
            return count(int(self.output == FALSE), [])
        values: list[Value] = []
        unread = iter(variables)
        for part in self.parts:
            if part is None:
                values.append(next(unread))
            else:
                operands = [negate(values[k >> 1]) if k & 1 else values[k >> 1] for k in part[1]]
                values.append(count(part[0], operands))
        value = values[self.output >> 1]
        return negate(value) if self.output & 1 else value

    def expression(self, replaced: Mapping[str, Expression] | None = None) -> Expression:
        """The formula as an expression, with some names replaced."""
        variables = [replaced.get(name, name) for name in self.names] if replaced else self.names
        return self.evaluate(variables, negation, at_least)


class _Builder:
    """Numbers the distinct parts of one expression, children first."""

    def __init__(self) -> None:
        self._literals: dict[str | Term, int] = {}
        self._parts: list[Term | None] = []
        self.simplified = False  # if so, some parts may be left unused

    def build(self, expression: Expression) -> Formula:
        literals, parts = self._literals, self._parts
        shared: dict[int, int] = {}  # the literal of each finished operation, by its identity
        # The operands still to come, the operation that they go to and its literals so far, and
        # what to finish afterwards. An "and" within an "and" has nothing of its own to finish.
        stack: list[tuple[Iterator[Any], int, list[int], Expression | None]] = []
        result: list[int] = []
        unread: Iterator[Any] = iter((expression,))
        current: Expression | None = None
        operation, found = NOT, result
        while True:
            for operand in unread:
                if type(operand) is str:
                    if (literal := literals.get(operand)) is None:
                        literal = literals[operand] = 2 * len(parts)
                        parts.append(None)
                    found.append(literal)
                elif isinstance(operand, bool):
                    found.append(TRUE if operand else FALSE)
                elif id(operand) in shared:
                    found.append(shared[id(operand)])
                else:
                    stack.append((unread, operation, found, current))
                    unread, current = iter(operand[1]), None
                    if operand[0] != operation or operation not in (AND, OR):
                        operation, found, current = operand[0], [], operand
                    break
            else:
                if not stack:
                    names = tuple(key for key in literals if isinstance(key, str))
                    return Formula(names, tuple(parts), result[0])
                if current is not None:
                    literal = found[0] ^ 1 if operation == NOT else self._term(operation, found)
                    shared[id(current)] = literal
                    stack[-1][2].append(literal)
                unread, operation, found, current = stack.pop()

    def _term(self, operation: int, operands: list[int]) -> int:
        """The literal of an operation on literals."""
        level = len(operands) if operation == AND else 1 if operation == OR else operation
        if min(operands, default=0) < 0:
            level -= operands.count(TRUE)
            operands, self.simplified = [k for k in operands if k >= 0], True
        if not 0 < level <= len(operands):
            self.simplified |= bool(operands)
            return TRUE if level <= 0 else FALSE
        if len(operands) > 1 and level in (1, len(operands)):
            operands = self._merged(operands, conjunction=level > 1)
            level = len(operands) if level > 1 else 1
        if len(operands) == 1:
            return operands[0]
        term = level, tuple(operands)
        if term not in self._literals:
            self._literals[term] = 2 * len(self._parts)
            self._parts.append(term)
        return self._literals[term]

    def _merged(self, operands: list[int], *, conjunction: bool) -> list[int]:
        """The distinct operands of an "and" or an "or", with those of any of its own kind."""
        merged: list[int] = []
        for literal in operands:
            part = None if literal & 1 else self._parts[literal >> 1]
            if part is not None and part[0] == (len(part[1]) if conjunction else 1):
                merged += part[1]
                self.simplified = True
            else:
                merged.append(literal)
        return list(dict.fromkeys(merged))
