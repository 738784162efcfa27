from collections import Counter

import numpy as np
import pytest
from scipy import sparse

import threshnet as tn
from tests import oracle

KINDS = "knockout", "overexpression", "deletion", "flip"


def perturb(net, label):
    """Carry out a row's label by the public means."""
    for change in label.split(" + "):
        *nodes, verb = change.replace(" ->", "").split()
        if verb == "removed":
            net = net.without(nodes)
        elif verb in ("on", "off"):
            net = net.hold({nodes[0]: verb})
        else:
            weights = net.weights.copy()
            weights[net.index(nodes[1]), net.index(nodes[0])] *= 0 if verb == "deleted" else -1
            net = net.replace(weights=weights)
    return net


def patterns(net, markers):
    shares = Counter()
    for cycle, basin in oracle.landscape(net)[0]:
        seen = [
            tuple(dict(zip(net.names, s, strict=True)).get(m, "0") for m in markers) for s in cycle
        ]
        turns = [seen[k:] + seen[:k] for k in range(1, len(seen) + 1)]
        shares[tuple(min(turns)[: turns.index(seen) + 1])] += basin / 2 ** len(net.free)
    return shares


def distance(net, label, markers):
    other = perturb(net, label)
    markers = markers or [other.names[i] for i in other.free]
    before, after = patterns(net, markers), patterns(other, markers)
    return sum(abs(before[key] - after[key]) for key in before | after) / 2


@pytest.mark.parametrize("seed", range(30))
def test_exact_distances_match_the_definition(seed):
    net = oracle.random_network(seed, size=4 + seed % 2)
    markers = [None, ["x1"], ["x0", "x3"]][seed % 3]
    knockout = "remove" if seed % 4 == 0 else "hold"
    effects = tn.screen(net, kinds=KINDS, double=True, markers=markers, knockout=knockout)
    free, edges = len(net.free), np.count_nonzero(net.weights[net.free])
    assert len(set(effects.labels)) == 2 * free**2 + 2 * edges
    assert effects.distances.tolist() == [distance(net, row, markers) for row in effects.labels]
    assert effects.distances.tolist() == sorted(effects.distances, reverse=True)
    assert effects.exact
    assert (effects.distances == effects.intervals.T).all()


@pytest.mark.parametrize("markers", [None, ["x0"], ["x2", "x4"]])
def test_self_dual_networks_with_long_cycles(markers):
    for seed in range(5):
        net = tn.Network(np.rint(99 * tn.studies.random_network(7, seed=seed).weights))
        effects = tn.screen(net, markers=markers)
        assert effects.distances.tolist() == [distance(net, row, markers) for row in effects.labels]


def test_holding_and_removing_a_repressor_differ():
    net = tn.Network.from_edges([("A", "B", -1)])
    for knockout, share in ("hold", 1), ("remove", 0.5):
        effects = tn.screen(net, kinds="knockout", nodes="A", markers="B", knockout=knockout)
        assert (effects.baseline_activity, effects.activity) == ([0.5], [[share]])
        assert effects.to_frame().loc[0, ["knockout", "on:B"]].tolist() == [knockout, share]
        assert effects.perturbed(0).held == {"A": False}


def test_activity_of_mirror_images():
    net = tn.Network.from_edges([("A", "B", -1), ("B", "C", 1)])
    effects = tn.screen(net, nodes="A", markers=["A", "C"])
    assert dict(zip(effects.labels, effects.activity.tolist(), strict=True)) == {
        "A off": [0, 1],
        "A on": [1, 0],
    }


def test_sparse_weights_give_the_same_screen():
    net = tn.model("fission-yeast")
    array = sparse.csr_array(net.weights).toarray()
    first, second = (
        tn.screen(net.replace(weights=weights), kinds=KINDS, knockout="remove", threads=threads)
        for weights, threads in ((array, 1), (sparse.csr_array(array), 3))
    )
    assert first.to_dict() == second.to_dict()


