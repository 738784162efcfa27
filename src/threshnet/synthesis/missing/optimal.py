"""The best filling for a goal: the fewest hidden nodes, wrong values or edges."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from threshnet.errors import Undecided, Unrealizable
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.solvers.max_sat import TRUE, lower_bounds
from threshnet.synthesis.hidden.fewest import fewest
from threshnet.synthesis.hidden.values import hidden_values
from threshnet.synthesis.missing.clauses import ACTIVATION, INHIBITION
from threshnet.synthesis.missing.search import BRIEF_WORK, Filling, Fillings
from threshnet.synthesis.problem import Problem
from threshnet.synthesis.transition_graph import Solution
from threshnet.synthesis.transitions.best_fit import fitted

_MOST_REFITS = 3


def with_hidden(
    plain: Fillings, least: int, count: int | None, deadline: Deadline
) -> tuple[Filling, bool]:
    """A filling with `count` hidden nodes, or with as few as can be found if that is None.

    `plain` is the search without hidden nodes, and fewer than `least` are known to fail. Also
    returns whether it is proved that no fewer would do.
    """
    request, size = plain.request, plain.request.size
    found: dict[int, Filling] = {}

    def search(count: int) -> Fillings:  # a hidden node is one whose values are all missing
        unknown = np.zeros((len(request.states), count), np.int8)
        return Fillings(request.with_hidden(unknown), plain.wiring.with_hidden(count))

    def attempt(count: int, share: Deadline) -> Solution:
        states, weights = found[count] = search(count).find(share, most_work=BRIEF_WORK)
        return Solution(states[:, size:], weights)

    def for_the_guess(share: Deadline) -> Solution:
        best, _ = hidden_values(request.filled(plain.guess), plain.wiring, count, share)
        found[best.hidden_count] = Filling(np.hstack([plain.guess, best.hidden]), best.weights)
        return best

    if count is None:
        best, proven = fewest(attempt, least, for_the_guess(deadline.share(1 / 2)), deadline)
        return found[best.hidden_count], proven
    exact = search(count)
    with contextlib.suppress(Undecided):
        return exact.find(deadline.share(1 / 3), most_work=BRIEF_WORK), False
    with contextlib.suppress(Undecided, Unrealizable):  # a proof for one filling is none for all
        return found[for_the_guess(deadline.share(1 / 2)).hidden_count], False
    return exact.find(deadline), False


def with_fewest_edges(search: Fillings, deadline: Deadline) -> tuple[Filling, bool]:
    """Improve on the search's latest filling, and say whether none has fewer edges."""
    wiring = search.wiring
    edges = np.unique(wiring.shared(np.arange(len(wiring.sources))))
    cells = wiring.targets[edges], wiring.sources[edges]
    bans = np.column_stack([search.clauses.bans(kind, edges) for kind in (ACTIVATION, INHIBITION)])

    def cost(filling: Filling) -> int:
        return int(np.count_nonzero(filling.weights[cells])) if len(edges) else 0

    best, bound = _cheapest(search, bans[bans != TRUE], cost, search.latest, deadline, sparing=True)
    return best, cost(best) == bound


def with_fewest_wrong(plain: Fillings, least: int, deadline: Deadline) -> tuple[Filling, bool]:
    """A filling and weights with the fewest wrong values, and whether that is proved.

    `plain` is the search that allows none, and fewer than `least` are known to fail.
    """

    def cost(filling: Filling) -> int:
        problem = Problem.of(plain.request.filled(filling.states), plain.wiring)
        return int(problem.missed_by(problem.entries(filling.weights)).sum())

    def refitted(states: Spins, share: Deadline) -> Filling:
        _, weights, _ = fitted(plain.problem(states), share)
        return _refilled(plain, plain.completed(states, weights))

    best = refitted(plain.guess, deadline.share(1 / 6))
    search = Fillings(plain.request, plain.wiring, lenient=True)
    search.start_from(best)
    required = search.clauses.required.T.ravel()
    best, bound = _cheapest(search, required, cost, best, deadline.share(2 / 3), sparing=False)
    with contextlib.suppress(Undecided):
        for left in range(_MOST_REFITS, 0, -1):
            if cost(best) > max(least, bound):
                best = min(best, refitted(best.states, deadline.share(1 / left)), key=cost)
    return best, cost(best) <= max(least, bound)


def _cheapest(
    search: Fillings,
    wanted: Integers,
    cost: Callable[[Filling], int],
    best: Filling,
    deadline: Deadline,
    *,
    sparing: bool,
) -> tuple[Filling, int]:
    """The best filling found, and a bound on its cost: how many `wanted` literals must fail."""
    clauses, bound, limit = search.clauses, 0, search.work + 3 * BRIEF_WORK
    clauses.prefer(wanted)

    def attempt(assumed: list[int]) -> list[int] | None:
        return search.attempt(assumed, deadline, limit - search.work, sparing=sparing)

    with contextlib.suppress(Undecided):
        for bound in lower_bounds(clauses, wanted.tolist(), attempt):
            if cost(best := min(best, search.latest, key=cost)) == bound:
                break
    return best, bound


def _refilled(search: Fillings, filling: Filling) -> Filling:
    """Change missing values, one node at a time, wherever the weights then get fewer wrong."""
    request, wiring, states = search.request, search.wiring, filling.states.copy()
    problem = Problem.of(replace(request, states=states), wiring)
    entries = problem.entries(filling.weights)
    fields = np.zeros(states.shape, np.int64)  # those that lead to each state
    fields[request.targets] = problem.fields(entries)
    following = np.full(len(states), -1)
    following[request.sources] = request.targets
    by_source = np.argsort(wiring.sources, kind="stable")
    outgoing = np.split(
        by_source, np.searchsorted(wiring.sources[by_source], range(1, wiring.size))
    )
    for row, node in np.argwhere(search.gaps).tolist():
        after = following[row]
        edges = outgoing[node] if after >= 0 else by_source[:0]
        targets, change = wiring.targets[edges], -2 * entries[edges] * states[row, node]
        cells = np.append(np.full(len(targets), after), row), np.append(targets, node)
        counted = np.append((after != row) | (targets != node), True)
        before = np.count_nonzero((fields[cells] * states[cells] <= 0) & counted)
        states[row, node] *= -1
        fields[after, targets] += change
        if np.count_nonzero((fields[cells] * states[cells] <= 0) & counted) >= before:
            states[row, node] *= -1
            fields[after, targets] -= change
    return search.completed(states, filling.weights)
