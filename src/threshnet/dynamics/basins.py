"""The result of `landscape`: every attractor with the exact size of its basin."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.dynamics.attractor import Attractor, Attractors
from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.state_sets import StateSet
from threshnet.network.states import States
from threshnet.results import Evidence, counted
from threshnet.runtime.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False)
class Basin(Attractor):
    """An attractor with the exact size of its basin.

    Attributes
    ----------
    network
        The network that has this attractor.
    basin
        How many states end in the attractor, including its own states.
    fraction
        The basin as a share of all states of the free nodes.
    """

    basin: int
    fraction: float


@dataclass(frozen=True, eq=False, repr=False)
class Landscape(AttractorResult):
    """Where every state of a network ends up, counted exactly.

    Attributes
    ----------
    network
        The network that was analysed.
    basins
        The size of each attractor's basin, as one array. It holds Python integers if they may
        be too large for 64 bits.
    transients
        `transients[t]` is the number of states that first reach an attractor after t steps. It
        is None if the method that was needed cannot count them.
    """

    basins: NDArray[Any]
    transients: NDArray[Any] | None

    @property
    def evidence(self) -> Evidence:
        """It is always "exact"."""
        return "exact"

    @property
    def attractors(self) -> Attractors[Basin]:
        """Every attractor: the largest basin first, then by least state as text."""
        return Attractors(self)

    @property
    def state_count(self) -> int:
        """The number of states, which is 2 to the power of the number of free nodes."""
        return 1 << len(self.network.free)

    @property
    def fractions(self) -> Floats:
        """Each basin as a share of all states."""
        return self._shares(self.basins)

    @property
    def core(self) -> States:
        """The states of all attractors, one attractor after another."""
        return self.cycles.states(self.network.coding)

    @property
    def core_size(self) -> int:
        """The number of states that lie on attractors."""
        return int(self.sizes.sum())

    @property
    def longest_transient(self) -> int | None:
        """The most steps that any state takes to reach an attractor, if `transients` is known."""
        return None if self.transients is None else len(self.transients) - 1

    @property
    def mean_transient(self) -> float | None:
        """The steps to an attractor, averaged over all states, if `transients` is known."""
        if self.transients is None:
            return None
        return float(self._shares(self.transients) @ np.arange(len(self.transients)))

    @property
    def basin_entropy(self) -> float:
        """The Shannon entropy of the basins' fractions, in bits."""
        fractions = self.fractions
        fractions = fractions[fractions > 0]  # a share below 2^-1074 is rounded to zero
        return abs(float(fractions @ np.log2(fractions)))

    def attractor_of(self, states: ArrayLike) -> Any:
        """Return the position in `attractors` of the attractor that a state ends in.

        Parameters
        ----------
        states
            One state, or a batch of states. A batch gives an array of positions.
        """
        bits = self.network.bits(states)
        current = bits.reshape(-1, self.network.size)
        found, pending, stride = np.empty(len(current), np.int64), np.arange(len(current)), 1
        while len(pending):
            current = self.network.form.step(current, stride)
            found[pending] = here = self.cycles.find(current)
            pending, current, stride = pending[here < 0], current[here < 0], 2 * stride
        return found if bits.ndim == 2 else int(found[0])

    def columns(self) -> dict[str, NDArray[Any]]:
        """The basins and their fractions, as one array each."""
        return {"basin": self.basins, "fraction": self.fractions}

    def summary(self) -> str:
        """The network's conventions, and the landscape's main figures."""
        longest = self.longest_transient
        return (
            f"Exact landscape of {counted(self.state_count, 'state')}: {self.census()}\n"
            f"{self.network.describe()}\n"
            f"core of {counted(self.core_size, 'state')}; "
            f"{'transients not counted' if longest is None else f'longest transient {longest:,}'}; "
            f"basin entropy {self.basin_entropy:.3f} bits"
        )

    def _shares(self, counts: NDArray[Any]) -> Floats:
        if counts.dtype == object:
            return np.asarray(counts / self.state_count, np.float64)
        return np.asarray(np.ldexp(counts, -len(self.network.free)))

    def _attractor(self, number: int, states: States | StateSet) -> Basin:
        basin = int(self.basins[number])
        return Basin(self.network, states, basin, basin / self.state_count)

    def _totals(self) -> dict[str, Any]:
        return {
            "core_size": self.core_size,
            "basin_entropy": self.basin_entropy,
            "transients": self.transients,
        }
