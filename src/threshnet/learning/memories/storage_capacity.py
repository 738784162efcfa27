"""Measuring how many random patterns a rule stores."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.learning.arrays import finite_array, frozen
from threshnet.learning.crosstalk import Compensation, Crosstalk, CrosstalkLike, as_crosstalk
from threshnet.learning.memories import capacity_theory as theory
from threshnet.learning.memories.retrieval import recall
from threshnet.learning.memories.rules import Diagonal, NoMemory, find_rule
from threshnet.learning.memories.training import learn
from threshnet.results import Evidence, Result, records
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.checks import fraction, whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.progress import Progress, reporting

if TYPE_CHECKING:
    import pandas as pd

_CUED_PATTERNS = 16  # the most patterns of each set that are tested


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
        capacity. The theory is for the clamped rule, and for fixed points it assumes no
        self-weights. Otherwise this is None, and so are both predictions.
    predicted : float or None
        The capacity in the theory for large N: 0.138 rho N for fixed points, and 0.269 rho N for
        a sequence. It is None unless the test measures what the theory describes. That needs
        `noise` of at most 0.1, at least 30 `steps`, and an `overlap` from 0.8 to 0.967 for fixed
        points or from 0.7 to 0.83 for a sequence.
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
        return _without_none(
            load=self.loads,
            success=self.success,
            success_error=self.success_errors,
            bit_error=self.bit_errors,
            predicted_bit_error=self.predicted_bit_errors,
        )


@dataclass(frozen=True, eq=False, repr=False)
class CapacityCurve(Result):
    """How the capacity depends on the error rate of the crosstalk, estimated from random trials.

    Attributes
    ----------
    size : int
        The number of neurons.
    errors : ndarray
        The error rates.
    capacity : ndarray
        The capacity at each error rate.
    predicted : ndarray or None
        The capacity that the same test measures without crosstalk, times `Capacity.efficiency`.
        For fixed points it is None wherever `Capacity.predicted` is. For a sequence, the scaling
        holds in any test of the clamped rule.
    """

    size: int
    errors: Floats
    capacity: Floats
    predicted: Floats | None

    @property
    def evidence(self) -> Evidence:
        return "estimate"

    def summary(self) -> str:
        table = self.to_frame().round(3).to_string(index=False)
        return f"Patterns stored in {self.size} neurons, estimated from random trials\n{table}"

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._columns())

    def _data(self) -> dict[str, Any]:
        return {"size": self.size, "points": records(self._columns())}

    def _columns(self) -> dict[str, Any]:
        return _without_none(error=self.errors, capacity=self.capacity, predicted=self.predicted)


def capacity(
    size: int,
    *,
    rule: str = "clamped",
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
    timeout: float | None = None,
) -> Capacity:
    """Estimate the number of random, unbiased patterns at which half of all noisy cues succeed.

    Parameters
    ----------
    size : int
        The number of neurons.
    rule : {"clamped", "delta", "subspace"}
        The learning rule, as in `learn`. If `learn` refuses a set of patterns, all its cues fail.
    sequence : bool
        Whether to store the patterns as one cycle, instead of as fixed points.
    crosstalk : Crosstalk, matrix or float
        The crosstalk T. A number is the error rate of a chain.
    compensate : bool, Crosstalk, matrix or float
        True undoes the crosstalk exactly. Pass an estimate of the crosstalk to undo that instead.
    diagonal : {"auto", "keep", "zero"}
        What becomes of the self-weights, as in `learn`.
    loads : array_like of int
        Numbers of patterns to try in addition to those that the search tries.
    noise : float
        The share of neurons that are flipped in each cue.
    steps : int
        The number of steps to run from each cue.
    overlap : float
        The overlap with the right pattern that counts as success, as in `recall`.
    trials : int
        The number of random sets of patterns at each load. Up to 16 patterns of each are cued.
    seed : int
        The seed for the patterns and the cues.
    timeout : float or None
        The seconds after which to raise `Undecided`. None sets no limit.
    """
    deadline = Deadline(timeout)
    size, trials = whole_number("size", size, least=1), whole_number("trials", trials, least=2)
    seed, steps = whole_number("seed", seed), whole_number("steps", steps)
    noise, overlap = fraction("noise", noise), fraction("overlap", overlap)
    extra_loads = [whole_number("loads", load, least=1) for load in np.ravel(loads).tolist()]
    mixing = as_crosstalk(crosstalk, size).compensated(compensate)
    learning: dict[str, Any] = {"rule": rule, "crosstalk": mixing, "diagonal": diagonal}
    test: dict[str, Any] = {"noise": noise, "steps": steps, "overlap": overlap, "cues": 1}

    def trial(load: int, number: int) -> tuple[float, float]:
        random = np.random.default_rng([seed, load, number])
        patterns = random.random((load, size)) < 0.5
        following, last = (patterns[(np.arange(load) + k * sequence) % load] for k in (1, steps))
        try:
            net = learn(patterns, following, coding="spin", timeout=deadline.remaining, **learning)
        except NoMemory:
            return 0.0, np.nan
        cued, last = patterns[:_CUED_PATTERNS], last[:_CUED_PATTERNS]
        cue_seed = int(random.integers(2**62))
        found = recall(net, cued, targets=last, seed=cue_seed, timeout=deadline.remaining, **test)
        return found.rate, float(np.mean(net.form.step(patterns, 1) != following))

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
    if find_rule(rule).hebbian and (sequence or diagonal != "keep"):
        rho = theory.efficiency(mixing)
        if critical := theory.critical_load(sequence, noise, steps, overlap):
            predicted = critical * rho * size
    return Capacity(size, trials, half, *measured, rho, predicted)


def capacity_curve(
    size: int,
    errors: ArrayLike,
    *,
    kind: Callable[[int, float], Crosstalk] = Crosstalk.chain,
    progress: Progress = True,
    timeout: float | None = None,
    **options: Any,
) -> CapacityCurve:
    """Estimate the capacity at each of several error rates of one kind of crosstalk.

    Parameters
    ----------
    size : int
        The number of neurons.
    errors : array_like
        The error rates, each from 0 to 1.
    kind : callable
        Makes the crosstalk from a size and an error rate, as `Crosstalk.ring` does.
    progress : bool or callable
        Whether to show progress. A callable is given the work done and the total work.
    timeout : float or None
        The seconds for the whole curve, after which to raise `Undecided`. None sets no limit.
    **options
        Further options for `capacity`.
    """
    deadline, rates = Deadline(timeout), frozen(finite_array("errors", errors).flatten())
    kinds = {error: kind(size, error) for error in [0.0, *rates.tolist()]}
    found: dict[float, Capacity] = {}
    with reporting(progress, "Error rates") as report:
        for error, crosstalk in kinds.items():
            report(len(found), len(kinds))
            found[error] = capacity(
                size, crosstalk=crosstalk, timeout=deadline.remaining, **options
            )
    clean, points = found[0], [found[error] for error in rates]
    measured = frozen(np.array([point.capacity for point in points]))
    # Crosstalk also couples neighbouring neurons, which changes how fixed points attract. In other
    # tests than the theory's own, their capacity therefore does not scale with the efficiency.
    if not clean.efficiency or not (clean.predicted or options.get("sequence")):
        return CapacityCurve(size, rates, measured, None)
    shares = np.array([point.efficiency for point in points]) / clean.efficiency
    return CapacityCurve(size, rates, measured, frozen(clean.capacity * shares))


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


def _without_none(**columns: Any) -> dict[str, Any]:
    return {name: cells for name, cells in columns.items() if cells is not None}
