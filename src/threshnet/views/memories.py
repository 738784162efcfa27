"""Pictures of memories: the overlap against load and temperature."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes

from threshnet import learning
from threshnet.runtime.arrays import Floats
from threshnet.views import style

if TYPE_CHECKING:
    from threshnet.learning import PhaseDiagram


def plot_phase_diagram(diagram: "PhaseDiagram", ax: Axes | None = None) -> Axes:
    """Draw the overlap against load and temperature, with the theory for large N if there is one.

    With only one load or only one temperature, the picture is a curve with its standard errors.

    Parameters
    ----------
    diagram
        The result of `learning.phase_diagram`.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    """
    style.expect(diagram, "PhaseDiagram", "the result of learning.phase_diagram")
    ax = style.canvas(ax, 3.8, 2.8)
    note = _curve(ax, diagram) if 1 in diagram.overlaps.shape else _map(ax, diagram)
    if diagram.hopfield:
        style.legend_below(ax, list(ax.lines[-1:]), drop=28)
    style.add_title(ax, "Retrieval", diagram.summary(), note)
    return ax


def _map(ax: Axes, diagram: "PhaseDiagram") -> str:
    alphas, heats = _edges(diagram.loads / diagram.size), _edges(diagram.temperatures)
    cells = ax.pcolormesh(alphas, heats, diagram.overlaps, cmap=style.OFF_TO_ON, vmin=0, vmax=1)
    bar = ax.figure.colorbar(cells, cax=ax.inset_axes((1.03, 0, 0.04, 1)))
    bar.set_label("overlap", size=style.FONT)
    bar.ax.tick_params(labelsize=style.FONT, width=0.6)
    if diagram.hopfield:
        along = np.linspace(0, 1, 41)
        limits = [learning.hopfield_capacity(heat) for heat in along]
        label = "retrieval ends (Amit, Gutfreund and Sompolinsky)"
        ax.plot(limits, along, color=style.ORANGE, linewidth=1.6, label=label)
    ax.set(xlim=alphas[[0, -1]], ylim=heats[[0, -1]])
    style.frame(ax, "load P/N", "temperature")
    if not np.isnan(diagram.overlaps).any():
        return ""
    ax.patch.set(hatch="////", edgecolor=style.GREY)
    return "In hatched cells, the rule refused the patterns."


def _curve(ax: Axes, diagram: "PhaseDiagram") -> str:
    alphas, heats = diagram.loads / diagram.size, diagram.temperatures
    by_load = len(heats) == 1
    x = alphas if by_load else heats
    errors = diagram.overlap_errors.ravel()
    ax.errorbar(x, diagram.overlaps.ravel(), errors, fmt="o", color=style.DARK, ms=3.5, lw=1)
    if diagram.hopfield:
        fine = np.linspace(x[0], x[-1], 101)
        points = np.broadcast(fine, heats) if by_load else np.broadcast(alphas, fine)
        theory = [learning.hopfield_overlap(*point) for point in points]
        ax.plot(fine, theory, color=style.ORANGE, label="Amit, Gutfreund and Sompolinsky")
    style.frame(ax, "load P/N" if by_load else "temperature", "overlap")
    fixed = f"The temperature is {heats[0]:g}" if by_load else f"P/N is {alphas[0]:g}"
    return f"{fixed}, and the bars are standard errors."


def _edges(centres: Floats) -> Floats:
    """The borders of cells round ascending values, which cannot be negative."""
    middles = (centres[1:] + centres[:-1]) / 2
    first, last = 2 * centres[[0, -1]] - middles[[0, -1]]
    return np.array([max(first, 0), *middles, last])
