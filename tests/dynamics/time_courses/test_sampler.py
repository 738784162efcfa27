"""Sampled runs, replayed update by update from the definition, with the same random numbers."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import sparse

import threshnet as tn
from tests import oracle
from tests.dynamics.noise_oracle import noisy_network
from threshnet.dynamics.time_courses import engines, layout, sampler

WORD = 1 << 64


def splitmix(state):
    while True:
        word = state = (state + 0x9E3779B97F4A7C15) % WORD
        word = (word ^ word >> 30) * 0xBF58476D1CE4E5B9 % WORD
        word = (word ^ word >> 27) * 0x94D049BB133111EB % WORD
        yield word ^ word >> 31


def flip_chance(net, meant, node, state, temperature, tie_noise):
    """`meant` has the weights and thresholds, as numbers that add up without rounding."""
    if net.names[node] in net.held:
        return 0
    field, spin = meant[0][node] @ state - meant[1][node], 1 if state[node] == 1 else -1
    if not field:
        against = (temperature > 0) / 2 if tie_noise is None else tie_noise
        return against if net.tie in ("keep", "on" if spin > 0 else "off") else 1 - against
    if not temperature:
        return float(field * spin < 0)
    gap = float(field) * spin * (2 if net.coding == "spin" else 1) / temperature
    return 1 / (1 + math.exp(min(gap, 700)))


def replayed(net, meant, start, stream, temperatures, tie_noise, asynchronous):
    off, numbers = -(net.coding == "spin"), splitmix(stream)
    state, history = np.where(start, 1, off), [start]
    blocks = [sorted(map(net.index, block)) for block in net.schedule or [net.names]]
    for temperature in temperatures:
        if asynchronous:
            draws = [[divmod(next(numbers) * net.size, WORD)] for _ in net.names]
        else:
            draws = [[(node, next(numbers)) for node in block] for block in blocks]
        for block in draws:
            noise = temperature, tie_noise
            flips = [i for i, u in block if u / WORD < flip_chance(net, meant, i, state, *noise)]
            state[flips] = 1 + off - state[flips]
        history.append(state == 1)
    return history


def assert_replays(net, temperatures, tie_noise=None, *, asynchronous, meant=None, runs=3):
    dense = net.weights.toarray() if sparse.issparse(net.weights) else net.weights
    patterns = np.random.default_rng(1).choice([-1, 1], (2, net.size))
    how = {"asynchronous": asynchronous, "tie_noise": tie_noise, "runs": runs, "per_run": True}
    course = tn.simulate(net, len(temperatures), temperature=temperatures, patterns=patterns, **how)
    words, streams = sampler.first_states(course.protocol)
    starts = [[int(row[i // 64]) >> i % 64 & 1 == 1 for i in range(net.size)] for row in words]
    rest = temperatures, tie_noise, asynchronous
    truth = np.array(
        [
            replayed(net, meant or (dense, net.thresholds), start, int(stream), *rest)
            for start, stream in zip(starts, streams, strict=True)
        ]
    )
    overlaps = (2 * truth - 1) @ patterns.T / net.size
    assert course.activity == pytest.approx(truth.mean(axis=0))
    assert np.array_equal(course.last_states > 0, truth[:, -1])
    assert course.run_overlaps == pytest.approx(overlaps)
    assert course.overlaps == pytest.approx(overlaps.mean(axis=0))
    errors = overlaps.std(axis=0, ddof=1) / math.sqrt(runs)
    assert course.overlap_errors == pytest.approx(errors, abs=1e-7)


def assert_lockstep_changes_nothing(net, temperatures, tie_noise, runs):
    how = {"temperature": temperatures, "tie_noise": tie_noise, "runs": runs, "method": "sample"}
    together = tn.simulate(net, len(temperatures), **how)
    singly = tn.simulate(net, len(temperatures), patterns=np.ones(net.size), **how)
    assert isinstance(engines.engine_for(together.protocol), engines.InLockstep)
    assert isinstance(engines.engine_for(singly.protocol), engines.OneByOne)
    assert np.array_equal(together.activity, singly.activity)
    assert np.array_equal(together.last_states, singly.last_states)


def large_network(kind, size=130):
    rng = np.random.default_rng(0)
    if kind == "hebb":
        patterns = rng.choice([-1, 1], (6, size))
        return tn.Network((patterns.T @ patterns - 6 * np.eye(size)) / 128, held={5: True})
    weights = rng.normal(size=(size, size)) / math.sqrt(size)
    if kind == "gaussian":
        return tn.Network(weights, rng.normal(size=size) / 4, coding="binary", held={70: True})
    if kind == "vetoes":  # rounding loses the other weights, so most updates are left open
        return tn.Network(weights + 1e6 * (np.eye(size, k=1) - np.eye(size, k=2)))
    return tn.Network(sparse.csr_array(np.sign(weights) * (rng.random((size, size)) < 0.02)))


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("seed", range(24))
def test_every_convention(seed, asynchronous):
    temperatures, tie_noise = [2, 0, 0.5, 0.5, 1e-9, 0, 0, 0], [None, 0, 0.2, 1][seed % 4]
    assert_replays(noisy_network(seed), temperatures, tie_noise, asynchronous=asynchronous, runs=9)


@pytest.mark.parametrize("kind", ["hebb", "gaussian", "vetoes", "sparse"])
@pytest.mark.parametrize("temperatures", [[0] * 6, [3, 1, 1, 0.3, 0.1, 1e-6, 0]])
def test_large_networks(kind, temperatures):
    assert_replays(large_network(kind), temperatures, asynchronous=True)


@pytest.mark.kernels
@pytest.mark.parametrize(("kind", "asynchronous"), [("hebb", False), ("sparse", True)])
def test_noise_at_ties(kind, asynchronous):
    assert_replays(large_network(kind), [1, 0.2, 0, 0], 0.1, asynchronous=asynchronous, runs=2)


@pytest.mark.parametrize("seed", range(24))
def test_lockstep_under_every_convention(seed):
    tie_noise = [None, 0, 0.2, 1, 0.5][seed % 5]
    temperatures = [2, 1e9, 0.5, 0.5, 1e-9, 1e-300, 0 if tie_noise else 1, 3]
    assert_lockstep_changes_nothing(noisy_network(seed), temperatures, tie_noise, 16 + 40 * seed)


@pytest.mark.kernels
@pytest.mark.parametrize("scale", [0.1, np.float32(0.1), 1e-290, 1e290])
def test_lockstep_in_short_stretches_with_decimal_ties(scale, monkeypatch):
    monkeypatch.setattr(sampler, "_NANOSECONDS_PER_CALL", 30_000)
    rng = np.random.default_rng(3)
    tenths = rng.integers(-3, 4, (130, 130), np.int8) * (rng.random((130, 130)) < 0.04)
    net = tn.Network(tenths * scale, held={70: False})
    assert_lockstep_changes_nothing(net, float(scale) * np.array([3, 1, 0, 1e-17] * 3), 0.1, 130)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("temperature", [0, 1e-20, 0.3])
def test_decimal_ties_are_ties(dtype, temperature):
    tenths = np.random.default_rng(2).integers(-3, 4, (7, 6))
    weights, thresholds = (tenths[:6] / 10).astype(dtype), (tenths[6] / 10).astype(dtype)
    net = tn.Network(weights, thresholds, coding="binary", tie="off", held={0: True})
    meant = tenths[:6] * Fraction(1, 10), tenths[6] * Fraction(1, 10)
    assert_replays(net, [temperature] * 8, 0.25, asynchronous=True, meant=meant, runs=12)


@pytest.mark.parametrize("kind", ["hebb", "sparse"])
def test_ties_that_are_coin_tosses(kind):
    net = large_network(kind)
    looped = net.replace(weights=net.weights + np.eye(net.size) * 2)
    for each in net, looped:
        assert_replays(each, [2, 1, 0.5, 0.2], asynchronous=True)


def test_weights_are_laid_out_as_narrowly_as_they_allow():
    nets = map(large_network, ("hebb", "gaussian", "sparse"))
    layouts = [layout.lay_out(net.unbroken_form, net.real_form) for net in nets]
    found = [(each.weights.itemsize, each.targets is None) for each in layouts]
    assert found == [(1, True), (2, True), (2, False)]


@pytest.mark.parametrize("seed", range(10))
def test_rules_with_gates(seed):
    net = oracle.random_rule_network(seed, 5)
    cues = np.array(oracle.all_states(net))
    course = tn.simulate(net, 3, start=cues)
    assert np.array_equal(course.last_states, net.step(cues, 3))
    exact = tn.simulate(net, 4, asynchronous=True).activity
    sampled = tn.simulate(net, 4, asynchronous=True, method="sample", runs=40_000).activity
    assert sampled == pytest.approx(exact, abs=5 * 0.5 / 200)


def annealed(**how):
    net = large_network("hebb")
    noise = {"asynchronous": True, "temperature": [*np.linspace(2, 0, 20), *[0] * 17]}
    return tn.simulate(net, 37, patterns=np.ones(net.size), per_run=True, runs=50, **noise, **how)


def test_one_seed_gives_one_result_however_the_work_is_split(monkeypatch):
    whole = annealed(threads=1)
    monkeypatch.setattr(sampler, "_NANOSECONDS_PER_CALL", 30_000)
    assert annealed(threads=1) == annealed(threads=3) == whole != annealed(seed=1)


def test_on_a_cluster(cluster):
    assert annealed(client=cluster) == annealed()
