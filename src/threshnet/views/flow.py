"""The flow of a small state space: every state, with an arrow to its successor."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from threshnet.dynamics.cycles import Cycles
from threshnet.errors import TooLarge
from threshnet.network import Network
from threshnet.network.states import to_text
from threshnet.results import counted
from threshnet.runtime.arrays import Bits, Floats, Integers
from threshnet.runtime.checks import whole_number
from threshnet.views import style
from threshnet.views.attractors import certainty
from threshnet.views.diagram import BOX, Diagram, draw_arrows, half_sizes

if TYPE_CHECKING:
    from threshnet.dynamics import Landscape

MOST_FREE_NODES = 14

_MOST_WRITTEN = 32  # states
_ROW = 19.0  # points from one written state to the next
_MOST_VECTOR_LINES = 1024  # more lines are drawn as pixels, also in a vector file


@dataclass(frozen=True)
class _Forest:
    """The states as trees whose roots lie on the attractors. Each array has a row per state."""

    bits: Bits
    successors: Integers
    depths: Integers
    basins: Integers
    rows: Floats  # each leaf has its own row, and any other state has the mean of its leaves
    flow: Floats  # how many states pass through this one, including itself


def plot_flow(land: "Landscape", ax: Axes | None = None, *, top: int = 16) -> Axes:
    """Draw the path from every state to its attractor, from left to right.

    Up to 32 states are written out. With more states, only lines are drawn, and a thicker line
    carries more states.

    Parameters
    ----------
    land
        The landscape of a network with at most 14 free nodes.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    top
        The most basins to draw.
    """
    style.expect(land, "Landscape", "the result of landscape")
    check_size(land.network)
    if not isinstance(land.listing, Cycles):
        raise ValueError(
            "The flow needs one successor for each state, so it cannot be asynchronous."
        )
    count = min(whole_number("top", top, least=1), len(land.cycles))
    forest = _forest(land, count)
    if len(forest.bits) <= _MOST_WRITTEN and land.network.size <= 12 and forest.depths.max() < 10:
        ax, heights, margin = _draw_boxes(ax, forest)
        key = "A state has a digit for each node, in order; dark ones lie on attractors."
    else:
        ax, heights, margin = _draw_lines(ax, forest)
        key = "A thicker line carries more states."
    for number, share in enumerate(land.fractions[:count]):
        period = land.periods[number]
        caption = f"#{number}: {style.short_percent(share)}"
        caption += f", period {period:,}" if period > 1 else ""
        level = heights[(forest.basins == number) & (forest.depths == 0)].mean()
        ax.text(margin, level, caption, size=style.SMALL, va="center", usetex=False)
    cut = f"The largest {counted(count, 'basin')} of {len(land.cycles):,} are drawn."
    style.add_title(ax, "Flow of states", certainty(land), cut * (count < len(land.cycles)), key)
    return ax


def check_size(network: Network) -> None:
    """Refuse a network whose states are too many to draw."""
    if (free := len(network.free)) > MOST_FREE_NODES:
        raise TooLarge(
            f"The flow can be drawn for at most {MOST_FREE_NODES} free nodes, got {free}. Hold "
            "some nodes, or draw the attractors and the transients."
        )


def _forest(land: "Landscape", count: int) -> _Forest:
    """Build the trees of the first `count` basins."""
    network = land.network
    places = 1 << np.arange(len(network.free))[::-1]
    bits = np.zeros((land.state_count, network.size), np.bool_)
    bits[:, network.free] = np.arange(land.state_count)[:, None] & places
    bits = network.bits(bits)
    basins = land.attractor_of(bits)
    bits, numbers, basins = (
        bits[basins < count],
        np.cumsum(basins < count) - 1,
        basins[basins < count],
    )
    successors = numbers[network.form.step(bits, 1)[:, network.free] @ places]
    roots = numbers[land.cycles.take(np.arange(count)).bits()[:, network.free] @ places]

    parents, children = successors.tolist(), [list[int]() for _ in successors]
    for state in np.setdiff1d(np.arange(len(bits)), roots).tolist():
        children[parents[state]].append(state)
    depths, rows, flow = np.zeros(len(bits), np.int64), np.zeros(len(bits)), np.ones(len(bits))
    order, waiting, leaves = [], roots[::-1].tolist(), 0
    while waiting:
        order.append(state := waiting.pop())
        depths[children[state]] = depths[state] + 1
        waiting += children[state][::-1]
        rows[state], leaves = leaves, leaves + (not children[state])
    for state in reversed(order):
        if inflow := children[state]:
            flow[state] += flow[inflow].sum()
            rows[state] = rows[inflow] @ flow[inflow] / (flow[state] - 1)
    return _Forest(bits, successors, depths, basins, rows, flow)


def _sigmoids(starts: Floats, ends: Floats, samples: int) -> Floats:
    """(curves, samples, 2): curves that are horizontal at both ends."""
    t = np.linspace(0, 1, samples)
    eased = np.column_stack([t, t**2 * (3 - 2 * t)])
    return np.asarray(starts[:, None] + eased * (ends - starts)[:, None])


def _draw_boxes(ax: Axes | None, forest: _Forest) -> tuple[Axes, Floats, float]:
    """Draw boxes and arrows. Return the axes, each state's height, and where captions start."""
    labels = to_text(forest.bits)
    halves, core = half_sizes(labels), forest.depths == 0
    # The states of a cycle need room for the arrows between them.
    roots = np.sort(forest.rows[core])
    rows = forest.rows + 0.3 * forest.basins
    for before, after in itertools.pairwise(roots):
        rows += max(0, 1.7 - (after - before)) * (forest.rows >= after - 1e-9)
    centres = np.column_stack([-forest.depths * (2 * halves[0, 0] + 42), -_ROW * rows])
    diagram = Diagram(labels, centres, halves)
    around = diagram.routes(np.flatnonzero(core), forest.successors[core])
    tails = centres[~core] + halves[~core] * (1, 0)
    tips = centres[forest.successors[~core]] - halves[~core] * (1, 0) - (1, 0)
    # Each arrow ends horizontally, so that the arrows into one state share a head.
    towards = np.hstack([_sigmoids(tails, tips - (8, 0), 20), tips[:, None]])
    ax, scale = diagram.fit(ax, around)
    draw_arrows(ax, around, style.VERMILION, scale, "arrow")
    draw_arrows(ax, towards, style.BLUE, 0.7 * scale, "arrow")
    diagram.draw_boxes(ax, np.where(core, style.DARK, BOX).tolist(), scale)
    return ax, centres[:, 1], max(halves[0, 0], around[..., 0].max()) + 6


