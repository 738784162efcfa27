"""States of a network that are put together from states of its independent parts."""

import math
from collections.abc import Sequence

import numpy as np

from threshnet.dynamics.asynchronous.rules import Values
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Integers


def combinations(
    size: int, parts: Sequence[Integers], choices: Sequence[Values], most: int
) -> Values:
    """The first `most` ways to give each part one of its states. Other nodes are left `FREE`."""
    count = min(math.prod(map(len, choices)), most)
    rest, columns, order = np.arange(count), [], np.full(size, -1)
    for states in choices:
        rest, chosen = np.divmod(rest, max(len(states), 1))
        columns.append(states.take(chosen, axis=0))
    nodes = np.concatenate(parts)
    order[nodes] = np.arange(len(nodes))
    return np.hstack((*columns, np.full((count, 1), FREE, np.int8))).take(order, axis=1)
