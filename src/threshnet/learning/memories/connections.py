"""Which connections a memory may use."""

from typing import NamedTuple

import numpy as np

from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.checks import fraction, whole_number


class Connections(NamedTuple):
    """Which neurons have a self-weight, and which other weights are missing (None if none is)."""

    self_weights: Bits
    missing: Bits | None

    @classmethod
    def diluted(
        cls, self_weights: Bits, dilution: float, seed: int, *, symmetric: bool
    ) -> "Connections":
        """Remove each connection between two neurons with the chance `dilution`."""
        seed, size = whole_number("seed", seed), len(self_weights)
        if not (share := fraction("dilution", dilution)):
            return cls(self_weights, None)
        # A stream of its own, or patterns drawn from the same seed would decide the connections.
        random = np.random.default_rng(seed).spawn(1)[0]
        missing = random.random((size, size), np.float32) < share
        if symmetric:
            missing &= ~np.tri(size, dtype=np.bool_)
            missing |= missing.T
        np.fill_diagonal(missing, val=False)
        return cls(self_weights, missing)

    def cut(self, weights: Floats) -> Floats:
        """Set the weights that do not exist to 0, in place."""
        np.einsum("ii->i", weights)[~self.self_weights] = 0
        if self.missing is not None:
            weights *= ~self.missing  # several times faster than assigning through a random mask
            weights += 0.0  # turns -0.0 into 0.0
        return weights

    def sources(self, neuron: int) -> Integers:
        """The neurons that this one reads."""
        size = len(self.self_weights)
        present = np.ones(size, np.bool_) if self.missing is None else ~self.missing[neuron]
        present[neuron] = self.self_weights[neuron]
        return np.flatnonzero(present)
