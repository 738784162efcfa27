"""Pictures of what a change does: screens, flipped nodes, and the Derrida curve."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes

from threshnet.results import counted
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import whole_number
from threshnet.views import style
from threshnet.views.labels import as_text, name_rows, shortened

if TYPE_CHECKING:
    from threshnet.studies import Derrida, Robustness, Screen

_MOST_MARKERS = 8
_MOST_DESTINATIONS = 12
_BARS_WIDTH, _CELL_WIDTH, _ROW_HEIGHT = 2.8, 0.42, 0.19  # inches
_TABLE_START = 1.08


def plot_screen(effects: "Screen", ax: Axes | None = None, *, top: int = 25) -> Axes:
    """Draw the largest effects of a screen as bars, beside the share of time each marker is on.

    Parameters
    ----------
    effects
        The result of `screen`.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    top
        The most perturbations to draw.
    """
    style.expect(effects, "Screen", "the result of screen")
    labels = shortened(effects.labels[: whole_number("top", top, least=1)], 44)
    count, markers = len(labels), (effects.markers or ())[:_MOST_MARKERS]
    distances, intervals = effects.distances[:count], effects.intervals[:count]
    activity = np.vstack([effects.baseline_activity, effects.activity[:count]])[:, : len(markers)]
    if markers:
        labels, distances = ["(unperturbed)", *labels], np.append(0, distances)
        intervals = np.vstack([[0, 0], intervals])
    ax = _bars(ax, distances, intervals, len(markers), exact=effects.exact)
    _table(ax, activity, shortened(markers), "effect (total variation)", "time on")
    updates = "asynchronous run" if effects.asynchronous else "run"
    exact = "Exact, under asynchronous updates." if effects.asynchronous else "Exact."
    style.add_title(
        ax,
        "Screen",
        exact if effects.runs is None else _estimated(counted(effects.runs, updates) + " each"),
        f"The largest {count} of {len(effects.distances):,} effects are drawn."
        * (count < len(effects.distances)),
        f"The table has the first {len(markers)} markers." * (markers != (effects.markers or ())),
        "Runs that did not settle count by their late-time average."
        * bool(effects.unsettled.any() or effects.baseline_unsettled),
        name_rows(ax, labels),
    )
    return ax


def plot_robustness(flips: "Robustness", ax: Axes | None = None, *, top: int = 12) -> Axes:
    """Draw each attractor's chance of surviving one flipped node, and where else flips lead.

    Parameters
    ----------
    flips
        The result of `studies.robustness`.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    top
        The most attractors to draw.
    """
    style.expect(flips, "Robustness", "the result of studies.robustness")
    examined = len(flips.by_neuron)
    count = min(whole_number("top", top, least=1), examined)
    named = min(count, _MOST_DESTINATIONS)
    shares, drawn = np.zeros((count, named + 2)), flips.sources < count
    columns = np.minimum(flips.destinations[drawn], named)  # -1, for unsettled, is the last
    np.add.at(shares, (flips.sources[drawn], columns), flips.shares[drawn])
    used = shares.any(axis=0) | (np.arange(named + 2) < named)
    headings = np.array([*range(named), "other", "unsettled"])[used].tolist()
    survival, intervals = flips.survival[:count], flips.intervals[:count]
    ax = _bars(ax, survival, intervals, len(headings), exact=flips.repeats is None)
    _table(ax, shares[:, used], headings, "chance of coming back", "attractor reached")
    ax.set_ylabel("attractor", size=style.FONT)
    how = "Exact, over every flip of every state."
    if flips.repeats is not None:
        how = _estimated(counted(flips.repeats, "asynchronous run") + " from each flip")
    elif used[-1]:
        how = "Every flip was followed; lines span those that did not settle."
    cut = f"The first {count} of {examined:,} are drawn." * (count < examined)
    cut = cut or "There may be other attractors." * (not flips.complete)
    unnamed = name_rows(ax, [str(number) for number in range(count)])
    if flips.asynchronous and flips.repeats is None:
        how = "Exact under asynchronous updates, over every flip of every state."
    style.add_title(ax, "Robustness to one flipped node", how, cut, unnamed)
    return ax


def plot_derrida(curve: "Derrida", ax: Axes | None = None) -> Axes:
    """Draw how far apart two states end against how far they began, with 95% intervals.

    Parameters
    ----------
    curve
        The result of `studies.derrida`.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    """
    style.expect(curve, "Derrida", "the result of studies.derrida")
    ax = style.canvas(ax, 3.2, 2.8)
    reach = 1.04 * max(curve.distances[-1], curve.means.max())
    ax.plot([0, reach], [0, reach], "--", color=style.GREY, linewidth=0.8)
    ax.plot([0, *curve.distances], [0, *curve.means], color=style.ESTIMATE, linewidth=1.2)
    errors = style.STANDARD_ERRORS * curve.errors
    ax.errorbar(curve.distances, curve.means, errors, fmt="o", ms=2.5, color=style.INK, lw=0.8)
    ax.set(xlim=(0, 1.04 * curve.distances[-1]), ylim=(0, reach))
    ax.locator_params(integer=True, nbins=6, steps=[1, 2, 5])
    style.frame(ax, "nodes flipped", f"nodes that differ after {counted(curve.steps, 'step')}")
    how = _estimated(f"{curve.pairs:,} pairs a point")
    style.add_title(ax, "Derrida curve", how, "Above the dashed line, differences grow.")
    return ax


def _estimated(evidence: str) -> str:
    return f"Estimated from {evidence}, with 95% intervals."


def _bars(ax: Axes | None, shares: Floats, intervals: Floats, columns: int, *, exact: bool) -> Axes:
    """Draw a bar from 0 to 1 in each row, with room on the right for a table."""
    reach = _TABLE_START + columns * _CELL_WIDTH / _BARS_WIDTH if columns else 1.0
    ax = style.canvas(ax, _BARS_WIDTH * reach, _ROW_HEIGHT * max(len(shares), 3))
    rows, (low, high) = np.arange(len(shares)), intervals.T
    ax.vlines(np.linspace(0, 1, 5), -0.5, len(rows) - 0.5, color=style.PALE, lw=0.6, zorder=0)
    ax.barh(rows, shares, 0.72, color=style.EXACT if exact else style.ESTIMATE)
    ax.hlines(rows[low < high], low[low < high], high[low < high], color=style.INK, linewidth=1)
    ax.set(xlim=(0, reach), ylim=(len(rows) - 0.5, -0.5))
    return ax


def _table(ax: Axes, shares: Floats, headings: Sequence[str], of_bars: str, of_table: str) -> None:
    """Draw shares in shaded cells beside the bars, and the labels under both."""
    width, reach = _CELL_WIDTH / _BARS_WIDTH, ax.get_xlim()[1]
    places = _TABLE_START + width * (np.arange(len(headings)) + 0.5)
    style.frame(ax, of_bars, sides="bottom")
    ax.set_xticks(np.linspace(0, 1, 5), ["0", "0.25", "0.5", "0.75", "1"])
    ax.spines["bottom"].set_bounds(0, 1)
    ax.xaxis.label.set_x(0.5 / reach)
    if not headings:
        return
    style.cells(ax, shares, left=_TABLE_START, width=width, gap=0.06)
    size = min(style.SMALL, style.SMALL * style.inches(ax)[0] / reach / _BARS_WIDTH)
    text: dict[str, Any] = {"ha": "center", "va": "center", "size": size, "in_layout": False}
    for row, column in np.argwhere(shares >= 0):
        share = shares[row, column]
        colour = "white" if share > 0.55 else style.INK if share else style.GREY
        ax.text(places[column], row, style.short_percent(share), c=colour, usetex=False, **text)
    below = ax.secondary_xaxis("bottom")
    turn = 90 * (max(map(len, headings)) > 5)
    below.set_xticks(places, headings, size=style.FONT, rotation=turn, **as_text(headings))
    below.set_xlabel(of_table, size=style.FONT, x=places.mean() / reach)
    below.tick_params(length=0, pad=7)
    below.spines["bottom"].set_visible(False)
