"""Meet the goals of `synthesize` in turn, for states that are complete."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from threshnet.runtime.clock import Deadline
from threshnet.synthesis.conflicts import USE_BEST_FIT, USE_HIDDEN, weights_for
from threshnet.synthesis.hidden.values import hidden_values
from threshnet.synthesis.problem import Matrix, Problem
from threshnet.synthesis.request import Request
from threshnet.synthesis.transitions.best_fit import fitted
from threshnet.synthesis.transitions.objectives import Objective, optimised
from threshnet.synthesis.transitions.recall import recalling
from threshnet.synthesis.wiring import Wiring

FEWEST_HIDDEN, FEWEST_WRONG = "fewest hidden nodes", "fewest wrong values"


class Goals(NamedTuple):
    """The user's options. `hidden` is None for as few as can be found."""

    hidden: int | None
    best_fit: bool
    objective: Objective | None


class Draft(NamedTuple):
    """A design before its final check. `proven` says of each goal whether it is proved met."""

    request: Request
    problem: Problem
    weights: Matrix
    proven: dict[str, bool]
    forced: Sequence[bool | None] = ()


def drafted(request: Request, wiring: Wiring, goals: Goals, deadline: Deadline) -> Draft:
    """Find weights that meet the goals, or raise `Unrealizable` or `Undecided`."""
    problem, weights, proven = Problem.of(request, wiring), None, {}
    if goals.hidden != 0:
        (values, weights), fewest = hidden_values(request, wiring, goals.hidden, deadline)
        request = request.with_hidden(values)
        problem = Problem.of(request, wiring.with_hidden(values.shape[1]))
        proven = {FEWEST_HIDDEN: fewest} if goals.hidden is None else {}
    elif goals.best_fit:
        share = deadline.share(1 / 2 if goals.objective else 1)
        problem, weights, proven[FEWEST_WRONG] = fitted(problem, share)
    weights, optimal = preferred(request, problem, weights, goals.objective, deadline)
    if goals.objective:
        # Other hidden values, or other dropped outputs, might allow better weights.
        alone = problem.size == wiring.size and bool(problem.outputs.all())
        proven[goals.objective.replace("-", " ")] = optimal and alone
    return Draft(request, problem, weights, proven)


def preferred(
    request: Request,
    problem: Problem,
    weights: Matrix | None,
    objective: Objective | None,
    deadline: Deadline,
) -> tuple[Matrix, bool]:
    """The best weights for a problem, and whether that is proved. `weights` are any that work.

    Without an objective, weights for fixed points are chosen for their recall.
    """

    def any_weights(problem: Problem) -> Matrix:
        if weights is not None:
            return weights
        return weights_for(request, problem, deadline, USE_HIDDEN, USE_BEST_FIT)

    if objective:
        return optimised(problem, any_weights(problem), objective, deadline)
    if not any(series.closed and series.length == 1 for series in request.series):
        return any_weights(problem), False
    entries, solved = recalling(problem, deadline.share(1 / 2))
    if not solved.all():
        rest = problem.entries(any_weights(problem.without(solved)))
        entries = np.where(solved[problem.targets], entries, rest)
    return problem.tie_free(problem.matrix(entries)), False
