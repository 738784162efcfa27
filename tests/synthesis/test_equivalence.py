import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from tests.synthesis.truth import cases, cube
from threshnet.logic import disagreement, step_comparison
from threshnet.synthesis import equivalent


@pytest.fixture
def unsampled(monkeypatch):
    """With one random state only, the exact methods have to find the differences."""
    monkeypatch.setattr(step_comparison, "_SAMPLE_BITS", 0)


def successors(net, bits):
    step, off = oracle.stepper(net), -1 if net.coding == "spin" else 0
    return [oracle.text(step(np.where(state, 1, off))) for state in bits]


@cases("coding")
def test_known_recodings(case):
    binary, expected = (
        tn.Network(case["w"], case["theta"], coding="binary", tie="off"),
        case["expected"],
    )
    assert (binary.step(cube(3, 0)[:, ::-1]) @ [1, 2, 4]).tolist() == expected["successors"]
    assert equivalent(
        binary, tn.Network(expected["witness_matrix"], -np.array(expected["witness_bias"]))
    )
    assert not equivalent(binary, tn.Network(case["w"], case["theta"]))


@pytest.mark.usefixtures("unsampled")
@pytest.mark.parametrize("most_to_meet", [0, 42])
def test_neighbouring_networks_match_the_oracle(monkeypatch, most_to_meet):
    monkeypatch.setattr(disagreement, "_MOST_TO_MEET", most_to_meet)
    verdicts = []
    for seed in range(80):
        rng, first = np.random.default_rng(seed), oracle.random_network(seed, size=1 + seed % 5)
        nudged = first.weights + (rng.random(first.weights.shape) < 0.15)
        change = [{"weights": nudged}, {"weights": nudged}, {"tie": "on"}, {"schedule": None}]
        second, bits = first.replace(**change[seed % 4]), cube(first.size) > 0
        found = equivalent(first, second.recode("binary") if seed % 3 == 0 else second)
        assert bool(found) == (successors(first, bits) == successors(second, bits))
        assert found or successors(first, [found.state > 0]) != successors(
            second, [found.state > 0]
        )
        verdicts.append(bool(found))
    assert 15 < sum(verdicts) < 65


@pytest.mark.parametrize("size", [30, 70])
def test_a_difference_on_one_state_is_found(size):
    weights = np.zeros((size, size), int)
    weights[0] = 1
    never, once = (
        tn.Network(weights, level, coding="binary") for level in (size + 0.5, size - 0.5)
    )
    found = equivalent(never, once)
    assert found.state.tolist() == [1] * size
    assert "Not equivalent" in found.summary()
    assert len(found.to_frame()) == size


def test_nodes_are_matched_by_name():
    first = tn.Network([[0, 1], [-1, 0]], names="AB")
    assert equivalent(first, tn.Network([[0, -1], [1, 0]], names="BA"))
    assert not equivalent(first, tn.Network([[0, -1], [1, 0]]))
    with pytest.raises(ValueError, match="only one has 'B'"):
        equivalent(first, first.replace(names="AC"))


@pytest.mark.usefixtures("unsampled")
@pytest.mark.parametrize("budget", [0, 10**5])  # without a budget for BDDs, CP-SAT decides
def test_networks_with_gates_match_the_oracle(monkeypatch, budget):
    monkeypatch.setattr(step_comparison, "_BDD_BUDGET", budget)
    verdicts = []
    for seed in range(60):
        rng, first = np.random.default_rng(seed), oracle.random_rule_network(seed, 3 + seed % 3)
        bits, names = cube(first.size) > 0, first.names
        # The same rules as lists of the states that turn a node on, sometimes with one changed.
        table = first.replace(schedule=None, held=None).step(bits) > 0
        table[rng.integers(len(bits)), rng.integers(first.size)] ^= seed % 2 == 1
        terms = np.array([" & ".join(np.char.add(np.where(row, "", "!"), names)) for row in bits])
        rules = {
            name: " | ".join(terms[on]) or "0" for name, on in zip(names, table.T, strict=True)
        }
        conventions = first.conventions() | ({"schedule": None} if seed % 5 == 0 else {})
        second = tn.Network.from_rules(rules, **conventions)
        found = equivalent(
            first, tn.Network.from_rules(dict(reversed(rules.items())), **conventions)
        )
        assert found.second.names == names
        assert bool(found) == (successors(first, bits) == successors(second, bits))
        assert found or successors(first, [found.state > 0]) != successors(
            second, [found.state > 0]
        )
        verdicts.append(bool(found))
    assert 20 < sum(verdicts) < 40


@pytest.mark.parametrize("pairs", [20, 120])  # the second has too many inputs for a BDD
def test_wide_rules_are_compared_exactly(pairs):
    terms = [f"a{k} & b{k}" for k in range(pairs)]
    negated = " & ".join(f"(!a{k} | !b{k})" for k in reversed(range(pairs)))
    rare = " & ".join(f"a{k} & !b{k}" for k in range(pairs))
    first = tn.Network.from_rules({"y": " | ".join(terms)})
    assert equivalent(first, tn.Network.from_rules({"y": f"!({negated})"}))
    found = equivalent(tn.Network.from_rules({"y": f"!({negated}) | {rare}"}), first)
    assert all(
        on == (name[0] == "a")
        for name, on in zip(found.first.names[1:], found.state[1:], strict=True)
    )


def test_a_rule_with_gates_is_compared_with_weights():
    names = [f"x{k}" for k in range(30)]
    weights = np.eye(30, dtype=int)
    weights[0] = 1
    every = tn.Network(weights, {"x0": 29.5}, coding="binary", tie="off")
    rest = " & ".join(names[2:])
    either = tn.Network.from_rules({"x0": f"(x0 & x1 | !x0 & !x1) & {rest}"})
    assert either.form.gate_count
    for pair in (every, either), (either, every):
        assert equivalent(*pair).state.tolist() == [0, 0] + [1] * 28
