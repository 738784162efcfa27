"""Hidden neurons: values for them with which the transitions become possible."""

import contextlib
import math

import numpy as np

from threshnet.errors import Undecided, Unrealizable
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.active_set import Integers, Spins
from threshnet.synthesis.conflicts import identities
from threshnet.synthesis.problem import Obstacle, Problem
from threshnet.synthesis.request import Request
from threshnet.synthesis.wiring import Wiring

_WALK_WORK = 2 * 10**9  # multiplications that one walk may cost
_LONGEST_WALK = 1500
_HORIZON = 64  # steps of the future by which equal states are told apart
_PROOF_SECONDS = 3.0


def hidden_count(hidden: object) -> int | None:
    """Check the option `hidden`, where "auto" becomes None."""
    if isinstance(hidden, str) and hidden != "auto":
        raise ValueError(f'`hidden` must be a whole number or "auto", got {hidden!r}.')
    return None if isinstance(hidden, str) else whole_number("hidden", hidden)


def with_hidden_neurons(
    request: Request, wiring: Wiring, count: int | None, deadline: Deadline
) -> tuple[Request, bool]:
    """A solvable request with `count` more neurons or else few, and whether no fewer would do."""
    if not isinstance(Problem.of(request, wiring).solve(deadline), Obstacle):
        if not count or not wiring.symmetric:
            return request.with_hidden(request.states[:, [0] * (count or 0)]), True
    least = max(1, bits_to_tell_apart(request))
    if count is None:
        return _fewest(request, wiring, least, deadline)
    if count < least:
        raise Unrealizable(
            f"It takes at least {least} hidden neurons to tell apart the equal states that have "
            f"different futures, but {count} are allowed."
        )
    return _exactly(request, wiring, count, deadline), False


def bits_to_tell_apart(request: Request) -> int:
    """A lower bound: equal states whose futures differ need different hidden values."""
    following = np.full(len(request.states), -1)
    following[request.sources] = request.targets
    present = identities(request.states)
    future, most = present, 1
    for _ in range(_HORIZON):
        known = np.flatnonzero((following >= 0) & (future[following] >= 0))
        pairs = present[known] * len(present) + future[following[known]]
        kinds, classes = np.unique(pairs, return_inverse=True)
        future = np.full(len(present), -1)
        future[known] = classes
        most = max(most, int(np.bincount(kinds // len(present)).max(initial=0)))
    return (most - 1).bit_length()


def walk(
    request: Request, wiring: Wiring, count: int, random: np.random.Generator, deadline: Deadline
) -> Request | None:
    """From random hidden values, flip one in some conflict at a time, unless conflicts multiply."""
    wiring, width = wiring.with_hidden(count), len(request.names) + count
    values = random.choice(np.array([-1, 1], np.int8), (len(request.states), count))
    cost = len(request.sources) * width**3 * (width**2 if wiring.symmetric else 1)
    conflicts = _conflicts(Problem.of(request.with_hidden(values), wiring), math.inf, deadline)
    for _ in range(min(_WALK_WORK // cost, _LONGEST_WALK)):
        if not conflicts:
            break
        transition = random.choice(conflicts[random.integers(len(conflicts))])
        row = (request.sources if random.random() < 0.7 else request.targets)[transition]
        tried: Spins = values.copy()
        tried[row, random.integers(count)] *= -1
        limit = len(conflicts) + (random.random() < 0.05)
        left = _conflicts(Problem.of(request.with_hidden(tried), wiring), limit, deadline)
        if len(left) <= limit:
            values, conflicts = tried, left
    found = request.with_hidden(values)
    return (
        None
        if conflicts or isinstance(Problem.of(found, wiring).solve(deadline), Obstacle)
        else found
    )


def _conflicts(problem: Problem, limit: float, deadline: Deadline) -> list[Integers]:
    """The transitions that seem to conflict in each part, stopping once past `limit`."""
    found = []
    for part in problem.parts():
        if (guess := part.system.guess(deadline)).weights is None:
            found.append(part.transitions[guess.support[guess.support < len(part.transitions)]])
        if len(found) > limit:
            break
    return found


def _exactly(request: Request, wiring: Wiring, count: int, deadline: Deadline) -> Request:
    from threshnet.synthesis import placement

    random, patience = np.random.default_rng(0), 0.5
    while (found := walk(request, wiring, count, random, deadline)) is None:
        if not wiring.restricted and placement.within_reach(request, count):
            with contextlib.suppress(Undecided):
                share = Deadline(min(patience := 2 * patience, deadline.remaining))
                return placement.place(request, count, share, exact_core=False)[0]
    return found


def _fewest(
    request: Request, wiring: Wiring, least: int, deadline: Deadline
) -> tuple[Request, bool]:
    """Double the count until a walk succeeds, bisect, and then try to prove the result."""
    from threshnet.synthesis import placement

    random, visible = np.random.default_rng(0), len(request.names)
    # Random values seldom do until there is a neuron for every three transitions.
    failed, count = least - 1, max(least, len(request.sources) * 2 // 3 - visible)
    while (best := walk(request, wiring, count, random, deadline)) is None:
        if count > 4 * len(request.states) + 8:
            raise Undecided("No hidden neurons were found that do this with symmetric weights.")
        failed, count = count, 2 * count
    try:
        while count - failed > 1:
            middle = (count + failed) // 2
            if found := walk(request, wiring, middle, random, deadline):
                best, count = found, middle
            else:
                failed = middle
        while (
            count > least and not wiring.restricted and placement.within_reach(request, count - 1)
        ):
            share = Deadline(min(_PROOF_SECONDS, deadline.remaining))
            best = placement.place(request, count - 1, share, exact_core=False)[0]
            count -= 1
    except Unrealizable:
        least = count
    except Undecided:
        pass
    return best, len(best.names) - visible == least
