"""Screens count every start. The truth for asynchronous ones is a dense Markov chain."""

from collections import Counter

import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from tests.dynamics.asynchronous import oracle as asynchronous_oracle
from tests.dynamics.asynchronous.networks import case_network

FOLLOWER = tn.Network.from_edges([("A", "A", -1), ("S", "M", 1)])


def long_run(net):
    """The share of time in each state, from a uniform start. Each update picks any node."""
    step, states = oracle.stepper(net.replace(schedule=None)), oracle.all_states(net)
    numbers = {state: number for number, state in enumerate(states)}
    chain = np.eye(len(states)) / 2  # waiting half of the time removes any period
    for state in states:
        for node, value in enumerate(step(state)):
            after = (*state[:node], value, *state[node + 1 :])
            chain[numbers[state], numbers[after]] += 1 / (2 * net.size)
    return np.array(states) > 0, np.linalg.matrix_power(chain, 2**20).mean(axis=0)


def pattern_shares(net, nodes):
    shares = Counter()
    for state, share in zip(*long_run(net), strict=True):
        shares[tuple(state[nodes])] += share
    return shares


def assert_exact_screen_matches_the_chain(net, markers, **options):
    effects = tn.screen(net, markers=markers, asynchronous=True, **options)
    assert effects.evidence == "exact"
    for row in range(len(effects.labels)):
        other = effects.perturbed(row)
        before, after = (pattern_shares(each, markers or other.free) for each in (net, other))
        distance = sum(abs(before[key] - after[key]) for key in before | after) / 2
        assert effects.distances[row] == pytest.approx(distance, abs=1e-8)
        states, shares = long_run(other)
        assert effects.activity[row] == pytest.approx(shares @ states[:, markers or []], abs=1e-8)
        assert effects.attractor_counts[row] == len(asynchronous_oracle.attractors(other))


def assert_matches_the_chain(net, markers, **options):
    effects = tn.screen(
        net, markers=markers, asynchronous=True, method="sample", runs=1500, **options
    )
    assert_exact_screen_matches_the_chain(net, markers)
    for row in range(len(effects.labels)):
        other = effects.perturbed(row)
        before, after = (pattern_shares(each, markers or other.free) for each in (net, other))
        distance = sum(abs(before[key] - after[key]) for key in before | after) / 2
        assert effects.intervals[row, 0] - 1e-9 <= distance <= effects.intervals[row, 1] + 1e-9
        assert effects.distances[row] == pytest.approx(distance, abs=0.06)
        states, shares = long_run(other)
        activity = shares @ states[:, markers or []]
        low, high = effects.activity_intervals[row].T
        assert ((low - 1e-9 <= activity) & (activity <= high + 1e-9) & (high - low < 0.1)).all()
        assert effects.activity[row] == pytest.approx(activity, abs=0.05)
    return effects


@pytest.mark.parametrize("seed", range(12))
def test_asynchronous_screens_match_the_markov_chain(seed):
    net = oracle.random_network(seed, size=4, held=None)
    weights = net.weights.copy()
    weights[0, 0] = -np.abs(weights[0]).sum() // (1 + seed % 2) - 1  # so that runs oscillate
    markers, steps = [[1], [0, 3], None][seed % 3], 32 if seed < 6 else None  # observed, or proved
    assert_matches_the_chain(net.replace(weights=weights), markers, max_steps=steps, seed=seed)


@pytest.mark.parametrize("markers", [None, [0, 2]])
def test_exact_screens_of_edges_match_the_markov_chain(markers):
    net = case_network("two-in-one-trap-space-4")
    assert_exact_screen_matches_the_chain(net, markers, kinds=["flip", "addition"], nodes=2)


def test_a_larger_asynchronous_screen_is_exact_unless_too_many_nodes_oscillate():
    weights = np.eye(40, k=-1)
    weights[0, 0] = 1
    how = {"asynchronous": True, "nodes": 0, "markers": 39, "runs": 5, "max_steps": 9}
    assert tn.screen(tn.Network(weights), **how).intervals.tolist() == [[0.5, 0.5]] * 2
    weights[0, 0] = -1
    assert tn.screen(tn.Network(weights), **how).evidence == "estimate"


