"""Proving with a SAT solver that no cycle is missing.

The idea of `rule_out_paths` is from Dubrova and Teslenko (2011), "A SAT-based algorithm for
finding attractors in synchronous Boolean networks".
"""

from collections.abc import Generator, Sequence

import numpy as np

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.search.known_cycles import KnownCycles
from threshnet.dynamics.search.portfolio import Attempt
from threshnet.dynamics.search.reduction import is_self_dual
from threshnet.dynamics.simulation.tally import unroll
from threshnet.logic.clauses import Clause, Step
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.bits import hash_keys
from threshnet.runtime.clock import Deadline
from threshnet.solvers.sat import Solver

_MOST_CLAUSES = 20_000_000  # about 2 GB in the solver
_FIRST_LENGTH = 8
_GROWTH = 1.7
_FAILED_PROBES = 4  # between two tries at the whole proof
_CYCLES_PER_BATCH = 2000
_LITERALS_PER_BATCH = 1 << 18


class Path(Solver):
    """A solver whose solutions are `length + 1` consecutive states."""

    def __init__(self, form: IntegerForm, deadline: Deadline) -> None:
        super().__init__()
        self.configure({"stabilize": 0})  # that mode is for formulas that can be satisfied
        self.deadline, self.step, self.length = deadline, Step(form, deadline), 0
        self._row_count = form.size
        self._nodes = np.arange(1, form.node_count + 1)

    def extend(self, length: int) -> Generator[None, None, bool]:
        """Add steps up to this length, unless that takes too much memory."""
        if length * len(self.step) > _MOST_CLAUSES:
            return False
        while self.length < length:
            for clauses in self.step.at(self.length):
                self.add_rows(clauses)
            self.length += 1
            yield
        return True

    def require(self, clauses: list[Clause]) -> None:
        """Add clauses, written for the first step, to every step."""
        self.step.add(clauses)
        for clause in clauses:
            frames = np.arange(self.length)[:, None]
            self.add_rows(self.step.shifted(np.array(clause), frames))

    def add_rows(self, clauses: Integers) -> None:
        """Add one clause for each row."""
        batch = 1 + _LITERALS_PER_BATCH // clauses.shape[1]
        for start in range(0, len(clauses), batch):
            self.deadline.check()
            self.append_formula(clauses[start : start + batch].tolist())

    def nodes(self, frame: int) -> Integers:
        """The variables of the state in a frame."""
        return self._nodes + frame * self.step.stride

    def states(self) -> Bits:
        """The solution that was just found, with the gates after the nodes."""
        values = np.zeros((self.length + 1, self.step.stride), np.bool_)
        model = np.array(self.get_model()[: values.size])
        values.flat[: len(model)] = model > 0
        return values[:, : self._row_count]


class _PathSearch:
    """A search for paths that avoid the known cycles in one frame."""

    def __init__(self, known: KnownCycles, path: Path) -> None:
        self._known_cycles, self._path = known, path
        self._frame = self._taken = 0
        self._known: list[Cycles] = []
        self._least_states: set[bytes] = set()
        size = known.form.node_count
        self.ever_on, self.ever_off = np.zeros(size, np.bool_), np.zeros(size, np.bool_)

    def move_to(self, frame: int) -> Generator[None, None, None]:
        """Avoid the known cycles in this frame from now on."""
        self._frame = frame
        for cycles in self._known:
            self._avoid(cycles)
            yield

    def refute(self, assumptions: Sequence[int] = ()) -> Generator[None, None, bool | None]:
        """True if there is no such path, False if one is a transient, None if it is not clear yet.

        A path that leads to an unknown cycle only makes that cycle known.
        """
        known, path = self._known_cycles, self._path
        while True:
            while self._taken < len(known):
                ends = known.ends(self._taken, self._taken + _CYCLES_PER_BATCH)
                cycles = unroll(known.form, *ends, path.deadline)
                self._taken += len(cycles)
                self._learn(cycles)
                yield
            outcome = path.attempt(assumptions)
            states = path.states() if outcome else None
            yield
            if states is None:
                return None if outcome is None else True
            if corrections := path.step.corrections(states):
                path.require(corrections)
                continue
            ends = yield from known.follow(states[-1:, : known.form.node_count])
            if not self._learn(unroll(known.form, *ends, path.deadline)):
                return False

    def _learn(self, cycles: Cycles) -> bool:
        """Avoid the cycles that are new, and return whether there were any."""
        keys = hash_keys(cycles.least_words())
        new = [number for number, key in enumerate(keys) if key not in self._least_states]
        if new:
            self._least_states.update(keys)
            self._known.append(cycles.take(np.array(new)))
            self._avoid(self._known[-1])
        return bool(new)

    def _avoid(self, cycles: Cycles) -> None:
        variables = self._path.nodes(self._frame)
        batch = 1 + _LITERALS_PER_BATCH // cycles.size
        for start in range(0, cycles.starts[-1], batch):
            states = cycles.bits_at(slice(start, start + batch))
            self._path.add_rows(np.where(states, -variables, variables))
            self.ever_on |= states.any(axis=0)
            self.ever_off |= ~states.all(axis=0)


