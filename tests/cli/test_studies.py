import pandas as pd
import pytest

import threshnet as tn


def test_sample(cli):
    options = "--runs", 500, "--asynchronous", "--start", "Cln3=on", "--seed", 3
    seen = tn.sample(tn.model("budding-yeast"), 500, asynchronous=True, start={0: 1}, seed=3)
    assert cli("sample", "budding-yeast", *options, "--json").json == seen.to_dict()
    shown = cli("sample", "budding-yeast", *options, "--csv", "seen.csv").out
    assert seen.summary() in shown
    assert f" {seen.hits[0]} " in shown
    assert pd.read_csv("seen.csv").hits.tolist() == seen.hits.tolist()


def test_screen(cli):
    options = "--kinds", "knockout,flip", "--markers", "Sic1,Cdh1", "--knockout", "remove"
    net, kinds = tn.model("budding-yeast"), ["knockout", "flip"]
    effects = tn.screen(net, kinds=kinds, markers=["Sic1", "Cdh1"], knockout="remove")
    assert cli("screen", "budding-yeast", *options, "--json").json == effects.to_dict()
    assert "Exact: every state was counted" in cli("screen", "budding-yeast", *options).out
    sampled = cli("screen", "budding-yeast", "--asynchronous", "--method", "sample").out
    assert "95% interval" in sampled
    assert "Exact: the chances" in cli("screen", "budding-yeast", "--asynchronous").out
    added = cli("screen", "c-elegans", "--kinds", "addition", "--added-weights", "-2").out
    assert "added (-2)" in added


@pytest.mark.parametrize("command", ["landscape", "attractors", "sample"])
def test_markers_give_phenotypes(cli, command, tmp_path):
    table = getattr(tn, command)(tn.model("emt-22"), asynchronous=True).phenotypes(["CDH1", "VIM"])
    line = command, "emt-22", "--asynchronous", "--markers", "CDH1,VIM"
    files = "--csv", tmp_path / "a.csv", "--plot", tmp_path / "a.svg"
    assert cli(*line, "--json", *files).json["phenotypes"] == table.to_dict("records")
    assert pd.read_csv(tmp_path / "a.csv").attractors.tolist() == table.attractors.tolist()
    assert "Phenotypes" in (tmp_path / "a.svg").read_text("utf-8")
    assert "\nCDH1  VIM  attractors" in cli(*line, "--pool-inputs").out


@pytest.mark.parametrize(
    "line",
    [
        "screen budding-yeast",
        "robustness budding-yeast",
        "robustness budding-yeast --derrida",
        "ensemble --size 5",
    ],
)
def test_a_study_that_runs_out_of_time_exits_with_4(cli, line):
    outcome = cli(*line.split(), "--timeout", 0)
    assert (outcome.status, outcome.out) == (4, "")


def test_ensemble(cli):
    options = "--size", "4,6", "--symmetry", "-1,1", "--count", 5, "--coding", "binary"
    result = tn.ensemble([4, 6], 5, symmetry=[-1, 1], coding="binary")
    assert cli("ensemble", *options, "--json").json == result.to_dict()
    assert result.summary() in cli("ensemble", *options).out
    nulls = cli("ensemble", "budding-yeast", "--null", "rewired", "--count", 3, "--tie", "off")
    assert nulls.out.split("the network")[1].split()[0] == "1.00"


def test_robustness(cli):
    net = tn.model("fission-yeast")
    assert cli("robustness", "fission-yeast", "--json").json == tn.studies.robustness(net).to_dict()
    curve = cli("robustness", "fission-yeast", "--derrida", "--json").json
    assert curve == tn.studies.derrida(net).to_dict()
    line = "robustness", "fission-yeast", "--asynchronous"
    assert "Exact: the chances" in cli(*line).out
    assert "95% interval" in cli(*line, "--method", "sample").out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sample budding-yeast --start Cln3", "NODE=on"),
        ("screen budding-yeast --markers sic1", "Did you mean 'Sic1'"),
        ("screen budding-yeast --kinds edges", "'deletion'"),
        ("landscape budding-yeast --markers sic1", "Did you mean 'Sic1'"),
        ("sample budding-yeast --pool-inputs", "--markers A,B"),
        ("ensemble", "either --size"),
        ("ensemble budding-yeast", "--null"),
        ("ensemble --size ten", "--size takes numbers"),
        ("ensemble --size 5 --hold x0=on", "--hold applies to a NETWORK"),
        ("robustness budding-yeast --derrida --asynchronous", "drop --asynchronous"),
    ],
)
def test_bad_input(cli, line, message):
    outcome = cli(*line.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err
