"""The exceptions that say more than "bad input", which is a plain `ValueError`."""

from collections.abc import Sequence
from typing import Any


class Unrealizable(ValueError):
    """It is proved that no network does what was asked.

    Attributes
    ----------
    neuron : int or None
        The neuron whose transitions conflict, where that is the proof.
    certificate : tuple of int or None
        For that neuron, a non-negative integer for each transition, in the order given. With
        these as coefficients the transitions' inequalities add up to 0 > 0. For symmetric
        weights `neuron` is None, and each transition has a tuple with an integer for each node.
    """

    def __init__(
        self, message: str, *, neuron: int | None = None, certificate: Sequence[Any] | None = None
    ) -> None:
        super().__init__(message)
        self.neuron = neuron
        self.certificate = None if certificate is None else tuple(map(_whole, certificate))


def _whole(entry: Any) -> Any:
    return tuple(map(int, entry)) if isinstance(entry, Sequence) else int(entry)


class Undecided(Exception):
    """A search ran out of time or room. This proves nothing either way."""


class TooLarge(ValueError):
    """The job is past a stated limit, or needs more memory than there is."""
