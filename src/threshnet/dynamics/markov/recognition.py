"""Proving which complex attractor a run that did not settle has ended in.

All states of an attractor have the same hull. So the attractors of a state's hull are found, with
an effort that is bounded by sizes and not by the clock, which keeps one result for one seed.
"""

import contextlib
import functools
import math
from collections.abc import Callable

import numpy as np

from threshnet.dynamics.asynchronous.bit_sets import Closure, StateSpace
from threshnet.dynamics.asynchronous.decomposition import attractors_within
from threshnet.dynamics.asynchronous.job import Job
from threshnet.dynamics.asynchronous.reachable import Reachable
from threshnet.dynamics.asynchronous.rules import Rules, Values, rules_of
from threshnet.dynamics.asynchronous.subcubes import hulls
from threshnet.dynamics.asynchronous.wiring import negative_feedback_set, parts_of
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.simulation.simulator import Ends
from threshnet.dynamics.state_sets import StateSet, StateSets
from threshnet.errors import TooLarge, Undecided
from threshnet.network import Network
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Bits
from threshnet.runtime.bits import from_words, hash_keys, to_words
from threshnet.runtime.clock import Deadline
from threshnet.runtime.progress import silent

_MOST_MARKED = 26  # nodes whose states are all marked
_MOST_CHOSEN = 24  # nodes that cut the negative loops of a larger part
_MOST_PLANNING = 1 << 24  # nodes times weights
_MOST_ATTRACTORS, _MOST_LISTED = 1 << 10, 1 << 18
_KEPT = 64  # hulls whose sets of states stay in memory

_Known = list[tuple[Values, Callable[[Values], Bits]]]  # each attractor's member, and its test


class Recogniser:
    """Turns runs that are proved to end in a complex attractor into settled runs.

    With `most_free`, it tries only the runs whose hull has at most so many free nodes.
    """

    def __init__(self, net: Network, deadline: Deadline, most_free: float = math.inf) -> None:
        self._most_free = most_free
        self._net, self._rules, self._deadline = net, rules_of(net.form), deadline
        self._by_rules: dict[tuple[bytes, ...], tuple[Values, bool]] = {}
        self._found: set[bytes] = set()
        self._tests = functools.lru_cache(_KEPT)(self._tests_in)

    def settle(self, ends: Ends) -> Ends:
        """Give each such run one fixed member of its attractor as its state, and a period of 1."""
        ends = Ends(ends.first, ends.states.copy(), ends.periods.copy())
        runs = (ends.periods == 0).nonzero()[0]
        states = from_words(ends.states[runs], self._net.size).view(np.int8)
        groups: dict[bytes, list[int]] = {}
        with contextlib.suppress(Undecided):  # a rule may be too intricate
            for number, hull in enumerate(hulls(self._rules, states)):
                groups.setdefault(hull.tobytes(), []).append(number)
        for hull, numbers in groups.items():
            self._deadline.check()
            free = np.frombuffer(hull, np.int8) == FREE
            for inner, holds in self._tests(hull):
                member, inside = states[numbers[0]].copy(), holds(states[numbers][:, free])
                member[free] = inner
                self._found.add(member.tobytes())
                ends.states[runs[numbers][inside]] = to_words(member.view(np.bool_))
                ends.periods[runs[numbers][inside]] = 1
        return ends

    def listing(self, cycles: Cycles) -> Cycles | StateSets:
        """The sampled attractors, with the members that `settle` gave as complex attractors."""
        states = cycles.bits()
        sets = {
            place: StateSet(self._net, states[place].copy())
            for place, key in enumerate(hash_keys(states.view(np.uint8)))
            if key in self._found
        }
        return StateSets(cycles, sets, self._deadline.timeout) if sets else cycles

    def _tests_in(self, hull: bytes) -> _Known:
        """The complex attractors that have this hull, as far as they are within reach."""
        subcube = np.frombuffer(hull, np.int8).copy()
        if not 0 < (subcube == FREE).sum() <= self._most_free:
            return []
        rules = self._rules.restricted(subcube)
        if rules.key not in self._by_rules:
            self._by_rules[rules.key] = _attractors(rules, self._deadline)
        members, alone = self._by_rules[rules.key]
        if alone:  # no run can leave the hull, so every run ends in it
            return [(member, lambda states: np.ones(len(states), np.bool_)) for member in members]
        tests = ((member, _membership(rules, member, self._deadline)) for member in members)
        return [(member, test) for member, test in tests if test]


def _attractors(rules: Rules, deadline: Deadline) -> tuple[Values, bool]:
    """A member of some complex attractors that fill the space, and whether one is all there is."""
    if not _is_affordable(rules, deadline):
        return np.empty((0, rules.size), np.int8), False
    job = Job(deadline, 1, silent, _MOST_ATTRACTORS)
    found = attractors_within(rules, rules.whole_space(), job)
    if job.stopped == "interrupt":
        raise KeyboardInterrupt
    deadline.check()
    alone = not job.stopped and len(found.fixed) + len(found.complex) == 1
    return found.complex[(hulls(rules, found.complex) == FREE).all(axis=1)], alone


def _is_affordable(rules: Rules, deadline: Deadline) -> bool:
    for nodes in parts_of(rules, np.ones(rules.size, np.bool_), self_loops=False):
        if len(nodes) > _MOST_MARKED:
            part = rules.restricted(rules.whole_space(), nodes)
            if part.size * len(part.sources) > _MOST_PLANNING:
                return False
            if negative_feedback_set(part, deadline).sum() > _MOST_CHOSEN:
                return False
    return True


def _membership(
    rules: Rules, member: Values, deadline: Deadline
) -> Callable[[Values], Bits] | None:
    """A test of whether states are proved to lie in a member's attractor."""
    try:
        if rules.size > _MOST_MARKED:
            return Reachable(rules, member, _MOST_LISTED, deadline).holds
        space = StateSpace(rules, deadline)
    except TooLarge:
        return None
    reached = Closure(space, forward=True)
    reached.add(space.numbers(member[None]))
    reached.close()
    return lambda states: reached.holds(space.numbers(states))
