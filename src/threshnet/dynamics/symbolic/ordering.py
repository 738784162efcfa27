"""Choosing the order in which the variables get their values, and estimating what it costs.

The width of a level is its number of different residuals. If a residual feels c of the variables
that have values, then about 2^-c of all partial starts share it. Widths are estimated from c in
random partial starts.
"""

import math

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.simulation.words import loop, population
from threshnet.dynamics.symbolic.budget import Budget
from threshnet.dynamics.symbolic.keys import set_variable
from threshnet.dynamics.symbolic.planes import LANES, WORDS, copy, transpose
from threshnet.dynamics.symbolic.program import run
from threshnet.dynamics.symbolic.residuals import Residuals
from threshnet.runtime.allocation import empty_table
from threshnet.runtime.arrays import Bits, Floats, Integers, Words
from threshnet.runtime.bits import WORD_BITS, to_words

_DAMPING = 0.65  # the mean of 2^c would rest on a few samples, so that of 2^(0.65 c) is taken
_HOPELESS_BITS = 64  # of a width, from which the rest of the order is of no interest
_GREEDY_NANOSECONDS = 5e8
_NANOSECONDS_PER_CALL = 10**8  # during which Ctrl-C has to wait
_NANOSECONDS_PER_MOVE = 3e4  # besides its scores
_MOVES_PER_SAMPLE = 500  # new samples keep the order from being fitted to a few
_HEAT = 0.003  # the share by which a move may typically raise the score at first


class Ordering:
    """An order of a part's variables, which can be improved.

    The columns of `given` are the first variables, which always have the values of one of its rows.

    Attributes
    ----------
    order
        The other variables.
    """

    def __init__(self, residuals: Residuals, given: Bits, budget: Budget) -> None:
        self._given, self._budget, self._size = given, budget, len(residuals.felt)
        self._routine = residuals.program.routine(residuals.felt)
        self._scratch = self._routine.new_planes(), empty_table(LANES, np.uint64)
        self._powers = np.exp2(_DAMPING * np.minimum(np.arange(self._size + 1), 4 * _HOPELESS_BITS))
        self._nanoseconds = 2000 + 2 * len(self._routine.operations)  # for one score
        self._random = np.random.default_rng(0)
        self._draw_samples()
        self.order = np.arange(given.shape[1], self._size)

    def widths(self) -> Floats:
        """The estimated width of the level after each variable of the order."""
        every = np.arange(len(self.order))
        stride = 1 + int(len(every) * self._nanoseconds / _GREEDY_NANOSECONDS)
        levels = every[::-stride][::-1]  # in a very large part, the others are interpolated
        scores = self._level_scores(self.order, levels)
        scores = np.exp(np.interp(every, levels, np.log(scores))) if stride > 1 else scores
        widths: Floats = len(self._given) * scores ** (1 / _DAMPING)
        return widths

    def choose_greedily(self, neighbours: list[list[int]]) -> None:
        """Always take the variable that gives the narrowest level.

        If there are too many to try, try those whose `neighbours` were taken last.
        """
        order, recency = self.order, np.zeros(self._size, np.int64)
        tries = max(4, int(_GREEDY_NANOSECONDS / self._nanoseconds / max(1, len(order))))
        for place in range(len(order)):
            order[place:] = order[place:][np.argsort(-recency[order[place:]], kind="stable")]
            candidates = order[place : place + tries]
            assigned = np.ones((len(candidates), self._size), np.bool_)
            assigned[:, order[place:]] = order[place:] == candidates[:, None]
            scores = self._scores(assigned)
            best = place + int(scores.argmin())
            order[[place, best]] = order[[best, place]]
            recency[neighbours[order[place]]] = place + 1
            if scores.min() > 2 ** (_DAMPING * _HOPELESS_BITS):
                return

    def anneal(self, nanoseconds: float) -> None:
        """For about so long, move one variable at a time, and keep the moves that do no harm."""
        size, end, order = len(self.order), self._budget.spent + nanoseconds, self.order
        while self._budget.spent < end:
            self._draw_samples()
            scores = self._level_scores(order, np.arange(size))
            for pick, reach, step, luck in self._random.random((_MOVES_PER_SAMPLE, 4)).tolist():
                if self._budget.spent >= end:
                    break
                old = int(pick * size)
                new = old + int(math.copysign(1 + abs(2 * step - 1) * reach * size / 2, step - 0.5))
                self._budget.spend(_NANOSECONDS_PER_MOVE)
                if not 0 <= new < size:
                    continue
                first, last, moved = min(old, new), max(old, new), order.copy()
                moved[first : last + 1] = np.roll(order[first : last + 1], 1 if new < old else -1)
                tried = self._level_scores(moved, np.arange(first, last))
                heat = _HEAT * scores.sum() * (end - self._budget.spent) / nanoseconds
                if (tried - scores[first:last]).sum() <= -heat * math.log1p(-luck):
                    order, scores[first:last] = moved, tried
        self.order = order

    def _draw_samples(self) -> None:
        values = self._random.random((self._size, LANES)) < 0.5
        values[: self._given.shape[1]] = self._random.choice(self._given, LANES).T
        self._samples = to_words(values).ravel()

    def _level_scores(self, order: Integers, levels: Integers) -> Floats:
        places = np.full(self._size, -1)
        places[order] = np.arange(len(order))
        return self._scores(places <= levels[:, None])

    def _scores(self, assigned: Bits) -> Floats:
        """The score for each row of `assigned`, which tells the variables that have values."""
        scores, (operations, results, _) = np.zeros(len(assigned)), self._routine
        scratch = *self._scratch, np.empty(LANES, np.int64)
        how = self._samples, self._given.shape[1], self._powers
        each = 1 + _NANOSECONDS_PER_CALL // self._nanoseconds
        for first in range(0, len(assigned), each):
            some = slice(first, first + each)
            self._budget.spend(self._nanoseconds * len(scores[some]))
            _score(operations, results, *how, *scratch, assigned[some], scores[some])
        return scores


@loop
def _score(
    operations: NDArray[np.int32],
    felt: Integers,
    samples: Words,
    uncounted: int,
    powers: Floats,
    planes: Words,
    square: Words,
    counts: Integers,
    assigned: Bits,
    scores: Floats,
) -> None:
    for row in range(len(assigned)):
        for variable in range(len(felt)):
            set_variable(planes, variable, assigned[row, variable], samples, WORDS * variable)
        run(operations, planes)
        for lane in range(LANES):
            counts[lane] = 0
        variable = uncounted
        while variable < len(felt):
            for bit in range(WORD_BITS):
                while variable < len(felt) and not assigned[row, variable]:
                    variable += 1
                copy(square, WORDS * bit, planes, felt[variable] if variable < len(felt) else 0)
                variable += 1
            transpose(square)
            for lane in range(LANES):
                counts[lane] += population(square[lane])
        total = 0.0
        for lane in range(LANES):
            total += powers[counts[lane]]
        scores[row] = total / LANES
