"""The depth-first search that lists candidates, and the walks that rule most of them out."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from threshnet.dynamics.asynchronous.rules import Rules, Values
from threshnet.dynamics.asynchronous.walks import Run, seed, walk
from threshnet.dynamics.simulation.words import ONE, population
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Floats, Integers, Words
from threshnet.runtime.jit import inlined, kernel, signed

if TYPE_CHECKING:
    from threshnet.dynamics.asynchronous.candidates import Plan

_WORK_A_TURN = 1 << 22  # about the number of weights visited
_TRIES = 24  # walks from a candidate in search of a lesser one
_LOCAL_TRIES = 4  # further walks within the last stage alone
# A branch is a list of decisions. Each is 4 times its node, plus these flags.
ON, OTHER_VALUE_PENDING = 1, 2


class _Assignment(NamedTuple):
    """Values for some rows, in the order of `trail`, and the range of every row's field."""

    values: Values
    least: Integers
    greatest: Integers
    trail: Integers


@kernel(interpretable=True)
def search(
    rules: Rules,
    plan: "Plan",
    run: Run,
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

    count = depth = stage = length = counted = work = signed(0)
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
                    moves = _moves_to_lesser(rules, plan, assignment, stage, earlier, run, start)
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
                decisions[depth] = 4 * node + OTHER_VALUE_PENDING
            else:
                work = 0  # coming back to the given branch is no progress
            marks[depth], stages[depth] = length, stage
            depth += 1
        else:
            given = 0
            while depth and not decisions[depth - 1] & OTHER_VALUE_PENDING:
                depth -= 1
            if not depth:
                return count, -1
            decisions[depth - 1] ^= OTHER_VALUE_PENDING | ON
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
        values[trail[length]] = decisions[depth - 1] & ON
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
    rules: Rules, plan: "Plan", assignment: _Assignment, changed: int, length: int, scores: Floats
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
    plan: "Plan",
    assignment: _Assignment,
    stage: int,
    earlier_move: bool,
    run: Run,
    start: Words,
) -> int:
    """Walk from a candidate of the first stages in search of a lesser one.

    Return the number of moves that were made, negated if none was found.
    """
    nodes, may_rise, may_fall = plan.masks[stage, 0], plan.masks[stage, 1], plan.masks[stage, 2]
    rows, end, words = len(rules.bias), plan.ends[stage], len(nodes)
    for word in range(len(run.state)):
        state = wanted = np.uint64(0)
        for row in range(np.uint64(64 * word), np.uint64(min(64 * word + 64, rows))):
            run.fields[row] = assignment.least[row]
            state |= np.uint64(assignment.values[row] == 1) << (row & np.uint64(63))
            wanted |= np.uint64(assignment.least[row] > 0) << (row & np.uint64(63))
        run.state[word], run.wanted[word] = state, wanted
        if word < words:
            start[word] = state & nodes[word]
    seed(run, start[:words])

    # If earlier stages move, they have been tried already, and are best left alone at first.
    own = end - plan.ends[stage - 1] if earlier_move else end
    made, patience, local = 1, 20 * end, _LOCAL_TRIES * earlier_move
    for attempt in range(-local, (_TRIES * own + end - 1) // end):
        movers = plan.masks[stage, 3 if attempt < 0 else 0]
        made += walk(
            rules, run, movers, movers, 2 + abs(attempt) * (own if attempt < 0 else end) // 8
        )
        settling = walk(rules, run, may_rise, may_fall, patience)
        made += settling
        if settling < patience and _is_lesser(plan, stage, run, start):
            return made
    return -made


@inlined
def _is_lesser(plan: "Plan", last_stage: int, run: Run, start: Words) -> bool:
    """Whether the run's candidate is a fixed point of the stages, or comes before `start`.

    The first stage in which they differ decides: by how many of its chosen nodes are away from
    rest, and then by its first node that differs.
    """
    words, moving = plan.masks.shape[2], False
    for word in range(words):
        moving |= (run.state[word] ^ run.wanted[word]) & plan.masks[last_stage, 0, word] != 0
    if not moving:
        return True
    for stage in range(last_stage + 1):
        excess, lesser, differs = 0, False, False
        for word in range(words):
            state, masks = run.state[word], plan.masks[stage]
            changed = (state ^ start[word]) & masks[3, word]
            left_rest = changed & (state & ~masks[1, word] | ~state & ~masks[2, word])
            chosen = changed & ~(masks[1, word] & masks[2, word])
            excess += 2 * population(left_rest) - population(chosen)
            if changed and not differs:
                lesser, differs = start[word] >> np.uint64(trailing_zeros(changed)) & ONE != 0, True
        if differs:
            return excess < 0 if excess else lesser
    return False
