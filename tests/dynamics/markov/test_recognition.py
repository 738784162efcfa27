"""Sampled runs that end in complex attractors."""

import numpy as np
import pytest

import threshnet as tn
from tests import oracle as synchronous
from tests.dynamics.asynchronous.networks import CASES, case_network, small_network
from tests.dynamics.markov import oracle
from tests.dynamics.markov.networks import rare_exits
from threshnet.dynamics.markov import recognition


def assert_matches_oracle(net, seed):
    attractors, ends = oracle.fates(net)
    chances = dict(zip(map(tuple, attractors), np.mean([*ends.values()], axis=0), strict=True))
    seen = tn.sample(net, 1000, asynchronous=True, seed=seed, max_steps=200)
    found = {tuple(map(synchronous.text, a.states)): a.fraction for a in seen.attractors}
    assert (seen.unsettled, len(found)) == (0, len(seen.attractors))
    assert found.keys() <= chances.keys()
    for states, chance in chances.items():
        spread = (chance * abs(1 - chance) / 1000) ** 0.5
        assert found.get(states, 0) == pytest.approx(chance, abs=5 * spread + 0.005)


@pytest.mark.parametrize("seed", range(40))
def test_frequencies_follow_the_markov_chain(seed):
    assert_matches_oracle(small_network(seed, 2 + seed % 5), seed)


@pytest.mark.parametrize("marked", [0, 26])
@pytest.mark.parametrize("name", ["motif-avoidant-6", "two-in-one-trap-space-4"])
def test_attractors_that_share_their_hull(name, marked, monkeypatch):
    monkeypatch.setattr(recognition, "_MOST_MARKED", marked)
    assert_matches_oracle(case_network(name), 0)


def test_an_oscillation_is_named_with_its_fixed_nodes():
    net = tn.Network.from_rules({"P": "!Q | S", "Q": "P", "S": "S"})
    seen = tn.sample(net, 1000, asynchronous=True)
    assert sorted(str(a.subcube) for a in seen.attractors) == ["111", "??0"]
    assert "1 fixed point and 1 complex attractor" in seen.summary()
    assert seen.unsettled == 0
    assert seen.activity("P")[seen.periods != 1] == pytest.approx(0.5)
    assert tn.studies.robustness(seen).survival == pytest.approx([2 / 3, 2 / 3])


def test_a_long_transient_is_no_attractor():
    start = {"A": False, "B": False, "C": False}
    seen = tn.sample(rare_exits(12, in_order=True), 100, asynchronous=True, start=start)
    assert (seen.unsettled, len(seen.attractors)) == (100, 0)


def test_an_attractor_of_trillions_of_states():
    net = case_network("k3-50-huge-attractor")
    seen = tn.sample(net, 100, asynchronous=True, max_steps=100, threads=1)
    assert seen == tn.sample(net, 100, asynchronous=True, max_steps=100, threads=3)
    wanted = {entry["subcube"] for entry in CASES["k3-50-huge-attractor"]["complex"]}
    assert {str(a.subcube) for a in seen.attractors if a.period is None} <= wanted
    assert max(a.subcube.size for a in seen.attractors) > 10**12
