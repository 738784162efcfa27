"""A neuron's rule as a budget, and a budget as a decision diagram in place of a truth table.

A neuron takes a value if and only if the inputs that oppose it weigh no more than an slack.
"""

import numpy as np

from threshnet.runtime.arrays import Integers

BROKEN = -1  # where a diagram leads once the slack is overdrawn
_MOST_SUMS = 1 << 16


def slack(weights: Integers, bias: int, spin: int) -> int:
    """The most that the inputs against `spin` may weigh, if the neuron is to take that value."""
    return (int(np.abs(weights).sum()) + spin * int(bias) - 1) // 2


def diagram(costs: list[int], allowed: int, most_nodes: int) -> list[Integers] | None:
    """A layer for each cost, or None if one would need over `most_nodes` nodes.

    Row k of a layer gives the nodes of the next that node k leads to if the cost is spared, and
    if it is paid. A node stands for what is left of the slack, which must not be negative.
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
        if len(left) > most_nodes:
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
