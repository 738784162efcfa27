import itertools

import numpy as np
import pytest

import threshnet as tn
from tests.synthesis import truth
from tests.synthesis.truth import cases, inequalities, spins
from threshnet.runtime.clock import Deadline
from threshnet.synthesis import sufficient_criteria
from threshnet.synthesis.transitions.continuation import ones_outside_span


@cases("continuation")
def test_known_continuations(case):
    found = tn.continuations(spins(case["sequence"]), self_dual=True)
    assert found.count == case["expected"]["count"]
    assert found.pattern == case["expected"]["pattern"].replace("+", "1").replace("-", "0")


@pytest.mark.parametrize("seed", range(40))
def test_next_states_match_all_threshold_functions(seed):
    rng = np.random.default_rng(seed)
    sequence = truth.cube(3, 0)[rng.permutation(8)[: 1 + seed % 6]]
    values = truth.threshold_functions(3)[:, sequence @ [4, 2, 1]] > 0
    possible = [set(values[(values[:, :-1] == y).all(axis=1), -1]) for y in sequence[1:].T]
    if not all(possible):
        with pytest.raises(tn.Unrealizable):
            tn.continuations(sequence)
        return
    found = tn.continuations(sequence, coding="binary")
    assert sorted(map(tuple, found.states())) == sorted(itertools.product(*possible))
    assert found.count == len(found.states())
    criteria = sufficient_criteria(sequence)
    for neuron, can in enumerate(possible):
        assert True in can or not criteria.may_turn_on[neuron]
        assert False in can or not criteria.may_turn_off[neuron]


def test_a_long_sequence_matches_linear_programming():
    sequence = np.random.default_rng(2).choice([-1, 1], (58, 40))
    pattern = tn.continuations(sequence).pattern
    for neuron, mark in enumerate(pattern):
        rows = [inequalities(np.vstack([sequence, [y] * 40]), neuron, False) for y in (-1, 1)]
        assert list(map(truth.feasible, rows)) == [mark != "1", mark != "0"]


def test_the_span_test_is_sound_and_weak():
    """On all partial truth tables of a self-dual neuron with four inputs."""
    half, functions = truth.cube(4)[8:], truth.threshold_functions(3)
    detected = possible = 0
    for wanted in map(np.array, itertools.product([-1, 0, 1], repeat=8)):
        if wanted.any():
            can = (functions * wanted >= 0).all(axis=1).any()
            (passes,) = ones_outside_span(
                half[wanted != 0], wanted[wanted != 0, None], Deadline(None)
            )
            assert can or not passes
            detected, possible = detected + passes, possible + can
    assert (detected, possible) == (1353, 5248)


def test_the_span_test_matches_its_definition():
    rng, rank, verdicts = np.random.default_rng(0), np.linalg.matrix_rank, set()
    for length in range(2, 22):
        sequence = rng.choice([-1, 1], (length // 2 + 1, 6))
        for neuron, passes in enumerate(sufficient_criteria(sequence, self_dual=True).outside_span):
            halves = (inequalities(sequence, neuron, True) + 1) / 2
            assert passes == (rank(np.vstack([halves, np.ones(6)])) > rank(halves))
            verdicts.add(passes)
    assert len(verdicts) == 2


def test_independence():
    assert sufficient_criteria(["++", "+-", "--"], self_dual=True).independent
    assert not sufficient_criteria(["++", "--", "++"], self_dual=True).independent
