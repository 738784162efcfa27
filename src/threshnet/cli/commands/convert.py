"""`threshnet convert`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network
from threshnet.formats.file_types import WRITTEN

if TYPE_CHECKING:
    from threshnet.network import Network

_FORMATS = f"The file to write, whose suffix gives its format: {' '.join(WRITTEN)}"


@takes_network
def command(
    network: "Network",
    target: Annotated[
        Path | None, typer.Argument(metavar="FILE", callback=options.writable, help=_FORMATS)
    ] = None,
    named_target: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", metavar="FILE", callback=options.writable, help="FILE, as an option."
        ),
    ] = None,
    layout: Annotated[
        Literal["edges", "matrix"] | None,
        typer.Option(help="How a table lists the weights. Default: edges."),
    ] = None,
    recode: Annotated[
        Literal["spin", "binary"] | None,
        typer.Option(help="Change to this coding, and keep the dynamics."),
    ] = None,
    save_thresholds: options.SaveThresholds = None,
) -> None:
    """Save a network in another format."""
    if (path := target or named_target) is None or (target and named_target):
        raise ValueError("Name one file to write, as in: threshnet convert NETWORK network.json")
    network = network.recode(recode or network.coding)
    output.save_network(network, path, layout=layout, thresholds=save_thresholds)
