"""Pictures of a network itself: its wiring diagram, and its matrix of weights."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Colormap, ListedColormap, Normalize
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from threshnet.logic.rule_network import RuleNetwork
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.weights import entries_of
from threshnet.results import counted
from threshnet.runtime.arrays import Floats, Integers
from threshnet.views import style
from threshnet.views.diagram import BOX, Diagram, Tip, draw_arrows, half_sizes
from threshnet.views.labels import (
    MOST_NAMED,
    ROW_HEIGHT,
    name_columns,
    name_rows,
    node_labels,
)
from threshnet.views.layout import place

_MOST_EDGES_PER_NODE = 4  # with more, the arrows can no longer be followed
_ALWAYS_DRAWN = 50  # edges
_MOST_BLOCKS = 250  # along a side of the matrix
_INPUT_BOX = "#FBF3B0CC"
# For each sign: its colour, its meaning, and the shape of its tip in the diagram and in the key.
_SIGNS: dict[int, tuple[str, str, Tip, str]] = {
    1: (style.BLUE, "activates", "arrow", ">"),
    -1: (style.VERMILION, "inhibits", "bar", "|"),
    0: (style.GREEN, "does either", "diamond", "d"),
}


def plot_wiring(network: Network, ax: Axes | None = None) -> Axes:
    """Draw the signed wiring: blue arrows activate, and vermilion bars inhibit.

    In a logical rule, a source may do either, depending on the other sources. Its edge is green and
    ends in a diamond. Inputs have yellow boxes, and held nodes have dark ones. A network with over
    100 nodes, or too dense for its arrows to be followed, is drawn as a matrix instead.

    Parameters
    ----------
    network
        A network of any size.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
        In smaller axes the names shrink.
    """
    sources, targets, weights = _drawn_edges(checked_network(network))
    most = max(_ALWAYS_DRAWN, _MOST_EDGES_PER_NODE * network.size)
    if network.size > MOST_NAMED or len(weights) > most:
        return (_plot_signs if isinstance(network, RuleNetwork) else plot_weights)(network, ax)
    labels = node_labels(network, 22)
    # A hub is drawn larger, so that its arrows have room to start and end.
    degrees = np.bincount(np.append(sources, targets), minlength=network.size)
    halves = half_sizes(labels) + np.clip(0.45 * (degrees[:, None] - 6), 0, 7)
    diagram = Diagram(labels, place(halves, sources, targets), halves)
    routes = diagram.routes(sources, targets)
    ax, scale = diagram.fit(ax, routes)

    sizes = np.abs(weights)
    graded = len(np.unique(sizes[sizes > 0])) > 1
    widths = scale * (0.4 + 1.5 * sizes / sizes.max() if graded else np.full(len(sizes), 0.85))
    key: list[Artist] = []
    for sign, (colour, meaning, tip, marker) in _SIGNS.items():
        if (chosen := np.sign(weights) == sign).any():
            draw_arrows(ax, routes[chosen], colour, widths[chosen], tip)
            look: dict[str, Any] = {"color": colour, "marker": marker, "ms": 5, "mew": 1.4, "lw": 1}
            key.append(Line2D([], [], label=meaning, **look))
    fills = dict.fromkeys(network.inputs, _INPUT_BOX) | dict.fromkeys(network.held, style.DARK)
    diagram.draw_boxes(ax, [fills.get(name, BOX) for name in network.names], scale)
    if network.inputs:
        key.append(Patch(facecolor=_INPUT_BOX, edgecolor=style.DARK, linewidth=0.6, label="input"))
    if key:
        style.legend_below(ax, key)
    note = f"Width shows the size of a weight, up to {sizes.max():.3g}." if graded else ""
    style.add_title(ax, "Wiring", _size_text(network, len(weights)), note)
    return ax


def plot_weights(network: Network, ax: Axes | None = None) -> Axes:
    """Draw the matrix of weights, with a row for each target. A large one is drawn in blocks.

    Parameters
    ----------
    network
        A network of any size, whose rules all have weights.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    """
    checked_network(network).require_weights("The picture of the weights")
    sources, targets, weights = edge_arrays(network)
    sums, counts = (_block_sums(network, sources, targets, w) for w in (weights, None))
    means = sums / np.maximum(counts, 1)
    reach = np.abs(means).max() or 1.0
    levels = 0.5 + np.sign(means) * np.maximum(np.abs(means) / reach / 2, 0.01)
    ax, unnamed = _draw_matrix(ax, network, levels, style.SIGNED)
    _colour_bar(ax, reach)
    each = _block_size(network)
    merged = f"A cell is the mean of the edges among {each:,} by {each:,} nodes." * (each > 1)
    style.add_title(ax, "Weights", _size_text(network, len(weights)), merged, unnamed)
    return ax


def edge_arrays(network: Network) -> tuple[Integers, Integers, Floats]:
    """The source, target and weight of every edge."""
    targets, sources, values = entries_of(network.weights)
    return sources, targets, values.astype(np.float64)


def _drawn_edges(network: Network) -> tuple[Integers, Integers, Floats]:
    """Like `edge_arrays`, but logical rules give only signs, and no self-loop for an input."""
    if not isinstance(network, RuleNetwork):
        return edge_arrays(network)
    inputs = set(network.replace(held=None).inputs)
    edges = [
        (network.index(source), network.index(target), sign)
        for source, target, sign in network.regulations()
        if target not in inputs
    ]
    sources, targets, signs = np.array(edges, np.int64).reshape(-1, 3).T
    return sources, targets, signs.astype(np.float64)


def _plot_signs(network: Network, ax: Axes | None) -> Axes:
    """Draw the signs of a logical model's edges as a matrix."""
    sources, targets, signs = _drawn_edges(network)
    up, down = (_block_sums(network, sources, targets, s) > 0 for s in (signs >= 0, signs <= 0))
    colours = ListedColormap(["white", *(colour for colour, *_ in _SIGNS.values())])
    ax, unnamed = _draw_matrix(ax, network, (up + 2 * down) / 3, colours)
    key = [Patch(color=colour, label=meaning) for colour, meaning, *_ in _SIGNS.values()]
    ax.legend(handles=key, loc=(1.02, 0.8), frameon=False, fontsize=style.SMALL)
    each = _block_size(network)
    merged = f"A cell stands for all edges among {each:,} by {each:,} nodes." * (each > 1)
    style.add_title(ax, "Wiring", _size_text(network, len(signs)), merged, unnamed)
    return ax


