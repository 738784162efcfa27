import itertools
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from flint import fmpq, fmpq_mat, fmpz_mat
from scipy.linalg import hadamard

import threshnet as tn
from tests.learning.reference import assert_close, cases
from threshnet.learning import capacity, capacity_curve, corrupt, recall

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RULES = ["clamped", "delta", "subspace"]


def spins(count, size, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], (count, size))


def exact_signs(states, x, y, error, rule, diagonal):
    """The sign of each neuron's input, in rational arithmetic."""
    n, E = x.shape[1], fmpq(*Fraction(error).as_integer_ratio())
    T = fmpq_mat([[{0: 1 - E, 1: E / 2}.get(abs(i - j), 0) for i in range(n)] for j in range(n)])
    X, Y = fmpq_mat(x.T.tolist()), fmpq_mat(y.T.tolist())
    R = X.transpose() * T
    A = Y * R if rule == "clamped" else (Y if rule == "delta" else T * X) * (R * X).solve(R)
    for i in range(n * (diagonal == "zero")):
        A[i, i] = 0
    inputs = fmpz_mat(states.tolist()) * A.numer_denom()[0].transpose()
    return np.reshape([(value > 0) - (value < 0) for value in inputs.entries()], states.shape)


@cases("memory")
@pytest.mark.parametrize("rule", RULES)
def test_reference_weights(case, rule):
    network = tn.learn(case["x"], case["y"], rule=rule, crosstalk=case["E"], diagonal="keep")
    assert_close(network.weights, case["expected"][rule])


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("error", ["0", "0.3", "0.4999", "0.123456789123"])
def test_ties_are_those_of_exact_arithmetic_in_both_codings(rule, error):
    ties = 0
    shapes = [(2, 6), (3, 7), (4, 8), (6, 8), (1, 26), (2, 30), (3, 40)]
    for seed, (shape, diagonal) in enumerate(itertools.product(shapes, ["keep", "zero"])):
        x = spins(*shape, seed)
        if np.linalg.matrix_rank(x) < len(x):
            continue
        y = np.roll(x, -1, axis=0) if seed % 3 == 0 and rule != "subspace" else x
        states = spins(600, shape[1])
        signs = exact_signs(states, x, y, error, rule, diagonal)
        options = {"rule": rule, "crosstalk": float(error), "diagonal": diagonal}
        spin, binary = tn.learn(x, y, **options), tn.learn(x > 0, y > 0, **options)
        np.testing.assert_array_equal(spin.step(states), np.where(signs, signs, states))
        np.testing.assert_array_equal(binary.step(states > 0), spin.step(states) > 0)
        np.testing.assert_array_equal(spin.replace(tie="on").step(states) > 0, signs >= 0)
        assert (spin.coding, binary.coding) == ("spin", "binary")
        assert_close(binary.weights, spin.weights, 1e-8)
        assert diagonal == "keep" or not spin.weights.diagonal().any()
        ties += np.sum(signs == 0)
    assert ties > 50


def test_a_full_set_of_patterns_leaves_no_noise_behind():
    assert not tn.learn(spins(60, 30), rule="delta", crosstalk=0.3).weights.any()


@pytest.mark.parametrize("rule", RULES)
def test_all_rules_agree_on_orthogonal_patterns(rule):
    x, states = hadamard(64)[:20], spins(200, 64)
    network = tn.learn(x, rule=rule, diagonal="keep")
    np.testing.assert_array_equal(network.step(states), tn.Network(x.T @ x).step(states))


def test_the_textbook_cues_are_recalled_in_one_step():
    stored = ["0101010101", "1111100000"]
    assert tn.network.to_text(tn.learn(stored).step(["0101010111", "1111100100"])) == stored


@pytest.mark.parametrize(
    ("rule", "cycle", "zeroed"),
    [("clamped", 0, True), ("delta", 0, True), ("subspace", 0, False), ("delta", 1, False)],
)
def test_patterns_and_cycles_are_stored(rule, cycle, zeroed):
    x = spins(4, 60)
    y = np.roll(x, -cycle, axis=0)
    network = tn.learn(x, y, rule=rule, crosstalk=0.2)
    np.testing.assert_array_equal(network.step(x), y)
    assert network.weights.diagonal().any() != zeroed


def test_the_delta_rule_fits_dependent_patterns_by_least_squares():
    x, y = spins(3, 8)[[0, 1, 2, 0, 1]], spins(5, 8, seed=1)
    network = tn.learn(x, y, rule="delta", crosstalk=0.3)
    assert_close(x @ network.weights.T, x @ np.linalg.lstsq(x, y)[0])


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("compensate", [True, 1, 0.7])
def test_compensation_restores_the_network_exactly(rule, compensate):
    x = spins(3, 10)
    restored = tn.learn(x, rule=rule, crosstalk=0.7, compensate=compensate)
    assert restored.form.fingerprint == tn.learn(x, rule=rule).form.fingerprint


