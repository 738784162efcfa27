"""How many random patterns a rule stores, measured and predicted."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from threshnet.learning.arrays import finite_array
from threshnet.learning.crosstalk import Compensation, Crosstalk, CrosstalkLike, as_crosstalk
from threshnet.learning.memories.retrieval import recall
from threshnet.learning.memories.training import Diagonal, Diverges, Rule, learn
from threshnet.results import Result
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import whole_number
from threshnet.runtime.progress import Progress, reporting

if TYPE_CHECKING:
    import pandas as pd

_CUED_PATTERNS = 16  # of each set
# Patterns per neuron without crosstalk as N grows: for fixed points (Amit, Gutfreund and
# Sompolinsky, 1985) and for sequences (Düring, Coolen and Sherrington, 1998).
_LARGE_N_CAPACITY = {False: 0.138, True: 0.269}


@dataclass(frozen=True, eq=False, repr=False)
class Capacity(Result):
    """Recall against the number of patterns stored. All of it is estimated from random trials.

    Attributes
    ----------
    size, trials : int
    capacity : float
        The interpolated load at which half the cues succeed, or 0 if they fail with one pattern.
    loads : ndarray of int
        The numbers of patterns that were tried, ascending.
    success, success_errors : ndarray
        The share of cues that succeeded at each load, and its standard error.
    bit_errors : ndarray
        The share of nodes that are wrong one step after a clean pattern.
    efficiency : float or None
        For the clamped rule, rho = (tr T)^2 / (N |T|^2): crosstalk acts like dividing the load
        by it. None for the other rules, as are the predictions.
    predicted : float or None
        The capacity that theory gives for large N, times rho. Small networks exceed it.
    """

    size: int
    trials: int
    capacity: float
    loads: NDArray[np.int64]
    success: Floats
    success_errors: Floats
    bit_errors: Floats
    efficiency: float | None
    predicted: float | None

    @property
    def predicted_bit_errors(self) -> Floats | None:
        """`bit_errors` as the ratio of signal to noise predicts them."""
        if self.efficiency is None:
            return None
        with np.errstate(divide="ignore"):
            ratios = np.sqrt(self.efficiency * self.size / (2 * self.loads - 2))
        return np.array([math.erfc(ratio) / 2 if self.efficiency else 0.5 for ratio in ratios])

    def summary(self) -> str:
        text = (
            f"About {self.capacity:.1f} patterns in {self.size} neurons, estimated from "
            f"{self.trials} random sets at each load."
        )
        return text + (f" Large-N theory gives {self.predicted:.1f}." if self.predicted else "")

    def to_frame(self) -> "pd.DataFrame":
        return _frame(
            load=self.loads,
            success=self.success,
            success_error=self.success_errors,
            bit_error=self.bit_errors,
            predicted_bit_error=self.predicted_bit_errors,
        )


@dataclass(frozen=True, eq=False, repr=False)
class CapacityCurve(Result):
    """Estimated capacity against the error rate.

    Attributes
    ----------
    size : int
    errors, capacity : ndarray
    predicted : ndarray or None
        For the clamped rule, rho times the capacity measured without crosstalk.
    """

    size: int
    errors: Floats
    capacity: Floats
    predicted: Floats | None

    def summary(self) -> str:
        table = self.to_frame().round(3).to_string(index=False)
        return f"Patterns stored in {self.size} neurons, estimated from random trials\n{table}"

    def to_frame(self) -> "pd.DataFrame":
        return _frame(error=self.errors, capacity=self.capacity, predicted=self.predicted)


def capacity(
    size: int,
    *,
    rule: Rule = "clamped",
    sequence: bool = False,
    crosstalk: CrosstalkLike = 0.0,
    compensate: Compensation = False,
    diagonal: Diagonal = "auto",
    loads: ArrayLike = (),
    noise: float = 0.1,
    steps: int = 30,
    overlap: float = 0.9,
    trials: int = 30,
    seed: int = 0,
) -> Capacity:
    """Search for the number of random patterns at which half of all noisy cues are recalled.

    Parameters
    ----------
    size : int
        The number of neurons.
    rule, crosstalk, compensate, diagonal
        As for `learn`. A set of patterns on which the rule diverges recalls nothing.
    sequence : bool
        Whether to store the patterns as one cycle, and not as fixed points.
    loads : array_like of int
        Numbers of patterns to try besides those of the search.
    noise, steps, overlap
        As for `recall`.
    trials : int
        Sets of patterns at each load. Up to 16 patterns of each set are cued.
    seed : int
    """
    size, trials = whole_number("size", size, least=1), whole_number("trials", trials, least=2)
    seed, steps = whole_number("seed", seed), whole_number("steps", steps)
    extra_loads = [whole_number("loads", load, least=1) for load in np.ravel(loads).tolist()]
    blur = as_crosstalk(crosstalk, size).compensated(compensate)
    rules: dict[str, Any] = {"rule": rule, "crosstalk": blur, "diagonal": diagonal}
    cueing: dict[str, Any] = {"noise": noise, "steps": steps, "overlap": overlap, "cues": 1}

    def trial(load: int, number: int) -> tuple[float, float]:
        random = np.random.default_rng([seed, load, number])
        patterns = random.random((load, size)) < 0.5
        following, last = (patterns[(np.arange(load) + k * sequence) % load] for k in (1, steps))
        try:
            network = learn(patterns, following, coding="spin", **rules)
        except Diverges:
            return 0.0, 0.5
        cued, last = patterns[:_CUED_PATTERNS], last[:_CUED_PATTERNS]
        found = recall(network, cued, targets=last, seed=int(random.integers(2**62)), **cueing)
        return found.rate, float(np.mean(network.form.step(patterns, 1) != following))

    outcomes: dict[int, Floats] = {}

    def success(load: int) -> float:
        if load not in outcomes:
            outcomes[load] = np.array([trial(load, number) for number in range(trials)])
        return float(outcomes[load][:, 0].mean())

    half = _half_way(success, most=4 * size)
    for load in extra_loads:
        success(load)
    tried = sorted(outcomes)
    rates, wrong = np.array([outcomes[load] for load in tried]).T
    spread = rates.std(axis=0, ddof=1) / np.sqrt(trials)
    rho = _efficiency(blur) if rule == "clamped" else None
    predicted = None if rho is None else _LARGE_N_CAPACITY[bool(sequence)] * rho * size
    measured = np.array(tried), rates.mean(axis=0), spread, wrong.mean(axis=0)
    return Capacity(size, trials, half, *measured, rho, predicted)


def capacity_curve(
    size: int,
    errors: ArrayLike,
    *,
    kind: Callable[[int, float], Crosstalk] = Crosstalk.chain,
    progress: Progress = True,
    **options: Any,
) -> CapacityCurve:
    """`capacity` at each of several error rates of one `kind` of crosstalk, with its `options`."""
    rates = finite_array("errors", errors).flatten()
    kinds = {error: kind(size, error) for error in [0.0, *rates.tolist()]}
    found: dict[float, Capacity] = {}
    with reporting(progress, "Error rates") as report:
        for error, crosstalk in kinds.items():
            report(len(found), len(kinds))
            found[error] = capacity(size, crosstalk=crosstalk, **options)
    clean, points = found[0], [found[error] for error in rates]
    measured = np.array([point.capacity for point in points])
    if not clean.efficiency:
        return CapacityCurve(size, rates, measured, None)
    shares = np.array([point.efficiency for point in points]) / clean.efficiency
    return CapacityCurve(size, rates, measured, clean.capacity * shares)


def _half_way(success: Callable[[int], float], most: int) -> float:
    """Where a falling curve first crosses 1/2: by doubling, bisection and interpolation."""
    low, high = 0, 1
    while success(high) >= 0.5:
        if high > most:
            raise ValueError(
                f"Most cues still succeed with {high} patterns, so the test does not measure "
                "memory. Raise `noise` or `overlap`, or use more neurons."
            )
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if success(middle) >= 0.5 else (low, middle)
    return low + (success(low) - 0.5) / (success(low) - success(high)) if low else 0.0


def _efficiency(crosstalk: Crosstalk) -> float:
    matrix = crosstalk.matrix
    signal = float(np.trace(matrix))
    return signal**2 / crosstalk.size / float(np.vdot(matrix, matrix)) if signal > 0 else 0.0


def _frame(**columns: ArrayLike | None) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame({name: cells for name, cells in columns.items() if cells is not None})
