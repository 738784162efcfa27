import itertools

import numpy as np
import pytest

import threshnet as tn
from tests.synthesis import truth
from tests.synthesis.truth import cases, cycles_of, makes, spins, wanted_cycles
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.cores import constructions, rank_one
from threshnet.synthesis.design import network_of
from threshnet.synthesis.hidden import sat_search
from threshnet.synthesis.transition_graph import TransitionGraph
from threshnet.synthesis.wiring import Wiring


def settles_as_designed(design, self_dual, steps=400):
    """For networks too large to visit: from random states and from those next to the core."""
    net, core = design.network, np.vstack(design.states)
    assert all(makes(net, cycle, np.roll(cycle, -1, axis=0)) for cycle in design.states)
    rng = np.random.default_rng(0)
    near = (core > 0).repeat(4, axis=0)
    starts = np.vstack([rng.random((200, net.size)) < 0.5, near ^ (rng.random(near.shape) < 0.05)])
    wanted = {tuple(sign * state) for state in core for sign in ((1, -1) if self_dual else (1,))}
    return set(map(tuple, net.step(starts, steps))) <= wanted


@cases("global")
def test_known_cores(case):
    cycles, expected = [spins(cycle) for cycle in case["cycles"]], case["expected"]
    if expected["feasible"]:
        design = tn.synthesize_core(cycles, self_dual=True)
        assert all(map(np.array_equal, design.states, cycles))
    else:
        with pytest.raises(tn.Unrealizable) as caught:
            tn.synthesize_core(cycles, self_dual=True)
        assert (caught.value.certificate is None) == (expected["reason"] == "spurious")
        design = tn.synthesize_core(cycles, self_dual=True, hidden="auto")
        assert design.hidden > 0
        assert design.proven_optimal
    assert cycles_of(design.network) == wanted_cycles(design, True)


def test_every_core_of_two_neurons_is_decided_as_enumeration_does():
    states, functions = truth.cube(2), truth.threshold_functions(2)
    maps = [2 * (a > 0) + (b > 0) for a in functions for b in functions]

    def core(following):
        return tuple((x, following[x]) for x in sorted(set(following[following[following]])))

    possible = set(map(core, maps))
    for wanted in set(map(core, map(np.array, itertools.product(range(4), repeat=4)))):
        left, cycles = dict(wanted), []
        while left:
            cycle = [min(left)]
            while (after := left.pop(cycle[-1])) in left:
                cycle.append(after)
            cycles.append(states[cycle])
        if wanted in possible:
            design = tn.synthesize_core(cycles)
            assert cycles_of(design.network) == wanted_cycles(design, False)
        else:
            with pytest.raises(tn.Unrealizable):
                tn.synthesize_core(cycles)


@pytest.mark.parametrize("seed", range(24))
def test_the_complete_search_finds_planted_cores(seed):
    """So it never refutes what is possible."""
    rng, self_dual, size = np.random.default_rng(seed), False, 3 + seed % 5
    net = tn.Network(2 * rng.integers(-9, 10, (size, size)), 2 * rng.integers(-4, 4, size) + 1)
    cycles = [attractor.states for attractor in tn.landscape(net).attractors]
    count = seed % 3  # so many neurons are forgotten, and have to be found again
    visible = np.vstack(cycles)[:, count:].astype(np.int8)
    lengths = [len(cycle) for cycle in cycles]
    graph = TransitionGraph.of_cycles(visible, lengths, [False] * len(cycles), self_dual=self_dual)
    wiring = Wiring.complete(graph.size)
    steps = sat_search.sat_steps(graph, wiring, count, Deadline(None), exact_core=True)
    states, weights = next(filter(None, steps))
    assert cycles_of(network_of(weights)) == chart_cycles(graph, states[:, graph.size :])


def chart_cycles(graph, hidden):
    states, found = np.hstack([graph.states, hidden]), set()
    for end in np.flatnonzero(graph.targets <= graph.sources):
        run = states[graph.targets[end] : end + 1]
        run = np.vstack([run, -run]) if graph.signs[end] < 0 else run
        found |= {truth.as_transitions(sign * run) for sign in (1, -1)[: 1 + graph.self_dual]}
    return found


