import itertools
import json
import pickle
from decimal import Decimal

import numpy as np
import pytest
import scipy.sparse

import threshnet as tn
from tests.dynamics.asynchronous import oracle
from tests.dynamics.asynchronous.networks import CASES, case_network, small_network, sparse_network
from tests.dynamics.search.networks import sparse_weights
from threshnet.dynamics import Interrupted
from threshnet.dynamics.asynchronous import (
    candidates,
    exhaustive,
    extent,
    fixed_points,
    job,
    survivors,
    wiring,
)
from threshnet.dynamics.asynchronous.rules import rules_of
from threshnet.formats.attractor_json import json_pieces
from threshnet.network import to_text


def search(net, **options):
    return tn.attractors(net, asynchronous=True, **options)


def described(found):
    assert found.complete
    return [(to_text(a.states), a.size, str(a.subcube)) for a in found.attractors]


def truth(net):
    return [(states, len(states), oracle.subcube(states)) for states in oracle.attractors(net)]


def chaotic(size=200):
    return tn.Network(sparse_weights(np.random.default_rng(0), size, 5))


@pytest.fixture
def without_bit_sets(monkeypatch):
    """Make small networks take the paths of large ones."""
    monkeypatch.setattr(exhaustive, "_SMALL", 0)
    monkeypatch.setattr(exhaustive, "_SMALL_IF_DENSE", 0)
    monkeypatch.setattr(exhaustive, "_MOST_CHOSEN", 1)
    monkeypatch.setattr(wiring, "_SMALLEST_PART", 1)
    monkeypatch.setattr(survivors, "_SMALL_HULL", 2)
    monkeypatch.setattr(survivors, "_EFFORTS", ((1, 2, 0), (4, 1 << 12, 0)))


@pytest.mark.parametrize("name", CASES)
def test_reference_case(name):
    case, found = CASES[name], search(case_network(name), limit=10_000)
    assert found.fixed_point_count == case["fixed_points"]
    assert found.all_complex_listed
    assert found.complete == (case["fixed_points"] < 10_000)
    sets = sorted(found.listing.complex.values(), key=lambda found: str(found.subcube))
    assert [str(found.subcube) for found in sets] == [c["subcube"] for c in case["complex"]]
    for found, expected in zip(sets, case["complex"], strict=True):
        if expected["size"] <= extent.MOST_LISTED:  # the one larger size is out of reach
            assert found.size == expected["size"]


@pytest.mark.kernels
def test_bit_sets_agree_with_the_oracle():
    for net in [*map(small_network, range(60)), small_network(2, 11), sparse_network(1, 11)]:
        assert described(search(net)) == truth(net), net


@pytest.mark.kernels
@pytest.mark.usefixtures("without_bit_sets")
def test_candidates_agree_with_the_oracle():
    hard = map(case_network, ["motif-avoidant-6", "two-in-one-trap-space-4"])
    sparse = (sparse_network(seed, 4 + seed % 5) for seed in range(40))
    for net in itertools.chain(hard, sparse, map(small_network, range(60, 100))):
        assert described(search(net)) == truth(net), net


def test_the_two_methods_agree_beyond_the_oracle(request):
    nets = [sparse_network(seed, 14 + seed % 9) for seed in range(60)]
    nets += [small_network(2 * seed, 14) for seed in range(20)]  # some are dense, with wide weights

    def outline(found):
        assert found.complete
        return sorted((str(a.subcube), a.size) for a in found.attractors)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(exhaustive, "_SMALL", 30)
        by_bit_sets = [outline(search(net)) for net in nets]
    request.getfixturevalue("without_bit_sets")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(survivors, "_EFFORTS", ((64, 1 << 20, 0),))
        patch.setattr(candidates, "_VALUES_A_TURN", 0)  # so that it pauses and splits often
        assert [outline(search(net)) for net in nets] == by_bit_sets


@pytest.mark.kernels
def test_sizes_by_listing_states_agree_with_the_oracle(monkeypatch):
    monkeypatch.setattr(extent, "_MARKED_PER_LISTED", -30)
    monkeypatch.setattr(extent, "_SMALL", 0)
    for net in (sparse_network(seed, 8) for seed in range(40, 60)):
        assert sorted(described(search(net))) == truth(net), net


def test_independent_parts_multiply():
    """Each part has a switch, which lets three nodes in a ring of inhibitions oscillate."""
    rules = {}
    for k in range(5):
        rules |= {f"A{k}": f"S{k} & !C{k}", f"B{k}": f"S{k} & !A{k}", f"C{k}": f"S{k} & !B{k}"}
    found = search(tn.Network.from_rules(rules))
    assert found.complete
    assert sorted(found.sizes) == sorted(6 ** sum(on) for on in itertools.product((0, 1), repeat=5))


def test_a_size_past_64_bits_is_exact():
    chain = {"x0": "!x0"} | {f"x{k}": f"x{k - 1}" for k in range(1, 100)}
    found = search(tn.Network.from_rules(chain))
    (attractor,) = found.attractors
    assert (attractor.size, str(attractor.subcube)) == (2**100, "?" * 100)
    assert attractor.states is attractor.period is None
    assert found.to_dict()["attractors"][0]["size"] == 2**100


def test_a_size_of_thousands_of_digits_prints():
    size = 15_000
    found = search(tn.Network(-scipy.sparse.eye_array(size, format="csr")))
    assert found.attractors[0].size == 2**size
    assert f"size={Decimal(2**size)}," in repr(found.attractors[0])


