"""The long-run activity within complex attractors."""

import numpy as np
import pytest

import threshnet as tn
from tests import oracle as synchronous
from tests.dynamics.asynchronous import oracle as sets
from tests.dynamics.asynchronous.networks import CASES, case_network, small_network, sparse_network
from tests.dynamics.markov import oracle
from threshnet.dynamics.markov import activity, elimination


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