@pytest.mark.kernels
def test_an_update_that_changes_nothing_counts_as_time():
    # x1 = x0 AND x2 is on for 1/4 of the time, but after 1/3 of the changes.
    net = tn.Network([[-1, 0, 0], [1, 0, 1], [0, 0, -1]], [0, 1, 0])
    effects = tn.screen(
        net, nodes=0, markers=1, asynchronous=True, method="sample", runs=1000, max_steps=5
    )
    assert effects.baseline_unsettled == 1
    assert effects.baseline_activity == pytest.approx([0.25], abs=0.015)


@pytest.mark.parametrize("asynchronous", [True, False])
def test_a_marker_is_seen_although_no_run_settles(asynchronous):
    how = {"method": "sample", "max_steps": 2, "runs": 2000}
    effects = tn.screen(FOLLOWER, nodes="S", markers="M", asynchronous=asynchronous, **how)
    assert effects.unsettled.tolist() == [1, 1]
    assert effects.distances == pytest.approx([0.5, 0.5], abs=0.04)
    table = effects.to_frame().set_index("perturbation")
    assert table["on:M"].to_dict() == pytest.approx({"S off": 0, "S on": 1}, abs=0.01)
    assert (table.low < 0.5).all()
    assert (table.high > 0.5).all()


def test_runs_that_oscillate_weigh_as_much_as_those_that_settle():
    # A oscillates only while M is off, so the runs that settle all have M on.
    net = tn.Network.from_edges([("A", "A", -1), ("M", "A", 2), ("U", "U", 1)], {"A": 0})
    net = net.replace(thresholds={"A": -2})
    effects = assert_matches_the_chain(net, [net.index("M")], nodes="U", max_steps=20)
    assert effects.unsettled == pytest.approx([0.5, 0.5], abs=0.05)
    assert effects.activity.ravel() == pytest.approx([0.5, 0.5], abs=0.05)


@pytest.mark.parametrize("max_steps", [None, 6])
def test_sampled_activity_covers_the_exact_one(max_steps):
    net, markers = tn.studies.random_network(10, seed=1, thresholds=0.5), [2, 5]
    exact = tn.screen(net, markers=markers)
    sampled = tn.screen(net, markers=markers, method="sample", runs=500, max_steps=max_steps)
    truth = exact.activity[[exact.labels.index(label) for label in sampled.labels]]
    low, high = np.moveaxis(sampled.activity_intervals, 2, 0)
    assert ((low <= truth) & (truth <= high)).all()
    assert sampled.activity == pytest.approx(truth, abs=0.08)


def test_the_runs_are_those_of_sample():
    net = tn.model("fission-yeast").hold({0: False})
    effects, seen = tn.screen(net, markers=net.names, method="sample", runs=99), tn.sample(net, 99)
    assert effects.baseline_activity == pytest.approx(seen.fractions @ seen.activity())
    assert effects.baseline_attractors == len(seen.attractors)


def test_runs_in_a_small_complex_attractor_settle_as_in_sample():
    net = tn.model("emt-26")
    how = {"asynchronous": True, "runs": 300}
    effects = tn.screen(net, nodes="NP63", markers=net.names, method="sample", **how)
    seen = tn.sample(net, **how)
    assert seen.complex_count
    assert not effects.baseline_unsettled
    assert effects.baseline_attractors == len(seen.attractors)
    assert effects.baseline_activity == pytest.approx(seen.fractions @ seen.activity())


def test_slow_asynchronous_runs_are_those_of_sample():
    ring = tn.Network(np.roll(np.eye(60), 1, axis=0))  # its last two walls take long to meet
    how = {"asynchronous": True, "runs": 200}
    effects = tn.screen(ring, nodes=0, markers=1, method="sample", **how)
    assert tn.sample(ring, max_steps=32, **how).unsettled
    seen = tn.sample(ring, **how)
    assert effects.baseline_activity == pytest.approx(seen.fractions @ seen.activity(1))


def test_threads_do_not_change_late_time_averages():
    first, second = (
        tn.screen(
            FOLLOWER,
            nodes="S",
            asynchronous=True,
            method="sample",
            runs=9000,
            max_steps=2,
            threads=threads,
        )
        for threads in (1, 3)
    )
    assert first == second


def test_intervals_widen_with_the_number_of_rows_to_pick_from():
    net, how = tn.Network(np.eye(30)), {"markers": 0, "runs": 500, "method": "sample"}
    few, many = tn.screen(net, nodes=0, **how), tn.screen(net, **how)
    assert few.distances[0] == many.distances[0]
    assert np.ptp(many.intervals[0]) > 1.2 * np.ptp(few.intervals[0])
