"""Logical models: .bnet and SBML-qual."""

import itertools
import os
import shutil
import subprocess
import sys

import libsbml
import numpy as np
import pytest

import threshnet as tn
from tests import oracle

RSCRIPT = os.environ.get("RSCRIPT") or shutil.which("Rscript")
NAMES = ["miR-200", "miR_200", "miR 200", "14-3-3", "TGFβ", "all", "<a>&$", "s_x"]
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


def transitions(net):
    step, values = oracle.stepper(net), (-1 if net.coding == "spin" else 0, 1)
    return [oracle.text(step(state)) for state in itertools.product(values, repeat=net.size)]


@pytest.mark.parametrize("suffix", [".bnet", ".sbml"])
def test_every_transition_survives_a_write_and_a_read(tmp_path, suffix):
    for seed in range(40):
        net = oracle.random_network(seed, size=1 + seed % 6, schedule=None)
        tn.write(net, tmp_path / f"net{suffix}")
        back = tn.read(tmp_path / f"net{suffix}")
        assert (back.names, transitions(back)) == (net.names, transitions(net))
        assert not back.can_tie()
    assert transitions(tn.read(tmp_path / f"net{suffix}", coding="spin")) == transitions(net)


def test_104_of_the_256_functions_of_three_inputs_are_threshold_functions(file):
    rows, accepted = list(itertools.product("! ", repeat=3)), 0
    for outputs in itertools.product("01", repeat=8):
        terms = [
            "{}a & {}b & {}c".format(*row) for row, y in zip(rows, outputs, strict=True) if y == "1"
        ]
        try:
            net = tn.read(file(f"a, {' | '.join(terms) or 0}\nb, b\nc, c\n", "net.bnet"))
        except tn.Unrealizable:
            continue
        assert tuple(state[0] for state in transitions(net)) == outputs
        accepted += 1
    assert accepted == 104


def test_rules_as_people_type_them(file):
    text = (
        "My model\nTargets, Factors\n\n# note\nx, TRUE\ny, x | !x & 0 # or\nz, not not(y) && 1, 1"
    )
    net = tn.read(file(text, "rules.txt"))
    assert (net.names, dict(net.held)) == (("x", "y", "z"), {})
    assert oracle.landscape(net) == ([(("111",), 8)], [1, 1, 2, 4])
    assert tn.read(file(f"a, {'(' * 5000}!a{')' * 5000}", "net.bnet")).step([0]) == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a, a&!b | !a&b\nb, b\nc, a&b | c&d\nd, a", r"rule of a \(line 1\), c \(line 3\)"),
        ("a, b\nb, a\na, 1", "line 3: a already has a rule, on line 1"),
        ("Sic1, !Sci1", "line 1.*'Sci1' has no rule.*Did you mean 'Sic1'"),
        ("a, __import__('os').getcwd()", "line 1.*'__import__' is out of place"),
        ("a, (a", "not closed"),
        ("a, a)", "closes no bracket"),
        ("a, a &", "missing"),
        ("a, a a", "'a' is out of place"),
        ("a, a, 0.5", "',' is out of place"),
        ("a = a", "expected 'node, rule'"),
        ("targets, factors\n", "no rules"),
        (
            "".join(f"x{i}, {'|'.join(f'x{j}' for j in range(25))}\n" for i in range(25)),
            "25 inputs",
        ),
    ],
)
def test_bad_rules(file, text, message):
    with pytest.raises(ValueError, match=message):
        tn.read(file(text, "net.bnet"))


def test_names_are_mapped_without_collisions_and_come_back(tmp_path):
    net = tn.Network(np.eye(len(NAMES)), names=NAMES)
    assert tn.write(net, tmp_path / "net.bnet") == {
        "miR-200": "miR_200_2",
        "miR 200": "miR_200_3",
        "14-3-3": "_14_3_3",
        "TGFβ": "TGFbeta",
        "all": "all_",
        "<a>&$": "_a_",
    }
    assert tn.read(tmp_path / "net.bnet").names == net.names
    renamings = tn.write(net, tmp_path / "net.sbml")
    for name, back in zip(NAMES, tn.read(tmp_path / "net.sbml").names, strict=True):
        assert back == (renamings[name] if name in ("14-3-3", "all") else name)
    document = libsbml.readSBMLFromFile(str(tmp_path / "net.sbml"))
    document.checkConsistency()
    assert document.getNumErrors(libsbml.LIBSBML_SEV_ERROR) == 0


