"""Independent truth for synthesis: definitions in plain integers, enumeration, and HiGHS."""

import functools
import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import linprog

_CASES = json.loads(Path(__file__).with_name("cases.json").read_text())["cases"]


def cases(kind):
    chosen = [pytest.param(case, id=case["id"]) for case in _CASES if case["kind"] == kind]
    return pytest.mark.parametrize("case", chosen)


def spins(texts):
    return np.array([[1 if mark == "+" else -1 for mark in text] for text in texts])


def cube(size, off=-1):
    return np.array(list(itertools.product([off, 1], repeat=size))).reshape(2**size, size)


def fields(net, states):
    """Twice the input less the threshold, in Python integers."""
    assert net.weights.dtype.kind == "i"
    doubled = np.array([int(2 * level) for level in net.thresholds.tolist()], object)
    assert (doubled == 2 * net.thresholds).all()
    return 2 * np.asarray(states).astype(object) @ net.weights.T.astype(object) - doubled


def makes(net, before, after):
    """Whether every transition is made, and without a tie."""
    return (fields(net, before) * np.where(np.asarray(after) > 0, 1, -1) > 0).all()


def cycles_of(net):
    """All cycles, as sets of transitions. There must be no tie on any state."""
    states = cube(net.size, -1 if net.coding == "spin" else 0)
    drive = 2 * states @ net.weights.T - (2 * net.thresholds).astype(np.int64)
    assert drive.all()
    following = (drive > 0) @ (1 << np.arange(net.size)[::-1])
    core = np.arange(len(states))
    while len(image := np.unique(following[core])) < len(core):
        core = image
    left, found = set(core.tolist()), set()
    while left:
        cycle = [left.pop()]
        while following[cycle[-1]] in left:
            left.remove(state := following[cycle[-1]])
            cycle.append(state)
        found.add(as_transitions(states[cycle]))
    return found


def as_transitions(cycle):
    rows = [tuple(state) for state in np.asarray(cycle).tolist()]
    return frozenset(zip(rows, rows[1:] + rows[:1], strict=True))


def wanted_cycles(design, self_dual):
    signs = (1, -1) if self_dual else (1,)
    return {as_transitions(sign * cycle) for cycle in design.states for sign in signs}


def feasible(rows, bounds=(None, None)):
    """Whether `rows @ w >= 1` can be met, by linear programming."""
    if not rows.size:
        return not len(rows)
    return linprog(np.zeros(rows.shape[1]), -rows, -np.ones(len(rows)), bounds=bounds).status == 0


def inequalities(sequence, neuron, self_dual):
    before = np.where(sequence[:-1] > 0, 1, -1)
    before = before if self_dual else np.column_stack([before, np.ones(len(before), int)])
    return before * np.where(sequence[1:, [neuron]] > 0, 1, -1)


def check_certificate(error, rows, signs=None):
    """The rows add up to nothing that an allowed weight could make positive."""
    certificate = np.array(error.certificate, object)
    assert min(certificate) >= 0 < max(certificate)
    signs = np.full(rows.shape[1], np.nan) if signs is None else signs
    for total, sign in zip(certificate @ rows.astype(object), signs, strict=True):
        assert total == 0 if np.isnan(sign) else total * int(sign) <= 0


def check_symmetric_certificate(error, before, after, signs=None, self_dual=False):
    """Every node's rows together add up to nothing that a shared weight could make positive."""
    certificate, size = np.array(error.certificate, object), before.shape[1]
    assert (error.neuron, certificate.shape) == (None, before.shape)
    assert certificate.min() >= 0 < certificate.max()
    weighted = certificate * np.where(after > 0, 1, -1)
    totals = weighted.T @ np.where(before > 0, 1, -1)
    signs = np.full((size, size), np.nan) if signs is None else signs
    for (i, j), total in np.ndenumerate(totals + totals.T):
        for sign in 1, -1:
            allowed = all(np.isnan(s) or s == sign for s in (signs[i, j], signs[j, i]))
            assert not allowed or total * sign <= 0
    assert self_dual or not weighted.sum(axis=0).any()


@functools.cache
def threshold_functions(inputs):
    """Every threshold function of up to three inputs, as its values on `cube(inputs)`."""
    weights = np.array(list(itertools.product(range(-2, 3), repeat=inputs)))
    drive = weights @ cube(inputs).T
    return np.unique(np.vstack([np.where(drive > k + 0.5, 1, -1) for k in range(-8, 8)]), axis=0)
