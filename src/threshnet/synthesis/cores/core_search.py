"""Search for a network with exactly the given cycles and a given number of hidden nodes."""

import contextlib
from dataclasses import replace

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.rounding import without_ties
from threshnet.solvers.separation import Conflict, unsigned
from threshnet.synthesis.cores import rank_one
from threshnet.synthesis.cores.constructions import counter_hidden_count, with_counter
from threshnet.synthesis.cores.repair import repaired
from threshnet.synthesis.cube import first_equal, spins
from threshnet.synthesis.hidden.sat_search import is_tractable, search_by_sat
from threshnet.synthesis.hidden.values import local_search
from threshnet.synthesis.transition_graph import Solution, TransitionGraph
from threshnet.synthesis.wiring import Wiring

_QUICK_SWEEP = 28  # nodes up to which the landscape is quick enough to compute many times
_LONGEST_SWEEP = 34
_FEWEST_REGULATORS = 12
_RANK_ONE_TRIES = 4
_FIRST_PASSES, _MOST_PASSES = 2, 8


class CoreSearch:
    """Attempts on one graph of cycles. Each repeated attempt is more thorough than the last."""

    def __init__(self, graph: TransitionGraph) -> None:
        self._graph, self._random = graph, np.random.default_rng(0)
        self._passes: dict[int, int] = {}

    def attempt(self, count: int, deadline: Deadline) -> Solution | None:
        """Try `count` hidden nodes. Raises `Unrealizable` if they are proved too few."""
        graph = self._graph
        if graph.size and (spare := count - counter_hidden_count(graph)) >= 0:
            extra = spins(self._random.integers(2, size=(len(graph.states), spare)))
            if found := with_counter(graph.with_hidden(extra), deadline):
                return Solution(np.hstack([extra, found.hidden]), found.weights)
        complete = is_tractable(graph, count)
        with contextlib.suppress(Undecided):
            if found := self._guess(count, deadline.share(1 / 3 if complete else 1)):
                return found
        if not complete:
            return None
        return search_by_sat(graph, count, deadline, classes=graph.sources, exact_core=True)

    def _guess(self, count: int, deadline: Deadline) -> Solution | None:
        """Find hidden values that allow the transitions, and then weights with no other cycle."""
        graph = self._graph
        if min(graph.size + count, len(graph.states)) > rank_one.MOST_NODES and count:
            return None
        if not (
            start := local_search(graph, Wiring.complete(graph.size), count, self._random, deadline)
        ):
            return None
        extended = graph.with_hidden(start.hidden)
        if (first_equal(extended.states, self_dual=graph.self_dual) != graph.sources).any():
            return None
        passes = self._passes[count] = self._passes.get(count, _FIRST_PASSES - 1) + 1
        regulators = _regulators(extended, self._random)
        inner = replace(extended, states=extended.states[:, regulators])
        weights = None
        if _QUICK_SWEEP < inner.size <= rank_one.MOST_NODES:
            tries = (
                rank_one.rank_one_weights(inner, self._random, deadline)
                for _ in range(_RANK_ONE_TRIES)
            )
            weights = next((found for found in tries if found is not None), None)
        if weights is None and inner.size <= _LONGEST_SWEEP:
            weights = repaired(inner, min(passes, _MOST_PASSES), self._random, deadline)
        whole = (
            None if weights is None else _with_output_nodes(extended, regulators, weights, deadline)
        )
        return None if whole is None else Solution(start.hidden, whole)


def can_confirm(graph: TransitionGraph) -> bool:
    """Whether any method could rule out further cycles without adding hidden nodes."""
    regulators = len(_regulators(graph, np.random.default_rng(0)))
    has_normal = len(graph.states) <= regulators + 1 or regulators < graph.size
    return regulators <= (rank_one.MOST_NODES if has_normal else _LONGEST_SWEEP)


def _regulators(graph: TransitionGraph, random: np.random.Generator) -> Integers:
    """Nodes whose values span those of all the others, and at least one node more.

    If only these nodes have outgoing edges, the others can still make their transitions, and they
    add no cycle. The extra node leaves room for a term of rank one.
    """
    rest = graph.states.astype(np.float64)
    rest -= 0 if graph.self_dual else rest.mean(axis=0)
    order = random.permutation(graph.size)
    spanning: list[int] = []
    while len(spanning) <= rank_one.MOST_NODES:
        lengths = np.linalg.norm(rest, axis=0)
        if not (independent := order[lengths[order] > 1e-6]).size:
            break
        spanning.append(node := independent[0])
        rest -= np.outer(rest[:, node], rest[:, node] @ rest) / lengths[node] ** 2
    others = order[~np.isin(order, spanning)][: max(1, _FEWEST_REGULATORS - len(spanning))]
    return np.sort(np.array([*spanning, *others], np.int64))


def _with_output_nodes(
    graph: TransitionGraph, regulators: Integers, inner: Integers, deadline: Deadline
) -> Integers | None:
    """Extend the regulators' weights with a row for each node that has no outgoing edge."""
    biased = not graph.self_dual
    columns = np.append(regulators, np.arange(graph.size, graph.size + biased))
    inputs: Spins = graph.inputs.take(columns, axis=1)
    rows = np.zeros((graph.size, len(columns)), np.int64)
    for node in np.setdiff1d(np.arange(graph.size), regulators).tolist():
        found = unsigned(inputs * graph.outputs[:, [node]], biased=biased).solve(deadline)
        if isinstance(found, Conflict):
            return None
        rows[node] = found
    rows = without_ties(rows, biased=biased)
    rows[regulators] = inner
    weights = np.zeros((graph.size, graph.size + biased), np.int64)
    weights[:, columns] = rows
    return weights
