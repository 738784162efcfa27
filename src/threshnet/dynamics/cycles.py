"""Fixed points and cycles, kept in flat arrays so that millions cost little."""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.network.states import Coding, States, from_bits, to_text
from threshnet.runtime.arrays import Bits, Floats, Integers, Words
from threshnet.runtime.bits import Packed, pack, packed_to_words, sort_keys, unpack
from threshnet.runtime.values import ByValue


@dataclass(frozen=True, eq=False)
class Cycles(ByValue):
    """Many cycles of states. Each starts at its least state as text.

    Attributes
    ----------
    size
        The number of nodes.
    packed
        One state in each row, as `runtime.bits.pack` gives it. The bytes sort as the text does.
    starts
        Cycle k has the rows from `starts[k]` up to `starts[k + 1]`.
    """

    size: int
    packed: Packed
    starts: Integers

    @classmethod
    def of(cls, size: int, cycles: Iterable[Bits]) -> "Cycles":
        """Sort cycles by their least states, and drop repeats. Each may start at any state."""
        arrays = [np.empty((0, size), np.bool_), *cycles]
        starts = np.cumsum([len(cycle) for cycle in arrays])
        return cls.distinct(size, pack(np.concatenate(arrays)), starts)

    @classmethod
    def distinct(cls, size: int, packed: Packed, starts: Integers) -> "Cycles":
        """Like `of`, for cycles that are already packed end to end."""
        if len(starts) == 1:
            return cls(size, packed, starts)
        ranks = np.unique(sort_keys(packed), return_inverse=True)[1]
        least = np.minimum.reduceat(ranks, starts[:-1])
        turns = np.flatnonzero(ranks == np.repeat(least, np.diff(starts))) - starts[:-1]
        chosen = np.unique(least, return_index=True)[1]
        return cls(size, packed, starts).take(chosen, turns[chosen])

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def periods(self) -> Integers:
        """The length of each cycle."""
        return np.diff(self.starts)

    @property
    def sizes(self) -> Integers:
        """The number of states in each cycle, which is its period."""
        return self.periods

    def bits(self, cycle: int | None = None) -> Bits:
        """The states of one cycle, or by default of all, end to end."""
        rows = slice(None) if cycle is None else slice(self.starts[cycle], self.starts[cycle + 1])
        return self.bits_at(rows)

    def bits_at(self, rows: slice | Integers) -> Bits:
        """Some of the states, by their positions among all states end to end."""
        return unpack(self.packed[rows], self.size)

    def words(self) -> Words:
        """All states end to end, as words."""
        return packed_to_words(self.packed)

    def least_words(self) -> Words:
        """The first state of each cycle, as words."""
        return packed_to_words(self.packed[self.starts[:-1]])

    def node_values(self, nodes: Integers) -> Bits:
        """The values of some nodes in all states, without unpacking the other nodes."""
        values: Bits = self.packed[:, nodes // 8] >> (7 - nodes % 8).astype(np.uint8) & 1 == 1
        return values

    def mirrored(self) -> "Cycles":
        """With every node reversed. The cycles then need not start at their least states."""
        return Cycles(self.size, self.packed ^ pack(np.ones(self.size, np.bool_)), self.starts)

    def states(self, coding: Coding, cycle: int | None = None) -> States:
        """Like `bits`, but in a coding, and read-only."""
        states = from_bits(self.bits(cycle), coding)
        states.flags.writeable = False
        return states

    def take(self, chosen: Integers, turns: Integers | None = None) -> "Cycles":
        """The cycles at the chosen positions. `turns` moves each one's start forward by steps."""
        periods = self.periods[chosen]
        starts = np.concatenate(([0], np.cumsum(periods)))
        steps = np.arange(starts[-1]) - np.repeat(starts[:-1], periods)
        if turns is not None:
            steps = (steps + np.repeat(turns, periods)) % np.repeat(periods, periods)
        return Cycles(
            self.size, self.packed[np.repeat(self.starts[chosen], periods) + steps], starts
        )

    def texts(self) -> list[list[str]]:
        """Each cycle's states as text."""
        states, starts = to_text(self.bits()), self.starts.tolist()
        return [states[start:end] for start, end in itertools.pairwise(starts)]

    def joined_texts(self) -> list[str]:
        """Like `texts`, with spaces between the states of a cycle."""
        text, starts = " ".join(to_text(self.bits())), (self.starts * (self.size + 1)).tolist()
        return [text[start : end - 1] for start, end in itertools.pairwise(starts)]

    def descriptions(self) -> dict[str, NDArray[Any]]:
        """The columns with which a table of these cycles begins."""
        return {"period": self.periods}

    def activity(self, nodes: Integers) -> Floats:
        """For each cycle, the share of its states in which each of the nodes is on."""
        on = self.node_values(nodes)
        if len(on) == len(self):
            return on.astype(np.float64)
        shares: Floats = np.add.reduceat(on, self.starts[:-1], dtype=np.float64)
        shares /= self.periods[:, None]
        return shares

    def find(self, states: Bits) -> Integers:
        """The cycle that each state lies on, or -1."""
        if not len(self):
            return np.full(len(states), -1)
        keys, owners = self._index
        wanted = sort_keys(pack(states))
        places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(keys[places] == wanted, owners[places], -1)

    @functools.cached_property
    def _index(self) -> tuple[NDArray[Any], Integers]:
        keys = sort_keys(self.packed)
        order = np.argsort(keys)
        return keys[order], np.repeat(np.arange(len(self)), self.periods)[order]
