"""How a rule's capacity falls with the error rate of the crosstalk."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from threshnet.learning.arrays import finite_array, frozen
from threshnet.learning.crosstalk import Crosstalk
from threshnet.learning.memories.storage_capacity import Capacity, capacity, without_none
from threshnet.results import Evidence, Result, records
from threshnet.runtime.arrays import Floats
from threshnet.runtime.clock import Deadline
from threshnet.runtime.progress import Progress, reporting

if TYPE_CHECKING:
    import pandas as pd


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
        return without_none(error=self.errors, capacity=self.capacity, predicted=self.predicted)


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
