"""The style that all pictures share. It is set on each artist, and never in `rcParams`."""

import textwrap
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.colors import Colormap, LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import ScaledTranslation
from numpy.typing import ArrayLike

from threshnet.runtime.arrays import Floats

# Okabe and Ito's colours, which can be told apart with every common kind of colour blindness.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
SERIES = BLUE, VERMILION, GREEN, ORANGE, "#CC79A7", "#56B4E9", "#000000", "#777777"
EXACT, ESTIMATE = BLUE, ORANGE
INK, GREY, PALE, DARK = "#1A1A1A", "#666666", "#E9ECEF", "#24384D"
OFF_TO_ON = LinearSegmentedColormap.from_list("off to on", [PALE, DARK])
# The colour jumps at the middle, so that the smallest weight still shows its sign.
_SIGNS = [
    (0, VERMILION),
    (0.492, "#F8E0CC"),
    (0.496, "w"),
    (0.504, "w"),
    (0.508, "#CFE5F2"),
    (1, BLUE),
]
SIGNED = LinearSegmentedColormap.from_list("signed", _SIGNS, N=255)

FONT, SMALL = 8.0, 7.0
POINTS = 72  # to the inch
STANDARD_ERRORS = 1.96  # either side of a mean, for 95%

_MARGINS = np.array([1.8, 1.5])  # inches, for the labels of a figure that pyplot shows
_MOST_CELLS = 12_000  # a table with more cells is drawn as an image, not as shapes
_NOTE_WIDTH = 0.56 * SMALL / POINTS  # of an average character


class AutoSizedFigure(Figure):
    """A figure outside pyplot, which `canvas` resizes to suit its one picture."""


def canvas(ax: Axes | None, width: float, height: float) -> Axes:
    """The axes to draw in. Unless they are the user's own, they get this size in inches."""
    if ax is None:
        from matplotlib import pyplot

        size = np.array([width, height]) + _MARGINS
        right, top = 0.1 + np.array([width, height]) / size
        place = {"left": 0.1, "bottom": 0.1, "right": right, "top": top}
        figure = pyplot.figure(figsize=tuple(size), layout="constrained")
        return figure.add_subplot(figure.add_gridspec(1, 1, **place)[0])
    if not isinstance(ax, Axes):
        raise ValueError(f"`ax` must be Matplotlib axes or None, got a {type(ax).__name__}.")
    if isinstance(ax.figure, AutoSizedFigure):
        ax.figure.set_size_inches(width, height)
    return ax


def inches(ax: Axes) -> Floats:
    """The width and height that the axes have room for."""
    box = ax.get_position(original=True).transformed(ax.figure.transSubfigure)
    return np.asarray(np.divide(box.size, ax.figure.dpi))


def class_names(value: object) -> list[str]:
    """The names of a value's classes. Testing by name avoids importing every kind of result."""
    return [kind.__name__ for kind in type(value).__mro__]


def expect(value: object, kind: str, source: str) -> None:
    """Refuse a value that a picture is not made for."""
    if kind not in class_names(value):
        raise ValueError(f"This picture needs {source}, got a {type(value).__name__}.")


def add_title(ax: Axes, title: str, *notes: str) -> None:
    """Add a title, with notes on how certain the picture is and what it leaves out."""
    lines = textwrap.wrap(" ".join(filter(None, notes)), max(24, int(inches(ax)[0] / _NOTE_WIDTH)))
    pad = 9 + 1.25 * SMALL * len(lines)
    ax.set_title(title, loc="left", y=1, pad=pad, size=FONT + 1.5, weight="bold", color=INK)
    place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points"}
    text: dict[str, Any] = {"size": SMALL, "color": GREY, "va": "bottom", "usetex": False}
    ax.annotate("\n".join(lines), (0, 1), (0, 4), **place, **text)


def frame(ax: Axes, x: str = "", y: str = "", *, sides: str = "left bottom") -> None:
    """Name the axes, and keep a thin line on these `sides` only."""
    ax.set_xlabel(x, size=FONT)
    ax.set_ylabel(y, size=FONT)
    ax.tick_params(which="both", labelsize=FONT, width=0.6)
    ax.tick_params(which="both", left="left" in sides, bottom="bottom" in sides)
    ax.grid(False)
    for side, spine in ax.spines.items():
        spine.set(visible=side in sides, linewidth=0.6)


def legend_below(ax: Axes, handles: list[Artist], *, drop: float = 4, columns: int = 4) -> None:
    """Add a key that starts `drop` points under the axes, where it hides nothing."""
    ax.legend(
        handles=handles,
        loc="upper left",
        bbox_to_anchor=(0, 0),
        bbox_transform=ax.transAxes
        + ScaledTranslation(0, -drop / POINTS, ax.figure.dpi_scale_trans),
        borderaxespad=0,
        ncols=columns,
        frameon=False,
        fontsize=SMALL,
    )


def cells(
    ax: Axes,
    values: ArrayLike,
    colours: Colormap = OFF_TO_ON,
    *,
    left: float = -0.5,
    width: float = 1,
    gap: float = 0.1,
) -> None:
    """Draw a table of values from 0 to 1, with row k at y = k and its first column at `left`."""
    levels = np.asarray(values, np.float64)
    rows, columns = levels.shape
    if levels.size > _MOST_CELLS or rows > inches(ax)[1] * POINTS / 3:
        extent = left, left + columns * width, rows - 0.5, -0.5
        how: dict[str, Any] = {"aspect": "auto", "interpolation_stage": "data"}
        ax.imshow(levels.astype(np.float32), colours, vmin=0, vmax=1, extent=extent, **how)
        return
    # One path for each shade is far quicker to draw, and smaller to save, than one for each cell.
    levels = levels.round(2)
    shades = np.unique(levels[np.isfinite(levels)])
    square = (1 - gap) / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    corners = (np.argwhere(levels == shade)[:, None, ::-1] + square for shade in shades)
    shift = left + width / 2, 0
    paths = [Path.make_compound_path_from_polys(each * (width, 1) + shift) for each in corners]
    ax.add_collection(PathCollection(paths, facecolors=colours(shades), linewidths=0), False)


def short_percent(share: float) -> str:
    """A percentage with about two digits, which is never rounded to 0% or 100%.

    Examples
    --------
    >>> [short_percent(share) for share in (0.8613, 0.0737, 0.00049, 1e-9, 0.9999, 1)]
    ['86%', '7.4%', '0.05%', '<0.01%', '>99%', '100%']
    """
    if 0 < share < 0.0001:
        return "<0.01%"
    if 0.99 < share < 1:
        return ">99%"
    return f"{share:.{0 if share >= 0.0995 or not share else 1 if share >= 0.001 else 2}%}"
