"""What screens and robustness need to be exact under asynchronous updates.

The solvers are imported when they are needed, because synchronous studies use this module too.
"""

from collections.abc import Callable
from typing import Literal, TypeAlias, TypeVar

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.starts import start_subcube
from threshnet.dynamics.state_sets import StateSets
from threshnet.errors import TooLarge, Undecided
from threshnet.network import Network
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.bits import pack
from threshnet.runtime.clock import Deadline

Method: TypeAlias = Literal["auto", "exact", "sample"]
Found = TypeVar("Found")

METHODS: tuple[Method, ...] = "auto", "exact", "sample"
ALWAYS_EXACT = 20
"""Up to this many free nodes, the method "auto" is exact, whatever that costs."""


def deciding_node_count(net: Network) -> int:
    """How many free nodes lead to a feedback loop or are inputs. The others only follow these."""
    from threshnet.dynamics.asynchronous.rules import rules_of
    from threshnet.dynamics.markov.fates import Reduction

    reduction = Reduction(rules_of(net.form), start_subcube(net, {}).values)
    return sum(len(nodes) for nodes, _ in reduction.parts)


def exact_if_possible(
    method: Method, deadline: Deadline, exact: Callable[[], Found]
) -> Found | None:
    """The exact result. Under the method "auto", None says that it is out of reach."""
    try:
        return exact()
    except (TooLarge, Undecided):
        if method == "exact" or deadline.expired:
            raise
    return None


def long_run_states(
    net: Network, listing: StateSets, compared: Integers, most_free: int, deadline: Deadline
) -> tuple[Cycles, Integers, Floats]:
    """States of the attractors, the attractor of each, and its share of that attractor's time.

    One state stands for an attractor in which the `compared` nodes cannot vary. It raises
    `TooLarge` if more than `most_free` nodes might vary in any other.
    """
    from threshnet.dynamics.asynchronous.extent import Extent
    from threshnet.dynamics.asynchronous.rules import rules_of
    from threshnet.dynamics.markov.activity import state_chances
    from threshnet.runtime.work import Work

    members, rules = listing.members.bits(), rules_of(net.form)
    states, owners, shares = [pack(members)], [np.arange(len(members))], [np.ones(len(members))]
    solved = {}  # attractors that differ only in constant nodes are solved once
    for place in listing.complex:
        deadline.check()
        extent = Extent(rules, members[place].view(np.int8), deadline)
        if (extent.hull[compared] != FREE).all():
            continue
        if len(extent.nodes) > most_free:
            raise TooLarge(f"{len(extent.nodes):,} nodes may oscillate, which is too many.")
        key = extent.rules.key, members[place, extent.nodes].tobytes()
        if key not in solved:
            solved[key] = state_chances(extent, Work(deadline))
        varying, times = solved[key]
        whole = np.repeat(members[None, place], len(varying), axis=0)
        whole[:, extent.nodes] = varying
        states.append(pack(whole))
        owners.append(np.full(len(times), place))
        shares.append(times)
        shares[0][place] = 0
    packed = np.concatenate(states)
    cycles = Cycles(net.size, packed, np.arange(len(packed) + 1))
    return cycles, np.concatenate(owners), np.concatenate(shares)
