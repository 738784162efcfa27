"""Fit data that no network reproduces, with as few wrong values in the next states as possible."""

import numpy as np

from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.hitting import cheapest
from threshnet.solvers.separation import Conflict
from threshnet.synthesis.cube import first_equal
from threshnet.synthesis.problem import InfeasiblePart, Part, Problem
from threshnet.synthesis.transitions.objectives import improve_in_turn

_CLEARLY_RIGHT = 1e-3  # a margin that single precision cannot have produced from nothing


def fitted(problem: Problem, deadline: Deadline) -> tuple[Problem, Integers, bool]:
    """Drop the fewest outputs that make a problem solvable.

    Returns the remaining problem, its weights, and whether it is proved that no fewer would do.
    """
    proven, weights = True, problem.solve(deadline)
    if isinstance(weights, InfeasiblePart):
        dropped, proven = _outputs_to_drop(problem, deadline)
        problem = problem.without(dropped)
        weights = problem.solve(Deadline(None))  # no deadline, or the fit would be lost
    assert not isinstance(weights, InfeasiblePart)
    return problem, weights, proven


def _outputs_to_drop(problem: Problem, deadline: Deadline) -> tuple[Bits, bool]:

    def improve(number: int, share: Deadline) -> bool:
        part = problem.part(number)
        cells = part.transitions, part.nodes
        start = dropped[cells]
        dropped[cells] = False
        intact = dropped.sum(axis=1)[part.transitions] == 0
        dropped[cells] = start
        dropped[cells], proven = _fewest_rows(part, start, intact, share)
        return proven

    dropped = problem.splitting().fit_approximately(deadline) < _CLEARLY_RIGHT
    imperfect = np.flatnonzero(dropped.reshape(-1, problem.part_count).any(axis=0))
    return dropped, improve_in_turn(imperfect.tolist(), improve, deadline)


def _fewest_rows(part: Part, start: Bits, intact: Bits, deadline: Deadline) -> tuple[Bits, bool]:
    """Choose the rows to drop from one part. Equal rows are dropped together.

    `intact` marks the rows whose transitions no other node misses.
    """
    first = first_equal(np.hstack([part.system.rows, -part.system.rows]))
    distinct, group, copies = np.unique(first, return_inverse=True, return_counts=True)
    system = part.system.only_rows(distinct)
    # Among equally good choices, keep the transitions that no other node misses.
    costs = copies * (len(first) + 1) + np.bincount(group, intact).astype(np.int64)

    def oracle(chosen: Bits) -> Integers | None:
        kept = np.flatnonzero(~chosen)
        found = system.only_rows(kept).solve(deadline)
        return kept[found.rows] if isinstance(found, Conflict) else None

    chosen, proven = cheapest(costs, oracle, start[distinct], deadline)
    return chosen[group], proven
