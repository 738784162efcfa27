import itertools

import numpy as np
import pytest
from scipy.optimize import minimize

import threshnet as tn
from tests.synthesis import truth
from tests.synthesis.truth import cases, feasible, inequalities, makes, spins
from threshnet.synthesis import forced_signs


def planted(seed, size=4, count=9):
    """Transitions of a random network, as sequences of two states."""
    rng = np.random.default_rng(seed)
    before = rng.choice([-1, 1], (count, size))
    after = tn.Network(rng.normal(size=(size, size)), rng.normal(size=size)).step(before)
    rows = [np.column_stack([before, np.ones(count, int)]) * y[:, None] for y in after.T]
    return before, after, rows


def design_for(before, after, **options):
    return tn.synthesize(np.stack([before, after], axis=1), **options)


@cases("min_weights")
def test_known_least_weights(case):
    sequence = spins(case["sequence"])
    for objective, measure, key in ("smallest-sum", np.sum, "l1"), ("smallest-max", np.max, "linf"):
        design = tn.synthesize([sequence], self_dual=True, objective=objective)
        assert makes(design.network, sequence[:-1], sequence[1:])
        assert measure(np.abs(design.network.weights), axis=1).tolist() == case["expected"][key]
        assert design.proven_optimal


@pytest.mark.parametrize("seed", range(8))
def test_objectives_match_enumeration(seed):
    before, after, _ = planted(seed, count=12)
    candidates = np.array(list(itertools.product(range(-3, 4), repeat=4)))
    drive, sizes = candidates @ before.T, np.abs(candidates)
    works = [
        np.where(y > 0, drive, 99).min(axis=1) > np.where(y < 0, drive, -99).max(axis=1)
        for y in after.T
    ]
    measures = {"smallest-sum": np.sum, "smallest-max": np.max, "fewest-edges": np.count_nonzero}
    for objective, measure in measures.items():
        design = design_for(before, after, objective=objective)
        assert design.proven_optimal
        assert makes(design.network, before, after)
        least = [measure(sizes[good], axis=1).min() for good in works]
        assert measure(np.abs(design.network.weights), axis=1).tolist() == least


@pytest.mark.parametrize(("size", "proven"), [(6, True), (40, False)])
def test_widest_margin_matches_quadratic_programming(size, proven):
    sequence = np.random.default_rng(4).choice([-1, 1], (size, size))
    design = tn.synthesize([sequence], self_dual=True, objective="widest-margin")
    rows, found = inequalities(sequence, 0, True), design.network.weights[0]
    constraint = {"type": "ineq", "fun": lambda w: rows @ w - 1, "jac": lambda w: rows}
    best = minimize(lambda w: w @ w, found, jac=lambda w: 2 * w, constraints=constraint, tol=1e-12)
    margin = (rows @ found).min() / np.linalg.norm(found)
    assert margin == pytest.approx(best.fun**-0.5, rel=1e-6 if proven else 1.1e-3)
    assert design.proven_optimal == proven


@pytest.mark.parametrize(
    "objective", ["widest-margin", "smallest-sum", "smallest-max", "fewest-edges"]
)
def test_objectives_keep_to_the_wiring(objective):
    patterns = spins(["++-+-", "+--++", "-+++-"])
    signs = np.full((5, 5), np.nan)
    signs[0, 2], signs[1, 4], signs[3, 0] = 1, 0, -1
    net = tn.synthesize(
        fixed_points=patterns, wiring=signs, symmetric=True, objective=objective
    ).network
    assert makes(net, patterns, patterns)
    assert (net.weights == net.weights.T).all()
    assert net.weights[0, 2] >= net.weights[1, 4] == 0 >= net.weights[3, 0]


def test_widest_margin_of_a_single_negative_weight():
    design = tn.synthesize([["+", "-"]], self_dual=True, objective="widest-margin")
    assert design.network.weights.tolist() == [[-1]]


def test_an_objective_cut_short_says_so():
    sequence = np.random.default_rng(0).choice([-1, 1], (70, 50))
    tn.synthesize([sequence])  # so that compiling does not use up the time
    for objective in "smallest-sum", "fewest-edges":
        design = tn.synthesize([sequence], objective=objective, timeout=0.7)
        assert makes(design.network, sequence[:-1], sequence[1:])
        assert not design.proven_optimal
        assert "not proved" in design.summary()


@pytest.mark.parametrize("seed", range(8))
def test_best_fit_matches_enumeration(seed):
    sequence = np.random.default_rng(seed).choice([0, 1], (25, 3))
    design = tn.synthesize([sequence], best_fit=True)
    wrong = design.network.step(sequence[:-1]) != sequence[1:]
    values = truth.threshold_functions(3)[:, sequence[:-1] @ [4, 2, 1]] > 0
    assert wrong.sum(axis=0).tolist() == [(values != y).sum(axis=1).min() for y in sequence[1:].T]
    assert design.missed == tuple(np.flatnonzero(wrong.any(axis=1)))
    assert design.proven_optimal


def test_best_fit_sees_through_noise():
    before, after, _ = planted(0, size=12, count=300)
    noise = np.random.default_rng(1).random(after.shape) < 0.05
    noisy = np.where(noise, -after, after)
    net = design_for(before, noisy, best_fit=True, timeout=1).network
    assert (net.step(before) != noisy).sum() <= 1.1 * noise.sum()


def test_a_neuron_without_inputs_or_threshold_gets_no_edge():
    wiring = {("x1", "x1"): "unknown"}
    design = tn.synthesize([["++", "--", "++"]], self_dual=True, wiring=wiring, best_fit=True)
    assert design.network.edges() == [("x1", "x1", -1)]
    assert design.missed == (0, 1)


def test_best_fit_of_consistent_data_misses_nothing():
    design = design_for(*planted(0)[:2], best_fit=True)
    assert (design.missed, design.proven_optimal) == ((), True)


@pytest.mark.parametrize("seed", range(6))
def test_forced_signs_match_linear_programming(seed):
    before, after, systems = planted(seed, size=5, count=12)
    found = forced_signs(design_for(before, after))
    assert found.decided.all()
    for (target, source), sign in np.ndenumerate(found.signs):
        rest = [(None, None)] * 6
        can_be = [
            feasible(systems[target], [*rest[:source], bounds, *rest[source + 1 :]])
            for bounds in ((0, None), (None, 0))
        ]
        assert sign == can_be[0] - can_be[1]
    assert (found.to_frame().forced == "yes").sum() == np.count_nonzero(found.signs)


def test_forced_signs_cut_short_claim_nothing():
    found = forced_signs(design_for(*planted(0)[:2]), timeout=0)
    assert not found.signs.any()
    assert set(found.verdicts()) == {"undecided"}
