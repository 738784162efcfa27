"""Listing candidates: states of which every attractor holds at least one.

Some nodes are chosen so that they cut every negative loop, and each gets a resting value. In a
candidate every node is stable, or is a chosen node at rest. From any state the other nodes can
settle while the chosen nodes only move to their rest, so every state reaches a candidate
(Van Giang, Akutsu and Hiraishi, 2022). Without chosen nodes, the candidates are the fixed points.

Candidates have an order, and one that reaches a lesser candidate is dropped. The least candidate
of each attractor survives that. The order compares the first stages of the wiring first, so the
test also applies to the first stages alone, and then drops all of their completions at once.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.asynchronous.walks import Walker, seed, walk
from threshnet.dynamics.simulation.words import ONE, population
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.bits import to_words
from threshnet.runtime.clock import Deadline
from threshnet.runtime.jit import inlined, kernel, signed
from threshnet.runtime.parallel import spread

_WORK_A_TURN = 1 << 22  # about the number of weights visited
_VALUES_A_TURN = 1 << 20
_BRANCHES = 32  # of a long search, however many threads there are, so that results stay the same
_TRIES = 24  # walks from a candidate in search of a lesser one
_LOCAL_TRIES = 4  # further walks within the last stage alone
# A branch is a list of decisions. Each is 4 times its node, plus these flags.
_ON, _OTHER_VALUE_PENDING = 1, 2


class Plan(NamedTuple):
    """Which states to list.

    Attributes
    ----------
    rests
        For each row, its resting value if it is a chosen node, and otherwise `FREE`.
    ends
        Where each stage ends among the nodes.
    masks
        For each stage: the nodes up to its end, those of them that may rise on the way to a
        candidate, those that may fall, and the nodes of this stage alone.
    last_chosen
        The last chosen node, or -1 to list fixed points. Otherwise fixed points are left out.
    """

    rests: Values
    ends: Integers
    masks: Words
    last_chosen: int

    @classmethod
    def of(cls, rules: Rules, rests: Values, ends: Integers) -> "Plan":
        """The plan for given resting values of the nodes, and given stages."""
        within = np.arange(rules.size) < ends[:, None]
        own = np.diff(within, axis=0, prepend=False)
        masks = to_words(np.stack((within, within & (rests != 0), within & (rests != 1), own), 1))
        gates = np.full(len(rules.bias) - rules.size, FREE, np.int8)
        last_chosen = int((rests != FREE).nonzero()[0].max(initial=-1))
        return cls(np.concatenate((rests, gates)), ends, masks, last_chosen)

    @classmethod
    def for_fixed_points(cls, rules: Rules) -> "Plan":
        """The plan that lists the fixed points."""
        rests = np.full(len(rules.bias), FREE, np.int8)
        return cls(rests, np.array([rules.size]), np.empty((0, 4, 0), np.uint64), -1)


def listed(
    rules: Rules, plan: Plan, threads: int, deadline: Deadline
) -> Iterator[tuple[Values, float]]:
    """Yield the states of a plan in batches, each with the share of the search that is left.

    It yields after every moment of work, so batches may be empty. The last share is 0. At the
    deadline it raises `Undecided`.
    """
    # Decisions go first to the nodes that took part in the most contradictions.
    scores = np.diff(rules.reader_starts) + np.diff(rules.starts) + 1.0
    branches, wanted = [np.empty(0, np.int64)], 1
    while branches:
        while len(branches) < wanted and _split_widest(branches):
            pass
        work = functools.partial(_advance, rules, plan, scores, branches)
        by_number = dict(spread(work, range(len(branches)), threads=threads, deadline=deadline))
        outcomes = [by_number[number] for number in range(len(branches))]
        branches = [branch for _, branch, _ in outcomes if branch is not None]
        scores = sum(changed for _, _, changed in outcomes) / len(outcomes)
        left = max(sum(map(_share, branches)), np.finfo(float).tiny) if branches else 0.0
        yield np.concatenate([states for states, _, _ in outcomes]), left
        wanted = _BRANCHES if plan.last_chosen >= 0 else 1  # fixed points may be cut short soon


def _advance(
    rules: Rules, plan: Plan, scores: Floats, branches: list[Integers], number: int
) -> tuple[Values, Integers | None, Floats]:
    """Work on a branch for a moment. Return the states found, what is left, and new scores."""
    branch, decisions, scores = branches[number], np.empty(rules.size + 1, np.int64), scores.copy()
    decisions[: len(branch)] = branch
    found = np.empty((1 + _VALUES_A_TURN // rules.size, rules.size), np.int8)
    walker = Walker.of(rules)
    count, depth = _search(rules, plan, walker, decisions, len(branch), scores, found)
    return found[:count], decisions[:depth] if depth >= 0 else None, scores


def _share(branch: Integers) -> float:
    """How much of the whole tree of decisions a branch stands for."""
    pending = (branch & _OTHER_VALUE_PENDING).nonzero()[0]
    return float((0.5 ** (pending + 1)).sum() + 0.5 ** len(branch))


def _split_widest(branches: list[Integers]) -> bool:
    """Make the earliest pending decision a branch of its own. Return whether there was one."""
    pending = [
        (places[0], number)
        for number, branch in enumerate(branches)
        if len(places := (branch & _OTHER_VALUE_PENDING).nonzero()[0])
    ]
    if pending:
        depth, number = min(pending)
        branches[number][depth] ^= _OTHER_VALUE_PENDING
        branches.append(branches[number][: depth + 1].copy())
        branches[-1][depth] ^= _ON
    return bool(pending)


class _Assignment(NamedTuple):
    """Values for some rows, in the order of `trail`, and the range of every row's field."""

    values: Values
    least: Integers
    greatest: Integers
    trail: Integers


