"""Named boxes with arrows between them, laid out in points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection, PolyCollection
from matplotlib.font_manager import FontProperties
from matplotlib.patches import FancyBboxPatch
from matplotlib.textpath import text_to_path
from numpy.typing import ArrayLike, NDArray

from threshnet.runtime.arrays import Floats, Integers
from threshnet.views import style
from threshnet.views.labels import as_text

Tip: TypeAlias = Literal["arrow", "bar", "diamond"]

BOX = "#F4F6F8CC"
"""The usual fill. It is translucent, so that an arrow under a box does not seem to end there."""

_HALF_HEIGHT = 7.0
_CLEARANCE = 1.5  # between a box and an arrow's tip
_HEAD = 5.0
_LOOP = 14.0  # how far an arrow from a box to itself sticks out
_TIP_ROOM = 9.0
_CROWDING = np.array([0.35, 0.35, 0.9])  # the cost of another arrow near a tail, middle or tip
_CROSSING = 6.0  # the cost of passing under a box
_SEPARATION = 17.0  # between the middles of two arrows that run opposite ways
_CORNER = 5.0
# The shapes of arrows: how far each bends to its left, and how strongly it is S-shaped.
_BENDS = np.tile(np.append(0, np.outer([0.09, 0.18, 0.28, 0.4, 0.55], [-1, 1])), 3)
_TWISTS = np.repeat([0, 0.45, -0.45], len(_BENDS) // 3)
_SAMPLES = 40


def half_sizes(labels: Sequence[str]) -> Floats:
    """Half the width and height of each label's box."""
    font = FontProperties(family=as_text(labels)["fontfamily"], size=style.FONT)
    widths = [text_to_path.get_text_width_height_descent(text, font, False)[0] for text in labels]
    return np.array([(max(width / 2 + 4.5, 9), _HALF_HEIGHT) for width in widths])


@dataclass(frozen=True)
class Diagram:
    """Boxes, and the routes of arrows that pass between them as far as they can."""

    labels: Sequence[str]
    centres: Floats
    halves: Floats

    def routes(self, sources: Integers, targets: Integers) -> Floats:
        """(arrows, points, 2): each arrow from the edge of one box to that of the other."""
        routes, loops = np.empty((len(sources), _SAMPLES, 2)), sources == targets
        if not loops.all():
            routes[~loops] = self._curves(sources[~loops], targets[~loops])
        leaving = routes[~loops].reshape(-1, 2)
        for arrow in np.flatnonzero(loops):
            routes[arrow] = self._loop(sources[arrow], leaving)
        return routes

    def fit(self, ax: Axes | None, routes: Floats) -> tuple[Axes, float]:
        """Return axes that hold the whole diagram, and the factor by which they scale it."""
        corners = [self.centres - self.halves, self.centres + self.halves, routes.reshape(-1, 2)]
        low, high = np.vstack(corners).min(axis=0) - 5, np.vstack(corners).max(axis=0) + 5
        size = (high - low) / style.POINTS
        ax = style.canvas(ax, max(size[0], 2.6), size[1])
        scale = float((style.inches(ax) / size).min())
        slack = (style.inches(ax) * style.POINTS / scale - (high - low)) / 2
        ax.set(xlim=(low[0] - slack[0], high[0] + slack[0]), aspect="equal")
        ax.set(ylim=(low[1] - slack[1], high[1] + slack[1]), xticks=[], yticks=[])
        style.frame(ax, sides="")
        return ax, scale

    def draw_boxes(self, ax: Axes, fills: Sequence[str], scale: float) -> None:
        """Draw the boxes in the given colours, with their labels."""
        rounded = f"round, pad=0, rounding_size={_CORNER}"
        boxes = [
            FancyBboxPatch(centre - half, 2 * half[0], 2 * half[1], rounded)
            for centre, half in zip(self.centres, self.halves, strict=True)
        ]
        line: dict[str, Any] = {"edgecolors": style.DARK, "linewidths": 0.6 * scale, "zorder": 2.5}
        ax.add_collection(PatchCollection(boxes, facecolors=fills, **line), False)
        text = as_text(self.labels)
        text |= {"ha": "center", "va": "center_baseline", "in_layout": False}
        for (x, y), label, fill in zip(self.centres, self.labels, fills, strict=True):
            colour = "white" if fill == style.DARK else style.INK
            ax.text(x, y, label, size=style.FONT * scale, color=colour, **text)

    def _curves(self, sources: Integers, targets: Integers) -> Floats:
        """Choose each arrow's shape so that it avoids boxes and the tips of other arrows."""
        shapes = zip(_BENDS, _TWISTS, strict=True)
        choices = np.stack(
            [self._trimmed_arcs(sources, targets, shape) for shape in shapes], axis=1
        )
        # Two arrows between the same boxes both bend to their right.
        mutual = np.isin(sources + 1j * targets, targets + 1j * sources)[:, None]
        chords = np.linalg.norm(self.centres[sources] - self.centres[targets], axis=1)[:, None]
        costs = np.abs(_BENDS + mutual * _SEPARATION / chords) + 3 * np.abs(_TWISTS)
        x, y = choices[..., 0], choices[..., 1]
        low, high = (np.stack([edge(x, 2), edge(y, 2)], axis=2) for edge in (np.min, np.max))
        for box, (centre, half) in enumerate(zip(self.centres, self.halves + 2, strict=True)):
            near = (low < centre + half) & (high > centre - half)
            near = near[..., 0] & near[..., 1] & ((sources != box) & (targets != box))[:, None]
            costs[near] += _CROSSING * _inside(choices[near], centre, half).any(axis=1)
        return np.asarray(choices[range(len(choices)), _least_crowded(choices, costs)])

    def _trimmed_arcs(
        self, sources: Integers, targets: Integers, shape: tuple[float, float]
    ) -> Floats:
        starts, ends, fine = self.centres[sources], self.centres[targets], np.linspace(0, 1, 120)
        points = _arc(starts, ends, shape, fine)
        first = _inside(points, starts[:, None], self.halves[sources, None]).argmin(axis=1)
        near = _inside(points, ends[:, None], self.halves[targets, None] + _CLEARANCE)
        times = np.linspace(fine[first - 1], fine[near.argmax(axis=1) - 1], _SAMPLES).T
        return _arc(starts, ends, shape, times)

    def _loop(self, box: int, obstacles: Floats) -> Floats:
        """A self-loop, on the side of the box that is farthest from other arrows and boxes."""
        sides = np.array([[1, 0], [0, 1], [0, -1], [-1, 0]])
        feet = self.centres[box] + sides * self.halves[box]
        obstacles = np.vstack([obstacles, np.delete(self.centres, box, axis=0)])
        distances = np.linalg.norm((feet + sides * _LOOP / 2)[:, None] - obstacles, axis=2)
        side = distances.min(axis=1, initial=2 * _LOOP).argmax()
        angles = np.linspace(0, np.pi - 0.12, _SAMPLES)[:, None]
        out, across = _LOOP * np.sin(angles), np.cos(angles) * (3.5 + 5 * np.sin(angles))
        return np.asarray(feet[side] + out * sides[side] + across * sides[side, ::-1])


