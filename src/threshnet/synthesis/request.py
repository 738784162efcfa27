"""What was asked for: series of states, laid out as transitions."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from threshnet.network.states import Coding, States, from_bits
from threshnet.runtime.arrays import Integers, Spins
from threshnet.synthesis.transition_graph import Chart


class Series(NamedTuple):
    """`copies` sequences or cycles of one `length`, and how messages refer to their rows."""

    copies: int
    length: int
    closed: bool
    place: Callable[[int], str]


@dataclass(frozen=True, eq=False)
class Request(Chart):
    """A chart with the user's words for it."""

    series: tuple[Series, ...]
    names: tuple[str, ...]
    coding: Coding

    @functools.cached_property
    def starts(self) -> Integers:
        """The first row of each series, and then the number of rows."""
        copies, lengths, _, _ = zip(*self.series, strict=True)
        return np.append(0, np.cumsum(np.repeat(lengths, copies)))

    def rows_where(self, chosen: Callable[[Series], bool]) -> Integers:
        """The rows of some of the series."""
        sizes = [run.copies * run.length for run in self.series]
        return np.flatnonzero(np.repeat([chosen(run) for run in self.series], sizes))

    def place(self, row: int) -> str:
        """Where a state was given, in words."""
        for run in self.series:
            if row < (rows := run.copies * run.length):
                break
            row -= rows
        return run.place(row)

    def describe(self, transition: int) -> str:
        """A transition, in words."""
        source, target = int(self.sources[transition]), int(self.targets[transition])
        after = "itself" if source == target else self.place(target)
        return f"{self.place(source)} -> {after}"

    def with_hidden(self, values: Spins) -> "Request":
        """The same with more neurons, called h0, h1, ..., that take these values."""
        count = values.shape[1]
        fresh = (f"h{k}" for k in range(count + len(self.names)) if f"h{k}" not in self.names)
        names = self.names + tuple(fresh)[:count]
        return replace(self, states=np.hstack([self.states, values]), names=names)

    def as_given(self) -> tuple[States, ...]:
        """Each series in the user's coding."""
        states = from_bits(self.states > 0, self.coding)
        states.flags.writeable = False
        ends = itertools.accumulate(run.copies * run.length for run in self.series)
        stacks = (
            states[end - run.copies * run.length : end].reshape(run.copies, run.length, self.size)
            for run, end in zip(self.series, ends, strict=True)
        )
        return tuple(itertools.chain.from_iterable(stacks))


def laid_out(
    states: Spins, series: Sequence[Series], names: Sequence[str], coding: Coding, self_dual: bool
) -> Request:
    """The request in which each state leads to the next of its series."""
    copies, lengths, closed, _ = zip(*series, strict=True)
    ends = np.cumsum(each := np.repeat(lengths, copies)) - 1
    following = np.arange(1, len(states) + 1)
    following[ends] = np.where(np.repeat(closed, copies), ends + 1 - each, -1)
    sources = np.flatnonzero(following >= 0)
    links = sources, following[sources]
    return Request(states, *links, self_dual, tuple(series), tuple(names), coding)
