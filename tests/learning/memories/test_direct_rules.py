"""The covariance, Storkey and maximum-stability rules, and diluted connections."""

import itertools
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import nnls

import threshnet as tn
from tests.learning.reference import assert_close, spins
from threshnet.learning.memories.rules import RULES

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

CASES = json.loads((Path(__file__).parents[2] / "dynamics" / "noise_cases.json").read_text())[
    "rules"
]
DIRECT = ["covariance", "storkey", "max-stability"]


def exact_covariance(x, present):
    bias = Fraction(int(x.sum()), x.size)
    weights = (x - bias).T @ (x - bias) / (x.shape[1] * (1 - bias**2)) * present
    return weights, bias * (weights.sum(axis=1) - 1)


def exact_storkey(x, present):
    size = x.shape[1]
    weights = np.full((size, size), Fraction(0))
    for s in x.astype(object):
        g = (weights @ s)[:, None] - weights * s
        weights = (weights + (np.outer(s, s) - s[:, None] * g.T - g * s) / size) * present
    return weights, np.zeros(size, int)


def connections(size, **dilution):
    """The weights that exist, from a memory of one pattern, in which none is 0 by chance."""
    return tn.learn(np.ones(size), **dilution).weights != 0


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["rule"])
def test_reference_weights(case):
    x = np.array(case["patterns"])
    spin, binary = (tn.learn(patterns, rule=case["rule"]) for patterns in (x, x > 0))
    assert_close(spin.weights, case["weights"], 1e-9)
    assert_close(spin.thresholds, case["thresholds"], 1e-9)
    assert np.array_equal(spin.weights == 0, np.equal(case["weights"], 0))
    assert_close(binary.weights, case["weights"], 1e-9)
    assert_close(binary.thresholds, (spin.thresholds + spin.weights.sum(axis=1)) / 2, 1e-9)


@pytest.mark.parametrize(
    ("rule", "exact"), [("covariance", exact_covariance), ("storkey", exact_storkey)]
)
@pytest.mark.parametrize(
    "dilution", [{}, {"dilution": 0.3}, {"dilution": 0.3, "symmetric_dilution": False}]
)
@pytest.mark.kernels
def test_weights_and_ties_are_those_of_exact_arithmetic(rule, exact, dilution):
    ties = 0
    for seed, shape in enumerate([(2, 4), (2, 6), (2, 8), (3, 6), (4, 8), (9, 7), (2, 26)] * 2):
        x, states = spins(*shape, seed), spins(40, shape[1])
        x = np.vstack([x, -x]) if seed > 6 else x  # without a bias, ties are common
        weights, thresholds = exact(x, connections(shape[1], **dilution))
        signs = np.sign((states @ weights.T - thresholds).astype(float))
        for patterns in x, x > 0:
            net = tn.learn(patterns, rule=rule, **dilution)
            assert_close(net.weights, weights.astype(float), 1e-9)
            assert np.array_equal(np.sign(net.fields(states > 0)), signs)
        ties += np.sum(signs == 0)
    assert ties > 10


@pytest.mark.parametrize("shape", [(150, 300), (200, 70)])
def test_storkey_over_several_blocks_of_patterns(shape):
    x, size = spins(*shape), shape[1]
    weights = np.zeros((size, size))
    for s in x:
        g = (weights @ s)[:, None] - weights * s
        weights += (np.outer(s, s) - s[:, None] * g.T - g * s) / size * (1 - np.eye(size))
    learned = tn.learn(x, rule="storkey").weights
    assert_close(learned, weights, 1e-9)
    assert np.array_equal(learned, learned.T)


@pytest.mark.parametrize("rule", [rule.name for rule in RULES if rule.limit])
@pytest.mark.parametrize("shape", [(3, 20), (12, 90)])
def test_both_codings_have_one_scale_and_the_same_connections(rule, shape):
    x = spins(*shape)
    spin, binary = (tn.learn(p, rule=rule, dilution=0.2, seed=4) for p in (x, x > 0))
    assert not (spin.weights * ~np.eye(shape[1], dtype=bool))[
        ~connections(shape[1], dilution=0.2, seed=4)
    ].any()
    assert_close(binary.fields(x > 0), spin.fields(x) / 2, 1e-7)
    assert binary.form.fingerprint == spin.form.fingerprint


