"""Node names in pictures: shown as plain text, shortened, and in a font that has their letters."""

import collections
import functools
import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from matplotlib import font_manager, rcParams
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from threshnet.views.style import FONT, POINTS, inches
from threshnet.views.tables import printable

if TYPE_CHECKING:
    from threshnet.network import Network

ROW_HEIGHT = 0.135  # inches that a row needs for its name
MOST_NAMED = 100

_LONGEST = 26
_SMALLEST_FONT = 5.0
_NAMED_OF_MANY = 25  # how many names are shown if not all fit


def shortened(names: Iterable[str], longest: int = _LONGEST) -> list[str]:
    """Shorten each name to one line. Names that become equal are numbered.

    Examples
    --------
    >>> shortened(["p53", "cyclin A kinase", "cyclin B kinase"], 9)
    ['p53', 'cycl…nase [2]', 'cycl…nase [3]']
    """
    half, lines = (longest - 1) // 2, (printable(name).replace("\n", r"\n") for name in names)
    short = [line if len(line) <= longest else f"{line[:half]}…{line[-half:]}" for line in lines]
    uses = collections.Counter(short)
    return [text + f" [{number}]" * (uses[text] > 1) for number, text in enumerate(short, 1)]


def node_labels(network: "Network", longest: int = _LONGEST) -> list[str]:
    """The names of the nodes, with a note on each held node."""
    marks = {name: f" (held {'on' if on else 'off'})" for name, on in network.held.items()}
    labels = zip(shortened(network.names, longest), network.names, strict=True)
    return [label + marks.get(name, "") for label, name in labels]


def as_text(labels: Iterable[str]) -> dict[str, Any]:
    """The properties with which Matplotlib shows these labels letter for letter."""
    fonts = {font_with(letter) for letter in set("".join(labels)) if not letter.isascii()}
    families = [*rcParams["font.family"], *sorted(filter(None, fonts))]
    return {"parse_math": False, "usetex": False, "fontfamily": families}


@functools.cache
def font_with(letter: str) -> str | None:
    """An installed family that has this letter, preferably Matplotlib's own."""
    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: font.name != "DejaVu Sans")
    for font in fonts:
        regular = font.style == "normal" and font.weight in (400, "normal")
        real = regular and not font.name.startswith("Last Resort")  # it has a box for everything
        if real and font_manager.get_font(font.fname).get_char_index(ord(letter)):
            return font.name
    return None


def name_rows(ax: Axes, labels: Sequence[str], *, share: float = 1) -> str:
    """Label the rows, which fill `share` of the height. Return a note if some are skipped."""
    return _name(ax.yaxis, labels, inches(ax)[1] * share)


def name_columns(ax: Axes, labels: Sequence[str], *, share: float = 1) -> str:
    """Label the columns, which fill `share` of the width. Return a note if some are skipped."""
    turn = 90 * (max(map(len, labels)) > 1)
    return _name(ax.xaxis, labels, inches(ax)[0] * share, rotation=turn)


def _name(axis: Axis, labels: Sequence[str], room: float, **more: Any) -> str:
    fitting = 0.85 * room * POINTS / len(labels)
    stride = 1
    if fitting < _SMALLEST_FONT:
        stride = math.ceil(max(FONT / fitting, len(labels) / _NAMED_OF_MANY))
    shown, size = labels[::stride], min(FONT, fitting * stride)
    axis.set_ticks(range(0, len(labels), stride), shown, size=size, **as_text(shown), **more)
    return f"One name in {stride:,} of the {len(labels):,} is shown." * (stride > 1)
