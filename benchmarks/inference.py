"""Which signs do incomplete data force, in a planted network under a prior that is half false?

Run as `python -m benchmarks.inference [--nodes N] [--seed N]`. Each node has three true inputs, the
prior has as many false edges as true ones, and a tenth of the values are missing. The data are
series of six states from random starts. The planted network fits them, so a forced sign or value
that differs from the planted one would be a bug. The second table also flips some values, and the
third gives the memory for complete series.
"""

import argparse
import time
import tracemalloc

import numpy as np
from scipy import sparse

import threshnet as tn
from benchmarks.harness import duration, print_table

IN_DEGREE, STEPS = 3, 5


def planted(rng, size):
    """A network in which every edge matters, and a signed prior with as many false edges."""
    targets = np.repeat(np.arange(size), IN_DEGREE)
    sources = np.concatenate([rng.choice(size, IN_DEGREE, replace=False) for _ in range(size)])
    others = rng.choice(size * size, 2 * len(targets), replace=False)
    others = others[~np.isin(others, targets * size + sources)][: len(targets)]
    signs = rng.choice([-1, 1], 2 * len(targets))
    cells = np.divmod(np.append(targets * size + sources, others), size)
    weights = sparse.csr_array((signs[: len(targets)], (targets, sources)), shape=(size, size))
    # Most nodes follow the majority of their inputs. The others need one input, or all three.
    network = tn.Network(weights, rng.choice([-2, 0, 0, 0, 0, 2], size))
    return network, sparse.csr_array((signs, cells), shape=(size, size))


def observed(rng, network, transitions, missing=0.1):
    """Series from random starts: complete, and with NaN for a share of the values."""
    states = [rng.choice([-1, 1], (transitions // STEPS, network.size))]
    for _ in range(STEPS):
        states.append(network.step(states[-1]))
    series = np.stack(states, axis=1)
    return series, np.where(rng.random(series.shape) < missing, np.nan, series)


def tally(found, network):
    """How many true signs are forced, and how many false ones."""
    signs = sparse.csr_array(found.signs)
    true = (signs * network.weights > 0).nnz
    return f"{true} of {network.weights.nnz}", signs.nnz - true


def trial(rng, size, transitions, signed):
    network, prior = planted(rng, size)
    complete, series = observed(rng, network, transitions)
    start = time.perf_counter()
    design = tn.synthesize(series, wiring=prior if signed else prior != 0)
    middle = time.perf_counter()
    found = tn.synthesis.forced_signs(design)
    end = time.perf_counter()
    forced = [value for value in design.filled if value.forced]
    right = sum(v.value == complete[v.series, v.row, network.index(v.node)] for v in forced)
    undecided = found.verdicts().count("undecided") + sum(v.forced is None for v in design.filled)
    return [
        "signed" if signed else "unsigned",
        transitions,
        *tally(found, network),
        f"{right} of {len(design.filled)}",
        len(forced) - right,
        undecided,
        duration(middle - start),
        duration(end - middle),
    ]


def noisy_trial(rng, size, transitions, noise):
    network, prior = planted(rng, size)
    _, series = observed(rng, network, transitions)
    series *= np.where(rng.random(series.shape) < noise, -1, 1)
    design = tn.synthesize(series, wiring=prior, best_fit=True)
    for tolerance in range(3):
        start = time.perf_counter()
        found = tn.synthesis.forced_signs(design, tolerance=tolerance)
        seconds, left = time.perf_counter() - start, found.verdicts().count("undecided")
        yield [
            f"{noise:.1%}",
            transitions,
            tolerance,
            *tally(found, network),
            left,
            duration(seconds),
        ]


def memory_trial(rng, size, transitions=50):
    network, prior = planted(rng, size)
    series, _ = observed(rng, network, transitions)
    tracemalloc.start()
    tn.synthesize(series, wiring=prior)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return [f"{size:,}", f"{prior.nnz:,}", transitions, f"{peak / 1e6:.1f} MB"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--transitions", type=int, nargs="+", default=[20, 50, 100, 200])
    options = parser.parse_args()
    trial(np.random.default_rng(0), 20, 20, signed=True)  # loads the kernels
    rows = [
        trial(np.random.default_rng(options.seed), options.nodes, transitions, signed)
        for signed in (True, False)
        for transitions in options.transitions
    ]
    header = ["prior", "transitions", "true signs forced", "false signs forced"]
    header += ["true values forced", "false values forced", "undecided"]
    print_table([*header, "synthesize", "forced_signs"], rows)
    rng = np.random.default_rng(options.seed)
    header = ["values flipped", "transitions", "tolerance", *header[2:4], "undecided"]
    rows = [row for noise in (0.005, 0.02) for row in noisy_trial(rng, options.nodes, 100, noise)]
    print_table([*header, "forced_signs"], rows)
    rows = [memory_trial(rng, size) for size in (2000, 20_000)]
    print_table(["nodes", "edges in the prior", "transitions", "peak allocated"], rows)


if __name__ == "__main__":
    main()
