"""Exact cores within a wiring, with symmetric weights, and with missing values."""

import functools
import itertools

import numpy as np
import pytest

import threshnet as tn
from tests.synthesis import truth
from tests.synthesis.truth import cycles_of, wanted_cycles

STATES = truth.cube(3)


def obeys(design, signs=None, self_loops=None, symmetric=False):
    weights = design.network.weights
    visible = len(weights) - design.hidden
    inner = weights[:visible, :visible]
    signed = signs is None or ((inner == 0) | np.isnan(signs) | (inner * signs > 0)).all()
    loops = self_loops is not False or not weights.diagonal().any()
    return signed and loops and (not symmetric or np.array_equal(weights, weights.T))


def is_exact(design, self_dual=False):
    found = tn.attractors(design.network, progress=False)
    listed = {truth.as_transitions(attractor.states) for attractor in found.attractors}
    return found.complete and listed == wanted_cycles(design, self_dual)


def cycles_in(following):
    """The cycles of a map on numbered states, each from its least state."""
    found = set()
    for state in set(functools.reduce(lambda f, _: f[f], range(3), np.array(following)).tolist()):
        cycle = [state]
        while following[cycle[-1]] != state:
            cycle.append(following[cycle[-1]])
        found.add(tuple(np.roll(cycle, -np.argmin(cycle)).tolist()))
    return tuple(sorted(found))


def all_cores(signs, self_dual, symmetric):
    """The cycles of every network of three nodes whose weights are at most 4 in size."""
    values = np.arange(-4, 5)
    rows = np.array(list(itertools.product(values, repeat=3)))
    biases = [0] if self_dual else range(-13, 14)
    rules = []  # for each node: its weights off the diagonal, and the rules that go with them
    for node in range(3):
        mine = rows[((rows == 0) | np.isnan(signs[node]) | (rows * signs[node] > 0)).all(axis=1)]
        rules.append({})
        for bias in biases:
            fields = mine @ STATES.T + bias
            for row, field in zip(mine[(fits := fields.all(axis=1))], fields[fits], strict=True):
                key = tuple(np.delete(row, node).tolist()) if symmetric else (0, 0)
                rules[node].setdefault(key, set()).add(tuple(((field > 0) << 2 - node).tolist()))
    choices = {
        tuple(
            map(
                frozenset,
                (rules[0].get((a, b), ()), rules[1].get((a, c), ()), rules[2].get((b, c), ())),
            )
        )
        for a, b, c in itertools.product(values.tolist(), repeat=3)
    }
    triples = {triple for choice in choices for triple in itertools.product(*choice)}
    maps = np.sum(list(triples), axis=1)
    ends = functools.reduce(lambda f, _: np.take_along_axis(f, f, axis=1), range(3), maps)
    # States off the cycles all lead to one state on them, which leaves far fewer maps.
    on_cycle = (ends[:, :, None] == np.arange(8)).any(axis=1)
    pruned = np.where(on_cycle, maps, ends.min(axis=1, keepdims=True))
    return set(map(cycles_in, set(map(tuple, pruned.tolist()))))


def random_wiring(rng, symmetric):
    signs = rng.choice([0, 0, 1, -1, np.nan], (3, 3))
    signs = np.triu(signs) + np.triu(signs, 1).T if symmetric else signs
    signs[0, 1] = signs[1, 0] = signs[1, 2] = signs[2, 1] = rng.choice([1, -1, np.nan])
    return signs