@pytest.mark.parametrize(
    ("net", "max_steps"),
    [
        (tn.studies.random_network(10, seed=1), None),
        (tn.studies.random_network(10, seed=1), 6),  # most runs do not settle
        (tn.Network(np.roll(np.eye(13), 1, axis=0)), None),  # far more attractors than runs
    ],
)
def test_sampled_intervals_cover_the_exact_distances(net, max_steps):
    exact = tn.screen(net, kinds=KINDS[::2], nodes=[0, 1])
    truth = dict(zip(exact.labels, exact.distances, strict=True))
    for seed in range(5):
        options = {"method": "sample", "runs": 400, "seed": seed, "max_steps": max_steps}
        table = tn.screen(net, kinds=KINDS[::2], nodes=[0, 1], **options).to_frame()
        assert table.perturbation.map(truth).between(table.low, table.high).all()
        assert set(table.method) == {"sampled"}


def test_a_large_network_is_sampled_and_a_harmless_change_scores_nothing():
    net = tn.Network(np.eye(60))
    effects = tn.screen(net, nodes=[0], runs=1000)
    assert (effects.exact, effects.distances.tolist()) == (False, [0, 0])
    assert "name a few markers" in effects.summary()


def test_asynchronous_screen():
    # From 11 and from 00 either node wins, where synchronous updates would cycle.
    toggle = tn.Network([[0, -1], [-1, 0]], names="AB")
    effects = tn.screen(toggle, markers="B", asynchronous=True, method="sample")
    assert all(0.44 < low < 0.5 < high < 0.55 for low, high in effects.intervals)
    assert tn.screen(toggle, markers="B").distances.tolist() == [0.75] * 4
    assert set(effects.to_frame().updates) == {"asynchronous"}


def test_a_change_that_removes_every_steady_state():
    # The nodes agreed, and now chase each other through all four states.
    net = tn.Network([[0, 1], [1, 0]])
    effects = tn.screen(
        net, kinds="flip", asynchronous=True, method="sample", runs=1000, max_steps=20
    )
    assert effects.unsettled.tolist() == [1, 1]
    assert effects.distances == pytest.approx([0.5, 0.5], abs=0.03)


def test_names_stay_text_in_csv(tmp_path):
    tn.screen(tn.Network([[1]], names=["=1+1"])).to_csv(tmp_path / "screen.csv")
    assert "\n'=1+1 off," in (tmp_path / "screen.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": "knock"}, "`kinds` must be one of"),
        ({"added_weights": 1}, 'needs "addition"'),
        ({"kinds": "addition", "added_weights": [1, 0]}, "other than 0"),
        ({"kinds": []}, "`kinds` is empty"),
        ({"kinds": None}, "`kinds` must be one of"),
        ({"kinds": "flip", "double": True}, "`double` pairs"),
        ({"markers": ["cln3"]}, "Did you mean 'Cln3'"),
        ({"markers": []}, "`markers` is empty"),
        ({"nodes": "MBF"}, "'MBF' is held"),
        ({"knockout": "delete"}, "`knockout`"),
        ({"method": "exactly"}, "`method` must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        tn.screen(tn.model("budding-yeast").hold({"MBF": "on"}), **options)


def test_too_many_perturbations_are_refused():
    with pytest.raises(tn.TooLarge, match="2,000,000"):
        tn.screen(tn.Network(sparse.eye_array(1000)), double=True)


def test_an_exact_screen_that_cannot_finish_is_refused():
    with pytest.raises(tn.TooLarge, match=r"too large to sweep.*`sample`"):
        tn.screen(tn.studies.random_network(45), method="exact")


def test_the_summary_warns_of_runs_that_did_not_settle():
    ring = tn.Network(np.roll(np.eye(30), 1, axis=0))
    effects = tn.screen(ring, nodes=0, method="sample", runs=50, max_steps=2)
    assert effects.intervals.tolist() == [[0, 1], [0, 1]]
    assert "Up to 100% of a network's runs did not settle" in effects.summary()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_every_missing_edge_is_added_with_each_weight(form):
    weights = np.array([[0, 2, 0], [2, 0, 0], [0, -3, 0]])
    net = tn.Network(form(weights), names="ABC", held={"A": True})
    effects = tn.screen(net, kinds="addition", nodes="C", markers="C")
    edges = "A -> C", "C -> C", "C -> B"
    assert {*effects.labels} == {f"{e} added ({w})" for e in edges for w in ("+2", "-2")}
    strong = tn.screen(net, kinds="addition", nodes="C", markers="C", added_weights=3.5)
    row = strong.labels.index("A -> C added (+3.5)")
    assert {*strong.perturbed(row).edges()} == {*net.edges(), ("A", "C", 3.5)}
    assert (strong.distances[row], strong.activity[row, 0]) == (1, 1)
