"""The command `simulate`, `run --asynchronous` and `sample --transients`."""

from pathlib import Path

import numpy as np
import pytest

import threshnet as tn

YEAST, START, G1 = tn.model("budding-yeast"), "10001000100", "00001000100"
COMMAND = "simulate", "budding-yeast"


def test_an_exact_course(cli):
    command = *COMMAND, "--start", START, "--asynchronous", "--steps", 1
    assert cli(*command, "--json").json["activity"][1][0] == pytest.approx(0.3504938995)
    done = cli(*command, "--nodes", "Cln3", "--csv", "on.csv", "--plot", "on.svg")
    assert done.out.endswith("node   step 0       1\nCln3  100.00%  35.05%\n")
    assert Path("on.csv").read_text("utf-8-sig").startswith("step,node,activity\n0,Cln3,1.0\n")
    assert ("Cln3" in Path("on.svg").read_text(), "Sic1" in Path("on.svg").read_text()) == (1, 0)


def test_a_sampled_course_says_so(cli):
    command = *COMMAND, "--method", "sample", "--temperature", 2, "--final-temperature", 0
    assert cli(*command, "--steps", 3, "--json").json["temperatures"] == [2, 1, 0]
    text = cli(*command).out
    assert text.startswith("Sampled time course of 20 steps from a uniform start: 1,000 runs")
    assert "No 95% interval reaches further than 3." in text


@pytest.mark.parametrize("named", [False, True])
def test_cues_and_patterns_from_a_file(cli, named):
    rows = [YEAST.names[::-1], START[::-1], G1[::-1]] if named else [START, G1]
    Path("states.csv").write_text("\n".join(map(",".join, rows)))
    files = "--cues", "states.csv", "--patterns", "states.csv", "--states-in", "rows"
    expected = tn.simulate(YEAST, 20, start=[START, G1], patterns=[START, G1]).overlaps
    assert cli(*COMMAND, *files, "--json").json["overlaps"] == expected.tolist()
    assert "pattern  step 0" in cli(*COMMAND, *files, "--csv", "m.csv", "--plot", "m.svg").out
    assert Path("m.csv").read_text("utf-8-sig").startswith("step,pattern,overlap\n")
    assert "Overlaps" in Path("m.svg").read_text()
    assert "would be overwritten" in cli(*COMMAND, *files, "--csv", "states.csv").err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--temperature", -1), "finite"),
        (("--final-temperature", "nan"), "finite"),
        (("--final-temperature", "inf"), "finite"),
        (("--start", START, "--cues", "cues.csv"), "not both"),
        (("--patterns", "missing.csv"), "missing.csv"),
        (("--nodes", "Cln4"), "Cln3"),
    ],
)
def test_bad_input(cli, options, message):
    done = cli(*COMMAND, *options)
    assert done.status == 2
    assert message in done.err


def test_one_asynchronous_run(cli):
    command = "run", "budding-yeast", "--state", START, "--asynchronous"
    runs = [cli(*command, "--seed", seed, "--json").json for seed in range(4)]
    assert len({tuple(run["states"]) for run in runs}) > 1
    for run in runs:
        states = YEAST.bits(run["states"])
        at_rest = (YEAST.step(states) == states).all(axis=1)
        assert (run["states"][0], run["evidence"]) == (START, "estimate")
        assert np.flatnonzero(at_rest).tolist() == [run["transient"]] == [len(states) - 1]
    assert "no fixed point in 0 steps" in cli(*command, "--steps", 0, "--plot", "run.png").out


def test_transients_of_a_sample(cli):
    command = "sample", "budding-yeast", "--start", START, "--runs", 5, "--transients"
    assert cli(*command, "--json").json["transients"] == [0] * 12 + [5]
    assert "12.00 on average, and 12 in the longest run" in cli(*command).out
    assert "unknown" in cli(*command, "--max-steps", 2).out
