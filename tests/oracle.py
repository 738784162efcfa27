"""The definition of a threshold network in plain Python, and random networks to try it on."""

import itertools
import operator
from collections import Counter
from fractions import Fraction

import numpy as np

import threshnet as tn


def _exact(array):
    array = array.toarray() if hasattr(array, "toarray") else array
    return np.frompyfunc(Fraction, 1, 1)(array.astype(object)).tolist()


def updater(net):
    """A function from a node's position and a state, in the network's coding, to its next value.

    Floats count at their exact binary value, so give it the network before any inexact scaling.
    A network with gates is evaluated by its formulas, and not by its gates.
    """
    off = -1 if net.coding == "spin" else 0

    def by_formula(i, state):
        values = [state[net.names.index(name)] > 0 for name in net.formulas[i].names]
        on = net.formulas[i].evaluate(values, operator.not_, lambda k, xs: sum(xs) >= k)
        return 1 if on else off

    if net.form.gate_count:
        return by_formula
    weights, thresholds = _exact(net.weights), _exact(net.thresholds)
    rows = [[(j, int(w) if w == int(w) else w) for j, w in enumerate(row) if w] for row in weights]

    def by_weights(i, state):
        drive = sum(weight * state[j] for j, weight in rows[i])
        if drive == thresholds[i]:
            return {"keep": state[i], "on": 1, "off": off}[net.tie]
        return 1 if drive > thresholds[i] else off

    return by_weights


def stepper(net):
    """A function from a state, as a tuple in the network's coding, to the next one."""
    update, off = updater(net), -1 if net.coding == "spin" else 0
    held = {net.names.index(name): 1 if on else off for name, on in net.held.items()}
    blocks = [[net.names.index(name) for name in block] for block in net.schedule or [net.names]]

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


def transitions(net):
    """The successor of every state, as text, in the order of the states' texts."""
    step, values = stepper(net), (-1 if net.coding == "spin" else 0, 1)
    return [text(step(state)) for state in itertools.product(values, repeat=net.size)]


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


def random_rule(rng, names, depth=3):
    """A rule as text, which is also a Python expression over 0 and 1."""
    if not depth or rng.random() < 0.15:
        return rng.choice(["", "not "]) + str(rng.choice(names if rng.random() < 0.97 else [0, 1]))
    operands = [f"({random_rule(rng, names, depth - 1)})" for _ in range(rng.integers(2, 4))]
    return rng.choice(["", "", "not "]) + f"({rng.choice([' and ', ' or ', ' ^ ']).join(operands)})"


def random_rule_network(seed, size=None, **conventions):
    """A small network of rules under random conventions. Most have gates, and some inputs."""
    rng = np.random.default_rng(seed)
    size = size or int(rng.integers(2, 8))
    names = [f"x{i}" for i in range(size)]
    rules = {name: random_rule(rng, names, rng.integers(4)) for name in names}
    rules |= {name: name for name in names if rng.random() < 0.12}
    blocks = np.array_split(rng.permutation(size), rng.integers(1, size + 1))
    drawn = {
        "coding": str(rng.choice(["spin", "binary", "binary"])),
        "schedule": [block.tolist() for block in blocks] if rng.random() < 0.3 else None,
        "held": {i: bool(rng.integers(2)) for i in range(size) if rng.random() < 0.25}
        if rng.random() < 0.3
        else None,
    }
    return tn.Network.from_rules(rules, **(drawn | conventions))
