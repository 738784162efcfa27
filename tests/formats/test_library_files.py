"""GraphML, MATLAB and Matrix Market files, as NetworkX and SciPy write them."""

import networkx as nx
import numpy as np
import pytest
import scipy.io
from scipy import sparse

import threshnet as tn
from threshnet.formats import read_wiring

W = np.array([[0, 1.5, 0], [-2, 0, 0], [0, 0, 0]])
NET = tn.Network(W, [0, 0.5, 1], names=["B", "A", "alone"], coding="binary", tie="off")


def read(path, **options):
    return tn.read(path, coding="spin", **options)


@pytest.fixture
def graphml(tmp_path):
    def save(graph, name="net.graphml"):
        nx.write_graphml(graph, tmp_path / name)
        return tmp_path / name

    return save


@pytest.mark.parametrize("name", ["net.graphml", "net.xml"])
def test_graphml_keeps_nodes_thresholds_and_conventions(graphml, name):
    graph = NET.to_graph()
    del graph.graph["schedule"], graph.graph["held"]
    assert tn.read(graphml(graph, name)) == NET
    assert read_wiring(graphml(graph, name)) == {("A", "B"): 1, ("B", "A"): -1}


def test_graphml_with_labels_signs_and_defaults(graphml):
    graph = nx.DiGraph([("n0", "n1", {"effect": "inhibition"}), ("n1", "n0", {})])
    graph.graph["edge_default"] = {"effect": "activation"}
    nx.set_node_attributes(graph, {"n0": {"name": "A", "x": 0.5}, "n1": {"name": "B", "x": 2.0}})
    assert set(read(graphml(graph)).edges()) == {("A", "B", -1), ("B", "A", 1)}


def test_a_repeated_name_or_edge_id_in_graphml_loses_nothing(graphml):
    graph = nx.MultiDiGraph([("n0", "n2", {"weight": 2}), ("n0", "n2", {"weight": 3})])
    graph.add_nodes_from([("n0", {"name": "A"}), ("n1", {"name": "A"}), ("n2", {"name": "C"})])
    path = graphml(graph)
    path.write_text(path.read_text().replace('id="1"', 'id="0"'))
    assert read(path, repeated="sum").edges() == [("n0", "C", 5)]


def test_an_undirected_edge_acts_both_ways(graphml):
    graph = nx.MultiGraph([("A", "B", {"weight": 2}), ("B", "A", {"weight": 3})])
    graph.add_edge("A", "A", weight=1)
    with pytest.raises(ValueError, match="--repeated"):
        read(graphml(graph))
    assert read(graphml(graph), repeated="sum").weights.tolist() == [[1, 5], [5, 0]]


def test_attributes_that_could_matter_are_named(graphml):
    graph = nx.DiGraph([("A", "B", {"synapses": 2})])
    with pytest.raises(ValueError, match="'synapses'"):
        read(graphml(graph))
    assert read(graphml(graph), columns={"weight": "synapses"}).edges() == [("A", "B", 2)]
    graph = nx.DiGraph([("A", "B", {"weight": 2})])
    graph.nodes["A"]["bias"] = 1
    with pytest.raises(ValueError, match="'bias'"):
        read(graphml(graph))
    assert read(graphml(graph), columns={"ignore": "bias"}).edges() == [("A", "B", 2)]
    with pytest.raises(ValueError, match="sign or weight"):
        read(graphml(nx.DiGraph([("A", "B")])))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<!DOCTYPE g [<!ENTITY a "b">]><graphml/>', "entities"),
        ("<graphml><graph></graph><graph></graph></graphml>", "several graphs"),
        ("<graphml><graph>", "damaged"),
    ],
)
def test_bad_graphml(file, text, message):
    with pytest.raises(ValueError, match=message):
        read(file(text, "net.graphml"))


@pytest.mark.parametrize("form", [np.array, sparse.coo_array])
@pytest.mark.parametrize("name", ["net.mat", "net.mtx"])
def test_a_matrix_and_its_axes(tmp_path, form, name):
    path = tmp_path / name
    save = scipy.io.mmwrite if name == "net.mtx" else lambda p, w: scipy.io.savemat(p, {"J": w})
    save(path, form(W))
    with pytest.raises(ValueError, match="--rows"):
        read(path)
    assert read(path, rows="targets") == tn.Network(W)
    assert read(path, rows="sources") == tn.Network(W.T)
    save(path, form(W + W.T))
    assert read(path) == tn.Network(W + W.T)
    save(path, form(W[:2]))
    with pytest.raises(ValueError, match="square"):
        read(path, rows="targets")


@pytest.mark.parametrize("names", [np.array(NET.names, object), np.array(NET.names)])
def test_the_other_variables_of_a_matlab_file(tmp_path, names):
    path, options = tmp_path / "net.mat", {"coding": "binary", "tie": "off", "rows": "targets"}
    variables = {"W": W, "theta": NET.thresholds, "genes": names, "N": 3, "about": "a model"}
    scipy.io.savemat(path, variables)
    assert tn.read(path, **options) == NET
    for name, value in ("h", [1, 2, 3]), ("old", W.T), ("bias", 2), ("T", 0.5):
        scipy.io.savemat(path, variables | {name: value})
        with pytest.raises(ValueError, match=f"'{name}'.*--sheet"):
            tn.read(path, **options)
        assert tn.read(path, sheet="W", **options) == NET


def test_matrix_market_guesses_nothing(file):
    def saved(field, entries):
        return file(f"%%MatrixMarket matrix coordinate {field} general\n{entries}\n", "net.mtx")

    repeats, pattern = ("integer", "2 2 2\n1 1 1\n1 1 2"), ("pattern", "2 2 1\n1 1")
    for parts, message in [
        (repeats, "row 1, column 1.*--repeated"),
        (pattern, "--values weights"),
        (("real", f"2 2 {10**12}\n1 1 1"), "declares"),
        (("real", "2 2 1\n1 1 1\n2 2 1"), "damaged"),
        (("real", "2 2 1\n1 1 1,5"), "line 3.*'1 1 1,5'"),
        (("integer", "2 2 1\n1 1 1.5"), "line 3.*'1 1 1.5'"),
        (("real", "2 2 1\n1 1 1 7"), "line 3"),
        (("complex", "2 2 1\n1 1 1 1"), "real numbers"),
    ]:
        with pytest.raises(ValueError, match=message):
            read(saved(*parts))
    assert read(saved(*repeats), repeated="sum").weights.tolist() == [[3, 0], [0, 0]]
    assert read(saved(*pattern), values="weights").weights.tolist() == [[1, 0], [0, 0]]
    with pytest.raises(tn.TooLarge):
        read(saved("real", f"{10**12} {10**12} 1\n1 1 1"))
