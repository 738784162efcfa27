"""Errors and Ctrl-C in a pool of threads."""

import threading
import time
from concurrent.futures import Future

import pytest

from threshnet.runtime.parallel import polling, spread, thread_pool


def test_ctrl_c_while_a_lock_is_released_for_waiting_stays_a_ctrl_c():
    def wait_like_an_event():
        lock = threading.Lock()
        with lock:
            lock.release()
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), thread_pool(2):
        wait_like_an_event()


def test_other_errors_leave_a_pool_unchanged():
    with pytest.raises(RuntimeError, match="unlocked"), thread_pool(2):
        threading.Lock().release()


def test_spreading_waits_for_results_without_a_lock_that_ctrl_c_could_break(monkeypatch):
    waits, wait = [], threading.Condition.wait
    outcomes = spread(lambda item: time.sleep(0.005) or item, range(20), threads=2)
    first = next(outcomes)  # by now both threads have started

    def counted_wait(condition, timeout=None):
        waits.append(timeout)
        return wait(condition, timeout)

    monkeypatch.setattr(threading.Condition, "wait", counted_wait)
    assert sorted([first, *outcomes]) == [(item, item) for item in range(20)]
    assert not any(waits)


def test_polling_yields_until_every_future_is_done():
    futures = [Future(), Future()]
    futures[0].set_result(None)
    for turn, _ in enumerate(polling(futures, 0.001)):
        if turn == 2:
            futures[1].set_exception(ValueError())
    assert turn == 2