def _draw_lines(ax: Axes | None, forest: _Forest) -> tuple[Axes, Floats, float]:
    """Draw lines without boxes. Return the same as `_draw_boxes`."""
    count, core, longest = forest.basins.max() + 1, forest.depths == 0, forest.depths.max()
    ax = style.canvas(ax, 5.4, max(3.6, 0.3 * count))
    # Even the smallest basin gets the height that its caption needs.
    heights = forest.rows + forest.basins * max(1, forest.rows.max() / max(20, 1.3 * count))
    moving = np.flatnonzero(~core)
    moving = moving[np.argsort(forest.flow[moving])]
    points = np.column_stack([forest.depths, heights])
    curves = _sigmoids(points[moving], points[forest.successors[moving]], 9)
    weight = np.sqrt(forest.flow[moving] / forest.flow.max())
    colours = np.array(style.SERIES[:4])[forest.basins[moving] % 4].tolist()
    lines = LineCollection(list(curves), colors=colours, capstyle="round")
    thinnest = float(np.clip(6 / np.sqrt(len(heights)), 0.15, 0.8))
    lines.set(linewidths=thinnest + 3.5 * weight**1.5, rasterized=len(moving) > _MOST_VECTOR_LINES)
    ax.add_collection(lines, False)
    for number in range(count):
        levels = heights[core & (forest.basins == number)]
        ax.plot(0 * levels, levels, "o-", color=style.DARK, ms=4, lw=0.8, clip_on=False)
    margin = 0.03 * max(longest, 1)
    ax.set(xlim=(max(longest, 1) + margin, -margin), yticks=[])
    ax.set_ylim(1.03 * heights.max() + 0.5, -0.03 * heights.max() - 0.5)
    ax.locator_params("x", integer=True, steps=[1, 2, 5])
    style.frame(ax, "steps to the attractor", sides="bottom")
    return ax, heights, -margin
