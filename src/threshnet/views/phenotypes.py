"""The picture of a table of phenotypes: a clustered heat map."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from threshnet.dynamics.node_behaviour import WORDS
from threshnet.dynamics.phenotypes import UNSETTLED, node_columns_of
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.checks import whole_number
from threshnet.views import style
from threshnet.views.behaviour import behaviour_cells, behaviour_key
from threshnet.views.labels import name_columns, shortened
from threshnet.views.tables import phenotype_certainty

if TYPE_CHECKING:
    import pandas as pd

_CELL, _TREE, _COUNTS, _BARS, _LABELS, _WIDEST = 0.2, 0.5, 0.75, 1.3, 0.5, 6.5  # inches
_TALLEST = 9.0
_MOST_CLUSTERED = 500  # the best order of more leaves would take minutes


def plot_phenotypes(table: "pd.DataFrame", ax: Axes | None = None, *, top: int = 32) -> Axes:
    """Draw phenotypes as a clustered heat map, beside bars for their shares.

    Similar phenotypes are put next to each other, as the tree on the left shows, and so are
    similar markers. The clustering is by average linkage, on the number of cells that differ.

    Parameters
    ----------
    table
        The table that a result's `phenotypes` gives, or some of its rows. If it has no shares,
        the bars show the numbers of attractors.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    top
        The most phenotypes to draw, from the top of the table.
    """
    if "DataFrame" not in style.class_names(table) or not {"attractors", "evidence"} <= {*table}:
        raise ValueError(
            f"This picture needs the table of `result.phenotypes`, got a {type(table).__name__}."
        )
    names = node_columns_of(table)
    settled = table[table[names[0]] != UNSETTLED]
    shown = settled.head(whole_number("top", top, least=1))
    if shown.empty:
        ax = style.canvas(ax, 4, 0.1)
        ax.set_axis_off()
        style.add_title(ax, "No phenotype was found", phenotype_certainty(table))
        return ax

    behaviour = np.array([[*map(WORDS.index, row)] for row in shown[names].to_numpy()], np.int8)
    inputs = sum(name in table.attrs.get("inputs", ()) for name in names)
    rows, tree = _clustered(behaviour)
    columns = np.append(np.arange(inputs), inputs + _clustered(behaviour.T[inputs:])[0])
    shown, behaviour = shown.iloc[rows], behaviour[rows][:, columns]

    cell = min(_CELL, _WIDEST / len(names))  # the unit of x, in inches
    width = _TREE + cell * len(names) + _COUNTS + _BARS + _LABELS
    ax = style.canvas(ax, width, min(_CELL * len(rows), _TALLEST))
    ax.set(xlim=np.array([-_TREE, width - _TREE]) / cell - 0.5, ylim=(len(rows) - 0.5, -0.5))
    style.frame(ax, sides="")
    ax.set_yticks([])
    behaviour_cells(ax, behaviour)
    branches = tree * (-0.9 * _TREE / cell, 1) - (0.6, 0)
    ax.add_collection(LineCollection(list(branches), colors=style.GREY, linewidths=0.6))
    if inputs:
        ax.axvline(inputs - 0.5, color=style.ORANGE, linewidth=1.5)
    _draw_figures(ax, shown, len(names) - 0.5 + _COUNTS / cell, _BARS / cell)

    cut = f"The first {len(shown):,} of {len(settled):,} are drawn." * (len(shown) < len(settled))
    if len(settled) < len(table):
        cut += f" {style.short_percent(table['fraction'].iloc[-1])} of the runs did not settle."
    style.add_title(
        ax,
        "Phenotypes" + " under asynchronous updates" * bool(table.attrs.get("asynchronous")),
        phenotype_certainty(table),
        cut.strip(),
        name_columns(ax, shortened(names[i] for i in columns), share=cell * len(names) / width),
        behaviour_key(behaviour),
        "The inputs are left of the line." * bool(inputs),
    )
    return ax


def _clustered(behaviour: NDArray[np.int8]) -> tuple[Integers, Floats]:
    """An order of the rows, and the branches of their tree as (height from 0 to 1, position)."""
    from scipy.cluster import hierarchy
    from scipy.spatial.distance import pdist

    if not 1 < len(behaviour) <= _MOST_CLUSTERED:
        return np.arange(len(behaviour)), np.empty((0, 4, 2))
    links = hierarchy.linkage(pdist(behaviour, "hamming"), "average", optimal_ordering=True)
    tree = hierarchy.dendrogram(links, no_plot=True)
    heights = np.array(tree["dcoord"]) / (links[-1, 2] or 1)
    positions = (np.array(tree["icoord"]) - 5) / 10  # SciPy puts the leaves at 5, 15, 25 and so on
    return np.array(tree["leaves"]), np.stack((heights, positions), axis=-1)


def _draw_figures(ax: Axes, shown: "pd.DataFrame", left: float, length: float) -> None:
    """Write each row's number of attractors, and draw its share as a bar that starts at `left`."""
    rows, evidence = np.arange(len(shown)), shown["evidence"].iloc[0]
    values = shown["fraction" if "fraction" in shown else "attractors"].to_numpy()
    ends = shown["high"].to_numpy() if "high" in shown else values
    scale = length / (ends.max() or 1)
    colour = {"exact": style.EXACT, "estimate": style.ESTIMATE}.get(evidence, style.GREY)
    ax.barh(rows, values * scale, 0.72, left, color=colour)
    if "low" in shown:
        ax.hlines(rows, left + shown["low"] * scale, left + ends * scale, color=style.INK, lw=1)
    size = min(style.SMALL, 0.9 * style.inches(ax)[1] * style.POINTS / len(rows))
    text: dict[str, Any] = {"size": size, "usetex": False, "textcoords": "offset points"}
    for row, count in enumerate(shown["attractors"]):
        label = "≥ " * (evidence != "exact") + f"{count:,}"
        ax.annotate(label, (left, row), (-6, 0), ha="right", va="center", **text)
        if "fraction" in shown:
            place = left + ends[row] * scale, row
            ax.annotate(style.short_percent(values[row]), place, (3, 0), va="center", **text)
    text |= {"size": style.FONT, "va": "top"}
    ax.annotate("attractors", (left, len(rows) - 0.5), (-6, -7), ha="right", **text)
    if "fraction" in shown:
        ax.annotate("share of starts", (left, len(rows) - 0.5), (3, -7), **text)
