"""`threshnet attractors`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

import threshnet as tn
from threshnet.cli import options, output, phenotypes
from threshnet.cli.network_argument import takes_network
from threshnet.dynamics import search
from threshnet.views.tables import attractor_table

if TYPE_CHECKING:
    from threshnet.network import Network

_LIMIT = 1_000_000


@takes_network
def command(
    network: "Network",
    asynchronous: options.Asynchronous = False,
    max_period: Annotated[
        int | None,
        typer.Option(metavar="P", min=1, help="Ignore longer cycles; 1 for fixed points alone."),
    ] = None,
    count_fixed_points: Annotated[
        bool, typer.Option("--count-fixed-points", help="Give their exact number, and no list.")
    ] = False,
    limit: Annotated[
        int, typer.Option(metavar="N", min=1, help="The most attractors to list.")
    ] = _LIMIT,
    timeout: options.Timeout = None,
    markers: phenotypes.Markers = None,
    pool_inputs: phenotypes.PoolInputs = False,
    top: options.Top = 20,
    as_json: options.Json = False,
    csv: options.Csv = None,
    plot: options.Plot = None,
    threads: options.Threads = None,
) -> None:
    """Find every attractor of a large network, with proof.

    At the limit, at the timeout or on Ctrl-C, it shows what it has found and says so.
    """
    grouping = phenotypes.Grouping.of(network, markers, pool_inputs)
    sys.set_int_max_str_digits(0)  # a count may be longer than Python prints by default
    if count_fixed_points:
        if csv or plot or grouping or max_period not in (None, 1) or limit != _LIMIT:
            raise ValueError(
                "--count-fixed-points gives one number, so it takes no --csv, --plot, --limit, "
                "--markers or --max-period. To list the fixed points, use --max-period 1 instead."
            )
        _show_count(
            network, tn.count_fixed_points(network, timeout=timeout, threads=threads), as_json
        )
        return

    try:
        found = tn.attractors(
            network,
            asynchronous=asynchronous,
            max_period=max_period,
            limit=limit,
            timeout=timeout,
            threads=threads,
        )
    except search.Interrupted as interruption:
        found = interruption.found
    if grouping:
        grouping.show(found, top, as_json, csv, plot)
    else:
        output.present(
            found,
            lambda: [found.summary(), attractor_table(found.attractors, network.names, top=top)],
            as_json=as_json,
            csv=csv,
            plot=plot,
        )
    output.end_search(found, as_json=as_json)


def _show_count(network: "Network", count: int, as_json: bool) -> None:
    from threshnet.results import network_fields

    if as_json:
        output.show_json({**network_fields(network), "fixed_points": count, "evidence": "exact"})
    else:
        output.show(f"{network.describe()}\nFixed points: {count:,} (exact).")
