"""`threshnet stationary`."""

from typing import TYPE_CHECKING

import threshnet as tn
from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network
from threshnet.views.tables import percent, state_cells, text_table

if TYPE_CHECKING:
    from threshnet.dynamics import Stationary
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
    output.present(steady, lambda: _text(steady, top), as_json=as_json, csv=csv, plot=plot)


def _text(steady: "Stationary", top: int) -> list[str]:
    names = steady.network.names
    states, chances = steady.likeliest(top)
    rows = zip(map(percent, chances), state_cells(states, names), strict=True)
    return [
        steady.summary(),
        text_table(["chance", "state", "on"], [(chance, *cells) for chance, cells in rows]),
        text_table(["node", "time on"], zip(names, map(percent, steady.activity), strict=True)),
    ]
