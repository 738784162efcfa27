"""What `attractors(net, asynchronous=True)` returns."""

from dataclasses import dataclass
from typing import Any

from threshnet.dynamics.search.result import Search
from threshnet.results import counted


@dataclass(frozen=True, eq=False, repr=False)
class AsynchronousSearch(Search):
    """The attractors under asynchronous updates: fixed points and complex attractors.

    Every listed attractor is proved to be one. If `limit` cuts the list, the complex attractors
    are kept before the fixed points. The attractors are sorted by their `state` as text, which
    is the least state unless the complex attractors are very large or very many.

    Attributes
    ----------
    network
        The network that was analysed.
    max_period
        1 if only fixed points were looked for, and otherwise None.
    stopped
        Why the list may lack an attractor: "limit", "timeout", "interrupt", "memory" or "reach".
        It is None if the list is complete.
    methods
        What proved the result, if it is proved.
    all_complex_listed
        Whether it is proved that no complex attractor is missing from the list. That can be so
        even if `limit` left out some fixed points.
    """

    all_complex_listed: bool
    _fixed_point_count: int | None

    asynchronous = True

    @property
    def fixed_point_count(self) -> int | None:  # type: ignore[override]
        """The exact number of fixed points, listed or not, or None if it could not be found."""
        return self._fixed_point_count

    def census(self) -> str:
        """How many attractors of each kind were found, in words."""
        listed = len(self.listing) - self.complex_count
        fixed = counted(
            listed if self.fixed_point_count is None else self.fixed_point_count, "fixed point"
        )
        if self.max_period == 1:
            return fixed
        return f"{fixed} and {counted(self.complex_count, 'complex attractor')}"

    def summary(self) -> str:
        """The network, the attractors in numbers, and whether those are all."""
        network = self.network.describe(updates="asynchronous updates")
        return f"{network}\nFound {self.census()}.\n{self.verdict()}"

    def verdict(self) -> str:
        """What is proved, or why the list may be short."""
        if self.complete or self.fixed_point_count is None:
            return super().verdict()
        if self.all_complex_listed or self.max_period == 1:
            return (
                "It is proved that there are no others, but the list is cut short: it has "
                f"{counted(len(self.listing), 'attractor')}."
            )
        return f"{super().verdict()} The number of fixed points is exact."

    def _totals(self) -> dict[str, Any]:
        certainty = {"asynchronous": True, "all_complex_listed": self.all_complex_listed}
        return super()._totals() | certainty
