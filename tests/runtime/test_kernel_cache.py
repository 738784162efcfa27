"""The cache never gives machine code of other source, and never stops a kernel from running."""

import importlib
import os
import pickle
import resource
import subprocess
import sys

import numba
import pytest

INNER = """
from typing import NamedTuple
import numpy as np
from numba import types
from threshnet.runtime.jit import inlined, intrinsic, kernel

CONSTANT = 0
ATTRIBUTE = 0
OF_CALLEE = 0
TABLE = np.array([0] * 2000)

class Pair(NamedTuple):
    first: int; second: int

def helper(builder, value): return builder.add(value, value.type(0))

def adding(amount):
    def define(typing, x):
        return x(x), lambda c, b, s, a: b.add(helper(b, a[0]), a[0].type(amount))
    return intrinsic(define)

add = adding(0)

@inlined
def part(default=0): return default

@kernel
def inner(): return 1 + OF_CALLEE
"""
OUTER = """
import inner as module
from inner import CONSTANT, TABLE, Pair, add, inner, part
from threshnet.runtime.jit import kernel

@kernel
def outer(pair):
    return add(inner() + part() + CONSTANT + module.ATTRIBUTE + TABLE[1000] + pair.first)
"""


class Program:
    """Two modules of kernels, which can be imported afresh as a new process would."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "inner.py").write_text(INNER)
        (folder / "outer.py").write_text(OUTER)

    def edit(self, old, new):
        file = self.folder / "inner.py"
        assert old in file.read_text()
        file.write_text(file.read_text().replace(old, new))

    def forget(self):
        for name in "inner", "outer":
            sys.modules.pop(name, None)

    def start(self):
        self.forget()
        return importlib.import_module("outer")

    def run(self, module=None):
        """The kernel's value, and whether it came from the cache."""
        module = module or self.start()
        return module.outer(module.Pair(0, 1)), bool(module.outer.stats.cache_hits)

    def cache_files(self):
        return list((self.folder / "__pycache__").iterdir())


@pytest.fixture
def program(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    program = Program(tmp_path)
    yield program
    program.forget()


def test_every_kind_of_change_in_another_file_is_noticed(program):
    changes = [
        ("return 1", "return 2"),
        ("CONSTANT = 0", "CONSTANT = 1"),
        ("ATTRIBUTE = 0", "ATTRIBUTE = 1"),
        ("OF_CALLEE = 0", "OF_CALLEE = 1"),
        ("[0] * 2000", "[0] * 1000 + [1] + [0] * 999"),
        ("first: int; second: int", "second: int; first: int"),
        ("value.type(0)", "value.type(1)"),
        ("adding(0)", "adding(1)"),
        ("default=0", "default=1"),
    ]
    assert program.run() == (1, False)
    for value, change in enumerate(changes, 2):
        program.edit(*change)
        assert program.run() == (value, False), change
    assert len(program.cache_files()) == 2


def test_another_process_reuses_code_whose_file_was_only_touched(program):
    program.run()
    program.edit("CONSTANT = 0", "# A comment\nUNRELATED = 5\nCONSTANT = 0")
    code = "from outer import *; print(outer(Pair(0, 1)), len(outer.stats.cache_hits))"
    environment = {k: v for k, v in os.environ.items() if k != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-c", code]
    assert subprocess.check_output(command, cwd=program.folder, env=environment) == b"1 1\n"


def test_an_upgrade_between_import_and_first_call(program):
    running = program.start()
    program.edit("return 1", "return 2")
    assert program.run(running) == (1, False)
    assert program.run() == (2, False)


def test_an_upgrade_between_reading_a_module_and_its_decorators(program):
    upgrade = f"open(__file__, 'w').write({INNER.replace('return 1', 'return 2')!r})"
    (program.folder / "inner.py").write_text(upgrade + INNER)
    assert program.run() == (1, False)
    assert program.run() == (2, False)


def test_a_reload_after_a_callee_was_compiled(program):
    running = program.start()
    running.inner()
    program.edit("OF_CALLEE = 0", "OF_CALLEE = 1")
    importlib.reload(running.module)
    assert program.run(running) == (1, False)
    assert program.run() == (2, False)


def test_a_save_that_fails_halfway(program):
    program.run()
    program.edit("return 1", "return 2")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2000, limits[1]))
    try:
        on_a_full_disk = program.run()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert [on_a_full_disk, program.run(), program.run()] == [(2, False), (2, False), (2, True)]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda content: content[:40],
        lambda content: content[:900] + bytes([content[900] ^ 1]) + content[901:],
        lambda content: content[:32] + pickle.GLOBAL + b"a_module_that_moved\nMachine\n.",
    ],
)
def test_a_damaged_or_outdated_file_is_replaced(program, spoil):
    program.run()
    for file in program.cache_files():
        file.write_bytes(spoil(file.read_bytes()))
    assert [program.run(), program.run()] == [(1, False), (1, True)]


def test_kernels_run_with_nowhere_to_cache_them(program, monkeypatch):
    (blocked := program.folder / "__pycache__").touch()  # no folder can be made here, even by root
    monkeypatch.setenv("HOME", str(blocked))
    monkeypatch.setenv("XDG_CACHE_HOME", str(blocked))
    assert [program.run(), program.run()] == [(1, False), (1, False)]
