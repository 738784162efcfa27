import math
import pickle
import signal
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.linalg import block_diag

import threshnet as tn
from tests import oracle
from tests.dynamics.search.networks import (
    CASES,
    assert_genuine,
    case_network,
    rings,
    sparse_network,
    sparse_rules,
    sparse_weights,
    true_cycles,
)
from threshnet.dynamics.search import (
    known_cycles,
    listing,
    products,
    reduction,
    strategy,
    writing_out,
)
from threshnet.dynamics.search.unrolling import Path
from threshnet.dynamics.simulation import tally
from threshnet.logic.clauses import Step
from threshnet.runtime.clock import Deadline


@pytest.mark.parametrize("name", ["k3n50s1", "k3n100s1", "k3n200s1", "k5n50s2"])
def test_periods_of_the_reference_cases(name):
    found = tn.attractors(case_network(name))
    assert found.complete
    assert sorted(found.periods) == CASES[name]["periods"]
    assert_genuine(found)


@pytest.mark.parametrize("max_period", [1, 3, 13])
def test_short_periods_of_a_harder_case(max_period):
    found = tn.attractors(
        case_network("k3n200s3" if max_period < 9 else "k5n50s2"), max_period=max_period
    )
    periods = CASES["k3n200s3" if max_period < 9 else "k5n50s2"]["periods"]
    assert found.complete
    assert sorted(found.periods) == [period for period in periods if period <= max_period]


def test_agrees_with_the_landscape_past_the_size_that_is_swept_at_once():
    for seed in range(12):
        net = sparse_network(seed, 24)
        assert oracle.cycle_texts(tn.attractors(net)) == sorted(
            oracle.cycle_texts(tn.landscape(net))
        )


def test_rules_with_inputs_agree_with_the_landscape():
    for seed in range(8):
        blocks = np.array_split(np.random.default_rng(seed).permutation(21), 1 + seed % 3)
        net = sparse_rules(seed, 21, inputs=3, schedule=blocks)
        cycles = sorted(oracle.cycle_texts(tn.landscape(net)))
        assert oracle.cycle_texts(tn.attractors(net)) == cycles, seed
        fixed = [cycle for cycle in cycles if len(cycle) == 1]
        assert oracle.cycle_texts(tn.attractors(net, max_period=1)) == fixed, seed


def test_small_networks_agree_with_the_oracle():
    for seed in range(60):
        net, max_period = oracle.random_network(seed), [None, 1, 2][seed % 3]
        found = tn.attractors(net, max_period=max_period)
        assert oracle.cycle_texts(found) == true_cycles(net, max_period), seed


@pytest.mark.kernels
def test_separate_parts_combine_in_every_phase(monkeypatch):
    monkeypatch.setattr(listing, "_TINY", -1)
    for seed in range(40):
        parts = [oracle.random_network(3 * seed + k, 3).weights for k in range(2)]
        weights = block_diag(*parts, rings(1 + seed % 4).weights)
        net = oracle.random_network(seed, len(weights)).replace(weights=weights, thresholds=0)
        for max_period in None, 2:
            found = tn.attractors(net, max_period=max_period)
            assert found.complete
            assert oracle.cycle_texts(found) == true_cycles(net, max_period), seed


@pytest.mark.parametrize("real", [False, True])
def test_a_hub_with_thirty_inputs(real):
    """A delay line feeds the hub that feeds it. With positive weights the lock-step is stable."""
    rng = np.random.default_rng(1)
    weights = np.zeros((31, 31))
    weights[1:, 0] = 1
    weights[np.arange(11, 31), np.arange(1, 21)] = 3
    weights[0, 1:] = rng.normal(size=30) if real else rng.integers(-9, 10, 30)
    found = tn.attractors(tn.Network(weights))
    assert found.complete
    assert_genuine(found)
    # On a cycle the three layers hold the hub's last three values, so four nodes tell all.
    small = np.eye(4, k=-1)
    small[0, 1:] = weights[0, 1:].reshape(3, 10).sum(axis=1)
    assert sorted(found.periods) == sorted(map(len, true_cycles(tn.Network(small))))


