import numpy as np
import pytest

import threshnet as tn
from tests.synthesis.truth import makes


def check(design, sequence):
    (states,) = design.states
    assert np.array_equal(states[:, : sequence.shape[1]], sequence)
    assert states.shape[1] == design.network.size == sequence.shape[1] + design.hidden
    assert makes(design.network, states[:-1], states[1:])


@pytest.mark.parametrize("seed", range(10))
def test_any_sequence_becomes_possible(seed):
    self_dual = bool(seed % 2)
    sequence = np.random.default_rng(seed).choice([-1 if self_dual else 0, 1], (9, 1 + seed % 3))
    design = tn.synthesize([sequence], hidden="auto", self_dual=self_dual)
    check(design, sequence)
    assert design.proven_optimal
    with pytest.raises(tn.Unrealizable):
        tn.synthesize([sequence], hidden=design.hidden - 1, self_dual=self_dual)
    for count in design.hidden, design.hidden + 3:
        more = tn.synthesize([sequence], hidden=count, self_dual=self_dual)
        check(more, sequence)
        assert more.hidden == count


@pytest.mark.parametrize(("wait", "hidden"), [(2, 1), (4, 2), (5, 3), (8, 3)])
def test_waiting_takes_a_binary_counter(wait, hidden):
    sequence = np.array([[0]] * wait + [[1]])
    design = tn.synthesize([sequence], hidden="auto")
    check(design, sequence)
    assert (design.hidden, design.proven_optimal) == (hidden, True)


def test_none_are_added_without_need():
    sequence = np.eye(3, dtype=int)
    design = tn.synthesize([sequence], hidden="auto")
    assert (design.hidden, design.proven_optimal) == (0, True)
    check(tn.synthesize([sequence], hidden=2), sequence)


def test_repeats_and_replicates_cost_no_neurons():
    period = np.random.default_rng(0).choice([0, 1], (6, 20))[[0, 1, 2, 0, 3, 4, 5]]
    series = [np.tile(period, (60, 1)), period[2:], np.vstack([1 - period[0], period, period])]
    design = tn.synthesize(series, cycles=[np.eye(20, dtype=int)[:3]], hidden="auto")
    assert (design.hidden, design.proven_optimal) == (1, True)
    for states, given in zip(design.states, series, strict=False):
        assert np.array_equal(states[:, :20], given)
        assert makes(design.network, states[:-1], states[1:])


def test_a_long_sequence_is_not_claimed_optimal():
    sequence = np.random.default_rng(0).choice([0, 1], (150, 40))
    design = tn.synthesize([sequence], hidden="auto", self_loops=False)
    check(design, sequence)
    assert not design.network.weights.diagonal().any()
    assert design.hidden < 60
    assert not design.proven_optimal
