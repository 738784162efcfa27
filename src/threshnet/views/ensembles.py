"""Pictures of ensembles: a measure against a setting, or its distribution."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from threshnet.results import counted
from threshnet.runtime.checks import one_of
from threshnet.views import style

if TYPE_CHECKING:
    from threshnet.studies import Ensemble

_MEASURES = {
    "attractors": "attractors",
    "fixed_points": "fixed points",
    "period_2": "cycles of period 2",
    "longest_period": "longest period",
    "basin_entropy": "basin entropy (bits)",
    "largest_basin": "share of the largest basin",
    "mean_transient": "mean transient (steps)",
    "longest_transient": "longest transient (steps)",
}
_SETTINGS = {"size": "N", "in_degree": "in-degree"}
_MARKERS = "osD^vP*X"
_MOST_BINS = 40


def plot_ensemble(
    table: "Ensemble", ax: Axes | None = None, *, measure: str = "attractors", x: str | None = None
) -> Axes:
    """Draw a measure's mean against a setting, with 95% intervals.

    Each combination of the other settings gets its own curve. If no setting varies, the measure's
    histogram is drawn instead. For null models, it marks the original network.

    Parameters
    ----------
    table
        The result of `ensemble`.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    measure
        What to draw: "attractors", "fixed_points", "period_2", "longest_period", "basin_entropy",
        "largest_basin", "mean_transient" or "longest_transient".
    x
        Which of `table.settings` goes on the horizontal axis. The default has the most values.
    """
    style.expect(table, "Ensemble", "the result of ensemble")
    measure = one_of("measure", measure, _MEASURES)
    x = None if x is None else one_of("x", x, table.settings)
    ax = style.canvas(ax, 3.6, 2.6)
    if table.varied:
        _curves(ax, table, measure, x)
    else:
        _histogram(ax, table, measure)
    return ax


def _curves(ax: Axes, table: "Ensemble", measure: str, x: str | None) -> None:
    means = table.mean_columns()
    along = x or max(table.varied, key=lambda name: len(set(means[name])))
    others = [name for name in table.varied if name != along]
    curves: dict[str, list[int]] = {}
    for row in np.lexsort([means[name] for name in (along, *others[::-1])]):
        name = ", ".join(
            f"{_SETTINGS.get(other, other)} = {means[other][row]:g}" for other in others
        )
        curves.setdefault(name, []).append(row)
    values, errors = means[measure], style.STANDARD_ERRORS * means[f"{measure}_error"]
    for (name, rows), colour, marker in zip(curves.items(), style.SERIES, _MARKERS, strict=False):
        look: dict[str, Any] = {"color": colour, "marker": marker, "ms": 3.5, "lw": 1, "capsize": 2}
        ax.errorbar(means[along][rows], values[rows], errors[rows], label=name, **look)
    if values.max() > 15 * values.min() > 0:
        ax.set_yscale("log")
        decades = np.log10(values.max() / values.min())
        ax.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if decades < 3 else (1,)))
        ax.yaxis.set_major_formatter("{x:,g}")
        ax.yaxis.set_minor_formatter(NullFormatter())
    ax.locator_params("x", nbins=6, integer=along in _SETTINGS, steps=[1, 2, 5])
    if others:
        ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=style.SMALL)
    style.frame(ax, _SETTINGS.get(along, along), _MEASURES[measure])
    each = int(means["networks"][0])
    how = f"Means of {each:,} networks per point, with 95% intervals."
    cut = f"The first {len(_MARKERS)} of {len(curves)} curves are drawn."
    cut *= len(curves) > len(_MARKERS)
    style.add_title(ax, "Ensemble", how if each > 1 else "One network per point.", cut)


def _histogram(ax: Axes, table: "Ensemble", measure: str) -> None:
    values = table.count(2) if measure == "period_2" else table.columns()[measure]
    bins: Any = min(_MOST_BINS, 2 * round(len(values) ** 0.5))
    if values.dtype.kind == "i":
        each = np.ptp(values) // _MOST_BINS + 1
        bins = np.arange(values.min(), values.max() + each + 1, each) - 0.5
        ax.locator_params("x", integer=True, min_n_ticks=1)
    ax.hist(values, bins, color=style.ESTIMATE, edgecolor="white", linewidth=0.5)
    if table.observed:
        label = f"the network itself, at percentile {table.percentiles[measure]:.1f}"
        ax.axvline(table.observed[measure], color=style.BLUE, label=label)
        ax.legend(frameon=False, fontsize=style.SMALL)
    ax.locator_params("y", integer=True, nbins=6)
    style.frame(ax, _MEASURES[measure], "networks")
    title = "Null models" if table.observed else "Ensemble"
    style.add_title(
        ax, title, f"A sample of {counted(len(values), 'network')}, each swept exactly."
    )
