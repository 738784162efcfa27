"""`threshnet plot`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

import threshnet as tn
from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network

if TYPE_CHECKING:
    from threshnet.network import Network

Kind = Literal["wiring", "weights", "transients", "flow"]


@takes_network
def command(
    network: "Network",
    plot: options.Picture,
    kind: Annotated[
        Kind, typer.Option(help="What to draw. The last two need the exact landscape.")
    ] = "wiring",
    threads: options.Threads = None,
) -> None:
    """Draw a network's wiring, transients or flow."""
    if kind == "flow":
        from threshnet.views.flow import check_size

        check_size(network)
    swept = kind in ("transients", "flow")
    subject = tn.landscape(network, threads=threads) if swept else network
    tn.views.save_plot(subject, plot, picture=getattr(tn.views, f"plot_{kind}"))
    output.note(f"Wrote {plot}.")
