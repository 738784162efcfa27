"""The exact funnel: a core proved by construction, where there are too many states to visit.

Let n be an integer vector orthogonal to the wanted states. Adding a large multiple of tau n^T to
the weights leaves those alone, and sends every state with n . x != 0 to tau or -tau at once. The
few states with n . x = 0 are listed by meeting in the middle, and followed one by one.
"""

import numpy as np

from threshnet.network.states import all_fields
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.exact import null_space
from threshnet.solvers.rounding import WEIGHT_SUM_LIMIT
from threshnet.synthesis.cube import identities, spins, spins_of
from threshnet.synthesis.design import network_of
from threshnet.synthesis.problem import Obstacle, Problem
from threshnet.synthesis.transition_graph import Chart

MOST_NEURONS = 44  # beyond, the weights outgrow 64 bits
_MOST_STRAYS = 2**14
_STEPS = 256


def funnelled(chart: Chart, random: np.random.Generator, deadline: Deadline) -> Integers | None:
    """Weights whose only cycles are the chart's, unless they would not fit 64-bit integers."""
    if isinstance(base := Problem.of(chart).solve(deadline), Obstacle):
        return None
    anchor = random.integers(len(chart.inputs))
    # The state whose successor is tau may be off the plane, which leaves one more direction.
    if not len(basis := null_space(np.delete(chart.inputs, anchor, axis=0))):
        return None
    normal = random.choice([-2, -1, 1, 2], len(basis)).astype(object) @ basis
    # The anchor must not be sent to -tau. Failing that, a positive bias leads from -tau to tau.
    side = normal @ chart.inputs[anchor] or normal[-1]
    normal //= np.gcd.reduce(normal) * (-1 if side < 0 else 1)
    steepness = np.abs(base).sum(axis=1) + 1
    if int(steepness.max()) * (np.abs(normal).sum() + 1) >= WEIGHT_SUM_LIMIT:
        return None
    normal, tau = normal.astype(np.int64), chart.outputs[anchor]
    if (strays := _on_plane(normal, chart.size, deadline)) is None:
        return None
    weights: Integers = base + np.outer(steepness * tau, normal)
    ends = network_of(weights).form.step(np.vstack([strays, tau, -tau]) > 0, _STEPS)
    first = identities(np.vstack([chart.states, spins(ends)]), self_dual=chart.self_dual)
    return weights if (first < len(chart.states)).all() else None


def _on_plane(normal: Integers, size: int, deadline: Deadline) -> Spins | None:
    """All states orthogonal to `normal`, whose last entry may be a bias, unless they are many."""
    half = size // 2
    left, right = all_fields(normal[:half]), -all_fields(normal[half:size]) - normal[size:].sum()
    ordered = np.sort(left)
    deadline.check()
    needed = np.sort(right)
    common = needed[ordered[np.searchsorted(ordered, needed).clip(max=len(left) - 1)] == needed]
    deadline.check()
    if len(common) > _MOST_STRAYS:
        return None
    lows, highs = (np.flatnonzero(np.isin(sums, common, kind="sort")) for sums in (left, right))
    if len(lows) > _MOST_STRAYS:
        return None
    low, high = np.nonzero(left[lows, None] == right[highs])
    return spins_of(lows[low] | highs[high] << half, size) if len(low) <= _MOST_STRAYS else None