@kernel
def _search(
    rules: Rules,
    plan: Plan,
    walker: Walker,
    decisions: Integers,
    given: int,
    scores: Floats,
    found: Values,
) -> tuple[int, int]:
    """Go on depth first from the first `given` decisions, for one turn.

    Return the number of states put into `found`, and how many decisions lead to where the search
    stopped, or -1 if it is finished.
    """
    size, rows = found.shape[1], len(rules.bias)
    values, trail = np.empty(rows, np.int8), np.empty(rows, np.int64)
    least, greatest = np.empty(rows, np.int64), np.empty(rows, np.int64)
    assignment, start = _Assignment(values, least, greatest, trail), np.empty(rows, np.uint64)
    # For each decision, the length of the trail before it and its stage.
    marks, stages = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    unstable = np.empty(len(plan.ends), np.int8)  # whether a node up to a stage's end can move
    for row in range(rows):
        values[row] = FREE
        least[row] = greatest[row] = rules.bias[row]
        for entry in range(rules.starts[row], rules.starts[row + 1]):
            least[row] += min(rules.weights[entry], 0)
            greatest[row] += max(rules.weights[entry], 0)

    count = depth = stage = length = counted = work = 0
    while True:
        consistent = True
        while consistent and counted < length:
            row, counted = trail[counted], counted + 1
            work += 8 + rules.reader_starts[row + 1] - rules.reader_starts[row]
            _narrow(rules, assignment, row, 1)
            length, consistent = _deduce(rules, plan, assignment, row, length, scores)

        node = -1
        while consistent:
            first, end = plan.ends[stage - 1] if stage else 0, plan.ends[stage]
            node, work = _best_free_node(values, scores, first, end), work + (end - first) // 4
            if node >= 0:
                break
            if plan.last_chosen >= 0:
                unstable[stage] = earlier = stage > 0 and unstable[stage - 1] != 0
                for row in range(first, end):
                    unstable[stage] |= (least[row] > 0) != values[row]
                if unstable[stage]:
                    moves = _moves_to_lesser(rules, plan, assignment, stage, earlier, walker, start)
                    consistent, work = moves < 0, work + rows + 8 * abs(moves)
                else:
                    consistent = plan.last_chosen >= end
            if consistent and end == size:
                for row in range(size):
                    found[count, row] = values[row]
                count, consistent = count + 1, False
            stage += 1

        if consistent:
            if depth >= given:
                decisions[depth] = 4 * node + _OTHER_VALUE_PENDING
            else:
                work = 0  # coming back to the given branch is no progress
            marks[depth], stages[depth] = length, stage
            depth += 1
        else:
            given = 0
            while depth and not decisions[depth - 1] & _OTHER_VALUE_PENDING:
                depth -= 1
            if not depth:
                return count, -1
            decisions[depth - 1] ^= _OTHER_VALUE_PENDING | _ON
            if work > _WORK_A_TURN or count == len(found):
                return count, depth
            stage = stages[depth - 1]
            while length > marks[depth - 1]:
                length -= 1
                if length < counted:
                    _narrow(rules, assignment, trail[length], -1)
                values[trail[length]] = FREE
            counted = length
        trail[length] = decisions[depth - 1] >> 2
        values[trail[length]] = decisions[depth - 1] & _ON
        length += 1


@inlined
def _best_free_node(values: Values, scores: Floats, first: int, end: int) -> int:
    best, highest = -1, 0.0
    for node in range(np.uint64(first), np.uint64(end)):
        score = scores[node] if values[node] == FREE else 0.0
        if score > highest:
            best, highest = signed(node), score
    return best


