import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from tests import oracle
from tests.dynamics.asynchronous import oracle as asynchronous_oracle
from tests.dynamics.asynchronous.networks import CASES, case_network, small_network, sparse_network
from threshnet.studies.controls import judge


def naive_states(net, asynchronous):
    """The states of all attractors as text, from the definition."""
    if asynchronous:
        return list(itertools.chain(*asynchronous_oracle.attractors(net)))
    step, states = oracle.stepper(net), set(oracle.all_states(net))
    while (after := set(map(step, states))) != states:
        states = after
    return list(map(oracle.text, states))


def minimal_sets(net, target, max_size, is_control, nodes=None, values=(False, True)):
    """Try every set of holds."""
    names = [n for n in nodes or net.names if n not in target and n not in net.held]
    found = []
    for size in range(max_size + 1):
        for some in itertools.combinations(names, size):
            for chosen in itertools.product(values, repeat=size):
                holds = dict(zip(some, chosen, strict=True))
                is_new = not any(other.items() <= holds.items() for other in found)
                if is_new and is_control(net.hold(holds)):
                    found.append(holds)
    return unordered(found)


def naive(net, target, max_size, asynchronous, **limits):
    def is_control(held):
        states = naive_states(held, asynchronous)
        return all(s[net.index(n)] == "01"[on] for s in states for n, on in target.items())

    return minimal_sets(net, target, max_size, is_control, **limits)


def unordered(sets):
    return sorted(sorted(holds.items()) for holds in sets)


def random_target(net, seed):
    rng = np.random.default_rng(seed)
    names = rng.choice(net.names, 1 + (seed % 3 == 0), replace=False).tolist()
    return {name: bool(rng.integers(2)) for name in names}


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("shortcuts", [True, False])
def test_small_networks_match_the_definition(monkeypatch, asynchronous, shortcuts):
    if not shortcuts:
        monkeypatch.setattr(judge.Judge, "_try_at_random", lambda *_: ([], []))
        monkeypatch.setattr(judge, "_FEW_INPUTS", 0)
    sizes = set()
    for seed in range(40 * shortcuts, 40 + 40 * shortcuts):
        net = small_network(seed, 3 + seed // 2 % 3)
        target = random_target(net, seed)
        plan = tn.control(net, target, asynchronous=asynchronous)
        assert plan.complete
        assert unordered(plan.sets) == naive(net, target, 3, asynchronous), seed
        assert list(map(len, plan.sets)) == sorted(map(len, plan.sets))
        sizes.update(map(len, plan.sets))
    assert sizes >= {0, 1, 2}


@pytest.mark.parametrize("asynchronous", [False, True])
def test_larger_networks_match_a_search_of_every_set(asynchronous):
    for seed in range(6):
        net = sparse_network(seed, 10)
        target = random_target(net, seed)

        def is_control(held, target=target):
            found = tn.attractors(held, asynchronous=asynchronous).attractors
            return all(target.items() <= a.subcube.fixed_nodes(held.names).items() for a in found)

        plan = tn.control(net, target, 2, asynchronous=asynchronous)
        assert unordered(plan.sets) == minimal_sets(net, target, 2, is_control), seed


def test_dense_networks_without_fixed_points_match_the_definition(monkeypatch):
    answers, recurs = [], judge.StateGraph.recurs

    def noted(*arguments):
        answers.append(recurs(*arguments))
        return answers[-1]

    monkeypatch.setattr(judge.StateGraph, "recurs", noted)
    for seed in range(8):
        net = tn.studies.random_network(6, symmetry=-0.5, seed=seed, schedule=range(6))
        net, target = net.hold({5: True} if seed % 2 else {}), random_target(net, seed)
        plan = tn.control(net, target, 2, asynchronous=True)
        assert unordered(plan.sets) == naive(net, target, 2, True), seed
    assert set(answers) == {True, False}


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if "control" in case])
def test_reference_cases(name):
    case = CASES[name]["control"]
    plan = tn.control(case_network(name), case["target"], case["max_size"], asynchronous=True)
    assert plan.complete
    assert unordered(plan.sets) == unordered(case["sets"])


@pytest.mark.kernels
@pytest.mark.parametrize(("kind", "value"), [("knockout", False), ("overexpression", True)])
def test_holds_can_be_limited(kind, value):
    for seed in range(12):
        net = small_network(seed, 5)
        target, nodes = random_target(net, seed), net.names[1:]
        plan = tn.control(net, target, asynchronous=True, nodes=nodes, kinds=kind)
        assert unordered(plan.sets) == naive(net, target, 3, True, nodes=nodes, values=[value])


def test_the_kind_of_update_matters():
    net = tn.Network.from_rules({"A": "!B", "B": "!A", "T": "A & B"})
    assert tn.control(net, {"T": False}, asynchronous=True).sets == [{}]
    assert tn.control(net, {"T": False}).sets == [{n: on} for n in "AB" for on in (False, True)]


def test_a_held_target_cannot_be_changed():
    net = tn.model("budding-yeast").hold({"Sic1": False})
    assert tn.control(net, {"Sic1": "off"}).sets == [{}]
    plan = tn.control(net, {"Sic1": "on"})
    assert (plan.sets, plan.complete) == ([], True)


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("memory", ["x{k}", "y{k}"])
def test_one_wrong_fixed_point_among_billions_is_found(asynchronous, memory):
    rules = {f"x{k}": memory.format(k=k) for k in range(32)} | {f"y{k}": f"x{k}" for k in range(32)}
    net = tn.Network.from_rules(rules | {"T": " | ".join(f"x{k}" for k in range(32))})
    plan = tn.control(net, {"T": True}, 1, asynchronous=asynchronous, nodes=["x0", "x7"])
    assert (plan.sets, plan.complete) == ([{"x0": True}, {"x7": True}], True)


