"""The options that say how to read a table, and what the commands say about a file."""

from pathlib import Path

import threshnet as tn

EXPORT = "pre,post,effect,n\nβ,B,+,3\nβ,B,+,2\nB,β,-,1\nB,B,?,1\n"
OPTIONS = "--unsigned", "drop", "--repeated", "sum", "--encoding", "cp1253"


def test_the_options_reach_the_reader(cli):
    Path("export.csv").write_text(EXPORT, "cp1253")
    columns = "--columns", "weight=n,source=pre", "--columns", "sign=effect"
    cli("convert", "export.csv", "net.json", "--coding", "spin", *OPTIONS, *columns)
    assert set(tn.read("net.json").edges()) == {("β", "B", 5), ("B", "β", -1)}


def test_they_reach_a_wiring_and_states(cli):
    Path("export.csv").write_text(EXPORT, "cp1253")
    Path("states.csv").write_text("β,B\n0,0\n1,0\n1,1\n0,1\n", "cp1253")
    wiring = "--wiring", "export.csv", "--columns", "weight=n", *OPTIONS
    cli("synthesize", "states.csv", "--as", "cycle", "-o", "net.json", *wiring)
    assert set(tn.read("net.json").regulations()) == {("β", "B", 1), ("B", "β", -1)}


def test_inputs_are_listed_for_rules_alone(cli):
    Path("rules.bnet").write_text("A, Signal & !Drug\n")
    Path("gates.sif").write_text("Signal 1 and1\nDrug -1 and1\nand1 1 A\n")
    for name in "rules.bnet", "gates.sif":
        assert "2 inputs, which --hold can set: Signal, Drug." in cli("run", name).err
    Path("loop.csv").write_text("A,A,1\n")
    assert "input" not in cli("run", "loop.csv", "--coding", "spin").err