def test_what_is_not_proved_is_none(monkeypatch):
    monkeypatch.setattr(extent.Extent, "_reached", lambda *_: None)
    found = search(case_network("motif-avoidant-6"))
    (attractor,) = (a for a in found.attractors if a.period is None)
    assert attractor.size is attractor.subcube is attractor.states is attractor.activity is None
    assert to_text(attractor.state)[0] in max(oracle.attractors(found.network), key=len)
    entry = next(entry for entry in found.to_dict()["attractors"] if entry["period"] is None)
    assert entry["size"] is entry["subcube"] is entry["states"] is None


def test_a_survivor_that_cannot_be_decided_leaves_the_search_incomplete(monkeypatch, request):
    request.getfixturevalue("without_bit_sets")
    monkeypatch.setattr(survivors, "_EFFORTS", ((1, 1, 0),))
    found = search(case_network("two-in-one-trap-space-4"))
    assert (found.stopped, found.evidence, len(found.attractors)) == ("reach", "partial", 0)
    assert not found.all_complex_listed


def test_symmetric_weights_have_only_fixed_points():
    weights = np.triu(np.random.default_rng(0).integers(-9, 10, (20, 20)))
    weights += weights.T
    np.fill_diagonal(weights, 0)
    for tie in ("keep", "on", "off"):
        found = search(net := tn.Network(weights, 1, tie=tie))
        assert "energy" in found.methods
        assert (found.complete, len(found.attractors)) == (True, tn.count_fixed_points(net))
    weights[0, 0] = -1000
    assert search(tn.Network(weights)).complex_count > 0


def test_hard_fixed_points_go_to_the_synchronous_search(monkeypatch, request):
    nets = list(map(small_network, range(12)))
    request.getfixturevalue("without_bit_sets")
    monkeypatch.setattr(candidates, "_VALUES_A_TURN", 0)
    monkeypatch.setattr(fixed_points, "_TURNS", 0)
    for net in nets:
        assert described(search(net)) == truth(net), net


def test_mirror_images_are_listed():
    weights = sparse_weights(np.random.default_rng(3), 18, 3)
    weights[0] = 0
    net = tn.Network(weights)
    halves = [a for on in (0, 1) for a in described(search(net.hold({"x0": on})))]
    assert described(search(net)) == sorted(halves)


@pytest.mark.parametrize("limit", [1, 8, 50, 111])
def test_the_limit_cuts_the_list_but_not_the_count(limit):
    found = search(case_network("emt26"), limit=limit)
    assert (found.stopped, len(found.attractors), found.fixed_point_count) == ("limit", limit, 104)
    assert (found.complex_count, found.all_complex_listed) == (min(limit, 8), limit >= 8)
    assert ("proved" in found.verdict()) == (limit >= 8)


def test_fixed_points_are_counted_without_being_listed():
    found = search(tn.Network(np.eye(70)), limit=5)
    assert (found.fixed_point_count, len(found.attractors)) == (2**70, 5)


def test_max_period_1_asks_for_fixed_points():
    found = search(case_network("emt26"), max_period=1)
    assert (found.complete, len(found.attractors), found.all_complex_listed) == (True, 104, False)
    with pytest.raises(ValueError, match="no period"):
        search(found.network, max_period=2)


def test_time_runs_out():
    found = search(case_network("emt26"), timeout=0)
    assert (found.stopped, found.fixed_point_count, len(found.attractors)) == ("timeout", None, 0)
    assert search(chaotic(), timeout=0.3).stopped == "timeout"


def test_a_chaotic_network_stays_unproved(monkeypatch):
    monkeypatch.setattr(job, "PATIENCE", 0.2)
    found = search(chaotic())
    assert (found.stopped, found.complete) == ("reach", False)
    assert "Incomplete" in found.summary()


def test_ctrl_c_keeps_what_was_found():
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(Interrupted) as caught:
        search(case_network("emt72"), limit=10, progress=interrupt)
    assert (caught.value.found.stopped, len(caught.value.found.attractors)) == ("interrupt", 10)


def test_results_are_values(monkeypatch):
    monkeypatch.setattr(candidates, "_VALUES_A_TURN", 0)
    net = case_network("k4-60-3-spin")
    found, again = search(net, threads=1), search(net, threads=3)
    text = json.dumps(found.to_dict(), allow_nan=False)
    assert "".join(json_pieces(found)) == text
    assert found == again == pickle.loads(pickle.dumps(found))
    assert hash(found) == hash(again)


@pytest.mark.kernels
def test_the_quick_bound_on_a_size_never_exceeds_it():
    shown = 0
    for seed in range(60):
        net = small_network(seed, 6)
        for attractor in tn.attractors(net, asynchronous=True).attractors:
            given = rules_of(net.form), (attractor.states[0] > 0).view(np.int8)
            assert not extent._surely_more(*given, attractor.size), seed
            shown += extent._surely_more(*given, 2)
    assert shown


def test_an_attractor_with_many_independent_moves_is_not_listed(monkeypatch):
    listed, reachable = [], extent.Reachable
    monkeypatch.setattr(extent, "Reachable", lambda *how: listed.append(how[2]) or reachable(*how))
    net = tn.Network.from_rules({f"x{k}": f"!(x{k} & x{(k + 1) % 300})" for k in range(300)})
    assert extent.Extent(rules_of(net.form), np.ones(300, np.int8)).size is None
    assert max(listed) < 10_000
