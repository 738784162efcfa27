"""The objectives. Each takes weights that solve one part of a problem, and improves on them."""

import contextlib
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypeAlias

import numpy as np

from threshnet.errors import Undecided
from threshnet.runtime.arrays import Bits, Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.cp_sat import Model
from threshnet.solvers.hitting import cheapest
from threshnet.solvers.separation import Conflict, Inequalities
from threshnet.synthesis.problem import Matrix, Problem

Objective: TypeAlias = Literal["widest-margin", "smallest-sum", "smallest-max", "fewest-edges"]
Improvement: TypeAlias = Callable[[Inequalities, Integers, Deadline], tuple[Integers, bool]]

_LARGEST_EXACT = 10**9  # a widest margin that needs larger integers is rounded instead
_MARGIN_KEPT = 0.999
_MOST_EXACT_ROWS = 64  # with more active rows, the exact solution seldom has small integers
_SPENT = 0.05  # a share with fewer seconds left counts as used up


def optimised(
    problem: Problem, weights: Matrix, objective: Objective, deadline: Deadline
) -> tuple[Matrix, bool]:
    """The best weights found in the time, and whether they are proved the best for every part."""

    def improve(number: int, share: Deadline) -> bool:
        part = problem.part(number)
        # An unfinished margin gives no better weights, so each part may use all the time.
        share = deadline if objective == "widest-margin" else share
        values, proven = OBJECTIVES[objective](part.system, entries[part.entries], share)
        part.put(entries, values)
        return proven

    entries = problem.entries(weights)
    proven = improve_in_turn(list(range(problem.part_count)), improve, deadline)
    weights = problem.matrix(entries)
    return (weights if objective == "widest-margin" else problem.tie_free(weights)), proven


def improve_in_turn(
    parts: list[int], improve: Callable[[int, Deadline], bool], deadline: Deadline
) -> bool:
    """Give each part an equal share of the time, then give the rest to the parts cut short.

    Returns whether every part is proved optimal.
    """
    proven = dict.fromkeys(parts, False)
    for _ in range(2):
        cut_short = []
        for done, number in enumerate(parts):
            share = deadline.share(1 / (len(parts) - done))
            with contextlib.suppress(Undecided):
                proven[number] = not share.expired and improve(number, share)
            cut_short += [number] * (not proven[number] and share.remaining < _SPENT)
        parts = cut_short
    return all(proven.values())


def _widest_margin(
    system: Inequalities, start: Integers, deadline: Deadline
) -> tuple[Integers, bool]:
    if not len(system.rows):
        return start, True
    guess = system.guess(deadline)
    if guess.weights is None or len(guess.support) <= _MOST_EXACT_ROWS:
        exact = system.decide(guess, deadline).weights
        exact //= math.gcd(*exact)
        if np.abs(exact).max() <= _LARGEST_EXACT:
            return exact.astype(np.int64), True
        direction = (exact / np.abs(exact).max()).astype(np.float64)
    else:
        direction = guess.weights
    whole = system.rounded_closely(direction, _MARGIN_KEPT)
    return start if whole is None else whole, False


def _smallest_sum(
    system: Inequalities, start: Integers, deadline: Deadline
) -> tuple[Integers, bool]:
    return _smallest(system, start, int(np.abs(start[: system.edges]).sum()), "sum", deadline)


def _smallest_max(
    system: Inequalities, start: Integers, deadline: Deadline
) -> tuple[Integers, bool]:
    largest = int(np.abs(start[: system.edges]).max(initial=0))
    return _smallest(system, start, largest, "max", deadline)


def _smallest(
    system: Inequalities, start: Integers, size: int, measure: str, deadline: Deadline
) -> tuple[Integers, bool]:
    """Search for integer weights whose `measure` is below `size`, the measure of `start`."""
    if not size:
        return start, True
    model, cap = Model(), size - 1
    signs = system.signs[: system.edges].tolist()
    ups = [model.integer(0, cap * (sign >= 0)) for sign in signs]
    downs = [model.integer(0, cap * (sign <= 0)) for sign in signs]
    limit = 1 + cap * (1 if measure == "sum" else len(signs))  # a larger bias changes nothing
    biases = [model.integer(-limit, limit) for _ in range(system.biases)]
    variables = ups + biases + downs
    for row in np.unique(np.hstack([system.rows, -system.rows[:, : len(signs)]]), axis=0).tolist():
        deadline.check()
        model.require_at_least(variables, row, 1)
    cost = model.integer(0, cap)
    for terms in [ups + downs] if measure == "sum" else ([term] for term in ups + downs):
        model.require_at_least([cost, *terms], [1] + [-1] * len(terms), 0)
    model.minimize([cost], [1])
    values, proven = model.solve(variables, deadline)
    if values is None:
        return start, proven
    better = np.array(values[: len(start)], np.int64)
    better[: len(signs)] -= values[len(start) :]
    # The cost ignores the bias and any weight below the largest, so shrink those as well.
    return system.shrunk(better), proven


def _fewest_edges(
    system: Inequalities, start: Integers, deadline: Deadline
) -> tuple[Integers, bool]:
    """Find a cheapest set of relaxations, of which each allows one edge with one sign."""
    edges = system.edges
    possible = np.concatenate([system.signs[:edges] >= 0, system.signs[:edges] <= 0])
    solutions = {}

    def oracle(chosen: Bits) -> Integers | None:
        up, down = chosen[:edges], chosen[edges:]
        columns = np.flatnonzero(np.append(up | down, np.ones(system.biases, bool)))
        signs: Spins = np.pad(up.view(np.int8) - down.view(np.int8), (0, system.biases))
        narrowed = replace(system, signs=signs).only_columns(columns)
        if isinstance(found := narrowed.solve(deadline), Conflict):
            total = found.multipliers @ system.rows[found.rows, :edges].astype(object)
            return np.flatnonzero(possible & np.concatenate([total > 0, total < 0]))
        solutions[chosen.tobytes()] = weights = np.zeros_like(start)
        weights[columns] = found
        return None

    used = np.concatenate([start[:edges] > 0, start[:edges] < 0])
    chosen, proven = cheapest(np.ones(2 * edges, np.int64), oracle, used, deadline)
    return solutions.get(chosen.tobytes(), start), proven


OBJECTIVES: dict[Objective, Improvement] = {
    "widest-margin": _widest_margin,
    "smallest-sum": _smallest_sum,
    "smallest-max": _smallest_max,
    "fewest-edges": _fewest_edges,
}
