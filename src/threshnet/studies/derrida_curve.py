"""The Derrida curve: whether small differences between states die out or spread."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.results import Result, counted, network_fields, records
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.bits import pack
from threshnet.runtime.checks import whole_number
from threshnet.studies.options import listed

if TYPE_CHECKING:
    import pandas as pd

_MOST_POINTS = 32
_NEURONS_A_BATCH = 1 << 22


@dataclass(frozen=True, eq=False, repr=False)
class Derrida(Result):
    """How far apart pairs of random states are after some steps, against how far they began.

    Attributes
    ----------
    network
        The network that was analysed.
    distances
        In how many neurons the pairs differed at first, ascending from 1.
    means, errors
        In how many they differ afterwards, on average, and the standard error of that.
    steps, pairs, seed
        As in the call.
    """

    network: Network
    distances: Integers
    means: Floats
    errors: Floats
    steps: int
    pairs: int
    seed: int

    @property
    def sensitivity(self) -> float:
        """The mean damage from one flip. After one step, above 1 is chaotic and below ordered."""
        return float(self.means[0])

    def summary(self) -> str:
        """The size of the sample, and the sensitivity."""
        return (
            f"Derrida curve, sampled: {self.pairs:,} pairs at each of "
            f"{counted(len(self.distances), 'distance')} (seed {self.seed}).\n"
            f"{self.network.describe()}\nOne flipped neuron changes {self.sensitivity:.3f} after "
            f"{counted(self.steps, 'step')} (standard error {self.errors[0]:.3f})."
        )

    def to_frame(self) -> "pd.DataFrame":
        """One row a distance."""
        import pandas as pd

        return pd.DataFrame(self._columns())

    def to_dict(self) -> dict[str, Any]:
        """The curve as plain data, ready for JSON."""
        return {
            **network_fields(self.network),
            "method": "sampled",
            "steps": self.steps,
            "pairs": self.pairs,
            "seed": self.seed,
            "curve": records(self._columns()),
        }

    def _columns(self) -> dict[str, Any]:
        return {"distance": self.distances, "mean": self.means, "error": self.errors}


def derrida(
    net: Network,
    *,
    distances: int | Iterable[int] | None = None,
    steps: int = 1,
    pairs: int = 1000,
    seed: int = 0,
) -> Derrida:
    """Estimate the Derrida curve.

    Parameters
    ----------
    net
        Of any size.
    distances
        How many free neurons to flip; 1 is always included. By default, up to 32 values that
        reach to all of them.
    steps
        How long both states of a pair run before they are compared.
    pairs, seed
        How many random pairs to try at each distance, and which.

    Examples
    --------
    >>> derrida(Network(np.eye(3))).means
    array([1., 2., 3.])
    """
    flipped = _checked_distances(distances, len(checked_network(net).free))
    steps, pairs = whole_number("steps", steps, least=1), whole_number("pairs", pairs, least=2)
    rng = np.random.default_rng(seed := whole_number("seed", seed))
    damage, batch = np.empty((len(flipped), pairs)), max(64, _NEURONS_A_BATCH // net.size)
    for first in range(0, pairs, batch):
        count = min(batch, pairs - first)
        states = net.bits(rng.integers(2, size=(count, net.size), dtype=np.bool_))
        after, others = net.form.step(states, steps), states.copy()
        # Each distance flips a further stretch of one random order of the neurons.
        orders = np.array([rng.choice(net.free, flipped[-1], replace=False) for _ in states])
        orders += net.size * np.arange(count)[:, None]
        for point, further in enumerate(np.split(orders, flipped, axis=1)[:-1]):
            others.ravel()[further] ^= True
            differ = pack(net.form.step(others, steps) != after)
            damage[point, first : first + count] = np.bitwise_count(differ).sum(axis=1)
    errors = damage.std(axis=1, ddof=1) / np.sqrt(pairs)
    return Derrida(net, flipped, damage.mean(axis=1), errors, steps, pairs, seed)


def _checked_distances(distances: int | Iterable[int] | None, free: int) -> Integers:
    if distances is None:
        distances = np.linspace(1, max(free, 1), _MOST_POINTS).round().tolist()
    given = listed("distances", distances)
    chosen = sorted({1, *(whole_number("distances", each, least=1) for each in given)})
    if chosen[-1] > free:
        raise ValueError(
            f"Cannot flip {chosen[-1]} of the network's {counted(free, 'free neuron')}."
        )
    return np.array(chosen)
