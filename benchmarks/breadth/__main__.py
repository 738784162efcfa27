"""Run the cases whose module or name has one of the given words, or else all."""

import argparse
import importlib
import pkgutil
import tracemalloc

import numpy as np

from benchmarks import breadth
from benchmarks.harness import best_time, duration, print_table


def peak_memory(work):
    """The most that Python, NumPy and Numba hold at once; a child process is not seen."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def measure(case, seed):
    cells, times, peaks = [], [], []
    for position, size in enumerate(case.sizes):
        ours, peer = case.prepare(size, np.random.default_rng([seed, position]))
        if position == 0:
            ours()  # compile and import
        peaks.append(peak_memory(ours))  # first, since fresh pages are slow in a virtual machine
        times.append(best_time(ours, repeats=5, budget=0.3))
        if position < 2:
            ratio = f" ({best_time(peer, repeats=5, budget=1) / times[-1]:.3g}x)" if peer else ""
            cells.append(duration(times[-1]) + ratio)
    sizes = f"{' / '.join(f'{size:,}' for size in case.sizes)} {case.unit}"
    growth = f"{times[2] / times[1]:.1f}x, {peaks[2] / peaks[1]:.1f}x"
    return case.name, sizes, case.peer or "-", *cells, growth


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    modules = [
        found.name for found in pkgutil.iter_modules(breadth.__path__) if found.name[0] != "_"
    ]
    cases = [
        case
        for module in modules
        for case in importlib.import_module(f"{breadth.__name__}.{module}").CASES
        if any(word in f"{module} {case.name}" for word in options.words)
    ]
    header = "Job", "Sizes", "Peer", "Small (speed-up)", "Large", "Tenfold job: time, memory"
    print_table(header, (measure(case, options.seed) for case in cases))


main()
