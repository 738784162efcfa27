"""Measuring how many random patterns a rule stores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.dynamics.noise import checked_temperature
from threshnet.learning.arrays import frozen
from threshnet.learning.crosstalk import Compensation, CrosstalkLike, as_crosstalk
from threshnet.learning.memories import capacity_theory as theory
from threshnet.learning.memories.rules import Diagonal, find_rule
from threshnet.learning.memories.trials import Trials
from threshnet.results import Evidence, Result, records
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.checks import fraction, whole_number
from threshnet.runtime.clock import Deadline

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False, repr=False)
class Capacity(Result):
    """How recall depends on the number of stored patterns, estimated from random trials.

    Attributes
    ----------
    size : int
        The number of neurons, N.
    trials : int
        The number of random sets of patterns at each load.
    capacity : float
        The interpolated load at which half of the cues succeed, or 0 if one pattern is too many.
    loads : ndarray of int
        The numbers of patterns that were tried, in ascending order.
    success : ndarray
        The share of cues that succeeded at each load.
    success_errors : ndarray
        The standard errors of `success`.
    bit_errors : ndarray
        The share of neurons that are wrong one step after a clean pattern, at each load. It is
        NaN where the rule gave no network for any set of patterns.
    efficiency : float or None
        The factor rho = (tr T)^2 / (N |T|^2) by which crosstalk is expected to lower the
        capacity. The theory is for the clamped rule with unbiased patterns and all connections,
        and for fixed points it assumes no self-weights. Otherwise this is None, and so are both
        predictions.
    predicted : float or None
        The capacity in the theory for large N: 0.138 rho N for fixed points, and 0.269 rho N for
        a sequence. It is None unless the test measures what the theory describes. That needs
        no temperature, `noise` of at most 0.1, at least 30 `steps`, and an `overlap` from 0.8 to
        0.967 for fixed points or from 0.7 to 0.83 for a sequence.
    """

    size: int
    trials: int
    capacity: float
    loads: Integers
    success: Floats
    success_errors: Floats
    bit_errors: Floats
    efficiency: float | None
    predicted: float | None

    @property
    def predicted_bit_errors(self) -> Floats | None:
        """The `bit_errors` that the ratio of signal to noise predicts."""
        if self.efficiency is None:
            return None
        return theory.bit_errors(self.efficiency * self.size, self.loads)

    @property
    def evidence(self) -> Evidence:
        return "estimate"

    def summary(self) -> str:
        text = (
            f"About {self.capacity:.1f} patterns in {self.size} neurons, estimated from "
            f"{self.trials} random sets at each load."
        )
        return text + (f" Large-N theory gives {self.predicted:.1f}." if self.predicted else "")

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._columns())

    def _data(self) -> dict[str, Any]:
        keys = "size", "trials", "capacity", "efficiency", "predicted"
        return {key: getattr(self, key) for key in keys} | {"loads": records(self._columns())}

    def _columns(self) -> dict[str, Any]:
        return without_none(
            load=self.loads,
            success=self.success,
            success_error=self.success_errors,
            bit_error=self.bit_errors,
            predicted_bit_error=self.predicted_bit_errors,
        )


def capacity(
    size: int,
    *,
    rule: str = "clamped",
    sequence: bool = False,
    crosstalk: CrosstalkLike = 0.0,
    compensate: Compensation = False,
    diagonal: Diagonal = "auto",
    dilution: float = 0.0,
    symmetric_dilution: bool = True,
    activity: float | None = None,
    loads: ArrayLike = (),
    noise: float = 0.1,
    steps: int = 30,
    overlap: float = 0.9,
    asynchronous: bool = False,
    temperature: float = 0,
    trials: int = 30,
    seed: int = 0,
    timeout: float | None = None,
) -> Capacity:
    """Estimate the number of random patterns at which half of all noisy cues succeed.

    Parameters
    ----------
    size : int
        The number of neurons.
    rule : {"clamped", "delta", "subspace", "covariance", "storkey", "max-stability"}
        The learning rule, as in `learn`. If `learn` refuses a set of patterns, all its cues fail.
    sequence : bool
        Whether to store the patterns as one cycle, instead of as fixed points.
    crosstalk : Crosstalk, matrix or float
        The crosstalk T. A number is the error rate of a chain.
    compensate : bool, Crosstalk, matrix or float
        True undoes the crosstalk exactly. Pass an estimate of the crosstalk to undo that instead.
    diagonal : {"auto", "keep", "zero"}
        What becomes of the self-weights, as in `learn`.
    dilution : float
        The chance that a connection is missing. Each set of patterns has its own connections.
    symmetric_dilution : bool
        Whether the two directions of a connection are cut together, or independently.
    activity : float or None
        The share of neurons that are on in every pattern. With None, each is on with chance 1/2.
    loads : array_like of int
        Numbers of patterns to try in addition to those that the search tries.
    noise : float
        The share of neurons that are flipped in each cue.
    steps : int
        The number of steps to run from each cue.
    overlap : float
        The overlap with the right pattern that counts as success, as in `recall`.
    asynchronous : bool
        Whether to update one random neuron at a time. A sequence needs synchronous updates.
    temperature : float
        The noise of the updates. For the clamped rule it is in Hopfield's units, in which Hebb's
        matrix is divided by N, so that one pattern is lost at 1. For the other rules it is in the
        units of the weights that `learn` gives.
    trials : int
        The number of random sets of patterns at each load. Up to 16 patterns of each are cued.
    seed : int
        The seed for the patterns, the connections, the cues and the updates.
    timeout : float or None
        The seconds after which to raise `Undecided`. None sets no limit.
    """
    deadline = Deadline(timeout)
    size, trials = whole_number("size", size, least=1), whole_number("trials", trials, least=2)
    seed, steps = whole_number("seed", seed), whole_number("steps", steps)
    noise, overlap = fraction("noise", noise), fraction("overlap", overlap)
    extra_loads = [whole_number("loads", load, least=1) for load in np.ravel(loads).tolist()]
    mixing = as_crosstalk(crosstalk, size).compensated(compensate)
    if sequence and asynchronous:
        raise ValueError("A sequence advances only if all neurons are updated at once.")
    learning: dict[str, Any] = {"crosstalk": mixing, "diagonal": diagonal}
    learning |= {"dilution": dilution, "symmetric_dilution": symmetric_dilution}
    test = {"noise": noise, "steps": steps, "overlap": overlap, "asynchronous": asynchronous}
    heat = checked_temperature(temperature)
    sets = Trials(size, find_rule(rule), activity, bool(sequence), learning, test, seed, deadline)

    def trial(load: int, number: int) -> tuple[float, float]:
        if (memory := sets.memory(load, number)) is None:
            return 0.0, np.nan
        wrong = memory.network.form.step(memory.patterns, 1) != sets.after(memory.patterns, 1)
        return sets.recall(memory, heat).rate, float(wrong.mean())

    outcomes: dict[int, Floats] = {}

    def success(load: int) -> float:
        if load not in outcomes:
            outcomes[load] = np.array([trial(load, number) for number in range(trials)])
        return float(outcomes[load][:, 0].mean())

    half = _crossing(success, most=4 * size)
    for load in extra_loads:
        success(load)
    tried = sorted(outcomes)
    rates, wrong = np.array([outcomes[load] for load in tried]).T
    standard_errors = rates.std(axis=0, ddof=1) / np.sqrt(trials)
    with np.errstate(invalid="ignore"):
        bit_errors = np.nansum(wrong, axis=0) / np.isfinite(wrong).sum(axis=0)
    measured = np.array(tried), rates.mean(axis=0), standard_errors, bit_errors
    for column in measured:
        frozen(column)

    rho = predicted = None
    # A self-weight adds to the signal of a fixed point, which the theory leaves out.
    if sets.hopfield and (sequence or diagonal != "keep"):
        rho = theory.efficiency(mixing)
        if not heat and (critical := theory.critical_load(sequence, noise, steps, overlap)):
            predicted = critical * rho * size
    return Capacity(size, trials, half, *measured, rho, predicted)


def _crossing(success: Callable[[int], float], most: int) -> float:
    """Find where a falling curve first crosses 1/2, by doubling, bisection and interpolation."""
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


def without_none(**columns: Any) -> dict[str, Any]:
    """The columns of a table that have values."""
    return {name: cells for name, cells in columns.items() if cells is not None}
