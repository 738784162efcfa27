"""The rank of a network's weights, and how many states one step merges."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.weights import as_dense
from threshnet.results import Evidence, Result, network_fields
from threshnet.runtime.arrays import Integers
from threshnet.runtime.bits import from_integer, from_numbers, to_words
from threshnet.runtime.clock import Deadline
from threshnet.runtime.memory import require_memory
from threshnet.solvers import exact
from threshnet.synthesis.theory.bounds import core_bound

if TYPE_CHECKING:
    import pandas as pd

_MOST_FREE = 28
_CHUNK_BITS = 16


@dataclass(frozen=True, eq=False, repr=False)
class Degeneration(Result):
    """How many states share a successor. Accardi and Aiello call this quadrant degeneration.

    Attributes
    ----------
    network : Network
        The network that was examined.
    rank : int
        The rank of the weights. It is exact if they are whole numbers, and numerical otherwise.
    sharing : dict
        `sharing[k]` is the number of states that are the successor of exactly k states, for k > 0.
    bound : int or None
        `core_bound` for this rank, which also limits `images`. It is None unless the network is
        self-dual and synchronous, and has whole weights and no ties.
    """

    network: Network
    rank: int
    sharing: dict[int, int]
    bound: int | None

    @property
    def evidence(self) -> Evidence:
        """Always "exact", since every state is visited."""
        return "exact"

    @property
    def images(self) -> int:
        """The number of states that are the successor of some state."""
        return sum(self.sharing.values())

    def summary(self) -> str:
        limit = (
            "The rank bounds do not apply."
            if self.bound is None
            else f"The bound is {self.bound:,}."
        )
        kind = "Numerical rank" if _whole(as_dense(self.network.weights)) is None else "Rank"
        return (
            f"{kind} {self.rank} of {self.network.size}. The {2 ** len(self.network.free):,} "
            f"states have {self.images:,} images, and up to {max(self.sharing):,} share one. "
            f"{limit}\n{self.network.describe()}"
        )

    def to_frame(self) -> "pd.DataFrame":
        """For each number of states that share an image, how many such images there are."""
        import pandas as pd

        return pd.DataFrame(self.sharing.items(), columns=["states", "images"])

    def _data(self) -> dict[str, Any]:
        counts = {"images": self.images, "sharing": self.sharing, "bound": self.bound}
        return network_fields(self.network) | {"rank": self.rank} | counts


def rank(network: Network, *, timeout: float | None = None) -> int:
    """The rank of the weights: exact if they are whole numbers, and numerical otherwise.

    Parameters
    ----------
    network
        A network with weights.
    timeout
        The seconds after which it raises `Undecided`, or None for no limit.
    """
    deadline, weights = Deadline(timeout), as_dense(with_weights(network, "The rank").weights)
    deadline.check()
    if (whole := _whole(weights)) is None:
        return int(np.linalg.matrix_rank(weights))
    return exact.rank(whole, deadline)


def degeneration(network: Network, *, timeout: float | None = None) -> Degeneration:
    """Count how many states share each successor (image), by visiting all states.

    Parameters
    ----------
    network
        A network with weights, and with at most 28 nodes that are not held.
    timeout
        The seconds after which it raises `Undecided`, or None for no limit.

    Examples
    --------
    >>> degeneration(Network([[1, 1, 1]] * 3))
    Rank 1 of 3. The 8 states have 2 images, and up to 4 share one. The bound is 2.
    3 nodes; coding spin; tie keep; synchronous updates; held: none
    """
    deadline, free = Deadline(timeout), with_weights(network, "Degeneration").free
    if len(free) > _MOST_FREE:
        raise TooLarge(
            f"This visits every state of up to {_MOST_FREE} free nodes, got {len(free)}."
        )
    require_memory(9 << len(free), "Counting the images")
    counts, low = np.zeros(1 << len(free), np.uint32), min(len(free), _CHUNK_BITS)
    states = np.zeros((1 << low, network.size), bool)
    states[:, free[:low]] = from_numbers(np.arange(1 << low), low)
    for high in range(1 << (len(free) - low)):
        deadline.check()
        states[:, free[low:]] = from_integer(high, len(free) - low)
        images = to_words(network.form.step(states).take(free, axis=1))
        np.add.at(counts, images.sum(axis=1), np.uint32(1))
    sizes, frequencies = np.unique(counts[counts > 0], return_counts=True)
    found = rank(network, timeout=deadline.remaining)
    bound = None if _why_no_bound(network) else core_bound(network.size, found)
    sharing = dict(zip(sizes.tolist(), frequencies.tolist(), strict=True))
    return Degeneration(network, found, sharing, bound)


def subspace_signs(network: Network, *, timeout: float | None = None) -> Integers:
    """The signs of the matrix V that `refined_bound` needs for a network.

    Parameters
    ----------
    network
        A self-dual, synchronous network with whole weights and no ties.
    timeout
        The seconds after which it raises `Undecided`, or None for no limit.
    """
    deadline = Deadline(timeout)
    if reason := _why_no_bound(with_weights(network, "The refined bound")):
        raise ValueError(f"The rank bounds do not apply to this network: {reason}.")
    basis, denominator = exact.row_basis(as_dense(network.weights).T.astype(np.int64), deadline)
    pivots = (basis != 0).argmax(axis=1)
    signs: Integers = np.sign(np.delete(basis, pivots, axis=1) * -denominator).astype(np.int64)
    return signs


def with_weights(network: Network, purpose: str) -> Network:
    """Check that this is a network, and that it has weights and not only logical rules."""
    checked_network(network).require_weights(purpose)
    return network


def is_self_dual(network: Network) -> bool:
    """Whether the network has no held nodes and, written in spins, no thresholds."""
    return not (network.held or network.recode("spin").thresholds.any())


def _whole(weights: NDArray[Any]) -> Integers | None:
    fits = (weights % 1 == 0).all() and np.abs(weights).max() < 2**62
    return weights.astype(np.int64) if fits else None


def _why_no_bound(network: Network) -> str | None:
    if network.schedule and len(network.schedule) > 1:
        return "its updates are not synchronous"
    if _whole(as_dense(network.weights)) is None:
        return "its weights are not whole numbers, so their rank is not exact"
    if not is_self_dual(network):
        return "it is not self-dual"
    return "it has ties" if network.can_tie() else None
