"""Stationary distributions, against dense matrices, formulas and the reference cases."""

import json
import math
import pickle

import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from tests.dynamics.noise_oracle import CASES, case_network, limit, noisy_network, transition_matrix
from threshnet.dynamics.markov import elimination, steady_state, transitions

YEAST, G1 = tn.model("budding-yeast"), "00001000100"
WELLS = case_network(CASES["two deep wells, where iteration stalls"])


@pytest.fixture
def by_iteration(monkeypatch):
    monkeypatch.setattr(steady_state, "_ELIMINATED", 0)
    monkeypatch.setattr(elimination, "MOST_STATES", 0)


def checked(net, temperature, tie_noise, asynchronous):
    """The result, which must match the oracle, or None if it rightly is not unique."""
    limits = limit(transition_matrix(net, temperature, tie_noise, asynchronous=asynchronous))
    how = {"temperature": temperature, "tie_noise": tie_noise, "asynchronous": asynchronous}
    if np.ptp(limits, axis=0).max() > 1e-9:
        with pytest.raises(ValueError, match="not unique"):
            tn.stationary(net, **how)
        return None
    steady, states = tn.stationary(net, **how), np.array(oracle.all_states(net))
    assert np.abs(steady.probability(states) - limits[0]).sum() / 2 <= steady.error_bound + 1e-13
    assert steady.activity == pytest.approx(limits[0] @ (states > 0), abs=1e-8)
    assert steady.error_bound <= 1e-8
    return steady


NOISES = [(1, None), (0.3, 0.1), (1, 0), (2, 1), (0, 0.3), (0, 1), (0.1, None)]


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("seed", range(42))
def test_every_convention(seed, asynchronous):
    checked(noisy_network(seed), *NOISES[seed % 7], asynchronous)


@pytest.mark.usefixtures("by_iteration")
@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_iteration(seed, asynchronous):
    checked(noisy_network(seed, 5), *[(2, None), (1.5, 0), (0, 0.3)][seed % 3], asynchronous)


@pytest.mark.usefixtures("by_iteration")
@pytest.mark.kernels
def test_iteration_in_several_turns_of_several_rows(monkeypatch):
    monkeypatch.setattr(transitions, "_STATES_A_TURN", 128)
    net = tn.Network(np.random.default_rng(0).normal(size=(8, 8)))
    alone = tn.stationary(net, temperature=2, asynchronous=True, threads=1)
    assert checked(net, 2, None, True) == alone


@pytest.mark.parametrize(
    ("asynchronous", "schedule", "diagonal", "tie_noise", "method"),
    [
        (True, None, 0, None, "Boltzmann"),
        (False, [0, 1, [2, 4], 3], 0, None, "Boltzmann"),
        (False, None, 1, None, "Peretto"),
        (True, None, 1, None, "balance equations"),
        (True, None, 0, 0.1, "balance equations"),
        (False, [[0, 1], [2, 3, 4]], 0, None, "balance equations"),
    ],
)
@pytest.mark.parametrize("coding", ["spin", "binary"])
def test_formulas_are_used_just_where_they_hold(
    asynchronous, schedule, diagonal, tie_noise, method, coding
):
    weights = np.triu(np.random.default_rng(0).choice([-2, -1, 1], (5, 5)), 1)
    weights = weights + weights.T + diagonal * np.eye(5)
    how = {"coding": coding, "schedule": schedule, "held": {4: True}}
    net = tn.Network(weights, [0, 1, 0, -1, 0], **how)
    assert checked(net, 0.7, tie_noise, asynchronous).method == method


@pytest.mark.parametrize("name", [name for name in CASES if "stationary" in CASES[name]])
def test_reference_cases(name):
    case, wanted = CASES[name], CASES[name]["stationary"]
    how = {key: case.get(key) for key in ("temperature", "asynchronous", "tie_noise")}
    steady = tn.stationary(case_network(case), **how)
    assert steady.activity == pytest.approx(wanted["activity"], abs=1e-9)
    assert steady.probability([*wanted["top"]]) == pytest.approx(
        [*wanted["top"].values()], abs=1e-9
    )
    assert steady.likeliest(4)[1] == pytest.approx([*wanted["top"].values()], abs=1e-9)


