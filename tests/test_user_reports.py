"""Mishaps that people have reported with other tools for Boolean and Hopfield networks."""

import itertools

import numpy as np
import pytest

import threshnet as tn
from threshnet.network import to_text


def rules(tmp_path, text):
    (path := tmp_path / "net.bnet").write_text(text)
    return tn.read(path)


def attractors(net):
    return [(to_text(a.states), a.basin) for a in tn.landscape(net).attractors]


def transitions(net):
    return to_text(net.step(list(itertools.product([False, True], repeat=net.size))))


def test_a_constant_node_appears_in_every_state(tmp_path):
    assert attractors(rules(tmp_path, "x, 1\ny, x\nz, y\n")) == [(["111"], 8)]
    assert attractors(rules(tmp_path, "x, x\ny, x\nz, y\n")) == [(["000"], 4), (["111"], 4)]


def test_holding_a_node_after_loading_is_building_it_held():
    yeast = tn.model("budding-yeast")
    built = tn.Network(yeast.weights, coding="binary", names=yeast.names, held={"Cln3": "on"})
    found = attractors(yeast.hold({"Cln3": "on"}))
    assert found == attractors(built)
    assert sum(basin for _, basin in found) == 2**10


@pytest.mark.parametrize("suffix", [".json", ".npz", ".bnet", ".sbml"])
def test_constants_survive_a_file_and_do_not_become_nodes(tmp_path, suffix):
    net = rules(tmp_path, "always, true\nnever, false\nboth, always & !never\n")
    tn.write(net, tmp_path / f"copy{suffix}")
    back = tn.read(tmp_path / f"copy{suffix}")
    assert back.names == ("always", "never", "both")
    assert transitions(back) == ["100"] * 4 + ["101"] * 2 + ["100"] * 2


def test_starting_a_node_on_is_not_holding_it_on():
    fading = tn.Network.from_edges([("signal", "gene", 1)], 0.5, coding="binary")
    (started,) = tn.sample(fading, 20, start={"signal": "on"}).attractors
    assert to_text(started.states) == ["00"]
    assert attractors(fading.hold({"signal": "on"})) == [(["11"], 2)]


def test_a_knock_out_needs_no_self_loop():
    net = tn.Network([[0, 1], [1, 0]], -5, names=["A", "B"])
    knocked_out = net.hold({"A": "off"})
    assert knocked_out.edges() == net.edges()
    assert (attractors(net), attractors(knocked_out)) == ([(["11"], 4)], [(["01"], 2)])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("net.bnet", "A, B\nB, A\n\nA, !B\n", "line 4: A already has a rule, on line 1"),
        ("net.csv", "A,B,1\nB,A,1\nA,B,-1\n", "line 3: the edge A -> B .* on line 1"),
        (
            "net.bnet",
            "# MaBoSS\nNode A { logic = !B; }\n",
            "net.bnet, line 2, column 6: expected 'A = rule'",
        ),
    ],
)
def test_a_repeat_or_a_wrong_format_is_named_with_its_lines(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(ValueError, match=message):
        tn.read(tmp_path / name, coding="binary")


def test_results_name_the_nodes_in_the_order_of_the_file(tmp_path):
    land = tn.landscape(rules(tmp_path, "z, 1\nm, !a\na, z\n"))
    assert land.to_dict()["nodes"] == ["z", "m", "a"]
    assert land.attractors[0].active == [["z", "a"]]


def test_wide_nodes_need_no_truth_table_and_fixed_points_no_list():
    inputs = [(f"input {k}", f"input {k}", 1) for k in range(31)]
    majority = tn.Network.from_edges(inputs + [(name, "vote", 1) for name, _, _ in inputs])
    assert tn.count_fixed_points(majority) == 2**31


def test_a_hopeless_sweep_is_refused_with_its_cost_and_a_search_takes_a_limit():
    net = tn.Network(np.eye(100))
    with pytest.raises(tn.TooLarge, match=r"2\^100 states .* years.*`attractors`.*`sample`"):
        tn.landscape(net)
    found = tn.attractors(net, limit=5)
    assert (len(found.attractors), found.complete) == (5, False)


def test_one_analysis_leaves_nothing_behind_for_the_next():
    fission = tn.model("fission-yeast")
    first = attractors(fission)
    attractors(tn.model("budding-yeast"))
    attractors(fission.hold({"Start": "on"}).without("SK"))
    assert attractors(fission) == first
    assert [basin for _, basin in first[:2]] == [762, 208]


def test_a_hopfield_network_recalls_its_patterns():
    patterns, cues = ["0101010101", "1111100000"], ["0101010111", "1111100100"]
    spins = np.where(tn.network.from_text(patterns), 1, -1)
    by_hand = tn.Network(spins.T @ spins - 2 * np.eye(10))
    for net in by_hand, tn.learn(spins, diagonal="zero"):
        assert to_text(net.step(cues)) == patterns


def test_a_symmetric_network_may_cycle_under_synchronous_updates():
    assert attractors(tn.Network([[0, -1], [-1, 0]]))[0] == (["00", "11"], 2)


@pytest.mark.parametrize(("tie", "after"), [("on", "1111"), ("off", "0000"), ("keep", "1110")])
def test_decimals_that_cancel_are_a_tie_and_the_tie_rule_decides(tie, after):
    assert to_text(tn.Network([[0.1, 0.2, -0.3, 0]] * 4, tie=tie).step("1110")) == [after]
