"""Pictures of states: attractors with their basins, one trajectory, and the transients."""

from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.cycles import Cycles
from threshnet.dynamics.node_behaviour import ON, node_behaviour
from threshnet.dynamics.state_sets import StateSets
from threshnet.results import counted
from threshnet.runtime.arrays import Floats, Integers
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.views import style
from threshnet.views.behaviour import behaviour_cells, behaviour_key
from threshnet.views.labels import MOST_NAMED, ROW_HEIGHT, name_rows, node_labels

if TYPE_CHECKING:
    from threshnet.dynamics import Landscape, Orbit

_STATES_OF_A_CYCLE = 16
_COLUMNS_PER_ATTRACTOR = 3  # if the average is higher, fewer attractors are drawn
_GAP = 0.35  # columns between attractors
_BARS_HEIGHT = 1.15
_MOST_BARS = 150
_KEY = "Dark is on, pale is off."
_MOST_SHADED = 12  # free nodes in the hull of an attractor; more would make the picture slow
_MOST_WRITTEN_BITS = 40  # a larger number of states is given as a power of two


def plot_attractors(found: AttractorResult, ax: Axes | None = None, *, top: int = 20) -> Axes:
    """Draw attractors as a heat map of nodes by states, under bars for their basins.

    Parameters
    ----------
    found
        The result of `landscape`, `sample` or `attractors`. A landscape has exact bars, a sample
        has bars with 95% intervals, and a search has none.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
        The bars are drawn in `ax.child_axes[0]`.
    top
        The most attractors to draw. Long cycles leave room for fewer.
    """
    style.expect(found, "AttractorResult", "the result of landscape, attractors or sample")
    listing = found.listing
    count = min(whole_number("top", top, least=1), len(listing))
    sizes = listing.sizes[:count] if isinstance(listing, Cycles) else np.ones(count, np.int64)
    widths = np.minimum(sizes, _STATES_OF_A_CYCLE)
    widths = widths[np.cumsum(widths) <= max(_COLUMNS_PER_ATTRACTOR * top, _STATES_OF_A_CYCLE)]
    if not len(widths):
        ax = style.canvas(ax, 4, 0.1)
        ax.set_axis_off()
        style.add_title(ax, "No attractor was found", certainty(found))
        return ax
    gap = max(_GAP, widths.sum() / 70)
    lefts = np.cumsum(widths + gap) - widths - gap
    size, span, columns = found.network.size, lefts[-1] + widths[-1], found.columns()
    rows, bars = _height(size), _BARS_HEIGHT * ("fraction" in columns)
    ax = style.canvas(ax, float(np.clip(0.34 * span, 2.8, 6.8)), rows + bars)
    share = max(rows / (rows + bars), 0.5)
    if isinstance(listing, Cycles):
        key, captions = _KEY, _draw_cycles(ax, listing, lefts, widths)
    else:
        key, captions = _draw_sets(ax, found, listing, lefts)
    ax.set(xlim=(-_GAP / 2, max(span, 4) + _GAP / 2), ylim=(size - 0.5, size - 0.5 - size / share))

    cycles = bool((widths > 1).any())
    style.frame(ax, "attractor" + " (a cycle has a column for each state)" * cycles, sides="")
    ax.set_xticks(lefts + widths / 2, captions, size=style.SMALL)
    unnamed = name_rows(ax, node_labels(found.network), share=share)
    if bars:
        above = ax.inset_axes((0, share + 0.09 * (1 - share), 1, 0.86 * (1 - share)))
        above.set_xlim(ax.get_xlim())
        _basin_bars(above, columns, lefts + widths / 2, widths)
    cut = f"The first {len(widths)} of {len(listing):,} are drawn."
    cut *= len(widths) < len(listing)
    title = "Fixed points" if getattr(found, "max_period", None) == 1 else "Attractors"
    style.add_title(ax, title, certainty(found), cut, unnamed, key)
    return ax


def certainty(found: Any) -> str:
    """Whether a list of attractors is proved or sampled, in a sentence or two."""
    kinds = style.class_names(found)
    if "AsynchronousLandscape" in kinds:
        given = f", with {counted(len(found.start), 'node')} set at the start" * bool(found.start)
        return f"Exact chances under asynchronous updates{given}."
    if "Landscape" in kinds:
        free = len(found.network.free)
        count = f"{found.state_count:,}" if free <= _MOST_WRITTEN_BITS else f"2^{free}"
        return f"Exact, over all {count} states."
    if "AsynchronousLandscape" in kinds:
        start = f", with {counted(len(found.start), 'node')} set at the start" * bool(found.start)
        return f"Exact chances under asynchronous updates{start}."
    if "Sample" in kinds:
        runs = counted(found.runs, "asynchronous run" if found.asynchronous else "run")
        runs += f" with {counted(len(found.start), 'node')} set at the start" * bool(found.start)
        lost = f" {found.unsettled:,} did not settle." * bool(found.unsettled)
        return f"Estimated from {runs}, with 95% intervals; there may be others.{lost}"
    if not found.complete:
        return "The search is incomplete: there may be others."
    if "AsynchronousSearch" in kinds:
        return "Proved complete, under asynchronous updates."
    return "Proved complete" + f" up to period {found.max_period}" * bool(found.max_period) + "."


