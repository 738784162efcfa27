import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

import threshnet as tn
from tests import oracle
from tests.dynamics.asynchronous.networks import case_network, small_network
from tests.dynamics.markov import oracle as markov
from threshnet.studies import robustness


def flipped(net, state, nodes):
    both = 0 if net.coding == "spin" else 1
    return tuple(both - value if i in nodes else value for i, value in enumerate(state))


@pytest.mark.parametrize("seed", range(40))
def test_every_flip_goes_where_the_definition_says(seed):
    net = oracle.random_network(seed, size=4 + seed % 4)
    assert_flips_follow_the_definition(
        tn.sample(net, 3, seed=seed) if seed % 2 else tn.landscape(net)
    )


def assert_flips_follow_the_definition(found):
    net, fates, result = found.network, oracle.fates(found.network), robustness(found)
    names = list(map(tuple, result.cycles.texts()))
    assert names[: len(found.cycles)] == oracle.cycle_texts(found)
    for source, attractor in enumerate(found.attractors):
        ends = [
            [fates[flipped(net, state, [i])][0] for state in attractor.states.tolist()]
            for i in net.free
        ]
        counts, flips = Counter(end for row in ends for end in row), len(ends) * attractor.period
        moves = result.transitions().query(f"source == {source}")
        assert {names[d]: s for d, s in zip(moves.destination, moves.share, strict=True)} == {
            end: count / flips for end, count in counts.items()
        }
        assert result.survival[source] == counts[names[source]] / flips
        back = [row.count(names[source]) / attractor.period for row in ends]
        assert result.by_neuron[source, net.free].tolist() == back
    json.dumps(result.to_dict(), allow_nan=False)


def test_flips_in_every_word_of_a_large_network():
    weights = np.zeros((150, 150))
    weights[70, 70] = weights[149, 149] = 1  # these two remember; the others turn off
    result = robustness(tn.sample(tn.Network(weights, tie="off"), 100), top=1)
    assert np.flatnonzero(result.by_neuron[0] == 0).tolist() == [70, 149]
    assert (result.survival, len(result.cycles)) == ([148 / 150], 3)


def test_an_asynchronous_sample_gets_asynchronous_flips():
    toggle = tn.Network([[0, -1], [-1, 0]])
    result = robustness(tn.sample(toggle, 100, asynchronous=True), repeats=2000)
    assert all(0.45 < low < 0.5 < high < 0.55 for low, high in result.intervals)
    assert robustness(toggle).survival.tolist() == [0, 0, 0]


def assert_flips_follow_the_chain(found, tolerance, **options):
    net, result = found.network, robustness(found, **options)
    (attractors, fates), names = markov.fates(net), result.to_dict()["states"]
    assert names[: len(result.by_neuron)] == found.listing.texts()[: options.get("top")]
    for source, states in enumerate(names[: len(result.by_neuron)]):
        flips = [[s[:i] + "10"[int(s[i])] + s[i + 1 :] for s in states] for i in net.free]
        truth = np.array([[fates[state] for state in row] for row in flips]).mean(axis=1)
        moves, shares = result.transitions().query(f"source == {source}"), np.zeros(len(attractors))
        shares[[attractors.index(names[to]) for to in moves.destination]] = moves.share
        assert shares == pytest.approx(truth.mean(axis=0), abs=tolerance)
        back = truth[:, attractors.index(states)]
        assert result.by_neuron[source, net.free] == pytest.approx(back, abs=3 * tolerance)
    return result


@pytest.mark.parametrize("seed", range(30))
def test_asynchronous_flips_are_exact(seed):
    net = small_network(seed, 4 + seed % 4)
    find = tn.landscape, tn.attractors, lambda net, **how: tn.sample(net, 3, **how)
    result = assert_flips_follow_the_chain(find[seed % 3](net, asynchronous=True), 1e-9)
    whole = len(result.by_neuron) == len(markov.fates(net)[0])
    assert result.evidence == ("exact" if whole else "partial")


