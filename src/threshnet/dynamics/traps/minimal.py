"""Minimal trap spaces, part by part, by clauses or through the attractors."""

import math
from collections.abc import Iterator

import numpy as np

from threshnet.dynamics.asynchronous.decomposition import attractors_within, joined
from threshnet.dynamics.asynchronous.fixed_points import list_fixed_points
from threshnet.dynamics.asynchronous.job import Found, Job
from threshnet.dynamics.asynchronous.products import combinations
from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.asynchronous.subcubes import hulls, propagated
from threshnet.dynamics.asynchronous.wiring import parts_of
from threshnet.dynamics.search.portfolio import Attempt, Method, first_answer
from threshnet.dynamics.traps.collection import Collection
from threshnet.errors import Undecided
from threshnet.network.subcube import FREE
from threshnet.runtime.bits import hash_keys, to_words
from threshnet.runtime.clock import Deadline

_NARROW_ROW = 8  # inputs; such a row takes few clauses
_MANY_NODES = 40  # with more, the attractors are seldom the quicker way, unless the rows are wide
_LARGE_PART, _MANY_SPACES = 200, 16  # nodes, and trap spaces
_WIDE_ROWS = 10  # inputs on average
_HEAD_START = 0.3  # seconds before the second choice joins in
_SECONDS_A_FIXED_POINT = 2e-5  # that a search for attractors gets, besides the head start
_GRACE = 0.4  # seconds for writing out the list, however little time is left
_VALUES_A_SECOND = 1 << 26  # that are written out and sorted


def minimal_spaces(rules: Rules, job: Job) -> Values:
    """Up to `job.most` minimal trap spaces. If others may be missing, `job.stopped` says why.

    Each is made of one minimal trap space of every independent part, and of the constants that
    follow from those.
    """
    subcube = propagated(rules, rules.whole_space())
    free = (subcube == FREE).nonzero()[0]
    if not len(free):
        return subcube[None]
    inner = rules.restricted(subcube, free)
    parts = parts_of(inner, np.ones(inner.size, np.bool_), self_loops=False)
    choices, most = [], job.most
    for nodes in parts:
        choices.append(_Part(inner.restricted(inner.whole_space(), nodes), job).solve())
        job.most = math.ceil(job.most / max(len(choices[-1]), 1))  # enough for `most` combinations
    seconds = _GRACE + (0 if job.halted else job.deadline.remaining)
    affordable = seconds * _VALUES_A_SECOND / rules.size
    if affordable < min(math.prod(map(len, choices)), most):
        most, job.stopped = int(affordable), job.stopped or "timeout"
    return filled_in(subcube, joined(inner, parts, choices, most))


def filled_in(subcube: Values, spaces: Values) -> Values:
    """Subcubes of the free nodes of a subcube, as subcubes of all nodes."""
    free = (subcube == FREE).nonzero()[0]
    if len(free) == len(subcube):
        return spaces
    return combinations(subcube, [free], [spaces], len(spaces))


class _Part:
    """The search in one part, in which two methods take turns."""

    def __init__(self, rules: Rules, job: Job) -> None:
        self._rules, self._job, self._found = rules, job, Collection(rules, job)
        self._clauses, self._attractors = Method(self._by_clauses()), Method(self._by_attractors())

    def solve(self) -> Values:
        with self._job.stoppable():
            self._job.check()
            if self._suits_clauses():
                next(self._clauses.attempt)  # so that compiling does not use up its head start
                self._attractors.spent = _HEAD_START
            else:
                self._clauses.spent = _HEAD_START
            if not first_answer([self._clauses, self._attractors], self._job.deadline):
                raise Undecided("No method reaches the trap spaces of this network.")
        return self._found.spaces()

    def _suits_clauses(self) -> bool:
        widths = np.diff(self._rules.starts)
        if len(widths) > self._rules.size or widths.max() <= _NARROW_ROW:
            return True
        return bool(self._rules.size > _MANY_NODES and widths.mean() <= _WIDE_ROWS)

    def _by_clauses(self) -> Attempt[bool]:
        return (yield from self._found.add_all(self._solver_steps()))

    def _solver_steps(self) -> Iterator[Values | None]:
        """Many fixed points are listed far quicker without clauses, and then the solver goes on.

        In a large part, a search for them can take longer than all the rest. It therefore waits
        until the trap spaces turn out to be many.
        """
        from threshnet.dynamics.traps.solver import TrapSolver

        later = self._rules.size > _LARGE_PART and self._suits_clauses()
        fixed = self._found.fixed[:0] if later else self._all_fixed_points()
        yield None
        if self._found.is_full:
            return
        solver, count = TrapSolver(self._rules), 0
        yield from solver.encode()
        yield from solver.avoid(fixed)
        for space in solver.extremes(minimal=True):
            yield space
            if later and space is not None and (count := count + 1) == _MANY_SPACES:
                fixed = self._all_fixed_points()
                if self._found.is_full:
                    return
                yield from solver.avoid(fixed)

    def _all_fixed_points(self) -> Values:
        """Or none if some are missing: the other method may replace such a list with another."""
        job = self._job_until(self._job.deadline)
        self._keep(found := list_fixed_points(self._rules, job), job)
        return found.fixed[:0] if job.stopped else found.fixed

    def _by_attractors(self) -> Attempt[bool]:
        """The minimal trap spaces are the minimal hulls of the attractors."""
        rules, seconds = self._rules, _HEAD_START
        while True:  # the search cannot pause, so it starts again with more time
            seconds += _SECONDS_A_FIXED_POINT * len(self._found.fixed)
            job = self._job_until(Deadline(min(seconds, self._found.patience.remaining)))
            found = attractors_within(rules, rules.whole_space(), job)
            self._keep(found, job)
            if self._found.is_full:
                return True
            if job.stopped != "timeout":
                break
            self._found.patience.check()
            if self._suits_clauses():
                self._attractors.spent += seconds  # of a long turn, only the start is counted
            seconds *= 4
            yield
        if job.stopped or len(found.complex) >= job.most:
            return None
        if not len(found.complex):
            return True

        spaces = hulls(rules, found.complex)
        members = to_words(np.vstack((found.fixed, found.complex)).view(np.bool_))
        free, by_shape = to_words(spaces == FREE), dict[bytes, list[int]]()
        for number, shape in enumerate(hash_keys(free)):
            by_shape.setdefault(shape, []).append(number)
        for numbers in by_shape.values():
            # A hull is minimal unless it holds an attractor whose own hull has fewer free nodes.
            mask = free[numbers[0]]
            narrower = ~(free & ~mask).any(axis=1) & (free != mask).any(axis=1)
            others = members[np.concatenate((np.ones(len(found.fixed), np.bool_), narrower))]
            taken = set(hash_keys(others & ~mask))
            for number in numbers:
                if (members[len(found.fixed) + number] & ~mask).tobytes() not in taken:
                    self._found.add(spaces[number])
            yield
        return True

    def _job_until(self, deadline: Deadline) -> Job:
        """A job whose end does not end the whole search."""
        return Job(deadline, self._job.threads, self._job.report, self._job.most)

    def _keep(self, found: Found, job: Job) -> None:
        if len(found.fixed) > len(self._found.fixed):
            self._found.fixed = found.fixed
        if job.stopped == "interrupt":
            raise KeyboardInterrupt
