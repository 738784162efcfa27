"""The fates within one part of a network: letting the mass flow until the attractors have it.

A move does not change where mass will end. The mass that is still moving, in absolute value,
therefore bounds the sum of the errors, together with the rounding so far.
"""

import numpy as np

from threshnet.dynamics.asynchronous.bit_sets import Closure, StateSpace
from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.asynchronous.walks import walked
from threshnet.dynamics.markov.chains import fates_by_listing
from threshnet.dynamics.markov.mass import Mass
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.memory import require_memory
from threshnet.runtime.work import Work

_ROUNDS = 8  # of two moves each, between looks at the mass
_FLOOR = 0.05  # of the mean mass of a row; lighter rows wait
_STEADY_GAIN = 4  # by which `_ROUNDS` must divide the moving mass, or else it is extrapolated
_MOST_ROUNDS = 1024
_FEW_STATES = 1 << 11  # with mass; a chain that slow on so few states is better listed
_MOST_HISTORY, _HISTORY_BYTES = 6, 1 << 26


def absorb(
    rules: Rules, start: Values, members: Values, symmetric: bool, tolerance: float, work: Work
) -> tuple[Floats, float]:
    """For each member, the chance of ending in its attractor, and a bound on the errors.

    `members` has a state of every attractor, and perhaps several. `symmetric` says that reversing
    all nodes changes neither the rules nor the start.
    """
    space = StateSpace(rules, work.deadline)
    attractors = _Attractors(rules, space, members)
    if attractors.count == 1 or (symmetric and attractors.are_one_mirror_pair(rules.size)):
        return np.full(len(members), 1 / attractors.count), 0.0
    flow = _Flow(Mass(space.tables, attractors.words, start, symmetric, work), attractors)
    flow.run_while_fast(tolerance, work)
    if flow.error > tolerance:
        flow.extrapolate(tolerance, work)
    chances, error = flow.chances, flow.error
    if error > tolerance:
        numbers, masses = flow.mass.even_states()
        ends, missed = fates_by_listing(
            rules, space, numbers, attractors.representatives, tolerance / 2 / flow.mass.left, work
        )
        chances, error = chances + masses @ ends, flow.rounding + missed * flow.mass.left
    return chances.clip(0, 1)[attractors.of_members], error


class _Attractors:
    """The states of the attractors of some members.

    Attributes
    ----------
    numbers, labels
        Each state's number, and its attractor.
    words
        The states of the complex attractors, as a bit set.
    representatives
        The number of one state of each attractor.
    of_members
        The attractor of each member.
    """

    def __init__(self, rules: Rules, space: StateSpace, members: Values) -> None:
        given, first, inverse = np.unique(space.numbers(members), True, True)
        oscillating = np.count_nonzero(walked(rules, members[first], 1)[1], axis=1) > 0
        fixed = given[~oscillating]
        self.words: Words = Closure(space, forward=True).words
        labels, waiting = np.cumsum(~oscillating) - 1, oscillating.nonzero()[0]
        sets: list[Integers] = []
        while len(waiting):
            reached = Closure(space, forward=True)
            reached.add(given[waiting[:1]])
            reached.close()
            inside = reached.holds(given[waiting])
            labels[waiting[inside]], waiting = len(fixed) + len(sets), waiting[~inside]
            self.words |= reached.words
            sets.append(reached.numbers())
        self.count, self.of_members = len(fixed) + len(sets), labels[inverse]
        self.numbers: Integers = np.concatenate((fixed, *sets))
        self.labels = np.repeat(np.arange(self.count), [1] * len(fixed) + [*map(len, sets)])
        self.representatives = self.numbers[self.labels.searchsorted(np.arange(self.count))]

    def are_one_mirror_pair(self, size: int) -> bool:
        """Whether there are just two, and reversing all of `size` nodes exchanges them."""
        image = self.numbers[0] ^ (1 << size) - 1
        return self.count == 2 and image in self.numbers[self.labels == 1]


class _Flow:
    """The mass, what the attractors have had of it, and a bound on the rounding errors."""

    def __init__(self, mass: Mass, attractors: _Attractors) -> None:
        self.mass, self.chances, self.rounding = mass, np.zeros(attractors.count), 0.0
        self._places, self._labels = mass.places(attractors.numbers), attractors.labels

    @property
    def error(self) -> float:
        """A bound on the sum of the errors of `chances`."""
        return self.mass.left + self.rounding

    def run_while_fast(self, tolerance: float, work: Work) -> None:
        """Move the mass for as long as it drains quickly."""
        self._advance(_ROUNDS, _FLOOR)  # at first it is still on its way
        before = np.inf
        while self.error > tolerance and _STEADY_GAIN * self.mass.left < before:
            before = self.mass.left
            self._advance(_ROUNDS, _FLOOR)
            work.converged(self.error, tolerance)

    def extrapolate(self, tolerance: float, work: Work) -> None:
        """Cancel the slow modes, until the error is small or this is seen not to get there.

        Adding any multiple of the change between two moments leaves all fates as they are. The
        multiples are chosen to leave the least mass (reduced rank extrapolation).
        """
        mass, shares, rounds = self.mass, self.mass.even_shares, _ROUNDS
        depth = min(max(_HISTORY_BYTES // shares.nbytes, 2), _MOST_HISTORY)
        require_memory(depth * shares.nbytes, "Speeding up this slowly mixing network")
        changes = np.empty((depth, len(shares)))
        arrived, errors = np.empty((depth, len(self.chances))), np.empty(depth)
        self._advance(1, 0)
        while self.error > tolerance and rounds <= _MOST_ROUNDS:
            before = mass.left
            for number, change in enumerate(changes):
                change[:] = shares
                arrived[number], errors[number] = self._advance(rounds, 0)
                if self.error <= tolerance:
                    return
                np.subtract(shares, change, out=change)
            multiples = _least_squares(changes, shares)
            magnified = float(np.abs(multiples) @ errors)
            if self.rounding + magnified > tolerance / 2:
                return
            changes *= multiples[:, None]
            for change in changes:
                shares += change
            mass.recount()
            self.chances += multiples @ arrived
            self.rounding += magnified
            work.converged(self.error, tolerance)
            if _STEADY_GAIN * mass.left > before:
                if np.count_nonzero(shares) <= _FEW_STATES:
                    return
                rounds *= 2

    def _advance(self, rounds: int, floor: float) -> tuple[Floats, float]:
        """Return what the attractors got, and a bound on the rounding that it took."""
        rounding = 2 * rounds * self.mass.roundoff * self.mass.left
        self.mass.advance(rounds, floor)
        arrived = np.bincount(self._labels, self.mass.take(self._places)).astype(np.float64)
        self.chances += arrived
        self.rounding += rounding
        return arrived, rounding


def _least_squares(changes: Floats, shares: Floats) -> Floats:
    """The multiples of the changes that come nearest to cancelling the shares."""
    # Unlike a matrix product, `einsum` adds in the same order on any number of threads.
    products, wanted = np.einsum("ik,jk->ij", changes, changes), np.einsum("ik,k", changes, shares)
    lengths = np.sqrt(products.diagonal()) + np.finfo(float).tiny ** 0.5
    scaled = np.linalg.lstsq(products / lengths / lengths[:, None], -wanted / lengths, 1e-10)[0]
    multiples: Floats = scaled / lengths
    return multiples
