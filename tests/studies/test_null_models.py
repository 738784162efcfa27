from collections import Counter

import numpy as np
import pytest
from scipy import sparse, stats

import threshnet as tn
from tests.studies.test_random_networks import array
from threshnet.studies import reweighted, rewired


@pytest.mark.parametrize("matrix", [np.array, sparse.csr_array])
@pytest.mark.kernels
def test_null_models_keep_what_they_promise(matrix):
    model = tn.model("budding-yeast").hold({"Cln3": "off"})
    net = model.replace(weights=matrix(array(model)))
    old, moved, scaled = array(net), array(rewired(net, seed=1)), array(reweighted(net, seed=1))
    assert (np.sort(moved, axis=1) == np.sort(old, axis=1)).all()
    assert ((moved != 0).sum(axis=0) == (old != 0).sum(axis=0)).all()
    assert (moved.diagonal() == old.diagonal()).all()
    assert np.count_nonzero(moved != old) > 20
    assert (np.sign(scaled) == np.sign(old)).all()
    assert len(np.unique(scaled)) == np.count_nonzero(old) + 1
    assert rewired(net).conventions() == reweighted(net).conventions() == net.conventions()


@pytest.mark.parametrize(
    ("weights", "wirings"),
    [
        (np.roll(np.eye(3), 1, axis=0), 2),  # a ring's rewirings are the derangements
        (np.roll(np.eye(4), 1, axis=0), 9),
        (1 - np.roll(np.eye(4), 1, axis=0), 9),  # and so are those of all that it lacks
        (np.arange(1, 10).reshape(3, 3), 8),  # each node's two inputs can only change places
    ],
)
def test_rewiring_reaches_every_wiring_equally_often(weights, wirings):
    net = tn.Network(weights)
    counts = Counter(tuple(rewired(net, seed=seed).edges()) for seed in range(100 * wirings))
    assert len(counts) == wirings
    assert stats.chisquare(list(counts.values())).pvalue > 0.001


@pytest.mark.parametrize("law", ["gaussian", "uniform", "sign"])
def test_reweighting_keeps_the_scale(law):
    weights = reweighted(tn.Network(np.full((100, 100), -7)), law=law).weights
    assert weights.mean() == pytest.approx(-7, rel=0.03)


def test_null_models_of_a_network_without_edges():
    empty = tn.Network(np.zeros((2, 2)))
    assert rewired(empty).edges() == reweighted(empty).edges() == []


@pytest.mark.parametrize("seed", range(6))
def test_shuffled_signs_keep_the_magnitudes_and_the_self_loops(seed):
    net = tn.model("budding-yeast")
    net = net.replace(weights=net.weights * np.arange(1, 12))
    weights = tn.studies.sign_shuffled(net, seed=seed).weights
    assert (abs(weights) == abs(net.weights)).all()
    assert (weights.diagonal() == net.weights.diagonal()).all()
    assert (
        (weights < 0).sum() == (net.weights < 0).sum() > ((weights < 0) & (net.weights < 0)).sum()
    )


def test_the_percentile_counts_equal_values_half():
    net = tn.model("c-elegans")
    nulls = tn.ensemble(net, 40, null="sign-shuffled")
    assert nulls.network(3) == tn.studies.sign_shuffled(net, seed=int(nulls.seeds[3]))
    counts = [len(tn.landscape(nulls.network(row)).attractors) for row in range(40)]
    assert 5 in counts
    expected = (sum(count < 5 for count in counts) + counts.count(5) / 2) / 0.4
    assert nulls.to_dict()["percentiles"]["attractors"] == pytest.approx(expected)
    assert tn.ensemble(4, 2).percentiles == {}
