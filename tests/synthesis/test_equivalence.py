import numpy as np
import pytest

import threshnet as tn
from tests import oracle
from tests.synthesis.truth import cases, cube
from threshnet.logic import disagreement
from threshnet.synthesis import equivalent


@pytest.fixture
def unsampled(monkeypatch):
    """With one random state only, the exact methods have to find the differences."""
    monkeypatch.setattr(disagreement, "_SAMPLE_BITS", 0)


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
