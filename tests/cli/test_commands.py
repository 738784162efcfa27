"""The commands landscape, run, models and convert, and the options that all commands share."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from threshnet.formats import attractor_json


def test_landscape_as_json(cli):
    found = cli("landscape", "budding-yeast", "--json").json
    assert [a["basin"] for a in found["attractors"]] == [1764, 151, 109, 9, 7, 7, 1]
    assert found["attractors"][0]["states"] == ["00001000100"]
    assert (found["coding"], found["tie"], found["core_size"]) == ("binary", "keep", 7)
    assert (found["nodes"][0], sum(found["transients"])) == ("Cln3", 2048)


def test_landscape_as_a_table(cli):
    done = cli("landscape", "fission-yeast", "--top", 2, "--csv", "all.csv", "--threads", 1)
    for words in "12 fixed points and 1 cycle", "coding binary; tie keep", "and 11 more":
        assert words in done.out
    assert "0       1    762  74.41%  0001100100  Ste9, Rum1, Wee1_Mik1\n" in done.out
    assert len(list(csv.DictReader(Path("all.csv").read_text("utf-8-sig").splitlines()))) == 13


@pytest.mark.parametrize("piece", [7, 1 << 20])
def test_streamed_json_is_the_result_as_data(monkeypatch, piece):
    monkeypatch.setattr(attractor_json, "_PIECE", piece)
    for seed in range(15):
        land = tn.landscape(oracle.random_network(seed))
        assert "".join(attractor_json.json_pieces(land)) == json.dumps(land.to_dict())


def test_shared_options_give_the_network_that_python_would(cli):
    Path("edges.txt").write_text("A Cln1,2 1\nCln1,2 C 2\nC A 2\nD A 1\nE=1 C 1\n")
    Path("nodes.txt").write_text("C 0.5\n")
    done = cli(
        *("convert", "edges.txt", "net.json", "--coding", "binary", "--tie", "on"),
        *("--values", "signs", "--thresholds", "nodes.txt", "--without", "D"),
        *("--schedule", "Cln1,2,A;C, D;E=1", "--hold", "E=1=on,A=OFF", "--hold", "Cln1,2=1"),
    )
    assert (done.status, done.out) == (0, "")
    net = tn.read("net.json")
    assert net.conventions() == {
        "coding": "binary",
        "tie": "on",
        "schedule": [["A", "Cln1,2"], ["C"], ["E=1"]],
        "held": {"A": False, "Cln1,2": True, "E=1": True},
    }
    assert (net.weights[2].tolist(), net.thresholds[2]) == ([0, -1, 0, 1], 0.5)


def test_options_take_the_place_of_a_models_conventions(cli):
    Path("arabidopsis").mkdir()
    assert (
        cli("landscape", "arabidopsis", "--schedule", "synchronous", "--json").json["cycles"] == 7
    )
    in_turn = cli("landscape", "arabidopsis", "--schedule", "sequential", "--json").json
    assert [a["basin"] for a in in_turn["attractors"]] == [1792, 896, 896, 256, 128, 128]
    assert cli("landscape", "budding-yeast", "--coding", "spin", "--json").json["fixed_points"] == 0


def test_a_cluster_and_its_checkpoint_give_the_same_landscape(cli):
    from distributed import LocalCluster

    sweep = "landscape", "emt-22", "--json"
    options = {"n_workers": 1, "processes": False, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", protocol="tcp://", **options) as local:
        far = cli(*sweep, "--scheduler", local.scheduler_address, "--checkpoint", "saved").json
    assert far == cli(*sweep).json == cli(*sweep, "--checkpoint", "saved").json
    assert (far["fixed_points"], Path("saved").exists()) == (36, True)


def test_run_follows_the_cell_cycle(cli):
    found = cli("run", "budding-yeast", "Cln3", "--on", "Cdh1,Sic1", "--json").json
    assert (len(found["states"]), found["transient"], found["period"]) == (13, 12, 1)
    assert found["states"][-1] == "00001000100"
    table = cli("run", "budding-yeast", "--state", "10001000100").out
    assert table.endswith("  12  00001000100  Cdh1, Sic1\n")


def test_run_tells_a_cycle_from_a_run_that_was_cut_short(cli):
    assert "cycle of period 3 after 0 steps" in cli("run", "fission-yeast", "Cdc25", "PP").out
    cut = cli("run", "fission-yeast", "Cdc25,PP", "--steps", 1, "--json", "--csv", "run.csv").json
    assert (len(cut["states"]), cut["transient"], cut["period"]) == (2, None, None)
    assert Path("run.csv").read_text("utf-8-sig").splitlines()[1] == "0,0,0,0,0,0,0,0,0,1,1"


def test_models(cli):
    assert "doi:10.1073/pnas.0305937101" in cli("models").out
    assert len(cli("models", "--json").json["models"]) == 8


def test_convert_says_how_to_read_the_file_and_what_it_renamed(cli):
    done = cli("convert", "fission-yeast", "-o", "net.csv", "--save-thresholds", "nodes.csv")
    options = done.err.partition("Read it with ")[2].strip().removesuffix(".").split()
    assert cli("landscape", "net.csv", *options).out == cli("landscape", "fission-yeast").out
    assert "cdc_14_fzy_1" in cli("convert", "c-elegans", "net.bnet").err


def test_convert_recodes(cli):
    cli("convert", "budding-yeast", "spins.npz", "--recode", "spin")
    found = cli("landscape", "spins.npz", "--json").json
    assert (found["coding"], found["attractors"][0]["basin"]) == ("spin", 1764)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("landscape buding-yeast", "Did you mean 'budding-yeast'"),
        ("landscape missing.csv", "missing.csv is neither a file"),
        ("landscape net.csv", "--coding binary"),
        ("landscape net.csv --coding ising", "ising"),
        ("landscape net.csv --coding spin --thresholds no.txt", "no.txt: No such file"),
        ("landscape net.csv --coding spin --csv net.csv", "would be overwritten"),
        ("landscape budding-yeast --hold Cln4=on", "Did you mean 'Cln3'"),
        ("landscape budding-yeast --hold Cln3=maybe", "NODE=on or NODE=off"),
        ("landscape budding-yeast --hold Cln3=on --hold Cln3=off", "both on and off"),
        ("landscape budding-yeast --schedule Cln3", "every node once"),
        ("landscape budding-yeast --schedule asynchronous", "sample --asynchronous"),
        ("landscape budding-yeast --hold Cln3=on --without Cln3", "both --hold and --without"),
        ("landscape budding-yeast --csv out --checkpoint ./out", "both write"),
        ("landscape budding-yeast --checkpoint net.csv", "is not a checkpoint"),
        ("landscape budding-yeast --csv table.xlsx", "--csv writes CSV"),
        ("landscape budding-yeast --csv no/folder.csv", "there is no folder"),
        ("landscape budding-yeast --plot picture.doc", ".png"),
        ("landscape budding-yeast --threads 0", "--threads"),
        ("landscape large.npz", "sample"),
        ("run budding-yeast cln3", "Did you mean 'Cln3'"),
        ("run budding-yeast --state 101", "11 digits"),
        ("run budding-yeast Cln3 --hold Cln3=off", "held off"),
        ("convert budding-yeast", "Name one file"),
        ("convert fission-yeast out.csv", "--save-thresholds"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(cli, arguments, message):
    Path("net.csv").write_text("A,B,1\n")
    tn.write(tn.Network(np.ones((80, 80))), "large.npz")
    done = cli(*arguments.split())
    assert (done.status, done.out) == (2, "")
    assert message in done.err
    assert sorted(path.name for path in Path().iterdir()) == ["large.npz", "net.csv"]
    assert Path("net.csv").read_text() == "A,B,1\n"


@pytest.mark.parametrize(
    ("failure", "status", "message"),
    [
        (MemoryError(), 2, "Out of memory"),
        (tn.Undecided("Time ran out."), 4, "Time ran out."),
        (ModuleNotFoundError("pip install"), 2, "pip install"),
        (KeyboardInterrupt(), 130, ""),
    ],
)
def test_other_ways_to_stop(cli, monkeypatch, failure, status, message):
    def fail(*arguments, **options):
        raise failure

    monkeypatch.setattr(tn, "landscape", fail, raising=False)
    done = cli("landscape", "budding-yeast")
    assert (done.status, done.out) == (status, "")
    assert message in done.err


def test_names_stay_text(cli):
    names = ["[bold]x[/]", ":smile:", "\x1b[2Jy\x07", "\u202ez"]
    tn.write(tn.Network(np.zeros((4, 4)), -1, names=names, held={names[2]: True}), "net.json")
    for done in cli("landscape", "net.json"), cli("run", "net.json"):
        assert r"[bold]x[/], :smile:, \x1b[2Jy\x07, \u202ez" in done.out
        assert done.out.replace("\n", "").isprintable()
    assert cli("landscape", "net.json", "--json").json["nodes"] == names
    Path("\x1b[2J.csv").write_text("a,A,1\n")
    done = cli("landscape", "\x1b[2J.csv", "--coding", "spin")
    assert done.err.startswith(r"Warning: \x1b[2J.csv: 'a' and 'A'")
