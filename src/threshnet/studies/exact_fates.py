"""What screens and robustness need to be exact under asynchronous updates.

The solvers are imported when they are needed, because synchronous studies use this module too.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Literal, TypeAlias, TypeVar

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

if TYPE_CHECKING:
    from threshnet.dynamics import AsynchronousLandscape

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
    land: "AsynchronousLandscape", compared: Integers, most_free: int, deadline: Deadline
) -> tuple[Cycles, Floats]:
    """States, and the long-run chance that the `compared` nodes look as they do in each.

    A complex attractor's chance is shared among its states by the time that a run spends in each.
    It raises `TooLarge` if more than `most_free` nodes might vary in it.
    """
    from threshnet.dynamics.asynchronous.extent import Extent
    from threshnet.dynamics.asynchronous.rules import rules_of
    from threshnet.dynamics.markov.activity import state_chances
    from threshnet.runtime.work import Work

    net, listing = land.network, land.listing
    assert isinstance(listing, StateSets)
    members, rules = listing.members.bits(), rules_of(net.form)
    states, chances = [pack(members)], [land.fractions.copy()]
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
        chances.append(land.fractions[place] * times)
        chances[0][place] = 0
    shares = np.concatenate(chances)
    return Cycles(net.size, np.concatenate(states), np.arange(len(shares) + 1)), shares
