"""Cells that show whether nodes are on, off or oscillating."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from numpy.typing import NDArray

from threshnet.dynamics.node_behaviour import ON, OSCILLATING, UNKNOWN
from threshnet.runtime.arrays import Floats
from threshnet.views import style

_GREEN = ListedColormap([style.GREEN])
_MOST_MARKED_ROWS = 120


def behaviour_cells(
    ax: Axes, behaviour: NDArray[np.int8], activity: Floats | None = None, *, left: float = -0.5
) -> None:
    """Draw a table as `style.cells` does. An oscillating cell is shaded if it has an activity."""
    levels = np.where(behaviour <= ON, behaviour, np.nan) if activity is None else activity
    style.cells(ax, levels, left=left, gap=0.08)
    if (unshaded := (behaviour == OSCILLATING) & np.isnan(levels)).any():
        style.cells(ax, np.where(unshaded, 0, np.nan), _GREEN, left=left, gap=0.08)
    if len(behaviour) <= _MOST_MARKED_ROWS:
        for kind, marker in (OSCILLATING, r"$\sim$"), (UNKNOWN, "$?$"):
            rows, columns = (behaviour == kind).nonzero()
            if len(rows):
                dark = unshaded[rows, columns] | (levels[rows, columns] > 0.4)
                colours = np.where(dark, "white", style.INK)
                ax.scatter(left + 0.5 + columns, rows, 36, colours, marker=marker, linewidths=0)


def behaviour_key(behaviour: NDArray[np.int8]) -> str:
    """What the cells mean, as far as they occur."""
    return (
        "Dark is on, pale is off."
        + " A wave or green is oscillating." * bool((behaviour == OSCILLATING).any())
        + " White is unknown." * bool((behaviour == UNKNOWN).any())
    )
