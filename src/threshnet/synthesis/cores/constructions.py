"""Constructions whose hidden nodes make any given cycles the only attractors, at any size.

Both constructions use a reference column that is 1 in every listed state. It is the bias if there
are thresholds. In a self-dual network it is a node, and all other values are relative to it.
"""

import numpy as np

from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.solvers.rounding import without_ties
from threshnet.synthesis.cores.counters import counter, counter_size
from threshnet.synthesis.cube import spins
from threshnet.synthesis.problem import InfeasiblePart, Problem
from threshnet.synthesis.transition_graph import Solution, TransitionGraph
from threshnet.synthesis.wiring import Wiring


def one_for_each_state(graph: TransitionGraph) -> Solution:
    """Add a hidden node for each state. It is on only there, and sets the next state.

    If the number of hidden nodes that are on is not one, the network goes to state 0 or to its
    mirror image.
    """
    count, visible = graph.states.shape
    require_memory(64 * (count + visible) ** 2, f"A network with {count} hidden nodes")
    reference = 0 if graph.self_dual else -1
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
    return Solution(orientation * one_hot, weights)


def counter_hidden_count(graph: TransitionGraph) -> int:
    """The number of hidden nodes that `with_counter` adds."""
    lengths = graph.sources[_ends(graph)] - graph.targets[_ends(graph)] + 1
    return counter_size(lengths.tolist()) + len(_detected_ends(graph)) + graph.self_dual


def with_counter(graph: TransitionGraph, deadline: Deadline) -> Solution | None:
    """Add a hidden counter that has the same cycle lengths, and resets the nodes each round.

    The visible nodes then only have to make their transitions. If they cannot, this returns None. A
    detector node for each cycle's last state does the reset. Where a cycle continues with its own
    mirror image, the detector also resets the counter and the reference.
    """
    ends, detected, visible = _ends(graph), _detected_ends(graph), graph.size
    codes, counter_weights = counter((ends - graph.targets[ends] + 1).tolist())
    detectors = spins(graph.sources[:, None] == detected)
    full = np.hstack([graph.states, codes, detectors, np.ones((len(codes), 1), np.int8)])
    size, first_detector = full.shape[1] - 1, visible + len(counter_weights)

    weights = np.eye(size + 1, dtype=np.int64)
    if visible:
        outputs = np.pad(graph.outputs, ((0, 0), (0, size - visible)))
        outputs[ends] = 0
        base = Problem(full, outputs, Wiring.complete(size)).solve(deadline)
        if isinstance(base, InfeasiblePart):
            return None
        weights[:size] = base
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
