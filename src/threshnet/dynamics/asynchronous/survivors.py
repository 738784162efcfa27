"""From candidates that survived to proved attractors.

Every complex attractor that is not yet known holds a survivor. That stays true if a survivor is
replaced by a state that it reaches, or dropped because it reaches a fixed point, a known attractor
or another survivor. A survivor whose hull is smaller than the whole space is dealt with by finding
all attractors of the hull.
"""

from collections.abc import Callable

import numpy as np

from threshnet.dynamics.asynchronous.exhaustive import search_all_states
from threshnet.dynamics.asynchronous.job import Found, Job
from threshnet.dynamics.asynchronous.reachable import Reachable
from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.asynchronous.subcubes import hulls
from threshnet.dynamics.asynchronous.walks import common_successor, walked
from threshnet.errors import TooLarge
from threshnet.network.subcube import FREE

_SMALL_HULL = 22  # free nodes; it takes less time to solve such a hull than to leave it
_MOST_GOALS, _NEAREST_GOALS = 4096, 4
_VALUES_A_TURN = 1 << 15
_FIRST_ROUNDS = 64
# Rounds of steering, states to list, and nodes whose states to mark, in ever longer attempts.
_EFFORTS = (256, 1 << 10, 22), (4096, 1 << 16, 28), (65536, 1 << 21, 64)


class Survivors:
    """Sorts out the surviving candidates of some rules, whose fixed points are known.

    `solve` finds the attractors within a trap space.
    """

    def __init__(
        self, rules: Rules, fixed: Values, job: Job, solve: Callable[[Rules, Values, Job], Found]
    ) -> None:
        self._rules, self._job, self._solve = rules, job, solve
        self.count = 0
        # All states of an attractor have one hull, so no attractor is under two of these keys.
        self._by_hull: dict[bytes, list[Values]] = {}
        self._solved: set[bytes] = set()
        self._goals = fixed[:_MOST_GOALS]  # some fixed points and states of known attractors
        self._wide: list[Values] = []  # survivors whose hull is the whole space

    def members(self) -> Values:
        """One state of each complex attractor that is proved so far."""
        states = [state for group in self._by_hull.values() for state in group]
        return np.array(states, np.int8).reshape(-1, self._rules.size)

    def probe(self, states: Values) -> None:
        """Find the attractors near some states, where that is quick."""
        self._solve_hulls(states, _SMALL_HULL)

    def add(self, states: Values) -> None:
        """Take in more survivors."""
        step = 1 + _VALUES_A_TURN // self._rules.size
        for start in range(0, len(states), step):
            self._job.check()
            for state in self._solve_hulls(states[start : start + step], _SMALL_HULL):
                self._sort_out(state, _FIRST_ROUNDS)
            if self.count >= self._job.most:
                return

    def finish(self) -> None:
        """Decide the survivors that are left, once all have been added."""
        rules, job = self._rules, self._job
        for rounds, most_states, most_nodes in _EFFORTS:
            if self._is_decided():
                return
            waiting, self._wide = self._wide, []
            for state in waiting:
                self._sort_out(walked(rules, state[None], rounds * rules.size)[0][0], rounds)
            if self._is_decided():
                return
            self._list_states(most_states)
            if self._wide and rules.size <= most_nodes and (found := search_all_states(rules, job)):
                job.check()
                self._by_hull, self._wide = {b"": list(found.complex)}, []
        if not self._is_decided():
            job.stopped = job.stopped or "reach"

    @property
    def _none_skipped(self) -> bool:
        """Whether every hull was solved in full, without which no survivor proves anything."""
        return not self._job.stopped and self.count < self._job.most

    def _is_decided(self) -> bool:
        """Whether no survivor is left. A network has an attractor, so a lone one lies in it."""
        if len(self._wide) == 1 and not len(self._goals) and self._none_skipped:
            self._accept(self._wide.pop())
        return not self._wide

    def _accept(self, state: Values) -> None:
        """Record a state of a new attractor whose hull is the whole space."""
        self._by_hull.setdefault(b"", []).append(state)
        self._goals, self.count = np.vstack((self._goals, state)), self.count + 1

    def _solve_hulls(self, states: Values, most_free: int) -> Values:
        """Walk on from the states, and solve their small hulls. Return the other walks' ends."""
        rules = self._rules
        states, moved = walked(rules, states, 8 * rules.size)
        states = states[moved.any(axis=1)]
        spaces = hulls(rules, states)
        small = (spaces == FREE).sum(axis=1) <= min(most_free, rules.size - 1)
        for hull in spaces[small]:
            if hull.tobytes() not in self._solved and self.count < self._job.most:
                self._solved.add(hull.tobytes())
                self._record(self._solve(rules, hull, self._job).complex)
                self._job.check()
        return states.compress(~small, axis=0)

    def _record(self, members: Values) -> None:
        groups: dict[bytes, list[Values]] = {}
        for state, hull in zip(members, hulls(self._rules, members), strict=True):
            groups.setdefault(hull.tobytes(), []).append(state)
        for key, group in groups.items():
            if key not in self._by_hull:
                self._by_hull[key] = group
                self._solved.add(key)
                self.count += len(group)
                if len(self._goals) < _MOST_GOALS:
                    self._goals = np.vstack((self._goals, group))

    def _sort_out(self, state: Values, rounds: int) -> None:
        """Drop a survivor, merge it with another, solve its hull, or else keep it."""
        rules, hull = self._rules, hulls(self._rules, state)
        if hull.tobytes() in self._solved:
            return
        others = np.vstack((self._goals, *self._wide))
        inside = ((others == hull) | (hull == FREE)).all(axis=1).nonzero()[0]
        distances = (others[inside] != state).sum(axis=1)
        for other in inside[distances.argsort(kind="stable")[:_NEAREST_GOALS]]:
            self._job.check()
            if (met := common_successor(rules, state, others[other], rounds)) is not None:
                if other >= len(self._goals):
                    self._wide[other - len(self._goals)] = met
                return
        self._wide += [*self._solve_hulls(state[None], rules.size)]

    def _list_states(self, most: int) -> None:
        """Decide each survivor by the states that it reaches, if they are few."""
        for _ in range(len(self._wide)):
            state = self._wide.pop(0)
            try:
                reached = Reachable(self._rules, state, most, self._job.deadline)
            except TooLarge:
                self._wide.append(state)
                continue
            if (
                reached.has_fixed_point
                or reached.holds(np.vstack((self.members(), *self._wide))).any()
            ):
                continue
            if reached.closed and self._none_skipped:
                self._accept(state)  # these states hold an attractor, and it holds a survivor
            else:
                self._wide.append(state)
