"""Running the sweep on this machine's threads."""

import concurrent.futures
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
    Merger,
    empty_merger,
    sweep_blocks,
)
from threshnet.dynamics.sweep.plan import Plan
from threshnet.dynamics.sweep.walking import Desk, empty_desk, fitted
from threshnet.runtime.arrays import Integers

_BRIEF_BITS = 21  # such a sweep ends too soon for Ctrl-C or progress to matter
_WORDS_A_THREAD = 1 << 17  # fewer do not repay starting one


class Tally(NamedTuple):
    """How many swept words end in each attractor, and how many at each depth from 1 on."""

    leaders: Integers  # the least word of each attractor
    counts: Integers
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
    """Sweeps blocks of one plan. Later and concurrent runs profit from the same memo."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._memo = first_memo(plan)
        self._growing = threading.Lock()

    def run(self, blocks: range, threads: int, report: Callable[[int], object]) -> Tally:
        """Sweep some blocks, and now and then `report` how many have been taken."""
        control = np.zeros(CONTROL_LENGTH, np.int64)
        control[NEXT_BLOCK], control[END_BLOCK] = blocks.start, blocks.stop
        words = len(blocks) << self.plan.block_bits
        threads = max(1, min(threads, len(blocks), words // _WORDS_A_THREAD))
        # In a long run this thread only waits, so as to hear Ctrl-C.
        helpers = threads - (self.plan.swept <= _BRIEF_BITS)
        kits = [(control, empty_desk(), empty_merger(self.plan)) for _ in range(threads)]
        if not helpers:
            return self._tally([self._work(*kits[0])])
        pool = concurrent.futures.ThreadPoolExecutor(helpers, "threshnet")
        try:
            running = [pool.submit(self._work, *kit) for kit in kits[:helpers]]
            pool.shutdown(wait=False)  # each thread leaves as soon as it is done
            desks = [self._work(*kit) for kit in kits[helpers:]]
            while concurrent.futures.wait(running, 0.1).not_done:
                report(min(int(control[NEXT_BLOCK]), blocks.stop) - blocks.start)
            return self._tally(desks + [future.result() for future in running])
        except BaseException:
            control[STOP] = 1
            pool.shutdown()
            raise

    def _work(self, control: Integers, desk: Desk, merger: Merger) -> Desk:
        plan = self.plan
        try:
            while True:
                memo = self._memo
                desk = fitted(desk, memo)
                done = sweep_blocks(plan.machine, memo, desk, merger, plan.block_bits, control)
                if done or control[STOP]:
                    return desk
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

    def _tally(self, desks: list[Desk]) -> Tally:
        basins, depths = add_up([d.basins for d in desks]), add_up([d.depths for d in desks])
        counts = basins[::2] + basins[1::2]
        (reached,) = counts.nonzero()
        deepest = depths.nonzero()[0][-1]
        return Tally(self._memo.leaders[reached], counts[reached], depths[: deepest + 1])
