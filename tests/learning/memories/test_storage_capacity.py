import numpy as np
import pytest

from threshnet.learning import capacity, capacity_curve

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def test_capacity_and_bit_errors_at_200_neurons():
    found = capacity(200, sequence=True, crosstalk=0.5, trials=8, loads=[40])
    assert found.capacity == pytest.approx(33.8, rel=0.1)
    assert found.efficiency == pytest.approx(0.668, abs=0.001)
    row = found.to_frame().set_index("load").loc[40]
    assert row.predicted_bit_error == pytest.approx(0.0321, abs=0.0001)
    assert row.bit_error == pytest.approx(0.0321, rel=0.1)


def test_old_and_recent_patterns_are_cued_alike():
    # Of 80 patterns, Storkey's rule recalls only half of the oldest 16.
    found = capacity(200, rule="storkey", trials=6)
    assert found.capacity == pytest.approx(88, rel=0.05)


def test_sparse_patterns_under_the_covariance_rule():
    assert capacity(200, rule="covariance", activity=0.1, trials=8).capacity == pytest.approx(
        80, rel=0.05
    )


def test_capacity_falls_as_predicted():
    curve = capacity_curve(100, [0.3, 0.5], trials=10)
    np.testing.assert_allclose(curve.capacity, curve.predicted, rtol=0.15)
    assert list(capacity_curve(30, [1], rule="delta", trials=2).to_frame()) == ["error", "capacity"]


@pytest.mark.parametrize(
    ("options", "per_neuron"),
    [
        ({}, 0.138),
        ({"noise": 0, "overlap": 0.95, "steps": 100}, 0.138),
        ({"sequence": True, "overlap": 0.8}, 0.269),
        ({"sequence": True}, None),  # at an overlap of 0.9 the theory's own limit is 0.256
        ({"noise": 0.3}, None),
        ({"overlap": 1}, None),
        ({"overlap": 0.5}, None),
        ({"steps": 1}, None),
        ({"diagonal": "keep"}, None),
        ({"rule": "delta"}, None),
    ],
)
def test_theory_is_quoted_only_for_its_own_test(options, per_neuron):
    found = capacity(40, trials=2, **options)
    assert found.predicted == (per_neuron and pytest.approx(40 * per_neuron))
    assert ("theory" in found.summary()) == bool(per_neuron)
    curve = capacity_curve(40, [0], trials=2, **options)
    assert (curve.predicted is not None) == bool(per_neuron or options.get("sequence"))


def test_bit_errors_are_not_predicted_with_self_weights():
    assert capacity(20, diagonal="keep", trials=2).predicted_bit_errors is None


@pytest.mark.parametrize("rule", ["delta", "subspace"])
def test_projection_rules_hold_as_many_fixed_points_as_neurons(rule):
    found = capacity(30, rule=rule, noise=0, trials=2, loads=[60])
    assert found.capacity == 29.5
    assert (found.success[-1], np.isnan(found.bit_errors[-1])) == (0, True)


def test_a_test_that_any_network_passes_is_refused():
    with pytest.raises(ValueError, match="does not measure"):
        capacity(20, noise=0, steps=0, trials=2)
