"""Deciding whether one set of holds makes the target true in all attractors."""

import dataclasses
import functools

import numpy as np

from threshnet.dynamics.asynchronous.decomposition import attractors_within
from threshnet.dynamics.asynchronous.extent import Extent
from threshnet.dynamics.asynchronous.job import Job
from threshnet.dynamics.asynchronous.rules import Rules, Values, rules_of
from threshnet.dynamics.asynchronous.subcubes import hulls, propagated
from threshnet.dynamics.asynchronous.walks import walked
from threshnet.dynamics.asynchronous.wiring import inputs_of
from threshnet.dynamics.search.listing import attractors
from threshnet.dynamics.search.portfolio import Method, first_answer
from threshnet.errors import Undecided
from threshnet.network import Network
from threshnet.network.subcube import FREE, Subcube
from threshnet.network.trajectories import visit
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.progress import silent
from threshnet.studies.controls.refutations import Counterexample, upstream
from threshnet.studies.controls.state_graph import MOST_NODES, StateGraph

_WALKS, _RUNS = 8, 64  # random ones in search of a counterexample: asynchronous, and synchronous
_MOST_STEPS = 1 << 14  # in which a run may close its cycle
_FEW_INPUTS = 3  # with more, fixing them one by one is quicker than to list all attractors
_MOST_ATTRACTORS = 1 << 16
_MOST_EXAMPLES = 8
_MOST_REMEMBERED = 1 << 23  # weights, in the keys of all questions
_NO_TARGET = -1


@dataclasses.dataclass(frozen=True)
class _Question:
    """Is the target true in all attractors of a trap space?

    Only `nodes` can affect the answer. `rules` are theirs, and `wrong` has the value that each must
    not take, or `_NO_TARGET`.
    """

    space: Values
    nodes: Integers
    rules: Rules
    wrong: Values

    @property
    def key(self) -> tuple[bytes, ...]:
        return self.nodes.tobytes(), *self.rules.key

    @property
    def isolated(self) -> Values:
        """The trap space with all free nodes other than `nodes` off, as they do not matter."""
        space: Values = (self.space == 1).astype(np.int8)
        space[self.nodes] = FREE
        return space

    def narrowed(self, subcube: Values) -> Values:
        """The trap space with the values of a subcube of `nodes`."""
        space = self.space.copy()
        space[self.nodes] = subcube
        return space

    def missed_in(self, subcubes: Values) -> list[Counterexample]:
        """The counterexamples among some trap spaces of `nodes`, or states in their attractors."""
        missing = subcubes[(subcubes == self.wrong).any(axis=1)][:_MOST_EXAMPLES]
        distinct = {subcube.tobytes(): subcube for subcube in missing}.values()
        return [
            Counterexample(
                self.narrowed(hulls(self.rules, subcube)),
                self.nodes[(subcube == self.wrong).argmax()],
            )
            for subcube in distinct
        ]