@pytest.mark.parametrize("max_period", [None, 1])
def test_the_limit_is_exact(max_period):
    net = rings(1, 1, 2, 4)
    everything = true_cycles(net, max_period)
    assert tn.attractors(net, max_period=max_period, limit=len(everything)).complete
    for limit in 1, 3, len(everything) - 1:
        found = tn.attractors(net, max_period=max_period, limit=limit)
        assert (found.complete, found.stopped, len(found.attractors)) == (False, "limit", limit)
        assert set(oracle.cycle_texts(found)) < set(everything)


@pytest.mark.parametrize("max_period", [None, 1, 2])
def test_countless_attractors_stop_at_the_limit(max_period):
    for net in tn.model("emt-72"), rings(*[1, 2] * 60):
        found = tn.attractors(net, max_period=max_period, limit=50)
        assert (found.stopped, len(found.attractors), found.methods) == ("limit", 50, ())
        assert_genuine(found)


def test_cycles_that_another_part_makes_too_long_do_not_use_up_the_limit():
    """The twisted ring has periods of 8 alone, which no period 3 can join within 8."""
    twisted = rings(4).weights * [-1, 1, 1, 1]
    net = tn.Network(block_diag(rings(3, 3, 3, 3).weights, twisted))
    found = tn.attractors(net, max_period=8, limit=2**4 * 2)
    assert (found.complete, found.periods.tolist()) == (True, [8] * 32)


def test_parts_past_the_limit_cost_no_further_pairing(monkeypatch):
    joins, joined = [], products._joined
    monkeypatch.setattr(products, "_joined", lambda *given: joins.append(1) or joined(*given))
    found = tn.attractors(tn.Network(-np.eye(200)), limit=100)
    assert (found.stopped, found.periods.tolist()) == ("limit", [2] * 100)
    assert len(joins) == 8  # 2**7 cycles are the first to pass the limit
    assert_genuine(found)


def test_one_part_without_fixed_points_settles_the_matter():
    weights = block_diag(np.eye(40), rings(30).weights * np.r_[-1, np.ones(29)])
    found = tn.attractors(tn.Network(weights), max_period=1, limit=5)
    assert found.complete
    assert len(found.attractors) == 0


@pytest.mark.parametrize("lengths", [(3, 5, 7), (40,)])
def test_cycles_too_long_to_list_are_not_passed_over_in_silence(monkeypatch, lengths):
    monkeypatch.setattr(known_cycles, "_MOST_BYTES", 2000)
    found = tn.attractors(rings(*lengths))
    assert (found.complete, found.stopped) == (False, "memory")
    assert_genuine(found)


def test_the_timeout_also_holds_while_cycles_are_written_out(monkeypatch):
    everything = tn.attractors(rings(3, 5, 7))
    monkeypatch.setattr(listing, "_WRITING_SHARE", 0)
    monkeypatch.setattr(writing_out, "_WEIGHTS_PER_BATCH", 1000)
    found = tn.attractors(rings(3, 5, 7), timeout=100)
    assert (found.stopped, found.evidence) == ("timeout", "partial")
    assert 0 < len(found.attractors) < len(everything.attractors)
    assert_genuine(found)


def test_no_more_cycles_are_paired_than_there_is_time_to_write_out(monkeypatch):
    monkeypatch.setattr(products, "_VALUES_PER_SECOND", 1)
    found = tn.attractors(tn.Network(np.eye(100)), timeout=750)
    assert (found.stopped, len(found.attractors)) == ("timeout", 7)
    assert_genuine(found)


@pytest.mark.parametrize("period", [1, 3])
def test_a_long_chain_of_followers_is_not_simulated(period):
    """A ring feeds a chain of 40,000 nodes, each of which copies the one before."""
    size = 40_000
    before = np.r_[period - 1, np.arange(size - 1)]
    net = tn.Network(
        sparse.csr_array((np.ones(size, int), (np.arange(size), before)), (size, size))
    )
    found = tn.attractors(net, timeout=60)
    assert found.complete
    assert sorted(found.periods) == {1: [1, 1], 3: [1, 1, 3, 3]}[period]
    for attractor in found.attractors:
        assert (np.roll(attractor.states, -1, axis=0) == attractor.states[:, before]).all()


