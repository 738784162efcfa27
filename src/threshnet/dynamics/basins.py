"""The landscape as the user gets it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.dynamics.cycles import Attractor, AttractorResult, Attractors
from threshnet.network.states import States
from threshnet.results import counted
from threshnet.runtime.arrays import Integers


@dataclass(frozen=True, eq=False, repr=False)
class Basin(Attractor):
    """An attractor with the exact size of its basin.

    Attributes
    ----------
    basin
        How many states end in it, its own included.
    fraction
        That, as a share of all states of the free neurons.
    """

    basin: int
    fraction: float


@dataclass(frozen=True, eq=False, repr=False)
class Landscape(AttractorResult):
    """Exactly where every state of a network ends up.

    Attributes
    ----------
    basins
        The size of each attractor's basin, as one array.
    transients
        `transients[t]` states first reach the core after t steps.
    """

    basins: Integers
    transients: Integers

    @property
    def attractors(self) -> Attractors[Basin]:
        """Every attractor: the largest basin first, then by least state as text."""

        def build(number: int, states: States) -> Basin:
            basin = int(self.basins[number])
            return Basin(self.network, states, basin, basin / self.state_count)

        return Attractors(self.network, self.cycles, build)

    @property
    def state_count(self) -> int:
        """2 to the number of free neurons."""
        return 1 << len(self.network.free)

    @property
    def fractions(self) -> NDArray[np.float64]:
        """Each basin as a share of all states."""
        return self.basins / self.state_count

    @property
    def core(self) -> States:
        """The states on cycles, one attractor after another."""
        return self.cycles.states(self.network.coding)

    @property
    def core_size(self) -> int:
        """The number of states on cycles."""
        return int(self.transients[0])

    @property
    def longest_transient(self) -> int:
        """The most steps that any state takes to reach the core."""
        return len(self.transients) - 1

    @property
    def mean_transient(self) -> float:
        """The steps to the core, averaged over all states."""
        return float(self.transients / self.state_count @ np.arange(len(self.transients)))

    @property
    def basin_entropy(self) -> float:
        """The Shannon entropy of the basins' fractions, in bits."""
        fractions = self.fractions
        return abs(float(fractions @ np.log2(fractions)))

    def attractor_of(self, states: ArrayLike) -> Any:
        """The position in `attractors` that a state ends in, or an array of them for a batch."""
        bits = self.network.bits(states)
        current = bits.reshape(-1, self.network.size)
        found, pending, stride = np.empty(len(current), np.int64), np.arange(len(current)), 1
        while len(pending):
            current = self.network.form.step(current, stride)
            found[pending] = here = self.cycles.find(current)
            pending, current, stride = pending[here < 0], current[here < 0], 2 * stride
        return found if bits.ndim == 2 else int(found[0])

    def columns(self) -> dict[str, NDArray[Any]]:
        """The basins and their fractions."""
        return {"basin": self.basins, "fraction": self.fractions}

    def summary(self) -> str:
        """The conventions, and the landscape's main figures."""
        return (
            f"Exact landscape of {counted(self.state_count, 'state')}: {self.census()}\n"
            f"{self.network.describe()}\n"
            f"core of {counted(self.core_size, 'state')}; longest transient "
            f"{self.longest_transient:,}; basin entropy {self.basin_entropy:.3f} bits"
        )

    def _totals(self) -> dict[str, Any]:
        return {
            "core_size": self.core_size,
            "basin_entropy": self.basin_entropy,
            "transients": self.transients.tolist(),
        }
