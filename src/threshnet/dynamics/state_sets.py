"""Attractors of asynchronous dynamics, which are sets of states that come in no fixed order."""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.dynamics.cycles import Cycles
from threshnet.network import Network
from threshnet.network.states import Coding, States, to_text
from threshnet.network.subcube import Subcube
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.bits import Packed, pack, unpack
from threshnet.runtime.values import ByValue

_MOST_EXPORTED = 1000  # states of one set; a table or JSON gives a larger set by its subcube


@dataclass(frozen=True, eq=False)
class StateSet(ByValue):
    """A complex attractor: several states that all reach each other, and reach nothing else.

    Attributes
    ----------
    network
        The network that has it.
    member
        One of its states. If `packed` is known, this is the least state as text.
    size
        The number of states, or None if they could not be counted.
    subcube
        The smallest subcube that holds it, or None if that is not proved.
    packed
        All of its states in the order of their text, packed as in `Cycles`, or None if they do
        not fit.
    """

    network: Network
    member: Bits
    size: int | None
    subcube: Subcube | None
    packed: Packed | None

    @classmethod
    def of(cls, network: Network, states: ArrayLike) -> "StateSet":
        """Build the set from a list of all of its states."""
        bits = np.unique(network.bits(states), axis=0)
        return cls(network, bits[0], len(bits), Subcube.enclosing(bits), pack(bits))

    def bits(self) -> Bits | None:
        """All of the states as booleans, or None if they do not fit."""
        if self.packed is None:
            return None
        return unpack(self.packed, self.network.size)

    @functools.cached_property
    def activity(self) -> Floats:
        """The long-run share of time that each node is on, with NaN where that is unknown."""
        # The states are not visited equally often, so a node that varies needs their stationary
        # distribution.
        if self.subcube is None:
            return np.full(self.network.size, np.nan)
        return np.where(self.subcube.free, np.nan, self.member)


@dataclass(frozen=True, eq=False)
class StateSets(ByValue):
    """Many asynchronous attractors. The fixed points, which may be millions, take one row each.

    Attributes
    ----------
    members
        One state of each attractor, stored as a cycle of period 1.
    complex
        The attractors that have several states, by their positions.
    """

    members: Cycles
    complex: Mapping[int, StateSet]

    @classmethod
    def of(cls, size: int, fixed: Packed, sets: Iterable[StateSet]) -> "StateSets":
        """Join packed fixed points of `size` nodes with sets, in the order of their members."""
        sets = list(sets)
        members = np.array([found.member for found in sets], np.bool_).reshape(-1, size)
        packed = np.concatenate((pack(members), fixed))
        ordered = Cycles.distinct(size, packed, np.arange(len(packed) + 1))
        places = ordered.find(members)
        return cls(ordered, dict(sorted(zip(places.tolist(), sets, strict=True))))

    def __len__(self) -> int:
        return len(self.members)

    @property
    def periods(self) -> NDArray[Any]:
        """1 for each fixed point, and None for each complex attractor."""
        return self._ones_except(dict.fromkeys(self.complex))

    @property
    def sizes(self) -> NDArray[Any]:
        """The number of states in each attractor, or None where that is unknown."""
        return self._ones_except({place: found.size for place, found in self.complex.items()})

    def states(self, coding: Coding, position: int) -> States | StateSet:
        """One attractor: a complex one as its set, and a fixed point as its one state."""
        return self.complex.get(position) or self.members.states(coding, position)

    def take(self, chosen: Integers) -> "StateSets":
        """The attractors at the chosen positions, in that order."""
        places = np.flatnonzero(np.isin(chosen, list(self.complex))).tolist()
        return StateSets(self.members.take(chosen), {p: self.complex[chosen[p]] for p in places})

    def activity(self, nodes: Integers) -> Floats:
        """For each attractor, the share of time that each of the nodes is on; NaN if unknown."""
        shares = self.members.activity(nodes)
        for place, found in self.complex.items():
            shares[place] = found.activity[nodes]
        return shares

    def descriptions(self) -> dict[str, NDArray[Any]]:
        """The columns with which a table of these attractors begins."""
        subcubes = np.array(to_text(self.members.bits()), object)
        for place, found in self.complex.items():
            subcubes[place] = found.subcube and str(found.subcube)
        return {"period": self.periods, "size": self.sizes, "subcube": subcubes}

    def texts(self) -> list[list[str] | None]:
        """Each attractor's states as text, or None where they are too many for a table."""
        texts: list[list[str] | None] = [*self.members.texts()]
        for place, found in self.complex.items():
            bits = found.bits() if found.size and found.size <= _MOST_EXPORTED else None
            texts[place] = None if bits is None else to_text(bits)
        return texts

    def joined_texts(self) -> list[str | None]:
        """Like `texts`, with spaces between the states of an attractor."""
        return [None if states is None else " ".join(states) for states in self.texts()]

    def _ones_except(self, values: Mapping[int, int | None]) -> NDArray[Any]:
        fits = all(value is not None and value < 2**63 for value in values.values())
        column = np.ones(len(self), np.int64 if fits else object)
        column[list(values)] = list(values.values())
        return column
