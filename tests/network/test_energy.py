"""Fields and energies, and the scale that they share with a temperature."""

import pickle
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import threshnet as tn
from tests import oracle

OTHER = {"spin": "binary", "binary": "spin"}


def gaussian(size, **conventions):
    rng = np.random.default_rng(size)
    return tn.Network(rng.normal(size=(size, size)), rng.normal(size=size), **conventions)


def test_three_coupled_spins():
    net = tn.Network(1 - np.eye(3), names=list("abc"))
    assert (net.energy("+++"), net.energy([1, 1, -1])) == (-3, 1)
    assert net.fields(pd.Series({"c": -1, "a": 1, "b": 1})).tolist() == [0, 0, 2]
    assert net.energy(np.ones((0, 3))).shape == (0,)
    with pytest.raises(ValueError, match="each of 3 nodes"):
        net.energy("++")


@pytest.mark.kernels
@pytest.mark.parametrize("store", [np.array, np.float32, sparse.csr_array])
def test_fields_and_energies_are_those_of_fractions(store):
    ties = 0
    for seed in range(25):
        net = oracle.random_network(seed, 4)
        whole = np.random.default_rng(seed).integers(-3, 4, (4, 5))
        net = net.replace(weights=store(whole[:, :4] / 10), thresholds=whole[:, 4] / 10)
        net = net.replace(thresholds=net.thresholds.astype(net.weights.dtype))
        states = np.array(oracle.all_states(net))
        inputs, levels = states @ whole[:, :4].T * Fraction(1, 10), whole[:, 4] * Fraction(1, 10)
        fields = (inputs - levels).astype(float)
        energies = (states * (levels - inputs / 2)).sum(axis=1).astype(float)
        assert net.fields(states) == pytest.approx(fields, abs=1e-6)
        assert np.array_equal(np.sign(net.fields(states)), np.sign(fields))
        assert net.energy(states) == pytest.approx(energies, abs=1e-6)
        ties += np.sum(fields == 0)
    assert ties > 20


@pytest.mark.parametrize("method", ["energy", "fields"])
def test_rules_without_weights_are_refused(method):
    with pytest.raises(ValueError, match="rule of A"):
        getattr(tn.Network.from_rules({"A": "B ^ C"}), method)("110")


@pytest.mark.kernels
@pytest.mark.parametrize("coding", OTHER)
def test_spins_at_t_are_binary_coding_at_a_quarter_of_it(coding):
    net = gaussian(6, coding=coding, held={2: True})
    both = {coding: net, OTHER[coding]: net.recode(OTHER[coding])}
    assert np.array_equal(both["spin"].weights, both["binary"].weights)
    spin, binary = (
        tn.stationary(both[name], temperature=heat, asynchronous=True).activity
        for name, heat in [("spin", 2), ("binary", 0.5)]
    )
    assert spin == pytest.approx(binary, abs=1e-9)


@pytest.mark.parametrize("store", [np.array, np.float32, sparse.csr_array])
def test_large_rows_of_multiples_keep_their_scale(store):
    x = np.random.default_rng(0).choice([-1, 1], (14, 300))
    net = tn.Network(store(x.T @ x / 300))
    binary = net.recode("binary")
    assert binary.form.fingerprint == net.form.fingerprint
    assert binary.fields(x > 0) == pytest.approx(net.fields(x) / 2, abs=1e-5)
    assert binary.recode("spin").thresholds == pytest.approx(0, abs=1e-5)


@pytest.mark.parametrize("large", [1e9, 1e14, 1e15, 1e17])
@pytest.mark.parametrize("small", [1, 0.3, np.pi])
@pytest.mark.parametrize("coding", OTHER)
def test_a_veto_keeps_the_fields_or_gives_up_the_scale(large, small, coding):
    net = tn.Network([[0, -large, small], [1, 0, 0], [0, 1, 0]], [small / 4, 0, 0], coding=coding)
    other, states = net.recode(OTHER[coding]), np.array(oracle.all_states(net)) > 0
    assert np.array_equal(other.step(states) > 0, net.step(states) > 0)
    if other.has_scale:
        spin, binary = (net, other) if coding == "spin" else (other, net)
        terms = *other.weights[0], spin.thresholds[0], -2 * binary.thresholds[0]
        assert abs(sum(map(Fraction, terms))) < 1e-5
    assert other.has_scale or large > 1e9


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_scale_that_is_kept_is_right(dtype):
    rng, kept = np.random.default_rng(0), 0
    for seed in range(150):
        numbers = rng.choice([0, 1, -1, 0.1, -0.3, np.e, 1e7, -1e7, 1e-7], (3, 4)).astype(dtype)
        net = tn.Network(numbers[:, :3], numbers[:, 3], coding=list(OTHER)[seed % 2])
        other, states = net.recode(OTHER[net.coding]), np.array(oracle.all_states(net)) > 0
        assert np.array_equal(other.step(states) > 0, net.step(states) > 0)
        if other.has_scale:
            spin, binary = (other, net) if seed % 2 else (net, other)
            errors = spin.fields(states) - 2 * binary.fields(states)
            assert (abs(errors) <= 100 * np.finfo(dtype).eps * abs(numbers).sum(axis=1)).all()
            kept += 1
    assert kept > 50


def test_a_lost_scale_stays_lost(tmp_path):
    net = gaussian(40)
    lost = net.recode("binary")
    states = np.random.default_rng(0).random((50, 40)) < 0.5
    assert np.array_equal(lost.step(states) > 0, net.step(states) > 0)
    copies = [pickle.loads(pickle.dumps(lost)), tn.Network.from_graph(lost.to_graph())]
    for name in "net.json", "net.npz":
        tn.write(lost, tmp_path / name)
        copies.append(tn.read(tmp_path / name))
    assert copies == [lost] * 4
    assert lost != lost.replace(has_scale=True)
    for other in *copies, lost.hold({0: True}), lost.without(1), lost.recode("spin"):
        for call in other.energy, other.fields:
            with pytest.raises(ValueError, match="`recode` had to give up"):
                call(other.state())
        with pytest.raises(ValueError, match="A temperature depends on the scale"):
            tn.simulate(other, 1, temperature=1)
    assert tn.simulate(lost, 1, tie_noise=0.1, runs=2).steps == 1
