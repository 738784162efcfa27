"""`threshnet portrait`."""

from typing import Annotated

import typer

import threshnet as tn
from threshnet.cli import options, output


def command(
    moment: Annotated[
        str,
        typer.Argument(metavar="C", help="The inputs' second moment, row by row, as in '2,1;1,3'."),
    ],
    plot: options.Picture,
    crosstalk: Annotated[
        float,
        typer.Option(
            metavar="E", help="The share of each update that reaches the two neighbouring synapses."
        ),
    ] = 0,
) -> None:
    """Draw the phase portrait of Oja's rule with crosstalk."""
    try:
        rows = [[float(entry) for entry in row.split(",")] for row in moment.split(";")]
    except ValueError:
        rows = []
    if {len(row) for row in rows} != {len(rows)}:
        raise ValueError(
            f"C must be a square of numbers, row by row, as in '2,1;1,3'; got {moment!r}."
        )
    flow = tn.MeanField(rows, crosstalk)
    tn.views.save_plot(flow, plot)
    output.note(f"Wrote {plot}.")
    output.show(flow.equilibria.summary())
