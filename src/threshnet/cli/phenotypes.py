"""`--markers`: showing a result's attractors as phenotypes."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from threshnet.cli import options, output
from threshnet.views.tables import phenotype_cells, phenotype_certainty, rows_left_out, text_table

if TYPE_CHECKING:
    import pandas as pd

    from threshnet.dynamics.attractor_result import AttractorResult
    from threshnet.network import Network

Markers = Annotated[
    list[str] | None,
    typer.Option(metavar="A,B", help="Group the attractors into phenotypes by these nodes."),
]
PoolInputs = Annotated[
    bool, typer.Option("--pool-inputs", help="Do not split the phenotypes by the inputs' values.")
]


class Grouping(NamedTuple):
    """The arguments of `phenotypes`."""

    markers: list[int]
    by_inputs: bool

    @classmethod
    def of(cls, network: "Network", markers: list[str] | None, pool: bool) -> "Grouping | None":
        """Check the options before the work. Without markers there is no grouping."""
        if not markers and not pool:
            return None
        if not (names := options.node_list(markers, set(network.names))):
            raise ValueError("Phenotypes need the names of some nodes, as in --markers A,B.")
        return cls([*map(network.index, names)], not pool)

    def show(
        self, found: "AttractorResult", top: int, as_json: bool, csv: Path | None, plot: Path | None
    ) -> None:
        """Print and save the phenotypes in place of the attractors."""
        from threshnet.results import records

        table = found.phenotypes(self.markers, by_inputs=self.by_inputs)
        with output.saving(table, csv=csv, plot=plot):
            if as_json:
                rows = records({str(name): table[name].tolist() for name in table})
                output.show_json(found.overview() | {"phenotypes": rows})
            else:
                output.show(found.summary(), _text(table, top))


def _text(table: "pd.DataFrame", top: int) -> str:
    cells = phenotype_cells(table, top)
    lines = text_table([heading for heading, _ in cells], zip(*(c for _, c in cells), strict=True))
    return f"Phenotypes. {phenotype_certainty(table)}\n{lines}{rows_left_out(len(table) - top)}"
