"""Find values for hidden nodes with which the transitions become possible."""

import bisect
import itertools

import numpy as np

from threshnet.errors import Undecided, Unrealizable
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.cube import bits_for, first_equal, spins
from threshnet.synthesis.hidden.fewest import fewest, retry
from threshnet.synthesis.problem import InfeasiblePart, Problem
from threshnet.synthesis.transition_graph import Solution, TransitionGraph
from threshnet.synthesis.wiring import Wiring

_MOST_WORK = 2 * 10**9  # multiplications that one local search may cost
_MOST_STEPS = 1000
_STEPS_PER_CONFLICT = 25  # about how many steps it takes to remove a conflict
_UPHILL = 0.05  # the chance of accepting one conflict more
_HORIZON = 64  # steps of the future by which equal states are told apart


def hidden_count(hidden: object) -> int | None:
    """Check the option `hidden`, where "auto" becomes None."""
    if isinstance(hidden, str) and hidden != "auto":
        raise ValueError(f'`hidden` must be a whole number or "auto", got {hidden!r}.')
    return None if isinstance(hidden, str) else whole_number("hidden", hidden)


def hidden_values(
    graph: TransitionGraph, wiring: Wiring, count: int | None, deadline: Deadline
) -> tuple[Solution, bool]:
    """A solution with `count` hidden nodes, or with as few as can be found if that is None.

    Also returns whether it is proved that no fewer would do.
    """
    from threshnet.synthesis.hidden.sat_search import is_tractable, search_by_sat

    def guess(count: int, share: Deadline, most_steps: int = _MOST_STEPS) -> Solution | None:
        found = local_search(shorter, wiring, count, random, share, most_steps=most_steps)
        return found and Solution(found.hidden[rows], found.weights)

    def attempt(count: int, share: Deadline) -> Solution | None:
        found = guess(count, share)
        if found is None and not wiring.restricted and is_tractable(graph, count):
            return search_by_sat(graph, count, share)
        return found

    shorter, rows = _without_repeats(graph)
    random, least = np.random.default_rng(0), _bits_to_tell_apart(graph)
    # The nodes that `padded` adds would make symmetric weights asymmetric.
    may_need_none = not least and not (count and wiring.symmetric)
    if may_need_none and (plain := local_search(graph, wiring, 0, random, deadline)):
        return plain.padded(graph, count or 0), True
    if count is not None:
        refuse_fewer_than(least, count, "equal states that have different futures")
        return retry(attempt, count, deadline), False
    # Random values suffice once there are about two nodes for every three transitions.
    count = max(1, least, len(shorter.sources) * 2 // 3 - graph.size)
    while (best := guess(count, deadline, most_steps=0)) is None:
        if wiring.symmetric and count > 16 + 4 * len(shorter.states):
            raise Undecided("No hidden nodes were found that do this with symmetric weights.")
        count += 1 + count // 3
    return fewest(attempt, max(1, least), best, deadline)


def refuse_fewer_than(least: int, count: int, what: str) -> None:
    """Raise `Unrealizable` if `count` hidden nodes are too few to tell some states apart."""
    if count < least:
        raise Unrealizable(
            f"It takes at least {least} hidden nodes to tell apart the {what}; got {count}."
        )


def local_search(
    graph: TransitionGraph,
    wiring: Wiring,
    count: int,
    random: np.random.Generator,
    deadline: Deadline,
    *,
    most_steps: int = _MOST_STEPS,
) -> Solution | None:
    """Search for hidden values, from a random start.

    Each step flips one hidden value in a conflicting transition. The flip is kept if it leaves no
    more conflicts than before, and now and then if it leaves one more.
    """

    def problem(values: Spins) -> Problem:
        return Problem.of(graph.with_hidden(values), widened)

    widened, width = wiring.with_hidden(count), graph.size + count
    values = spins(random.integers(2, size=(len(graph.states), count)))
    cost = len(graph.sources) * width ** (5 if wiring.symmetric else 3)
    steps = min(_MOST_WORK // cost, most_steps) if count else 0
    most_conflicts = steps // _STEPS_PER_CONFLICT
    conflicts = _conflicts(problem(values), most_conflicts, deadline) if steps else []
    for _ in range(steps):
        if not 0 < len(conflicts) <= most_conflicts:
            break
        transition = random.choice(conflicts[random.integers(len(conflicts))])
        tried = values.copy()
        ends = graph.sources[transition], graph.targets[transition]
        tried[ends[random.integers(2)], random.integers(count)] *= -1
        limit = len(conflicts) + (random.random() < _UPHILL)
        if len(left := _conflicts(problem(tried), limit, deadline)) <= limit:
            values, conflicts = tried, left
    if conflicts or isinstance(weights := problem(values).solve(deadline), InfeasiblePart):
        return None
    return Solution(values, weights)


def _conflicts(problem: Problem, limit: int, deadline: Deadline) -> list[Integers]:
    """The transitions that seem to conflict in each part, stopping once past `limit`."""
    found = []
    for part in problem.parts():
        if (guess := part.system.guess(deadline)).weights is None:
            found.append(part.transitions[guess.support[guess.support < len(part.transitions)]])
        if len(found) > limit:
            break
    return found


def _without_repeats(graph: TransitionGraph) -> tuple[TransitionGraph, Integers]:
    """Merge the end of each sequence with an earlier occurrence of the same states.

    Replicates, and series that settle or cycle, then need no extra hidden nodes for their length.
    Also returns each old row's new number.
    """
    size = len(graph.states)
    continues, stops = np.zeros(size, bool), np.ones(size, bool)
    continues[graph.sources], stops[graph.sources] = graph.targets > graph.sources, False
    # Each row becomes two characters, so that a text search never matches across a series' end.
    marks = np.column_stack([first_equal(graph.states) + 2, continues])
    text, rows, start = "".join(map(chr, marks.ravel().tolist())), np.arange(size), 0

    def earlier(row: int) -> int:
        return text.find(text[2 * row : 2 * last + 1], 0, 2 * last) // 2

    for last in np.flatnonzero(stops).tolist():
        first = bisect.bisect(range(size), False, start, last + 1, key=lambda k: earlier(k) >= 0)
        for row, before in zip(range(first, last + 1), itertools.count(earlier(first))):
            rows[row] = rows[before]
        start = last + 1
    kept, rows = np.unique(rows, return_inverse=True)
    links = np.isin(graph.sources, kept)
    sources, targets = rows[graph.sources[links]], rows[graph.targets[links]]
    return TransitionGraph(graph.states[kept], sources, targets, graph.self_dual), rows


def _bits_to_tell_apart(graph: TransitionGraph) -> int:
    """A lower bound: equal states whose futures differ need different hidden values."""
    following = np.full(len(graph.states), -1)
    following[graph.sources] = graph.targets
    present = first_equal(graph.states)
    future, most = present, 1  # rows share a number while their futures agree; -1 once they end
    for _ in range(_HORIZON):
        known = np.flatnonzero((following >= 0) & (future[following] >= 0))
        pairs = present[known] * len(present) + future[following[known]]
        kinds, numbers = np.unique(pairs, return_inverse=True)
        future = np.full(len(present), -1)
        future[known] = numbers
        most = max(most, int(np.bincount(kinds // len(present)).max(initial=0)))
    return bits_for(most)
