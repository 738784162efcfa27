"""`landscape` chooses its method, and can be watched, stopped and refused whichever it takes."""

import json
import pickle

import numpy as np
import pytest

import threshnet as tn
from tests.dynamics.symbolic.networks import CASES, case_network, sparse
from threshnet.dynamics import exact_landscape
from threshnet.dynamics.symbolic import budget
from threshnet.runtime import memory
from threshnet.studies import screening

LONG = case_network(CASES["binary_off_k3_n60_seed2"])


class Swept(Exception):
    pass


@pytest.fixture
def is_swept(monkeypatch):
    def sweep(*arguments):
        raise Swept

    def chosen(net, **options):
        try:
            return tn.landscape(net, **options).transients is not None
        except Swept:
            return True

    monkeypatch.setattr(exact_landscape, "swept_landscape", sweep)
    return chosen


def all_on(size, first="x0"):
    """Every node is read. The rule of the first node can be given gates."""
    names = [f"x{k}" for k in range(size)]
    rules = dict.fromkeys(names, "1") | {"x1": " & ".join(names), "x0": first}
    return tn.Network.from_rules(rules)


def test_the_sweep_is_taken_where_it_is_affordable(is_swept, tmp_path):
    assert is_swept(all_on(34))
    assert not is_swept(all_on(35))
    assert is_swept(all_on(48), checkpoint=tmp_path / "sweep")
    assert is_swept(all_on(30), timeout=5)
    assert not is_swept(all_on(34), timeout=60, threads=2)
    assert is_swept(all_on(30, "x2 ^ x3"))
    assert not is_swept(all_on(31, "x2 ^ x3"))


def test_the_sweep_is_taken_if_merging_turns_out_to_cost_more(is_swept):
    assert is_swept(
        tn.Network(np.random.default_rng(0).normal(size=(36, 36))), timeout=60, threads=1
    )


def test_a_checkpoint_is_never_ignored(tmp_path):
    with pytest.raises(tn.TooLarge, match="Only a sweep has a checkpoint"):
        tn.landscape(all_on(49), checkpoint=tmp_path / "sweep")


def test_a_large_landscape_is_a_whole_result():
    land = tn.landscape(all_on(100))
    assert [a.basin for a in land.attractors] == [2**99, 2**99 - 1, 1]
    assert land.attractor_of(np.ones(100)) == 2
    assert pickle.loads(pickle.dumps(land)) == land
    assert json.loads(json.dumps(land.to_dict()))["transients"] is None
    assert tn.studies.robustness(all_on(100)).complete


def test_progress_rises_to_its_total():
    calls = []
    tn.landscape(LONG, progress=lambda done, total: calls.append(done / total))
    assert calls == sorted(calls)
    assert len(set(calls)) > 10
    assert calls[-1] == 1


def test_merging_stops_when_time_runs_out_or_on_ctrl_c():
    def interrupt(done, total):
        if done > total / 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tn.landscape(LONG, progress=interrupt, threads=2)
    with pytest.raises(tn.Undecided):
        tn.landscape(LONG, timeout=0)


def test_a_hopeless_network_is_refused_with_the_cost_of_both_methods():
    cost = r"2\^150 states .* Merging .* years and .* GiB .*`attractors`.*`sample`"
    with pytest.raises(tn.TooLarge, match=cost):
        tn.landscape(sparse(150, 4, 0))


def test_too_many_attractors_are_refused():
    with pytest.raises(tn.TooLarge, match="Each value of the 60 inputs has an attractor"):
        tn.landscape(tn.Network(np.eye(60)))
    switches = tn.Network(np.kron(np.eye(30), [[0, 1], [1, 0]]))
    with pytest.raises(tn.TooLarge, match="The attractors are too many"):
        tn.landscape(switches)


def test_merging_asks_for_memory_before_it_takes_it(monkeypatch):
    monkeypatch.setattr(budget, "available_memory", lambda: 1 << 40)  # so the forecast is wrong
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "available_memory", lambda: 10**6)
    with pytest.raises(tn.TooLarge, match="The next level of merging"):
        tn.landscape(LONG)


def test_a_screen_of_a_large_sparse_network_is_exact():
    effects = tn.screen(all_on(100), nodes=["x0", "x2"], markers=["x0", "x1"], kinds="knockout")
    assert effects.evidence == "exact"
    assert dict(zip(effects.labels, effects.distances, strict=True)) == {
        "x0 off": 0.5,
        "x2 off": pytest.approx(0, abs=1e-25),
    }


def test_a_screen_is_sampled_if_merging_takes_long(monkeypatch):
    monkeypatch.setattr(screening, "_CHEAP_SECONDS", 0.01)
    assert tn.screen(LONG, nodes=[0], runs=100).evidence == "estimate"


def test_the_commands_reach_a_large_sparse_network(cli, tmp_path):
    tn.write(all_on(100), path := tmp_path / "large.bnet")
    for command in "landscape", "robustness":
        assert f"Exact landscape of {2**100:,} states" in cli(command, path).out