@pytest.mark.parametrize("seed", range(8))
def test_three_nodes_are_decided_as_enumeration_does(seed):
    """Each question is a core that exists, or such a core less one cycle, with or without gaps."""
    rng, self_dual, symmetric = np.random.default_rng(seed), seed % 4 == 3, seed % 2 == seed // 4
    signs = random_wiring(rng, symmetric)
    possible = all_cores(signs, self_dual, symmetric)
    options = {"wiring": signs, "symmetric": symmetric, "self_dual": self_dual, "coding": "spin"}
    fewer = {core[:k] + core[k + 1 :] for core in possible for k in range(len(core))} - {()}
    groups = [
        rng.permutation(np.array([None, *sorted(g)], object)[1:])[:8]
        for g in (possible, fewer - possible)
    ]

    def exists(cycles):
        numbers = [((cycle > 0) @ [4, 2, 1]).tolist() for cycle in cycles]
        if len(set(itertools.chain(*numbers))) < sum(map(len, numbers)):
            return False
        numbers += [[7 - state for state in cycle] for cycle in numbers] * self_dual
        turned = {tuple(np.roll(cycle, -np.argmin(cycle)).tolist()) for cycle in numbers}
        return tuple(sorted(turned)) in possible

    for core, gaps in itertools.product(itertools.chain(*groups), (0, 2)):
        states = STATES[list(itertools.chain(*core))].astype(float)
        ends, cells = np.cumsum(list(map(len, core)))[:-1], rng.permutation(states.size)[:gaps]
        answers = []
        for filling in truth.cube(gaps):
            states.flat[cells] = filling
            answers.append(exists(np.split(states, ends)))
        states.flat[cells] = np.nan
        if any(answers):
            design = tn.synthesize_core(np.split(states, ends), **options)
            assert cycles_of(design.network) == wanted_cycles(design, self_dual)
            assert obeys(design, signs, symmetric=symmetric)
            assert not (np.vstack(design.states) * states < 0).any()
            assert len(design.filled) == gaps
        else:
            with pytest.raises(tn.Unrealizable):
                tn.synthesize_core(np.split(states, ends), **options)


def planted(rng, size, inputs=3):
    """The attractors and the signs of a sparse network that has a few short cycles."""
    while True:
        weights = np.zeros((size, size), int)
        for row in weights:
            row[rng.choice(size, inputs, replace=False)] = rng.choice([-6, -4, -2, 2, 4, 6], inputs)
        net = tn.Network(weights, rng.choice([-7, -5, -3, -1, 1, 3, 5, 7], size))
        seen = tn.sample(net, 32, max_steps=200, progress=False).attractors
        if not 0 < sum(attractor.period for attractor in seen) < 20:  # this is quicker to tell
            continue
        found = tn.attractors(net, limit=12, progress=False)
        if found.complete and 3 < sum(attractor.period for attractor in found.attractors) < 40:
            return [attractor.states for attractor in found.attractors], np.sign(weights) * 1.0


@pytest.mark.parametrize(("seed", "size"), list(enumerate([7, 8, 9, 10, 12, 12, 30, 60, 120])))
@pytest.mark.parametrize("missing", [0, 0.15])
def test_planted_sparse_networks_are_never_refuted(seed, size, missing):
    rng = np.random.default_rng(seed)
    cycles, signs = planted(rng, size)
    signs[(signs != 0) & (rng.random(signs.shape) < 0.3)] = np.nan
    given = [np.where(rng.random(cycle.shape) < missing, np.nan, cycle) for cycle in cycles]
    design = tn.synthesize_core(given, wiring=signs, coding="spin")
    assert is_exact(design)
    assert obeys(design, signs)
    assert not (np.vstack(design.states) * np.vstack(given) < 0).any()


def test_the_yeast_wiring_can_have_g1_alone_or_with_other_steady_states():
    yeast = tn.model("budding-yeast")
    steady = [attractor.states[0] for attractor in tn.landscape(yeast).attractors]
    for count in 1, 2, 7:
        design = tn.synthesize_core(fixed_points=steady[:count], wiring=yeast)
        assert cycles_of(design.network) == wanted_cycles(design, False)
        assert design.network.names == yeast.names
        allowed = {(a, b, sign) for a, b, sign in yeast.regulations()}
        allowed |= {(name, name, 1) for name in yeast.names}
        assert {(a, b, np.sign(weight)) for a, b, weight in design.network.edges()} <= allowed


