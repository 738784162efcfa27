"""Screens, robustness and ensembles, beside the glue that users write in NumPy and NetworkX."""

import networkx as nx
import numpy as np
from scipy import sparse

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.breadth.sampling import batch_loop, hopfield
from benchmarks.harness import command
from threshnet.studies import (
    derrida,
    random_network,
    reweighted,
    rewired,
    robustness,
    sign_shuffled,
)


def numpy_basins(weights):
    """The basins of a spin network, by a successor table that is squared until it settles."""
    size = len(weights)
    spins = 2.0 * (np.arange(1 << size)[:, None] >> np.arange(size) & 1) - 1
    ahead, least = (spins @ weights.T > 0) @ (1 << np.arange(size)), np.arange(1 << size)
    for _ in range(size):
        least, ahead = np.minimum(least, least[ahead]), ahead[ahead]
    return np.unique(least[ahead], return_counts=True)


def wired(size, rng):
    net = random_network(size, in_degree=3, seed=int(rng.integers(2**32)))
    return net.replace(weights=sparse.csr_array(net.weights))


def exact_screen(size, rng):
    net = random_network(size, seed=int(rng.integers(2**32)))
    return (
        lambda: tn.screen(net, kinds="knockout", knockout="remove").to_frame(),
        lambda: [numpy_basins(net.without(node).weights) for node in net.names],
    )


def added_edges(size, rng):
    net = random_network(size, in_degree=3, seed=int(rng.integers(2**32)))
    weights, itself = net.weights, np.eye(size)
    missing = [(i, j) for i, j in np.argwhere(weights == 0) if 0 in (i, j)]
    return (
        lambda: tn.screen(net, kinds="addition", nodes=0, added_weights=1).to_frame(),
        lambda: [numpy_basins(weights + np.outer(itself[i], itself[j])) for i, j in missing],
    )


def sampled_screen(runs, rng):
    net = tn.model("sclc-33")
    return (
        lambda: tn.screen(net, kinds="knockout", knockout="remove", runs=runs).to_frame(),
        lambda: [batch_loop(net.without(n), rng.choice([-1, 1], (runs, 32))) for n in net.names],
    )


def flips(size, rng):
    found = tn.sample(hopfield(size, rng), 10, asynchronous=False)
    starts = found.attractors[0].states[0] * (1 - 2 * np.eye(size))
    return lambda: robustness(found, top=1), lambda: batch_loop(found.network, starts)


def damage(size, rng):
    net, distances = wired(size, rng), np.linspace(1, size, 32).round()

    def peer():
        states = rng.choice([-1.0, 1.0], (size, 200))
        after, ranks = net.weights @ states > 0, rng.random((size, 200)).argsort(axis=0)
        others = (np.where(ranks < distance, -states, states) for distance in distances)
        return [((net.weights @ other > 0) != after).sum(axis=0).mean() for other in others]

    return lambda: derrida(net, pairs=200), peer


def ensemble(count, rng):
    return (
        lambda: tn.ensemble(12, count).to_frame(),
        lambda: [numpy_basins(rng.normal(size=(12, 12))) for _ in range(count)],
    )


def shuffled(weights, rng):
    """The peer's way to shuffle the signs of sparse weights."""
    copy = weights.copy()
    copy.data = np.copysign(copy.data, rng.permutation(copy.data))
    return copy


def shuffling(size, rng):
    net = wired(size, rng)
    return lambda: sign_shuffled(net), lambda: net.replace(weights=shuffled(net.weights, rng))


def null_models(count, rng):
    net = wired(14, rng)
    return (
        lambda: tn.ensemble(net, count, null="sign-shuffled").percentiles,
        lambda: [numpy_basins(shuffled(net.weights, rng).toarray()) for _ in range(count)],
    )


def drawing(size, rng):
    def peer():
        sources = np.concatenate([rng.choice(size, 3, replace=False) for _ in range(size)])
        entries = rng.normal(size=3 * size), sources, 3 * np.arange(size + 1)
        return tn.Network(sparse.csr_array(entries, shape=(size, size)))

    return lambda: random_network(size, in_degree=3), peer


def rewiring(size, rng):
    graph = (net := wired(size, rng)).to_graph()
    return lambda: rewired(net), lambda: nx.directed_edge_swap(
        graph, nswap=3 * size, max_tries=1000 * size
    )


def reweighting(size, rng):
    net = wired(size, rng)

    def peer():
        weights = net.weights.copy()
        weights.data = np.copysign(rng.random(weights.nnz), weights.data)
        return net.replace(weights=weights)

    return lambda: reweighted(net), peer


def running(*words):
    return lambda size, rng: (lambda: command(*words, size), None)


NODES = 100, 3000, 30_000
CASES = [
    Case("screen, exact", exact_screen, (8, 16, 19), "nodes", "NumPy"),
    Case("screen, added edges", added_edges, (8, 16, 19), "nodes", "NumPy"),
    Case("screen, sampled", sampled_screen, (100, 5000, 50_000), "runs", "NumPy"),
    Case("robustness", flips, (100, 500, 1100), "nodes", "NumPy"),
    Case("derrida", damage, NODES, "nodes", "SciPy"),
    Case("ensemble", ensemble, (10, 500, 5000), "networks", "NumPy"),
    Case("ensemble, null models", null_models, (10, 200, 2000), "networks", "NumPy"),
    Case("sign_shuffled", shuffling, NODES, "nodes", "SciPy"),
    Case("random_network", drawing, NODES, "nodes", "NumPy"),
    Case("rewired", rewiring, NODES, "nodes", "NetworkX"),
    Case("reweighted", reweighting, NODES, "nodes", "SciPy"),
    Case("threshnet screen", running("screen", "sclc-33", "--runs"), (100, 5000, 50_000), "runs"),
    Case(
        "threshnet ensemble",
        running("ensemble", "--size", 16, "--count"),
        (10, 500, 5000),
        "networks",
    ),
    Case(
        "threshnet robustness", running("robustness", "emt-22", "--top"), (1, 7, 70), "attractors"
    ),
]
