"""A threshold function as a decision diagram, which is far smaller than its truth table.

A node takes a value if and only if the inputs that oppose the value weigh no more than a slack.
The weight of an input is its cost, which is paid if the input opposes, and is otherwise spared.
"""

import numpy as np

from threshnet.runtime.arrays import Integers

BROKEN = -1  # where a diagram leads once the costs exceed the slack
_MOST_SUMS = 1 << 16


def slack(weights: Integers, bias: int, spin: int) -> int:
    """The most that the inputs against `spin` may weigh, if the node is to take that value."""
    return (int(np.abs(weights).sum()) + spin * int(bias) - 1) // 2


def diagram(costs: list[int], allowed: int, most_vertices: int) -> list[Integers] | None:
    """One layer for each cost, or None if a layer would need over `most_vertices` vertices.

    A vertex stands for what is left of the slack, which starts at `allowed`. Row k of a layer
    gives the vertices of the next layer that vertex k leads to if the cost is spared, and if it
    is paid.
    """
    left, layers = np.array([allowed]), []
    for cost, (total, sums) in zip(costs, _later_sums(costs), strict=True):
        after = np.minimum(np.stack((left, left - cost), axis=1), total)
        within = after >= 0
        # Two remainders are alike if no choice of the later costs adds up to a sum between them.
        kept = (
            after[within] if sums is None else sums[sums.searchsorted(after[within], "right") - 1]
        )
        left = np.unique(kept)
        if len(left) > most_vertices:
            return None
        layers.append(np.full(after.shape, BROKEN))
        layers[-1][within] = left.searchsorted(kept)
    return layers


def _later_sums(costs: list[int]) -> list[tuple[int, Integers | None]]:
    """For each cost, the total of the later ones, and their partial sums unless those are many."""
    later: list[tuple[int, Integers | None]] = [(0, np.zeros(1, np.int64))]
    for cost in costs[:0:-1]:
        total, sums = later[-1]
        if sums is not None:
            sums = np.union1d(sums, sums + cost) if len(sums) <= _MOST_SUMS else None
        later.append((total + cost, sums))
    return later[::-1]
