"""Finding the jobs, and measuring one of them."""

import importlib
import pkgutil
import time
import tracemalloc

import numpy as np

from benchmarks import breadth
from benchmarks.harness import best_run, cpu_time

MODULES = [found.name for found in pkgutil.iter_modules(breadth.__path__) if found.name[0] != "_"]


def cases_of(module):
    return importlib.import_module(f"{breadth.__name__}.{module}").CASES


def peak_memory(work):
    """The most that Python, NumPy and Numba hold at once."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def measure(module, number, seed, cpu):
    """Our three times, the peer's two with whether it finished, and our last two peaks of memory.

    A command has no peaks, since its memory is not seen from here.
    """
    case, clock = cases_of(module)[number], cpu_time if cpu else time.perf_counter
    times, peers, peaks = [], [], []
    for position, size in enumerate(case.sizes):
        ours, peer = case.prepare(size, np.random.default_rng([seed, position]))
        # The first call compiles and imports, and touches fresh pages, which may be slow.
        if position == 0:
            ours()
        elif not case.name.startswith("threshnet"):
            peaks.append(peak_memory(ours))
        answer, seconds = best_run(ours, repeats=7, budget=0.15, clock=clock)
        times.append(seconds)
        if peer and position < 2:
            theirs = best_run(peer, repeats=7, budget=0.15, clock=clock)
            if theirs.seconds < 2 * seconds < 0.5:  # a close result should not rest on few calls
                theirs = min(theirs, best_run(peer, repeats=1, clock=clock), key=lambda t: t[1])
                times[-1] = min(seconds, best_run(ours, repeats=1, clock=clock).seconds)
            finished = not case.agree or theirs.answer is not None
            if case.agree and finished and not case.agree(answer, theirs.answer):
                raise AssertionError(f"The answers differ at {size:,} {case.unit}.")
            peers.append((theirs.seconds, finished))
    return times, peers, peaks
