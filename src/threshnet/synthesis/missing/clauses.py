"""What a SAT solver knows about missing values. Every clause holds in every network that fits.

The solver knows nothing of weights. A node with few inputs gets a truth table of variables, which
links all its transitions. Whatever else threshold functions demand is learned from conflicts.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from threshnet.runtime.arrays import Bits, Integers, Spins
from threshnet.solvers.max_sat import TRUE, Formula
from threshnet.synthesis.cube import numbered_states
from threshnet.synthesis.problem import InfeasiblePart, Problem
from threshnet.synthesis.transition_graph import TransitionGraph
from threshnet.synthesis.wiring import Wiring

MOST_TABULATED = 8  # inputs of a node
ACTIVATION, INHIBITION = 0, 1


class Clauses(Formula):
    """The formula for one graph and wiring.

    Attributes
    ----------
    values
        For each state and node, the literal that says that the node is on.
    required
        For each transition and node, the literal that says that the network makes this output.
    """

    def __init__(self, graph: TransitionGraph, wiring: Wiring, required: Bits | None) -> None:
        """If `required` is None, the solver chooses which outputs are."""
        super().__init__()
        self._graph, self._wiring = graph, wiring
        self._tables: dict[int, Integers] = {}
        self._bans = np.zeros((2, len(wiring.sources)), np.int64)
        self.values = graph.states.astype(np.int64) * TRUE
        gaps = self.values == 0
        self.values[gaps] = self.fresh(int(gaps.sum()))
        if required is None:
            self.required = self.fresh(graph.outputs.size).reshape(graph.outputs.shape)
            self.prefer(self.required.ravel())
        else:
            self.required = np.where(required, TRUE, -TRUE)

    @property
    def mostly_tabulated(self) -> bool:
        """Whether most nodes have few enough inputs for a truth table."""
        return bool(np.median(np.diff(self._wiring.starts)) <= MOST_TABULATED)

    def bans(self, kind: int, edges: Integers) -> Integers:
        """For each edge, the literal that says that it does not have this kind of effect."""
        wiring, literals = self._wiring, self._bans[kind]
        possible = (wiring.may_activate, wiring.may_inhibit)[kind][edges]
        new = edges[possible & (literals[edges] == 0)]
        new = np.unique(wiring.shared(new))
        literals[new] = literals[wiring.twins[new]] = self.fresh(len(new))
        return np.where(possible, literals[edges], TRUE)

    def banned(self, true: Bits) -> tuple[Bits, Bits]:
        """The edges that may not activate, and that may not inhibit, if these literals hold."""
        return true[self._bans[ACTIVATION]], true[self._bans[INHIBITION]]

    def keep_apart(self, first: int, second: int) -> None:
        """Require that two states differ."""
        pairs = self.values[[first, second]]
        pairs = pairs[:, pairs[0] != pairs[1]]
        differs = self.fresh(pairs.shape[1]).tolist()
        for differ, a, b in zip(differs, *pairs.tolist(), strict=True):
            self.append_formula([[-differ, a, b], [-differ, -a, -b]])
        self.add_clause(differs or [-TRUE])

    def learn(self, problem: Problem, infeasible: InfeasiblePart) -> None:
        """Rule out a conflict of a problem whose values are filled in, and which may have bans."""
        (part, conflict), wiring = infeasible, problem.wiring
        transitions, nodes = part.transitions[conflict.rows], part.nodes[conflict.rows]
        clause: list[int] = []
        totals: Counter[int] = Counter()  # of the certificate, for each weight
        for node in np.unique(nodes).tolist():
            edges, times = wiring.edges_into(node), transitions[nodes == node]
            before = problem.inputs[np.ix_(times, wiring.sources[edges])]
            after = problem.outputs[times, node]
            sums = conflict.multipliers[nodes == node] @ (before * after[:, None]).astype(object)
            totals.update(dict(zip(wiring.shared(edges).tolist(), sums.tolist(), strict=True)))
            # Without a threshold, a node that has no inputs always ties, which no table can say.
            if self._graph.self_dual <= len(edges) <= MOST_TABULATED:
                patterns = (before > 0) @ (1 << np.arange(len(edges)))
                clause += (-self._table(node)[patterns] * after).tolist()
            else:
                clause += self._escapes(wiring, node, times, before, after)
        # The conflict rests on a ban if the banned sign could make the rows' sum positive.
        edges, sums = np.array(list(totals), np.int64), np.array(list(totals.values()), object)
        clause += self._lifting(wiring, edges[sums > 0], edges[sums < 0])
        self.add_clause(list(dict.fromkeys(clause)))

    def _escapes(
        self, wiring: Wiring, node: int, times: Integers, before: Spins, after: Spins
    ) -> list[int]:
        """The changes to a node's conflicting transitions that might end the conflict."""
        edges, against = wiring.edges_into(node), before != after[:, None]
        inputs = self.values[np.ix_(self._graph.sources[times], wiring.sources[edges])] * before
        outputs = self.values[self._graph.targets[times], node] * after
        # Changing an input can only help if its edge may have the sign that then gains.
        helps = np.where(against, wiring.may_activate[edges], wiring.may_inhibit[edges])
        idle = ~helps & (inputs != TRUE)
        bans = edges[(idle & against).any(axis=0)], edges[(idle & ~against).any(axis=0)]
        holding = np.concatenate([inputs[helps], outputs, self.required[times, node]])
        return [*(-holding).tolist(), *self._lifting(wiring, *bans)]

    def _lifting(self, wiring: Wiring, activating: Integers, inhibiting: Integers) -> list[int]:
        """The literals that give these edges an effect that `wiring` denies them."""
        up = self._bans[ACTIVATION, activating[~wiring.may_activate[activating]]]
        down = self._bans[INHIBITION, inhibiting[~wiring.may_inhibit[inhibiting]]]
        return [-ban for ban in (*up.tolist(), *down.tolist()) if ban]

    def _table(self, node: int) -> Integers:
        """For each pattern of a node's inputs, the literal that says that it turns the node on."""
        if node in self._tables:
            return self._tables[node]
        edges = self._wiring.edges_into(node)
        table = self._tables[node] = self.fresh(1 << len(edges))
        if self._graph.self_dual:
            table[len(table) // 2 :] = -table[: len(table) // 2][::-1]
        patterns: Spins = numbered_states(np.arange(len(table)), len(edges))
        bans = (self.bans(kind, edges).tolist() for kind in (ACTIVATION, INHIBITION))
        for bit, (no_activation, no_inhibition) in enumerate(zip(*bans, strict=True)):
            # A weight has one sign, so its source can move the output in one direction only.
            self.add_clause([no_activation, no_inhibition])
            low, high = (table[patterns[:, bit] == value].tolist() for value in (-1, 1))
            self.append_formula([-no_activation, a, -b] for a, b in zip(low, high, strict=True))
            self.append_formula([-no_inhibition, -a, b] for a, b in zip(low, high, strict=True))
        self.append_formula(self._links(node, self._wiring.sources[edges], table.tolist()))
        return table

    def _links(self, node: int, sources: Integers, table: list[int]) -> Iterator[list[int]]:
        """Clauses that say that each output is the table's entry for the inputs before it."""
        inputs = self.values[np.ix_(self._graph.sources, sources)]
        known = (inputs == TRUE) @ (1 << np.arange(len(sources)))
        columns = inputs, known, self.values[self._graph.targets, node], self.required[:, node]
        for literals, base, output, required in zip(*(c.tolist() for c in columns), strict=True):
            cases = [(base, [-required])]  # each pattern, and the literals that rule it out
            for bit, on in enumerate(literals):
                if on > TRUE:
                    off = [(pattern, [*unless, on]) for pattern, unless in cases]
                    cases = off + [(p | 1 << bit, [*unless, -on]) for p, unless in cases]
            for pattern, unless in cases:
                if output != TRUE:
                    yield [*unless, output, -table[pattern]]
                if output != -TRUE:
                    yield [*unless, -output, table[pattern]]
