"""Search for a network with exactly the given cycles and a given number of hidden nodes.

The methods take turns by amounts of work and not of time, so a slower run finds the same network.
"""

import contextlib
import functools
import itertools
import math
from collections import Counter
from dataclasses import replace

import numpy as np

from threshnet.errors import TooLarge, Undecided, Unrealizable
from threshnet.runtime.arrays import Spins
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.cores import rank_one
from threshnet.synthesis.cores.constructions import constructed, counter_hidden_count, with_counter
from threshnet.synthesis.cores.exact_weights import OutOfReach, exact_weights
from threshnet.synthesis.cores.followers import Followers
from threshnet.synthesis.cores.leaders import MOST_RANK, spanning_nodes
from threshnet.synthesis.cube import first_equal, spins
from threshnet.synthesis.hidden.sat_search import has_few_inputs, is_tractable, sat_steps
from threshnet.synthesis.hidden.values import local_search
from threshnet.synthesis.missing.search import BRIEF_WORK, Fillings
from threshnet.synthesis.transition_graph import Solution, TransitionGraph
from threshnet.synthesis.wiring import Wiring

_FIRST_SAT_STEPS = 200
_MOST_EFFORT = 6  # each further effort doubles the work
_SPARE_HIDDEN = 4
_SHARE = 1 / 8  # of the time left, for one number of hidden nodes


class CoreSearch:
    """Attempts on one graph of cycles. Each repeated attempt is more thorough than the last.

    If the graph has missing values, `fillings` proposes some. For each number of hidden nodes with
    a solution, `filled` has the complete states.
    """

    def __init__(
        self, graph: TransitionGraph, wiring: Wiring | None = None, fillings: Fillings | None = None
    ) -> None:
        self._graph, self.wiring = graph, wiring or Wiring.complete(graph.size)
        self._fillings, self._efforts = fillings, Counter[int]()
        self.filled: dict[int, Spins] = {}

    @functools.cached_property
    def rank(self) -> int:
        """The rank of the states, or `MOST_RANK` + 1 if it is higher."""
        random = np.random.default_rng(0)
        return len(spanning_nodes(self._guessed_graph(), self.wiring, MOST_RANK + 1, random))

    @property
    def hidden_nodes_may_lead(self) -> bool:
        """Whether hidden nodes are worth trying as leaders.

        At a high rank, a few random nodes are no better leaders than the given ones. They may help
        if they have edges that those lack, or if they make the states linearly independent.
        """
        independent = self.rank + (not self._graph.self_dual)
        return (
            self.wiring.restricted
            or self.rank <= rank_one.MOST_NODES
            or independent < len(self._graph.states) <= MOST_RANK
        )

    def solve(self, count: int, deadline: Deadline) -> Solution:
        """Repeat attempts until one succeeds, or raises `Unrealizable` or `Undecided`."""
        while not (found := self.attempt(count, deadline)):
            pass
        return found

    def attempt(self, count: int, deadline: Deadline) -> Solution | None:
        """Try `count` hidden nodes. Raises `Unrealizable` if they are proved too few."""
        graph, wiring = self._graph, self.wiring
        if not is_tractable(graph, count, wiring):
            return self._guess(count, deadline)
        classes = None if self._fillings else graph.sources
        steps = sat_steps(graph, wiring, count, deadline, classes=classes, exact_core=True)
        with contextlib.closing(steps):
            turn, found = 0, None
            while found is None:
                # Where the wiring leaves little choice, the complete search is also the quickest.
                if turn or not has_few_inputs(wiring):
                    with contextlib.suppress(OutOfReach):
                        if guessed := self._guess(count, deadline):
                            return guessed
                allotted = itertools.islice(steps, _FIRST_SAT_STEPS << min(turn, _MOST_EFFORT))
                turn, found = turn + 1, next(filter(None, allotted), None)
        self.filled[count] = found.states[:, : graph.size]
        return Solution(found.states[:, graph.size :], found.weights)

    def constructed(self, deadline: Deadline, most: float = math.inf) -> Solution | None:
        """A solution that needs no search, if one suits the wiring with at `most` hidden nodes."""
        graph = self._guessed_graph()
        return self._noted(graph, constructed(graph, self.wiring, most, deadline))

    def with_enough_hidden(self, least: int, deadline: Deadline) -> Solution:
        """Try ever more hidden nodes, up to so many that they can run the cycles alone."""
        count, enough = least, len(self._graph.states) + _SPARE_HIDDEN
        while count < enough:
            with contextlib.suppress(TooLarge, Undecided, Unrealizable):
                if found := self.attempt(count, deadline.share(_SHARE)):
                    return found
            count = 2 * count + 1
        while True:
            with contextlib.suppress(Unrealizable):
                return self.solve(enough, deadline)
            enough += _SPARE_HIDDEN

    def padded(self, found: Solution, count: int) -> Solution:
        """Add hidden nodes that affect no other node, up to `count`."""
        graph = replace(self._graph, states=self.filled[found.hidden_count])
        hidden, weights = found.padded(graph, count)
        if self.wiring.symmetric:
            added = Followers([np.arange(len(found.weights), len(weights))], weights)
            weights = added.joined(found.weights, symmetric=True)
        self.filled[count] = graph.states
        return Solution(hidden, weights)

    def _noted(self, graph: TransitionGraph, found: Solution | None) -> Solution | None:
        if found:
            self.filled[found.hidden_count] = graph.states
        return found

    def _guessed_graph(self) -> TransitionGraph:
        """The graph with a guess for each missing value."""
        return replace(self._graph, states=self._fillings.guess) if self._fillings else self._graph

    def _next_filling(self, fillings: Fillings, deadline: Deadline) -> TransitionGraph:
        """The graph with values that allow its transitions, and new values if some are found."""
        if not hasattr(fillings, "latest"):
            fillings.find(deadline)
        else:
            fillings.exclude(fillings.latest.states)
            with contextlib.suppress(Undecided, Unrealizable):  # no proof, since some are excluded
                fillings.find(deadline, most_work=BRIEF_WORK)
        return replace(self._graph, states=fillings.latest.states)

    def _guess(self, count: int, deadline: Deadline) -> Solution | None:
        """Find values that allow the transitions, and then weights with no other cycle."""
        deadline.check()
        effort, fillings, wiring = self._efforts[count], self._fillings, self.wiring
        random = np.random.default_rng([count, effort])
        self._efforts[count] += 1
        graph = (
            self._next_filling(fillings, deadline)
            if fillings and not count
            else self._guessed_graph()
        )
        if graph.size and (spare := count - counter_hidden_count(graph)) >= 0:
            extra = spins(random.integers(2, size=(len(graph.states), spare)))
            if found := with_counter(graph.with_hidden(extra), deadline, wiring.with_hidden(spare)):
                return self._noted(graph, Solution(np.hstack([extra, found.hidden]), found.weights))
        if self.rank > MOST_RANK or (count and not self.hidden_nodes_may_lead):
            raise OutOfReach
        hidden = graph.states[:, :0]
        if count:
            if not (start := local_search(graph, wiring, count, random, deadline)):
                return None
            hidden = start.hidden
        whole = graph.with_hidden(hidden)
        first = first_equal(whole.states, self_dual=graph.self_dual and not fillings)
        if (first != graph.sources).any():
            return None
        wiring, effort = wiring.with_hidden(count), min(effort, _MOST_EFFORT)
        weights = exact_weights(whole, wiring, effort, random, deadline)
        return self._noted(graph, None if weights is None else Solution(hidden, weights))
