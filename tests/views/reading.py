"""Reading back what a picture shows, from its pixels or its artists."""

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.text import Text

from threshnet.views.diagram import half_sizes


def colours_at(ax, xs, ys):
    """(len(ys), len(xs), 3) from the rendered picture."""
    ax.figure.canvas.draw()
    pixels = np.asarray(ax.figure.canvas.buffer_rgba())[::-1, :, :3] / 255
    x, y = ax.transData.transform([(x, y) for y in ys for x in xs]).astype(int).T
    return pixels[y, x].reshape(len(ys), len(xs), 3)


def dark_at(ax, xs, ys):
    return colours_at(ax, xs, ys).mean(axis=2) < 0.5


def words(ax):
    return " ".join(" ".join(text.get_text() for text in ax.findobj(Text)).split())


def arrows(ax):
    """(source label, target label, colour) for each line, by the boxes nearest to its ends."""
    boxes = [text for text in ax.texts if not text.get_in_layout()]
    centres = np.array([text.get_position() for text in boxes])
    halves = half_sizes([text.get_text() for text in boxes])

    def nearest(point):
        gaps = np.linalg.norm(np.maximum(np.abs(point - centres) - halves, 0), axis=1)
        return boxes[gaps.argmin()].get_text()

    return sorted(
        (nearest(line[0]), nearest(line[-1]), tuple(lines.get_color()[0][:3]))
        for lines in ax.findobj(LineCollection)
        for line in lines.get_segments()
    )
