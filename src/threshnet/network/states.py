"""Conversions between the three forms of a state: a network's coding, booleans and text."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.runtime.arrays import Bits, Integers

Coding: TypeAlias = Literal["spin", "binary"]
# Wide enough that the overlap `a @ b` of two states, or a Hebbian sum, does not wrap round.
States: TypeAlias = NDArray[np.int64]

OFF: dict[Coding, int] = {"spin": -1, "binary": 0}


def from_bits(bits: Bits, coding: Coding) -> States:
    """Write booleans in a coding."""
    on = bits.view(np.int8)
    return (on + on - 1 if coding == "spin" else on).astype(np.int64)


def to_text(states: ArrayLike) -> list[str]:
    """Write states of any coding as strings whose character k is 1 if node k is on, or else 0.

    Parameters
    ----------
    states
        One state, or one in each row.

    Examples
    --------
    >>> to_text([[1, -1, -1], [-1, 1, 1]])
    ['100', '011']
    """
    on = np.atleast_2d(np.asarray(states) > 0)
    characters = np.ascontiguousarray(on + np.uint32(ord("0")), dtype=np.uint32)
    strings: list[str] = characters.view(f"U{on.shape[1]}").ravel().tolist()
    return strings


def from_text(text: str | Iterable[str]) -> Bits:
    """Read one string of 0s and 1s, or several of one length, as booleans.

    Parameters
    ----------
    text
        A state such as "110", or a list of such states.
    """
    if isinstance(text, str):
        if text.strip("01"):
            raise ValueError(f"A state in text has only the characters 0 and 1, got {text!r}.")
        return np.frombuffer(text.encode(), np.uint8) > ord("0")
    strings = [str(string) for string in text]
    if len(lengths := set(map(len, strings))) > 1:
        raise ValueError(f"States must all have one length, got lengths {sorted(lengths)}.")
    return np.array([from_text(string) for string in strings], dtype=bool)


def all_fields(weights: Integers) -> Integers:
    """`weights @ spins` for every state, where state number s has node k on if s has bit k."""
    fields = np.zeros(1, np.int64)
    for weight in weights:
        fields = np.concatenate([fields - weight, fields + weight])
    return fields
