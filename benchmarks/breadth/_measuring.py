"""Finding the jobs, and measuring one of them."""

import functools
import gc
import importlib
import pkgutil
import time
import tracemalloc

import numpy as np

from benchmarks import breadth
from benchmarks.harness import best_run, best_time, cpu_time
from benchmarks.worker import Timed

MODULES = [found.name for found in pkgutil.iter_modules(breadth.__path__) if found.name[0] != "_"]


def cases_of(module):
    return importlib.import_module(f"{breadth.__name__}.{module}").CASES


def traced(work, clock):
    """The most that Python, NumPy and Numba hold at once during a call, with its seconds."""
    tracemalloc.start()
    seconds = best_time(work, repeats=1, clock=clock)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return Timed(peak, seconds)


def measure(module, number, seed, cpu):
    """Our three times, the peer's two with whether it finished, and our last two peaks of memory.

    A command has no peaks, since its memory is not seen from here.
    """
    case, clock = cases_of(module)[number], cpu_time if cpu else time.perf_counter
    timed = functools.partial(best_run, repeats=7, budget=0.1, clock=clock)
    times, peers, peaks, start = [], [], [], clock()
    for position, size in enumerate(case.sizes):
        ours, peer = case.prepare(size, np.random.default_rng(seed))
        gc.freeze()  # so that no job pays for the collector's walk through all that is imported
        # The first call compiles and imports, and touches fresh pages, which may be slow.
        if position == 0:
            ours()
        elif not case.is_command:
            peaks.append(traced(ours, clock))
        if len(peaks) == 2 and 0.3 < peaks[1].seconds < 13 * times[1]:
            times.append(peaks[1].seconds)  # tracing cost little, so a long call is not repeated
            break
        answer, seconds, _ = timed(ours)
        if peer and position < 2:
            theirs, others, finished = timed(peer)
            if others < 2 * seconds < 0.5:  # a close result should not rest on few calls
                seconds, others = min(seconds, timed(ours)[1]), min(others, timed(peer)[1])
            if case.agree and finished and not case.agree(answer, theirs):
                raise AssertionError(f"The answers differ at {size:,} {case.unit}.")
            peers.append((others, finished))
        times.append(seconds)
    gc.unfreeze()
    return Timed((times, peers, [peak.answer for peak in peaks]), clock() - start)
