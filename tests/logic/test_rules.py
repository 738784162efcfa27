"""Networks from Boolean rules, held against Python's own reading of the same text."""

import itertools
import pickle

import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from threshnet.logic.formulas import Formula
from threshnet.logic.notation import as_text, parse

XOR = tn.Network.from_rules({"u": "u & !v | !u & v", "v": "u", "w": "s & (u | v)"})


def cube(size):
    return np.array(list(itertools.product([0, 1], repeat=size)))


def table_of(rule, names):
    """The rule's value in every state of the named inputs, by the network and in order."""
    net = tn.Network.from_rules({name: name for name in names} | {"out": rule})
    return net.step(np.pad(cube(len(names)), ((0, 0), (0, 1))))[:, -1].tolist()


def python_table(rule, names):
    states = cube(len(names)).tolist()
    return [int(eval(rule, dict(zip(names, state, strict=True)))) for state in states]


def test_random_rules_step_as_python_evaluates_them():
    for seed in range(300):
        rng = np.random.default_rng(seed)
        names = list("abcdefg")[: rng.integers(1, 8)]
        rule = oracle.random_rule(rng, names, 1 + seed % 4)
        assert table_of(rule, names) == python_table(rule, names), rule


def test_text_gives_back_the_same_formula():
    for seed in range(300):
        rule = oracle.random_rule(np.random.default_rng(seed), ["a", "b", '"c d"', '"or"'])
        formula = Formula.of(parse(rule, ()))
        assert Formula.of(parse(as_text(formula), ())) == formula


@pytest.mark.parametrize(
    ("rule", "meaning"),
    [
        ("a | b & !c", "a or b and not c"),
        ("a OR NOT b AND c", "a or not b and c"),
        ("a || ~b && c", "a or not b and c"),
        ("not(a)and(b)", "not a and b"),
        ("a => b => c", "not a or not b or c"),
        ("a <=> b | c", "a == (b or c)"),
        ("a <=> b <=> c", "(a == b) == c"),
        ("a xor b | c", "a != b or c"),
        ("maj(a, b, !c)", "a + b + (not c) >= 2"),
        ("maj(a, b, c, a & b)", "a + b + c + a * b > 2"),
        ("!sumgt(a, a, b, c, 1)", "not 2 * a + b + c > 1"),
        ("sumlt(a, b | c, 1, 2)", "a + (b or c) + 1 < 2"),
        ("sumis(a, b, c, 2)", "a + b + c == 2"),
        ("sumis(a, b, c, 0)", "a + b + c == 0"),
        ("sumgt(a, b, 7)", "0"),
        ("ANY(a, all(b, c))", "a or b and c"),
    ],
)
def test_notations(rule, meaning):
    assert table_of(rule, "abc") == python_table(meaning, "abc")


@pytest.mark.parametrize(("size", "known"), [(2, 14), (3, 104)])
def test_exactly_the_threshold_functions_need_no_gate(size, known):
    """The counts are Muroga's."""
    rows = [" & ".join(f"{'!' * (1 - on)}x{k}" for k, on in enumerate(row)) for row in cube(size)]
    rules = [" | ".join(itertools.compress(rows, outputs)) or "0" for outputs in cube(2**size)]
    assert sum(not tn.Network.from_rules({"y": r}).form.gate_count for r in rules) == known


def test_weights_are_found_however_a_threshold_function_is_written():
    for seed in range(25):
        rng = np.random.default_rng(seed)
        states = cube(7)
        on = states @ rng.integers(-9, 10, 7) > rng.integers(-4, 5)
        terms = [" & ".join(f"{'!' * (1 - x)}x{k}" for k, x in enumerate(s)) for s in states[on]]
        names, rule = [f"x{k}" for k in range(7)], " | ".join(terms) or "0"
        assert not tn.Network.from_rules({"y": rule}).can_tie()
        assert tn.Network.from_rules({"y": rule}).weights is not None
        assert table_of(rule, names) == on.tolist()


def test_wide_and_deep_rules():
    wide = [f"r{k}" for k in range(300)]
    assert tn.Network.from_rules({"T": " | ".join(wide)}).weights.sum() == 600
    assert tn.Network.from_rules({"T": f"maj({','.join(wide)})"}).thresholds[0] == 150.5
    pairs = " | ".join(f"gate & {name}" for name in wide[:40])
    assert not tn.Network.from_rules({"T": pairs}).form.gate_count

    connectives = "&|" * 1500
    rule = "".join(f"x{k} {connective} (" for k, connective in enumerate(connectives))
    net = tn.Network.from_rules({"T": rule + "T" + ")" * 3000})
    for decisive in (0, 1, 1234, 2999):  # the first that is off before an "and", or on before "or"
        state = [0] + [int((k % 2 == 0) != (k == decisive)) for k in range(3000)]
        assert net.step(state)[0] == decisive % 2
    assert pickle.loads(pickle.dumps(net)) == net


