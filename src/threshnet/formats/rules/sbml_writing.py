"""Writing SBML-qual."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.sax.saxutils import quoteattr

from threshnet.formats.renaming import identifier, renamed
from threshnet.formats.rules.building import formulas_to_write
from threshnet.logic.formulas import TRUE, Formula
from threshnet.logic.gates import signs_of
from threshnet.logic.notation import as_text
from threshnet.logic.pieces import Pieces, joined, written_out
from threshnet.network import Network

QUAL = "http://www.sbml.org/sbml/level3/version1/qual/version1"
_MATHML = "http://www.w3.org/1998/Math/MathML"
_DOCUMENT = """\
<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version1/core" level="3" version="1"
      xmlns:qual="{qual}" qual:required="true">
<model>
<listOfCompartments><compartment id="{compartment}" constant="true"/></listOfCompartments>
<qual:listOfQualitativeSpecies>
{species}
</qual:listOfQualitativeSpecies>
<qual:listOfTransitions>
{transitions}
</qual:listOfTransitions>
</model>
</sbml>
"""
_SIGNS = {1: "positive", -1: "negative", 0: "dual", None: "unknown"}
_NUMBER = '<cn type="integer">{}</cn>'.format
_IS_ON = f"<apply><eq/><ci>{{}}</ci>{_NUMBER(1)}</apply>".format


def write_sbml(network: Network, path: Path) -> list[str]:
    """Save a network as a logical model, and return the ids of its species.

    Other tools see a held node as a constant. An annotation tells our reader that it is held.
    """
    ids = dict(zip(network.names, renamed(network.names, identifier), strict=True))
    compartment = renamed([*ids.values(), "main compartment"], identifier)[-1]
    species: list[str] = []
    transitions: list[str] = []
    for name, formula in zip(network.names, formulas_to_write(network), strict=True):
        mark, followed = "", formula
        if name in network.held:
            rule = quoteattr(as_text(formula, ids.__getitem__))
            mark = f'<annotation><held xmlns="urn:threshnet" rule={rule}/></annotation>'
            followed = Formula.of(network.held[name])
        label = quoteattr(name if _is_safe_label(name) else ids[name])
        species.append(
            f'<qual:qualitativeSpecies qual:id="{ids[name]}" qual:name={label} '
            f'qual:compartment="{compartment}" qual:constant="false" qual:maxLevel="1">'
            f"{mark}</qual:qualitativeSpecies>"
        )
        transitions += _transition(ids[name], followed, ids)
    lists = {"species": "\n".join(species), "transitions": "\n".join(transitions)}
    text = _DOCUMENT.format(qual=QUAL, compartment=compartment, **lists)
    path.write_text(text, "utf-8", newline="\n")
    return list(ids.values())


def _is_safe_label(name: str) -> bool:
    """BoolNet makes its own ids of the labels, and fails on those that start with a digit."""
    kept = bool(name) and name.isprintable() and name == name.strip()
    return kept and not name[0].isdigit() and identifier(name) != f"{name}_"


def _transition(target: str, formula: Formula, ids: Mapping[str, str]) -> Iterator[str]:
    yield "<qual:transition>"
    if formula.names:
        signs = signs_of(formula)
        yield "  <qual:listOfInputs>"
        for name in formula.names:
            yield (
                f'    <qual:input qual:qualitativeSpecies="{ids[name]}" '
                f'qual:transitionEffect="none" qual:sign="{_SIGNS[signs.get(name)]}"/>'
            )
        yield "  </qual:listOfInputs>"
    yield (
        f'  <qual:listOfOutputs><qual:output qual:qualitativeSpecies="{target}" '
        'qual:transitionEffect="assignmentLevel"/></qual:listOfOutputs>'
    )
    yield "  <qual:listOfFunctionTerms>"
    yield f'    <qual:defaultTerm qual:resultLevel="{formula.output == TRUE:d}"/>'
    if formula.names:
        yield '    <qual:functionTerm qual:resultLevel="1">'
        yield f'      <math xmlns="{_MATHML}">{_mathml(formula, ids)}</math>'
        yield "    </qual:functionTerm>"
    yield "  </qual:listOfFunctionTerms>"
    yield "</qual:transition>"


def _mathml(formula: Formula, ids: Mapping[str, str]) -> str:
    def applied(operation: str, operands: list[Pieces]) -> Pieces:
        return joined(f"<apply><{operation}/>", "", operands, "</apply>")

    def term(level: int, operands: list[Pieces]) -> Pieces:
        if level in (1, len(operands)):
            return applied("or" if level == 1 else "and", operands)
        # SBML does not add conditions, so each becomes 1 or 0 first.
        opening = f"<piecewise><piece>{_NUMBER(1)}"
        closing = f"</piece><otherwise>{_NUMBER(0)}</otherwise></piecewise>"
        ones = [joined(opening, "", [operand], closing) for operand in operands]
        return applied("geq", [applied("plus", ones), _NUMBER(level)])

    variables: list[Pieces] = [_IS_ON(ids[name]) for name in formula.names]
    return written_out(formula.evaluate(variables, lambda x: applied("not", [x]), term))
