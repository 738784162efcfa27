"""Writing rules, and reading them back."""

import json
import os
import shutil
import subprocess

import libsbml
import numpy as np
import pytest

import threshnet as tn
from tests import oracle

RSCRIPT = os.environ.get("RSCRIPT") or shutil.which("Rscript")
NAMES = ["miR-200", "miR_200", "miR 200", "14-3-3", "TGFβ", "all", "<a>&$", "s_x"]


@pytest.mark.parametrize("suffix", [".bnet", ".sbml"])
def test_every_transition_and_hold_survives_a_write_and_a_read(tmp_path, suffix):
    for seed in range(40):
        net = oracle.random_network(seed, size=1 + seed % 6, schedule=None)
        tn.write(net, tmp_path / f"net{suffix}")
        back = tn.read(tmp_path / f"net{suffix}")
        assert (back.names, back.held) == (net.names, net.held)
        assert oracle.transitions(back) == oracle.transitions(net)
        released = back.replace(held=None), net.replace(held=None)
        assert oracle.transitions(released[0]) == oracle.transitions(released[1])
        assert not back.can_tie()
    as_spins = tn.read(tmp_path / f"net{suffix}", coding="spin")
    assert oracle.transitions(as_spins) == oracle.transitions(net)


@pytest.mark.parametrize("suffix", [".bnet", ".sbml"])
def test_a_held_node_keeps_the_basins(tmp_path, suffix):
    tn.write(tn.model("budding-yeast").hold({"Cln3": "off"}), tmp_path / f"net{suffix}")
    assert tn.landscape(tn.read(tmp_path / f"net{suffix}")).basins[:2].tolist() == [856, 87]


@pytest.mark.parametrize("suffix", [".bnet", ".sbml", ".json", ".npz"])
def test_rules_come_back_the_same(tmp_path, suffix):
    own = {} if suffix in (".json", ".npz") else {"schedule": None, "coding": "binary"}
    counting = {"a": "sumis(a, !b, a & c, 2)", "b c": 'maj(a, "b c", d) | or_ & a'}
    networks = [oracle.random_rule_network(seed, **own) for seed in range(40)]
    for net in [*networks, tn.Network.from_rules(counting)]:
        tn.write(net, tmp_path / f"net{suffix}")
        back = tn.read(tmp_path / f"net{suffix}")
        assert back == net
        assert oracle.transitions(back) == oracle.transitions(net)


def test_a_table_refuses_rules_without_weights(tmp_path):
    with pytest.raises(ValueError, match=r"A \.csv file needs a weight.*rule of a\."):
        tn.write(tn.Network.from_rules({"a": "a ^ b"}), tmp_path / "net.csv")


def test_sbml_with_sums_and_holds_is_valid(tmp_path):
    net = tn.Network.from_rules({"a": "maj(a, !b, a ^ c)", "b": "1", "c": "!a"}, held={"c": 0})
    tn.write(net, tmp_path / "net.sbml")
    document = libsbml.readSBMLFromFile(str(tmp_path / "net.sbml"))
    document.checkConsistency()
    assert document.getNumErrors(libsbml.LIBSBML_SEV_ERROR) == 0
    assert document.getModel().getPlugin("qual").getNumTransitions() == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 1}, 'needs "version": 2'),
        ({"edges": []}, "cannot have 'edges'"),
        ({"nodes": ["a"]}, "no node 'b'"),
        ({"rules": {"a": "a &"}}, "rule of a, column 4"),
        ({"rules": ["a"]}, "Expected rules"),
    ],
)
def test_bad_rules_in_json(file, change, message):
    document = {"format": "threshnet", "version": 2, "coding": "binary", "tie": "keep"}
    document |= {"nodes": ["b", "a"], "rules": {"a": "a ^ b"}}
    assert tn.read(file(json.dumps(document), "net.json")).inputs == ("b",)
    with pytest.raises(ValueError, match=message):
        tn.read(file(json.dumps(document | change), "net.json"))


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


@pytest.mark.skipif(not RSCRIPT, reason="needs R with BoolNet; RSCRIPT may name it")
def test_boolnet_finds_the_same_attractors(tmp_path):
    if subprocess.run([RSCRIPT, "-e", "library(BoolNet)"], capture_output=True).returncode:
        pytest.skip("needs BoolNet")
    networks = [tn.model(name) for name in ("budding-yeast", "fission-yeast", "c-elegans")]
    networks += [oracle.random_network(seed, 8, schedule=None, names=NAMES) for seed in range(12)]
    networks += [tn.Network.from_rules({"a": "a ^ b", "b": "a & c | !b & !c"}, held={"c": 1})]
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
