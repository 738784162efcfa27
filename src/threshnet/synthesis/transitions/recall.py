"""Weights that draw the states near a fixed point back to it.

A self-loop holds any fixed point, but it also holds every error in place. So each node is fitted
without one, and gets the weakest self-loop that works only if that fails. The fit is a soft margin,
which weighs all states and not just the closest. That is much like training on noisy states (Wong
and Sherrington, 1990), and it recalls better than the widest margin does.
"""

import contextlib
import functools
from dataclasses import replace

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.descent import Descent
from threshnet.solvers.splitting import Singles
from threshnet.synthesis.problem import InfeasiblePart, Problem

_RIDGES = 0.28 / 3.0 ** np.arange(7)  # a node takes the first with which it makes its transitions
_BIAS_INPUT = 3.0  # above 1, so that the ridge spares the thresholds
_RAREST = 0.1
_FEWEST_STEPS, _MOST_STEPS, _UPDATES = 12, 200, 4 * 10**7  # steps, and weights times steps
_PROGRESS = 0.75  # the share of the misses that a smaller ridge may leave, if it is to go on
_NEGLIGIBLE = 1e-3
_FEW_NODES, _TYPICAL_WEIGHT, _ROUNDINGS = 8, 4.0, 12
_MARGIN_KEPT = 0.8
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
            solved[:] = ~problem.missed_by(entries).any(axis=0)
        _solve_exactly(loopless, entries, solved, deadline)
    if not solved.all():
        looped = loops & ~solved[wiring.targets] & wiring.may_activate
        needed = (np.abs(problem.outputs) - problem.fields(entries) * problem.outputs).max(axis=0)
        entries[np.flatnonzero(looped)] = needed[wiring.targets[looped]]
        solved[:] = ~problem.missed_by(entries).any(axis=0)
    return entries, np.full(size, solved.all()) if wiring.symmetric else solved


def _soft_margins(problem: Problem, deadline: Deadline) -> Integers:
    """A matrix that minimises the squared hinge loss. Some nodes may miss transitions."""
    symmetric, (positive, negative) = problem.wiring.symmetric, problem.directions
    inputs, outputs = problem.inputs.astype(np.float32), problem.outputs.T.astype(np.float32)
    # With centred inputs the thresholds, and not the weights, carry a bias in the states.
    means = inputs[:, : problem.size].mean(axis=0) * problem.biased
    inputs[:, : problem.size] -= means
    inputs[:, problem.size :] = _BIAS_INPUT
    descent = Descent(inputs, symmetric=symmetric)
    # A node's rarer output counts for more, or its margin would be given up for the other's.
    emphasis = np.maximum(1 + outputs * outputs.mean(axis=1, keepdims=True), _RAREST) ** -0.5
    emphasis /= emphasis.mean(axis=1, keepdims=True)
    ridges = _RIDGES * max(1 - (means**2).mean(), _RAREST) / emphasis.max()
    emphasis *= outputs / emphasis.max()

    nodes, real = np.arange(problem.size), np.zeros(positive.shape, np.float32)
    best, best_misses = np.zeros(positive.shape, np.int64), np.full(problem.size, np.inf)
    last_total = np.inf
    for ridge in ridges.tolist():
        pull = functools.partial(_pull, outputs[nodes], emphasis[nodes])
        directions = positive[nodes], negative[nodes]
        steps = min(max(_UPDATES // real.size, _FEWEST_STEPS), _MOST_STEPS)
        real = descent.improved(real, pull, ridge, directions, steps, deadline)
        right = real @ inputs.T * outputs[nodes] >= 1e-4 * np.abs(outputs[nodes])
        whole, misses = _rounded(problem, nodes, real, means, np.asarray(right.all(axis=1)))
        better = (misses == 0) | (last_total == np.inf)
        if symmetric:
            better[:] = last_total == np.inf or np.count_nonzero(misses) < np.count_nonzero(
                best_misses
            )
        best[nodes[better]], best_misses[nodes[better]] = whole[better], misses[better]
        left = np.full(len(nodes), misses.any()) if symmetric else misses > 0
        nodes, real, total = nodes[left], real[left], misses.sum()
        costly = _MOST_STEPS * len(nodes) * inputs.size > _LITTLE_WORK
        if not total or (costly and total > _PROGRESS * last_total):
            break
        last_total = total
    return best


def _pull(outputs: Singles, emphasis: Singles, fields: Singles) -> Singles:
    return emphasis * np.maximum(1 - outputs * fields, 0)


def _rounded(
    problem: Problem, nodes: Integers, real: Singles, means: Singles, possible: Bits
) -> tuple[Singles, Integers]:
    """Integers in nearly the direction of each node's weights, and how many outputs they miss.

    They grow until they miss none, for the nodes where that is `possible`.
    """
    size, symmetric = problem.size, problem.wiring.symmetric
    inputs, outputs = problem.inputs.T.astype(np.float32), problem.outputs.T[nodes]
    edges, axis = real[:, :size], None if symmetric else 1
    squares = np.square(edges).sum(axis=axis, keepdims=True)
    typical = np.sqrt(squares / np.count_nonzero(edges, axis=axis, keepdims=True).clip(1))
    scales = np.ones((len(nodes), 1), np.float32) / typical.clip(_NEGLIGIBLE)
    if size > _FEW_NODES:  # among many weights, each adds its share of rounding error
        scales *= _TYPICAL_WEIGHT
    whole, misses = np.zeros_like(real), np.zeros(len(nodes), np.int64)
    left = np.arange(len(nodes))
    for _ in range(_ROUNDINGS):
        rounded = np.rint(real[left] * scales[left])
        if problem.biased:
            biases = real[left, size] * _BIAS_INPUT * scales[left, 0] - rounded[:, :size] @ means
            reach = np.abs(rounded[:, :size]).sum(axis=1) + 1  # a larger bias changes nothing
            rounded[:, size] = np.rint(biases).clip(-reach, reach)
        wanted = outputs[left]
        whole[left] = rounded
        misses[left] = np.count_nonzero(rounded @ inputs * wanted < np.abs(wanted), axis=1)
        if not (again := (misses[left] > 0) & possible[left]).any():
            break
        left, scales = left if symmetric else left[again], scales * 1.5
    return whole, misses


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
