import math
import subprocess
import sys

import numpy as np
import pytest

from tests.learning.reference import assert_close, cases
from threshnet import Crosstalk, TooLarge

KINDS = ["chain", "ring", "onto_all"]


def by_definition(kind, n, error):
    T = (1 - error) * np.eye(n)
    for j in range(n):
        receivers = {
            "chain": [i for i in (j - 1, j + 1) if 0 <= i < n],
            "ring": [(j - 1) % n, (j + 1) % n],
            "onto_all": [i for i in range(n) if i != j],
        }[kind]
        for i in receivers:
            T[i, j] += error / (n - 1 if kind == "onto_all" else 2)
    return T


@cases("spectrum")
def test_reference_spectra(case):
    crosstalk, expected = Crosstalk.chain(case["n"], case["E"]), case["expected"]
    assert_close(crosstalk.eigenvalues, expected["eigenvalues"])
    assert crosstalk.inertia == (expected["positive"], expected["zero"], expected["negative"])
    assert_close(crosstalk.critical_error, expected["critical_E"])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("error", [0, 0.3, 0.5, 0.8, 1])
def test_closed_forms_match_dense_algebra(kind, error):
    for n in range(2 if kind == "onto_all" else 1, 8):
        T = by_definition(kind, n, error)
        x = np.random.default_rng(n).normal(size=(3, n))
        spectrum = np.linalg.eigvalsh(T)[::-1]
        for crosstalk in getattr(Crosstalk, kind)(n, error), Crosstalk(T):
            assert_close(crosstalk.matrix, T)
            assert_close(crosstalk.apply(x), x @ T.T)
            assert_close(crosstalk.eigenvalues, spectrum)
            assert crosstalk.positive_definite == (spectrum[-1] > 1e-12)
            root = crosstalk.sqrt()
            assert_close(root @ root, T)
            assert_close(root.real @ root.imag, 0 * T)
            assert np.isrealobj(root) == crosstalk.positive_semidefinite == (spectrum[-1] > -1e-12)
            if np.abs(spectrum).min() > 1e-12:
                assert_close(crosstalk.inverse() @ T, np.eye(n))
                assert_close(T @ crosstalk.solve(x[0]), x[0])
            else:
                with pytest.raises(ValueError, match="singular"):
                    crosstalk.inverse()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("error", [0.51, 0.55, 0.6, 2 / 3, 0.75, 0.9])
def test_positivity_changes_at_the_critical_error_and_size(kind, error):
    def least(n, error):
        return np.linalg.eigvalsh(by_definition(kind, n, error))[0]

    crosstalk = getattr(Crosstalk, kind)(5, error)
    assert_close(least(5, crosstalk.critical_error), 0)
    positive = [n for n in range(1 + (kind == "onto_all"), 30) if least(n, error) > -1e-12]
    assert crosstalk.critical_size == (min if kind == "onto_all" else max)(positive)


@pytest.mark.parametrize("kind", ["chain", "ring"])
def test_no_size_is_critical_up_to_one_half(kind):
    assert getattr(Crosstalk, kind)(5, 0.5).critical_size == math.inf


@pytest.mark.parametrize("kind", KINDS)
def test_structured_kinds_form_no_matrix(kind):
    n = 2**19 - (kind == "chain")
    crosstalk = getattr(Crosstalk, kind)(n, 0.3)
    x = np.random.default_rng(0).normal(size=n)
    assert_close(crosstalk.solve(crosstalk.apply(x)), x)
    assert_close(crosstalk.apply_sqrt(crosstalk.apply_sqrt(x)), crosstalk.apply(x))
    with pytest.raises(TooLarge):
        crosstalk.inverse()


def test_a_non_symmetric_matrix_acts_from_the_left():
    T = 0.75 * np.eye(3) + 0.25 * np.roll(np.eye(3), 1, axis=0)
    crosstalk = Crosstalk(T)
    assert not crosstalk.symmetric
    assert_close(crosstalk.apply([4, 0, 0]), [3, 1, 0])
    assert_close(crosstalk.inverse(), np.linalg.inv(T))
    assert_close(crosstalk.sqrt() @ crosstalk.sqrt(), T)
    assert_close(crosstalk.compensated(0.2).matrix, T @ Crosstalk.chain(3, 0.2).inverse())


def test_a_number_estimates_crosstalk_of_the_same_kind():
    assert_close(Crosstalk.ring(5, 0.3).compensated(0.3).matrix, np.eye(5))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Crosstalk.chain(3, 1.5), r"\[0, 1\]"),
        (lambda: Crosstalk.ring(3, -0.1), r"\[0, 1\]"),
        (lambda: Crosstalk.chain(3, math.nan), r"\[0, 1\]"),
        (lambda: Crosstalk.chain(0, 0.1), "at least 1"),
        (lambda: Crosstalk.onto_all(1, 0.1), "at least 2"),
        (lambda: Crosstalk([[1, 0]]), "square"),
        (lambda: Crosstalk([[1, 0], [0, math.inf]]), r"finite, got inf at \[1, 1\]"),
        (lambda: Crosstalk([[1j]]), "real numbers"),
        (lambda: Crosstalk([[1]]).critical_error, "no error rate"),
        (lambda: Crosstalk.chain(3, 0.1).apply([1, 2]), "rows of 3"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_only_the_estimator_imports_scikit_learn():
    code = "import sys, threshnet as t; t.MeanField, t.learn; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_numpy_number_is_an_estimate_of_the_same_kind():
    assert_close(Crosstalk.ring(5, 0.25).compensated(np.float32(0.25)).matrix, np.eye(5))


@pytest.mark.parametrize("kind", KINDS)
def test_a_large_crosstalk_is_compensated_by_an_estimate_without_a_matrix(kind):
    size, x = 150, np.random.default_rng(0).normal(size=(2, 3, 150))
    left = getattr(Crosstalk, kind)(size, 0.4).compensated(0.25)
    T = by_definition(kind, size, 0.4) @ np.linalg.inv(by_definition(kind, size, 0.25))
    assert_close(left.apply(x), x @ T.T)
    assert_close(left.solve(x) @ T.T, x)
    assert_close(left.apply_sqrt(left.apply_sqrt(x)), x @ T.T)
    assert_close(left.eigenvalues, np.linalg.eigvalsh(T)[::-1])
    assert_close(left.matrix, T)
    huge = getattr(Crosstalk, kind)(200_000, 0.4).compensated(0.25)
    assert_close(huge.apply(np.ones(huge.size))[huge.size // 2], 1, 1e-9)
    with pytest.raises(ValueError, match="singular"):
        Crosstalk.ring(size, 0.4).compensated(0.5)
