"""Solving large chains by iteration, with a proved bound on the error.

A small residual alone proves nothing: mass that is misplaced in a deep well stays there for long.
But the error is at most the residual times the expected time to reach a stopping state, and an
upper bound on that time can be checked directly.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from threshnet.dynamics.markov.transitions import Flips
from threshnet.errors import Undecided
from threshnet.runtime.arrays import Bits, Floats
from threshnet.runtime.jit import kernel
from threshnet.runtime.work import Work

_SWEEPS, _MOST_SWEEPS = 6, 400  # between two steps of the Krylov method
_BASIS = 10  # vectors of a Krylov cycle, and likewise of those that the next cycles keep
_LEAST_GAIN = 4  # by which a cycle must divide the error, or else the sweeps are doubled
_EXACT_BITS = 40  # sums of up to 2^13 numbers of this many bits are exact

VECTORS = 4 * _BASIS + 12
"""How many vectors over the states a solution keeps at once."""

TOO_SLOW = "The chain mixes too slowly for its chances to be proved."


@dataclass(frozen=True)
class Chain:
    """A Markov chain in continuous time.

    Attributes
    ----------
    rates
        A matrix, or anything with `@` and `.T`: the rate from each row to each other column.
    leaving
        The sums of the rows.
    roundoff
        The relative error of a product with `rates`. It is 0 for compressed rows in which all
        rates are 1, since their residuals are found exactly.
    """

    rates: Any
    leaving: Floats
    roundoff: float = 0.0

    def transposed(self) -> "Chain":
        """With the matrix that carries chances forward in time, and not expectations backward."""
        rates = self.rates.T
        return Chain(rates if self.roundoff else rates.tocsr(), self.leaving, self.roundoff)


def longest_times(chain: Chain, stops: Bits, work: Work) -> Floats:
    """For each state, an upper bound on the expected time until the chain is in `stops`."""
    # The times t solve A t = 1, and A has no negative entry in its inverse. So A u >= 1/2 shows
    # that t <= 2u.
    times, shortfall = solve(chain, stops, np.ones(len(stops)), np.max, 0.05, work)
    if not shortfall < 0.5:
        raise Undecided(TOO_SLOW)
    bounds: Floats = times / (1 - shortfall)
    return bounds


def long_run_chances(
    chain: Chain, guess: Floats, tolerance: float, work: Work
) -> tuple[Floats, float]:
    """The stationary distribution, and a bound on the error of the chance of any set of states.

    The chances are in proportion to the times spent between two visits to the state that is
    likeliest by the `guess`.
    """
    forward, stop = chain.transposed(), np.arange(len(guess)) == guess.argmax()
    longest = longest_times(chain, stop, work.part(0, 2))
    # An error in the times is at most `longest @ residual`, and counts against their sum.
    total = max(float(guess.sum() / guess.max()) / 2, 1.0)
    for _ in range(2):
        times, error = solve(
            forward,
            stop,
            forward.rates @ (1.0 * stop),
            longest.dot,
            total * tolerance / 8,
            work.part(1, 2),
        )
        times = np.where(stop, 1, times.clip(0))
        if error <= tolerance * (total := float(times.sum()) - error):
            return times / times.sum(), error / total
        if not total > 0:
            break
    raise Undecided(TOO_SLOW)


def solve(
    chain: Chain,
    stops: Bits,
    sources: Floats,
    measure: Callable[[Floats], Any],
    tolerance: float,
    work: Work,
) -> tuple[Floats, float]:
    """Solve `leaving * x - rates @ x = sources` outside `stops`, on which x is 0.

    Return x and the `measure` of its absolute residual. That is at most `tolerance`, unless the
    iteration has stalled. The solution is a sum of corrections, each of which is subtracted from
    the residual without rounding, so the residual can fall below the last digit of x.
    """
    system = _System(chain, stops, work)
    solution, residual, doubt = np.zeros(len(stops)), np.where(stops, 0, sources), 0.0
    error, sweeps = float(measure(np.abs(residual))), _SWEEPS
    while error > max(tolerance - doubt, doubt / 4) and sweeps <= _MOST_SWEEPS:
        correction = system.correction(residual, sweeps, tolerance / error / 4)
        if not np.isfinite(correction).all():
            break
        solution += correction
        residual -= system.apply_exactly(correction)
        doubt += chain.roundoff * float(measure(np.abs(correction) * chain.leaving))
        before, error = error, float(measure(np.abs(residual)))
        if _LEAST_GAIN * error > before:
            sweeps *= 2
        work.converged(error, min(tolerance, 0.5))
    return solution, error + doubt


class _System:
    """The matrix `diag(leaving) - rates`, without the rows and columns of the stopping states."""

    def __init__(self, chain: Chain, stops: Bits, work: Work) -> None:
        self._chain, self._open, self._work = chain, 1.0 - stops, work
        self._waits = np.divide(1, chain.leaving, where=~stops, out=np.zeros(len(stops)))
        self._least_rate = 1e4 * chain.roundoff  # rounding drowns a mode that decays more slowly
        self._earlier: list[tuple[Floats, Floats]] = []  # vectors, and their orthonormal products

    def correction(self, residual: Floats, sweeps: int, enough: float) -> Floats:
        """A vector whose product is near the residual. It stops if a share `enough` is left.

        This is one cycle of the conjugate residual method, which keeps the results of earlier
        cycles, since they hold the slow modes (GCRO; de Sturler, 1996). SciPy's version adds on
        BLAS threads, which is slow on a busy machine and varies with their number.
        """
        pairs, left, old = [*self._earlier], residual.copy(), np.zeros(len(residual))
        for vector, product in pairs:
            old += (amount := _dot(product, left)) * vector
            left -= amount * product
        new, before, goal = np.zeros(len(left)), left.copy(), enough**2 * _dot(residual, residual)
        while len(pairs) < len(self._earlier) + _BASIS and _dot(left, left) > goal:
            # The residual may hardly change until a slow mode is found; the last product does.
            vector = self._relax(pairs[-1][1] if len(pairs) > len(self._earlier) else left, sweeps)
            product = self.apply(vector)
            for other_vector, other_product in pairs:
                vector -= (amount := _dot(other_product, product)) * other_vector
                product -= amount * other_product
            if not (length := _dot(product, product) ** 0.5):
                break
            if length < self._least_rate * _dot(vector, self._chain.leaving**2 * vector) ** 0.5:
                raise Undecided(TOO_SLOW)
            pairs.append((vector / length, product / length))
            new += (amount := _dot(product, left) / length**2) * vector
            left -= amount * product
        before -= left
        if length := _dot(before, before) ** 0.5:
            self._earlier = [*self._earlier[1 - _BASIS :], (new / length, before / length)]
        return old + new

    def apply(self, vector: Floats) -> Floats:
        """The product with a vector."""
        self._work.check()
        product: Floats = (self._chain.leaving * vector - self._chain.rates @ vector) * self._open
        return product

    def apply_exactly(self, vector: Floats) -> Floats:
        """The product without the rounding of terms that cancel, if all rates are 1."""
        unit = np.ldexp(1.0, np.frexp(np.abs(vector).max())[1] - _EXACT_BITS)
        leading = np.rint(vector / unit) * unit
        return self.apply(leading) + self.apply(vector - leading)

    def _relax(self, sources: Floats, sweeps: int) -> Floats:
        """A rough solution: by the method of Gauss and Seidel for single moves, else Jacobi's."""
        rates, vector = self._chain.rates, sources * self._waits
        for sweep in range(sweeps):
            self._work.check()
            if isinstance(rates, Flips):
                vector = rates.relaxed(vector, sources, self._waits)
            elif self._chain.roundoff:
                vector = (rates @ vector + sources) * self._waits
            else:
                _sweep(rates.indptr, rates.indices, sources, self._waits, vector, sweep % 2 == 1)
        return vector


@kernel(_nrt=False)
def _sweep(
    starts: Any, targets: Any, sources: Floats, waits: Floats, vector: Floats, downward: bool
) -> None:
    for place in range(len(vector)):
        row = np.uint64(len(vector) - 1 - place if downward else place)
        total = sources[row]
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + np.uint64(1)])):
            total += vector[np.uint64(targets[entry])]
        vector[row] = total * waits[row]


def _dot(first: Floats, second: Floats) -> float:
    return float(np.einsum("i,i", first, second))
