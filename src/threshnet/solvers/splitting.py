"""All neurons at once, by Douglas-Rachford splitting: a few matrix products for each iteration.

It alternates between fields that some weights produce and fields that have the wanted signs.
It settles most feasible neurons in tens of iterations, but can prove nothing.
"""

import numpy as np
from numpy.typing import NDArray

from threshnet.runtime.arrays import Bits, Floats, Spins
from threshnet.runtime.clock import Deadline

Singles = NDArray[np.float32]

_RELAXATION = 1.7
_RIDGE = 0.02  # a pull towards short weights, which round to smaller integers
_STIFFNESS = 0.2  # the pull towards the wiring
_ENOUGH_MARGIN = 0.3  # of the 1 that it aims for
_ITERATIONS_PER_LOOK = 4
_FITTING_ROUNDS, _LOOKS_PER_ROUND = 12, 8


class Splitting:
    """The state of the iteration. Its arrays have a row for each neuron still at work."""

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
            stiffness = 0.0 if directions is None else _STIFFNESS * count
            inverse = np.linalg.inv(real.T @ real + (ridge + stiffness) * np.eye(width))
            from_fields, self._from_wired = real @ inverse, (stiffness * inverse).astype(np.float32)
        self._from_fields = from_fields.astype(np.float32)
        self._to_fields = np.ascontiguousarray(inputs.T, np.float32)
        self._directions, self._symmetric = directions, symmetric
        self._neurons = np.arange(outputs.shape[1])
        self._wanted = np.ascontiguousarray(outputs.T, np.float32)
        self._fields = self._wanted.copy()
        self._wired = np.zeros((outputs.shape[1], width), np.float32)

    def separate(self, looks: int, deadline: Deadline) -> dict[int, Floats]:
        """Go on for a while, and return weights for the neurons that seem to be solved by then."""
        found: dict[int, Floats] = {}
        for _ in range(looks):
            if not len(self._neurons):
                break
            weights, margins = self._iterate(np.inf, deadline)
            done = (margins >= _ENOUGH_MARGIN * np.abs(self._wanted)).all(axis=1)
            if done.all() if self._symmetric else done.any():
                found.update(
                    zip(self._neurons[done].tolist(), weights[done].astype(float), strict=True)
                )
                self._neurons, self._wanted = self._neurons[~done], self._wanted[~done]
                self._fields, self._wired = self._fields[~done], self._wired[~done]
        return found

    def compromise(self, deadline: Deadline) -> Floats:
        """The margins, as (transition, neuron), of weights that get most outputs right.

        Each output pulls with a limited force, which is a hinge loss. Round by round the force of
        those that are far off fades, so that the loss comes closer to a count of mistakes.
        """
        force: Singles | float = 1.0
        for turn in range(1, _FITTING_ROUNDS + 1):
            for _ in range(_LOOKS_PER_ROUND):
                _, margins = self._iterate(force, deadline)
            force = (turn / (1 + turn * np.maximum(-margins, 0) ** 2)).astype(np.float32)
        return margins.T.astype(np.float64)

    def _iterate(self, force: Singles | float, deadline: Deadline) -> tuple[Singles, Singles]:
        for _ in range(_ITERATIONS_PER_LOOK):
            deadline.check()
            weights = self._fields @ self._from_fields
            if self._directions is not None:
                weights += self._wired @ self._from_wired
            fields = weights @ self._to_fields
            step = fields - self._fields
            push = np.clip(1 - self._wanted * (fields + step), 0, force)
            self._fields += _RELAXATION * (step + self._wanted * push)
            if self._directions is not None:
                allowed = self._nearest_allowed(2 * weights - self._wired, *self._directions)
                self._wired += _RELAXATION * (allowed - weights)
        if self._directions is not None:
            weights, fields = allowed, allowed @ self._to_fields
        return weights, self._wanted * fields

    def _nearest_allowed(self, weights: Singles, positive: Bits, negative: Bits) -> Singles:
        if self._symmetric:
            square = weights[:, : len(weights)]
            square[:] = (square + square.T) / 2
        return weights * np.where(weights > 0, positive[self._neurons], negative[self._neurons])
