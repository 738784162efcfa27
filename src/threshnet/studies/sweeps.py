"""Sweeping and measuring a batch of networks that share their size and conventions."""

from typing import Any

import numpy as np

from threshnet.dynamics import Landscape, landscape
from threshnet.network import Network
from threshnet.network.batch_ties import which_can_tie
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import spread, thread_count

SIDE_BY_SIDE = range(15, 25)
"""The numbers of free nodes for which each thread sweeps a network of its own.

Shorter sweeps spend most of their time in Python, where threads cannot run together. Longer sweeps
run one at a time on all threads, so that Ctrl-C need not wait for them.
"""
_STATES_PER_TASK = 1 << 23  # smaller tasks cost more to hand out than they gain in balance

MEASURES = np.dtype(
    [
        ("attractors", np.int64),
        ("fixed_points", np.int64),
        ("longest_period", np.int64),
        ("basin_entropy", np.float64),
        ("largest_basin", np.float64),
        ("mean_transient", np.float64),
        ("longest_transient", np.int64),
        ("can_tie", np.bool_),
    ]
)


def measure(
    networks: list[Network], threads: int | None, deadline: Deadline
) -> tuple[Any, Integers]:
    """Each network's measures, and (network, period, count) for every period that it has."""
    free, table = len(networks[0].free), np.zeros(len(networks), MEASURES)
    inner, outer = (1, thread_count(threads)) if free in SIDE_BY_SIDE else (threads, 1)
    each, found = max(1, min(_STATES_PER_TASK >> free, -(-len(networks) // outer))), {}

    def sweep(net: Network) -> Landscape:
        return landscape(net, timeout=deadline.remaining, threads=inner, progress=False)

    def task(first: int) -> tuple[list[Landscape], list[bool]]:
        some = networks[first : first + each]
        return list(map(sweep, some)), which_can_tie(some)

    firsts = range(0, len(networks), each)
    for first, (swept, tied) in spread(task, firsts, threads=outer):
        found[first], table["can_tie"][first : first + each] = swept, tied
    lands = [land for first in firsts for land in found[first]]
    for name in "basin_entropy", "mean_transient", "longest_transient":
        table[name] = [getattr(land, name) for land in lands]
    table["largest_basin"] = np.array([land.basins[0] for land in lands]) / (1 << free)
    table["attractors"] = [len(land.basins) for land in lands]
    owners = np.repeat(np.arange(len(table)), table["attractors"])
    lengths = np.concatenate([land.periods for land in lands])
    table["fixed_points"] = np.bincount(owners[lengths == 1], minlength=len(table))
    np.maximum.at(table["longest_period"], owners, lengths)
    base = lengths.max() + 1
    pairs, counts = np.unique(owners * base + lengths, return_counts=True)
    return table, np.column_stack((*np.divmod(pairs, base), counts))
