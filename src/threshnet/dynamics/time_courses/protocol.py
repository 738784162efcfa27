"""What is to be simulated: the starts, the kind of update, and the noise of each step."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.noise import Noise
from threshnet.network import Network
from threshnet.network.subcube import FREE
from threshnet.runtime.arrays import Bits, Integers
from threshnet.runtime.values import ByValue


@dataclass(frozen=True, eq=False)
class Protocol(ByValue):
    """The checked options of a simulation.

    Attributes
    ----------
    starts
        One row of `Subcube.values`, or a row for each cue. Run r starts from row r modulo their
        number.
    noises, noise_of
        The different noises, and for each step the position of its noise among them.
    patterns
        A row for each pattern whose overlap is followed. There may be none.
    """

    network: Network
    starts: NDArray[np.int8]
    asynchronous: bool
    noises: tuple[Noise, ...]
    noise_of: Integers
    patterns: Bits
    runs: int
    seed: int

    @property
    def steps(self) -> int:
        """The number of steps."""
        return len(self.noise_of)

    @property
    def noisy(self) -> bool:
        """Whether any step has noise."""
        return any(self.noises)

    @property
    def deterministic(self) -> bool:
        """Whether all runs from one row of `starts` are the same."""
        return not (self.asynchronous or self.noisy or (self.starts == FREE).any())


def noise_schedule(
    net: Network, steps: int, temperature: Any, tie_noise: object
) -> tuple[tuple[Noise, ...], Integers]:
    """Check one temperature or one for each step, and return a protocol's `noises, noise_of`."""
    given = np.asarray(temperature, object)
    if not given.ndim:
        return (Noise.of(net, given.item(), tie_noise),), np.zeros(steps, np.int64)
    if given.shape != (steps,):
        raise ValueError(
            f"`temperature` must be one number, or one for each of the {steps:,} steps; got shape "
            f"{given.shape}. To anneal, use `numpy.linspace(first, last, steps)`."
        )
    positions: dict[Noise, int] = {}
    noises = (Noise.of(net, each, tie_noise) for each in given)
    noise_of = [positions.setdefault(noise, len(positions)) for noise in noises]
    return tuple(positions) or (Noise.of(net, 0, tie_noise),), np.array(noise_of, np.int64)