@pytest.mark.parametrize("name", ["motif-avoidant-6", "two-in-one-trap-space-4"])
@pytest.mark.parametrize("top", [1, None])
def test_flips_leave_and_reach_complex_attractors(name, top):
    found = tn.landscape(case_network(name), asynchronous=True)
    assert_flips_follow_the_chain(found, 1e-9, top=top)
    sampled = assert_flips_follow_the_chain(found, 0.03, top=top, repeats=600, max_steps=30)
    assert sampled.evidence == "estimate"


def test_a_larger_network_is_sampled_if_its_flips_reach_too_many_states(monkeypatch):
    found = tn.attractors(tn.model("emt-22"), asynchronous=True)
    exact = robustness(found, top=3)
    monkeypatch.setattr("threshnet.studies.exact_flips._QUICK_WORK", 100)
    sampled = robustness(found, top=3)
    assert (exact.repeats, sampled.repeats) == (None, 100)
    assert (abs(exact.survival - sampled.survival) < 0.03).all()
    assert robustness(found, top=3, method="exact") == exact


def test_an_attractor_that_is_too_large_to_flip_gets_no_figure():
    result = robustness(tn.attractors(tn.Network(-np.eye(40)), asynchronous=True), max_steps=1)
    assert (result.evidence, result.intervals.tolist()) == ("estimate", [[0, 1]])


def test_the_updates_must_be_those_of_the_result():
    land = tn.landscape(tn.model("c-elegans"))
    for options in {"asynchronous": True}, {"method": "sample"}:
        with pytest.raises(ValueError, match="asynchronous"):
            robustness(land, **options)


def test_unsettled_flips_widen_the_interval():
    result = robustness(tn.Network(np.ones((3, 3))), max_steps=1)
    assert result.to_frame()[["survival", "low", "high"]].to_numpy().tolist() == [[0, 0, 1]] * 2
    assert set(result.transitions().states) == {"unsettled"}


def test_unsettled_asynchronous_flips_may_still_return():
    # Every flip runs down the chain and then vanishes.
    chain = tn.Network(np.eye(12, k=-1) + np.eye(12, k=-2) / 2, held={0: True})
    seen = tn.sample(chain, 5, asynchronous=True)
    assert robustness(seen).survival.tolist() == [1]
    hasty = robustness(seen, method="sample", max_steps=1)
    assert hasty.survival[0] < 1
    assert hasty.intervals[0, 1] == 1


def test_csv_has_a_column_for_each_node(tmp_path):
    land = tn.landscape(tn.model("budding-yeast"))
    robustness(land, top=2).to_csv(tmp_path / "flips.csv")
    table = pd.read_csv(tmp_path / "flips.csv")
    assert table[list(land.network.names)].to_numpy().tolist() == land.core[:2].tolist()


def test_nothing_to_examine():
    with pytest.raises(ValueError, match="needs an attractor"):
        robustness(tn.attractors(tn.Network([[-1]]), max_period=1))


def test_only_a_proved_and_whole_list_is_complete():
    net = tn.model("fission-yeast")
    for found in net, tn.attractors(net):
        assert tn.studies.robustness(found).to_dict()["complete"]
    assert not tn.studies.robustness(net, top=12).complete
    for found in tn.attractors(net, max_period=1), tn.attractors(net, limit=2), tn.sample(net):
        assert "there may be others" in tn.studies.robustness(found).summary()


def test_tables_say_how_certain_they_are():
    net = tn.model("budding-yeast")
    for method, flips in {
        "exact": tn.studies.robustness(net),
        "lower bound": tn.studies.robustness(net, top=1, max_steps=2),
        "sampled": tn.studies.robustness(tn.sample(net, 50, asynchronous=True), repeats=9),
    }.items():
        assert set(flips.to_frame().method) == set(flips.transitions().method) == {method}
    assert tn.sample(net, 50).to_dict()["complete"] is False
    curve = tn.studies.derrida(net, distances=3).to_dict()
    assert (curve["method"], curve["coding"]) == ("sampled", "binary")
    assert [point["distance"] for point in curve["curve"]] == [1, 3]
