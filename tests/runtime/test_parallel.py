"""Errors and Ctrl-C in a pool of threads."""

import threading

import pytest

from threshnet.runtime.parallel import thread_pool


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
