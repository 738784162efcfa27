"""Rules as text: one parser for the notations in use, and one way of writing them.

A rule is parsed, and never run as code.
"""

import itertools
import json
import re
from collections.abc import Callable, Container, Sequence
from typing import NamedTuple, TypeAlias, cast

from threshnet.errors import TooLarge
from threshnet.logic.formulas import (
    AND,
    OR,
    Expression,
    Formula,
    all_of,
    any_of,
    at_least,
    exactly,
    negation,
    parity,
)
from threshnet.logic.pieces import Pieces, joined, written_out

NAME = re.compile(r"\w[\w./:+-]*")
LONGEST_RULE = 1 << 24  # characters
CONSTANTS = {"0": False, "false": False, "1": True, "true": True}

_TOKEN = re.compile(rf'[()!]|{NAME.pattern}|&&?|\|\|?|<?=>|"(?:[^"\\]|\\.)*"|\S')
_NEGATIONS = ("!", "~", "not", "¬")
# How tightly each connective binds.
_EQUIVALENT, _IMPLIES, _OR, _AND, _XOR = range(5)
_CONNECTIVES = {
    **dict.fromkeys(("&", "&&", "and", "∧"), _AND),
    **dict.fromkeys(("|", "||", "or", "\N{LOGICAL OR}"), _OR),
    **dict.fromkeys(("^", "xor"), _XOR),
    "=>": _IMPLIES,
    "<=>": _EQUIVALENT,
}
_JOIN: dict[int, Callable[[list[Expression]], Expression]] = {
    _AND: all_of,
    _OR: any_of,
    _XOR: parity,
    _IMPLIES: lambda operands: any_of([*map(negation, operands[:-1]), operands[-1]]),
    _EQUIVALENT: lambda operands: parity([*operands, len(operands) % 2 == 0]),
}
_ASSOCIATIVE = {_AND: AND, _OR: OR}
# BoolNet's functions. The sums end with a number.
_FUNCTIONS: dict[str, Callable[[list[Expression]], Expression]] = {
    "all": all_of,
    "any": any_of,
    "maj": lambda operands: at_least(len(operands) // 2 + 1, operands),
}
_SUMS: dict[str, Callable[[int, Sequence[Expression]], Expression]] = {
    "sumgt": lambda number, operands: at_least(number + 1, operands),
    "sumlt": lambda number, operands: negation(at_least(number, operands)),
    "sumis": exactly,
}
_KEYWORDS = {*CONSTANTS, *_NEGATIONS, *_CONNECTIVES, "random"}
_DELAYED = "Delayed rules, and rules that depend on the time, cannot be read."
MULTI_VALUED = "Multi-valued rules cannot be read. bioLQM can make a multi-valued model Boolean."


class RuleSyntaxError(ValueError):
    """A rule cannot be parsed. `offset` counts the characters before the fault."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


def parse(text: str, defined: Container[str], *, xor_first: bool = False) -> Expression:
    """Parse a rule. A word that is `defined` as a node means that node, even if it is a keyword.

    Tools disagree on whether "and" or "xor" binds more tightly. With `xor_first` it is "xor", as
    in AEON. Otherwise a rule that mixes the two needs brackets.
    """
    if len(text) > LONGEST_RULE:
        raise TooLarge(f"A rule may have {LONGEST_RULE:,} characters, and one has {len(text):,}.")
    tokens = _TOKEN.findall(text)
    if not tokens:
        raise RuleSyntaxError("it is empty.")
    parser = _Parser(tokens, defined, xor_first)
    try:
        return parser.rule()
    except RuleSyntaxError as error:  # so far its offset counts tokens
        starts = (token.start() for token in _TOKEN.finditer(text))
        error.offset = next(itertools.islice(starts, error.offset, None), len(text.rstrip()))
        raise


class _Call(NamedTuple):
    function: str
    arguments: list[Expression]


_Pending: TypeAlias = list[tuple[int, list[Expression]]]
"""Connectives that wait for their last operand, the loosest first, with their other operands."""


class _Parser:
    """An operator-precedence parser with a stack of its own, for brackets of any depth."""

    def __init__(self, tokens: list[str], defined: Container[str], xor_first: bool) -> None:
        self._tokens, self._defined, self._xor_first = [*tokens, ""], defined, xor_first

    def rule(self) -> Expression:
        tokens = self._tokens
        # For each open bracket: its position, whether it is negated, the function that it calls
        # with the arguments so far, and what is pending outside it.
        brackets: list[tuple[int, bool, _Call | None, _Pending]] = []
        pending: _Pending = []
        value: Expression | None = None  # None where an operand must come next
        negated, call = False, None
        # Published rules repeat a few names thousands of times, so each is interpreted once.
        known: dict[str, tuple[Expression, Expression]] = {}
        for position, token in enumerate(tokens):
            if value is None:
                if token == "(":
                    brackets.append((position, negated, call, pending))
                    negated, call, pending = False, None, []
                elif token == "!" and token not in self._defined:
                    negated = not negated
                elif token in known and tokens[position + 1] != "(":
                    value, negated = known[token][negated], False
                elif token in self._defined and tokens[position + 1] != "(":
                    known[token] = token, negation(token)
                    value, negated = known[token][negated], False
                elif token.lower() in _NEGATIONS:
                    negated = not negated
                elif token and tokens[position + 1] == "(" and NAME.fullmatch(token):
                    call = _Call(self._function(position), [])
                else:
                    inner = brackets[-1][2] if brackets else None
                    value = token if self._ends_a_sum(inner, position) else self._operand(position)
                    value, negated = negation(value) if negated else value, False
                continue
            binding = -1 if token == ")" else _CONNECTIVES.get(token.lower(), -1)
            while pending and pending[-1][0] > binding:
                tighter, operands = pending.pop()
                if tighter == _XOR and _AND in (binding, *dict(pending)) and not self._xor_first:
                    raise RuleSyntaxError(
                        "'and' beside 'xor' is ambiguous. Add brackets.", position
                    )
                operands.append(value)
                value = _JOIN[tighter](operands)
            if binding >= 0:
                if pending and pending[-1][0] == binding:
                    pending[-1][1].append(value)
                elif type(value) is tuple and value[0] == _ASSOCIATIVE.get(binding):
                    pending.append((binding, cast("list[Expression]", value[1])))  # (a & b) & c
                else:
                    pending.append((binding, [value]))
                value = None
            elif token == ")" and brackets:
                _, inverted, inner, pending = brackets.pop()
                value = self._called(inner, value, position) if inner else value
                value = negation(value) if inverted else value
            elif token == "," and brackets and (inner := brackets[-1][2]):
                inner.arguments.append(value)
                value = None
            elif token == ")":
                raise RuleSyntaxError("a ')' closes no bracket.", position)
            elif token:
                raise self._unexpected(position)
        if brackets:
            raise RuleSyntaxError("a '(' is not closed.", brackets[-1][0])
        return cast("Expression", value)  # the empty last token is no operand, so this is set

    def _called(self, call: _Call, last: Expression, position: int) -> Expression:
        """The value of the function whose bracket ends here."""
        if call.function not in _SUMS:
            return _FUNCTIONS[call.function]([*call.arguments, last])
        if not self._ends_a_sum(call, position - 1):
            problem = f"the last argument of {call.function} must be a whole number."
            raise RuleSyntaxError(problem, position - 1)
        return _SUMS[call.function](int(self._tokens[position - 1][:18]), call.arguments)

    def _operand(self, position: int) -> Expression:
        token = self._tokens[position]
        word = token.lower()
        if word in CONSTANTS:
            return CONSTANTS[word]
        if len(token) > 1 and token[0] == '"':
            try:
                return str(json.loads(token))
            except ValueError:
                raise self._unexpected(position) from None
        if word == "random":
            raise RuleSyntaxError("Random makes it probabilistic, which cannot be read.", position)
        if re.fullmatch(r"\d+(\.\d*)?", token):
            raise RuleSyntaxError(f"{token} is neither 0 nor 1. {MULTI_VALUED}", position)
        if word in _KEYWORDS or not NAME.fullmatch(token):
            raise self._unexpected(position)
        return token

    def _function(self, position: int) -> str:
        name = self._tokens[position]
        if name.lower() in ("timeis", "timegt", "timelt"):
            raise RuleSyntaxError(f"it uses {name}. {_DELAYED}", position)
        if name.lower() not in _FUNCTIONS and name.lower() not in _SUMS:
            known = ", ".join([*_FUNCTIONS, *_SUMS])
            raise RuleSyntaxError(f"{name!r} is an unknown function. Known are {known}.", position)
        return name.lower()

    def _ends_a_sum(self, call: _Call | None, position: int) -> bool:
        if not (call and call.function in _SUMS and self._tokens[position].isdecimal()):
            return False
        return (self._tokens[position - 1], self._tokens[position + 1]) == (",", ")")

    def _unexpected(self, position: int) -> RuleSyntaxError:
        token = self._tokens[position]
        if not token:
            return RuleSyntaxError("a node is missing at the end.", position)
        advice = {"[": _DELAYED, **dict.fromkeys("<=>", MULTI_VALUED)}.get(
            token, "A rule has nodes, 0, 1, ! or not, & or and, | or or, and brackets."
        )
        return RuleSyntaxError(f"{token[:60]!r} is out of place. {advice}", position)


def spelled(name: str) -> str:
    """A name as a rule can hold it: in double quotes, unless it is an ordinary word."""
    plain = NAME.fullmatch(name) and name.lower() not in _KEYWORDS and not name[0].isdigit()
    return name if plain else json.dumps(name, ensure_ascii=False)


def as_text(formula: Formula, spell: Callable[[str], str] = spelled) -> str:
    """A formula in BoolNet's notation.

    Examples
    --------
    >>> as_text(Formula.of(parse("not (a AND b) or maj(a, b, c)", ())))
    '!(a & b) | sumgt(a, b, c, 1)'
    """

    def term(level: int, operands: list[Pieces]) -> Pieces:
        if not operands:
            return "01"[level == 0]
        if level in (1, len(operands)):
            return joined("(", " | " if level == 1 else " & ", operands, ")")
        return joined("sumgt(", ", ", operands, f", {level - 1})")

    variables: list[Pieces] = list(map(spell, formula.names))
    text = written_out(formula.evaluate(variables, lambda x: joined("!", "", [x], ""), term))
    return text[1:-1] if text[0] == "(" else text
