import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from tests.dynamics.asynchronous import oracle
from tests.dynamics.asynchronous.networks import CASES, case_network, small_network, sparse_network
from threshnet.dynamics.asynchronous import job
from threshnet.dynamics.traps import minimal, solver
from threshnet.logic import clauses


def patterns(found):
    return [str(subcube) for subcube in found.subcubes]


def naive(net):
    """The minimal and the maximal trap spaces, from every subcube and every move."""
    graph = oracle.transition_graph(net)
    choices = ["01"[net.held[name]] if name in net.held else "01?" for name in net.names]
    traps = {}
    for pattern in map("".join, itertools.product(*choices)):
        states = set(oracle.states_in(pattern))
        if all(states.issuperset(graph[state]) for state in states):
            traps[pattern] = states
    proper = {pattern: states for pattern, states in traps.items() if len(states) < len(graph)}
    return (
        sorted(p for p in traps if not any(other < traps[p] for other in traps.values())),
        sorted(p for p in proper if not any(other > proper[p] for other in proper.values())),
    )


def use_only(monkeypatch, method):
    def give_up(part):
        yield

    other = "_by_attractors" if method == "clauses" else "_by_clauses"
    monkeypatch.setattr(minimal._Part, other, give_up)


@pytest.mark.parametrize("method", ["clauses", "attractors"])
def test_small_networks_match_the_definition(monkeypatch, method):
    use_only(monkeypatch, method)
    for seed in range(120):
        net = small_network(seed + 1000 * (method == "clauses"), 1 + seed // 2 % 6)
        found = tn.trap_spaces(net), tn.trap_spaces(net, "maximal")
        assert tuple(map(patterns, found)) == naive(net), seed
        assert all(result.complete for result in found)


@pytest.mark.parametrize("many", [1, 2])
def test_fixed_points_may_be_listed_after_the_first_trap_spaces(monkeypatch, many):
    use_only(monkeypatch, "clauses")
    monkeypatch.setattr(minimal, "_LARGE_PART", 0)
    monkeypatch.setattr(minimal, "_MANY_SPACES", many)
    for seed in range(30):
        spaces = naive(net := small_network(seed, 5))[0]
        assert patterns(tn.trap_spaces(net)) == spaces, seed
        cut = tn.trap_spaces(net, limit=2)
        assert (len(set(patterns(cut)) & set(spaces)), cut.complete) == (
            min(len(spaces), 2),
            len(spaces) <= 2,
        )


def test_rounded_diagrams_are_corrected(monkeypatch):
    use_only(monkeypatch, "clauses")
    monkeypatch.setattr(clauses, "_MOST_PRIME_CLAUSES", 1)
    monkeypatch.setattr(clauses, "_RESOLUTION", 2)
    for seed in range(40):
        net = small_network(seed, 5)
        found = tn.trap_spaces(net), tn.trap_spaces(net, "maximal")
        assert tuple(map(patterns, found)) == naive(net), seed


def test_the_two_methods_agree_on_larger_networks(monkeypatch):
    nets, found = [sparse_network(seed, 24) for seed in range(30)], []
    for method in "clauses", "attractors":
        with monkeypatch.context() as patch:
            use_only(patch, method)
            found.append([tn.trap_spaces(net) for net in nets])
    assert found[0] == found[1]
    assert all(result.complete for result in found[0])


def test_a_rule_is_judged_as_a_whole():
    # With A and B on, X is on whichever value S has, although neither term is constant.
    net = tn.Network.from_rules({"X": "S & A | !S & B", "A": "X", "B": "X", "S": "!S"})
    assert patterns(tn.trap_spaces(net)) == ["000?", "111?"]
    assert patterns(tn.trap_spaces(net, "maximal")) == ["000?", "111?"]


@pytest.mark.parametrize("name", [name for name in CASES if name != "emt72"])
def test_reference_cases(name):
    found = tn.trap_spaces(case_network(name))
    assert found.complete
    assert len(set(found.subcubes)) == len(found.values) == CASES[name]["minimal_trap_spaces"]
    assert sum(subcube.size == 1 for subcube in found.subcubes) == CASES[name]["fixed_points"]


def test_emt26_has_the_maximal_trap_spaces_that_mpbn_finds():
    assert len(tn.trap_spaces(case_network("emt26"), "maximal").subcubes) == 570


@pytest.mark.parametrize("which", ["minimal", "maximal"])
def test_the_limit_cuts_the_list_and_says_so(which):
    net = case_network("emt26")
    whole = tn.trap_spaces(net, which)
    count = len(whole.subcubes)
    assert tn.trap_spaces(net, which, limit=count) == whole
    for limit in 1, count - 1:
        found = tn.trap_spaces(net, which, limit=limit)
        assert (found.stopped, found.evidence, len(found.subcubes)) == ("limit", "partial", limit)
        assert set(found.subcubes) < set(whole.subcubes)
        assert "Incomplete" in found.summary()


def test_millions_of_fixed_points_stop_at_the_limit():
    net = case_network("emt72")
    found = tn.trap_spaces(net, limit=1000)
    assert (found.stopped, len(set(found.subcubes))) == ("limit", 1000)
    assert (net.form.step(found.values == 1) == found.values).all()


@pytest.mark.parametrize("which", ["minimal", "maximal"])
def test_no_time_gives_a_partial_result(which):
    found = tn.trap_spaces(tn.model("emt-22"), which, timeout=0)
    assert (found.stopped, found.complete, found.subcubes) == ("timeout", False, ())
    assert found.to_frame().empty


def test_a_list_too_long_to_write_out_in_time_is_cut_and_says_so(monkeypatch):
    monkeypatch.setattr(minimal, "_VALUES_A_SECOND", 1)
    net = tn.Network(np.eye(20))
    found = tn.trap_spaces(net, timeout=1000)
    assert found.stopped == "timeout"
    assert 0 < len(found.subcubes) <= 50


def test_a_search_without_a_timeout_gives_up(monkeypatch):
    monkeypatch.setattr(job, "PATIENCE", 0)
    assert tn.trap_spaces(tn.model("emt-22"), "maximal").stopped == "reach"


def test_a_rule_too_intricate_for_clauses_is_left_to_the_attractors(monkeypatch):
    monkeypatch.setattr(solver, "MOST_VARIABLES", 1)
    net = tn.Network.from_rules({"A": "A & !B | !A & B", "B": "A & B"})
    assert patterns(tn.trap_spaces(net)) == naive(net)[0]
    assert tn.trap_spaces(net, "maximal").stopped == "reach"


def test_ctrl_c_keeps_what_was_found():
    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        tn.trap_spaces(tn.model("emt-22"), "maximal", progress=interrupt)
    assert (caught.value.found.stopped, len(caught.value.found.subcubes)) == ("interrupt", 5)


def test_the_result_contract(tmp_path):
    net = tn.Network(np.diag([1, -1]), names=["=A1", "subcube"])
    found = tn.trap_spaces(net)
    copy = pickle.loads(pickle.dumps(found))
    assert (copy, hash(copy)) == (found, hash(found))
    assert found != tn.trap_spaces(net, "maximal")
    data = json.loads(json.dumps(found.to_dict()))
    assert (data["subcubes"], data["evidence"]) == (["0?", "1?"], "exact")
    assert found.to_frame().to_dict("list") == {"subcube": ["0?", "1?"], "free_nodes": [1, 1]}
    found.to_csv(tmp_path / "spaces.csv")
    table = pd.read_csv(tmp_path / "spaces.csv")
    assert table["'=A1"].tolist() == [0, 1]
    assert table["node:subcube"].isna().all()


@pytest.mark.parametrize(
    ("options", "message"),
    [({"which": "min"}, "`which`"), ({"limit": 0}, "`limit`"), ({"timeout": -1}, "`timeout`")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        tn.trap_spaces(tn.model("budding-yeast"), **options)
