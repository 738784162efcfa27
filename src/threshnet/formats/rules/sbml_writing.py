"""Writing SBML-qual."""

import re
from pathlib import Path
from typing import Any

from threshnet.formats.renaming import identifier, renamed
from threshnet.logic.implicants import Term, rules_of
from threshnet.network import Network
from threshnet.runtime.extras import require

libsbml = require("libsbml", extra="sbml")

_ENTITY = re.compile(r"&#?\w+;")  # which libSBML would write without escaping it


def write_sbml(network: Network, path: Path) -> list[str]:
    """Save a network as a logical model, and return the ids of its species."""
    rules, ids = rules_of(network), renamed(network.names, identifier)
    document = libsbml.SBMLDocument(libsbml.QualPkgNamespaces(3, 1, 1))
    document.setPackageRequired("qual", True)
    model = document.createModel()
    compartment = model.createCompartment()
    compartment.setId(renamed([*ids, "main compartment"], identifier)[-1])
    compartment.setConstant(True)
    qual = model.getPlugin("qual")
    for name, species_id in zip(network.names, ids, strict=True):
        species = qual.createQualitativeSpecies()
        species.setId(species_id)
        species.setName(name if _is_safe_label(name) else species_id)
        species.setCompartment(compartment.getId())
        species.setConstant(False)
        species.setMaxLevel(1)
    for target, terms in zip(ids, rules, strict=True):
        _describe(qual.createTransition(), target, terms, ids)
    path.write_text(libsbml.writeSBMLToString(document), "utf-8", newline="\n")
    return ids


def _is_safe_label(name: str) -> bool:
    """BoolNet makes its own ids of the labels, and fails on those that start with a digit."""
    kept = name.isprintable() and name == name.strip() and not _ENTITY.search(name)
    return kept and bool(name) and not name[0].isdigit() and identifier(name) != f"{name}_"


def _describe(transition: Any, target: str, terms: list[Term], ids: list[str]) -> None:
    for source, activates in sorted({literal for term in terms for literal in term}):
        edge = transition.createInput()
        edge.setQualitativeSpecies(ids[source])
        edge.setTransitionEffect(libsbml.INPUT_TRANSITION_EFFECT_NONE)
        edge.setSign(libsbml.INPUT_SIGN_POSITIVE if activates else libsbml.INPUT_SIGN_NEGATIVE)
    output = transition.createOutput()
    output.setQualitativeSpecies(target)
    output.setTransitionEffect(libsbml.OUTPUT_TRANSITION_EFFECT_ASSIGNMENT_LEVEL)
    transition.createDefaultTerm().setResultLevel(int(terms == [()]))
    if any(terms):
        function = transition.createFunctionTerm()
        function.setResultLevel(1)
        function.setMath(libsbml.readMathMLFromString(_mathml(terms, ids)))


def _mathml(terms: list[Term], ids: list[str]) -> str:
    def joined(connective: str, operands: list[str]) -> str:
        return f"<apply><{connective}/>{''.join(operands)}</apply>" if operands[1:] else operands[0]

    literal = '<apply><eq/><ci>{}</ci><cn type="integer">{:d}</cn></apply>'.format
    conditions = [joined("and", [literal(ids[node], on) for node, on in term]) for term in terms]
    return f'<math xmlns="http://www.w3.org/1998/Math/MathML">{joined("or", conditions)}</math>'
