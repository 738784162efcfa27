"""The transitions that the user asked for, with the labels that error messages need."""

import functools
import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from threshnet.network.states import Coding, States, from_bits
from threshnet.runtime.arrays import Integers, Spins
from threshnet.synthesis.transition_graph import TransitionGraph


class Series(NamedTuple):
    """`copies` sequences of one `length`, or cycles if `closed`. `place` names their rows."""

    copies: int
    length: int
    closed: bool
    place: Callable[[int], str]


@dataclass(frozen=True, eq=False)
class Request(TransitionGraph):
    """A transition graph with the user's series, node names and coding.

    Once missing values are filled in, `missing` has the row and the node of each. No
    two of the `distinct_rows` may be filled in to become the same state.
    """

    series: tuple[Series, ...]
    names: tuple[str, ...]
    coding: Coding
    missing: Integers = field(default_factory=lambda: np.empty((0, 2), np.int64), kw_only=True)
    distinct_rows: Integers = field(default_factory=lambda: np.empty(0, np.int64), kw_only=True)

    @functools.cached_property
    def starts(self) -> Integers:
        """The first row of each series, and then the number of rows."""
        copies, lengths, _, _ = zip(*self.series, strict=True)
        return np.append(0, np.cumsum(np.repeat(lengths, copies)))

    def rows_where(self, chosen: Callable[[Series], bool]) -> Integers:
        """The rows of the series for which `chosen` is true."""
        sizes = [run.copies * run.length for run in self.series]
        return np.flatnonzero(np.repeat([chosen(run) for run in self.series], sizes))

    def place(self, row: int) -> str:
        """Say where the user gave a state, such as "row 2 of cycle 0"."""
        return place_among(self.series, row)

    def describe(self, transition: int) -> str:
        """Name a transition by its two states, such as "row 2 -> row 3"."""
        source, target = int(self.sources[transition]), int(self.targets[transition])
        after = "itself" if source == target else self.place(target)
        return f"{self.place(source)} -> {after}"

    def filled(self, states: Spins) -> "Request":
        """The request with these complete states in place of its own."""
        return replace(self, states=states, missing=np.argwhere(self.states == 0))

    def unfilled(self) -> "Request":
        """The request in which the values that were filled in are missing again."""
        states = self.states.copy()
        states[tuple(self.missing.T)] = 0
        return replace(self, states=states, missing=self.missing[:0])

    def with_hidden(self, values: Spins) -> "Request":
        """Add hidden nodes, named h0, h1, ..., that take these values."""
        count = values.shape[1]
        fresh = (f"h{k}" for k in itertools.count() if f"h{k}" not in self.names)
        names = self.names + tuple(itertools.islice(fresh, count))
        return replace(self, states=np.hstack([self.states, values]), names=names)

    def as_given(self) -> tuple[States, ...]:
        """The states of each series, in the user's coding."""
        states = from_bits(self.states > 0, self.coding)
        states.flags.writeable = False
        ends = itertools.accumulate(run.copies * run.length for run in self.series)
        stacks = (
            states[end - run.copies * run.length : end].reshape(run.copies, run.length, self.size)
            for run, end in zip(self.series, ends, strict=True)
        )
        return tuple(itertools.chain.from_iterable(stacks))


def place_among(series: Sequence[Series], row: int) -> str:
    """Say where a row is, counting through all the series."""
    for run in series:
        if row < (rows := run.copies * run.length):
            break
        row -= rows
    return run.place(row)


def request_from_series(
    states: Spins, series: Sequence[Series], names: Sequence[str], coding: Coding, self_dual: bool
) -> Request:
    """Build the request in which each state leads to the next state of its series."""
    copies, lengths, closed, _ = zip(*series, strict=True)
    ends = np.cumsum(each := np.repeat(lengths, copies)) - 1
    following = np.arange(1, len(states) + 1)
    following[ends] = np.where(np.repeat(closed, copies), ends + 1 - each, -1)
    sources = np.flatnonzero(following >= 0)
    links = sources, following[sources]
    return Request(states, *links, self_dual, tuple(series), tuple(names), coding)
