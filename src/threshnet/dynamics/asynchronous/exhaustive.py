"""The attractors of a small network, found by marking all of its states."""

import numpy as np

from threshnet.dynamics.asynchronous.bit_sets import MOST_NODES, Closure, StateSpace
from threshnet.dynamics.asynchronous.job import Found, Job
from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.asynchronous.walks import walked
from threshnet.errors import TooLarge
from threshnet.runtime.arrays import Bits

_SMALL, _SMALL_IF_DENSE = 14, 22  # nodes; marking their states is quicker than to plan a search
_MOST_CHOSEN = 0.6  # of the nodes; with more in the feedback set, the candidates are too many


def suits_bit_sets(rules: Rules, chosen: Bits | None = None) -> bool:
    """Whether marking all states is the quickest way, given a negative feedback set if known."""
    if chosen is not None:
        return rules.size <= MOST_NODES and chosen.mean() > _MOST_CHOSEN
    dense = len(rules.bias) == rules.size and 2 * len(rules.sources) > rules.size**2
    return rules.size <= (_SMALL_IF_DENSE if dense else _SMALL)


def search_all_states(rules: Rules, job: Job) -> Found | None:
    """The attractors, or None if the states do not fit into memory.

    The marked states are those that reach a known attractor, or a state known to be in none. No
    move leads from an unmarked state to a marked one, so every other attractor is unmarked.
    """
    try:
        space = StateSpace(rules, job.deadline, sets=2)
    except TooLarge:
        return None
    job.methods.add("bit sets")
    found, members = Found.nothing(rules.size), list[Values]()
    with job.stoppable():
        marked, number = Closure(space, forward=False), 0
        marked.add_fixed_points()
        found = Found(space.states(marked.numbers(job.most)), found.complex, all_fixed=True)
        if len(found.fixed):
            marked.close(job.report)
        while len(members) < job.most and (missing := marked.first_missing(number)) is not None:
            number = missing
            state = walked(rules, space.states(np.array([number])), 8 * rules.size)[0]
            reached = Closure(space, forward=True)
            for closure in (reached, marked):
                closure.add(space.numbers(state))
                closure.close(job.report)
            if reached <= marked:  # every state that it reaches leads back to it
                members.append(state)
    return found._replace(complex=np.concatenate((found.complex, *members)))
