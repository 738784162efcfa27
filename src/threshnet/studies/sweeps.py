"""Sweeping and measuring a batch of networks that share their size and conventions."""

from typing import Any

import numpy as np

from threshnet.dynamics import Landscape, landscape
from threshnet.network import Network, ties
from threshnet.network.integer_form import integer_form
from threshnet.network.weights import GivenRows, rows_of
from threshnet.runtime.arrays import Integers
from threshnet.runtime.parallel import spread, thread_count

SIDE_BY_SIDE = range(15, 25)
"""The free neurons for which whole sweeps go to different threads.

Shorter sweeps would only fight for Python's lock. Longer ones, like samples, run one at a time on
all the threads, so that Ctrl-C need not wait for them.
"""
_STATES_A_TURN = 1 << 23  # short turns cost more in handovers than they gain in balance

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


def measure(networks: list[Network], threads: int | None) -> tuple[Any, Integers]:
    """Each network's measures, and (network, period, count) for every period that it has."""
    free, table = len(networks[0].free), np.zeros(len(networks), MEASURES)
    inner, outer = (1, thread_count(threads)) if free in SIDE_BY_SIDE else (threads, 1)
    each, found = max(1, min(_STATES_A_TURN >> free, -(-len(networks) // outer))), {}

    def turn(first: int) -> tuple[list[Landscape], list[bool]]:
        some = networks[first : first + each]
        return [landscape(net, threads=inner, progress=False) for net in some], _can_tie(some)

    firsts = range(0, len(networks), each)
    for first, (swept, tied) in spread(turn, firsts, threads=outer):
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


def _can_tie(networks: list[Network]) -> list[bool]:
    """Real weights hardly ever tie, and one test of all their rows together shows that faster."""
    first = networks[0]
    if not first.held:
        rows = [rows_of(net.weights, net.thresholds) for net in networks]
        indptrs, *others = map(np.concatenate, zip(*rows, strict=True))
        lengths = np.diff(indptrs.reshape(len(networks), -1))
        joined = GivenRows(np.concatenate(([0], np.cumsum(lengths))), *others)
        names = first.names * len(networks)
        if not ties.can_tie(
            integer_form(joined, first.coding, None, {}, np.zeros(len(names), int), names)
        ):
            return [False] * len(networks)
    return [net.can_tie() for net in networks]
