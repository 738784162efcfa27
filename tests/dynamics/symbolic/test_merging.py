"""Merging partial starts gives the attractors and basins that following every state gives."""

import itertools
import math

import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from tests.dynamics.sweep.networks import full_cycle, full_path
from tests.dynamics.symbolic.networks import CASES, as_recorded, case_network, sparse
from threshnet.dynamics.symbolic import assembly, keys, merging, parts, plan
from threshnet.dynamics.symbolic.api import merged_landscape
from threshnet.runtime.clock import Deadline


def merged(net, threads=1):
    return merged_landscape(net, threads, Deadline(None), False, math.inf)


def answer(land):
    return list(zip(oracle.cycle_texts(land), land.basins.tolist(), strict=True))


def assert_as_swept(net, threads=1):
    ours, swept = merged(net, threads), tn.landscape(net)
    assert swept.transients is not None
    assert ours.cycles == swept.cycles
    assert ours.basins.tolist() == swept.basins.tolist()


def signalling(seed, inputs, size):
    """Rules in which many values of the inputs act alike, and the rest often falls apart."""
    rng = np.random.default_rng(seed)
    given, names = [f"u{k}" for k in range(inputs)], [f"x{k}" for k in range(size)]
    rules = {name: name for name in given}
    for k, name in enumerate(names):
        near = names[k // 4 * 4 :][:4] if seed % 2 else names
        own, signal = oracle.random_rule(rng, near, 1), oracle.random_rule(rng, given, 1)
        rules[name] = f"({own}) {rng.choice(['and', 'or'])} ({signal})" if k % 3 == 0 else own
    return tn.Network.from_rules(rules)


@pytest.fixture(params=[1, 3, 12])
def steps(request, monkeypatch):
    """The answer must not depend on the number of steps that are unrolled."""
    monkeypatch.setattr(parts, "_STEPS", request.param)
    return request.param


@pytest.mark.kernels
def test_small_networks_against_the_oracle():
    for net in oracle.random_network(3, 7), oracle.random_rule_network(1, 6), sparse(7, 3, 0):
        assert answer(merged(net)) == oracle.landscape(net)[0]


@pytest.mark.parametrize("draw", [oracle.random_network, oracle.random_rule_network])
def test_every_convention_with_and_without_gates(draw, steps):
    for seed in range(50 * steps, 50 * steps + 50):
        assert_as_swept(draw(seed, 2 + seed % 10))


@pytest.mark.parametrize(
    ("coding", "tie"), list(itertools.product(["spin", "binary"], ["keep", "on", "off"]))
)
def test_sparse_networks(coding, tie):
    for degree in 1, 2, 3, 5, 8:
        assert_as_swept(sparse(15, degree, degree, coding=coding, tie=tie))


def test_self_dual_networks(steps):
    for seed in range(16):
        net = sparse(
            13, 2 + seed % 8, seed, schedule=[range(5), range(5, 13)] if seed % 3 else None
        )
        assert not net.form.bias.any()
        assert_as_swept(net)


def test_inputs_that_act_alike_are_solved_once(steps, monkeypatch):
    savings, assemble = [], assembly.Assembler.add

    def add(self, chosen, finished):
        savings.append(len(chosen.alike) / len(set(chosen.alike)))
        assemble(self, chosen, finished)

    monkeypatch.setattr(assembly.Assembler, "add", add)
    monkeypatch.setattr(plan, "_LEAST_SAVING", 1)
    for seed in range(24):
        assert_as_swept(signalling(seed, 5, 12))
    assert max(savings) >= 4
    assert len(savings) > 24  # some networks have several parts


def test_parts_whose_periods_share_a_factor_have_unequal_basins():
    net = tn.Network(np.kron(np.eye(2), [[0, 1], [2, -1]]), [1, -1] * 2, coding="binary", tie="off")
    assert merged(net).basins.tolist() == [10, 6]


def test_long_cycles_and_long_transients(monkeypatch):
    assert_as_swept(full_cycle(9))
    assert_as_swept(full_path(9))
    monkeypatch.setattr(assembly, "_SHORT_RUN", 2)
    for seed in range(6):
        assert_as_swept(sparse(14, 2, seed))


def test_threads_and_small_tables_change_nothing(monkeypatch):
    monkeypatch.setattr(merging, "_ROWS_PER_TABLE", 16)
    monkeypatch.setattr(merging, "_LEAST_CROWD", 32)
    monkeypatch.setattr(keys, "_NANOSECONDS_PER_CALL", 1)
    assert_as_swept(sparse(20, 4, 1, coding="binary"), threads=3)


@pytest.mark.parametrize("name", ["spin_keep_k2_n100_seed1", "binary_off_k3_n60_seed2"])
def test_recorded_cases(name):
    land = tn.landscape(case_network(CASES[name]))
    assert as_recorded(land).items() <= CASES[name].items()
    assert (sum(land.basins), land.transients) == (land.state_count, None)


def test_counts_of_several_words_are_exact():
    for size in 62, 63, 64, 65, 128, 200:
        names = [f"x{k}" for k in range(size)]
        rules = dict.fromkeys(names, "1") | {"x0": " & ".join(names)}
        assert tn.landscape(tn.Network.from_rules(rules)).basins.tolist() == [2**size - 1, 1]


def test_a_majority_vote_has_binomial_basins():
    land = tn.landscape(tn.Network(np.ones((50, 50)), 5))
    on = sum(math.comb(50, k) for k in range(28, 51))
    assert land.basins.tolist() == [2**50 - on, on]


def test_a_large_landscape_agrees_with_sample():
    net, runs = case_network(CASES["binary_off_k3_n60_seed2"]).hold({0: "on", 7: "off"}), 20_000
    land, seen = tn.landscape(net), tn.sample(net, runs)
    assert sum(land.basins) == 2**58
    found = land.cycles.find(seen.cycles.bits_at(seen.cycles.starts[:-1]))
    assert len(found) > 1
    assert (found >= 0).all()
    shares = np.zeros(len(land.basins))
    shares[found] = seen.fractions
    assert (abs(shares - land.fractions) < 5 * np.sqrt(land.fractions / runs) + 2 / runs).all()
