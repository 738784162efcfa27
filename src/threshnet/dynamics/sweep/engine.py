"""Running the sweep on this machine's threads."""

import threading
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from threshnet.dynamics.sweep.memo import WANTED_ENTRIES, Memo
from threshnet.dynamics.sweep.memo_sizing import first_memo, larger_memo
from threshnet.dynamics.sweep.merging import (
    CONTROL_LENGTH,
    END_BLOCK,
    NEXT_BLOCK,
    STOP,
    SuccessorCache,
    empty_cache,
    sweep_blocks,
)
from threshnet.dynamics.sweep.plan import Plan
from threshnet.dynamics.sweep.walking import Workspace, empty_workspace, fitted
from threshnet.runtime.arrays import Integers
from threshnet.runtime.clock import Deadline
from threshnet.runtime.parallel import polling, thread_pool

_BRIEF_BITS = 21  # such a sweep ends too soon for Ctrl-C or progress to matter
_WORDS_PER_THREAD = 1 << 17  # less work than this does not repay starting a thread


class BasinCounts(NamedTuple):
    """How many swept words end in each attractor, and how many at each depth from 1 on."""

    representatives: Integers  # the least word of each attractor
    basins: Integers
    depths: Integers


def add_up(arrays: Sequence[Integers]) -> Integers:
    """The sum of arrays that may differ in length."""
    if len(arrays) == 1:
        return arrays[0]
    total = np.zeros(max(map(len, arrays)), np.int64)
    for array in arrays:
        total[: len(array)] += array
    return total


class Engine:
    """Sweeps blocks of one plan. All its calls share one memo, also when they overlap in time."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._memo = first_memo(plan)
        self._growing = threading.Lock()

    def run(
        self, blocks: range, threads: int, deadline: Deadline, report: Callable[[int], object]
    ) -> BasinCounts:
        """Sweep some blocks, and now and then `report` how many have been started."""
        deadline.check()
        control = np.zeros(CONTROL_LENGTH, np.int64)
        control[NEXT_BLOCK], control[END_BLOCK] = blocks.start, blocks.stop
        words = len(blocks) << self.plan.block_bits
        threads = max(1, min(threads, len(blocks), words // _WORDS_PER_THREAD))
        # In a long sweep the calling thread only waits, so that it can respond to Ctrl-C.
        helpers = threads - (self.plan.layout.swept <= _BRIEF_BITS)
        jobs = [(control, empty_workspace(), empty_cache(self.plan)) for _ in range(threads)]
        if not helpers:
            return self._counts([self._work(*jobs[0])])
        with thread_pool(helpers) as pool:
            try:
                running = [pool.submit(self._work, *job) for job in jobs[:helpers]]
                pool.shutdown(wait=False)  # each thread ends as soon as it is done
                workspaces = [self._work(*job) for job in jobs[helpers:]]
                for _ in polling(running, 0.1):
                    deadline.check()
                    report(min(int(control[NEXT_BLOCK]), blocks.stop) - blocks.start)
            except BaseException:
                control[STOP] = 1
                raise
            return self._counts(workspaces + [future.result() for future in running])

    def _work(self, control: Integers, workspace: Workspace, cache: SuccessorCache) -> Workspace:
        tables, block_bits = self.plan.tables.for_thread(), self.plan.block_bits
        try:
            while True:
                memo = self._memo
                workspace = fitted(workspace, memo)
                done = sweep_blocks(tables, memo, workspace, cache, block_bits, control)
                if done or control[STOP]:
                    return workspace
                if memo.status[WANTED_ENTRIES]:
                    self._replace(memo, control)
                else:
                    time.sleep(1e-5)  # another thread is adding to the memo
        except BaseException:
            control[STOP] = 1
            raise

    def _replace(self, outgrown: Memo, control: Integers) -> None:
        with self._growing:
            if self._memo is outgrown and not control[STOP]:
                larger = larger_memo(self.plan, outgrown, control)
                self._memo = outgrown if control[STOP] else larger

    def _counts(self, workspaces: list[Workspace]) -> BasinCounts:
        halves = add_up([workspace.basins for workspace in workspaces])
        depths = add_up([workspace.depths for workspace in workspaces])
        basins = halves[::2] + halves[1::2]
        (reached,) = basins.nonzero()
        deepest = depths.nonzero()[0][-1]
        representatives = self._memo.representatives[reached]
        return BasinCounts(representatives, basins[reached], depths[: deepest + 1])
