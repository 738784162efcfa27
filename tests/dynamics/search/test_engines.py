"""Each method alone, without the simulation that would do its work for it."""

import itertools
import math

import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from tests.dynamics.search.networks import (
    CASES,
    case_network,
    sparse_network,
    sparse_rules,
    sparse_weights,
    true_cycles,
)
from threshnet.dynamics.search import counting, elimination, listing, sieve, strategy
from threshnet.dynamics.search.candidates import INNER, NogoodIndex, list_survivors
from threshnet.dynamics.search.model_counting import counter
from threshnet.dynamics.search.portfolio import Method, first_answer
from threshnet.logic import clauses
from threshnet.runtime.clock import Deadline

ENGINES = {
    "sweep": (strategy._sweep, [None, 2]),
    "paths": (lambda known, _: strategy._sat_paths(known, Deadline(None)), [None, 2]),
    "rings": (lambda known, _: strategy.sat_rings(known, Deadline(None)), [1, 2, 5]),
    "branching": (strategy._branch, [1]),
    "backtracking": (lambda known, _: strategy._backtrack(known), [1]),
}
COUNTERS = {
    "components": counter.count_by_components,
    "elimination": elimination.eliminate,
    "branching": lambda form: counting._by_branching(form, 2),
    "rings": lambda form: counting._by_sat(form, Deadline(None)),
}


@pytest.fixture
def only(monkeypatch):
    def use(engine):
        monkeypatch.setattr(listing, "_TINY", -1)
        monkeypatch.setattr(listing, "SMALL", math.inf)
        monkeypatch.setattr(listing, "provers", lambda *given: [Method(engine(*given))])

    return use


def small_networks():
    """Networks of weights, and networks of rules, which mostly have gates and inputs."""
    yield from enumerate(map(oracle.random_network, range(150)))
    yield from enumerate(map(oracle.random_rule_network, range(60)))


def swept_cycles(net, max_period=None):
    cycles = sorted(oracle.cycle_texts(tn.landscape(net)))
    return [cycle for cycle in cycles if len(cycle) <= (max_period or len(cycle))]


@pytest.mark.parametrize("name", ENGINES)
def test_engine_agrees_with_the_oracle_under_every_convention(only, name):
    engine, periods = ENGINES[name]
    only(engine)
    for seed, net in small_networks():
        max_period = periods[seed % len(periods)]
        found = tn.attractors(net, max_period=max_period)
        assert found.complete
        assert oracle.cycle_texts(found) == true_cycles(net, max_period), seed


@pytest.mark.parametrize("name", ["paths", "rings", "branching", "backtracking"])
def test_engine_agrees_with_the_landscape_on_hubs_with_real_weights(only, name):
    engine, periods = ENGINES[name]
    only(engine)
    for seed in range(12):
        net, max_period = sparse_network(seed, 16, hubs=2), periods[seed % len(periods)]
        found = tn.attractors(net, max_period=max_period)
        assert oracle.cycle_texts(found) == swept_cycles(net, max_period), seed


@pytest.mark.parametrize("name", ["paths", "rings"])
def test_engine_corrects_the_rounded_weights_of_gates(only, monkeypatch, name):
    monkeypatch.setattr(clauses, "_MOST_PRIME_CLAUSES", 1)
    monkeypatch.setattr(clauses, "_RESOLUTION", 1)
    engine, periods = ENGINES[name]
    only(engine)
    for seed in range(15):
        net, max_period = oracle.random_rule_network(seed), periods[seed % len(periods)]
        found = tn.attractors(net, max_period=max_period)
        assert oracle.cycle_texts(found) == true_cycles(net, max_period), seed


def test_proving_neurons_frozen_loses_no_cycle(only, monkeypatch):
    """Small networks never get that far, unless the solver claims to be stuck."""
    from threshnet.dynamics.search.unrolling import Path

    real, calls = Path.attempt, itertools.count()
    frozen = []

    def reluctant(path, assumptions=()):
        outcome = real(path, assumptions) if assumptions or next(calls) % 2 else None
        frozen.append(bool(assumptions) and outcome is False)
        return outcome

    monkeypatch.setattr(Path, "attempt", reluctant)
    only(ENGINES["paths"][0])
    for seed in range(40):
        net = sparse_network(seed, 16)
        assert oracle.cycle_texts(tn.attractors(net)) == swept_cycles(net), seed
    assert sum(frozen) > 20


