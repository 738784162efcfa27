import itertools
import re
from fractions import Fraction

import numpy as np
import pytest
from scipy.linalg import block_diag

import threshnet as tn
from tests import oracle
from tests.synthesis.truth import cube
from threshnet.logic.disagreement import Rule
from threshnet.runtime.clock import Deadline
from threshnet.synthesis import conjugate
from threshnet.synthesis.conjugacy import conjugate as driver
from threshnet.synthesis.conjugacy import influences, profiles


def successors(net):
    """The successor of each state of `cube`, by the oracle."""
    return np.array([[mark == "1" for mark in text] for text in oracle.transitions(net)])


def by_brute_force(first, second):
    states, digits = cube(first.size) > 0, 1 << np.arange(first.size)[::-1]
    one, other = successors(first) @ digits, successors(second) @ digits
    for order in itertools.permutations(range(first.size)):
        images = (states[:, order] @ digits) ^ np.arange(len(states))[:, None]
        if (other[images] == images[:, one]).all(axis=1).any():
            return True
    return False


def disguised(net, rng):
    """The network in spins, with its nodes shuffled and some of them flipped."""
    net, order = net.recode("spin"), rng.permutation(net.size)
    signs = rng.choice([-1, 1], net.size)
    held = {name: on == (signs[net.index(name)] > 0) for name, on in net.held.items()}
    weights, thresholds = net.weights * signs * signs[:, None], net.thresholds * signs
    if net.tie != "keep":  # a flip would reverse the tie rule
        weights, thresholds = 2 * weights, 2 * thresholds - signs * (-1) ** (net.tie == "off") / 2
    names = np.array(net.names)[order].tolist()
    moved = net.replace(weights=weights, thresholds=thresholds, held=held)
    return tn.Network(
        weights[order][:, order], thresholds[order], names=names, **moved.conventions()
    ).replace(names=None)


def disguised_rules(rules, rng, **conventions):
    flipped = {name for name in rules if rng.random() < 0.5}

    def flip(text):
        return re.sub(r"\w+", lambda m: f"(not {m[0]})" if m[0] in flipped else m[0], text)

    texts = {n: f"not ({flip(rules[n])})" if n in flipped else flip(rules[n]) for n in rules}
    shuffled = {name: texts[name] for name in rng.permutation(list(rules)).tolist()}
    return tn.Network.from_rules(shuffled, **conventions).replace(names=None)


def from_table(table):
    """A synchronous network whose rules list the states that turn each node on."""
    names = [f"n{k}" for k in range(table.shape[1])]
    literals = np.char.add(np.where(cube(len(names)) > 0, "", "!"), names)
    terms = np.array([" & ".join(row) for row in literals])
    return {name: " | ".join(terms[on]) or "0" for name, on in zip(names, table.T, strict=True)}


def confirmed(first, second):
    """The verdict, after a check of the mapping on random states."""
    if found := conjugate(first, second):
        states = np.random.default_rng(0).random((64, first.size)) < 0.5
        assert (found.translate(first.step(states)) == second.step(found.translate(states))).all()
    assert bool(found) != bool(found.reason)
    return bool(found)


