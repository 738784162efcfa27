"""Search for a few nodes that can make their own transitions without the other nodes.

Only these leaders need feedback, so only their states must be searched for further cycles. Nearly
any m/2 nodes of m random states come close, and a tabu search exchanges nodes until they succeed.

The cost of a leader is that of a support vector machine with a soft margin. It is large if the
leader needs large weights, and it stays finite if the leader cannot make its transitions at all.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.separation import Inequalities
from threshnet.synthesis.cores.repair import copying
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.transition_graph import TransitionGraph
from threshnet.synthesis.wiring import Wiring

MOST_LEADERS = 34  # for which all states can be visited
MOST_RANK = 80  # of states that so many leaders have a chance to run
_FEW_LEADERS = 12  # with fewer, visiting all states is no quicker, and the weights are larger
_CHEAP_LEADERS = 22  # whose states are visited as fast as one exchange is made
_MOST_STATES = 160  # with more, exchanges are too slow
_STEPS = 8
_HARDNESS = 6  # a shortfall of the margin costs as much as a weight that is so many times as large
_CANDIDATES = 12  # nodes whose own cost is computed in one step
_STAY, _STAY_OUT = (1, 3), (3, 10)  # the ranges of steps for which a move cannot be undone
_MOST_COPYING = 0.4


def leader_sets(
    graph: TransitionGraph,
    wiring: Wiring,
    most: int,
    effort: int,
    random: np.random.Generator,
    deadline: Deadline,
) -> Iterator[Integers]:
    """Ever larger sets of up to `most` nodes that may be able to make their own transitions."""
    spanning, most = spanning_nodes(graph, wiring, MOST_RANK, random), min(graph.size, most)
    # Symmetric weights have more spurious cycles, so they start from as few leaders as possible.
    fewest = min(graph.size, max(len(spanning) + 1, _FEW_LEADERS * (not wiring.symmetric)))
    if len(graph.states) > _MOST_STATES or fewest == graph.size <= _CHEAP_LEADERS:
        others = random.permutation(np.setdiff1d(np.arange(graph.size), spanning))
        for size in range(fewest, most + 1):
            yield np.append(spanning, others)[:size]
        return
    search = LeaderSearch(Problem.of(graph, wiring), spanning[:_CHEAP_LEADERS], random, deadline)
    for size in range(min(fewest, _CHEAP_LEADERS), most + 1):
        while len(search.nodes) < size:
            search.grow()
        if search.failures or size < len(spanning):
            search.improve(_STEPS)
            # One more leader doubles the states to visit, so a set that is close gets more steps.
            for _ in range(max(2, 2 ** (size - _CHEAP_LEADERS) // _STEPS) << effort):
                if search.failures > size // 6:
                    break
                search.improve(_STEPS)
        yield search.nodes


def spanning_nodes(
    graph: TransitionGraph, wiring: Wiring, most: int, random: np.random.Generator
) -> Integers:
    """Up to `most` nodes, whose values span those of all the others if there are fewer."""
    rest = graph.states.astype(np.float64)
    rest -= 0 if graph.self_dual else rest.mean(axis=0)
    readers = np.bincount(wiring.sources, minlength=graph.size)  # the more, the better a leader
    order = np.lexsort((random.random(graph.size), -readers))
    spanning: list[int] = []
    while len(spanning) < most:
        lengths = np.linalg.norm(rest, axis=0)
        if not (independent := order[lengths[order] > 1e-6]).size:
            break
        spanning.append(node := independent[0])
        rest -= np.outer(rest[:, node], rest[:, node] @ rest) / lengths[node] ** 2
    return np.array(spanning, np.int64)


class _Fits(NamedTuple):
    """For each of some nodes: its weights, and how far each transition falls short of margin 1."""

    weights: Floats
    shortfalls: Floats

    @property
    def costs(self) -> Floats:
        return np.asarray(self.shortfalls.sum(axis=1))  # equal to the least cost, by duality

    @property
    def failures(self) -> int:
        return int((self.shortfalls >= 1).any(axis=1).sum())


class LeaderSearch:
    """A set of leaders that can grow, and that improves by exchanging one node at a time."""

    def __init__(
        self, problem: Problem, nodes: Integers, random: np.random.Generator, deadline: Deadline
    ) -> None:
        self._problem, self._random, self._deadline = problem, random, deadline
        positive, negative = problem.directions
        self._allowed, self._signs = positive | negative, positive.view(np.int8) - negative
        # A node that mostly keeps its value would copy itself, which makes many fixed points.
        copiers = np.flatnonzero(copying(problem) > _MOST_COPYING)
        self._allowed[copiers, copiers] = False
        self._locked_until, self._step = np.zeros(problem.size, np.int64), 0
        self.nodes = nodes
        self._fits = self._fit(nodes, nodes)

    @property
    def failures(self) -> int:
        """How many of the leaders seem unable to make their transitions."""
        return self._fits.failures

    def grow(self) -> None:
        """Add the node that lowers the cost most."""
        problem, nodes, (_, shortfalls) = self._problem, self.nodes, self._fits
        # While the same transitions fall short, the cost is that of least squares.
        active, inverse = self._curvature()
        overlaps = active @ problem.inputs
        room = (shortfalls > 0).sum(axis=1)[:, None] - (overlaps * (inverse @ overlaps)).sum(axis=1)
        slopes = shortfalls * problem.outputs.T[nodes] @ problem.inputs
        useful = self._allowed[nodes] & (self._signs[nodes] * slopes >= 0)
        gains = (useful * slopes**2 / (room + _HARDNESS**-2)).sum(axis=0)
        others = self._movable(np.setdiff1d(np.arange(problem.size), nodes))
        best = others[np.argsort(-gains[others], kind="stable")[:_CANDIDATES]]
        added = best[np.argmax(gains[best] - self._fit(best, nodes).costs)]
        self._move(added, np.append(nodes, added), _STAY)

    def improve(self, steps: int) -> None:
        """Exchange nodes, and keep the best set that is met."""
        best = self.nodes, self._fits
        for _ in range(steps if len(self.nodes) < self._problem.size else 0):
            self._step += 1
            self.grow()
            self._shrink()
            if _rank(self._fits) < _rank(best[1]):
                best = self.nodes, self._fits
        self.nodes, self._fits = best

    def _shrink(self) -> None:
        """Remove the node whose loss raises the cost least."""
        _, inverse = self._curvature()
        losses = self._fits.weights**2 / inverse.diagonal(axis1=1, axis2=2)
        np.fill_diagonal(losses, 0)
        rises = np.zeros(self._problem.size)
        rises[self.nodes] = losses.sum(axis=0)[: len(self.nodes)] - self._fits.costs
        movable = self._movable(self.nodes)
        removed = movable[rises[movable].argmin()]
        self._move(removed, self.nodes[self.nodes != removed], _STAY_OUT)

    def _movable(self, nodes: Integers) -> Integers:
        unlocked = nodes[self._locked_until[nodes] <= self._step]
        return unlocked if len(unlocked) else nodes

    def _move(self, moved: int, nodes: Integers, lock: tuple[int, int]) -> None:
        self._locked_until[moved] = self._step + self._random.integers(*lock)
        self.nodes, self._fits = nodes, self._fit(nodes, nodes)

    def _columns(self, nodes: Integers) -> Integers:
        return np.append(nodes, np.arange(self._problem.size, self._problem.inputs.shape[1]))

    def _curvature(self) -> tuple[Floats, Floats]:
        """Each leader's inputs in the transitions that fall short, and its inverse Hessian."""
        columns = self._columns(self.nodes)
        allowed = self._allowed[np.ix_(self.nodes, columns)][:, :, None]
        short = (self._fits.shortfalls > 0)[:, None]
        active = (allowed * short * self._problem.inputs.T[columns]).astype(np.float64)
        hessian = active @ active.mT + np.eye(len(columns)) / _HARDNESS**2
        return active, np.asarray(np.linalg.inv(hessian), np.float64)

    def _fit(self, targets: Integers, leaders: Integers) -> _Fits:
        """Fit each target to the leaders. A further column for each transition is its shortfall."""
        problem, columns = self._problem, self._columns(leaders)
        count, width = len(problem.inputs), len(columns)
        inputs = _HARDNESS * problem.inputs[:, columns]
        rows, signs = np.eye(count, width + count, width, np.int8), np.zeros(width + count, np.int8)
        found = np.ones((len(targets), width + count))
        for row, node in enumerate(targets.tolist()):
            rows[:, :width] = inputs * problem.outputs[:, [node]] * self._allowed[node, columns]
            signs[:width] = self._signs[node, columns]
            if (real := Inequalities(rows, signs, 0).guess(self._deadline).weights) is not None:
                found[row] = real
        shortfalls = found[:, width:]
        return _Fits(_HARDNESS * found[:, :width], np.where(shortfalls > 1e-9, shortfalls, 0))


def _rank(fits: _Fits) -> tuple[int, float]:
    return fits.failures, float(fits.costs.sum())
