"""What `attractors` returns."""

import abc
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from numpy.typing import NDArray

from threshnet.dynamics.attractor import Attractor, Attractors
from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.search.known_cycles import Stop
from threshnet.results import Evidence, Result, counted

Found = TypeVar("Found", bound=Result)

_REASONS: dict[Stop, str] = {
    "limit": "the search stopped at its limit",
    "timeout": "time ran out",
    "interrupt": "the search was interrupted",
    "memory": "there are too many states to list",
    "reach": "no method of proof reaches this network",
}


class SearchResult(Result):
    """The base of results that list what a search found, and say why the list may be short."""

    stopped: Stop | None

    @property
    def complete(self) -> bool:
        """True only if it is proved that the list lacks nothing that was asked for."""
        return self.stopped is None

    @property
    def evidence(self) -> Evidence:
        """It is "exact" if the list is complete, and otherwise "partial"."""
        return "exact" if self.complete else "partial"

    def verdict(self) -> str:
        """What is proved, or why the list may be short, in one sentence."""
        if self.stopped:
            return f"Incomplete: {_REASONS[self.stopped]}, so there may be more."
        return f"Complete: it is proved that there is no other {self._sought()}."

    @abc.abstractmethod
    def _sought(self) -> str:
        """What the search looks for, as a singular noun."""


@dataclass(frozen=True, eq=False, repr=False)
class Search(AttractorResult, SearchResult):
    """The attractors that a search found. A search does not measure their basins.

    Attributes
    ----------
    max_period
        The longest period that was looked for, or None for all.
    stopped
        Why attractors may be missing: "limit", "timeout", "interrupt", "memory" or "reach". It is
        None if the search is complete.
    methods
        The methods that proved that no attractor is missing. It is empty without a proof.
    """

    max_period: int | None
    stopped: Stop | None
    methods: tuple[str, ...] = field(compare=False)  # which one wins depends on the clock

    @property
    def attractors(self) -> Attractors[Attractor]:
        """The attractors, by least state as text."""
        return Attractors(self)

    def columns(self) -> dict[str, NDArray[Any]]:
        """Nothing is known of the attractors besides their states."""
        return {}

    def summary(self) -> str:
        """The network, the attractors in numbers, and whether those are all."""
        found = counted(len(self.cycles), "fixed point") if self.max_period == 1 else self.census()
        return f"{self.network.describe()}\nFound {found}.\n{self.verdict()}"

    def _sought(self) -> str:
        scopes = {None: "attractor", 1: "fixed point"}
        return scopes.get(self.max_period, f"attractor of period up to {self.max_period}")

    def _totals(self) -> dict[str, Any]:
        return {
            "complete": self.complete,
            "max_period": self.max_period,
            "stopped": self.stopped,
            "methods": list(self.methods),
        }


class Interrupted(KeyboardInterrupt, Generic[Found]):
    """Ctrl-C during a search. Like any `KeyboardInterrupt`, it ends a loop or a script.

    Attributes
    ----------
    found
        What `attractors`, `trap_spaces` or `control` had found until then, as its usual result.
    """

    def __init__(self, found: Found) -> None:
        super().__init__(found)
        self.found = found

    def __str__(self) -> str:
        return "`.found` has what was found so far."
