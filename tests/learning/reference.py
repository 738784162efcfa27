"""Reference values computed at 80 digits; the file's "about" says how."""

import json
from pathlib import Path

import numpy as np
import pytest

_CASES = json.loads(Path(__file__).with_name("crosstalk_cases.json").read_text())["cases"]


def cases(kind):
    chosen = [case for case in _CASES if case["kind"] == kind]
    assert chosen
    return pytest.mark.parametrize("case", chosen, ids=[case["name"] for case in chosen])


def spins(count, size, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], (count, size))


def assert_close(actual, expected, tolerance=1e-11):
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance, equal_nan=False)