def test_long_phases_look_at_the_clock(monkeypatch):
    form, over = rings(300).form, Deadline(0)
    monkeypatch.setattr(tally, "_WEIGHTS_PER_BATCH", 1)
    for phase in reduction.reduce, Step:
        with pytest.raises(tn.Undecided):
            phase(form, over)
    with pytest.raises(tn.Undecided):
        tally.unroll(form, np.ones((1, 5), np.uint64), np.array([300]), over)
    with Path(form, Deadline(None)) as path:
        path.deadline = over
        with pytest.raises(tn.Undecided):
            next(path.extend(1))


def test_searches_compare_by_value_and_pickle():
    found = tn.attractors(tn.model("emt-72"), limit=500)
    for other in tn.attractors(tn.model("emt-72"), limit=500), pickle.loads(pickle.dumps(found)):
        assert (other, hash(other), other.attractors[7]) == (
            found,
            hash(found),
            found.attractors[7],
        )
    assert found != tn.attractors(tn.model("emt-72"), limit=499)


def test_no_time_at_all_proves_nothing():
    found = tn.attractors(rings(30), timeout=0)
    assert (found.stopped, len(found.attractors)) == ("timeout", 0)


def test_a_timeout_keeps_what_was_found():
    found = tn.attractors(case_network("pm3n50"), timeout=0.5)
    assert (found.complete, found.stopped) == (False, "timeout")
    assert len(found.attractors) > 0
    assert_genuine(found)
    assert "Incomplete" in repr(found)


@pytest.mark.parametrize("max_period", [None, 1])
def test_a_timeout_stops_dense_searches(max_period):
    weights = np.random.default_rng(0).integers(-99, 100, (36 if max_period is None else 90,) * 2)
    found = tn.attractors(tn.Network(weights + weights.T), max_period=max_period, timeout=0.3)
    assert found.stopped == "timeout"
    assert_genuine(found)


def test_a_network_beyond_proof_says_so(monkeypatch):
    monkeypatch.setattr(strategy, "_DENSE_SAT_SECONDS", 0)
    pattern = np.resize([1, -1, -1], 61)
    found = tn.attractors(tn.Network(np.outer(pattern, pattern)))
    assert (found.complete, found.stopped, len(found.attractors)) == (False, "reach", 2)


_INTERRUPTED = """
import signal, threshnet as tn
from tests.dynamics.search.networks import case_network
from threshnet.solvers.sat import Solver

attempt = Solver.attempt
def announce(*arguments):
    Solver.attempt = attempt
    print("solving", flush=True)
    return attempt(*arguments)

signal.signal(signal.SIGINT, signal.default_int_handler)
for _ in range(2):
    Solver.attempt = announce
    try:
        tn.attractors(case_network("pm3n50"))
    except KeyboardInterrupt as interruption:
        found = interruption.found
        print(found.stopped, found.complete, len(found.attractors) > 0, flush=True)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_raises_with_what_was_found_and_works_twice(request):
    program = [sys.executable, "-c", _INTERRUPTED]
    with subprocess.Popen(
        program, stdout=subprocess.PIPE, text=True, cwd=request.config.rootpath
    ) as child:
        for _ in range(2):
            assert child.stdout.readline() == "solving\n"
            child.send_signal(signal.SIGINT)
            assert child.stdout.readline() == "interrupt False True\n"


def test_a_network_that_freezes_needs_no_search():
    weights = np.abs(sparse_weights(np.random.default_rng(0), 500, 3))
    found = tn.attractors(tn.Network(weights, -0.5, coding="binary"))
    assert found.methods == ("reduction",)
    assert oracle.cycle_texts(found) == [("1" * 500,)]


def test_the_result_as_text_table_and_data():
    found = tn.attractors(tn.Network([[0, -1], [-1, 0]]), max_period=2)
    assert repr(found).endswith("no other attractor of period up to 2.")
    assert found.to_frame()["states"].tolist() == ["00 11", "01", "10"]
    assert found.to_dict()["attractors"][0] == {"period": 2, "states": ["00", "11"]}
    none = tn.attractors(tn.Network([[-1]]), max_period=1)
    assert (none.complete, len(none.to_frame()), none.to_dict()["attractors"]) == (True, 0, [])


@pytest.mark.parametrize(
    "options",
    [
        {"max_period": 0},
        {"max_period": 1.5},
        {"limit": 0},
        {"timeout": -1},
        {"timeout": math.nan},
        {"threads": 0},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        tn.attractors(rings(2), **options)
