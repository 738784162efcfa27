import itertools

import numpy as np
import pytest

import threshnet as tn
from threshnet.formats import read_wiring

NAMES = ["Cyclin A", "Cln1,2", "alone", "B"]
NET = tn.Network([[0, 0, 0, 1], [0, 0, 0, 0], [0, 0, 0, 0], [0, -1, 0, 0]], names=NAMES)


def as_cytoscape_reads(text):
    separator = "\t" if "\t" in text.splitlines()[0] else " "
    rows = [line.rstrip("\t").split(separator) for line in text.splitlines()]
    return {name for row in rows for name in (row[0], *row[2:])}, [r for r in rows if r[1:]]


def test_cytoscape_finds_the_edges_and_names_that_were_written(tmp_path):
    path = tmp_path / "net.sif"
    edges = [["Cln1,2", "-", "B"], ["B", "+", "Cyclin A"]]
    for net, rows in (NET, edges), (NET.replace(weights=np.zeros((4, 4))), []):
        assert tn.write(net, path) == {}
        assert as_cytoscape_reads(path.read_text()) == (set(NAMES), rows)
        assert tn.read(path, coding="spin") == net


def test_racipe_finds_three_words_on_each_line(tmp_path):
    assert tn.write(NET.without(["alone"]), tmp_path / "net.topo") == {"Cyclin A": "Cyclin_A"}
    rows = [line.split() for line in (tmp_path / "net.topo").read_text().splitlines()]
    assert rows[1:] == [["Cln1,2", "B", "2"], ["B", "Cyclin_A", "1"]]


def test_quotes_and_lone_names_at_the_top(file):
    text = '"Cyclin A"\n"Cln1,2"\nalone\nB\n"Cln1,2"\t-\tB\nB\t+\t"Cyclin A"\n'
    assert tn.read(file(text, "net.sif"), coding="spin") == NET


@pytest.mark.parametrize(
    "text", ["A,+,B\nB,-,A\n", "A\t\t+\tB\t\t\nB\t-\tA\n", "A  +  B # x\nB - A"]
)
def test_sif_as_editors_and_spreadsheets_save_it(file, text):
    assert read_wiring(file(text, "net.sif")) == {("A", "B"): 1, ("B", "A"): -1}


@pytest.mark.parametrize("line", ["B 1 A", "X inhibits Y"])
def test_an_edge_with_spaces_among_tabs_does_not_become_a_node(file, line):
    with pytest.raises(ValueError, match=r"line 2.*looks like an edge"):
        read_wiring(file(f"A\t+\tB\n{line}\n", "net.sif"))


def test_a_title_does_not_become_a_node(file):
    with pytest.raises(ValueError, match="line 1: 'My model' may be a title"):
        read_wiring(file("My model\n\nA\t+\tB\n", "net.sif"))


@pytest.mark.parametrize("name", ["net.sif", "net.txt"])
def test_and_gates_are_not_nodes(file, name):
    text = "A 1 and1\nB -1 and1\nand1 1 K\nC 1 AND2\nK 1 AND2\nAND2 1 K\nK -1 M\nA 1 M\n"
    net = tn.read(file(text, name))
    assert (net.names, net.inputs) == (tuple("ABKCM"), tuple("ABC"))
    for a, b, k, c, m in itertools.product((0, 1), repeat=5):
        expected = [a, b, (a and not b) or (c and k), c, not k or a]
        assert net.step([a, b, k, c, m]).tolist() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("A 1 and1\n", "'and1' needs both"),
        ("A 1 and1\nand1 1 and2\nand2 1 B\n", "and1 -> and2"),
        ("A 0.5 and1\nand1 1 B\n", "A -> and1"),
    ],
)
def test_bad_gates(file, text, message):
    with pytest.raises(ValueError, match=message):
        tn.read(file(text, "net.sif"))


def test_a_wiring_has_no_gates(file):
    with pytest.raises(ValueError, match="'and1' is an AND gate"):
        read_wiring(file("A 1 and1\nand1 1 B\n", "net.sif"))
