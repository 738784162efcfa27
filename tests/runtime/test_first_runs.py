"""A new installation answers without the compiler, gives the same answers, and then compiles."""

import collections
import copy
import importlib
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numba.core.dispatcher import Dispatcher

import threshnet as tn
from tests import oracle
from threshnet.dynamics import projection
from threshnet.dynamics.asynchronous import rules, walks
from threshnet.dynamics.cycles import Cycles
from threshnet.formats.tables.cells import Bounds, Cells
from threshnet.network.ties import can_tie
from threshnet.runtime import first_runs
from threshnet.runtime.interpretation import interpret
from threshnet.runtime.jit import kernel


def same(first, second):
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(same, first, second))
    return np.array_equal(first, second, equal_nan=np.asarray(first).dtype == float)


@pytest.fixture
def comparisons(monkeypatch):
    """Run each interpretable kernel both ways whenever it is called. Count whether they agree."""
    source = Path(tn.__file__).parent
    for file in source.rglob("*.py"):
        if "interpretable=True" in file.read_text(encoding="utf-8"):
            importlib.import_module(".".join(file.relative_to(source.parent).with_suffix("").parts))
    counts = {}

    def both_ways(compiled):
        name = f"{compiled.__module__}.{compiled.__name__}"
        count = counts.setdefault(name, collections.Counter())

        def call(*arguments):
            copies = copy.deepcopy(arguments)
            interpreted, outcome = interpret(compiled, copies, 600), compiled(*arguments)
            count[same((interpreted, copies), (outcome, arguments))] += 1
            return outcome

        return call

    for module in [module for name, module in sys.modules.items() if name.startswith("threshnet.")]:
        for name, value in list(vars(module).items()):
            hook = value._compile_for_args if isinstance(value, Dispatcher) else None
            if getattr(hook, "func", None) is first_runs.interpreted_at_first:
                monkeypatch.setattr(module, name, both_ways(value))
    return counts


def test_every_interpretable_kernel_does_just_what_its_machine_code_does(
    comparisons, cli, tmp_path
):
    """If a kernel is not reached, add a job that calls it."""
    nets = [oracle.random_network(seed) for seed in range(12)]
    nets += [oracle.random_rule_network(seed) for seed in range(6)]
    nets.append(tn.Network([[6, -12], [2**59, 2**58]], [3, 2**57], coding="binary"))
    for net in nets:
        tn.attractors(net, threads=1)
        tn.attractors(net, asynchronous=True, threads=1)
        for count in 2, 70:
            net.form.step(np.random.default_rng(count).random((count, net.size)) < 0.5)
        if net.has_weights:
            assert len(net.real_form.bias) == net.size
            can_tie(net._integer_form(None))
    rng = np.random.default_rng(0)
    ring = tn.Network(np.roll(np.diag([-1] + [1] * 69), 1, axis=0))  # its states take two words
    for net in tn.model("emt-22"), ring, oracle.random_rule_network(1, 18, held=None):
        tn.attractors(net, max_period=2, threads=1)
        tn.attractors(net, asynchronous=True, threads=1)
        pair = rng.integers(2, size=(2, net.size), dtype=np.int8)
        walks.common_successor(rules.rules_of(net.form), *pair, 20)
    tn.control(tn.model("fission-yeast"), {"Ste9": False}, 2, asynchronous=True, threads=1)
    (tmp_path / "table.csv").write_text("a,b,c\n0,0,1\n0,1,1\n0,1,0\n1,1,0\n1,0,0\n")
    assert cli("synthesize", "table.csv", "--as", "cycle", "-o", "net.json").status == 0
    assert tn.Network([[0.1, 0.2], [-1.5, 1 / 3]], [0.3, -1e9]).form.size == 2
    cycles = Cycles.of(6, rng.random((5, 8, 6)) < 0.5)
    projection.pattern_numbers(cycles, np.arange(6) < 1)
    Cells.of(Bounds.of(["a,β,,a", "longer name,β"], ","), [3, 0, 1, 2])
    assert len(comparisons) > 10
    assert {name: count for name, count in comparisons.items() if count.keys() != {True}} == {}


@pytest.fixture
def new_installation(monkeypatch, tmp_path):
    monkeypatch.delenv(first_runs.ALWAYS_COMPILE)
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))
    first_runs._account.cache_clear()
    yield
    first_runs._account.cache_clear()


def counting_kernel():
    @kernel(interpretable=True)
    def count(array, times):
        for _ in range(times):
            array[0] += 1

    return count


def test_a_long_call_is_compiled_and_done_only_once(new_installation):
    count, array = counting_kernel(), np.zeros(1, np.int64)
    count(array, 3)
    assert (array[0], count.signatures) == (3, [])
    count(array, 10**8)
    assert (array[0], len(count.signatures)) == (10**8 + 3, 1)


def test_many_short_calls_end_up_compiled(new_installation):
    count, array = counting_kernel(), np.zeros(1, np.int64)
    for _ in range(10_000):
        count(array, 100)
    assert (array[0], len(count.signatures)) == (10**6, 1)


def test_compiling_spends_the_allowance_of_later_processes_only(new_installation):
    whole = first_runs.seconds_left()
    counting_kernel()(np.zeros(1, np.int64), 10**8)
    assert first_runs.seconds_left() == pytest.approx(whole - first_runs.uncompiled_seconds())
    left = first_runs.seconds_left()
    first_runs._account.cache_clear()
    assert first_runs.seconds_left() < left - 0.002


def test_what_is_spent_is_remembered_by_later_processes(new_installation):
    whole = first_runs.seconds_left()
    for left in whole - 1, whole - 2, 0:
        first_runs._account().charge(1 if left else whole)
        first_runs._account.cache_clear()
        assert first_runs.seconds_left() == pytest.approx(left)
    count = counting_kernel()
    count(np.zeros(1, np.int64), 3)
    assert count.signatures


@pytest.mark.parametrize(
    "command", ["landscape emt-22", "attractors emt-22 --asynchronous", "run c-elegans --json"]
)
def test_a_first_command_compiles_nothing_and_prints_the_same(command, cli, tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), first_runs.ALWAYS_COMPILE: ""}
    program = [sys.executable, "-m", "threshnet", *command.split()]
    printed = subprocess.check_output(program, env=environment, text=True)
    assert [file.name for file in tmp_path.glob("*/*")] == ["first-runs.spent"]
    assert printed == cli(*command.split()).out
