"""`threshnet trap-spaces`."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer

import threshnet as tn
from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network
from threshnet.dynamics import search
from threshnet.views.tables import trap_space_table

if TYPE_CHECKING:
    from threshnet.network import Network


@takes_network
def command(
    network: "Network",
    which: Annotated[
        Literal["minimal", "maximal"], typer.Option(help="The smallest ones, or the largest.")
    ] = "minimal",
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most trap spaces to list.")
    ] = 1_000_000,
    timeout: options.Timeout = None,
    top: options.Top = 20,
    as_json: options.Json = False,
    csv: options.Csv = None,
    threads: options.Threads = None,
) -> None:
    """Find the subcubes that no update leaves, with proof.

    At the limit, at the timeout or on Ctrl-C, it shows what it has found and says so.
    """
    try:
        found = tn.trap_spaces(network, which, limit=limit, timeout=timeout, threads=threads)
    except search.Interrupted as interruption:
        found = interruption.found
    output.present(
        found, lambda: [found.summary(), trap_space_table(found, top=top)], as_json=as_json, csv=csv
    )
    output.end_search(found, as_json=as_json)
