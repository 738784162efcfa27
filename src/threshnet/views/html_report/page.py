"""The report: one HTML page that needs no other file, no network and no script."""

import base64
import importlib.metadata
import math
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np

from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.names import Node, as_nodes
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.files import atomic_write
from threshnet.runtime.progress import Progress
from threshnet.views.attractors import plot_transients
from threshnet.views.flow import MOST_FREE_NODES, plot_flow
from threshnet.views.html_report.analyses import Surveyor
from threshnet.views.html_report.survey import Survey
from threshnet.views.saving import Picture, render
from threshnet.views.tables import percent, printable, state_cells
from threshnet.views.wiring import edge_arrays

_ATTRACTORS_LISTED = 20
_STATES_LISTED = 8  # of one cycle
_NODES_LISTED = 200
_INPUTS_LISTED = 30  # of one node


class _Row(NamedTuple):
    """An attractor in a table."""

    period: int
    figures: list[str]
    states: list[tuple[str, str]]


def report(
    network: Network,
    path: str | os.PathLike[str],
    *,
    title: str = "Threshold network",
    asynchronous: bool = False,
    markers: Node | Iterable[Node] | None = None,
    runs: int = 10_000,
    seed: int = 0,
    timeout: float = 30,
    threads: int | None = None,
    progress: Progress = True,
) -> Survey:
    """Analyse a network of any size, and write one self-contained HTML page about it.

    The page has the exact landscape where that is quick, and otherwise a complete search, a count
    of fixed points and a sample, as far as each reaches. It marks every finding as proved,
    estimated or unknown.

    Parameters
    ----------
    network
        Of any size.
    path
        The page to write.
    title
        Its heading.
    asynchronous
        Add the frequencies under random updates, and use those for the screen and robustness.
    markers
        The nodes that the screen compares. By default, all that are free.
    runs, seed
        Of each sample. It has fewer runs if time is short, and says so.
    timeout
        About how many seconds the analyses may take in all. Compiling and drawing come on top.
    threads, progress
        As for `sample`.

    Returns
    -------
    Survey
        The results behind the page.
    """
    checked_network(network)
    named = None if markers is None else [network.index(node) for node in as_nodes(markers)]
    runs, seed = whole_number("runs", runs, least=1), whole_number("seed", seed)
    if Deadline(timeout).remaining == math.inf:
        raise ValueError(f"A report needs a finite `timeout` in seconds, got {timeout!r}.")
    surveyor = Surveyor(network, runs, seed, timeout, threads)
    with atomic_write(path) as draft:  # first, so that a bad path costs no analysis
        survey = surveyor.survey(asynchronous=asynchronous, markers=named, progress=progress)
        draft.write_text(_page(survey, title, surveyor), encoding="utf-8")
    return survey


def _page(survey: Survey, title: str, surveyor: Surveyor) -> str:
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(number="{:,}".format, text=printable, image=_image, rows=_rows)
    return templates.get_template("page.html").render(
        title=title,
        survey=survey,
        network=survey.network,
        surveyor=surveyor,
        rules=_rules(survey.network),
        flows=len(survey.network.free) <= MOST_FREE_NODES,
        plot_flow=plot_flow,
        plot_transients=plot_transients,
        version=importlib.metadata.version("threshnet"),
    )


def _image(result: object, picture: Picture | None = None) -> str:
    """A picture as an address. In an image, unlike inline SVG, nothing can act on the page."""
    data = render(result, "svg", picture=picture, dpi=200)
    return f"data:image/svg+xml;base64,{base64.b64encode(data).decode()}"


def _rows(found: AttractorResult) -> list[_Row]:
    count = min(len(found.cycles), _ATTRACTORS_LISTED)
    columns, rows = found.columns(), []
    for number in range(count):
        figures = _figures({name: column[number] for name, column in columns.items()})
        states = found.cycles.bits(number)
        cells = state_cells(states[:_STATES_LISTED], found.network.names)
        rows.append(_Row(len(states), figures, cells))
    return rows


def _figures(own: dict[str, Any]) -> list[str]:
    """What a landscape or a sample knows of one attractor; a search knows none of it."""
    if "basin" in own:
        return [f"{own['basin']:,}", percent(own["fraction"])]
    if "hits" in own:
        span = f"{percent(own['low'])} to {percent(own['high'])}"
        frustration = "" if math.isnan(own["frustration"]) else f"{own['frustration']:.3f}"
        return [f"{own['hits']:,}", percent(own["fraction"]), span, frustration]
    return []


def _rules(network: Network) -> list[tuple[str, str, str]]:
    """Each of the first nodes' name, threshold and inputs."""
    sources, targets, weights = edge_arrays(network)
    count = min(network.size, _NODES_LISTED)
    starts, rules = np.searchsorted(targets, np.arange(count + 1)), []
    for node in range(count):
        edges = range(starts[node], starts[node + 1])
        terms = [
            f"{weights[k]:+g}\u00a0{network.names[sources[k]]}" for k in edges[:_INPUTS_LISTED]
        ]
        terms += [f"and {len(edges) - _INPUTS_LISTED:,} more"] * (len(edges) > _INPUTS_LISTED)
        rules.append((network.names[node], f"{network.thresholds[node]:g}", ", ".join(terms)))
    return rules
