"""Data that no network reproduces: give up as few values of the successor states as possible."""

import numpy as np

from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.hitting import cheapest
from threshnet.solvers.separation import Conflict
from threshnet.synthesis.cube import identities
from threshnet.synthesis.problem import Obstacle, Part, Problem
from threshnet.synthesis.transitions.objectives import in_shares

_CLEARLY_RIGHT = 1e-3  # a margin that single precision cannot have produced from nothing


def fitted(problem: Problem, deadline: Deadline) -> tuple[Problem, Integers, bool]:
    """The problem less some outputs, its weights, and whether it is proved that no fewer do."""
    proven, weights = True, problem.solve(deadline)
    if isinstance(weights, Obstacle):
        dropped, proven = _outputs_to_drop(problem, deadline)
        problem = problem.without(dropped)
        weights = problem.solve(Deadline(None))  # what was found must not be lost to the clock
    assert not isinstance(weights, Obstacle)
    return problem, weights, proven


def _outputs_to_drop(problem: Problem, deadline: Deadline) -> tuple[Bits, bool]:

    def improve(number: int, share: Deadline) -> bool:
        part = problem.part(number)
        cells = part.transitions, part.neurons
        start = dropped[cells]
        dropped[cells] = False
        fresh = dropped.sum(axis=1)[part.transitions] == 0
        dropped[cells] = start
        dropped[cells], proven = _fewest_rows(part, start, fresh, share)
        return proven

    dropped = problem.splitting().compromise(deadline) < _CLEARLY_RIGHT
    flawed = np.flatnonzero(dropped.reshape(-1, problem.part_count).any(axis=0))
    return dropped, in_shares(flawed.tolist(), improve, deadline)


def _fewest_rows(part: Part, start: Bits, fresh: Bits, deadline: Deadline) -> tuple[Bits, bool]:
    """Equal rows stand or fall together, so each distinct row is one concession."""
    first = identities(np.hstack([part.system.rows, -part.system.rows]))
    distinct, group, copies = np.unique(first, return_inverse=True, return_counts=True)
    system = part.system.only_rows(distinct)
    # Among equally good choices, spare the transitions that no other neuron misses.
    costs = copies * (len(first) + 1) + np.bincount(group, fresh).astype(np.int64)

    def oracle(chosen: Bits) -> Integers | None:
        kept = np.flatnonzero(~chosen)
        found = system.only_rows(kept).solve(deadline)
        return kept[found.rows] if isinstance(found, Conflict) else None

    chosen, proven = cheapest(costs, oracle, start[distinct], deadline)
    return chosen[group], proven