def test_an_attractor_may_keep_a_node_that_its_hull_frees():
    net = case_network("two-in-one-trap-space-4")
    for seed in range(8):
        target = random_target(net, seed)
        plan = tn.control(net, target, asynchronous=True)
        assert unordered(plan.sets) == naive(net, target, 3, True)
    # The ring never has all three nodes on, though no trap space says so.
    ring = tn.Network.from_rules({"A": "!C", "B": "!A", "C": "!B", "T": "A & B & C"})
    assert tn.control(ring, {"T": False}, asynchronous=True).sets == [{}]


def test_nothing_is_listed_that_includes_an_undecided_set(monkeypatch):
    decide = judge.Judge.counterexamples

    def cannot_decide_a_or_b_alone(self, held):
        if held.tolist() in ([1, 2, 2, 2], [2, 1, 2, 2]):
            raise tn.Undecided("Too hard.")
        return decide(self, held)

    monkeypatch.setattr(judge.Judge, "counterexamples", cannot_decide_a_or_b_alone)
    monkeypatch.setattr(judge, "_MOST_EXAMPLES", 1)
    net = tn.Network.from_rules({"A": "A", "B": "B", "C": "C", "T": "A & B | C"})
    plan = tn.control(net, {"T": True})
    assert plan.sets == [{"C": True}]
    assert plan.undecided in ([{"A": True}], [{"B": True}])
    assert (plan.stopped, plan.evidence) == ("reach", "partial")
    assert "1 set of holds could not be decided" in plan.summary()


def test_an_unknown_subcube_proves_nothing(monkeypatch):
    monkeypatch.setattr(judge.Extent, "subcube", None)
    ring = tn.Network.from_rules({"A": "!C", "B": "!A", "C": "!B", "T": "A & B & C"})
    plan = tn.control(ring, {"T": False}, asynchronous=True)
    assert (plan.sets, plan.undecided, plan.complete) == ([], [{}], False)


def test_no_time_gives_a_partial_result():
    plan = tn.control(tn.model("emt-22"), {"CDH1": True}, timeout=0)
    assert (plan.stopped, plan.complete, plan.sets) == ("timeout", False, [])
    assert "Incomplete" in plan.summary()
    assert plan.to_frame().empty


def test_ctrl_c_keeps_what_was_found():
    levels = []

    def interrupt_at_three_holds(done, total):
        levels.extend([total] * (not done))
        if len(levels) == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        tn.control(
            tn.model("emt-22"), {"CDH1": True}, asynchronous=True, progress=interrupt_at_three_holds
        )
    assert caught.value.found.stopped == "interrupt"
    assert caught.value.found.sets == [{"TGF-beta": False, "TWIST2": False}]


def test_the_result_contract(tmp_path):
    net = tn.Network([[1, 0, 0], [0, 1, 0], [1, 1, 0]], [0, 0, -1], names=["=A1", "size", "T"])
    plan = tn.control(net, {"T": True})
    copy = pickle.loads(pickle.dumps(plan))
    assert (copy, hash(copy)) == (plan, hash(plan))
    assert plan != tn.control(net, {"T": True}, asynchronous=True)
    data = json.loads(json.dumps(plan.to_dict()))
    assert (data["sets"], data["evidence"]) == ([{"=A1": True}, {"size": True}], "exact")
    assert plan.to_frame().to_dict("list") == {"size": [1, 1], "holds": ["=A1=on", "size=on"]}
    plan.to_csv(tmp_path / "plan.csv")
    table = pd.read_csv(tmp_path / "plan.csv").fillna(-1)
    assert table.to_dict("list") == {
        "size": [1, 1],
        "holds": ["'=A1=on", "size=on"],
        "'=A1": [1, -1],
        "node:size": [-1, 1],
    }


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ({}, {}, "`target`"),
        ("Sic1", {}, "`target`"),
        ({"Sic2": True}, {}, "Sic1"),
        ({"Sic1": 2}, {}, "on"),
        ({"Sic1": True}, {"max_size": -1}, "`max_size`"),
        ({"Sic1": True}, {"nodes": ["Cln4"]}, "Cln4"),
        ({"Sic1": True}, {"nodes": []}, "`nodes`"),
        ({"Sic1": True}, {"kinds": "flip"}, "`kinds`"),
    ],
)
def test_bad_input_is_refused(target, options, message):
    with pytest.raises(ValueError, match=message):
        tn.control(tn.model("budding-yeast"), target, **options)


def test_a_list_of_attractors_that_is_cut_short_proves_nothing_by_itself(monkeypatch):
    monkeypatch.setattr(judge.Judge, "_try_at_random", lambda *_: ([], []))
    monkeypatch.setattr(judge, "_MOST_ATTRACTORS", 2)
    switches = {"A": "a", "a": "A", "B": "b", "b": "B", "C": "c", "c": "C"}
    # The first target misses one of eight fixed points, and the second misses none.
    for rule, sets in ("!A | B | !C", []), ("A | !a | B & C", [{}]):
        net = tn.Network.from_rules(switches | {"T": rule})
        plan = tn.control(net, {"T": True}, 0, asynchronous=True)
        assert (plan.sets, plan.complete) == (sets, True)
    plan = tn.control(net, {"T": True}, 0)
    assert plan.sets == []  # a synchronous cycle has A off and a on
