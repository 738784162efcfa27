"""The prime implicants of a threshold function: its shortest "or" of "and"s."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from threshnet.logic.diagrams import slack
from threshnet.network.subcube import Subcube


def prime_implicants(weights: Sequence[int], bias: int) -> Iterator[Subcube]:
    """The largest subcubes of the inputs on which `weights . spins + bias` is always positive."""
    order = sorted(range(len(weights)), key=lambda k: -abs(weights[k]))
    costs = [abs(weights[k]) for k in order]
    # The row is surely on once the inputs that oppose "off" weigh more than the slack of "off".
    for chosen in minimal_sets(order, costs, slack(np.array(costs), bias, -1)):
        pattern = ["?"] * len(weights)
        for k in chosen:
            pattern[k] = "1" if weights[k] > 0 else "0"
        yield Subcube("".join(pattern))


def minimal_sets(items: list[int], costs: list[int], allowed: int) -> Iterator[tuple[int, ...]]:
    """The minimal sets of items that cost more than `allowed`. The costs must be descending."""
    later = [*itertools.accumulate(reversed(costs), initial=0)][::-1]
    # The dearest items come first, so a set has no item to spare when it first costs too much.
    stack: list[tuple[int, int, tuple[int, ...]]] = [(0, allowed, ())]
    while stack:
        start, left, chosen = stack.pop()
        if left < 0:
            yield chosen
        elif later[start] > left:
            stack.append((start + 1, left, chosen))
            stack.append((start + 1, left - costs[start], (*chosen, items[start])))