@pytest.mark.parametrize("seed", range(60))
def test_constructions_have_exactly_the_core(seed):
    rng, self_dual = np.random.default_rng(seed), seed % 3 > 0
    lengths = rng.integers(1, 4, rng.integers(1, 4)).tolist()
    mirrored = (self_dual & (rng.random(len(lengths)) < 0.6)).tolist()
    visible = rng.choice(np.int8([-1, 1]), (sum(lengths), 3))
    graph = TransitionGraph.of_cycles(visible, lengths, mirrored, self_dual=self_dual)
    for found in (
        constructions.one_for_each_state(graph),
        constructions.with_counter(graph, Deadline(None)),
    ):
        assert cycles_of(network_of(found.weights)) == chart_cycles(graph, found.hidden)
    assert found.hidden_count == constructions.counter_hidden_count(graph)


@pytest.mark.parametrize("seed", range(12))
def test_the_rank_one_term_has_exactly_the_core(seed):
    rng = np.random.default_rng(seed)
    visible = rng.choice(np.int8([-1, 1]), (13 + seed % 2, 14))
    graph = TransitionGraph.of_cycles(
        visible, [1, len(visible) - 1], [False] * 2, self_dual=seed % 4 < 2
    )
    tries = (rank_one.rank_one_weights(graph, rng, Deadline(None)) for _ in range(10))
    weights = next(found for found in tries if found is not None)
    assert cycles_of(network_of(weights)) == chart_cycles(graph, visible[:, :0])


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.kernels
def test_random_cycles_get_an_exact_core_and_small_weights(seed):
    self_dual = bool(seed % 2)
    states = np.random.default_rng(seed).choice([-1 if self_dual else 0, 1], (seed + 7, 14))
    design = tn.synthesize_core([states[:-2]], fixed_points=states[-2:], self_dual=self_dual)
    assert cycles_of(design.network) == wanted_cycles(design, self_dual)
    assert design.hidden == 0
    assert np.abs(design.network.weights).max() < 500


def test_forty_states_of_many_neurons_get_small_weights():
    cycle = np.random.default_rng(1).choice([-1, 1], (40, 100))
    design = tn.synthesize_core([cycle])
    assert settles_as_designed(design, False)
    assert np.abs(design.network.weights).max() < 1000


@pytest.mark.parametrize(("size", "length"), [(120, 12), (50, 34)])
@pytest.mark.parametrize("self_dual", [False, True])
def test_wide_networks_need_no_hidden_neurons(size, length, self_dual):
    cycle = np.random.default_rng(0).choice([-1, 1], (length, size))
    assert settles_as_designed(tn.synthesize_core([cycle], self_dual=self_dual), self_dual)


@pytest.mark.parametrize("self_dual", [False, True])
def test_auto_succeeds_where_nothing_else_can_confirm(self_dual):
    cycle = np.random.default_rng(0).choice([-1, 1], (90, 120))
    with pytest.raises(tn.Undecided, match="hidden"):
        tn.synthesize_core([cycle], self_dual=self_dual)
    for timeout, most in (None, 9), (0, 90):
        design = tn.synthesize_core([cycle], self_dual=self_dual, hidden="auto", timeout=timeout)
        assert settles_as_designed(design, self_dual)
        assert design.hidden <= most
        assert not design.proven_optimal


@pytest.mark.parametrize("hidden", ["auto", 3, 9])
def test_mirror_images_may_be_listed_and_states_revisited(hidden):
    cycle = spins(["++-", "+++", "++-", "+-+"])
    cycles = [cycle, spins(["-++", "+--"]), -np.roll(cycle, 1, axis=0)]
    design = tn.synthesize_core(cycles, self_dual=True, hidden=hidden)
    assert all(np.array_equal(a[:, :3], b) for a, b in zip(design.states, cycles, strict=True))
    assert cycles_of(design.network) == wanted_cycles(design, True)
    assert len(cycles_of(design.network)) == 3
    assert hidden in ("auto", design.hidden)


def test_shared_states_are_named():
    with pytest.raises(ValueError, match="row 0 of cycle 0 and row 0 of cycle 1"):
        tn.synthesize_core([["10"], ["10"]])
    with pytest.raises(tn.Unrealizable, match="at least 2 hidden"):
        tn.synthesize_core([["10", "10", "10", "01"]], hidden=1)


def test_no_time_means_undecided():
    with pytest.raises(tn.Undecided):
        tn.synthesize_core([np.eye(5, dtype=int)], timeout=0)
