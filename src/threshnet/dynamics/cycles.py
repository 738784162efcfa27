"""Attractors, kept in flat arrays so that millions cost little, and the results that list them."""

import abc
import functools
import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar, overload

import numpy as np
from numpy.typing import NDArray

from threshnet.network import Network
from threshnet.network.states import Coding, States, from_bits, to_text
from threshnet.results import Result, counted, network_fields
from threshnet.runtime.arrays import Bits, Integers, Words
from threshnet.runtime.bits import Packed, pack, packed_to_words, sort_keys, unpack

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Cycles:
    """Many cycles of states. Each starts at its least state as text.

    Attributes
    ----------
    size
        The number of neurons.
    packed
        One state a row, as `runtime.bits.pack` gives it, so that bytes compare as the text does.
    starts
        Cycle k has the rows from `starts[k]` up to `starts[k + 1]`.
    """

    size: int
    packed: Packed
    starts: Integers

    @classmethod
    def of(cls, size: int, cycles: Iterable[Bits]) -> "Cycles":
        """The distinct cycles among (period, size) arrays that start anywhere, by least state."""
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
        return self.packed[:, nodes // 8] >> (7 - nodes % 8).astype(np.uint8) & 1 == 1

    def mirrored(self) -> "Cycles":
        """With every node reversed. The cycles then need not start at their least states."""
        return Cycles(self.size, self.packed ^ pack(np.ones(self.size, np.bool_)), self.starts)

    def states(self, coding: Coding, cycle: int | None = None) -> States:
        """Like `bits`, but in a coding, and read-only."""
        states = from_bits(self.bits(cycle), coding)
        states.flags.writeable = False
        return states

    def take(self, chosen: Integers, turns: Integers | None = None) -> "Cycles":
        """The chosen cycles in that order, each turned on by so many steps."""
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


@dataclass(frozen=True, eq=False, repr=False)
class Attractor:
    """A fixed point or a cycle.

    Attributes
    ----------
    network
        The network that has it.
    states
        (period, N), in the network's coding, starting at the least state as text.
    """

    network: Network
    states: States

    @property
    def period(self) -> int:
        """The number of states; 1 for a fixed point."""
        return len(self.states)

    @property
    def active(self) -> list[list[str]]:
        """For each state, the names of the nodes that are on."""
        return [[self.network.names[i] for i in np.flatnonzero(s > 0)] for s in self.states]

    def __repr__(self) -> str:
        own = (f", {key}={value!r}" for key, value in list(vars(self).items())[2:])
        shown = " ".join(to_text(self.states[:4])) + " ..." * (self.period > 4)
        return f"{type(self).__name__}(period={self.period}{''.join(own)}, states={shown})"


Kind = TypeVar("Kind", bound=Attractor)


class Attractors(Sequence[Kind]):
    """A sequence that builds each attractor when it is asked for."""

    def __init__(
        self, network: Network, cycles: Cycles, build: Callable[[int, States], Kind]
    ) -> None:
        self._network, self._cycles, self._build = network, cycles, build

    def __len__(self) -> int:
        return len(self._cycles)

    @overload
    def __getitem__(self, index: int) -> Kind: ...
    @overload
    def __getitem__(self, index: slice) -> list[Kind]: ...
    def __getitem__(self, index: int | slice) -> Kind | list[Kind]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[number] for number in chosen]
        return self._build(chosen, self._cycles.states(self._network.coding, chosen))

    def __repr__(self) -> str:
        more = [f"... {len(self) - 10:,} more"] if len(self) > 10 else []
        return "[" + ",\n ".join([*map(repr, self[:10]), *more]) + "]"


@dataclass(frozen=True, eq=False, repr=False)
class AttractorResult(Result):
    """What the landscape, the search and the sample share: a list of attractors.

    Attributes
    ----------
    network
        The network that was analysed.
    cycles
        The attractors' states in flat arrays, in the order of `attractors`.
    """

    network: Network
    cycles: Cycles

    @abc.abstractmethod
    def columns(self) -> dict[str, NDArray[Any]]:
        """What is known of the attractors besides their states: one array for each quantity."""

    @property
    def periods(self) -> Integers:
        """The period of each attractor."""
        return self.cycles.periods

    @property
    def fixed_point_count(self) -> int:
        """How many of the attractors are fixed points."""
        return int(np.count_nonzero(self.periods == 1))

    @property
    def cycle_count(self) -> int:
        """How many of the attractors have a period above 1."""
        return len(self.cycles) - self.fixed_point_count

    def census(self) -> str:
        """The fixed points and the cycles, counted in words."""
        fixed = counted(self.fixed_point_count, "fixed point")
        return f"{fixed} and {counted(self.cycle_count, 'cycle')}"

    def to_frame(self) -> "pd.DataFrame":
        """One row an attractor. `states` has its states as text, with spaces between them."""
        return self._preview(len(self.cycles))

    def to_dict(self) -> dict[str, Any]:
        """Everything as plain data, ready for JSON."""
        columns = {"period": self.periods} | self.columns()
        values = [column.tolist() for column in columns.values()]
        keys, rows = [*columns, "states"], zip(*values, self.cycles.texts(), strict=True)
        return self.overview() | {"attractors": [dict(zip(keys, row, strict=True)) for row in rows]}

    def overview(self) -> dict[str, Any]:
        """The entries of `to_dict` other than the list of attractors."""
        return {
            **network_fields(self.network),
            "fixed_points": self.fixed_point_count,
            "cycles": self.cycle_count,
            **self._totals(),
        }

    @abc.abstractmethod
    def _totals(self) -> dict[str, Any]:
        """The entries of `overview` that are particular to this kind of result."""

    def _preview(self, rows: int) -> "pd.DataFrame":
        import pandas as pd

        top = self.cycles.take(np.arange(min(rows, len(self.cycles))))
        columns = {name: column[:rows] for name, column in self.columns().items()}
        text, starts = " ".join(to_text(top.bits())), (top.starts * (top.size + 1)).tolist()
        states = [text[start : end - 1] for start, end in itertools.pairwise(starts)]
        numbers = np.arange(len(top))
        return pd.DataFrame(
            {"attractor": numbers, "period": top.periods, **columns, "states": states}
        )
