"""Weights that have exactly the given cycles, once every value of their states is known.

A few leaders get exactly the cycles, by repair or by a term of rank one. The other nodes follow.
"""

import contextlib
from dataclasses import dataclass, replace

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.rounding import WEIGHT_SUM_LIMIT
from threshnet.synthesis.cores import rank_one
from threshnet.synthesis.cores.followers import followers_of
from threshnet.synthesis.cores.leaders import MOST_LEADERS, leader_sets, spanning_nodes
from threshnet.synthesis.cores.repair import repaired
from threshnet.synthesis.hidden.sat_search import has_few_inputs
from threshnet.synthesis.problem import InfeasiblePart, Problem
from threshnet.synthesis.transition_graph import TransitionGraph
from threshnet.synthesis.wiring import Wiring

_QUICK_SWEEP = 28  # nodes up to which the landscape is quick enough to compute many times
_RANK_ONE_TRIES = 4
_SMALL_SUM = 10_000  # of one node's weights; repair would not do much better
_REPAIR_SHARE = 3 / 4  # of the time, if a term of rank one can take over


class OutOfReach(Undecided):
    """More time would hardly help, since too many nodes would need feedback."""


def exact_weights(
    graph: TransitionGraph,
    wiring: Wiring,
    effort: int,
    random: np.random.Generator,
    deadline: Deadline,
) -> Integers | None:
    """Tie-free weights whose only cycles are the graph's, or None if this `effort` finds none."""
    if graph.size > MOST_LEADERS and has_few_inputs(wiring):
        raise OutOfReach
    attempt = _Attempt(graph, Problem.of(graph, wiring), random)
    spanning = spanning_nodes(graph, wiring, rank_one.MOST_NODES, random)
    has_normal = len(spanning) < graph.size or len(graph.states) <= graph.size + 1
    if wiring.restricted or len(spanning) == rank_one.MOST_NODES or not has_normal:
        return attempt.by_repair(MOST_LEADERS, effort, deadline)
    if len(spanning) > _QUICK_SWEEP:  # regular states may get small weights without any search
        found = attempt.by_rank_one(spanning, _SMALL_SUM, deadline)
        if found is not None:
            return found
    with contextlib.suppress(Undecided):
        found = attempt.by_repair(_QUICK_SWEEP, effort, deadline.share(_REPAIR_SHARE))
        if found is not None or not effort:
            return found
    return attempt.by_rank_one(spanning, WEIGHT_SUM_LIMIT, deadline)


@dataclass(frozen=True)
class _Attempt:
    graph: TransitionGraph
    problem: Problem
    random: np.random.Generator

    def by_repair(self, most: int, effort: int, deadline: Deadline) -> Integers | None:
        """Try ever more leaders. Raises `OutOfReach` if `most` cannot make their transitions."""
        wiring, tried = self.problem.wiring, False
        for leaders in leader_sets(self.graph, wiring, most, effort, self.random, deadline):
            if not self._is_possible(leaders, deadline):
                continue
            followers = followers_of(self.problem, leaders, deadline)
            nodes = followers.others
            if len(nodes) > MOST_LEADERS or not self._is_possible(nodes, deadline):
                continue
            tried, rounds = True, (len(nodes) + len(nodes) // 2) << effort
            inner = repaired(self._among(nodes), wiring.among(nodes), rounds, self.random, deadline)
            if inner is not None:
                return followers.joined(inner, symmetric=wiring.symmetric)
        if not tried:
            raise OutOfReach
        return None

    def by_rank_one(self, spanning: Integers, limit: float, deadline: Deadline) -> Integers | None:
        """Let the `spanning` nodes lead, with weights whose sums stay below `limit`."""
        # One node more than the rank leaves room for a vector that is orthogonal to the states.
        leaders = np.union1d(spanning, np.setdiff1d(np.arange(self.graph.size), spanning)[:1])
        for _ in range(_RANK_ONE_TRIES):
            inner = rank_one.rank_one_weights(self._among(leaders), self.random, deadline, limit)
            if inner is not None:
                followers = followers_of(self.problem, leaders, deadline)
                all_follow = len(followers.others) == len(leaders)
                return followers.joined(inner, symmetric=False) if all_follow else None
        return None

    def _among(self, nodes: Integers) -> TransitionGraph:
        return replace(self.graph, states=self.graph.states[:, nodes])

    def _is_possible(self, nodes: Integers, deadline: Deadline) -> bool:
        """Whether these nodes can make their transitions without the others."""
        problem = Problem.of(self._among(nodes), self.problem.wiring.among(nodes))
        return not isinstance(problem.solve(deadline), InfeasiblePart)
