"""Networks, stepping and the landscape."""

import pickle

import networkx as nx
import numpy as np
import pandas as pd
from scipy import sparse

import threshnet as tn
from benchmarks.breadth import Case
from benchmarks.breadth._doors import both_doors
from benchmarks.harness import SCRATCH, random_weights
from tests.dynamics.sweep.networks import full_cycle


def sparse_weights(size, rng):
    targets, sources = np.arange(size).repeat(5), rng.integers(size, size=5 * size)
    values = np.round(1000 * rng.normal(size=5 * size))
    return sparse.csr_array((values, (targets, sources)), shape=(size, size))


def loop(weights, states, times):
    """The obvious code, in float64, with the default tie rule. States are columns."""
    for _ in range(times):
        fields = weights @ states
        states = np.where(fields == 0, states, np.sign(fields))
    return states


def sign_loop(weights, states, times):
    """The fastest obvious code: it ignores ties. States are columns."""
    for _ in range(times):
        states = np.sign(weights @ states)
    return states


def stepping(draw, batch, peer=sign_loop):
    def prepare(size, rng):
        weights, states = draw(size, rng), rng.choice([-1, 1], (batch, size))
        net, columns = tn.Network(weights), np.ascontiguousarray(states.T, float)
        return lambda: net.step(states, 10), lambda: peer(weights, columns, 10)

    return prepare


def whole_weights(size, rng):
    return random_weights(rng, size).astype(float)


def real_weights(size, rng):
    return rng.normal(size=(size, size))


def building(draw):
    def prepare(size, rng):
        weights = draw(size, rng)
        return lambda: tn.Network(weights), None

    return prepare


def on_sparse(action):
    def prepare(size, rng):
        net = tn.Network(sparse_weights(size, rng))
        return lambda: action(net), None

    return prepare


def trajectory(size, rng):
    net = full_cycle(size)
    weights = net.weights.astype(float)

    def by_hand():
        state, seen = np.ones(size), {}
        while state.tobytes() not in seen:
            seen[state.tobytes()] = state
            state = np.sign(weights @ state)
        return np.array(list(seen.values()))

    return lambda: net.trajectory(np.ones(size)), by_hand


def graph_round_trip(size, rng):
    weights = sparse_weights(size, rng)
    net = tn.Network(weights)
    return (
        lambda: tn.Network.from_graph(net.to_graph()),
        lambda: nx.to_scipy_sparse_array(
            nx.from_scipy_sparse_array(weights, create_using=nx.DiGraph)
        ),
    )


def from_frame(size, rng):
    frame = pd.DataFrame(real_weights(size, rng))
    return lambda: tn.Network.from_frame(frame, rows="sources"), None


def landscape(size, rng):
    weights = random_weights(rng, size)
    return lambda: tn.landscape(tn.Network(weights, weights[0]), progress=False), None


def checkpointed(size, rng):
    net, path = tn.Network(random_weights(rng, size)), SCRATCH / "sweep.checkpoint"

    def ours():
        path.unlink(missing_ok=True)
        return tn.landscape(net, checkpoint=path)

    return ours, None


def cascade(size, rng):
    """Eight nodes with feedback, and then nodes that each read two of the six before them."""
    weights = np.zeros((size, size), int)
    weights[:8, :8] = random_weights(rng, 8)
    for node in range(8, size):
        weights[node, node - 1 - rng.choice(6, 2, replace=False)] = rng.choice([-3, -2, 2, 3], 2)
    return tn.Network(weights, coding="binary", tie="off")


def attractor_of(count, rng):
    weights = whole_weights(20, rng)
    land, states = tn.landscape(tn.Network(weights)), rng.choice([-1.0, 1.0], (count, 20))
    return lambda: land.attractor_of(states), lambda: loop(
        weights, states.T, land.longest_transient
    )


def showing(action):
    def prepare(size, rng):
        land = tn.landscape(tn.Network(np.eye(size)))
        return lambda: action(land), None

    return prepare


def copied(result):
    return len({result, pickle.loads(pickle.dumps(result))})


DENSE, SPARSE, BITS = (20, 1000, 3162), (50, 100_000, 1_000_000), (4, 15, 18)
FEWER, FEW_BITS = (50, 5000, 50_000), (4, 12, 15)
CASES = [
    Case("Network, dense whole", building(whole_weights), DENSE, "nodes"),
    Case("Network, dense real", building(real_weights), DENSE, "nodes"),
    Case("Network, sparse", building(sparse_weights), SPARSE, "nodes"),
    Case("from_frame", from_frame, DENSE, "nodes"),
    Case("to_graph, from_graph", graph_round_trip, FEWER, "nodes", "NetworkX"),
    Case(
        "step 2000 states 10 times, whole", stepping(whole_weights, 2000), DENSE, "nodes", "NumPy"
    ),
    Case("step 2000 states 10 times, real", stepping(real_weights, 2000), DENSE, "nodes", "NumPy"),
    Case("step 1 state 10 times, real", stepping(real_weights, 1), DENSE, "nodes", "NumPy"),
    Case(
        "step 128 states 10 times, sparse", stepping(sparse_weights, 128), SPARSE, "nodes", "SciPy"
    ),
    Case("step 1 state 10 times, sparse", stepping(sparse_weights, 1), SPARSE, "nodes", "SciPy"),
    Case("trajectory of 2^N states", trajectory, BITS, "nodes", "NumPy"),
    Case("hold", on_sparse(lambda net: net.hold({0: "on"})), SPARSE, "nodes"),
    Case("without", on_sparse(lambda net: net.without(0)), SPARSE, "nodes"),
    Case("recode", on_sparse(lambda net: net.recode("binary")), SPARSE, "nodes"),
    Case("can_tie", on_sparse(tn.Network.can_tie), SPARSE, "nodes"),
    Case("landscape", landscape, (8, 24, 27), "nodes"),
    Case("landscape, checkpointed", checkpointed, (8, 22, 25), "nodes"),
    *both_doors("landscape by merging", "landscape", cascade, tn.landscape, (50, 300, 950)),
    Case("attractor_of", attractor_of, (10, 10_000, 100_000), "states", "NumPy"),
    Case("Landscape.to_frame, 2^N attractors", showing(lambda r: r.to_frame()), BITS, "nodes"),
    Case("Landscape.to_dict, 2^N attractors", showing(lambda r: r.to_dict()), FEW_BITS, "nodes"),
    Case(
        "Landscape.to_csv, 2^N attractors",
        showing(lambda land: land.to_csv(SCRATCH / "landscape.csv")),
        FEW_BITS,
        "nodes",
    ),
    Case("pickle, hash and compare, 2^N attractors", showing(copied), BITS, "nodes"),
]
