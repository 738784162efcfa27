"""Reading Boolean SBML-qual models."""

from collections.abc import Collection
from xml.etree.ElementTree import Element

from threshnet.formats.renaming import distinct_labels
from threshnet.formats.rules.building import network_in_file
from threshnet.formats.rules.mathml import condition
from threshnet.formats.rules.sbml_writing import QUAL
from threshnet.formats.rules.xml_tree import XmlError, drop_namespaces, parse_xml, place_of
from threshnet.formats.source import FilePath
from threshnet.logic.formulas import Expression, any_of, negation
from threshnet.logic.notation import MULTI_VALUED, RuleSyntaxError, parse
from threshnet.network import Network
from threshnet.network.names import suggestion

_QUAL = f"{{{QUAL}}}"


def parse_sbml(path: FilePath, text: str) -> Network:
    """The network with the transitions of the model in `text`."""
    root = parse_xml(path, text)
    listed = root.findall(f"{{*}}model/{{*}}listOfQualitativeSpecies/{_QUAL}qualitativeSpecies")
    drop_namespaces(root)
    try:
        species = _by_id(listed)
        if not species:
            raise ValueError(f"{path} is not a logical model: it has no SBML-qual species.")
        rules = _rules(root, species)
        held = _take_holds(species, rules)
    except XmlError as error:
        raise ValueError(f"{path}, {place_of(error.element, root, text)}: {error}") from None
    labels = {name: _attribute(element, "name") or "" for name, element in species.items()}
    return network_in_file(path, rules, list(species), held, distinct_labels(labels))


def _attribute(element: Element, name: str) -> str | None:
    """The value of an attribute, in SBML-qual's namespace or in none."""
    return element.get(_QUAL + name, element.get(name))


def _listed(element: Element, group: str, tag: str) -> list[Element]:
    return [child for listing in element.findall(group) for child in listing.findall(tag)]


def _by_id(elements: list[Element]) -> dict[str, Element]:
    species: dict[str, Element] = {}
    for element in elements:
        name = _attribute(element, "id") or ""
        if not name or species.setdefault(name, element) is not element:
            raise XmlError(element, f"the species id {name!r} is repeated or missing.")
        for attribute in ("maxLevel", "initialLevel"):
            _level(element, attribute, name)
    return species


def _level(element: Element, attribute: str, subject: str) -> int | None:
    """A level that is 0 or 1, or None if the element has none."""
    if (text := _attribute(element, attribute)) is None:
        return None
    if not text.strip().isdecimal():
        raise XmlError(element, f"the {attribute} of {subject} is no whole number: {text!r:.60}.")
    if text.strip() not in ("0", "1"):
        raise XmlError(element, f"{subject} has the level {text:.20}. {MULTI_VALUED}")
    return int(text)


def _rules(root: Element, species: Collection[str]) -> dict[str, Expression]:
    rules: dict[str, Expression] = {}
    for transition in root.iterfind("model/listOfTransitions/transition"):
        outputs = _listed(transition, "listOfOutputs", "output")
        if (rule := _rule(transition, outputs, species)) is None:
            continue
        if not outputs:
            raise XmlError(transition, "this transition has no output.")
        for output in outputs:
            name = _attribute(output, "qualitativeSpecies") or ""
            if name not in species:
                raise XmlError(output, f"there is no species {name!r}.{suggestion(name, species)}")
            if name in rules:
                raise XmlError(output, f"{name} already has a rule, in an earlier transition.")
            rules[name] = rule
    return rules


def _rule(
    transition: Element, outputs: list[Element], species: Collection[str]
) -> Expression | None:
    """The rule of a transition, or None if it is empty, as the transition of an input may be."""
    target = _attribute(outputs[0], "qualitativeSpecies") if outputs else "nothing"
    subject = f"the transition of {target}"
    inputs = _listed(transition, "listOfInputs", "input")
    if any(
        _attribute(e, "transitionEffect") in ("consumption", "production") for e in inputs + outputs
    ):
        raise XmlError(transition, f"{subject} consumes or produces, as in a Petri net.")
    terms = _listed(transition, "listOfFunctionTerms", "functionTerm")
    default = next(iter(_listed(transition, "listOfFunctionTerms", "defaultTerm")), None)
    if default is None:
        if inputs or terms:
            raise XmlError(transition, f"{subject} has no default term, so its rule is unknown.")
        return None
    levels = {
        _attribute(element, "id") or "": level
        for element in inputs
        if (level := _level(element, "thresholdLevel", subject)) is not None
    }
    usual, *results = (_level(term, "resultLevel", subject) for term in (default, *terms))
    if usual is None or None in results:
        raise XmlError(transition, f"a term of {subject} has no resultLevel.")
    exceptions = []
    for term, result in zip(terms, results, strict=True):
        if (math := term.find("math")) is None:
            raise XmlError(term, f"a term of {subject} has no math.")
        exceptions += [condition(math, species, levels)] * (result != usual)
    if not exceptions:
        return bool(usual)
    return negation(any_of(exceptions)) if usual else any_of(exceptions)


def _take_holds(species: dict[str, Element], rules: dict[str, Expression]) -> dict[str, bool]:
    """The held nodes. Those that `write_sbml` marked get their own rules back."""
    held = {}
    for name, element in species.items():
        mark, rule = next(iter(_listed(element, "annotation", "held")), None), rules.get(name)
        if rule is None and _attribute(element, "constant") in ("true", "1"):
            if (level := _level(element, "initialLevel", name)) is not None:
                held[name] = bool(level)
        elif mark is not None and isinstance(rule, bool):
            try:
                held[name], rules[name] = rule, parse(_attribute(mark, "rule") or "", species)
            except RuleSyntaxError as error:
                raise XmlError(mark, f"in the rule of {name}, {error}") from None
    return held
