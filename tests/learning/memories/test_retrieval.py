import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from tests.learning.reference import assert_close, spins
from threshnet.learning import corrupt, recall

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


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


def sparse(count, size, active):
    return np.random.default_rng(0).permuted(np.tile(np.arange(size) < active, (count, 1)), axis=1)


def constant(state):
    """A network that goes to one state from everywhere."""
    return tn.Network(np.zeros((len(state),) * 2), np.where(state, -1, 1))


@pytest.mark.parametrize(("size", "active"), [(100, 3), (100, 97), (200, 1), (25, 1)])
def test_a_network_that_turns_everything_off_or_on_recalls_no_biased_pattern(size, active):
    found = recall(constant([active > size / 2] * size), sparse(5, size, active))
    assert found.overlaps.min() > 0.9
    assert np.abs(found.balanced_overlaps).max() <= 1 / size
    assert found.rate == 0
    assert found.verdict().endswith("weighted equally.")


@pytest.mark.parametrize(
    ("on", "balanced", "rate"),
    [(range(10), 1, 1), (range(12), 0.996, 1), (range(5), 0.5, 0), (range(10, 20), -0.02, 0)],
)
def test_a_sparse_pattern_is_recalled_only_with_its_active_neurons(on, balanced, rate):
    found = recall(constant(np.isin(range(500), on)), np.arange(500) < 10)
    assert_close(found.balanced_overlaps, balanced)
    assert found.rate == rate


def test_a_pattern_that_is_all_on_has_the_plain_overlap():
    found = recall(tn.Network(np.eye(50)), np.ones(50), noise=0.04)
    assert_close(found.balanced_overlaps, 0.92)


@pytest.mark.parametrize("size", [20, 200])
def test_unbiased_patterns_on_the_boundary_still_succeed(size):
    found = recall(tn.Network(np.eye(size)), spins(300, size), noise=0.05, cues=4)
    assert_close(found.overlaps, 0.9)
    assert found.rate > 0.95


def test_a_network_with_logic_rules_is_tested_like_any_other():
    network, x = oracle.random_rule_network(1, 8), spins(20, 8) > 0
    assert not network.has_weights
    step, ends = oracle.stepper(network), list(map(tuple, x.astype(int).tolist()))
    for _ in range(13):
        ends = list(map(step, ends))
    assert recall(network, x, targets=ends, noise=0, cues=1, steps=13).rate == 1


def test_a_long_run_stops_at_its_timeout():
    rotation = tn.Network(np.roll(np.eye(7), 1, axis=0))
    with pytest.raises(tn.Undecided):
        recall(rotation, "1100000", steps=10**12, timeout=0.05)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: recall(tn.learn([[1, 0]]), [[1, 0, 1]]), "2 nodes"),
        (lambda: recall(np.eye(2), [[1, 0]]), "Expected a Network"),
        (lambda: corrupt([[1, 0]], 10), r"\[0, 1\]"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()
