"""Exact asynchronous fates and activity, against stepping a SciPy sparse matrix.

Run with `python -m benchmarks.fates`. SciPy's time includes building its matrix, and it is told
where the attractors are. threshnet's time includes finding them.
"""

import numpy as np
from scipy import sparse

import threshnet as tn
from benchmarks.harness import best_time, duration, print_table, random_weights


def moves_of(net):
    """A matrix with a 1 for each move, from column to row. State s has node k on in bit k."""
    numbers = np.arange(1 << net.size, dtype=np.int32)
    states = (numbers[:, None] >> np.arange(net.size, dtype=np.int32) & 1).astype(bool)
    sources, nodes = (net.form.step(states) != states).nonzero()
    starts = sources.searchsorted(np.arange(len(numbers) + 1))
    targets = (sources ^ 1 << nodes).astype(np.int32)
    columns = np.ones(len(targets)), targets, starts.astype(np.int32)
    return sparse.csc_array(columns, shape=(len(numbers), len(numbers)))


def numbers_of(attractor):
    return (attractor.states > 0) @ (1 << np.arange(attractor.network.size))


def scipy_fates(net, attractors):
    """Step the chain of moves until at most 1e-9 is still moving."""
    moves, sets = moves_of(net), [*map(numbers_of, attractors)]
    transient = np.ones(1 << net.size, bool)
    transient[np.concatenate(sets)] = False
    shares = transient / np.maximum(np.diff(moves.indptr), 1)
    mass, resting = np.full(len(shares), 1 / len(shares)), np.flatnonzero(~transient)
    while mass.sum(where=transient) > 1e-9:
        kept, mass = mass[resting], moves @ (mass * shares)
        mass[resting] += kept
    return np.array([mass[states].sum() for states in sets])


def scipy_activity(net, attractor):
    """Step the chain of picks until it changes by less than 1e-12."""
    moves, chances, change = moves_of(net), np.zeros(1 << net.size), 1
    chances[numbers_of(attractor)], degrees = 1 / attractor.size, np.diff(moves.indptr)
    while np.abs(change).sum() > 1e-12:
        change = (moves @ chances - degrees * chances) / net.size
        chances += change
    return np.array([chances @ (np.arange(len(chances)) >> k & 1) for k in range(net.size)])


def dense(size, wanted):
    """The first seeded network whose attractors are as wanted."""
    for seed in range(100, 1000):
        rng = np.random.default_rng(seed)
        net = tn.Network(random_weights(rng, size), rng.integers(-500, 500, size))
        if wanted(tn.attractors(net, asynchronous=True)):
            return net
    raise AssertionError


def compared(name, ours, peer):
    found, wanted = [ours()], []
    own_time = best_time(ours)
    peer_time = best_time(lambda: wanted.append(peer()), repeats=1)
    np.testing.assert_allclose(found[0], wanted[0], atol=2e-9, rtol=0)
    return name, duration(own_time), duration(peer_time), f"{peer_time / own_time:,.0f}x"


def fates_row(name, net):
    def ours():
        return tn.landscape(net, asynchronous=True, threads=1, progress=False)

    attractors = ours().attractors
    return compared(
        f"Fates, {name}", lambda: ours().fractions, lambda: scipy_fates(net, attractors)
    )


def activity_row(size):
    net = dense(size, lambda found: found.attractors[0].size > 2 ** (size - 1))

    def attractor():
        return tn.attractors(net, asynchronous=True, threads=1).attractors[0]

    return compared(
        f"Activity, dense N = {size}",
        lambda: attractor().activity,
        lambda: scipy_activity(net, attractor()),
    )


def rows():
    yield fates_row("budding yeast", tn.model("budding-yeast"))
    yield fates_row("EMT-22", tn.model("emt-22"))
    yield fates_row("dense N = 16", dense(16, lambda found: len(found.attractors) > 2))
    yield activity_row(16)


if __name__ == "__main__":
    print_table(["Work, on one thread", "threshnet", "SciPy", "Ratio"], rows())
