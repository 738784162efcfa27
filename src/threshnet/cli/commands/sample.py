"""`threshnet sample`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import threshnet as tn
from threshnet.cli import options, output, phenotypes
from threshnet.cli.network_argument import takes_network
from threshnet.views.tables import attractor_table, percent

if TYPE_CHECKING:
    from threshnet.dynamics import Sample
    from threshnet.network import Network


@takes_network
def command(
    network: "Network",
    runs: options.Runs = 10_000,
    asynchronous: options.Asynchronous = False,
    start: options.Start = None,
    seed: options.Seed = 0,
    max_steps: options.MaxSteps = None,
    transients: Annotated[
        bool, typer.Option("--transients", help="Also count the steps to an attractor.")
    ] = False,
    timeout: options.Timeout = None,
    markers: phenotypes.Markers = None,
    pool_inputs: phenotypes.PoolInputs = False,
    top: options.Top = 20,
    as_json: options.Json = False,
    csv: options.Csv = None,
    plot: options.Plot = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Estimate how often each attractor is reached, at any size."""
    grouping = phenotypes.Grouping.of(network, markers, pool_inputs)
    if grouping and transients:
        raise ValueError("--markers shows phenotypes alone, so leave out --transients.")
    with options.cluster(scheduler) as client:
        seen = tn.sample(
            network,
            runs,
            seed=seed,
            asynchronous=asynchronous,
            start=options.start(start),
            max_steps=max_steps,
            timeout=timeout,
            threads=threads,
            client=client,
        )
    if grouping:
        grouping.show(seen, top, as_json, csv, plot)
    elif as_json and transients:
        with output.saving(seen, csv=csv, plot=plot):
            output.show_json(seen.to_dict() | {"transients": seen.transients})
    else:
        output.present(
            seen,
            lambda: [seen.summary(), _transients(seen) if transients else "", _table(seen, top)],
            as_json=as_json,
            csv=csv,
            plot=plot,
        )


def _transients(seen: "Sample") -> str:
    if seen.transients is None:
        return "The transients are unknown, since not every run reached a fixed point or a cycle."
    return (
        f"Steps to an attractor: {seen.mean_transient:,.2f} on average, and "
        f"{len(seen.transients) - 1:,} in the longest run."
    )


def _table(seen: "Sample", top: int) -> str:
    columns: dict[str, Any] = {
        "hits": lambda a: f"{a.hits:,}",
        "share": lambda a: percent(a.fraction),
        "95% interval": lambda a: " to ".join(map(percent, a.interval)),
    }
    if "frustration" in seen.columns():
        columns["frustration"] = lambda a: "" if a.frustration is None else f"{a.frustration:.3f}"
    if "energy" in seen.columns():
        columns["energy"] = lambda a: "" if a.energy is None else f"{a.energy:.6g}"
    return attractor_table(seen.attractors, seen.network.names, columns, top=top)
