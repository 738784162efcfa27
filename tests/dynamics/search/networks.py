"""Networks for the tests of the search, and the truth about small ones."""

import json
from pathlib import Path

import numpy as np

import threshnet as tn
from tests import oracle

CASES = {
    case["name"]: case
    for case in json.loads(Path(__file__).with_name("search_cases.json").read_text())["cases"]
}


def case_network(name):
    case = CASES[name]
    weights = np.zeros((case["n"], case["n"]), int)
    sources, targets, values = np.transpose(case["edges"])
    weights[targets, sources] = values
    return tn.Network(weights, coding=case["coding"], tie="off")


def sparse_weights(rng, size, in_degree):
    """So many random inputs for each neuron, with weights from -9 to 9."""
    weights = rng.integers(1, 10, (size, size)) * rng.choice([-1, 1], (size, size))
    return weights * rng.permuted(np.tile(np.arange(size) < in_degree, (size, 1)), axis=1)


def sparse_network(seed, size, hubs=0):
    """A sparse network under random conventions. Hubs read every neuron, with real weights."""
    rng = np.random.default_rng(seed)
    weights = sparse_weights(rng, size, rng.integers(2, 5)).astype(float)
    weights[:hubs] = rng.normal(size=(hubs, size))
    drawn = oracle.random_network(seed, size)
    return drawn.replace(weights=weights, thresholds=rng.integers(-2, 3, size) * rng.integers(2))


def sparse_rules(seed, size, inputs=0, **conventions):
    """Random rules that each read a few of four nodes. The first nodes are inputs."""
    rng, names = np.random.default_rng(seed), [f"x{i}" for i in range(size)]
    rules = {name: oracle.random_rule(rng, list(rng.choice(names, 4)), 2) for name in names}
    # These keep the network from freezing.
    rules |= {name: f"({rules[name]}) ^ {rng.choice(names)}" for name in names[::2]}
    return tn.Network.from_rules(rules | {name: name for name in names[:inputs]}, **conventions)


def rings(*lengths):
    """Separate rings in which each neuron copies the one before."""
    starts = np.cumsum([0, *lengths])
    before = [
        start + (k - 1) % n for start, n in zip(starts, lengths, strict=False) for k in range(n)
    ]
    return tn.Network(np.eye(starts[-1], dtype=int)[before])


def true_cycles(net, max_period=None):
    """From the naive oracle, by least state."""
    cycles = sorted(cycle for cycle, _ in oracle.landscape(net)[0])
    return [cycle for cycle in cycles if len(cycle) <= (max_period or len(cycle))]


def assert_genuine(found):
    """The first attractors are cycles by the definition, and no state is listed twice."""
    step, seen = oracle.stepper(found.network), set()
    for attractor in found.attractors[:100]:
        states = list(map(tuple, attractor.states.tolist()))
        assert [step(state) for state in states] == states[1:] + states[:1]
        assert len(set(states) - seen) == len(states)
        seen.update(states)
