"""Subcubes: the states in which some nodes have given values and the others are free."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.runtime.arrays import Bits

FREE = 2
"""In an array with one value for each node, this marks a free node. Off is 0 and on is 1."""

_CHARACTERS = np.frombuffer(b"01?", np.uint8)


@dataclass(frozen=True, repr=False)
class Subcube:
    """All the states in which some nodes have given values, while the other nodes are free.

    `str(subcube)` is its pattern. `state in subcube` tests one state, given as text or as an
    array in any coding, and `first <= second` tests whether one subcube lies within another.

    Attributes
    ----------
    pattern
        Character k is 1 if node k is on, 0 if it is off, and ? if it is free.

    Examples
    --------
    >>> subcube = Subcube.enclosing([[1, 0, 1, 0], [1, 1, 0, 0]])
    >>> str(subcube), subcube.size, "1110" in subcube
    ('1??0', 4, True)
    >>> subcube.fixed_nodes(["A", "B", "C", "D"])
    {'A': True, 'D': False}
    """

    pattern: str

    def __post_init__(self) -> None:
        if not isinstance(self.pattern, str) or self.pattern.strip("01?"):
            raise ValueError(
                f"A subcube is text with the characters 0, 1 and ?, got {self.pattern!r}."
            )

    @classmethod
    def from_values(cls, values: NDArray[np.integer]) -> "Subcube":
        """Build a subcube from an array like `values`.

        Parameters
        ----------
        values
            For each node, 0 if it is off, 1 if it is on, and 2 if it is free.
        """
        return cls(_CHARACTERS[values].tobytes().decode())

    @classmethod
    def enclosing(cls, states: ArrayLike) -> "Subcube":
        """Return the smallest subcube that holds the given states.

        Parameters
        ----------
        states
            One state or several rows of states, in any coding.
        """
        on = np.atleast_2d(np.asarray(states) > 0)
        return cls.from_values(np.where(on.all(axis=0), 1, FREE * on.any(axis=0)))

    @property
    def values(self) -> NDArray[np.int8]:
        """For each node, 0 if it is off, 1 if it is on, and 2 if it is free."""
        characters = np.frombuffer(self.pattern.encode(), np.uint8)
        return np.minimum(characters - ord("0"), FREE).astype(np.int8)

    @property
    def free(self) -> Bits:
        """For each node, whether it is free."""
        free: Bits = self.values == FREE
        return free

    @property
    def size(self) -> int:
        """The number of states in the subcube."""
        return 1 << self.pattern.count("?")

    def fixed_nodes(self, names: Sequence[str]) -> dict[str, bool]:
        """Return the nodes that are not free as `{name: on}`, which `Network.hold` accepts.

        Parameters
        ----------
        names
            The names of all nodes, such as `net.names`.
        """
        pairs = zip(names, self.pattern, strict=True)
        return {name: value == "1" for name, value in pairs if value != "?"}

    def __contains__(self, state: ArrayLike) -> bool:
        return (Subcube(state) if isinstance(state, str) else Subcube.enclosing(state)) <= self

    def __le__(self, other: "Subcube") -> bool:
        if len(self.pattern) != len(other.pattern):
            raise ValueError(
                f"Cannot compare {len(self.pattern)} nodes with {len(other.pattern)} nodes."
            )
        return bool(((self.values == other.values) | other.free).all())

    def __lt__(self, other: "Subcube") -> bool:
        return self != other and self <= other

    def __str__(self) -> str:
        return self.pattern

    def __repr__(self) -> str:
        return f"Subcube({self.pattern!r})"
