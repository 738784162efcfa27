"""Constructions whose hidden nodes make any given cycles the only attractors, at any size.

Each construction uses a reference column that is 1 in every listed state. It is the bias if there
are thresholds. In a self-dual network it is a node, and all other values are relative to it.
"""

import contextlib

import numpy as np

from threshnet.errors import TooLarge, Undecided
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.solvers.rounding import without_ties
from threshnet.synthesis.cores.counters import counter, counter_size
from threshnet.synthesis.cores.followers import Followers
from threshnet.synthesis.cube import spins
from threshnet.synthesis.hidden.ties import tie_free
from threshnet.synthesis.problem import InfeasiblePart, Problem
from threshnet.synthesis.transition_graph import Solution, TransitionGraph
from threshnet.synthesis.wiring import Wiring


def constructed(
    graph: TransitionGraph, wiring: Wiring, most: float, deadline: Deadline
) -> Solution | None:
    """The smallest construction that suits the wiring, if it has at `most` hidden nodes."""
    count = len(graph.states)
    if not wiring.self_loops:  # all constructions need them on the hidden nodes
        return None
    if wiring.symmetric:
        suits = (graph.signs > 0).all()  # the reference cannot flip
        return staircase(graph) if suits and count - 1 + graph.self_dual <= most else None
    if counter_hidden_count(graph) <= min(count - 1, most):
        with contextlib.suppress(Undecided, TooLarge):
            if found := with_counter(graph, deadline, wiring):
                return found
    found = one_for_each_state(graph, wiring) if count <= most else None
    return found if found and found.hidden_count <= most else None


def staircase(graph: TransitionGraph) -> Solution:
    """Symmetric weights for cycles of one or two states. In cycle k, k nodes of a chain are on.

    A node of the chain stays on only while the one before it is on. The weights fall along the
    chain, so the next node has no say. A cycle of two states also gets a node that alternates in
    that cycle, and is off elsewhere. The visible nodes follow the hidden ones.
    """
    rows, visible = graph.states.shape
    require_memory(64 * (rows + visible) ** 2, f"A network with {rows} hidden nodes")
    firsts = graph.targets[_ends(graph)]
    seconds = np.setdiff1d(graph.sources, firsts)
    count, cycles = len(firsts), np.searchsorted(firsts, graph.sources, side="right") - 1
    # The reference is the start of the chain here, and becomes the last column below.
    strengths = np.arange(count - 1, 0, -1)
    chain = np.diag(strengths, -1)
    chain[1:, 0] -= strengths
    chain = chain + chain.T + np.diag([1 + strengths.sum(), *strengths])
    order, size = np.roll(np.arange(count), -1), count - 1 + graph.self_dual

    def from_chain(fields: Integers | Spins) -> Integers:
        """Weights from the chain and the reference that give `fields[k]` in cycle k."""
        steps: Integers = np.diff(fields, axis=0).T.astype(np.int64) // 2
        return np.column_stack([steps, fields[0] + steps.sum(axis=1)])

    start = visible + len(seconds)
    alternating = np.arange(visible, start)
    weights = np.zeros((start + size, start + count), np.int64)
    weights[alternating, alternating] = -1
    weights[alternating, start:] = from_chain(-2 * (np.arange(count)[:, None] != cycles[seconds]))
    changes = (graph.outputs[seconds] - graph.states[seconds]).T // 2
    weights[:visible, alternating] = changes
    weights[:visible, start:] = from_chain(graph.outputs[firsts])
    weights[:visible, -1] += changes.sum(axis=1)
    hidden = np.hstack([graph.sources[:, None] == seconds, cycles[:, None] >= order[:size]])
    followers = Followers([alternating, np.arange(visible)], weights)
    inner = chain[np.ix_(order[:size], order)]
    return Solution(spins(hidden), followers.joined(inner, symmetric=True))


