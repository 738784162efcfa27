"""Equality by value for immutable objects that hold arrays."""

import dataclasses
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray


class ByValue:
    """A base for frozen dataclasses, which makes two of them equal if their fields are.

    Declare the dataclass with `eq=False`: the generated comparison cannot handle arrays. A field
    with `compare=False` is left out. NaN equals NaN here, since it marks a missing value.
    """

    def _compared(self) -> tuple[object, ...]:
        """What equality and the hash depend on."""
        fields = dataclasses.fields(self)  # type: ignore[arg-type]
        return tuple(getattr(self, field.name) for field in fields if field.compare)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        mine, theirs = self._compared(), other._compared()
        return len(mine) == len(theirs) and all(map(_same, mine, theirs))

    def __hash__(self) -> int:
        return hash(_key(self._compared()))


def _same(first: object, second: object) -> bool:
    return first is second or _key(first) == _key(second)


def _key(value: Any) -> Hashable:
    """A hashable stand-in that is equal for equal values."""
    if isinstance(value, np.ndarray):
        return value.shape, _contents(value)
    if isinstance(value, Mapping):
        return frozenset((name, _key(item)) for name, item in value.items())
    if isinstance(value, list | tuple):
        return tuple(map(_key, value))
    if isinstance(value, float | np.floating) and np.isnan(value):
        return None
    hashable: Hashable = value
    return hashable


def _contents(array: NDArray[Any]) -> Hashable:
    """An array's numbers, whatever type they are stored in."""
    if array.dtype.kind == "O":
        return _key(array.tolist())
    if array.dtype.kind == "f":
        if not ((np.abs(array) < 2.0**63) & (array == np.rint(array))).all():
            # Adding zero turns -0.0 into 0.0.
            return "real", np.where(np.isnan(array), np.nan, array.astype(float) + 0).tobytes()
    elif array.dtype.kind not in "biu":
        return tuple(array.ravel().tolist())
    return array.astype(np.int64).tobytes()
