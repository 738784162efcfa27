"""The chance of ending in each asynchronous attractor, found part by part.

In continuous time every node has its own clock, so nodes that lead to no feedback loop can be left
out, and groups of nodes that do not read each other end independently. Inputs never change, so
each of their combinations is a smaller network of its own.
"""

import math
from typing import TYPE_CHECKING

import numpy as np

from threshnet.dynamics.asynchronous.bit_sets import MOST_NODES, StateSpace
from threshnet.dynamics.asynchronous.rules import Rules, Values, rules_of
from threshnet.dynamics.asynchronous.subcubes import hulls
from threshnet.dynamics.asynchronous.wiring import inputs_of, parts_of
from threshnet.dynamics.markov.absorption import absorb
from threshnet.dynamics.markov.chains import MOST_STATES, fates_by_listing
from threshnet.dynamics.markov.mass import bytes_needed
from threshnet.dynamics.state_sets import StateSets
from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.subcube import FREE, Subcube
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.bits import from_numbers
from threshnet.runtime.memory import require_memory
from threshnet.runtime.parallel import spread
from threshnet.runtime.work import Work

if TYPE_CHECKING:
    from scipy.sparse import csr_array

TOLERANCE = 1e-9
"""The most by which all chances together may be wrong."""

_UNSPLIT = 16  # nodes; smaller parts cost more in Python than they save
_ONE_THREAD = 21  # nodes; a thread takes a whole part up to here, and shares a larger one


class Reduction:
    """What a start can reach: its hull, and there the independent parts that decide the fate.

    Attributes
    ----------
    hull
        The smallest trap space that holds the start.
    parts
        The nodes of each part, and their rules.
    """

    def __init__(self, rules: Rules, start: Values) -> None:
        self._start, self.hull = start, hulls(rules, start)
        free = (self.hull == FREE).nonzero()[0]
        self.parts: list[tuple[Integers, Rules]] = []
        if len(free):
            inner = rules.restricted(self.hull, free)
            for nodes in parts_of(inner, np.ones(len(free), np.bool_), self_loops=False):
                whole = len(nodes) == len(free)
                part = inner if whole else inner.restricted(inner.whole_space(), nodes)
                self.parts.append((free if whole else free[nodes], part))

    def require_room(self, symmetric: bool) -> None:
        """Raise `TooLarge` unless every part is within reach."""
        for _, rules in self.parts:
            if rules.size > MOST_NODES:
                raise TooLarge(
                    f"The fates depend on {rules.size:,} nodes that affect each other, and the "
                    f"limit for exact chances is {MOST_NODES}."
                )
            split = len(_inputs_to_split(rules))
            size = rules.size - split - (symmetric and not split and rules.size % 2 == 0)
            require_memory(bytes_needed(size), f"Following the chances of 2^{size} states")

    def fates(
        self, members: Values, symmetric: bool, tolerance: float, work: Work
    ) -> tuple[Floats, float]:
        """For each member, the chance of ending in its attractor, and a bound on the errors.

        `members` has a state of every attractor in the hull. `symmetric` says that reversing all
        nodes changes neither the rules nor the start.
        """
        inside = ((members == self.hull) | (self.hull == FREE)).all(axis=1)
        chances, error, count = 1.0 * inside, 0.0, len(self.parts)
        for number, (nodes, rules) in enumerate(self.parts):
            some = members[inside][:, nodes]
            if (some != some[0]).any():
                options = symmetric, tolerance / count, work.part(number, count)
                factors, missed = _of_part(rules, self._start[nodes], some, *options)
                chances[inside] *= factors
                error += missed * (1 + error)
        return chances, error


def fates_of_states(
    net: Network, listing: StateSets, states: Bits, work: Work, most_states: int = MOST_STATES
) -> tuple["csr_array", float]:
    """The chance that each of many states ends in each attractor of a complete listing.

    The result has a row for each state, and comes with a bound on the sum of the errors in a row.
    The work grows with the number of states that they reach, and `TooLarge` refuses more than
    `most_states`.
    """
    from scipy.sparse import csr_array

    rules, members = rules_of(net.form), listing.members.bits().view(np.int8)
    starts = states.view(np.int8)
    reduction = Reduction(rules, Subcube.enclosing(states).values)
    inside = ((members == reduction.hull) | (reduction.hull == FREE)).all(axis=1).nonzero()[0]
    chances, error = csr_array(np.ones((len(states), 1))), 0.0
    if len(inside) > 1:
        nodes = np.concatenate([nodes for nodes, _ in reduction.parts])
        inner = rules.restricted(reduction.hull)
        places = (reduction.hull == FREE).nonzero()[0].searchsorted(nodes)
        inner = inner.restricted(inner.whole_space(), places)
        space = StateSpace(inner, work.deadline)
        numbers = space.numbers(starts[:, nodes]), space.numbers(members[inside][:, nodes])
        chances, error = fates_by_listing(inner, space, *numbers, TOLERANCE, work, most_states)
    arrays = chances.data, inside[chances.indices], chances.indptr
    return csr_array(arrays, (len(states), len(members))), error


def _inputs_to_split(rules: Rules) -> Integers:
    """The inputs to fix, the most widely read first. Within a hull, all inputs start free."""
    if rules.size <= _UNSPLIT:
        return np.empty(0, np.int64)
    return inputs_of(rules)[: rules.size - _UNSPLIT]


def _of_part(
    rules: Rules, start: Values, members: Values, symmetric: bool, tolerance: float, work: Work
) -> tuple[Floats, float]:
    """Like `Reduction.fates`, for one part: the mean over the combinations of its inputs."""
    inputs = _inputs_to_split(rules)
    if not len(inputs):
        return absorb(rules, start, members, symmetric, tolerance, work)
    if symmetric:  # the last input is off, or else the mirror image is looked up
        members = members ^ members[:, inputs[-1:]]
    count = 1 << len(inputs) - symmetric
    combinations = members[:, inputs] @ (1 << np.arange(len(inputs)))
    order = np.argsort(combinations, kind="stable")
    groups = np.split(order, combinations[order].searchsorted(np.arange(1, count)))
    side_by_side = count > 1 and rules.size - len(inputs) <= _ONE_THREAD

    def solve(number: int) -> tuple[Floats, float]:
        fixed = start.copy()
        fixed[inputs] = from_numbers(np.array(number), len(inputs))
        share = Work(work.deadline) if side_by_side else work.part(number, count)
        return Reduction(rules, fixed).fates(members[groups[number]], False, tolerance, share)

    chances, errors = np.empty(len(members)), []
    threads = work.threads if side_by_side else 1
    for number, (found, error) in spread(solve, range(count), threads=threads):
        chances[groups[number]] = found / (1 << len(inputs))
        errors.append(error)
        work.done(len(errors) / count)
    return chances, math.fsum(errors) / count
