"""The chances of asynchronous fates, against dense chains, closed forms and reference cases."""

import json
import pickle

import numpy as np
import pytest

import threshnet as tn
from tests import oracle as synchronous
from tests.dynamics.asynchronous import oracle as sets
from tests.dynamics.asynchronous.networks import CASES, case_network, small_network, sparse_network
from tests.dynamics.markov import oracle
from tests.dynamics.markov.networks import dense, rare_exits
from threshnet.dynamics.markov import absorption, elimination, fates, mass
from threshnet.runtime import memory
from threshnet.runtime.work import Work


def least_state(attractor):
    return synchronous.text(attractor.states[0])


def chances(land):
    return {least_state(attractor): attractor.fraction for attractor in land.attractors}


def assert_matches_oracle(net, patterns):
    attractors, ends = oracle.fates(net)
    for pattern in patterns:
        land = tn.landscape(net, asynchronous=True, start=pattern)
        starts = [state for state in sets.states_in(pattern or "?" * net.size) if state in ends]
        wanted, found = np.mean([ends[state] for state in starts], axis=0), chances(land)
        assert sorted(found) == [states[0] for states in attractors]
        error = np.abs(np.array([found[states[0]] for states in attractors]) - wanted).sum()
        assert error <= land.error_bound + 1e-12
        assert land.error_bound <= 1e-9
        assert (np.diff(land.fractions) <= 0).all()


def some_starts(net, seed):
    rng = np.random.default_rng(seed)
    state = synchronous.text(net.bits(rng.random(net.size) < 0.5))
    return None, state, "".join(c if rng.random() < 0.4 else "?" for c in state)


@pytest.mark.parametrize("seed", range(60))
def test_small_networks(seed):
    assert_matches_oracle(net := small_network(seed), some_starts(net, seed))


@pytest.mark.kernels
def test_nodes_in_the_rows_and_mirror_images():
    assert_matches_oracle(net := dense(5, 10), some_starts(net, 0))


@pytest.mark.parametrize("seed", range(8))
def test_split_by_inputs_and_shared_among_threads(seed, monkeypatch):
    monkeypatch.setattr(fates, "_UNSPLIT", 3)
    monkeypatch.setattr(fates, "_ONE_THREAD", 21 * (seed % 4 < 2))
    monkeypatch.setattr(mass, "_ROWS_A_TURN", 1)
    weights = np.random.default_rng(seed).integers(-1, 2, (9, 9))
    weights[: 1 + seed % 3] = 0
    net = sparse_network(seed, 9) if seed % 2 else tn.Network(weights)
    assert_matches_oracle(net, some_starts(net, seed))


@pytest.mark.parametrize("name", [name for name in CASES if "fates" in CASES[name]])
def test_reference_cases(name):
    case = CASES[name]
    land = tn.landscape(case_network(name), asynchronous=True, start=case["fates"]["start"])
    assert (land.fixed_point_count, land.complex_count) == (
        case["fixed_points"],
        len(case["complex"]),
    )
    found = {least_state(attractor): attractor for attractor in land.attractors}
    for state, chance in case["fates"]["probabilities"].items():
        assert found[state].fraction == pytest.approx(chance, abs=2e-9)
    for state, basin in case.get("basins", {}).items():
        assert (found[state].weak_basin, found[state].strong_basin) == tuple(basin.values())


@pytest.mark.parametrize("seed", range(40))
def test_basins(seed):
    net = small_network(seed) if seed > 3 else sparse_network(seed, 10)
    land = tn.landscape(net, asynchronous=True, start=some_starts(net, seed)[1])
    found = {least_state(a): (a.weak_basin, a.strong_basin) for a in land.attractors}
    assert found == oracle.basins(net)


def test_a_slow_chain_is_extrapolated(monkeypatch):
    monkeypatch.delattr(absorption, "fates_by_listing")
    assert_matches_oracle(rare_exits(7), ["???????000"])


@pytest.mark.parametrize("few", [0, 1 << 10])
def test_a_chain_that_stalls_is_listed(few, monkeypatch):
    monkeypatch.setattr(absorption, "_MOST_ROUNDS", 0)
    monkeypatch.setattr(elimination, "FEW_STATES", few)
    monkeypatch.setattr(elimination, "MOST_STATES", few)
    assert_matches_oracle(rare_exits(6), [None])
    assert_matches_oracle(dense(5, 10), [None])