@pytest.mark.parametrize("form", [list, np.array, pd.Series])
def test_text_is_never_read_as_decimal_numbers(form):
    assert_close(tn.learn(form(["001", "000"])).weights, [[0, 1, 0], [1, 0, 0], [0, 0, 0]])


def test_frames_are_matched_by_name():
    frame = pd.DataFrame([[1, 0, 0], [0, 1, 0]], columns=list("abc"))
    network = tn.learn(frame, frame.iloc[::-1, ::-1], rule="delta")
    assert network.names == ("a", "b", "c")
    assert network.step([1, 0, 0]).tolist() == [0, 1, 0]
    assert recall(network, frame.iloc[:, ::-1], noise=0, steps=2).rate == 1


def test_cues_have_just_so_many_flips():
    x = spins(50, 40)
    cues = corrupt(x, 0.25, seed=1)
    assert (np.sum(cues != x, axis=1) == 10).all()
    assert len(np.unique(cues != x, axis=0)) == 50
    assert corrupt([0, 1, 1], 1).tolist() == corrupt("011", 1).tolist() == [1, 0, 0]


@pytest.mark.parametrize("steps", [3, 9, 11, 30, 31])
def test_recall_is_judged_after_just_so_many_steps(steps):
    weights = np.random.default_rng(0).normal(size=(30, 30))
    network, x = tn.Network(weights + 0.6 * weights.T), spins(100, 30)  # periods 1, 2 and more
    found = recall(network, x, targets=network.step(x, steps), noise=0, cues=1, steps=steps)
    assert (found.overlaps == 1).all()


def test_recall_measures_overlap():
    x = spins(3, 100)
    still = recall(tn.Network(np.eye(100)), x, noise=0.1, cues=4)
    assert_close(still.overlaps, np.full((3, 4), 0.8))
    assert (still.rate, recall(tn.learn(x), x).rate) == (0, 1)
    assert still.summary().startswith("0 of 12 random cues with 10 of 100 nodes flipped")
    cycle = tn.learn(x, np.roll(x, -1, axis=0))
    assert recall(cycle, x, steps=4, targets=np.roll(x, -4, axis=0)).to_frame().recalled.all()


def test_capacity_and_bit_errors_at_200_neurons():
    found = capacity(200, sequence=True, crosstalk=0.5, trials=8, loads=[40])
    assert found.capacity == pytest.approx(33.8, rel=0.1)
    assert found.efficiency == pytest.approx(0.668, abs=0.001)
    row = found.to_frame().set_index("load").loc[40]
    assert row.predicted_bit_error == pytest.approx(0.0321, abs=0.0001)
    assert row.bit_error == pytest.approx(0.0321, rel=0.1)


def test_capacity_falls_as_predicted():
    curve = capacity_curve(100, [0.3, 0.5], trials=10)
    np.testing.assert_allclose(curve.capacity, curve.predicted, rtol=0.15)
    assert list(capacity_curve(30, [1], rule="delta", trials=2).to_frame()) == ["error", "capacity"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tn.learn([[1, np.nan]]), "finite"),
        (lambda: tn.learn([[1, 0.5]]), r"got 0.5 at \[0, 1\]"),
        (lambda: tn.learn([[1, 0, -1]]), "both 0 and -1"),
        (lambda: tn.learn([[1, 0]], [[1, -1]]), "both 0 and -1"),
        (lambda: tn.learn([[1, 0], [1]]), "real numbers"),
        (lambda: tn.learn([]), "a row for each pattern"),
        (lambda: tn.learn(np.ones((2, 3, 3))), "Flatten"),
        (lambda: tn.learn([[1, 0]], [[1, 0], [0, 1]]), "shape of `inputs`"),
        (lambda: tn.learn([[1, 0]], rule="hebb"), "'clamped'"),
        (lambda: tn.learn([[1, 0]], diagonal=False), "'auto'"),
        (lambda: tn.learn([[1, 0]], [[0, 1]], rule="subspace"), "unsupervised"),
        (lambda: tn.learn([[1, 0]], crosstalk=20), r"\[0, 1\]"),
        (lambda: tn.learn([[1, 0, 1]], crosstalk=1, compensate=True), "singular"),
        (lambda: tn.learn([[1, 0, 1]], crosstalk=0.9, rule="delta"), "Compensate"),
        (lambda: tn.learn(np.ones((1, 10**6))), "GiB"),
        (lambda: recall(tn.learn([[1, 0]]), [[1, 0, 1]]), "2 nodes"),
        (lambda: recall(np.eye(2), [[1, 0]]), "Expected a Network"),
        (lambda: tn.learn([[1, 0]], compensate=None), "`compensate`"),
        (lambda: corrupt([[1, 0]], 10), r"\[0, 1\]"),
        (lambda: capacity(10, rule="subspace", noise=0, trials=2), "does not measure"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