def _block_size(network: Network) -> int:
    """How many nodes share a row or column of the matrix."""
    return -(-network.size // _MOST_BLOCKS)


def _block_sums(network: Network, sources: Integers, targets: Integers, terms: Any) -> Floats:
    """Add up a term for each edge, or count the edges, in each cell of the matrix."""
    each = _block_size(network)
    blocks = -(-network.size // each)
    sums = np.bincount(targets // each * blocks + sources // each, terms, blocks**2)
    return sums.reshape(blocks, blocks).astype(np.float64)


def _draw_matrix(
    ax: Axes | None, network: Network, levels: Floats, colours: Colormap
) -> tuple[Axes, str]:
    """Draw cells with values from 0 to 1. Return the axes, and a note if names are skipped."""
    size = network.size
    side = 5.0 if size > MOST_NAMED else max(2.4, size * ROW_HEIGHT)
    ax = style.canvas(ax, side, side)
    if size > MOST_NAMED:
        end = len(levels) * _block_size(network) - 0.5
        extent = -0.5, end, end, -0.5
        ax.imshow(levels, colours, vmin=0, vmax=1, extent=extent, interpolation="none")
    else:
        ax.set_facecolor(style.PALE)
        style.cells(ax, levels, colours, gap=0.08)
    ax.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5), aspect="equal")
    style.frame(ax, "source", "target", sides="left bottom top right" * (size > MOST_NAMED))
    labels = node_labels(network)
    unnamed = name_rows(ax, labels)
    name_columns(ax, labels)
    return ax, unnamed


def _size_text(network: Network, edges: int) -> str:
    inputs = f" ({counted(len(network.inputs), 'input')})" * bool(network.inputs)
    return f"{counted(network.size, 'node')}{inputs} and {counted(edges, 'edge')}."


def _colour_bar(ax: Axes, reach: float) -> None:
    width, height = style.inches(ax)
    tall = min(1, 1.8 / height)
    beside = ax.inset_axes((1 + 0.1 / width, 1 - tall, 0.11 / width, tall))
    scale: Any = ScalarMappable(Normalize(-reach, reach), style.SIGNED)
    bar = ax.figure.colorbar(scale, beside, ticks=[-reach, 0, reach], format="{x:.3g}")
    bar.set_label("inhibits  ←  weight  →  activates", size=style.SMALL)
    beside.tick_params(labelsize=style.SMALL, width=0.6)
