"""Splitting partial starts level by level, and merging those with equal keys.

A partial start waits at the level of its first live variable, since the variables before that one
cannot change its future. One that has no live variable is finished, and waits at the last level.
"""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import numpy as np

from threshnet.dynamics.symbolic.budget import Budget
from threshnet.dynamics.symbolic.keys import grouped, merged, new_rows, split
from threshnet.dynamics.symbolic.plan import Plan
from threshnet.runtime.arrays import Words
from threshnet.runtime.memory import require_memory
from threshnet.runtime.parallel import spread

Outcome = TypeVar("Outcome")

_ROWS_PER_TABLE = 1 << 15  # so many are merged within a core's own cache
_MOST_TABLES = 1 << 9
_TRIAL_NANOSECONDS = 2e7  # a level that takes so long is wide enough to forecast from
_HEADROOM = 1.5  # for the hash tables, and for freed memory that cannot be used again
_LEAST_CROWD = 1 << 18  # rows at a later level, from which they are merged ahead of their turn


class Merger:
    """The partial starts of one part."""

    def __init__(self, plan: Plan, budget: Budget) -> None:
        self._plan, self._budget = plan, budget
        self._waiting: list[list[Words]] = [[] for _ in range(len(plan.order) + 1)]
        self._counts = [0] * len(self._waiting)
        self._crowds = [_LEAST_CROWD] * len(self._waiting)
        self._assigned = np.arange(len(plan.part.variables)) < plan.given.shape[1]
        rows = new_rows(plan.given, len(plan.part.variables))
        self._row_bytes = rows[0].nbytes
        for levels in self._each(self._keyed, _batches([rows], plan.keys.rows_per_call)):
            self._file(levels)

    def run(self) -> Iterator[tuple[float, float]]:
        """Go through the levels. After each batch, yield its work and a forecast of the rest."""
        plan, pace = self._plan, self._plan.nanoseconds_per_start
        for level, variable in enumerate(plan.order.tolist()):
            self._merge_from(level)
            width, self._assigned[variable] = self._counts[level], True
            # The estimates tell the shape of what is to come better than its scale.
            ahead = plan.widths[level:] * (width / plan.widths[max(0, level - 1)])
            left = pace * (width + float(ahead.sum()))
            if width * pace > _TRIAL_NANOSECONDS:
                self._budget.foresee(left, float(ahead.max()) * plan.bytes_per_start)
            self._require(2 * width)
            batches = _batches(self._waiting[level], plan.keys.rows_per_call // 2)
            for levels in self._each(functools.partial(self._halves, variable), batches):
                spent = pace * self._file(levels) / 2
                self._budget.spend(spent)
                yield spent, (left := left - spent)
        self._merge_from(len(plan.order))

    def finished(self) -> Iterator[Words]:
        """Hand out the rows that are left after the last level."""
        return _batches(self._waiting[-1], _ROWS_PER_TABLE)

    def _halves(self, variable: int, rows: Words) -> list[Words]:
        return self._keyed(split(rows, variable))

    def _keyed(self, rows: Words) -> list[Words]:
        firsts = self._plan.keys.write(rows, self._assigned)
        # Copies let the memory of each level be freed on its own.
        return [piece.copy() for piece in grouped(rows, firsts, len(self._waiting))]

    def _file(self, levels: list[Words]) -> int:
        for level, rows in enumerate(levels):
            if len(rows):
                self._waiting[level].append(rows)
                self._counts[level] += len(rows)
        return sum(map(len, levels))

    def _require(self, count: int) -> None:
        purpose = f"The next level of merging, with {count:,} partial starts,"
        require_memory(int(_HEADROOM * count * self._row_bytes), purpose)

    def _merge_from(self, first: int) -> None:
        """Merge one level, and the later ones that have become crowded."""
        for level in range(first, len(self._waiting)):
            if level == first or self._counts[level] > self._crowds[level]:
                self._merge(level)

    def _merge(self, level: int) -> None:
        """Deal the rows out by key to tables that fit in the cache, and merge each table."""
        pieces, count = self._waiting[level], self._counts[level]
        self._require(count)
        bits = min(count // _ROWS_PER_TABLE, _MOST_TABLES - 1).bit_length()
        tables = [pieces] if pieces else []
        if bits:
            batches = _batches(pieces, _ROWS_PER_TABLE * 4)
            dealt = self._each(functools.partial(_dealt, bits=bits), batches)
            tables = list(map(list, zip(*dealt, strict=True)))
        self._waiting[level] = list(self._each(merged, tables))
        self._counts[level] = sum(map(len, self._waiting[level]))
        self._crowds[level] = _LEAST_CROWD + 3 * self._counts[level]

    def _each(self, function: Callable[..., Outcome], items: Iterable[object]) -> Iterator[Outcome]:
        done = spread(function, items, threads=self._budget.threads, deadline=self._budget.deadline)
        return (outcome for _, outcome in done)


def _dealt(rows: Words, bits: int) -> list[Words]:
    return grouped(rows, (rows[:, 1] >> np.uint64(64 - bits)).view(np.int64), 1 << bits)


def _batches(pieces: list[Words], size: int) -> Iterator[Words]:
    """Empty a list of arrays into new arrays of `size` rows; the last may have fewer."""
    while pieces:
        taken, room = [], size
        while pieces and room:
            piece = pieces.pop()
            taken.append(piece[:room])
            if len(piece) > room:
                pieces.append(piece[room:])
            room -= len(taken[-1])
        yield np.concatenate(taken)
