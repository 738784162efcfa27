"""`threshnet control`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import threshnet as tn
from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network
from threshnet.dynamics import search
from threshnet.views.tables import rows_left_out, text_table

if TYPE_CHECKING:
    from threshnet.network import Network


@takes_network
def command(
    network: "Network",
    target: Annotated[
        list[str],
        typer.Option(metavar="NODE=on|off", help="What must be true in all attractors."),
    ],
    max_size: Annotated[int, typer.Option(metavar="N", min=0, help="The most holds in a set.")] = 3,
    asynchronous: options.Asynchronous = False,
    nodes: Annotated[list[str] | None, typer.Option(metavar="A,B", help="Hold only these.")] = None,
    kinds: Annotated[
        str, typer.Option(metavar="LIST", help="knockout holds off, and overexpression holds on.")
    ] = "knockout,overexpression",
    timeout: options.Timeout = None,
    top: options.Top = 20,
    as_json: options.Json = False,
    csv: options.Csv = None,
    threads: options.Threads = None,
) -> None:
    """Find the fewest nodes to hold so that a target is reached.

    At the timeout or on Ctrl-C, it shows what it has found and says so.
    """
    wanted: Any = options.node_list([kinds], ())
    try:
        plan = tn.control(
            network,
            options.switches(target),
            max_size,
            asynchronous=asynchronous,
            nodes=options.node_list(nodes, set(network.names)) if nodes else None,
            kinds=wanted,
            timeout=timeout,
            threads=threads,
        )
    except search.Interrupted as interruption:
        plan = interruption.found
    columns = plan.columns()
    rows = list(zip(*columns.values(), strict=True))
    table = text_table(list(columns), rows[:top]) + rows_left_out(len(rows) - top) if rows else ""
    output.present(plan, lambda: [plan.summary(), table], as_json=as_json, csv=csv)
    output.end_search(plan, as_json=as_json)
