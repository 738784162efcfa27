"""What the report shows of phenotypes and trap spaces, however many there are."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from threshnet.dynamics.phenotypes import phenotype_table
from threshnet.network import Network
from threshnet.network.subcube import FREE
from threshnet.runtime.clock import Deadline
from threshnet.views.html_report.survey import Survey
from threshnet.views.tables import phenotype_cells, trap_space_cells

if TYPE_CHECKING:
    import pandas as pd

    from threshnet.dynamics import TrapSpaces

_MOST_OUTPUTS = 12  # that serve as markers if none are named
_MOST_INPUTS = 4  # by whose values the phenotypes are split
_PHENOTYPES_LISTED, _TRAP_SPACES_LISTED = 32, 10
_PROVING_SECONDS = 1.0  # for each table, to prove that markers do not oscillate
_STATUS = {"exact": "proved", "estimate": "estimated", "partial": "unknown"}


class PhenotypeTable(NamedTuple):
    """The phenotypes of one list of attractors, pooled over the inputs, and perhaps split too."""

    status: str
    pooled: "pd.DataFrame"
    cells: list[tuple[str, list[str]]]
    split: "pd.DataFrame | None"


class PhenotypeSection(NamedTuple):
    """The markers, whether the user named them, and a table for each good list of attractors."""

    markers: list[str]
    named: bool
    tables: list[PhenotypeTable]


def phenotype_section(survey: Survey, markers: list[int] | None) -> PhenotypeSection:
    """Group the attractors by the markers, or else by the network's outputs."""
    network, tables = survey.network, []
    nodes = markers or _outputs(network)
    names = [network.names[node] for node in nodes]
    is_split = 0 < len({*network.inputs} - {*names}) <= _MOST_INPUTS
    for found in survey.phenotype_sources() if nodes else ():
        if len(found.attractors):
            deadline = Deadline(_PROVING_SECONDS)
            pooled = phenotype_table(found, nodes, False, deadline)
            split = phenotype_table(found, nodes, True, deadline) if is_split else None
            cells = phenotype_cells(pooled, _PHENOTYPES_LISTED)
            tables.append(PhenotypeTable(_STATUS[pooled["evidence"].iloc[0]], pooled, cells, split))
    return PhenotypeSection(names, bool(markers), tables)


def _outputs(network: Network) -> list[int]:
    """The free nodes that are regulated and regulate no other, unless they are many."""
    form = network.form
    owners = np.concatenate((np.arange(network.size), form.gate_owners)).astype(np.int64)
    sources, targets = form.sources, np.repeat(owners, np.diff(form.indptr))
    between = sources != targets
    outputs = np.setdiff1d(targets[between], sources[between])
    return outputs.tolist() if len(outputs) <= _MOST_OUTPUTS else []


def trap_space_rows(found: "TrapSpaces") -> tuple[int, list[tuple[int, str, str, str]]]:
    """How many of the trap spaces are no fixed points, and the cells of the largest of them."""
    free = (found.values == FREE).sum(axis=1)
    count = int(np.count_nonzero(free))
    largest = np.argsort(-free, kind="stable")[: min(count, _TRAP_SPACES_LISTED)]
    return count, [trap_space_cells(found.values[row], found.network.names) for row in largest]
