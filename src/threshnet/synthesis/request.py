"""What was asked for: series of states, laid out as transitions."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from threshnet.network.states import Coding, States, from_bits
from threshnet.synthesis.chart import Chart
from threshnet.synthesis.cube import Integers, Spins


class Series(NamedTuple):
    """A sequence or a cycle, as a run of `Request.states`, and how messages refer to it."""

    title: str
    labels: Sequence[object]
    closed: bool

    def place(self, row: int) -> str:
        """A row, in words."""
        label = self.labels[row]
        words = label if isinstance(label, str) else f"row {label}"
        return f"{words} of {self.title}" if self.title else words


@dataclass(frozen=True, eq=False)
class Request(Chart):
    """A chart with the user's words for it."""

    series: tuple[Series, ...]
    names: tuple[str, ...]
    coding: Coding

    @functools.cached_property
    def starts(self) -> Integers:
        """The first row of each series, and then the number of rows."""
        return np.cumsum([0, *(len(series.labels) for series in self.series)])

    def place(self, row: int) -> str:
        """Where a state was given, in words."""
        number = int(np.searchsorted(self.starts, row, side="right")) - 1
        return self.series[number].place(row - int(self.starts[number]))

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
        return tuple(states[start:end] for start, end in itertools.pairwise(self.starts.tolist()))


def laid_out(
    states: Spins, series: Sequence[Series], names: Sequence[str], coding: Coding, self_dual: bool
) -> Request:
    """The request in which each state leads to the next of its series."""
    lengths = np.array([len(run.labels) for run in series])
    ends = np.cumsum(lengths) - 1
    following = np.arange(1, len(states) + 1)
    following[ends] = np.where([run.closed for run in series], ends + 1 - lengths, -1)
    sources = np.flatnonzero(following >= 0)
    links = sources, following[sources]
    return Request(states, *links, self_dual, tuple(series), tuple(names), coding)
