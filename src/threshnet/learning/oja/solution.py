"""The exact solution of the mean field from given initial weights, as a sum over the modes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from threshnet.learning.arrays import length
from threshnet.learning.oja.modes import Modes
from threshnet.runtime.arrays import Floats
from threshnet.runtime.values import ByValue


@dataclass(frozen=True, eq=False)
class Limit(ByValue):
    """Where the weights go from one initial value. This is a plain record, without `to_frame`.

    Attributes
    ----------
    outcome : {"equilibrium", "kernel", "zero", "unbounded"}
        The weights reach an equilibrium with mu > 0, reach a point of ker C, decay like
        1 / sqrt(t), or grow like sqrt(t).
    mu : float
        The limit of w.Cw.
    weights : ndarray or None
        The limit of w, or None if the weights are unbounded.
    growth : ndarray or None
        The limit of w / sqrt(t) if the weights are unbounded, and otherwise None.
    """

    outcome: Literal["equilibrium", "kernel", "zero", "unbounded"]
    mu: float
    weights: Floats | None
    growth: Floats | None = None


def weights_at(t: Floats, modes: Modes, w0: Floats) -> Floats:
    """The weights at the times `t`, whose last axis has length 1."""
    start, unit = _scaled(w0)
    mu, amplitudes, directions = modes.active_in(start)
    # Everything is divided by exp(fastest t), so that no exponent is positive.
    fastest = mu.max(initial=0)
    with np.errstate(over="ignore"):
        decay = np.exp(-fastest * t)
        shares = amplitudes * np.exp((np.maximum(mu, 0) - fastest) * t)
        spreads = shares * np.sqrt(2) * np.sqrt(_saturation(2 * mu, t))
        terms = np.concatenate([decay * unit, spreads], axis=-1)
        norm = np.hypot.reduce(terms, axis=-1, keepdims=True)
        root = np.sqrt(_saturation(mu, t))  # applied twice, to avoid overflow
        return np.asarray(decay * start / norm + shares * root / norm * root @ directions)


def limit_from(modes: Modes, w0: Floats) -> Limit:
    """Where the weights go in the long run."""
    start, unit = _scaled(w0)
    mu, amplitudes, directions = modes.active_in(start)
    if (mu > 0).any():
        return Limit("equilibrium", float(mu[0]), directions[0] / np.sqrt(mu[0]))
    if (mu == 0).any():
        if directions[0].any():
            return Limit("unbounded", 0.0, None, directions[0] / np.sqrt(2))
        return Limit("zero", 0.0, np.zeros(len(start)))
    norm = length(np.append(amplitudes / np.sqrt(-mu), unit))
    return Limit("kernel", 0.0, (start - amplitudes / mu @ directions) / norm)


def _scaled(w0: Floats) -> tuple[Floats, float]:
    """Return w0 and 1, both scaled by one factor so that neither overflows nor underflows."""
    unit = 2.0 ** -(int(np.frexp(np.abs(w0).max())[1]) // 2)
    return w0 * unit, unit


def _saturation(mu: Floats, t: Floats) -> Floats:
    """(1 - exp(-|mu| t)) / |mu|, which is t at mu = 0."""
    rate = np.abs(mu)
    return np.where(rate > 0, -np.expm1(-rate * t) / np.where(rate > 0, rate, 1), t)
