"""The definition of a threshold network in plain Python, and random networks to try it on."""

import itertools
from collections import Counter
from fractions import Fraction

import numpy as np

import threshnet as tn


def _exact(array):
    array = array.toarray() if hasattr(array, "toarray") else array
    return np.frompyfunc(Fraction, 1, 1)(array.astype(object)).tolist()


def stepper(net):
    """A function from a state, as a tuple in the network's coding, to the next one.

    Floats count at their exact binary value, so give it the network before any inexact scaling.
    """
    weights, thresholds = _exact(net.weights), _exact(net.thresholds)
    rows = [[(j, int(w) if w == int(w) else w) for j, w in enumerate(row) if w] for row in weights]
    off = -1 if net.coding == "spin" else 0
    held = {net.names.index(name): 1 if on else off for name, on in net.held.items()}
    blocks = [[net.names.index(name) for name in block] for block in net.schedule or [net.names]]

    def update(i, state):
        drive = sum(weight * state[j] for j, weight in rows[i])
        if drive == thresholds[i]:
            return {"keep": state[i], "on": 1, "off": off}[net.tie]
        return 1 if drive > thresholds[i] else off

    def step(state):
        state = [held.get(i, int(value)) for i, value in enumerate(state)]
        for block in blocks:
            for i, value in [(i, update(i, state)) for i in block if i not in held]:
                state[i] = value
        return tuple(state)

    return step


def all_states(net):
    """Every state in which the held neurons have their values."""
    values = (-1 if net.coding == "spin" else 0, 1)
    choices = [[values[net.held[name]]] if name in net.held else values for name in net.names]
    return list(itertools.product(*choices))


def text(state):
    return "".join("1" if value > 0 else "0" for value in state)


def fates(net):
    """For each state: its cycle, as texts from the least one on, and the steps to reach it."""
    step, found = stepper(net), {}
    for state in all_states(net):
        path = {}
        while state not in found and state not in path:
            path[state] = len(path)
            state = step(state)
        if state not in found:
            cycle = list(path)[path[state] :]
            turn = cycle.index(min(cycle))
            name = tuple(map(text, cycle[turn:] + cycle[:turn]))
            found.update(dict.fromkeys(cycle, (name, 0)))
        name, depth = found[state]
        for steps, earlier in enumerate([s for s in reversed(path) if s not in found], 1):
            found[earlier] = name, depth + steps
    return found


def landscape(net):
    """`[(cycle as texts, basin)]` in the documented order, and the histogram of transients."""
    found = fates(net).values()
    basins, depths = Counter(name for name, _ in found), Counter(depth for _, depth in found)
    ranked = sorted(basins.items(), key=lambda item: (-item[1], item[0]))
    return ranked, [depths[depth] for depth in range(len(depths))]


def cycle_texts(result):
    """The attractors of any result, in its own order, as `landscape` above writes them."""
    return [tuple(map(text, attractor.states)) for attractor in result.attractors]


def random_network(seed, size=None, **conventions):
    """A small network under random conventions. Small weights make ties common."""
    rng = np.random.default_rng(seed)
    size = size or int(rng.integers(1, 9))
    reach = rng.choice([1, 1, 2, 5, 1000, 10**6, 10**15])
    weights = rng.integers(-reach, reach + 1, (size, size))
    weights *= rng.random((size, size)) < rng.choice([0.25, 0.5, 1])
    if rng.random() < 0.2:
        weights = np.triu(weights) + rng.choice([-1, 1]) * np.triu(weights, 1).T
    thresholds = rng.integers(-reach, reach + 1, size) * rng.choice([0, 0, 1, 0.5])
    blocks = np.array_split(rng.permutation(size), rng.integers(1, size + 1))
    drawn = {
        "coding": str(rng.choice(["spin", "spin", "binary"])),
        "tie": str(rng.choice(["keep", "on", "off"])),
        "schedule": [block.tolist() for block in blocks] if rng.random() < 0.35 else None,
        "held": {i: bool(rng.integers(2)) for i in range(size) if rng.random() < 0.25}
        if rng.random() < 0.3
        else None,
    }
    return tn.Network(weights, thresholds, **(drawn | conventions))
