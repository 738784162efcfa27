"""Attractors of asynchronous dynamics, which are sets of states that come in no fixed order."""

import contextlib
import functools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.cycles import Cycles
from threshnet.errors import Undecided
from threshnet.network import IntegerForm, Network
from threshnet.network.states import Coding, States, to_text
from threshnet.network.subcube import Subcube
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.bits import Packed, pack, packed_to_words, text_order, to_words
from threshnet.runtime.clock import Deadline
from threshnet.runtime.values import ByValue

if TYPE_CHECKING:
    from threshnet.dynamics.asynchronous.extent import Extent

_MOST_VALUES = 1 << 27  # in the list of one set's states, which then takes a gigabyte
_MOST_EXPORTED = 1000  # states of one set; a table or JSON gives a larger set by its subcube


@dataclass(frozen=True, eq=False)
class StateSet(ByValue):
    """A complex attractor: several states that all reach each other, and reach nothing else.

    One of its states determines it. All else is computed when it is first asked for.

    Attributes
    ----------
    network
        The network that has it.
    member
        A state that is proved to lie in it.
    """

    network: Network
    member: Bits

    def by_least_state(self) -> "StateSet":
        """The same attractor, whose `member` is its least state if that is quick to find."""
        least = self.extent.least_if_quick()
        if least is None:
            return self
        found = StateSet(self.network, least.view(np.bool_))
        vars(found).update(size=self.size, subcube=self.subcube)
        return found

    def measured(self, deadline: Deadline) -> "StateSet":
        """The same attractor, with None as its size or subcube if these are not found in time."""
        from threshnet.dynamics.asynchronous.extent import Extent
        from threshnet.dynamics.asynchronous.rules import rules_of

        known = vars(self)  # where the cached properties are
        if not known.keys() >= {"size", "subcube"}:
            with contextlib.suppress(Undecided):
                deadline.check()
                extent = Extent(rules_of(self.network.form), self.member.view(np.int8), deadline)
                known["subcube"] = _as_subcube(extent.subcube)
                known["size"] = extent.size
        found = StateSet(self.network, self.member)
        vars(found).update({"size": None, "subcube": None} | known)
        return found

    @property
    def extent(self) -> "Extent":
        """The attractor as the kernels see it: its hull, the rules there, and its states."""
        return _extent(self.network.form, self.member.tobytes())

    @functools.cached_property
    def size(self) -> int | None:
        """The number of states, or None if they cannot be counted."""
        return self.extent.size

    @functools.cached_property
    def subcube(self) -> Subcube | None:
        """The smallest subcube that holds the attractor, or None if that cannot be proved."""
        return _as_subcube(self.extent.subcube)

    def bits(self) -> Bits | None:
        """All of the states in the order of their text, or None if they do not fit."""
        if self.size is None or self.size * self.network.size > _MOST_VALUES:
            return None
        varying = self.extent.states().view(np.bool_)
        states = np.repeat(self.member[None], self.size, axis=0)
        states[:, self.extent.nodes] = varying[text_order(to_words(varying))]
        return states

    @property
    def activity(self) -> Floats:
        """The long-run share of time that each node is on, with NaN where that is unknown."""
        return self.activity_of(np.arange(self.network.size), Deadline(None))

    def activity_of(self, nodes: Integers, deadline: Deadline) -> Floats:
        """The `activity` of some nodes. What the deadline leaves unknown is tried again later."""
        from threshnet.dynamics.markov.activity import long_run_activity

        shares, untried = self._shares
        if untried[nodes].any():
            wanted = np.zeros_like(untried)
            wanted[nodes] = untried[nodes]
            found = long_run_activity(self.extent, self.member, wanted, deadline)
            np.copyto(shares, found, where=np.isnan(shares))
            untried &= np.isnan(shares) & (deadline.expired | ~wanted)
        return shares[nodes]

    @functools.cached_property
    def _shares(self) -> tuple[Floats, Bits]:
        """The activity as far as it is known, and the nodes for which it has yet to be sought."""
        return np.full(self.network.size, np.nan), np.ones(self.network.size, np.bool_)


def _as_subcube(values: NDArray[np.int8] | None) -> Subcube | None:
    return None if values is None else Subcube.from_values(values)


@functools.lru_cache(maxsize=256)  # to keep one for each of a million attractors would not fit
def _extent(form: IntegerForm, member: bytes) -> "Extent":
    from threshnet.dynamics.asynchronous.extent import Extent
    from threshnet.dynamics.asynchronous.rules import rules_of

    return Extent(rules_of(form), np.frombuffer(member, np.int8))


@dataclass(frozen=True, eq=False)
class StateSets(ByValue):
    """Many asynchronous attractors. The fixed points, which may be millions, take one row each.

    Attributes
    ----------
    members
        One state of each attractor, stored as a cycle of period 1.
    complex
        The attractors that have several states, by their positions.
    timeout
        That of the call that found the attractors. `activity` and `measured` each get it anew.
    """

    members: Cycles
    complex: Mapping[int, StateSet]
    timeout: float | None = field(default=None, compare=False)

    @classmethod
    def of(
        cls, size: int, fixed: Packed, sets: Iterable[StateSet], timeout: float | None = None
    ) -> "StateSets":
        """Join packed fixed points of `size` nodes with sets, in the order of their members."""
        sets = list(sets)
        members = np.array([found.member for found in sets], np.bool_).reshape(-1, size)
        packed = np.concatenate((pack(members), fixed))
        order = text_order(packed_to_words(packed))
        places = (order < len(sets)).nonzero()[0].tolist()
        ordered = Cycles(size, packed[order], np.arange(len(packed) + 1))
        return cls(ordered, {place: sets[order[place]] for place in places}, timeout)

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
        sets = {place: self.complex[chosen[place]] for place in places}
        return StateSets(self.members.take(chosen), sets, self.timeout)

    def measured(self) -> "StateSets":
        """The same attractors for a table. Sizes and subcubes that take too long are None."""
        if self.timeout is None:
            return self
        deadline = Deadline(self.timeout)
        sets = {place: found.measured(deadline) for place, found in self.complex.items()}
        return StateSets(self.members, sets, self.timeout)

    def activity(self, nodes: Integers) -> Floats:
        """For each attractor, the share of time that each of the nodes is on; NaN if unknown."""
        shares, deadline = self.members.activity(nodes), Deadline(self.timeout)
        for place, found in self.complex.items():
            shares[place] = found.activity_of(nodes, deadline)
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
