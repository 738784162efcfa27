"""The long-run share of time that each node is on within a complex attractor.

A pick that changes nothing takes time too. So every possible move has the same rate, and a state
with few moves is left slowly.
"""

import contextlib

import numpy as np

from threshnet.dynamics.asynchronous.extent import Extent
from threshnet.dynamics.asynchronous.rules import Rules
from threshnet.dynamics.markov import chains
from threshnet.dynamics.markov.long_run import stationary_chances
from threshnet.dynamics.markov.work import Work
from threshnet.errors import TooLarge, Undecided
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.bits import to_words

_TOLERANCE = 1e-9
_SMALL = 12  # nodes; it is quicker to solve them together than to sort out who reads whom


def long_run_activity(extent: Extent, member: Bits) -> Floats:
    """Each node's share, to 1e-9, and NaN where it cannot be had."""
    known = extent.hull if extent.subcube is None else extent.subcube
    shares = np.where(known == FREE, np.nan, member)
    rules, nodes, start = extent.rules, extent.nodes, member.view(np.int8)[extent.nodes]
    with contextlib.suppress(TooLarge, Undecided):
        if rules.size <= _SMALL:
            shares[nodes] = _solved(extent)
        else:
            for group in _self_contained_groups(rules, np.isnan(shares[nodes])):
                inner = Extent(rules.restricted(rules.whole_space(), group), start[group])
                shares[nodes[group[inner.nodes]]] = _solved(inner)
    return np.where(known == FREE, shares, member)


def _self_contained_groups(rules: Rules, wanted: Bits) -> list[Integers]:
    """Groups that read no other nodes and cover the wanted nodes, the smallest first.

    A node's share depends only on the nodes that lead to it, which may have far fewer states.
    """
    from scipy.sparse import csgraph, csr_array

    rows = len(rules.bias)
    reads = csr_array((np.ones(len(rules.sources)), rules.sources, rules.starts), (rows, rows))
    groups: list[Integers] = []
    covered = ~wanted
    while not covered.all():
        upstream = csgraph.breadth_first_order(reads, int(covered.argmin()))[0]
        group = np.sort(upstream[upstream < rules.size]).astype(np.int64)
        groups = [*(other for other in groups if not np.isin(other, group).all()), group]
        covered[group] = True
    return sorted(groups, key=len)


def state_chances(extent: Extent, work: Work) -> tuple[Bits, Floats]:
    """An attractor's states on the free nodes of its hull, and the share of time spent in each."""
    if extent.size is None:
        raise TooLarge("The attractor has too many states to list.")
    chains.require_room(extent.size, extent.rules.size)
    states = extent.states().view(np.bool_)
    if len(states) == 2:  # the commonest kind needs no solver
        return states, np.full(2, 0.5)
    words = to_words(states)
    order = np.lexsort(words.T)
    chain = chains.chain_of(extent.rules, words[order], work)
    return states[order], stationary_chances(chain, _TOLERANCE, work)[0]


def _solved(extent: Extent) -> Floats:
    """The shares of the free nodes of an attractor's hull."""
    states, chances = state_chances(extent, Work())
    return np.array([chances.sum(where=on) for on in states.T]).clip(0, 1)
