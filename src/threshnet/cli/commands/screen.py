"""`threshnet screen`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

import threshnet as tn
from threshnet.cli import options, output
from threshnet.cli.network_argument import takes_network
from threshnet.views.tables import percent, rows_left_out, text_table

if TYPE_CHECKING:
    from threshnet.network import Network
    from threshnet.studies import Screen


@takes_network
def command(
    network: "Network",
    kinds: Annotated[
        str,
        typer.Option(
            metavar="LIST",
            help="Any of knockout, overexpression, and an edge's deletion, flip and addition.",
        ),
    ] = "knockout,overexpression",
    nodes: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Perturb only these, and their edges.")
    ] = None,
    double: Annotated[bool, typer.Option("--double", help="Also try pairs of nodes.")] = False,
    added_weights: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="For additions. Default: the median, with each sign."),
    ] = None,
    markers: Annotated[
        list[str] | None,
        typer.Option(metavar="A,B", help="The nodes to compare. Default: all that are left free."),
    ] = None,
    knockout: Annotated[
        Literal["hold", "remove"], typer.Option(help="Hold a knocked-out node off, or remove it.")
    ] = "hold",
    asynchronous: options.Asynchronous = False,
    method: options.Method = "auto",
    runs: options.Runs = 10_000,
    seed: options.Seed = 0,
    max_steps: options.MaxSteps = None,
    top: options.Top = 20,
    as_json: options.Json = False,
    csv: options.Csv = None,
    plot: options.Plot = None,
    timeout: options.Timeout = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Rank knock-outs and other changes by their effect."""
    names = set(network.names)
    wanted: Any = options.node_list([kinds], ())
    with options.cluster(scheduler) as client:
        effects = tn.screen(
            network,
            kinds=wanted,
            nodes=options.node_list(nodes, names) if nodes else None,
            double=double,
            added_weights=options.numbers("--added-weights", added_weights),
            markers=options.node_list(markers, names) if markers else None,
            knockout=knockout,
            asynchronous=asynchronous,
            method=method,
            runs=runs,
            seed=seed,
            max_steps=max_steps,
            timeout=timeout,
            threads=threads,
            client=client,
        )
    output.present(
        effects,
        lambda: [effects.summary(), _table(effects, top)],
        as_json=as_json,
        csv=csv,
        plot=plot,
    )


def _table(effects: "Screen", top: int) -> str:
    """The unperturbed network, and then the first `top` perturbations."""
    labels = effects.labels[:top]
    columns: dict[str, list[Any]] = {
        "perturbation": ["(none)", *labels],
        "distance": ["", *map("{:.3f}".format, effects.distances[:top])],
    }
    if not effects.exact:
        spans = (f"{low:.3f} to {high:.3f}" for low, high in effects.intervals[:top])
        columns["95% interval"] = ["", *spans]
    counts = [effects.baseline_attractors, *effects.attractor_counts[:top]]
    columns["attractors" if effects.exact else "attractors seen"] = [f"{n:,}" for n in counts]
    if any(unsettled := [effects.baseline_unsettled, *effects.unsettled[:top]]):
        columns["unsettled"] = list(map(percent, unsettled))
    for place, marker in enumerate(effects.markers or ()):
        shares = [effects.baseline_activity[place], *effects.activity[:top, place]]
        columns[f"{marker} on"] = list(map(percent, shares))
        if not effects.exact:
            ends = (
                effects.baseline_activity_intervals[place],
                *effects.activity_intervals[:top, place],
            )
            columns[f"{marker} interval"] = [" to ".join(map(percent, pair)) for pair in ends]
    table = text_table(list(columns), zip(*columns.values(), strict=True))
    return table + rows_left_out(len(effects.labels) - len(labels))
