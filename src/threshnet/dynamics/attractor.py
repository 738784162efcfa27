"""One attractor as the user sees it, and a list of them that is cheap even for millions."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import TYPE_CHECKING, TypeVar, cast, overload

import numpy as np

from threshnet.dynamics.state_sets import StateSet
from threshnet.network import Network
from threshnet.network.states import States, from_bits, to_text
from threshnet.network.subcube import Subcube
from threshnet.runtime.arrays import Floats
from threshnet.runtime.values import ByValue

if TYPE_CHECKING:
    from threshnet.dynamics.attractor_result import AttractorResult

_STATES_SHOWN, _ATTRACTORS_SHOWN = 4, 10


@dataclass(frozen=True, eq=False, repr=False)
class Attractor(ByValue):
    """A set of states that the network never leaves, and in which it keeps returning to each.

    It is a fixed point, a cycle or, under asynchronous updates, a complex attractor: several
    states that are visited in no fixed order. Whatever is not proved about it is None.

    Attributes
    ----------
    network
        The network that has this attractor.
    """

    network: Network
    _content: States | StateSet

    @property
    def states(self) -> States | None:
        """The states, one in each row, in the network's coding.

        A cycle starts at its least state as text. A complex attractor has its states in the order
        of their text, or None if they are too many to list.
        """
        if not isinstance(self._content, StateSet):
            return self._content
        bits = self._content.bits()
        return None if bits is None else from_bits(bits, self.network.coding)

    @property
    def state(self) -> States:
        """One state of the attractor, which is known even if `states` is None."""
        if isinstance(self._content, StateSet):
            return from_bits(self._content.member, self.network.coding)
        first: States = self._content[0]
        return first

    @property
    def period(self) -> int | None:
        """The length of a cycle: 1 for a fixed point, and None for a complex attractor."""
        return None if isinstance(self._content, StateSet) else len(self._content)

    @property
    def size(self) -> int | None:
        """The exact number of states, or None if they cannot be counted."""
        return self._content.size if isinstance(self._content, StateSet) else len(self._content)

    @property
    def subcube(self) -> Subcube | None:
        """The smallest subcube that holds the attractor, or None if that is not proved.

        As text it has 1 for a node that is always on, 0 for one that is always off, and ? for
        one that varies.
        """
        if isinstance(self._content, StateSet):
            return self._content.subcube
        return Subcube.enclosing(self._content)

    @property
    def activity(self) -> Floats | None:
        """The long-run share of time that each node is on, or None if it cannot be computed."""
        content = self._content
        shares = content.activity if isinstance(content, StateSet) else (content > 0).mean(axis=0)
        return None if np.isnan(shares).any() else shares.copy()

    @property
    def active(self) -> list[list[str]] | None:
        """For each of `states`, the names of the nodes that are on."""
        if (states := self.states) is None:
            return None
        return [[self.network.names[i] for i in np.flatnonzero(state > 0)] for state in states]

    def __repr__(self) -> str:
        own = [
            f"{f.name}={getattr(self, f.name)!r}" for f in dataclasses.fields(self)[2:] if f.repr
        ]
        if isinstance(self._content, StateSet):
            size = self.size and Decimal(self.size)  # Python refuses to print a very long int
            parts = [*own, f"subcube={self.subcube}"]
            return f"{type(self).__name__}(size={size}, {', '.join(parts)})"
        shown = " ".join(to_text(self._content[:_STATES_SHOWN]))
        parts = [*own, f"states={shown}" + " ..." * (len(self._content) > _STATES_SHOWN)]
        return f"{type(self).__name__}(period={self.period}, {', '.join(parts)})"


Kind = TypeVar("Kind", bound=Attractor)


class Attractors(Sequence[Kind]):
    """The attractors of a result, as a sequence that builds each one when it is asked for."""

    def __init__(self, result: "AttractorResult") -> None:
        self._result = result

    def __len__(self) -> int:
        return len(self._result.listing)

    @overload
    def __getitem__(self, index: int) -> Kind: ...
    @overload
    def __getitem__(self, index: slice) -> list[Kind]: ...
    def __getitem__(self, index: int | slice) -> Kind | list[Kind]:
        chosen, result = range(len(self))[index], self._result
        if isinstance(chosen, range):
            return [self[number] for number in chosen]
        content = result.listing.states(result.network.coding, chosen)
        return cast("Kind", result._attractor(chosen, content))

    def first(self, count: int) -> list[Kind]:
        """The first attractors, to show them. Their sizes are sought within the call's `timeout`.

        Parameters
        ----------
        count
            The most attractors to give.
        """
        result, part = self._result, self._result._stretch(0, count)
        contents = (part.states(result.network.coding, number) for number in range(len(part)))
        return [cast("Kind", result._attractor(*each)) for each in enumerate(contents)]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Attractors):
            return NotImplemented
        if self._result == other._result:  # which spares building millions of attractors
            return True
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __hash__(self) -> int:
        return hash((len(self), *self[:1]))

    def __repr__(self) -> str:
        hidden = len(self) - _ATTRACTORS_SHOWN
        more = [f"... {hidden:,} more"] if hidden > 0 else []
        return "[" + ",\n ".join([*map(repr, self.first(_ATTRACTORS_SHOWN)), *more]) + "]"
