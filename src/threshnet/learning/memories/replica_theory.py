"""The replica-symmetric theory of Hopfield's model (Amit, Gutfreund and Sompolinsky, 1987).

At the load a = P/N and the temperature T, the overlap m of a retrieval state solves

    m = <tanh((m + s z) / T)>,    q = <tanh((m + s z) / T)^2>,    s^2 = a q / (1 - C)^2,

where z is a standard normal variable and C = (1 - q) / T. Given m, the first equation fixes the
noise s, and then the last gives the load. That load has one maximum over m, which is the capacity.
The overlaps above the maximum are those of the stable states.
"""

import functools
import math

import numpy as np

from threshnet.dynamics.noise import checked_temperature
from threshnet.runtime.checks import positive_number

# Both integrands are smooth and vanish quickly, so that equal steps give about 12 digits.
_POINTS = np.arange(-18, 18.1, 0.25)
_NORMAL = 0.25 * np.exp(-(_POINTS**2) / 2) / math.sqrt(2 * math.pi)
_LOGISTIC = 0.125 / np.cosh(_POINTS) ** 2
_NEAR = 1e-9  # how close the search comes to the ends of the range of overlaps
_HOTTEST = 1 - 1e-5  # above this the capacity is below 3e-11, and is lost in rounding


def hopfield_capacity(temperature: float = 0) -> float:
    """Return the largest P/N at which a large Hopfield network has retrieval states, in theory.

    This is the replica-symmetric result of Amit, Gutfreund and Sompolinsky, for unbiased patterns,
    Hebb's matrix without self-weights, and asynchronous updates.

    Parameters
    ----------
    temperature : float
        The temperature, for Hebb's matrix divided by N. From 1 on, the capacity is 0.

    Examples
    --------
    >>> round(hopfield_capacity(), 3)
    0.138
    """
    heat = checked_temperature(temperature)
    return _load_at(_critical_overlap(heat), heat) if heat < _HOTTEST else 0.0


def hopfield_overlap(alpha: float, temperature: float = 0) -> float:
    """Return the overlap of a retrieval state with its pattern, or 0 if there is no such state.

    The theory is that of `hopfield_capacity`.

    Parameters
    ----------
    alpha : float
        The number of patterns for each neuron, P/N. Pass 0 for a few patterns in a large network.
    temperature : float
        The temperature, for Hebb's matrix divided by N.

    Examples
    --------
    >>> round(hopfield_overlap(0.1), 4), round(hopfield_overlap(0, 0.5), 4)
    (0.998, 0.9575)
    """
    from scipy.optimize import brentq

    load = 0.0 if alpha == 0 else positive_number("alpha", alpha)
    heat = checked_temperature(temperature)
    if heat >= 1 or load > hopfield_capacity(heat):
        return 0.0
    highest = _overlap_of_one_pattern(heat)
    if not load or load <= _load_at(top := highest * (1 - _NEAR), heat):
        return highest
    return float(brentq(lambda m: _load_at(m, heat) - load, _critical_overlap(heat), top))


def _overlap_of_one_pattern(temperature: float) -> float:
    from scipy.optimize import brentq

    if not temperature:
        return 1.0
    return float(brentq(lambda m: math.tanh(m / temperature) / m - 1, _NEAR, 1, xtol=1e-15))


@functools.lru_cache(maxsize=256)
def _critical_overlap(temperature: float) -> float:
    from scipy.optimize import minimize_scalar

    highest = _overlap_of_one_pattern(temperature)
    bounds = highest / 4, highest * (1 - 1e-3)
    return float(minimize_scalar(lambda m: -_load_at(m, temperature), bounds=bounds).x)


def _load_at(overlap: float, temperature: float) -> float:
    from scipy.optimize import brentq

    def excess(noise: float) -> float:
        return _averages(overlap, noise, temperature)[0] - overlap

    if excess(_NEAR) <= 0:  # within rounding, it is the overlap of a single pattern
        return 0.0
    noise = float(brentq(excess, _NEAR, 1))
    response = _averages(overlap, noise, temperature)[1]
    return (noise * (1 - response)) ** 2 / (1 - temperature * response)


def _averages(overlap: float, noise: float, temperature: float) -> tuple[float, float]:
    """The right side of the equation for m, and C, which is its derivative by m."""
    from scipy.special import erf

    if noise < temperature:
        spins = np.tanh((overlap + noise * _POINTS) / temperature)
        return float(_NORMAL @ spins), float(_NORMAL @ (1 - spins**2)) / temperature
    # Here tanh is too steep to sum. But tanh(h / T) is the mean sign of h + T l for a logistic l,
    # and the mean of that sign over z has a closed form.
    ratios = (overlap + temperature * _POINTS) / (math.sqrt(2) * noise)
    density = math.sqrt(2 / math.pi) / noise * np.exp(-(ratios**2))
    return float(_LOGISTIC @ erf(ratios)), float(_LOGISTIC @ density)
