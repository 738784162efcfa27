import math

import numpy as np
import pytest

import threshnet as tn
from tests.dynamics.search.networks import CASES, case_network, emt72


def test_the_72_node_emt_network():
    assert tn.count_fixed_points(emt72()) == 5_137_518


@pytest.mark.parametrize("name", ["k3n100s1", "k3n200s3", "k5n50s2"])
def test_the_reference_cases(name):
    assert tn.count_fixed_points(case_network(name)) == CASES[name]["periods"].count(1)


def test_counts_are_exact_past_64_bits():
    """On a ring of majority votes every run is at least two long, which Lucas numbers count."""
    size = 300
    weights = sum(np.roll(np.eye(size), shift, axis=1) for shift in (-1, 0, 1))
    lucas = [2, 1]
    while len(lucas) <= size:
        lucas.append(lucas[-1] + lucas[-2])
    expected = lucas[size] + round(2 * math.cos(size * math.pi / 3))
    assert tn.count_fixed_points(tn.Network(weights)) == expected > 2**64


def test_a_hub_with_thirty_free_inputs_of_real_weights():
    """Inputs keep their state, and so does the hub, unless the inputs' sum outweighs its own."""
    rng = np.random.default_rng(0)
    weights = np.eye(31)
    weights[0] = np.r_[2.0, rng.normal(size=30)]
    signs = 1 - 2 * (np.arange(1 << 15)[:, None] >> np.arange(15) & 1)
    first, second = signs @ weights[0, 1:16], np.sort(signs @ weights[0, 16:])
    against = second.searchsorted(-2.0 - first).sum()
    assert tn.count_fixed_points(tn.Network(weights)) == 2 * (2**30 - against)


def test_a_count_is_never_partial():
    weights = np.random.default_rng(0).normal(size=(90, 90))
    with pytest.raises(tn.Undecided, match="timeout"):
        tn.count_fixed_points(tn.Network(weights), timeout=0.3)


def test_a_large_dense_network_is_refused():
    weights = np.random.default_rng(0).integers(-9, 10, (1001, 1001))
    with pytest.raises(tn.TooLarge, match="sample"):
        tn.count_fixed_points(tn.Network(weights))
