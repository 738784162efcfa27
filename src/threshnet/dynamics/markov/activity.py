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
from threshnet.errors import TooLarge, Undecided
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.bits import to_words
from threshnet.runtime.clock import Deadline
from threshnet.runtime.work import Work

_TOLERANCE = 1e-9
_SMALL = 12  # nodes; it is quicker to solve them together than to sort out who reads whom


def long_run_activity(extent: Extent, member: Bits, wanted: Bits, deadline: Deadline) -> Floats:
    """Each node's share, to 1e-9. It is NaN if out of reach or of time, or perhaps unwanted."""
    known = extent.hull if extent.subcube is None else extent.subcube
    shares = np.where(known == FREE, np.nan, member)
    rules, nodes, start = extent.rules, extent.nodes, member.view(np.int8)[extent.nodes]
    missing = (np.isnan(shares) & wanted)[nodes]
    if missing.any() and rules.size <= _SMALL:
        with contextlib.suppress(TooLarge, Undecided):
            shares[nodes] = _solved(extent, deadline)
    elif missing.any():
        for most in (rules.size, _SMALL):  # if a large group fails, its small parts may not
            with contextlib.suppress(TooLarge, Undecided):
                for group in _self_contained_groups(rules, missing, most):
                    own = rules.restricted(rules.whole_space(), group)
                    inner = Extent(own, start[group], deadline)
                    shares[nodes[group[inner.nodes]]] = _solved(inner, deadline)
                    missing[group] = False
    return np.where(known == FREE, shares, member)


def _self_contained_groups(rules: Rules, wanted: Bits, most: int) -> list[Integers]:
    """Groups of at most `most` nodes that read no others and cover wanted nodes, smallest first.

    A node's share depends only on the nodes that lead to it, which may have far fewer states.
    """
    from scipy.sparse import csgraph, csr_array

    rows = len(rules.bias)
    reads = csr_array((np.ones(len(rules.sources)), rules.sources, rules.starts), (rows, rows))
    groups: dict[int, Integers] = {}  # by the node that all of a group's nodes lead to
    covered = ~wanted
    for node in wanted.nonzero()[0].tolist():
        if covered[node]:
            continue
        upstream = csgraph.breadth_first_order(reads, node)[0]
        group = np.sort(upstream[upstream < rules.size]).astype(np.int64)
        if len(group) <= most:
            for member in group.tolist():
                groups.pop(member, None)
            groups[node], covered[group] = group, True
    return sorted(groups.values(), key=len)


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


def _solved(extent: Extent, deadline: Deadline) -> Floats:
    """The shares of the free nodes of an attractor's hull."""
    deadline.check()
    states, chances = state_chances(extent, Work(deadline))
    return np.array([chances.sum(where=on) for on in states.T]).clip(0, 1)
