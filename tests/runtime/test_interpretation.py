"""Interpreted code means what Numba's compiled code means, or else leaves no trace."""

import itertools
import threading

import numpy as np
import pytest
from numba.cpython.unsafe.numbers import trailing_zeros

from threshnet.runtime import parallel
from threshnet.runtime.interpretation import NeedsCompiling, interpret
from threshnet.runtime.intrinsics import atomic_add
from threshnet.runtime.jit import inlined, kernel


@kernel
def ring_operations(left, right, i, j):
    a, b = left[i], right[j]
    shifts = a << (b & 63), a >> (b & 63), (a > 0) << (b & 31), (a > 0) + (b > 0)
    return (a + b, a - b, a * b, a & b, a | b, a ^ b, 1 - a, 3 * b, a < 7, a == 0), shifts


@kernel
def divisions(left, right, i, j):
    return left[i] // right[j], left[i] % right[j], left[i] / right[j], left[i] * 0.1


def edge_values(dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return np.array([0, 1, 7, 63, high // 2 + 1, high, low, low + 5, low // 3], dtype)


@pytest.mark.parametrize(
    "types", [("i8", "i8"), ("u8", "u8"), ("u8", "i8"), ("i8", "u8"), ("i1", "u4"), ("u1", "u4")]
)
def test_integers_wrap_round_and_mix_as_in_machine_code(types):
    left, right = map(edge_values, types)
    divided = 0
    for places in itertools.product(range(len(left)), repeat=2):
        arguments = left, right, *places
        assert interpret(ring_operations, arguments, 9) == ring_operations(*arguments), places
        try:
            quotients = interpret(divisions, arguments, 9)
        except NeedsCompiling:
            continue
        divided += 1
        assert quotients == divisions(*arguments), places
    assert divided >= 20


@kernel
def casts_and_stores(value, small, words, flags):
    small[0], words[0, 1], flags[0] = value, value, value
    row = words[1]
    row[0], small[1:][0] = ~np.uint64(value), -value
    return np.int8(value), np.uint32(value), trailing_zeros(value), int(value * 0.25), abs(value)


def test_casts_and_stores_keep_the_lowest_bits():
    for value in 0, 5, -1, 200, -(2**63), 2**63 - 1, 2**40:
        ours, theirs = (
            (np.zeros(2, np.int8), np.zeros((2, 2), np.uint64), np.zeros(1, bool)) for _ in "12"
        )
        assert interpret(casts_and_stores, (value, *ours), 9) == casts_and_stores(value, *theirs)
        assert all(map(np.array_equal, ours, theirs))


@inlined
def bump(array, place):
    array[place] += 1


@kernel
def count_up(array, times, last):
    for step in range(times):
        bump(array[1:], step & 1)
    return 1 << last


@kernel
def shares(array):
    array[0] = 7
    atomic_add(array, 1, 1)


@kernel(fastmath={"reassoc"})
def rounds_freely(array):
    array[0] = 7


@pytest.mark.parametrize(
    ("function", "rest", "seconds"),
    [
        (count_up, (10**15, 0), 0.01),
        (count_up, (9, 64), 9),
        (shares, (), 9),
        (rounds_freely, (), 9),
    ],
    ids=["out of time", "undefined shift", "intrinsic", "fastmath"],
)
def test_what_cannot_be_finished_is_taken_back(function, rest, seconds):
    array = np.array([1, 2, 3])
    with pytest.raises(NeedsCompiling):
        interpret(function, (array, *rest), seconds)
    assert array.tolist() == [1, 2, 3]


def test_an_interrupt_reaches_a_worker_thread():
    array, started = np.zeros(3, np.int64), threading.Event()

    def work():
        started.set()
        interpret(count_up, (array, 10**15, 0), 20)

    def interrupted():
        with parallel.thread_pool(1) as pool:
            running.append(pool.submit(work))
            started.wait()
            raise KeyboardInterrupt

    running = []
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert isinstance(running[0].exception(), KeyboardInterrupt)
