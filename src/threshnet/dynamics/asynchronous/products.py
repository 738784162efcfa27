"""States of a network that are put together from states of its independent parts."""

import math
from collections.abc import Sequence

import numpy as np

from threshnet.dynamics.asynchronous.rules import Values
from threshnet.runtime.arrays import Integers
from threshnet.runtime.jit import kernel


def combinations(
    others: Values, parts: Sequence[Integers], choices: Sequence[Values], most: int
) -> Values:
    """The first `most` ways to give each part one of its states.

    `others` has a value for every node, which the nodes outside all parts keep.
    """
    count, run, template, varying = min(math.prod(map(len, choices)), most), 1, others.copy(), []
    if not count:
        return np.empty((0, len(others)), np.int8)
    for nodes, states in zip(parts, choices, strict=True):
        template[nodes] = states[0]
        if run < count and len(states) > 1:
            varying.append((nodes, np.ascontiguousarray(states), run))
            run *= len(states)
    combined = np.repeat(template[None], count, axis=0)
    for nodes, states, run in varying:
        _write_part(combined, nodes, states, run)
    return combined


@kernel(_nrt=False, interpretable=True)
def _write_part(combined: Values, nodes: Integers, states: Values, run: int) -> None:
    """Give a part each of its states in turn, for `run` rows at a time."""
    for row in range(len(combined)):
        state, target = states[row // run % len(states)], combined[row]
        for place in range(len(nodes)):
            target[np.uint64(nodes[place])] = state[place]