@pytest.mark.kernels
def test_stepping_with_gates_follows_every_convention():
    for net in map(oracle.random_rule_network, range(60)):
        states, step = oracle.all_states(net), oracle.stepper(net)
        assert net.step(states, 2).tolist() == [list(step(step(state))) for state in states]
        visited = list(map(tuple, net.trajectory(states[-1])))
        assert [step(state) for state in visited[:-1]] == visited[1:]
        assert step(visited[-1]) in visited


def test_regulations_are_the_real_effects():
    for net in (oracle.random_rule_network(seed, held=None) for seed in range(60)):
        update, effects = oracle.updater(net), {}
        for state, i, j in itertools.product(oracle.all_states(net), *[range(net.size)] * 2):
            change = np.sign(update(i, (*state[:j], 1, *state[j + 1 :])) - update(i, state))
            if change:
                effects.setdefault((net.names[j], net.names[i]), set()).add(int(change))
        assert sorted(net.regulations()) == sorted((*e, sum(s)) for e, s in effects.items())


def test_gates_are_not_nodes():
    assert (XOR.names, XOR.size, XOR.inputs) == (("u", "v", "w", "s"), 4, ("s",))
    assert XOR.hold({"s": "on"}).inputs == ()
    assert repr(XOR).startswith("Network(4 nodes (1 input); coding binary")
    assert XOR.recode("spin").step([1, -1, -1, 1]).tolist() == [1, 1, 1, 1]
    assert XOR.without("v") == tn.Network.from_rules({"u": "u", "w": "s & u"})
    assert XOR.replace(names="UVWS").regulations()[:2] == [("U", "U", 0), ("V", "U", 0)]
    assert len({XOR, pickle.loads(pickle.dumps(XOR)), XOR.hold({"u": 1})}) == 2


@pytest.mark.parametrize(
    "use",
    [
        lambda: XOR.weights,
        lambda: XOR.thresholds,
        XOR.edges,
        XOR.to_graph,
        lambda: XOR.replace(thresholds=0),
    ],
)
def test_what_needs_weights_names_the_rules(use):
    with pytest.raises(ValueError, match=r"no weights give the rule of u\."):
        use()


def test_an_input_that_may_be_a_typing_error_is_pointed_out():
    with pytest.warns(UserWarning, match="'ERK' has no rule.*'Erk' only in letter case"):
        assert tn.Network.from_rules({"Erk": "!ERK"}).inputs == ("ERK",)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("", "rule of a, column 1: it is empty"),
        ("b &", "column 4: a node is missing"),
        ("b & (a", "column 5: a '\\(' is not closed"),
        ("b)", "column 2: a '\\)' closes no bracket"),
        ("b a", "column 3: 'a' is out of place"),
        ("b & or", "'or' is out of place"),
        ("(a, b)", "',' is out of place"),
        ("__import__('os')", "'__import__' is an unknown function"),
        ("sumgt(a, b)", "must be a whole number"),
        ("a & b ^ c", "ambiguous"),
        ("a ^ b & c", "ambiguous"),
        ("a+b", "sum of nodes"),
        ("b[-2]", "Delayed"),
        ("timegt(3)", "Delayed"),
        ("b == 2", "Multi-valued"),
        ("b & 2", "Multi-valued"),
        ("b:2", "Multi-valued"),
        ("b and Random", "probabilistic"),
        (None, "must be text"),
    ],
)
def test_bad_rules(rule, message):
    with pytest.raises(ValueError, match=message):
        tn.Network.from_rules({"a": rule, "b": "a"})


@pytest.mark.parametrize("other", ["A", "A ^ B"])
def test_rules_mean_the_same_in_both_codings_with_or_without_gates(other):
    rules = {"A": "B & !C", "B": other, "C": "A | C"}
    spins = tn.Network.from_rules(rules, coding="spin")
    assert tn.Network.from_rules(rules).replace(coding="spin") == spins
    assert spins.without("C") == tn.Network.from_rules({"A": "B", "B": other}, coding="spin")
    assert spins.replace(names=None).names == ("x0", "x1", "x2")