@pytest.fixture(params=["all", "no guess", "signs", "blank", "visited"])
def method(request, monkeypatch):
    """Make small networks take the routes of large ones."""
    if request.param != "all":
        monkeypatch.setattr(driver, "_guessed", lambda *_: None)
    if request.param in ("signs", "blank"):
        monkeypatch.setattr(influences, "FEW_INPUTS", 1)
        monkeypatch.setattr(influences, "_FOR_A_WITNESS", 1)
    if request.param == "visited":
        monkeypatch.setattr(driver, "_STAGES", [[profiles.Detail.VISITED]])
    if request.param == "blank":
        detailed, calls = profiles.Profiler.profiles, itertools.count()
        vague = profiles.Detail.MONOTONE, profiles.Detail.NARROW
        monkeypatch.setattr(
            profiles.Profiler, "profiles", lambda p, _: detailed(p, vague[next(calls) // 2 % 2])
        )


@pytest.mark.usefixtures("method")
def test_neighbouring_networks_match_brute_force():
    verdicts = []
    for seed in range(60):
        rng, first = np.random.default_rng(seed), oracle.random_network(seed, size=1 + seed % 5)
        if np.abs(first.weights).max() > 1000:
            continue
        nudged = first.weights + (rng.random(first.weights.shape) < 0.2)
        change = [{"weights": nudged}, {"weights": first.weights.T}, {"tie": "on"}, {}]
        second = disguised(first.replace(**change[seed % 4]), rng)
        verdicts.append(confirmed(first, second))
        assert verdicts[-1] == by_brute_force(first, second)
    assert 10 < sum(verdicts) < len(verdicts) - 10


@pytest.mark.usefixtures("method")
def test_rules_and_schedules_match_brute_force():
    verdicts = []
    for seed in range(30):
        rng, first = np.random.default_rng(seed), oracle.random_rule_network(seed, 2 + seed % 3)
        table = successors(first)
        if seed % 2:  # exchanging two states' successors keeps most counts
            rows = rng.choice(len(table), 2, replace=False)
            table[rows] = table[rows[::-1]]
        second = disguised_rules(from_table(table), rng)
        verdicts.append(confirmed(first, second))
        assert verdicts[-1] == by_brute_force(first, second)
    assert 15 <= sum(verdicts) < 26


def test_the_two_toggles_and_the_oscillator():
    toggle = tn.Network([[0, -1], [-1, 0]], names="AB")
    found = conjugate(tn.Network([[0, 1], [1, 0]]), toggle)
    assert (sorted(found.mapping.values()), len(found.flipped)) == (["A", "B"], 1)
    assert "= not " in found.summary()
    assert found.to_frame().flipped.sum() == 1
    refuted = conjugate(toggle, tn.Network([[0, 1], [-1, 0]]))
    assert (refuted.mapping, refuted.to_dict()["conjugate"]) == (None, False)
    with pytest.raises(ValueError, match=r"not conjugate\. An exhaustive search"):
        refuted.translate("11")


def test_reasons():
    one = tn.Network.from_rules({"A": "B & C", "B": "A", "C": "A"})
    other = tn.Network.from_rules({"A": "B", "B": "A", "C": "A"})
    assert "network's A can match no node" in conjugate(one, other).reason
    assert "at most 2 nodes" in conjugate(other, one).reason
    assert "3 nodes, and the second has 1" in conjugate(one, tn.Network([[1]])).reason
    with pytest.raises(ValueError, match="Expected a Network"):
        conjugate([[1]], one)


def rings(*lengths):
    """Rings of copies. A negative length gives a ring with one inhibition."""
    blocks = [np.roll(np.diag([np.sign(n)] + [1] * (abs(n) - 1)), 1, axis=0) for n in lengths]
    return tn.Network(block_diag(*blocks))


def torus(*steps):
    cells = np.array(list(itertools.product(range(4), repeat=2)))
    offsets = (cells[:, None] - cells) % 4
    return sum((offsets == np.mod(s * np.array(d), 4)).all(2) for d in steps for s in (1, -1)) > 0


ROOKS, SHRIKHANDE = torus((0, 1), (0, 2), (1, 0), (2, 0)), torus((0, 1), (1, 0), (1, 1))


@pytest.mark.parametrize(
    ("first", "other"),
    [
        (rings(100), rings(-100)),
        (rings(100), rings(50, 50)),
        (rings(*[6] * 10), rings(*[6] * 9, 3, 3)),
        (rings(*[2] * 30, -2), rings(*[2] * 29, -2, -2)),
        (rings(*[1] * 100), rings(*[1] * 99, -1)),
        (tn.Network(np.ones((31, 31))), tn.Network(np.ones((31, 31)) - 2 * np.eye(31))),
        # Both graphs are strongly regular, with the same parameters.
        (tn.Network(1 * block_diag(ROOKS, ROOKS)), tn.Network(1 * block_diag(ROOKS, SHRIKHANDE))),
    ],
)
def test_symmetric_networks(first, other):
    rng = np.random.default_rng(0)
    assert confirmed(first, disguised(first, rng))
    assert not confirmed(first, disguised(other, rng))


@pytest.mark.parametrize(("size", "in_degree", "low"), [(120, 3, -9), (22, 22, -9), (20, 20, 1)])
def test_other_weights_with_the_same_step(size, in_degree, low):
    rng = np.random.default_rng(size)
    wired = rng.permuted(np.tile(np.arange(size) < in_degree, (size, 1)), axis=1)
    weights = 2 * rng.integers(low, 10, (size, size)) * wired
    first = tn.Network(weights, 1)
    # Every field is odd, so edges of small weight never decide.
    idle = rng.integers(-3, 4, (size, size)) * (rng.random((size, size)) < 5 / size)
    assert confirmed(first, disguised(tn.Network(100 * weights + idle, 100), rng))
    weights[np.unravel_index((weights == 2).argmax(), weights.shape)] = 1000
    assert not confirmed(first, disguised(tn.Network(weights, 1), rng))


@pytest.mark.parametrize(("size", "in_degree"), [(60, 2), (20, 20)])
def test_a_sequential_schedule(monkeypatch, size, in_degree):
    monkeypatch.setattr(profiles, "_BDD_BUDGET", 20_000)  # so that hopeless diagrams fail soon
    rng = np.random.default_rng(size)
    wired = rng.permuted(np.tile(np.arange(size) < in_degree, (size, 1)), axis=1)
    weights = rng.integers(1, 1000, (size, size)) * rng.choice([-2, 2], (size, size)) * wired
    first = tn.Network(weights, 1, schedule=range(size))
    assert confirmed(first, disguised(first, rng))
    assert not confirmed(first, disguised(first.replace(schedule=range(size)[::-1]), rng))


def test_inputs_that_a_sample_misses_do_not_refute_a_mapping(monkeypatch):
    monkeypatch.setattr(driver, "_guessed", lambda *_: None)
    monkeypatch.setattr(driver, "_STAGES", [[profiles.Detail.MONOTONE]])
    monkeypatch.setattr(profiles, "_SAMPLED_VALUES", 0)
    weights = np.roll(np.eye(81, dtype=int), 1, axis=0)
    weights[0] = [41] * 61 + [2] * 20  # the small weights seldom decide
    first = tn.Network(weights)
    assert all(confirmed(first, disguised(first, np.random.default_rng(k))) for k in range(3))


def test_rules_that_no_count_tells_apart():
    rng, size = np.random.default_rng(0), 30
    ring = {f"a{k}": f"a{(k + 1) % size} ^ a{(k + 2) % size}" for k in range(size)}
    ring |= {f"b{k}": f"b{k}" for k in range(16)}
    pairs = {"y": " | ".join(f"b{k} & b{k + 1}" for k in range(0, 16, 2))}
    first = tn.Network.from_rules(ring | pairs)
    assert confirmed(first, disguised_rules(ring | pairs, rng))
    assert not confirmed(first, disguised_rules(ring | pairs | {"a0": "!(a1 ^ a2)"}, rng))


@pytest.mark.parametrize("few", [0, 16])  # by sums, and by meeting in the middle
def test_influences_match_the_truth_table(monkeypatch, few):
    monkeypatch.setattr(influences, "FEW_INPUTS", few)
    for seed in range(40):
        rng, size = np.random.default_rng(seed), 2 + seed % 7
        weights = rng.choice([-1, 1], size) * rng.integers(1, 7, size) ** 2
        bias = int(2 * rng.integers(-20, 20) + weights.sum() % 2 + 1)
        outputs = np.sign(cube(size) @ weights + bias)
        sums = dict(enumerate((outputs @ cube(size)).tolist()))
        wanted = {k: Fraction(total, 2**size) for k, total in sums.items() if total}
        rule = Rule(np.arange(size), weights, bias)
        assert influences.of_threshold(rule) == (Fraction(int(outputs.sum()), 2**size), wanted)
        if not few and len(wanted) > 1:
            kept = influences.without_idle_inputs(rule, -1, Deadline(None)).sources
            assert kept.tolist() == list(wanted)
