import math

import numpy as np
import pytest

import threshnet as tn
from tests.dynamics.search.networks import CASES, case_network, sparse_rules
from threshnet.dynamics.search.elimination import eliminate
from threshnet.dynamics.search.model_counting import counter, decomposition
from threshnet.dynamics.search.portfolio import Method, first_answer
from threshnet.dynamics.search.reduction import reduce
from threshnet.runtime.clock import Deadline


def test_the_72_node_emt_network():
    assert tn.count_fixed_points(tn.model("emt-72")) == 5_137_518


@pytest.mark.parametrize("name", ["k3n100s1", "k3n200s3", "k5n50s2"])
def test_the_reference_cases(name):
    assert tn.count_fixed_points(case_network(name)) == CASES[name]["periods"].count(1)


def test_counts_are_exact_past_64_bits():
    """On a ring of majority votes every run is at least two long, which Lucas numbers count."""
    size = 300
    weights = sum(np.roll(np.eye(size), shift, axis=1) for shift in (-1, 0, 1))
    lucas = [2, 1]
    while len(lucas) <= size:
        lucas.append(lucas[-1] + lucas[-2])
    expected = lucas[size] + round(2 * math.cos(size * math.pi / 3))
    assert tn.count_fixed_points(tn.Network(weights)) == expected > 2**64


@pytest.mark.kernels
@pytest.mark.parametrize("quick_cache", [8, 1 << 17])
def test_components_agree_with_elimination_on_rules_with_inputs(monkeypatch, quick_cache):
    """Without room in its first cache, the counter decomposes the network."""
    monkeypatch.setattr(counter, "_QUICK_CACHE", quick_cache)
    monkeypatch.setattr(counter, "_FULL_CACHE", 1 << 18)
    monkeypatch.setattr(counter, "_WEIGHTS_PER_CALL", 50)
    monkeypatch.setattr(decomposition, "_WIDEST_BAG", 7)
    counts = set()
    for seed in range(20):
        for part in reduce(sparse_rules(seed, 30, inputs=10).form, Deadline(None)).parts:
            attempts = counter.count_by_components(part.form), eliminate(part.form)
            ours, theirs = (first_answer([Method(each)], Deadline(None)) for each in attempts)
            assert ours == theirs, seed
            counts.add(ours)
    assert len(counts) > 10


def test_a_full_cache_gives_no_count(monkeypatch):
    monkeypatch.setattr(counter, "_QUICK_CACHE", 64)
    monkeypatch.setattr(counter, "_FULL_CACHE", 256)
    (part,) = (
        part
        for part in reduce(tn.model("emt-72").form, Deadline(None)).parts
        if len(part.nodes) > 20
    )
    assert first_answer([Method(counter.count_by_components(part.form))], Deadline(None)) is None


def test_hundreds_of_inputs_are_counted_exactly():
    """A latch may hold either value, unless its two inputs differ and so switch it off."""
    latches = 400
    rules = {f"L{k}": f"L{k} & !(I{k} ^ I{k + 1})" for k in range(latches)}
    assert tn.count_fixed_points(tn.Network.from_rules(rules)) == 2 * 3**latches


def test_the_decomposition_of_a_line_starts_in_its_middle():
    line = tn.Network(np.eye(41) + np.eye(41, k=1) + np.eye(41, k=-1))
    levels = first_answer([Method(decomposition.node_levels(line.form))], Deadline(None))
    assert abs(np.flatnonzero(levels == 0).mean() - 20) <= 2
    assert np.abs(np.diff(levels)).max() == 1


def test_a_hub_with_thirty_free_inputs_of_real_weights():
    """Inputs keep their state, and so does the hub, unless the inputs' sum outweighs its own."""
    rng = np.random.default_rng(0)
    weights = np.eye(31)
    weights[0] = np.r_[2.0, rng.normal(size=30)]
    signs = 1 - 2 * (np.arange(1 << 15)[:, None] >> np.arange(15) & 1)
    first, second = signs @ weights[0, 1:16], np.sort(signs @ weights[0, 16:])
    against = second.searchsorted(-2.0 - first).sum()
    assert tn.count_fixed_points(tn.Network(weights)) == 2 * (2**30 - against)


def test_a_count_is_never_partial():
    weights = np.random.default_rng(0).normal(size=(90, 90))
    with pytest.raises(tn.Undecided, match="timeout"):
        tn.count_fixed_points(tn.Network(weights), timeout=0.3)


def test_a_large_dense_network_is_refused():
    weights = np.random.default_rng(0).integers(-9, 10, (1001, 1001))
    with pytest.raises(tn.TooLarge, match="sample"):
        tn.count_fixed_points(tn.Network(weights))
