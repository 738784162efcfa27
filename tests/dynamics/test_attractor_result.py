import json
import pickle

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from threshnet.dynamics import Landscape, Orbit
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.state_sets import StateSet, StateSets
from threshnet.formats.attractor_json import json_pieces
from threshnet.network import Subcube, from_text, to_text
from threshnet.runtime.bits import pack

TOGGLE = [[0, -1], [-1, 0]]


def exported(result, tmp_path):
    """The result's JSON and CSV, once it has printed."""
    assert result.summary() in repr(result)
    assert "<table" in result._repr_html_()
    text = json.dumps(result.to_dict(), allow_nan=False)
    assert "".join(json_pieces(result)) == text
    assert pickle.loads(pickle.dumps(result)) == result
    result.to_csv(tmp_path / "result.csv")
    return json.loads(text), pd.read_csv(tmp_path / "result.csv")


def with_a_set(found):
    """A result in which A and B chase each other if S is on, and are off otherwise."""
    listing = StateSets.of(3, pack(from_text(["000"])), [found])
    return Landscape(found.network, listing, np.array([4, 4]), None)


@pytest.fixture
def chase():
    weights = [[1, 0, 0], [1, 0, -1], [1, 1, 0]]
    return tn.Network(weights, [0, 0, 1], coding="binary", tie="off", names=["S", "A", "B"])


def test_an_attractor_of_four_states_prints_and_exports(chase, tmp_path):
    result = with_a_set(StateSet(chase, from_text("110")))
    point, found = result.attractors
    assert (found.period, found.size, found.subcube) == (None, 4, Subcube("1??"))
    assert to_text(found.states) == ["100", "101", "110", "111"]
    assert repr(found) == "Basin(size=4, basin=4, fraction=0.5, subcube=1??)"
    assert (point.period, point.size, str(point.subcube)) == (1, 1, "000")
    assert result.census() == "1 fixed point and 1 complex attractor"
    assert (result.sizes.tolist(), result.periods.tolist()) == ([1, 4], [1, None])
    assert result.activity("S").tolist() == [[0], [1]]
    with pytest.raises(ValueError, match="1 complex attractor"):
        _ = result.cycles

    document, table = exported(result, tmp_path)
    entry = document["attractors"][1]
    assert (entry["period"], entry["size"], entry["subcube"]) == (None, 4, "1??")
    assert entry["states"] == table.states[1].split() == to_text(found.states)
    assert table.S.tolist() == [0, 1]


def test_a_basin_of_2_to_the_100_prints_and_exports(tmp_path):
    net = tn.Network(np.eye(101))
    cycles = Cycles.of(101, [from_text([digit * 101]) for digit in "01"])
    land = Landscape(net, cycles, np.array([2**100 + 1, 2**100 - 1], object), None)
    assert (land.attractors[0].basin, land.attractors[0].fraction) == (2**100 + 1, 0.5)
    assert (land.basin_entropy, land.core_size) == (1, 2)
    assert land.longest_transient is land.mean_transient is None
    document, table = exported(land, tmp_path)
    assert [entry["basin"] for entry in document["attractors"]] == [2**100 + 1, 2**100 - 1]
    assert document["transients"] is None
    assert [int(basin) for basin in table.basin] == [2**100 + 1, 2**100 - 1]


def test_results_and_attractors_compare_hash_and_pickle():
    land, again = (tn.landscape(tn.model("budding-yeast")) for _ in range(2))
    other = tn.landscape(land.network.hold({"Cln3": False}))
    orbits = [Orbit.of(land.network, "10001000100", max_steps=n) for n in (None, None, 2)]
    lists = [result.attractors for result in (land, again, other)]
    firsts = [land.attractors[0], again.attractors[0], land.attractors[1]]
    for first, same, different in ((land, again, other), orbits, lists, firsts):
        assert first == same == pickle.loads(pickle.dumps(first)) != different
        assert hash(first) == hash(same)
    assert [r.to_dict()["evidence"] for r in (land, *orbits[1:])] == ["exact", "exact", "partial"]
    assert (
        tn.attractors(land.network).attractors
        == tn.attractors(land.network, max_period=1).attractors
    )


def test_states_survive_pandas(tmp_path):
    land = tn.landscape(tn.model("budding-yeast"))
    _, table = exported(land, tmp_path)
    assert list(table) == [*land.to_frame(), *land.network.names]
    assert to_text(table[list(land.network.names)]) == to_text(land.core)
    assert table.basin.sum() == 2048


def test_a_cycle_keeps_one_row_with_its_activity(tmp_path):
    land = tn.landscape(tn.Network(TOGGLE, names=["A", "B"]))
    _, table = exported(land, tmp_path)
    assert table.states[0] == "00 11"
    assert table[["A", "B"]].to_numpy().tolist() == [[0.5, 0.5], [0, 1], [1, 0]]
    assert land.activity(["B"]).tolist() == [[0.5], [1], [0]]
    cycle = land.attractors[0]
    assert (cycle.size, str(cycle.subcube), cycle.activity.tolist()) == (2, "??", [0.5, 0.5])


def test_a_node_does_not_take_the_heading_of_another_column(tmp_path):
    land = tn.landscape(tn.Network(TOGGLE, names=["basin", "node:basin"]))
    _, table = exported(land, tmp_path)
    assert table.basin.tolist() == [2, 1, 1]
    assert table["node:node:basin"].tolist() == [0.5, 0, 1]
    assert table["node:basin"].tolist() == [0.5, 1, 0]
    orbit = Orbit.of(tn.Network(TOGGLE, names=["step", "B"]), "00")
    assert list(orbit.to_frame()) == ["step", "node:step", "B"]
