"""Find the unwanted cycles of a network, from its exhaustive landscape."""

import numpy as np

from threshnet import dynamics
from threshnet.runtime.arrays import Integers, Spins
from threshnet.runtime.clock import Deadline
from threshnet.synthesis.cube import spins
from threshnet.synthesis.design import network_of

_AT_ONCE = 64


def spurious_cycles(weights: Integers, wanted: Spins, deadline: Deadline) -> list[Spins]:
    """Some cycles that contain no `wanted` state. An empty list proves that there are none.

    In a self-dual network, the mirror images of the states are wanted too.
    """
    network = network_of(weights)
    cycles = dynamics.landscape(network, progress=False, timeout=deadline.remaining).cycles
    self_dual = weights.shape[1] == len(weights)
    found = cycles.find((np.vstack([wanted, -wanted]) if self_dual else wanted) > 0)
    unwanted = np.setdiff1d(np.arange(len(cycles)), found)[:_AT_ONCE]
    return [spins(cycles.bits(number)) for number in unwanted.tolist()]