@pytest.mark.parametrize("suffix", [".bnet", ".sbml"])
def test_what_rules_cannot_say_is_refused(tmp_path, suffix):
    with pytest.raises(tn.TooLarge, match=r"'x0'.*exponentially"):
        tn.write(tn.Network(np.ones((41, 41))), tmp_path / f"net{suffix}")
    with pytest.raises(ValueError, match="schedule"):
        tn.write(tn.model("arabidopsis"), tmp_path / f"net{suffix}")
    assert list(tmp_path.iterdir()) == []


def test_a_hub_needs_no_truth_table(tmp_path):
    tn.write(tn.Network(np.ones((60, 60)), 59.5, coding="binary"), tmp_path / "net.bnet")
    assert (tmp_path / "net.bnet").read_text().count("&") == 60 * 59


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
        ('maxLevel="1"', 'maxLevel="2"', "line 5: a has the level 2.*multi-valued"),
        ('resultLevel="0"', 'resultLevel="2"', "multi-valued"),
        ("<ci>theta</ci>", "<cn>2</cn>", "multi-valued"),
        ("<ci>b</ci>", "<ci>bb</ci>", "no species 'bb'.*'b'"),
        ("<geq/>", "<plus/>", "not a logical condition"),
        ("assignmentLevel", "production", "Petri"),
        ("</model>", "", "line 17: this is not XML"),
        ("<sbml ", '<!DOCTYPE sbml [<!ENTITY a "b">]><sbml ', "DOCTYPE"),
        ("<ci>b</ci>", "<apply><not/>" * 999 + "<ci>b</ci>" + "</apply>" * 999, "nest"),
        ("qual/version1", "other/version1", "not a logical model"),
    ],
    ids=range(10),
)
def test_bad_sbml(file, old, new, message):
    with pytest.raises(ValueError, match=message):
        tn.read(file(SBML.replace(old, new), "model.sbml"))


def test_a_missing_extra_gives_the_command(file, monkeypatch):
    monkeypatch.setitem(sys.modules, "libsbml", None)
    monkeypatch.delitem(sys.modules, "threshnet.formats.rules.sbml_reading", raising=False)
    with pytest.raises(ModuleNotFoundError, match=r"pip install.*\[sbml\]"):
        tn.read(file(SBML, "model.sbml"))


@pytest.mark.skipif(not RSCRIPT, reason="needs R with BoolNet; RSCRIPT may name it")
def test_boolnet_finds_the_same_attractors(tmp_path):
    if subprocess.run([RSCRIPT, "-e", "library(BoolNet)"], capture_output=True).returncode:
        pytest.skip("needs BoolNet")
    networks = [tn.model(name) for name in ("budding-yeast", "fission-yeast", "c-elegans")]
    networks += [oracle.random_network(seed, 8, schedule=None, names=NAMES) for seed in range(12)]
    paths = [
        tmp_path / f"{k}{suffix}" for k in range(len(networks)) for suffix in (".bnet", ".sbml")
    ]
    for path in paths:
        tn.write(networks[int(path.stem)], path)
    script = """library(BoolNet)
    for (path in commandArgs(TRUE)) {
      found <- getAttractors(if (endsWith(path, ".bnet")) loadNetwork(path) else loadSBML(path))
      for (k in seq_along(found$attractors))
        cat(apply(getAttractorSequence(found, k), 1, paste, collapse = ""), ";")
      cat("\n")
    }"""
    (tmp_path / "attractors.R").write_text(script)
    command = [RSCRIPT, tmp_path / "attractors.R", *paths]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    for path, line in zip(paths, lines, strict=True):
        expected = {frozenset(cycle) for cycle, _ in oracle.landscape(networks[int(path.stem)])[0]}
        assert {frozenset(cycle.split()) for cycle in line.split(";")[:-1]} == expected, path.name