def plot_trajectory(orbit: "Orbit", ax: Axes | None = None, *, steps: int = 200) -> Axes:
    """Draw a trajectory as a raster of nodes by steps, and mark the attractor that it reaches.

    Parameters
    ----------
    orbit
        The result of `threshnet.dynamics.Orbit.of(network, start)`.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    steps
        The last step to draw.
    """
    style.expect(orbit, "Orbit", "threshnet.dynamics.Orbit.of(network, start)")
    on = orbit.states[: whole_number("steps", steps) + 1] > 0
    count, size = on.shape
    ax = style.canvas(ax, float(np.clip(0.26 * count, 2.8, 6.8)), _height(size))
    style.cells(ax, on.T, gap=0.08 * (count <= 80))
    ax.set(xlim=(-0.5, max(count, 4) - 0.5), ylim=(size - 0.5, -0.5))
    style.frame(ax, "step", sides="")
    ticks = np.asarray(MaxNLocator(14, integer=True, steps=[1, 2, 5]).tick_values(0, count))
    ax.set_xticks(ticks[(ticks >= 0) & (ticks < count)])
    ending = orbit.summary().rpartition("\n")[2]
    if orbit.transient is not None and orbit.transient < count:
        ending += " The attractor is framed."
        ax.axvspan(
            orbit.transient - 0.5, count - 0.5, fill=False, ec=style.GREEN, lw=1.6, clip_on=False
        )
    cut = f"Steps after {count - 1:,} are not drawn." * (count < len(orbit.states))
    style.add_title(ax, "Trajectory", ending, cut, name_rows(ax, node_labels(orbit.network)), _KEY)
    return ax


def plot_transients(land: "Landscape", ax: Axes | None = None) -> Axes:
    """Draw how many states take each number of steps to reach an attractor.

    Parameters
    ----------
    land
        The result of `landscape`.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    """
    style.expect(land, "Landscape", "the result of landscape")
    if land.transients is None:
        raise ValueError("This landscape's transients were not counted. Draw its attractors.")
    ax = style.canvas(ax, 4.2, 2.2)
    counts = land.transients.astype(np.float64)
    each = -(-len(counts) // _MOST_BARS)
    starts = np.arange(0, len(counts), each)
    heights = np.add.reduceat(counts, starts)
    edges = np.append(starts, len(counts)) - 0.5
    ax.stairs(heights, edges, fill=True, color=style.EXACT, linewidth=0)
    if len(starts) <= 50:
        ax.vlines(edges, 0, heights.max(), color="white", linewidth=1)
    if heights.max() > 300 * heights.min():
        ax.set_yscale("log")
        ax.set_ylim(bottom=0.5)
        ax.minorticks_off()
    else:
        ax.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        ax.yaxis.set_major_formatter("{x:,.0f}")
        ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(8, integer=True, steps=[1, 2, 5], min_n_ticks=1))
    style.frame(ax, "steps to an attractor", "states")
    figures = f"The mean is {land.mean_transient:,.1f}, and the longest {land.longest_transient:,}."
    style.add_title(
        ax, "Transients", certainty(land), figures, f"A bar spans {each:,} steps." * (each > 1)
    )
    return ax


def _height(nodes: int) -> float:
    return 4.5 if nodes > MOST_NAMED else nodes * max(ROW_HEIGHT, min(0.26, 3.4 / nodes))


def _draw_cycles(ax: Axes, cycles: Cycles, lefts: Floats, widths: Integers) -> list[str]:
    """Draw the first states of each cycle, and return the captions."""
    captions = []
    for number, (left, width, size) in enumerate(zip(lefts, widths, cycles.sizes, strict=False)):
        style.cells(
            ax, cycles.bits_at(cycles.starts[number] + np.arange(width)).T, left=left, gap=0.08
        )
        captions.append(f"{number}" + f"\n{width} of {size:,} states" * bool(width < size))
    return captions


def _draw_sets(
    ax: Axes, found: AttractorResult, sets: StateSets, lefts: Floats
) -> tuple[str, list[str]]:
    """Draw a column for each asynchronous attractor, and return the key and the captions."""
    nodes = np.arange(found.network.size)
    behaviour = node_behaviour(found, nodes, top=len(lefts), deadline=Deadline(None))
    captions, shaded = [], False
    for number, (left, column) in enumerate(zip(lefts, behaviour, strict=True)):
        several, activity = sets.complex.get(number), None
        if several and len(several.extent.nodes) <= _MOST_SHADED:
            activity, shaded = several.activity[:, None], True
        behaviour_cells(ax, column[:, None], activity, left=left)
        captions.append(f"{number}" + "\n~" * bool(several))
    complex_key = " A wave under the number marks a complex attractor."
    complex_key += " Grey is the share of time on." * shaded
    return behaviour_key(behaviour) + complex_key * bool((behaviour > ON).any()), captions


def _basin_bars(ax: Axes, columns: dict[str, Floats], places: Floats, widths: Integers) -> None:
    shares = tops = columns["fraction"][: len(places)]
    sampled = "high" in columns
    ax.bar(places, shares, widths - 0.08, color=style.ESTIMATE if sampled else style.EXACT)
    if sampled:
        tops = columns["high"][: len(places)]
        ax.vlines(places, columns["low"][: len(places)], tops, color=style.INK, linewidth=1)
    column = style.inches(ax)[0] / np.ptp(ax.get_xlim())
    turn = 90 * bool(column * (widths.min() + _GAP) < 0.42)
    text: dict[str, Any] = {"ha": "center", "va": "bottom", "size": style.SMALL, "rotation": turn}
    for place, share, top in zip(places, shares, tops, strict=True):
        label = style.short_percent(share)
        ax.annotate(label, (place, top), (0, 2), textcoords="offset points", usetex=False, **text)
    ax.set(xticks=[], ylim=(0, tops.max() * (1.7 if turn else 1.25)))
    ticks = np.asarray(MaxNLocator(3, steps=[1, 2, 5]).tick_values(0, 1.2 * tops.max()))
    ax.set_yticks(ticks[ticks <= min(1, ax.get_ylim()[1])])
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    style.frame(ax, y="share of runs" if sampled else "basin" if "basin" in columns else "chance")
