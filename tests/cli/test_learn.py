from pathlib import Path

import numpy as np
import pytest

import threshnet as tn
from tests.learning.reference import assert_close
from threshnet.learning.memories.rules import RULES

PATTERNS = np.random.default_rng(0).integers(2, size=(4, 12))
NAMES = [f"cell{k}" for k in range(12)]


@pytest.fixture
def learn(cli):
    def run(*options, states=PATTERNS, separator=","):
        rows = [["pattern", *NAMES], *([chr(65 + k), *map(str, s)] for k, s in enumerate(states))]
        Path("patterns.csv").write_text("\n".join(map(separator.join, rows)))
        return cli("learn", "patterns.csv", *options)

    return run


def test_the_saved_network_is_the_one_that_python_learns(learn):
    options = "--rule", "delta", "--crosstalk", 0.2, "--kind", "ring", "-o", "memory.json"
    outcome = learn(*options, separator=";")
    assert "The delta rule stores 4 of 4 patterns exactly." in outcome.out
    saved = tn.read("memory.json")
    expected = tn.learn(PATTERNS, rule="delta", crosstalk=tn.Crosstalk.ring(12, 0.2))
    assert (saved.names, saved.coding) == (tuple(NAMES), "binary")
    assert saved.form.fingerprint == expected.form.fingerprint


def test_a_table_of_weights_can_have_its_thresholds_beside_it(learn):
    assert learn("-o", "weights.csv", "--save-thresholds", "levels.csv").status == 0
    saved = tn.read("weights.csv", thresholds="levels.csv", coding="binary")
    assert saved.form.fingerprint == tn.learn(PATTERNS).form.fingerprint


def test_patterns_that_are_not_stored_are_reported(learn):
    result = learn("--crosstalk", 0.8, "--json").json
    network = tn.learn(PATTERNS, crosstalk=0.8)
    wrong = np.sum(network.step(PATTERNS) != PATTERNS, axis=1)
    assert [row["wrong_nodes"] for row in result["patterns"]] == wrong.tolist()
    assert result["stored"] == np.sum(wrong == 0) < 4
    assert_close(result["weights"], network.weights)
    assert f"{chr(65 + wrong.argmax())} (line" in learn("--crosstalk", 0.8, "--top", 1).out


@pytest.mark.parametrize(
    ("order", "rows", "steps"),
    [("sequence", [0, 1, 2, 3], 3), ("cycle", [0, 1, 2, 3], 4), ("cycle", [0, 1, 2, 3, 0], 4)],
)
def test_sequences_and_cycles(learn, order, rows, steps):
    options = "--as", order, "--rule", "delta", "--coding", "spin", "--json"
    result = learn(*options, states=PATTERNS[rows]).json
    assert result["stored"] == len(result["patterns"]) == steps
    spins = 2 * PATTERNS - 1
    following = np.roll(spins, -1, axis=0)
    assert_close(tn.Network(result["weights"]).step(spins[:steps]), following[:steps])


@pytest.mark.parametrize(
    ("options", "states", "message"),
    [
        (["--crosstalk", 20], PATTERNS, "[0, 1]"),
        (["--rule", "hebb"], PATTERNS, "'clamped'"),
        (["--noise", "nan"], PATTERNS, "[0, 1]"),
        (["--as", "cycle", "--rule", "subspace"], PATTERNS, "unsupervised"),
        (["--as", "cycle", "--asynchronous"], PATTERNS, "at once"),
        (["--as", "sequence"], PATTERNS[:1], "one state"),
        (["-o", "patterns.csv"], PATTERNS, "overwritten"),
        ([], 2 * PATTERNS, "line 2"),
    ],
)
def test_bad_input(learn, options, states, message):
    outcome = learn(*options, states=states)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize(("ours", "theirs"), [("patterns", "steady"), ("sequence", "series")])
def test_the_words_of_synthesize_mean_the_same(learn, ours, theirs):
    assert learn("--as", theirs, "--json").json == learn("--as", ours, "--json").json


def test_the_json_is_that_of_recall_with_the_learning_added(learn):
    result = learn("--json").json
    expected = tn.learning.recall(tn.learn(PATTERNS, names=NAMES), PATTERNS).to_dict()
    for ours, theirs in zip(result["patterns"], expected.pop("patterns"), strict=True):
        assert ours.keys() - theirs.keys() == {"place", "wrong_nodes", "tied_nodes"}
        assert ours.items() >= theirs.items()
    assert result.items() >= expected.items()
    added = "rule crosstalk kind compensate stored patterns weights thresholds"
    added += " dilution symmetric_dilution"
    assert result.keys() - expected.keys() == set(added.split())


def test_patterns_that_rest_on_a_tie_are_counted(learn):
    states = np.array([[1] * 12, [1] * 11 + [0]])  # the last node is uncorrelated with the rest
    assert [row["tied_nodes"] for row in learn("--json", states=states).json["patterns"]] == [1, 1]
    assert "In 2 of those, a node has an input of 0" in learn(states=states).out
    assert "input of 0" not in learn("--rule", "delta", states=states).out


def test_the_help_names_every_rule(cli):
    text = "".join(cli("learn", "--help").out.split())  # a line may end at a hyphen
    assert all(rule.name in text for rule in RULES if rule.limit)


def test_running_out_of_time_has_its_own_status(learn):
    assert learn("--timeout", 0).status == 4


def test_thresholds_are_not_saved_without_their_network(learn):
    refused = learn("--save-thresholds", "levels.csv")
    assert (refused.status, "Add --output" in refused.err) == (2, True)


def test_dilution_and_noisy_recall_are_those_of_python(learn):
    options = "--dilution", 0.3, "--asymmetric-dilution", "--asynchronous", "--temperature", 0.05
    result = learn("--rule", "covariance", *options, "--seed", 3, "--json").json
    network = tn.learn(PATTERNS, rule="covariance", dilution=0.3, symmetric_dilution=False, seed=3)
    assert_close(result["weights"], network.weights)
    found = tn.learning.recall(network, PATTERNS, asynchronous=True, temperature=0.05, seed=3)
    assert [row["overlap"] for row in result["patterns"]] == found.overlaps.mean(axis=1).tolist()


def test_the_phase_diagram_is_that_of_python(cli):
    command = "phase-diagram", "--size", 12, "--loads", "2,30", "--temperatures", "0,0.5"
    expected = tn.learning.phase_diagram(12, [2, 30], [0, 0.5], rule="delta")
    assert cli(*command, "--rule", "delta", "--json").json == expected.to_dict()
    assert "not stored" in cli(*command, "--rule", "delta", "--plot", "phases.svg").out
    assert "refused" in Path("phases.svg").read_text()
    assert cli("phase-diagram", "--size", 12, "--loads", 0.1).status == 2


def test_patterns_and_cues_must_be_complete(cli):
    Path("gaps.csv").write_text("pattern,A,B\np,1,0\nq,,1\n")
    tn.write(tn.Network([[0, 1], [1, 0]], names=["A", "B"]), "net.json")
    for command in ("learn",), ("simulate", "net.json", "--cues"):
        refused = cli(*command, "gaps.csv")
        assert (refused.status, "q (line 3) has no value for 'A'" in refused.err) == (2, True)
