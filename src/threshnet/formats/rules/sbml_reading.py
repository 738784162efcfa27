"""Reading Boolean SBML-qual models."""

import itertools
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any
from xml.parsers import expat

from threshnet.formats.rules.recovery import Rule, Symbol, recover
from threshnet.formats.source import FilePath, located
from threshnet.network import Network
from threshnet.network.names import suggestion
from threshnet.runtime.extras import require

libsbml = require("libsbml", extra="sbml")

Formula = list[int | Symbol]

_DEEPEST = 200  # elements within elements; libSBML recurses, and would crash on far more
_CONNECTIVES = {  # with the value of no operands
    libsbml.AST_LOGICAL_AND: (Symbol.AND, Symbol.TRUE),
    libsbml.AST_LOGICAL_OR: (Symbol.OR, Symbol.FALSE),
    libsbml.AST_LOGICAL_XOR: (Symbol.XOR, Symbol.FALSE),
}
_CONSTANTS = {libsbml.AST_CONSTANT_TRUE: Symbol.TRUE, libsbml.AST_CONSTANT_FALSE: Symbol.FALSE}
_RELATIONS: dict[int, Callable[[float, float], bool]] = {
    libsbml.AST_RELATIONAL_EQ: operator.eq,
    libsbml.AST_RELATIONAL_NEQ: operator.ne,
    libsbml.AST_RELATIONAL_GEQ: operator.ge,
    libsbml.AST_RELATIONAL_GT: operator.gt,
    libsbml.AST_RELATIONAL_LEQ: operator.le,
    libsbml.AST_RELATIONAL_LT: operator.lt,
}


def parse_sbml(path: FilePath, text: str) -> Network:
    """The threshold network with the transitions of the model in `text`."""
    # The text is decoded already, whatever encoding it declares.
    text = re.sub(
        r"\A(\s*)(<\?xml.*?\?>)?", r'<?xml version="1.0" encoding="UTF-8"?>\1', text, count=1
    )
    _check_xml(path, text)
    document = libsbml.readSBMLFromString(text)
    model = document.getModel()
    qual = None if model is None else model.getPlugin("qual")
    if qual is None or not qual.getNumQualitativeSpecies():
        raise ValueError(f"{path} is not a logical model: it has no SBML-qual species.")
    for error in map(document.getError, range(document.getNumErrors())):
        if error.getCategory() in (libsbml.LIBSBML_CAT_XML, libsbml.LIBSBML_CAT_MATHML_CONSISTENCY):
            raise located(path, error.getLine(), f"{error.getShortMessage()}.")

    species = list(qual.getListOfQualitativeSpecies())
    positions = _positions(path, species)
    names = [node.getName() or node.getId() for node in species]
    names = names if len(set(names)) == len(names) else list(positions)
    rules: dict[int, Rule] = {}
    for position, formula, line in _transitions(path, qual, positions):
        if position in rules:
            earlier = rules[position].line
            raise located(path, line, f"{names[position]} already has a rule, on line {earlier}.")
        rules[position] = Rule(names[position], formula, line)
    held = {
        position: node.getInitialLevel()
        for position, node in enumerate(species)
        if position not in rules and node.getConstant() and node.isSetInitialLevel()
    }
    inputs = {k: Rule(names[k], [k], node.getLine()) for k, node in enumerate(species)}
    return recover(path, list((inputs | rules).values()), held=held)


def _check_xml(path: FilePath, text: str) -> None:
    parser, depth = expat.ParserCreate(), 0

    def descend(levels: int) -> None:
        nonlocal depth
        if (depth := depth + levels) > _DEEPEST:
            raise located(path, parser.CurrentLineNumber, f"elements nest over {_DEEPEST} deep.")

    def refuse_doctype(*_: object) -> None:
        raise located(path, parser.CurrentLineNumber, "SBML has no DOCTYPE, and none is read.")

    parser.StartElementHandler = lambda name, attributes: descend(1)
    parser.EndElementHandler = lambda name: descend(-1)
    parser.StartDoctypeDeclHandler = refuse_doctype
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        problem = expat.ErrorString(error.code)
        raise located(path, error.lineno, f"this is not XML: {problem}.") from None


def _positions(path: FilePath, species: list[Any]) -> dict[str, int]:
    positions: dict[str, int] = {}
    for position, node in enumerate(species):
        name = node.getId()
        if positions.setdefault(name, position) != position or not name:
            raise located(path, node.getLine(), f"the species id {name!r} is repeated or missing.")
        for level in ("MaxLevel", "InitialLevel"):
            if getattr(node, f"isSet{level}")():
                _check_level(path, node.getLine(), name, getattr(node, f"get{level}")())
    return positions


