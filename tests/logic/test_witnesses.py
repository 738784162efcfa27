"""What a few states prove of a long rule, held against its truth table."""

import numpy as np

import threshnet as tn
from threshnet.logic.formulas import Formula, all_of, any_of, at_least, negation
from threshnet.logic.notation import as_text, parse
from threshnet.logic.rules import formulas_of
from threshnet.logic.witnesses import confirms_signs, refutes_weights


def random_terms(rng, names, count, width):
    def literal(name):
        return negation(name) if rng.random() < 0.3 else name

    return [all_of([*map(literal, rng.permutation(names)[:width].tolist())]) for _ in range(count)]


def true_signs(formula):
    size = len(formula.names)
    columns = list(np.indices([2] * size).astype(bool))
    table = formula.evaluate(columns, np.logical_not, lambda level, xs: np.sum(xs, 0) >= level)
    changes = [np.diff(table.astype(int), axis=k) for k in range(size)]
    return {k: int(d.max() > 0) - int(d.min() < 0) for k, d in enumerate(changes) if d.any()}


def test_weights_are_never_refuted_where_they_exist():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        net = tn.Network(rng.integers(-6, 7, (9, 9)), rng.integers(-3, 4, 9) + 0.5, coding="binary")
        assert not any(refutes_weights(rule) for rule in formulas_of(net) if rule.names)
    assert not refutes_weights(Formula.of(parse("sumgt(a, a, b, !c, d, !e, 2)", ())))


def test_weights_are_refuted_for_rules_that_have_none():
    for rule in ("a & b | c & d", "a xor b", "maj(a, b, c) & maj(d, e, f)"):
        assert refutes_weights(Formula.of(parse(rule, ())))


def test_only_true_signs_are_confirmed():
    confirmed = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        terms = random_terms(rng, list("abcdefghijkl"), 8, 1 + seed % 4)
        formula = Formula.of(at_least(1 + seed % 3, terms))
        signs = true_signs(formula)
        confirmed += confirms_signs(formula, signs)
        for name in range(len(formula.names)):
            if signs.get(name) != 0:
                assert not confirms_signs(formula, signs | {name: 0})
                assert not confirms_signs(formula, signs | {name: -signs.get(name, 1)})
    assert confirmed > 50


def test_a_rule_without_a_small_decision_diagram_is_read_as_written():
    rng = np.random.default_rng(0)
    names = [f"x{k}" for k in range(40)]
    formula = Formula.of(any_of(random_terms(rng, names, 300, 8)))
    net = tn.Network.from_rules({name: name for name in names} | {"out": as_text(formula)})
    states = rng.integers(0, 2, (500, 41))
    columns = [states[:, names.index(name)] == 1 for name in formula.names]
    expected = formula.evaluate(columns, np.logical_not, lambda level, xs: np.sum(xs, 0) >= level)
    assert 0 < expected.mean() < 1
    assert np.array_equal(net.step(states)[:, -1], expected)
