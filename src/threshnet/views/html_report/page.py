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
from threshnet.dynamics.node_behaviour import QUICK_HULL, node_behaviour
from threshnet.dynamics.state_sets import StateSets
from threshnet.errors import TooLarge
from threshnet.logic.notation import as_text
from threshnet.logic.rule_network import RuleNetwork
from threshnet.network import Network
from threshnet.network.model import checked_network
from threshnet.network.names import Node, as_nodes
from threshnet.runtime.checks import whole_number
from threshnet.runtime.clock import Deadline
from threshnet.runtime.files import atomic_write
from threshnet.runtime.progress import Progress
from threshnet.views.attractors import plot_transients
from threshnet.views.flow import MOST_FREE_NODES, plot_flow
from threshnet.views.html_report.analyses import AnalysisRunner
from threshnet.views.html_report.sections import phenotype_section, trap_space_rows
from threshnet.views.html_report.survey import Survey, updates_of
from threshnet.views.saving import Picture, render
from threshnet.views.tables import attractor_lines, pattern_cells, percent, period_text, printable
from threshnet.views.wiring import edge_arrays

_ATTRACTORS_LISTED = 20
_STATES_LISTED = 8  # of one cycle
_NODES_LISTED = 200
_INPUTS_LISTED = 30  # of one node
_LONGEST_RULE = 500  # characters


class _Row(NamedTuple):
    """An attractor in a table."""

    period: str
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
    of fixed points and a sample, as far as time allows. It marks every finding as proved,
    estimated or unknown.

    Parameters
    ----------
    network
        A network of any size.
    path
        The HTML file to write.
    title
        The heading of the page.
    asynchronous
        Add the attractors and their chances under asynchronous updates, and use these updates for
        the phenotypes, the screen and robustness.
    markers
        The nodes that tell phenotypes apart, and on which the screen compares outcomes. By default
        the phenotypes go by the nodes that regulate no other, and the screen by all free nodes.
    runs
        How many random starts to follow in each sample. If time is short there are fewer, and the
        page says so.
    seed
        The seed of the random numbers.
    timeout
        About how many seconds the analyses may take in all. Compiling and drawing take extra time.
    threads
        How many threads to use. The default is one for each core.
    progress
        Whether a long call shows its progress on standard error, or a function of (done, total).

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
    runner = AnalysisRunner(network, runs, seed, timeout, threads)
    with atomic_write(path) as draft:  # a bad path then fails before the analyses
        survey = runner.survey(asynchronous=asynchronous, markers=named, progress=progress)
        draft.write_text(_page(survey, title, named, runner), encoding="utf-8")
    return survey


def _page(survey: Survey, title: str, markers: list[int] | None, runner: AnalysisRunner) -> str:
    network = survey.network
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
        network=network,
        runner=runner,
        phenotypes=phenotype_section(survey, markers),
        trap_space_rows=trap_space_rows,
        own_updates=updates_of(network),
        is_logical=isinstance(network, RuleNetwork),
        rules=_formulas(network) if isinstance(network, RuleNetwork) else _weighted_inputs(network),
        flows=len(network.free) <= MOST_FREE_NODES,
        plot_flow=plot_flow,
        plot_transients=plot_transients,
        version=importlib.metadata.version("threshnet"),
    )


def _image(result: object, picture: Picture | None = None) -> str:
    """A picture as a data URL. Unlike inline SVG, an image cannot act on the page."""
    data = render(result, "svg", picture=picture, dpi=200)
    return f"data:image/svg+xml;base64,{base64.b64encode(data).decode()}"


def _rows(found: AttractorResult) -> list[_Row]:
    network, columns, rows = found.network, found.columns(), []
    sets = found.listing.complex if isinstance(found.listing, StateSets) else {}
    nodes = np.arange(network.size if sets else 0)
    behaviour = node_behaviour(found, nodes, top=_ATTRACTORS_LISTED, deadline=Deadline(None))
    for number, attractor in enumerate(found.attractors[:_ATTRACTORS_LISTED]):
        figures = _figures({name: column[number] for name, column in columns.items()})
        several = sets.get(number)
        if several and len(several.extent.nodes) > QUICK_HULL:  # to count its states may take long
            pattern = "".join("01?*"[value] for value in behaviour[number])
            rows.append(_Row("complex", figures, [pattern_cells(pattern, network.names)]))
        else:
            lines = attractor_lines(attractor, network.names, _STATES_LISTED)
            rows.append(_Row(period_text(attractor), figures, lines))
    return rows


def _figures(own: dict[str, Any]) -> list[str]:
    """The cells for one attractor's basin, frequency or chance. A search has none."""
    if "basin" in own:
        return [f"{own['basin']:,}", percent(own["fraction"])]
    if "hits" in own:
        span = f"{percent(own['low'])} to {percent(own['high'])}"
        cells = [f"{own['hits']:,}", percent(own["fraction"]), span]
        if "frustration" in own:  # a network with gates has none
            cells.append("" if math.isnan(own["frustration"]) else f"{own['frustration']:.3f}")
        return cells
    return [percent(own["fraction"])] if own else []


def _formulas(network: RuleNetwork) -> list[tuple[str, str]]:
    """The name and logical rule of each of the first nodes."""
    rules = []
    for name, formula in zip(network.names[:_NODES_LISTED], network.formulas, strict=False):
        try:
            text = as_text(formula)
        except TooLarge:
            text = "(too long to write)"
        rules.append((name, text if len(text) <= _LONGEST_RULE else f"{text[:_LONGEST_RULE]} ..."))
    return rules


def _weighted_inputs(network: Network) -> list[tuple[str, str, str]]:
    """The name, threshold and inputs of each of the first nodes."""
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
