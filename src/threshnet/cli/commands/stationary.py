"""`threshnet stationary`."""

from typing import TYPE_CHECKING

import threshnet as tn
from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network
from threshnet.views.tables import percent, state_cells, text_table

if TYPE_CHECKING:
    from threshnet.network import Network


@takes_network
def command(
    network: "Network",
    temperature: options.Temperature = 0,
    tie_noise: options.TieNoise = None,
    asynchronous: options.Asynchronous = False,
    top: options.Top = 10,
    as_json: options.Json = False,
    csv: options.Csv = None,
    plot: options.Plot = None,
    threads: options.Threads = None,
    timeout: options.Timeout = None,
) -> None:
    """Find the exact long-run chances of a noisy network."""
    steady = tn.stationary(
        network,
        temperature=temperature,
        asynchronous=asynchronous,
        tie_noise=tie_noise,
        timeout=timeout,
        threads=threads,
    )
    with output.saving(steady, csv=csv, plot=plot):
        if as_json:
            output.show_json(steady.to_dict())
            return
        states, chances = steady.likeliest(top)
        rows = zip(map(percent, chances), state_cells(states, network.names), strict=True)
        output.show(
            steady.summary(),
            text_table(["chance", "state", "on"], [(chance, *cells) for chance, cells in rows]),
            text_table(
                ["node", "time on"], zip(network.names, map(percent, steady.activity), strict=True)
            ),
        )
