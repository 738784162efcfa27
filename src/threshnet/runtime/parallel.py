"""Spreading pieces of work over threads or a Dask cluster.

Kernels release the GIL and run from a pool that lives for one call. Numba's own `prange` would
kill a forked child, or abort when two threads call at once, depending on its threading layer.
"""

import concurrent.futures
import itertools
import os
from collections.abc import Callable, Generator, Iterable
from typing import TYPE_CHECKING, TypeVar

from threshnet.runtime.checks import whole_number
from threshnet.runtime.cluster import executor_of, slot_count

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def thread_count(threads: int | None) -> int:
    """What a `threads` option stands for: by default, every core that this process may use."""
    if threads is not None:
        return whole_number("threads", threads, least=1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spread(
    function: Callable[[Item], Outcome],
    items: Iterable[Item],
    *,
    threads: int | None = None,
    client: "Client | None" = None,
) -> Generator[tuple[Item, Outcome], None, None]:
    """Yield `(item, function(item))` exactly once for each item, as they finish.

    Items are drawn only a little ahead of the work, so Ctrl-C or leaving the loop waits for the
    calls under way alone: keep those short. For a `client`, `function` must be picklable.
    """
    workers, waiting = thread_count(threads), iter(items)
    if client is not None:
        with executor_of(client) as executor:
            yield from _drain(executor, function, waiting, lambda: 2 * slot_count(client))
        return
    first = list(itertools.islice(waiting, 2))
    waiting = itertools.chain(first, waiting)
    if workers == 1 or len(first) < 2:
        yield from ((item, function(item)) for item in waiting)
    else:
        pool = concurrent.futures.ThreadPoolExecutor(workers, thread_name_prefix="threshnet")
        with pool:
            yield from _drain(pool, function, waiting, lambda: 2 * workers)


def _drain(
    executor: concurrent.futures.Executor,
    function: Callable[[Item], Outcome],
    waiting: Iterable[Item],
    window: Callable[[], int],
) -> Generator[tuple[Item, Outcome], None, None]:
    running: dict[concurrent.futures.Future[Outcome], Item] = {}
    try:
        while True:
            for item in itertools.islice(waiting, max(0, window() - len(running))):
                running[executor.submit(function, item)] = item
            if not running:
                return
            # The timeout lets Ctrl-C through on Windows, and new workers be noticed.
            done, _ = concurrent.futures.wait(running, 0.25, concurrent.futures.FIRST_COMPLETED)
            for future in done:
                yield running.pop(future), future.result()
    finally:
        for future in running:
            future.cancel()
