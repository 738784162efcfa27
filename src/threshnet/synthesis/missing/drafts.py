"""Meet the goals of `synthesize` in turn, for states in which some values are missing."""

import contextlib

import numpy as np

from threshnet.errors import Undecided, Unrealizable
from threshnet.runtime.clock import Deadline
from threshnet.solvers.max_sat import cores
from threshnet.synthesis.conflicts import USE_BEST_FIT, USE_HIDDEN, USE_SELF_LOOPS, listed_outputs
from threshnet.synthesis.missing import optimal
from threshnet.synthesis.missing.forced import forced_values
from threshnet.synthesis.missing.search import BRIEF_WORK, Filling, Fillings
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.request import Request
from threshnet.synthesis.transitions.drafts import (
    FEWEST_HIDDEN,
    FEWEST_WRONG,
    Draft,
    Goals,
    preferred,
)
from threshnet.synthesis.transitions.objectives import Objective
from threshnet.synthesis.wiring import Wiring


def drafted_with_gaps(request: Request, wiring: Wiring, goals: Goals, deadline: Deadline) -> Draft:
    """Find a filling and weights that meet the goals, or raise `Unrealizable` or `Undecided`."""
    search, count = Fillings(request, wiring), goals.hidden
    met = {FEWEST_HIDDEN: True} if count is None else {FEWEST_WRONG: True} if goals.best_fit else {}
    if count == 0 and not goals.best_fit:
        _find_or_advise(search, deadline)
        return _exact(search, met, goals.objective, deadline)
    works = _brief_verdict(search, deadline.share(1 / 3))
    if works and not count:
        return _exact(search, met, goals.objective, deadline)
    share, least = deadline.share(1 / 2 if goals.objective else 1), int(works is False)
    if goals.best_fit:
        filling, proven = optimal.with_fewest_wrong(search, least, share)
    else:
        filling, proven = optimal.with_hidden(search, least, count, share)
    visible, hidden = np.hsplit(filling.states, [request.size])
    request = request.filled(visible).with_hidden(hidden)
    problem = Problem.of(request, wiring.with_hidden(hidden.shape[1]))
    problem = problem.without(problem.missed_by(problem.entries(filling.weights)))
    weights, _ = preferred(request, problem, filling.weights, goals.objective, deadline)
    # Other hidden values, or other dropped outputs, might allow better weights and other values.
    unproven = {goals.objective.replace("-", " "): False} if goals.objective else {}
    return Draft(request, problem, weights, dict.fromkeys(met, proven) | unproven)


def _exact(
    search: Fillings, met: dict[str, bool], objective: Objective | None, deadline: Deadline
) -> Draft:
    """Go on from a filling with which the given nodes alone make every transition."""
    filling, fewest_edges = search.latest, False
    forced = forced_values(search, deadline.share(1 / 3 if objective else 1 / 2))
    if objective not in (None, "widest-margin"):  # few edges also make for small weights
        filling, fewest_edges = optimal.with_fewest_edges(search, deadline.share(1 / 2))
    proven = fewest_edges and objective == "fewest-edges"
    if not proven:
        # The widest margin may tie where it is free, so it keeps the values at the loose ends.
        loose = search.loose_ends & (objective != "widest-margin")
        problem = search.problem(filling.states, loose)
        weights, best = preferred(search.request, problem, filling.weights, objective, deadline)
        filling = (
            search.completed(filling.states, weights, loose)
            if loose.any()
            else Filling(filling.states, weights)
        )
        proven = best and bool((np.array(forced, bool) | loose[search.gaps]).all())
    request = search.request.filled(filling.states)
    met = met | ({objective.replace("-", " "): proven} if objective else {})
    return Draft(request, Problem.of(request, search.wiring), filling.weights, met, forced)


def _brief_verdict(search: Fillings, deadline: Deadline) -> bool | None:
    """Whether some filling works, or None if a short search cannot tell."""
    with contextlib.suppress(Undecided):
        try:
            search.find(deadline, most_work=BRIEF_WORK)
        except Unrealizable:
            return False
        return True
    return None


def _find_or_advise(search: Fillings, deadline: Deadline) -> None:
    wiring = search.wiring
    try:
        search.find(deadline)
    except Unrealizable as proof:
        advice = [USE_BEST_FIT] if wiring.symmetric else [USE_HIDDEN, USE_BEST_FIT]
        if wiring.self_loops and wiring.loopless.any():
            looped = Fillings(search.request, wiring.with_self_loops())
            advice = [USE_SELF_LOOPS] if _brief_verdict(looped, deadline.share(1 / 4)) else advice
        reason = [] if proof.certificate else _reason(search, deadline.share(1 / 4))
        proof.args = ("\n".join([str(proof), *reason, *advice]),)
        raise


def _reason(failed: Fillings, deadline: Deadline) -> list[str]:
    """List some outputs that conflict under every filling, if a short search finds them."""
    search = Fillings(failed.request, failed.wiring, lenient=True)
    search.prefer(failed.guess)
    required = search.clauses.required.T

    def attempt(assumed: list[int]) -> list[int] | None:
        return search.attempt(assumed, deadline, BRIEF_WORK - search.work)

    with contextlib.suppress(Undecided):
        for core in cores(search.clauses, dict.fromkeys(required.ravel().tolist()), attempt):
            nodes, transitions = np.nonzero(np.isin(required, core))
            return ["These already conflict:", *listed_outputs(failed.request, transitions, nodes)]
    return []
