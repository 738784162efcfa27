import collections
import itertools
from fractions import Fraction

import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from tests.synthesis import truth
from tests.synthesis.truth import cases, cube, cycles_of, spins
from threshnet import synthesis


def core_size(net):
    return sum(map(len, cycles_of(net)))


@cases("rank_bound")
def test_known_rank_bounds(case):
    n, rank, expected = case["n"], case["rank"], case["expected"]
    assert tn.core_bound(n, rank) == expected["cover"]
    assert synthesis.rank_bound(n, rank) == expected["printed"]
    if "witness_matrix" in expected:
        found = synthesis.degeneration(net := tn.Network(expected["witness_matrix"]))
        assert (found.rank, found.bound, core_size(net)) == (rank, *[expected["cover"]] * 2)


def test_cover_counts_and_where_they_improve_on_the_paper():
    assert [tn.core_bound(*pair) for pair in [(5, 2), (6, 3), (8, 4), (9, 3)]] == [10, 32, 128, 74]
    for rank in range(1, 65):
        assert (tn.core_bound(64, rank) < synthesis.rank_bound(64, rank)) == (2 <= rank <= 62)
    with pytest.raises(ValueError, match="at most 3"):
        tn.core_bound(3, 4)


@pytest.mark.parametrize(
    "function",
    [
        synthesis.rank,
        synthesis.degeneration,
        synthesis.subspace_signs,
        synthesis.forced_signs,
        lambda matrix: synthesis.collapses(matrix, "11"),
        lambda matrix: synthesis.equivalent(tn.Network(matrix), matrix),
    ],
)
def test_a_bare_matrix_is_refused(function):
    with pytest.raises(ValueError, match="got a ndarray"):
        function(np.eye(2))


@cases("refined_bound")
def test_known_refined_bounds(case):
    assert synthesis.refined_bound(case["v"]) == case["expected"]["bound"]


@pytest.mark.parametrize("v", [[[1, 1], [1, 2]], [[1, 0], [0, 1]], [[0], [0]], [[1, -1], [2, -1]]])
def test_the_refined_bound_needs_its_hypothesis(v):
    assert not synthesis.refined_hypothesis(v)
    with pytest.raises(ValueError, match="does not apply"):
        synthesis.refined_bound(v)


def test_bounds_hold_for_random_networks_of_low_rank():
    rng, refined = np.random.default_rng(0), 0
    for _ in range(60):
        left = rng.integers(-3, 4, (6, rank := rng.integers(1, 6)))
        if (net := tn.Network(left @ rng.integers(-999, 999, (rank, 6)))).can_tie():
            continue
        found = synthesis.degeneration(net)
        assert found.rank == np.linalg.matrix_rank(net.weights)
        assert core_size(net) <= found.images <= found.bound
        if synthesis.refined_hypothesis(v := synthesis.subspace_signs(net)):
            assert found.images <= synthesis.refined_bound(v)
            refined += 1
    assert refined > 10


def test_no_bound_is_applied_to_a_network_with_ties():
    net = tn.Network(np.ones((4, 4), int))
    assert (synthesis.rank(net), synthesis.degeneration(net).bound) == (1, None)
    with pytest.raises(ValueError, match="ties"):
        synthesis.subspace_signs(net)


@pytest.mark.parametrize("seed", range(20))
def test_degeneration_matches_the_oracle(seed):
    net = oracle.random_network(seed)
    images = collections.Counter(map(oracle.stepper(net), oracle.all_states(net)))
    assert synthesis.degeneration(net).sharing == collections.Counter(images.values())


def test_degeneration_in_several_chunks():
    assert synthesis.degeneration(tn.Network(np.eye(18)[::-1])).sharing == {1: 2**18}


@cases("hadamard")
def test_known_hadamard_spans(case):
    assert (
        synthesis.hadamard_network(case["n"], case["columns"]).lower_bound == case["expected"]["nu"]
    )


