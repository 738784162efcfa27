"""Exact time courses, against dense matrices and the reference cases."""

import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from tests.dynamics.noise_oracle import CASES, case_network, noisy_network, transition_matrix
from threshnet.dynamics.markov import transitions
from threshnet.dynamics.markov.courses import exact_course
from threshnet.dynamics.markov.free_states import FreeStates
from threshnet.dynamics.noise import Noise
from threshnet.dynamics.starts import given_values, start_subcube
from threshnet.runtime.work import Work

YEAST, START, G1 = tn.model("budding-yeast"), "10001000100", "00001000100"


def course(net, temperatures, start=None, *, asynchronous, tie_noise=None, threads=1):
    noises = [Noise.of(net, temperature, tie_noise) for temperature in temperatures]
    starts = start_subcube(net, given_values(net, start))
    return exact_course(net, starts, noises, asynchronous, Work(threads=threads))


def assert_matches_oracle(net, temperatures, tie_noise, asynchronous):
    states, start = np.array(oracle.all_states(net)), dict.fromkeys(net.free[:1], True)
    found, last = course(net, temperatures, start, asynchronous=asynchronous, tie_noise=tie_noise)
    chances = (states[:, list(start)] > 0).all(axis=1)
    history = [chances / chances.sum()]
    for temperature in temperatures:
        matrix = transition_matrix(net, temperature, tie_noise, asynchronous=asynchronous)
        history.append(history[-1] @ np.linalg.matrix_power(matrix, net.size**asynchronous))
    assert found == pytest.approx(np.array(history) @ (states > 0), abs=1e-13)
    assert last[FreeStates(net).numbers(states > 0)] == pytest.approx(history[-1], abs=1e-13)


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("seed", range(30))
def test_annealing_under_every_convention(seed, asynchronous):
    tie_noise = [None, 0, 0.2, 1][seed % 4]
    assert_matches_oracle(noisy_network(seed), [2, 0.5, 0.5, 0], tie_noise, asynchronous)


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_rules_with_gates(seed, asynchronous):
    assert_matches_oracle(oracle.random_rule_network(seed, 4), [0, 0], None, asynchronous)


@pytest.mark.kernels
@pytest.mark.parametrize("name", [name for name in CASES if "course" in CASES[name]])
def test_reference_cases(name):
    case, wanted = CASES[name], CASES[name]["course"]
    how = {"asynchronous": case["asynchronous"], "tie_noise": case.get("tie_noise")}
    temperatures = [case["temperature"]] * wanted["steps"]
    activity, _ = course(case_network(case), temperatures, wanted["start"], **how)
    assert activity[-1] == pytest.approx(wanted["activity"], abs=1e-9)


def chance_of_g1(temperatures, start, asynchronous):
    chances = course(YEAST, temperatures, start, asynchronous=asynchronous)[1]
    return chances[FreeStates(YEAST).numbers(YEAST.bits(G1))]


def test_budding_yeast_returns_to_g1():
    found = [chance_of_g1([0] * steps, START, True) for steps in (1, 10, 20, 200)]
    assert found == pytest.approx([0.3233, 0.3685, 0.5701, 0.5774], abs=5e-5)


def test_the_least_temperature_turns_ties_into_coin_tosses():
    found = [chance_of_g1([temperature], G1, False) for temperature in (0, 0.01)]
    assert found == pytest.approx([1, 1 / 512])


def test_a_decimal_tie_is_a_tie_at_a_temperature_too():
    net = case_network(CASES["a decimal tie without noise: 0.1 + 0.2 - 0.3 is 0"])
    activity, _ = course(net, [1e-20], "1111", asynchronous=False, tie_noise=0.125)
    assert activity[1].tolist() == [1, 1, 1, 0.125]


def test_independent_nodes_on_several_threads():
    """A node that was picked at least once is on with the chance that its threshold gives."""
    thresholds = np.linspace(-1, 1, 18)
    net = tn.Network(np.zeros((18, 18)), thresholds)
    activity, _ = course(net, [1], "0" * 18, asynchronous=True, threads=2)
    assert activity[1] == pytest.approx((1 - (17 / 18) ** 18) / (1 + np.exp(2 * thresholds)))


def test_limits():
    net = tn.Network(np.eye(17))
    assert transitions.excess(net, asynchronous=False, noisy=False) is None
    in_turn = net.replace(schedule=[range(9), range(9, 17)])
    assert transitions.excess(in_turn, asynchronous=False, noisy=True) is None
    with pytest.raises(tn.TooLarge, match="updates 17 of 17 at once"):
        course(net, [1], asynchronous=False)
    with pytest.raises(tn.TooLarge, match="20 free nodes"):
        course(tn.Network(np.eye(21)), [0], asynchronous=True)
