import itertools
import tracemalloc
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from flint import fmpq, fmpq_mat, fmpz_mat
from scipy.linalg import hadamard

import threshnet as tn
from tests.learning.reference import assert_close, cases, spins
from threshnet.learning import recall

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RULES = ["clamped", "delta", "subspace"]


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
@pytest.mark.kernels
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


@pytest.mark.parametrize("kind", ["chain", "ring", "onto_all"])
@pytest.mark.parametrize("error", [0.3, 1, np.pi / 10])
@pytest.mark.parametrize("size", [2, 3, 300])
def test_each_kind_of_crosstalk_gives_hebbs_matrix_times_t(kind, error, size):
    x, states = spins(4, size), spins(50, size, seed=1)
    x[0], crosstalk = np.resize([1, -1], size), getattr(tn.Crosstalk, kind)(size, error)
    y, options = np.roll(x, 1, axis=0), {"crosstalk": crosstalk}
    spin, binary = tn.learn(x, y, **options), tn.learn(x > 0, y > 0, **options)
    fields = states @ crosstalk.matrix @ x.T @ y / 4
    expected = np.where(np.abs(fields) < 1e-9, states, np.sign(fields))
    assert_close(spin.weights, y.T @ x @ crosstalk.matrix / 4, 1e-9)
    np.testing.assert_array_equal(spin.step(states), expected)
    np.testing.assert_array_equal(binary.step(states > 0), expected > 0)


@pytest.mark.parametrize("rule", ["delta", "subspace"])
@pytest.mark.parametrize("diagonal", ["auto", "keep", "zero"])
@pytest.mark.parametrize(("count", "error"), [(30, 0), (60, 0), (60, 0.3)])
def test_patterns_that_span_every_state_are_refused(rule, diagonal, count, error):
    with pytest.raises(ValueError, match="fewer patterns than there are neurons"):
        tn.learn(spins(count, 30), rule=rule, crosstalk=error, diagonal=diagonal)


@pytest.mark.parametrize(
    ("inputs", "targets", "options"),
    [
        (hadamard(8), None, {}),
        (hadamard(8), None, {"diagonal": "keep"}),
        (["110", "110"], ["101", "010"], {}),
        (["110", "110"], ["101", "010"], {"rule": "delta"}),
    ],
)
def test_weights_that_fix_every_state_are_refused(inputs, targets, options):
    with pytest.raises(ValueError, match="every state would be a fixed point"):
        tn.learn(inputs, targets, **options)


def test_binary_coding_keeps_the_scale_of_weights_that_fall_off_steeply():
    x = hadamard(128)[:64]
    spin, binary = (tn.learn(p, rule="delta", crosstalk=0.3) for p in (x, x > 0))
    assert_close(binary.weights, spin.weights)
    states = np.vstack([hadamard(128), spins(100, 128)]) > 0
    np.testing.assert_array_equal(binary.step(states), spin.step(states) > 0)


def test_many_patterns_are_stored_if_they_leave_a_direction_out():
    x = spins(40, 6)[:, [0, 1, 2, 3, 4, 5] * 3]
    network = tn.learn(x, rule="delta")
    assert recall(network, x, noise=0).rate == 1
    assert_close(network.weights, (np.tile(np.eye(6), (3, 3)) - np.eye(18)) / 3)


