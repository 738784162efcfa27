"""Hidden neurons that make any cycles the exact core, by construction and at any size.

In both constructions one column is the reference, which is 1 in every listed state: the bias, or
in a self-dual network a neuron, relative to which everything else is meant.
"""

import numpy as np

from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.solvers.rounding import without_ties
from threshnet.synthesis.cores.counters import counter, counter_size
from threshnet.synthesis.cube import spins
from threshnet.synthesis.problem import Obstacle, Problem
from threshnet.synthesis.transition_graph import Chart, Solution
from threshnet.synthesis.wiring import Wiring


def one_for_each_state(chart: Chart) -> Solution:
    """Hidden neuron k is on in state k alone, and calls up its successor.

    Any other number of them on outweighs that, and leads to state 0 or its mirror image.
    """
    count, visible = chart.states.shape
    require_memory(64 * (count + visible) ** 2, f"A network with {count} hidden neurons")
    reference = 0 if chart.self_dual else -1
    turn = chart.inputs[:, [reference]]
    marks = spins(np.eye(count))[:, : count * (count > 1)]
    placed = chart.with_hidden(turn * marks)
    successors = (turn * placed.outputs).astype(np.int64)
    weights = np.zeros((placed.size, placed.inputs.shape[1]), np.int64)
    weights[:, reference] = successors.sum(axis=0)
    if count > 1:
        home = (count + 1) * (turn[0] * placed.states[0]).astype(np.int64)
        weights[:, visible : visible + count] = (successors + home).T
        weights[:, reference] += (count - 2) * home
    return Solution(turn * marks, weights)


def clock_size(chart: Chart) -> int:
    """The number of hidden neurons that `clocked` adds."""
    lengths = chart.sources[_ends(chart)] - chart.targets[_ends(chart)] + 1
    return counter_size(lengths.tolist()) + len(_watched(chart)) + chart.self_dual


def clocked(chart: Chart, deadline: Deadline) -> Solution | None:
    """A hidden counter with the same cycle lengths runs by itself, and resets the rest each round.

    So the visible neurons need only make their transitions; None if they cannot. The reset comes
    from a detector of each cycle's last state. Where a cycle goes on to its own mirror image,
    the detector resets the counter and the reference as well.
    """
    ends, watched, visible = _ends(chart), _watched(chart), chart.size
    codes, clock = counter((ends - chart.targets[ends] + 1).tolist())
    detectors = spins(chart.sources[:, None] == watched)
    full = np.hstack([chart.states, codes, detectors, np.ones((len(codes), 1), np.int8)])
    size, first_detector = full.shape[1] - 1, visible + len(clock)

    weights = np.eye(size + 1, dtype=np.int64)
    if visible:
        outputs = np.pad(chart.outputs, ((0, 0), (0, size - visible)))
        outputs[ends] = 0
        base = Problem(full, outputs, Wiring.complete(size)).solve(deadline)
        if isinstance(base, Obstacle):
            return None
        weights[:size] = base
    counting = slice(visible, first_detector)
    weights[visible:size] = 0
    weights[counting, counting], weights[counting, -1] = clock[:, :-1], clock[:, -1]
    weights[first_detector:size, counting] = codes[np.argsort(chart.targets)[watched]]
    weights[first_detector:size, -1] = 1 - len(clock)
    weights = without_ties(weights, biased=True)

    overwhelming = np.abs(weights).sum(axis=1)
    for column, end in enumerate(watched.tolist(), first_detector):
        push = overwhelming * chart.signs[end] * full[chart.targets[end]]
        # Detectors are switched off harder than on, so that several cannot stay on together.
        push[first_detector:size] *= np.where(detectors[chart.targets[end]] > 0, 1, 2)
        reached = size + 1 if chart.signs[end] < 0 else visible
        weights[:reached, [column, -1]] += push[:reached, None]
    size += chart.self_dual
    return Solution(full[:, visible:size], weights[:size])


def _ends(chart: Chart) -> Integers:
    """The last row of each cycle."""
    return np.flatnonzero(chart.targets <= chart.sources)


def _watched(chart: Chart) -> Integers:
    """The last rows that need a detector."""
    ends = _ends(chart)
    return ends if chart.size else ends[chart.signs[ends] < 0]
