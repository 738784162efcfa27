"""The phase portrait of the learning rule."""

import contextlib
import itertools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from threshnet.runtime.arrays import Floats
from threshnet.views import style
from threshnet.views.streamlines import draw_streamlines

if TYPE_CHECKING:
    from threshnet.learning import MeanField

# The kinds of equilibrium differ in shape as well as in colour.
_STYLES: dict[str, dict[str, Any]] = {
    "attracting": {"color": style.BLUE, "marker": "o"},
    "attracting set": {"color": style.BLUE, "marker": "o"},
    "saddle": {"color": style.VERMILION, "marker": "X"},
    "repelling": {"color": style.INK, "marker": "o", "markerfacecolor": "white"},
    "marginal": {"color": style.GREEN, "marker": "s"},
}
_STREAMS = "#A9B1BA"


def plot_phase_portrait(
    flow: "MeanField", ax: Axes | None = None, *, starts: ArrayLike | None = None
) -> Axes:
    """Draw how the weights move under Oja's rule with crosstalk, and their equilibria.

    With more than two weights, the picture is of the plane through the two leading equilibria,
    which the flow never leaves.

    Parameters
    ----------
    flow
        A `MeanField` with at least two weights.
    ax
        The Matplotlib axes to draw in. The default is a new pyplot figure of a suitable size.
    starts
        Initial weights, one in each row. Their trajectories are drawn, projected on the plane.
    """
    style.expect(flow, "MeanField", "a MeanField")
    plane = _plane(flow)
    paths = [] if starts is None else [_path(flow, w) @ plane.T for w in np.atleast_2d(starts)]
    sets = [(each, _within(plane, each.basis)) for each in flow.equilibria]
    lengths = [np.linalg.norm(each.basis[inside], axis=1) for each, inside in sets]
    reach = 1.6 * np.concatenate([[0], *lengths]).max() or 1.0
    reach = max([reach, *(1.1 * np.abs(path[0]).max() for path in paths)])

    ax = style.canvas(ax, 3.6, 3.6)
    ticks = np.linspace(-reach, reach, 60)
    grid = np.stack(np.meshgrid(ticks, ticks), axis=2)
    draw_streamlines(ax, _velocity_in(flow, reach * plane), reach, _STREAMS)
    key: dict[str, Artist] = {}
    for path in paths:
        (key["trajectory"],) = ax.plot(*path.T, ".-", color=style.ORANGE, lw=1.4, markevery=[0])
    with contextlib.suppress(ValueError):  # an indefinite C has no principal component
        if flow.size == 2 and len(principal := flow.principal_axes) == 1:
            look: dict[str, Any] = {"color": style.INK, "lw": 0.8, "ls": "--"}
            key["principal axis of C"] = ax.axline((0, 0), tuple(principal[0]), **look)
    for family, inside in sets:
        if inside.any():
            kind = family.stability.replace("_", " ")
            basis, level = family.basis[inside] @ plane.T, float(bool(family.mu))
            key[kind] = _quadric(ax, grid, basis, family.signs[inside], level, _STYLES[kind])
    key = _kernel(ax, flow, plane) | key

    ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
    ax.locator_params(nbins=6, steps=[1, 2, 5])
    names = ("$w_1$", "$w_2$") if flow.size == 2 else ("along the leading equilibrium", "across it")
    style.frame(ax, *names)
    for label, handle in key.items():
        handle.set_label(label)
    style.legend_below(ax, list(key.values()), drop=32, columns=3)
    cut = f"An invariant plane among {flow.size:,} weights." * (flow.size > 2)
    style.add_title(ax, "Phase portrait", "The mean flow of Oja's rule.", cut)
    return ax


def _plane(flow: "MeanField") -> Floats:
    """Two orthonormal rows that span an invariant plane."""
    if flow.size < 2:
        raise ValueError("A phase portrait needs at least 2 weights, got 1.")
    if flow.size == 2:
        return np.eye(2)
    leading = list(itertools.islice((row for each in flow.equilibria for row in each.basis), 2))
    if len(leading) < 2 and flow.equilibria.kernel.dimension:
        leading += list(flow.equilibria.kernel.basis[: 2 - len(leading)])
    if len(leading) < 2:
        raise ValueError(
            f"With {flow.size} weights the portrait needs two directions of equilibria to span "
            f"its plane, and this flow has {len(leading)}. Use a smaller error rate."
        )
    rows, signs = np.linalg.qr(np.transpose(leading))
    return np.asarray((rows * np.sign(np.diag(signs))).T)


def _velocity_in(flow: "MeanField", axes: Floats) -> Callable[[Floats], Floats]:
    """A multiple of dw/dt along two axes. It is an odd cubic, which a few points determine."""

    def terms(points: Floats) -> Floats:
        x, y = points[..., 0], points[..., 1]
        return np.stack([x, y, x * x * x, x * x * y, x * y * y, y * y * y], axis=-1)

    points = np.array([[1, 0], [0, 1], [0.5, 0], [0, 0.5], [1, 1], [1, -1]])
    coefficients = np.linalg.solve(terms(points), flow.velocity(points @ axes) @ axes.T)
    return lambda points: terms(points) @ coefficients


def _within(plane: Floats, rows: Floats) -> Any:
    outside = np.linalg.norm(rows - rows @ plane.T @ plane, axis=1)
    return outside <= 1e-6 * np.linalg.norm(rows, axis=1)


def _path(flow: "MeanField", start: Floats) -> Floats:
    rate = np.abs(flow.eigenvalues).max() or 1.0
    return flow.trajectory(start, np.append(0, np.geomspace(1e-3, 1e3, 300)) / rate)


def _quadric(
    ax: Axes, grid: Floats, basis: Floats, signs: Floats, level: float, look: dict[str, Any]
) -> Artist:
    """Draw the points `c @ basis` at which `signs @ c**2` is `level`."""
    if len(basis) == 1 and level:
        ends = np.vstack([basis, -basis])[: 2 * int(signs[0] > 0)]
        return ax.plot(*ends.T, ls="", ms=7, zorder=4, **look)[0]
    if len(basis) == 1:
        return ax.axline((0, 0), tuple(basis[0]), color=look["color"], lw=2)
    heights = (grid @ np.linalg.inv(basis)) ** 2 @ signs
    ax.contour(*np.moveaxis(grid, 2, 0), heights, [level], colors=look["color"], linewidths=2)
    return Line2D([], [], color=look["color"], lw=2)


def _kernel(ax: Axes, flow: "MeanField", plane: Floats) -> dict[str, Artist]:
    """Draw the line in which ker C meets the plane, or else the origin."""
    kernel = flow.equilibria.kernel
    kind = kernel.stability.replace("_", " ")
    if kernel.dimension and (flow.size == 2 or sum(f.multiplicity for f in flow.equilibria) < 2):
        rows = kernel.basis[_within(plane, kernel.basis)] @ plane.T
        if len(rows) == 1:
            line = ax.axline((0, 0), tuple(rows[0]), color=_STYLES[kind]["color"], lw=2)
            return {f"ker C, {kind}": line}
    return {kind: ax.plot(0, 0, ls="", ms=6, zorder=4, **_STYLES[kind])[0]}
