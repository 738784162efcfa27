import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.linalg import block_diag

import threshnet as tn
from tests import oracle
from tests.dynamics.sweep import networks
from tests.dynamics.sweep.networks import answer
from threshnet.dynamics import Landscape
from threshnet.dynamics.sweep import engine, memo_sizing, walking
from threshnet.dynamics.sweep.assembly import assemble
from threshnet.dynamics.sweep.memo import LOCK, WANTED_DEPTH, WANTED_ENTRIES
from threshnet.dynamics.sweep.plan import plan_sweep
from threshnet.runtime import memory
from threshnet.runtime.clock import Deadline


@pytest.mark.kernels
def test_every_convention_agrees_with_the_oracle():
    for seed in range(700):
        net = oracle.random_network(seed)
        assert answer(tn.landscape(net)) == oracle.landscape(net), seed


def test_without_vector_instructions():
    """In a process of its own, since Numba reads the variable on import."""
    tests = f"{__file__}::test_every_convention_agrees_with_the_oracle"
    environment = os.environ | {"NUMBA_CPU_NAME": "generic"}
    subprocess.run([sys.executable, "-m", "pytest", "-q", tests], env=environment, check=True)


@pytest.mark.kernels
@pytest.mark.parametrize("threads", [1, 5])
@pytest.mark.parametrize("kind", networks.KINDS)
def test_many_blocks_and_threads_agree_with_a_table_of_successors(kind, threads):
    net = networks.of_kind(kind, 19)
    assert answer(tn.landscape(net, threads=threads)) == networks.by_table(kind, 19)


@pytest.mark.kernels
@pytest.mark.parametrize("kind", networks.KINDS)
def test_transients_are_exact_when_runs_reach_a_cycle_unseen(kind, monkeypatch):
    """As in large networks, runs may take several steps before they are first looked up."""

    def first_memo(plan):
        return memo_sizing.first_memo(plan)._replace(level=9, most_unseen=5)

    def empty_workspace():
        return walking.empty_workspace()._replace(unseen=np.array([5]))

    monkeypatch.setattr(engine, "first_memo", first_memo)
    monkeypatch.setattr(engine, "empty_workspace", empty_workspace)
    sweep = engine.Engine(plan_sweep((net := networks.of_kind(kind, 19)).form))
    for threads in 1, 3:  # the second sweep begins with a full memo
        counts = sweep.run(range(sweep.plan.block_count), threads, Deadline(None), lambda _: None)
        land = Landscape(net, *assemble(net.form, sweep.plan, counts))
        assert answer(land) == networks.by_table(kind, 19)


@pytest.mark.kernels
def test_wide_tables_give_what_narrow_ones_do():
    """Constant nodes make the words long, and add one step at most."""
    small = networks.of_kind("dense", 19)
    net = tn.Network(block_diag(small.weights, np.zeros((21, 21))), [*small.thresholds, *[1] * 21])
    basins, transients = networks.by_table("dense", 19)
    land = tn.landscape(net, threads=3)
    assert list(land.basins >> 21) == [basin for _, basin in basins]
    assert list(land.transients[2:] >> 21) == transients[2:]


@pytest.mark.parametrize("size", [25, 30, 33, 48])
def test_wide_words(size):
    """A driver with many followers that nobody reads has the driver's basins, multiplied."""
    for seed in range(12):
        rng = np.random.default_rng([seed, size])
        driver = oracle.random_network(seed, 9, schedule=None, held=None, tie="off")
        weights = block_diag(driver.weights, np.zeros((size - 9, size - 9), int))
        weights[9:, :9] = rng.integers(-(10**6), 10**6, (size - 9, 9))
        order = rng.permutation(size)
        thresholds = np.append(driver.thresholds, np.zeros(size - 9))[order]
        net = driver.replace(weights=weights[order][:, order], thresholds=thresholds, names=None)
        land, small = tn.landscape(net), oracle.fates(driver)
        assert sorted(land.basins >> size - 9) == sorted(b for _, b in oracle.landscape(driver)[0])
        step = oracle.stepper(net)
        for attractor in land.attractors:
            states = list(map(tuple, attractor.states.tolist()))
            assert list(map(step, states)) == states[1:] + states[:1]
            assert len(small[tuple(attractor.states[0][np.argsort(order)[:9]])][0]) == len(states)


@pytest.mark.kernels
def test_near_ties_survive_rounding_into_lanes():
    rng = np.random.default_rng(3)
    for _ in range(40):
        weights = rng.integers(-1, 2, (8, 8)) * 2**50 + rng.integers(-2, 3, (8, 8))
        net = tn.Network(weights, rng.integers(-1, 2, 8), coding=rng.choice(["spin", "binary"]))
        assert answer(tn.landscape(net)) == oracle.landscape(net)


def test_a_node_that_nobody_reads_still_adds_depth():
    assert list(tn.landscape(tn.Network([[1, 0], [1, 0]])).transients) == [2, 2]


