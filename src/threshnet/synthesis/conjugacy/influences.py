"""Exact counts over all states: how often a function is on, and how it follows each input.

These are Chow's parameters. No two threshold functions have the same (Chow, 1961).
"""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from threshnet.errors import TooLarge
from threshnet.logic.bdd import ONE, ZERO, Bdd
from threshnet.logic.disagreement import Rule, disagreement
from threshnet.network import IntegerForm
from threshnet.network.states import all_fields
from threshnet.runtime.arrays import Integers
from threshnet.runtime.bits import from_numbers, to_words
from threshnet.runtime.clock import Deadline

MOST_TO_COUNT = 42  # inputs with any weights, besides the node itself
FEW_INPUTS = 16  # up to which counting takes no time
_MOST_SUMS = 2 * 10**6  # partial sums times inputs
_FOR_A_WITNESS = 24  # of the smallest weights
_MOST_TO_VISIT = 24  # nodes
_BATCH = 2**16  # states


class Influences(NamedTuple):
    """The mean of the output's spin, and its correlation with each input that matters."""

    mean: Fraction
    correlations: dict[int, Fraction]


def of_threshold(rule: Rule) -> Influences:
    """The influences of one row. Raises `TooLarge` if it has many inputs with large weights."""
    sizes, count = np.abs(rule.weights), len(rule.weights)
    if count > FEW_INPUTS and count * int(sizes.sum()) <= _MOST_SUMS:
        on, decisive = _by_sums(sizes.tolist(), rule.bias)
    elif count <= MOST_TO_COUNT + 1:
        on, decisive = _by_halves(sizes, rule.bias)
    else:
        raise TooLarge("A node has too many inputs to count its states.")
    entries = zip(rule.sources.tolist(), np.sign(rule.weights).tolist(), decisive, strict=True)
    correlations = {k: Fraction(2 * sign * n, 2**count) for k, sign, n in entries if n}
    return Influences(Fraction(2 * on, 2**count) - 1, correlations)


def _by_sums(sizes: list[int], bias: int) -> tuple[int, list[int]]:
    """The number of states that are on, and for each input the number in which it decides."""
    below = np.ones((sum(sizes) - bias + 1) // 2, object)  # states whose sum is at most so much
    for size in sizes:
        below[size:] = below[size:] + below[: max(0, len(below) - size)]
    off, last_first = sum(below[-1:]), below[::-1]
    # An alternating sum takes one input out again.
    without = {n: last_first[:: 2 * n].sum() - last_first[n :: 2 * n].sum() for n in set(sizes)}
    return 2 ** len(sizes) - off, [2 * without[size] - off for size in sizes]


def _by_halves(sizes: Integers, bias: int) -> tuple[int, list[int]]:
    """The same numbers as `_by_sums`, by meeting in the middle."""
    halves = [all_fields(sizes[: len(sizes) // 2]) + bias, all_fields(sizes[len(sizes) // 2 :])]
    orders = [np.argsort(fields) for fields in halves]
    ordered = [fields[order] for fields, order in zip(halves, orders, strict=True)]
    decisive = []
    for order, own, other in zip(orders, ordered, ordered[::-1], strict=True):
        on, found = np.empty(len(own), np.int64), []
        on[order] = len(other) - np.searchsorted(other, -own)
        while len(on) > 1:
            low, high = on.reshape(2, -1)
            found.append(int((high - low).sum()))
            on = low + high
        decisive += found[::-1]
    return int(on[0]), decisive


def without_idle_inputs(rule: Rule, spared: int, deadline: Deadline) -> Rule:
    """The same function without the inputs that never decide it. Source `spared` is not tested.

    If one input can decide, so can any with a larger weight.
    """
    while len(rule.sources) > FEW_INPUTS:
        order = np.argsort(np.abs(rule.weights))
        place = int(order[int(rule.sources[order[0]] == spared)])
        others, weight = order[order != place], int(rule.weights[place])
        # A state in which it decides is usually found after the large weights are balanced.
        bias = rule.bias
        for size in np.abs(rule.weights[others[_FOR_A_WITNESS:]]).tolist()[::-1]:
            bias += size if bias < 0 else -size
        small = _only(rule, others[:_FOR_A_WITNESS], bias)
        rest = _only(rule, others, rule.bias)
        if _decides(weight, small, deadline) or _decides(weight, rest, deadline):
            break
        rule = rest._replace(bias=rest.bias + weight)
    return rule


def _only(rule: Rule, places: Integers, bias: int) -> Rule:
    return Rule(rule.sources[np.sort(places)], rule.weights[np.sort(places)], bias)


def _decides(weight: int, rest: Rule, deadline: Deadline) -> bool:
    cases = (rest._replace(bias=rest.bias + term) for term in (weight, -weight))
    return disagreement(next(cases), next(cases), rest.sources[-1] + 1, deadline) is not None


def of_all_states(form: IntegerForm, deadline: Deadline) -> list[Influences]:
    """The influences of every node, from a step of every state, without correlations of zero."""
    if (size := form.node_count) > _MOST_TO_VISIT:
        raise TooLarge("The network has too many states to visit them all.")
    differing = np.zeros((size, size + 1), np.int64)  # from each input, and from "on"
    for first in range(0, 2**size, _BATCH):
        deadline.check()
        states = from_numbers(np.arange(first, min(first + _BATCH, 2**size)), size)
        before = to_words(np.pad(states.T, ((0, 1), (0, 0)), constant_values=True))
        after = to_words(form.step(states).T)
        differing += np.bitwise_count(after[:, None] ^ before).sum(axis=2, dtype=np.int64)
    rows = [[1 - Fraction(2 * count, 2**size) for count in row] for row in differing.tolist()]
    return [Influences(mean, {k: c for k, c in enumerate(row) if c}) for *row, mean in rows]


def of_diagram(bdd: Bdd, function: int, inputs: list[int]) -> Influences:
    """The influences of a function whose variable k is `inputs[k]`."""
    inner, waiting = set(), [function]
    while waiting:
        if (part := waiting.pop()) > ONE and part not in inner:
            inner.add(part)
            waiting += bdd.vertices[part][1:]
    states, downwards = 2 ** len(inputs), sorted(inner, key=bdd.vertices.__getitem__)
    on = {ZERO: 0, ONE: states}
    for part in reversed(downwards):
        on[part] = sum(on[child] for child in bdd.vertices[part][1:]) // 2
    reaching, sums = dict.fromkeys(on, 0) | {function: states}, dict[int, int]()
    for part in downwards:
        variable, low, high = bdd.vertices[part]
        reaching[low] += reaching[part] // 2
        reaching[high] += reaching[part] // 2
        sums[variable] = sums.get(variable, 0) + reaching[part] * (on[high] - on[low])
    correlations = {inputs[k]: Fraction(total, states**2) for k, total in sums.items()}
    return Influences(Fraction(2 * on[function], states) - 1, correlations)
