"""What `landscape(net, asynchronous=True)` returns."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.attractor import Attractor, Attractors
from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.state_sets import StateSet
from threshnet.network.states import States
from threshnet.results import Evidence
from threshnet.runtime.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Fate(Attractor):
    """An asynchronous attractor with the chance of ending in it.

    Attributes
    ----------
    network
        The network that has this attractor.
    fraction
        The chance that a run from the start ends in this attractor.
    """

    fraction: float

    @property
    def weak_basin(self) -> int | None:
        """How many states can reach the attractor, whatever the start; None if out of reach."""
        return self._basins[0]

    @property
    def strong_basin(self) -> int | None:
        """How many states can reach no other attractor; None if they are out of reach."""
        return self._basins[1]

    @functools.cached_property
    def _basins(self) -> tuple[int, int] | tuple[None, None]:
        from threshnet.dynamics.markov.basin_sizes import basin_sizes

        return basin_sizes(self.network, self.state > 0)


@dataclass(frozen=True, eq=False, repr=False)
class AsynchronousLandscape(AttractorResult):
    """The attractors under asynchronous updates, with the chance of ending in each.

    Attributes
    ----------
    network
        The network that was analysed.
    fractions
        The chance of each attractor, as one array.
    error_bound
        The most by which all of the chances together can be wrong. It is at most 1e-9.
    start
        The nodes that had a given initial value, as `{name: on}`. Each other free node started on
        or off with equal chance.
    complete
        Whether every attractor of the network is listed. If a network has more than 26 free nodes
        and a start, attractors that the start plainly cannot reach are left out.
    """

    fractions: Floats
    error_bound: float
    start: Mapping[str, bool]
    complete: bool

    asynchronous = True

    @property
    def evidence(self) -> Evidence:
        """It is always "exact"."""
        return "exact"

    @property
    def attractors(self) -> Attractors[Fate]:
        """The attractors, the likeliest first."""
        return Attractors(self)

    def columns(self) -> dict[str, NDArray[Any]]:
        """The chances, as one array."""
        return {"fraction": self.fractions}

    def summary(self) -> str:
        """The start, the attractors in numbers, the network's conventions, and the error bound."""
        given = ", ".join(f"{name}={'on' if on else 'off'}" for name, on in self.start.items())
        origin = f"random starts with {given}" if given else "random starts"
        if given and len(self.start.keys() | self.network.held.keys()) == self.network.size:
            on = ", ".join(name for name, value in self.start.items() if value)
            origin = f"the state with {on or 'no node'} on"
        lines = [
            f"Exact fates from {origin}: {self.census()}",
            self.network.describe(updates="asynchronous updates"),
            f"The errors of the chances add up to at most {rounded_up(self.error_bound)}."
            if self.error_bound
            else "The chances have no error.",
        ]
        unlisted = ["Attractors that the start plainly cannot reach are not listed."]
        return "\n".join(lines if self.complete else lines + unlisted)

    def _attractor(self, number: int, states: States | StateSet) -> Fate:
        return Fate(self.network, states, float(self.fractions[number]))

    def _totals(self) -> dict[str, Any]:
        names = "asynchronous", "start", "error_bound", "complete"
        return {name: getattr(self, name) for name in names}


def rounded_up(bound: float) -> str:
    """An error bound as a power of ten."""
    return f"1e{np.ceil(np.log10(bound)):.0f}" if bound else "0"
