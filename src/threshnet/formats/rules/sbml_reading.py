"""Reading Boolean SBML-qual models."""

from collections.abc import Collection

from threshnet.formats.renaming import distinct_labels
from threshnet.formats.rules.building import network_in_file
from threshnet.formats.rules.mathml import condition
from threshnet.formats.rules.sbml_writing import QUAL
from threshnet.formats.rules.xml_tree import Element, XmlError, parse_xml
from threshnet.formats.source import FilePath
from threshnet.logic.formulas import Expression, any_of, negation
from threshnet.logic.notation import MULTI_VALUED, RuleSyntaxError, parse
from threshnet.network import Network
from threshnet.network.names import suggestion


def parse_sbml(path: FilePath, text: str) -> Network:
    """The network with the transitions of the model in `text`."""
    root = parse_xml(path, text)
    listed = root.find("model", "listOfQualitativeSpecies", "qualitativeSpecies")
    try:
        species = _by_id([element for element in listed if element.namespace == QUAL])
        if not species:
            raise ValueError(f"{path} is not a logical model: it has no SBML-qual species.")
        rules = _rules(root, species)
        held = _take_holds(species, rules)
    except XmlError as error:
        raise ValueError(f"{path}, {error}") from None
    labels = {name: element.get("name") or "" for name, element in species.items()}
    return network_in_file(path, rules, list(species), held, distinct_labels(labels))


def _by_id(elements: list[Element]) -> dict[str, Element]:
    species: dict[str, Element] = {}
    for element in elements:
        name = element.get("id") or ""
        if not name or species.setdefault(name, element) is not element:
            raise XmlError(element, f"the species id {name!r} is repeated or missing.")
        for attribute in ("maxLevel", "initialLevel"):
            _level(element, attribute, name)
    return species


def _level(element: Element, attribute: str, subject: str) -> int | None:
    """A level that is 0 or 1, or None if the element has none."""
    if (text := element.get(attribute)) is None:
        return None
    if not text.strip().isdecimal():
        raise XmlError(element, f"the {attribute} of {subject} is no whole number: {text!r:.60}.")
    if text.strip() not in ("0", "1"):
        raise XmlError(element, f"{subject} has the level {text:.20}. {MULTI_VALUED}")
    return int(text)


def _rules(root: Element, species: Collection[str]) -> dict[str, Expression]:
    rules: dict[str, Expression] = {}
    lines: dict[str, int] = {}
    for transition in root.find("model", "listOfTransitions", "transition"):
        outputs = list(transition.find("listOfOutputs", "output"))
        if (rule := _rule(transition, outputs, species)) is None:
            continue
        if not outputs:
            raise XmlError(transition, "this transition has no output.")
        for output in outputs:
            name = output.get("qualitativeSpecies") or ""
            if name not in species:
                raise XmlError(output, f"there is no species {name!r}.{suggestion(name, species)}")
            if name in rules:
                raise XmlError(output, f"{name} already has a rule, on line {lines[name]}.")
            rules[name], lines[name] = rule, transition.line
    return rules


def _rule(
    transition: Element, outputs: list[Element], species: Collection[str]
) -> Expression | None:
    """The rule of a transition, or None if it is empty, as the transition of an input may be."""
    subject = f"the transition of {outputs[0].get('qualitativeSpecies') if outputs else 'nothing'}"
    inputs = list(transition.find("listOfInputs", "input"))
    if any(e.get("transitionEffect") in ("consumption", "production") for e in inputs + outputs):
        raise XmlError(transition, f"{subject} consumes or produces, as in a Petri net.")
    terms = list(transition.find("listOfFunctionTerms", "functionTerm"))
    default = next(transition.find("listOfFunctionTerms", "defaultTerm"), None)
    if default is None:
        if inputs or terms:
            raise XmlError(transition, f"{subject} has no default term, so its rule is unknown.")
        return None
    levels = {
        element.get("id") or "": level
        for element in inputs
        if (level := _level(element, "thresholdLevel", subject)) is not None
    }
    usual, *results = (_level(term, "resultLevel", subject) for term in (default, *terms))
    if usual is None or None in results:
        raise XmlError(transition, f"a term of {subject} has no resultLevel.")
    exceptions = []
    for term, result in zip(terms, results, strict=True):
        if (math := next(term.find("math"), None)) is None:
            raise XmlError(term, f"a term of {subject} has no math.")
        exceptions += [condition(math, species, levels)] * (result != usual)
    if not exceptions:
        return bool(usual)
    return negation(any_of(exceptions)) if usual else any_of(exceptions)


def _take_holds(species: dict[str, Element], rules: dict[str, Expression]) -> dict[str, bool]:
    """The held nodes. Those that `write_sbml` marked get their own rules back."""
    held = {}
    for name, element in species.items():
        mark, rule = next(element.find("annotation", "held"), None), rules.get(name)
        if rule is None and element.get("constant") in ("true", "1"):
            if (level := _level(element, "initialLevel", name)) is not None:
                held[name] = bool(level)
        elif mark is not None and isinstance(rule, bool):
            try:
                held[name], rules[name] = rule, parse(mark.get("rule") or "", species)
            except RuleSyntaxError as error:
                raise XmlError(mark, f"in the rule of {name}, {error}") from None
    return held
