"""Choosing a kernel for the runs of a protocol, and laying the network out for it."""

import numpy as np

from threshnet.dynamics.simulation.simulator import Batch
from threshnet.dynamics.simulation.words import LANES
from threshnet.dynamics.time_courses import lockstep
from threshnet.dynamics.time_courses.decisions import Scratch, Tables
from threshnet.dynamics.time_courses.layout import lay_out
from threshnet.dynamics.time_courses.protocol import Protocol
from threshnet.dynamics.time_courses.updates import Records, Stretch, advance
from threshnet.runtime.arrays import Words
from threshnet.runtime.bits import from_words, to_words

_NEGLIGIBLE = 1e-10  # as an error in the chance of an update
_FEW_RUNS, _MANY_INPUTS = 16, 32  # with fewer runs or more inputs a node, single runs are faster


def engine_for(protocol: Protocol) -> "OneByOne | InLockstep":
    """The faster engine. Both give the same records."""
    if protocol.asynchronous or len(protocol.patterns) or protocol.runs < _FEW_RUNS:
        return OneByOne(protocol)
    net, always_noisy = protocol.network, protocol.noisy and all(protocol.noises)
    suits = always_noisy and len(net.real_form.weights) <= _MANY_INPUTS * net.size
    return InLockstep(protocol) if suits else OneByOne(protocol)


class InLockstep:
    """Like `OneByOne`, for runs that never come to rest and have no patterns."""

    together = LANES

    def __init__(self, protocol: Protocol) -> None:
        net, real = protocol.network, protocol.network.real_form
        exact = net.unbroken_form if _ties_matter(protocol) else net.form
        self._tables = lockstep.Tables(real.rows, real.rounding, exact.rows, exact.schedule)
        self._size, self.cost = net.size, 6 * net.size + len(real.weights) / 8

    def advance(self, stretch: Stretch, batch: Batch) -> tuple[Words, Records]:
        """Return the batch's new states and records."""
        size, runs = self._size, len(batch.states)
        records = _empty_records(stretch, batch, size, 0)
        scratch = lockstep.Scratch(np.empty(size, np.uint64), np.empty(LANES), np.empty(size, "B"))
        groups = to_words(from_words(batch.states, size).T).T.copy()
        for first, words in zip(range(0, runs, LANES), groups, strict=True):
            streams = batch.streams[first : first + LANES]
            lockstep.advance(self._tables, stretch, streams, words, scratch, records.counts)
        return to_words(from_words(groups.T, runs).T), records


class OneByOne:
    """The kernel with a network's tables. `cost` is roughly the most nanoseconds for a step."""

    together = 1  # runs

    def __init__(self, protocol: Protocol) -> None:
        net = protocol.network
        exact = net.unbroken_form if _ties_matter(protocol) else net.form
        real = net.real_form if protocol.noisy else None
        layout, blocks = lay_out(exact, real), exact.block_of[: net.size]
        schedule = np.argsort(blocks, kind="stable"), np.cumsum(np.bincount(blocks))
        self._tables = Tables(*layout[:3], exact.rows, exact.gate_starts)
        real_rows = real.rows if real else None
        self._kinds = layout.targets, real_rows, None if protocol.asynchronous else schedule
        self._size, self._sum_type = net.size, layout.sum_type
        self._patterns = to_words(protocol.patterns)
        gates = 2 * (len(exact.weights) - exact.indptr[net.size])
        self.cost: float = 10 * net.size + layout.flip_cost + gates + 2 * self._patterns.size

    def advance(self, stretch: Stretch, batch: Batch) -> tuple[Words, Records]:
        """Return the batch's new states and records. Copy first: a cluster may run a task twice."""
        states, scratch = batch.states.copy(), Scratch.of(self._tables, self._sum_type)
        records = _empty_records(stretch, batch, self._size, len(self._patterns))
        runs = self._patterns, batch.streams, states
        advance(self._tables, *self._kinds, stretch, *runs, scratch, records)
        return states, records


def _empty_records(stretch: Stretch, batch: Batch, size: int, patterns: int) -> Records:
    runs, times = len(batch.states), len(stretch.gains) + 1
    distances = np.empty((runs, times, patterns), np.int32)
    return Records(np.zeros((times, size), np.uint16), distances, np.full(runs, -1))


def _ties_matter(protocol: Protocol) -> bool:
    """Whether noisy updates must recognise ties. A coin toss is the same as a field of nearly 0."""
    if not protocol.noisy:
        return False
    rounding = protocol.network.real_form.rounding.max()
    return any(
        noise.tie_noise != 0.5 or noise.temperature * _NEGLIGIBLE <= rounding
        for noise in protocol.noises
    )
