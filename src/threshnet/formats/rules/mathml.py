"""The conditions of SBML-qual, which are MathML, as Boolean expressions."""

import itertools
import math
import operator
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple
from xml.etree.ElementTree import Element

from threshnet.formats.rules.xml_tree import XmlError
from threshnet.logic.formulas import Expression, all_of, any_of, at_least, negation, parity
from threshnet.logic.notation import MULTI_VALUED
from threshnet.network.names import suggestion

_LONGEST_SUM = 10_000
_RELATIONS: dict[str, Callable[[float, float], bool]] = {
    "eq": operator.eq,
    "neq": operator.ne,
    "geq": operator.ge,
    "gt": operator.gt,
    "leq": operator.le,
    "lt": operator.lt,
}
_CONNECTIVES = {"and": all_of, "or": any_of, "xor": parity}


class _Sum(NamedTuple):
    """A number plus how many of some expressions are true. Every MathML value is one of these."""

    number: float
    counted: tuple[Expression, ...] = ()

    def times(self, factor: int) -> "_Sum":
        if factor >= 0:
            return _Sum(self.number * factor, self.counted * factor)
        # -x is (not x) - 1.
        opposite = _Sum(-self.number - len(self.counted), tuple(map(negation, self.counted)))
        return opposite.times(-factor)


def condition(math_: Element, species: Collection[str], levels: Mapping[str, int]) -> Expression:
    """The expression in a `math` element. `levels` has the inputs' thresholds."""
    if len(math_) != 1:
        raise XmlError(math_, "a term needs exactly one condition.")
    order: list[tuple[Element, int] | _Sum] = []
    waiting = [math_[0]]
    while waiting:
        if (literal := _literal(element := waiting.pop(), species)) is not None:
            order.append(_Sum(0, (literal,)))
        else:
            waiting += (operands := _operands(element))
            order.append((element, len(operands)))
    values: list[_Sum] = []
    for step in reversed(order):  # each element comes just after its operands
        if isinstance(step, _Sum):
            values.append(step)
        else:
            first = len(values) - step[1]
            values[first:] = [_value(step[0], values[first:], species, levels)]
    return _truth(math_[0], values[0])


def _literal(element: Element, species: Collection[str]) -> Expression | None:
    """Read "A = 1" or "A = 0" at once, since most of a model's elements are in these."""
    if len(element) != 3 or element.tag != "apply":
        return None
    relation, left, right = element
    if (relation.tag, left.tag, right.tag, len(right)) != ("eq", "ci", "cn", 0):
        return None
    name, level = _text(left), _text(right)
    if name not in species or level not in ("0", "1"):
        return None
    return name if level == "1" else negation(name)


def _text(element: Element) -> str:
    return (element.text or "").strip()


def _operands(element: Element) -> list[Element]:
    if element.tag == "piecewise":
        return [part for piece in element for part in piece]
    return element[1:] if element.tag == "apply" else []


def _value(
    element: Element, operands: list[_Sum], species: Collection[str], levels: Mapping[str, int]
) -> _Sum:
    tag, text = element.tag, _text(element)
    if tag == "ci":
        if text in species:
            return _Sum(0, (text,))
        if text not in levels:
            raise XmlError(element, f"there is no species {text!r}.{suggestion(text, species)}")
        return _Sum(levels[text])
    if tag == "cn":
        return _Sum(_number(element))
    if tag in ("true", "false"):
        return _Sum(tag == "true")
    if tag == "piecewise" and operands[::2] == [_Sum(1), _Sum(0)] and len(operands) == 3:
        return _Sum(0, (_truth(element, operands[1]),))
    if tag == "apply" and len(element):
        return _applied(element[0], operands)
    raise XmlError(element, f"<{tag}> is not a logical condition.")


def _applied(operation: Element, operands: list[_Sum]) -> _Sum:
    tag, count = operation.tag, len(operands)
    if tag in _RELATIONS and count >= 2:
        pairs = itertools.pairwise(operands)
        cases = [_compared(operation, _total([left, right.times(-1)])) for left, right in pairs]
        return _Sum(0, (cases[0] if count == 2 else all_of(cases),))
    if tag in _CONNECTIVES:
        return _Sum(0, (_CONNECTIVES[tag]([_truth(operation, x) for x in operands]),))
    if (tag, count) in (("not", 1), ("implies", 2)):
        first, *rest = (_truth(operation, operand) for operand in operands)
        return _Sum(0, (any_of([negation(first), *rest]) if rest else negation(first),))
    if sum(len(operand.counted) for operand in operands) <= _LONGEST_SUM:
        if tag == "plus":
            return _total(operands)
        if tag == "minus" and count in (1, 2):
            return _total([*operands[:-1], operands[-1].times(-1)])
        if tag == "times" and count == 2:
            factor, other = sorted(operands, key=lambda operand: len(operand.counted))
            small = abs(factor.number) * max(1, len(other.counted)) <= _LONGEST_SUM
            if not factor.counted and small and factor.number == int(factor.number):
                return other.times(int(factor.number))
    name = _text(operation) or f"<{tag}>"
    raise XmlError(operation, f"{name:.60} with these operands is not a logical condition.")


def _total(sums: list[_Sum]) -> _Sum:
    return _Sum(sum(s.number for s in sums), tuple(x for s in sums for x in s.counted))


def _compared(relation: Element, difference: _Sum) -> Expression:
    """Whether a sum stands in the relation to 0."""
    number, counted = difference
    holds = _RELATIONS[relation.tag]
    if len(counted) == 1:
        if not -1 <= number <= 0:
            raise XmlError(relation, f"a species is compared with a level above 1. {MULTI_VALUED}")
        off, on = holds(number, 0), holds(number + 1, 0)
        return on if on == off else counted[0] if on else negation(counted[0])
    reached, passed = (at_least(k, counted) for k in (math.ceil(-number), math.floor(-number) + 1))
    equal = all_of([reached, negation(passed)])
    positive = {"eq": equal, "geq": reached, "gt": passed}
    negative = {"neq": equal, "lt": reached, "leq": passed}
    return positive[relation.tag] if relation.tag in positive else negation(negative[relation.tag])


def _truth(element: Element, value: _Sum) -> Expression:
    if value.number == 0 and len(value.counted) == 1:
        return value.counted[0]
    if value.counted or value.number not in (0, 1):
        raise XmlError(element, "a number or a sum is not a logical condition.")
    return value.number == 1


def _number(element: Element) -> float:
    try:
        number = float(_text(element))
    except ValueError:
        number = math.nan
    if len(element) or not math.isfinite(number):
        raise XmlError(element, f"expected a plain number, got {_text(element)!r:.60}.")
    return number
