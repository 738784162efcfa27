"""Pictures of a network itself: its wiring diagram, and its matrix of weights."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.weights import entries_of
from threshnet.results import counted
from threshnet.runtime.arrays import Floats, Integers
from threshnet.views import style
from threshnet.views.diagram import Diagram, draw_arrows, half_sizes
from threshnet.views.labels import (
    MOST_NAMED,
    ROW_HEIGHT,
    name_columns,
    name_rows,
    node_labels,
)
from threshnet.views.layout import place

_EDGES_A_NODE = 4  # beyond which arrows can no longer be followed
_ALWAYS_DRAWN = 50  # edges
_MOST_BLOCKS = 250  # along a side of the matrix


def plot_wiring(network: Network, ax: Axes | None = None) -> Axes:
    """Draw the signed wiring: blue arrows activate, and vermilion bars inhibit.

    A network with over 100 nodes, or too dense for its arrows to be followed, is drawn by
    `plot_weights` instead.

    Parameters
    ----------
    network
        Of any size.
    ax
        By default, those of a new pyplot figure of a suitable size. Smaller ones shrink the names.
    """
    if not suits_diagram(checked_network(network)):
        return plot_weights(network, ax)
    sources, targets, weights = edge_arrays(network)
    labels = node_labels(network, 22)
    # A hub is drawn larger, so that its arrows have more edge to share.
    degrees = np.bincount(np.append(sources, targets), minlength=network.size)
    halves = half_sizes(labels) + np.clip(0.45 * (degrees[:, None] - 6), 0, 7)
    diagram = Diagram(labels, place(halves, sources, targets), halves)
    routes = diagram.routes(sources, targets)
    ax, scale = diagram.fit(ax, routes)

    sizes = np.abs(weights)
    graded = len(np.unique(sizes)) > 1
    widths = scale * (0.4 + 1.5 * sizes / sizes.max() if graded else np.full(len(sizes), 0.85))
    key: list[Artist] = []
    for chosen, colour, verb, tip in (
        (weights > 0, style.BLUE, "activates", ">"),
        (weights < 0, style.VERMILION, "inhibits", "|"),
    ):
        if chosen.any():
            draw_arrows(ax, routes[chosen], colour, widths[chosen], bars=tip == "|")
            key.append(Line2D([], [], color=colour, marker=tip, ms=5, mew=1.4, lw=1, label=verb))
    diagram.draw_boxes(ax, np.array([name in network.held for name in network.names]), scale)
    if key:
        style.legend_below(ax, key)
    note = f"Width shows the size of a weight, up to {sizes.max():.3g}." if graded else ""
    style.entitle(ax, "Wiring", _census(network, len(weights)), note)
    return ax


def plot_weights(network: Network, ax: Axes | None = None) -> Axes:
    """Draw the matrix of weights, with a row for each target. Large ones are drawn in blocks."""
    size = checked_network(network).size
    sources, targets, weights = edge_arrays(network)
    each = -(-size // _MOST_BLOCKS)
    side = 5.0 if size > MOST_NAMED else max(2.4, size * ROW_HEIGHT)
    ax = style.canvas(ax, side, side)
    blocks = -(-size // each)
    places = targets // each * blocks + sources // each
    sums, counts = (np.bincount(places, terms, blocks**2) for terms in (weights, None))
    means = (sums / np.maximum(counts, 1)).reshape(blocks, blocks)
    reach = np.abs(means).max() or 1.0
    levels = 0.5 + np.sign(means) * np.maximum(np.abs(means) / reach / 2, 0.01)
    if size > MOST_NAMED:
        extent = -0.5, blocks * each - 0.5, blocks * each - 0.5, -0.5
        ax.imshow(levels, style.SIGNED, vmin=0, vmax=1, extent=extent, interpolation="none")
    else:
        ax.set_facecolor(style.PALE)
        style.cells(ax, levels, style.SIGNED, gap=0.08)
    ax.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5), aspect="equal")
    style.frame(ax, "source", "target", sides="left bottom top right" * (size > MOST_NAMED))
    labels = node_labels(network)
    unnamed = name_rows(ax, labels)
    name_columns(ax, labels)
    _colour_bar(ax, reach)
    merged = f"A cell is the mean of the edges among {each:,} by {each:,} nodes." * (each > 1)
    style.entitle(ax, "Weights", _census(network, len(weights)), merged, unnamed)
    return ax


def suits_diagram(network: Network) -> bool:
    """Whether boxes and arrows would be legible."""
    most = max(_ALWAYS_DRAWN, _EDGES_A_NODE * network.size)
    return network.size <= MOST_NAMED and len(edge_arrays(network)[0]) <= most


def edge_arrays(network: Network) -> tuple[Integers, Integers, Floats]:
    """The source, target and weight of every edge."""
    targets, sources, values = entries_of(network.weights)
    return sources, targets, values.astype(np.float64)


def _census(network: Network, edges: int) -> str:
    return f"{counted(network.size, 'node')} and {counted(edges, 'edge')}."


def _colour_bar(ax: Axes, reach: float) -> None:
    width, height = style.inches(ax)
    tall = min(1, 1.8 / height)
    beside = ax.inset_axes((1 + 0.1 / width, 1 - tall, 0.11 / width, tall))
    scale: Any = ScalarMappable(Normalize(-reach, reach), style.SIGNED)
    bar = ax.figure.colorbar(scale, beside, ticks=[-reach, 0, reach], format="{x:.3g}")
    bar.set_label("inhibits  ←  weight  →  activates", size=style.SMALL)
    beside.tick_params(labelsize=style.SMALL, width=0.6)
