"""Turning real weights into integers never erases a small one."""

import hashlib
import itertools
from fractions import Fraction

import numpy as np
import pytest

import threshnet as tn


def first_node(row, threshold, state, dtype=np.float64, **conventions):
    weights = np.zeros((len(row), len(row)), dtype)
    weights[0] = row
    return tn.Network(weights, {0: dtype(threshold)}, **conventions).step(state)[..., 0]


@pytest.mark.parametrize(("dtype", "veto"), [(np.float32, -1e7), (np.float64, -1e15)])
def test_a_veto_does_not_erase_a_small_weight(dtype, veto):
    states = [[1, 0, 0], [1, 0, 1], [0, 0, 0]]
    after = first_node([0.5, 0, veto], 0, states, dtype, coding="binary", tie="off")
    assert after.tolist() == [1, 0, 0]


@pytest.mark.parametrize("coding", ["spin", "binary"])
@pytest.mark.parametrize(("dtype", "large"), [(np.float32, 1e7), (np.float64, 1e15)])
def test_small_decimals_keep_their_sums_and_ties_beside_large_weights(dtype, large, coding):
    states = list(itertools.product([-1 if coding == "spin" else 0, 1], repeat=6))
    for seed in range(30):
        rng = np.random.default_rng(seed)
        small = [Fraction(int(k), 10) for k in rng.integers(-5, 6, 5)]
        row = [*small[:4], *(int(k * large) for k in rng.choice([-2, -1, 1], 2))]
        for tie in "on", "off":
            fields = [sum(map(Fraction.__mul__, map(Fraction, s), row)) - small[4] for s in states]
            after = first_node(row, small[4], states, dtype, coding=coding, tie=tie)
            assert (after > 0).tolist() == [f > 0 or (f == 0 and tie == "on") for f in fields]


@pytest.mark.parametrize("row", [[1, -1], [0.5, -0.5], [np.pi, -np.pi]])
def test_a_tiny_threshold_breaks_a_tie(row):
    assert first_node(row, -1e-17, [1, 1], tie="off") == 1
    assert first_node(row, 1e-17, [1, 1], tie="on") == -1


def test_a_threshold_out_of_reach_makes_a_constant():
    assert first_node([0.5, 0.25], -1e300, [-1, -1]) == 1


@pytest.mark.parametrize("row", [[0.5, -1e30], [1e-300, 0.5], [np.pi, np.e, 1e-18]])
def test_a_row_that_62_bits_cannot_hold_is_refused(row):
    with pytest.raises(ValueError, match=r"'x0' range from .* cannot hold"):
        first_node(row, 0, [1] * len(row))


@pytest.mark.parametrize("unit", [1, 12, 0.1, np.pi])
@pytest.mark.kernels
def test_a_large_network_keeps_the_ties_of_its_multiples(unit):
    rng, size = np.random.default_rng(0), 300  # several strips of rows
    multiples = 6 * rng.integers(-1, 2, (size, size))
    multiples[::2, -40], multiples[::3, -1] = 2, 3  # a finer unit shows only late in a row
    states = rng.choice([-1, 1], (200, size))
    states[:, 7] = 1
    fields = states @ multiples.T
    expected = np.where(fields == 0, states, np.sign(fields))
    expected[:, 7] = 1
    assert np.sum(fields == 0) > 100
    assert (tn.Network(multiples * unit, held={7: "on"}).step(states) == expected).all()


@pytest.mark.parametrize("row", [[0.5, 1e-30], [2**62, 2**62]])
def test_a_large_network_names_the_row_that_it_refuses(row):
    weights = np.ones((300, 300), np.array(row).dtype)
    weights[250, :2] = row
    with pytest.raises(ValueError, match="'x250'"):
        tn.Network(weights)


def test_the_forms_that_stored_checkpoints_refer_to_stay_the_same():
    size, digest = 190, hashlib.sha256()  # more than one strip
    places = np.arange(size * size).reshape(size, size)
    whole = places**2 % 101 % 7 - 3
    uneven = whole / (1 + places % 997)
    for weights in whole, 12 * whole, whole / 10, np.pi * whole, uneven, np.float32(uneven):
        for coding, tie, level in ("spin", "keep", 0), ("binary", "on", 0.5), ("spin", "off", -1):
            net = tn.Network(weights, level, coding=coding, tie=tie, held={"x3": tie == "on"})
            digest.update(net.form.fingerprint.encode())
    assert digest.hexdigest()[:16] == "b3d287e81fc41e9d"