def one_for_each_state(graph: TransitionGraph, wiring: Wiring | None = None) -> Solution:
    """Add a hidden node for each state. It is on only there, and sets the next state.

    If the number of hidden nodes that are on is not one, the network goes to state 0 or to its
    mirror image. A wiring may forbid edges from node 0, so it gets a hidden reference.
    """
    given = graph.size
    if graph.self_dual and wiring and wiring.restricted:
        graph = graph.with_hidden(np.ones((len(graph.states), 1), np.int8))
    count, visible = graph.states.shape
    require_memory(64 * (count + visible) ** 2, f"A network with {count} hidden nodes")
    reference = (given if visible > given else 0) if graph.self_dual else -1
    orientation = graph.inputs[:, [reference]]
    one_hot = spins(np.eye(count))[:, : count * (count > 1)]
    extended = graph.with_hidden(orientation * one_hot)
    successors = (orientation * extended.outputs).astype(np.int64)
    weights = np.zeros((extended.size, extended.inputs.shape[1]), np.int64)
    weights[:, reference] = successors.sum(axis=0)
    if count > 1:
        reset = (count + 1) * (orientation[0] * extended.states[0]).astype(np.int64)
        weights[:, visible : visible + count] = (successors + reset).T
        weights[:, reference] += (count - 2) * reset
    return Solution(extended.states[:, given:], weights)


def counter_hidden_count(graph: TransitionGraph) -> int:
    """The number of hidden nodes that `with_counter` adds."""
    lengths = graph.sources[_ends(graph)] - graph.targets[_ends(graph)] + 1
    return counter_size(lengths.tolist()) + len(_detected_ends(graph)) + graph.self_dual


def with_counter(
    graph: TransitionGraph, deadline: Deadline, wiring: Wiring | None = None
) -> Solution | None:
    """Add a hidden counter that has the same cycle lengths, and resets the nodes each round.

    The visible nodes then only have to make their transitions. If they cannot, this returns None. A
    detector node for each cycle's last state does the reset. Where a cycle continues with its own
    mirror image, the detector also resets the counter and the reference.
    """
    wiring = wiring or Wiring.complete(graph.size)
    if wiring.symmetric or not wiring.self_loops:
        return None
    ends, detected, visible = _ends(graph), _detected_ends(graph), graph.size
    codes, counter_weights = counter((ends - graph.targets[ends] + 1).tolist())
    detectors = spins(graph.sources[:, None] == detected)
    full = np.hstack([graph.states, codes, detectors, np.ones((len(codes), 1), np.int8)])
    size, first_detector = full.shape[1] - 1, visible + len(counter_weights)

    weights = np.eye(size + 1, dtype=np.int64)
    if visible:
        outputs = np.pad(graph.outputs, ((0, 0), (0, size - visible)))
        outputs[ends] = 0
        problem = Problem(full, outputs, wiring.with_hidden(size - visible))
        if isinstance(base := problem.solve(deadline), InfeasiblePart):
            return None
        weights[:size] = tie_free(problem, problem.entries(base))
    counting = slice(visible, first_detector)
    weights[visible:size] = 0
    weights[counting, counting], weights[counting, -1] = (
        counter_weights[:, :-1],
        counter_weights[:, -1],
    )
    weights[first_detector:size, counting] = codes[np.argsort(graph.targets)[detected]]
    weights[first_detector:size, -1] = 1 - len(counter_weights)
    weights = without_ties(weights, biased=True)

    dominant = np.abs(weights).sum(axis=1)
    for column, end in enumerate(detected.tolist(), first_detector):
        reset = dominant * graph.signs[end] * full[graph.targets[end]]
        # Detectors are switched off harder than on, so that several cannot stay on together.
        reset[first_detector:size] *= np.where(detectors[graph.targets[end]] > 0, 1, 2)
        reached = size + 1 if graph.signs[end] < 0 else visible
        weights[:reached, [column, -1]] += reset[:reached, None]
    size += graph.self_dual
    return Solution(full[:, visible:size], weights[:size])


def _ends(graph: TransitionGraph) -> Integers:
    """The last row of each cycle."""
    return np.flatnonzero(graph.targets <= graph.sources)


def _detected_ends(graph: TransitionGraph) -> Integers:
    """The last rows of those cycles that need a detector."""
    ends = _ends(graph)
    return ends if graph.size else ends[graph.signs[ends] < 0]
