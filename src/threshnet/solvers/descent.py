"""Fit the weights of all nodes to a smooth loss, by accelerated projected gradient descent.

Unlike a search for any solution, this weighs every margin. It proves nothing.
"""

import math
from collections.abc import Callable

import numpy as np

from threshnet.runtime.arrays import Bits
from threshnet.runtime.clock import Deadline
from threshnet.solvers.splitting import Singles, nearest_allowed

_PRECISION = 0.1  # a bound on the distance from the optimum, relative to the weights


class Descent:
    """Minimises a loss of the fields, plus `ridge * len(inputs) / 2` times the squared weights."""

    def __init__(self, inputs: Singles, *, symmetric: bool) -> None:
        self.inputs, self._symmetric = inputs, symmetric
        # The power method, with room for its error and for inputs that change a little.
        direction = np.random.default_rng(0).standard_normal(inputs.shape[1:], np.float32)
        for _ in range(16):
            direction = inputs @ direction @ inputs
            direction /= (length := float(np.linalg.norm(direction))) or 1
        self._curvature = 1.2 * length

    def improved(
        self,
        weights: Singles,
        pull: Callable[[Singles], Singles],
        ridge: float,
        directions: tuple[Bits, Bits],
        most_steps: int,
        deadline: Deadline,
    ) -> Singles:
        """Descend from `weights`, which have row = target.

        `pull` maps fields, as (node, transition), to the loss's downward slopes. It may be no
        steeper than 1.
        """
        penalty = ridge * len(self.inputs)
        shrink = penalty / (self._curvature + penalty)
        most_momentum, ahead = (1 - math.sqrt(shrink)) / (1 + math.sqrt(shrink)), weights
        for step in range(most_steps):
            deadline.check()
            moved = pull(ahead @ self.inputs.T) * (shrink / penalty) @ self.inputs
            moved += (1 - shrink) * ahead
            moved = nearest_allowed(moved, *directions, symmetric=self._symmetric)
            if np.linalg.norm(moved - ahead) <= _PRECISION * shrink * np.linalg.norm(moved):
                return moved
            ahead, weights = (
                moved + min(most_momentum, step / (step + 3)) * (moved - weights),
                moved,
            )
        return weights
