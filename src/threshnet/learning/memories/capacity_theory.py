"""What theory predicts for Hebb's matrix under crosstalk, and for which tests of recall."""

import math
from typing import NamedTuple

import numpy as np

from threshnet.learning.crosstalk import Crosstalk
from threshnet.runtime.arrays import Floats, Integers


class _Transition(NamedTuple):
    """The load per neuron at which retrieval ends in a large network without crosstalk.

    There the overlap drops abruptly from `most_overlap`. A test that asks for more measures a
    lower load. A test that asks for less than `least_overlap` also counts the cues that are still
    drifting away when it ends.
    """

    load: float
    least_overlap: float
    most_overlap: float


_FIXED_POINTS = _Transition(0.138, 0.8, 0.967)  # Amit, Gutfreund and Sompolinsky, 1985
_SEQUENCES = _Transition(0.269, 0.7, 0.83)  # Düring, Coolen and Sherrington, 1998
# The theories describe the long run from the pattern itself. Noisier cues measure the size of the
# basins instead, and shorter runs measure a transient.
_MOST_NOISE, _LEAST_STEPS = 0.1, 30


def efficiency(crosstalk: Crosstalk) -> float:
    """The factor (tr T)^2 / (N |T|^2) by which crosstalk lowers the ratio of signal to noise."""
    matrix = crosstalk.matrix
    signal = float(np.trace(matrix))
    return signal**2 / crosstalk.size / float(np.vdot(matrix, matrix)) if signal > 0 else 0.0


def critical_load(sequence: bool, noise: float, steps: int, overlap: float) -> float | None:
    """The capacity per neuron for large N, or None if this test measures something else."""
    load, least, most = _SEQUENCES if sequence else _FIXED_POINTS
    applies = noise <= _MOST_NOISE and steps >= _LEAST_STEPS and least <= overlap <= most
    return load if applies else None


def bit_errors(effective_size: float, loads: Integers) -> Floats:
    """The share of neurons that are wrong one step after a pattern, if the noise is Gaussian."""
    if not effective_size:
        return np.full(len(loads), 0.5)
    with np.errstate(divide="ignore"):
        ratios = np.sqrt(effective_size / (2 * loads - 2))
    return np.array([math.erfc(ratio) / 2 for ratio in ratios])