class Judge:
    """Decides sets of holds for one network, target and kind of update."""

    def __init__(self, net: Network, target: dict[int, bool], asynchronous: bool, job: Job) -> None:
        self._net, self._asynchronous, self._job = net, asynchronous, job
        self.rules = rules_of(net.form)
        self._wrong = np.full(net.size, _NO_TARGET, np.int8)
        self._wrong[list(target)] = [not on for on in target.values()]
        self._rng = np.random.default_rng(0)
        self._cleared: set[tuple[bytes, ...]] = set()  # questions whose answer is yes
        self._restless = False  # whether the last search found no smaller counterexample than all

    def counterexamples(self, held: Values) -> list[Counterexample]:
        """Some ways in which the holds of a subcube miss the target. A control has none.

        Raises `Undecided` if there is no proof either way.
        """
        waiting: list[Values | _Question] = [held]
        search_all = self._search_asynchronous if self._asynchronous else self._search_cycles
        asked = set[tuple[bytes, ...]]()
        while waiting:
            self._job.check()
            if (len(self._cleared) + len(asked)) * len(self.rules.sources) > _MOST_REMEMBERED:
                self._cleared.clear()
                asked.clear()
            item = waiting.pop()
            if isinstance(item, _Question):
                if len(inputs := inputs_of(item.rules)) > _FEW_INPUTS:
                    halves = np.array((item.space, item.space))
                    halves[:, item.nodes[inputs[0]]] = 0, 1
                    waiting += list(halves)
                elif found := search_all(item):
                    self._restless = bool((found[0].space == item.space).all())
                    return found
                else:
                    self._cleared.add(item.key)
                continue
            space = propagated(self.rules, item)
            if (missed := space == self._wrong).any():
                return [Counterexample(space, int(missed.argmax()))]
            if (undecided := (space == FREE) & (self._wrong != _NO_TARGET)).any():
                if self._wrong_everywhere(space, node := int(undecided.argmax())):
                    return [Counterexample(space, node)]
                nodes, rules = upstream(self.rules, space, undecided)
                question = _Question(space, nodes, rules, self._wrong[nodes])
                if (key := question.key) not in asked and key not in self._cleared:
                    asked.add(key)
                    found, smaller = self._try_at_random(question)
                    if found:
                        return found
                    waiting += question, *smaller
        self._cleared |= asked
        return []

    def _wrong_everywhere(self, space: Values, node: int) -> bool:
        """Whether a node is at times wrong in every attractor, if that is quick to see.

        Such a counterexample refutes few other sets, so it is a last resort. But where it was the
        best for one set, as in a dense network without fixed points, it is so for thousands.
        """
        if self._restless and self._asynchronous and len(space) <= MOST_NODES:
            return self._graph.recurs(space, node, int(self._wrong[node]))
        return False

    @functools.cached_property
    def _graph(self) -> StateGraph:
        return StateGraph(self._net)

    def _try_at_random(self, question: _Question) -> tuple[list[Counterexample], list[Values]]:
        """Counterexamples that are easy to find, or else a smaller trap space that may have one."""
        rules, wrong = question.rules, question.wrong
        starts = self._rng.integers(2, size=(_WALKS, rules.size), dtype=np.int8)
        ends = walked(rules, np.where(wrong == _NO_TARGET, starts, wrong), 4 * rules.size)[0]
        spaces = hulls(rules, ends)
        if found := question.missed_in(spaces):
            return found, []
        if not self._asynchronous and (found := self._simulate(question)):
            return found, []
        free = spaces == FREE
        promising = free[:, wrong != _NO_TARGET].any(axis=1) & ~free.all(axis=1)
        return [], [question.narrowed(space) for space in spaces[promising][:1]]

    def _simulate(self, question: _Question) -> list[Counterexample]:
        """Follow random runs under the network's schedule, in search of a wrong cycle."""
        form, space, nodes = self._net.form, question.isolated, question.nodes
        fixed, bias = np.zeros(form.size, np.bool_), form.bias.copy()
        fixed[: len(space)] = space != FREE
        bias[fixed] = 2 * space[space != FREE] - 1
        form = dataclasses.replace(form, weights=form.weights * ~fixed[form.targets], bias=bias)
        starts = np.where(space == FREE, self._rng.integers(2, size=(_RUNS, len(space))), space)
        ends = form.step(starts == 1, 16 + len(nodes) // 2)
        for state in ends[(ends[:, nodes] == question.wrong).any(axis=1)][:1]:
            path = visit(form, state, _MOST_STEPS)
            for start in (path == form.step(path[-1:], 1)).all(axis=1).nonzero()[0]:
                return question.missed_in(path[start:, nodes].view(np.int8))[:1]
        return []

    def _search_cycles(self, question: _Question) -> list[Counterexample]:
        net, nodes = self._net, question.nodes
        search = attractors(
            net.hold(Subcube.from_values(question.isolated).fixed_nodes(net.names)),
            limit=_MOST_ATTRACTORS,
            timeout=self._job.step_deadline().remaining,
            threads=self._job.threads,
            progress=False,
        )
        found = question.missed_in(search.cycles.node_values(nodes).view(np.int8))
        if found or search.complete or (found := self._wrong_trap_space(question)):
            return found
        raise Undecided("Some cycles may be missing.")

    def _search_asynchronous(self, question: _Question) -> list[Counterexample]:
        rules, targets = question.rules, question.wrong != _NO_TARGET
        job = Job(self._job.deadline, self._job.threads, silent, _MOST_ATTRACTORS)
        fixed, members, _ = attractors_within(rules, rules.whole_space(), job)
        if job.stopped == "interrupt":
            raise KeyboardInterrupt
        if found := question.missed_in(np.concatenate((fixed, members))):
            return found
        proved = not job.stopped and len(members) < job.most
        for member, hull in zip(members, hulls(rules, members), strict=True):
            if (hull[targets] == FREE).any():
                self._job.check()
                varying = self._varying(rules, member, targets)
                if varying is None:
                    proved = False
                elif varying.any():
                    node = question.nodes[varying.argmax()]
                    return [Counterexample(question.narrowed(hull), node)]
        if (not proved or len(fixed) >= job.most) and (found := self._wrong_trap_space(question)):
            return found
        if not proved:
            raise Undecided("Some attractors, or some of their states, may be missing.")
        return []

    def _varying(self, rules: Rules, member: Values, targets: Bits) -> Bits | None:
        """Some targets that vary in an attractor, if any does, or None if that is unknown."""
        for moves in 16, 1024:
            moved: Bits = walked(rules, member[None], moves * rules.size)[1][0] & targets
            if moved.any():
                return moved
        subcube = Extent(rules, member, self._job.deadline).subcube
        return None if subcube is None else (subcube == FREE) & targets

    def _wrong_trap_space(self, question: _Question) -> list[Counterexample]:
        """Ask the SAT solver. If it finds none, every fixed point meets the target."""
        from threshnet.dynamics.traps.solver import TrapSolver

        attempt = TrapSolver(question.rules).fixing_any(question.wrong)
        spaces = first_answer([Method(attempt)], self._job.step_deadline())
        if spaces is None:
            raise Undecided("A rule is too intricate for the solver.")
        return question.missed_in(spaces)