@pytest.mark.parametrize(("size", "count"), [(7, 3), (10, 4), (13, 5), (60, 5)])
@pytest.mark.parametrize("options", [{}, {"self_dual": True}, {"self_loops": False}])
def test_symmetric_memories_have_no_spurious_state(size, count, options):
    patterns = np.random.default_rng(size).choice([-1, 1], (count, size))
    design = tn.synthesize_core(fixed_points=patterns, symmetric=True, **options)
    self_dual = "self_dual" in options
    assert obeys(design, symmetric=True, self_loops=options.get("self_loops"))
    if size < 16:
        assert cycles_of(design.network) == wanted_cycles(design, self_dual)
    else:
        assert is_exact(design, self_dual)


@pytest.mark.parametrize("hidden", ["auto", 6])
@pytest.mark.parametrize("self_dual", [False, True])
@pytest.mark.parametrize(
    ("options", "periods"),
    [
        ({}, [3, 1]),
        ({"self_loops": False}, [3, 1]),
        ({"symmetric": True}, [1, 1, 1, 1]),
        ({"symmetric": True}, [2, 1]),
    ],
)
def test_hidden_nodes_do_what_an_empty_wiring_cannot(hidden, self_dual, options, periods):
    states = truth.spins(["+++", "++-", "+-+", "-++"])[: sum(periods)]
    cycles, signs = np.split(states, np.cumsum(periods)[:-1]), np.zeros((3, 3))
    design = tn.synthesize_core(cycles, wiring=signs, self_dual=self_dual, hidden=hidden, **options)
    assert cycles_of(design.network) == wanted_cycles(design, self_dual)
    assert obeys(design, signs, **options)
    assert np.array_equal(np.vstack(design.states)[:, :3], states)
    assert design.hidden == hidden or design.proven_optimal


