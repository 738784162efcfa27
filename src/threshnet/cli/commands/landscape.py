"""`threshnet landscape`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import threshnet as tn
from threshnet.cli import options, output, phenotypes
from threshnet.cli.network_argument import takes_network
from threshnet.views.tables import attractor_table, percent

if TYPE_CHECKING:
    from threshnet.dynamics.attractor_result import AttractorResult
    from threshnet.network import Network

_BASINS = {"basin": lambda a: f"{a.basin:,}", "share": lambda a: percent(a.fraction)}
_CHANCES = {"chance": lambda a: percent(a.fraction)}


@takes_network
def command(
    network: "Network",
    asynchronous: options.Asynchronous = False,
    start: options.Start = None,
    markers: phenotypes.Markers = None,
    pool_inputs: phenotypes.PoolInputs = False,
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
    """Find every attractor, with its exact basin or chance."""
    grouping = phenotypes.Grouping.of(network, markers, pool_inputs)
    with options.cluster(scheduler) as client:
        land = tn.landscape(
            network,
            asynchronous=asynchronous,
            start=options.start(start),
            threads=threads,
            client=client,
            checkpoint=checkpoint,
            timeout=timeout,
        )
    if grouping:
        grouping.show(land, top, as_json, csv, plot)
    else:
        output.present(
            land, lambda: _text(land, asynchronous, top), as_json=as_json, csv=csv, plot=plot
        )


def _text(land: "AttractorResult", asynchronous: bool, top: int) -> list[str]:
    columns = _CHANCES if asynchronous else _BASINS
    return [land.summary(), attractor_table(land.attractors, land.network.names, columns, top=top)]