def _check_level(path: FilePath, line: int, subject: str, level: float) -> None:
    if level not in (0, 1):
        raise located(
            path,
            line,
            f"{subject} has the level {level:g}, so the model is multi-valued, and a threshold "
            "network has only off and on. Booleanise the model first, with bioLQM for example.",
        )


def _transitions(
    path: FilePath, qual: Any, positions: dict[str, int]
) -> Iterator[tuple[int, Formula, int]]:
    for transition in qual.getListOfTransitions():
        line, inputs = transition.getLine(), list(transition.getListOfInputs())
        outputs, terms = (
            list(transition.getListOfOutputs()),
            list(transition.getListOfFunctionTerms()),
        )
        if any(
            i.getTransitionEffect() == libsbml.INPUT_TRANSITION_EFFECT_CONSUMPTION for i in inputs
        ) or any(
            o.getTransitionEffect() == libsbml.OUTPUT_TRANSITION_EFFECT_PRODUCTION for o in outputs
        ):
            raise located(path, line, "this transition consumes or produces, as in a Petri net.")
        if (default := transition.getDefaultTerm()) is None:
            if inputs or terms:
                raise located(path, line, "this transition has no default term, and so no rule.")
            continue
        for term in default, *terms:
            if not term.isSetResultLevel():
                raise located(path, line, "a term of this transition has no whole resultLevel.")
            _check_level(path, line, "this transition", term.getResultLevel())
        levels = {i.getId(): i.getThresholdLevel() for i in inputs if i.isSetThresholdLevel()}
        reader = _MathReader(path, line, positions, levels)
        exceptions = [t.getMath() for t in terms if t.getResultLevel() != default.getResultLevel()]
        formula = _joined(list(map(reader.formula, exceptions)), Symbol.OR, Symbol.FALSE)
        formula += [Symbol.NOT] * default.getResultLevel()
        if not outputs:
            raise located(path, line, "this transition has no output.")
        for output in outputs:
            yield reader.position(output.getQualitativeSpecies()), formula, line


def _joined(operands: list[Formula], connective: Symbol, empty: Symbol) -> Formula:
    rest = (item for operand in operands[1:] for item in (*operand, connective))
    return [*operands[0], *rest] if operands else [empty]


class _MathReader:
    """Turns the MathML of one transition into formulas. `levels` are its inputs' thresholds."""

    def __init__(
        self, path: FilePath, line: int, positions: dict[str, int], levels: dict[str, int]
    ) -> None:
        self._path, self._line, self._positions, self._levels = path, line, positions, levels

    def position(self, name: str) -> int:
        if name not in self._positions:
            hint = suggestion(name, self._positions)
            raise located(self._path, self._line, f"there is no species {name!r}.{hint}")
        return self._positions[name]

    def formula(self, node: Any) -> Formula:
        if node is None:
            raise located(self._path, self._line, "a term of this transition has no math.")
        kind, children = node.getType(), list(map(node.getChild, range(node.getNumChildren())))
        if kind in _CONNECTIVES:
            return _joined(list(map(self.formula, children)), *_CONNECTIVES[kind])
        if kind in _RELATIONS and len(children) == 2:
            return self._comparison(_RELATIONS[kind], *map(self._side, children))
        if kind == libsbml.AST_LOGICAL_NOT and len(children) == 1:
            return [*self.formula(children[0]), Symbol.NOT]
        if kind in _CONSTANTS:
            return [_CONSTANTS[kind]]
        return self._comparison(operator.eq, self._side(node), {1: []})

    def _side(self, node: Any) -> dict[int, Formula]:
        """The values that one side of a comparison can have, each with its condition if any."""
        if node.getType() == libsbml.AST_NAME:
            if (name := node.getName()) in self._positions or name not in self._levels:
                return {0: [self.position(name), Symbol.NOT], 1: [self.position(name)]}
            level = self._levels[name]
        elif node.isNumber():
            level = node.getValue()
        else:
            found = libsbml.formulaToL3String(node)
            raise located(self._path, self._line, f"{found!r:.60} is not a logical condition.")
        _check_level(self._path, self._line, "this transition", level)
        return {int(level): []}

    @staticmethod
    def _comparison(
        holds: Callable[[float, float], bool], left: dict[int, Formula], right: dict[int, Formula]
    ) -> Formula:
        cases = [
            _joined(list(filter(None, (left[a], right[b]))), Symbol.AND, Symbol.TRUE)
            for a, b in itertools.product(left, right)
            if holds(a, b)
        ]
        return _joined(cases, Symbol.OR, Symbol.FALSE)
