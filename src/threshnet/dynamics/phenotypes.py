"""Phenotypes: attractors that are grouped by what some marker nodes do in them."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from threshnet.dynamics.attractor_result import AttractorResult
from threshnet.dynamics.node_behaviour import UNKNOWN, WORDS, node_behaviour
from threshnet.dynamics.node_columns import node_headings
from threshnet.dynamics.sampling.confidence import simultaneous_intervals
from threshnet.dynamics.sampling.result import Sample
from threshnet.dynamics.simulation.tally import distinct_states
from threshnet.network.names import Node, as_nodes
from threshnet.results import Evidence
from threshnet.runtime.arrays import Integers
from threshnet.runtime.bits import to_words
from threshnet.runtime.clock import Deadline

if TYPE_CHECKING:
    import pandas as pd

UNSETTLED = "unsettled"

_FIGURES = "attractors", "basin", "hits", "fraction", "low", "high", "evidence"
_DIGITS = 9  # to which asynchronous chances are known; closer ones are sorted as equal


def phenotype_table(
    found: AttractorResult,
    markers: Node | Iterable[Node],
    by_inputs: bool,
    deadline: Deadline | None = None,
) -> "pd.DataFrame":
    """The table of `AttractorResult.phenotypes`. `deadline` is that of `node_behaviour`."""
    import pandas as pd

    network = found.network
    named = dict.fromkeys(map(network.index, as_nodes(markers)))
    if not named:
        raise ValueError("`markers` is empty. Name the nodes that tell the phenotypes apart.")
    inputs = [i for i in map(network.index, network.inputs if by_inputs else ()) if i not in named]
    nodes = np.array([*inputs, *named], np.int64)

    behaviour = node_behaviour(found, nodes, deadline=deadline)
    kept, groups = distinct_states(to_words(np.hstack((behaviour % 2 == 1, behaviour > 1))))
    behaviour, figures = behaviour[kept], _totals(found, groups, len(kept))
    chances = np.round(figures.get("fraction", np.zeros(len(kept))), _DIGITS)
    shares = figures.get("basin", figures.get("hits", chances))
    order = np.lexsort((*behaviour.T[::-1], -figures["attractors"], -shares))
    behaviour, figures = behaviour[order], {name: each[order] for name, each in figures.items()}
    evidence = _evidence(found, bool((behaviour == UNKNOWN).any()))

    if isinstance(found, Sample):
        if found.unsettled:
            behaviour = np.vstack((behaviour, np.full(len(nodes), len(WORDS), np.int8)))
            figures["attractors"] = np.append(figures["attractors"], 0)
            figures["hits"] = np.append(figures["hits"], found.unsettled)
        figures["fraction"] = figures["hits"] / found.runs
        figures["low"], figures["high"] = simultaneous_intervals(figures["hits"], found.runs).T
    headings = node_headings([network.names[node] for node in nodes], _FIGURES)
    words = pd.Series([*WORDS, UNSETTLED]).array
    cells = {name: words.take(column) for name, column in zip(headings, behaviour.T, strict=True)}
    table = pd.DataFrame(cells | figures, copy=False).assign(evidence=evidence)
    table.attrs["inputs"] = headings[: len(inputs)]
    table.attrs["asynchronous"] = getattr(found, "asynchronous", False)
    return table


def node_columns_of(table: "pd.DataFrame") -> list[str]:
    """The headings of the inputs and markers in a table of phenotypes."""
    return list(table.columns[: list(table.columns).index("attractors")])


def _totals(found: AttractorResult, groups: Integers, count: int) -> dict[str, NDArray[Any]]:
    """For each group, its number of attractors, and the sum of their basins, hits or chances."""
    totals: dict[str, NDArray[Any]] = {"attractors": np.bincount(groups, minlength=count)}
    # A sample's other columns would be slow to compute for a million attractors.
    columns = {"hits": found.hits} if isinstance(found, Sample) else found.columns()
    for name in (name for name in _FIGURES if name in columns):
        totals[name] = np.zeros(count, columns[name].dtype)
        np.add.at(totals[name], groups, columns[name])
    if "fraction" in totals:  # so that rounding leaves a certain outcome at exactly 1
        totals["fraction"] /= totals["fraction"].sum()
    return totals


def _evidence(found: AttractorResult, has_unknown: bool) -> Evidence:
    """A table is exact only if it places every attractor of the network, of any period."""
    if found.evidence == "estimate":
        return "estimate"
    return "exact" if found.lists_every_attractor and not has_unknown else "partial"
