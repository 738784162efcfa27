"""Weights that draw the states near a fixed point back to it.

A self-loop holds any fixed point, but it also holds every error in place. So each node is fitted
without one, and gets the weakest self-loop that works only if that fails. The fit is a soft margin,
which weighs all states and not just the closest. That is much like training on noisy states (Wong
and Sherrington, 1990), and it recalls better than the widest margin does.
"""

import contextlib
from dataclasses import replace

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.descent import Descent
from threshnet.solvers.splitting import Singles
from threshnet.synthesis.problem import InfeasiblePart, Problem

_RIDGES = 0.25 / 3.0 ** np.arange(7)  # a node takes the first with which it makes its transitions
_MOST_STEPS = 200
_ROUNDING_ERROR = 0.12  # relative to the length of the weights
_MARGIN_KEPT = 0.8
_NEGLIGIBLE = 1e-4
_SCALES = [1, 2, 3, 4, *np.rint(6 * 1.4 ** np.arange(16)).tolist()]  # for the largest weight
_LITTLE_WORK = 5e9  # multiplications, which are spent even where success seems unlikely


def recalling(problem: Problem, deadline: Deadline) -> tuple[Integers, Bits]:
    """Entries with wide margins and few self-loops, and the nodes whose transitions they make."""
    wiring, size = problem.wiring, problem.size
    loops = wiring.targets == wiring.sources
    loopless = replace(problem, wiring=wiring.forbidding(loops, loops))
    entries, solved = np.zeros(len(problem.sources), np.int64), np.zeros(size, bool)
    with contextlib.suppress(Undecided):
        if not problem.is_large_and_sparse:
            entries = problem.entries(_soft_margins(loopless, deadline))
            solved = ~problem.missed_by(entries).any(axis=0)
        _solve_exactly(loopless, entries, solved, deadline)
    if not solved.all():
        looped = loops & ~solved[wiring.targets] & wiring.may_activate
        needed = (np.abs(problem.outputs) - problem.fields(entries) * problem.outputs).max(axis=0)
        entries[np.flatnonzero(looped)] = needed[wiring.targets[looped]]
        solved = ~problem.missed_by(entries).any(axis=0)
    return entries, np.full(size, solved.all()) if wiring.symmetric else solved


def _soft_margins(problem: Problem, deadline: Deadline) -> Integers:
    """A matrix that minimises the squared hinge loss. Some nodes may miss transitions."""
    symmetric, (positive, negative) = problem.wiring.symmetric, problem.directions
    inputs, outputs = problem.inputs.astype(np.float32), problem.outputs.T.astype(np.float32)
    # Centred inputs let the threshold, and not the weights, carry a bias in the states.
    means = np.zeros(inputs.shape[1], np.float32)
    means[: problem.size] = inputs[:, : problem.size].mean(axis=0) * problem.biased
    descent = Descent(inputs - means, symmetric=symmetric)
    nodes, real = np.arange(problem.size), np.zeros(positive.shape, np.float32)
    best, best_misses = np.zeros(positive.shape, np.int64), np.full(problem.size, np.inf)
    last_total = np.inf
    for ridge in _RIDGES.tolist():
        wanted = outputs[nodes]

        def pull(fields: Singles, wanted: Singles = wanted) -> Singles:
            return wanted * np.maximum(1 - wanted * fields, 0)

        directions = positive[nodes], negative[nodes]
        real = descent.improved(real, pull, ridge, directions, _MOST_STEPS, deadline)
        whole = _rounded(problem, nodes, real, means)
        misses = np.count_nonzero(whole @ inputs.T * wanted < np.abs(wanted), axis=1)
        better = (misses == 0) | (ridge == _RIDGES[0])
        if symmetric:
            better[:] = np.count_nonzero(misses) < np.count_nonzero(best_misses)
        best[nodes[better]], best_misses[nodes[better]] = whole[better], misses[better]
        left = np.full(len(nodes), misses.any()) if symmetric else misses > 0
        nodes, real, total = nodes[left], real[left], misses.sum()
        costly = _MOST_STEPS * len(nodes) * inputs.size > _LITTLE_WORK
        if not total or (costly and total > 0.75 * last_total):
            break
        last_total = total
    return best


def _rounded(problem: Problem, nodes: Integers, real: Singles, means: Singles) -> Floats:
    """Small integers in nearly the direction of each node's weights, for uncentred inputs."""
    symmetric, edges = problem.wiring.symmetric, real[:, : problem.size]
    inputs, outputs = problem.inputs.T.astype(np.float64), problem.outputs.T[nodes]
    largest = np.abs(edges).max(axis=None if symmetric else 1, keepdims=True)
    real = real / np.where(largest > _NEGLIGIBLE, largest, np.abs(real).max() or 1)
    possible = (real @ (inputs - means[:, None]) * outputs > 0) | (outputs == 0)
    whole, left = np.zeros(real.shape), np.arange(len(nodes))
    for scale in _SCALES:
        exact = real[left] * scale
        rounded = np.rint(exact)
        errors, lengths = (
            np.linalg.norm(w[:, : problem.size], axis=1) for w in (rounded - exact, exact)
        )
        good = errors <= _ROUNDING_ERROR * lengths
        if symmetric:
            good[:] = np.linalg.norm(errors) <= _ROUNDING_ERROR * np.linalg.norm(lengths)
        if problem.biased:
            rounded[:, -1] = np.rint(exact[:, -1] - rounded @ means)
        whole[left], close = rounded, left[good]
        made = (whole[close] @ inputs * outputs[close] > 0) | (outputs[close] == 0)
        good[good] = made.all(axis=1) | ~possible[close].all(axis=1)
        if good.all():
            break
        left = left if symmetric else left[~good]
    return whole


def _solve_exactly(problem: Problem, entries: Integers, solved: Bits, deadline: Deadline) -> None:
    """Give the unsolved nodes their widest margins, if that is little work. Updates both arrays."""
    wiring, rows = problem.wiring, len(problem.inputs)
    if wiring.symmetric:
        affordable = wiring.is_sparse or problem.outputs.size * len(entries) ** 2 <= _LITTLE_WORK
        if affordable and not solved.all():
            found = problem.solve(deadline)
            if not isinstance(found, InfeasiblePart):
                entries[:], solved[:] = problem.entries(found), True
        return
    nodes, widths = np.flatnonzero(~solved), np.diff(wiring.starts)[~solved]
    work = np.cumsum((rows + 4 * widths) * widths * np.minimum(rows, widths))
    for node in nodes[work <= _LITTLE_WORK].tolist():
        part = problem.node_part(node)
        system, guess = part.system, part.system.guess(deadline).weights
        if guess is not None and (whole := system.rounded_closely(guess, _MARGIN_KEPT)) is not None:
            entries[part.entries], solved[node] = whole, True
