"""Sweeping only those states that may lie on a cycle.

A network that wanders for hundreds of steps defeats the SAT search. But the solver quickly shows
that certain values of a few nodes never occur together after the first few steps. Some thousands
of such *nogoods* leave about one state in ten thousand. These survivors are all followed.

Nothing is missed, because a state of a cycle ends paths of any length, and so matches no nogood.
The estimates and clocks below decide only how the work is divided.
"""

import functools
import time
from collections.abc import Generator, Iterator

import numpy as np

from threshnet.dynamics.search.candidates import INNER, NogoodIndex, drop_seen, list_survivors
from threshnet.dynamics.search.known_cycles import KnownCycles
from threshnet.dynamics.search.nogoods import Nogoods, learn_nogoods
from threshnet.dynamics.search.portfolio import Attempt
from threshnet.dynamics.search.reduction import is_self_dual
from threshnet.dynamics.search.unrolling import Path
from threshnet.dynamics.sweep.plan import plan_sweep
from threshnet.dynamics.sweep.stepping import StepTables, step_all
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import spread
from threshnet.runtime.progress import Report

_NOGOODS_PER_STEP = 2500  # the path grows once the nogoods that are cheap to learn run out
_SURVIVOR_SECONDS = 12e-9
_PATIENCE = 6  # learning ends when the rest would take this many times as long as it has
_FEW_SURVIVORS = 1 << 24
_MOST_ROUNDS = 6
_SURVIVORS_PER_TASK = 1 << 20
_BUFFER = 1 << 16
# Runs merge. After each of these numbers of further steps, states seen there before are dropped.
_EARLY_STAGES, _LATE_STAGES = (1, 1, 2, 4), (8, 16, 32, 64, 128)
_EARLY_SLOTS, _LATE_SLOTS = 1 << 15, 1 << 21
_STAGE_SHIFT = 56


def sift(known: KnownCycles, deadline: Deadline, threads: int, report: Report) -> Attempt[str]:
    """Find every cycle of a part that the sweep could take. It does not pause while it sweeps.

    Half of the survivors are enough to find every cycle on which one node is ever off. On the
    others that node is always on, which leaves far fewer survivors for the next round.
    """
    form, nogoods = known.form, Nogoods(known.form.node_count)
    with Path(form, deadline) as path:
        path.configure({"ilb": 0})  # it would reorder the assumptions, and lengthen the nogoods
        pinned: list[int] = []
        while True:
            order, survivors = yield from _learn(nogoods, path, threads)
            last = survivors < _FEW_SURVIVORS or len(pinned) == _MOST_ROUNDS
            node = next(int(i) for i in order if i not in pinned)
            half = nogoods if last else nogoods.with_one_more(1 << node, 1 << node)
            for _ in _follow_survivors(known, half, order, survivors, threads, report):
                deadline.check()
            if last or is_self_dual(form):  # the mirror twins of the others have been found
                return "sieve"
            nogoods = nogoods.with_one_more(1 << node, 0)
            path.require([[node + 1]])
            pinned.append(node)


def _learn(
    nogoods: Nogoods, path: Path, threads: int
) -> Generator[None, None, tuple[Integers, float]]:
    """Add nogoods while that pays. Return an order of the nodes, and about how many survive."""
    spent = 0.0
    while True:
        yield from path.extend(2 + len(nogoods.masks) // _NOGOODS_PER_STEP)
        order = nogoods.order()
        samples, survivors = nogoods.survey(order)
        if survivors / 2 * _SURVIVOR_SECONDS / threads < _PATIENCE * spent:
            return order, survivors
        spent += yield from _timed(learn_nogoods(nogoods, samples, path))


def _timed(work: Iterator[None]) -> Generator[None, None, float]:
    """Pass on the pauses of some work, and return the seconds that it took without them."""
    spent, start = 0.0, time.monotonic()
    for _ in work:
        spent += time.monotonic() - start
        yield
        start = time.monotonic()
    return spent + time.monotonic() - start


def _follow_survivors(
    known: KnownCycles,
    nogoods: Nogoods,
    order: Integers,
    survivors: float,
    threads: int,
    report: Report,
) -> Iterator[None]:
    form = known.form
    plan = plan_sweep(form)
    bit_of = np.argsort(plan.layout.nodes)
    index = NogoodIndex.of(*nogoods.matrices(order), bit_of[order])
    end = 1 << form.node_count - INNER
    share = max(1, int(end * _SURVIVORS_PER_TASK / max(survivors, _SURVIVORS_PER_TASK)))
    work = functools.partial(_sift_range, index, plan.tables)
    ranges = ((start, min(start + share, end)) for start in range(0, end, share))
    seen, done = np.zeros(_LATE_SLOTS, np.int64), 0
    for (start, stop), words in spread(work, ranges, threads=threads):
        words = _merge(plan.tables, words, _LATE_STAGES, seen)
        if len(words):
            yield from known.follow(words[:, None] >> bit_of & 1 == 1)
        report(done := done + stop - start, end)
        yield


def _sift_range(index: NogoodIndex, tables: StepTables, bounds: tuple[int, int]) -> Integers:
    """Where the survivors in a range are after the early stages."""
    (position, stop), found, tables = bounds, [], tables.for_thread()
    words, seen = np.empty(_BUFFER, np.int64), np.zeros(_EARLY_SLOTS, np.int64)
    lists = np.empty((len(index.bits) + 1, len(index.masks)), np.int64)
    while position < stop:
        position, count = list_survivors(index, position, stop, lists, words)
        found.append(_merge(tables, words[:count], _EARLY_STAGES, seen).copy())
    return np.concatenate(found)


def _merge(
    tables: StepTables, words: Integers, stages: tuple[int, ...], seen: Integers
) -> Integers:
    """Step the words in place. One is dropped only if its equal has gone on from the same stage."""
    count = len(words)
    for stage, steps in enumerate(stages, 1):
        for _ in range(steps if count else 0):
            step_all(tables, words, count, 0)
        count = drop_seen(words, count, stage << _STAGE_SHIFT, seen)
    return words[:count]
