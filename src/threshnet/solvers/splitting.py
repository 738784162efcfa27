"""Find weights for all nodes at once by Douglas-Rachford splitting, which uses matrix products.

The iteration alternates between fields that some weights produce and fields that have the wanted
signs. It solves most solvable nodes in tens of iterations, but it cannot prove anything.
"""

import numpy as np
from numpy.typing import NDArray

from threshnet.runtime.arrays import Bits, Floats, Spins
from threshnet.runtime.clock import Deadline

Singles = NDArray[np.float32]

_RELAXATION = 1.7
_RIDGE = 0.02  # a penalty on large weights, so that they round to smaller integers
_WIRING_PENALTY = 0.2  # on weights that the wiring forbids
_ENOUGH_MARGIN = 0.3  # the iteration aims for a margin of 1
_ITERATIONS_PER_CHECK = 4
_FITTING_ROUNDS, _CHECKS_PER_ROUND = 12, 8


class Splitting:
    """The state of the iteration. Its arrays have a row for each node that is not yet solved."""

    def __init__(
        self,
        inputs: Spins,
        outputs: Spins,
        directions: tuple[Bits, Bits] | None,
        *,
        symmetric: bool,
    ) -> None:
        count, width = inputs.shape
        real = inputs.astype(np.float64)
        ridge = _RIDGE * min(count, width)
        if directions is None and count < width:  # the same map, from the smaller inverse
            from_fields = np.linalg.solve(real @ real.T + ridge * np.eye(count), real)
        else:
            penalty = 0.0 if directions is None else _WIRING_PENALTY * count
            inverse = np.linalg.inv(real.T @ real + (ridge + penalty) * np.eye(width))
            from_fields, self._from_wired = real @ inverse, (penalty * inverse).astype(np.float32)
        self._from_fields = from_fields.astype(np.float32)
        self._to_fields = np.ascontiguousarray(inputs.T, np.float32)
        self._directions, self._symmetric = directions, symmetric
        self._nodes = np.arange(outputs.shape[1])
        self._wanted = np.ascontiguousarray(outputs.T, np.float32)
        self._fields = self._wanted.copy()
        self._wired = np.zeros((outputs.shape[1], width), np.float32)

    def separate(self, checks: int, deadline: Deadline) -> dict[int, Floats]:
        """Iterate, check the margins `checks` times, and return the nodes that seem solved."""
        found: dict[int, Floats] = {}
        for _ in range(checks):
            if not len(self._nodes):
                break
            weights, margins = self._iterate(np.inf, deadline)
            done = (margins >= _ENOUGH_MARGIN * np.abs(self._wanted)).all(axis=1)
            if done.all() if self._symmetric else done.any():
                found.update(
                    zip(self._nodes[done].tolist(), weights[done].astype(float), strict=True)
                )
                self._nodes, self._wanted = self._nodes[~done], self._wanted[~done]
                self._fields, self._wired = self._fields[~done], self._wired[~done]
        return found

    def fit_approximately(self, deadline: Deadline) -> Floats:
        """The margins, as (transition, node), of weights that get most outputs right.

        Capping each output's correction gives a hinge loss. In each round the cap falls for outputs
        that are far from right, which brings the loss closer to a count of mistakes.
        """
        cap: Singles | float = 1.0
        for turn in range(1, _FITTING_ROUNDS + 1):
            for _ in range(_CHECKS_PER_ROUND):
                _, margins = self._iterate(cap, deadline)
            cap = (turn / (1 + turn * np.maximum(-margins, 0) ** 2)).astype(np.float32)
        return margins.T.astype(np.float64)

    def _iterate(self, cap: Singles | float, deadline: Deadline) -> tuple[Singles, Singles]:
        for _ in range(_ITERATIONS_PER_CHECK):
            deadline.check()
            weights = self._fields @ self._from_fields
            if self._directions is not None:
                weights += self._wired @ self._from_wired
            fields = weights @ self._to_fields
            step = fields - self._fields
            correction = np.clip(1 - self._wanted * (fields + step), 0, cap)
            self._fields += _RELAXATION * (step + self._wanted * correction)
            if self._directions is not None:
                positive, negative = (may[self._nodes] for may in self._directions)
                reflected = 2 * weights - self._wired
                allowed = nearest_allowed(reflected, positive, negative, symmetric=self._symmetric)
                self._wired += _RELAXATION * (allowed - weights)
        if self._directions is not None:
            weights, fields = allowed, allowed @ self._to_fields
        return weights, self._wanted * fields


def nearest_allowed(
    weights: Singles, positive: Bits, negative: Bits, *, symmetric: bool
) -> Singles:
    """The nearest weights that are `positive` and `negative` only where allowed, in place."""
    if symmetric:
        square = weights[:, : len(weights)]
        square[:] = (square + square.T) / 2
    weights *= (weights > 0) & positive | (weights < 0) & negative
    return weights