def test_the_sieve_agrees_with_the_landscape(only, monkeypatch):
    sifted = []

    def engine(known, resources):
        sifted.append(known.form.node_count > INNER + 1)
        return (strategy._sieve if sifted[-1] else strategy._sweep)(known, resources)

    only(engine)
    monkeypatch.setattr(sieve, "_SURVIVORS_PER_TASK", 500)
    monkeypatch.setattr(sieve, "_FEW_SURVIVORS", 300)
    monkeypatch.setattr(sieve, "_BUFFER", 600)
    for seed in range(30):
        net = sparse_network(seed, 18, hubs=seed % 2)
        if seed % 3 == 0:
            net = tn.Network(sparse_weights(np.random.default_rng(seed), 18, 3), tie="off")
        assert oracle.cycle_texts(tn.attractors(net)) == swept_cycles(net), seed
    assert sum(sifted) > 20
    sifted.clear()
    for seed in range(6):
        net = sparse_rules(seed, 20)
        assert oracle.cycle_texts(tn.attractors(net)) == swept_cycles(net), seed
    assert sum(sifted) > 2


def test_the_sieve_alone_solves_a_reference_case_in_several_rounds(only, monkeypatch):
    """Its one part has 36 nodes, so states take the widest tables."""
    only(strategy._sieve)
    monkeypatch.setattr(sieve, "_FEW_SURVIVORS", 10)
    found = tn.attractors(case_network("k3n50s1"))
    assert (found.methods, sorted(found.periods)) == (("sieve",), CASES["k3n50s1"]["periods"])


@pytest.mark.kernels
def test_survivors_are_exactly_the_states_that_show_no_pattern():
    rng, size = np.random.default_rng(0), 15
    masks = rng.permuted(np.tile(np.arange(size) < 5, (60, 1)), axis=1)
    values, bits = masks & (rng.random(masks.shape) < 0.5), rng.permutation(size)
    index, found, position = NogoodIndex.of(masks, values, bits), [], 0
    lists, out = np.empty((size, len(masks)), np.int64), np.empty(700, np.int64)
    for stop in 13, 1 << size - INNER:
        while position < stop:
            position, count = list_survivors(index, position, stop, lists, out)
            found += out[:count].tolist()
    states = np.arange(1 << size)[:, None]
    shown = (states & masks @ (1 << bits) == values @ (1 << bits)).any(axis=1)
    assert sorted(found) == np.flatnonzero(~shown).tolist() != []


@pytest.mark.parametrize("name", COUNTERS)
def test_counter_agrees_with_the_oracle_and_the_landscape(monkeypatch, name):
    def count(form, deadline, threads):
        return first_answer([Method(COUNTERS[name](form))], Deadline(None))

    monkeypatch.setattr(counting, "_count", count)
    for seed, net in small_networks():
        assert tn.count_fixed_points(net) == len(true_cycles(net, 1)), seed
    for seed in range(10):
        net = sparse_network(seed, 16, hubs=2)
        net = net.replace(weights=net.weights + 6 * np.eye(16))
        assert tn.count_fixed_points(net) == len(swept_cycles(net, 1)), seed


@pytest.mark.parametrize("seed", range(6))
def test_branching_finds_the_fixed_points_of_dense_networks(seed):
    rng = np.random.default_rng(seed)
    weights = [rng.normal(size=(22, 22)), rng.choice([-1, 1], (22, 22))][seed % 2]
    weights = weights + weights.T
    net = tn.Network(weights, coding=["spin", "binary"][seed % 3 == 2], tie="keep")
    found = tn.attractors(net, max_period=1)
    assert found.methods == ("branch and bound",)
    assert oracle.cycle_texts(found) == swept_cycles(net, 1) != []


def test_branching_sees_weights_that_floats_lose():
    weights = np.array([[10**17, -(10**17), 1], [0, 1, 0], [0, 0, 1]])
    net = tn.Network(weights)
    assert oracle.cycle_texts(tn.attractors(net, max_period=1)) == true_cycles(net, 1)
