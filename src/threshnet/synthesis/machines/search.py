"""Searches for a machine with fewer nodes: with random codes, and with SAT.

In general an element needs more than one state. The searches give it a state for each map that can
lead to it, as in Minsky's construction, and these states may coincide.
"""

import itertools
from typing import NamedTuple

import numpy as np

from threshnet.errors import Undecided, Unrealizable
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.synthesis.cores.fitter import search_time
from threshnet.synthesis.cube import bits_for, first_equal, spins
from threshnet.synthesis.hidden.fewest import fewest
from threshnet.synthesis.hidden.sat_search import is_tractable, search_by_sat
from threshnet.synthesis.machines.machine import Machine, in_binary
from threshnet.synthesis.problem import InfeasiblePart, Problem
from threshnet.synthesis.transition_graph import Solution, TransitionGraph

_TRIES = 8


class Layout(NamedTuple):
    """The states that a machine is to have, without any nodes yet.

    Attributes
    ----------
    graph
        The transitions. Those of map 0 come first, then those of map 1, and so on.
    arrivals
        For each state, the map that leads to it.
    elements
        For each state, its element.
    """

    graph: TransitionGraph
    arrivals: Integers
    elements: Integers

    @classmethod
    def of(cls, table: Integers, *, one_state: bool) -> "Layout":
        """A state for each element, or one for each element and map that leads to it."""
        count = len(table)
        banks = np.zeros(count, np.int64) if one_state else np.arange(count)
        reached = np.zeros(table.shape, bool)
        reached[banks[:, None], table] = True
        reached[0] |= ~reached.any(axis=0)  # an element that no map leads to still needs a state
        arrivals, elements = np.nonzero(reached)
        row_of = np.cumsum(reached).reshape(table.shape) - 1
        chosen, sources = np.divmod(np.arange(count * len(elements)), len(elements))
        targets = row_of[banks[chosen], table[chosen, elements[sources]]]
        blank, values = np.empty((len(elements), 0), np.int8), in_binary(count)[chosen]
        graph = TransitionGraph(blank, sources, targets, self_dual=False, input_values=values)
        return cls(graph, arrivals, elements)

    def _machine(self, found: Solution) -> Machine:
        """The machine whose states have the codes of a solution."""
        starts = found.hidden[np.unique(self.elements, return_index=True)[1]]
        input_values = self.graph.outputs[:: len(self.elements)]
        return Machine(found.weights[: found.hidden_count], input_values, starts)

    def _with_codes(self, codes: Spins, deadline: Deadline) -> Solution | None:
        """Weights for these codes, if they tell the elements apart and any weights will do."""
        if (self.elements[first_equal(codes)] != self.elements).any():
            return None
        weights = Problem.of(self.graph.with_hidden(codes)).solve(deadline)
        return None if isinstance(weights, InfeasiblePart) else Solution(codes, weights)

    def _one_node_each(self) -> Solution:
        """Give each state a node. It turns on if its map is selected after a state before it."""
        graph, count, input_values = self.graph, len(self.elements), self.graph.outputs
        require_memory(32 * len(graph.sources) * count, f"A network with {count} nodes")
        size = count + input_values.shape[1]
        weights = np.eye(size, size + 1, dtype=np.int64)
        weights[:count] = 0
        weights[graph.targets, graph.sources] = 1
        weights[graph.targets, count:-1] = 2 * input_values
        weights[:count, -1] = weights[:count, :count].sum(axis=1) - 2 * input_values.shape[1] - 1
        return Solution(spins(np.eye(count)), weights)

    def by_random_codes(self, deadline: Deadline) -> Machine:
        """Give each map a block of nodes, in which the states that it leads to have random codes.

        This needs a state for each map that leads to an element, and then it always succeeds.
        """
        random, maps = np.random.default_rng(0), len(self.graph.sources) // len(self.elements)
        least = bits_for(int(self.elements.max()) + 1)

        def attempt(count: int, share: Deadline) -> Solution | None:
            if is_tractable(self.graph, count):  # which is left to `by_sat`
                return None
            own = np.arange(count) * maps // count == self.arrivals[:, None]
            for _ in range(_TRIES):
                if found := self._with_codes(spins(own & (random.random(own.shape) < 0.5)), share):
                    return found
            return None

        return self._machine(fewest(attempt, least, self._one_node_each(), deadline)[0])

    def by_sat(self, counts: range, deadline: Deadline) -> tuple[Machine | None, set[int]]:
        """A machine with the first of these numbers of nodes that works, and those refuted."""
        # A solution seldom has more than two states for each element.
        refuted, states = set[int](), min(len(self.elements), 2 * len(set(self.elements.tolist())))
        for count in itertools.takewhile(lambda count: is_tractable(self.graph, count), counts):
            try:
                share = search_time(states, deadline.share(1 / 8))
                share.check()
                found = search_by_sat(self.graph, count, share, classes=self.elements)
                return self._machine(found), refuted
            except Unrealizable:
                refuted.add(count)
            except Undecided:
                pass
        return None, refuted
