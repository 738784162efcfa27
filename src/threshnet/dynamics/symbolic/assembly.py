"""Turning the finished starts of the parts into the cycles and basins of the whole network."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.simulation.simulator import Batch, Simulator
from threshnet.dynamics.simulation.tally import distinct_states, unroll
from threshnet.dynamics.symbolic.budget import Budget
from threshnet.dynamics.symbolic.keys import count_type, counts_in, values_in
from threshnet.dynamics.symbolic.parts import Unrolled
from threshnet.dynamics.symbolic.plan import Plan
from threshnet.errors import TooLarge
from threshnet.network.integer_form import IntegerForm
from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.bits import from_numbers, from_words, text_order, to_words, word_count
from threshnet.runtime.memory import require_memory

_VALUES_PER_BATCH = 1 << 22  # states times nodes
_EXTRA_STEPS = 16
_FEW_MERGED = 0.97  # if a larger share of the starts is left, further steps are not worth it
_SHORT_RUN = 256  # steps; every start on a short cycle may as well find the cycle for itself
_MOST_STATES = 1 << 24  # on all attractors together; listing them takes about a minute
_BYTES_PER_START = 250, 48  # for each start, and for each word of its state


class Starts(NamedTuple):
    """States of the whole network, each of which stands for some starts that end as it does."""

    words: Words
    counts: NDArray[Any]


class Assembler:
    """Collects the finished starts of one part after another."""

    def __init__(self, form: IntegerForm, network: Unrolled, free: int, budget: Budget) -> None:
        self._form, self._network, self._budget = form, network, budget
        self._size, self._batch = form.node_count, max(64, _VALUES_PER_BATCH // form.node_count)
        self._kind = count_type(free)
        self._idle = free - len(network.inputs)  # start values on which nothing has depended so far
        self._parts: list[tuple[Plan, Starts]] = []

    def add(self, plan: Plan, finished: Iterable[Words]) -> None:
        """Take the finished rows of a part."""
        variables, words, counts = plan.part.variables, list[Words](), []
        for rows in finished:
            _require_starts(self._form, sum(map(len, words)), self._budget)
            values, count = values_in(rows, len(variables)), counts_in(rows, len(variables))
            for image in (values, ~values)[: 1 + plan.mirrored]:
                words.append(self._placed(image, variables))
                counts.append(count >> plan.mirrored)
        starts = Starts(np.concatenate(words), np.concatenate(counts))
        kept, sums = self._thinned(starts, plan.part.outputs)
        self._parts.append((plan, Starts(kept, sums.astype(self._kind))))
        self._idle -= len(variables) - plan.part.input_count

    def landscape(self) -> tuple[Cycles, NDArray[Any]]:
        """The cycles and their basins, as a `Landscape` holds them."""
        starts = self._combined()
        least, periods = self._ends(starts.words)
        kept, labels = distinct_states(least)
        basins = _summed(starts.counts, labels, len(kept)) << self._idle
        self._budget.check()
        order = text_order(least[kept])
        order = order[np.argsort(-_sortable(basins)[order], kind="stable")]
        require_states(self._form, int(periods[kept].sum()), self._budget)
        cycles = unroll(self._form, least[kept[order]], periods[kept[order]], self._budget.deadline)
        basins = basins[order]
        for array in cycles.packed, cycles.starts, basins:
            array.flags.writeable = False
        return cycles, basins

    def _thinned(self, starts: Starts, outputs: list[int]) -> Starts:
        """Merge the starts from which the outputs come to be the same at the same time."""
        mask = self._placed(np.ones((1, len(outputs)), np.bool_), outputs)
        later, stride = starts.words, self._network.steps + _EXTRA_STEPS
        while True:
            later = self._stepped(later, stride)
            kept, labels = distinct_states(later & mask)
            starts = Starts(starts.words[kept], _summed(starts.counts, labels, len(kept)))
            if len(kept) > _FEW_MERGED * len(later):
                return starts
            later = later[kept]

    def _combined(self) -> Starts:
        """Every choice of one start from each part, on whose inputs the parts agree."""
        inputs = self._network.inputs
        everything = np.arange(1 << len(inputs))
        choices, totals = [], np.ones(len(everything), np.int64)
        for plan, starts in self._parts:
            own = plan.part.variables[: plan.part.input_count]
            solved = _numbers(starts.words, own)
            sizes = np.bincount(solved, minlength=len(plan.alike))
            wanted = plan.alike[_numbers(everything[:, None], list(map(inputs.index, own)))]
            firsts = np.cumsum(sizes) - sizes
            choices.append((np.argsort(solved, kind="stable"), firsts, sizes, wanted))
            totals *= sizes[wanted]
            require_states(self._form, int(totals.sum()), self._budget)

        numbers = everything
        counts: NDArray[Any] = np.ones(len(everything), self._kind)
        words = np.concatenate(
            [self._placed(from_numbers(some, len(inputs)), inputs) for some in self._cut(numbers)]
        )
        without_inputs = ~words[-1]
        for (_, starts), (order, firsts, sizes, wanted) in zip(self._parts, choices, strict=True):
            self._budget.check()
            solved = wanted[numbers]
            old = np.repeat(np.arange(len(numbers)), sizes[solved])
            offsets = firsts[solved] + sizes[solved] - np.cumsum(sizes[solved])
            new = order[offsets[old] + np.arange(len(old))]
            words = words[old] | starts.words[new] & without_inputs
            numbers, counts = numbers[old], counts[old] * starts.counts[new]
        return Starts(words, counts)

    def _ends(self, starts: Words) -> tuple[Words, Integers]:
        """The least state and the period of the cycle that each start reaches."""
        least, periods = self._followed(starts, _SHORT_RUN)
        # A long cycle is followed once, and the other starts that reach it are looked up in it.
        pending = np.flatnonzero(periods == 0)
        states, count = least[pending], 1  # an unfinished run gives one of its late states
        while len(pending):
            found, lengths = self._followed(states[:count], _MOST_STATES)
            if not lengths.all():
                raise TooLarge(f"A run reaches no cycle within {_MOST_STATES:,} steps.")
            least[pending[:count]], periods[pending[:count]] = found, lengths
            kept, _ = distinct_states(found)
            require_states(self._form, int(lengths[kept].sum()), self._budget)
            cycles = unroll(self._form, found[kept], lengths[kept], self._budget.deadline)
            pending, states = pending[count:], states[count:]
            owners = np.concatenate(
                [cycles.find(from_words(some, self._size)) for some in self._cut(states)]
            )
            on = owners >= 0
            alike = kept[owners[on]]
            least[pending[on]], periods[pending[on]] = found[alike], lengths[alike]
            pending, states, count = pending[~on], states[~on], 4 * count
            if not on.any():
                states = self._stepped(states, _SHORT_RUN)
        return least, periods

    def _followed(self, starts: Words, max_steps: int) -> tuple[Words, Integers]:
        simulator = Simulator(self._form, asynchronous=False, max_steps=max_steps)
        each, no_streams = simulator.runs_per_batch(len(starts)), np.zeros((0, 1), np.uint64)
        batches = (Batch(k, starts[k : k + each], no_streams) for k in range(0, len(starts), each))
        least, periods = np.empty_like(starts), np.empty(len(starts), np.int64)
        threads = self._budget.threads if len(starts) > self._batch else 1
        for first, states, lengths in simulator.follow(batches, threads=threads, client=None):
            self._budget.check()
            least[first : first + len(states)] = states
            periods[first : first + len(states)] = lengths
        return least, periods

    def _stepped(self, states: Words, times: int) -> Words:
        batches = (from_words(some, self._size) for some in self._cut(states))
        return np.concatenate([to_words(self._form.step(bits, times)) for bits in batches])

    def _cut(self, rows: NDArray[Any]) -> Iterator[NDArray[Any]]:
        """At least one batch of rows, with a look at the deadline before each."""
        for first in range(0, max(1, len(rows)), self._batch):
            self._budget.check()
            yield rows[first : first + self._batch]

    def _placed(self, values: Bits, nodes: list[int]) -> Words:
        """States in which some nodes have the given values, and all others are off."""
        states = np.zeros((len(values), self._size), np.bool_)
        states[:, nodes] = values
        return to_words(states)


def require_states(
    form: IntegerForm,
    count: int,
    budget: Budget,
    reason: str = "The attractors are too many or too long",
) -> None:
    """Raise `TooLarge` unless so many states of attractors can be listed."""
    if count > _MOST_STATES:
        raise TooLarge(f"{reason}, and merging lists at most {_MOST_STATES:,} of their states.")
    _require_starts(form, count, budget)


def _require_starts(form: IntegerForm, count: int, budget: Budget) -> None:
    each = _BYTES_PER_START[0] + _BYTES_PER_START[1] * word_count(form.node_count)
    require_memory(count * each, f"Following {count:,} starts to their attractors")
    budget.require(count * (form.size + 10.0 * len(form.weights)))


def _summed(counts: NDArray[Any], labels: Integers, label_count: int) -> NDArray[Any]:
    sums = np.zeros(label_count, counts.dtype)
    np.add.at(sums, labels, counts)
    return sums


def _sortable(counts: NDArray[Any]) -> Integers:
    """Numbers in the same order. Python integers sort slowly, and many attractors share a basin."""
    if counts.dtype != object:
        return counts
    ranks = {count: rank for rank, count in enumerate(sorted(set(counts)))}
    return np.fromiter(map(ranks.__getitem__, counts), np.int64, len(counts))


def _numbers(words: NDArray[Any], nodes: list[int]) -> Integers:
    """For each state, the values of some nodes as the bits of a number."""
    numbers = np.zeros(len(words), np.int64)
    for bit, node in enumerate(nodes):
        numbers |= (words[:, node // 64].view(np.int64) >> node % 64 & 1) << bit
    return numbers
