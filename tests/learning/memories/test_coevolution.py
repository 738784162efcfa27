import numpy as np
import pandas as pd
import pytest
from scipy.linalg import hadamard

import threshnet as tn
from tests import oracle
from tests.learning.reference import assert_close
from threshnet.learning import coevolve

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

N = 10
PATTERNS = np.random.default_rng(1).choice([-1, 1], (3, N))
HIDDEN = 0.1 * np.random.default_rng(2).normal(size=(3, N))
BLANK = tn.Network(np.zeros((N, N)))
RANDOM = tn.Network(np.random.default_rng(3).normal(size=(N, N)) / N)
SKEWED = 0.8 * np.eye(N) + 0.2 * np.roll(np.eye(N), 1, axis=0)


@pytest.mark.parametrize("crosstalk", [0.3, SKEWED], ids=["chain", "skewed"])
@pytest.mark.parametrize(("rule", "shift"), [("clamped", 0), ("delta", 0), ("delta", 1)])
def test_presented_patterns_lead_to_the_limit_that_learn_gives(rule, shift, crosstalk):
    targets, options = np.roll(PATTERNS, -shift, axis=0), {"rule": rule, "crosstalk": crosstalk}
    run = coevolve(BLANK, 800, patterns=PATTERNS, targets=targets, rate=0.5, **options)
    assert_close(run.network.weights, tn.learn(PATTERNS, targets, **options).weights, 1e-9)


@pytest.mark.parametrize(("crosstalk", "tolerance"), [(0.3, 1e-9), (SKEWED, 1e-3)])
def test_so_does_the_subspace_rule(crosstalk, tolerance):
    options, patterns = {"rule": "subspace", "crosstalk": crosstalk}, PATTERNS[[0, 1, 2, 2]]
    run = coevolve(tn.Network(HIDDEN.T @ HIDDEN), 4000, patterns=patterns, rate=0.2, **options)
    assert_close(run.network.weights, tn.learn(patterns, **options).weights, tolerance)


def test_the_subspace_rule_is_that_of_its_hidden_rows():
    W = HIDDEN.copy()
    for x in PATTERNS:
        W += 0.5 / N * np.outer(W @ x, SKEWED @ x - W.T @ W @ x)
    options = {"rule": "subspace", "crosstalk": SKEWED, "rate": 0.5, "ratio": 1}
    run = coevolve(tn.Network(HIDDEN.T @ HIDDEN), 3, patterns=PATTERNS, **options)
    assert_close(run.network.weights, W.T @ W)


def test_plain_oja_rows_all_go_to_the_mean_field_limit():
    run = coevolve(RANDOM, 1500, patterns=PATTERNS, rule="oja", rate=0.5, crosstalk=0.3)
    flow = tn.MeanField.from_samples(PATTERNS, 0.3, center=False)
    assert_close(run.network.weights, [flow.limit(row).weights for row in RANDOM.weights], 1e-6)


@pytest.mark.parametrize("coding", ["spin", "binary"])
def test_own_activity_follows_each_network_and_moves_its_weights(coding):
    start = RANDOM.replace(
        coding=coding, tie="off", held={2: "on"}, schedule=[range(4), range(4, N)]
    )
    run = coevolve(start, 4, rate=0.2, ratio=3, crosstalk=SKEWED, record_every=1)
    assert run.updates.tolist() == [0, 1, 2, 3, 4]
    for k, (before, after) in enumerate(zip(run.networks, run.networks[1:], strict=False)):
        states = run.states[3 * k : 3 * k + 4]
        assert list(map(oracle.stepper(before), map(tuple, states[:-1].tolist()))) == list(
            map(tuple, states[1:].tolist())
        )
        spins = np.where(states > 0, 1, -1)
        mean = spins[1:].T @ spins[:-1] @ SKEWED.T / 3
        assert_close(after.weights, 0.8 * before.weights + 0.2 * mean)
        assert after.conventions() == before.conventions()


def test_the_landscape_can_be_taken_as_it_changes():
    run = coevolve(RANDOM, 25, patterns=PATTERNS[:1], rate=0.1, record_every=10)
    assert run.to_frame()["update"].tolist() == [0, 10, 20, 25]
    first, last = (tn.landscape(run.networks[k]).attractors[0] for k in (0, -1))
    assert abs(last.states[0] @ PATTERNS[0]) == N > abs(first.states[0] @ PATTERNS[0])


def test_a_threshold_that_is_zero_for_spins_stays_zero():
    start = tn.Network([[0.1, 0.2], [0.7, 0.1]], [0.15, 0.4], coding="binary")
    run = coevolve(start, 1, patterns=["10"], rate=1, diagonal="keep")
    assert run.network.thresholds.tolist() == [0, 0]  # and not 3e-17, which would break a tie


def test_labelled_patterns_are_matched_to_the_nodes():
    start, pattern = RANDOM.replace(names=list("abcdefghij")), PATTERNS[0]
    reversed_series = pd.Series(pattern, start.names)[::-1]
    assert coevolve(start, 2, patterns=reversed_series) == coevolve(start, 2, patterns=pattern)


@pytest.mark.parametrize(
    ("network", "options", "message"),
    [
        (BLANK.without([8, 9]), {"patterns": hadamard(8)}, "every state would be a fixed point"),
        (RANDOM, {"rate": 5}, "rate below 5"),
        (RANDOM, {"rate": 5, "rule": "delta", "patterns": PATTERNS, "ratio": 1}, "diverged"),
        (RANDOM, {"rate": 0}, "above 0"),
        (RANDOM, {"ratio": 0.5}, "whole number"),
        (RANDOM, {"rule": "subspace"}, "W'W"),
        (RANDOM.replace(weights=2**56 * PATTERNS.T @ PATTERNS), {}, "Scale the weights down"),
        (RANDOM.replace(has_scale=False), {}, "`recode` had to give up"),
        (RANDOM, {"rule": "storkey"}, "use `learn`"),
        (tn.Network.from_rules({"A": "A & !B | B & !A", "B": "A"}), {}, "Learning needs"),
        (np.eye(N), {}, "Expected a Network"),
        (BLANK, {"rule": "oja"}, "never leaves zero"),
        (RANDOM, {"targets": PATTERNS}, "goes with `patterns`"),
        (RANDOM, {"start": PATTERNS}, "one state"),
        (RANDOM, {"rule": "oja", "patterns": PATTERNS, "targets": -PATTERNS}, "unsupervised"),
    ],
)
def test_bad_input(network, options, message):
    with pytest.raises(ValueError, match=message):
        coevolve(network, 200, **options)


@pytest.mark.parametrize("tie", ["keep", "on", "off"])
@pytest.mark.parametrize("diagonal", ["keep", "zero"])
def test_own_activity_breaks_ties_as_its_networks_do(tie, diagonal):
    ties = 0
    for seed in range(10):
        tenths = np.random.default_rng(seed).integers(-1, 2, (N, N)) * (1 - np.eye(N)) * 0.1
        options = {"rate": 0.1, "ratio": 2, "diagonal": diagonal, "record_every": 1, "seed": seed}
        run = coevolve(tn.Network(tenths, tie=tie), 3, **options)
        for k, network in enumerate(run.networks[:-1]):
            before, after = run.states[2 * k : 2 * k + 2], run.states[2 * k + 1 : 2 * k + 3]
            np.testing.assert_array_equal(network.step(before), after)
            ties += np.sum(network.fields(before) == 0)
    assert ties > 20
