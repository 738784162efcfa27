"""Reading SBML-qual."""

import itertools

import pytest

import threshnet as tn
from tests.oracle import transitions

SBML = """<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version1/core" level="3" version="1"
 xmlns:qual="http://www.sbml.org/sbml/level3/version1/qual/version1" qual:required="true"><model>
<qual:listOfQualitativeSpecies>
<qual:qualitativeSpecies qual:id="a" qual:compartment="c" qual:constant="false" qual:maxLevel="1"/>
<qual:qualitativeSpecies qual:id="b" qual:compartment="c" qual:constant="false" qual:name="B 1"/>
</qual:listOfQualitativeSpecies>
<qual:listOfTransitions><qual:transition><qual:listOfInputs>
<qual:input qual:id="theta" qual:qualitativeSpecies="b" qual:transitionEffect="none"
 qual:thresholdLevel="1"/>
</qual:listOfInputs><qual:listOfOutputs>
<qual:output qual:qualitativeSpecies="a" qual:transitionEffect="assignmentLevel"/>
</qual:listOfOutputs><qual:listOfFunctionTerms><qual:defaultTerm qual:resultLevel="1"/>
<qual:functionTerm qual:resultLevel="0"><math xmlns="http://www.w3.org/1998/Math/MathML">
<apply><geq/><ci>b</ci><ci>theta</ci></apply>
</math></qual:functionTerm></qual:listOfFunctionTerms></qual:transition></qual:listOfTransitions>
</model></sbml>
"""


def test_sbml_thresholds_defaults_inputs_and_constants(file):
    net = tn.read(file(SBML, "model.xml"))
    assert (net.names, transitions(net)) == (("a", "B 1"), ["10", "01", "10", "01"])
    constant = SBML.replace('"false" qual:name', '"true" qual:initialLevel="1" qual:name')
    assert tn.read(file(constant, "model.sbml")).held == {"B 1": True}
    compared = SBML.replace("<ci>theta</ci>", "<ci>a</ci>")
    assert transitions(tn.read(file(compared, "model.sbml"))) == ["00", "01", "10", "01"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('maxLevel="1"', 'maxLevel="2"', "line 5, column 1: a has the level 2.*Multi-valued"),
        ('resultLevel="0"', 'resultLevel="2"', "Multi-valued"),
        ("<ci>theta</ci>", "<cn>2</cn>", "Multi-valued"),
        ("<ci>b</ci>", "<ci>bb</ci>", "no species 'bb'.*'b'"),
        ("<geq/>", "<plus/>", "not a logical condition"),
        ("<geq/>", "<ci>f</ci>", "f with these operands is not"),
        ('<qual:defaultTerm qual:resultLevel="1"/>', "", "of a has no default term"),
        ("assignmentLevel", "production", "Petri"),
        ("</model>", "", "line 17, column 3: this is not XML"),
        ("<sbml ", '<!DOCTYPE sbml [<!ENTITY a "b">]><sbml ', "DOCTYPE"),
        ("qual/version1", "other/version1", "not a logical model"),
    ],
    ids=range(11),
)
def test_bad_sbml(file, old, new, message):
    with pytest.raises(ValueError, match=message):
        tn.read(file(SBML.replace(old, new), "model.sbml"))


A, B = "<ci>a</ci>", "<ci>b</ci>"


def applied(operation, *operands):
    items = (f"<cn>{x}</cn>" if isinstance(x, int | float) else x for x in operands)
    return f"<apply><{operation}/>{''.join(items)}</apply>"


@pytest.mark.parametrize(
    ("math", "meaning"),
    [
        (applied("geq", applied("plus", A, B), 2), "a + b >= 2"),
        (applied("neq", 1, applied("plus", A, B)), "a + b != 1"),
        (applied("gt", applied("minus", applied("times", 2, A), B), 0.5), "2 * a - b > 0.5"),
        (applied("leq", applied("minus", A), applied("minus", B, 1)), "-a <= b - 1"),
        (applied("lt", 0, applied("plus", A, A, B), 3), "0 < 2 * a + b < 3"),
        (applied("implies", applied("eq", A, 1), applied("lt", B, 1)), "not a or not b"),
        (applied("xor", A, B, "<true/>"), "a == b"),
        (applied("gt", A, B), "a > b"),
        (applied("and", applied("eq", A, 0), applied("eq", B, 1)), "not a and b"),
        pytest.param("<apply><not/>" * 5001 + A + "</apply>" * 5001, "not a", id="deep"),
    ],
)
def test_conditions(file, math, meaning):
    text = SBML.replace("<apply><geq/><ci>b</ci><ci>theta</ci></apply>", math)
    off = [eval(meaning, {"a": a, "b": b}) for a, b in itertools.product((0, 1), repeat=2)]
    assert [state[0] == "0" for state in transitions(tn.read(file(text, "m.sbml")))] == off


def test_a_repeated_name_changes_only_those_nodes(file):
    species = '<qual:qualitativeSpecies qual:id="{}" qual:name="{}"/>'
    more = species.format("S_1", "p27") + species.format("S_2", "p27") + species.format("c", "Myc")
    end = "</qual:listOfQualitativeSpecies>"
    net = tn.read(file(SBML.replace(end, more + end), "model.sbml"))
    assert net.names == ("a", "B 1", "S_1", "S_2", "Myc")


def test_sbml_on_one_line_under_another_name(file):
    assert tn.read(file(" ".join(SBML.split()), "model.txt")) == tn.read(file(SBML, "model.sbml"))
