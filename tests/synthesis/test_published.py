"""Counts and theorems from the literature, reproduced by the library."""

import collections
import contextlib
import itertools

import numpy as np
import pytest

import threshnet as tn
from tests.synthesis import truth
from tests.synthesis.truth import cube, feasible, makes
from threshnet.synthesis import degeneration


def separating_rows(states):
    """Weights for each labelling of these states that `synthesize` accepts as self-dual."""
    rows = []
    for labels in itertools.product([-1, 1], repeat=len(states)):
        steps = [[state, [label] * len(state)] for state, label in zip(states, labels, strict=True)]
        with contextlib.suppress(tn.Unrealizable):
            rows.append(tn.synthesize(steps, self_dual=True).network.weights[0])
    return rows


def self_dual_rows(size):
    return separating_rows(cube(size)[: 2 ** (size - 1)])


@pytest.mark.parametrize(("size", "maps"), [(1, 2), (2, 16), (3, 2744), (4, 116_985_856)])
def test_self_dual_maps_are_counted(size, maps):
    """OEIS A000609 gives the rows: those of N inputs are the threshold functions of N - 1."""
    assert len(self_dual_rows(size)) ** size == maps


@pytest.mark.parametrize(
    ("size", "cores"),
    [(1, {2: 2}), (2, {2: 8, 4: 8}), (3, {2: 728, 4: 1056, 6: 720, 8: 240})],
)
def test_core_sizes_and_bijections_among_self_dual_maps(size, cores):
    networks = list(map(tn.Network, itertools.product(self_dual_rows(size), repeat=size)))
    assert collections.Counter(tn.landscape(net).core_size for net in networks) == cores
    assert sum(degeneration(net).images == 2**size for net in networks) == cores[2**size]


@pytest.mark.parametrize(("count", "dimension"), [(4, 3), (5, 4), (6, 5), (7, 6)])
def test_states_in_general_position_have_covers_count(count, dimension):
    """Cover (1965)."""
    rng = np.random.default_rng(0)
    draws = rng.choice([-1, 1], (5000, count, dimension))
    subsets = list(itertools.combinations(range(count), dimension))
    general = (np.abs(np.linalg.det(draws[:, subsets])) > 0.5).all(axis=1)
    assert len(separating_rows(draws[general][0])) == tn.core_bound(count, dimension)
    assert len(separating_rows(draws[~general][0])) < tn.core_bound(count, dimension)


@pytest.mark.parametrize(("count", "dimension"), [(5, 2), (6, 3), (8, 4), (9, 3)])
def test_covers_count_matches_linear_programming(count, dimension):
    points = np.vander(np.arange(count), dimension)  # any `dimension` of them are independent
    half = cube(count)[: 2 ** (count - 1)]
    separable = 2 * sum(feasible(points * labels[:, None]) for labels in half)
    assert tn.core_bound(count, dimension) == separable


@pytest.mark.parametrize("length", [3, 4, 5])
def test_symmetric_weights_have_no_cycle_longer_than_two(length):
    """Goles and Olivos (1980). As an open sequence, the cycle is refuted by its inequalities."""
    cycle = np.eye(length, dtype=int)
    assert makes(tn.synthesize(cycles=[cycle]).network, cycle, np.roll(cycle, -1, axis=0))
    with pytest.raises(tn.Unrealizable, match="No symmetric weights") as caught:
        tn.synthesize([np.vstack([cycle, cycle[:1]])], symmetric=True)
    truth.check_symmetric_certificate(caught.value, cycle, np.roll(cycle, -1, axis=0))
    with pytest.raises(tn.Unrealizable, match="row 0 and row 2 differ"):
        tn.synthesize(cycles=[cycle], symmetric=True, hidden="auto")
    net = tn.synthesize(cycles=[cycle[:2]], symmetric=True).network
    assert makes(net, cycle[:2], cycle[1::-1])


@pytest.mark.parametrize("size", [6, 10, 14])
def test_periods_of_symmetric_and_antisymmetric_weights(size):
    """Goles and Olivos (1980), and Goles (1986): two steps give the mirror image."""
    rng, periods = np.random.default_rng(size), set()
    for weights in rng.normal(size=(10, size, size)):
        periods |= {a.period for a in tn.landscape(tn.Network(weights + weights.T)).attractors}
        for attractor in tn.landscape(tn.Network(weights - weights.T)).attractors:
            assert attractor.period == 4
            assert (attractor.states[2:] == -attractor.states[:2]).all()
    assert periods == {1, 2}
