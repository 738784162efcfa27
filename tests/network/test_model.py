import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import threshnet as tn
from tests import oracle

TOGGLE = tn.Network([[0, -1], [-2, 0]], names=["Cln3", "Sic1"])


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tn.Network([[1, 2]]), r"square.*\(1, 2\)"),
        (lambda: tn.Network([[1, 2], [3]]), "differ in length"),
        (lambda: tn.Network([[0, np.nan], [0, 0]]), r"finite, got nan at \[0, 1\]"),
        (lambda: tn.Network([[1j]]), "real numbers"),
        (lambda: tn.Network([["1"]]), "real numbers"),
        (lambda: tn.Network([[2**70]]), r"below 2\^63"),
        (lambda: tn.Network([[2**63, -1], [0, 0]]), r"below 2\^63"),
        (lambda: tn.Network([[2**61 + 1, 2**61], [0, 0]]), "'x0' are too large"),
        (lambda: tn.Network([[0, 0], [1e20, 1]]), "'x1' are too large"),
        (lambda: tn.Network([[1]], [1, 2]), "one number or 1"),
        (lambda: tn.Network([[1]], np.inf), "finite"),
        (lambda: tn.Network([[1]], coding="ising"), "'spin', 'binary'; got 'ising'"),
        (lambda: tn.Network([[1]], tie=None), "`tie` must be"),
        (lambda: tn.Network(pd.DataFrame([[1]])), "from_frame"),
        (lambda: TOGGLE.replace(names=["A", "A"]), "'A' is repeated"),
        (lambda: TOGGLE.replace(names={"A", "B"}), "a set has none"),
        (lambda: TOGGLE.replace(names=[1, 2]).hold({1: True}), "position or the node of that name"),
        (lambda: TOGGLE.replace(names=[1, 2]).without(1), "position or the node of that name"),
        (lambda: TOGGLE.replace(names=[1, 2], thresholds={1: 5}), "position or the node"),
        (lambda: TOGGLE.step(pd.Series({"Sic1": 1, "cln3": 1})), "Did you mean 'Cln3'"),
        (lambda: TOGGLE.replace(names=["A"]), "2 nodes, but 1 names"),
        (lambda: TOGGLE.replace(schedule=[["Cln3"]]), "'Sic1' 0 times"),
        (lambda: TOGGLE.replace(schedule=[[0, 1], [1]]), "'Sic1' 2 times"),
        (lambda: TOGGLE.hold({"cln3": True}), "Did you mean 'Cln3'"),
        (lambda: TOGGLE.hold({"Cln3": "false"}), "got 'false'"),
        (lambda: TOGGLE.hold({"Cln3": 2}), "got 2"),
        (lambda: TOGGLE.hold({"Cln3": None}), "got None"),
        (lambda: TOGGLE.hold({"Cln3": 1, 0: 0}), "both on and off"),
        (lambda: TOGGLE.without([0, 1]), "remove them all"),
        (lambda: TOGGLE.step([0, 1]), "-1 or 1, got 0"),
        (lambda: TOGGLE.step([1, 1, 1]), "each of 2 nodes, but row 0 has 3"),
        (lambda: TOGGLE.step([1, 1], -1), "`times`"),
        (lambda: tn.Network.from_edges([("a", "b", 1), ("a", "b", 2)]), "both 1 and 2"),
        (lambda: tn.Network.from_graph(nx.path_graph(2)), "has no 'weight'"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()


def test_a_network_is_immutable_and_owns_its_data():
    weights = np.eye(2)
    net = tn.Network(weights, held={0: True})
    weights[1, 1] = -1
    assert net.weights[1, 1] == 1
    with pytest.raises(ValueError, match="read-only"):
        net.weights[0, 0] = 5
    with pytest.raises(AttributeError, match="immutable"):
        net.tie = "on"
    with pytest.raises(TypeError):
        net.held["x1"] = True


def test_holding_and_removing_a_repressor_differ():
    assert TOGGLE.hold({"Cln3": "off"}).step([1, -1]).tolist() == [-1, 1]
    assert TOGGLE.without("Cln3").step([-1]).tolist() == [-1]


def test_removing_keeps_the_other_conventions():
    net = tn.Network(sparse.eye(3), [1, 2, 3], schedule=[[2], [1], [0]], held={1: 1, 2: 0})
    rest = net.without(["x1"])
    assert (rest.names, rest.schedule) == (("x0", "x2"), (("x2",), ("x0",)))
    assert (rest.thresholds.tolist(), rest.held) == ([1, 3], {"x2": False})


def test_states_by_name_boolean_and_text():
    assert TOGGLE.state("Sic1").tolist() == [-1, 1]
    assert TOGGLE.step("11").tolist() == TOGGLE.step([True, True]).tolist() == [-1, -1]
    assert TOGGLE.step(["11", "10"]).tolist() == [[-1, -1], [1, -1]]
    assert TOGGLE.step(np.empty((0, 2))).shape == (0, 2)


def test_frames_and_series_are_aligned_by_label():
    frame = pd.DataFrame([[5, 0], [0, 7]], index=["a", "b"], columns=["b", "a"])
    net = tn.Network.from_frame(frame, pd.Series({"b": 2, "a": 1}), rows="sources")
    assert net.edges() == [("b", "a", 7), ("a", "b", 5)]
    assert net.thresholds.tolist() == [1, 2]
    assert tn.Network.from_frame(frame, rows="targets").edges() == [("b", "a", 5), ("a", "b", 7)]


@pytest.mark.parametrize(
    "copy",
    [lambda net: tn.Network.from_graph(net.to_graph()), lambda n: pickle.loads(pickle.dumps(n))],
)
def test_round_trips(copy):
    single = tn.Network(np.float32([[0.1, 0.2, -0.3]] * 3))
    for net in [single, *map(oracle.random_network, range(40))]:
        back = copy(net)
        assert (back.names, back.conventions()) == (net.names, net.conventions())
        assert back.form.fingerprint == net.form.fingerprint


def test_an_undirected_edge_acts_both_ways():
    net = tn.Network.from_graph(nx.Graph([("a", "b", {"sign": -1})]), weight="sign")
    assert net.weights.tolist() == [[0, -1], [-1, 0]]


def test_labelled_states_are_matched_to_the_nodes_by_name():
    frame = pd.DataFrame({"Sic1": [-1, 1], "Cln3": [1, 1]})
    assert TOGGLE.step(frame).tolist() == [[1, -1], [-1, -1]]
    assert TOGGLE.step(frame.iloc[0]).tolist() == [1, -1]
    assert TOGGLE.step(pd.Series([-1, 1])).tolist() == [-1, 1]


def test_nodes_that_are_numbered_from_1_are_held_by_name():
    net = TOGGLE.replace(names=[1, 2]).hold({"2": "on"}).hold({"1": "off"})
    assert net.recode("binary").held == {"1": False, "2": True}
