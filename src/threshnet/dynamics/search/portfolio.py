"""Running several methods in turns, since it is not known beforehand which one will finish."""

import contextlib
import time
from collections.abc import Generator, Iterable
from dataclasses import dataclass
from typing import Generic, TypeAlias, TypeVar

from threshnet.runtime.clock import Deadline

Answer = TypeVar("Answer")
Attempt: TypeAlias = Generator[None, None, Answer | None]
"""Yields after every moment of work. Returns its answer, or None to give up."""

_TURN = 0.02  # seconds; shorter turns would only empty the processor's caches
_MOST_CHARGED = 1.0  # seconds; a longer turn was spent compiling, or on a last long step


@dataclass(eq=False)
class Method(Generic[Answer]):
    """An attempt and the seconds that it has used. To delay an attempt, start with some spent."""

    attempt: Attempt[Answer]
    spent: float = 0.0


def first_answer(methods: Iterable[Method[Answer]], deadline: Deadline) -> Answer | None:
    """The first answer, or None if all give up. Raises `Undecided` once the time is up."""
    running = list(methods)
    with contextlib.ExitStack() as stack:
        for method in running:
            stack.callback(method.attempt.close)
        while running:
            method, start = min(running, key=lambda other: other.spent), time.monotonic()
            try:
                while time.monotonic() - start < _TURN:
                    deadline.check()
                    next(method.attempt)
            except StopIteration as end:
                answer: Answer | None = end.value
                if answer is not None:
                    return answer
                running.remove(method)
            method.spent += min(time.monotonic() - start, _MOST_CHARGED)
    return None
