"""`threshnet robustness`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import threshnet as tn
from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network
from threshnet.runtime.clock import Deadline
from threshnet.views.tables import percent, state_cells, text_table

if TYPE_CHECKING:
    from threshnet.network import Network
    from threshnet.studies import Robustness

_MOST_SWEPT = 28  # free nodes; past that, the attractors come from a sample
_DESTINATIONS_SHOWN = 3


@takes_network
def command(
    network: "Network",
    top: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many attractors to examine, largest first.")
    ] = 20,
    asynchronous: options.Asynchronous = False,
    derrida: Annotated[
        bool, typer.Option("--derrida", help="Give the Derrida curve instead.")
    ] = False,
    seed: options.Seed = 0,
    max_steps: options.MaxSteps = None,
    as_json: options.Json = False,
    csv: options.Csv = None,
    plot: options.Plot = None,
    timeout: options.Timeout = None,
    threads: options.Threads = None,
) -> None:
    """See whether attractors survive one flipped node."""
    result: Any
    if derrida:
        if asynchronous:
            raise ValueError(
                "The Derrida curve follows the network's schedule; drop --asynchronous."
            )
        result = tn.studies.derrida(network, seed=seed, timeout=timeout)
        rows = zip(result.distances, result.means, result.errors, strict=True)
        cells = [(distance, f"{mean:.3f}", f"{error:.3f}") for distance, mean, error in rows]
        text = [result.summary(), text_table(["flipped", "then differ", "standard error"], cells)]
    else:
        deadline = Deadline(timeout)
        how: dict[str, Any] = {"seed": seed, "max_steps": max_steps, "threads": threads}
        found = (
            tn.sample(network, asynchronous=asynchronous, timeout=timeout, **how)
            if asynchronous or len(network.free) > _MOST_SWEPT
            else tn.landscape(network, timeout=timeout, threads=threads)
        )
        result = tn.studies.robustness(found, top=top, timeout=deadline.remaining, **how)
        text = [found.summary().splitlines()[0], result.summary(), _table(result)]
    with output.saving(result, csv=csv, plot=plot):
        if as_json:
            output.show_json(result.to_dict())
        else:
            output.show(*text)


def _table(result: "Robustness") -> str:
    """Each attractor with its first state, numbered as `landscape` and `sample` number them."""
    rows = []
    for source, survival in enumerate(result.survival):
        states = result.cycles.bits(source)
        ((state, _),) = state_cells(states[:1], result.network.names)
        span = [" to ".join(map(percent, result.intervals[source]))] * bool(result.repeats)
        rows.append(
            [
                source,
                len(states),
                state,
                percent(survival),
                *span,
                _destinations(result, source),
            ]
        )
    interval = ["95% interval"] * bool(result.repeats)
    return text_table(["#", "period", "state", "survives", *interval, "or goes to"], rows)


def _destinations(result: "Robustness", source: int) -> str:
    """The likeliest of the attractors in the table, with all others as one entry."""
    away = (result.sources == source) & (result.destinations != source)
    shares = dict(zip(result.destinations[away].tolist(), result.shares[away], strict=True))
    listed = [to for to in shares if 0 <= to < len(result.by_neuron)][:_DESTINATIONS_SHOWN]
    named = {f"#{to}": shares.pop(to) for to in listed} | {"unsettled": shares.pop(-1, 0)}
    named["others"] = sum(shares.values())
    return ", ".join(f"{name} ({percent(share)})" for name, share in named.items() if share)
