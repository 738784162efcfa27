"""Fit data that no network reproduces, with as few wrong values in the next states as possible."""

import numpy as np

from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.hitting import cheapest
from threshnet.solvers.separation import Conflict
from threshnet.solvers.splitting import Splitting
from threshnet.synthesis.cube import first_equal
from threshnet.synthesis.problem import InfeasiblePart, Matrix, Part, Problem
from threshnet.synthesis.transitions.objectives import improve_in_turn

_CLEARLY_RIGHT = 1e-3  # a margin that single precision cannot have produced from nothing
_BLOCK = 24  # nodes of a large sparse problem that are fitted together


def fitted(problem: Problem, deadline: Deadline) -> tuple[Problem, Matrix, bool]:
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
        others = misses - np.bincount(part.transitions[start], minlength=len(misses))
        dropped[cells], proven = _fewest_rows(part, start, others[part.transitions] == 0, share)
        misses[:] = others + np.bincount(part.transitions[dropped[cells]], minlength=len(misses))
        return proven

    dropped = (_approximate_margins(problem, deadline) < _CLEARLY_RIGHT) & (problem.outputs != 0)
    misses = dropped.sum(axis=1)  # the wrong values in each transition
    imperfect = np.flatnonzero(dropped.reshape(-1, problem.part_count).any(axis=0))
    return dropped, improve_in_turn(imperfect.tolist(), improve, deadline)


def _approximate_margins(problem: Problem, deadline: Deadline) -> Floats:
    """The margins, as (transition, node), of weights that get most outputs right."""
    if problem.wiring.symmetric or not problem.is_large_and_sparse:
        return problem.splitting().fit_approximately(deadline)
    margins = np.ones(problem.outputs.shape)
    failing = [p for p in problem.parts() if p.system.guess(deadline).weights is None]
    for start in range(0, len(failing), _BLOCK):
        parts = failing[start : start + _BLOCK]
        nodes, entries = [part.nodes[0] for part in parts], [part.entries for part in parts]
        rows = np.repeat(np.arange(len(parts)), list(map(len, entries)))
        sources, columns = np.unique(problem.sources[np.concatenate(entries)], return_inverse=True)
        signs = np.full((len(parts), len(sources)), np.nan)
        signs[rows, columns] = problem.signs[np.concatenate(entries)]
        data = problem.inputs[:, sources], problem.outputs[:, nodes]
        block = Splitting(*data, (signs >= 0, signs <= 0), symmetric=False)
        margins[:, nodes] = block.fit_approximately(deadline)
    return margins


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