@pytest.mark.parametrize(("symmetric", "both"), [(True, 0.3), (False, 0.09)])
def test_the_share_of_missing_connections(symmetric, both):
    options = {"dilution": 0.3, "symmetric_dilution": symmetric}
    missing = ~connections(200, **options) & ~np.eye(200, dtype=bool)
    assert missing.mean() == pytest.approx(0.3, abs=0.01)
    assert (missing & missing.T).mean() == pytest.approx(both, abs=0.01)
    assert (connections(200, **options) != connections(200, seed=1, **options)).any()


@pytest.mark.parametrize(("shift", "dilution"), list(itertools.product([0, 1], [0, 0.3])))
def test_no_row_has_a_wider_margin(shift, dilution):
    x = spins(15, 30)
    y = np.roll(x, shift, axis=0)
    net = tn.learn(x, y, rule="max-stability", dilution=dilution)
    present = connections(30, dilution=dilution) | np.eye(30, dtype=bool) * bool(shift)
    assert_close(np.linalg.norm(net.weights, axis=1), np.ones(30), 1e-9)
    for i, row in enumerate(net.weights):
        # The row is optimal if it is a positive sum of the patterns that have the least margin.
        margins = (rows := x * y[:, [i]] * present[i]) @ row
        assert margins.min() > 0
        assert nnls(rows[margins < margins.min() + 1e-8].T, row)[1] < 1e-8


@pytest.mark.parametrize(("count", "gardner"), [(100, 1.034), (200, 0.471)])
def test_the_mean_stability_is_gardners(count, gardner):
    x = spins(count, 200)
    margins = (tn.learn(x, rule="max-stability").fields(x) * x).min(axis=0)
    assert margins.min() > 0
    assert margins.mean() == pytest.approx(gardner, rel=0.03)


@pytest.mark.parametrize("x", [spins(40, 10), np.array([[1, 1, 1], [1, 1, -1]]), np.ones((1, 1))])
def test_patterns_that_cannot_be_stored_come_with_a_proof(x):
    with pytest.raises(tn.Unrealizable, match="conflict") as caught:
        tn.learn(x, rule="max-stability")
    neuron, certificate = caught.value.neuron, np.array(caught.value.certificate)
    assert certificate.min() >= 0 < certificate.max()
    assert not np.delete(certificate @ (x * x[:, [neuron]]), neuron).any()


@pytest.mark.parametrize(
    ("rule", "active", "count", "share"),
    [
        ("clamped", None, 20, 0.91),
        ("clamped", None, 60, 0),
        ("clamped", 20, 3, 0),
        ("storkey", None, 60, 0.99),
        ("storkey", None, 100, 0.47),
        ("covariance", 20, 40, 0.88),
        ("covariance", 20, 60, 0.58),
    ],
)
def test_the_share_of_patterns_that_are_fixed_points(rule, active, count, share):
    rng, fixed = np.random.default_rng(0), []
    for _ in range(8):
        draws = rng.random((count, 200))
        x = draws.argsort(axis=1) < active if active else draws < 0.5
        fixed.append((tn.learn(x, rule=rule).step(x) == x).all(axis=1).mean())
    assert np.mean(fixed) == pytest.approx(share, abs=0.06)


@pytest.mark.parametrize(
    ("patterns", "options", "message"),
    [
        *((spins(2, 8), {"rule": rule, "crosstalk": 0.1}, "not defined") for rule in DIRECT),
        (["111", "111"], {"rule": "covariance"}, "every neuron is on"),
        (["110"], {"rule": "covariance", "targets": ["011"]}, "unsupervised"),
        (["110"], {"rule": "storkey", "diagonal": "keep"}, "no self-weights"),
        (spins(3000, 4), {"rule": "storkey"}, "diverges"),
        (["110"], {"dilution": 1}, "Lower the dilution"),
        (["110"], {"dilution": 1, "rule": "storkey"}, "Lower the dilution"),
        (["110"], {"dilution": 30}, r"\[0, 1\]"),
        (["110"], {"coding": "bits"}, "'spin'"),
    ],
)
def test_bad_input(patterns, options, message):
    with pytest.raises(ValueError, match=message):
        tn.learn(patterns, **options)
