"""Whether a node is on, off or oscillating in each of many attractors."""

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.state_sets import StateSet
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline

OFF, ON, OSCILLATING, UNKNOWN = 0, 1, FREE, 3
WORDS = "off", "on", "oscillating", "unknown"

QUICK_HULL = 16
"""The most free nodes of a hull in which an attractor is measured in a moment."""

_VALUES_PER_BATCH = 1 << 18  # states times nodes; Ctrl-C has to wait for a batch


def node_behaviour(
    found: AttractorResult,
    nodes: Integers,
    *,
    top: int | None = None,
    deadline: Deadline | None = None,
) -> NDArray[np.int8]:
    """What the nodes are proved to do, with a row for each of the first `top` attractors.

    To prove that a node does not oscillate may take all states of a complex attractor. Under a
    deadline, these are found only where that is quick, and other nodes stay `UNKNOWN`.
    """
    listing = found.listing
    if top is not None:
        listing = listing.take(np.arange(min(top, len(listing))))
    if isinstance(listing, Cycles):
        on = listing.node_values(nodes)
        if len(on) == len(listing):
            return on.astype(np.int8)
        always = np.logical_and.reduceat(on, listing.starts[:-1])
        ever = np.logical_or.reduceat(on, listing.starts[:-1])
        return np.where(always == ever, always, np.int8(OSCILLATING))
    behaviour = listing.members.node_values(nodes).astype(np.int8)
    places, each = list(listing.complex), 1 + _VALUES_PER_BATCH // found.network.size
    for first in range(0, len(places), each):
        some = places[first : first + each]
        behaviour[some] = _of_sets([listing.complex[place] for place in some], nodes, deadline)
    return behaviour


def _of_sets(sets: list[StateSet], nodes: Integers, deadline: Deadline | None) -> NDArray[np.int8]:
    """A node that is fixed in the hull is constant, and one that moves on a walk oscillates."""
    from threshnet.dynamics.asynchronous.rules import rules_of
    from threshnet.dynamics.asynchronous.subcubes import hulls
    from threshnet.dynamics.asynchronous.walks import walked

    rules = rules_of(sets[0].network.form)
    states = np.array([found.member for found in sets]).view(np.int8)
    spaces = hulls(rules, states)
    behaviour = np.where(spaces == FREE, np.int8(UNKNOWN), spaces)[:, nodes]

    def undecided() -> Integers:
        return np.flatnonzero((behaviour == UNKNOWN).any(axis=1))

    for moves in 8, 8 * rules.size, 128 * rules.size:
        if len(rows := undecided()):
            states[rows], moved = walked(rules, states[rows], moves)
            behaviour[rows] = np.where(moved[:, nodes], OSCILLATING, behaviour[rows])
    for row in undecided():
        if deadline and (deadline.expired or (spaces[row] == FREE).sum() > QUICK_HULL):
            continue
        if (subcube := sets[row].subcube) is not None:
            behaviour[row] = subcube.values[nodes]
    return behaviour
