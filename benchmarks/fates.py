"""Exact asynchronous fates and activity, against stepping a SciPy sparse matrix.

Run with `python -m benchmarks.fates`. SciPy's time includes building its matrix, and it is told
where the attractors are. threshnet's time includes finding them.
"""

import numpy as np

import threshnet as tn
from benchmarks.baseline import by_scipy
from benchmarks.harness import best_time, duration, print_table, random_weights


def moves_of(net):
    """A matrix with a 1 for each move, from column to row. State s has node k on in bit k."""
    states = by_scipy.all_states(net.size)
    return by_scipy.moves_of(net.form.step(states) != states)


def numbers_of(attractor):
    return (attractor.states > 0) @ (1 << np.arange(attractor.network.size))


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
        f"Fates, {name}",
        lambda: ours().fractions,
        lambda: by_scipy.absorbed(moves_of(net), [*map(numbers_of, attractors)]),
    )


def activity_row(size):
    net = dense(size, lambda found: found.attractors[0].size > 2 ** (size - 1))

    def attractor():
        return tn.attractors(net, asynchronous=True, threads=1).attractors[0]

    return compared(
        f"Activity, dense N = {size}",
        lambda: attractor().activity,
        lambda: by_scipy.activity_in(moves_of(net), numbers_of(attractor())),
    )


def rows():
    yield fates_row("budding yeast", tn.model("budding-yeast"))
    yield fates_row("EMT-22", tn.model("emt-22"))
    yield fates_row("dense N = 16", dense(16, lambda found: len(found.attractors) > 2))
    yield activity_row(16)


if __name__ == "__main__":
    print_table(["Work, on one thread", "threshnet", "SciPy", "Ratio"], rows())
