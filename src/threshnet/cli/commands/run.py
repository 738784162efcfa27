"""`threshnet run`."""

from typing import TYPE_CHECKING, Annotated

import typer

from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network
from threshnet.views.tables import state_cells, text_table

if TYPE_CHECKING:
    from threshnet.dynamics import Orbit
    from threshnet.network import Network
    from threshnet.runtime.arrays import Bits


@takes_network
def command(
    network: "Network",
    nodes: Annotated[
        list[str] | None,
        typer.Argument(metavar="NODE...", help="The nodes that are on at the start."),
    ] = None,
    on: Annotated[
        list[str] | None, typer.Option("--on", metavar="A,B", help="The same, as an option.")
    ] = None,
    state: Annotated[
        str | None, typer.Option(metavar="0110", help="The start as a digit for each node.")
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=0, help="Stop after so many. Default: 10,000, or 100 if asynchronous."
        ),
    ] = None,
    asynchronous: options.Asynchronous = False,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    csv: options.Csv = None,
    plot: options.Plot = None,
) -> None:
    """Follow one state until it repeats or comes to rest."""
    from threshnet.dynamics.orbit import Orbit

    start = _start(network, options.node_list([*(nodes or ()), *(on or ())], network.names), state)
    if asynchronous:
        from threshnet.dynamics.time_courses.single_run import random_run

        orbit: Orbit = random_run(network, start, 100 if steps is None else steps, seed)
    else:
        orbit = Orbit.of(network, start, max_steps=10_000 if steps is None else steps)
    output.present(orbit, lambda: _text(orbit), as_json=as_json, csv=csv, plot=plot)


def _text(orbit: "Orbit") -> list[str]:
    rows = [(k, *cells) for k, cells in enumerate(state_cells(orbit.states, orbit.network.names))]
    return [orbit.summary(), text_table(["step", "state", "on"], rows)]


def _start(network: "Network", on: list[str], state: str | None) -> "Bits":
    if state is not None and on:
        raise ValueError("Give the start either as the nodes that are on or as --state, not both.")
    if state is not None and len(state) != network.size:
        raise ValueError(f"--state needs {network.size} digits, one a node; got {len(state)}.")
    start = network.bits(network.state(on) if state is None else state)
    for name in on:
        if not start[network.index(name)]:
            raise ValueError(f"{name!r} is held off, so it cannot start on.")
    return start
