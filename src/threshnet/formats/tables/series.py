"""Telling time series apart by the labels of their states, such as t0, t1, t0, t1."""

import functools
import itertools
import operator
import re
from collections.abc import Sequence
from typing import NamedTuple

from threshnet.formats.tables.words import letters, likeness

_NUMBER = re.compile(r"(^[-\u2212]\d+(?:[.,]\d+)?|\d+(?:[.,]\d+)?(?:[eE][-+]\d+)?)")
_CLOCK = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?|\d{1,4}(:\d\d){1,2}")
_BEFORE_A_TIME = re.compile(r"(?i)(?<![a-z])(t|tp|time|step|day|hour|obs?)[\W_]*$")
_DAY = 86400
# "hpf" and "dpi" are hours and days post fertilisation or infection.
_SECONDS = {
    "ms": 1e-3,
    "s|sec|second": 1,
    "m|min|minute": 60,
    "h|hr|hour|hp[a-z]": 3600,
    "d|day|dp[a-z]": _DAY,
    "w|wk|week": 7 * _DAY,
    "mo|month": 30 * _DAY,
    "yr|year": 365 * _DAY,
}
_UNIT = re.compile(rf"(?i)\s*(?:{'|'.join(f'({unit})' for unit in _SECONDS)})s?(?![a-z])")


class Moment(NamedTuple):
    """A label as the part that names its series, and its time.

    The time has several numbers if the label does not show which of its numbers is the time.
    """

    series: str
    time: tuple[float, ...]


def read_moments(labels: Sequence[str]) -> list[Moment] | None:
    """Interpret each label, or return None if the labels are not times.

    Examples
    --------
    >>> read_moments(["wt 30 min", "wt 1 h"])
    [Moment(series='wt', time=(1800.0,)), Moment(series='wt', time=(3600.0,))]
    """
    moments = list(filter(None, itertools.takewhile(bool, map(_moment, labels))))
    are_names = len({moment.series for moment in moments}) == len(moments) > 1  # such as G1, M2
    return None if are_names or len(moments) < len(labels) else moments


def series_starts(moments: list[Moment]) -> tuple[list[int], int | None]:
    """Return where a new series starts, and the first position that is out of order, if any."""
    steps = list(enumerate(itertools.pairwise(moments), 1))
    starts = [k for k, (was, now) in steps if now.series != was.series or now.time <= was.time]
    for start, end in itertools.pairwise([0, *starts, len(moments)] if starts else []):
        # Labels that were sorted as text, t1, t10, t2, fall back but not to the beginning.
        falls_back = start > 0 and moments[start].series == moments[start - 1].series
        if end - start == 1 or (falls_back and moments[start].time > max((1,), moments[0].time)):
            return starts, start
    # From 1_2 to 2_1, either number may have started again.
    mixed = (
        k
        for k, (was, now) in steps
        if now.time > was.time and any(map(operator.lt, now.time, was.time))
    )
    return starts, next(mixed, None)


def _moment(label: str) -> Moment | None:
    if _CLOCK.fullmatch(label):
        parts = map(float, re.findall(r"\d+", label))
        return Moment("", (functools.reduce(lambda time, part: 100 * time + part, parts),))
    pieces = _NUMBER.split(label)  # text and numbers take turns
    numbers = list(range(1, len(pieces), 2))
    if not numbers:
        return None
    timed = (
        numbers[:1]
        if len(numbers) == 1
        else [
            k for k in numbers if _BEFORE_A_TIME.search(pieces[k - 1]) or _UNIT.match(pieces[k + 1])
        ]
    )
    if len(timed) != 1:
        return Moment(letters("".join(pieces[::2])), tuple(_value(pieces[k]) for k in numbers))
    at = timed[0]
    time, after = _value(pieces[at]), "".join(pieces[at + 1 :])
    if unit := _UNIT.match(after):
        seconds = next(itertools.compress(_SECONDS.values(), unit.groups()))
        time, after = time * seconds, after[unit.end() :]
    return Moment(likeness(("".join(pieces[:at]) + after).strip()), (time,))


def _value(number: str) -> float:
    return float(number.replace(",", ".").replace("\u2212", "-"))
