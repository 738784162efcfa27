"""The result of `ensemble`: a table with one row for each random network."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from threshnet.network import Network
from threshnet.results import Evidence, Result, counted, records
from threshnet.runtime.arrays import Integers
from threshnet.runtime.checks import whole_number
from threshnet.runtime.memory import require_memory
from threshnet.runtime.values import ByValue

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Family(ByValue):
    """The networks of one combination of settings.

    `draw(seed=...)` gives one of them. Functions cannot be compared, so `example`, the network of
    seed 0, stands for it in comparisons.
    """

    draw: Callable[..., Network] = field(compare=False)
    settings: dict[str, Any]
    description: str
    example: Network


@dataclass(frozen=True, eq=False, repr=False)
class Ensemble(Result):
    """One row for each of many random networks. Each row is exact, and means are estimates.

    A cycle and its mirror image count as two, unless they are the same cycle. `basin_entropy` is
    in bits, `largest_basin` is a share of all states, and the transients are over all states.

    Attributes
    ----------
    seeds
        Each network's own seed, as `random_network` and the functions for null models take it.
    seed
        The seed of the whole ensemble.
    original
        The network that the null models resemble, or None if these are no null models.
    """

    _families: tuple[Family, ...]
    seeds: Integers
    _measures: NDArray[np.void]
    _periods: Integers  # (row, period, how many cycles have it)
    seed: int
    original: Network | None
    _observed: tuple[NDArray[np.void], Integers] | None

    @property
    def evidence(self) -> Evidence:
        """It is always "estimate", because the networks are a random sample."""
        return "estimate"

    @property
    def settings(self) -> tuple[str, ...]:
        """The columns that say how each network was drawn."""
        return tuple(self._families[0].settings)

    @property
    def varied(self) -> tuple[str, ...]:
        """The settings that have more than one value."""
        return tuple(name for name in self.settings if len(set(self._setting(name))) > 1)

    @property
    def observed(self) -> dict[str, Any]:
        """The measures of `original`, for comparison with its null models."""
        if self._observed is None:
            return {}
        measures, periods = self._observed
        return {name: values.item() for name, values in _averaged(measures, periods).items()}

    @property
    def percentiles(self) -> dict[str, float]:
        """For each measure, the percentage of the null models that lie below `original`.

        Equal values count half. It is an estimate, which is as fine as the null models are many.
        """
        columns, ranks = _averaged(self._measures, self._periods), {}
        for name, own in self.observed.items():
            equal = np.isclose(columns[name], own, rtol=1e-12, atol=0)
            ranks[name] = float(100 * np.where(equal, 0.5, columns[name] < own).mean())
        return ranks

    def network(self, row: int) -> Network:
        """Draw the network of one row again.

        Parameters
        ----------
        row
            The position of the network in the table.
        """
        row = range(len(self.seeds))[row]
        return self._families[row // self._each].draw(seed=int(self.seeds[row]))

    def count(self, period: int) -> Integers:
        """Return how many cycles of one period each network has.

        Parameters
        ----------
        period
            The length of the cycles to count, which is 1 for fixed points.
        """
        return _count(self._periods, whole_number("period", period, least=1), len(self.seeds))

    def columns(self) -> dict[str, NDArray[Any]]:
        """The columns of the table as arrays, without the counts for each period."""
        settings = {name: np.repeat(self._setting(name), self._each) for name in self.settings}
        return {"seed": self.seeds} | settings | _split(self._measures)

    def mean_columns(self) -> dict[str, NDArray[Any]]:
        """The columns of `means()` as arrays."""
        table = {name: np.array(self._setting(name)) for name in self.settings}
        table["networks"] = np.full(len(self._families), self._each)
        for name, column in _averaged(self._measures, self._periods).items():
            values = column.reshape(-1, self._each)
            table[name] = values.mean(axis=1)
            spread = np.sqrt(self._each - 1) or np.nan
            table[f"{name}_error"] = values.std(axis=1) / spread
        return table

    def means(self) -> "pd.DataFrame":
        """For each combination of settings, each measure's mean X and standard error X_error."""
        import pandas as pd

        return pd.DataFrame(self.mean_columns())

    def summary(self) -> str:
        """How the networks were drawn."""
        family = self._families[0]
        settings = "; ".join(
            f"{name} {', '.join(f'{value:g}' for value in dict.fromkeys(self._setting(name)))}"
            for name in self.settings
        )
        conventions = family.example.describe().partition("; ")[2]
        return (
            f"{counted(len(self.seeds), 'network')}, {family.description} (seed {self.seed}).\n"
            f"{settings}; {conventions}\nEvery state of each was swept. Inputs can tie in "
            f"{np.count_nonzero(self._measures['can_tie']):,} of them."
        )

    def to_frame(self) -> "pd.DataFrame":
        """One row for each network. `period_1`, `period_2` and so on count its cycles."""
        return self._preview(len(self.seeds))

    def _data(self) -> dict[str, Any]:
        periods: list[dict[str, int]] = [{} for _ in self.seeds]
        for row, period, count in self._periods.tolist():
            periods[row][str(period)] = count
        return {
            "ensemble": self._families[0].description,
            **self._families[0].example.conventions(),
            "seed": self.seed,
            "observed": self.observed or None,
            "percentiles": self.percentiles or None,
            "means": records(self.mean_columns()),
            "networks": records(self.columns() | {"periods": periods}),
        }

    @property
    def _each(self) -> int:
        return len(self.seeds) // len(self._families)

    def _setting(self, name: str) -> list[Any]:
        return [family.settings[name] for family in self._families]

    def _preview(self, rows: int) -> "pd.DataFrame":
        import pandas as pd

        rows = min(rows, len(self.seeds))
        owners, periods, counts = self._periods[self._periods[:, 0] < rows].T
        known = np.union1d(periods, [1, 2])
        require_memory(16 * rows * len(known), "A column for each period (`count` gives one)")
        wide = np.zeros((len(known), rows), np.int64)
        wide[np.searchsorted(known, periods), owners] = counts
        columns = {name: column[:rows] for name, column in self.columns().items()}
        by_period = {f"period_{k}": column for k, column in zip(known, wide, strict=True)}
        return pd.DataFrame({"network": np.arange(rows)} | columns | by_period)


def _split(measures: NDArray[np.void]) -> dict[str, NDArray[Any]]:
    return {name: measures[name] for name in measures.dtype.names or ()}


def _averaged(measures: NDArray[np.void], periods: Integers) -> dict[str, NDArray[Any]]:
    return _split(measures) | {"period_2": _count(periods, 2, len(measures))}


def _count(periods: Integers, period: int, rows: int) -> Integers:
    counts, (owners, _, found) = np.zeros(rows, np.int64), periods[periods[:, 1] == period].T
    counts[owners] = found
    return counts
