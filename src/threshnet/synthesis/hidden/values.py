"""Hidden neurons: values for them with which the transitions become possible."""

import bisect
import itertools

import numpy as np

from threshnet.errors import Undecided, Unrealizable
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.cube import bits_for, identities, spins
from threshnet.synthesis.hidden.fewest import fewest, insist
from threshnet.synthesis.problem import Obstacle, Problem
from threshnet.synthesis.transition_graph import Chart, Solution
from threshnet.synthesis.wiring import Wiring

_WALK_WORK = 2 * 10**9  # multiplications that one walk may cost
_LONGEST_WALK = 1000
_STEPS_PER_CONFLICT = 25  # about what it takes to remove one
_UPHILL = 0.05  # the chance of accepting one conflict more
_HORIZON = 64  # steps of the future by which equal states are told apart


def hidden_count(hidden: object) -> int | None:
    """Check the option `hidden`, where "auto" becomes None."""
    if isinstance(hidden, str) and hidden != "auto":
        raise ValueError(f'`hidden` must be a whole number or "auto", got {hidden!r}.')
    return None if isinstance(hidden, str) else whole_number("hidden", hidden)


def hidden_values(
    chart: Chart, wiring: Wiring, count: int | None, deadline: Deadline
) -> tuple[Solution, bool]:
    """A solution with `count` hidden neurons or else few, and whether no fewer would do."""
    from threshnet.synthesis.hidden.sat_search import place, within_reach

    def guess(count: int, share: Deadline, most_steps: int = _LONGEST_WALK) -> Solution | None:
        found = walk(shorter, wiring, count, random, share, most_steps=most_steps)
        return found and Solution(found.hidden[rows], found.weights)

    def attempt(count: int, share: Deadline) -> Solution | None:
        found = guess(count, share)
        if found is None and not wiring.restricted and within_reach(chart, count):
            return place(chart, count, share)
        return found

    shorter, rows = _without_repeats(chart)
    random, least = np.random.default_rng(0), _bits_to_tell_apart(chart)
    # Idle neurons would break the symmetry of symmetric weights.
    may_need_none = not least and not (count and wiring.symmetric)
    if may_need_none and (plain := walk(chart, wiring, 0, random, deadline)):
        return plain.padded(chart, count or 0), True
    if count is not None:
        refuse_fewer_than(least, count, "equal states that have different futures")
        return insist(attempt, count, deadline), False
    # Random values do once there are about two neurons for every three transitions.
    count = max(1, least, len(shorter.sources) * 2 // 3 - chart.size)
    while (best := guess(count, deadline, most_steps=0)) is None:
        if wiring.symmetric and count > 16 + 4 * len(shorter.states):
            raise Undecided("No hidden neurons were found that do this with symmetric weights.")
        count += 1 + count // 3
    return fewest(attempt, max(1, least), best, deadline)


def refuse_fewer_than(least: int, count: int, what: str) -> None:
    """Raise `Unrealizable` if `count` hidden neurons are too few to tell some states apart."""
    if count < least:
        raise Unrealizable(
            f"It takes at least {least} hidden neurons to tell apart the {what}; got {count}."
        )


def walk(
    chart: Chart,
    wiring: Wiring,
    count: int,
    random: np.random.Generator,
    deadline: Deadline,
    *,
    most_steps: int = _LONGEST_WALK,
) -> Solution | None:
    """From random hidden values, flip one in some conflict at a time, unless conflicts multiply."""

    def problem(values: Spins) -> Problem:
        return Problem.of(chart.with_hidden(values), widened)

    widened, width = wiring.with_hidden(count), chart.size + count
    values = spins(random.integers(2, size=(len(chart.states), count)))
    cost = len(chart.sources) * width ** (5 if wiring.symmetric else 3)
    steps = min(_WALK_WORK // cost, most_steps) if count else 0
    hopeless = steps // _STEPS_PER_CONFLICT
    conflicts = _conflicts(problem(values), hopeless, deadline) if steps else []
    for _ in range(steps):
        if not 0 < len(conflicts) <= hopeless:
            break
        transition = random.choice(conflicts[random.integers(len(conflicts))])
        tried = values.copy()
        ends = chart.sources[transition], chart.targets[transition]
        tried[ends[random.integers(2)], random.integers(count)] *= -1
        limit = len(conflicts) + (random.random() < _UPHILL)
        if len(left := _conflicts(problem(tried), limit, deadline)) <= limit:
            values, conflicts = tried, left
    if conflicts or isinstance(weights := problem(values).solve(deadline), Obstacle):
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


def _without_repeats(chart: Chart) -> tuple[Chart, Integers]:
    """Where the rest of a sequence has come before, lead into that. Also, where each row went.

    A series that settles or goes round, or a replicate, then needs no more neurons for its length.
    """
    size = len(chart.states)
    continues, stops = np.zeros(size, bool), np.ones(size, bool)
    continues[chart.sources], stops[chart.sources] = chart.targets > chart.sources, False
    # Two characters a row, so that a search for text matches neither across series nor askew.
    marks = np.column_stack([identities(chart.states) + 2, continues])
    text, rows, start = "".join(map(chr, marks.ravel().tolist())), np.arange(size), 0

    def earlier(row: int) -> int:
        return text.find(text[2 * row : 2 * last + 1], 0, 2 * last) // 2

    for last in np.flatnonzero(stops).tolist():
        first = bisect.bisect(range(size), False, start, last + 1, key=lambda k: earlier(k) >= 0)
        for row, before in zip(range(first, last + 1), itertools.count(earlier(first))):
            rows[row] = rows[before]
        start = last + 1
    kept, rows = np.unique(rows, return_inverse=True)
    links = np.isin(chart.sources, kept)
    sources, targets = rows[chart.sources[links]], rows[chart.targets[links]]
    return Chart(chart.states[kept], sources, targets, chart.self_dual), rows


def _bits_to_tell_apart(chart: Chart) -> int:
    """A lower bound: equal states whose futures differ need different hidden values."""
    following = np.full(len(chart.states), -1)
    following[chart.sources] = chart.targets
    present = identities(chart.states)
    future, most = present, 1  # rows share a number while their futures agree; -1 once they end
    for _ in range(_HORIZON):
        known = np.flatnonzero((following >= 0) & (future[following] >= 0))
        pairs = present[known] * len(present) + future[following[known]]
        kinds, numbers = np.unique(pairs, return_inverse=True)
        future = np.full(len(present), -1)
        future[known] = numbers
        most = max(most, int(np.bincount(kinds // len(present)).max(initial=0)))
    return bits_for(most)
