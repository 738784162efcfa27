"""Memories at a temperature: the theory, recall, capacity and the phase diagram."""

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from tests.learning.reference import spins
from threshnet.learning import (
    capacity,
    hopfield_capacity,
    hopfield_overlap,
    overlap,
    phase_diagram,
    recall,
)

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def iterated_overlap(alpha, temperature):
    """The replica-symmetric equations as they are published, iterated from the pattern."""
    z = np.linspace(-8, 8, 4001)
    weights = np.exp(-(z**2) / 2) / np.exp(-(z**2) / 2).sum()
    m = r = 1.0
    for _ in range(400):
        states = np.tanh((m + np.sqrt(alpha * r) * z) / temperature)
        m, q = weights @ states, weights @ states**2
        r = (r + q / (1 - (1 - q) / temperature) ** 2) / 2
    return m


def test_published_values():
    assert hopfield_capacity() == pytest.approx(0.137905, abs=1e-6)
    assert hopfield_overlap(hopfield_capacity()) == pytest.approx(0.967, abs=0.001)
    assert hopfield_overlap(0.1) == pytest.approx(0.9980, abs=5e-5)
    assert hopfield_overlap(0.05, 0.4) == pytest.approx(0.97, abs=0.005)
    found = [hopfield_overlap(0, heat) for heat in (0, 0.4, 0.5, 0.8, 1, 2)]
    assert found == pytest.approx([1, 0.9856, 0.9575, 0.7104, 0, 0], abs=5e-5)
    assert hopfield_overlap(0.14) == hopfield_capacity(1) == 0
    # Near T = 1, retrieval ends at T = 1 - 1.95 sqrt(alpha).
    for gap in 1e-2, 1e-3, 2e-5:
        assert gap / np.sqrt(hopfield_capacity(1 - gap)) == pytest.approx(1.95, abs=0.02)


@pytest.mark.parametrize("temperature", [0.05, 0.3, 0.6, 0.9])
def test_the_theory_solves_its_equations(temperature):
    most = hopfield_capacity(temperature)
    for alpha in 1e-12, 0.01 * most, 0.5 * most, 0.97 * most:
        expected = iterated_overlap(alpha, temperature)
        assert hopfield_overlap(alpha, temperature) == pytest.approx(expected, abs=1e-6)
    assert iterated_overlap(1.03 * most, temperature) < 0.05


def test_overlaps_of_any_states():
    x = spins(3, 10)
    assert overlap(x[:2], x > 0) == pytest.approx(x[:2] @ x.T / 10)
    assert overlap(x, x[0]).shape == overlap(x[0], x).shape == (3,)
    assert overlap([0, 1, 1, 1], "-++-") == 0.5
    state = pd.Series({"a": 1, "b": 0})
    assert overlap(state, state[::-1]) == 1
    with pytest.raises(ValueError, match="each of 10 nodes"):
        overlap(x, "110")


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize(("temperature", "expected"), [(0.5, 0.9575), (0.8, 0.7104), (1.5, 0)])
def test_one_pattern_in_either_coding(asynchronous, temperature, expected):
    x = spins(1, 1000)
    pattern, heat = (x > 0, 250 * temperature) if asynchronous else (x, 1000 * temperature)
    found = recall(tn.learn(pattern), x, noise=0, asynchronous=asynchronous, temperature=heat)
    assert found.overlaps.mean() == pytest.approx(expected, abs=0.008 if expected > 0.9 else 0.035)
    assert found.evidence == "estimate"
    assert f"at temperature {heat:g}" in found.summary()


def test_the_diagram_meets_the_theory_at_1000_neurons():
    cold = phase_diagram(1000, [200, 100], 0, asynchronous=True, trials=3)
    assert cold.overlaps[0, 0] == pytest.approx(0.998, abs=0.002)
    assert cold.overlaps[0, 1] == pytest.approx(0.38, abs=0.07)
    assert cold.to_frame().predicted.round(3).tolist() == [0.998, 0]
    warm = phase_diagram(1000, 50, 0.4, asynchronous=True, trials=2)
    assert warm.overlaps.item() == pytest.approx(0.97, abs=0.01)


def test_asynchronous_updates_leave_a_cycle_of_two():
    net = tn.learn("++")
    assert not recall(net, "++", noise=0.5).overlaps.any()
    ends = recall(net, "++", noise=0.5, asynchronous=True).overlaps
    assert set(ends.flat) == {-1, 1}


@pytest.mark.parametrize(
    "options", [{"asynchronous": False}, {"rule": "storkey"}, {"dilution": 0.2}, {"activity": 0.3}]
)
def test_the_theory_is_quoted_only_for_its_own_model(options):
    found = phase_diagram(20, 2, 0.1, **{"asynchronous": True} | options)
    assert found.predicted is None
    assert "predicted" not in found.to_frame()


def test_a_silent_network_has_not_retrieved_sparse_patterns():
    hebb, covariance = (
        phase_diagram(100, 8, 0, activity=0.05, rule=rule).overlaps.item()
        for rule in ("clamped", "covariance")
    )
    assert hebb < 0.1 < 0.8 < covariance


def test_capacity_falls_with_temperature_and_dilution():
    cold, warm, hot, diluted = (
        capacity(100, asynchronous=True, trials=4, **options)
        for options in ({}, {"temperature": 0.4}, {"temperature": 1}, {"dilution": 0.6})
    )
    assert 0 == hot.capacity < 3 < warm.capacity < 0.8 * cold.capacity
    assert 3 < diluted.capacity < 0.7 * cold.capacity
    assert (cold.predicted, warm.predicted, diluted.predicted) == (pytest.approx(13.8), None, None)


def test_a_set_that_cannot_be_stored_counts_as_a_failure():
    # By Cover's count, a neuron with 19 inputs stores half of all sets of 38 patterns.
    assert 20 < capacity(20, rule="max-stability", noise=0, trials=4).capacity < 38
    assert np.isnan(phase_diagram(20, 60, 0, rule="max-stability").overlaps).all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: recall(tn.learn("++"), "++", temperature=-1), "at least 0"),
        (lambda: recall(tn.Network.from_rules({"A": "A ^ B"}), "11", temperature=1), "rule of A"),
        (lambda: capacity(20, temperature=np.inf), "finite"),
        (lambda: capacity(20, sequence=True, asynchronous=True), "all neurons"),
        (lambda: capacity(20, activity=0.01), "0 of 20 neurons"),
        (lambda: capacity(20, rule="storkey", sequence=True), "unsupervised"),
        (lambda: phase_diagram(20, [0.1], 0), "whole number"),
        (lambda: phase_diagram(20, [], 0), "at least one load"),
        (lambda: phase_diagram(20, 2, [np.nan]), "finite"),
        (lambda: hopfield_overlap(-0.1), "alpha"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("loads", "temperatures"), [([2, 9], [0, 0.5]), ([2, 9], 0), (2, [0, 0.5])]
)
def test_the_picture_shows_the_overlaps_and_the_theory(loads, temperatures):
    from matplotlib.figure import Figure

    found = phase_diagram(40, loads, temperatures, asynchronous=True, trials=2)
    ax = tn.views.plot_phase_diagram(found, Figure().add_subplot())
    x, y = ax.lines[-1].get_data()
    if found.overlaps.size == 4:
        assert np.array_equal(ax.collections[0].get_array(), found.overlaps)
        assert (x[0], y[0]) == (hopfield_capacity(), 0)
    else:
        assert np.array_equal(ax.lines[0].get_ydata(), found.overlaps.ravel())
        assert [y[0], y[-1]] == pytest.approx(found.predicted.ravel())
