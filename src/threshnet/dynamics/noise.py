"""The rule by which a noisy node updates. The exact and the sampled engines both use it."""

import math
from dataclasses import dataclass

import numpy as np

from threshnet.network import Network
from threshnet.network.model import may_tie
from threshnet.network.states import OFF
from threshnet.runtime.checks import fraction, real_number
from threshnet.runtime.jit import inlined

_RULED_SPINS = {"off": -1, "keep": 0, "on": 1}


def checked_temperature(temperature: object) -> float:
    """Refuse anything but a finite number of at least 0."""
    if 0 <= (heat := real_number(temperature)) < math.inf:
        return heat
    raise ValueError(f"`temperature` must be a finite number of at least 0, got {temperature!r}.")


@dataclass(frozen=True)
class Noise:
    """How far the updates depart from a network's own rule.

    Attributes
    ----------
    temperature
        In the units of the weights. At 0, a node that is not tied follows its input.
    tie_noise
        The chance that a node at an exact tie goes against the tie rule.
    """

    temperature: float
    tie_noise: float

    @classmethod
    def of(cls, net: Network, temperature: object, tie_noise: object) -> "Noise":
        """Check the user's options. By default, ties are coin tosses at any temperature but 0."""
        heat = checked_temperature(temperature)
        against = 0.5 * (heat > 0) if tie_noise is None else fraction("tie_noise", tie_noise)
        if heat:
            net.require_scale("A temperature")
        elif against:
            net.require_weights("Noise at ties")
        return cls(heat, against)

    def __bool__(self) -> bool:
        return bool(self.temperature or self.tie_noise)

    def rule(self, net: Network) -> tuple[float, int, float]:
        """The last three arguments of `chance_of`."""
        gain = (1 - OFF[net.coding]) / self.temperature if self.temperature else math.inf
        return gain, _RULED_SPINS[net.tie], self.tie_noise

    def describe(self, net: Network) -> str:
        """The temperature, and what happens at a tie if there can be one."""
        if not self:
            return "no noise"
        heat = f"temperature {self.temperature:g}"
        if not may_tie(net):
            return f"{heat}; no node can tie"
        if self.tie_noise == 0.5:
            return f"{heat}; ties are coin tosses"
        return f"{heat}; a tie goes against the tie rule with chance {self.tie_noise:g}"


@inlined
def chance_of(
    wanted: int, spin: int, field: float, side: int, gain: float, ruled: int, tie_noise: float
) -> float:
    """The chance that an update takes a node from `spin` to the spin `wanted`.

    `field` comes from `Network.real_form`. `side` is its exact sign, from `Network.unbroken_form`,
    and is 0 at a tie. A small chance keeps all its digits, so never take one as 1 minus the other.
    """
    if side == 0:
        return 1 - tie_noise if wanted == (ruled if ruled else spin) else tie_noise
    if gain == np.inf:
        return 1.0 if wanted == side else 0.0
    return 1 / (1 + math.exp(-gain * abs(field) * side * wanted))
