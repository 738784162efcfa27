from collections import Counter

import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from tests.dynamics.asynchronous import oracle as asynchronous
from tests.dynamics.asynchronous.networks import case_network, small_network
from tests.dynamics.markov import oracle as markov
from threshnet.dynamics import node_behaviour, state_sets
from threshnet.dynamics.phenotypes import phenotype_table
from threshnet.runtime.clock import Deadline

WORDS = {"0": "off", "1": "on", "?": "oscillating"}
CLOCK = tn.Network.from_rules({"A": "S & !A"})


def grouped(net, columns, attractors, weights=None):
    """The sum of the weights for each phenotype. An attractor is its states as text."""
    totals = Counter()
    for states, weight in zip(attractors, weights or [1] * len(attractors), strict=True):
        pattern = asynchronous.subcube(states)
        totals[tuple(WORDS[pattern[net.index(name)]] for name in columns)] += weight
    return totals


def column(table, columns, name):
    assert list(table)[: len(columns) + 1] == [*columns, "attractors"]
    assert not table.duplicated(columns).any()
    return dict(zip(map(tuple, table[columns].to_numpy()), table[name], strict=True))


def choose(net, seed):
    markers = np.random.default_rng(seed).permutation(net.names)[: 1 + seed % 3].tolist()
    return markers, [name for name in net.inputs if name not in markers] + markers


@pytest.mark.parametrize("seed", range(30))
def test_synchronous_phenotypes_follow_the_definition(seed):
    net = small_network(seed, 3 + seed % 4)
    (markers, columns), land = choose(net, seed), tn.landscape(net)
    cycles, basins = map(list, zip(*oracle.landscape(net)[0], strict=True))
    table = land.phenotypes(markers)
    assert column(table, columns, "basin") == grouped(net, columns, cycles, basins)
    assert (table.fraction * land.state_count).tolist() == sorted(table.basin, reverse=True)
    pooled = tn.attractors(net).phenotypes(markers, by_inputs=False)
    assert column(pooled, markers, "attractors") == grouped(net, markers, cycles)
    assert {*table.evidence, *pooled.evidence} == {"exact"}


@pytest.mark.parametrize("seed", range(40))
def test_asynchronous_phenotypes_follow_the_definition(seed):
    net = small_network(seed, 3 + seed % 5)
    markers, columns = choose(net, seed)
    table = tn.attractors(net, asynchronous=True).phenotypes(markers)
    truth = grouped(net, columns, asynchronous.attractors(net))
    assert column(table, columns, "attractors") == truth


@pytest.mark.parametrize("seed", range(12))
def test_the_chances_of_a_phenotype_add_up(seed):
    net = small_network(seed, 4 + seed % 3)
    (markers, columns), (attractors, fates) = choose(net, seed), markov.fates(net)
    truth = grouped(net, columns, attractors, np.mean([*fates.values()], axis=0).tolist())
    table = tn.landscape(net, asynchronous=True).phenotypes(markers)
    assert column(table, columns, "fraction") == pytest.approx(truth, abs=1e-9)


def test_a_certain_phenotype_has_a_share_of_exactly_one():
    treated = tn.model("emt-22").hold({"TGF-beta": False, "TWIST2": False})
    table = tn.landscape(treated, asynchronous=True).phenotypes("CDH1", by_inputs=False)
    assert table.fraction.tolist() == [1]
    effects = tn.screen(treated, asynchronous=True, nodes="VIM", markers="CDH1")
    assert effects.baseline_activity.tolist() == [1]


def test_a_node_that_is_free_in_the_hull_may_be_constant(monkeypatch):
    net = case_network("two-in-one-trap-space-4")
    found = tn.attractors(net, asynchronous=True)
    assert column(found.phenotypes(0), ["x0"], "attractors") == {("off",): 1, ("on",): 1}
    hasty = phenotype_table(found, [0, 1], True, Deadline(0))
    monkeypatch.setattr(node_behaviour, "QUICK_HULL", 3)
    assert hasty.equals(phenotype_table(found, [0, 1], True, Deadline(None)))
    monkeypatch.setattr(state_sets.StateSet, "subcube", property(lambda _: None))
    assert hasty.equals(found.phenotypes([0, 1]))
    assert hasty.to_numpy().tolist() == [["unknown", "oscillating", 2, "partial"]]


def test_a_sample_has_intervals_for_whole_phenotypes():
    net = tn.model("emt-22")
    truth = column(tn.landscape(net).phenotypes("VIM", by_inputs=False), ["VIM"], "fraction")
    table = tn.sample(net, 4000).phenotypes("VIM", by_inputs=False)
    assert (table.hits.sum(), set(table.evidence)) == (4000, {"estimate"})
    assert all(r.low < truth[r.VIM,] < r.high < r.low + 0.05 for r in table.itertuples())


def test_unsettled_runs_have_a_row():
    seen = tn.sample(tn.model("budding-yeast"), 200, max_steps=4)
    table = seen.phenotypes("Sic1")
    assert table.iloc[-1, :3].tolist() == ["unsettled", 0, seen.unsettled]
    assert table.fraction.sum() == pytest.approx(1)


def test_a_list_that_is_not_whole_is_never_exact():
    net = tn.model("fission-yeast")
    for options in {"limit": 2}, {"max_period": 1}, {"limit": 2, "asynchronous": True}:
        assert set(tn.attractors(net, **options).phenotypes(0).evidence) == {"partial"}
    none = tn.attractors(tn.Network([[-1]]), max_period=1).phenotypes(0)
    assert (len(none), list(none)) == (0, ["x0", "attractors", "evidence"])


def test_a_node_may_have_the_name_of_a_column():
    table = tn.landscape(tn.Network([[1]], names=["attractors"])).phenotypes([0, "attractors"])
    assert table[["node:attractors", "attractors"]].to_numpy().tolist() == [["off", 1], ["on", 1]]


@pytest.mark.parametrize(("markers", "message"), [([], "is empty"), ("a", "Did you mean 'A'")])
def test_bad_markers(markers, message):
    with pytest.raises(ValueError, match=message):
        tn.landscape(CLOCK).phenotypes(markers)
