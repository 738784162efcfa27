"""Finding the weights of a Boolean function, if it is a threshold function."""

import itertools

import numpy as np

from threshnet.logic.bdd import ONE, ZERO, Bdd
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.clock import Deadline
from threshnet.solvers.rounding import without_ties
from threshnet.solvers.separation import Conflict, unsigned

_MOST_IMPLICANTS = 100_000


def fit_examples(
    inputs: Bits, outputs: Bits, deadline: Deadline
) -> tuple[Integers, float] | Conflict:
    """Small whole weights and a threshold that give these outputs, or examples that conflict.

    The output is on exactly if `weights @ inputs > threshold`, and no input is a tie.
    """
    agrees = np.column_stack([inputs == outputs[:, None], outputs])
    found = unsigned(2 * agrees.view(np.int8) - 1, biased=True).solve(deadline)
    if isinstance(found, Conflict):
        return found
    row = without_ties(found[None], biased=True)[0]
    return row[:-1], int(row[:-1].sum() - row[-1]) / 2


def fit_function(
    bdd: Bdd, function: int, signs: dict[int, int]
) -> tuple[tuple[int, ...], tuple[int, ...], int] | None:
    """The variables, their weights and the least sum that is on; or None if there are none.

    `signs` gives each variable that matters its one sign, 1 or -1.
    """
    if not signs:
        return (), (), int(function == ZERO)
    on = _prime_implicants(bdd, function, signs)
    if on is None or not _is_regular(on, list(signs)):
        return None
    off = _prime_implicants(bdd, function ^ 1, {variable: -s for variable, s in signs.items()})
    if off is None:
        return None
    # The least states that are on, and the greatest that are off, decide all the others once the
    # weights have the right signs. For those, one state a variable differs from an implicant in it.
    everything = sum(1 << variable for variable in signs)
    witnesses = [next(term for term in on if term >> k & 1) ^ 1 << k for k in signs]
    supports = [*on, *(everything ^ term for term in off), *witnesses]
    inputs = np.array([[(term >> k & 1) == (s > 0) for k, s in signs.items()] for term in supports])
    found = fit_examples(inputs, np.arange(len(supports)) < len(on), Deadline(None))
    if isinstance(found, Conflict):
        return None
    return tuple(signs), tuple(found[0].tolist()), int(found[1] + 0.5)


def _prime_implicants(bdd: Bdd, function: int, signs: dict[int, int]) -> set[int] | None:
    """The least sets of variables whose support makes a function true, as bit masks."""
    known: dict[int, set[int]] = {ZERO: set(), ONE: {0}}

    def primes(function: int) -> set[int]:
        if function not in known:
            variable, low, high = bdd.vertices[function]
            against, supported = (low, high) if signs[variable] > 0 else (high, low)
            others = primes(against)
            known[function] = others | {k | 1 << variable for k in primes(supported) - others}
            if len(known[function]) > _MOST_IMPLICANTS:
                raise OverflowError
        return known[function]

    try:
        return primes(function)
    except OverflowError:
        return None


def _is_regular(implicants: set[int], variables: list[int]) -> bool:
    """Whether the variables can be ranked so that a stronger one can always replace a weaker one.

    Every threshold function passes this quick test, and few other functions do.
    """
    # A stronger variable is in more of the short implicants (Winder's order).
    sizes = {k: sorted(t.bit_count() for t in implicants if t >> k & 1) for k in variables}
    ranked = sorted(variables, key=lambda k: [*sizes[k], len(variables) + 1])
    for stronger, weaker in itertools.pairwise(ranked):
        swap = 1 << stronger | 1 << weaker
        for term in implicants:
            if term & swap == 1 << weaker:
                # In a regular function, what the exchange makes needless is the weakest.
                exchanged, weakest = term ^ swap, iter(reversed(ranked))
                while exchanged and exchanged not in implicants:
                    exchanged &= ~(1 << next(weakest))
                if not exchanged:
                    return False
    return True
