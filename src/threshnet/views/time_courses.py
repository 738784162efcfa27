"""Pictures of activity and overlaps against time, and of the activity in the long run."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from threshnet.network.names import Node, as_nodes
from threshnet.runtime.arrays import Floats
from threshnet.runtime.checks import whole_number
from threshnet.views import style
from threshnet.views.labels import as_text, name_rows, node_labels

if TYPE_CHECKING:
    from threshnet.dynamics import Stationary, TimeCourse

_WIDTH = 5.0  # inches
_MOST_CURVES = 40  # more nodes are drawn as a table of shades
_CURVE_HEIGHT = 0.85  # of a row, for an activity of 1
_MOST_TIMES = 2000  # a longer course is drawn at evenly spaced steps
_BAND = "Bands are 95% intervals."


def plot_activity(
    course: "TimeCourse", ax: Axes | None = None, *, nodes: Node | Iterable[Node] | None = None
) -> Axes:
    """Draw the chance that each node is on against time, with its interval if it was sampled.

    Up to 8 nodes share one scale. Up to 40 get a row each, and more are drawn as shades.

    Parameters
    ----------
    course
        The result of `simulate`.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    nodes
        The nodes to draw, by name or position. The default is all.
    """
    style.expect(course, "TimeCourse", "the result of simulate")
    net, (times, thinned) = course.network, _times(course)
    shown = list(range(net.size) if nodes is None else map(net.index, as_nodes(nodes)))
    if not shown:
        raise ValueError("`nodes` is empty, so there is nothing to draw.")
    every_label, cells = node_labels(net), np.ix_(times, shown)
    labels, values = [every_label[node] for node in shown], course.activity[cells]
    bands = None if course.exact or len(shown) > _MOST_CURVES else course.intervals_of(shown)[times]
    if len(shown) <= len(style.SERIES):
        ax, key = style.canvas(ax, _WIDTH, 2.6), ""
        _curves(ax, times, values, bands, labels)
        ax.set_ylim(-0.02, 1.02)
        style.frame(ax, "step", "chance of being on")
    else:
        ax = style.canvas(ax, _WIDTH, min(0.3 * len(shown), 6.5))
        key = _rows(ax, times, values, bands)
        ax.set_ylim(len(shown) - 0.5, -0.5)
        style.frame(ax, "step", sides="bottom")
        key += " " + name_rows(ax, labels)
    _finish(ax, "Activity", course, key, _BAND * (bands is not None), thinned)
    return ax


def plot_overlaps(course: "TimeCourse", ax: Axes | None = None, *, top: int = 8) -> Axes:
    """Draw the mean overlaps with the patterns against time.

    Parameters
    ----------
    course
        The result of `simulate` with `patterns`.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    top
        How many patterns get a colour. They are those with the largest overlaps at any time.
    """
    style.expect(course, "TimeCourse", "the result of simulate")
    if not course.overlaps.size:
        raise ValueError("This course has no overlaps. Give `simulate` some `patterns`.")
    ax, (times, thinned) = style.canvas(ax, _WIDTH, 2.6), _times(course)
    order = np.argsort(-np.abs(course.overlaps).max(axis=0), kind="stable")
    shown, others = np.split(order, [whole_number("top", top, least=1)])
    if len(others):
        rest = course.overlaps[np.ix_(times, others)]
        ax.fill_between(times, rest.min(axis=1), rest.max(axis=1), color=style.PALE, linewidth=1)
    cells, bands = np.ix_(times, shown), None
    if not course.exact and course.runs > 1:
        bands = course.overlaps[cells][..., None] + course.overlap_errors[cells][..., None] * [
            -2,
            2,
        ]
    _curves(ax, times, course.overlaps[cells], bands, [f"pattern {number}" for number in shown])
    ax.set_ylim(max(-1.02, min(ax.get_ylim()[0], -0.02)), 1.02)
    style.frame(ax, "step", "overlap")
    key = "Bands are two standard errors either way." * (bands is not None)
    grey = f"The grey area holds the other {len(others):,}." * bool(len(others))
    _finish(ax, "Overlaps", course, key, grey, thinned)
    return ax


def plot_stationary(steady: "Stationary", ax: Axes | None = None) -> Axes:
    """Draw the share of time that each node is on in the long run.

    Parameters
    ----------
    steady
        The result of `stationary`.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    """
    style.expect(steady, "Stationary", "the result of stationary")
    size = steady.network.size
    ax = style.canvas(ax, 3.6, float(np.clip(0.22 * size, 0.8, 6.5)))
    ax.barh(range(size), steady.activity, 0.75, color=style.EXACT)
    ax.set(xlim=(0, 1), ylim=(size - 0.5, -0.5))
    ax.xaxis.set_major_formatter("{x:.0%}")
    style.frame(ax, "share of time on", sides="bottom")
    skipped = name_rows(ax, node_labels(steady.network))
    style.add_title(ax, "Long-run activity", steady.summary().partition("\n")[0] + ".", skipped)
    return ax


def plot_course(course: "TimeCourse", ax: Axes | None = None, **options: Any) -> Axes:
    """Draw the overlaps if there are patterns and no `nodes` are named, and else the activity."""
    by_pattern = len(course.protocol.patterns) and "nodes" not in options
    return (
        plot_overlaps(course, ax, **options) if by_pattern else plot_activity(course, ax, **options)
    )


def _times(course: "TimeCourse") -> tuple[Any, str]:
    """The steps to draw, and a note if those are not all."""
    stride = 1 + course.steps // _MOST_TIMES
    return np.arange(0, course.steps + 1, stride), f"One step in {stride:,} is drawn." * (
        stride > 1
    )


def _curves(
    ax: Axes, times: Floats, values: Floats, bands: Floats | None, labels: Sequence[str]
) -> None:
    lines: list[Artist] = []
    for column, label in enumerate(labels):
        colour = style.SERIES[column % len(style.SERIES)]
        if bands is not None:
            ax.fill_between(times, *bands[:, column].T, color=colour, alpha=0.25, linewidth=0)
        lines += ax.plot(times, values[:, column], color=colour, linewidth=1.3, label=f" {label}")
    style.legend_below(ax, lines, drop=32)
    for text in legend.get_texts() if (legend := ax.get_legend()) else ():
        text.set(**as_text(labels))


def _rows(ax: Axes, times: Floats, values: Floats, bands: Floats | None) -> str:
    """Draw a row for each node, and return the key."""
    if values.shape[1] > _MOST_CURVES:
        stride = times[1] if len(times) > 1 else 1
        style.cells(ax, values.T, left=-stride / 2, width=stride, gap=0)
        return "Dark is on, pale is off."
    colour = style.EXACT if bands is None else style.ESTIMATE
    for row, curve in enumerate(values.T):
        base = row + _CURVE_HEIGHT / 2
        ax.axhspan(base - _CURVE_HEIGHT, base, color=style.PALE, alpha=0.5, linewidth=0)
        ax.fill_between(times, base, base - _CURVE_HEIGHT * curve, color=colour, alpha=0.3, lw=0)
        if bands is not None:
            ax.fill_between(times, *(base - _CURVE_HEIGHT * bands[:, row].T), color=colour, lw=0)
        ax.plot(times, base - _CURVE_HEIGHT * curve, color=style.DARK, linewidth=0.8)
    return "Each row shows the chance of being on, from 0 to 1."


def _finish(ax: Axes, title: str, course: "TimeCourse", *notes: str) -> None:
    ax.set_xlim(-0.5, course.steps + 0.5)
    ax.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5]))
    style.add_title(ax, title, course.verdict(), course.describe_noise(), *notes)