@pytest.mark.parametrize("error", [0, 0.3])
@pytest.mark.parametrize("size", [8, 60])
def test_the_delta_rule_stores_nothing_through_ties(size, error):
    x = spins(size // 2, size)
    x[1] = x[0]
    x[1, 3] *= -1  # so no other neuron can tell what neuron 3 should be
    network = tn.learn(x, rule="delta", crosstalk=error)
    assert network.weights[3, 3] == pytest.approx(1)
    for tie in "on", "off":
        np.testing.assert_array_equal(network.replace(tie=tie).step(x), x)
    assert np.flatnonzero(network.weights[:, 3]).tolist() == [3]  # and the zeros are exact


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("coding", ["spin", "binary"])
@pytest.mark.parametrize("size", [16, 64])
def test_crosstalk_with_vanishing_tails_leaves_no_tiny_weights(size, coding, rule):
    T = np.exp(-1.5 * np.subtract.outer(range(size), range(size)) ** 2)
    for x in spins(size // 8, size), hadamard(size)[: size // 4]:
        network = tn.learn(x, rule=rule, crosstalk=T, coding=coding, diagonal="keep")
        R = x @ T
        left = {"clamped": x.T / len(x), "delta": x.T, "subspace": R.T}[rule]
        exact = left @ (R if rule == "clamped" else np.linalg.solve(R @ x.T, R))
        assert_close(network.weights, exact, 1e-9)
        assert not network.weights[np.abs(exact) < 1e-15].any()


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


def test_labels_are_never_ignored():
    series = pd.Series({"c": 0, "a": 1, "b": 1})
    assert tn.learn(series) == tn.learn([0, 1, 1], names=list("cab"))
    expected = tn.learn([1, 1, 0], names=list("abc"))
    assert tn.learn(series.to_frame().T, names=list("abc")) == expected
    assert tn.learn([series, series[::-1]], names=list("abc")) == expected
    assert recall(expected, series, noise=0).rate == 1
    with pytest.raises(ValueError, match="'c', which is no node"):
        tn.learn(series, names=list("abd"))


def test_frames_are_matched_by_name():
    frame = pd.DataFrame([[1, 0, 0], [0, 1, 0]], columns=list("abc"))
    network = tn.learn(frame, frame.iloc[::-1, ::-1], rule="delta")
    assert network.names == ("a", "b", "c")
    assert network.step([1, 0, 0]).tolist() == [0, 1, 0]
    assert recall(network, frame.iloc[:, ::-1], noise=0, steps=2).rate == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tn.learn([[1, np.nan]]), "Got nan for x1"),
        (lambda: tn.learn([[1, 0.5]]), "Got 0.5 for x1 in row 0"),
        (lambda: tn.learn([[1, 0, -1]]), "not a mix"),
        (lambda: tn.learn([[1, 0]], [[1, -1]]), "not a mix"),
        (lambda: tn.learn([[1, 0], [1]]), "row 1 has 1"),
        (lambda: tn.learn(np.ones((0, 3))), "a row for each pattern"),
        (lambda: tn.learn([[1, 0]], rule="oja"), "use `coevolve`"),
        (lambda: tn.learn(np.ones((2, 3, 3))), "Flatten"),
        (lambda: tn.learn([[1, 0]], [[1, 0], [0, 1]]), "shape of `inputs`"),
        (lambda: tn.learn([[1, 0]], rule="hebb"), "'clamped'"),
        (lambda: tn.learn([[1, 0]], diagonal=False), "'auto'"),
        (lambda: tn.learn([[1, 0]], [[0, 1]], rule="subspace"), "unsupervised"),
        (lambda: tn.learn([[1, 0]], crosstalk=20), r"\[0, 1\]"),
        (lambda: tn.learn([[1, 0, 1]], crosstalk=1, compensate=True), "singular"),
        (lambda: tn.learn([[1, 0, 1]], crosstalk=0.9, rule="delta"), "Compensate"),
        (lambda: tn.learn(np.ones((1, 10**6))), "GiB"),
        (lambda: tn.learn([[1, 0]], compensate=None), "`compensate`"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("shift", [0, 1])
@pytest.mark.parametrize("coding", ["spin", "binary"])
def test_a_large_hebb_matrix_is_exact_and_takes_little_memory(shift, coding):
    x = spins(30, 700)
    y = np.roll(x, shift, axis=0)
    tracemalloc.start()
    network = tn.learn(x, y, coding=coding, diagonal="keep")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 * 700**2
    assert np.array_equal(network.weights, y.T @ x / 30)
    assert network.form.fingerprint == tn.Network(y.T @ x).form.fingerprint
    assert network == network.replace()
    assert not network.weights.flags.writeable


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("estimate", [0.0, 0.1, 0.3])
def test_a_large_memory_under_an_estimate_follows_the_formula(rule, estimate):
    x = spins(12, 140)
    T = tn.Crosstalk.chain(140, 0.3).matrix @ tn.Crosstalk.chain(140, estimate).inverse()
    delta = x.T @ np.linalg.solve(x @ T @ x.T, x @ T)
    expected = {"clamped": x.T @ x @ T / len(x), "delta": delta, "subspace": T @ delta}[rule]
    options = {"rule": rule, "crosstalk": 0.3, "compensate": estimate, "diagonal": "keep"}
    spin, binary = tn.learn(x, **options), tn.learn(x > 0, **options)
    assert_close(spin.weights, expected, 1e-11)
    assert binary.form.fingerprint == spin.form.fingerprint
