import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import threshnet as tn

CONTRADICTORY = ",A,B\nday1,0,0\nday2,0,1\nday3,0,0\nday4,1,1\n"


@pytest.fixture
def synthesize(cli):
    def with_table(text, *arguments):
        Path("states.csv").write_text(text)
        return cli("synthesize", "states.csv", *arguments)

    return with_table


def test_a_cycle_becomes_a_file_that_landscape_reads(synthesize, cli):
    table = "A,B,C\n1,0,0\n0,1,0\n0,0,1\n1,1,0\n"
    assert (
        synthesize(
            table, "--as", "cycle", "--exact-core", "--hidden", "auto", "-o", "n.json"
        ).status
        == 0
    )
    (attractor,) = cli("landscape", "n.json", "--json").json["attractors"]
    assert [state[:3] for state in attractor["states"]] == ["001", "110", "100", "010"]


def test_an_exact_core_takes_a_wiring_and_missing_values(synthesize, cli):
    Path("edges.tsv").write_text("from\tto\tsign\nA\tB\ti\nB\tA\ti\nA\tC\ta\n")
    table = "A,B,C\n1,0,1\n0,1,NA\n"
    arguments = "--as", "steady", "--exact-core", "--wiring", "edges.tsv"
    # Two nodes that only inhibit each other also turn on and off together.
    assert "further cycle" in synthesize(table, *arguments).err
    assert synthesize(table, *arguments, "--self-loops", "--symmetric", "-o", "n.json").status == 0
    found = cli("landscape", "n.json", "--json").json["attractors"]
    assert sorted(state[:2] for attractor in found for state in attractor["states"]) == ["01", "10"]


def test_steady_states_in_columns_under_a_wiring(synthesize):
    Path("edges.tsv").write_text("from\tto\tsign\nA\tB\ti\nB\tA\tu\nA\tC\ta\n")
    table = "gene,first,second\nA,1,0\nB,0,1\nC,1,0\n"
    found = synthesize(
        table, "--as", "steady", "--wiring", "edges.tsv", "--forced-signs", "--json"
    ).json
    assert found["nodes"] == ["A", "B", "C"]
    assert found["weights"] == found["forced_signs"] == [[0, -1, 0], [-1, 0, 0], [1, 0, 0]]


def test_a_matrix_as_the_wiring(synthesize):
    Path("matrix.csv").write_text(",A,B,C\nA,0,-1,1\nB,-1,0,0\nC,0,0,0\n")
    asked = "gene,first,second\nA,1,0\nB,0,1\nC,1,0\n", "--as", "steady", "--wiring", "matrix.csv"
    assert "add --rows sources or --rows targets" in synthesize(*asked).err
    found = synthesize(*asked, "--rows", "sources", "--json").json
    assert found["weights"] == [[0, -1, 0], [-1, 0, 0], [1, 0, 0]]
    assert "add --self-loops" in synthesize(*asked, "--rows", "targets").err


def test_several_series_and_tables(synthesize):
    Path("steady.csv").write_text("B,A\n1,1\n")
    table = "series,A,B\nx,0,0\nx,0,1\ny,1,0\ny,1,1\n"
    kinds = "--as", "series", "--as", "steady", "--states-in", "rows"
    assert synthesize(table, "steady.csv", *kinds, "-o", "n.json").status == 0
    assert tn.read("n.json").step(["00", "10", "11"]).tolist() == [[0, 1], [1, 1], [1, 1]]


def test_contradictions_name_the_rows_and_a_best_fit_lists_its_misses(synthesize):
    refused = synthesize(CONTRADICTORY, "--as", "series", "--json")
    assert refused.status == 3
    assert json.loads(refused.out) == {"neuron": 0, "certificate": [1, 0, 1]}
    assert "day1 (line 2) -> day2 (line 3), but day3 (line 4) -> day4 (line 5)" in refused.err
    found = synthesize(CONTRADICTORY, "--as", "series", "--best-fit", "--json").json
    assert [miss["wrong"] for miss in found["missed"]] == [["A"]]
    assert found["proven_optimal"]


def test_missing_values_and_a_table_of_forced_signs(synthesize):
    table = "A,B\n0,0\n0,1\n1,1\nNA,0\n0,0\n0,\n"
    asked = "--as", "series", "--forced-signs", "--csv", "edges.csv"
    filled = synthesize(table, *asked, "--json").json["filled"]
    assert [(v["node"], v["value"], v["forced"]) for v in filled] == [
        ("A", 1, True),
        ("B", 1, True),
    ]
    assert Path("edges.csv").read_text().count(",yes") == 2
    assert "force 0 of" in synthesize(table, *asked, "--tolerance", "3").out


def test_running_out_of_time_has_its_own_status(synthesize):
    outcome = synthesize("A,B\n0,0\n0,1\n1,1\n", "--as", "series", "--timeout", "0")
    assert (outcome.status, outcome.out) == (4, "")
    assert "Time ran out" in outcome.err


def test_the_json_keeps_its_keys_and_gives_the_evidence(synthesize):
    found = synthesize("A,B\n0,0\n0,1\n1,1\n", "--as", "series", "--forced-signs", "--json").json
    assert found.pop("evidence") == "exact"
    assert " ".join(found) == (
        "nodes inputs coding tie schedule held weights thresholds hidden goal proven_optimal "
        "states missed forced_signs decided tolerance conditions"
    )
    assert found["states"] == [["00", "01", "11"]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "--as series"),
        (("--as", "loop"), "'loop'"),
        (("--as", "series", "--exact-core"), "takes cycles"),
        (("--as", "series", "--tolerance", "1"), "goes with --forced-signs"),
        (("--as", "series", "--csv", "states.csv"), "overwritten"),
        (("--as", "series", "--hidden", "many"), "'many'"),
        (("--as", "steady", "-o", "states.csv"), "overwritten"),
        (("--as", "steady", "-o", "net.csv"), "thresholds"),
    ],
)
def test_bad_options(synthesize, arguments, message):
    outcome = synthesize(CONTRADICTORY, *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_stops_the_integer_solver():
    script = """
import numpy as np, threshnet as tn
states = np.random.default_rng(0).choice([-1, 1], (90, 60))
tn.synthesize([states])
tn.synthesize([states[:3, :3]], objective="smallest-sum", best_fit=True)
print(flush=True)
tn.synthesize([states], objective="smallest-sum", timeout=None)
"""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        try:
            process.stdout.readline()
            time.sleep(0.5)
            process.send_signal(signal.SIGINT)
            assert "KeyboardInterrupt" in process.communicate(timeout=60)[1]
        finally:
            process.kill()


def test_a_sequence_is_a_series_and_thresholds_need_their_network(synthesize):
    table = "A,B\n0,0\n0,1\n1,1\n"
    as_series = synthesize(table, "--as", "series", "--json").json
    assert synthesize(table, "--as", "sequence", "--json").json == as_series
    refused = synthesize(table, "--as", "series", "--save-thresholds", "levels.csv")
    assert (refused.status, "Add --output" in refused.err) == (2, True)