@pytest.mark.parametrize(("count", "in_order"), [(14, False), (9, True), (12, True)])
def test_exits_that_take_up_to_billions_of_moves(count, in_order):
    net = rare_exits(count, in_order=in_order)
    land = tn.landscape(net, asynchronous=True, start={"A": False, "B": False, "C": False})
    assert np.abs(land.fractions[:3] - [2 / 3, 1 / 3, 0]).sum() <= land.error_bound <= 1e-9


@pytest.mark.parametrize("seed", range(24))
def test_many_starts_at_once(seed, monkeypatch):
    monkeypatch.setattr(elimination, "FEW_STATES", 512 * (seed % 4 < 2))
    net = small_network(seed)
    attractors, ends = oracle.fates(net)
    listing = tn.attractors(net, asynchronous=True).listing
    members = map(synchronous.text, listing.members.bits())
    columns = [next(k for k, a in enumerate(attractors) if state in a) for state in members]
    starts = np.random.default_rng(seed).choice(list(ends), 1 + seed).tolist()
    found, bound = fates.fates_of_states(net, listing, net.bits(starts), Work())
    errors = np.abs(found.toarray() - np.array([ends[state][columns] for state in starts]))
    assert errors.sum(axis=1).max() <= bound + 1e-12 <= 1e-9


def test_one_answer_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(mass, "_ROWS_A_TURN", 16)
    for net in (dense(0, 14, 40), tn.model("emt-22").hold({"ZEB1": False, "SNAI1": True})):
        first, second = (tn.landscape(net, asynchronous=True, threads=n) for n in (1, 3))
        assert first == second
        assert first.error_bound > 0


def test_a_start_in_a_large_network_costs_only_what_it_reaches():
    ring = tn.Network(np.roll(np.eye(200), 1, axis=1) + 2 * np.diag(np.arange(200) > 2))
    land = tn.landscape(ring, asynchronous=True, start="101" + "0" * 197)
    assert not land.complete
    assert "not listed" in land.summary()
    assert chances(land) == {"0" * 200: 1}
    assert land.attractors[0].network == ring


def test_independent_parts_multiply():
    switch = np.array([[0, -1], [-1, 0]])
    net = tn.Network(np.kron(np.eye(14), switch))
    land = tn.landscape(net, asynchronous=True, start={0: True})
    assert len(land.attractors) == 2**14
    assert land.fractions[[0, -1]] * 2**13 == pytest.approx([3 / 4, 1 / 4], abs=1e-9)
    assert (land.attractors[0].weak_basin, land.attractors[0].strong_basin) == (3**14, 1)


def test_the_result_contract():
    land = tn.landscape(case_network("motif-avoidant-6"), asynchronous=True, start={"x0": True})
    data = json.loads(json.dumps(land.to_dict(), allow_nan=False))
    assert (data["evidence"], data["start"], data["complete"]) == ("exact", {"x0": True}, True)
    assert [entry["fraction"] for entry in data["attractors"]] == [*land.to_frame()["fraction"]]
    assert pickle.loads(pickle.dumps(land)) == land
    assert "random starts with x0=on: 2 fixed points and 1 complex attractor" in repr(land)


def test_progress_rises_to_the_end():
    calls = []
    tn.landscape(dense(0, 14, 40), asynchronous=True, progress=lambda *call: calls.append(call))
    assert len(calls) > 2
    assert calls[-1][0] == calls[-1][1]


def test_refusals(monkeypatch):
    net = tn.model("budding-yeast")
    with pytest.raises(tn.TooLarge, match=r"depend on 40 nodes.*`sample`"):
        tn.landscape(dense(0, 40), asynchronous=True)
    monkeypatch.setattr(memory, "available_memory", lambda: 2**30)
    with pytest.raises(tn.TooLarge, match=r"GiB is free.*`sample`"):
        tn.landscape(dense(0, 31), asynchronous=True)
    with pytest.raises(tn.Undecided, match="timeout"):
        tn.landscape(net, asynchronous=True, timeout=0)
    with pytest.raises(ValueError, match="needs asynchronous"):
        tn.landscape(net, start={"Cln3": True})
    with pytest.raises(ValueError, match="checkpoint"):
        tn.landscape(net, asynchronous=True, checkpoint="sweep.npz")
