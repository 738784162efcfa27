"""`threshnet report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threshnet import views
from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network

if TYPE_CHECKING:
    from threshnet.network import Network


@takes_network
def command(
    network: "Network",
    context: typer.Context,
    page: Annotated[
        Path,
        typer.Option(
            "--output", "-o", metavar="FILE", callback=options.writable, help="The page to write."
        ),
    ],
    title: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="The page's heading. Default: the network's name."),
    ] = None,
    asynchronous: Annotated[
        bool, typer.Option("--asynchronous", help="Add the attractors under random updates.")
    ] = False,
    markers: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="The nodes that tell outcomes apart.")
    ] = None,
    runs: options.Runs = 10_000,
    seed: options.Seed = 0,
    timeout: Annotated[
        float,
        typer.Option(metavar="SECONDS", min=0, help="The time for all the analyses together."),
    ] = 30,
    as_json: options.Json = False,
    csv: options.Csv = None,
    threads: options.Threads = None,
) -> None:
    """Write one HTML page on a network of any size."""
    survey = views.report(
        network,
        page,
        title=title or Path(context.params["network"]).name,
        asynchronous=asynchronous,
        markers=options.node_list(markers, set(network.names)) or None,
        runs=runs,
        seed=seed,
        timeout=timeout,
        threads=threads,
    )
    output.note(f"Wrote {page}.")
    output.present(survey, lambda: [survey.summary()], as_json=as_json, csv=csv)
