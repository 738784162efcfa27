"""Sampled time courses, against a plain Glauber loop, dwave-samplers and MaBoSS.

The variable PEERS names a Python that has dwave-samplers and cmaboss. threshnet's time is that of
the whole call and of reading `activity`, on a network that has not been simulated before. The
peers' times leave their set-up out.
"""

import argparse
import time

import numpy as np
from scipy import sparse

import threshnet as tn
from benchmarks.baseline.glauber import ns_per_update
from benchmarks.harness import SCRATCH, best_time, duration, elsewhere, print_table
from threshnet.runtime.parallel import thread_count

SIZE = 1000
PATTERNS = np.random.default_rng(0).choice([-1, 1], (50, SIZE))
HEBB = (PATTERNS.T @ PATTERNS - 50 * np.eye(SIZE)) / SIZE
_UPPER = np.triu(np.random.default_rng(1).normal(size=(SIZE, SIZE)), 1) / np.sqrt(SIZE)
GAUSSIAN = _UPPER + _UPPER.T


def ours(net, steps, repeats=3, **how):
    """The least CPU time of some calls on one thread, and the course."""
    times = []
    for _ in range(repeats):
        fresh, began = net.replace(), time.process_time()
        course = tn.simulate(fresh, steps, asynchronous=True, threads=1, progress=False, **how)
        _ = course.activity
        times.append(time.process_time() - began)
    return min(times), course


def dense():
    def row(name, weights, temperature):
        how = {"start": PATTERNS[0], "temperature": temperature, "runs": 4}
        seconds, course = ours(tn.Network(weights), 5000, 4, **how)
        last, each = course.last_states, 1e9 * seconds / (4 * 5000 * SIZE)
        np.savez(path := SCRATCH / "weights.npz", weights, PATTERNS[0])
        energy, peer, _ = elsewhere("by_dwave.last_energy", path, temperature, 3000, patience=60)
        assert abs(energy + (last @ weights * last).mean() / 2) < 0.12
        others = ns_per_update(weights, temperature, 1000, PATTERNS[0]), 1e9 * peer / (3000 * SIZE)
        return name, f"{each:.1f}", *(f"{other:.0f} ({other / each:.1f}x)" for other in others)

    cases = ("Hebb", HEBB, 0.4), ("Hebb", HEBB, 1.0), ("Gaussian", GAUSSIAN, 1.0)
    header = ["Nanoseconds a pick, N = 1000", "threshnet", "Plain loop", "dwave-samplers"]
    print_table(header, (row(f"{name}, T = {heat}", w, heat) for name, w, heat in cases))


def logic():
    def row(runs):
        seconds, course = ours(net, 20, runs=runs)
        last, peer, _ = elsewhere("by_maboss.last_activity", path, runs, patience=60)
        found = np.array([last.get(name, 0) for name in names])
        assert abs(found - course.activity[-1]).max() < 4 / np.sqrt(runs)
        return f"{runs:,}", duration(seconds), f"{duration(peer)} ({peer / seconds:.0f}x)"

    net = tn.model("emt-22")
    names = [f"x{node}" for node in range(net.size)]
    tn.write(net.replace(names=names), path := SCRATCH / "emt.bnet")
    print_table(["Runs of emt-22, 20 steps", "threshnet", "MaBoSS"], map(row, (1000, 10_000)))


def edges():
    def row(size, degree):
        rng, count = np.random.default_rng(0), size * degree
        ends = np.arange(size).repeat(degree), rng.integers(size, size=count)
        net = tn.Network(sparse.coo_array((rng.normal(size=count), ends), shape=(size, size)))
        steps = 20 * 10**6 // size
        seconds, _ = ours(net, steps, 2, temperature=1, runs=1)
        return f"{size:,}", degree, f"{steps:,}", f"{1e9 * seconds / (steps * size):.0f}"

    cases = (10**4, 5), (10**4, 50), (10**5, 5), (10**6, 5)
    header = ["Nodes", "In-degree", "Steps", "Nanoseconds a pick, T = 1"]
    print_table(header, (row(*case) for case in cases))


def cores():
    def row(name, net, steps, **how):
        def timed(threads):
            rest = how | {"asynchronous": True, "threads": threads, "progress": False}
            return best_time(lambda: tn.simulate(net, steps, **rest))

        one, every = timed(1), timed(None)
        return name, duration(one), f"{duration(every)} ({one / every:.1f}x)"

    rows = (
        row("Hebb, T = 1.0, 256 runs of 200 steps", tn.Network(HEBB), 200, temperature=1, runs=256),
        row("emt-22, 500,000 runs of 20 steps", tn.model("emt-22"), 20, runs=500_000),
    )
    print_table(["Wall time", "One thread", f"{thread_count(None)} threads"], rows)


TABLES = {table.__name__: table for table in (dense, logic, edges, cores)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=TABLES)
    for table in parser.parse_args().tables:
        TABLES[table]()
