"""Saving the picture of a result to a file, without pyplot or a display."""

import io
import os
import threading
import warnings
import zlib
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from threshnet.runtime.files import atomic_write
from threshnet.views.attractors import plot_attractors, plot_trajectory
from threshnet.views.ensembles import plot_ensemble
from threshnet.views.labels import font_with
from threshnet.views.memories import plot_phase_diagram
from threshnet.views.perturbations import plot_derrida, plot_robustness, plot_screen
from threshnet.views.phenotypes import plot_phenotypes
from threshnet.views.portrait import plot_phase_portrait
from threshnet.views.style import AutoSizedFigure, class_names
from threshnet.views.suffixes import picture_format
from threshnet.views.time_courses import plot_course, plot_stationary
from threshnet.views.wiring import plot_wiring

Picture = Callable[..., Axes]

_PICTURES: dict[str, Picture] = {
    "Network": plot_wiring,
    "AttractorResult": plot_attractors,
    "DataFrame": plot_phenotypes,
    "Orbit": plot_trajectory,
    "TimeCourse": plot_course,
    "Stationary": plot_stationary,
    "Screen": plot_screen,
    "Robustness": plot_robustness,
    "Derrida": plot_derrida,
    "Ensemble": plot_ensemble,
    "PhaseDiagram": plot_phase_diagram,
    "MeanField": plot_phase_portrait,
}
# Text stays editable, as journals ask, and one picture always gives the same bytes. Matplotlib
# reads these options only from its global settings, so they are set briefly, under a lock.
_WHILE_SAVING: dict[Any, Any] = {
    "svg.fonttype": "none",
    "svg.hashsalt": "threshnet",
    "svg.image_inline": True,
    "pdf.fonttype": 42,
    "ps.fonttype": 42,
}
_BY_FORMAT: dict[str, Any] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "png": {"pil_kwargs": {"compress_type": zlib.Z_RLE}},  # quicker, and about as small
}
_LOCK = threading.Lock()


def save_plot(
    result: object,
    path: str | os.PathLike[str],
    *,
    picture: Picture | None = None,
    dpi: float = 300,
    **options: Any,
) -> None:
    """Save a picture of a result, at a size that suits it. This is what `--plot FILE` does.

    Parameters
    ----------
    result
        A network, a `MeanField`, an `Orbit`, a table of phenotypes, or the result of `landscape`,
        `attractors`, `sample`, `simulate`, `stationary`, `screen`, `ensemble`, `phase_diagram`,
        `robustness` or
        `derrida`.
    path
        The file to write. Its ending is .png, .svg, .pdf, .eps, .jpg, .tif or .webp.
    picture
        One of the `plot_` functions, in place of the usual one for this result.
    dpi
        The resolution of the parts that are made of pixels, in dots per inch.
    **options
        Further arguments of the `plot_` function, such as `top`.
    """
    data = render(result, picture_format(path), picture=picture, dpi=dpi, **options)
    with atomic_write(path) as draft:
        draft.write_bytes(data)


def render(
    result: object, form: str, *, picture: Picture | None, dpi: float, **options: Any
) -> bytes:
    """The contents of a picture file."""
    draw, figure, data = picture or usual_picture(result), AutoSizedFigure(), io.BytesIO()
    FigureCanvasAgg(figure)
    figure.set_layout_engine("none")
    with _LOCK, mpl.rc_context(_WHILE_SAVING), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw(result, figure.add_axes((0, 0, 1, 1)), **options)
        # Asking for "tight" would draw everything twice.
        bounds = figure.get_tightbbox().padded(0.08)
        figure.savefig(data, format=form, dpi=dpi, bbox_inches=bounds, **_BY_FORMAT.get(form, {}))
    if form != "svg":  # the viewer of an SVG file supplies the fonts
        _warn_of_missing_letters(figure)
    return data.getvalue()


def usual_picture(result: object) -> Picture:
    """The `plot_` function that suits a result."""
    for kind in class_names(result):
        if kind in _PICTURES:
            return _PICTURES[kind]
    hint = "Draw its `.network`." if hasattr(result, "network") else "See `help(save_plot)`."
    raise ValueError(f"There is no picture of a {type(result).__name__}. {hint}")


def _warn_of_missing_letters(figure: AutoSizedFigure) -> None:
    letters = set("".join(text.get_text() for text in figure.findobj(Text)))
    if missing := sorted(each for each in letters if not each.isascii() and not font_with(each)):
        warnings.warn(
            f"No installed font has the letters {''.join(missing[:20])}, so they show as boxes. "
            "Install one, such as Noto Sans, or save the picture as .svg.",
            stacklevel=4,
        )
