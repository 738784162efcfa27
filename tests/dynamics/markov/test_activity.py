"""The long-run activity within complex attractors."""

import itertools
import types

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from tests import oracle as synchronous
from tests.dynamics.asynchronous import oracle as sets
from tests.dynamics.asynchronous.networks import CASES, case_network, small_network, sparse_network
from tests.dynamics.markov import oracle
from threshnet.dynamics.markov import activity, elimination
from threshnet.runtime import clock
from threshnet.views.tables import attractor_table


def assert_matches_oracle(net):
    graph = sets.transition_graph(net)
    for attractor in tn.attractors(net, asynchronous=True).attractors:
        wanted = oracle.activity(graph, [*map(synchronous.text, attractor.states)])
        assert attractor.activity == pytest.approx(wanted, abs=1e-9)


@pytest.mark.parametrize("seed", range(60))
def test_small_networks(seed):
    assert_matches_oracle(small_network(seed))


@pytest.mark.parametrize("seed", range(16))
def test_by_groups_and_by_iteration(seed, monkeypatch):
    monkeypatch.setattr(activity, "_SMALL", 0)
    monkeypatch.setattr(elimination, "FEW_STATES", 0)
    monkeypatch.setattr(elimination, "MOST_STATES", 0)
    assert_matches_oracle(sparse_network(seed, 8))


@pytest.mark.kernels
def test_a_ring_of_more_nodes_than_a_word_has():
    ring = np.roll(np.eye(70), 1, axis=0)
    ring[0] *= -1
    (attractor,) = tn.attractors(tn.Network(ring), asynchronous=True).attractors
    assert attractor.activity == pytest.approx(np.full(70, 0.5), abs=1e-9)


@pytest.mark.parametrize("name", [name for name in CASES if "activity" in CASES[name]])
def test_reference_cases(name):
    found = tn.attractors(case_network(name), asynchronous=True)
    (attractor,) = (a for a in found.attractors if a.period is None)
    assert attractor.activity == pytest.approx([*CASES[name]["activity"].values()], abs=1e-8)


def test_what_is_out_of_reach_is_unknown():
    rules = {f"x{k}": f"!x{k}" for k in range(23)} | {"off": False, "pair": "x0 & x1"}
    rules["any"] = " | ".join(f"x{k}" for k in range(23))
    found = tn.attractors(tn.Network.from_rules(rules), asynchronous=True)
    assert found.attractors[0].activity is None
    shares = found.activity(["off", "x9", "pair", "any"])[0]
    assert shares == pytest.approx([0, 0.5, 0.25, np.nan], nan_ok=True)


def let_hours_pass(patch):
    """Make an hour pass at every look at the clock."""
    hours = itertools.count(0, 3600)
    patch.setattr(clock, "time", types.SimpleNamespace(monotonic=lambda: next(hours)))


def oscillators(count):
    """Nodes that blink by themselves, a node that reads them all, and a node that stays off."""
    names = [f"x{k}" for k in range(count)]
    rules = {name: f"!{name}" for name in names} | {"any": " | ".join(names), "off": False}
    return tn.Network.from_rules(rules)


@pytest.mark.parametrize("count", [2, 13])
@pytest.mark.parametrize("analyse", [tn.attractors, tn.landscape, tn.sample])
def test_a_table_of_activity_honours_the_timeout_of_the_call(analyse, count, monkeypatch, tmp_path):
    found = analyse(oscillators(count), asynchronous=True, timeout=3600)
    with monkeypatch.context() as patch:
        let_hours_pass(patch)
        found.to_csv(tmp_path / "table.csv")
    (row,) = pd.read_csv(tmp_path / "table.csv")[["any", "off"]].to_numpy()
    assert row == pytest.approx([np.nan, 0], nan_ok=True)
    assert found.activity("any")[0] == pytest.approx([1 - 0.5**count], abs=1e-9)


def test_only_the_nodes_that_lead_to_the_given_ones_are_solved(monkeypatch):
    sizes, solve = [], activity.state_chances
    monkeypatch.setattr(
        activity, "state_chances", lambda e, work: sizes.append(e.size) or solve(e, work)
    )
    found = tn.attractors(oscillators(20), asynchronous=True)
    for _ in range(2):
        assert found.activity(["x3", "off"]).tolist() == [[0.5, 0]]
    assert sizes == [2]


def test_tables_leave_sizes_unknown_once_the_timeout_has_passed_again(monkeypatch):
    ring = {f"x{k}": f"x{k - 1}" for k in range(1, 25)} | {"x0": "!x24"}
    found = tn.attractors(tn.Network.from_rules(ring), asynchronous=True, timeout=3600)
    with monkeypatch.context() as patch:
        let_hours_pass(patch)
        assert found.to_dict()["attractors"][0]["size"] is None
        assert "states)" not in attractor_table(found.attractors, found.network.names)
    assert found.to_frame()["size"].tolist() == [50]
    assert "(50 states)" in attractor_table(found.attractors, found.network.names)