def rule_out_paths(known: KnownCycles, deadline: Deadline) -> Attempt[str]:
    """Find every cycle. An unknown one would give paths of any length that end on no known one.

    What holds in one frame of all such paths holds all the way round every unknown cycle, and so
    may be required of every frame. That pays for nodes that freeze.
    """
    form = known.form
    with Path(form, deadline) as path:
        search, length, tendencies = _PathSearch(known, path), _FIRST_LENGTH, _tendencies(form)
        if is_self_dual(form):
            path.add_clause([1])  # of two mirror paths, one will do
        while (yield from path.extend(length)):
            yield from search.move_to(length)
            while (refuted := (yield from search.refute())) is None:
                if not (yield from _freeze(search, path, tendencies)):
                    break
            if refuted:
                return "SAT"
            length = int(length * _GROWTH)
    return None


def rule_out_rings(known: KnownCycles, deadline: Deadline) -> Attempt[str]:
    """Find every cycle up to the known's period, as paths that return to their start."""
    longest = int(known.max_period)
    for period in range(longest // 2 + 1, longest + 1):  # any shorter one divides one of these
        with Path(known.form, deadline) as path:
            if not (yield from path.extend(period)):
                return None
            pairs = np.stack((path.nodes(0), -path.nodes(period)), axis=1)
            path.add_rows(np.concatenate((pairs, -pairs)))
            if is_self_dual(known.form):
                path.add_clause([1])
            search = _PathSearch(known, path)
            while not (yield from search.refute()):
                pass
    return "SAT"


def _tendencies(form: IntegerForm) -> dict[int, float]:
    """Each node's mean spin early in random runs. Extreme ones are easiest to prove constant."""
    states = form.step(np.random.default_rng(0).random((256, form.node_count)) < 0.5, 4)
    later = [form.step(states, times).mean(axis=0) for times in (0, 4, 12)]
    return dict(enumerate(2 * np.mean(later, axis=0) - 1))


def _freeze(
    search: _PathSearch, path: Path, tendencies: dict[int, float]
) -> Generator[None, None, bool]:
    """Try to prove that nodes which are constant on the known cycles are constant on all.

    Proved nodes are removed from `tendencies`. Return False if the path is too short. A self-dual
    part has no such nodes, because the mirror image of each known cycle is known too.
    """
    spins = search.ever_on.astype(int) - search.ever_off
    candidates = sorted(
        (i for i in tendencies if spins[i]), key=lambda i: -spins[i] * tendencies[i]
    )
    failures, middle = 0, path.nodes(path.length // 2)
    for node in candidates:
        refuted = yield from search.refute([int(-spins[node] * middle[node])])
        if refuted is False:
            return False
        if refuted:
            path.require([[int(spins[node] * (node + 1))]])
            del tendencies[node]
        elif (failures := failures + 1) == _FAILED_PROBES:
            break
    return True
