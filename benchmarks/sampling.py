"""Asynchronous sampling of sclc-33, beside a plain one-thread Numba loop."""

import argparse

import numba
import numpy as np
from scipy import sparse

import threshnet as tn
from benchmarks.harness import best_time, duration, print_table


@numba.njit
def _wanted(indptr, sources, weights, state, neuron):
    drive = 0
    for k in range(indptr[neuron], indptr[neuron + 1]):
        drive += weights[k] * state[sources[k]]
    return 1 if drive > 0 else -1 if drive < 0 else state[neuron]


@numba.njit
def _plain_runs(indptr, sources, weights, runs, rng):
    size = len(indptr) - 1
    ends = np.empty((runs, size), np.int8)
    for state in ends:
        for neuron in range(size):
            state[neuron] = 1 if rng.random() < 0.5 else -1
        for _ in range(1000):
            for _update in range(size):
                neuron = int(rng.random() * size)
                state[neuron] = _wanted(indptr, sources, weights, state, neuron)
            for neuron in range(size):
                if _wanted(indptr, sources, weights, state, neuron) != state[neuron]:
                    break
            else:
                break
    return ends


def plain_loop(net, runs, seed):
    """The peer, for spins without thresholds: recompute the chosen neuron's input from its edges,
    and test for a fixed point after every N updates. It does not count its ends.
    """
    rows = sparse.csr_array(net.weights)
    arrays = rows.indptr.astype(np.uint32), rows.indices.astype(np.uint32), rows.data
    return lambda: _plain_runs(*arrays, runs, np.random.default_rng(seed))


def measure(name, runs, seed):
    net = tn.model(name)

    def ours(threads):
        return lambda: tn.sample(net, runs, seed=seed, asynchronous=True, threads=threads).intervals

    peer, one, every = map(best_time, (plain_loop(net, runs, seed), ours(1), ours(None)))
    cells = (f"{duration(seconds)} ({peer / seconds:.1f}x)" for seconds in (one, every))
    return name, f"{runs:,}", duration(peer), *cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed = parser.parse_args().seed
    plain_loop(tn.model("sclc-33"), 1, seed)()
    jobs = ("sclc-33", 2**20), ("emt-22", 2**18)
    header = "Network (goal: 5x on sclc-33)", "Runs", "Plain loop", "One thread", "All cores"
    print_table(header, (measure(*job, seed) for job in jobs))


if __name__ == "__main__":
    main()