def draw_arrows(ax: Axes, routes: Floats, colour: str, widths: ArrayLike, tip: Tip) -> None:
    """Draw routes, each with the given shape at its end."""
    tips, bars = routes[:, -1], tip == "bar"
    distances = np.linalg.norm(routes - tips[:, None], axis=2)
    near = np.logical_and.accumulate(distances[:, ::-1] < (1.5 if bars else _HEAD), axis=1)[:, ::-1]
    along = tips - routes[range(len(routes)), np.maximum(near.argmax(axis=1) - 1, 0)]
    along /= np.maximum(np.linalg.norm(along, axis=1, keepdims=True), 1e-9)
    across = along[:, ::-1] * (1, -1)
    if bars:
        base, wing = tips - 1.5 * along, 3.4 * across
        heads = [tips + wing, tips - wing, base - wing, base + wing]
    elif tip == "diamond":
        base, wing = tips - _HEAD * along, 2.8 * across
        heads = [tips, tips - 4 * along - wing, tips - 8 * along, tips - 4 * along + wing]
    else:
        base, wing = tips - _HEAD * along, 2.4 * across
        heads = [tips, base - wing, base + wing]
    shafts = np.where(near[..., None], (base + 0.5 * along)[:, None], routes)
    lines = LineCollection(list(shafts), colors=colour, linewidths=np.ravel(widths).tolist())
    ax.add_collection(lines, False)
    ax.add_collection(PolyCollection(list(np.stack(heads, 1)), fc=colour, lw=0, zorder=2.2), False)


def _least_crowded(choices: Floats, costs: Floats) -> Integers:
    """Give each arrow in turn its cheapest shape, given the other arrows. Do that twice."""
    arrows, chosen = np.arange(len(choices)), costs.argmin(axis=1)
    marks = choices[:, :, [0, _SAMPLES // 2, -1]] @ np.array([1, 1j])
    for arrow in [*arrows, *arrows]:
        own, taken = marks[arrow], marks[arrows, chosen][arrows != arrow].ravel()
        reach = np.abs(own - own[0]).max(axis=0)[:, None] + _TIP_ROOM
        taken = taken[(np.abs(own[0, :, None] - taken) < reach).any(axis=0)]
        crowding = np.maximum(1 - np.abs(own[..., None] - taken) / _TIP_ROOM, 0).sum(axis=2)
        chosen[arrow] = (costs[arrow] + crowding @ _CROWDING).argmin()
    return np.asarray(chosen)


def _arc(starts: Floats, ends: Floats, shape: tuple[float, float], times: Floats) -> Floats:
    """Points of curves that have one bend and twist, in proportion to their chords."""
    chords, t, (bend, twist) = (ends - starts)[:, None], times[..., None], shape
    aside = 2 * t * (1 - t) * (bend + twist * (2 * t - 1))
    return np.asarray(starts[:, None] + t * chords + aside * (chords[..., ::-1] * (-1, 1)))


def _inside(points: Floats, centres: Floats, halves: Floats) -> NDArray[np.bool_]:
    """Whether points lie in boxes with rounded corners."""
    x, y = (np.abs(points[..., k] - centres[..., k]) - halves[..., k] + _CORNER for k in (0, 1))
    return np.asarray(np.maximum(x, 0) ** 2 + np.maximum(y, 0) ** 2 < _CORNER**2)