@inlined
def _narrow(rules: Rules, assignment: _Assignment, row: int, direction: int) -> None:
    """Take a row's value into the ranges of its readers, or with `direction` -1 out again."""
    sign = 2 * assignment.values[row] - 1
    for entry in range(
        np.uint64(rules.reader_starts[row]), np.uint64(rules.reader_starts[row + 1])
    ):
        change = sign * rules.reader_weights[entry]
        assignment.least[rules.readers[entry]] += direction * max(change, 0)
        assignment.greatest[rules.readers[entry]] += direction * min(change, 0)


@inlined
def _deduce(
    rules: Rules, plan: Plan, assignment: _Assignment, changed: int, length: int, scores: Floats
) -> tuple[int, bool]:
    """Add to the trail what follows from one row's value. Return its length, and if all is well."""
    values, least, greatest, trail = assignment
    first, end = (
        np.uint64(rules.reader_starts[changed]),
        np.uint64(rules.reader_starts[changed + 1]),
    )
    for place in range(first, end + ONE):
        row = np.uint64(changed) if place == end else np.uint64(rules.readers[place])
        value = values[row]
        if value == FREE:
            decided = 1 if least[row] > 0 else 0
            if (decided or greatest[row] <= 0) and plan.rests[row] != 1 - decided:
                values[row], trail[np.uint64(length)] = decided, row
                length += 1
        elif value != plan.rests[row]:
            slack = greatest[row] - 1 if value else -least[row]
            if slack >= greatest[row] - least[row]:
                continue  # it is stable, whatever the other rows do
            entries = range(np.uint64(rules.starts[row]), np.uint64(rules.starts[row + ONE]))
            if slack < 0:
                for entry in entries:
                    heaviest = rules.weights[np.uint64(rules.starts[row])]
                    scores[rules.sources[entry]] += abs(rules.weights[entry] / heaviest)
                return length, False
            for entry in entries:
                source, weight = rules.sources[entry], rules.weights[entry]
                if abs(weight) <= slack:
                    break
                if values[source] == FREE:
                    values[source], trail[np.uint64(length)] = (weight > 0) == value, source
                    length += 1
    return length, True


@inlined
def _moves_to_lesser(
    rules: Rules,
    plan: Plan,
    assignment: _Assignment,
    stage: int,
    earlier_move: bool,
    walker: Walker,
    start: Words,
) -> int:
    """Walk from a candidate of the first stages in search of a lesser one.

    Return the number of moves that were made, negated if none was found.
    """
    nodes, may_rise, may_fall = plan.masks[stage, 0], plan.masks[stage, 1], plan.masks[stage, 2]
    rows, end, words = len(rules.bias), plan.ends[stage], len(nodes)
    for word in range(len(walker.state)):
        state = wanted = np.uint64(0)
        for row in range(np.uint64(64 * word), np.uint64(min(64 * word + 64, rows))):
            walker.fields[row] = assignment.least[row]
            state |= np.uint64(assignment.values[row] == 1) << (row & np.uint64(63))
            wanted |= np.uint64(assignment.least[row] > 0) << (row & np.uint64(63))
        walker.state[word], walker.wanted[word] = state, wanted
        if word < words:
            start[word] = state & nodes[word]
    seed(walker, start[:words])

    # If earlier stages move, they have been tried already, and are best left alone at first.
    own = end - plan.ends[stage - 1] if earlier_move else end
    made, patience, local = 1, 20 * end, _LOCAL_TRIES * earlier_move
    for attempt in range(-local, (_TRIES * own + end - 1) // end):
        movers = plan.masks[stage, 3 if attempt < 0 else 0]
        made += walk(
            rules, walker, movers, movers, 2 + abs(attempt) * (own if attempt < 0 else end) // 8
        )
        settling = walk(rules, walker, may_rise, may_fall, patience)
        made += settling
        if settling < patience and _is_lesser(plan, stage, walker, start):
            return made
    return -made


@inlined
def _is_lesser(plan: Plan, last_stage: int, walker: Walker, start: Words) -> bool:
    """Whether the walker's candidate is a fixed point of the stages, or comes before `start`.

    The first stage in which they differ decides: by how many of its chosen nodes are away from
    rest, and then by its first node that differs.
    """
    words, moving = plan.masks.shape[2], False
    for word in range(words):
        moving |= (walker.state[word] ^ walker.wanted[word]) & plan.masks[last_stage, 0, word] != 0
    if not moving:
        return True
    for stage in range(last_stage + 1):
        excess, lesser, differs = 0, False, False
        for word in range(words):
            state, masks = walker.state[word], plan.masks[stage]
            changed = (state ^ start[word]) & masks[3, word]
            left_rest = changed & (state & ~masks[1, word] | ~state & ~masks[2, word])
            chosen = changed & ~(masks[1, word] & masks[2, word])
            excess += 2 * population(left_rest) - population(chosen)
            if changed and not differs:
                lesser, differs = start[word] >> np.uint64(trailing_zeros(changed)) & ONE != 0, True
        if differs:
            return excess < 0 if excess else lesser
    return False