@pytest.mark.usefixtures("by_iteration")
def test_zhangs_rule_with_weak_self_loops_and_with_coin_tosses():
    weights = np.array(YEAST.weights, float)
    np.fill_diagonal(weights, weights.diagonal() / 10)
    weak, tie_noise = YEAST.replace(weights=weights), 1 / (1 + math.exp(5))
    found = [
        tn.stationary(weak, temperature=1 / (2 * beta), tie_noise=tie_noise).probability(G1)
        for beta in (0.5, 1.03, 6)
    ]
    assert found == pytest.approx([0.0273, 0.1583, 0.3978], abs=5e-5)
    assert tn.stationary(YEAST, temperature=1 / 12).probability(G1) == pytest.approx(5e-4, abs=2e-4)


def test_spins_equal_binary_coding_at_a_quarter_of_the_temperature():
    spins = noisy_network(3, 6).replace(coding="spin")
    levels = (spins.thresholds + spins.weights.sum(axis=1)) / 2
    binary = tn.stationary(spins.replace(coding="binary", thresholds=levels), temperature=0.25)
    assert tn.stationary(spins, temperature=1).chances == pytest.approx(binary.chances)


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("temperature", [0.5, 0.15])
def test_deep_wells_are_right_in_every_digit(temperature, asynchronous):
    wanted = limit(transition_matrix(WELLS, temperature, asynchronous=asynchronous))[0]
    steady = tn.stationary(WELLS, temperature=temperature, asynchronous=asynchronous)
    assert steady.probability(oracle.all_states(WELLS)) == pytest.approx(wanted, rel=1e-9, abs=0)


@pytest.mark.usefixtures("by_iteration")
@pytest.mark.parametrize("asynchronous", [False, True])
def test_iteration_is_right_or_undecided(asynchronous):
    assert checked(WELLS, 2, None, asynchronous)
    for temperature in (0.5, 0.1, 0.001):
        with pytest.raises(tn.Undecided, match="higher temperature"):
            tn.stationary(WELLS, temperature=temperature, asynchronous=asynchronous)


def test_chances_that_underflow():
    with pytest.raises(tn.Undecided, match="too rarely"):
        tn.stationary(WELLS, temperature=0.001, asynchronous=True)
    one_well = WELLS.replace(thresholds=6)
    assert tn.stationary(one_well, temperature=0.001, asynchronous=True).probability("000000") == 1
    ferromagnet = tn.Network(np.ones((12, 12)) - np.eye(12))
    steady = tn.stationary(ferromagnet, temperature=1e-12, asynchronous=True)
    assert steady.probability(["0" * 12, "1" * 12]).tolist() == [0.5, 0.5]


def test_a_number_may_be_an_array_without_axes():
    pair, plain = tn.Network([[0, 1], [1, 0]]), {"temperature": 2, "tie_noise": 0.25}
    arrays = {name: np.array(value) for name, value in plain.items()}
    assert tn.stationary(pair, **arrays, timeout=10**400) == tn.stationary(pair, **plain)


def test_the_result_contract():
    steady = tn.stationary(YEAST.hold({"Cln3": False, "SBF": True}), temperature=0.5)
    data = json.loads(json.dumps(steady.to_dict(), allow_nan=False))
    assert (data["evidence"], data["tie_noise"], data["activity"][0]) == ("exact", 0.5, 0)
    assert data["likeliest"][0]["probability"] == steady.probability(data["likeliest"][0]["state"])
    assert steady.to_frame().set_index("node")["activity"]["SBF"] == 1
    assert steady.probability("1" * 11) == 0
    assert pickle.loads(pickle.dumps(steady)) == steady
    assert "ties are coin tosses" in repr(steady)


@pytest.mark.parametrize(
    ("net", "options", "error", "message"),
    [
        *(
            (YEAST, {"temperature": t}, ValueError, "finite")
            for t in (-1, np.inf, np.nan, [1], "1")
        ),
        (YEAST, {"temperature": 1, "tie_noise": 2}, ValueError, "tie_noise"),
        (YEAST, {}, ValueError, "Without noise"),
        (YEAST, {"temperature": 1, "timeout": 0}, tn.Undecided, "timeout"),
        (tn.Network.from_rules({"A": "A ^ B"}), {"temperature": 1}, ValueError, "A temperature"),
        (tn.Network(np.tri(17)), {"temperature": 1}, tn.TooLarge, "16 free nodes"),
        (tn.Network(np.eye(21)), {"temperature": 1, "asynchronous": True}, tn.TooLarge, "20 free"),
    ],
)
def test_refusals(net, options, error, message):
    with pytest.raises(error, match=message):
        tn.stationary(net, **options)
