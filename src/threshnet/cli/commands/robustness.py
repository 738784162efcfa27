"""`threshnet robustness`."""

import contextlib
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

# Past so much work, or so many nodes that decide an asynchronous fate, attractors are sampled.
_MOST_SECONDS, _MOST_DECIDING = 3, 22
_DESTINATIONS_SHOWN = 3


@takes_network
def command(
    network: "Network",
    top: Annotated[
        int, typer.Option(metavar="N", min=1, help="How many attractors to examine, largest first.")
    ] = 20,
    asynchronous: options.Asynchronous = False,
    method: options.Method = "auto",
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
        found = _quick_landscape(network, asynchronous, timeout, threads)
        if found is None:
            found = tn.sample(network, asynchronous=asynchronous, timeout=deadline.remaining, **how)
        how |= {"top": top, "method": method, "timeout": deadline.remaining}
        result = tn.studies.robustness(found, **how)
        text = [found.summary().splitlines()[0], result.summary(), _table(result)]
    output.present(result, lambda: text, as_json=as_json, csv=csv, plot=plot)


def _quick_landscape(
    network: "Network", asynchronous: bool, timeout: float | None, threads: int | None
) -> Any:
    """The exact landscape, or None if it would take long."""
    from threshnet.dynamics.exact_landscape import landscape_within
    from threshnet.studies.exact_fates import deciding_node_count

    how: dict[str, Any] = {"timeout": timeout, "threads": threads, "progress": True}
    if not asynchronous:
        with contextlib.suppress(tn.TooLarge):
            return landscape_within(network, _MOST_SECONDS, **how)
    elif deciding_node_count(network) <= _MOST_DECIDING:
        return tn.landscape(network, asynchronous=True, **how)
    return None


def _table(result: "Robustness") -> str:
    """Each attractor with its first state, numbered as `landscape` and `sample` number them."""
    rows, periods = [], result.listing.periods
    for source, survival in enumerate(result.survival):
        states = result.cycles.bits(source)
        ((state, _),) = state_cells(states[:1], result.network.names)
        span = [" to ".join(map(percent, result.intervals[source]))] * bool(result.repeats)
        rows.append(
            [
                source,
                periods[source] or "complex",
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