def test_disconnected_parts_have_unequal_basins():
    part = [[0, 1], [2, -1]]
    net = tn.Network(block_diag(part, part), [1, -1, 1, -1], coding="binary", tie="off")
    assert list(tn.landscape(net).basins) == [10, 6]


def test_ties_that_break_the_mirror_symmetry():
    land = tn.landscape(tn.Network([[1, -1], [-1, 1]], tie="on"))
    assert land.core_size == 3


@pytest.mark.kernels
def test_networks_that_do_not_contract():
    identity = tn.landscape(tn.Network(np.eye(18)))
    assert (len(identity.attractors), list(identity.transients)) == (2**18, [2**18])
    assert oracle.text(identity.attractors[-3].states[0]) == f"{2**18 - 3:018b}"
    (cycle,) = tn.landscape(networks.full_cycle(18)).attractors
    assert cycle.period == cycle.basin == 2**18


def test_one_path_through_all_states():
    path = networks.full_path(17)
    land = tn.landscape(path)
    assert list(land.transients) == [1] * 2**17
    assert land.attractor_of(-np.ones(17)) == 0


def test_a_full_memo_slows_the_run_and_a_full_core_ends_it(monkeypatch):
    monkeypatch.setattr(memo_sizing, "_FIRST_BITS", 11)
    monkeypatch.setattr(memo_sizing, "_CHEAP_BITS", 11)
    monkeypatch.setattr(memo_sizing, "available_memory", lambda: 0)
    assert answer(tn.landscape(networks.of_kind("dense", 19))) == networks.by_table("dense", 19)
    monkeypatch.setattr(memory, "_ALWAYS_FITS", 0)
    monkeypatch.setattr(memory, "available_memory", lambda: 10**6)
    with pytest.raises(tn.TooLarge, match="core has outgrown memory"):
        tn.landscape(tn.Network(np.eye(19)), threads=2)


def test_attractor_of_and_the_core():
    for seed in range(60):
        net = oracle.random_network(seed)
        land, fates = tn.landscape(net), oracle.fates(net)
        texts = oracle.cycle_texts(land)
        assert [texts[k] for k in land.attractor_of(list(fates))] == [c for c, _ in fates.values()]
        assert set(map(tuple, land.core.tolist())) == {s for s, (_, t) in fates.items() if t == 0}
        assert land.mean_transient == pytest.approx(np.mean([t for _, t in fates.values()]))


def test_calls_from_several_threads():
    nets = [oracle.random_network(seed) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        assert list(map(answer, pool.map(tn.landscape, nets))) == list(map(oracle.landscape, nets))


@pytest.mark.parametrize(
    ("size", "cost"), [(44, "160 hours"), (72, r"10\^7 years"), (2000, r"10\^587")]
)
def test_too_large_is_refused_with_its_cost(size, cost):
    with pytest.raises(tn.TooLarge, match=f"{cost}.*`attractors`.*`sample`"):
        tn.landscape(tn.Network(np.random.default_rng(0).normal(size=(size, size)), 1))


def test_held_nodes_do_not_count_towards_the_limit():
    net = tn.Network(np.eye(100), held=dict.fromkeys(range(2, 100), "on"))
    assert oracle.cycle_texts(tn.landscape(net)) == [
        (a + "1" * 98,) for a in ("00", "01", "10", "11")
    ]


@pytest.mark.parametrize(("size", "timeout"), [(3, 0), (37, 0.2)])
def test_a_timeout_stops_the_sweep(size, timeout):
    with pytest.raises(tn.Undecided, match="longer `timeout`"):
        tn.landscape(networks.of_kind("dense", size), timeout=timeout)


def test_an_interrupt_stops_the_threads():
    """Without the stop, this sweep would go on for many minutes."""

    def interrupt(done, total):
        raise KeyboardInterrupt

    for net in networks.of_kind("dense", 37), networks.full_cycle(34):
        with pytest.raises(KeyboardInterrupt):
            tn.landscape(net, progress=interrupt)


def test_a_memo_that_is_replaced_while_another_thread_has_its_lock(monkeypatch):
    """The new memo packs fates differently, so shortcuts that were kept waiting are void."""
    plan = plan_sweep(networks.of_kind("symmetric", 19).form)
    sweeper, blocks = engine.Engine(plan), range(plan.block_count)
    sweeper.run(blocks[:1], 1, Deadline(None), print)
    memo = sweeper._memo

    def outgrow_while_waiting(seconds):
        memo.status[[WANTED_ENTRIES, WANTED_DEPTH]] = 1, 2 << memo.depth_bits

    memo.status[LOCK] = 1
    monkeypatch.setattr(engine, "time", SimpleNamespace(sleep=outgrow_while_waiting))
    sweeper.run(blocks[1:3], 1, Deadline(None), print)
    assert sweeper._memo.depth_bits > memo.depth_bits
    counts = [
        sorted(each.run(blocks, 1, Deadline(None), print).basins)
        for each in (sweeper, engine.Engine(plan))
    ]
    assert counts[0] == counts[1]