@pytest.mark.parametrize("seed", range(12))
def test_symmetric_weights_are_constructed_for_cycles_of_one_or_two_states(seed):
    rng, self_dual = np.random.default_rng(seed), seed % 2 == 1
    periods = rng.integers(1, 3, 1 + seed // 3)
    cycles = [np.column_stack([rng.integers(2, size=(p, 3)), np.ones(p, int)]) for p in periods]
    hidden, signs = int(periods.sum()) - 1 + self_dual, np.zeros((4, 4))
    options = {"wiring": signs, "symmetric": True, "self_dual": self_dual, "coding": "spin"}
    design = tn.synthesize_core(cycles, hidden=hidden, **options)
    assert cycles_of(design.network) == wanted_cycles(design, self_dual)
    assert np.array_equal(np.vstack(design.states)[:, :4] > 0, np.vstack(cycles))
    assert obeys(design, signs, symmetric=True)


@pytest.mark.parametrize(
    ("cycle", "hidden"), [(["10", "01", "10", "01"], "auto"), (["10", "??", "??"], 0)]
)
def test_symmetric_weights_have_no_long_cycle_whatever_is_unknown(cycle, hidden):
    with pytest.raises(tn.Unrealizable, match="more than two states"):
        tn.synthesize_core([cycle], symmetric=True, hidden=hidden)


def test_a_request_out_of_reach_is_told_what_a_construction_needs():
    cycle = np.random.default_rng(0).choice([-1, 1], (90, 120))
    with pytest.raises(tn.Undecided, match="give a wiring without self-loops"):
        tn.synthesize_core([cycle], self_loops=False, hidden="auto")
    design = tn.synthesize_core([cycle], wiring=~np.eye(120, dtype=bool), hidden=9)
    assert not design.network.weights.diagonal()[:120].any()


@pytest.mark.parametrize("seed", range(64))
def test_planted_networks_are_never_refuted_under_any_options(seed):
    """The bits of the seed choose the options. The last node may be hidden."""
    self_dual, symmetric, loopless, wired, gaps, hidden = (seed >> k & 1 for k in range(6))
    rng, size = np.random.default_rng(seed), 4
    while True:
        weights = rng.integers(-9, 10, (size, size)) * ~(loopless * np.eye(size) > 0)
        weights = np.triu(weights) + np.triu(weights, 1).T if symmetric else weights
        net = tn.Network(weights, 0 if self_dual else rng.integers(-6, 6, size) + 0.5)
        if truth.fields(net, truth.cube(size)).all():
            break
    visible = size - hidden
    cycles = [attractor.states[:, :visible] for attractor in tn.landscape(net).attractors]
    given = [np.where(rng.random(cycle.shape) < 0.2 * gaps, np.nan, cycle) for cycle in cycles]
    signs = np.sign(weights[:visible, :visible]) if wired else None
    options = {"symmetric": bool(symmetric), "self_loops": False if loopless else None}
    design = tn.synthesize_core(
        given, wiring=signs, self_dual=bool(self_dual), hidden=hidden, coding="spin", **options
    )
    assert cycles_of(design.network) == wanted_cycles(design, self_dual)
    assert obeys(design, signs, **options)
    assert not (np.vstack(design.states)[:, :visible] * np.vstack(given) < 0).any()


@pytest.mark.parametrize("options", [{"self_loops": False}, {"symmetric": True, "self_dual": True}])
def test_spare_hidden_nodes_keep_the_constraints(options):
    cycles = [["1100", "0011"], ["1010", "0101"]] if "symmetric" in options else [["1100", "0110"]]
    design = tn.synthesize_core(cycles, hidden=2, **options)
    assert design.hidden == 2
    assert cycles_of(design.network) == wanted_cycles(design, options.get("self_dual"))
    assert obeys(design, self_loops=options.get("self_loops"), symmetric="symmetric" in options)


@pytest.mark.parametrize("seed", range(6))
def test_symmetric_weights_without_self_loops_have_their_extreme_states(seed):
    """The two cycles whose absence is refused at once do exist, at any size."""
    weights = np.triu(np.random.default_rng(seed).normal(size=(9, 9)), 1)
    found = [a.states for a in tn.landscape(tn.Network(weights + weights.T)).attractors]
    steady = [cycle for cycle in found if len(cycle) == 1]
    alternating = [cycle for cycle in found if np.array_equal(cycle[0], -cycle[-1])]
    options = {"symmetric": True, "self_loops": False, "self_dual": True}
    for cycles, lacking in (steady, "its mirror image"), (alternating, "a fixed point"):
        with pytest.raises(tn.Unrealizable, match=lacking):
            tn.synthesize_core(cycles, hidden="auto", **options)
    design = tn.synthesize_core(found, **options)
    assert cycles_of(design.network) == wanted_cycles(design, True)
    assert obeys(design, self_loops=False, symmetric=True)


def test_a_large_network_keeps_the_sign_of_each_source():
    rng = np.random.default_rng(0)
    signs, cycle = np.tile(rng.choice([-1.0, 1.0], 80), (80, 1)), rng.choice([-1, 1], (14, 80))
    design = tn.synthesize_core([cycle], wiring=signs, self_loops=False)
    assert is_exact(design)
    assert obeys(design, signs, self_loops=False)


@pytest.mark.parametrize("hidden", [0, 9])
def test_a_large_network_has_its_gaps_filled(hidden):
    rng = np.random.default_rng(0)
    cycle = np.where(rng.random((14, 50)) < 0.2, np.nan, rng.integers(2, size=(14, 50)))
    design = tn.synthesize_core([cycle], hidden=hidden)
    known = ~np.isnan(cycle)
    assert np.array_equal(design.states[0][:, :50][known], cycle[known])
    assert len(design.filled) == (~known).sum()
    assert is_exact(design)
