"""Recall from noisy cues."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from threshnet.learning.arrays import frozen
from threshnet.learning.memories.patterns import as_pairs
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.states import States, from_bits
from threshnet.results import Result, counted
from threshnet.runtime.arrays import Bits, Floats
from threshnet.runtime.checks import fraction, whole_number
from threshnet.runtime.memory import require_memory

if TYPE_CHECKING:
    import pandas as pd

_SETTLING = 4  # steps; it must be even


@dataclass(frozen=True, eq=False, repr=False)
class Recall(Result):
    """How near a network came to each pattern from random cues.

    Attributes
    ----------
    network : Network
    overlaps : (patterns, cues) ndarray
        The overlap of the last state with the right one: 1 if they agree, and -1 for opposites.
    noise, steps, overlap
        As given to `recall`.
    """

    network: Network
    overlaps: Floats
    noise: float
    steps: int
    overlap: float

    @property
    def successes(self) -> Bits:
        """For each pattern and cue, whether it reached `overlap`."""
        return self.overlaps >= self.overlap

    @property
    def rate(self) -> float:
        """The share of cues that succeeded."""
        return float(self.successes.mean())

    def summary(self) -> str:
        return f"{self.verdict()}\n{self.network.describe()}"

    def verdict(self) -> str:
        """How many cues succeeded, in one sentence."""
        flipped = _flip_count(self.noise, self.network.size)
        return (
            f"{self.successes.sum()} of {self.overlaps.size} random cues with {flipped} of "
            f"{self.network.size} nodes flipped had an overlap of at least {self.overlap:g} after "
            f"{counted(self.steps, 'step')}."
        )

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        columns = {"recalled": self.successes.mean(axis=1), "overlap": self.overlaps.mean(axis=1)}
        return pd.DataFrame(columns).rename_axis("pattern").reset_index()


def corrupt(patterns: ArrayLike, noise: float, *, seed: int = 0) -> States:
    """Patterns with the share `noise` of each one's nodes flipped, to the nearest whole node.

    Examples
    --------
    >>> corrupt([0, 0, 0, 0, 0], 0.4).sum().item()
    2
    """
    pairs = as_pairs(patterns)
    flipped = from_bits(_flipped(pairs.inputs > 0, noise, seed), pairs.coding)
    alone = isinstance(patterns, str) or np.shape(patterns) == flipped.shape[1:]
    return flipped[0] if alone and len(flipped) == 1 else flipped


def recall(
    network: Network,
    patterns: ArrayLike,
    *,
    targets: ArrayLike | None = None,
    noise: float = 0.1,
    cues: int = 20,
    steps: int = 30,
    overlap: float = 0.9,
    seed: int = 0,
) -> Recall:
    """Start a network from noisy copies of patterns, and see where it is after some steps.

    Parameters
    ----------
    network : Network
    patterns : (P, N) array_like
    targets : (P, N) array_like or None
        Where it should be after `steps` steps: by default at the pattern itself. For a cycle,
        pass `np.roll(patterns, -steps, axis=0)`.
    noise : float
        The share of nodes that are flipped in a cue.
    cues : int
        For each pattern.
    steps : int
    overlap : float
        The overlap with the target that counts as success.
    seed : int
    """
    pairs = as_pairs(patterns, targets, checked_network(network).names)
    cues, steps = whole_number("cues", cues, least=1), whole_number("steps", steps)
    overlap, (count, size) = fraction("overlap", overlap), pairs.inputs.shape
    require_memory(12 * count * cues * size, f"Recall from {count * cues} cues")
    starts = _flipped(np.repeat(pairs.inputs > 0, cues, axis=0), noise, seed)
    ends = _run(network, network.bits(starts), steps).reshape(count, cues, size)
    agreeing = np.count_nonzero(ends == (pairs.targets > 0)[:, None], axis=2)
    return Recall(network, frozen((2 * agreeing - size) / size), noise, steps, overlap)


def _run(network: Network, states: Bits, steps: int) -> Bits:
    """Step states. Most cues soon rest or alternate, and only the others need every step."""
    first = _SETTLING + steps % 2
    if steps <= 2 * first:
        return network.form.step(states, steps)
    early = network.form.step(states, first)
    ends = network.form.step(early, 2)
    moving = (ends != early).any(axis=1)
    ends[moving] = network.form.step(ends[moving], steps - first - 2)
    return ends


def _flip_count(noise: float, size: int) -> int:
    return int(fraction("noise", noise) * size + 0.5)


def _flipped(bits: Bits, noise: float, seed: int) -> Bits:
    flips = np.arange(bits.shape[1]) < _flip_count(noise, bits.shape[1])
    random = np.random.default_rng(whole_number("seed", seed))
    return np.asarray(bits ^ random.permuted(np.tile(flips, (len(bits), 1)), axis=1))
