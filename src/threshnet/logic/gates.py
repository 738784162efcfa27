"""From a formula to one threshold function if there is one, or else to a few threshold gates."""

import collections
import contextlib
import functools
from typing import NamedTuple

from threshnet.errors import TooLarge
from threshnet.logic.bdd import MOST_VARIABLES, Bdd
from threshnet.logic.formulas import TRUE, Formula, Term, negation
from threshnet.logic.witnesses import confirms_signs, refutes_weights

_LARGEST_SUM = 1 << 40  # of a row's weights, which double with every other nested bracket
_FEW_NAMES = 10  # their decision diagram is small, whatever the rule


class Row(NamedTuple):
    """A threshold function of values that are 0 or 1: on if the weighted sum reaches `level`.

    Source k is the formula's name k. The sources after the names are the rule's own gates.
    """

    sources: tuple[int, ...]
    weights: tuple[int, ...]
    level: int


def rows_for(formula: Formula) -> tuple[Row, ...]:
    """The rows of a rule's gates, each after those that it reads, and last the node's own row."""
    return _rows_for_shape(formula.parts, formula.output)


def signs_of(formula: Formula) -> dict[str, int]:
    """The names that matter, each with 1 if it only activates, -1 if it only inhibits, or 0.

    Where the rule is too intricate for a decision diagram, the signs are those of its text.
    """
    return {formula.names[k]: sign for k, sign in _signs_of_shape(formula.parts, formula.output)}


@functools.lru_cache(maxsize=1024)
def _signs_of_shape(parts: tuple[Term | None, ...], output: int) -> tuple[tuple[int, int], ...]:
    formula = _numbered(parts, output)
    written = _signs_as_written(formula)
    if _reads_once(formula) or (_is_wide(formula) and confirms_signs(formula, written)):
        return tuple(written.items())
    with contextlib.suppress(TooLarge):
        bdd = Bdd(_steps_for_an_answer(_length(formula)))
        return tuple(bdd.signs(bdd.of(formula, _steps_for_an_answer)).items())
    return tuple(written.items())


def _signs_as_written(formula: Formula) -> dict[int, int]:
    reached = {formula.output}
    for number, part in reversed(list(enumerate(formula.parts))):
        for negated in (0, 1):
            if part and 2 * number + negated in reached:
                reached.update(literal ^ negated for literal in part[1])
    variables = (2 * number for number, part in enumerate(formula.parts) if part is None)
    return dict(enumerate((k in reached) - (k + 1 in reached) for k in variables))


def _numbered(parts: tuple[Term | None, ...], output: int) -> Formula:
    """The formula of this shape whose names are 0, 1, ..."""
    return Formula(tuple(map(str, range(parts.count(None)))), parts, output)


@functools.lru_cache(maxsize=1024)  # most rules of a model have one of a few shapes
def _rows_for_shape(parts: tuple[Term | None, ...], output: int) -> tuple[Row, ...]:
    formula = _numbered(parts, output)
    names = formula.names
    best = _rows_as_written(formula, len(names))
    if _reads_once(formula) and (len(best) == 1 or not _counts(formula)):
        return best
    length = _length(formula)
    with contextlib.suppress(TooLarge):
        refuted = _is_wide(formula) and refutes_weights(formula)
        steps_for = _steps_for_fewer_gates if refuted else _steps_for_an_answer
        bdd = Bdd(steps_for(length))
        function = bdd.of(formula, steps_for)
        signs = bdd.signs(function)
        if not refuted and all(signs.values()):
            from threshnet.logic.fitting import fit_function

            if (fitted := fit_function(bdd, function, signs)) is not None:
                return (Row(*fitted),)
        bdd.budget = min(bdd.budget, bdd.steps + _steps_for_fewer_gates(length))
        for negated in (0, 1):
            if len(best) <= 2 and len(signs) == len(names):
                break
            cover = bdd.cover(function ^ negated, names)
            rows = _rows_as_written(Formula.of(negation(cover) if negated else cover), len(names))
            best = min(rows, best, key=len)
    return best


def _steps_for_an_answer(length: int) -> int:
    """The budget for what users see of a rule: its weights, and its signs."""
    return min(50_000 + 100 * length, 2_000_000)


def _steps_for_fewer_gates(length: int) -> int:
    """The budget for rewriting a rule, which only makes the engines faster."""
    return min(3000 + 30 * length, 2_000_000)


def _is_wide(formula: Formula) -> bool:
    """Whether a decision diagram of the formula is possible, but may be large."""
    return _FEW_NAMES < len(formula.names) <= MOST_VARIABLES


def _length(formula: Formula) -> int:
    return sum(len(part[1]) for part in formula.parts if part)


def _reads_once(formula: Formula) -> bool:
    """Whether every name and bracket is used once, so that the text cannot be made shorter."""
    return _length(formula) < max(1, len(formula.parts))


def _counts(formula: Formula) -> bool:
    """Whether some term is neither an "and" nor an "or"."""
    return any(1 < part[0] < len(part[1]) for part in formula.parts if part)


def _rows_as_written(formula: Formula, first_gate: int) -> tuple[Row, ...]:
    """A gate for each term, except that an "and" or an "or" takes in one of its own terms.

    The formula's names are the numbers of its sources.
    """
    if formula.output < 0:
        return (Row((), (), int(formula.output != TRUE)),)
    uses = collections.Counter(k >> 1 for part in formula.parts if part for k in part[1])
    # For each term that needs a row: a positive weight for each of its literals, and the level.
    sums: dict[int, tuple[list[tuple[int, int]], int]] = {}

    def take(literal: int) -> tuple[list[tuple[int, int]], int, int]:
        """A literal as a sum, with its level and its total. Its term no longer needs a row."""
        entries, level = sums.pop(literal >> 1, ([(literal & ~1, 1)], 1))
        total = sum(weight for _, weight in entries)
        if literal & 1:
            return [(k ^ 1, weight) for k, weight in entries], total - level + 1, total
        return entries, level, total

    for number, part in enumerate(formula.parts):
        if part is None:
            continue
        level, operands = part
        inner = [k for k in operands if k >> 1 in sums and uses[k >> 1] == 1]
        sizes = [len(operands) * sum(weight for _, weight in sums[k >> 1][0]) for k in inner]
        if not inner or 1 < level < len(operands) or min(sizes) > _LARGEST_SUM:
            sums[number] = [(k, 1) for k in operands], level
            continue
        chosen = inner[sizes.index(min(sizes))]
        entries, needed, total = take(chosen)
        # In an "or" any other operand must suffice. In an "and" none can be made up for.
        weight = needed if level == 1 else total - needed + 1
        entries += [(k, weight) for k in operands if k != chosen]
        sums[number] = entries, needed + (level - 1) * weight

    own = take(formula.output)[:2]
    variables = (number for number, part in enumerate(formula.parts) if part is None)
    source_of = dict(zip(variables, map(int, formula.names), strict=True))
    source_of |= {number: first_gate + k for k, number in enumerate(sums)}
    return tuple(_row(entries, level, source_of) for entries, level in (*sums.values(), own))


def _row(entries: list[tuple[int, int]], level: int, source_of: dict[int, int]) -> Row:
    """Turn weights on literals into weights on sources: "not x" is 1 - x."""
    weights: dict[int, int] = {}
    for literal, weight in entries:
        if literal & 1:
            weight, level = -weight, level - weight
        source = source_of[literal >> 1]
        weights[source] = weights.get(source, 0) + weight
    return Row(tuple(weights), tuple(weights.values()), level)
