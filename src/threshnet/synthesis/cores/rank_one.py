"""Rule out further cycles with a large term of rank one, where there are too many states to visit.

Let n be an integer vector that is orthogonal to the wanted states, and let tau be a wanted state.
Adding a large multiple of tau n^T to the weights leaves the wanted transitions alone, and sends
every state x with n . x != 0 to tau or -tau in one step. The few states with n . x = 0 are listed
by meeting in the middle, and followed one by one.
"""

import numpy as np

from threshnet.network.states import all_fields
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.exact import null_space
from threshnet.solvers.rounding import WEIGHT_SUM_LIMIT
from threshnet.synthesis.cube import first_equal, numbered_states, spins
from threshnet.synthesis.design import network_of
from threshnet.synthesis.problem import InfeasiblePart, Problem
from threshnet.synthesis.transition_graph import TransitionGraph

MOST_NODES = 44  # with more nodes, the weights outgrow 64 bits
_MOST_ORTHOGONAL = 2**14
_STEPS = 256


def rank_one_weights(
    graph: TransitionGraph,
    random: np.random.Generator,
    deadline: Deadline,
    limit: float = WEIGHT_SUM_LIMIT,
) -> Integers | None:
    """Weights whose only cycles are the graph's, or None if this random attempt fails.

    It also fails if the weights of one node might add up to `limit`.
    """
    if isinstance(base := Problem.of(graph).solve(deadline), InfeasiblePart):
        return None
    chosen = random.integers(len(graph.inputs))
    # The state whose successor is tau may be off the plane, which leaves one more direction.
    if not len(basis := null_space(np.delete(graph.inputs, chosen, axis=0))):
        return None
    normal = random.choice([-2, -1, 1, 2], len(basis)).astype(object) @ basis
    # The chosen state must go to tau. If it is on the plane, a positive bias leads -tau to tau.
    side = normal @ graph.inputs[chosen] or normal[-1]
    normal //= np.gcd.reduce(normal) * (-1 if side < 0 else 1)
    gain = np.abs(base).sum(axis=1) + 1
    if int(gain.max()) * (np.abs(normal).sum() + 1) >= limit:
        return None
    normal, tau = normal.astype(np.int64), graph.outputs[chosen]
    if (orthogonal := _on_plane(normal, graph.size, deadline)) is None:
        return None
    weights: Integers = base + np.outer(gain * tau, normal)
    ends = network_of(weights).form.step(np.vstack([orthogonal, tau, -tau]) > 0, _STEPS)
    first = first_equal(np.vstack([graph.states, spins(ends)]), self_dual=graph.self_dual)
    return weights if (first < len(graph.states)).all() else None


def _on_plane(normal: Integers, size: int, deadline: Deadline) -> Spins | None:
    """All states orthogonal to `normal`, whose last entry may be a bias, or None if too many."""
    half = size // 2
    left, right = all_fields(normal[:half]), -all_fields(normal[half:size]) - normal[size:].sum()
    ordered = np.sort(left)
    deadline.check()
    needed = np.sort(right)
    common = needed[ordered[np.searchsorted(ordered, needed).clip(max=len(left) - 1)] == needed]
    deadline.check()
    if len(common) > _MOST_ORTHOGONAL:
        return None
    lows, highs = (np.flatnonzero(np.isin(sums, common, kind="sort")) for sums in (left, right))
    if len(lows) > _MOST_ORTHOGONAL:
        return None
    low, high = np.nonzero(left[lows, None] == right[highs])
    return (
        numbered_states(lows[low] | highs[high] << half, size)
        if len(low) <= _MOST_ORTHOGONAL
        else None
    )
