"""Evenly spread streamlines. Unlike Matplotlib's `streamplot`, this follows all of them at once."""

from collections.abc import Callable, Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from threshnet.runtime.arrays import Floats

_CELLS = 22  # along each side; a cell holds at most one line
_STEP = 0.025  # in a square that reaches from -1 to 1
_STEPS = 80  # in each direction
_SHORTEST = 8  # steps
_ARROWHEAD = np.array([[0.026, 0], [-0.016, 0.015], [-0.016, -0.015]])


def draw_streamlines(
    ax: Axes, velocity: Callable[[Floats], Floats], reach: float, colour: str
) -> None:
    """Fill a square of this `reach` round the origin. `velocity` takes rows in units of `reach`."""
    lines = list(_thinned(_paths(velocity)))
    heads = []
    for line in lines:
        middle = len(line) // 2
        x, y = _unit(line[middle + 1] - line[middle - 1])
        heads.append(reach * (line[middle] + _ARROWHEAD @ [[x, y], [-y, x]]))
    ax.add_collection(LineCollection([reach * line for line in lines], color=colour, lw=0.6))
    ax.add_collection(PolyCollection(heads, facecolor=colour, lw=0))


def _paths(velocity: Callable[[Floats], Floats]) -> Floats:
    """The path through each cell's centre, outer cells first, with NaN beyond its ends."""
    ticks = (2 * np.arange(_CELLS) + 1) / _CELLS - 1
    seeds = np.stack(np.meshgrid(ticks, ticks), axis=2).reshape(-1, 2)
    seeds = seeds[np.argsort(-np.abs(seeds).max(axis=1), kind="stable")]
    points, steps = np.array([seeds, seeds]), np.reshape([-_STEP, _STEP], (2, 1, 1))
    history = [points]
    with np.errstate(invalid="ignore"):  # at an equilibrium there is no direction
        for _ in range(_STEPS):
            here = _unit(velocity(points))
            midway = _unit(velocity(points + steps / 2 * here))
            inside = np.abs(points).max(axis=2) <= 1
            # The direction turns back on the other side of an equilibrium.
            going = inside & (np.sum(here * midway, axis=2) > 0.5)
            history.append(points := np.where(going[..., None], points + steps * midway, np.nan))
    backward, forward = np.stack(history, axis=2)
    return np.concatenate([backward[:, :0:-1], forward], axis=1)


def _thinned(paths: Floats) -> Iterator[Floats]:
    """The part of each path round its centre that lies in cells which no earlier line has taken."""
    places = np.nan_to_num((paths + 1) / 2 * _CELLS).astype(int).clip(0, _CELLS - 1)
    nowhere = _CELLS**2
    cells = np.where(np.isnan(paths[..., 0]), nowhere, places @ [_CELLS, 1])
    taken = np.arange(nowhere + 1) == nowhere
    for path, visited in zip(paths, cells, strict=True):
        if not taken[visited[_STEPS]]:
            blocked = np.flatnonzero(taken[visited])
            first = blocked[blocked < _STEPS].max(initial=-1) + 1
            last = blocked[blocked > _STEPS].min(initial=len(path))
            if last - first > _SHORTEST:
                taken[visited[first:last]] = True
                yield path[first:last]


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.hypot(vectors[..., :1], vectors[..., 1:]))
