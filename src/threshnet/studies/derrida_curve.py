"""The Derrida curve: whether small differences between states die out or spread."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.results import Evidence, Result, counted, network_fields, records
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.bits import pack
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.studies.options import listed

if TYPE_CHECKING:
    import pandas as pd

_MOST_POINTS = 32
_NODES_PER_BATCH = 1 << 22
_WEIGHTS_PER_CHECK = 1 << 28  # the work between two looks at the deadline


@dataclass(frozen=True, eq=False, repr=False)
class Derrida(Result):
    """How far apart pairs of random states are after some steps, against how far they began.

    Attributes
    ----------
    network
        The network that was analysed.
    distances
        The number of nodes in which the two states of a pair differ at first, ascending from 1.
    means, errors
        The mean number of nodes in which they differ afterwards, and its standard error.
    steps
        How many steps both states took.
    pairs, seed
        The number of random pairs at each distance, and their seed.
    """

    network: Network
    distances: Integers
    means: Floats
    errors: Floats
    steps: int
    pairs: int
    seed: int

    @property
    def evidence(self) -> Evidence:
        """It is always "estimate"."""
        return "estimate"

    @property
    def sensitivity(self) -> float:
        """The mean number of nodes that differ after one node was flipped.

        After one step, a value above 1 means that small differences grow.
        """
        return float(self.means[0])

    def summary(self) -> str:
        """The size of the sample, and the sensitivity."""
        return (
            f"Derrida curve, sampled: {self.pairs:,} pairs at each of "
            f"{counted(len(self.distances), 'distance')} (seed {self.seed}).\n"
            f"{self.network.describe()}\nOne flipped node changes {self.sensitivity:.3f} after "
            f"{counted(self.steps, 'step')} (standard error {self.errors[0]:.3f})."
        )

    def to_frame(self) -> "pd.DataFrame":
        """One row for each distance."""
        import pandas as pd

        return pd.DataFrame(self._columns())

    def _data(self) -> dict[str, Any]:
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
    timeout: float | None = None,
) -> Derrida:
    """Estimate the Derrida curve, which shows whether differences between states grow or shrink.

    Parameters
    ----------
    net
        A network of any size.
    distances
        The numbers of free nodes to flip. 1 is always included. The default is up to 32 values,
        from one node to all of them.
    steps
        How many steps both states of a pair take before they are compared.
    pairs
        How many random pairs of states to try at each distance.
    seed
        The seed of the random numbers.
    timeout
        The most seconds to spend, or None for no limit.

    Raises
    ------
    Undecided
        If time runs out.

    Examples
    --------
    >>> derrida(Network(np.eye(3))).means
    array([1., 2., 3.])
    """
    deadline = Deadline(timeout)
    flipped = _checked_distances(distances, len(checked_network(net).free))
    steps, pairs = whole_number("steps", steps, least=1), whole_number("pairs", pairs, least=2)
    rng = np.random.default_rng(seed := whole_number("seed", seed))
    differences, batch = np.empty((len(flipped), pairs)), max(64, _NODES_PER_BATCH // net.size)
    for first in range(0, pairs, batch):
        count = min(batch, pairs - first)
        states = net.bits(rng.integers(2, size=(count, net.size), dtype=np.bool_))
        after, others = _stepped(net, states, steps, deadline), states.copy()
        # Each distance flips a further stretch of one random order of the nodes.
        orders = np.array([rng.choice(net.free, flipped[-1], replace=False) for _ in states])
        orders += net.size * np.arange(count)[:, None]
        for point, further in enumerate(np.split(orders, flipped, axis=1)[:-1]):
            others.ravel()[further] ^= True
            differ = pack(_stepped(net, others, steps, deadline) != after)
            differences[point, first : first + count] = np.bitwise_count(differ).sum(axis=1)
    errors = differences.std(axis=1, ddof=1) / np.sqrt(pairs)
    return Derrida(net, flipped, differences.mean(axis=1), errors, steps, pairs, seed)


def _stepped(net: Network, states: Bits, steps: int, deadline: Deadline) -> Bits:
    stride = max(1, _WEIGHTS_PER_CHECK // (len(states) * (len(net.form.weights) + net.size)))
    for done in range(0, steps, stride):
        deadline.check()
        states = net.form.step(states, min(stride, steps - done))
    return states


def _checked_distances(distances: int | Iterable[int] | None, free: int) -> Integers:
    if distances is None:
        distances = np.linspace(1, max(free, 1), _MOST_POINTS).round().tolist()
    given = listed("distances", distances)
    chosen = sorted({1, *(whole_number("distances", each, least=1) for each in given)})
    if chosen[-1] > free:
        raise ValueError(f"Cannot flip {chosen[-1]} of the network's {counted(free, 'free node')}.")
    return np.array(chosen)
