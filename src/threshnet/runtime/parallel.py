"""Spreading pieces of work over threads or a Dask cluster.

Kernels release the GIL and run from a pool that lives for one call. Numba's own `prange` would
kill a forked child, or abort when two threads call at once, depending on its threading layer.
"""

import concurrent.futures
import contextlib
import functools
import itertools
import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.cluster import executor_of, slot_count
from threshnet.runtime.control_groups import cpu_limits

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# In a thread of a pool, `interrupts` has an event for that pool and for each pool around it.
_this_thread = threading.local()


def thread_count(threads: int | None) -> int:
    """The number that a `threads` option stands for. None is every core that may be used."""
    if threads is not None:
        return whole_number("threads", threads, least=1)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *_cpu_limits()])


_cpu_limits = functools.cache(cpu_limits)  # reading them takes longer than a small sweep


@contextlib.contextmanager
def thread_pool(workers: int, *, wait: bool = True) -> Iterator[concurrent.futures.Executor]:
    """Yield a pool whose threads learn of a Ctrl-C in the block, through `check_interrupt`.

    Leaving the block waits for the threads, unless `wait` is False.
    """
    interrupt = threading.Event()
    interrupts = *getattr(_this_thread, "interrupts", ()), interrupt
    pool = concurrent.futures.ThreadPoolExecutor(
        workers, "threshnet", lambda: setattr(_this_thread, "interrupts", interrupts)
    )
    try:
        yield pool
    except BaseException as error:
        # A Ctrl-C while `threading` waits for a new thread can leave a lock released. The second
        # release then fails, and that error takes the place of the Ctrl-C.
        if type(error) is RuntimeError and isinstance(error.__context__, KeyboardInterrupt):
            interrupt.set()
            raise error.__context__ from None
        # After an ordinary error, such as a timeout, a compilation is finished for the next call.
        if not isinstance(error, Exception):
            interrupt.set()
        raise
    finally:
        try:
            pool.shutdown(wait)
        except KeyboardInterrupt:
            interrupt.set()
            raise


def check_interrupt() -> None:
    """In a thread of a `thread_pool`, raise `KeyboardInterrupt` if the pool's owner got one."""
    if any(interrupt.is_set() for interrupt in getattr(_this_thread, "interrupts", ())):
        raise KeyboardInterrupt


def polling(futures: Sequence[concurrent.futures.Future[Any]], seconds: float) -> Iterator[None]:
    """Wait until all futures are done, and yield whenever none has finished for some seconds.

    `concurrent.futures.wait` takes a lock in Python code. After a Ctrl-C at the wrong moment, it
    releases that lock while a worker holds it. A `SimpleQueue` is safe to interrupt.
    """
    finished, left = queue.SimpleQueue[object](), len(futures)
    for future in futures:
        future.add_done_callback(finished.put)
    while left:
        try:
            finished.get(timeout=seconds)
        except queue.Empty:
            yield
        else:
            left -= 1


def spread(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    *,
    threads: int | None = None,
    client: "Client | None" = None,
    deadline: Deadline | None = None,
) -> Generator[tuple[Item, Outcome], None, None]:
    """Yield `(item, function(item))` exactly once for each item, as the calls finish.

    Items are drawn only a little ahead of the work. Ctrl-C, leaving the loop and the `deadline`
    therefore wait only for the calls that are under way, so keep each call short. For a `client`,
    `function` must be picklable.
    """
    workers, waiting, deadline = thread_count(threads), iter(items), deadline or Deadline(None)
    if client is not None:
        with executor_of(client) as executor:
            yield from _drain(executor, function, waiting, lambda: 2 * slot_count(client), deadline)
        return
    first = list(itertools.islice(waiting, 2))
    waiting = itertools.chain(first, waiting)
    if workers == 1 or len(first) < 2:
        for item in waiting:
            deadline.check()
            yield item, function(item)
    else:
        with thread_pool(workers) as pool:
            yield from _drain(pool, function, waiting, lambda: 2 * workers, deadline)


def _drain(
    executor: concurrent.futures.Executor,
    function: Callable[[Item], Outcome],
    waiting: Iterable[Item],
    window: Callable[[], int],
    deadline: Deadline,
) -> Generator[tuple[Item, Outcome], None, None]:
    running: dict[concurrent.futures.Future[Outcome], Item] = {}
    finished = queue.SimpleQueue[concurrent.futures.Future[Outcome]]()  # see `polling` for why
    try:
        while True:
            for item in itertools.islice(waiting, max(0, window() - len(running))):
                running[future := executor.submit(function, item)] = item
                future.add_done_callback(finished.put)
            if not running:
                return
            deadline.check()
            try:  # the timeout lets Ctrl-C through on Windows, and new workers be noticed
                future = finished.get(timeout=0.25)
            except queue.Empty:
                continue
            yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()