@pytest.mark.parametrize(("rank", "count"), list(enumerate([2, 4, 6, 16, 18, 36, 70, 256], 1)))
def test_hadamard_networks(rank, count):
    net, states = found = synthesis.hadamard_network(8, rank)
    assert (found.lower_bound, np.linalg.matrix_rank(net.weights)) == (count, rank)
    assert {truth.as_transitions([state, -state]) for state in states} <= cycles_of(net)


def test_products_have_the_cycles_of_minus_b():
    shift = np.kron(np.eye(2), np.roll(np.eye(4), 1, axis=0))
    net, states = synthesis.hadamard_network(8, 4, times=shift)
    assert truth.makes(net, states, -states @ shift.T)
    assert core_size(net) >= 16
    with pytest.raises(ValueError, match="permutes"):
        synthesis.hadamard_network(8, 3, times=shift)
    with pytest.raises(ValueError, match="power of two"):
        synthesis.hadamard_network(6, 2)


@cases("collapse")
def test_known_collapses(case):
    net, expected = tn.Network(case["matrix"]), case["expected"]
    assert synthesis.collapses(net, spins([case["tau"]])[0]) == expected["collapses"]
    assert synthesis.rank(net) == expected["rank"]


def test_collapse_at_any_rank_and_size():
    rng = np.random.default_rng(0)
    for size, rank in [(n, k) for n in range(1, 8) for k in range(1, n + 1)] + [(100, 37)]:
        net = synthesis.collapsing_network(tau := rng.choice([-1, 1], size), rank)
        starts = cube(size) if size < 8 else rng.choice([-1, 1], (300, size))
        assert truth.makes(net, starts, np.outer(net.step(starts)[:, 0] * tau[0], tau))
        assert np.linalg.matrix_rank(net.weights) == rank
        assert synthesis.collapses(net, tau)


def test_the_cone_test_matches_its_definition():
    rng, outcomes = np.random.default_rng(0), set()
    for size, pull in itertools.product([2, 3, 4, 5, 7], [0, 2, 4, 8, 16, 64] * 3):
        tau = rng.choice([-1, 1], size)
        weights = pull * np.outer(tau, tau) + rng.integers(-1, 2, (size, size))
        inside = all(
            y.any() and Fraction(int(y @ tau) ** 2, int(size * y @ y)) > 1 - Fraction(1, size)
            for y in cube(size) @ weights.T
        )
        net = tn.Network(weights)
        assert synthesis.meets_cone_condition(net, tau) == inside
        collapses = (np.abs(net.step(cube(size)) @ tau) == size).all()
        assert synthesis.collapses(net, tau) == collapses >= inside
        outcomes.add((inside, collapses))
    assert len(outcomes) == 3


def test_the_cone_is_strict_and_large_networks_can_pass():
    assert not synthesis.meets_cone_condition(tn.Network([[1, 0], [0, 0]]), [1, 1])
    net = tn.Network(20 * np.ones((101, 101), int) + np.eye(101, dtype=int))
    assert synthesis.meets_cone_condition(net, np.ones(101))


@cases("analysis")
def test_known_analyses(case):
    land = tn.landscape(tn.Network(case["matrix"], -np.array(case["bias"])))
    found = sorted(land.periods.tolist()), land.core_size, len(land.transients) - 1
    assert found == tuple(case["expected"].values())


@pytest.mark.parametrize(
    "function",
    [
        synthesis.rank,
        synthesis.degeneration,
        synthesis.subspace_signs,
        lambda net: synthesis.collapses(net, "11"),
        lambda net: synthesis.meets_cone_condition(net, "11"),
    ],
)
def test_the_theory_refuses_a_rule_without_weights(function):
    with pytest.raises(ValueError, match=r"^(?!This).* no weights give the rule of '?A"):
        function(tn.Network.from_rules({"A": "A & !B | !A & B", "B": "A"}))
