"""`threshnet landscape`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import threshnet as tn
from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network
from threshnet.views.tables import attractor_table, percent

if TYPE_CHECKING:
    from threshnet.network import Network


@takes_network
def command(
    network: "Network",
    top: options.Top = 20,
    as_json: options.Json = False,
    csv: options.Csv = None,
    plot: options.Plot = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    checkpoint: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            callback=options.writable,
            help="Save the sweep in this file as it goes. If the file exists, continue from it.",
        ),
    ] = None,
    timeout: options.Timeout = None,
) -> None:
    """Find every attractor and its exact basin."""
    with options.cluster(scheduler) as client:
        land = tn.landscape(
            network, threads=threads, client=client, checkpoint=checkpoint, timeout=timeout
        )
    with output.saving(land, csv=csv, plot=plot):
        if as_json:
            output.show_attractors_json(land)
        else:
            columns = {"basin": lambda a: f"{a.basin:,}", "share": lambda a: percent(a.fraction)}
            output.show(
                land.summary(), attractor_table(land.attractors, network.names, columns, top=top)
            )
