"""Checks of plain options, so that every function words them alike."""

import math
import numbers
from collections.abc import Collection
from typing import TypeVar

Choice = TypeVar("Choice")


def real_number(value: object) -> float:
    """`value` as a float. It is NaN, which lies in no range, for what is no real number."""
    if getattr(value, "shape", None) == ():
        value = value.item()  # type: ignore[attr-defined]
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        return math.nan
    try:
        return float(value)
    except OverflowError:
        return -math.inf if value < 0 else math.inf


def whole_number(name: str, value: object, *, least: int = 0) -> int:
    """Return `value` as an int of at least `least`. A float such as 1e6 will do."""
    whole = isinstance(value, numbers.Integral) or (isinstance(value, float) and value.is_integer())
    if whole and not isinstance(value, bool):
        number: int = int(value)  # type: ignore[call-overload]
        if number >= least:
            return number
    raise ValueError(f"`{name}` must be a whole number of at least {least}, got {value!r}.")


def positive_number(name: str, value: object) -> float:
    """Return `value` as a finite float above 0."""
    if 0 < (number := real_number(value)) < math.inf:
        return number
    raise ValueError(f"`{name}` must be a finite number above 0, got {value!r}.")


def fraction(name: str, value: object, *, least: int = 0) -> float:
    """Return `value` as a float from `least` to 1."""
    if least <= (number := real_number(value)) <= 1:
        return number
    raise ValueError(
        f"`{name}` must be a fraction in [{least}, 1], such as 0.2 for 20%; got {value!r}."
    )


def one_of(name: str, value: object, choices: Collection[Choice]) -> Choice:
    """Return the member of `choices` that equals `value`."""
    for choice in choices:
        if isinstance(value, type(choice)) and value == choice:
            return choice
    raise ValueError(f"`{name}` must be one of {', '.join(map(repr, choices))}; got {value!r}.")
